"""Cells that span rows. A column shows them by having fewer lines of text than the figures have between its rules."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from tidegraph.documents.blocks.figures import is_figure
from tidegraph.documents.blocks.grids import Cell, Columns
from tidegraph.documents.pdf.hyphens import joined_lines
from tidegraph.documents.pdf.page import Rule
from tidegraph.documents.pdf.table_regions import STAGGERED, Row

_FIGURES, _SPARSE, _PROSE_WORDS = 0.7, 0.6, 6

_Placed = list[tuple[float, Cell]]
"""A column's cells, each with its baseline."""


def with_spans_repeated(rows: Sequence[Row], columns: Columns, rules: Sequence[Rule]) -> list[list[Cell]] | None:
    """Return a row for each line of figures, with the labels that span it. None if no label spans rows."""
    placed: dict[int, _Placed] = defaultdict(list)
    for row in rows:
        for cell in row.cells:
            placed[columns.under(cell).start].append((row.line.baseline, cell))
    figured = [own for own in placed.values() if sum(is_figure(cell.text) for _, cell in own) >= _FIGURES * len(own)]
    levels = _levels(figured, rows[0].line.size)
    bands = {n: _bands(own, levels, rules, (columns.lefts[n] + columns.rights[n]) / 2) for n, own in placed.items()}
    spanning = {n for n, own in placed.items() if own not in figured and _spans(own, bands[n], levels)}
    if not spanning:
        return None
    found: list[list[Cell]] = [[] for _ in levels]
    for n, own in sorted(placed.items()):
        is_prose = sum(len(cell.text.split()) for _, cell in own) >= _PROSE_WORDS * len(own) and len(bands[n]) > 1
        nearest: dict[int, list[Cell]] = defaultdict(list)
        for baseline, cell in own:
            nearest[_nearest(levels, baseline)].append(cell)
        for numbers, cells in bands[n] if n in spanning or is_prose else [([m], one) for m, one in nearest.items()]:
            whole = replace(cells[0], text=reduce(joined_lines, (cell.text for cell in cells)))
            for m in numbers[:1] if is_prose else numbers:
                found[m].append(whole)
    return found


def _levels(figured: Sequence[_Placed], em: float) -> list[float]:
    levels: list[float] = []
    for baseline in sorted({baseline for own in figured for baseline, _ in own}):
        if not levels or baseline - levels[-1] > STAGGERED * em:
            levels.append(baseline)
    return levels


def _nearest(levels: list[float], baseline: float) -> int:
    return min(range(len(levels)), key=lambda m: abs(levels[m] - baseline))


def _bands(
    own: _Placed, levels: list[float], rules: Sequence[Rule], middle: float
) -> list[tuple[list[int], list[Cell]]]:
    """Return the rows and the cells between each two rules of a column. A cell beside no row goes with the nearest."""
    cuts, cells = [rule.y for rule in rules if rule.left <= middle <= rule.right], defaultdict(list)
    for baseline, cell in own:
        cells[bisect_left(cuts, baseline)].append((baseline, cell))
    found = []
    for band, inside in cells.items() if levels else ():
        numbers = [m for m, level in enumerate(levels) if bisect_left(cuts, level) == band]
        found.append((numbers or [_nearest(levels, inside[0][0])], [cell for _, cell in inside]))
    return found


def _spans(own: _Placed, bands: list[tuple[list[int], list[Cell]]], levels: list[float]) -> bool:
    is_one_label = all(len(cells) == 1 or len(cells) < len(numbers) / 2 for numbers, cells in bands)
    covered = sum(len(numbers) for numbers, _ in bands)
    return len(bands) > 1 and is_one_label and covered >= _FIGURES * len(levels) and len(own) <= _SPARSE * covered
