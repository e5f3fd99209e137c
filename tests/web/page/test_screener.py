import csv
import json
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import openpyxl
import pytest
from playwright.async_api import expect

from scripts.take_picture import settled
from tests.web.page.using import card, check_manners, saved, table

SELLERS = {"securities": {"any_of": ["Apple"]}, "where": [[{"measure": "sold"}]], "group_by": ["holder"]}


def address(collection, plan):
    return f"/c/{collection}/screen?{urlencode({'plan': json.dumps(plan)})}"


def plan_in(page):
    return json.loads(parse_qs(urlsplit(page.url).query)["plan"][0])


def part(page, label):
    return page.get_by_role("group", name=label, exact=True).last


async def run(page, rows):
    await page.get_by_role("button", name="Run", exact=True).click()
    await expect(card(page, "Rows").get_by_role("status")).to_have_text(rows)


async def test_a_screen_is_built_changed_and_exported(page, market, any_width):
    await page.goto(f"/c/{market}/screen")
    await page.get_by_label("Add a manager").fill("Berkshire")
    await page.get_by_role("option", name=re.compile("Berkshire Hathaway Inc")).first.click()
    await page.get_by_label("Quarter", exact=True).select_option("2024Q1")
    await part(page, "Conditions on positions").get_by_role("button", name="Add a condition").click()
    await page.get_by_label("Amount").fill("10")
    await run(page, "3 rows")
    await expect(table(page, "Rows").locator("tbody tr").first).to_contain_text("789,368,450")

    await page.reload()
    await expect(part(page, "Managers")).to_contain_text("Berkshire Hathaway Inc")
    await expect(page.get_by_label("Amount")).to_have_value("10%")
    await page.get_by_label("Measure").select_option("value_usd")
    await page.get_by_label("Amount").fill("$20 billion")
    await expect(page.get_by_text("these rows are from before")).to_be_visible()
    await page.get_by_label("Leave out a stock").fill("AAPL")  # Typed, and never picked.
    await run(page, "3 rows")
    await check_manners(page)

    if await page.get_by_label("Sort by").is_visible():
        await page.get_by_label("Sort by").select_option(label="Security, ascending")
    else:
        await table(page, "Rows").get_by_role("button", name="Security").click()
    await table(page, "Rows").get_by_role("button", name=re.compile("^Filings")).first.click()
    await expect(page.get_by_role("dialog").get_by_role("cell", name="151,610,700").first).to_be_visible()
    await page.go_back()
    path = await saved(page, page.get_by_role("button", name="Download CSV"))
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["ticker"] for row in rows] == ["BAC", "AXP", "KO"] and "edge_id" not in rows[0]
    with (await saved(page, page.get_by_role("button", name="Download Excel"))).open("rb") as file:
        assert openpyxl.load_workbook(file).active.max_row == 4


async def test_no_part_of_a_plan_is_lost_in_the_editor(page, market):
    screen = {
        "holders": {"all_of": [SELLERS], "none_of": ["Berkshire"]},
        "not_sectors": ["tech"],
        "period": "2024Q1",
        "where": [[{"measure": "new"}, {"measure": "weight", "op": ">=", "value": 0.07125}], ["value_usd > 1m"]],
        "group_by": ["holder", "stock"],
        "having": [[{"measure": "first_held", "op": "<=", "value": "2024Q1"}]],
        "limit": 2,
        "limit_per": "holder",
    }
    plan = {"kind": "screen", "screen": screen, "further": [SELLERS | {"group_by": []}], "offset": 0}
    await page.goto(address(market, plan))
    await expect(page.get_by_label("Amount")).to_have_value("7.125%")
    await expect(part(page, "Offset")).to_contain_text("kept as it is")
    await expect(table(page, "Rows of screen 2")).to_be_visible()
    await page.get_by_label("Most rows").nth(1).fill("1")
    await page.get_by_role("button", name="Run", exact=True).click()
    await page.wait_for_url(lambda url: "%22limit%22%3A1" in url)
    assert plan_in(page) == plan | {"screen": screen | {"limit": 1}}


async def test_a_wrong_field_is_named_a_name_is_chosen_and_a_doubtful_position_is_marked(page, market):
    await page.goto(address(market, {"kind": "holdings", "node": "Bridgewatr", "period": "2024Q2", "limit": 1.5}))
    await expect(page.get_by_role("alert")).to_contain_text("Limit: it must be a whole number")
    await page.get_by_role("spinbutton", name="Limit").fill("")
    await page.get_by_role("button", name="Run", exact=True).click()
    await page.get_by_role("alert").get_by_role("button", name=re.compile("Bridgewater", re.I)).first.click()
    await page.get_by_label("Search Positions").fill("Canadian Natural")
    await expect(table(page, "Positions")).to_contain_text("Doubtful trade because the stock may have split")


async def test_a_row_that_sums_classes_leads_to_just_those_classes(page, market):
    await page.goto(f"/c/{market}/screen")
    link = """async (stock) => {
        const { stockLink } = await import(new URL("columns/names.js", document.querySelector("script[src]").src));
        const [a] = stockLink({ href: ([, node]) => `/${node}` }, stock);
        return [a.getAttribute("href"), a.textContent];
    }"""
    one, other = {"cusip": "A1", "display_name": "Alder Class A"}, {"cusip": "B2", "display_name": "Alder Class B"}
    for stock, expected in [
        (one, ["/security:A1", "Alder Class A"]),
        (one | {"summed": {"name": "Alder", "cusips": ["A1", "B2"]}}, ["/security:A1+B2", "Alder"]),
        (one | {"summed": {"name": "Alder Class B", "cusips": ["B2"]}}, ["/security:B2", "Alder Class B"]),
        (one | {"former": ["Z9"]}, ["/security:A1+Z9", "Alder Class A"]),
        (one | {"classes": [one, other], "issuer": None}, ["/security:A1+B2", "Alder Class A, with 1 more class"]),
    ]:
        assert await page.evaluate(link, stock) == expected


@pytest.mark.slow
async def test_a_wrong_screen_is_refused_in_the_forms_words_and_a_link_asks_no_question(page, market):
    await page.goto(address(market, {"kind": "screen", "screen": {"group_by": ["sector"], "measures": ["turnover"]}}))
    await expect(page.get_by_role("alert")).to_contain_text("“Turnover” is of one holder's book")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    await page.goto(address(market, {"kind": "holders", "node": "Apple", "question": "Why?"}))
    await expect(page.get_by_text("This address holds no screen")).to_be_visible()
    assert not posts


@pytest.mark.slow
async def test_every_row_is_reached_and_exported(page, http, market):
    plan = {
        "kind": "screen",
        "screen": {"period": "2024Q1", "where": ["new or weight > 0.1%"], "totals": True},
    }
    count = (await http.post(f"/collections/{market}/graph", json=plan)).json()["data"]["data"]["totals"]["row_count"]
    await page.goto(address(market, plan))
    for loaded in range(1000, count, 1000):
        await expect(card(page, "Rows").get_by_role("status")).to_have_text(f"{loaded:,} rows so far")
        if loaded == 1000:
            await page.get_by_role("button", name="Show all 1,000").click()
        await page.get_by_role("button", name="Load more").click()
    await expect(table(page, "Rows").locator("tbody tr")).to_have_count(count)
    path = await saved(page, page.get_by_role("button", name="Download CSV"))
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert len({(row["cik"], row["cusip"]) for row in csv.DictReader(file)}) == count > 2000

    await page.reload()
    await expect(card(page, "Rows").get_by_role("status")).to_have_text("1,000 rows so far")
    await page.route("**/graph?*", lambda route: route.fulfill(json={"data": {"edition": "of a later build"}}))
    await page.get_by_role("button", name="Export Rows").click()
    await expect(page.get_by_role("alert")).to_contain_text("has changed since the first rows were loaded")


@pytest.mark.slow
async def test_each_starting_point_and_each_kind_of_query_has_rows(page, sample):
    await page.goto(f"/c/{sample}/screen")
    await check_manners(page)
    links = await card(page, "Start from one of these").get_by_role("link").all()
    holder, stock = {"node": "Larkspur Growth Partners"}, {"node": "Halcyon Devices"}
    plans = [
        *({"kind": kind} | holder for kind in ("holdings", "changes", "history", "similar", "backtest")),
        *({"kind": kind} | stock for kind in ("rotation", "holders", "history", "neighborhood")),
        *({"kind": kind} for kind in ("crowding", "central")),
        {"kind": "flows", "sector": "all"},
        {"kind": "paths", "target": stock["node"]} | holder,
    ]
    for href in [*[await link.get_attribute("href") for link in links], *(address(sample, plan) for plan in plans)]:
        await page.goto(href)
        await settled(page)
        assert await page.locator(".results tbody tr").count(), href
