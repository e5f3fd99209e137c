"""The list of runs, and one run."""

import asyncio
import re

from playwright.async_api import expect

from scripts.take_picture import settled
from tests.harness import until
from tests.web.page.using import card, check_manners, table


async def test_runs_say_what_they_were_link_to_their_result_and_are_paged(page, http, service, load, collection):
    await load(collection, {"links.csv": b"source,target,weight\nAlder,Birch,0.4\n"})
    question = {"question": "How is Alder connected to Birch?"}
    answer = (await http.post(f"/collections/{collection}/query", json=question)).json()["data"]
    await page.goto(f"/c/{collection}/node/Alder")
    await expect(card(page, "Links")).to_contain_text(re.compile(r"Birch.*0\.4"))
    await settled(page)

    async def listed(count):
        return len(await service.client.runs(collection, questions=True, limit=99)) >= count

    refused = {"collection": collection, "kind": "none"}
    await asyncio.gather(*(service.client.start("graphQuery", refused) for _ in range(29)))
    await until(lambda: listed(31))
    await page.goto(f"/c/{collection}/runs")
    rows = table(page, "Runs").locator("tbody tr")
    await expect(rows).to_have_count(30)
    await page.get_by_role("button", name="Load more").click()
    await expect(rows).to_have_count(31)
    await expect(rows.last).to_contain_text(re.compile("Buildlinks.csv.*done"))
    link = rows.filter(has_text=question["question"]).get_by_role("link", name="The answer")
    await expect(link).to_have_attribute("href", f"/c/{collection}/answer/{answer['explanation_id']}")
    await check_manners(page)


async def test_a_build_of_which_nothing_was_loaded_does_not_say_otherwise(page, load, collection):
    run = await load(collection, {"noise.bin": bytes(range(256)) * 9})
    await page.goto(f"/c/{collection}/run/{run}")
    await expect(card(page, "What it was asked")).to_contain_text("noise.bin")
    await expect(card(page, "Result")).to_contain_text("Nothing was loaded.")
    await expect(card(page, "Not loaded")).to_contain_text("noise.bin")
    await expect(page.locator("#view")).not_to_contain_text(re.compile("rest was loaded|done", re.I))
    await check_manners(page)
    await page.get_by_role("link", name="Runs").click()
    await expect(table(page, "Runs")).to_contain_text("1 file not loaded")
    await expect(table(page, "Runs")).not_to_contain_text("warning")


async def test_a_run_says_why_it_waits(page, service, serve_http, created, collection):
    unserved = type(service.client)(service.client.temporal, task_queue=collection)
    run = await unserved.start("communityDetect", {"collection": collection})
    await until(lambda: unserved.runs(collection))
    async with serve_http(client=unserved) as server:
        for view in ("runs", f"run/{run.id}"):
            await page.goto(f"{server.origin}/c/{collection}/{view}")
            await expect(page.locator("#view")).to_contain_text(re.compile("waiting.*No worker is taking tasks"))
        await page.goto("about:blank")
    await run.terminate("the test is over")
