"""Take the README's picture, or any other view of the page, in the Chromium on PATH.

tidegraph build ../shared/data/sec/13f-main/*.zip ../shared/data/sec/reference/cusip-ticker-cik-sic.csv
python scripts/take_picture.py WEB_URL
"""

import argparse
import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import Browser, Page, async_playwright, expect

# The headless shell is the same engine, and opens a tab in half the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@asynccontextmanager
async def chromium() -> AsyncIterator[Browser]:
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        raise FileNotFoundError("There is no chromium on PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=[*_OFFLINE, "--disable-gpu"])
        async with browser:
            yield browser


async def settled(page: Page) -> None:
    """Wait until every part of the view has loaded or failed."""
    ready = page.locator("body:not(:has(.loading)) #view:not([aria-busy]) h1")
    await expect(ready).to_be_visible(timeout=120_000)


async def take(url: str, out: Path, width: int, height: int) -> None:
    async with chromium() as browser:
        page = await browser.new_page(viewport={"width": width, "height": height})
        await page.goto(url)
        await settled(page)
        if errors := await page.get_by_role("alert").all_inner_texts():
            raise SystemExit(errors[0])
        await page.screenshot(path=out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("web_url", help="As `tidegraph status` gives it.")
    parser.add_argument("--view", default="/c/default/security/AAPL?period=2024Q1")
    parser.add_argument("--out", type=Path, default=Path("docs/rotation.png"))
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 950), metavar=("WIDTH", "HEIGHT"))
    options = parser.parse_args()
    asyncio.run(take(options.web_url.rstrip("/") + options.view, options.out, *options.size))
