import re

from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import card


async def test_from_a_ticker_to_the_rotation_to_the_filing_to_the_manager(page, market):
    await page.goto(f"/c/{market}/runs")
    await page.get_by_label("Find").fill("AAPL")
    await page.keyboard.press("Enter")
    await page.get_by_label("Quarter", exact=True).select_option("2024Q1")
    await expect(page.locator(".rotation")).to_contain_text(re.compile("7 sellers.*13 buyers.*116.2m"))

    await page.locator(".rotation").get_by_text("116.2m", exact=True).click()
    evidence = page.get_by_role("dialog")
    await expect(evidence).to_contain_text(re.compile("789,368,450.*905,560,000"))
    await expect(evidence.get_by_role("row").filter(has_text="559,629,579")).to_contain_text("DFND4,11")
    original = evidence.get_by_role("link", name="EDGAR").first
    await expect(original).to_have_attribute("href", re.compile(r"^https://www\.sec\.gov/.*/1067983/"))
    await page.keyboard.press("Escape")

    await card(page, "Sellers").get_by_role("row").filter(has_text="116,191,550").get_by_role("link").click()
    await page.reload()
    await expect(card(page, "Holdings")).to_contain_text("789,368,450")
    await expect(card(page, "Changes")).to_contain_text("trimmed116,191,550")
    await expect(card(page, "Similar managers")).to_contain_text("in common")


async def test_a_phone_gets_bars_in_place_of_ribbons_and_no_sideways_scroll(page, market):
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.goto(f"/c/{market}/security/AAPL?period=2024Q1")
    await settled(page)
    await expect(page.locator(".rotation")).to_be_hidden()
    await expect(page.locator(".ranking").get_by_text("116.2m")).to_be_visible()
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


async def test_a_page_is_headed_by_its_class_and_sets_a_doubtful_sale_apart(page, market):
    await page.goto(f"/c/{market}/security/BRK.B?period=2024Q4")
    await expect(page.locator("h1")).to_have_text("Berkshire Hathaway Inc Class BBRK.B")
    await expect(card(page, "Doubtful trades")).to_contain_text(re.compile("H&H International.*as options"))
    await expect(page.locator(".rotation")).not_to_contain_text("H&H")
    await page.goto(f"/c/{market}/security/issuer:0001067983?period=2024Q4")
    await expect(page.locator("h1 .tag")).to_have_text(["BRK.A", "BRK.B"])
