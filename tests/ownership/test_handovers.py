"""A book that passes to another filer is compared with what both held before."""

import pytest

from tests.ownership.graphs import ALDER, BIRCH, CEDAR, Q1, Q2, Q4, Report, warned, write_lines
from tests.ownership.unserved import STOCKS, Filed, derive, held, valued

BOOK, NEW = held(STOCKS[:8], 1000), held([STOCKS[9]], 500)
BOUGHT = {(2, STOCKS[9]): NEW[STOCKS[9]][0]}
NOTICE = Filed(1, Q1, reported_by=(2,))


def outcome(*filings):
    derived = derive(Filed(1, Q4, BOOK), *filings)
    handovers = [(one.evidence, one.is_succession) for one in derived.changes[Q1].handovers]
    return handovers, {key: trade["shares"] for key, trade in derived.trades[Q1].items()}


def test_a_successors_own_earlier_book_is_added():
    own = valued({STOCKS[0]: 900})
    both = valued({STOCKS[0]: BOOK[STOCKS[0]][0] + 900})
    assert outcome(Filed(2, Q4, own), NOTICE, Filed(2, Q1, BOOK | both | NEW)) == ([("notice", True)], BOUGHT)


def test_a_larger_manager_that_takes_a_book_in_bought_none_of_it_and_is_not_that_manager():
    own = held(STOCKS[20:40], 9000)
    assert outcome(Filed(2, Q4, own), NOTICE, Filed(2, Q1, own | BOOK | NEW)) == ([("notice", False)], BOUGHT)


def test_a_notice_is_not_enough_where_the_reporters_own_earlier_book_is_missing():
    assert outcome(NOTICE, Filed(2, Q1, BOOK | held(STOCKS[20:40], 9000))) == ([], {})


def test_the_books_alone_show_a_handover_but_the_same_stocks_in_other_counts_do_not():
    assert outcome(Filed(1, Q1), Filed(2, Q1, BOOK | NEW)) == ([("books", True)], BOUGHT)
    assert outcome(Filed(2, Q1, held(STOCKS[:8], 1010))) == ([], {})


@pytest.mark.parametrize(("word", "linked"), [("Yarrow", True), ("First", False)])
def test_a_like_book_is_enough_under_the_same_telling_name(word, linked):
    derived = derive(Filed(1, Q4, BOOK, f"{word} Partners"), Filed(2, Q1, held(STOCKS[:8], 1010), f"{word} Advisers"))
    assert bool(derived.changes[Q1].handovers) == linked


async def test_a_table_states_and_denies_a_successor_and_the_order_does_not_matter(build, graph, pool, tmp_path):
    rows = {ALDER: (1001, 50), BIRCH: (2001, 30), CEDAR: (3001, 20)}
    books = Report(1, Q4, rows), Report(2, Q1, rows | {ALDER: (1201, 50)}), Report(2, Q2, rows)
    table = write_lines(tmp_path / "filers.csv", "Predecessor CIK,Successor CIK", "1,2")

    async def listed():
        query = "SELECT predecessor_cik::int, successor_cik::int, period, inferred FROM filer_successions"
        return [tuple(row) for row in await pool.fetch(f"{query} WHERE collection = $1", graph.collection)]

    assert warned(await build(table), "successor_not_applied")
    await build(*books)
    assert (await listed(), await graph.trades(asof=Q1)) == ([(1, 2, Q1, False)], {("2", ALDER): 200})
    await build(write_lines(table, "predecessor,successor,period", "1,none,"))
    assert (await listed(), await graph.trades(asof=Q1)) == ([], {})
    await build(remove=[str(table)])
    assert await listed() == [(1, 2, Q1, True)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "reason"),
    [("Acme,2,", "is no CIK"), ("1,,2024Q1", "successor"), ("1,1,", "predecessor itself"), ("1,2,soon", "soon")],
)
async def test_a_bad_row_of_the_table_is_refused_with_its_reason(build, tmp_path, row, reason):
    table = write_lines(tmp_path / "filers.csv", "predecessor,successor,period", row, "3,4,2024Q1")
    good = Report(1, Q4, {ALDER: (1, 50)})
    (rejected,) = (await build(table, good))["rejected"]
    assert reason in rejected["reason"]
