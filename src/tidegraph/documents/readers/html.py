"""HTML as a reader sees it."""

import re
from datetime import date
from typing import NamedTuple

from lxml import etree

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.flow.writing import write_flow
from tidegraph.documents.readers.web.elements import RENAMED, Elements
from tidegraph.documents.readers.web.styles import StyleSheet
from tidegraph.documents.readers.web.xbrl import TaggedFacts

# libxml2 drops whatever follows the end of the document, where browsers show it.
_END = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)
# It also closes these at the next paragraph or table, where browsers keep the text struck, bold or hidden.
_CLOSED_EARLY = re.compile(r"(</?)(?=(?:s|strike|b|i|u|a|font|small|big|tt)[\s>])", re.IGNORECASE)
# Rules in a comment, in a script or for browsers with no scripts do not hold.
_STYLE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|noscript|template)\b.*?(?:</\1|\Z)"
    r"|<style\b(?P<attributes>[^<>]*)>(?P<css>.*?)(?:</style|\Z)",
    re.IGNORECASE | re.DOTALL,
)
# For each stray end tag it looks through all open ones, so the depth that is allowed falls as end tags grow many.
_MOST_STEPS, _ALWAYS_ALLOWED = 10**9, 1000


class Page(NamedTuple):
    title: str
    dated: date | None


def write_html(markup: str, writer: ContentWriter, facts: TaggedFacts | None = None) -> Page:
    """Add the visible text to `writer` and its tagged facts to `facts`, and return what the page says of itself."""
    facts = facts or TaggedFacts()
    facts.next_page()
    deepest = max(_ALWAYS_ALLOWED, _MOST_STEPS // (markup.count("</") + 1))
    elements = Elements(_style_sheet(markup), facts, writer, deepest)
    parser = etree.HTMLParser(target=elements, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    parser.feed(_CLOSED_EARLY.sub(rf"\1{RENAMED}", _END.sub("", markup)).encode(errors="replace") or b" ")
    parser.close()
    write_flow(elements.nodes, writer)
    return Page(elements.title, elements.dated)


def _style_sheet(markup: str) -> StyleSheet:
    """Read all rules first, since one also holds for what stands above it."""
    sheet = StyleSheet()
    for match in _STYLE.finditer(markup):
        if match["css"] and not re.search(r"(?i)media\s*=\s*[\"']?print", match["attributes"]):
            sheet.add(match["css"])
    return sheet
