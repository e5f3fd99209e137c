"""The page, in real Chromium. The `page` fixture is a tab."""

from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

from scripts.take_picture import chromium
from tests.web.page.using import DESKTOP, PHONE

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
async def browser():
    async with AsyncExitStack() as stack:
        try:
            started = await stack.enter_async_context(chromium())
        except FileNotFoundError as error:
            pytest.skip(str(error))
        yield started


@pytest.fixture
async def page(browser, http):
    """A tab. Its test fails if a script throws, the security policy is broken, or anything leaves loopback."""
    faults = []
    async with await browser.new_context(base_url=http.origin) as context:
        page = await context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: is_own(request.url) or faults.append(request.url))
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        yield page
    assert not faults


def is_own(url):
    return url.removeprefix("blob:").startswith("http://127.0.0.1:")


def is_fault(line):
    return line.type == "error" and "Failed to load resource" not in line.text


@pytest.fixture(params=[pytest.param(DESKTOP, marks=pytest.mark.slow), PHONE], ids=["desktop", "phone"])
async def any_width(request, page):
    """Runs a test at both widths. The default run takes the phone's, since every other test has the desktop's."""
    await page.set_viewport_size(request.param)
