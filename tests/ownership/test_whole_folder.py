"""Every kind of real file, built at once."""

from collections import Counter
from datetime import date

from tests.ownership.graphs import APPLE, BERKSHIRE, Q1, found, warned

_BOOKS = """
    SELECT h.key_txt, e.asof, s.key_txt, weight, attrs -> 'valueUsd', attrs -> 'optionsShares', attrs -> 'accessions'
    FROM graph_edges e JOIN graph_nodes h ON h.node_id = src JOIN graph_nodes s ON s.node_id = dst
    WHERE e.collection = $1 AND relation = 'holds'
"""


async def test_the_other_files_leave_the_books_of_the_data_sets_as_they_were(main, whole, pool):
    alone, together = [set(map(tuple_of, await pool.fetch(_BOOKS, one.collection))) for one in (main, whole)]
    books = {row[:2] for row in alone}
    assert {row for row in together if row[:2] in books} == alone


def tuple_of(row):
    return (*row[:6], *row[6])


async def test_every_kind_of_node_and_relation_exists_and_no_edge_dangles(whole, whole_build, pool):
    kinds = await pool.fetchval("SELECT array_agg(DISTINCT kind) FROM graph_nodes WHERE collection = 'whole'")
    relations, edges, joined = await pool.fetchrow(
        """
        SELECT array_agg(DISTINCT relation), count(*), count(s.node_id || '' || d.node_id) FROM graph_edges e
        LEFT JOIN graph_nodes s ON s.node_id = src LEFT JOIN graph_nodes d ON d.node_id = dst
        WHERE e.collection = 'whole'
        """
    )
    assert {"issuer", "manager", "fund", "etf", "security", "filing", "index_event"} <= set(kinds)
    assert {"holds", "bought", "sold", "filed", "rebalanced", "issued", "manages", "beneficially_owns"} <= set(
        relations
    )
    assert whole_build["edges"] == edges == joined


async def test_only_what_is_incomplete_or_no_holdings_is_rejected(whole_build):
    reasons = {one["source"].partition("/data/sec/")[2]: one["reason"] for one in whole_build["rejected"]}
    complete = ("13f-submissions/", "nport/", "etf/", "filing-text/", "index/sp500", "13f-xml/gfi", "reference/c")
    assert not [name for name in reasons if name.startswith(complete) or name.endswith(".zip")]
    assert "manifest" in reasons["MANIFEST.csv"]
    assert whole_build["status"] == "partial"


async def test_warnings_are_few_and_name_a_filer_once(whole_build, pool):
    assert len(whole_build["warnings"]) < 60
    filers = Counter(message.partition(", 20")[0] for message in warned(whole_build, "units_inferred"))
    assert filers["BAUPOST GROUP LLC/MA"] == max(filers.values()) == 1
    set_aside = await found(pool, "whole", "reference_set_aside")
    assert set_aside and not any("REVVITY" in message for message in set_aside), "it was renamed"
    assert any("Lindsell Train" in message for message in warned(whole_build, "cover_mismatch"))


async def test_share_classes_roll_up_to_their_issuer(whole):
    assert {"02079K305", "02079K107"} <= {edge["dst"] for edge in await whole.edges("issued", 1652044)}
    apple = (await whole.nodes("issuer"))["0000320193"]
    assert (apple["sector"], apple["sectorScheme"]) == ("Information Technology", "GICS")


async def test_a_fund_keeps_its_own_date_and_is_in_no_total_beside_managers(whole):
    snapshot = await whole.book("S000004310", date(2024, 12, 6))
    assert (snapshot["holder_kind"], snapshot["period"], snapshot["in_totals"]) == ("etf", date(2024, 12, 31), False)
    assert await whole.edges("holds", "S000004310", APPLE, date(2024, 12, 6)), "its file gives only tickers"
    assert (await whole.book(BERKSHIRE, Q1))["in_totals"]


async def test_a_renamed_ticker_is_no_rebalance(whole):
    moves = {(edge["asof"], edge["ticker"], edge["action"]) for edge in await whole.edges("rebalanced")}
    assert (date(2023, 6, 20), "PANW", "added") in moves
    assert not {(date(2023, 5, 16), "RVTY", "added"), (date(2023, 6, 7), "FI", "added")} & moves
