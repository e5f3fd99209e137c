"""A figure that a filing tags in XBRL, where the question names exactly its concept, its members and its period."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.search.answer_types import asks_for_cause
from tidegraph.search.named_documents import Named
from tidegraph.search.passages.indexes import Lookup
from tidegraph.search.periods import Period, agrees, in_document, length_between
from tidegraph.search.quoting.glossary import entries, is_reporting, roots
from tidegraph.search.quoting.needs import Asked, Need
from tidegraph.search.quoting.table_rows import table_rows
from tidegraph.store.search.facts import TaggedFact, concepts_in, facts_of
from tidegraph.text.passages import IndexedPassage

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z])")
# These members say how a segment's figure is presented, and not which it is.
_PRESENTATION = {"OperatingSegmentsMember"}
_SCALES = {3: " thousand", 6: " million", 9: " billion", 12: " trillion"}


@dataclass(frozen=True)
class Tagged:
    fact: TaggedFact
    passage: IndexedPassage
    part: str
    """The question's words for its members, such as a segment."""

    def draft(self) -> list[Paragraph]:
        fact, cites = self.fact, [self.passage.id]
        at = len(self.passage.text) - fact.from_end
        row = next((it for start, it in table_rows(self.passage.text).items() if start <= at < it.end), None)
        tag = fact.concept.removeprefix("us-gaap:")
        name = next((it.names[0] for it in entries().values() if tag in it.tags), _spelled(fact.concept).lower())
        whose = ", ".join(filter(None, [self.passage.author, self.part]))
        when = f"from {fact.start} to {fact.end}" if fact.start else f"on {fact.end}"
        text = f"{whose}, {name}: {_amount(fact)}, {when}, tagged in XBRL as {tag}."
        return [
            Paragraph(statements=[Statement(text=text, cites=cites)]),
            *([Paragraph(statements=[row.statement(cites)])] if row else []),
        ]


async def find_tagged(lookup: Lookup, named: Named, asked: Asked) -> Tagged | None:
    if len(named.authors) != 1 or len(asked.period.years) != 1 or asks_for_cause(asked.core):
        return None
    left_over = _concepts_asked(asked, await concepts_in(lookup.index, named.documents))
    facts = await facts_of(lookup.index, named.documents, list(left_over)) if left_over else []
    # "I mean services only", in a sentence of its own, may name a member.
    members = {root for it in facts for member in _members(it) for root in roots(_spelled(member))}
    if any(not hint.entry and hint.met(members) for hint in asked.hints):
        return None
    if not (fact := _fact_asked(asked, left_over, facts)):
        return None
    part = " ".join(need.written for need in left_over[fact.concept])
    return next((Tagged(fact, passage, part) for passage in await lookup.load([fact.passage])), None)


def _concepts_asked(asked: Asked, concepts: Sequence[str]) -> dict[str, list[Need]]:
    """Return the concepts that the question names, the widest first, each with the words that are then left over."""
    if len(lines := asked.entries("line")) > 1:
        return {}
    found = {}
    for tag in lines[0].tags if lines else ():
        if f"us-gaap:{tag}" in concepts:
            found[f"us-gaap:{tag}"] = [need for need in asked.needs if need.entry != lines[0]]
    said = {root for need in asked.needs for root in need.phrase}
    for concept in concepts:
        if (own := {root for root in roots(_spelled(concept)) if not is_reporting(root)}) and own <= said:
            found.setdefault(concept, [need for need in asked.needs if not own.issuperset(need.phrase)])
    return found


def _fact_asked(asked: Asked, left_over: dict[str, list[Need]], facts: Sequence[TaggedFact]) -> TaggedFact | None:
    """Return the newest filing's, at its most exact. None if facts that fit equally well disagree."""
    for concept, rest in left_over.items():
        fitting = [it for it in facts if it.concept == concept and _is_of(rest, it) and _is_when(asked.period, it)]
        if fitting:
            newest = max(it.filed for it in fitting)
            own = sorted((it for it in fitting if it.filed == newest), key=lambda it: -_decimals(it))
            close = all(abs(it.value - own[0].value) <= Decimal(10) ** -_decimals(it) for it in own)
            return own[0] if close and len({(it.start, it.end, it.unit) for it in own}) == 1 else None
    return None


def _is_of(rest: Sequence[Need], fact: TaggedFact) -> bool:
    """The words that are left spell its members, and nothing else. "IPhoneMember" does not say where words end."""
    segment = roots("segment")
    asked = "".join(need.written for need in rest if need.phrase != segment)
    members = [_spelled(member) for member in _members(fact)]
    said = {root for member in members for root in roots(member)} - set(segment)
    return _letters(asked) == _letters("".join(members)) or said == {it for need in rest for it in need.phrase} - set(
        segment
    )


def _is_when(asked: Period, fact: TaggedFact) -> bool:
    length = length_between(fact.start, fact.end) if fact.start else None
    stated = in_document(Period(frozenset([fact.end.year]), None, length, fact.end), fact.document)
    return bool(fact.document.period_end and agrees(asked, stated))


def _members(fact: TaggedFact) -> list[str]:
    return [member for member in fact.dimensions if member.rpartition(":")[2] not in _PRESENTATION]


def _spelled(name: str) -> str:
    return _CAMEL.sub(" ", name.rpartition(":")[2].removesuffix("Member").removesuffix("Segment"))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _decimals(fact: TaggedFact) -> int:
    """With none stated, it is exact."""
    return 20 if fact.decimals is None else fact.decimals


def _amount(fact: TaggedFact) -> str:
    """Write it in the scale in which it is printed."""
    unit, _, per = (fact.unit or "").partition("/")
    if unit == "pure" and fact.scale == -2:
        return f"{fact.value.scaleb(2):,f}%"
    scale = fact.scale if fact.scale in _SCALES else 0
    shown = abs(fact.value).scaleb(-scale)
    figure = f"{shown.normalize() if scale else shown:,f}{_SCALES.get(scale, '')}"
    amount = f"${figure}" if unit == "USD" else figure if unit in ("pure", "") else f"{figure} {unit}"
    return f"{'−' if fact.value < 0 else ''}{amount}{' per ' + per.removesuffix('s') if per else ''}"
