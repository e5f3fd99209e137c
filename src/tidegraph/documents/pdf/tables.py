"""From a table's lines to its grid: a cell that wraps onto several lines becomes one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median, median_low

from tidegraph.documents.blocks.figures import is_amount, is_figure
from tidegraph.documents.blocks.grids import Cell, Columns, Grid, grid_of, stacked
from tidegraph.documents.pdf.boxes import in_boxes
from tidegraph.documents.pdf.hyphens import joined_lines
from tidegraph.documents.pdf.lines import Run, cut_before
from tidegraph.documents.pdf.page import Rule, Wall
from tidegraph.documents.pdf.row_spans import with_spans_repeated
from tidegraph.documents.pdf.table_headings import spread
from tidegraph.documents.pdf.table_regions import STAGGERED, TIGHT, Row, row_of, rule_under

_UNFINISHED = re.compile(r"(?:[,&/-]|\b(?:and|or|of|to|for|from|in|on|by|with|at|the|a|an|per|before|after))$")
_CLOSER = 0.88
_WIDER_THAN_A_SPACE = 1.45


def grids_of(rows: Sequence[Row], rules: Sequence[Rule], walls: Sequence[Wall]) -> Iterator[tuple[Sequence[Row], Grid]]:
    """Yield each table among these lines, with its own."""
    start, boxed = 0, in_boxes(rows, walls)
    rows = boxed or rows
    for heading_cells, body_cells in stacked([row.cells for row in rows]):
        own = rows[start : start + len(heading_cells) + len(body_cells)]
        start += len(own)
        count = _heading_rows(own, len(heading_cells))
        head, body = own[:count], own[count:]
        if not body:
            yield own, grid_of([], [row.cells for row in head])
            continue
        headings = [row.cells for row in head] if boxed else []
        columns = Columns([row.cells for row in body], headings)
        headings = headings or spread(_crowded_headings_parted(head, own), body[0], columns, rules)
        grid = grid_of(headings, with_spans_repeated(body, columns, rules) or _unwrapped(body, columns, rules))
        figured = {n for row in grid.rows for n, cell in enumerate(row) if n and is_amount(cell)}
        if head and len(figured) > 2 and 2 * sum(not grid.headings[n] for n in figured) > len(figured):
            # They head few of the figures, so they are the rest of a row from the page before.
            grid = grid_of([], _unwrapped(own, Columns([row.cells for row in own]), rules))
        yield own, grid


def _heading_rows(rows: Sequence[Row], count: int) -> int:
    """In a table of words, bold lines close under the first row are still its headings."""
    if any(row.has_amounts for row in rows):
        return count
    while 0 < count < len(rows) - 1:
        upper, lower = rows[count - 1], rows[count]
        if not (upper.line.bold and lower.line.bold and lower.below(upper) < TIGHT):
            break
        count += 1
    return count


def _crowded_headings_parted(head: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    """Headings of narrow columns may stand only a little more than a space apart."""
    spaces = [b.left - a.right for row in rows for run in row.line.runs for a, b in pairwise(run.words)]
    usual, parted = median(spaces or [0]), []
    for row in head:
        widest, cells = max(_WIDER_THAN_A_SPACE * usual, 0.36 * row.line.size), list[Run]()
        for words in (run.words for run in row.line.runs):
            cells += cut_before(words, (n for n in range(1, len(words)) if words[n].left - words[n - 1].right > widest))
        parted.append(row_of(replace(row.line, runs=cells)))
    return parted


def _unwrapped(rows: Sequence[Row], columns: Columns, rules: Sequence[Rule]) -> list[list[Cell]]:
    rows = _with_labels_shared(rows, columns)
    steps = [lower.below(upper) for upper, lower in pairwise(rows)]
    ruled = [
        rule_under(upper.line, lower.cells[0].left, lower.cells[0].right, lower.line, rules) is not None
        for upper, lower in pairwise(rows)
    ]
    # Where rules or blank space part all the rows, the lines between two of them are one row.
    blank = max(TIGHT, 1.2 * min(steps, default=0))
    parts = [rule or step > blank for rule, step in zip(ruled, steps, strict=True)]
    are_parted = _each_has_one_row(rows, parts)
    # The lines of one cell are often closer than two rows are.
    after_figures = [step for row, step in zip(rows, steps, strict=False) if _figures(row)]
    closer = _CLOSER * median_low(after_figures or [0])
    groups = [[rows[0]]]
    for n, row in enumerate(rows[1:]):
        following = rows[n + 2] if n + 2 < len(rows) else None
        may_join = not ruled[n] and steps[n] < TIGHT and not (_figures(row) and any(map(_figures, groups[-1])))
        is_close = (
            steps[n] < closer
            and not rows[n].line.text.endswith(":")
            and row.line.runs[0].bold == rows[n].line.runs[0].bold
        )
        if may_join and (is_close or (are_parted and not parts[n]) or _wraps(groups[-1], row, following, columns)):
            groups[-1].append(row)
        else:
            groups.append([row])
    return [_merged(group, columns) for group in groups]


def _with_labels_shared(rows: Sequence[Row], columns: Columns) -> list[Row]:
    """A label that stands midway between two rows with none is of both."""
    shared = list(rows)
    for n in reversed(range(1, len(rows) - 1)):
        upper, label, lower = shared[n - 1 : n + 2]
        labelled = [columns.under(row.cells[0]).start == 0 for row in (upper, label, lower)]
        is_midway = max(label.below(upper), lower.below(label)) < 1 and len(label.cells) == 1
        if is_midway and labelled == [False, True, False] and _figures(upper) and _figures(lower):
            shared[n - 1 : n + 2] = (Row(row.line, label.cells + row.cells) for row in (upper, lower))
    return shared


def _figures(row: Row) -> bool:
    return row.has_amounts or any(is_figure(cell.text) for cell in row.cells[1:])


def _each_has_one_row(rows: Sequence[Row], parts: Sequence[bool]) -> bool:
    starts = [0, *(n + 1 for n, part in enumerate(parts) if part), len(rows)]
    groups = [rows[start:end] for start, end in pairwise(starts)]
    if any(sum(map(_figures, group)) > 1 for group in groups) or len(groups) < 2:
        return False
    # Lines that each fill every column with a fresh phrase are rows, however they are grouped.
    width = max(len(row.cells) for row in rows)
    fresh = [sum(len(r.cells) == width and not any(c.text[0].islower() for c in r.cells) for r in g) for g in groups]
    return 2 * sum(count > 1 for count in fresh) < len(groups) and not any(map(_opens_a_group, groups))


def _opens_a_group(rows: Sequence[Row]) -> bool:
    return (
        len(rows) > 1
        and len(rows[0].cells) == 1
        and (rows[0].line.text.endswith(":") or rows[0].line.bold != rows[1].line.bold)
    )


def _wraps(group: Sequence[Row], row: Row, following: Row | None, columns: Columns) -> bool:
    last, has_label = group[-1], columns.under(row.cells[0]).start == 0
    labels = [one.cells[0] for one in group if columns.under(one.cells[0]).start == 0]
    if row.below(last) < STAGGERED:
        return True
    if not has_label:
        only_a_label = all(len(one.cells) == 1 for one in group) and bool(labels) and not labels[-1].text.endswith(":")
        return only_a_label if _figures(row) else len(last.cells) > 1 or not labels or len(group) > 1
    if not labels:
        return False
    above, label = labels[-1], row.cells[0]
    if above.text.endswith(":") and not label.text[0].islower():
        return False
    if (label.text[0].islower() and not above.text[0].islower()) or _UNFINISHED.search(above.text):
        return True
    if len(columns) < 2 or any(map(_figures, group)):
        return len(row.cells) == 1 and label.text[0] == "(" and not (following and following.below(row) < STAGGERED)
    # The next word had no room on the line above.
    word = row.line.words[0]
    is_full = above.right + word.right - word.left + word.size > columns.rights[0]
    is_long = above.right - above.left > 12 * word.size and columns.lefts[1] - columns.rights[0] < 8 * word.size
    return (
        len(last.cells) == 1
        and last.line.bold == row.line.runs[0].bold
        and ((is_full and is_long) or label.text[0] in "(" or label.text[0].islower())
    )


def _merged(rows: Sequence[Row], columns: Columns) -> list[Cell]:
    cells: dict[int, Cell] = {}
    for cell in (cell for row in rows for cell in row.cells):
        column = columns.under(cell).start
        cells[column] = (
            replace(above, text=joined_lines(above.text, cell.text)) if (above := cells.get(column)) else cell
        )
    return [cells[column] for column in sorted(cells)]
