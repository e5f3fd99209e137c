"""What holds on every view: Back, the keyboard, plain words, the token."""

import re

import pytest
from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import check_manners


async def test_back_closes_a_panel_and_then_returns_to_the_same_quarter_order_and_place(page, market):
    await page.goto(f"/c/{market}/manager/1067983?period=2024Q1")
    await settled(page)
    holdings = page.get_by_role("table", name=re.compile("^Holdings"))
    await holdings.get_by_role("button", name="Shares", exact=True).click()
    row = holdings.locator("tbody tr").nth(12)
    await row.scroll_into_view_if_needed()
    text, place, address = await row.inner_text(), await page.evaluate("scrollY"), page.url
    assert place > 0

    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        await row.get_by_role("button", name="Filings").click()
        await expect(page.get_by_role("dialog")).to_be_visible()
        await close()
        await expect(page.get_by_role("dialog")).to_be_hidden()
        assert (page.url, await page.evaluate("scrollY")) == (address, place)

    await row.get_by_role("button", name="Filings").click()
    await page.get_by_role("dialog").locator("a[href*='/filing/']").first.click()
    await expect(page).to_have_url(re.compile("/filing/"))
    await settled(page)
    await page.go_back()
    await expect(row).to_have_text(text, use_inner_text=True)
    await settled(page)
    assert (page.url, await page.evaluate("scrollY")) == (address, place)
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await page.go_back()
    assert page.url == "about:blank"


async def test_arrows_in_the_quarter_list_keep_the_focus(page, market):
    await page.goto(f"/c/{market}/manager/1067983?period=2024Q3")
    quarters = page.get_by_label("Quarter", exact=True)
    await quarters.focus()
    for quarter in ("Q2 2024", "Q1 2024"):
        await page.keyboard.press("ArrowDown")
        await expect(page.locator(".heading p")).to_contain_text(quarter)
        await expect(quarters).to_be_focused()


async def test_the_api_tab_keeps_the_collection(page, sample, harbour):
    await page.goto(f"/c/{sample}/runs")
    await page.get_by_role("link", name="API").click()
    await expect(page.locator("#view")).to_contain_text(f"/api/v2/collections/{sample}/query")
    await expect(page.get_by_label("Collection", exact=True)).to_have_value(sample)
    await check_manners(page, developers=True)


async def test_a_collection_is_made_with_a_warning_beside_its_like_and_dropped(page, harbour):
    await page.goto("/c/")
    await check_manners(page)

    async def create(name):
        await page.get_by_label("Name", exact=True).fill(name)
        await page.get_by_role("button", name="Create").click()

    await create("my notes")
    await expect(page.get_by_role("alert")).to_have_text(re.compile("^Use only the letters A to Z"))
    await create("Harbour")
    await expect(page.get_by_role("alertdialog")).to_contain_text("There is a collection named harbour already")
    await check_manners(page)
    await page.get_by_role("button", name="Make Harbour").click()
    await expect(page).to_have_url(re.compile("/c/Harbour"))

    await page.get_by_role("link", name="Collections").click()
    await page.get_by_label("Search Collections").evaluate(
        "(box) => (box.value = 'harbour', box.dispatchEvent(new Event('input')))"
    )
    drop = page.get_by_role("table").get_by_role("button", name="Drop Harbour", exact=True)
    await drop.click()
    await page.get_by_role("button", name="Cancel").click()
    await drop.click()
    await page.get_by_role("alertdialog").get_by_role("button", name="Drop Harbour").click()
    await expect(drop).to_be_hidden()
    await expect(page.get_by_role("link", name="harbour", exact=True)).to_be_visible()


@pytest.mark.slow
async def test_empty_and_failed_views_say_why(page, created, collection, harbour):
    views = {
        f"/c/{collection}/communities": "No communities yet",
        f"/c/{collection}/runs": "No run of this collection",
        f"/c/{collection}/nowhere": "There is no such page",
        f"/c/{harbour}/node/Xylophone": "Xylophone",
        "/c/harbor": "There is no collection named harbor",
    }
    for path, text in views.items():
        await page.goto(path)
        await expect(page.locator("#view")).to_contain_text(text)
        await check_manners(page)
    await page.route("**/api/**", lambda route: route.abort())
    await page.goto("/")
    await expect(page.get_by_role("alert")).to_contain_text("can't be reached")


async def test_the_page_asks_for_the_token(page, serve_http, harbour):
    async with serve_http(api_token="made-up-token") as guarded:
        await page.goto(f"{guarded.origin}/c/{harbour}/runs?show=builds")
        await check_manners(page)
        for token, text in (("wrong", "was refused"), ("made-up-token", "lighthouse.txt")):
            await page.get_by_label("Token").fill(token)
            await page.keyboard.press("Enter")
            await expect(page.locator("#view")).to_contain_text(text)
