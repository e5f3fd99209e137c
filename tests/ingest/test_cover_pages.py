"""Made-up Schedules 13D and 13G, laid out in the ways of different filers and their agents."""

from datetime import date

import pytest

from tests.ingest.loading import load
from tests.ownership.graphs import ALDER

SPACED = f"{ALDER[:6]} {ALDER[6:8]} {ALDER[8]}"
FACING = f"""SCHEDULE 13G
Under the Securities Exchange Act of 1934
(Amendment No. __)*
Alder Corp
--------------------
(Name of Issuer)
Common Stock, $0.01 par value
(Title of Class of Securities)
{SPACED}
(CUSIP Number)
December 31, 2023
(Date of Event Which Requires Filing of this Statement)
"""
LABELLED = f"""Schedule 13G
Name of issuer:  Alder Corp
Title of Class of Securities:  Common Stock
CUSIP Number:  {ALDER.lower()}
Date of Event Which Requires Filing of this Statement: 12/31/2023
"""
BOXED = """CUSIP No. {cusip}                13G                 Page 2 of 5 Pages
|----|--------------------------------------------------------|
| 1  | NAME OF REPORTING PERSON                               |
|    | S.S. OR I.R.S. IDENTIFICATION NO. OF ABOVE PERSON      |
|    | {name}   13-1234567                                    |
| 2  | CHECK THE APPROPRIATE BOX IF A MEMBER OF A GROUP* (a) [ ] |
  NUMBER OF      5   SOLE VOTING POWER
   SHARES            -0-
BENEFICIALLY     6   SHARED VOTING POWER
  OWNED BY           700,100 shares
    EACH         7   SOLE DISPOSITIVE POWER
 PERSON WITH     8   SHARED DISPOSITIVE POWER      5
| 9  | AGGREGATE AMOUNT BENEFICIALLY OWNED BY EACH REPORTING  |
|    | PERSON                                                 |
|    | {shares}                                               |
| 10 | CHECK BOX IF THE AGGREGATE AMOUNT IN ROW (9) EXCLUDES CERTAIN SHARES* |
| 11 | PERCENT OF CLASS REPRESENTED BY AMOUNT IN ROW 9        |
|    | {percent}                                              |
| 12 | TYPE OF REPORTING PERSON*   IA                         |
"""
RUN_ON = (
    "(1) Names of reporting persons. {name} (2) Check the appropriate box if a member of a group "
    "(9) Aggregate amount beneficially owned by each reporting person: {shares} (10) Check if the aggregate amount in "
    "Row (9) excludes certain shares (11) Percent of class represented by amount in Row (9): {percent} (12) Type of "
    "reporting person HC\n"
)
CENTRED = """<table><tr><td></td><td>NAMES OF REPORTING PERSONS</td></tr><tr><td>1</td><td>&nbsp;</td></tr>
<tr><td></td><td><b>{name}</b></td></tr><tr><td></td><td>CHECK THE APPROPRIATE BOX</td></tr>
<tr><td></td><td>AGGREGATE&#160;AMOUNT BENEFI<font>CIALLY</font>
OWNED BY EACH REPORTING PERSON</td></tr><tr><td>11</td></tr><tr><td>{shares}<sup>1</sup></td></tr>
<tr><td>CHECK IF THE AGGREGATE AMOUNT IN ROW (11) EXCLUDES CERTAIN SHARES</td></tr><tr><td>12</td></tr>
<tr><td>PERCENT OF CLASS REPRESENTED BY AMOUNT IN ROW (11)</td></tr><tr><td>13</td></tr>
<tr><td>{percent}<span style="vertical-align:super">2</span></td></tr><tr><td>TYPE OF REPORTING PERSON</td></tr></table>
"""
BARE = """Cusip #{cusip}
Item 1: Reporting Person - {name}
Item 4: Delaware
Item 9: {shares}
Item 11: {percent}
Item 12: HC
"""
CLOSING = """Item 4. (a) Amount beneficially owned: see each cover. The aggregate amount beneficially owned is 1,000.
I certify that the information set forth in this statement is true, complete and correct. Dated: February 9, 2024
"""


def page(layout, name="Tarn Partners LLC", shares="812,400", percent="6.4%"):
    return layout.format(name=name, shares=shares, percent=percent, cusip=ALDER)


def as_html(text):
    return "<html><body>" + "".join(f"<p align=center>{line}</p>" for line in text.splitlines())


def submission(text, form="SC 13G", number=1):
    return f"""<SEC-DOCUMENT>0000000107-24-00000{number}.txt : 20240212
CONFORMED SUBMISSION TYPE:\t{form}
SUBJECT COMPANY:
\t\tCOMPANY CONFORMED NAME:\tALDER CORP
\t\tCENTRAL INDEX KEY:\t0000000901
FILED BY:
\t\tCOMPANY CONFORMED NAME:\tTARN PARTNERS LLC
\t\tCENTRAL INDEX KEY:\t0000000107
<DOCUMENT>
<TYPE>{form}
<TEXT>
{text}
</TEXT>
</DOCUMENT>
</SEC-DOCUMENT>
"""


def stakes(text, *columns):
    return load({"a.txt": submission(text)}).rows("stakes", *columns)


@pytest.mark.parametrize("facing", [FACING, LABELLED, FACING.replace("(", "").replace(")", "")])
@pytest.mark.parametrize("layout", [BOXED, RUN_ON, CENTRED, BARE])
def test_each_layout_gives_each_persons_figures(facing, layout):
    pages = page(layout, "Tarn Fund, L.P.", "12,000", "0.1%") + page(layout)
    text = as_html(facing) + pages + as_html(CLOSING) if layout is CENTRED else facing + pages + CLOSING
    loaded = load({"a.txt": submission(text, "SC 13D/A")})
    persons = [("Tarn Fund, L.P.", 12_000, 0.1, False), ("Tarn Partners LLC", 812_400, 6.4, True)]
    assert loaded.rows("stakes", "person_name", "shares", "percent", "is_filer") == persons
    filing = ("SCHEDULE 13D/A", "0000000107", "0000000901", ALDER, date(2023, 12, 31), date(2024, 2, 12))
    assert loaded.rows("stakes", "form", "filer_cik", "issuer_cik", "cusip", "asof", "filed")[0] == filing
    assert (loaded.documents, loaded.warnings) == (["a.txt"], set())


def test_amounts_and_percentages_as_filers_write_them():
    written = {
        ("812400", "6.4"): (812_400, 6.4),
        ("812,400(1)(2)", "6.40% (3)"): (812_400, 6.4),
        ("812,400 shares of Common Stock, including 12,000 under options", "Approximately 6.4 %"): (812_400, 6.4),
        ("*812,400.5 (See Item 5)", ".4%*"): (812_400.5, 0.4),
        ("-0-", "-0-"): (0, 0),
        ("None", "Less than 5%"): (0, None),
        ("As of December 31, 2023: 812,400 shares", "....... 6,4%"): (812_400, 6.4),
        ("10", "11%"): (10, 11),
        ("See Row 6 above.", "See Item 4"): (700_100, None),
    }
    pages = "".join(page(BOXED, f"Fund {at}", *figures) for at, figures in enumerate(written))
    assert stakes(FACING + pages, "shares", "percent") == list(written.values())


@pytest.mark.parametrize(
    "shares", ["See Item 5", "", "812,4001", "812 400", "6.4%", "500,000 Class A and 312,400 Class B"]
)
@pytest.mark.parametrize("layout", [BOXED, CENTRED])
def test_one_amount_that_is_not_one_number_gives_no_stake_and_warns(layout, shares):
    facing = as_html(FACING) if layout is CENTRED else FACING
    loaded = load({"a.txt": submission(facing + page(layout) + page(layout, "Tarn GP", shares))})
    assert (loaded.rows("stakes"), loaded.documents) == ([], ["a.txt"])
    assert "amount of Tarn GP is not one number" in loaded.facts["a.txt"].warnings[0].message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("persons. ", "persons.\nI.R.S. Identification Nos. of above persons (entities only).\n"),
        ("LLC (2)", "LLC - 23-1234567\n2."),
        ("LLC (2)", 'LLC ("Tarn") IRS No. 231234567 2'),
        ("Names of reporting persons.", "NAME AND I.R.S. IDENTIFICATION NO. OF REPORTING PERSON(S):"),
        ("Aggregate amount", "AGGREGATED AMOUNT"),
        ("reporting person: 812,400", "reporting\n9 person (Discretionary Accounts)\n812400"),
        ("by each reporting person: 812,400", "812,400\nby each reporting person"),
        ("(10) Check", "\n<PAGE>\nCUSIP No. 012345104 Page 3 of 9\n10 [ ] Check"),
        ("Row (9): 6.4%", "Row 9.\n\n6.4 percent"),
    ],
)
def test_variations_in_the_wording_of_rows(old, new):
    assert old in page(RUN_ON)
    read = stakes(FACING + page(RUN_ON).replace(old, new), "person_name", "shares", "percent")
    assert read == [("Tarn Partners LLC", 812_400, 6.4)]


def test_a_sole_persons_figures_may_stand_in_item_4_and_a_rows_number_is_no_amount():
    item = "Item 4. Ownership\n(a) Amount beneficially owned: 812,400\n(b) Percent of class: 6.4%\n(c) Number"
    referring = page(BOXED, shares="See Item 4", percent="See Item 4")
    assert stakes(FACING + referring + item, "shares", "percent") == [(812_400, 6.4)]
    assert stakes(FACING + page(BOXED, "Tarn GP") + referring + item) == []
    assert stakes(FACING + page(RUN_ON, shares="").replace("(10) Check", "10 [ ] Check")) == []


def test_a_page_that_would_be_missed_or_is_of_another_class_gives_no_stake():
    for second in (page(BOXED, "Tarn GP").replace("AGGREGATE AMOUNT B", "TOTAL B"), page(BOXED, shares="900,000")):
        loaded = load({"a.txt": submission(FACING + page(BOXED) + second)})
        assert (loaded.rows("stakes"), loaded.warnings) == ([], {"stake_not_read"})


def test_a_schedule_saved_without_its_submission_is_read_and_prose_about_one_is_not():
    loaded = load({"a.htm": as_html(FACING) + page(CENTRED) + as_html(CLOSING)})
    said = ("SCHEDULE 13G", None, "Tarn Partners LLC", "Alder Corp", ALDER, date(2024, 2, 9))
    assert loaded.rows("stakes", "form", "filer_cik", "filer_name", "issuer_name", "cusip", "filed") == [said]
    memo = load({"memo.txt": "A Schedule 13G gives the name of issuer and its CUSIP number. We filed one."})
    assert (memo.facts, memo.documents) == ({}, ["memo.txt"])


def test_a_schedule_with_no_date_of_event_is_dated_by_its_filing_and_says_so():
    loaded = load({"a.txt": submission(FACING.replace("December 31, 2023", "") + page(BOXED))})
    assert (loaded.rows("stakes", "asof"), loaded.warnings) == ([(date(2024, 2, 12),)], {"stake_incomplete"})
