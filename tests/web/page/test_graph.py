import math
import re

from playwright.async_api import expect

from tests.web.page.using import card, check_manners, exported, table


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
    size = int((await page.locator(".tag", has_text="members").inner_text()).split()[0])
    assert len(await exported(page, "Members")) == size > 1
    await check_manners(page)


async def test_an_entity_shows_its_passages_and_community_and_is_merged_renamed_and_restored(page, load, collection):
    story = "The ferry that Mara Quill sailed was sold to Tobias Venn.\n\nAt night Molly Quill wrote to Tobias Venn."
    await load(collection, {"ferry.txt": story.encode()})
    await page.goto(f"/c/{collection}/entities")
    await check_manners(page)
    await page.get_by_role("link", name="Mara Quill").click()
    await expect(card(page, "Description")).to_contain_text("ferry")
    await expect(card(page, "Passages").locator("mark")).to_have_text("Mara Quill")
    await expect(card(page, "Community").get_by_role("link").first).to_have_attribute(
        "href", re.compile("/communities/")
    )

    await page.get_by_role("button", name="Merge").click()
    panel = page.get_by_role("dialog")
    await expect(panel.get_by_role("combobox")).to_be_focused()
    await page.keyboard.type("Quill")
    await expect(panel.get_by_role("option")).to_have_text([re.compile("^Molly Quill")])
    await panel.get_by_role("option", name="Molly Quill").click()
    await check_manners(page)
    await panel.get_by_role("button", name="Merge").click()
    await expect(card(page, "Description")).to_contain_text("Also calledMolly Quill")

    await page.get_by_role("button", name="Rename").click()
    await panel.get_by_label("New name").fill("Captain <Quill>")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_contain_text("Captain <Quill>")
    await page.go_back()
    await expect(page).to_have_url(re.compile("/entities$"))
    await table(page, "Corrections").get_by_role("button", name="Undo").first.click()
    await expect(table(page, "Entities").get_by_role("link")).to_have_text(["Mara Quill", "Tobias Venn"])
    await page.get_by_role("link", name="Runs").click()
    await expect(table(page, "Runs")).to_contain_text("MergeMerge Mara Quill and Molly Quill")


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
