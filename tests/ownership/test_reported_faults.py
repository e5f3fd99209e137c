"""Faults that users of similar tools reported, and traps in real filings."""

import re
from datetime import date

import pytest

from tests.harness import known_graph
from tests.ownership.graphs import APPLE, BERKSHIRE, Q1, Q2, Q4, Graph, found, warned

CHUBB, NVIDIA, SCION = "H1467J104", "67066G104", 1649339


async def test_rows_of_several_sub_managers_are_summed(main):
    held = [(await main.edge("holds", BERKSHIRE, APPLE, day))["weight"] for day in (Q4, Q1)]
    sale = await main.edge("sold", BERKSHIRE, APPLE, Q1)
    assert held == [905_560_000, 789_368_450]
    assert sale["weight"] == sale["equityShares"] == 116_191_550
    assert sale["valueUsd"] == pytest.approx(116_191_550 * 171.48)
    assert sale["accessions"] == ["0000950123-24-002518", "0000950123-24-005664", "0000950123-24-005622"]


async def test_an_amendment_adds_its_holdings_from_the_day_it_was_filed(main, pool):
    book, chubb = await main.book(BERKSHIRE, Q4), await main.edge("bought", BERKSHIRE, CHUBB, Q1)
    assert (book["positions"], book["value_usd"]) == (42, 351_900_674_461)
    assert chubb["weight"] == 5_823_840 and chubb["sharesBefore"] > 0
    async with known_graph(pool, main.collection, date(2024, 3, 1)) as conn:
        past = Graph(conn, main.collection)
        assert (await past.book(BERKSHIRE, Q4))["positions"] == 41
        assert not await past.edges("holds", BERKSHIRE, CHUBB)
        assert not await past.book(BERKSHIRE, Q1)


async def test_a_restatement_replaces_the_original(build, graph, shared):
    await build(*shared.glob("data/sec/13f-xml/gfi-*"))
    book = await graph.book(1688774, date(2024, 12, 31))
    assert (book["positions"], book["value_usd"]) == (20, 871_072_606)
    assert [filing["state"] for _, filing in sorted((await graph.nodes("filing")).items())] == [
        "superseded",
        "in force",
    ]


async def test_a_restatement_of_a_few_rows_replaces_the_book_with_a_warning(build, graph, shared):
    result = await build(*shared.glob("cases/partial-restatement-*.txt"))
    held = await graph.edge("holds", 9999994)
    assert (held["dst"], held["weight"]) == (APPLE, 2000)
    assert held["confidence"] <= 0.5
    assert "1 of the 4 positions" in warned(result, "partial_restatement")[0]


async def test_thousands_and_dollars_are_not_mixed(main):
    books = [await main.book(BERKSHIRE, day) for day in (date(2022, 9, 30), date(2022, 12, 31))]
    assert [round(book["value_usd"] / 1e9, 1) for book in books] == [296.1, 299.0]


async def test_a_filer_that_still_uses_thousands_is_found_with_no_one_to_compare(build, graph, shared):
    result = await build(shared / "data/sec/13f-xml/baupost-2026q1")
    assert round((await graph.book(1061768, date(2026, 3, 31)))["value_usd"] / 1e9, 1) == 5.1
    assert "in thousands" in warned(result, "units_inferred")[0]


async def test_a_cheap_warrant_does_not_make_thousands(build, graph, shared):
    result = await build(shared / "cases/two-rows-one-cheap-warrant.txt")
    assert (await graph.book(9999991, date(2025, 12, 31)))["value_usd"] == 24_920_000
    assert not result["warnings"]


async def test_options_are_not_shares(build, graph, shared):
    await build(shared / "data/sec/13f-xml/scion-2025q3")
    held = await graph.edge("holds", SCION, NVIDIA)
    assert (held["weight"], held["equityShares"], held["putShares"], held["optionsShares"]) == (0, 0, 10**6, 10**6)


@pytest.mark.parametrize("source", ["main", "whole"])
async def test_a_split_is_no_purchase(main, whole, source):
    trades = await {"main": main, "whole": whole}[source].trades(dst=NVIDIA, asof=Q2)
    by_managers = [shares for (holder, _), shares in trades.items() if holder.isdigit()]
    assert (sum(shares < 0 for shares in by_managers), sum(shares > 0 for shares in by_managers)) == (8, 4)
    assert await main.edges("holds", 1167483, NVIDIA, Q2) and ("1167483", NVIDIA) not in trades


@pytest.mark.parametrize(
    ("security", "period", "ratio"),
    [(NVIDIA, Q2, 10), ("169656105", Q2, 50), ("931142103", Q1, 3), ("11135F101", date(2024, 9, 30), 10)],
    ids=["NVIDIA", "Chipotle", "Walmart", "Broadcom"],
)
async def test_a_split_is_inferred_where_no_table_lists_it(main, whole, security, period, ratio):
    for graph, inferred in ((main, True), (whole, False)):
        found = [(one["asof"], one["ratio"], one["inferred"]) for one in await graph.actions(security)]
        assert found == [(period, ratio, inferred)]
    sales = await main.edges("sold", dst=security, asof=period)
    assert sales and all(sale["splitInferred"] and sale["confidence"] < 1 for sale in sales)


async def test_a_stock_that_merely_halved_did_not_split(main):
    assert await main.trades(dst="90364P105", asof=Q2)
    assert not await main.actions("90364P105")


async def test_a_new_cusip_is_linked_and_is_no_exit(main):
    old, new, period = "82968B103", "829933100", date(2024, 9, 30)
    assert [(one["kind"], one["became"]) for one in await main.actions(old)] == [("cusip_change", new)]
    for security in (old, new, "531229813", "531229789"):
        edges = [
            *await main.edges("bought", BERKSHIRE, security, period),
            *await main.edges("sold", BERKSHIRE, security, period),
        ]
        assert all(edge["confidence"] <= 0.5 for edge in edges)
    assert old in (await main.edge("adjusted", BERKSHIRE, new, period))["related"]


async def test_spun_off_shares_are_no_purchase(main):
    (action,) = await main.actions("369604301")
    assert (action["kind"], action["became"], action["ratio"]) == ("spin_off", "36828A101", 0.25)
    assert await main.edges("adjusted", dst="36828A101", asof=Q2)


async def test_prices_place_a_split_that_is_dated_near_the_quarters_end(whole):
    super_micro = [*await whole.actions("86800U104"), *await whole.actions("86800U302")]
    assert {(one["asof"], one["ratio"]) for one in super_micro if one["ratio"] != 1} == {(date(2024, 12, 31), 10)}
    # One holder of Old Dominion counted the new shares a quarter late.
    assert [one["asof"] for one in await whole.actions("679580100")] == [Q1]


async def test_a_reference_row_that_the_filings_contradict_is_set_aside(main, whole, pool):
    alone, with_others = await main.nodes("security"), await whole.nodes("security")
    assert "BAC" not in alone["92343V104"].get("tickers", []) and "sector" not in alone["92343V104"]
    assert alone["060505104"]["issuerCik"] == "0000070858"
    assert (with_others["92343V104"]["tickers"], with_others["92343V104"]["issuerCik"]) == (["VZ"], "0000732712")
    assert with_others["03073E105"]["issuerCik"] == "0001140859", "the table gives Cencora the CIK of Asbury"
    assert any("92343V104 to BAC" in message for message in await found(pool, "whole", "reference_set_aside"))


async def test_a_notice_is_no_sale_and_its_successor_is_compared_with_both_books(main):
    period = date(2026, 6, 30)
    assert await main.trades(1336528, asof=period) == {}
    trades = await main.trades(2026053, asof=period)
    assert trades["2026053", "023135106"] == 8_563_857 - 11_451_981
    assert ("2026053", "44267T102") not in trades, "each filer held a part of Howard Hughes"
    assert "Pershing Square Capital" in (await main.book(2026053, period))["notes"][0]


@pytest.mark.slow
async def test_covers_without_tables_make_no_book(build, graph, shared):
    result = await build(shared / "data/sec/13f-dataset-2025-mar-may-no-infotable")
    assert (await graph.dump(["books"]))["books"] == []
    assert any("no INFOTABLE" in rejection["reason"] for rejection in result["rejected"])


async def test_a_filing_met_twice_is_one_filing(main, whole):
    period = date(2025, 9, 30)
    filed = {edge["dst"] for edge in await whole.edges("filed", SCION)}
    assert filed == {edge["dst"] for edge in await main.edges("filed", SCION)}
    assert await whole.edges("holds", SCION, asof=period) == await main.edges("holds", SCION, asof=period) != []


@pytest.mark.parametrize(
    ("name", "series", "day"),
    [
        ("founder-led-etf-2025-12-31", "S000096625", date(2025, 12, 31)),
        ("founder-led-etf-2026-03-31", "S000096625", date(2026, 3, 31)),
        ("goldman-bond-2023-03-31", "S000013795", date(2023, 3, 31)),
    ],
)
async def test_rows_with_placeholder_cusips_stay_apart(whole, shared, name, series, day):
    text = (shared / f"data/sec/nport/{name}.xml").read_text()
    held = await whole.edges("holds", series, asof=day)
    cusips, placeholders = re.findall("(?s)<invstOrSec>.*?<cusip>(.*?)<", text), {"000000000", "N/A"}
    # Goldman both bought and wrote the same amount of two options, and those four rows net to nothing.
    offsetting = 4 if name.startswith("goldman") else 0
    real, keys = set(cusips) - placeholders, {edge["dst"] for edge in held}
    assert real <= keys and not placeholders & keys
    assert len(keys - real) == sum(cusip in placeholders for cusip in cusips) - offsetting > 0


async def test_a_placeholder_row_is_an_empty_book(build, graph, shared):
    await build(shared / "cases/empty-book-placeholder-row.txt")
    book = await graph.book(9999992, date(2025, 12, 31))
    assert (book["positions"], book["value_usd"]) == (0, 0)
    assert not await graph.nodes("security")


async def test_values_copied_into_share_counts_are_kept_and_doubted(build, graph, shared):
    result = await build(shared / "cases/shares-equal-value.txt")
    held = await graph.edge("holds", 9999993, APPLE)
    assert (held["weight"], held["valueUsd"], held["suspect"]) == (171_480, 171_480, True)
    assert held["confidence"] <= 0.3 and warned(result, "shares_equal_value")


async def test_a_text_table_matches_its_cover_given_the_cik(build, graph, shared, tmp_path):
    submission = (shared / "data/sec/13f-pre2013/0000902664-11-001302.txt").read_bytes()
    jana = tmp_path / "jana.txt"
    jana.write_bytes(submission.partition(b"<TEXT>")[2].partition(b"</TEXT>")[0])
    assert "give the CIK" in (await build(jana))["rejected"][0]["reason"]
    await build(jana, cik=1159159)
    (filing,) = (await graph.nodes("filing")).values()
    book = await graph.book(1159159, date.fromisoformat(filing["asof"]))
    assert (filing["rows"], book["value_usd"]) == (27, 1_981_962_000)


async def test_a_page_saved_from_the_browser_is_never_an_empty_book(build, graph, shared):
    page = shared / "data/sec/13f-xml/not-a-table"
    assert "no cover" in (await build(page))["rejected"][0]["reason"]
    await build(page, cik=1, period="2024Q1")
    assert (await graph.book(1, Q1))["positions"] > 0


async def test_an_n_port_has_its_holdings_under_the_date_of_the_report(whole):
    assert (await whole.book(2230, date(2023, 6, 30)))["positions"] == 95
    assert (await whole.book("S000096625", date(2026, 3, 31)))["compared_with"] == date(2025, 12, 31)


async def test_a_13g_has_its_nested_cusip(whole):
    stake = await whole.edge("beneficially_owns", dst="053774105")
    assert stake["weight"] > 0 and stake["form"].startswith("SCHEDULE 13G")


async def test_the_funds_of_one_trust_are_no_classes_of_one_issuer(whole):
    securities = await whole.nodes("security")
    assert "0001100663" not in await whole.nodes("issuer")
    assert securities["464287200"]["ticker"] == "IVV" and securities["464287200"]["issuerKey"] == "464287200"
    assert securities["02079K305"]["issuerKey"] == securities["02079K107"]["issuerKey"]


async def test_a_foreign_listing_is_no_ticker_of_a_us_security(main, whole):
    for graph in (main, whole):
        shown = {ticker for one in (await graph.nodes("security")).values() for ticker in one.get("tickers", [])}
        assert "AAPL" in shown and not shown & {"LM0C", "22941EUR", "SIRIEUR", "0VVB"}
