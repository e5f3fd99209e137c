"""The overview, the season's report, watchlists and back-tests."""

import json
import re
from datetime import date
from math import prod
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from scripts.sec_format import Cover
from tests.ingest import made_up
from tests.web.page.using import PHONE, card, check_manners, exported, saved, table
from tidegraph.alerts import saving
from tidegraph.schema.watchlists import Wanted

BERKSHIRE_2024Q1 = "0000950123-24-005622"
Q4, Q1 = date(2023, 12, 31), date(2024, 3, 31)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


async def pick(page, label, typed):
    box = page.get_by_role("combobox", name=label, exact=True)
    await box.fill(typed)
    await box.press("Enter")


def filing(period, alder):
    cover = Cover(101, "First Made-Up LP", period, date(2024, period.month % 12 + 2, 14))
    book = [("ALDER CORP", made_up.ALDER, alder * 100, alder), ("BIRCH & SONS", made_up.BIRCH, 25_000, 500)]
    return {f"{cover.accession}.txt": made_up.submission(cover, book).encode()}


async def test_from_the_overview_through_the_report_to_a_filings_own_rows(page, any_width, market):
    await page.goto(f"/c/{market}?period=2024Q1")
    await expect(card(page, "Filing season Q1 2024")).to_contain_text("Berkshire Hathaway was the largest net seller")
    await check_manners(page)
    await link(page, "Read the full report").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Filing season Q1 2024")
    await check_manners(page)
    await page.get_by_text("The largest trades of Berkshire Hathaway").click()
    apple = table(page, "Sold by Berkshire Hathaway Inc").get_by_role("row").filter(has_text="AAPL")
    await expect(apple).to_contain_text("116,191,550")
    await apple.get_by_role("button", name="Filings").click()
    await page.get_by_role("dialog").get_by_role("link", name=BERKSHIRE_2024Q1).first.click()
    await expect(page).to_have_url(re.compile(f"/filing/{BERKSHIRE_2024Q1}"))
    await expect(page.locator("#view")).to_contain_text("789,368,450")
    await expect(page.locator("#view")).to_contain_text(re.compile("as filed", re.IGNORECASE))


async def test_the_tiles_say_whose_trades_they_cover(page, market):
    await page.goto(f"/c/{market}?period=2023Q2")
    await expect(page.locator(".figures .card").filter(has_text="Bought")).to_contain_text("Hathaway Inc alone")
    await expect(card(page, "Filing season Q2 2023")).to_contain_text(
        "Hathaway, the one manager whose trades are known"
    )


async def test_watch_a_manager(page, any_width, sample, http):
    name = (await http.get(f"/collections/{sample}/season")).json()["data"]["data"]["filers"]["filed"][0]["name"]
    await page.goto(f"/c/{sample}/backtest")
    await pick(page, "Manager", name)
    await button(page, "Watch").click()
    panel = page.get_by_role("dialog")
    await panel.get_by_label("Name of a new watchlist").fill("To follow")
    await button(panel, "Watch on a new list").click()
    toggle = button(panel, "Watch on To follow")
    try:
        await expect(toggle).to_have_attribute("aria-pressed", "true")
        await check_manners(page)
        await link(panel, "To follow").click()
        await expect(card(page, "Alerts")).to_contain_text("There has been none yet")
        await check_manners(page)
        await link(table(page, "Managers in sum"), name).click()
        await expect(page.get_by_role("heading", level=1)).to_contain_text(name)
        await page.go_back()
        await page.go_back()
        await button(page, "Watching").click()
        await toggle.click()
        await expect(toggle).to_have_attribute("aria-pressed", "false")
        await expect(toggle).to_be_focused()
        await button(panel, "Close").click()
        await expect(button(page, "Watch")).to_be_visible()
    finally:
        await http.delete(f"/collections/{sample}/watchlists/To follow")


@pytest.mark.slow
async def test_a_new_filing_raises_an_alert_and_changes_the_report_but_not_its_kept_copy(page, load, collection):
    await load(collection, filing(Q4, alder=1000))
    await page.goto(f"/c/{collection}/season")
    await expect(card(page, "Earlier reports")).to_contain_text("No report has been kept yet")
    await button(page, "Keep a copy").click()
    await expect(page.get_by_role("heading", level=1)).to_contain_text("Kept copy")
    await link(page.get_by_role("navigation", name="Views"), "Watchlists").click()
    await page.get_by_label("Name of a new watchlist").fill("Made up")
    await button(page, "Make it").click()
    await pick(page, "Add a manager", "First Made-Up")
    await expect(button(page, "Remove First Made-Up LP")).to_be_visible()

    await load(collection, filing(Q1, alder=1300))
    await page.reload()
    bought = table(page, "Alert 1").get_by_role("row").filter(has_text="bought 300 shares")
    await expect(bought.get_by_role("link")).to_have_text(["First Made-Up LP", "Alder Corp"])
    await page.set_viewport_size(PHONE)
    await check_manners(page)
    await bought.get_by_role("button", name="Filings").click()
    await expect(page.get_by_role("dialog")).to_contain_text("1,300")

    await page.goto(f"/c/{collection}/season")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Filing season Q1 2024")
    assert "Filing season 2024Q1" in (await saved(page, button(page, "Save as Markdown"))).read_text()
    await expect(table(page, "Earlier reports").get_by_role("link")).to_have_text(["Filing season Q4 2023"])
    await link(page, "Filing season Q4 2023").click()
    await expect(link(page, "See Q4 2023 as it stands now")).to_be_visible()
    assert "Filing season 2023Q4" in (await saved(page, button(page, "Save as HTML"))).read_text()


async def test_a_back_test_keeps_its_choices_in_the_address_and_its_curve_compounds_its_quarters(page, market):
    await page.set_viewport_size(PHONE)
    plan = {"node": "manager:0001067983", "top_k": 3, "period_start": "2023Q1", "period_end": "2023Q4"}
    plan |= {"kind": "backtest", "known_on": "2024-12-31"}
    await page.goto(f"/c/{market}/screen?{urlencode({'plan': json.dumps(plan)})}")
    async with page.expect_request("**/graph?*") as curve_query:
        await page.get_by_role("link", name="Show its curve").click()
    assert (await curve_query.value).post_data_json == plan | {"top_k": 3}
    await expect(table(page, "Picks").locator("tbody tr")).to_have_count(3)
    await page.get_by_label("Positions").fill("5")
    await button(page, "Run").click()
    kept = "node=manager%3A0001067983&top_k=5&period_start=2023Q1&period_end=2023Q4&known_on=2024-12-31"
    await expect(page).to_have_url(re.compile(kept))
    await expect(table(page, "Picks").locator("tbody tr")).to_have_count(5)
    quarters = await exported(page, "Quarters")
    total = prod(1 + float(row["Return"]) for row in quarters) - 1
    assert len(quarters) == 4 and float(quarters[-1]["So far"]) == pytest.approx(total)
    curve = page.get_by_role("slider")
    await expect(curve).to_have_attribute("aria-valuetext", re.compile(re.escape(f"2024-06-30: The copy {total:+.1%}")))
    await curve.press("Home")
    await expect(curve).to_have_attribute("aria-valuetext", re.compile("^2023-09-30"))
    await page.set_viewport_size(PHONE)
    last = table(page, "Quarters").locator("tbody tr").last
    await expect(last).to_contain_text(re.compile(r"Bought 2024-03-31\s+Sold 2024-06-30"), use_inner_text=True)
    await check_manners(page)


@pytest.mark.slow
async def test_a_list_is_changed_and_deleted_unless_it_has_a_webhook(page, load, pool, collection):
    await load(collection, filing(Q4, alder=1000) | filing(Q1, alder=1300))
    wanted = Wanted.model_validate({"holders": ["101"], "screens": [{"where": ["traded"]}]})
    await saving.save(pool, collection, saving.Draft("hooked", wanted, ["http://127.0.0.1:1/hush"]))
    await saving.save(pool, collection, saving.Draft("mine", wanted))
    await page.goto(f"/c/{collection}/watchlists")
    await page.get_by_label("Name of a new watchlist").fill("MINE")
    await button(page, "Make it").click()
    await expect(page.get_by_role("alert")).to_contain_text("already")
    await check_manners(page)
    await link(page, "hooked").click()
    await expect(page.locator("#view")).to_contain_text("only whoever runs this service can change")
    await expect(page.get_by_role("button", name=re.compile("Remove|Delete"))).to_have_count(0)
    await page.goto(f"/c/{collection}/watchlists/mine")
    await pick(page, "Add a security", "Alder")
    await expect(table(page, "Trades of the list's securities")).to_contain_text("+300")
    await button(page, "Remove First Made-Up LP").click()
    await expect(page.locator(".heading")).to_contain_text("A watchlist · 1 security, 1 screen")
    await link(page, "Season report on this list").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Filing season Q1 2024: mine")
    await page.go_back()
    await button(page, "Delete this list").click()
    await button(page.get_by_role("alertdialog"), "Delete").click()
    await expect(table(page, "Watchlists").get_by_role("link")).to_have_text(["hooked"])


async def test_the_overview_of_documents_and_of_nothing(page, harbour, created, collection):
    await page.goto(f"/c/{harbour}")
    await expect(card(page, "Documents").get_by_role("link", name="lighthouse")).to_be_visible()
    await expect(card(page, "Themes")).to_contain_text("Mara Quill")
    await check_manners(page)
    await page.goto(f"/c/{collection}")
    await expect(page.locator("#view input[type=file]").first).to_be_attached()
