from hypothesis import given
from hypothesis import strategies as st

from tidegraph.answers.drift import Lead, merge
from tidegraph.answers.evidence import Brief
from tidegraph.answers.extracts import choose, excerpts, quotes
from tidegraph.answers.points import Point
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import AnswerOptions, Evidence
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
    for statement in choose(candidates, {}, 3, widen_first=True):
        assert statement.text[1:-1].strip("… ") in " ".join(text.split())


def test_a_quote_has_the_name_itself_and_not_only_its_stem():
    texts = ["The roses were cut for the guests.", "Rose came late to the harbour."]
    passages = [Evidence(type="Sources", id=str(n), text=text) for n, text in enumerate(texts)]
    assert quotes("Who is Rose?", passages)[0].cites == ["1"]


def test_drift_quotes_no_sentence_twice():
    shared = "The harbour master counted the ferry tolls."
    leads = [Lead(points=[Point(text=f"“{text}”", score=50)]) for text in (shared, f"Night fell. {shared}")]
    empty = Brief(question="Why?", method="local", options=AnswerOptions(), draft=[])
    assert len(merge(empty, leads, TokenCounter(), complete=True).draft) == 1
