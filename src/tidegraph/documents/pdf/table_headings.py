"""Which columns a heading stands over. A page shows it only by a rule underneath, or by centring."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tidegraph.documents.blocks.figures import UNIT
from tidegraph.documents.blocks.grids import Cell, Columns
from tidegraph.documents.pdf.page import Rule
from tidegraph.documents.pdf.table_regions import Row, rule_under

_PERIOD = re.compile(
    r"(?i)\b(?:end(?:ed|ing)|as (?:of|at)|quarters?|years?|months|weeks|fiscal)\b|^(?:at )?[a-z]+\.? \d\d?,$"
)
# A heading is centred over columns if it is off by less than this part of their width, or by an em.
_OFF_CENTRE = 0.09


def spread(head: Sequence[Row], first: Row, columns: Columns, rules: Sequence[Rule]) -> list[list[Cell]]:
    """Return the heading rows, each cell as wide as its columns. `first` is the row under them."""
    edges = list(zip(columns.lefts, columns.rights, strict=True))
    seen, rows = list(edges), list[list[Cell]]()
    for row, below in reversed(list(pairwise([*head, first]))):
        under = [rule_under(row.line, cell.left, cell.right, below.line, rules) for cell in row.cells]
        own = [rule if under.count(rule) == 1 else None for rule in under]
        spans = _spans(row, own, seen, is_lowest=not rows)
        cells = []
        for cell, span in zip(row.cells, spans, strict=True):
            cells.append(replace(cell, left=edges[span[0]][0], right=edges[span[-1]][1]) if span else cell)
            if len(span) == 1 and span[0]:
                # A column is as wide as its heading, too.
                seen[span[0]] = (min(seen[span[0]][0], cell.left), max(seen[span[0]][1], cell.right))
        rows.insert(0, cells)
    return rows


def _spans(row: Row, rules: list[Rule | None], edges: list[tuple[float, float]], *, is_lowest: bool) -> list[range]:
    cells, spans = row.cells, []
    for cell, rule in zip(cells, rules, strict=True):
        is_label = cell.left < edges[0][1] and (
            len(edges) < 2 or cell.right < edges[1][0] or cell.left <= edges[0][0] + 2
        )
        spans.append(range(1) if is_label else _ruled(rule, edges) or _overlapped(cell, edges))
    free = [n for n, span in enumerate(spans) if span != range(1) and not _ruled(rules[n], edges)]
    for n in free:
        spans[n] = spans[n] or _nearest(cells[n], edges, _room(spans, n, len(edges)))
    _part(cells, spans, edges)
    centred = {n: _centred(cells[n], spans[n], _room(spans, n, len(edges)), edges, row.line.size) for n in free}
    widest = [centred[n][-1] for n in free if centred[n]]
    tile = len(widest) == len(free) > 1 and all(len(a) == len(b) and a.stop == b.start for a, b in pairwise(widest))
    values = [n for n, span in enumerate(spans) if span != range(1)]
    for n in free:
        if len(values) == 1 and not is_lowest and (_PERIOD.search(cells[n].text) or UNIT.search(cells[n].text)):
            whole = range(1, len(edges))
            spans[n] = (
                whole if whole in centred[n] or not centred[n] else centred[n][-1 if len(centred[n][0]) > 1 else 0]
            )
        elif centred[n]:
            spans[n] = centred[n][-1 if tile else 0]
    return spans


def _ruled(rule: Rule | None, edges: list[tuple[float, float]]) -> range:
    inside = [n for n, (left, right) in enumerate(edges) if n and rule and rule.left < (left + right) / 2 < rule.right]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _overlapped(cell: Cell, edges: list[tuple[float, float]]) -> range:
    inside = [n for n, (left, right) in enumerate(edges) if n and left < cell.right and cell.left < right]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _room(spans: list[range], n: int, columns: int) -> range:
    """Return the columns that its neighbours leave to a heading."""
    start = max((span.stop for span in spans[:n] if span), default=1)
    return range(max(start, 1), min((span.start for span in spans[n + 1 :] if span), default=columns))


def _nearest(cell: Cell, edges: list[tuple[float, float]], room: range) -> range:
    """Figures are set to the right, so a centred heading may stand clear of them. With no room, its column is blank."""
    found = min(room, key=lambda n: max(edges[n][0] - cell.right, 2 * (cell.left - edges[n][1])), default=None)
    return range(0) if found is None else range(found, found + 1)


def _part(cells: list[Cell], spans: list[range], edges: list[tuple[float, float]]) -> None:
    """Give a column that two headings touch to the one that covers more of it."""
    for n, (first, second) in enumerate(pairwise(list(spans))):
        if first and second and first[-1] == second[0] and len(first) + len(second) > 2:
            left, right = edges[second[0]]
            if len(second) > 1 and (len(first) == 1 or cells[n].right - left > right - cells[n + 1].left):
                spans[n + 1] = second[1:]
            else:
                spans[n] = spans[n][:-1] or spans[n]


def _centred(cell: Cell, span: range, room: range, edges: list[tuple[float, float]], em: float) -> list[range]:
    """Return the stretches of columns that the cell stands in the middle of, the narrowest first."""
    if not span:
        return []
    found, middle = [], (cell.left + cell.right) / 2
    for start in range(min(room.start, span[-1]), span[-1] + 1):
        for stop in range(max(start, span[0]) + 1, max(room.stop, span[0] + 1) + 1):
            left, right = edges[start][0], edges[stop - 1][1]
            # The first column's cell begins somewhere in the gap before its figures.
            slack = min(left - edges[start - 1][1], right - edges[stop - 1][0]) / 2 if stop - start > 1 else 0
            off, allowed = (left + right) / 2 - middle, max(em, _OFF_CENTRE * (right - left))
            fits = stop - start == 1 and span == range(start, stop) and left - em <= middle <= right
            if (start <= span[0] and stop >= span.stop and -allowed < off < allowed + max(slack, 0)) or fits:
                found.append(range(start, stop))
    return sorted(found, key=len)
