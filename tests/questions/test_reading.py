"""A question is read as it was asked, or refused. No server is needed."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.questions.made_up import known, reading_of
from tidegraph.questions.reading import read
from tidegraph.questions.refusals import refusal
from tidegraph.questions.words.numbers import find_numbers
from tidegraph.questions.words.season import asks_of_the_season
from tidegraph.questions.words.tagging import tag
from tidegraph.questions.words.tags import Unread
from tidegraph.questions.words.vocabulary import entries, reason
from tidegraph.schema.errors import InvalidInput

LINES = [line for line in Path(__file__).with_name("readings.txt").read_text().splitlines() if line[:1] not in "#"]
READINGS = dict(zip(LINES[::2], map(str.strip, LINES[1::2]), strict=True))
ALONE = [question for question in READINGS if "||" not in question]
WORDS = sorted({word for question in ALONE for word in question.split()})


def refused(question):
    with pytest.raises(Unread) as raised:
        read(question, known(question))
    return refusal(question, raised.value, known(question))


@pytest.mark.parametrize("question", READINGS)
def test_a_question_is_read_as_it_was_asked(question):
    assert reading_of(*question.split(" || ")) == READINGS[question]


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("what stocks is Scion short", "no short sales"),
        ("how much cash does berkshire have", "no cash"),
        ("How did Coatue perform in 2024?", "not returns"),
        ("How much money did Buffett make on Apple?", "not returns"),
        ("What did Buffett pay for Apple?", "not the prices paid"),
        ("What are the strikes of Scion's puts?", "not its strike"),
        ("What did Baupost hold on 15 May 2024?", "not the day of a trade"),
        ("Who sold Apple in Q5 2024?", "“Q5 2024” is no quarter"),
    ],
)
def test_what_a_13f_cannot_show_is_declined_with_the_reason(question, says):
    found = refused(question)
    assert (found.outcome, found.unplaced) == ("declined", False) and says in found.text


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Baupost enterprise positions", "enterprise"),
        ("Coatue entertainment holdings", "entertainment"),
        ("Who has Amazon's fleet?", "fleet"),
        ("Which reluctant funds sold Apple?", "reluctant"),
        ("Did Viking and Coatue take opposite sides?", "opposite sides"),
    ],
)
def test_a_word_with_no_place_is_named_and_a_model_may_try(question, word):
    found = refused(question)
    assert (found.outcome, found.unplaced) == ("declined", True) and f"“{word}”" in found.text
    assert found.reading.startswith("Only this was understood: ")
    for suggested in found.suggestions:
        assert read(suggested, known(suggested)).parts


@pytest.mark.parametrize(
    "question",
    [
        "Who holds Apple? Just activists.",
        "Who holds Apple? I mean the reluctant ones.",
        "Who sold Apple because of China in Q1 2024, excluding Berkshire?",
        "Who has net buying of Apple below -$1 billion?",
        "Who holds more than €5 billion of Apple?",
        "Berkshire's 00th largest holding",
        "Who holds ſix percent in Apple?",
    ],
)
def test_a_condition_that_cannot_be_met_is_not_dropped(question):
    assert refused(question).outcome == "declined"


def test_a_number_with_no_unit_is_ambiguous_and_each_unit_is_suggested():
    found = refused("Which Baupost positions are above 5?")
    assert found.outcome == "ambiguous"
    assert found.suggestions == [f"Which Baupost positions are above {it}?" for it in ("5%", "$5 million", "5 shares")]


@given(st.sampled_from([one for one in ALONE if not {".", ",", ":"} & set(one)]), st.data())
def test_an_unknown_word_never_falls_away(question, data):
    words = question.split()
    words.insert(data.draw(st.integers(1, len(words) - 1)), "reluctant")
    with pytest.raises((Unread, InvalidInput)):
        read(changed := " ".join(words), known(changed))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=6), max_size=14).map(" ".join))
def test_any_text_is_read_or_refused(question):
    with suppress(InvalidInput):
        try:
            reading_of(question)
        except Unread as unread:
            assert refusal(question, unread, known(question)).suggestions


def test_a_question_that_is_too_long_is_refused():
    assert "120 words" in refused("Who sold Apple and " * 40).text


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("$1.5bn", "usd", 1.5e9),
        ("two million dollars", "usd", 2e6),
        ("half a billion", "plain", 5e8),
        ("1,200", "plain", 1200),
        ("50 bps", "points", 0.005),
        ("a fifth", "percent", 0.2),
        ("twenty-five percent", "percent", 0.25),
    ],
)
def test_an_amount_is_read_with_its_unit(text, unit, value):
    longest = max(find_numbers(text), key=lambda tag: len(tag.text))
    assert (longest.text, longest.sense, longest.value) == (text, unit, pytest.approx(value))


def test_each_thing_that_filings_cannot_say_has_its_reason():
    assert all(reason(sense) for _, kind, sense in entries() if kind == "beyond")


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("Who hasn't filed yet?", "2026Q2"),
        ("who’s filed so far", "2026Q2"),
        ("Who has filed and who hasn't?", "2026Q2"),
        ("Which managers have not filed their 13F for Q1 2024?", "2024Q1"),
        ("Which funds are yet to report?", "2026Q2"),
        ("Who filed in Q1 2024?", "2024Q1"),
        ("Who still needs to file?", "2026Q2"),
        ("Has Berkshire filed yet?", "2026Q2"),
        ("Has everyone filed?", "2026Q2"),
        ("How many managers haven't filed this quarter?", "2026Q2"),
        ("List the managers that didn't file in 2025Q3", "2025Q3"),
        ("Any late filers?", "2026Q2"),
        ("Give me the season report for Q1 2024", "2024Q1"),
        ("Season report for Berkshire and Baupost, please", "2026Q2"),
        ("Show me this quarter's report", "2026Q2"),
        ("Can I have the Q1 2024 report?", "2024Q1"),
        ("Write the report for Q1 2024", "2024Q1"),
    ],
)
def test_who_has_filed_and_the_report_are_left_to_the_season_report(question, period):
    found = refused(question)
    assert (found.outcome, found.unplaced, found.off_topic) == ("declined", False, False)
    assert f"`tidegraph report --period {period}`" in found.text and "Season" in found.text
    assert "cannot answer" not in found.text


@pytest.mark.parametrize(
    "question",
    [
        "What did Berkshire report in Q1?",
        "What did managers report in Q1?",
        "Berkshire's report for Q1 2024",
        "How many managers filed in each quarter?",
        "How many managers filed in Q1 2024?",
        "Who reported Apple in Q1 2024?",
        "Which funds have not reported a position in Apple?",
        "Has Apple reported yet?",
        "Who filed the lawsuit?",
        "Who filed the report?",
        "Give me Apple's quarterly report",
        "What does the quarterly report say about China?",
        "Show me the report",
    ],
)
def test_other_questions_with_those_words_are_not(question):
    assert asks_of_the_season(tag(question, known(question)), known(question)) is None
