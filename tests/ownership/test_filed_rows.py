from dataclasses import replace

import polars as pl
import pytest

from tests.ingest import made_up
from tests.ingest.loading import load
from tests.ownership.graphs import ALDER, BIRCH, Q1, Report
from tidegraph.ownership import parts
from tidegraph.ownership.manager_cells import manager_numbers
from tidegraph.queries.browsing import filing_rows

INCLUDED = """<otherManagers2Info>
<otherManager2><sequenceNumber>1</sequenceNumber><otherManager><name>Kestrel Trust</name></otherManager></otherManager2>
<otherManager2><sequenceNumber>2</sequenceNumber><otherManager><name>Linnet LLC</name></otherManager></otherManager2>
</otherManagers2Info></summaryPage>"""
AUTHORITY = """<sshPrnamt>900</sshPrnamt><investmentDiscretion>DFND</investmentDiscretion>
<otherManager>02</otherManager><votingAuthority><Sole>600</Sole><Shared>0</Shared><None>300</None></votingAuthority>"""


async def test_a_table_that_was_matched_to_its_filing_shows_whose_each_row_is(build, pool, collection, tmp_path):
    cover = made_up.COVER
    book = [("ALDER CORP", ALDER, 120_000, 1200), ("BIRCH", BIRCH, 7000, 350), ("ALDER", ALDER, 90_000, 900)]
    (tmp_path / "set").mkdir()
    for name, table in made_up.data_set({cover: book}).items():
        if name != "INFOTABLE.tsv":
            (tmp_path / "set" / name).write_text(table)
    (tmp_path / "cover.xml").write_text(made_up.cover_xml(cover, book).replace("</summaryPage>", INCLUDED))
    (tmp_path / "table.xml").write_text(made_up.table_xml(book).replace("<sshPrnamt>900</sshPrnamt>", AUTHORITY))
    await build(tmp_path)

    found = await filing_rows(pool, collection, cover.accession, [ALDER])
    assert [row.shares for row in found.rows] == [2100]
    said = [(r.number, r.name, r.amount, r.discretion, r.manager_names, r.voting_none) for r in found.as_filed]
    assert said == [(1, "ALDER CORP", 1200, None, [], None), (3, "ALDER", 900, "DFND", ["Linnet LLC"], 300)]

    await pool.execute("DELETE FROM fact_parts WHERE collection = $1 AND topic LIKE 'rows %'", collection)
    found = await filing_rows(pool, collection, cover.accession, [ALDER])
    assert (len(found.rows), found.as_filed) == (1, [])
    assert "table.xml again to add its rows" in found.as_filed_note


async def test_a_superseded_filing_keeps_its_rows(build, pool, collection):
    first = Report(1, Q1, {ALDER: (100, 10), BIRCH: (200, 20)})
    await build(first, replace(first, rows={ALDER: (150, 10)}, amendment="RESTATEMENT", days_late=50))
    found = await filing_rows(pool, collection, first.cover.accession)
    assert (found.rows, [row.amount for row in found.as_filed]) == ([], [100, 200])
    pages = [await filing_rows(pool, collection, first.cover.accession, limit=1, offset=n) for n in (0, 1)]
    assert [([row.amount for row in one.as_filed], one.next_offset) for one in pages] == [([100], 1), ([200], None)]


def test_each_report_is_whole_in_the_part_that_its_key_points_to(monkeypatch):
    monkeypatch.setattr(parts, "_ROWS_IN_A_PART", 4)
    books = {replace(made_up.COVER, cik=cik): made_up.BOOK[: cik % 3 + 1] for cik in (9, 2, 7, 4, 5, 1, 8)}
    [facts] = load(made_up.data_set(books)).facts.values()
    stored = {part.topic: part.content for part in parts.pack(facts) if part.topic.startswith(parts.FILED_ROWS)}
    assert len(stored) > 2
    for cover, book in books.items():
        topic = max(topic for topic in stored if topic <= parts.FILED_ROWS + cover.accession)
        assert parts.unpack_rows(stored[topic], cover.accession)["amount"].to_list() == [row[3] for row in book]


@pytest.mark.parametrize(
    ("end", "read"),
    [
        ("DEFINED  1, 2  1,000  0  200", ("DEFINED", "1, 2", 1000, 0, 200)),
        ("SOLE  1,200  0  0", ("SOLE", None, 1200, 0, 0)),
        ("SOLE  4  1,200  0", ("SOLE", None, None, None, None)),
    ],
)
def test_a_text_table_gives_votes_only_where_they_add_up(end, read):
    text = made_up.text_filing(made_up.COVER, made_up.BOOK).replace("SH  SOLE", f"SH  {end}", 1)
    columns = ("discretion", "other_managers", "voting_sole", "voting_shared", "voting_none")
    assert load({"a.txt": text}, cik="0000000101").rows("positions", *columns)[0] == read


def test_manager_numbers_are_read_only_from_a_list_of_numbers():
    cells = pl.Series(["4,8,11", "01 02", "1 and 3", "0", "028-12345", "Fund 2 LP", None])
    assert pl.select(manager_numbers(pl.lit(cells))).to_series().to_list() == [[4, 8, 11], [1, 2], [1, 3], *[[]] * 4]
