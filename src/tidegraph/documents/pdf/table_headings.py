"""Which columns a heading stands over. A page shows it only by a rule underneath, or by centring."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from tidegraph.documents.blocks.grids import Cell, Columns
from tidegraph.documents.pdf.page import Rule
from tidegraph.documents.pdf.table_regions import Row, rule_under
from tidegraph.text.units import UNIT

_PERIOD = re.compile(r"(?i)\b(?:end(?:ed|ing)|as (?:of|at)|quarters?|years?|months|weeks|fiscal)\b")
_DAY = re.compile(r"(?i)^(?:at )?[a-z]+\.? \d\d?,(?: \d{4})?$")
_YEAR = re.compile(r"(?:19|20)\d\d\W*\w?\W*")
# A heading is centred over columns if it is off by less than this part of their width, or by an em.
_OFF_CENTRE = 0.09
_LABELS = range(1)


@dataclass
class _Column:
    left: float
    right: float
    heading: str = ""
    """What the rows that are placed so far say of it."""


def spread(head: Sequence[Row], first: Row, columns: Columns, rules: Sequence[Rule]) -> list[list[Cell]]:
    """Return the heading rows, each cell as wide as its columns. `first` is the row under them."""
    for row in head[-1:]:
        spans = _spans(row, [None] * len(row.cells), list(map(_Column, columns.lefts, columns.rights)))
        for blank in (cell for cell, span in zip(row.cells, spans, strict=True) if not span):
            columns.add(blank.left, blank.right, widen=False)
    seen, rows = list(map(_Column, columns.lefts, columns.rights)), list[list[Cell]]()
    for row, below in reversed(list(pairwise([*head, first]))):
        under = [rule_under(row.line, cell.left, cell.right, below.line, rules) for cell in row.cells]
        cells = []
        for cell, span in zip(row.cells, _spans(row, under, seen), strict=True):
            cells.append(replace(cell, left=columns.lefts[span[0]], right=columns.rights[span[-1]]) if span else cell)
            for column in seen[span.start : span.stop]:
                column.heading = f"{cell.text} {column.heading}".strip()
                if len(span) == 1 and span != _LABELS:
                    column.left, column.right = min(column.left, cell.left), max(column.right, cell.right)
        rows.insert(0, cells)
    return rows


def _spans(row: Row, rules: list[Rule | None], columns: list[_Column]) -> list[range]:
    cells, em = row.cells, row.line.size
    if _has_one_for_each(cells, columns):
        return [range(n, n + 1) for n in range(len(cells))]
    ruled = [
        _ruled(cell, rule if rules.count(rule) == 1 else None, columns, em)
        for cell, rule in zip(cells, rules, strict=True)
    ]
    spans = [
        _LABELS if _is_a_label(cell, columns) else span or _overlapped(cell, columns)
        for cell, span in zip(cells, ruled, strict=True)
    ]
    values = [n for n, span in enumerate(spans) if span != _LABELS]
    free = [n for n in values if not ruled[n]]
    if free and (groups := _groups([cells[n] for n in values], columns, em)):
        return [_LABELS] * (len(cells) - len(values)) + groups
    for n in free:
        spans[n] = spans[n] or _nearest(cells[n], columns, _room(spans, n, len(columns)))
    _part(cells, spans, columns)
    for n in free:
        fitting = _centred(cells[n], spans[n], _room(spans, n, len(columns)), columns, em)
        # Above a rule and other headings it is no wrapped line of one of them.
        if fitting and rules[n] and len(values) == 1:
            spans[n] = fitting[-1]
        elif fitting and not _is_within(cells[n], spans[n], columns, em):
            spans[n] = fitting[0]
    return spans


def _has_one_for_each(cells: list[Cell], columns: list[_Column]) -> bool:
    """Headings that are centred over cells set to the left stand clear of them, but each before the next column."""
    limits = [*(column.left for column in columns[1:]), inf]
    return len(cells) == len(columns) > 1 and all(
        column.left <= cell.right < limit for cell, column, limit in zip(cells, columns, limits, strict=True)
    )


def _is_a_label(cell: Cell, columns: list[_Column]) -> bool:
    labels = columns[0]
    return cell.left < labels.right and (
        len(columns) < 2 or cell.right < columns[1].left or cell.left <= labels.left + 2
    )


def _ruled(cell: Cell, rule: Rule | None, columns: list[_Column], em: float) -> range:
    """A rule across the whole table is not a heading's own, unless that stands in its middle or at its start."""
    inside = [n for n, one in enumerate(columns) if n and rule and rule.left < (one.left + one.right) / 2 < rule.right]
    if not (inside and rule):
        return range(0)
    span = range(inside[0], inside[-1] + 1)
    is_its_own = (
        len(span) < max(2, len(columns) - 1)
        or cell.left < columns[1].left + em
        or _is_over(cell, span, columns, 2 * em)
    )
    return span if is_its_own or _PERIOD.search(cell.text) else range(0)


def _groups(cells: list[Cell], columns: list[_Column], em: float) -> list[range] | None:
    """Divide the columns equally among headings that tell groups apart, such as "Three months" and "Six months"."""
    size, rest = divmod(len(columns) - 1, len(cells))
    below = [column.heading for column in columns[1:]]
    if rest or size < 2 or not all(below) or len({cell.text for cell in cells}) < len(cells):
        return None
    groups = [range(1 + n * size, 1 + (n + 1) * size) for n in range(len(cells))]
    placed = list(zip(cells, groups, strict=True))
    if len(cells) > 1:
        within = all(
            columns[own[0] - 1].right - em < one.left and one.right < columns[own[-1]].right + 2 * em
            for one, own in placed
        )
        repeat = below[:size] * len(cells) == below
        return groups if (within and repeat) or all(_is_over(*pair, columns, em) for pair in placed) else None
    text, are_years = cells[0].text, all(map(_YEAR.fullmatch, below))
    is_of_all = _PERIOD.search(text) or UNIT.search(text) or (_DAY.search(text) and not any(map(_DAY.search, below)))
    return (
        groups
        if (are_years and _DAY.search(text)) or ((is_of_all or are_years) and _is_over(*placed[0], columns, 2 * em))
        else None
    )


def _overlapped(cell: Cell, columns: list[_Column]) -> range:
    inside = [n for n, one in enumerate(columns) if n and one.left < cell.right and cell.left < one.right]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _room(spans: list[range], n: int, columns: int) -> range:
    """Return the columns that its neighbours leave to a heading."""
    start = max((span.stop for span in spans[:n] if span), default=1)
    return range(max(start, 1), min((span.start for span in spans[n + 1 :] if span), default=columns))


def _nearest(cell: Cell, columns: list[_Column], room: range) -> range:
    """Figures are set to the right, so a centred heading may stand clear of them. With no room, its column is blank."""
    found = min(room, key=lambda n: max(columns[n].left - cell.right, 2 * (cell.left - columns[n].right)), default=None)
    return range(0) if found is None else range(found, found + 1)


def _part(cells: list[Cell], spans: list[range], columns: list[_Column]) -> None:
    """Give a column that two headings touch to the one that covers more of it."""
    for n, (first, second) in enumerate(pairwise(list(spans))):
        if first and second and first[-1] == second[0] and len(first) + len(second) > 2:
            both = columns[second[0]]
            if len(second) > 1 and (len(first) == 1 or cells[n].right - both.left > both.right - cells[n + 1].left):
                spans[n + 1] = second[1:]
            else:
                spans[n] = spans[n][:-1] or spans[n]


def _is_within(cell: Cell, span: range, columns: list[_Column], em: float) -> bool:
    return len(span) == 1 and columns[span[0]].left - em <= (cell.left + cell.right) / 2 <= columns[span[0]].right


def _centred(cell: Cell, span: range, room: range, columns: list[_Column], em: float) -> list[range]:
    """Return the stretches of columns that the cell stands in the middle of, the narrowest first."""
    starts, stops = range(min(room.start, span.start), span.start + 1), range(span.stop, max(room.stop, span.stop) + 1)
    stretches = (range(start, stop) for start in starts for stop in stops if span)
    # A heading of several columns has theirs under it, or their figures.
    stretches = (one for one in stretches if one == span or all(columns[n].heading for n in one))
    return sorted((one for one in stretches if _is_over(cell, one, columns, em)), key=len)


def _is_over(cell: Cell, span: range, columns: list[_Column], em: float) -> bool:
    first, last = columns[span[0]], columns[span[-1]]
    # The first column's cell begins somewhere in the gap before its figures.
    slack = min(first.left - columns[span[0] - 1].right, last.right - last.left) / 2
    off = (first.left + last.right - cell.left - cell.right) / 2
    allowed = max(em, _OFF_CENTRE * (last.right - first.left))
    return -allowed < off < allowed + max(slack, 0)
