"""What a table's rows can't be read without: its caption, its unit and its column headings."""

import re
from dataclasses import dataclass

from tidegraph.documents.blocks.figures import is_amount
from tidegraph.documents.content import Block, Content
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import RULE, cells_of
from tidegraph.text.units import UNIT

REPEATED_UNIT = "Stated earlier: "
"""Opens the line in which a passage repeats a unit from far above."""
# Characters, and blocks: a caption is a few short lines, or the last sentences of a paragraph.
_SHORT, _LONGEST_CAPTION, _MOST_LINES = 160, 400, 4
# "Amounts are in millions unless otherwise stated" holds until the next item of a filing.
_STANDING = re.compile(r"\b(?:except|unless)\b.{0,60}\b(?:otherwise|noted|indicated|stated)\b", re.IGNORECASE)
_ITEM = re.compile(r"(?:item|exhibit)\s+\d", re.IGNORECASE)
# Such a line, as "Balance due: 3,477", closes what stands before.
_A_FACT = re.compile(r": ?[$€£¥(]*\d[\d,.]*\)?%?\s*$")
_OWN_SCALE = re.compile(r"\d\s?(?:million|billion|thousand)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    block: Block
    start: int
    """Where the lines that introduce it begin."""
    caption: str
    """Those lines, or those of the table right above it."""
    unit: str
    """An earlier statement of units that holds for it, if it has none of its own."""


def tables(content: Content) -> list[Table]:
    text, blocks = content.text, content.blocks
    found: list[Table] = []
    standing = ""
    for n, block in enumerate(blocks):
        if block.kind != "table":
            if block.kind != "hidden":
                standing = "" if _ITEM.match(block.title) else _standing_unit(text[block.start : block.end]) or standing
            continue
        start = _introduction(text, blocks[max(0, n - _MOST_LINES) : n], block)
        caption, head = re.sub(r"\n\s+", "\n", text[start : block.start]).strip(), text[block.start : block.body]
        unit = ""
        if n and blocks[n - 1].kind == "table" and _may_share_a_caption(text, blocks[n - 1], block):
            above = found[-1]
            caption, unit = above.caption, _unit_in(text[above.block.start : above.block.body]) or above.unit
        elif found and _is_a_further_part(text, found[-1].block, block):
            unit = _stated_unit(text, found[-1])
            unit = unit and REPEATED_UNIT + unit.removeprefix(REPEATED_UNIT)
        if UNIT.search(caption + head) or not _has_bare_amounts(text[block.body : block.end]):
            unit = ""
        elif standing and not unit:
            unit = REPEATED_UNIT + standing
        found.append(Table(block, start, caption, unit))
    return found


def _headings(text: str, table: Block) -> set[str]:
    return {cell for line in text[table.start : table.body].splitlines() for cell in cells_of(line)[1:]} - {"", RULE}


def _may_share_a_caption(text: str, above: Block, table: Block) -> bool:
    """A table right under another is part of it if it has no headings, or some that differ only in their dates."""
    upper, lower = (
        set(re.findall(r"[^\W\d]{4,}|\d", re.sub(r"\d", "0", " ".join(_headings(text, one))))) for one in (above, table)
    )
    return not lower or bool(upper & lower)


def _is_a_further_part(text: str, above: Block, table: Block) -> bool:
    """Tell whether only a subtitle parts it from a table with mostly its columns, and both count the same thing.

    Years head tables of anything, so with no other headings both must show money.
    """
    upper, lower = _headings(text, above), _headings(text, table)
    is_money = all(re.search("[$€£¥]", text[one.body : one.end]) for one in (above, table))
    named = [heading for heading in upper & lower if not re.search(r"\d", heading)]
    return (
        table.start - above.end <= _SHORT and 2 * len(upper & lower) >= len(lower) > 0 and (is_money or len(named) > 1)
    )


def _stated_unit(text: str, table: Table) -> str:
    lines = (line for line in table.caption.splitlines() if UNIT.search(line))
    return _unit_in(text[table.block.start : table.block.body]) or next(lines, table.unit)


def _standing_unit(text: str) -> str:
    if not _STANDING.search(text):
        return ""
    stated = (text[start:end].strip() for start, end in sentences(text))
    return next(
        (one for one in stated if len(one) <= _LONGEST_CAPTION and UNIT.search(one) and _STANDING.search(one)), ""
    )


def _introduction(text: str, above: list[Block], table: Block) -> int:
    start = table.start
    for block in reversed(above):
        if block.kind not in ("heading", "paragraph") or text[block.end : start].strip():
            break
        own = text[block.start : block.end]
        if _A_FACT.search(own):
            break
        if len(own) > _SHORT:
            starts = [block.start + first for first, _ in sentences(own)]
            leading = own.rstrip().endswith(":") or re.search(
                r"(?i)\b(?:table|following|follows)\b", text[starts[-1] : block.end]
            )
            return starts[-1] if leading and start == table.start and start - starts[-1] <= _LONGEST_CAPTION else start
        if table.start - block.start > _LONGEST_CAPTION:
            break
        start = block.start
    return start


def _unit_in(head: str) -> str:
    return next((cell for line in head.splitlines() for cell in cells_of(line) if UNIT.search(cell)), "")


def _has_bare_amounts(rows: str) -> bool:
    cells = (cell for line in rows[:4000].splitlines() for cell in cells_of(line)[1:])
    return not _OWN_SCALE.search(rows) and any(is_amount(cell) and "%" not in cell for cell in cells)
