"""Cut a document into passages. A table is cut only if it must be, between rows, and each part repeats its headings."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from tidegraph.documents.blocks.leads import Table, tables
from tidegraph.documents.content import Content
from tidegraph.documents.cuts import LONGEST, Span, count_tokens, split
from tidegraph.llm.tokens import TokenCounter
from tidegraph.text.sentences import PARAGRAPH_END, SENTENCE_END
from tidegraph.text.tables import cells_of

_LINE_END = re.compile(r"\n\s*")
_MAY_BE_LABEL = re.compile(r"[|\s]*+(?:total|(?:\\\||[^|])*+[|\s]*$)", re.IGNORECASE)
# The shortest passage that each kind of cut may leave, as a share of the usual size.
_SECTION, _PARAGRAPH, _BESIDE_A_TABLE = 0.5, 0.7, 0.3
_FINER_CUTS = (
    (SENTENCE_END, 0.6),
    (_LINE_END, 0.6),
    (SENTENCE_END, 0.3),
    (re.compile(r"\s+"), 0.6),
    (re.compile(r".{1,4}", re.DOTALL), 0.3),
)
# What a passage repeats of a table takes at most this share of the usual size, and a group's label this many tokens.
_MOST_REPEATED, _GROUP_TOKENS = 0.8, 40
_MOST_LETTERS_A_TOKEN = 8


@dataclass(frozen=True)
class Passage:
    # Its repr, the class's name included, is part of a stored document's fingerprint.
    start: int
    end: int
    text: str
    """The document's text between the two offsets, after what it repeats of a table."""
    tokens: int
    section: str | None = None
    page: int | None = None
    last_page: int | None = None


def cut_passages(content: Content, size: int) -> list[Passage]:
    """Return passages of about `size` tokens that together hold all of the text that is not hidden."""
    return _Cutter(content, size).passages()


class _Cutter:
    def __init__(self, content: Content, size: int) -> None:
        self._content, self._text, self._size = content, content.text, size
        self._headings, self._tables = content.headings, tables(content)
        self._heading_starts = [heading.start for heading in self._headings]
        self._table_starts = [table.start for table in self._tables]
        self._table_ends = [table.block.end for table in self._tables]
        self._page_starts = [start.offset for start in content.pages]
        self._under_heading = {self._next_paragraph(one.start, len(one.title)) for one in self._headings}

    def passages(self) -> list[Passage]:
        spans, edges = list(self._shown()), sorted({*self._table_starts, *self._table_ends})
        for candidates, shortest in (
            (partial(_among, self._heading_starts), _SECTION),
            (partial(self._matches, PARAGRAPH_END), _PARAGRAPH),
            (partial(_among, edges), _BESIDE_A_TABLE),
            (self._sentences_beside_tables, _BESIDE_A_TABLE),
        ):
            spans = self._cut(spans, candidates, shortest, self._is_free)
        spans = self._cut(spans, partial(_among, edges), 0, lambda _: True)
        for shortest in (_SECTION, 0):
            spans = self._cut(spans, partial(self._matches, _LINE_END), shortest, self._is_between_rows)
        for pattern, shortest in _FINER_CUTS:
            spans = self._cut(
                spans, partial(self._matches, pattern), shortest, lambda at: at not in self._under_heading
            )
        return [passage for span in spans if (passage := self._passage(span))]

    def _shown(self) -> Iterator[Span]:
        start = 0
        for block in self._content.blocks:
            if block.kind == "hidden":
                yield start, block.start
                start = block.end
        yield start, len(self._text)

    def _cut(
        self,
        spans: list[Span],
        candidates: Callable[[Span], Iterable[int]],
        shortest: float,
        allowed: Callable[[int], bool],
    ) -> list[Span]:
        return [
            piece
            for span in spans
            for piece in split(self._text, span, filter(allowed, candidates(span)), self._room(span), shortest)
        ]

    def _matches(self, pattern: re.Pattern[str], span: Span) -> Iterator[int]:
        return (match.end() for match in pattern.finditer(self._text, *span))

    def _sentences_beside_tables(self, span: Span) -> Iterable[int]:
        return self._matches(SENTENCE_END, span) if self._tables_in(span) else ()

    def _next_paragraph(self, offset: int, length: int) -> int:
        match = PARAGRAPH_END.search(self._text, offset, offset + 2 * length + 20)
        return match.end() if match else -1

    def _tables_in(self, span: Span) -> list[Table]:
        return self._tables[bisect_right(self._table_ends, span[0]) : bisect_left(self._table_starts, span[1])]

    def _is_free(self, at: int) -> bool:
        return at not in self._under_heading and not self._tables_in((at, at))

    def _is_between_rows(self, at: int) -> bool:
        return any(at > table.block.body for table in self._tables_in((at, at)))

    def _room(self, span: Span) -> float:
        """The usual size, less what a passage from this stretch may have to repeat."""
        if not (found := self._tables_in(span)):
            return self._size
        repeated = count_tokens(self._repeated(span))
        if (
            len(found) == 1
            and span[0] <= found[0].block.body
            and count_tokens(self._text[slice(*span)]) + repeated > self._size * LONGEST
        ):
            repeated = count_tokens(self._head(found[0])) + min(_GROUP_TOKENS, self._size // 10)
        return self._size - min(repeated, self._size * _MOST_REPEATED) / LONGEST

    def _head(self, table: Table) -> str:
        return _lines(table.unit, table.caption, self._above(table, table.block.body))

    def _above(self, table: Table, end: int) -> str:
        """Return no more of a table's opening lines than a passage could repeat."""
        return self._text[table.block.start : min(end, table.block.start + _MOST_LETTERS_A_TOKEN * self._size)]

    def _repeated(self, span: Span) -> str:
        """Return what the tables in this stretch need, and it lacks."""
        found = [table for table in self._tables_in(span) if table.block.start < span[1]]
        if not found:
            return ""
        first = found[0]
        if span[0] > first.block.body:
            lines = _lines(self._head(first), self._group(first, span[0]))
        elif span[0] > first.block.start:
            lines = _lines(first.unit, first.caption, self._above(first, span[0]))
        else:
            lacks_caption = span[0] > first.start or first.start == first.block.start
            lines = _lines(next((table.unit for table in found if table.unit), ""), first.caption * lacks_caption)
        budget = int(self._size * _MOST_REPEATED)
        # The column headings come last, and matter most.
        while count_tokens(lines) > budget and lines.count("\n") > 1:
            lines = lines.partition("\n")[2]
        return lines if count_tokens(lines) <= budget else _lines(TokenCounter().cut(lines, budget - 1))

    def _group(self, table: Table, at: int) -> str:
        """Return the row above `at` that has only a label, such as "Current assets:", unless a total has closed it."""
        for line in reversed(self._text[max(table.block.body, at - 20_000) : self._text.find("\n", at)].splitlines()):
            if not _MAY_BE_LABEL.match(line):
                continue
            label, *others = cells_of(line) or [""]
            if label and not any(others):
                return "" if self._text.startswith(line, at) or count_tokens(line) > _GROUP_TOKENS else line
            if label.lower().startswith("total") and not self._text.startswith(line, at):
                break
        return ""

    def _passage(self, span: Span) -> Passage | None:
        stretch = self._text[span[0] : span[1]]
        if not (own := stretch.strip()):
            return None
        start = span[0] + len(stretch) - len(stretch.lstrip())
        end = start + len(own)
        text = self._repeated((start, end)) + own
        # A passage that straddles a heading belongs to the section that holds its middle.
        above = bisect_right(self._heading_starts, (start + end) // 2)
        first, last = bisect_right(self._page_starts, start), bisect_left(self._page_starts, end)
        pages = [one.page for one in self._content.pages[max(first - 1, 0) : last]]
        section = self._headings[above - 1].title if above else None
        return Passage(
            start, end, text, count_tokens(text), section, min(pages, default=None), max(pages, default=None)
        )


def _among(offsets: Sequence[int], span: Span) -> Sequence[int]:
    return offsets[bisect_right(offsets, span[0]) : bisect_left(offsets, span[1])]


def _lines(*parts: str) -> str:
    return "".join(f"{part.strip()}\n" for part in parts if part.strip())
