"""From cells as a file places them to a grid in which each figure stands under its own column's heading.

Files draw tables with spacer columns, a column for "$", headings in several rows, and one table under another.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import inf
from statistics import median_low

from tidegraph.documents.blocks.figures import NOTE_MARK, is_amount, is_figure
from tidegraph.documents.blocks.marks import raised
from tidegraph.documents.content import one_line
from tidegraph.text.units import UNIT

_PREFIX = re.compile(r"\(?(?:[A-Z]{0,3}[$€£¥])\(?|\(")
_SUFFIX = re.compile(r"\)|\)?\s?%\)?|\ufdd0[^\ufdd1]*\ufdd1")
# More rows than this above the first figure are a table of words.
_MOST_HEADING_ROWS = 8
# HTML's own limit on a span. It bounds what a hostile table can cost.
_WIDEST_SPAN = 1000

# They stand where a merged cell goes on, which would otherwise read as blank.
_AS_ABOVE, _AS_ON_THE_LEFT = "(merged with the cell above)", "(merged with the cell on the left)"

Row = list[str]


@dataclass(frozen=True)
class Cell:
    """Its edges are in any unit: a column's number, or a place on the page."""

    text: str
    left: float
    right: float
    heading: bool = False
    """The file says that it heads a column."""
    merged: bool = False
    """The file says that it spans columns."""


@dataclass(frozen=True)
class Spanning:
    """A cell as HTML and Office have it."""

    text: str
    columns: int = 1
    rows: int = 1
    heading: bool = False


@dataclass(frozen=True)
class Grid:
    headings: Row
    """Empty if the table has none."""
    rows: list[Row]
    caption: str = ""


def placed(rows: Iterable[Sequence[Spanning]]) -> list[list[Cell]]:
    """Give each cell its columns. One that spans rows is repeated in each, but a figure is not counted twice."""
    found: list[list[Cell]] = []
    above: list[tuple[Cell, int]] = []
    for row in rows:
        cells = [
            replace(cell, text=_AS_ABOVE * is_amount(cell.text)) if is_figure(cell.text) else cell for cell, _ in above
        ]
        taken = {cell.left: cell.right for cell in cells}
        above, left = [(cell, more - 1) for cell, more in above if more > 1], 0.0
        for given in row:
            while left in taken:
                left = taken[left]
            right = left + min(max(given.columns, 1), _WIDEST_SPAN)
            cell = Cell(one_line(given.text), left, right, given.heading, given.columns > 1)
            cells.append(cell)
            above += [(cell, given.rows - 1)] if given.rows > 1 else []
            left = cell.right
        found.append(sorted(cells, key=lambda cell: cell.left))
    return found


def grids(rows: Iterable[Sequence[Cell]]) -> list[Grid]:
    """Return the table, or several where new column headings stand under figures."""
    whole = [row for cells in rows if (row := with_signs_joined(cells))]
    return [grid_of(head, body) for head, body in stacked(whole)]


def with_signs_joined(cells: Sequence[Cell]) -> list[Cell]:
    """Drop empty cells, and put "$", ")" and "%" with their figures."""
    row: list[Cell] = []
    for cell in (cell for cell in cells if cell.text):
        if row and _PREFIX.fullmatch(row[-1].text) and is_figure(cell.text):
            row[-1] = replace(cell, text=row[-1].text + cell.text, left=row[-1].left)
        elif row and _SUFFIX.fullmatch(cell.text) and is_figure(row[-1].text):
            row[-1] = replace(row[-1], text=row[-1].text + cell.text)
        else:
            row.append(cell)
    return row


def labels_end(rows: Sequence[Sequence[Cell]]) -> float:
    """Return where the first column ends. A short label may end before an indented one begins."""
    full = [row for row in rows if len(row) > 1] or rows
    second = min((row[1].left for row in full if len(row) > 1), default=inf)
    return median_low([row[0].right for row in full if row[0].right <= second] or [second])


def stacked(rows: Sequence[list[Cell]]) -> Iterator[tuple[list[list[Cell]], list[list[Cell]]]]:
    """Yield the heading rows and the other rows of each table."""
    if not rows:
        return
    margin = labels_end(rows)
    values = [[cell for cell in row if cell.left >= margin] for row in rows]
    counts = [_counts(row, is_labelled=len(row) < len(whole)) for row, whole in zip(values, rows, strict=True)]
    names = [
        bool(row) and not count and not all(is_figure(c.text) for c in row)
        for row, count in zip(values, counts, strict=True)
    ]
    stated = next((n for n, row in enumerate(rows) if not all(cell.heading for cell in row)), 0)
    while stated > 1 and not values[stated - 1] and values[stated - 2] and not UNIT.search(rows[stated - 1][0].text):
        stated -= 1  # It is the label of the first group of rows.
    first = counts.index(True) if True in counts else len(rows)
    above = [n for n in range(first) if names[n]]
    numeric = 2 * sum(is_figure(cell.text) for row in values[first:] for cell in row) > sum(map(len, values[first:]))
    if stated:
        head = stated
    elif numeric and above and len(above) <= _MOST_HEADING_ROWS:
        head = above[-1] + 1
    else:
        head = _head_of_words(rows, names)
    start = 0
    for is_names, run in groupby(range(head, len(rows)), key=lambda n: names[n]):
        new = list(run)
        among_figures = is_names and numeric and not stated and head < new[0] and any(counts[new[-1] :])
        if among_figures and _heads_anew(rows[start:head], new, rows, values):
            yield list(rows[start:head]), list(rows[head : new[0]])
            start, head = new[0], new[-1] + 1
    yield list(rows[start:head]), list(rows[head:])


def _counts(values: Sequence[Cell], *, is_labelled: bool) -> bool:
    """A number among words, with no label before them, is the end of a heading such as "Level 3"."""
    amounts = [cell.text for cell in values if is_amount(cell.text)]
    are_few = 2 * sum(is_figure(cell.text) for cell in values) < len(values)
    return bool(amounts) and (is_labelled or not are_few or any(len(text) > 1 for text in amounts))


def _head_of_words(rows: Sequence[list[Cell]], names: Sequence[bool]) -> int:
    """In a table of words the first full row names the columns. With two columns it is as often a label and a value."""
    widest = max(map(len, rows))
    full = next(n for n, row in enumerate(rows) if len(row) >= widest - (widest > 3 or not n) * (widest > 2))
    is_form = widest == 2 and (rows[full][0].text.endswith(":") or len(rows[full][-1].text.split()) > 5)
    is_form = is_form or any(cell.text[0] in "☐☒☑" for cell in rows[full])
    return full + 1 if full < min(3, len(rows) - 1) and names[full] and not is_form else 0


def _heads_anew(
    head: Sequence[list[Cell]], new: list[int], rows: Sequence[list[Cell]], values: Sequence[list[Cell]]
) -> bool:
    """Words among figures head new columns if they have no label, are years, or repeat the first headings."""
    known = {cell.text for row in head for cell in row}
    last = values[new[-1]]
    unlabelled = len(last) == len(rows[new[-1]]) or UNIT.search(rows[new[-1]][0].text)
    dated = all(re.search(r"\b(?:19|20)\d\d\b", cell.text) for cell in last)
    if len(last) == 1 and last[0].text in known and unlabelled:
        return True
    is_full = 2 * len(last) >= max(map(len, values[new[-1] : new[-1] + 8]))
    return len(last) > 1 and is_full and bool(unlabelled or dated or sum(cell.text in known for cell in last) > 1)


class Columns:
    """The columns that cells form. Narrow cells place them, so that a wide one spans several and joins none."""

    def __init__(self, rows: Sequence[Sequence[Cell]], headings: Sequence[Sequence[Cell]] = ()) -> None:
        self.lefts: list[float] = []
        self.rights: list[float] = []
        # A row's only cell is a title or a label, as wide as its words.
        full = [row for row in rows if len(row) > 1] or rows
        lone = [row for row in rows if len(row) == 1]
        for group in (full, lone, *([row] for row in reversed(headings))):
            cells = {(cell.left, cell.right, cell.merged) for row in group for cell in row}
            for left, right, merged in sorted(cells, key=lambda edges: (edges[1] - edges[0], edges)):
                self.add(left, right, widen=group is full and not merged)
        self._join_halves([*rows, *headings])

    def __len__(self) -> int:
        return len(self.lefts)

    def under(self, cell: Cell) -> range:
        return self._between(cell.left, cell.right)

    def _between(self, left: float, right: float) -> range:
        return range(bisect_right(self.rights, left), bisect_left(self.lefts, right))

    def add(self, left: float, right: float, *, widen: bool) -> None:
        found = self._between(left, right)
        if not found:
            self.lefts.insert(found.start, left)
            self.rights.insert(found.start, right)
        elif len(found) == 1 and widen:
            self.lefts[found.start] = min(left, self.lefts[found.start])
            self.rights[found.start] = max(right, self.rights[found.start])

    def _join_halves(self, rows: Sequence[Sequence[Cell]]) -> None:
        """Join neighbours that a cell spans and that no row tells apart, such as a dash beside a column of figures."""
        spanned, apart = set[int](), set[int]()
        for row in {tuple((cell.left, cell.right) for cell in row) for row in rows}:
            spans = [self._between(*edges) for edges in row]
            spanned.update(n for span in spans if len(row) > 1 or len(span) == 2 for n in span[:-1])
            apart.update(a[-1] for a, b in pairwise(spans) if b[0] <= a[-1] + 1)
        shapes = [[self.under(cell) for cell in row] for row in rows] if spanned - apart else []
        joined: set[int] = set()
        for n in sorted(spanned - apart):
            first = n
            while first - 1 in joined:
                first -= 1
            if not any(sum(span[0] <= n + 1 and first <= span[-1] for span in row) > 1 for row in shapes):
                joined.add(n)
        for n in sorted(joined, reverse=True):
            del self.lefts[n + 1], self.rights[n]


def grid_of(head: list[list[Cell]], body: list[list[Cell]]) -> Grid:
    columns = Columns(body, head)
    titles = []
    # A heading over the whole table, with others under it, is its caption.
    while (
        len(head) > 1
        and len(head[0]) == 1
        and columns.under(head[0][0]).start == 0
        and not _repeats(head[0][0], head[1])
    ):
        titles.append(head.pop(0)[0].text)
    stacks: list[list[str]] = [[] for _ in range(len(columns))]
    for cell in (cell for row in head for cell in row):
        span = columns.under(cell)
        for n in span[:1] if span.start == 0 and len(span) == len(columns) else span:
            stacks[n] += [cell.text] if stacks[n][-1:] != [cell.text] else []
    rows = []
    for cells in body:
        row = [""] * len(columns)
        for cell in cells:
            n = columns.under(cell).start
            row[n] = f"{row[n]} {cell.text}".lstrip()
            for m in columns.under(cell)[1:] if cell.merged and n and cell.text else ():
                row[m] = _AS_ON_THE_LEFT * bool(stacks[m] and stacks[m] != stacks[n])
        rows.append(row)
    headings = [" ".join(stack) for stack in stacks] if head else []
    for n in reversed(range(1, len(headings))):
        # A column of notes' marks with no heading would read as negative figures.
        if not headings[n] and headings[n - 1] and all(not row[n] or NOTE_MARK.fullmatch(row[n]) for row in rows):
            del headings[n]
            for row in rows:
                row[n - 1] += raised(row.pop(n))
    return Grid(headings, rows, "\n".join(titles))


def _repeats(cell: Cell, row: Sequence[Cell]) -> bool:
    return row[0].text == cell.text
