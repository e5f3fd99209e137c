"""Replies to the prompts of global search and of the answer: the material's own words, with their citations."""

import re

from scripts.stand_in.replies import Asked, Line, replies_to
from tidegraph.answers.layouts import FORMATS, Section, as_text
from tidegraph.answers.reflection import REFLECT, Failed, Reflection
from tidegraph.answers.writing import ANSWER
from tidegraph.evidence.briefs import Numbering, Statement
from tidegraph.evidence.support import Support
from tidegraph.search.reports.mapping import MAP, MapPoint, MapReply
from tidegraph.search.reports.selection import RATE, Rating, Ratings
from tidegraph.search.topics import plain_terms, topic_terms

_QUOTED = 8
_LONGEST_QUOTE = 50
_LAYOUT = re.compile(r"^Follow this layout exactly.*?\n(.*)\nThe tagged sections", re.DOTALL | re.MULTILINE)


@replies_to(ANSWER)
def answer(asked: Asked) -> str:
    notes = [line.removeprefix("- ") for line in asked.sections.get("notes", "").splitlines()[:_QUOTED]]
    lines = asked.evidence("evidence")[:_QUOTED]
    quotes = [f"{_opening(line.text or line.title)} [Data: {line.type} ({line.number})]." for line in lines]
    draft = [Section("", sentences, bullets=False) for sentences in (notes, quotes) if sentences]
    question = asked.sections["question"]
    if layout := _LAYOUT.search(asked.system):
        filling = " ".join((notes + quotes)[:2]).replace('"', "'")
        return re.sub(r"\{\{?\w[\w ]*\}?\}", lambda _: filling, layout[1])
    form = next(
        (it for it in FORMATS.values() if it.instruction and it.instruction in asked.system), FORMATS["default"]
    )
    return as_text(form.lay_out(question, draft))


@replies_to(REFLECT)
def reflect(asked: Asked) -> Reflection:
    """Fail the claims that have a figure or a quotation which the material lacks."""
    material = asked.sections.get("notes", "") + asked.sections.get("evidence", "")
    support = Support(Numbering([]), [Statement(text=material)])
    claims = enumerate(asked.sections.get("claims", "").splitlines(), 1)
    wrong = [number for number, claim in claims if support.check(claim)[1]]
    return Reflection(failed=[Failed(claim=number, reason="The sources give another figure.") for number in wrong])


@replies_to(MAP)
def map_reports(asked: Asked) -> MapReply:
    scored = sorted(_scored(asked), key=lambda pair: -pair[1])[:_QUOTED]
    points = [MapPoint(text=f"{_opening(line.text)}.", reports=[line.number], score=score) for line, score in scored]
    return MapReply(points=points)


@replies_to(RATE)
def rate_reports(asked: Asked) -> Ratings:
    return Ratings(ratings=[Rating(report=line.number, rating=-(-score // 20)) for line, score in _scored(asked)])


def _scored(asked: Asked) -> list[tuple[Line, int]]:
    """Score each report by the share of the question's topic that it has. A question with no topic fits all."""
    topic = set(topic_terms(asked.sections["question"]))
    return [
        (line, 100 * len(topic.intersection(plain_terms(f"{line.title} {line.text}"))) // len(topic) if topic else 50)
        for line in asked.evidence("reports")
    ]


def _opening(text: str) -> str:
    return " ".join(text.split()[:_LONGEST_QUOTE]).rstrip(".")
