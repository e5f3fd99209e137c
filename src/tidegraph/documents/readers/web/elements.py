"""From a parser's tags and text to the paragraphs and tables that a browser would show."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.flow.counting import whole_number
from tidegraph.documents.readers.flow.nodes import Node, PageBreak, Table, TableCell, paragraphs_in
from tidegraph.documents.readers.flow.runs import Runs, in_font
from tidegraph.documents.readers.web.lists import ListItems
from tidegraph.documents.readers.web.looks import NO_TEXT, Look, look_of
from tidegraph.documents.readers.web.styles import Style, StyleSheet, length
from tidegraph.documents.readers.web.xbrl import TaggedFacts
from tidegraph.schema.errors import Unreadable

RENAMED = "kept-"
"""Stands before the name of a tag that the parser would otherwise close too early."""

_HEADINGS = {"h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_BLOCKS = (
    *("address", "article", "aside", "blockquote", "body", "center", "dd", "details", "dialog", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "menu", "ol"),
    *("p", "pre", "section", "summary", "ul", *_HEADINGS),
)
_ROLES = dict.fromkeys(_BLOCKS, "block") | {"table": "table", "tr": "row", "td": "cell", "th": "cell"}
_ROLES |= {"caption": "caption", "thead": "head", "tbody": "body", "tfoot": "foot"}
_DISPLAYS = dict.fromkeys(("block", "flex", "grid", "list-item"), "block") | {"inline": "inline"}
_DISPLAYS |= {"table": "table", "table-row": "row", "table-cell": "cell"}
_SET_APART = {"button", "label", "option", "textarea"}
_PICTURES = {"img": "pictures", "iframe": "embedded pages", "object": "embedded files", "embed": "embedded files"}
_NEW_PAGE = ("always", "page", "left", "right")
_DATE_TAGS = {"date", "article:published_time", "dc.date", "dcterms.date"}
# Tables deeper than this inside each other are read as text.
_DEEPEST_TABLE = 20
# HTML's own limits on a span.
_WIDEST, _TALLEST = 1000, 65534


@dataclass(slots=True)
class _Open:
    tag: str
    look: Look
    role: str = "inline"
    level: int = 0
    ends_page: bool = False
    ends_word: bool = False


@dataclass
class _OpenTable:
    table: Table
    look: Look
    row_look: Look | None = None
    """None between rows."""
    section: str = ""
    section_start: int = 0
    cell: TableCell | None = None
    caption: list[Node] = field(default_factory=list)


class Elements:
    """A target for lxml's parser. It builds no tree, so no depth of unclosed tags cuts the text short."""

    def __init__(self, sheet: StyleSheet, facts: TaggedFacts, writer: ContentWriter, deepest: int) -> None:
        self.nodes: list[Node] = []
        self.title = ""
        self.dated: date | None = None
        self._sheet, self._facts, self._writer, self._deepest = sheet, facts, writer, deepest
        self._open = [_Open("", Look())]
        self._tables: list[_OpenTable] = []
        self._lists = ListItems()
        self._runs = Runs()
        self._unread = ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > self._deepest:
            raise Unreadable(f"its tags are nested more than {self._deepest:,} deep; close them, or save it as text")
        outer, tag = self._open[-1], tag.removeprefix(RENAMED)
        style = self._sheet.enter(tag, attributes)
        role = self._role(tag, style)
        look = look_of(tag, attributes, style, self._inherited(role), inline=role == "inline")
        if tag == "option" and "selected" not in attributes:
            look = look._replace(absent=look.absent or "a form's other choices")
        element = _Open(tag, look, "inline" if look.absent else role, _HEADINGS.get(tag, outer.level))
        self._read_metadata(tag, attributes, role)
        if not look.absent:
            self._begin(element, attributes, style)
        self._open.append(element)

    def data(self, text: str) -> None:
        self._facts.data(text)
        element = self._open[-1]
        if element.tag == "title" and not self._open[-2].look.absent:
            self.title += "" if self.nodes else text
        self._show(text, element.look)

    def comment(self, text: str) -> None:
        # Processing instructions and Outlook's conditions arrive as comments too.
        if re.search(r"[^\W\d]", text) and not text.startswith(("?", "[")):
            self._writer.leave_out("comments")

    def end(self, _tag: str) -> None:
        if len(self._open) == 1:
            return
        element = self._open[-1]
        self._sheet.leave()
        if ":" in element.tag:
            self._facts.end(element.tag)
        if element.role != "inline" or element.ends_page:
            self._end_paragraph()
        elif element.ends_word:
            self._runs.add(" ")
        if not element.look.absent:
            self._lists.end(element.tag)
        self._end_table_part(element.role)
        if element.ends_page:
            self._sink.append(PageBreak())
        self._open.pop()

    def close(self) -> None:
        while len(self._open) > 1:
            self.end("")
        self._end_paragraph()

    def _role(self, tag: str, style: Style) -> str:
        role = _ROLES.get(tag, "inline")
        if role in ("block", "inline") and tag != "br":
            role = _DISPLAYS.get(style.get("display", ""), role)
        if role in ("block", "inline"):
            return role
        if len(self._tables) >= _DEEPEST_TABLE:
            return "block"
        is_tag = _ROLES.get(tag) == role
        return role if role == "table" or (self._tables and (is_tag or self._tables[-1].cell is None)) else "block"

    def _inherited(self, role: str) -> Look:
        """A new cell or row ends the last one, with whatever was left open in it."""
        look = self._open[-1].look
        if look.absent or role not in ("cell", "row"):
            return look
        return (role == "cell" and self._tables[-1].row_look) or self._tables[-1].look

    @property
    def _sink(self) -> list[Node]:
        return next((table.cell.nodes for table in reversed(self._tables) if table.cell), self.nodes)

    def _read_metadata(self, tag: str, attributes: Mapping[str, str], role: str) -> None:
        if ":" in tag:
            self._facts.start(tag, attributes)
        elif role != "inline" or tag == "br":
            self._facts.data(" ")
        elif tag == "meta" and (attributes.get("name") or attributes.get("property", "")).lower() in _DATE_TAGS:
            with suppress(ValueError):
                self.dated = date.fromisoformat(attributes.get("content", "")[:10])

    def _begin(self, element: _Open, attributes: Mapping[str, str], style: Style) -> None:
        tag, starts_page = element.tag, style.get("break-before") in _NEW_PAGE
        element.ends_page = style.get("break-after") in _NEW_PAGE
        if element.role != "inline" or starts_page:
            self._end_paragraph()
        else:
            is_box = tag in _SET_APART or "-" in style.get("display", "")
            self._runs.add(" " * (is_box or _has_room(style, "left")))
            element.ends_word = is_box or _has_room(style, "right")
        if starts_page:
            self._sink.append(PageBreak())
        self._lists.start(tag, attributes, style)
        self._begin_table_part(element, attributes)
        if tag == "br":
            self._runs.add("\n")
        elif tag == "input":
            self._show(_entered(attributes), element.look)
        elif tag in _PICTURES:
            self._writer.leave_out(_PICTURES[tag])

    def _begin_table_part(self, element: _Open, attributes: Mapping[str, str]) -> None:
        if element.role == "table":
            self._tables.append(_OpenTable(Table(), element.look))
        if element.role in ("block", "inline", "table"):
            return
        current = self._tables[-1]
        rows, current.cell = current.table.rows, None
        if element.role == "row" or (element.role == "cell" and current.row_look is None):
            rows.append([])
            current.row_look = element.look if element.role == "row" else current.look
        if element.role == "cell":
            columns, down = (whole_number(attributes.get(name), 1) for name in ("colspan", "rowspan"))
            is_heading = current.section == "head" or (element.tag == "th" and attributes.get("scope") != "row")
            # A span of no rows reaches the end of its group.
            current.cell = TableCell([], min(max(columns, 1), _WIDEST), down if down > 0 else _TALLEST, is_heading)
            rows[-1].append(current.cell)
        elif element.role == "caption":
            current.cell = TableCell(current.caption)
        elif element.role != "row":
            current.section, current.section_start, current.row_look = element.role, len(rows), None

    def _end_table_part(self, role: str) -> None:
        if role in ("block", "inline"):
            return
        current = self._tables[-1]
        current.cell = None
        if role == "table":
            current.table.caption = " ".join(one.shown for one in paragraphs_in(self._tables.pop().caption))
            self._sink.append(current.table)
        elif role == "row":
            current.row_look = None
        elif role in ("head", "body", "foot"):
            rows = current.table.rows[current.section_start :]
            current.section, current.section_start, current.row_look = "", len(current.table.rows), None
            for n, row in enumerate(rows):
                for cell in row:
                    cell.rows = min(cell.rows, len(rows) - n)

    def _show(self, text: str, look: Look) -> None:
        has_words = bool(text.strip())
        if unread := look.unread:
            if has_words and unread not in (NO_TEXT, self._unread):
                self._writer.leave_out(unread)
                self._unread = unread
            # What keeps its room on the page still parts the words beside it.
            self._runs.add(" " * (not look.absent and (look.invisible or text != text.strip())))
            return
        if has_words:
            self._unread = ""
            if look.position == "normal" and (anchors := self._facts.anchors()):
                self._runs.add(" " * text[0].isspace())
                self._runs.add_mark(anchors)
                text = text.lstrip()
        text = in_font(text if look.as_typed else text.replace("\n", " "), look.font)
        self._runs.add(text, look.position, bold=look.bold, link=look.link)

    def _end_paragraph(self) -> None:
        element = self._open[-1]
        if paragraph := self._runs.take(as_typed=element.tag == "pre"):
            if element.level:
                paragraph.kind, paragraph.level = "heading", element.level
            self._lists.claim(paragraph)
            self._sink.append(paragraph)


def _has_room(style: Style, side: str) -> bool:
    return any((length(style.get(f"{box}-{side}")) or 0) > 0 for box in ("padding", "margin"))


def _entered(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    return "" if kind in ("hidden", "password", "submit", "button", "reset") else f" {attributes.get('value', '')} "
