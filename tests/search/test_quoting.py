"""The answer by rule from sentences, without servers. All names and figures here are made up."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.search.quoted import ANNUAL, INCOME, passages, said, scored
from tidegraph.schema.answers import Evidence
from tidegraph.search.quoting.answer import best_quotation, draft, what_is_missing
from tidegraph.search.quoting.excerpts import excerpts_of, quotation
from tidegraph.search.quoting.glossary import entries, line_labelled
from tidegraph.search.quoting.leads import rival_companies
from tidegraph.search.quoting.steps import draft_of_steps, takes_steps

STORY = """Ada Quill kept the light at Skerry Point for thirty years. The winters were long there, and few boats came.

One night in March a trawler struck the reef. Ada rowed out alone, and brought back the cook, a boy named Joss Marrin.

The town gave her a silver watch for it. She sold the watch in the spring, because the lamp needed new glass."""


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


def test_no_span_leads_for_what_the_sentence_does_not_speak_of(models):
    assert all(text.startswith("“") for text in said("Why did Ada sell the boat?", passages(STORY), models))


def test_a_number_does_not_lead_a_sentence_that_has_others(models):
    text = "On June 30, 2022, we had 27 boats in the yard and 236 on order, and have delivered 1,033 boats in all."
    assert said("How many boats did we deliver in 2022?", passages(text), models) == [f"“{text}”"]
    alone = "On June 30, 2022, we had many boats in the yard, and in that year we delivered 41 boats to the islands."
    assert said("How many boats did we deliver in 2022?", passages(alone), models)[0].startswith("41")


@pytest.mark.parametrize("when", ["2025", "Q2 FY2024", "September 2023"])
def test_a_document_does_not_say_what_happened_after_it(reranker, when):
    text = "We delivered 40 kilns in the second quarter, and expect to deliver 90 kilns in 2023, 2024 and 2025."
    found = passages(text, dated=date(2023, 3, 1), **ANNUAL)
    assert not said(f"How many kilns were delivered in {when}?", found, reranker)
    assert said("How many kilns does it expect to deliver in 2025?", found, reranker)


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


def test_a_quarters_amount_is_not_given_for_the_year(reranker):
    found = passages("Operating income rose to $44 million in the fourth quarter of fiscal 2023.", **ANNUAL)
    assert said("What was operating income in fiscal 2023?", found, reranker) == []
    assert "$44 million" in said("What was operating income in the fourth quarter of fiscal 2023?", found, reranker)[0]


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
