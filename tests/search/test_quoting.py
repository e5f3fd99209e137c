"""The answer by rule, without servers. All names and figures here are made up."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidegraph.llm.reranking import Reranker
from tidegraph.schema.answers import Evidence
from tidegraph.search.periods import is_of_period, period_in
from tidegraph.search.quoting.answer import best_quotation, draft, what_is_missing
from tidegraph.search.quoting.excerpts import excerpts_of, quotation
from tidegraph.search.quoting.glossary import entries, line_labelled
from tidegraph.search.quoting.leads import rival_companies
from tidegraph.search.quoting.needs import read_needs
from tidegraph.search.quoting.scoring import score
from tidegraph.search.quoting.steps import draft_of_steps, takes_steps
from tidegraph.search.quoting.table_rows import table_rows

ANNUAL = {"author": "Tern Stores", "form": "10-K", "fiscal_period": "FY2023", "period_end": date(2023, 1, 28)}
QUARTERLY = ANNUAL | {"form": "10-Q", "fiscal_period": "FY2024Q2", "period_end": date(2023, 7, 29)}
INCOME = """Consolidated Statements of Earnings

($ in millions, except per share amounts)

| | January 28, 2023 | January 29, 2022 |
| --- | --- | --- |
| Revenue | $4,629 | $5,176 |
| Cost of sales | 3,638 | 4,012 |
| Gross profit | 991 | 1,164 |"""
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
STORY = """Ada Quill kept the light at Skerry Point for thirty years. The winters were long there, and few boats came.

One night in March a trawler struck the reef. Ada rowed out alone, and brought back the cook, a boy named Joss Marrin.

The town gave her a silver watch for it. She sold the watch in the spring, because the lamp needed new glass."""


def passages(*texts, **known):
    return [Evidence(type="Sources", id=str(n), text=text, **known) for n, text in enumerate(texts)]


def scored(question, found, reranker=None):
    return score(read_needs(question, of_filings=bool(found[0].author)), found, reranker)


def said(question, found, reranker=None, companies=()):
    return [it.text for paragraph in draft(scored(question, found, reranker), companies) for it in paragraph.statements]


@pytest.fixture(scope="module")
def models():
    return Reranker(None)


@pytest.fixture(params=["by words", "reranked"])
def reranker(request):
    return request.getfixturevalue("models") if request.param == "reranked" else None


def test_the_converted_cross_encoder_gives_its_published_scores(models):
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    assert models.scores("How many people live in Berlin?", texts) == pytest.approx([8.61, -4.32], abs=0.5)


def test_a_span_is_placed_rightly_after_any_characters(models):
    text = "Søren’s “café” 東京 </s> is shut.  The keeper of the light is Zoë Marrin, who lives there."
    best = models.spans("Who keeps the light?", [text])[0][0]
    assert (text[best.start : best.end], best.margin > 0) == ("Zoë Marrin", True)


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Who was the trawler's cook?", "Joss Marrin: “"),
        ("Why did Ada sell the watch?", "The lamp needed new glass: “"),
    ],
)
def test_the_answer_comes_before_its_sentence(models, question, opening):
    (answer,) = said(question, passages(STORY), models)
    assert answer.removeprefix("Because t").endswith("”") and opening[1:] in answer[: len(opening) + 8]


@pytest.mark.parametrize("question", ["What colour was Ada's hair?", "What was the name of the trawler's captain?"])
def test_what_the_text_does_not_say_is_declined(models, question):
    found = scored(question, passages(STORY), models)
    assert not draft(found)
    assert "“hair”" in what_is_missing(found) or "“captain”" in what_is_missing(found)


def test_each_step_is_quoted_and_nothing_is_inferred(models):
    texts = [
        "Harbour Lights is a 1961 film directed by Ilse Varga. It follows two ferry pilots.",
        "Ilse Varga was a Hungarian screenwriter. She died in Szeged, after a long illness.",
    ]
    found = [it.model_copy(update={"document": it.id}) for it in passages(*texts)]
    asked = scored("Where did the director of Harbour Lights die?", found, models)
    assert takes_steps(asked, found) and not takes_steps(scored("Who directed Harbour Lights?", found), found)
    steps, _ = draft_of_steps(asked, found, models)
    assert ["Ilse Varga" in steps.statements[0].text, "Szeged" in steps.statements[1].text] == [True, True]
    assert not draft_of_steps(scored("What car did the director of Harbour Lights own?", found, models), found, models)


def test_another_language_is_not_left_to_english_models(models):
    found = scored("Wer hat die Uhr verkauft?", passages("Die Wärterin hat die Uhr im Frühling verkauft."), models)
    assert not found.reranked and draft(found)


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


def test_no_span_leads_for_what_the_sentence_does_not_speak_of(models):
    assert all(text.startswith("“") for text in said("Why did Ada sell the boat?", passages(STORY), models))


def test_a_number_does_not_lead_a_sentence_that_has_others(models):
    text = "On June 30, 2022, we had 27 boats in the yard and 236 on order, and have delivered 1,033 boats in all."
    assert said("How many boats did we deliver in 2022?", passages(text), models) == [f"“{text}”"]
    alone = "On June 30, 2022, we had many boats in the yard, and in that year we delivered 41 boats to the islands."
    assert said("How many boats did we deliver in 2022?", passages(alone), models)[0].startswith("41")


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


@pytest.mark.parametrize("when", ["2025", "Q2 FY2024", "September 2023"])
def test_a_document_does_not_say_what_happened_after_it(reranker, when):
    text = "We delivered 40 kilns in the second quarter, and expect to deliver 90 kilns in 2023, 2024 and 2025."
    found = passages(text, dated=date(2023, 3, 1), **ANNUAL)
    assert not said(f"How many kilns were delivered in {when}?", found, reranker)
    assert said("How many kilns does it expect to deliver in 2025?", found, reranker)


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


def test_a_later_document_on_the_subject_is_never_left_out(reranker):
    march, april = passages(
        "The team decided to open the Rotterdam warehouse on 1 June. The budget for the warehouse is $1.2 million.",
        "The Rotterdam opening was postponed to 15 September, because the fire permit is late.",
    )
    found = [it.model_copy(update={"dated": date(2024, month, 4)}) for it, month in ((march, 3), (april, 4))]
    assert "15 September" in " ".join(said("When will the Rotterdam warehouse open?", found, reranker))


def test_each_company_that_is_named_is_answered_for():
    other = Evidence(type="Sources", id="other", text=INCOME.replace("4,629", "7,001"), **ANNUAL | {"author": "Garrow"})
    found = [*passages(INCOME, **ANNUAL), other]
    answer = " ".join(said("What was revenue in FY2023?", found, companies=["Tern Stores", "Garrow", "Selwyn"]))
    assert "Tern Stores, Revenue: $4,629" in answer and "Garrow, Revenue: $7,001" in answer
    assert "No passage of Selwyn" in answer
    unnamed = scored("What was revenue in FY2023?", found)
    assert set(rival_companies(unnamed, unnamed.candidates[0])) == {"Tern Stores", "Garrow"}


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


def test_a_name_in_the_glossary_means_one_thing():
    owners = {}
    for entry in entries().values():
        assert all(owners.setdefault(phrase, entry.key) == entry.key for phrase in entry.phrases), entry.key
        assert set(entry.lines) <= entries().keys()
    assert [line_labelled(it) for it in ("Net earnings/(loss)", "Net sales of kilns")] == ["net_income", None]


@settings(max_examples=60)
@given(st.text(max_size=60), st.text(st.sampled_from([*"ab .|\n-:#1(", "é", "”"]) | st.characters(codec="utf-8")))
def test_a_quote_is_the_passages_own_text(question, text):
    (passage,) = passages(text)
    for excerpt in excerpts_of(passage):
        assert excerpt.row or quotation([excerpt]).text[1:-1].strip("… ") in " ".join(text.split())
    found = scored(question, passages(text, **ANNUAL))
    assert draft(found) or not found.candidates or what_is_missing(found)


def test_the_quote_has_the_kind_of_thing_that_is_asked_for():
    found = passages(
        "The mill closed, and the people of the valley, who had known no other work, were sorry.\n\n"
        "The mill closed in 1911, and the people of the valley had to look for work in the north.\n\n"
        "The mill closed because the river ran dry, and no digging would bring the water back."
    )
    assert "1911" in best_quotation("When did the mill close?", found).text
    assert "because" in best_quotation("Why did the mill close?", found).text


def test_a_quote_has_the_name_itself_and_not_only_its_stem():
    found = passages("The roses were cut for the guests.", "Rose came late to the harbour.")
    assert said("Who is Rose?", found)[0] == "“Rose came late to the harbour.”"


def test_a_quote_keeps_to_its_item_row_or_paragraph():
    text = (
        "## Plans\n\n- We move in June\n- Priya owns the\n  migration\n\n| Owner | Task |\n|---|---|\n| Tom | Lease |\n"
        "| Ana | Audit |\n\nKeep receipts.\n\nLeave is 26 weeks. Ask Zoe.\n\nCookie settings"
    )
    for question, quote in {
        "Who owns the migration?": "“Priya owns the migration”",
        "Who has the lease?": "Owner: Tom — Task: Lease",
        "How long is leave?": "“Leave is 26 weeks. Ask Zoe.”",
    }.items():
        assert said(question, passages(text))[0] == quote


def test_a_row_is_quoted_with_a_repeated_unit_and_its_group():
    (passage,) = passages(
        "Stated earlier: (Dollars in millions, except as noted)\nSales by segment:\n| | 2023 |\n| --- | --- |\n"
        "| Domestic: | |\n| Kilns | 40 |\n| Total | 40 |\n| Abroad: | |\n| Ovens | 7 |"
    )
    row = best_quotation("What were sales of ovens?", [passage])
    assert (row.columns, row.cells) == (["", "2023"], ["Ovens", "7"])
    assert row.caption == "(Dollars in millions, except as noted) Sales by segment — Abroad:"
    assert not any("Stated earlier" in it.text for it in excerpts_of(passage))


def test_a_clause_asked_for_by_its_number_is_quoted_before_a_mention_of_it():
    clauses = ["2. Payment", "2.1 Invoices fall due in May.", "2.2 Late sums bear interest.", "3. Risk passes at once."]
    found = passages(
        "\n\n".join(
            [
                clauses[0],
                "\n".join(clauses[1:3]),
                clauses[3],
                "Clause 2.2 and clause 3 survive the end of this agreement.",
            ]
        )
    )
    assert said("What does clause 2.2 say?", found) == ["“2.2 Late sums bear interest.”"]
    assert said("What does clause 3 say?", found) == ["“Risk passes at once.”"]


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


def test_a_quarters_amount_is_not_given_for_the_year(reranker):
    found = passages("Operating income rose to $44 million in the fourth quarter of fiscal 2023.", **ANNUAL)
    assert said("What was operating income in fiscal 2023?", found, reranker) == []
    assert "$44 million" in said("What was operating income in the fourth quarter of fiscal 2023?", found, reranker)[0]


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


def test_a_forecast_is_not_given_for_what_a_figure_was():
    found = passages("We now expect revenue to grow 8 percent in fiscal 2023, as more stores open.", **ANNUAL)
    assert said("What was revenue growth in fiscal 2023?", found) == []
    assert "8 percent" in said("What revenue growth did it expect in fiscal 2023?", found)[0]
    found = passages("Revenue grew 6 percent in fiscal 2023, and we expect more stores to open.", **ANNUAL)
    assert "6 percent" in said("What was revenue growth in fiscal 2023?", found)[0]


def test_what_is_said_of_an_adjusted_figure_is_not_said_of_the_figure():
    found = passages("Our non-GAAP operating income fell to $12 million because rents rose.", **ANNUAL)
    assert said("Why did operating income fall?", found) == []
    assert "rents rose" in said("Why did adjusted operating income fall?", found)[0]


@pytest.mark.parametrize(("between", "is_named"), [("", True), ("Home Segment\n\n", False)])
def test_a_filings_sentence_comes_with_its_heading_if_that_is_sure(between, is_named):
    text = f"Overseas Segment\n\n{between}Revenue fell in the year because fewer ships came to the islands."
    found = said("Why did revenue fall?", passages(text, section="Overseas Segment", **ANNUAL))
    assert "fewer ships" in found[0]
    assert ("That stands under the heading Overseas Segment." in found) == is_named
