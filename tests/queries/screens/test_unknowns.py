"""What the books cannot show is never given as zero, as no rows, or as outside a set."""

import pytest

from tests.queries.screens.made_up import ALDER, BIRCH_A, BIRCH_C, DOGWOOD, FUND, NEW_ELM, OLD_ELM, QUARTERS
from tests.queries.screens.plain import is_doubtful
from tidegraph.queries.screening.scopes import Unknowable

SKIPS, STOPS, STATED_ONLY = (f"{cik:010}" for cik in (9001, 9003, 9020))
SELLERS = {"securities": [ALDER], "where": ["sold"], "group_by": ["holder"]}


@pytest.mark.parametrize(
    ("screen", "reason"),
    [
        ({"period": "2023Q1", "where": ["sold"], "group_by": []}, "trades of 2023Q1 are unknown"),
        ({"period": "2023Q1", "where": ["value_change_usd > 0"]}, "holdings of 2022Q4 are unknown"),
        ({"period": "2023Q3", "holders": [SKIPS]}, "no book for 2023Q3"),
        ({"period": "2023Q4", "holders": [SKIPS], "where": ["new"]}, "trades of Manager 9001 in 2023Q4"),
        ({"period": "2023Q4", "holders": [SKIPS], "where": ["held_before"]}, "no book for 2023Q3"),
        ({"period": "2023Q4", "holders": [STATED_ONLY]}, "no book for 2023Q4"),
        (
            {"period": "2024Q1", "securities": {"none_of": [{"holders": [SKIPS, STOPS], "group_by": ["stock"]}]}},
            "Manager 9003",
        ),
    ],
)
async def test_a_screen_that_no_book_bears_on_is_refused(screened, screen, reason):
    with pytest.raises(Unknowable, match=reason):
        await screened(screen)


async def test_a_doubtful_trade_is_listed_apart_and_in_no_set(world, screened):
    edge = next(one for one in world.edges.values() if "suspect" in one and one["relation"] == "sold")
    assert is_doubtful(edge)
    dated = {"period": edge["quarter"], "group_by": ["holder"]}
    data = await screened({**dated, "holders": [edge["holder"]], "securities": [ALDER], "measures": ["sold_usd"]})
    assert (data.rows[0]["sold_usd"], data.doubtful[0].edge_id) == (None, edge["edge_id"])
    for how in ("any_of", "none_of"):
        data = await screened({**dated, "holders": {how: [SELLERS]}})
        assert data.rows and edge["holder"] not in {row["cik"] for row in data.rows}
        assert any("doubtful" in note for note in data.notes)


async def test_a_holder_without_the_earlier_book_is_not_one_that_did_not_hold(screened):
    held = {"securities": [ALDER], "where": ["held_before"], "group_by": ["holder"]}
    data = await screened({"period": "2023Q4", "holders": {"any_of": [SKIPS], "none_of": [held]}})
    assert not data.rows
    assert any("Left out for want of books" in note and "Manager 9001" in note for note in data.notes)


async def test_a_fund_that_is_named_is_tested_like_a_manager(world, screened):
    cusip = world.holds[FUND, QUARTERS[3]][0]["cusip"]
    holds_it = {"securities": [cusip], "where": ["held"], "group_by": ["holder"]}
    for how, count in (("none_of", 0), ("all_of", 1)):
        data = await screened(
            {"period": "2023Q4", "holders": {"any_of": [FUND], how: [holds_it]}, "group_by": ["holder"]}
        )
        assert len(data.rows) == count


async def test_a_stated_trade_counts_where_books_are_missing(screened):
    data = await screened({"period": "2024Q1", "holders": [STOPS], "where": ["sold"], "measures": ["change", "shares"]})
    assert [(row["cusip"], row["change"], row["shares"]) for row in data.rows] == [(DOGWOOD, -300, None)]


async def test_nothing_that_meets_a_screen_is_zero(screened):
    data = await screened(
        {"period": "2023Q4", "where": ["weight > 1"], "group_by": [], "measures": ["holders", "price"]}
    )
    assert [(row["holders"], row["price"]) for row in data.rows] == [(0, None)]


async def test_classes_named_one_by_one_are_one_stock(screened):
    data = await screened({"period": "2023Q4", "securities": [BIRCH_A, BIRCH_C], "group_by": ["stock"]})
    assert [row["cusip"] for row in data.rows] == [BIRCH_A]


async def test_a_class_that_is_left_out_does_not_stand_for_its_stock(screened):
    data = await screened({"period": "2023Q4", "securities": {"none_of": [BIRCH_A]}, "group_by": ["stock"]})
    assert {row["cusip"] for row in data.rows} & {BIRCH_A, BIRCH_C} == {BIRCH_C}


async def test_corporate_actions_in_words(screened):
    dates = {"period_start": "2023Q3", "period_end": "2023Q4"}
    data = await screened({**dates, "where": ["corporate_action"], "group_by": ["security"], "measures": ["action"]})
    assert {row["cusip"]: row["action"] for row in data.rows} == {
        DOGWOOD: "4-for-1 split in 2023Q4",
        OLD_ELM: "1-for-2 split with a new CUSIP in 2023Q3 (inferred)",
        NEW_ELM: "1-for-2 split with a new CUSIP in 2023Q3 (inferred)",
    }


async def test_a_reverse_split_is_told_from_a_forward_one(screened):
    dates = {"period_start": "2023Q3", "period_end": "2023Q4"}
    data = await screened({**dates, "where": ["split"], "group_by": ["security"], "measures": ["reverse_split"]})
    assert {row["cusip"] for row in data.rows if row["reverse_split"]} == {OLD_ELM, NEW_ELM}
    assert [row["cusip"] for row in data.rows if not row["reverse_split"]] == [DOGWOOD]


async def test_a_row_cites_what_its_figure_rests_on(world, screened):
    sales = await screened({"period": "2023Q2", "group_by": ["holder"], "having": ["sold_usd > 0"]})
    assert {world.edges[row.edge_id]["relation"] for row in sales.rows} == {"sold"}
    fields = {"period": "2024Q2", "compare_with": "2023Q2", "holders": [SKIPS], "group_by": ["holder"]}
    (row,) = (await screened({**fields, "measures": ["book_growth"]})).rows
    assert set(row.accessions) == {key for n in (1, 5) for key in world.books[SKIPS, QUARTERS[n]]["accessions"]}


async def test_pages_never_overlap(screened):
    screen = {"period": "2024Q1", "measures": ["held"], "limit": 50}
    pages = [await screened(screen, limit=20, offset=offset) for offset in (0, 20, 40)]
    assert [page.next_offset for page in pages] == [20, 40, None]
    assert [row for page in pages for row in page.rows] == (await screened(screen)).rows
