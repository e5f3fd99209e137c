"""Global search's reduce: the best points of all batches, as a brief."""

from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from tidegraph.answers.evidence import Brief, Paragraph, Statement
from tidegraph.answers.points import Mapped, Point
from tidegraph.answers.tracing import traced_reports
from tidegraph.llm.tokens import TokenCounter, take_within
from tidegraph.schema.answers import GlobalSearchRequest
from tidegraph.schema.communities import Community
from tidegraph.schema.periods import quarter_label
from tidegraph.store.database import Pool
from tidegraph.wording import counted

NO_ANSWER = "The data holds no answer to this question: no community report bears on it."
_GUIDANCE = "The notes are points drawn from community reports, the most helpful first. Merge them, and drop repeats."
_NO_COLLUSION = "Filings show what managers held and traded, not why: moving together is no proof of acting together."
_CITATION_TOKENS = 16
_DRAFT_REPORTS, _DRAFT_POINTS = 6, 3
_MOST_UNVERIFIED = 100


def best_points(mapped: Iterable[Mapped], budget: int, counter: TokenCounter) -> list[Point]:
    """Drop the zeros, sort, and keep the best that fit. Points with the same words become one."""
    scored = (point for batch in mapped for point in batch.points if point.score > 0)
    merged: dict[str, Point] = {}
    for point in sorted(scored, key=lambda point: -point.score):
        first = merged.get(point.text, point)
        merged[point.text] = first.model_copy(update={"cites": list(dict.fromkeys(first.cites + point.cites))[:5]})
    return take_within(merged.values(), lambda point: counter.count(point.text) + _CITATION_TOKENS, budget)


async def reduce_points(
    pool: Pool,
    request: GlobalSearchRequest,
    reports: Sequence[Community],
    documents: Sequence[UUID] | None,
    mapped: Sequence[Mapped],
    unread: int,
    counter: TokenCounter,
) -> Brief:
    """Return the brief for the best points. `unread` counts the batches that gave no result."""
    points = best_points(mapped, request.reduce_tokens, counter)
    by_id = {str(community.community_id): community for community in reports}
    cited_for: dict[str, str] = {}
    for point in points:
        for key in point.cites:
            cited_for.setdefault(key, point.text)
    cited = [(by_id[key], text) for key, text in cited_for.items()]
    on_ownership = any(community.basis != "entities" for community, _ in cited)
    caveats = [_NO_COLLUSION] * on_ownership
    if unread:
        caveats.append(
            f"{unread:,} of {counted(unread + len(mapped), 'batch', 'batches')} of reports could not be read."
        )
    if points:
        draft = _draft(points, by_id)
    else:
        draft = [_paragraph("No answer was found, but the search was not complete." if unread else NO_ANSWER)]
    return Brief(
        question=request.question,
        method="global",
        options=request,
        draft=[*draft, _paragraph(*caveats)],
        notes=[Statement(text=point.text, cites=point.cites) for point in points],
        background=await traced_reports(pool, request.collection, cited, documents),
        guidance=" ".join([_GUIDANCE, *caveats]),
        budget=request.reduce_tokens,
        check_figures=on_ownership,
        unverified=[item for batch in mapped for item in batch.unverified][:_MOST_UNVERIFIED],
        complete=not unread,
    )


def _draft(points: Sequence[Point], reports: Mapping[str, Community]) -> list[Paragraph]:
    """Lay the best points out by rule, under the reports that they come from."""
    by_report: dict[str, list[Point]] = {}
    for point in points:
        by_report.setdefault(point.cites[0], []).append(point)
    shown = [(reports[key], found[:_DRAFT_POINTS]) for key, found in by_report.items()][:_DRAFT_REPORTS]
    paragraphs = [
        Paragraph(
            heading=community.report.title if community.report else community.title,
            # One citation closes the paragraph, since all of it comes from one report.
            statements=[Statement(text=" ".join(map(_sentence, found)), cites=found[0].cites)],
        )
        for community, found in shown
    ]
    when = next((f" ({quarter_label(community.period)})" for community, _ in shown if community.period), "")
    which = "The most relevant" if len(shown) == 1 else f"The {len(shown)} most relevant"
    lead = f"{which} of {counted(len(reports), 'community report')}{when}:"
    return [_paragraph(lead), *paragraphs]


def _sentence(point: Point) -> str:
    return point.text if point.text.rstrip("\"'”’)").endswith((".", "!", "?", "…", "。")) else f"{point.text}."


def _paragraph(*sentences: str) -> Paragraph:
    return Paragraph(statements=[Statement(text=text) for text in sentences])
