"""The answer by rule from tables, without servers. All names and figures here are made up."""

import pytest

from tests.search.quoted import ANNUAL, INCOME, QUARTERLY, passages, said
from tidegraph.search.periods import is_of_period, period_in
from tidegraph.search.quoting.answer import best_quotation
from tidegraph.search.quoting.excerpts import excerpts_of
from tidegraph.search.quoting.needs import read_needs
from tidegraph.search.quoting.table_rows import table_rows

POSITION = """Consolidated Balance Sheets

($ in millions)

| | January 28, 2023 | January 29, 2022 |
| --- | --- | --- |
| Merchandise inventories | 514 | 596 |
| Total current assets | 880 | 1,053 |
| Total current liabilities | 897 | 1,067 |"""
CASH_FLOWS = """Consolidated Statements of Cash Flows

($ in millions)

| | January 28, 2023 | January 29, 2022 |
| --- | --- | --- |
| Merchandise inventories | 82 | (33) |
| Additions to property and equipment | (93) | (74) |"""


@pytest.mark.parametrize(
    ("question", "lead"),
    [
        ("COGS for FY22?", "Cost of sales: 4,012 for January 29, 2022 ($ in millions, except per share amounts)."),
        ("What was capex in fiscal 2023?", "Additions to property and equipment: (93) for January 28, 2023 ($ in m"),
        ("What was inventory at the end of FY2023?", "Merchandise inventories: 514 for January 28, 2023 ($ in mill"),
        ("What was revenue?", "Revenue: $4,629 for January 28, 2023; $5,176 for January 29, 2022 ($ in millions"),
    ],
)
def test_a_cell_leads_with_its_row_column_and_unit(reranker, question, lead):
    assert said(question, passages(CASH_FLOWS, INCOME, POSITION, **ANNUAL), reranker)[0].startswith(
        f"Tern Stores, {lead}"
    )


@pytest.mark.parametrize("when", ["FY2019", "Q3 FY2024", "Q1 FY2023"])
def test_nothing_of_another_period_leads(reranker, when):
    found = passages(INCOME, "Revenue fell by $547 million.", **ANNUAL)
    assert not said(f"What was revenue in {when}?", found, reranker)


@pytest.mark.parametrize(
    "asked",
    [
        *("revenue in Q3", "revenue in Q4 FY2023", "revenue in January 2023"),
        *("deferred revenue", "revenue per employee", "airbus revenue", "total non-current liabilities"),
    ],
)
def test_a_row_is_not_given_for_a_narrower_figure(reranker, asked):
    assert not said(f"What was {asked}?", passages(INCOME, POSITION, **ANNUAL), reranker)


@pytest.mark.parametrize(
    ("when", "caveat"),
    [("before 2023", "names no one year or quarter"), ("in FY2021 and FY2023", "no column for 2021")],
)
def test_a_period_that_no_column_matches_is_said(when, caveat):
    assert caveat in " ".join(said(f"What was revenue {when}?", passages(INCOME, **ANNUAL)))


def test_a_ratio_is_not_passed_off_as_one_of_its_lines(reranker):
    opening, *figures = said("What was the current ratio in FY2023?", passages(INCOME, POSITION, **ANNUAL), reranker)
    assert "nothing is worked out" in opening
    assert [text.removeprefix("Tern Stores, ").partition(" for ")[0] for text in figures[:2]] == [
        "Total current assets: 880",
        "Total current liabilities: 897",
    ]


def test_a_segments_margin_takes_no_line_of_another_segment():
    rows = [
        "Kilns | ",
        "Net sales | 900",
        "Operating income | 40",
        "Ovens | ",
        "Net sales | 300",
        "Operating income | 7",
    ]
    table = "\n".join(["Segments (in millions):", "| | 2023 |", "| --- | --- |", *(f"| {row} |" for row in rows)])
    answer = " ".join(said("What was the operating margin of Ovens in FY2023?", passages(table, INCOME, **ANNUAL)))
    assert "Net sales: 300" in answer and "900" not in answer and "4,629" not in answer


SHARES = """(In thousands)

| | 2023 (Unaudited) | 2023 | 2022 | 2022 |
| --- | --- | --- | --- | --- |
| Net sales | $9,000 | 100.0% | $8,000 | 100.0% |
| Gross profit | 3,600 | 40.0% | 3,000 | 37.5% |
| Stores opened | 47 | | 44 | |"""


@pytest.mark.parametrize(("asked", "cell"), [("gross profit", "3,600"), ("gross profit in percent", "40.0%")])
def test_an_amount_and_its_share_under_one_heading_are_told_apart(asked, cell):
    assert f"Gross profit: {cell} for 2023" in said(f"What was FY2023 {asked}?", passages(SHARES, **ANNUAL))[0]


def test_a_row_is_not_given_for_what_another_table_counts(reranker):
    other = "| | Closed in 2022 |\n| --- | --- |\n| Outlets | 2 |"
    assert not said("How many stores did the company close in FY2023?", passages(SHARES, other, **ANNUAL), reranker)


def test_a_table_of_no_company_answers_by_its_columns(reranker):
    table = "| Region | Revenue 2022 | Revenue 2023 | Headcount |\n| --- | --- | --- | --- |\n"
    found = passages(f"{table}| North | 1200 | 1500 | 31 |\n| South | 2400 | 2750 | 22 |")
    assert said("What was the South region's revenue in 2023?", found, reranker)[0] == "South: 2750 for Revenue 2023."
    assert said("What is South's headcount?", found, reranker)[0] == "South: 22 for Headcount."


@pytest.mark.parametrize(
    ("asked", "heading", "fits"),
    [
        ("Q2 FY2024", "Three Months Ended July 29, 2023", True),
        ("Q2 FY2024", "Six Months Ended July 29, 2023", False),
        ("the second quarter of fiscal 2023", "13 Weeks Ended July 30, 2022", True),
        ("H1 FY24", "Six Months Ended July 29, 2023", True),
        ("FY2023", "January 28, 2023", True),
        ("FY2023", "July 30, 2022", False),
        ("July 2023", "July 29, 2023", True),
        ("FY2024", "% Change", None),
    ],
)
def test_a_column_is_read_in_its_companys_own_years(asked, heading, fits):
    assert is_of_period(period_in(asked), heading, passages("", **QUARTERLY)[0]) is fits


def test_a_row_is_quoted_with_a_repeated_unit_and_its_group():
    (passage,) = passages(
        "Stated earlier: (Dollars in millions, except as noted)\nSales by segment:\n| | 2023 |\n| --- | --- |\n"
        "| Domestic: | |\n| Kilns | 40 |\n| Total | 40 |\n| Abroad: | |\n| Ovens | 7 |"
    )
    row = best_quotation("What were sales of ovens?", [passage])
    assert (row.columns, row.cells) == (["", "2023"], ["Ovens", "7"])
    assert row.caption == "(Dollars in millions, except as noted) Sales by segment — Abroad:"
    assert not any("Stated earlier" in it.text for it in excerpts_of(passage))


def test_a_long_table_that_is_cut_says_so():
    rows = "".join(f"| Region {n} revenue | {100 + n} | {90 + n} |\n" for n in range(20))
    table = INCOME.partition("| Revenue")[0] + rows
    assert "5 more rows" in said("Which revenue in FY2023?", passages(table, **ANNUAL))[-1]


VOTES = """(1) The shareholders ratified the auditor:

| For | 900 |
| Against | 65 |
| (2) The proposal for an independent chair was defeated: |  |
| For | 250 |
| Against | 746 |
| Broker Non-Votes | 172 |"""


@pytest.mark.parametrize(
    ("asked", "figure"),
    [
        ("votes were for", "For: 250"),
        ("votes were against", "Against: 746"),
        ("broker non-votes were on", "Votes: 172"),
    ],
)
def test_a_vote_is_read_by_its_side_and_under_its_own_item(reranker, asked, figure):
    lead, row = said(f"How many {asked} the proposal for an independent chair?", passages(VOTES, **ANNUAL), reranker)[
        :2
    ]
    assert figure in lead
    assert row.startswith("(2) The proposal")


def test_to_compare_is_not_to_ask_for_comparable_figures():
    def needs(question):
        return [need.written for need in read_needs(question, of_filings=True).needs]

    assert needs("How does net income compare?") == ["net income"]
    assert "comparable" in " ".join(needs("What were comparable sales?"))


def test_a_sentence_that_opens_a_table_is_quoted_with_it():
    table = "| | Outlook |\n| --- | --- |\n| Sales | grow a little |\n| Shops | stay as many |"
    text = f"For the coming year, the company plans to:\n\n{table}"
    quote, *rows = said("What does the company plan for the coming year?", passages(text, **ANNUAL))
    assert "plans to:" in quote
    assert [row.rpartition(": ")[2] for row in rows] == ["grow a little", "stay as many"]


EARNINGS = """NOTE: The balance sheet has been condensed.

| Statements of Earnings, in millions (unaudited) | 2023 Amount | 2023 Percent to Sales |
| --- | --- | --- |
| Sales | 940 | 100.0 |
| Net earnings | 170 | 18.1 |
| Adjusted earnings |  |  |
| Net earnings | 270 | 28.7 |"""
STOCK = """Consolidated Balance Sheets

| | January 28, 2023 |
| --- | --- |
| Inventories: |  |
| Raw materials | 2,435 |
| Finished goods | 3,147 |
|  | 5,582 |
| Land | 806 |"""


@pytest.mark.parametrize(
    ("asked", "lead"),
    [
        ("sales", "Sales: 940 for 2023 Amount (Statements of Earnings, in millions (unaudited))."),
        ("net earnings", "Net earnings: 170 for"),
        ("adjusted net earnings", "Adjusted earnings — Net earnings: 270 for"),
        ("inventories", "Tern Stores, Inventories: 5,582 for"),
    ],
)
def test_a_line_is_not_its_percentage_its_adjusted_twin_or_a_part(reranker, asked, lead):
    found = said(f"What were {asked} in fiscal 2023?", passages(EARNINGS, STOCK, **ANNUAL), reranker)
    assert lead in found[0]
    assert "NOTE" not in found[1]


@pytest.mark.parametrize(("figure", "label", "group"), [("5,582", "Inventories", ""), ("5,583", "", "Inventories:")])
def test_a_row_with_no_label_is_its_groups_total_only_if_it_adds_up(figure, label, group):
    *_, total, after = table_rows(STOCK.replace("5,582", figure)).values()
    assert (total.label, after.group) == (label, group)


def test_a_cell_is_given_with_the_period_in_its_tables_corner():
    found = passages(
        "| Three Months Ended January 28, | 2023 | 2022 |\n| --- | --- | --- |\n| Revenue | 69 | 23 |", **ANNUAL
    )
    assert "69 for Three Months Ended January 28, 2023" in said("What was revenue in Q4 FY2023?", found)[0]
