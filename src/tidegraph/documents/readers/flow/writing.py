"""Write a file's paragraphs and tables as the blocks that they are to a reader."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tidegraph.documents.blocks.grids import Grid
from tidegraph.documents.blocks.marks import RAISED
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.flow.furniture import without_furniture
from tidegraph.documents.readers.flow.headings import find_headings
from tidegraph.documents.readers.flow.layout import BULLET, laid_out
from tidegraph.documents.readers.flow.nodes import Node, PageBreak, Paragraph, Table
from tidegraph.documents.readers.flow.tables import grids_of

_NOTE_MARK = re.compile(r"\(\w{1,2}\)|\[\d+\]|[*†‡]")
_ENDED = re.compile(r"[.!?:;。][\"'”’)\]]*$")
# Characters. A shorter paragraph with no full stop is a line of its own.
_FULL_LINE = 100


def write_flow(nodes: Iterable[Node], writer: ContentWriter) -> None:
    """For a document whose structure may lie only in its looks."""
    found = without_furniture(laid_out(nodes), writer)
    find_headings(found)
    write_nodes(found, writer)


def write_nodes(nodes: Iterable[Node], writer: ContentWriter) -> None:
    last: Paragraph | Grid | None = None
    turned = in_notes = False
    for node in nodes:
        if isinstance(node, PageBreak):
            writer.page_break()
        elif isinstance(node, Table):
            for n, grid in enumerate(grids_of(node)):
                if not n and isinstance(last, Grid) and _goes_on(last, grid, turned=turned):
                    grid = replace(grid, headings=last.headings)
                writer.grid(grid, node.caption)
                last, in_notes = grid, True
        else:
            in_notes = in_notes and bool(_NOTE_MARK.match(node.shown))
            if turned and isinstance(last, Paragraph) and _runs_on(last, node):
                writer.go_on(node.text if last.text.endswith("-") else f" {node.text}")
            else:
                _write_paragraph(node, writer, is_note=in_notes or bool(RAISED.match(node.shown)))
            last = None if in_notes or RAISED.match(node.shown) else node
        turned = isinstance(node, PageBreak)


def _write_paragraph(paragraph: Paragraph, writer: ContentWriter, *, is_note: bool) -> None:
    if paragraph.kind == "heading":
        writer.heading(paragraph.shown, paragraph.level)
    elif paragraph.kind == "code":
        writer.code(paragraph.shown)
    elif paragraph.kind == "note" or is_note:
        writer.note(paragraph.shown)
    elif paragraph.marker:
        writer.item(_plain(paragraph.marker), paragraph.text, paragraph.level or 1)
    elif BULLET.match(paragraph.text):
        writer.item(_plain(paragraph.text[0]), paragraph.text[1:])
    else:
        writer.paragraph(paragraph.text)


def _plain(marker: str) -> str:
    return "•" if BULLET.fullmatch(marker) else marker


def _goes_on(above: Grid, below: Grid, *, turned: bool) -> bool:
    """A table with no headings is under those above it if it is on the next page, or opens with a group's label."""
    if below.headings or not below.rows or len(below.rows[0]) != len(above.headings):
        return False
    return turned or (len(above.headings) > 2 and not any(below.rows[0][1:]))


def _runs_on(above: Paragraph, below: Paragraph) -> bool:
    if above.kind not in ("paragraph", "item") or below.kind != "paragraph" or below.marker or not above.words:
        return False
    is_cut = below.words[:1].islower() or (len(above.text) > _FULL_LINE and below.words[:1].isalnum())
    return is_cut and not _ENDED.search(above.words) and above.bold == below.bold
