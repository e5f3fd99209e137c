"""What each kind of made-up file states."""

import base64
import gzip
import re
from datetime import date

import pytest

from scripts.sec_format import Cover
from tests.ingest import made_up
from tests.ingest.loading import load
from tests.ingest.made_up import ALDER, BIRCH, BOOK, COVER, DATA_SET, SECOND_COVER, cover_xml, table_xml, zipped

FIRST = ("0000000101", "2024-03-31")
POSITIONS = sorted(((cusip, shares, "shares", None, value) for _, cusip, value, shares in BOOK), key=repr)
PAIR = {"a/cover.xml": cover_xml(COVER, BOOK), "a/table.xml": table_xml(BOOK)}
_ATTACHED = f"<contents>{base64.b64encode(table_xml(BOOK).encode()).decode()}</contents></formData>"


@pytest.mark.parametrize(
    "files",
    [
        DATA_SET,
        zipped(DATA_SET),
        zipped({f"folder/{name}": text for name, text in DATA_SET.items()} | {"__MACOSX/._x": "x"}),
        zipped({"inner.zip": zipped(DATA_SET)}),
        {f"table{at}.dat": text for at, text in enumerate(DATA_SET.values())},
        PAIR,
        {name: re.sub(r"<(/?)(?=\w)", r"<\1n1:", xml).replace("xmlns=", "xmlns:n1=") for name, xml in PAIR.items()},
        {name: xml.replace("UTF-8", "UTF-16").encode("utf-16") for name, xml in PAIR.items()},
        cover_xml(COVER, BOOK).replace("</formData>", _ATTACHED),
        made_up.submission(COVER, BOOK),
        made_up.submission(COVER, BOOK).replace("\n", "\r"),
        gzip.compress(made_up.submission(COVER, BOOK).encode()),
        {"old.txt": made_up.text_filing(COVER, BOOK)},
    ],
    ids=range(13),
)
def test_one_13f_gives_one_book_in_every_form(files):
    loaded = load(files, cik=FIRST[0])
    assert (loaded.books[FIRST], loaded.rejected) == (POSITIONS, {})


def test_covers_and_tables_in_one_folder_pair_by_their_totals():
    files = PAIR | {"a/x.xml": cover_xml(SECOND_COVER, BOOK[:1]), "a/y.xml": table_xml(BOOK[:1])}
    assert {cik: len(book) for (cik, _), book in load(files).books.items()} == {"0000000101": 3, "0000000102": 1}


def test_half_a_13f_says_what_it_lacks():
    assert "give the CIK and the period" in load(table_xml(BOOK)).reason
    assert "without its information table" in load(cover_xml(COVER, BOOK)).reason
    assert load(table_xml(BOOK), cik=FIRST[0], period=COVER.period).books == {FIRST: POSITIONS}


def test_a_notice_is_no_book():
    notice = load(cover_xml(COVER, []).replace("13F-HR", "13F-NT"))
    assert notice.rows("reports", "report_type", "has_table") == [("notice", False)]


@pytest.mark.parametrize(
    ("spelled", "complaint"),
    [("\tmany\t", "no readable share count"), ("\t1.23457E+11\t", "rounded")],
)
def test_a_faulty_row_costs_its_filing_and_no_other(spelled, complaint):
    loaded = load(DATA_SET | {"INFOTABLE.tsv": DATA_SET["INFOTABLE.tsv"].replace("\t1200\t", spelled, 1)})
    assert list(loaded.books) == [("0000000102", "2024-03-31")]
    assert [(COVER.accession in name, complaint in why) for name, why in loaded.rejected.items()] == [(True, True)]


def test_a_data_set_that_went_through_a_spreadsheet_abroad():
    dates = DATA_SET["SUBMISSION.tsv"].replace("-MAY-", "/05/").replace("-MAR-", "/03/").replace("\t0000000", "\t")
    rows = DATA_SET["INFOTABLE.tsv"].replace("\t0123", "\t123").replace("\t120000\t1200", "\t120.000,00\t1.200,00")
    loaded = load(DATA_SET | {"SUBMISSION.tsv": dates, "INFOTABLE.tsv": rows.replace("\t", ";")})
    assert loaded.books == load(DATA_SET).books
    assert loaded.rows("reports", "filed") == [(COVER.filed,), (SECOND_COVER.filed,)]
    lost = load(DATA_SET | {"INFOTABLE.tsv": DATA_SET["INFOTABLE.tsv"].replace(BIRCH, "3.65E+112")})
    assert (lost.books, {"made a number" in why for why in lost.rejected.values()}) == ({}, {True})


def test_an_amendment_that_lost_its_cover_page_replaces_no_book():
    amendment = Cover(101, COVER.name, COVER.period, date(2024, 6, 1), "NEW HOLDINGS")
    tables = made_up.data_set({COVER: BOOK, amendment: BOOK[:1]})
    loaded = load(tables | {"COVERPAGE.tsv": "".join(tables["COVERPAGE.tsv"].splitlines(keepends=True)[:2])})
    assert loaded.books == {FIRST: POSITIONS}
    assert "no row in the COVERPAGE" in next(iter(loaded.rejected.values()))


def test_an_nport_has_its_own_date_and_keeps_shorts_and_placeholders():
    loaded = load(made_up.NPORT)
    assert loaded.rows("reports", "holder_kind", "series_id", "asof") == [("etf", "S000000001", date(2024, 3, 31))]
    assert loaded.rows("positions", "security", "amount") == [(ALDER, 10), ("ELM", -5)]


def test_a_schedule_13g_gives_a_stake():
    stakes = load(made_up.SCHEDULE).rows("stakes", "filer_cik", "cusip", "shares", "percent", "asof")
    assert stakes == [("0000000101", ALDER, 1200, 5.5, date(2025, 3, 4))]


@pytest.mark.parametrize("above", ["", "sep=,\n"])
def test_sponsors_files_name_their_fund_and_day(above):
    loaded = load({"ark.csv": above + made_up.ARK, "MADE_holdings.csv": above + made_up.ISHARES})
    assert loaded.rows("reports", "holder_name", "ticker", "asof") == [
        ("iShares Made-Up ETF", "MADE", date(2024, 12, 6)),
        ("ARKZ", "ARKZ", date(2024, 1, 2)),
    ]
    assert ("USD CASH", "other") in loaded.rows("positions", "name", "unit")


def test_a_sponsors_file_needs_a_line_that_closes_it():
    bare = made_up.ARK.rpartition('"Made-up')[0]
    assert 'add the last line "End of holdings"' in load(bare).reason
    assert load(bare + "End of holdings\n").books == load(bare + "\xa0\n").books == load(made_up.ARK).books


def test_rotations_take_ciks_with_or_without_zeros():
    assert load(made_up.ROTATIONS.replace("0.9", "90%")).rows("rotations") == [
        ("0000000101", "0000000102", ALDER, 1500, None, date(2024, 1, 1), date(2024, 3, 31), 0.9)
    ]
    assert "neither a CIK nor a node id" in load(made_up.ROTATIONS.replace(",102,", ",someone,")).reason


@pytest.mark.parametrize("cik", ["1067983", "1067983.0", '"1,067,983"', "1.067983E+06", "CIK0001067983"])
def test_a_reference_table_gives_identifiers_in_one_spelling(cik):
    rows = load(made_up.REFERENCE.replace("901", cik)).rows("references", "cusip", "ticker", "cik", "market_cap")
    assert rows == [(ALDER, "ALDR.B", "0001067983", 2.5e9)]


def test_reference_rows_that_cannot_be_used_are_counted():
    assert load(made_up.REFERENCE + "?,,none,Nameless,Energy,1B\n" * 2).warnings == {"left_out"}


def test_a_fails_file_may_have_separators_and_quotes_in_its_descriptions():
    more = f'20240328|{BIRCH}|BRCH|20|"B" SHS|CL A|.\nTrailer record count 2\nTrailer total quantity of shares 30\n'
    assert load({"cnsfails": made_up.FAILS + more}).rows("references", "cusip", "ticker", "price") == [
        (ALDER, "ALDR", 100),
        (BIRCH, "BRCH", None),
    ]


@pytest.mark.parametrize(("spelled", "ratio"), [("10:1", 10), ("1-for-8", 0.125), ("10:01:00", 10), ("1.5", 1.5)])
def test_split_ratios(spelled, ratio):
    assert load(made_up.SPLITS.replace(",10\n", f",{spelled}\n")).rows("splits", "ratio") == [(ratio,)]


@pytest.mark.parametrize(
    "table",
    [
        made_up.INDEX_CHANGES,
        "date,ticker,action\n2024-03-18,ALDR,Added\n2024-03-18,BRCH,+\n2024-03-18,CEDR,Deletion\n",
        "ticker,start_date,end_date\nCEDR,,2024-03-18\nALDR,2024-03-18,\nBRCH,2024-03-18,\n"
        "OLD,2000-01-03,\nOLDER,2000-01-03,\n",
    ],
)
def test_index_changes_in_three_layouts(table):
    assert load({"sp500.csv": table}).rows("index_changes", "index", "action", "ticker") == [
        ("S&P 500", "add", "ALDR"),
        ("S&P 500", "add", "BRCH"),
        ("S&P 500", "remove", "CEDR"),
    ]


def test_an_edge_list_has_defaults_and_one_spelling_of_a_name():
    edges = load(made_up.EDGES.replace("Made Up,Zoë", "Made\xa0Up,Zoe\u0308")).rows("edges")
    assert edges == [("Zoë", "Made Up", "knows", 1.5, None), ("Made Up", "Zoë", "related_to", 1, None)]
