"""What an included manager brings to a filer's book, or takes from it, is no sure trade."""

from datetime import date

import polars as pl
import pytest

from tests.harness import known_graph
from tests.ownership.graphs import ALDER, BIRCH, CEDAR, DOGWOOD, Q1, Q2, Q4, Graph, Report
from tests.ownership.unserved import STOCKS, Filed, derive, held, valued
from tidegraph.ownership import parts
from tidegraph.ownership.facts import SPLITS, conform

OURS, THEIRS = held(STOCKS[:8], 1000), held(STOCKS[5:10], 70)
JOINED, LEFT = ({(1, stock): doubt for stock in THEIRS} for doubt in ("manager_joined", "manager_left"))


def book(period, cited, **more):
    return Filed(1, period, cited=cited, **more)


def traded(rows, changes):
    return rows | valued({stock: rows.get(stock, (0, 0))[0] + change for stock, change in changes.items()})


@pytest.mark.parametrize(("ours", "theirs"), [("4", "4,15"), ("N/A", "Kestrel Re, Inc."), ("28-11", "028-11; 028-72")])
def test_a_manager_that_comes_and_goes_leaves_the_real_trades_sure(ours, theirs):
    changes = {STOCKS[0]: 500, STOCKS[5]: 9000, STOCKS[6]: -5000}
    later = traded(OURS, changes)
    derived = derive(book(Q4, {ours: OURS}), book(Q1, {ours: later, theirs: THEIRS}), book(Q2, {ours: later}))
    assert derived.doubts(Q1) == JOINED | {(1, stock): None for stock in changes}
    assert derived.doubts(Q2) == LEFT
    assert derived.trades[Q1][1, STOCKS[9]]["confidence"] <= 0.5


def test_a_renumbered_manager_has_traded():
    changes = {STOCKS[5]: 40} | dict.fromkeys(STOCKS[20:23], 301)
    derived = derive(book(Q4, {"1": OURS, "2": THEIRS}), book(Q1, {"1": OURS, "3": traded(THEIRS, changes)}))
    assert derived.doubts(Q1) == {(1, stock): None for stock in changes}


@pytest.mark.parametrize("covers", [({}, {}), ({1: 71}, {1: 72, 2: 71}), ({}, {1: 72, 2: 71})])
def test_a_newcomer_may_take_the_number_of_another(covers):
    later = {"1": THEIRS, "2": traded(OURS, {STOCKS[20]: 301})}
    derived = derive(book(Q4, {"1": OURS}, included=covers[0]), book(Q1, later, included=covers[1]))
    assert derived.doubts(Q1) == JOINED | {(1, STOCKS[20]): None}


@pytest.mark.parametrize(
    ("before", "after", "doubt"),
    [({}, {}, None), ({1: 71}, {1: 71, 2: 72}, "manager_joined"), ({1: 71, 2: 72}, {1: 71, 2: 72}, None)],
)
def test_one_row_is_doubtful_only_if_the_covers_show_a_newcomer(before, after, doubt):
    later = {"1": OURS, "2": held([STOCKS[20]], 70)}
    derived = derive(book(Q4, {"1": OURS}, included=before), book(Q1, later, included=after))
    assert derived.doubts(Q1) == {(1, STOCKS[20]): doubt}


def test_two_managers_with_the_same_stocks_come_in_an_amendment():
    added = book(Q1, {"2": THEIRS, "3": held(THEIRS, 90)}, amendment="new_holdings")
    derived = derive(book(Q4, {"1": OURS}), book(Q1, {"1": OURS}), added, book(Q2, {"1": OURS} | added.cited))
    assert (derived.doubts(Q1), derived.doubts(Q2)) == (JOINED, {})


def test_a_split_does_not_hide_what_a_manager_took():
    stock = STOCKS[5]
    split = conform(pl.DataFrame({"cusip": [stock], "date": [date(2024, 2, 1)], "ratio": [10]}), SPLITS)
    later = OURS | {stock: (10 * OURS[stock][0], OURS[stock][1])}
    assert derive(book(Q4, {"1": OURS, "2": THEIRS}), book(Q1, {"1": later}), splits=split).doubts(Q1) == LEFT


def test_reports_stored_without_their_managers_raise_no_doubt(monkeypatch):
    unpack = parts.unpack_one

    def as_stored_before(topic, content):
        rows = unpack(topic, content)
        return conform(rows.drop("managers", strict=False), rows.schema)

    monkeypatch.setattr(parts, "unpack_one", as_stored_before)
    derived = derive(book(Q4, {"1": OURS}), book(Q1, {"1": OURS, "2": THEIRS}))
    assert derived.doubts(Q1) == dict.fromkeys(JOINED)


async def test_the_doubt_follows_a_late_book_and_a_restatement(build, graph, pool):
    ours, theirs = {ALDER: (90_001, 50)}, {BIRCH: (2001, 30), CEDAR: (3001, 20), DOGWOOD: (701, 40)}
    await build(Report(1, Q1, ours | theirs, managers=dict.fromkeys(theirs, "2")))
    await build(Report(1, Q4, ours))
    assert [edge.get("doubt") for edge in await graph.edges("bought")] == ["manager_joined"] * 3
    assert "began to report for another manager" in (await graph.book(1, Q1))["notes"][0]
    await build(Report(1, Q1, ours | theirs, "RESTATEMENT", days_late=60))
    assert [edge.get("doubt") for edge in await graph.edges("bought")] == [None] * 3
    async with known_graph(pool, graph.collection, date(2024, 5, 15)) as conn:
        assert [edge.get("doubt") for edge in await Graph(conn, graph.collection).edges("bought")] == [
            "manager_joined"
        ] * 3
