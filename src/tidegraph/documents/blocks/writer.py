"""What every reader writes to: blocks in reading order go in, and a `Content` comes out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tidegraph.documents.blocks.grids import Cell, Grid, grids
from tidegraph.documents.blocks.marks import lift_anchors, settle_marks, unmarked
from tidegraph.documents.content import Block, Content, Kind, PageStart, heading_text, one_line, storable
from tidegraph.text.tables import RULE, table_line


@dataclass
class _Written:
    kind: Kind
    level: int
    parts: list[tuple[int, str]] = field(default_factory=list)
    """Its text, by page."""
    head: str = ""


class ContentWriter:
    """Pass superscripts through `marks.raised`, and leave out struck and hidden text with `leave_out`."""

    def __init__(self) -> None:
        self.page = 1
        self.anchors: dict[int, int] = {}
        """The offset of each `marks.anchor`, once `content` has been called."""
        self._paged = False
        self._blocks: list[_Written] = []
        self._scanned: set[int] = set()
        self._left_out = Counter[str]()

    def heading(self, text: str, level: int = 1) -> None:
        self._add("heading", one_line(text), level)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text)

    def item(self, marker: str, text: str, level: int = 1) -> None:
        """`marker` is the number or bullet as the reader of the page sees it."""
        self._add("item", f"{marker} {text.strip()}" if text.strip() else "", level)

    def note(self, text: str) -> None:
        self._add("note", text)

    def code(self, text: str) -> None:
        """Text whose lines and spaces matter."""
        if text := storable(text).rstrip():
            indent = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
            self._blocks.append(_Written("code", 0, [(self.page, indent + text.lstrip())]))

    def table(self, rows: Iterable[Sequence[Cell]], caption: str = "") -> None:
        for grid in grids(rows):
            self.grid(grid, caption)

    def grid(self, grid: Grid, caption: str = "") -> None:
        above = [line for line in (one_line(caption), *grid.caption.splitlines()) if line]
        if max(map(len, [grid.headings, *grid.rows])) == 1 or not grid.rows:
            for line in (*above, *(" ".join(filter(None, row)) for row in (grid.headings, *grid.rows))):
                self.paragraph(line)
            return
        above += [table_line(grid.headings), table_line([RULE] * len(grid.headings))] if grid.headings else []
        self._add("table", "\n".join(map(table_line, grid.rows)))
        self._blocks[-1].head = storable("".join(f"{line}\n" for line in above))

    def go_on(self, text: str, *, drop: int = 0) -> None:
        """Add to the last block that is no note, in place of its last `drop` characters. `text` has its own space."""
        parts = next(block for block in reversed(self._blocks) if block.kind != "note").parts
        page, last = parts[-1]
        parts[-1:] = [(page, last[: len(last) - drop]), (self.page, storable(text).rstrip())]

    def page_break(self) -> None:
        """Start the next page, unless this one is blank."""
        if self._blocks and self._blocks[-1].parts[-1][0] == self.page:
            self.page += 1

    def turn_to(self, page: int, *, scanned: bool = False) -> None:
        """For a file that numbers its pages."""
        self.page, self._paged = page, True
        self._scanned.update([page] if scanned else [])

    def leave_out(self, what: str) -> None:
        """Name what is not read, such as "struck text". Repeats are counted."""
        self._left_out[what] += 1

    def content(self) -> Content:
        given = (text for block in self._blocks for text in (block.head, *(text for _, text in block.parts)))
        settled = iter(settle_marks(given))
        pieces: list[str] = []
        blocks, pages, offset = [], list[PageStart](), 0
        for block in self._blocks:
            start, head = offset, lift_anchors(next(settled), offset, self.anchors)
            for n, (page, _) in enumerate(block.parts):
                above = "" if n else head
                text = above + lift_anchors(next(settled), offset + len(above), self.anchors)
                if not pages or pages[-1].page != page:
                    pages.append(PageStart(offset + len(text) - len(text.lstrip()), page))
                pieces.append(text)
                offset += len(text)
            title = heading_text(unmarked(block.parts[0][1])) if block.kind == "heading" else ""
            body = start + len(head) if block.kind == "table" else 0
            blocks.append(Block(block.kind, start, offset, block.level, title, body))
            pieces.append("\n\n")
            offset += 2
        left_out = [what if count == 1 else f"{what} ({count:,} times)" for what, count in self._left_out.items()]
        paged = self._paged or len(pages) > 1
        return Content("".join(pieces[:-1]), blocks, pages if paged else [], frozenset(self._scanned), left_out)

    def _add(self, kind: Kind, text: str, level: int = 0) -> None:
        if text := storable(text).strip():
            self._blocks.append(_Written(kind, level, [(self.page, text)]))
