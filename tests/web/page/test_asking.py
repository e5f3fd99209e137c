import re

import pytest
from playwright.async_api import expect

from scripts.take_picture import settled
from tests.ownership.graphs import ALDER, Q1, Q4, Report, write_reports
from tests.web.page.using import card, check_manners, exported, table


def turns(page):
    return page.get_by_role("article")


async def put(page, question):
    await page.get_by_label("Question", exact=True).fill(question)
    await page.get_by_role("button", name="Ask", exact=True).click()


async def converse(page, *questions):
    for question in questions:
        before = await turns(page).count()
        await put(page, question)
        await expect(turns(page)).to_have_count(before + 1)


async def test_a_conversation_of_three_questions_is_there_after_a_reload(page, market, any_width):
    await page.goto(f"/c/{market}/ask")
    await converse(page, "Who sold Apple in Q1 2024?", "and in Q2?", "What did they buy?")
    await page.reload()
    first, second, third = (turns(page).nth(place) for place in range(3))
    await expect(first).to_contain_text("116,191,550")
    await expect(second).to_contain_text("389,368,450")
    await expect(third.locator(".reading")).to_contain_text("that sold Apple Inc in 2024Q2")
    await expect(third.get_by_role("heading", name="What did they buy?")).to_be_in_viewport()
    await check_manners(page)

    await first.get_by_role("row").filter(has_text="116,191,550").locator(".citation").click()
    await expect(page.get_by_role("dialog").get_by_role("cell", name="789,368,450").first).to_be_visible()
    await page.go_back()
    await first.get_by_role("table").first.get_by_role("link", name="Berkshire Hathaway Inc").click()
    await expect(page).to_have_url(re.compile(r"/manager/manager%3A0001067983\?period=2024Q1"))


async def test_a_name_and_a_suggestion_are_clicked_and_the_reading_is_changed(page, market):
    await page.goto(f"/c/{market}/ask")
    await put(page, "Who holds American?")
    await page.get_by_role("button", name="American Express Co").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Who holds American Express Co?")

    await page.get_by_role("link", name="New conversation").click()
    await expect(turns(page)).to_have_count(0)
    await converse(page, "Who is the CEO of Apple?")
    await check_manners(page)
    offered_by = page.url.rpartition("/")[2]
    await converse(page, "Who holds American Express Co?")
    async with page.expect_request("**/query/stream") as sent:
        await card(page, "No answer").get_by_role("button", name="Who bought and sold").click()
    assert (await sent.value).post_data_json["follows"] == offered_by
    await expect(page.locator("svg.rotation")).to_be_visible()
    await expect(turns(page)).to_have_count(2)

    await page.get_by_role("button", name=re.compile("^Period")).click()
    await page.get_by_role("dialog").get_by_label("Quarter", exact=True).select_option("2024Q1")
    await check_manners(page)
    await page.get_by_role("button", name="Run again").click()
    await expect(table(page, "Sellers")).to_contain_text("116,191,550")
    await expect(card(page, "Answer")).to_have_count(0)

    await page.get_by_role("link", name="Ask", exact=True).click()
    await expect(card(page, "Earlier answers").get_by_role("listitem").first).to_contain_text(
        re.compile("^Who is the CEO of Apple.*2 questions, the last “Who bought and sold")
    )
    await page.get_by_label("Search earlier answers").fill("ceo APPLE")
    await expect(card(page, "Earlier answers").get_by_role("link")).to_have_text(["Who is the CEO of Apple?"])
    await check_manners(page)


@pytest.mark.slow
async def test_an_answers_table_sorts_by_size_and_leads_to_every_row(page, http, market):
    reply = await http.post(f"/collections/{market}/query", json={"question": "What did Berkshire hold in Q1 2024?"})
    await page.goto(f"/c/{market}/answer/{reply.json()['data']['explanation_id']}")
    name = "Largest first (10 of 41)"
    for _ in range(2):
        await table(page, name).get_by_role("button", name="Value").click()
    values = [row["Value"] for row in await exported(page, name)]
    assert values[-2:] == ["$39.2bn", "$135.4bn"] and len(values) == 10
    await page.get_by_role("button", name="Show every row").click()
    await expect(card(page, "Positions").get_by_role("status")).to_have_text("41 rows")


async def test_a_draft_is_marked_until_the_checked_answer_replaces_it(
    page, serve_http, model_service, stand_in, harbour
):
    async with serve_http(model_service.client) as served:
        await page.goto(f"{served.origin}/c/{harbour}/ask")
        await page.get_by_label("Method").select_option("basic")
        await page.get_by_label("Format").select_option("list")
        await page.reload()
        stand_in.inject("stream_hang")
        await put(page, "Who has sworn to stop the Harbour Board?")
        await expect(card(page, "Draft")).to_contain_text("Not yet checked")
        await expect(card(page, "Draft").locator(".prose")).not_to_be_empty()
        stand_in.clear_faults()
        await expect(card(page, "Answer")).to_contain_text("Basic search")
        await expect(card(page, "Draft")).to_have_count(0)
        await expect(page.get_by_label("Format")).to_have_value("list")


@pytest.mark.slow
async def test_a_restart_discards_the_draft_and_an_error_can_be_tried_again(page, harbour):
    # The events are given one by one, which a real model's timing would not allow.
    await page.add_init_script("""{
        const real = fetch;
        const send = (writer) => (event, data) =>
            writer.enqueue(new TextEncoder().encode(`event: ${event}\\ndata: ${JSON.stringify(data)}\\n\\n`));
        window.fetch = async (url, options) => url.endsWith("/query/stream") && !window.send
            ? new Response(new ReadableStream({ start: (writer) => { window.send = send(writer); } }))
            : real(url, options);
    }""")
    await page.goto(f"/c/{harbour}/ask")
    await page.get_by_label("Format").select_option("single_paragraph")
    await put(page, "Who sails the ferry?")
    await page.evaluate("send('text', { text: 'A first try [Data: Sources (1)] and [Data: Sou' })")
    await expect(card(page, "Draft").locator(".prose")).to_have_text("A first try and")
    await page.evaluate("send('restart', { reason: 'Again' })")
    await page.evaluate("text => send('text', { text })", '{"headline": "A second try", "parag')
    await expect(card(page, "Draft").locator(".prose")).to_have_text("A second try")
    await page.evaluate("send('error', { error: { code: 'failed', message: 'The key was refused.' } })")
    await expect(page.get_by_role("alert")).to_contain_text("The key was refused.")
    await expect(card(page, "Draft")).to_have_count(0)
    await page.get_by_role("button", name="Try again").click()
    await expect(card(page, "Answer").get_by_role("link", name="Tobias Venn").first).to_be_visible()
    await expect(card(page, "Answer").get_by_role("heading", name="Who sails the ferry?")).to_be_visible()


async def test_an_answer_says_that_its_document_was_replaced_and_is_asked_again(page, load, collection):
    fees = "The **harbour fee** at Port Selwyn is \\${} a night, says the [fee schedule](https://example.com/fees)."
    await load(collection, {"fees.md": fees.format(40).encode()})
    await page.goto(f"/c/{collection}/ask")
    await converse(page, "What is the harbour fee at Port Selwyn?")
    await expect(card(page, "Answer")).to_contain_text("fee at Port Selwyn is $40 a night, says the fee schedule.")
    await expect(page.get_by_role("note")).to_have_count(0)

    await load(collection, {"fees.md": fees.format(55).encode()})
    await page.reload()
    await expect(page.get_by_role("note")).to_contain_text(re.compile("The document “fees.*” has been replaced."))
    await card(page, "Answer").locator(".citation").first.click()
    await expect(page.get_by_role("dialog")).to_contain_text("$40")
    await page.keyboard.press("Escape")
    await page.get_by_role("button", name="Ask again").click()
    await expect(card(page, "Answer")).to_contain_text("$55")
    await expect(page.get_by_role("note")).to_have_count(0)
    await converse(page, "And at Quarry?")
    await expect(turns(page).last.get_by_role("heading").first).to_have_text("And at Quarry?")
    await expect(turns(page).last.locator(".reading")).to_contain_text("harbour fee at Quarry")


@pytest.mark.slow
async def test_a_late_filer_is_noticed_and_the_question_is_asked_again_as_it_was(
    page, http, service, collection, tmp_path
):
    async def file(cik):
        books = (Report(cik, period, {ALDER: (shares, 10)}) for period, shares in ((Q4, 900), (Q1, 700)))
        await service.run("graphBuild", collection=collection, sources=[write_reports(tmp_path / f"{cik}.zip", *books)])

    await file(9800001)
    asked = {"question": "Who held Alder?", "period": "2023Q4", "limit": 5}
    reply = await http.post(f"/collections/{collection}/graph", json=asked)
    await file(9800002)
    await page.goto(f"/c/{collection}/answer/{reply.json()['data']['explanation_id']}")
    await expect(page.get_by_role("note")).to_contain_text("The ownership data has changed")
    await check_manners(page)
    await page.get_by_role("button", name="Ask again").click()
    await expect(card(page, "Answer")).to_contain_text("9800002")
    await expect(card(page, "Answer").locator(".reading")).to_contain_text("2023Q4")
    await expect(page.get_by_role("button", name="Ask again")).to_have_count(0)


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

    quoted = """async (text) => {
        const { prose } = await import("/static/prose.js");
        const [element] = prose(text, () => "#", { quoting: true });
        return element.innerHTML;
    }"""
    expected = {
        r"“_a_ [b](/c) ![d](e.png) \$4 f_g_h ____”": "“<em>a</em> b d $4 f_g_h ____”",
        "“…ends** here”": "“…ends here”",
        "“it **begins …”": "“it begins …”",
    }
    assert {text: await page.evaluate(quoted, text) for text in expected} == expected

    cell = """async (raw_answer) => {
        const { citedText } = await import("/static/views/asking/citations.js");
        return citedText({}, { raw_answer, sources: [{ document: "a.md" }] })[0].querySelector("td").textContent;
    }"""
    assert await page.evaluate(cell, "| a |\n|---|\n" + r"| \*\*b\*\* \[c\](/d) e\* f\* |") == "b c e* f*"


async def test_a_link_fills_in_a_question_but_does_not_ask_it(page, harbour):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    await page.goto(f"/c/{harbour}/ask?q=Who+sails+the+ferry")
    await settled(page)
    await expect(page.get_by_label("Question")).to_have_value("Who sails the ferry")
    assert not posts
