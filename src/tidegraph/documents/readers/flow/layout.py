"""Tell a table of data from one that only places text on the page, and take the second apart."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tidegraph.documents.blocks.figures import is_amount, is_figure
from tidegraph.documents.blocks.marks import ANCHOR, RAISED
from tidegraph.documents.readers.flow.headings import part_of_filing
from tidegraph.documents.readers.flow.nodes import Node, PageBreak, Paragraph, Table, TableCell, paragraphs_in

BULLET = re.compile(r"[•·●○◦▪■□▫‣⁃►▸➢➤♦◆❖\uf020-\uf0ff]")
_NUMBER = r"(?:\d{1,3}|[a-zA-Z]{1,2}|[ivxl]{1,6}|[IVXL]{1,6})"
_MARKER = re.compile(
    rf"{BULLET.pattern}|[-–—o☐☑☒✓]|[*†‡§]{{1,3}}|\({_NUMBER}\)|\[\d{{1,3}}\]|(?:\d{{1,3}}|[a-zA-Z]|[ivxIVX]{{2,5}})[.)]"
    rf"|{RAISED.pattern}"
)
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2}){0,3}\.?")
# Characters. A cell of more is a column of the page, if it has no row above or below it, or holds a table.
_LONG_CELL, _LONGEST_INNER_TABLE = 200, 1000


def laid_out(nodes: Iterable[Node]) -> list[Node]:
    """Return the nodes without tables for layout, and each bullet with its text."""
    found: list[Node] = []
    for node in (part for one in nodes for part in (_table(one) if isinstance(one, Table) else [one])):
        last = found[-1] if found else None
        if isinstance(node, Paragraph) and isinstance(last, Paragraph) and BULLET.fullmatch(last.shown):
            found[-1] = _marked(last.shown, node)
        else:
            found.append(node)
    return found


def _table(table: Table) -> Iterator[Node]:
    for cell in (cell for row in table.rows for cell in row if cell.nodes):
        cell.nodes = laid_out(cell.nodes)
    rows = [filled for row in table.rows if (filled := [cell for cell in row if cell.nodes])]
    if _is_data(rows) and not all(map(_is_marked_text, rows)) and not _is_heading(rows):
        yield table
        yield from (node for row in rows for cell in row for node in cell.nodes if isinstance(node, PageBreak))
        return
    if table.caption:
        yield Paragraph(table.caption)
    for row in rows:
        nodes = [node for cell in row for node in cell.nodes]
        if _is_heading([row]):
            yield Paragraph(" ".join(one.shown for one in paragraphs_in(nodes)), bold=True)
        elif len(row) > 1 and _is_marked_text(row) and isinstance(nodes[len(row) - 1], Paragraph):
            *markers, first = paragraphs_in(nodes[: len(row)])
            yield _marked(" ".join(marker.shown for marker in markers), first)
            yield from nodes[len(row) :]
        else:
            yield from nodes


def _is_data(rows: list[list[TableCell]]) -> bool:
    full = [row for row in rows if len(row) > 1]
    if not full:
        return False
    inner = [node for row in rows for cell in row for node in cell.nodes if isinstance(node, Table)]
    if any(_length([table]) > _LONGEST_INNER_TABLE for table in inner):
        return False
    if len(full) > 1 or any(cell.heading for cell in full[0]):
        return True
    nodes = [node for cell in full[0] for node in cell.nodes]
    if inner or any(isinstance(node, Paragraph) and node.kind == "heading" for node in nodes):
        return False
    is_long = any(_length(cell.nodes) > _LONG_CELL for cell in full[0])
    return not is_long or any(is_amount(one.shown) for one in paragraphs_in(nodes))


def _is_marked_text(row: list[TableCell]) -> bool:
    """Tell whether the row is words after a bullet or a number."""
    *markers, last = row
    if not isinstance(first := last.nodes[0], Paragraph) or is_figure(first.shown) or len(markers) > 2:
        return False
    for cell in markers:
        if len(cell.nodes) > 1 or not isinstance(marker := cell.nodes[0], Paragraph):
            return False
        text = ANCHOR.sub("", marker.shown)
        if not (_MARKER.fullmatch(text) or (_BARE_NUMBER.fullmatch(text) and first.words[:1].isalpha())):
            return False
    return True


def _is_heading(rows: list[list[TableCell]]) -> bool:
    if len(rows) != 1 or len(rows[0]) != 2:
        return False
    return bool(part_of_filing(" ".join(one.words for cell in rows[0] for one in paragraphs_in(cell.nodes))))


def _marked(marker: str, paragraph: Paragraph) -> Paragraph:
    kind = paragraph.kind if paragraph.kind == "heading" else "item"
    return replace(paragraph, text=paragraph.shown, kind=kind, level=paragraph.level or 1, marker=marker)


def _length(nodes: Iterable[Node]) -> int:
    return sum(len(one.text) for one in paragraphs_in(nodes))
