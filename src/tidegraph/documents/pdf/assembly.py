"""From pages to one document: a paragraph or a table that a page's end cuts is whole again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tidegraph.documents.blocks.figures import is_amount
from tidegraph.documents.blocks.grids import Grid
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Block, Content, one_line
from tidegraph.documents.pdf.headings import Bookmark, Headings
from tidegraph.documents.pdf.hyphens import Spelling, seam
from tidegraph.documents.pdf.layout import FINISHED
from tidegraph.documents.pdf.page import LINE_END_HYPHEN, Page, Piece
from tidegraph.documents.pdf.running_heads import is_page_number, running_heads
from tidegraph.wording import listed

_NAMED, _NAMED_LETTERS = 3, 50
_SMALL_PRINT = 0.92


def content_of(pages: Sequence[Page], bookmarks: Sequence[Bookmark]) -> Content:
    headings = Headings(pages, bookmarks)
    margins = running_heads(pages, headings.body_size)
    joiner = _Joiner(headings, Spelling(piece.text for page in pages for piece in page.pieces))
    for page in pages:
        joiner.add(page, [piece for piece in page.pieces if piece not in margins[page.number]])
    content = joiner.writer.content()
    left_out = [*content.left_out, *_left_out(pages), *_named([one for own in margins.values() for one in own])]
    return replace(content, blocks=_with_bookmarks(content, bookmarks), left_out=left_out)


class _Joiner:
    def __init__(self, headings: Headings, spelling: Spelling) -> None:
        self.writer, self._headings, self._spelling = ContentWriter(), headings, spelling
        self._last: Piece | None = None
        self._last_page = 0

    def add(self, page: Page, pieces: Sequence[Piece]) -> None:
        self.writer.turn_to(page.number, scanned=page.scanned)
        follows, self._last_page = page.number == self._last_page + 1, page.number if pieces else self._last_page
        for n, piece in enumerate(pieces):
            last = self._last if (follows and not n) or (n and piece.opens_column) else None
            text = self._spelling.mend(piece.text)
            if piece.grid:
                piece = replace(piece, grid=self._table(piece.grid, last.grid if last else None))
            elif self._is_note(piece):
                self.writer.note(text)
                continue
            elif level := self._headings.level(page, piece):
                self.writer.heading(text, level)
                self._last = None
                continue
            elif last and _goes_on(last, piece):
                self._go_on(last.text, text)
            elif piece.kind == "item":
                marker, _, rest = text.partition(" ")
                self.writer.item(*((marker, rest) if rest else ("", marker)))
            else:
                self.writer.paragraph(text)
            self._last = piece

    def _is_note(self, piece: Piece) -> bool:
        is_small = piece.size < _SMALL_PRINT * self._headings.body_size
        return piece.text[0] == "\ufdd0" or (is_small and re.match(r"[*†‡]|\(?\d{1,2}\)? ", piece.text) is not None)

    def _go_on(self, above: str, text: str) -> None:
        drop, between = seam(above, text)
        if between == LINE_END_HYPHEN:
            between = self._spelling.between(re.split(r"[^\w-]", above[-80:-1])[-1], re.split(r"[^\w-]", text)[0])
        self.writer.go_on(between + text, drop=drop * (above[-1] != "\xad"))

    def _table(self, grid: Grid, above: Grid | None) -> Grid:
        """One that opens a page with no headings has those of the table that closed the page before."""
        mend = self._spelling.mend
        grid = Grid([*map(mend, grid.headings)], [[*map(mend, row)] for row in grid.rows], mend(grid.caption))
        if above and above.headings and grid.rows and len(grid.rows[0]) == len(above.headings):
            has_figures = any(is_amount(cell) for row in grid.rows for cell in row)
            if not grid.headings:
                grid = replace(grid, headings=above.headings, caption=above.caption)
            elif not has_figures and not set(grid.headings) & set(above.headings):
                grid = Grid(above.headings, [grid.headings, *grid.rows], above.caption)
        self.writer.grid(grid)
        return grid


def _goes_on(last: Piece, piece: Piece) -> bool:
    if last.grid or piece.kind != "text" or abs(last.size - piece.size) > 0.15 * piece.size:
        return False
    if FINISHED.search(last.text):
        return piece.text[0].islower() and last.fills_line
    return piece.text[0].islower() or last.fills_line or last.text.rpartition(" ")[2].islower()


def _left_out(pages: Sequence[Page]) -> list[str]:
    places: dict[str, list[str]] = {}
    for page in pages:
        for what in page.left_out:
            places.setdefault(what, []).append(str(page.number))
    return [f"{what} (page{'s' * (len(own) > 1)} {listed(own, 6)})" for what, own in places.items()]


def _named(margins: Sequence[Piece]) -> list[str]:
    texts: dict[str, str] = {}
    counts = Counter[str]()
    for text in (one_line(piece.text) for piece in margins if not is_page_number(piece)):
        counts[shape := re.sub(r"\d+", "", text)] += 1
        texts.setdefault(shape, f"“{text[:_NAMED_LETTERS]}”")
    return [f"running heads ({listed([texts[shape] for shape, _ in counts.most_common()], _NAMED)})"] if texts else []


def _with_bookmarks(content: Content, bookmarks: Sequence[Bookmark]) -> list[Block]:
    """A bookmark names the section of a page that shows no heading of its own."""
    starts = {start.page: start.offset for start in reversed(content.pages)}
    ends = dict(zip(sorted(starts.values()), [*sorted(starts.values())[1:], len(content.text)], strict=False))
    headed = [block.start for block in content.headings]
    added = {
        start: Block("heading", start, start, one.level, one.title)
        for one in reversed(bookmarks)
        if (start := starts.get(one.page)) is not None and not any(start <= at < ends[start] for at in headed)
    }
    return sorted([*content.blocks, *added.values()], key=lambda block: (block.start, block.end))
