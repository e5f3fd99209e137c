"""A change that was no trade is explained, or doubted. True trades stay sure."""

from datetime import date

import polars as pl
import pytest

from scripts.bench_explanations import is_clean, kept_sure
from scripts.planted import KINDS, PlantedMarket
from tests.ownership.graphs import ALDER, BIRCH, Q1, Q2, Q4, Report, write_lines
from tests.ownership.unserved import STOCKS, Filed, derive, held, valued
from tidegraph.ownership.facts import ACTIONS, conform

DAVIS, FISHER, THIRD_POINT, BRIDGEWATER, GOTHAM = 1036325, 850529, 1040273, 1350694, 1510387
Q2_2026, Q3_2024 = date(2026, 6, 30), date(2024, 9, 30)


@pytest.fixture(scope="module")
def planted():
    market = PlantedMarket(200, 20_000, seed=1)
    for kind in KINDS * 3:
        market.plant(kind, 10)
    return market, market.found_trades()


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_event_leaves_no_sure_false_trade(planted, kind):
    market, found = planted
    assert all(is_clean(market, found, keys) for own, _, keys in market.events if own == kind)


def test_the_events_would_show_as_false_trades_if_nothing_explained_them(planted):
    market, _ = planted
    plain = {
        (manager, key): (shares * market.miscounted.get((manager, key), 1) - market.before[key].get(manager, 0), True)
        for key, held in market.after.items()
        for manager, shares in held.items()
    }
    assert not any(is_clean(market, plain, keys) for *_, keys in market.events)


def test_a_wrong_count_that_no_other_holder_can_check_is_no_sure_trade():
    market = PlantedMarket(50, 5000, seed=2)
    for _ in range(8):
        market.plant("wrong count", 1)
    found = market.found_trades()
    assert all(is_clean(market, found, keys) for *_, keys in market.events)


def test_true_trades_stay_sure(planted):
    market, found = planted
    sure = kept_sure(market, found, list(market.names))
    assert sure[True] >= 0.98 * sure.total() > 10_000


def test_books_that_open_many_little_held_stocks_together_are_buying_them():
    market = PlantedMarket(200, 20_000, seed=1)
    keys = range(len(market.names), len(market.names) + 12)
    for key in keys:
        market.names[key], market.prices[key] = f"RING{key} INC", 20.0
        market.after[key] = {manager: 1000 * key + manager for manager in range(6)}
    found = market.found_trades()
    assert all(found[manager, key][1] for key in keys for manager in range(6))


async def sure_trades(graph, holder, security, period):
    edges = {side: await graph.edges(side, holder, security, period) for side in ("bought", "sold")}
    return [(side, edge["weight"]) for side, own in edges.items() for edge in own if edge["confidence"] > 0.5]


async def test_a_stake_in_the_quarter_of_a_listing_is_first_reported(main):
    assert not await main.edges("bought", dst="84615Q103")
    assert [edge["action"] for edge in await main.edges("adjusted", dst="84615Q103")] == ["listing"] * 11


async def test_shares_from_a_merger_are_no_purchase(main):
    assert (await main.edge("adjusted", DAVIS, "25179M103", Q2_2026))["related"] == ["127097103"]
    assert not await sure_trades(main, DAVIS, "25179M103", Q2_2026)


async def test_shares_from_a_merger_are_no_sure_purchase_though_every_holder_traded_them(main):
    rocket, quarter, valueact, coatue = "77311W101", date(2025, 12, 31), 1418814, 1135730
    for held_mr_cooper in (THIRD_POINT, valueact):
        assert (await main.edge("bought", held_mr_cooper, rocket, quarter))["doubt"] == "possible_merger"
    assert await sure_trades(main, coatue, rocket, quarter) == [("bought", 6_747_052)]


@pytest.mark.parametrize(("size", "doubt"), [(8, "possible_merger"), (250, None)])
def test_small_books_that_held_both_stocks_point_to_the_acquirer_and_large_ones_do_not(size, doubt):
    target, acquirer = STOCKS[0], STOCKS[1]
    books = [Filed(cik, period, held(STOCKS[2:], 100)) for cik in range(10, 30) for period in (Q4, Q1)]
    books += [Filed(cik, period, held([acquirer], 100)) for cik in range(30, 34) for period in (Q4, Q1)]
    for cik, gain in ((1, 4_101), (2, 9_203), (3, 19_307)):
        rest = dict.fromkeys(STOCKS[10 * cik :][:size], 1_003)
        traded = {stock: 401 + 37 * (place * (cik + 6) % 41) for place, stock in enumerate(rest)}
        books += [Filed(cik, Q4, valued(rest | {target: 10_001, acquirer: 50_003}))]
        books += [Filed(cik, Q1, valued(traded | {acquirer: 50_003 + gain}))]
    doubts = derive(*books).doubts(Q1)
    assert [doubts[cik, acquirer] for cik in (1, 2, 3)] == [doubt] * 3


async def test_one_holder_can_show_a_split(main):
    assert [(one["kind"], one["ratio"]) for one in await main.actions("464288836")] == [("split", 3)]
    assert not await main.edges("bought", FISHER, "464288836", Q1)


async def test_a_ratio_that_the_books_leave_open_gives_no_sure_trade_but_to_a_newcomer(main):
    assert (await main.edge("bought", FISHER, "482480100", Q2_2026))["doubt"] == "ratio_unknown"
    opened = [edge for edge in await main.edges("bought", dst="482480100", asof=Q2_2026) if not edge["sharesBefore"]]
    assert opened and all(edge["confidence"] > 0.5 for edge in opened)


async def test_an_answer_does_not_state_a_ratio_that_is_open(service, market):
    found = await service.run("graphQuery", collection=market, kind="rotation", node="482480100", period="2026Q2")
    assert "split by an uncertain ratio" in found["data"]["corporate_actions"][0]["description"]
    assumed = "assumes 5-for-1, at which a share of $1,472.41 became shares worth $1,508.55"
    assert {assumed in row["reason"] for row in found["data"]["doubtful"]} == {True}


async def test_across_a_new_cusip_only_what_a_holder_did_beyond_it_is_a_trade(main):
    assert not await main.trades(THIRD_POINT, "G3421J106", Q3_2024) | await main.trades(
        THIRD_POINT, "31488V107", Q3_2024
    )
    assert await sure_trades(main, BRIDGEWATER, "G87052109", Q3_2024) == [("bought", 38_378)]


async def test_a_spin_off_is_seen_though_one_book_had_its_shares_when_issued(main):
    solventum, markel, trian = "83444M101", 1096343, 1345471
    assert await sure_trades(main, markel, solventum, date(2024, 6, 30)) == []
    assert await sure_trades(main, trian, solventum, date(2024, 6, 30)) == [("bought", 5_360_579)]


async def test_a_users_table_states_an_action_or_denies_one(build, graph, tmp_path):
    before = Report(1, Q4, {ALDER: (1001, 900), BIRCH: (500, 40)})
    await build(before, Report(1, Q1, {ALDER: (10_010, 91), "Z00009108": (300, 70)}))
    assert await graph.trades() == {("1", BIRCH): -500, ("1", "Z00009108"): 300}
    rows = [f"{ALDER},2024-02-15,none,,", f"{BIRCH},2024-03-01,Merger,1:2,Z00009108"]
    await build(write_lines(tmp_path / "actions.csv", "cusip,date,action,ratio,successor", *rows))
    assert await graph.trades() == {("1", ALDER): 9009, ("1", "Z00009108"): 50}
    assert [(one["kind"], one["inferred"]) for one in await graph.actions(BIRCH)] == [("merger", False)]


@pytest.mark.parametrize(
    ("row", "says"), [("split,,", "is no split ratio"), ("merger,1,", "needs a successor"), ("bonus,2,", "is none of")]
)
async def test_a_faulty_action_is_refused_with_its_cause(build, tmp_path, row, says):
    table = write_lines(tmp_path / "actions.csv", "cusip,date,action,ratio,successor", f"{ALDER},2024-02-15,{row}")
    (rejected,) = (await build(table, Report(1, Q4, {ALDER: (1, 9)})))["rejected"]
    assert says in rejected["reason"] and "actions.csv" in rejected["source"]


def stating(*rows):
    names = ["cusip", "date", "action", "ratio", "successor_cusip"]
    return conform(pl.DataFrame([dict(zip(names, row, strict=False)) for row in rows]), ACTIONS)


@pytest.mark.parametrize(("second", "doubt"), [(date(2024, 3, 20), None), (date(2024, 1, 11), "ratio_unknown")])
def test_two_stated_splits_compound_unless_they_are_one_split_with_two_ratios(second, doubt):
    stock = STOCKS[0]
    actions = stating((stock, date(2024, 1, 10), "split", 2.0), (stock, second, "split", 3.0))
    derived = derive(Filed(1, Q4, {stock: (1000, 60_000)}), Filed(1, Q1, {stock: (6100, 61_000)}), actions=actions)
    assert sum(map(len, derived.changes[Q1].edges[1:])) == 1
    assert derived.doubts(Q1) == {(1, stock): doubt}
    assert doubt or derived.trades[Q1][1, stock]["shares"] == 100


def test_a_merger_stated_without_its_ratio_hides_no_trade():
    old, new = STOCKS[0], STOCKS[50]
    counts = {1: (1000, 700), 2: (2000, 1900), 3: (1000, 90_000)}
    books = [Filed(cik, Q4, valued({old: had, new: 5000})) for cik, (had, _) in counts.items()]
    books += [Filed(cik, Q1, valued({new: 5000 + gain})) for cik, (_, gain) in counts.items()]
    derived = derive(*books, actions=stating((old, date(2024, 2, 1), "merger", None, new)))
    assert derived.doubts(Q1)[3, new] == "ratio_unknown"
    assert derived.trades[Q1][3, new]["shares"] > 80_000


def test_a_later_renaming_changes_no_earlier_trade():
    old, new, rest = STOCKS[0], STOCKS[200], held(STOCKS[5:10], 100)
    names = dict.fromkeys([old, new], "YARROW MILLS INC")
    books = [
        Filed(1, Q4, rest | {old: (1000, 50_000)}, names=names),
        Filed(1, Q1, rest | {new: (1300, 66_000)}, names=names),
    ]
    renamed = Filed(1, Q2, books[1].rows, names={new: "KESTREL HOLDINGS INC"})
    assert derive(*books, renamed).trades[Q1] == derive(*books).trades[Q1]
    assert (1, old) not in derive(*books).trades[Q1]


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ((STOCKS[0], "split", 10.0), None),
        ((STOCKS[0], "split", 0.1), "a share of $100.00 became shares worth $1.10"),
        ((STOCKS[1], "spin_off", 0.5, STOCKS[0]), "nobody held it before"),
    ],
)
def test_a_stated_action_that_the_books_speak_against_is_warned_of(row, says):
    books = Filed(1, Q4, {STOCKS[0]: (100, 10_000)}), Filed(1, Q1, {STOCKS[0]: (1000, 11_000), STOCKS[1]: (50, 900)})
    findings = derive(*books, actions=stating((row[0], date(2024, 2, 1), *row[1:]))).changes[Q1].findings
    assert [says in one.message for one in findings if one.code == "action_contradicted"] == [True] * bool(says)


async def test_two_cusips_at_one_price_are_one_stock(main):
    assert [one["kind"] for one in await main.actions("86800U104") if one["asof"] == Q3_2024] == ["cusip_change"]


async def test_rows_that_sum_share_classes_are_told_apart_by_name(service, market):
    asked = await service.run("ask", collection=market, question="How many managers held Liberty Media in Q2 2024?")
    rows = [line.split("|")[2] for line in asked["answer"].splitlines() if line.startswith("| Berkshire")]
    assert len(set(rows)) == len(rows) == 3


def across_a_new_cusip(ratio, lagging):
    """Four books take up the new CUSIP, and a fifth, which had 1,000 shares at $100, files `lagging` under the old."""
    old, new = STOCKS[0], STOCKS[200]
    books = [Filed(cik, Q4, {old: (1000, 100_000)}) for cik in range(1, 6)]
    books += [Filed(cik, Q1, {new: (int(1000 * ratio), 110_000)}) for cik in range(1, 5)]
    books += [Filed(5, Q1, {old: lagging}), Filed(6, Q4, held(STOCKS[5:6], 10))]
    books += [Filed(6, Q1, held(STOCKS[5:6], 10) | {old: lagging})]
    trades = derive(*books, actions=stating((old, date(2024, 2, 1), "cusip_change", ratio, new))).trades[Q1]
    return trades.get((5, old)), trades[6, old]


@pytest.mark.parametrize(
    ("ratio", "shares", "price", "traded", "doubt"),
    [
        (4.0, 3800, 27.5, -200, None),
        (0.5, 600, 220, 100, None),
        (4.0, 900, 110, -100, None),
        (0.2, 700, 550, 500, "ratio_unknown"),
        (4.0, 3000, 110, 2000, "ratio_unknown"),
        (4.0, 1000, 27.5, 0, None),
        (4.0, 4000, 110, 0, None),
    ],
)
def test_a_trade_under_a_former_cusip_is_valued_in_the_shares_that_it_counts(ratio, shares, price, traded, doubt):
    trade, opened = across_a_new_cusip(ratio, (shares, int(shares * price)))
    found = (trade["shares"], trade["valueUsd"], trade.get("doubt")) if trade else (0, 0, None)
    assert found == (traded, abs(traded) * price, doubt)
    assert opened["valueUsd"] == shares * price


async def test_a_filer_that_keeps_the_old_cusip_trades_at_the_new_price(main):
    trade = await main.edge("bought", GOTHAM, "046353108", date(2026, 3, 31))
    assert trade["valueUsd"] == pytest.approx(783.5 * 197.22)


async def test_a_possible_split_puts_no_doubt_on_a_purchase_that_dwarfs_it(main):
    trades = await main.edges("bought", dst="136385101", asof=Q2)
    assert {trade["weight"]: trade.get("doubt") for trade in trades} == {
        41_924_101: None,
        14_418_835: "possible_split",
    }


async def test_an_adjustment_names_the_other_company(service, market):
    found = await service.run("graphQuery", collection=market, kind="rotation", node="512807306", period="2024Q4")
    told = [one["description"] for one in found["data"]["corporate_actions"] if one["action"] == "cusip_change"]
    assert told and all("involving Lam Research Corp (512807108)" in text for text in told)
