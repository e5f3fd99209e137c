from hypothesis import given
from hypothesis import strategies as st

from tidegraph.evidence.briefs import Brief
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import AnswerOptions, Evidence
from tidegraph.search.drift import Lead, merge
from tidegraph.search.quotations import choose, excerpts, introduction_first, quotes
from tidegraph.search.reports.points import Point
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import subjects, words


def quoted(question, text):
    return quotes(question, [Evidence(type="Sources", id="1", text=text)], 1)[0].text


def test_words_lose_case_and_accents_in_any_script():
    assert words("Søren's CAFÉ_2, Ελλάδα") == ["soren", "s", "cafe", "2", "ελλαδα"]
    assert words("東京都") == ["東京", "京都"]


@given(st.text(st.characters(codec="ascii")))
def test_a_foreign_word_changes_none_of_the_others(text):
    assert words(f"{text} ελλαδα") == [*words(text), "ελλαδα"]


def test_an_untitled_passage_is_about_the_name_that_it_opens_with():
    assert subjects("", "Ilse Varga (1920-1999) was a screenwriter.") == ["Ilse Varga"]
    assert subjects("", "in the middle of the night there was a noise.") == []


def test_the_quote_has_the_kind_of_thing_that_is_asked_for():
    filler = "The weather was fine that week, and little else of any note took place in the town or in the country. "
    plain = "The mill closed, and the people of the valley, who had known no other work, were very sorry to see it go. "
    dated = (
        "The mill closed in 1911, and the people of the valley had to look for other work in the towns to the north. "
    )
    caused = (
        "The mill closed because the river ran dry, and no amount of digging would bring the water back to the wheel."
    )
    text = (filler * 3).join(["", plain, dated, caused])
    assert "1911" in quoted("When did the mill close?", text)
    assert "because" in quoted("Why did the mill close?", text)


@given(st.text(max_size=60), st.text(max_size=1200))
def test_a_quote_is_the_passages_own_text(question, text):
    candidates = excerpts(f"Who is {question}", [Evidence(type="Sources", id="1", text=text)])
    for statement in choose(candidates, {}, 3, question=question):
        assert statement.text[1:-1].strip("… ") in " ".join(text.split())


def test_a_quote_has_the_name_itself_and_not_only_its_stem():
    texts = ["The roses were cut for the guests.", "Rose came late to the harbour."]
    passages = [Evidence(type="Sources", id=str(n), text=text) for n, text in enumerate(texts)]
    assert quotes("Who is Rose?", passages)[0].cites == ["1"]


def test_what_is_asked_of_a_name_counts_for_more_than_the_name():
    text = "Ada walked home.\n\nThe mill had passed to Joss, her partner.\n\nAda slept."
    candidates = excerpts("Who was Ada's partner?", [Evidence(type="Sources", id="1", text=text)])
    meaning = {it.text: 0.6 if "Ada" in it.text else 0.2 for it in candidates}
    assert "Joss" in choose(candidates, meaning, 1)[0].text


def test_a_person_is_quoted_where_the_document_brings_them_in():
    texts = {7: "Quill danced, and Quill sang.", 2: "Old Quill kept the light."}
    passages = [IndexedPassage(str(position), text, position=position) for position, text in texts.items()]
    candidates = excerpts("Who is Quill?", [passage.evidence() for passage in passages])
    assert choose(introduction_first("Who is Quill?", candidates, passages), {}, 1)[0].cites == ["2"]


def test_a_quote_keeps_to_its_item_row_or_paragraph():
    text = (
        "## Plans\n\n- We move in June\n- Priya owns the\n  migration\n\n| Owner | Task |\n|---|---|\n| Tom | Lease |\n"
        "| Ana | Audit |\n\nKeep receipts.\n\nLeave is 26 weeks. Ask Zoe.\n\nCookie settings"
    )
    for question, quote in {
        "Who owns the migration?": "Priya owns the migration",
        "Who has the lease?": "Owner: Tom — Task: Lease",
        "How long is leave?": "Leave is 26 weeks. Ask Zoe.",
    }.items():
        candidates = excerpts(question, [Evidence(type="Sources", id="1", text=text)])
        assert choose(candidates, {}, 1, question=question)[0].text == (quote if "Tom" in quote else f"“{quote}”")


def test_drift_quotes_no_sentence_twice():
    shared = "The harbour master counted the ferry tolls."
    leads = [Lead(points=[Point(text=f"“{text}”", score=50)]) for text in (shared, f"Night fell. {shared}")]
    empty = Brief(question="Why?", method="local", options=AnswerOptions(), draft=[])
    assert len(merge(empty, leads, TokenCounter(), complete=True).draft) == 1


def test_drift_adds_only_what_bears_on_the_question():
    leads = [Lead(points=[Point(text=text, score=50)]) for text in ("Ada went home.", "Joss was her partner.")]
    evidence = [Evidence(type="Sources", id="1")]
    local = Brief(
        question="Who was Ada's partner?", method="local", options=AnswerOptions(), draft=[], evidence=evidence
    )
    (added,) = merge(local, leads, TokenCounter(), complete=True).draft
    assert [statement.text for statement in added.statements] == ["Joss was her partner."]


def test_a_row_is_quoted_with_a_repeated_unit_and_its_group():
    text = (
        "Stated earlier: (Dollars in millions, except as noted)\nSales by segment:\n| | 2023 |\n| --- | --- |\n"
        "| Domestic: | |\n| Kilns | 40 |\n| Total | 40 |\n| Abroad: | |\n| Ovens | 7 |"
    )
    passage = Evidence(type="Sources", id="1", text=text)
    (row,) = choose(excerpts("What were sales of ovens?", [passage])[:1], {}, 1)
    assert (row.columns, row.cells) == (["", "2023"], ["Ovens", "7"])
    assert row.caption == "(Dollars in millions, except as noted) Sales by segment — Abroad:"
    assert not any("Stated earlier" in it.text for it in excerpts("Are dollars in millions?", [passage]))


def test_naming_its_own_company_does_not_lift_a_passage():
    known = {"stated_title": "Tern Inc (SEC filing)", "author": "Tern", "about": "10-K, fiscal 2023 (FY2023)"}
    silent, naming = IndexedPassage("1", "Revenue rose.", **known), IndexedPassage("2", "Tern, Tern in 2023.", **known)
    assert [silent.counts[term] for term in ("tern", "2023")] == [naming.counts[term] for term in ("tern", "2023")]


def test_a_clause_asked_for_by_its_number_is_quoted_before_a_mention_of_it():
    clauses = ["2. Payment", "2.1 Invoices fall due in May.", "2.2 Late sums bear interest.", "3. Risk passes at once."]
    text = "\n\n".join([*clauses, "Clause 2.2 and clause 3 survive the end of this agreement."])
    assert quoted("What does clause 2.2 say?", text) == "“2.2 Late sums bear interest.”"
    assert quoted("What does clause 3 say?", text) == "“Risk passes at once.”"
