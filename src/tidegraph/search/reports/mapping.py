"""Global search's map: reports in shuffled batches, each read by a model or by rule."""

import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from uuid import UUID

from pydantic import BaseModel, Field

from tidegraph.evidence.briefs import Numbering, evidence_tokens, fit
from tidegraph.llm.faults import ContextOverflow
from tidegraph.llm.model import ChatModel
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.tokens import TokenCounter, pack, take_within
from tidegraph.schema.answers import Evidence, GlobalSearchRequest
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community
from tidegraph.schema.errors import ItemFailed
from tidegraph.search.reports import rounds, selection
from tidegraph.search.reports.points import Mapped, checked_points, report_line
from tidegraph.search.reports.relevance import Focus, find_focus, points_by_rule
from tidegraph.search.subjects import Subject
from tidegraph.wording import listed


class MapPoint(BaseModel):
    text: str
    reports: list[int]
    score: int = Field(ge=0, le=100)


class MapReply(BaseModel):
    points: list[MapPoint]


MAP = Prompt(__package__, "map_reports", MapReply, max_reply_tokens=2000, typical_reply_tokens=450)
# The points of one batch, so that those of many fit in the answer's prompt. It is part of the map prompt.
MAP_WORDS = 1000


class ReportBatch(Frozen):
    """Reports for one call. A batch that is read by rule has a `focus` and the whole `communities` too."""

    question: str
    reports: list[Evidence]
    focus: Focus | None = None
    communities: list[Community] = []

    def failed(self, index: int, error: ItemFailed) -> ItemFailed:
        return ItemFailed(f"batch {index + 1} ({listed([repr(it.title[:60]) for it in self.reports], 2)}): {error}")


def rating_batches(request: GlobalSearchRequest, due: Sequence[Community], counter: TokenCounter) -> list[ReportBatch]:
    summaries = map(selection.summary_line, due)
    batches = shuffled_batches(summaries, request.seed, request.batch_tokens, counter, selection.MOST_RATED)
    return [ReportBatch(question=request.question, reports=batch) for batch in batches]


def plan_rounds(
    request: GlobalSearchRequest,
    reports: Sequence[Community],
    subject: Subject,
    sources: Mapping[UUID, str],
    counter: TokenCounter,
) -> tuple[list[list[ReportBatch]], int]:
    """Return a model's rounds of batches, and how many rounds it takes to reach every source of a broad question."""
    ranked = rounds.in_order(reports, subject, sources, counter)
    planned = rounds.in_rounds(ranked, request.read_tokens, counter)
    source_of, reached, due = {it.line.id: it.source for it in ranked}, set[str](), 0
    for number, lines in enumerate(planned if not subject.parts else (), 1):
        if new := {source_of[line.id] for line in lines} - reached:
            reached, due = reached | new, number
    batched = (shuffled_batches(lines, request.seed, request.batch_tokens, counter) for lines in planned)
    return [[ReportBatch(question=request.question, reports=it) for it in batches] for batches in batched], due


def fit_whole(request: GlobalSearchRequest, reports: Sequence[Community], counter: TokenCounter) -> bool:
    """Tell whether a model is to read all the reports, as they are."""
    sizes = accumulate(evidence_tokens(report_line(it), counter) for it in reports)
    return not request.read_tokens or all(size <= request.read_tokens for size in sizes)


def map_batches(
    request: GlobalSearchRequest,
    reports: Sequence[Community],
    relevant: Mapping[str, bool] | None,
    counter: TokenCounter,
) -> list[ReportBatch]:
    """Batch the reports to read. `relevant` has a model's ratings, and is None when there is no model."""
    focus = find_focus(request.question, reports) if relevant is None else None
    if request.dynamic_community_selection:
        if focus:
            relevant = {str(it.community_id): bool(points_by_rule(focus, it)) for it in reports}
        reports = selection.deepest_relevant(reports, relevant or {})
    by_id = {str(community.community_id): community for community in reports}
    return [
        ReportBatch(
            question=request.question, reports=batch, focus=focus, communities=[by_id[it.id] for it in batch if focus]
        )
        for batch in shuffled_batches(map(report_line, reports), request.seed, request.batch_tokens, counter)
    ]


def shuffled_batches(
    reports: Iterable[Evidence], seed: int, budget: int, counter: TokenCounter, most: int = 0
) -> list[list[Evidence]]:
    """Shuffle and pack. The order comes from what reports say, so equal collections send equal requests."""
    shuffled = sorted(reports, key=lambda report: (report.title, report.text))
    random.Random(seed).shuffle(shuffled)
    least = budget // most if most else 0
    batches = pack(shuffled, lambda report: max(evidence_tokens(report, counter), least), budget)
    return [(len(batch) == 1 and fit(batch, budget, counter)) or batch for batch in batches]


async def map_batch(batch: ReportBatch, model: ChatModel | None) -> Mapped | None:
    """Return a batch's points. In a dry run there are none unless the reply is stored."""
    if batch.focus:
        return Mapped(points=[point for it in batch.communities for point in points_by_rule(batch.focus, it)])
    if model is None:
        raise ItemFailed("This worker has no TIDEGRAPH_MODEL, though the one that began the search has.")
    return await _ask(batch.question, batch.reports, model)


def map_call(question: str, reports: Sequence[Evidence]) -> Call[MapReply]:
    return MAP.call({"reports": Numbering(reports).show(), "question": question}, words=f"{MAP_WORDS:,}")


def read_points(reply: MapReply, reports: Sequence[Evidence]) -> Mapped:
    best_first = sorted((it for it in reply.points if it.score and it.text.strip()), key=lambda point: -point.score)
    kept = take_within(best_first, lambda point: len(point.text.split()), MAP_WORDS)
    cited = ((f"[Data: Reports ({', '.join(map(str, it.reports))})] {it.text}", it.score) for it in kept)
    return checked_points(cited, reports)


async def _ask(question: str, reports: Sequence[Evidence], model: ChatModel) -> Mapped | None:
    try:
        reply = await model.ask_or_estimate(map_call(question, reports))
    except ContextOverflow:
        if not (middle := len(reports) // 2):
            raise
        first, second = [await _ask(question, half, model) or Mapped() for half in (reports[:middle], reports[middle:])]
        return Mapped(points=first.points + second.points, unverified=first.unverified + second.unverified)
    return read_points(reply, reports) if reply else None
