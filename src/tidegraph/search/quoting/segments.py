"""The stretches of a company's document that speak of one segment, where "our revenue fell" is not the company's."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from tidegraph.documents.content import Block, Content
from tidegraph.search.quoting.glossary import Phrase, bare, line_labelled, phrases_in, roots
from tidegraph.text.tables import cells_of, is_rule
from tidegraph.text.terms import words

(_SEGMENT,) = roots("segment")
_REVENUE = "revenue"


@dataclass(frozen=True)
class Segment:
    heading: str
    start: int
    end: int
    series: int
    """Where the first begins of those that follow one another."""

    @property
    def name(self) -> Phrase:
        return _name(self.heading)


def find_segments(content: Content) -> list[Segment]:
    """Segments follow one another, under headings that say "X Segment" or that a table breaks revenue down by."""
    headings = content.headings
    names = {_name(it.title) for it in headings if words(it.title)[-1:] == ["segment"]}
    for above, block in pairwise(content.blocks):
        if block.kind == "table":
            names.update(_revenue_by(content.text, block, above))
    opening = [n for n, it in enumerate(headings) if _name(it.title) in names - {()}]
    between = [[bare(it.title) for it in headings[n + 1 : m]] for n, m in pairwise([*opening, len(headings)])]
    starts = [*(it.start for it in headings), len(content.text)]
    found: list[Segment] = []
    for place, n in enumerate(opening):
        beside = [other for other in (place - 1, place + 1) if 0 <= other < len(opening)]
        theirs = {title for other in beside if between[other][:1] == between[place][:1] for title in between[other]}
        own = _own_headings(between[place], theirs, is_last=place + 1 not in beside)
        series = found[-1].series if found and found[-1].end == starts[n] else starts[n]
        found.append(Segment(headings[n].title, starts[n], starts[n + 1 + own], series))
    sizes = Counter(it.series for it in found)
    return [it for it in found if sizes[it.series] > 1]


def _own_headings(following: Sequence[Phrase], theirs: Set[Phrase], *, is_last: bool) -> int:
    """Count the headings that are a segment's: those that the segments beside it have too, such as "Revenues".

    Their levels would not tell, since a filing often sets them all alike.
    """
    shared = [title in theirs for title in following]
    return len(shared) if 2 * sum(shared) > len(shared) and not is_last else [*shared, False].index(False)


def _name(heading: str) -> Phrase:
    said = bare(heading)
    return said[:-1] if said[-1:] == (_SEGMENT,) else said


def _revenue_by(text: str, table: Block, above: Block) -> Iterator[Phrase]:
    """Yield the labels of the rows that revenue is broken down by: those above its total, or under its name."""
    head = f"{above.title} {text[table.start : table.body]}"
    rows = [cells_of(line) for line in text[table.body : table.end].splitlines() if not is_rule(line)]
    labels = [(cells[0], line_labelled(cells[0]), any(cells[1:])) for cells in rows if cells]
    is_revenue = any(entry and entry.key == _REVENUE for _, entry in phrases_in(roots(head)))
    parts: list[Phrase] = []
    for label, line, has_figures in labels:
        if not line:
            parts.append(_name(label))
            continue
        if is_revenue or (line == _REVENUE and has_figures):
            yield from parts
        parts, is_revenue = [], line == _REVENUE and not has_figures
    if is_revenue:
        yield from parts
