"""A manager's successive filers are one history, and a manager that another reports for can be found."""

from functools import partial

import pytest

OLD, NEW = "0001336528", "0002026053"


@pytest.mark.parametrize("node", ["Ackman", OLD])
async def test_changes_run_across_the_handover(query, node):
    data = await query("changes", node=node, period_start="2026Q1", period_end="2026Q2")
    assert {"MSFT", "V", "MA", "SPGI", "NFLX"} <= {row["ticker"] for row in data["new"]}
    assert "HLT" in {row["ticker"] for row in data["exited"]}, "the earlier filer sold it"
    assert data["coverage"]["books_missing"] == 0


async def test_a_position_is_the_sum_of_both_filers_but_each_keeps_its_own_book(query):
    data = await query("history", node=NEW, target="44267T102", period_start="2025Q1")
    assert [row["shares"] for row in data["quarters"]] == [18_852_064] + [27_852_064] * 5
    assert [row["change"] for row in data["quarters"][1:3]] == [None, 0], "the second filer's first book is no trade"
    books = [await query("holdings", node=node, period="2026Q1") for node in (OLD, NEW)]
    assert [book["position_count"] for book in books] == [11, 1]


async def test_screens_look_back_through_both_filers(query):
    def screen(**fields):
        return query("screen", screen={"holders": {"any_of": ["Ackman"]}, **fields})

    of_brookfield = {"securities": {"any_of": ["11271J107"]}, "group_by": ["holder", "security"]}
    (row,) = (await screen(**of_brookfield, measures=["held_streak", "shares_before"]))["rows"]
    assert (row["held_streak"], row["shares_before"]) == (9, 59_697_208)
    by_quarter = await screen(group_by=["holder", "quarter"], measures=["book_positions"], period_start="2025Q4")
    assert sorted(row["book_positions"] for row in by_quarter["rows"]) == [11, 11, 14]


async def test_the_earlier_filers_holdings_count_in_never_and_it_lacks_no_book(service, market, query):
    answer = await service.run("ask", collection=market, question="Who owns Meta but has never owned Alphabet?")
    assert answer["data"]["rows"] and NEW not in {row["cik"] for row in answer["data"]["rows"]}
    rotation = await query("rotation", node="Uber", period="2026Q2")
    assert {row["cik"]: row["shares"] for row in rotation["buyers"]}[NEW] == 4_367_429
    assert {OLD, NEW}.isdisjoint(row["cik"] for row in rotation["unknown"])


async def test_an_included_manager_has_its_own_rows_which_count_once(service, collection, shared):
    await service.run("graphBuild", collection=collection, sources=[shared / "cases/reported/included-managers/c1.txt"])
    run = partial(service.run, "graphQuery", collection=collection)
    for node, elmstow in (("9990021", 5000), ("Linnet Asset Management", 6000)):
        data = (await run(kind="holdings", node=node))["data"]
        assert {row["cusip"]: row["shares"] for row in data["positions"]} == {"99E50X103": elmstow, "99D40X107": 1000}
        assert data["included_in"] == ["YARROW GROUP INC"] and "share 1 row" in data["notes"][-1]
    holders = (await run(kind="holders", node="99E50X103"))["data"]["holders"]
    assert [(row["cik"], row["shares"]) for row in holders] == [("0009990020", 11_000)]
