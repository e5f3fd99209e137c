import pytest
from playwright.async_api import expect


@pytest.mark.slow
async def test_empty_and_failed_views_say_why(page, created, collection, harbour):
    views = {
        f"/c/{collection}/communities": "No communities yet",
        f"/c/{collection}/runs": "no run of this collection",
        f"/c/{collection}/nowhere": "There is no such page",
        f"/c/{harbour}/node/Xylophone": "Xylophone",
        "/c/harbor": "Did you mean 'harbour'",
        "/docs": "/api/v2/collections/{id}/query",
    }
    for path, text in views.items():
        await page.goto(path)
        await expect(page.locator("#view")).to_contain_text(text)
    await page.route("**/api/**", lambda route: route.abort())
    await page.goto("/")
    await expect(page.get_by_role("alert")).to_contain_text("can't be reached")


async def test_the_page_asks_for_the_token(page, serve_http, harbour):
    async with serve_http(api_token="made-up-token") as guarded:
        await page.goto(f"{guarded.origin}/c/{harbour}/runs")
        for token, text in (("wrong", "was refused"), ("made-up-token", "graphRefresh")):
            await page.get_by_label("Token").fill(token)
            await page.keyboard.press("Enter")
            await expect(page.locator("#view")).to_contain_text(text)
