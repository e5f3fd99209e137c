from dataclasses import replace
from datetime import date

import pytest

from tests.documents.files import pdf
from tests.ingest import made_up
from tests.ingest.loading import load
from tests.ownership.graphs import ALDER, BIRCH, CEDAR, DOGWOOD, Q1, Q2
from tidegraph.ownership import parts
from tidegraph.ownership.publishing.catalog import CATALOG_TOPICS, make_catalog
from tidegraph.ownership.publishing.quarters import plan_quarters

ROWS = [
    (ALDER, "ALDER CORP", "COM", ""),
    (ALDER[:6] + "900", "ALDER CORP", "CALL", ""),
    (BIRCH, "BIRCH & SONS, BANKERS OF NEW", "CL A ADDED VALUE", "*A*"),
    (CEDAR, "CEDAR INC", "*W EXP 01/01/202", "*D*"),
    (DOGWOOD, "DOGWOOD INC", "COM", "*D*"),
    (DOGWOOD, "CORNUS INC", "COM", "*A*"),
]
TEXT = made_up.official_list(*ROWS).replace(f"{ALDER} ", f"{ALDER}*")
STATUS = {"*A*": "added", "*D*": "deleted", "": None}
READ = [(cusip, Q1, STATUS[status], name, title) for cusip, name, title, status in ROWS if title != "CALL"]


def printed(rows, total):
    lines = [
        "Run Date: 4/03/2024      ** List of Section 13F Securities **      Page 1",
        "Run Time: 10:15          Year: 2024 Qtr: 1                         IVM001",
        "CUSIP NO      ISSUER NAME                  ISSUER DESCRIPTION  STATUS",
    ]
    for cusip, name, title, status in rows:
        star = "*" if cusip == ALDER else " "
        lines.append(f"{cusip[:6]} {cusip[6:8]} {cusip[8]} {star} {name:29}{title:17}{(STATUS[status] or '').upper()}")
    return [*lines, f"Total Count: {total}"]


def as_pdf(lines):
    return pdf("A cover", "Explanations", ") Tj 0 -9 Td (".join(lines)).replace(b"Helvetica", b"Courier")


@pytest.mark.parametrize(
    "files",
    [
        {"13flist2024q1.txt": TEXT},
        {"lists/13F list 2024-Q1": TEXT.replace("\n", "\r\n").rstrip()},
        {"saved.pdf": as_pdf(printed(ROWS, 6))},
    ],
)
def test_each_edition_gives_the_same_rows_without_options(files):
    loaded = load(files)
    assert (loaded.rows("official_list"), loaded.warnings) == (READ, set())


def test_a_list_with_no_quarter_or_with_rows_missing_says_so():
    assert "give the period" in load({"list.txt": TEXT}).reason
    assert load({"list.txt": TEXT}, period=Q1).rows("official_list") == READ
    assert "middle of a row" in load({"13flist2024q1.txt": TEXT[:-25]}).reason
    assert "line 4" in load({"13flist2024q1.txt": TEXT.replace("CEDAR INC  ", "CEDAR INC")}).reason
    assert load({"copied.txt": "\n".join(printed(ROWS, 7))}).warnings == {"totals_unchecked"}
    assert "no row" in load({"13flist2003q1.pdf": pdf(None)}).reason
    assert load({"memo.pdf": pdf("On the List of Section 13F Securities ")}).documents == ["memo.pdf"]


def test_the_catalog_has_each_status_once_it_is_public_and_a_quarters_plan_depends_on_it():
    holdings = f"holder,cusip,date,shares\nA,{DOGWOOD},2024-03-31,5\n"
    loaded = load({"13flist2024q1.txt": TEXT, "held.csv": holdings})
    stored = [(name, part) for name, facts in loaded.facts.items() for part in parts.pack(facts)]
    stated = {t: parts.unpack(t, [(name, p.content) for name, p in stored if p.topic == t]) for t in CATALOG_TOPICS}
    early, late = make_catalog(stated, date(2024, 4, 1)), make_catalog(stated, None)
    assert early.official_list.is_empty()
    statuses = [(ALDER, Q1, None), (BIRCH, Q1, "added"), (CEDAR, Q1, "deleted"), (DOGWOOD, Q1, None)]
    assert late.official_list.rows() == statuses
    assert [(one.name, one.title) for one in late.directory.securities.values()] == [("CORNUS INC", "COM")]

    first, second = plan_quarters(late, late.rotations, [Q1, Q2])
    assert (first.inputs.listed_changes.rows(), second.inputs.listed_changes.rows()) == (statuses, [])
    without = replace(late, official_list=early.official_list)
    assert plan_quarters(without, late.rotations, [Q1])[0].fingerprint != first.fingerprint
