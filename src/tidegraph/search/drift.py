"""DRIFT search: read the reports, ask follow-up questions of the graph, and merge what they find."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

from pydantic import BaseModel, Field

from tidegraph.evidence.briefs import Brief, Numbering, Paragraph, Statement, of_ownership
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence, RetrievedPassage, Unverified
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community
from tidegraph.schema.search import DriftRequest
from tidegraph.search.answer_types import topic_of
from tidegraph.search.local import entities_near, reports_near
from tidegraph.search.reports.points import Mapped, Point, checked_points
from tidegraph.search.reports.reducing import best_points
from tidegraph.search.reports.relevance import Focus, find_focus, points_by_rule
from tidegraph.search.retrieval import Searcher, SearchResult
from tidegraph.store.communities import hierarchy
from tidegraph.store.communities.reports import largest_at
from tidegraph.text.sentences import sentences
from tidegraph.text.terms import terms

# The first step reads its reports in one call, and each step may propose a few more questions.
REPORTS = 5
FOLLOW_UPS = 4
# Half a local search's budget for each step, and less than half of the answer's for all their findings.
STEP_TOKENS = 6000
FINDINGS_TOKENS = 5000
# Characters. A model that rambles must not fill the next prompt.
_LONGEST_FOLLOW_UP = 400
# Points that an answer by rule takes from one step: more bury the first.
_DRAFTED = 3
# A shorter sentence, such as "Yes, sir.", may stand in two different quotes.
_DISTINCT_TERMS = 4
# Rules have no way to score a point, so all get the middle of the model's scale.
_MIDDLING = 50
# Of a very large partition, only the largest communities are searched by their words.
_MOST_READ = 400


class Finding(BaseModel):
    text: str
    score: int = Field(ge=0, le=100)


class Explored(BaseModel):
    findings: list[Finding]
    follow_ups: list[str]


EXPLORE = Prompt(__package__, "explore", Explored, max_reply_tokens=1200, typical_reply_tokens=350)


class Lead(Frozen):
    """What one step found, and what it would ask next."""

    points: list[Point] = []
    evidence: list[Evidence] = []
    follow_ups: list[str] = []
    passages: list[RetrievedPassage] = []
    unverified: list[Unverified] = []


def most_steps(request: DriftRequest) -> int:
    """Return how many questions may be explored. The answer takes one call, and `reflect` another."""
    possible = sum(FOLLOW_UPS**level for level in range(request.depth + 1))
    return int(min(request.max_calls - 1 - request.reflect, possible))


async def starting_reports(searcher: Searcher, request: DriftRequest) -> list[Community]:
    """Return, by turns, the reports around the question's passages and the reports that have its words."""
    if request.leaves_out_documents:
        return []
    index, near = searcher.index, []
    partitions = [
        found
        for found in await hierarchy.partitions(index.pool, index.collection)
        if request.basis in (None, found.basis) and request.period in (None, found.period)
    ]
    of_entities = [found for found in partitions if not found.period]
    if of_entities and (retrieval := await searcher.retrieve(request.question, request.top_k, by_graph=False)).relevant:
        near = await reports_near(searcher, (await entities_near(searcher, retrieval))[1], request.community_level)
    others = []
    for partition in (of_entities if near else partitions)[:1]:
        ids = await largest_at(index.pool, partition, request.community_level, index.community, _MOST_READ)
        others = await hierarchy.get_communities(index.pool, index.collection, ids)
    focus = find_focus(request.question, others)
    scores = [max((point.score for point in points_by_rule(focus, report)), default=0) for report in others]
    worded = [report for score, report in sorted(zip(scores, others, strict=True), key=lambda it: -it[0]) if score]
    turns = (report for turn in zip_longest(near, worded) for report in turn if report)
    return list({report.community_id: report for report in turns}.values())[:REPORTS]


def cited_for(question: str, reports: Sequence[Community]) -> list[tuple[Community, str]]:
    """Pair each report with the point that is taken from it by rule, so that its citation leads to those words."""
    focus = find_focus(question, reports)
    return [(report, next((it.text for it in _best_point(focus, report)), question)) for report in reports]


def _best_point(focus: Focus, community: Community) -> list[Point]:
    return sorted(points_by_rule(focus, community), key=lambda point: -point.score)[:1]


def lead_from_reports(question: str, reports: Sequence[Community], evidence: list[Evidence]) -> Lead:
    """By rule: take each report's best point, and put the question again with the report's leading member."""
    focus, asked = find_focus(question, reports), set(terms(question))
    points, follow_ups = [], []
    for community in reports:
        points += _best_point(focus, community)
        names = [member.name for member in community.profile.top_members if not asked.issuperset(terms(member.name))]
        wording = "{name}: {question}" if community.basis == "entities" else "What did {name} buy and sell?"
        follow_ups += [wording.format(name=name, question=question) for name in names[:1]]
    return Lead(points=points, evidence=evidence, follow_ups=follow_ups[:FOLLOW_UPS])


def lead_from_search(found: SearchResult) -> Lead:
    """By rule: take the first things that a local search has to say."""
    said = [statement for paragraph in found.brief.draft for statement in paragraph.statements if statement.cites]
    points = [Point(text=statement.text, cites=statement.cites, score=_MIDDLING) for statement in said[:_DRAFTED]]
    cited = {key for point in points for key in point.cites} - {item.id for item in found.brief.evidence}
    evidence = [*found.brief.evidence, *(item for item in found.brief.background if item.id in cited)]
    return Lead(points=points, evidence=evidence, passages=found.passages)


def explore_call(question: str, follow_up: str, evidence: Sequence[Evidence]) -> Call[Explored]:
    sections = {"evidence": Numbering(evidence).show(), "question": question, "follow_up": follow_up}
    return EXPLORE.call(sections, follow_ups=FOLLOW_UPS)


def read_lead(reply: Explored, evidence: Sequence[Evidence]) -> Lead:
    read = checked_points(((finding.text, finding.score) for finding in reply.findings), evidence)
    cited = {key for point in read.points for key in point.cites}
    return Lead(
        points=read.points,
        evidence=[item for item in evidence if item.id in cited],
        follow_ups=[text.strip()[:_LONGEST_FOLLOW_UP] for text in reply.follow_ups[:FOLLOW_UPS] if terms(text)],
        unverified=read.unverified,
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


def merge(local: Brief, leads: Sequence[Lead], counter: TokenCounter, *, complete: bool) -> Brief:
    """Put the leads' findings, as notes, ahead of a local search for the question itself."""
    points = best_points((Mapped(points=lead.points) for lead in leads), FINDINGS_TOKENS, counter)
    cited = {key for point in points for key in point.cites}
    behind = [item for lead in leads for item in lead.evidence if item.id in cited]
    own = local.draft if local.evidence or not points else []
    on_ownership = of_ownership([*local.evidence, *local.background, *behind])
    # A follow-up by rule adds a name to the question, and often finds only that name.
    asked = {term for token in local.question.split() if token.islower() for term in topic_of(token)}
    needed = asked if local.evidence and not on_ownership else set()
    # Where the question's own evidence holds no answer, what its follow-ups found is about something else.
    more = [] if local.by_rule.outcome != "answered" and local.evidence else _draft(leads, own, needed)
    understanding = local.understanding.model_copy(update={"reading": _with_follow_ups(local.understanding.reading)})
    refusal = local.refusal and local.refusal.model_copy(update={"reading": understanding.reading})
    return local.model_copy(
        update={
            "method": "drift",
            "understanding": understanding,
            "refusal": None if more else refusal,
            "draft": own + more or local.draft,
            "notes": [*local.notes, *(point.as_note() for point in points)],
            "background": [*local.background, *behind],
            "complete": local.complete and complete,
            "unverified": [failed for lead in leads for failed in lead.unverified],
        }
    )


def _with_follow_ups(reading: str) -> str:
    return reading and f"{reading.removesuffix('.')}, with follow-up questions."


def merge_passages(own: Sequence[RetrievedPassage], leads: Sequence[Lead], limit: int) -> list[RetrievedPassage]:
    """Rank the question's own passages with those of its follow-ups, which count for half."""
    halved = (found.model_copy(update={"score": found.score / 2}) for lead in leads for found in lead.passages)
    ranked: dict[str | None, RetrievedPassage] = {}
    for passage in sorted([*own, *halved], key=lambda passage: -passage.score):
        ranked.setdefault(passage.id, passage)
    return list(ranked.values())[:limit]


def _draft(leads: Sequence[Lead], said: Iterable[Paragraph], needed: set[str]) -> list[Paragraph]:
    """Lay out what the reports and the follow-ups add to the paragraphs `said`, if it has one of `needed`."""
    seen = {part for paragraph in said for statement in paragraph.statements for part in _sentences(statement)}
    paragraphs = []
    for heading, group, each in (("From the reports", leads[:1], _DRAFTED), ("Looking closer", leads[1:], 1)):
        statements = []
        for lead in group:
            bearing = (point for point in lead.points if not needed or needed.intersection(terms(point.text)))
            for point in islice((point for point in bearing if seen.isdisjoint(_sentences(point))), each):
                statements.append(Statement(text=point.text, cites=point.cites))
                seen |= _sentences(point)
        if statements:
            paragraphs.append(Paragraph(heading=heading, statements=statements, bullets=True))
    return paragraphs


def _sentences(statement: Statement) -> set[tuple[str, ...]]:
    """Return what tells one quote from another that overlaps it: the terms of each sentence, or of all its text."""
    text = statement.text
    parts = (tuple(terms(text[start:end])) for start, end in sentences(text))
    return {tuple(terms(text)), *(part for part in parts if len(part) >= _DISTINCT_TERMS)}
