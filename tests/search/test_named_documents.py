"""The company, the year and the tense of a question choose what answers it. All companies here are made up."""

from datetime import date

import pytest

from tidegraph.search.named_documents import choose_documents, companies_named
from tidegraph.store.documents.catalog import Company
from tidegraph.text.passages import IndexedPassage


def report(author, year, text):
    fields = {"fiscal_period": f"FY{year}", "dated": date(year + 1, 2, 1)}
    return IndexedPassage(f"{author} {year}", text, author=author, **fields)


REPORTS = [
    report("Tern Stores", 2022, "Income was $5 in 2022 and $4 in 2021."),
    report("Tern Stores", 2019, "Income was $3."),
    report("Selwyn Shipping", 2022, "Income was $9."),
    report("Garrow", 2022, "We compete with Tern Stores. Our chair came from Walmart in 2015. Income rose."),
]

TICKERS = {"Tern Stores": "TRN", "Selwyn Shipping": "SW", "Garrow": None, "Ash & Alder": "NOW", "QuillonCo": None}
COMPANIES = [Company(name, None, ticker, None, []) for name, ticker in TICKERS.items()]


def choose(question, passages):
    return choose_documents(question, companies_named(question, COMPANIES), passages)


@pytest.mark.parametrize(
    ("question", "authors", "rest"),
    [
        ("What was SW's income?", ["Selwyn Shipping"], "What was the company's income?"),
        ("Did A&A grow?", ["Ash & Alder"], "Did the company grow?"),
        ("Is Quillon larger than Garrow?", ["Garrow", "QuillonCo"], "Is the company larger than the company?"),
        ("how many stores are there now?", [], "how many stores are there now?"),
    ],
)
def test_a_company_is_named_by_its_ticker_initials_or_short_name(question, authors, rest):
    named = companies_named(question, COMPANIES)
    assert (named.authors, named.rest) == (authors, rest)


@pytest.mark.parametrize(
    ("question", "kept", "lacking"),
    [
        ("What was income?", [0, 1, 2, 3], ""),
        ("What was Tern Stores' income?", [0, 1], ""),
        ("Who competes with Tern Stores?", [0, 1, 3], ""),
        ("what was selwyn shipping's income", [2], ""),
        ("TRN income in FY21", [0], ""),
        ("What was the Company's income in 2019?", [1], ""),
        ("What was Tern Stores' income in 2015?", [], "No passage of Tern Stores on this is of 2015."),
        ("What was Walmart's income?", [], "None of the documents is Walmart’s own."),
        ("What was Selwyn Hotels' income?", [], "None of the documents is Selwyn Hotels’s own."),
        ("What was J.P. Selwyn's income?", [], "None of the documents is J.P. Selwyn’s own."),
        ("What was Ostrand's income?", [], "None of the documents is Ostrand’s own."),
    ],
)
def test_a_company_and_a_year_choose_the_documents(question, kept, lacking):
    chosen = choose(question, REPORTS)
    assert (chosen.passages, chosen.lacking) == ([REPORTS[n] for n in kept], lacking)


def test_a_fiscal_year_that_ends_in_the_next_is_found_by_its_last_day():
    fields = {"author": "Tern Stores", "fiscal_period": "FY2022", "period_end": date(2023, 1, 28)}
    statement = IndexedPassage("1", "| | January 28, 2023 | January 29, 2022 |\n| Income | 5 | 4 |", **fields)
    assert choose("What was income in fiscal 2021?", [statement]).passages == [statement]
    assert choose("What was income in fiscal 2020?", [statement]).passages == []


def test_a_document_of_no_company_stays_only_if_it_names_the_one_that_is_asked_about():
    silent, naming = IndexedPassage("1", "Income rose."), IndexedPassage("2", "Garrow did well. Income rose.")
    assert choose("What was Garrow's income in 2012?", [*REPORTS, silent, naming]).passages == [naming]
    assert choose("What was income in 2012?", [*REPORTS, silent]).passages == [silent]


@pytest.mark.parametrize(
    ("case", "question", "leads", "has"),
    [
        ("newest-fact", "Who is the current chief executive of Marrow Foods?", "Nuala Brisk", "2025"),
        ("date-in-question", "Who was the chief executive of Marrow Foods in 2022?", "is Caspar Wyle", "2022"),
        ("copies-crowd-out", "What is known about the paint on the Tessel Bridge?", "Tessel Bridge", "fined"),
    ],
)
async def test_the_reported_cases(service, shared, collection, case, question, leads, has):
    files = [path for path in (shared / "cases/reported" / case).iterdir() if path.name != "EXPECTED.md"]
    await service.run("graphBuild", collection=collection, sources=files)
    answer = (await service.run("localSearch", collection=collection, question=question))["answer"]
    assert leads in answer.partition("\n")[0] and has in answer and "No passage mentions" not in answer


async def test_a_question_about_another_company_is_declined(service, collection, tmp_path):
    (tmp_path / "a.txt").write_text("Tern Stores, Inc.\nAnnual Report 2023\n\nOperating income was $5 million.\n")
    await service.run("graphBuild", collection=collection, sources=[tmp_path / "a.txt"])
    for search in ("basicSearch", "localSearch"):
        result = await service.run(search, collection=collection, question="What was Walmart's operating income?")
        assert (result["outcome"], result["sources"]) == ("declined", [])
        assert "None of the documents is Walmart’s own." in result["answer"]
