from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import ask, card


async def test_a_citation_of_a_trade_opens_the_filings_row(page, market):
    await page.goto(f"/c/{market}/ask")
    await ask(page, "Why are institutions rotating out of Apple in Q1 2024?")
    await (
        card(page, "Sources").get_by_role("listitem").filter(has_text="116,191,550").locator(".citation").first.click()
    )
    await expect(page.get_by_role("dialog").get_by_role("cell", name="789,368,450")).to_be_visible()


async def test_a_suggestion_is_asked_with_one_click_and_a_rows_citation_opens_its_filing(page, market):
    await page.goto(f"/c/{market}/ask")
    await ask(page, "Who is the CEO of Apple?")
    await expect(card(page, "No answer").locator(".reading")).to_contain_text("Read as: ")
    await card(page, "No answer").get_by_role("button", name="Who bought and sold").click()
    row = card(page, "Answer").locator("tbody tr").first
    await expect(row.locator(".number").first).to_have_css("text-align", "right")
    await row.locator(".citation").first.click()
    await expect(page.get_by_role("dialog").get_by_role("link", name="EDGAR").first).to_be_visible()


async def test_markdown_gives_structure_but_no_link_image_or_markup(page):
    await page.goto("/")
    render = """async (text) => {
        const { prose } = await import("/static/prose.js");
        return prose(text, () => "#").map((element) => element.outerHTML).join("");
    }"""
    as_written = ["![a](/logo.svg)", "[a]: /b", "https://example.com", "__init__ and _a_", "~~5~~", "2 * 3 * 4"]
    expected = {text: f"<p>{text}</p>" for text in as_written} | {
        "<https://example.com> <br> &amp;": "<p>&lt;https://example.com&gt; &lt;br&gt; &amp;amp;</p>",
        r"\[Data: Sources (1)] \*a\*": "<p>[Data: Sources (1)] *a*</p>",
        "# A\n*b* `<c>`\nd": "<h3>A</h3><p><em>b</em> <code>&lt;c&gt;</code> d</p>",
        "3. a\n   - b": '<ol start="3"><li>a<ul><li>b</li></ul></li></ol>',
        "> a\n\n```\n<b>\n```": "<blockquote><p>a</p></blockquote><pre>&lt;b&gt;</pre>",
        "| a |\n|--:|\n| b\\|c [Data: Sources (1)] |": '<div class="scroll"><table><thead><tr><th class="number">a</th>'
        '</tr></thead><tbody><tr><td class="number"><span class="cited">b|c#</span></td></tr></tbody></table></div>',
    }
    assert {text: await page.evaluate(render, text) for text in expected} == expected


async def test_a_link_fills_in_a_question_but_does_not_ask_it(page, harbour):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    await page.goto(f"/c/{harbour}/ask?q=Who+sails+the+ferry")
    await settled(page)
    await expect(page.get_by_label("Question")).to_have_value("Who sails the ferry")
    assert not posts
