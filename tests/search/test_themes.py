"""Themes by rule, and the order in which a model reads reports. The companies are made up."""

import random
from datetime import date
from uuid import uuid4

import pytest

from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.communities import Community, Finding, Profile, Report
from tidegraph.search.reports.points import Mapped, Point
from tidegraph.search.reports.rounds import adds_nothing, in_order, in_rounds
from tidegraph.search.subjects import Subject, asks_for_themes, find_subject
from tidegraph.search.themes.finding import lay_out, outlined, topics_of
from tidegraph.search.themes.topics import Quote, Topic
from tidegraph.store.search import overview
from tidegraph.store.search.passages import PassageIndex
from tidegraph.text.passages import IndexedPassage

MATTERS = {
    "fuel": ["fuel price", "refinery", "tanker", "barrel"],
    "labour": ["union contract", "strike", "wage", "picket"],
    "courts": ["patent lawsuit", "jury", "verdict", "appeal"],
}
VERBS = ["raised", "lowered", "changed", "delayed", "followed", "helped", "harmed", "moved", "slowed", "doubled"]
NOTICE = (
    "This report has forward statements about the outlook, and the outlook is not a promise of the outcome. "
    "The reader should not rely on the outlook, since the outcome may differ from the promise in many ways."
)
TABLE = "| Widget Units As Reported | 2023 |\n| --- | --- |\n| Widget Units in the north. | 4 |\n"


def passages():
    chance, found = random.Random(1), []
    for company in ("Acme", "Borealis", "Cobalt"):
        texts = [f"{NOTICE.replace('many', str(n)).replace('has', f'has {n}')}\n\n{TABLE}" for n in range(8)]
        for nouns in [*MATTERS.values()] * 5:
            said = [(*chance.sample(nouns, 3), *chance.sample(VERBS, 2)) for _ in range(3)]
            texts.append(
                TABLE + " ".join(f"The {a} {v} the {b} and {w} the {c} at {company}." for a, b, c, v, w in said)
            )
        found += [
            IndexedPassage(f"{company}{n}", text, company, document=company, author=company, position=n)
            for n, text in enumerate(texts)
        ]
    return found


def test_planted_topics_are_found_and_neither_a_notice_nor_a_table_is_one():
    topics = topics_of(passages(), [], Subject(), 86)
    matters = [{name for name, nouns in MATTERS.items() if set(it.phrases) <= set(nouns)} for it in topics]
    assert all(matters) and set().union(*matters) == set(MATTERS)
    for topic in topics:
        assert all(any(it in quote.text for it in topic.phrases) for quote in topic.quotes)
        assert all(quote.text in quote.passage.text for quote in topic.quotes)
    assert topics == topics_of(passages(), [], Subject(), 86)


def test_themes_say_how_widely_they_occur_and_whether_that_is_of_a_sample():
    topics = topics_of(passages(), [], Subject(), 86)
    whole, sampled = (lay_out(topics, passages(), total, "") for total in (69, 500))
    assert whole.draft[0].statements[0].text.startswith("The main themes in 3 documents of Acme, Borealis and Cobalt")
    assert f"({len(topics[0].passages)} passages in " in whole.draft[1].heading
    assert "sample" not in str(whole.draft) and "69 of 500 passages" in sampled.draft[-1].statements[0].text


@pytest.mark.parametrize("text", ["", TABLE, "東京の天気は晴れです。", "The cat sat on the mat."])
def test_too_little_prose_gives_no_themes(text):
    assert topics_of([IndexedPassage("1", text)], [], Subject(), 86) == []


def test_a_subject_with_too_little_for_topics_is_quoted():
    text = "The fleet sailed at dawn. A penguin came aboard at the cape. It was a cold day for the crew."
    [topic] = topics_of([IndexedPassage("1", text)], [], Subject(parts=[["penguin"]]), 86)
    assert [quote.text for quote in topic.quotes] == ["A penguin came aboard at the cape."]


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("What are the main risks?", True),
        ("What is this book about?", True),
        ("What themes link the characters?", True),
        ("Who are the main characters?", False),
        ("What is known about Kilnworth Battery?", False),
        ("What are the main holdings?", False),
    ],
)
def test_which_questions_ask_for_themes(question, asks):
    assert asks_for_themes(question, beside_holders=True) == asks


@pytest.mark.parametrize(
    ("question", "documents", "parts", "lacking"),
    [
        ("What are the themes in Zentrix's filing?", [0, 1], [], False),
        ("What are the main risks in Zentrix's 10-Q?", [1], [["risk"]], False),
        ("What are the main legal risks facing these companies?", None, [["legal", "risk"]], False),
        ("What were the themes in 2021?", [2], [], False),
        ("What are the main themes about Microsoft?", None, [["microsoft"]], False),
        ("What are the themes in Microsoft's filing?", [], [["microsoft"]], True),
    ],
)
async def test_a_question_chooses_its_documents_and_its_subject(monkeypatch, question, documents, parts, lacking):
    ids = sorted(uuid4() for _ in range(3))
    labels = [("Zentrix", "10-K", 2023), ("Zentrix", "10-Q", 2023), ("Quorvex", "10-K", 2021)]

    async def labelled(_):
        return [
            overview.Labelled(author, None, form, f"FY{year}", None, date(year, 9, 1), [key])
            for (author, form, year), key in zip(labels, ids, strict=True)
        ]

    async def nothing(*_):
        return []

    monkeypatch.setattr(overview, "companies_documents", labelled)
    monkeypatch.setattr(overview, "has_others", nothing)
    monkeypatch.setattr(overview, "titled", nothing)
    subject = await find_subject(PassageIndex(None, ""), question)
    assert subject.documents == (documents and [ids[n] for n in documents])
    assert (subject.parts, bool(subject.lacking)) == (parts, lacking)


def community(number, rating, summary="It is a group."):
    findings = [Finding(summary="More", explanation="word " * 100)] * 6
    report = Report(title=f"Report {number}", summary=summary, findings=findings, rating=rating, generated_by="m")
    return Community(
        **dict.fromkeys(("community_id", "lineage_id"), uuid4()),
        **dict.fromkeys(("period", "parent_id")),
        **{"basis": "entities", "method": "", "level": 0, "is_leaf": True, "title": "", "profile": Profile()},
        number=number,
        size=rating * 10,
        report=report,
    )


def test_a_broad_question_reaches_every_company_before_the_largest_has_a_second_turn():
    large, small = [community(n, 10) for n in range(200)], [community(200 + n, 1) for n in range(5)]
    sources = {it.community_id: "Giant" for it in large} | {it.community_id: f"Firm {it.number}" for it in small}
    ranked = in_order([*large, *small], Subject(), sources, TokenCounter())
    assert {it.source for it in ranked[:6]} == set(sources.values())
    short, long = (in_rounds(ranked, budget, TokenCounter()) for budget in (16_000, 10**9))
    assert short == long[:2] and sum(map(len, long)) == 205 and len(long) < 6


def test_a_report_with_the_subject_comes_first_and_whole():
    reports = [community(0, 10), community(1, 1, "It is about a strike.")]
    first, second = in_order(reports, Subject(parts=[["strike"]]), {}, TokenCounter())
    assert (first.line.title, first.line.text.count("More")) == ("Report 1", 6)
    assert 0 < second.line.text.count("More") < 6


@pytest.mark.parametrize(
    ("earlier", "last", "stops"),
    [
        ([], [], False),
        ([("Fuel prices rose sharply.", 80)], [], True),
        ([("Fuel prices rose sharply.", 80)], [("The price of fuel rose.", 80)], True),
        ([("Fuel prices rose sharply.", 80)], [("Pilots went on strike.", 20)], True),
        ([("Fuel prices rose sharply.", 80)], [("Pilots went on strike.", 60)], False),
    ],
)
def test_reading_stops_when_a_round_repeats_or_helps_far_less(earlier, last, stops):
    rounds = ([Mapped(points=[Point(text=text, score=score) for text, score in it])] for it in (earlier, last))
    assert adds_nothing(*rounds) == stops


def test_what_two_passages_share_is_no_theme():
    texts = [" ".join(it.text.removeprefix(TABLE) for it in passages()[start:23:3]) for start in (8, 9)]
    two = [IndexedPassage(str(n), text, document=str(n)) for n, text in enumerate(texts)]
    assert topics_of(two, [], Subject(), 86) == []


def test_a_few_passages_are_told_by_their_titles_and_headings():
    texts = {
        "Handbook": "# Handbook\n\n## Leave\nTake it.\n\n## Expenses\nClaim them.",
        "Meeting": "# Meeting\nWe met.",
        "contract.txt": "SERVICES AGREEMENT\n\nIt binds.",
        "sales.csv": "| Region | Revenue |\n| --- | --- |\n| North | 4 |",
    }
    lead, lines = outlined([IndexedPassage(name, text, name, document=name) for name, text in texts.items()]).draft
    assert lead.statements[0].text.startswith("There is too little text to find themes: 4 passages in 4 documents.")
    assert [it.text for it in lines.statements] == [
        "Handbook: “Leave” and “Expenses”.",
        "Meeting.",
        "contract.txt begins “SERVICES AGREEMENT”",
        "sales.csv: a table of “Region” and “Revenue”.",
    ]


def test_a_company_is_credited_only_with_a_real_share_of_a_theme():
    read = passages()[:24]
    topic = Topic(["fuel"], [Quote("Fuel rose.", read[0])], read, 1)
    lead, theme, _ = lay_out([topic], read, 24, "").draft
    said = [it.text for it in lead.statements]
    assert said == ["The main theme in 2 documents: fuel.", "Little or none of this is from Borealis."]
    assert "Acme" in theme.heading and "Borealis" not in theme.heading
