"""The security, manager and filing views. The figures are those of the raw filings."""

import re

import pytest
from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import PHONE, card, check_manners, exported, table

APPLE_FILING = "0000950123-24-005622"


def row(page, name, text):
    return table(page, name).get_by_role("row").filter(has_text=text)


async def find(page, text):
    await page.get_by_label("Find", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def fits(page):
    """No table needs to be scrolled sideways."""
    return await page.evaluate(
        "[...document.querySelectorAll('.table .scroll')].every((frame) => frame.scrollWidth <= frame.clientWidth)"
    )


async def test_from_a_security_to_a_filings_own_rows(page, market, any_width):
    await page.goto(f"/c/{market}/security/AAPL?period=2024Q1")
    await expect(row(page, "Holders", "Berkshire")).to_contain_text(re.compile("40.8%.*Q3 2022 or earlier"))
    await expect(card(page, "Where the sellers' money went")).to_contain_text("Filings do not trace money")
    await check_manners(page)
    assert await fits(page)
    await expect(row(page, "Holders", "Berkshire").get_by_role("cell", name="$135.4bn")).to_be_visible()
    await expect(row(page, "Holders", "Berkshire").get_by_role("cell", name="40.8%")).to_be_visible()

    await page.locator(".rotation:visible, .ranking:visible").get_by_text("Berkshire Hathaway Inc", exact=True).click()
    panel = page.get_by_role("dialog")
    await expect(panel).to_contain_text(re.compile("789,368,450.*905,560,000"))
    original = panel.get_by_role("link", name="EDGAR").first
    await expect(original).to_have_attribute("href", re.compile(r"^https://www\.sec\.gov/.*/1067983/"))
    await panel.get_by_role("link", name=APPLE_FILING).click()

    await expect(page).to_have_url(re.compile(f"filing/{APPLE_FILING}\\?cusip=037833100"))
    rows = table(page, "Positions").locator("tbody tr")
    await expect(rows).to_have_count(1 + 12)
    await expect(rows.first).to_contain_text(re.compile(r"789,368,450.*\$135,360,901,805"))
    await expect(rows.nth(10)).to_contain_text(re.compile("DFND · other managers 4,11.*559,629,579"))
    edges = "rows => rows.map((row) => row.cells[2].getBoundingClientRect().right)"
    assert len(set(await rows.evaluate_all(edges))) == 1, "A value as filed is outside its column"
    await check_manners(page)
    assert await fits(page)
    await page.get_by_role("link", name="Show all 41 positions").click()
    await expect(card(page, "Positions")).to_contain_text("41 securities, 133 rows as filed")
    assert len(await exported(page, "rows as filed")) == 133


async def test_every_position_of_a_large_book_is_found_and_exported(page, market):
    await page.goto(f"/c/{market}/manager/Bridgewater?period=2024Q2")
    positions = await exported(page, "Holdings")
    assert len({one["CUSIP"] for one in positions}) == len(positions) == 877
    [nvidia] = [one for one in positions if one["Ticker"] == "NVDA"]
    assert (nvidia["Shares"], nvidia["Change"], nvidia["Value"]) == ("6556193", "-489797", "809952083")
    await expect(row(page, "Holdings", "NVIDIA")).to_contain_text("Split")
    await expect(page.get_by_role("link", name="Back-test its picks")).to_have_attribute(
        "href", re.compile("backtest\\?node=manager%3A0001350694")
    )
    await check_manners(page)

    await page.get_by_label("Search Holdings").fill("Canadian Natural")
    await expect(table(page, "Holdings")).to_contain_text("Doubtful trade because the stock may have split")
    smallest = positions[-1]
    await page.get_by_label("Search Holdings").fill(smallest["CUSIP"])
    await expect(table(page, "Holdings")).to_contain_text(smallest["Security"])
    await page.set_viewport_size(PHONE)
    assert await fits(page)

    await page.goto(f"/c/{market}/filing/{smallest['Accessions']}")
    await page.get_by_label("Search Positions").fill(smallest["CUSIP"])
    await expect(table(page, "Positions").locator("tr.under")).to_contain_text(f"{int(smallest['Shares']):,}")
    assert len(await exported(page, "rows as filed")) == 877


async def test_a_company_says_which_classes_it_covers(page, market):
    net = page.locator(".figures .card").filter(has_text="Net")
    await page.goto(f"/c/{market}/security/GOOG?period=2024Q1")
    await expect(page.locator("h1")).to_have_text("Alphabet Inc Class CGOOG")
    await expect(page.locator(".heading")).to_contain_text("Only 1 of the company's 4 securities")
    await expect(net).to_contain_text("−3.9m shares")
    await find(page, "Google")
    await expect(page.locator("h1")).to_have_text("Alphabet Inc, all classesGOOGGOOGL")
    await expect(net).to_contain_text("+6.5m shares")
    await page.get_by_role("link", name="Class A (GOOGL)").click()
    await expect(net).to_contain_text("+10.4m shares")
    await page.get_by_role("link", name="All classes").click()
    await expect(net).to_contain_text("+6.5m shares")


async def test_the_keyboard_opens_a_holders_filings_and_they_explain_a_split(page, market):
    await page.goto(f"/c/{market}/security/NVDA?period=2024Q2")
    await expect(page.locator(".quarters [aria-current]")).to_contain_text("10-for-1 split")
    holder = page.get_by_role("button", name="APPALOOSA LP sold 3,730,000 shares", exact=True)
    panel = page.get_by_role("dialog")
    await holder.focus()
    for key in ("Enter", "Space"):
        await page.keyboard.press(key)
        await expect(panel).to_contain_text(re.compile("split 10-for-1 in 2024Q2.*690,000.*became 4,420,000.*442,000"))
        if key == "Enter":
            await check_manners(page)
        await page.keyboard.press("Escape")
        await expect(holder).to_be_focused()


async def test_a_doubtful_sale_is_in_no_chart_and_is_marked_in_its_row(page, market):
    await page.goto(f"/c/{market}/security/BRK.B?period=2024Q4")
    await expect(page.locator("h1")).to_have_text("Berkshire Hathaway Inc Class BBRK.B")
    await expect(card(page, "Doubtful trades")).to_contain_text(re.compile("H&H International.*as options"))
    await expect(page.locator(".rotation")).not_to_contain_text("H&H")
    await settled(page)
    await page.get_by_label("Search Holders").fill("H&H")
    await expect(table(page, "Holders")).to_contain_text(re.compile("Doubtful trade because .* as options"))


async def test_a_name_that_fits_several_or_none_offers_candidates(page, market):
    await page.goto(f"/c/{market}/security/Liberty")
    await expect(page.locator("h1")).to_have_text("Which “Liberty”?")
    await expect(card(page, "It fits several").get_by_role("link").first).to_have_text("Liberty Media Corp")
    await check_manners(page)
    await page.goto(f"/c/{market}/manager/Berkshier?period=2024Q1")
    await card(page, "Did you mean").get_by_role("link", name="Berkshire Hathaway Inc").click()
    await expect(table(page, "Changes")).to_contain_text("trimmed116,191,550")
    await expect(card(page, "Similar managers")).to_contain_text("in common")


@pytest.mark.slow
async def test_classes_that_differ_in_price_are_drawn_in_dollars(page, market):
    await page.goto(f"/c/{market}/security/Berkshire?period=2024Q4")
    await expect(page.locator("h1 .tag")).to_have_text(["BRK.A", "BRK.B"])
    await expect(card(page, "Rotation in Q4 2024").locator("header")).to_contain_text("Dollars")
    await expect(page.locator(".rotation [role=button]").first).to_have_accessible_name(re.compile(r"sold \$"))
    await page.goto(f"/c/{market}/security/Google?period=2026Q2")
    twice = page.locator(".rotation text").filter(has_text="Third Point")
    await expect(twice).to_have_text(["Third Point LLC (GOOGL)", "Third Point LLC (Preferred)"])
