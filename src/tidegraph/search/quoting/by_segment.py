"""What is said of one segment does not pass for the company's, nor for another segment's."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence

from tidegraph.documents.content import Block, Content
from tidegraph.search.answer_types import CAUSE, asks_for_cause
from tidegraph.search.quoting.features import Candidate
from tidegraph.search.quoting.needs import Asked, Need
from tidegraph.search.quoting.scoring import AS_GOOD, Scored
from tidegraph.search.quoting.segments import find_segments
from tidegraph.store.search.passages import PassageIndex

# Each is read whole, so only those of the best excerpts are.
_DOCUMENTS = 4


async def mark_segments(index: PassageIndex, candidates: Sequence[Candidate]) -> None:
    of_companies = [it.excerpt.passage for it in candidates if it.excerpt.passage.author]
    documents = list(dict.fromkeys(it.document for it in of_companies))[:_DOCUMENTS]
    passages = {it.id for it in of_companies if it.document in documents}
    for text, blocks, ends in await index.documents_of(passages) if passages else ():
        await asyncio.to_thread(mark, candidates, Content(text, [Block(*block) for block in blocks]), ends)


def mark(candidates: Sequence[Candidate], content: Content, ends: Mapping[str, int]) -> None:
    """`ends` has the offsets at which this document's passages end. A passage may open with lines from elsewhere."""
    segments = find_segments(content)
    for candidate in candidates:
        if (passage := candidate.excerpt.passage).id in ends:
            at = ends[passage.id] - len(passage.text) + candidate.excerpt.start
            candidate.segment = next((it for it in segments if it.start <= at < it.end), None)


def of_what_is_asked(scored: Scored, lead: Candidate) -> Candidate:
    """Return the like of the lead in the segment that is named, or with none named, outside any."""
    asked = scored.matching.asked
    if not _is_on_a_figure(asked, lead):
        return lead
    alike = list(_alike(scored, lead))
    nearest = max((lead, *alike), key=lambda it: len(_naming(asked, it)))
    if naming := _naming(asked, nearest):
        return lead if all(need.met(lead.excerpt.said) == 1 for need in naming) else nearest
    if not lead.segment or _is_narrowed(asked):
        return lead
    return next((it for it in alike if not it.segment and it.chance >= AS_GOOD * lead.chance), lead)


def with_other_segments(scored: Scored, lead: Candidate) -> list[Candidate]:
    """Where only segments speak of the company's figure, return what each says, in the document's order."""
    asked = scored.matching.asked
    if not (lead.segment and _is_on_a_figure(asked, lead)) or _naming(asked, lead) or _is_narrowed(asked):
        return [lead]
    found = {lead.segment.start: lead}
    for other in _alike(scored, lead):
        if other.segment and other.segment.series == lead.segment.series and other.chance >= AS_GOOD * lead.chance:
            found.setdefault(other.segment.start, other)
    return [found[start] for start in sorted(found)]


def _is_on_a_figure(asked: Asked, lead: Candidate) -> bool:
    return _has_figure(lead) or bool(asked.entries("line") or asked.entries("measure"))


def _name(candidate: Candidate) -> set[str]:
    return set(candidate.segment.name if candidate.segment else ())


def _naming(asked: Asked, candidate: Candidate) -> list[Need]:
    """Return the question's words that name its segment. "Operating income" does not name "Regional Operations"."""
    return [it for it in asked.met_by(_name(candidate)) if not it.entry or it.entry.kind == "synonym"]


def _is_narrowed(asked: Asked) -> bool:
    """A place or an abbreviation may stand for a segment."""
    return any(not need.entry and (need.is_name or need.written.isupper()) for need in asked.needs)


def _alike(scored: Scored, lead: Candidate) -> Iterator[Candidate]:
    """Yield what else in its document says as much of the question, the likeliest first."""
    asked, own = scored.matching.asked, lead.excerpt
    said = asked.met_by(own.said)
    gives_cause = asks_for_cause(asked.core) and CAUSE.search(own.text)
    for other in scored.candidates:
        excerpt = other.excerpt
        if (
            excerpt.passage.document == own.passage.document
            and (excerpt.label == own.label or (not own.row and other.features.get("label is asked") == 1))
            and all(need.met(excerpt.said | _name(other)) == 1 for need in said)
            and (CAUSE.search(excerpt.text) if gives_cause else _has_figure(other) >= _has_figure(lead))
            and _timing(other) >= _timing(lead)
        ):
            yield other


def _has_figure(candidate: Candidate) -> bool:
    return candidate.excerpt.is_figures or bool(candidate.features["an amount in a filing"])


def _timing(candidate: Candidate) -> float:
    own = candidate.features
    is_of_the_period = own.get("sentence of the period", 0) + own.get("column of the period", 0)
    return is_of_the_period - own.get("sentence of another period", 0)
