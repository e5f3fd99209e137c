"""HTML as a reader sees it, with the cover facts of inline XBRL."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from lxml import etree

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import one_line

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "title", "ix:header"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "div", "dl", "dt", "figcaption"),
    *("figure", "footer", "header", "hr", "li", "main", "ol", "p", "pre", "section", "table", "ul"),
}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_PAGE_BREAK = re.compile(r"break-(before|after)\s*:\s*(?:always|page)", re.IGNORECASE)
# Filings style their headings by hand. An entry in the table of contents ends in a page number.
_ITEM = re.compile(r"item \d{1,2}(?:[a-c]?\.|\.\d\d) ?\W{0,3}[a-z\[].{2,150}[^\d]", re.IGNORECASE)
_DATE_TAGS = {"date", "article:published_time", "dc.date", "dcterms.date"}


class Page:
    """A target for lxml's parser. It builds no tree, so no depth of unclosed tags cuts the text short."""

    def __init__(self, writer: ContentWriter) -> None:
        self.writer = writer
        self.title = ""
        self.dated: date | None = None
        self.cover: dict[str, str] = {}
        self._open: list[tuple[bool, bool, str | None]] = []
        self._hidden = 0
        self._fact: str | None = None
        self._words: list[str] = []
        self._cells: list[str] = []
        self._rows: list[str] = []
        self._in_row = 0
        self._in_pre = 0
        self._in_title = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        style = attributes.get("style", "")
        hidden = tag in _UNSEEN or "hidden" in attributes or bool(_HIDDEN.search(style))
        page_break = match[1].lower() if (match := _PAGE_BREAK.search(style)) else None
        self._open.append((hidden, page_break == "after", self._fact))
        self._in_title = tag == "title" and not self._hidden
        self._hidden += hidden
        name = attributes.get("name") or attributes.get("property", "")
        if tag == "ix:nonnumeric" and name.startswith("dei:") and name not in self.cover:
            self._fact, self.cover[name] = name, ""
        elif tag == "meta" and name.lower() in _DATE_TAGS:
            with suppress(ValueError):
                self.dated = date.fromisoformat(attributes.get("content", "")[:10])
        if tag == "br":
            self._words.append("\n")
        elif tag in _BLOCKS:
            self._end_block()
        self._in_row += tag == "tr"
        self._in_pre += tag == "pre"
        if page_break == "before":
            self._end_page()

    def data(self, text: str) -> None:
        if self._fact:
            self.cover[self._fact] += text
        if self._in_title:
            self.title += text
        if not self._hidden:
            self._words.append(text if self._in_pre else text.replace("\n", " "))

    def end(self, tag: str) -> None:
        hidden, ends_page, self._fact = self._open.pop() if self._open else (False, False, None)
        self._hidden -= hidden
        self._in_title = False
        self._in_pre -= tag == "pre"
        if tag in ("td", "th") and self._in_row:
            self._cells.append(one_line(self._take()))
        elif tag == "tr":
            self._in_row -= 1
            self._end_row()
        elif tag in _BLOCKS:
            self._end_block(is_heading=tag in _HEADINGS)
        if ends_page:
            self._end_page()

    def close(self) -> None:
        self._in_row = 0
        self._end_row()
        self._end_block()

    def _take(self) -> str:
        text = "".join(self._words)
        self._words.clear()
        return text

    def _end_row(self) -> None:
        row = " | ".join(filter(None, self._cells)).replace("$ | ", "$").replace(" | %", "%").replace(" | )", ")")
        self._cells.clear()
        if _ITEM.fullmatch(title := row.replace(" | ", " ")):
            self._end_table()
            self.writer.heading(title)
        elif row:
            self._rows.append(row)

    def _end_table(self) -> None:
        self.writer.paragraph("\n".join(self._rows))
        self._rows.clear()

    def _end_block(self, is_heading: bool = False) -> None:
        if self._in_row:
            self._words.append(" ")
            return
        self._end_table()
        text = "\n".join(map(one_line, self._take().split("\n"))).strip()
        if is_heading or _ITEM.fullmatch(text):
            self.writer.heading(text)
        else:
            self.writer.paragraph(text)

    def _end_page(self) -> None:
        self._end_block()
        self.writer.page_break()


def write_html(markup: str, writer: ContentWriter) -> Page:
    """Add the visible text to `writer`, and return what the page says of itself."""
    page = Page(writer)
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    # libxml2 drops whatever follows the end of the document, where browsers show it.
    parser.feed(re.sub(r"(?i)</(?:html|body)\s*>", "", markup).encode())
    parser.close()
    return page
