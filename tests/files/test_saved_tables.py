"""A table as people save it gives the clean file's result, or a message that names the ambiguity."""

import unicodedata
from datetime import date

import pytest

from tests.ingest.loading import load
from tests.ingest.made_up import ALDER, BIRCH, HOLDINGS, workbook

CLEAN = {
    ("Société Fictive", "2024-03-31"): [
        (ALDER, 1_200_500, "shares", None, 205_861_740.5),
        (BIRCH, 3400, "shares", None, 3_072_104),
    ],
    ("O'Made & Up", "2023-12-31"): [(ALDER, 250, "shares", None, 42_870.25)],
}
HEADER, _, ROWS = HOLDINGS.partition("\n")
CELLS = [line.split(",") for line in HOLDINGS.splitlines()]
TYPED = [[h, int(s) if s.isdigit() else s, date.fromisoformat(d), int(n), float(v)] for h, s, d, n, v in CELLS[1:]]


def dated(first, second):
    return HOLDINGS.replace("2024-03-31", first).replace("2023-12-31", second)


SAVED = {
    "clean": HOLDINGS,
    "windows": HOLDINGS.replace("\n", "\r\n").encode("cp1252"),
    "utf-16 with tabs": HOLDINGS.replace(",", "\t").encode("utf-16"),
    "byte-order mark": HOLDINGS.encode("utf-8-sig"),
    "old mac": HOLDINGS.replace("\n", "\r"),
    "no last line end": HOLDINGS.rstrip(),
    "decimal commas": HOLDINGS.replace(",", ";").replace(".", ",").replace("3400", "3.400"),
    "dollars and commas": HOLDINGS.replace("1200500,205861740.5", '"1,200,500"," $205,861,740.50 "'),
    "other headers": f"Manager Name,CUSIP,As Of,Quantity,Market Value ($)\n{ROWS}",
    "title and footer": f"My holdings\n\nExported,2024-04-02\n{HOLDINGS}\nTotal,,,1204150,\nSource: made up, by us\n",
    "full total row": f"{HOLDINGS}Total,all,all,1204150,208976714.75\n",
    "units row": f"{HEADER}\n,,,shares,USD\n{ROWS}",
    "header repeated": HOLDINGS.replace("O'Made", f"{HEADER}\nO'Made"),
    "lost zeros": HOLDINGS.replace(ALDER, ALDER[1:]),
    "protected zeros": HOLDINGS.replace(ALDER, f'="{ALDER}"'),
    "no check digits": HOLDINGS.replace(ALDER, ALDER[:8]).replace(BIRCH, BIRCH[:8]),
    "lower case": HOLDINGS.replace(BIRCH, BIRCH.lower()),
    "word processor": unicodedata.normalize("NFD", HOLDINGS).replace("'", "’").replace(" ", "\xa0"),
    "month first": dated("3/31/24", "12/31/23"),
    "day first": dated("31.03.2024", "31.12.2023"),
    "month names": dated("31-Mar-24", '"December 31, 2023"'),
    "day numbers": dated("45382", "45291"),
    "quarters": dated("2024Q1", "Q4 2023"),
    "workbook": workbook(Notes=[["Made up"]], Holdings=[["Title"], [], CELLS[0], *TYPED]),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_books(way):
    loaded = load(SAVED[way])
    assert (loaded.books, loaded.rejected) == (CLEAN, {})


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        (dated("01/02/2024", "03/04/2024"), "row 2: in column 'date', '01/02/2024' can be read month first or day"),
        (f"holder;cusip;date;shares\nA;{ALDER};2024-03-31;1.234\n", "give the decimal mark"),
        (HOLDINGS.replace(BIRCH, "3.65E+112"), "row 3: in column 'security', '3.65E+112' is a CUSIP that"),
        (workbook(Sheet=[CELLS[0], ["A", 3.6467e112, "2024Q1", 1, 1]]), "a spreadsheet made a number"),
        (HOLDINGS.replace("1200500", "1.2005E+11"), "rounded by a spreadsheet"),
        (HOLDINGS.replace("3400", "#DIV/0!"), "row 3: in column 'shares', '#DIV/0!' is not a number"),
        (HOLDINGS.replace("3400", ""), "row 3 has no share count"),
        (HOLDINGS.replace("3400", "3,400"), "row 3 has 6 cells"),
        (HOLDINGS.replace("Société", '"Société', 1), "row 2 opens a quote"),
        (HOLDINGS.replace("O'Made", "\"O'Made"), "row 4 opens a quote"),
        (HOLDINGS.replace("holder", "remark"), "add a `holder` column, or give the CIK"),
        (f"holder,cusip,date,shares,put_call\nA,{ALDER},2024Q1,5,straddle\n", "is not put, call or blank"),
        (HEADER + "\n", "no rows"),
        ("", "empty"),
    ],
    ids=range(14),
)
def test_what_cannot_be_known_is_named(table, complaint):
    assert complaint in load(table).reason


def test_the_user_settles_an_ambiguity():
    table = f"holder;cusip;date;shares\nA;{ALDER};01/02/2024;1.234\n"
    assert load(table, date_order="dmy", decimal_mark=",").books == {
        ("A", "2024-02-01"): [(ALDER, 1234, "shares", None, None)]
    }


def test_a_rounded_value_warns():
    assert load(HOLDINGS.replace("3072104", "1.35361E+11")).warnings == {"numbers_rounded"}


def test_options_and_units_in_a_header():
    table = f"holder,cusip,date,shares,Value (x$1000),Put/Call\nA,{ALDER},2024Q1,5,2,P\nA,{ALDER},2024Q1,7,3,\n"
    assert load(table).rows("positions", "put_call", "value") == [("put", 2000), (None, 3000)]


def test_a_last_row_that_looks_like_a_footer_is_kept():
    assert len(load(f"{HOLDINGS}Source Capital,{ALDER},2024-03-31,100,\n").books) == 3
    members = "ticker,start_date,end_date\nALDR,2001-01-02,2005-01-03\nSUM,2021-01-04,\n"
    assert ("SUM",) in load(members).rows("index_changes", "ticker")
