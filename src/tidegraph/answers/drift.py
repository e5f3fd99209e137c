"""DRIFT search: read the reports, ask follow-up questions of the graph, and merge what they find."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from pydantic import BaseModel, Field

from tidegraph.answers.citations import to_statement
from tidegraph.answers.evidence import Numbering, Paragraph, Statement
from tidegraph.answers.points import Mapped, Point, best_points
from tidegraph.answers.relevance import find_focus, points_by_rule
from tidegraph.answers.terms import terms
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence, Unverified
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community

REPORTS = 5
FOLLOW_UPS = 4
STEP_TOKENS = 6000
FINDINGS_TOKENS = 5000
_LONGEST_FOLLOW_UP = 400
_DRAFTED = 3


class Finding(BaseModel):
    text: str
    score: int = Field(ge=0, le=100)


class Explored(BaseModel):
    findings: list[Finding]
    follow_ups: list[str]


EXPLORE = Prompt("tidegraph.answers", "explore", Explored, max_reply_tokens=1200, typical_reply_tokens=350)


class Lead(Frozen):
    """What one step found, and what it would ask next."""

    question: str
    points: list[Point] = []
    evidence: list[Evidence] = []
    follow_ups: list[str] = []
    unverified: list[Unverified] = []


def choose_reports(question: str, near: Sequence[Community], others: Sequence[Community]) -> list[Community]:
    """Return the reports to start from: by turns, those around the question's entities and those with its words."""
    focus = find_focus(question, others)
    scores = [max((point.score for point in points_by_rule(focus, report)), default=0) for report in others]
    worded = [report for score, report in sorted(zip(scores, others, strict=True), key=lambda it: -it[0]) if score]
    turns = (report for turn in zip_longest(near, worded) for report in turn if report)
    return list({report.community_id: report for report in turns}.values())[:REPORTS]


def lead_by_rule(question: str, reports: Sequence[Community], evidence: list[Evidence]) -> Lead:
    """Take each report's best point, and ask the question again of each report's leading entity."""
    focus, asked = find_focus(question, reports), set(terms(question))
    points, follow_ups = [], []
    for community in reports:
        points += sorted(points_by_rule(focus, community), key=lambda point: -point.score)[:1]
        names = [member.name for member in community.profile.top_members if not asked.issuperset(terms(member.name))]
        follow_ups += [f"{name}: {question}" for name in names[:1]]
    return Lead(question=question, points=points, evidence=evidence, follow_ups=follow_ups[:FOLLOW_UPS])


def explore_call(question: str, follow_up: str, evidence: Sequence[Evidence]) -> Call[Explored]:
    sections = {"evidence": Numbering(evidence).show(), "question": question, "follow_up": follow_up}
    return EXPLORE.call(sections, follow_ups=FOLLOW_UPS)


def read_lead(question: str, reply: Explored, evidence: Sequence[Evidence]) -> Lead:
    """Turn a reply's numbers into ids. A finding that rests on nothing that the model was shown is left out."""
    numbering, points, unverified = Numbering(evidence), [], []
    for finding in reply.findings:
        statement, failed = to_statement(finding.text, numbering)
        unverified += failed
        if finding.score and statement.cites:
            points.append(Point(text=statement.text, cites=statement.cites, score=finding.score))
        elif finding.score and statement.text:
            unverified.append(Unverified(kind="claim", text=statement.text, reason="It cited nothing, so it was left out."))
    cited = {key for point in points for key in point.cites}
    return Lead(
        question=question,
        points=points,
        evidence=[item for item in evidence if item.id in cited],
        follow_ups=[text.strip()[:_LONGEST_FOLLOW_UP] for text in reply.follow_ups[:FOLLOW_UPS] if terms(text)],
        unverified=unverified,
    )


def next_questions(leads: Sequence[Lead], asked: Iterable[str], limit: int) -> list[str]:
    """Return new follow-ups, by turns from each lead, the most fruitful lead first."""
    seen = {frozenset(terms(question)) for question in asked}
    fruitful = sorted(leads, key=lambda lead: -max((point.score for point in lead.points), default=0))
    questions = []
    for turn in zip_longest(*(lead.follow_ups for lead in fruitful)):
        for question in filter(None, turn):
            if (key := frozenset(terms(question))) not in seen:
                seen.add(key)
                questions.append(question)
    return questions[:limit]


def merge_findings(leads: Sequence[Lead], counter: TokenCounter) -> list[Statement]:
    points = best_points((Mapped(points=lead.points) for lead in leads), FINDINGS_TOKENS, counter)
    return [Statement(text=point.text, cites=point.cites) for point in points]


def draft_leads(leads: Sequence[Lead], said: Iterable[Paragraph]) -> list[Paragraph]:
    """Lay out what the reports and the follow-ups add to the paragraphs `said`."""
    seen = {statement.text for paragraph in said for statement in paragraph.statements}
    paragraphs = []
    for heading, group, each in (("From the reports", leads[:1], _DRAFTED), ("Looking closer", leads[1:], 1)):
        statements = []
        for lead in group:
            fresh = {point.text: point for point in lead.points if point.text not in seen}
            for point in list(fresh.values())[:each]:
                statements.append(Statement(text=point.text, cites=point.cites))
                seen.add(point.text)
        if statements:
            paragraphs.append(Paragraph(heading=heading, statements=statements, bullets=True))
    return paragraphs
