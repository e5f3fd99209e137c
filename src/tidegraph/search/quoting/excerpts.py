"""A passage as the things that can be quoted from it: its sentences, list items and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tidegraph.documents.blocks.leads import REPEATED_UNIT
from tidegraph.evidence.briefs import Statement
from tidegraph.schema.answers import Evidence
from tidegraph.search.quoting.glossary import Phrase, bare, roots
from tidegraph.search.quoting.table_rows import TableRow, table_rows
from tidegraph.text.sentences import sentences

# Characters. A longer sentence comes in parts.
_LONGEST = 480
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:$|[.;:,](?=\s))|\S.{{0,{_LONGEST}}}(?=\s)|\S{{1,{_LONGEST}}}", re.DOTALL)
# A line of Markdown that stands alone, with what a quote leaves out of it: a heading, a table's row or a list's item.
_BLOCK = re.compile(
    r"^[ \t]*(?:(?:```|~~~).*|[-=|:+*_ \t]{3,}$|#{1,6}[ \t]+(?P<heading>.*)|(?P<row>\|.*)"
    r"|(?:[-*+•]|\d{1,2}[.)])[ \t]+(?P<item>.*(?:\n[ \t]*[^\W\dA-Z].*)*))",
    re.MULTILINE,
)
_BREAK = re.compile(r"\n[^\S\n]*\n|\f")
_QUOTATION_MARKS = "\"'“”‘’«»「」"


@dataclass(frozen=True, eq=False)
class Excerpt:
    passage: Evidence
    start: int
    end: int
    run: int
    """Those of one run may be quoted together: a paragraph, a dialogue, a list's item."""
    row: TableRow | None = None

    @cached_property
    def text(self) -> str:
        return " ".join(self.passage.text[self.start : self.end].split())

    @cached_property
    def said(self) -> frozenset[str]:
        return frozenset(roots(f"{self.row.sums} {self.text}" if self.row else self.text))

    @cached_property
    def size(self) -> int:
        """In words."""
        return len(self.text.split())

    @property
    def label(self) -> Phrase | None:
        """The roots of its label, if it is a row."""
        return bare(self.row.label) if self.row else None

    @property
    def is_figures(self) -> bool:
        """A row of figures is read by its label and its columns. Any other is read as a sentence."""
        return bool(self.row and self.row.figures)


def excerpts_of(passage: Evidence) -> list[Excerpt]:
    rows = table_rows(passage.text)
    return [
        Excerpt(passage, start, end, n, rows.get(start))
        for n, run in enumerate(_runs(passage.text))
        for start, end in run
    ]


def around(excerpts: Sequence[Excerpt], at: int, size: int) -> range:
    """Return the places of a passage's excerpt and its neighbours, up to `size` words. Figures end a stretch."""
    first, last, used = at, at, excerpts[at].size
    while not excerpts[at].is_figures:
        sides = (first - 1, last + 1) if at - first <= last - at else (last + 1, first - 1)
        near = (n for n in sides if 0 <= n < len(excerpts) and not excerpts[n].is_figures)
        if (added := next((n for n in near if used + excerpts[n].size <= size), None)) is None:
            break
        first, last, used = min(first, added), max(last, added), used + excerpts[added].size
    return range(first, last + 1)


def quotation(run: Sequence[Excerpt]) -> Statement:
    """Quote excerpts that follow one another, marked where that starts or stops inside a sentence."""
    first, end, whole = run[0], run[-1].end, run[0].passage.text
    if first.row:
        return first.row.statement([first.passage.id])
    quote = " ".join(whole[first.start : end].split())
    before = whole[: first.start]
    opens = quote[0].islower() and re.search(r"[\w,;:.][^\S\n]*\n?[^\S\n]*\Z", before[-_LONGEST:])
    ends_block = any(last == end for _, last in _blocks(whole)) or _BREAK.search(whole, end - 2, end)
    stops = whole[end:].strip() and (quote[-1] in ",;:" or (quote[-1].isalnum() and not ends_block))
    return Statement(text=f"“{'…' if opens else ''}{quote}{' …' if stops else ''}”", cites=[first.passage.id])


@lru_cache(maxsize=512)
def _runs(text: str) -> list[list[tuple[int, int]]]:
    """Return the sentences in runs that one quote may span: a paragraph, a dialogue, a list's item, a table's row."""
    runs: list[list[tuple[int, int]]] = []
    for first, last in _blocks(text):
        if first < last and (row := table_rows(text).get(first)):
            runs += [] if row.is_heading else [[(first, last)]]
            continue
        block, stop = text[first:last], 0
        for start, end in (piece.span() for span in sentences(block) for piece in _PIECE.finditer(block, *span)):
            goes_on = stop and (
                not _BREAK.search(block, stop, start) or block[start] in _QUOTATION_MARKS or block[stop - 1] in ":,-"
            )
            if not goes_on:
                runs.append([])
            runs[-1].append((first + start, first + end))
            stop = start + len(block[start:end].rstrip())
    return runs


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    done = len(text.partition("\n")[0]) if text.startswith(REPEATED_UNIT) else 0
    for line in _BLOCK.finditer(text, done):
        yield done, line.start()
        if line.lastgroup:
            yield line.span(line.lastgroup)
        done = line.end()
    yield done, len(text)
