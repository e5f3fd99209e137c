import math
import re

from playwright.async_api import expect

from tests.web.page.using import card


async def test_communities_expand_open_their_reports_and_change_quarter(page, sample):
    await page.goto(f"/c/{sample}/communities")
    nodes = page.locator(".network [role=button]")
    await expect(nodes.first).to_be_visible()
    drawn = await nodes.count()
    await nodes.last.click()
    await expect(nodes.nth(drawn)).to_be_visible()

    await page.get_by_label("Quarter").select_option(index=1)
    await expect(page).to_have_url(re.compile(r"period=\d{4}Q"))
    await card(page, "Reports").get_by_role("link").first.click()
    await expect(page.get_by_text("Built from the evidence by rule.")).to_be_visible()


async def test_names_and_answers_are_shown_as_text(page, load, collection):
    name = "<b>Bold</b> & <img src=x> Co"
    await load(collection, {"links.csv": f"source,target\n{name},Plain\nPlain,Other\n".encode()})
    for view in ("communities", "node/Plain"):
        await page.goto(f"/c/{collection}/{view}")
        await expect(page.locator("#view")).to_contain_text(name)
        assert await page.locator("#view :is(b, img)").count() == 0
    render = """async (text) => {
        const { prose } = await import("/static/prose.js");
        return prose(text, (cited) => JSON.stringify(cited)).map((element) => element.outerHTML).join("");
    }"""
    assert await page.evaluate(render, "- **<i>A</i>** [b](javascript:c) [Data: Reports (2, +more)]") == (
        "<ul><li><strong>&lt;i&gt;A&lt;/i&gt;</strong> "
        '<span class="cited">[b](javascript:c)[{"type":"Reports","number":2}]</span></li></ul>'
    )


async def test_a_graph_is_laid_out_alike_each_time_with_its_groups_apart(page):
    await page.goto("/")
    lay_out = """async () => {
        const { arrange } = await import("/static/charts/layout.js");
        const nodes = Array.from({ length: 60 }, (_, index) => ({ group: index % 3, radius: 8 }));
        arrange(nodes, nodes.slice(3).map((from, index) => ({ from, to: nodes[index] })), 820, 660);
        return nodes.map(({ x, y }) => [x, y]);
    }"""
    places = await page.evaluate(lay_out)
    assert places == await page.evaluate(lay_out)
    for index, (x, y) in enumerate(places):
        distance, nearest = min((math.dist((x, y), other), at) for at, other in enumerate(places) if at != index)
        assert 0 < x < 820 and 0 < y < 660 and distance > 16 and nearest % 3 == index % 3
