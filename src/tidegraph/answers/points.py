"""Map and reduce for global search: reports in batches, scored points out, and the best points into a brief."""

import random
from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel, Field

from tidegraph.answers.citations import to_statement
from tidegraph.answers.evidence import Numbering, Paragraph, Statement, evidence_tokens, fit
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.tokens import TokenCounter, pack, take_within
from tidegraph.schema.answers import Evidence, Unverified
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community

NO_ANSWER = "The data holds no answer to this question: no community report bears on it."
_CITATION_TOKENS = 16
_DRAFT_REPORTS = 8
_DRAFT_POINTS = 4


class Point(Statement):
    score: float


class Mapped(Frozen):
    """What one batch gave."""

    points: list[Point] = []
    unverified: list[Unverified] = []


class MapPoint(BaseModel):
    text: str
    reports: list[int]
    score: int = Field(ge=0, le=100)


class MapReply(BaseModel):
    points: list[MapPoint]


MAP = Prompt("tidegraph.answers", "map_reports", MapReply, max_reply_tokens=2000, typical_reply_tokens=450)


def report_line(community: Community) -> Evidence:
    """Return a community's report as a model reads it."""
    report = community.report
    assert report
    body = report.text.removeprefix(report.title).strip()
    return Evidence(
        type="Reports", id=str(community.community_id), title=report.title, text=body, dated=community.period
    )


def batch_reports(reports: Iterable[Evidence], seed: int, budget: int, counter: TokenCounter) -> list[list[Evidence]]:
    """Shuffle and pack. The order comes from what reports say, so equal collections send equal requests."""
    shuffled = sorted(reports, key=lambda report: (report.title, report.text))
    random.Random(seed).shuffle(shuffled)
    sized = [(report, evidence_tokens(report, counter)) for report in shuffled]
    batches = pack(sized, lambda pair: pair[1], budget)
    return [
        (fit([batch[0][0]], budget, counter) if batch[0][1] > budget else None) or [report for report, _ in batch]
        for batch in batches
    ]


def map_call(question: str, reports: Sequence[Evidence]) -> Call[MapReply]:
    return MAP.call({"reports": Numbering(reports).show(), "question": question})


def read_points(reply: MapReply, reports: Sequence[Evidence]) -> Mapped:
    """Turn a reply's numbers into ids. A point that rests on no report that the model was shown is left out."""
    numbering, points, unverified = Numbering(reports), [], []
    for point in reply.points:
        if not (point.score and point.text.strip()):
            continue
        cited = f"{point.text} [Data: Reports ({', '.join(map(str, point.reports))})]"
        statement, failed = to_statement(cited, numbering)
        unverified += failed
        if statement.cites:
            points.append(Point(text=statement.text, cites=statement.cites, score=point.score))
        else:
            unverified.append(
                Unverified(kind="claim", text=statement.text, reason="It cited no report, so it was left out.")
            )
    return Mapped(points=points, unverified=unverified)


def best_points(mapped: Iterable[Mapped], budget: int, counter: TokenCounter) -> list[Point]:
    """Drop the zeros, sort, and keep the best that fit. Points with the same words become one."""
    merged: dict[str, Point] = {}
    for point in sorted(
        (point for batch in mapped for point in batch.points if point.score > 0), key=lambda p: -p.score
    ):
        first = merged.get(point.text, point)
        merged[point.text] = first.model_copy(update={"cites": list(dict.fromkeys(first.cites + point.cites))})
    return take_within(merged.values(), lambda point: counter.count(point.text) + _CITATION_TOKENS, budget)


def draft_from(points: Sequence[Point], titles: Mapping[str, str], lead: str) -> list[Paragraph]:
    """Lay the best points out by rule, under the reports that they come from."""
    by_report: dict[str, list[Statement]] = {}
    for point in points:
        by_report.setdefault(point.cites[0], []).append(Statement(text=point.text, cites=point.cites))
    shown = list(by_report.items())[:_DRAFT_REPORTS]
    paragraphs = [Paragraph(heading=titles[key], statements=found[:_DRAFT_POINTS]) for key, found in shown]
    return [Paragraph(statements=[Statement(text=lead, cites=[key for key, _ in shown])]), *paragraphs]
