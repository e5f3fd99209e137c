"""Which lines of a region are a table: those with several cells, and the labels and headings among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tidegraph.documents.blocks.figures import is_amount, is_figure
from tidegraph.documents.blocks.grids import Cell, labels_end, with_signs_joined
from tidegraph.documents.pdf.lines import Line, Run, cut_before
from tidegraph.documents.pdf.page import Rule

_SIGN = re.compile(r"\(?[A-Z]{0,3}[$€£¥]\(?")
# Distances between baselines, in ems.
TIGHT, _APART, _MARGIN, _FAR = 1.55, 2.0, 2.8, 5.5
# Lines this close stand half a line apart: figures beside the middle of a label of two lines.
STAGGERED = 0.85
_MORE_THAN_A_SPACE = 0.33
# Words. More, as a list's item or across the columns, introduce another table.
_LONGEST_LABEL = 8
_MOST_LABELS, _MOST_WIDE_LABELS, _MOST_SPANNING = 6, 2, 6


@dataclass(frozen=True)
class Row:
    """A line as cells."""

    line: Line
    cells: list[Cell]

    @cached_property
    def has_amounts(self) -> bool:
        # "(6)" after a label is an amount. In a row of its like it numbers a column.
        is_labelled = len(self.cells) > 1 and not is_figure(self.cells[0].text)
        values = self.cells[len(self.cells) > 1 :]
        return any(is_amount(cell.text) or (is_labelled and re.fullmatch(r"\(\d\)", cell.text)) for cell in values)

    def below(self, other: "Row") -> float:
        """In ems."""
        return (self.line.baseline - other.line.baseline) / max(self.line.size, other.line.size)


def row_of(line: Line) -> Row:
    runs = line.runs if len(line.runs) == 1 else [part for run in line.runs for part in _figures_parted(run)]
    return Row(line, with_signs_joined([Cell(run.text, run.left, max(run.right, run.left + 1)) for run in runs]))


def _figures_parted(run: Run) -> Iterator[Run]:
    """In a tight table little more than a space parts two figures, or a label from the next cell's "$"."""
    words, starts = run.words, []
    are_figures = [bool(_SIGN.fullmatch(w.text) or w.text in (")", "%", ")%") or is_figure(w.text)) for w in words]
    for n in range(1, len(words)):
        if all(are_figures[n:]):
            is_wide = words[n].left - words[n - 1].right > _MORE_THAN_A_SPACE * words[n].size
            after_an_amount = are_figures[n - 1] and is_amount(words[n - 1].text)
            is_sign = _SIGN.match(words[n].text) and (
                is_wide or after_an_amount or (n == len(words) - 1 and _SIGN.fullmatch(words[n].text))
            )
            if is_sign or (
                after_an_amount and (is_wide or (words[n - 1].text[-1] in ")%" and is_amount(words[n].text)))
            ):
                starts.append(n)
    return cut_before(words, starts)


def table_ranges(rows: Sequence[Row], rules: Sequence[Rule]) -> Iterator[range]:
    seeds = [n for n, row in enumerate(rows) if len(row.cells) > 1]
    groups: list[list[int]] = []
    for n in seeds:
        if groups and _goes_on(rows, groups[-1], n):
            groups[-1].append(n)
        else:
            groups.append([n])
    taken = 0
    for group, following in zip(groups, [*groups[1:], [len(rows)]], strict=False):
        own = [rows[n] for n in group]
        if _is_table(own):
            start = _first(rows, group[0], taken, own, rules)
            taken = _last(rows, group[-1], following[0], own) + 1
            yield range(start, taken)


def _values_begin(rows: Sequence[Row]) -> float:
    """Return where the second column begins."""
    margin = labels_end([row.cells for row in rows])
    return min(cell.left for row in rows for cell in row.cells if cell.left >= margin)


def _goes_on(rows: Sequence[Row], group: list[int], n: int) -> bool:
    """Tell whether row `n` belongs to the table that has the rows of `group`."""
    last, row, recent = rows[group[-1]], rows[n], [rows[m] for m in group[-8:]]
    step = max(rows[m + 1].below(rows[m]) for m in range(group[-1], n))
    begin, figured = _values_begin([*recent, row]), any(one.has_amounts for one in recent)
    labels = [one for one in rows[group[-1] + 1 : n] if one.line.left < begin - one.line.size]
    is_at_an_edge = group == [0] or n == len(rows) - 1
    if (
        step > _FAR
        or len(labels) > _MOST_LABELS
        or (is_at_an_edge and step > _MARGIN and len(row.cells) != len(last.cells))
    ):
        return False
    if not any(is_figure(cell.text) for cell in row.cells) and _heads_another(recent, labels, row, step):
        return False
    if figured and row.has_amounts:
        wide = [one for one in labels if one.line.right > max(begin, last.cells[1].right)]
        if any(
            len(one.line.words) > _LONGEST_LABEL and (one.line.marked or (one in wide and one.line.text[-1] in ":."))
            for one in labels
        ):
            return False
        return len(wide) <= _MOST_WIDE_LABELS and (step <= _APART or any(_line_up(one, row) for one in recent))
    if wide := [one for one in labels if one.line.right > begin + one.line.size]:
        return not figured and len(wide) == 1 and row.has_amounts and wide[0].line.right < last.cells[-1].left
    are_headings = not (figured or labels) and all(one.line.bold for one in (*recent, row))
    return are_headings or (step <= _APART and len(labels) < 3) or any(_line_up(one, row) for one in recent)


def _heads_another(recent: Sequence[Row], labels: Sequence[Row], row: Row, step: float) -> bool:
    """Words that stand apart begin a new table. Close under a row, they are its wrapped cells."""
    figured = [one for one in recent[-3:] if one.has_amounts]
    if recent[-1].has_amounts and not any(len(cell.text.split()) > 6 for one in figured for cell in one.cells[1:]):
        return step > _APART or any(one.line.bold or one.line.text[-1] in ":." for one in labels)
    # Rows of headings need not line up with each other, or with the rows under them.
    are_headings = len(recent) == 1 or all(one.line.bold for one in recent) or _strays(recent[-1], recent[:-1])
    return step > _APART and not are_headings and _strays(row, recent)


def _strays(row: Row, above: Sequence[Row]) -> bool:
    known = [cell for one in above for cell in one.cells]
    strays = sum(not any(_are_aligned(cell, other, row.line.size) for other in known) for cell in row.cells)
    return 2 * strays >= len(row.cells)


def _are_aligned(cell: Cell, other: Cell, em: float) -> bool:
    left, right = cell.left - other.left, cell.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < em / 2


def _line_up(upper: Row, lower: Row) -> bool:
    """Tell whether a gap between cells of one row has its like in the other."""
    return any(
        max(a.right, c.right) < min(b.left, d.left) for a, b in pairwise(upper.cells) for c, d in pairwise(lower.cells)
    )


def _is_table(rows: Sequence[Row]) -> bool:
    if len(rows) == 1:
        return sum(is_amount(cell.text) for cell in rows[0].cells) > 1
    return 2 * sum(_line_up(a, b) for a, b in pairwise(rows)) >= len(rows) - 1


def _first(rows: Sequence[Row], first: int, limit: int, own: Sequence[Row], rules: Sequence[Rule]) -> int:
    """Take in the headings that span columns, and the first label of a table that goes on from another page."""
    begin, start = _values_begin(own), first
    middle = (min(row.line.left for row in own) + max(row.line.right for row in own)) / 2
    for n in range(first - 1, max(limit, first - _MOST_SPANNING) - 1, -1):
        line = rows[n].line
        if rows[n + 1].below(rows[n]) > _MARGIN:
            break
        if line.right < begin:
            # A label may stand between the headings and the first figures.
            if n + 1 == start and rows[start].cells[0].text[0].islower() and rows[start].below(rows[n]) < TIGHT:
                start = n
            continue
        rule = rule_under(line, line.left, line.right, rows[n + 1].line, rules)
        is_title = abs((line.left + line.right) / 2 - middle) < (0.5 if rule else 2) * line.size
        # A link in the page's head is underlined. A heading's rule is as wide as its columns.
        is_ruled = rule and rule.right - rule.left > line.right - line.left + line.size
        if (
            line.left < begin - 4 * line.size
            or is_title
            or (n + 1 < start and not rows[start].has_amounts and not is_ruled)
        ):
            break
        start = n
    return start


def _last(rows: Sequence[Row], last: int, limit: int, own: Sequence[Row]) -> int:
    """Take in the lines that the last row's cells wrap onto, and a total that has no label."""
    begin = _values_begin(own)
    while last + 1 < limit and (row := rows[last + 1]).below(rows[last]) < _APART and not row.line.marked:
        in_values, is_tight = row.line.left >= begin - 1, row.below(rows[last]) < TIGHT
        wraps = is_tight and (in_values or (row.line.right < begin and row.line.text[0].islower()))
        if not (wraps or (in_values and row.has_amounts)):
            break
        last += 1
    return last


def rule_under(line: Line, left: float, right: float, below: Line, rules: Sequence[Rule]) -> Rule | None:
    """Return the rule between two lines that runs under the middle of this stretch."""
    between = (rule for rule in rules if line.baseline < rule.y < below.baseline - 0.5 * below.size)
    return next((rule for rule in between if rule.left <= (left + right) / 2 <= rule.right), None)
