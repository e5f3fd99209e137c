"""A filer's error, or a move between affiliates, gives no sure trade, and the true trades beside it stay sure."""

from datetime import date
from random import Random

import pytest

from tests.ownership.graphs import ALDER, BIRCH, CEDAR, ELM, Q1, Q2, Q4, Report
from tests.ownership.unserved import STOCKS, Filed, derive, held, price_of, valued

COMMON, SMALL = STOCKS[:40], STOCKS[300]


def others(*periods, count=3, stocks=COMMON):
    return [Filed(100 + n, period, held(stocks, 100 + 13 * n)) for period in periods for n in range(count)]


def scaled(rows, shares=1, value=1):
    return {key: (count * shares, dollars * value) for key, (count, dollars) in rows.items()}


def test_a_book_marked_as_puts_is_doubtful_both_ways_but_a_bear_is_not():
    rows = held(STOCKS[50:56], 1000)
    mostly = held(STOCKS[50:55], 900)
    bear = [Filed(2, Q4, rows), Filed(2, Q1, held(STOCKS[50:52], 800), put_call="put")]
    derived = derive(Filed(1, Q4, rows), Filed(1, Q1, mostly, put_call="put"), Filed(1, Q2, mostly), *bear)
    wrong = {(1, stock): "marked_as_options" for stock in mostly}
    assert derived.doubts(Q1) == wrong | {(1, STOCKS[55]): None} | {(2, stock): None for stock in rows}
    assert derived.doubts(Q2) == wrong
    assert derived.trades[Q2][1, STOCKS[50]]["confidence"] <= 0.5


@pytest.mark.parametrize("holders", [1, pytest.param(2, marks=pytest.mark.slow), 4])
def test_swapped_shares_and_value_are_doubtful_both_ways_and_set_no_price(holders):
    rows = held([*COMMON, SMALL], 500)
    books = [Filed(1, Q4, rows), Filed(1, Q1, rows | {SMALL: rows[SMALL][::-1]}), Filed(1, Q2, rows)]
    derived = derive(*books, *others(Q4, Q1, Q2, count=holders - 1, stocks=[*COMMON, SMALL]))
    assert derived.doubts(Q1) == derived.doubts(Q2) == {(1, SMALL): "shares_value_swapped"}
    assert derived.prices(Q1).get(SMALL) == (price_of(SMALL) if holders > 1 else None)


@pytest.mark.parametrize("stocks", [[], COMMON[:1], COMMON[:9]], ids=["alone", "one more", "many"])
def test_three_books_a_thousand_times_too_high_do_not_outvote_the_right_one(stocks):
    rows = held([SMALL, *stocks], 300)
    right = Filed(9, Q1, held([SMALL, *COMMON[:3]], 200))
    derived = derive(*(Filed(cik, Q1, scaled(rows, value=1000)) for cik in (1, 2, 3)), right, *others(Q1))
    assert derived.prices(Q1)[SMALL] == price_of(SMALL)
    book = derived.book(1, Q1)
    assert book.value_usd == pytest.approx(sum(value for _, value in rows.values()))
    assert ["too high" in doubt.note for doubt in book.doubts] == [True]
    assert not derived.book(9, Q1).doubts


def test_a_lone_book_is_rescaled_by_its_own_prices_but_one_dear_share_is_not():
    rows = held(COMMON[:6], 300)
    derived = derive(Filed(1, Q1, scaled(rows, value=1000)), Filed(2, Q1, {SMALL: (10, 6_500_001)}))
    assert [derived.book(cik, Q1).units for cik in (1, 2)] == [[0.001], [1]]


def test_share_counts_a_thousand_times_too_high_are_no_purchases():
    rows = held(COMMON[:8], 300)
    derived = derive(Filed(1, Q4, rows), Filed(1, Q1, scaled(rows, shares=1000)), *others(Q4, Q1))
    assert derived.doubts(Q1) == {(1, stock): "counts_rescaled" for stock in rows}


def test_a_row_out_of_scale_is_doubtful_when_it_comes_and_goes_and_a_large_purchase_is_not():
    first, second = COMMON[:2]
    crowd = others(Q4, Q1, Q2, count=40, stocks=[first, second])
    total = {stock: sum(one.rows[stock][0] for one in crowd if one.period == Q1) for stock in (first, second)}
    rows = held(COMMON[5:10], 100_000)
    bought = rows | valued({first: 3 * total[first], second: total[second]})
    derived = derive(*crowd, Filed(1, Q4, rows), Filed(1, Q1, bought), Filed(1, Q2, rows))
    assert derived.doubts(Q1) == derived.doubts(Q2) == {(1, first): "out_of_scale", (1, second): None}


def test_with_one_holder_a_row_must_dwarf_its_own_book():
    rows = held(COMMON[:5], 100)
    worth = sum(value for _, value in rows.values())
    huge, large = (valued({stock: times * worth // price_of(stock)}) for stock, times in ((SMALL, 9), (COMMON[9], 1)))
    derived = derive(Filed(1, Q4, rows), Filed(2, Q4, rows), Filed(1, Q1, rows | huge), Filed(2, Q1, rows | large))
    assert derived.doubts(Q1) == {(1, SMALL): "out_of_scale", (2, COMMON[9]): None}


@pytest.mark.parametrize("holders", [1, pytest.param(2, marks=pytest.mark.slow), 4])
def test_every_bad_count_of_a_book_with_many_is_doubtful(holders):
    rows = held(STOCKS[:60], 5000)
    factors = dict(zip(STOCKS, (1.5, 2.3, 3.7, 4.6, 31, 100), strict=False))
    bad = {stock: (round(rows[stock][0] * factor), rows[stock][1]) for stock, factor in factors.items()}
    traded = held([STOCKS[20]], 4000)
    books = [Filed(1, Q4, rows), Filed(1, Q1, rows | bad | traded), Filed(1, Q2, rows | traded)]
    derived = derive(*books, *others(Q4, Q1, Q2, count=holders - 1, stocks=STOCKS[:60]))
    for period in (Q1, Q2):
        assert {stock for (_, stock), doubt in derived.doubts(period).items() if doubt} == set(bad)
    assert derived.doubts(Q1)[1, STOCKS[20]] is None
    assert {derived.prices(Q1).get(stock, price_of(stock)) / price_of(stock) for stock in bad} == {1}


def test_a_mistyped_cusip_is_no_sure_exit_and_purchase_but_a_switch_is():
    right, other = COMMON[:2]
    wrong = right[:1] + str((int(right[1]) + 1) % 10) + right[2:]
    before = {wrong: valued({right: 5001})[right], **held([other], 70)}
    derived = derive(Filed(1, Q4, before), Filed(1, Q1, valued({right: 4001, SMALL: 900})), *others(Q4, Q1))
    mistyped = {(1, wrong): "mistyped_cusip", (1, right): "mistyped_cusip"}
    assert derived.doubts(Q1) == mistyped | {(1, other): None, (1, SMALL): None}
    assert [f"it is {right}" in doubt.note for doubt in derived.book(1, Q4).doubts] == [True]


def test_a_book_with_its_two_columns_swapped_has_no_sure_trade():
    rows = held(COMMON[:12], 500)
    derived = derive(Filed(1, Q4, rows), Filed(1, Q1, {key: row[::-1] for key, row in rows.items()}), *others(Q4, Q1))
    assert [bool(doubt) for doubt in derived.doubts(Q1).values()] == [True] * 12


@pytest.mark.parametrize(("name", "count"), [("Yarrow Trust Co", 12), ("Kestrel Advisers", 120)])
def test_offsetting_moves_are_a_likely_transfer_that_names_the_other_manager(name, count):
    random, stocks = Random(1), STOCKS[:count]
    ours, theirs = held([*stocks, SMALL], 900), held(stocks, 400)
    lost = {stock: round(ours[stock][0] * random.uniform(0.4, 0.9)) for stock in stocks}
    left = valued({stock: ours[stock][0] - lost[stock] for stock in stocks})
    grown = valued({stock: theirs[stock][0] + round(lost[stock] * random.uniform(0.9, 1.1)) for stock in stocks})
    firm = 'Yarrow "Group" Inc'
    derived = derive(
        Filed(1, Q4, ours, firm), Filed(1, Q1, left, firm), Filed(2, Q4, theirs, name), Filed(2, Q1, grown, name)
    )
    assert derived.doubts(Q1) == {(cik, stock): "likely_transfer" for cik in (1, 2) for stock in stocks} | {
        (1, SMALL): None
    }
    sale, purchase = (derived.trades[Q1][cik, stocks[0]] for cik in (1, 2))
    assert (sale["counterparty"], sale["counterpartyName"], purchase["counterpartyName"]) == ("0000000002", name, firm)


def test_affiliates_that_trade_apart_and_index_funds_with_opposite_flows_stay_sure():
    random, rows = Random(2), held(STOCKS[:120], 900)

    def moved(low, high):
        return valued({stock: round(count * random.uniform(low, high)) for stock, (count, _) in rows.items()})

    names = {1: "Yarrow Group", 2: "Yarrow Trust", 3: None, 4: None}
    after = {1: moved(0.2, 1.8), 2: moved(0.2, 1.8), 3: moved(0.98, 0.98), 4: moved(1.02, 1.02)}
    derived = derive(
        *(Filed(cik, day, book, names[cik]) for cik in names for day, book in ((Q4, rows), (Q1, after[cik])))
    )
    assert len(derived.doubts(Q1)) > 450 and not any(derived.doubts(Q1).values())


async def test_a_doubt_that_rests_on_the_quarter_before_follows_it_in_any_order(build, graph):
    rows = {ALDER: (1001, 50), BIRCH: (2001, 30), CEDAR: (3001, 20)}
    await build(Report(1, Q1, rows | {ELM: (900_001, 40)}), Report(1, Q2, rows))
    assert "doubt" not in await graph.edge("sold")
    await build(Report(1, Q4, rows))
    assert [(await graph.edge(way))["doubt"] for way in ("bought", "sold")] == ["out_of_scale"] * 2
    assert "out of scale" in (await graph.book(1, Q2))["notes"][0]


@pytest.mark.parametrize(
    ("relation", "cik", "cusip", "period", "doubt"),
    [
        ("sold", 1759760, "037833100", date(2024, 12, 31), "marked_as_options"),
        ("bought", 1759760, "037833100", date(2025, 3, 31), "marked_as_options"),
        ("bought", 949509, "G4766E116", date(2025, 9, 30), "shares_value_swapped"),
        ("sold", 949509, "G4766E116", date(2025, 12, 31), "shares_value_swapped"),
        ("bought", None, "755130000", date(2024, 9, 30), "mistyped_cusip"),
        ("bought", 1067983, "037833100", date(2023, 3, 31), "manager_joined"),
        ("bought", 1067983, "060505104", date(2023, 3, 31), "manager_joined"),
        ("sold", 1067983, "166764100", date(2023, 3, 31), None),
        ("sold", 1067983, "037833100", date(2023, 12, 31), None),
        ("sold", 1067983, "037833100", date(2024, 6, 30), None),
        ("sold", 1649339, "01609W102", date(2025, 3, 31), None),
    ],
)
async def test_the_real_filings(main, relation, cik, cusip, period, doubt):
    trade = await main.edge(relation, cik, cusip, period)
    assert (trade.get("doubt"), trade["confidence"] <= 0.5) == (doubt, bool(doubt))


async def test_a_real_filer_that_corrects_its_cusip_has_no_sure_exit_and_purchase(main):
    period = date(2025, 6, 30)
    (held,) = await main.edges("holds", None, "44625H100", date(2025, 3, 31))
    trades = [edge for way in ("bought", "sold") for edge in await main.edges(way, held["src"], None, period)]
    of_jpmorgan = [edge for edge in trades if edge["dst"] in ("44625H100", "46625H100")]
    assert {edge.get("doubt") for edge in of_jpmorgan} == {"mistyped_cusip"}


Q3 = date(2024, 9, 30)


@pytest.mark.parametrize("last_filer", [1, 2])
def test_a_row_that_stays_out_of_scale_is_no_sure_sale_when_it_goes(last_filer):
    crowd, rows = others(Q4, Q1, Q2, Q3, count=40, stocks=COMMON[:1]), held(COMMON[5:15], 100_000)
    wrong = rows | valued({COMMON[0]: 3 * sum(one.rows[COMMON[0]][0] for one in crowd if one.period == Q1)})
    notices = [Filed(1, Q3, reported_by=(2,))] * (last_filer == 2)
    books = [Filed(1, Q4, rows), Filed(1, Q1, wrong), Filed(1, Q2, wrong), Filed(last_filer, Q3, rows), *notices]
    assert derive(*crowd, *books).doubts(Q3) == {(last_filer, COMMON[0]): "out_of_scale"}


def test_a_stock_that_split_is_transferred_with_the_rest():
    stocks, split = COMMON[:12], COMMON[0]
    ours, theirs = held(stocks, 900), held(stocks, 400)
    lost = {stock: ours[stock][0] // 3 for stock in stocks}
    left = valued({stock: ours[stock][0] - lost[stock] for stock in stocks})
    grown = valued({stock: theirs[stock][0] + lost[stock] for stock in stocks})
    later = [Filed(1, Q1, left, "Yarrow Group"), Filed(2, Q1, grown, "Yarrow Trust"), *others(Q1, count=6)]
    for one in later:
        one.rows[split] = (4 * one.rows[split][0], one.rows[split][1])
    derived = derive(
        Filed(1, Q4, ours, "Yarrow Group"), Filed(2, Q4, theirs, "Yarrow Trust"), *others(Q4, count=6), *later
    )
    assert derived.trades[Q1][2, split]["shares"] == 4 * lost[split]
    assert derived.doubts(Q1) == {(cik, stock): "likely_transfer" for cik in (1, 2) for stock in stocks}


def test_receipts_that_nobody_else_reports_are_no_sure_trades_when_they_go_or_come_together():
    receipts, rows = STOCKS[100:125], held(COMMON, 300)
    names, more = {key: f"N{key} AG ADR" for key in receipts}, held([*receipts, SMALL], 200)
    books = [Filed(1, day, rows | extra, names=names) for day, extra in ((Q4, more), (Q1, {}), (Q2, more))]
    derived = derive(*books, *others(Q4, Q1, Q2))
    expected = {(1, key): "reporting_changed" for key in receipts} | {(1, SMALL): None}
    assert derived.doubts(Q1) == derived.doubts(Q2) == expected
    few = derive(books[0], Filed(1, Q1, rows | held(receipts[5:], 200), names=names), *others(Q4, Q1))
    assert len(few.doubts(Q1)) == 6 and not any(few.doubts(Q1).values())


def test_a_receipt_that_others_report_too_is_doubted_if_it_goes_with_those_but_not_if_it_is_trimmed():
    *thin, gone, trimmed = receipts = STOCKS[100:127]
    names, rows = {key: f"N{key} AG ADR" for key in receipts}, held(COMMON, 300)
    theirs = [Filed(cik, day, rows | held([gone, trimmed], 70), names=names) for cik in (2, 3) for day in (Q4, Q1)]
    ours = [
        Filed(1, Q4, rows | held(receipts, 200), names=names),
        Filed(1, Q1, rows | held([trimmed], 150), names=names),
    ]
    expected = {(1, key): "reporting_changed" for key in (*thin, gone)} | {(1, trimmed): None}
    assert derive(*ours, *theirs).doubts(Q1) == expected
