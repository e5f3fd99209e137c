"""The table that every view uses, on made-up rows."""

from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import PHONE, exported, table

SHOW = """async (rows) => {
    const { table } = await import("/static/table.js");
    const columns = [
        { title: "Name", value: (row) => row[0] },
        { title: "Shares", value: (row) => row[1], number: true, minor: true },
        { title: "Code", value: (row) => row[2], hidden: true },
    ];
    document.getElementById("view").replaceChildren(table("Made up", columns, rows, { first: 4 }));
}"""
ODD = [["=1+1", "-9", "x"], ['Société "A", Inc', None, "y"], ["alder 10", "1000000", "z"], ["Alder 9", 20, "z"]]


async def test_a_table_sorts_finds_exports_and_reaches_every_row(page):
    await page.goto("/c/")
    await settled(page)
    await page.evaluate(SHOW, ODD + [[f"Fund {number}", 100 + number, ""] for number in range(300)])
    rows = table(page, "Made up").locator("tbody tr")
    names = rows.locator("td:first-child")

    async def sort(title, direction):
        await page.get_by_role("button", name=title, exact=True).press("Enter")
        await expect(page.locator("th[aria-sort]")).to_have_text([title])
        await expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", direction)

    await sort("Name", "ascending")
    await expect(names).to_have_text(["=1+1", "Alder 9", "alder 10", "Fund 0"])
    await sort("Shares", "descending")
    await expect(names).to_have_text(["alder 10", "Fund 299", "Fund 298", "Fund 297"])
    await sort("Shares", "ascending")
    await expect(names).to_have_text(["=1+1", "Alder 9", "Fund 0", "Fund 1"])

    saved = await exported(page, "Made up")
    assert len(saved) == 304
    assert saved[0] == {"Name": "'=1+1", "Shares": "-9", "Code": "x"}
    assert saved[-1] == {"Name": 'Société "A", Inc', "Shares": "", "Code": "y"}

    await page.get_by_role("button", name="Show 100 more").click()
    await expect(rows).to_have_count(104)
    await page.get_by_role("button", name="Show all 304").click()
    await expect(rows.last).to_contain_text("unknown")

    for typed, found in {"societe": ['Société "A", Inc'], "1,000,000": ["alder 10"], "z 20": ["Alder 9"]}.items():
        await page.get_by_label("Search Made up").fill(typed)
        await expect(names).to_have_text(found)
    await expect(page.get_by_role("status")).to_have_text("1 of 304 rows")
    assert len(await exported(page, "Made up")) == 1

    await page.set_viewport_size(PHONE)
    await page.evaluate(SHOW, [["Short", 1, ""], ["W" * 60, 2, ""]])
    await page.get_by_label("Search Made up").fill("")
    await page.get_by_label("Sort by").select_option(label="Shares, highest first")
    await expect(rows.locator("td:visible")).to_have_text(["W" * 60, "2", "Short", "1"])
    assert await page.locator(".scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")
