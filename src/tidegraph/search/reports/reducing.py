"""Global search's reduce: the best points of all batches, as a brief."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.evidence.briefs import MAX_IDS_IN_LIST, Brief, Paragraph, Statement
from tidegraph.llm.tokens import TokenCounter, take_within
from tidegraph.schema.answers import GlobalSearchRequest, Understanding
from tidegraph.schema.common import Notice
from tidegraph.schema.communities import TEMPLATE, Community, Report
from tidegraph.schema.doubts import FIRST_REPORTED
from tidegraph.schema.periods import quarter_label
from tidegraph.search.readings import NO_ANSWER as NO_ANSWER_AT_ALL
from tidegraph.search.readings import OVERVIEWS, declined, reading, topic_words
from tidegraph.search.reports.points import Mapped, Point
from tidegraph.search.reports.tracing import traced_reports
from tidegraph.search.themes.finding import Themes
from tidegraph.search.topics import topic_terms
from tidegraph.store.database import Pool
from tidegraph.text.sentences import sentences
from tidegraph.text.terms import terms
from tidegraph.wording import counted, listed

NO_ANSWER = "The data holds no answer to this question: no community report bears on it."
_NONE_READ = "The reports that were read hold no answer to this question."
_GUIDANCE = "The notes are points drawn from community reports, the most helpful first. Merge them, and drop repeats."
_NO_COLLUSION = "Filings show what managers held and traded, not why: moving together is no proof of acting together."
_ONLY_DISTINCTIVE = "A report lists only the positions and trades that set its group apart."
_NAMES_ONLY = "With no model, these are names that appear together, and sentences on them, not a reading of the text."
_ON_THEMES = "The notes on recurring topics come from counting the documents' words, and each quotes one passage."
_NOT_ALL = (
    "Only the most relevant reports were read, so do not say that a list is complete, or that something is absent."
)
# Themes get up to one part in three of the answer's prompt.
_THEMES_PART = 3
# What a point's citation adds to it in the prompt.
CITATION_TOKENS = 16
# An answer by rule keeps to about a page: a paragraph for each report, then a few more titles.
_DRAFT_REPORTS, _DRAFT_POINTS, _DRAFT_WORDS = 8, 3, 450
_LEADING, _OTHER_TITLES = 3, 6
_KINDS = {
    "holdings": "institutions that hold similar portfolios",
    "trades": "institutions that made similar trades",
    "entities": "related people, places and things",
}
# A result is a Temporal payload, so its lists are capped.
_MOST_UNVERIFIED = 100


def best_points(mapped: Iterable[Mapped], budget: int, counter: TokenCounter) -> list[Point]:
    """Drop the zeros, sort, and keep the best that fit. Points with the same words become one."""
    scored = (point for batch in mapped for point in batch.points if point.score > 0)
    merged: dict[str, Point] = {}
    for point in sorted(scored, key=lambda point: -point.score):
        first = merged.get(point.text, point)
        merged[point.text] = first.model_copy(
            update={"cites": list(dict.fromkeys(first.cites + point.cites))[:MAX_IDS_IN_LIST]}
        )
    return take_within(merged.values(), lambda point: counter.count(point.text) + CITATION_TOKENS, budget)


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
    by_report: dict[str, list[Point]] = {}
    for point in points:
        for key in point.cites:
            by_report.setdefault(key, []).append(point)
    cited = [(by_id[key], "\n\n".join(it.text for it in found[:_DRAFT_POINTS])) for key, found in by_report.items()]
    on_ownership = any(community.basis != "entities" for community, _ in cited)
    caveats = [_ONLY_DISTINCTIVE, _NO_COLLUSION] * on_ownership
    if unread:
        caveats.append(
            f"{unread:,} of {counted(unread + len(mapped), 'batch', 'batches')} of reports could not be read."
        )
    draft = _draft(points, by_id) if points else []
    apart = [
        Statement(text=f"{finding.summary}. {finding.explanation}", cites=[str(community.community_id)])
        for community, _ in cited[:_LEADING]
        for finding in (community.report.set_apart if community.report else ())
    ]
    if apart:
        in_short = [_set_apart(one, one.report) for one, _ in cited[:_LEADING] if one.report and one.report.set_apart]
        draft.append(Paragraph(heading="Set apart in these groups", statements=in_short, bullets=True))
    if any(it.basis == "entities" and it.report and it.report.generated_by == TEMPLATE for it, _ in cited):
        draft.append(_paragraph(_NAMES_ONLY))
    brief = Brief(
        question=request.question,
        method="global",
        options=request,
        understanding=Understanding(reading=_reading(request, reports)),
        draft=[*draft, _paragraph(*caveats)],
        notes=[*(point.as_note() for point in points), *apart],
        background=await traced_reports(pool, request.collection, cited, documents),
        guidance=" ".join([_GUIDANCE, *caveats]),
        budget=request.reduce_tokens,
        unverified=[item for batch in mapped for item in batch.unverified][:_MOST_UNVERIFIED],
        complete=not unread,
    )
    if points:
        return brief
    if unread:
        return declined(brief, " ".join(["No answer was found, but the search was not complete.", *caveats]))
    overviews = dict.fromkeys(OVERVIEWS[community.basis] for community in reports)
    return declined(brief, NO_ANSWER, [question for question in overviews if question != request.question])


def with_themes(brief: Brief, request: GlobalSearchRequest, themes: Themes, counter: TokenCounter) -> Brief:
    """Put the documents' themes ahead of what the reports gave, or say why there are none."""
    if not themes.draft:
        if not (themes.refusal and brief.refusal and brief.complete):
            return brief
        return declined(brief, f"{NO_ANSWER_AT_ALL} {themes.refusal}", brief.refusal.suggestions)
    room = brief.budget // _THEMES_PART if brief.notes else brief.budget
    notes = take_within(themes.notes, lambda note: counter.count(note.text) + CITATION_TOKENS, room)
    searched = reading(request, "the topics of the documents", themes.words)
    return brief.model_copy(
        update={
            "understanding": Understanding(
                reading=f"{searched} {brief.understanding.reading}" if brief.notes else searched
            ),
            "refusal": None,
            "draft": [*themes.draft, *([] if brief.refusal else brief.draft)],
            "notes": [*notes, *brief.notes],
            "background": [*themes.passages, *brief.background],
            "guidance": f"{brief.guidance} {_ON_THEMES}",
        }
    )


class Extent(NamedTuple):
    """How many reports a model read. Those of a batch that failed are neither `read` nor `left`."""

    read: int
    left: int
    total: int
    stopped_early: bool
    abridged: bool


def with_extent(brief: Brief, request: GlobalSearchRequest, extent: Extent) -> Brief:
    """Say in the reading how much a model read, and warn of what it left."""
    read = (
        f"The model {'would read' if request.dry_run else 'read'} {extent.read:,} of {counted(extent.total, 'report')}"
    )

    in_short = ", in short unless they have the question's words" * extent.abridged
    if extent.left and brief.refusal and brief.complete:
        brief = declined(brief, _NONE_READ, brief.refusal.suggestions)

    def told(understanding: Understanding) -> Understanding:
        return understanding.model_copy(update={"reading": f"{understanding.reading} {read}{in_short}."})

    update = {"understanding": told(brief.understanding), "refusal": brief.refusal and told(brief.refusal)}
    if not extent.left:
        return brief.model_copy(update=update)
    why = "the last ones added nothing" if extent.stopped_early else "it reached its limit on how much is read"
    message = f"{read}, the most relevant first, and left {extent.left:,}: {why}."
    warnings = [*brief.warnings, Notice(code="reports_unread", message=message)]
    return brief.model_copy(update=update | {"warnings": warnings, "guidance": f"{brief.guidance} {_NOT_ALL}"})


def _reading(request: GlobalSearchRequest, reports: Sequence[Community]) -> str:
    topic = set(topic_terms(request.question, on_ownership=any(it.basis != "entities" for it in reports)))
    kinds = " and of ".join(dict.fromkeys(map(_kind, reports)))
    words = [word for word in topic_words(request.question) if topic.intersection(terms(word))]
    return reading(request, f"the reports on groups of {kinds}" if kinds else "the community reports", words)


def _kind(community: Community) -> str:
    return _KINDS[community.basis] + (f" in {quarter_label(community.period)}" if community.period else "")


def _draft(points: Sequence[Point], reports: Mapping[str, Community]) -> list[Paragraph]:
    """Lay the best points out by rule, under the reports that they come from, and name the reports that are left."""
    by_report: dict[str, list[Point]] = {}
    for point in points:
        by_report.setdefault(point.cites[0], []).append(point)
    paragraphs = {key: _on_one(reports[key], found[:_DRAFT_POINTS]) for key, found in by_report.items()}
    lengths = accumulate(sum(len(it.text.split()) for it in one.statements) for one in paragraphs.values())
    count = min(max(sum(length <= _DRAFT_WORDS for length in lengths), 1), _DRAFT_REPORTS)
    shown, others = list(paragraphs)[:count], list(paragraphs)[count : count + _OTHER_TITLES]
    rest = [Statement(text=_title(reports[key]), cites=[key]) for key in others]
    return [
        Paragraph(statements=[_lead([reports[key] for key in shown], reports.values())]),
        *(paragraphs[key] for key in shown),
        Paragraph(heading="Other groups that bear on the question", statements=rest, bullets=True),
    ]


def _on_one(community: Community, points: Sequence[Point]) -> Paragraph:
    """One citation closes it, since all of it comes from one report. Figures on holders are easier read as a list."""
    texts, as_list = [*map(_sentence, points)], community.basis != "entities" and len(points) > 1
    *first, last = texts if as_list else [" ".join(texts)]
    statements = [*(Statement(text=text) for text in first), Statement(text=last, cites=[str(community.community_id)])]
    return Paragraph(heading=_title(community), statements=statements, bullets=as_list)


def _set_apart(community: Community, report: Report) -> Statement:
    """Give the counts, and the largest of the first kind."""
    told = report.set_apart[0].explanation
    # A name may have a full stop in it, so the sentence is taken to end only after its reason.
    reason = max(told.find("doubtful because"), told.find(FIRST_REPORTED))
    example = told[: next((end for _, end in sentences(told) if end > reason), None)].strip()
    first, *rest = (f"{finding.summary}." for finding in report.set_apart)
    return Statement(text=" ".join([first, example, *rest]), cites=[str(community.community_id)])


def _lead(shown: Sequence[Community], searched: Collection[Community]) -> Statement:
    """Say what was searched and what leads, in a sentence that can stand as the whole answer."""
    first = shown[0]
    alike = [community for community in searched if (community.basis, community.period) == (first.basis, first.period)]
    kind = _kind(first)
    leading = [community for community in shown if community in alike][:_LEADING]
    names = "; ".join(map(_short_name, leading))
    text = f"Of {counted(len(alike), 'group')} of {kind}, the most relevant {'are' if leading[1:] else 'is'} {names}"
    return Statement(text=text.removesuffix(".") + ".", cites=[str(it.community_id) for it in leading])


def _short_name(community: Community) -> str:
    largest = [plain_name(name) for name in community.profile.largest]
    members = (largest or [member.name for member in community.profile.top_members])[:2]
    if members and community.report and community.report.generated_by == TEMPLATE:
        return f"the one around {listed(members)}"
    return f"“{_title(community)}”"


def _title(community: Community) -> str:
    return community.report.title if community.report else community.title


def _sentence(point: Point) -> str:
    return point.text if point.text.rstrip("\"'”’)").endswith((".", "!", "?", "…", "。")) else f"{point.text}."


def _paragraph(*sentences: str) -> Paragraph:
    return Paragraph(statements=[Statement(text=text) for text in sentences])
