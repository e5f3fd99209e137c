"""Find the headings of a document that only sets them in bold, as filings and many contracts do."""

import re
from collections.abc import Sequence
from itertools import groupby

from tidegraph.documents.readers.flow.nodes import Node, Paragraph
from tidegraph.text.units import UNIT

# An entry in the table of contents ends in a page number.
_ITEM = re.compile(r"item \d{1,2}(?:[a-c]?\.|\.\d\d) ?\W{0,3}[a-z\[].{2,150}[^\d]", re.IGNORECASE)
_PART = re.compile(r"(?i:part) [IV]{1,3}\b\W{0,3}(?:[A-Z][A-Za-z ]{3,40})?")
_DIVISION = re.compile(r"(?:note|article|section|schedule|annex|appendix) [\dIVX]+\b", re.IGNORECASE)
_NO_HEADING = re.compile(r"^[(•☐☑☒]|^[a-z]+\b|[,;:]$|[$€£]\s?\d|^/s/|: ?[\d(]")
_LONGEST, _MOST_WORDS_BEFORE_A_STOP = 150, 6
# More bold lines in a row are a cover, or a notice.
_MOST_IN_A_ROW = 4
# A document with this many headings of its own uses bold for emphasis.
_ENOUGH_STATED = 3
_PART_LEVEL, _ITEM_LEVEL, _DIVISION_LEVEL, _BOLD_LEVEL = 1, 2, 3, 4


def part_of_filing(words: str) -> int:
    """Return the level of a heading such as "Item 7. Management's Discussion", else 0."""
    return _ITEM_LEVEL if _ITEM.fullmatch(words) else _PART_LEVEL if _PART.fullmatch(words) else 0


def find_headings(nodes: Sequence[Node]) -> None:
    paragraphs = [node for node in nodes if isinstance(node, Paragraph)]
    stated = sum(one.kind == "heading" for one in paragraphs)
    for one in paragraphs:
        if one.kind == "paragraph" and not one.link and (level := part_of_filing(one.words)):
            one.kind, one.level = "heading", level
    if stated >= _ENOUGH_STATED:
        return
    for is_bold, group in groupby(nodes[:-1], key=_is_bold_line):
        run = [node for node in group if isinstance(node, Paragraph)]
        for one in run if is_bold and len(run) <= _MOST_IN_A_ROW else ():
            if one.text.count("\n") < 2 and _may_head(one.words):
                one.kind, one.level = "heading", _DIVISION_LEVEL if _DIVISION.match(one.words) else _BOLD_LEVEL


def _is_bold_line(node: Node) -> bool:
    return isinstance(node, Paragraph) and node.bold and node.kind in ("paragraph", "item") and not node.link


def _may_head(words: str) -> bool:
    if len(words) > _LONGEST or not re.search(r"[^\W\d]{2}", words) or _NO_HEADING.search(words):
        return False
    is_sentence = words.endswith((".", "!")) and len(words.split()) > _MOST_WORDS_BEFORE_A_STOP
    return bool(_DIVISION.match(words)) or not (is_sentence or ((unit := UNIT.search(words)) and unit.start() < 12))
