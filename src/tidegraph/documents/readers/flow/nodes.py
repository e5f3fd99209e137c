"""Paragraphs, tables and page breaks, as a file sets them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tidegraph.documents.blocks.marks import unmarked
from tidegraph.documents.content import Kind, one_line


@dataclass(slots=True)
class Paragraph:
    text: str
    kind: Kind = "paragraph"
    level: int = 0
    marker: str = ""
    """Its number or bullet, where the file adds one to the text."""
    bold: bool = False
    link: bool = False
    """All of it is a link to another place in the document."""

    @property
    def shown(self) -> str:
        return f"{self.marker} {self.text}" if self.marker else self.text

    @property
    def words(self) -> str:
        return one_line(unmarked(self.shown))


@dataclass(slots=True)
class TableCell:
    nodes: list["Node"] = field(default_factory=list)
    columns: int = 1
    rows: int = 1
    heading: bool = False


@dataclass(slots=True)
class Table:
    rows: list[list[TableCell]] = field(default_factory=list)
    caption: str = ""


class PageBreak:
    pass


Node = Paragraph | Table | PageBreak


def text_cell(text: str, *, heading: bool = False) -> TableCell:
    return TableCell([Paragraph(text)] if text.strip() else [], heading=heading)


def paragraphs_in(nodes: Iterable[Node]) -> Iterable[Paragraph]:
    for node in nodes:
        if isinstance(node, Paragraph):
            yield node
        elif isinstance(node, Table):
            yield from paragraphs_in(inner for row in node.rows for cell in row for inner in cell.nodes)
