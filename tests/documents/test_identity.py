"""Whose a document is, read from its own words. All companies in the made-up texts are made up."""

from dataclasses import replace
from datetime import date

import pytest

from tidegraph.documents.content import Content, Document, Fact, FilingCover
from tidegraph.documents.identity.issuers import Issuers
from tidegraph.documents.identity.reading import identify
from tidegraph.documents.reading import read_documents
from tidegraph.store.documents.issuer_links import Issuer

SEC = "UNITED STATES\nSECURITIES AND EXCHANGE COMMISSION\nWashington, D.C. 20549\n"
LABEL = "(Exact name of registrant as specified in its charter)\n"
SIGNED = "The registrant has duly caused this report to be signed on its behalf.\nDate: {}\n"


def said(text, **fields):
    found = identify(Document(Content(text), **fields))
    return found.company, found.ticker, found.form, found.period and str(found.period), found.dated and str(found.dated)


def report(form, ended, body=""):
    cover = f"{SEC}FORM {form}\nFor the fiscal year ended {ended}\nCommission file number 1-234\n"
    return f"{cover}Tern Stores, Inc.\n{LABEL}{body}"


@pytest.mark.parametrize(
    ("form", "ended", "body", "period"),
    [
        ("10-K", "June 30, 2023", "", "FY2023"),
        ("10-K", "January 1, 2023", "", "FY2022"),
        ("10-K", "January 28, 2023", "In fiscal 2023 sales rose from fiscal 2022. " * 3, "FY2023"),
        (
            "10-K",
            "January 28, 2023",
            "In fiscal 2022 sales rose from fiscal 2021. " * 5 + "Fiscal 2023 is next.",
            "FY2022",
        ),
        ("10-K", "February 3, 2024", "Sales rose in 2023 from 2022, to February 3, 2024. " * 4, "FY2023"),
        ("10-K", "January 28, 2023", "", None),
        ("20-F", "31 March 2024", "In FY2023 sales rose from FY2022. " * 3, "FY2023"),
        ("10-Q", "December 30, 2023", "See our Form 10-K for the year ended September 30, 2023.", "FY2024Q1"),
        ("10-Q", "September 9, 2023", "12 Weeks Ended and 36 Weeks Ended. ", "FY2023Q3"),
        ("10-Q", "July 29, 2023", "The twenty-six weeks ended then are half of fiscal 2024. " * 3, "FY2024Q2"),
        ("10-Q", "July 29, 2023", "", None),
    ],
)
def test_a_fiscal_period_is_counted_as_its_company_counts_it(form, ended, body, period):
    assert said(report(form, ended, body))[:4] == ("Tern Stores", None, form, period)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            f"{SEC}FORM 8-K\nDate of Report (Date of earliest event reported): May 3, 2023 TERN STORES, INC. {LABEL}"
            "| Title of each class | Trading Symbol | Exchange |\n| --- | --- | --- |\n"
            "| 2% Notes due 2030 | TRN30 | New York Stock Exchange |\n| Class A Common Stock | TRN | NYSE |\n"
            "Tern Stores held its meeting.\n" + SIGNED.format("May 5, 2023"),
            ("Tern Stores", "TRN", "8-K", None, "2023-05-05"),
        ),
        (
            f"{SEC}SCHEDULE 14A\n☐ Preliminary Proxy Statement\n☒ Definitive Proxy Statement\n"
            "☐ Soliciting Material under §240.14a-12\n## Tern Stores, Inc.\n(Name of "
            "Registrant as Specified In Its Charter)\n"
            "This proxy statement is first being mailed to stockholders on or about April 12, 2024.",
            ("Tern Stores", None, "DEF 14A", None, "2024-04-12"),
        ),
        (
            f"{SEC}Form 6-K\nFor the month of May 2024\nNordvik ASA\n(Translation of registrant's name into English)\n"
            + SIGNED.format("7 May 2024"),
            ("Nordvik", None, "6-K", None, "2024-05-07"),
        ),
        (
            f"As filed with the Securities and Exchange Commission on March 1, 2021\n{SEC}FORM "
            f"S-1\nWren Labs, Inc.\n{LABEL}",
            ("Wren Labs", None, "S-1", None, "2021-03-01"),
        ),
        (report("10-K", "June 30, 2023").replace("Tern Stores, Inc.\n", ""), (None, None, "10-K", "FY2023", None)),
        (
            "Wren Labs Reports Q3 Results and Raises Fiscal 2026 Outlook\nAUSTIN, Texas, Feb. 4, 2025 /PRNewswire/ -- "
            "Wren Labs, Inc. (Nasdaq: WREN), a maker of kilns, today announced results for the third quarter of "
            "fiscal 2025, ended December 28, 2024. Sales rose.",
            ("Wren Labs", "WREN", "earnings release", "FY2025Q3", "2025-02-04"),
        ),
        (
            "Wren reports fourth quarter results\nOctober 31, 2024\nAUSTIN, TEXAS — Wren® today announced financial "
            "results for its fiscal 2024 fourth quarter ended September 28, 2024. Sales rose.",
            ("Wren", None, "earnings release", "FY2024Q4", "2024-10-31"),
        ),
        (
            "Wren Labs Announces Date of Third Quarter 2024 Earnings Call\nBOSTON, Oct. 1, 2024 (GLOBE NEWSWIRE) -- "
            "Wren Labs, Inc. (NYSE: WREN) today announced that it will report third quarter results soon.",
            ("Wren Labs", "WREN", "press release", None, "2024-10-01"),
        ),
        (
            "BOSTON, Oct. 1, 2024 /PRNewswire/ -- Wren Labs (NYSE: WREN) and Tern Stores "
            "(NYSE: TRN) today announced a deal.",
            (None, None, "press release", None, "2024-10-01"),
        ),
        (
            "NEW YORK, Oct. 1, 2024 /PRNewswire/ -- Quill Law LLP today announced a suit "
            "against Wren Labs (NYSE: WREN).",
            ("Quill Law", None, "press release", None, "2024-10-01"),
        ),
        (
            "Nordvik Shipping plc\nAnnual Report and Accounts 2023\nAudited by\nFinch & Dunn LLP",
            ("Nordvik Shipping", None, "annual report", "FY2023", None),
        ),
        (
            "# Wren Labs, Inc. (WREN) Q2 2024 Earnings Call Transcript\n\nAugust 1, 2024",
            ("Wren Labs", "WREN", "earnings call", "FY2024Q2", "2024-08-01"),
        ),
        ("Memo\nTo: all\nDate: March 3, 2024\nThe office is shut.", (None, None, None, None, "2024-03-03")),
    ],
)
def test_covers_releases_and_title_pages(text, expected):
    assert said(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "LONDON, May 3, 1897 — Mr. Finch announced that he would marry. The report spread through the town.",
        "SUPPLY AGREEMENT\nbetween\nWren Labs, Inc.\nand\nTern Stores, Inc.\ndated as of May "
        "3, 2023\nAn annual report is due.",
        "Wren Labs, Inc. (NASDAQ: WREN) is a maker of kilns. It reported results for fiscal 2023 on May 3, 2023.",
        "NEW YORK, May 3 (Reuters) - Wren Labs (NYSE: WREN) reported first quarter 2023 results.",
        "Notes on the Wren Labs, Inc. annual report 2023\nIt filed Form 10-K with the "
        "Securities and Exchange Commission.",
        "Annual Report 2023\nWren Labs, Inc.\nTern Stores, Inc.",
        "Wren Labs Reports First Quarter 2023 Results: My Take\nI sold my shares.",
    ],
)
def test_a_story_a_contract_or_an_article_gets_no_company(text):
    assert said(text) == (None,) * 5


@pytest.mark.parametrize(
    "rows", [f"| TERN CO | Commission file number 1-2 |\n| {LABEL}", f"| {LABEL.strip()} | TERN CO |\n| Delaware |"]
)
def test_a_cover_that_was_read_as_a_table(rows):
    assert said(f"{SEC}FORM 10-K\n{rows}\nTern sells kilns.")[0] == "Tern"


def test_tagged_facts_count_before_the_cover():
    dei = {"DocumentFiscalYearFocus": "2022", "DocumentFiscalPeriodFocus": "FY", "TradingSymbol": "TRN"}
    facts = [Fact(f"dei:{name}", text=text) for name, text in dei.items()]
    text = report("10-K", "January 28, 2023", SIGNED.format("March 9, 2023"))
    found = said(text, facts=facts, filing=FilingCover("10-K", None, "TERN STORES INC", None))
    assert found == ("Tern Stores", "TRN", "10-K", "FY2022", "2023-03-09")


@pytest.mark.parametrize("title", ["0000764478-23-000006", "Microsoft Word - draft3.docx", "Untitled-1"])
def test_a_junk_title_is_not_used(title):
    assert identify(Document(Content("A note."), title=title)).title == ""


ISSUERS = Issuers(
    [
        Issuer("1", ["BEST BUY CO INC"], ["BBY"]),
        Issuer("2", ["TORO CO"], ["TTC"]),
        Issuer("3", ["FIRST BANCORP"], ["FBP"]),
        Issuer("4", ["First Bancorp /NC/", "First Bancorp"], ["FBNC"]),
        Issuer("5", ["BERKSHIRE HATHAWAY INC"], ["BRK-B"]),
    ]
)


@pytest.mark.parametrize(
    ("name", "ticker", "link"),
    [
        ("Best Buy Co., Inc.", "BBY", ("1", "ticker")),
        ("Best Buy", None, ("1", "name")),
        (None, "BRK.B", ("5", "ticker")),
        ("First Bancorp", "FBNC", ("4", "ticker")),
        ("First Bancorp", None, None),
        ("Toro Corp.", None, None),
        ("The Toro Company", "TORO", None),
        ("Balfour Beatty plc", "BBY", None),
        ("Berkshire Hathaway Energy Company", None, None),
    ],
)
def test_a_doubtful_match_joins_no_issuer(name, ticker, link):
    assert ISSUERS.match(name, ticker) == link


FINANCEBENCH = {
    "AMCOR_2022_8K_dated-2022-07-01": ("Amcor", "AMCR", "8-K", None, None, "2022-06-30", "2022-07-01"),
    "AMCOR_2023Q2_10Q": ("Amcor", "AMCR", "10-Q", 2023, 2, "2022-12-31", "2023-02-08"),
    "AMCOR_2023Q4_EARNINGS": ("Amcor", "AMCR", "earnings release", 2023, 4, "2023-06-30", "2023-08-16"),
    "AMCOR_2023_10K": ("Amcor", "AMCR", "10-K", 2023, None, "2023-06-30", "2023-08-17"),
    "BESTBUY_2023_10K": ("Best Buy", "BBY", "10-K", 2023, None, "2023-01-28", "2023-03-17"),
    "BESTBUY_2024Q2_10Q": ("Best Buy", "BBY", "10-Q", 2024, 2, "2023-07-29", "2023-09-01"),
    "BOEING_2022_10K": ("Boeing", "BA", "10-K", 2022, None, "2022-12-31", "2023-01-27"),
    "FOOTLOCKER_2022_8K_dated-2022-05-20": ("Foot Locker", "FL", "8-K", None, None, "2022-05-18", "2022-05-20"),
    "JOHNSON_JOHNSON_2022Q4_EARNINGS": ("Johnson & Johnson", "JNJ", "earnings release", 2022, 4, "None", "2023-01-24"),
    "JOHNSON_JOHNSON_2023_8K_dated-2023-08-30": ("Johnson & Johnson", "JNJ", "8-K", None, None, *["2023-08-30"] * 2),
    "MGMRESORTS_2022Q4_EARNINGS": (
        "MGM Resorts International",
        "MGM",
        "earnings release",
        2022,
        4,
        "2022-12-31",
        "2023-02-08",
    ),
    "PEPSICO_2023Q1_EARNINGS": ("PepsiCo", "PEP", "earnings release", 2023, 1, "2023-03-25", "2023-04-25"),
    "PEPSICO_2023_8K_dated-2023-05-05": ("PepsiCo", "PEP", "8-K", None, None, "2023-05-03", "2023-05-05"),
    "Pfizer_2023Q2_10Q": ("Pfizer", "PFE", "10-Q", 2023, 2, "2023-07-02", "2023-08-09"),
    # FinanceBench names it for the calendar. Its headline says "Fiscal 2022".
    "ULTABEAUTY_2023Q4_EARNINGS": ("Ulta Beauty", "ULTA", "earnings release", 2022, 4, "2023-01-28", "2023-03-09"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FINANCEBENCH)
def test_real_pdfs_under_a_meaningless_name(shared, name):
    path = shared / f"data/corpora/financebench/docs/{name}.pdf"
    (it,) = read_documents("c", "x", path, "pdf", 600).documents
    found = it.company, it.ticker, it.form, it.fiscal_year, it.fiscal_quarter, str(it.period_end), str(it.dated)
    assert found == FINANCEBENCH[name]


@pytest.mark.slow
def test_the_text_of_real_filings_says_what_their_tags_do(shared):
    paths = sorted((shared / "data/sec/filing-text").glob("*.html"))
    assert paths
    for path in paths:
        (row,) = read_documents("c", "x", path, "html", 600).documents
        found = identify(Document(Content(row.text)))
        tagged = replace(found, **{name: getattr(row, name) for name in ("company", "ticker", "form", "dated")})
        assert found == replace(tagged, fiscal_year=row.fiscal_year, fiscal_quarter=row.fiscal_quarter), path
        assert row.period_end == found.period_end > date(2023, 1, 1)


@pytest.mark.parametrize(
    "text",
    [
        '---\ncompany: "Tern Stores, Inc."\nperiod: Q2 2024\ntags:\n  - Shops\n  - north\n---\nSales rose.',
        '[{"text": "Sales rose.", "Company": "Tern Stores, Inc.", "period": "2024Q2", "tags": ["Shops", "north"]}]',
    ],
)
def test_front_matter_and_a_records_fields_are_labels(tmp_path, text):
    (path := tmp_path / "x").write_text(text)
    (it,) = read_documents("c", "x", path, "text", 600).documents
    assert (it.company, it.fiscal_year, it.fiscal_quarter, it.tags) == ("Tern Stores", 2024, 2, ["north", "shops"])


@pytest.mark.parametrize(
    ("headline", "lead", "period"),
    [
        ("Fourth Quarter Results and 2024 Guidance", "results for the quarter ended December 31, 2023", "FY2023Q4"),
        ("First Quarter Results and Raises 2025 Targets", "results for the quarter ended March 31, 2024", "FY2024Q1"),
        ("Second Quarter Results", "second quarter net income of $5 million, up from $4 million in 2023", None),
        ("2024 Second Quarter Results", "its results", "FY2024Q2"),
    ],
)
def test_a_release_has_the_year_of_its_results_and_no_other(headline, lead, period):
    text = f"Tern Reports {headline}\n\nNEW YORK, August 1, 2024 -- Tern Inc. (NYSE: TERN) today announced {lead}."
    assert said(text)[3] == period


@pytest.mark.parametrize(
    "text",
    [
        "Why we are short\n\nBy Mara Quill\n\nNEW YORK, May 3, 2024 -- Tern Inc. (NYSE: TERN) reported weak results.",
        "Notes\n\nCompetitor news: AUSTIN, March 2, 2021 -- Tern Corp. (NYSE: TERN) announced a merger.",
        "Riverside Food Bank\n\nFinancial Statements\n\nQuill & Venn LLP\n\nCertified Public Accountants",
    ],
)
def test_words_about_a_company_are_not_its_own(text):
    assert said(text)[0] is None


@pytest.mark.parametrize(
    ("line", "dated"),
    [
        ("# Operations meeting, 4 March 2024", "2024-03-04"),
        ("Minutes of the meeting held on Monday, March 4, 2024", "2024-03-04"),
        ("Board (2024-03-04)", "2024-03-04"),
        ("# Operations meeting, March 2024", None),
        ("# Operations meeting, 30 February 2024", None),
        ("# Deadline: 4 March 2024", None),
        ("# Offsite, 2 - 4 March 2024", None),
        ("# Plan for 4 March 2024", None),
        ("# Accounts, year ended 31 March 2024", None),
        ("# Notes, 1 March 2024, 4 March 2024", None),
        ("2024-03-04: the pump was started", None),
        ("Pump | 2024-03-04", None),
    ],
)
def test_a_first_line_dates_a_document_only_by_its_own_day(line, dated):
    assert said(f"{line}\nThe warehouse opens on 1 June 2024.")[-1] == dated


def test_a_title_dates_a_document_that_states_no_other_date():
    title = "2024-03-04 Operations meeting"
    assert said("We met.", title=title)[-1] == "2024-03-04"
    assert said("Date: March 5, 2024\nWe met.", title=title)[-1] == "2024-03-05"
    assert said("We met.", title=title, dated=date(2024, 3, 6))[-1] == "2024-03-06"
