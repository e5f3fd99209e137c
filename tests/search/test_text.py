from hypothesis import given
from hypothesis import strategies as st

from tidegraph.evidence.briefs import Brief
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import AnswerOptions, Evidence
from tidegraph.search.drift import Lead, merge
from tidegraph.search.reports.points import Point
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import subjects, words


def test_words_lose_case_and_accents_in_any_script():
    assert words("Søren's CAFÉ_2, Ελλάδα") == ["soren", "s", "cafe", "2", "ελλαδα"]
    assert words("東京都") == ["東京", "京都"]


@given(st.text(st.characters(codec="ascii")))
def test_a_foreign_word_changes_none_of_the_others(text):
    assert words(f"{text} ελλαδα") == [*words(text), "ελλαδα"]


def test_an_untitled_passage_is_about_the_name_that_it_opens_with():
    assert subjects("", "Ilse Varga (1920-1999) was a screenwriter.") == ["Ilse Varga"]
    assert subjects("", "in the middle of the night there was a noise.") == []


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


def test_naming_its_own_company_does_not_lift_a_passage():
    known = {"stated_title": "Tern Inc (SEC filing)", "author": "Tern", "about": "10-K, fiscal 2023 (FY2023)"}
    silent, naming = IndexedPassage("1", "Revenue rose.", **known), IndexedPassage("2", "Tern, Tern in 2023.", **known)
    assert [silent.counts[term] for term in ("tern", "2023")] == [naming.counts[term] for term in ("tern", "2023")]
