"""The cells of a sheet as its titles, tables and notes."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from tidegraph.documents.blocks.figures import is_amount, is_figure
from tidegraph.documents.readers.flow.nodes import Node, Paragraph, Table, TableCell, paragraphs_in
from tidegraph.schema.errors import Unreadable

MAX_CELLS = 500_000
# With its blanks, a table may have this many times as many.
_SPARSEST = 3

Row = dict[int, TableCell]
"""The cells that have text, by column."""


def refuse_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(
            f"it is a table of more than {MAX_CELLS:,} cells, which is too large to be read as a document, and its "
            "columns are not those of holdings, reference data, edges or records with a `text`"
        )


def sheet_nodes(rows: Mapping[int, Row]) -> Iterator[Node]:
    """A blank row ends a table only if new headings follow it, since statements are spaced with blank rows."""
    part: list[int] = []
    gap: int | None = None
    for number in sorted(rows):
        if part and gap is None and number > part[-1] + 1:
            gap = len(part)
        if len(rows[number]) > 1:
            if gap is not None and _may_head(rows[number]) and not _is_like_those_above(rows, part, number):
                yield from _part(rows, part[:gap])
                part = part[gap:]
            gap = None
        part.append(number)
    yield from _part(rows, part)


def _texts(row: Row) -> list[str]:
    return [one.text for _, cell in sorted(row.items()) for one in paragraphs_in(cell.nodes)]


def _may_head(row: Row) -> bool:
    return not any(map(is_figure, _texts(row)[1:]))


def _is_like_those_above(rows: Mapping[int, Row], part: list[int], number: int) -> bool:
    """In a table of words every row could be headings. One in the same columns, right after the gap, is not."""
    above = rows[part[-1]]
    return above.keys() == rows[number].keys() and _may_head(above)


def _part(rows: Mapping[int, Row], numbers: list[int]) -> Iterator[Node]:
    full = [n for n, number in enumerate(numbers) if len(rows[number]) > 1]
    start = end = len(numbers)
    if full:
        margin = min(column for n in full for column in rows[numbers[n]])
        start, end = full[0], full[-1] + 1
        # A lone cell beyond the labels is a heading or a value. One right under the table is a row with blanks.
        while start and numbers[start - 1] + 1 == numbers[start] and min(rows[numbers[start - 1]]) > margin:
            start -= 1
        while end < len(numbers) and (numbers[end - 1] + 1 == numbers[end] or min(rows[numbers[end]]) > margin):
            end += 1
    yield from (Paragraph(text) for number in numbers[:start] for text in _texts(rows[number]))
    if full:
        for side in _side_by_side({number: rows[number] for number in numbers[start:end]}):
            yield _table(side, sorted(side))
    yield from (Paragraph(text) for number in numbers[end:] for text in _texts(rows[number]))


def _side_by_side(rows: dict[int, Row]) -> Iterator[dict[int, Row]]:
    """An empty column parts two tables if each has amounts and labels of its own. Else it is only a space."""
    kinds: defaultdict[int, Counter[bool]] = defaultdict(Counter)
    reach: dict[int, int] = {}
    for column, cell in (pair for row in rows.values() for pair in row.items()):
        kinds[column][any(is_amount(one.text) for one in paragraphs_in(cell.nodes))] += 1
        reach[column] = max(reach.get(column, 0), column + cell.columns)
    columns = sorted(kinds)
    last_amounts = max((column for column in columns if kinds[column][True]), default=0)
    starts, end, has_amounts = columns[:1], 0, False
    for column in columns:
        if has_amounts and end < column < last_amounts and not kinds[column][True] and kinds[column][False] > 1:
            starts.append(column)
            has_amounts = False
        end, has_amounts = max(end, reach[column]), has_amounts or bool(kinds[column][True])
    sides: list[dict[int, Row]] = [{} for _ in starts]
    for number, row in rows.items():
        for column, cell in row.items():
            sides[bisect_right(starts, column) - 1].setdefault(number, {})[column] = cell
    # Tables that end on the same row are as likely one.
    yield from sides if len({max(side) for side in sides}) > 1 or len({min(side) for side in sides}) > 1 else [rows]


def _heads_columns(row: Row, margin: int) -> bool:
    """Tell whether it is words or years over several columns, with no label."""
    texts = _texts(row)
    is_years = len(texts) > 2 and all(text.isdigit() for text in texts[1:])
    return len(row) > 1 and _may_head(row) and (margin not in row or is_years)


def _table(rows: Mapping[int, Row], numbers: list[int]) -> Table:
    columns = sorted({column for number in numbers for column in rows[number]})
    refuse_cells(len(columns) * len(numbers) // _SPARSEST)
    first = rows[numbers[0]]
    # One plain row over every column names them, unless more headings stand below.
    is_plain = len(first) == len(columns) and all(cell.rows == 1 for cell in first.values())
    is_headed = is_plain and len(numbers) > 1 and not any(map(is_amount, _texts(first)))
    is_headed = is_headed and not any(_heads_columns(rows[number], columns[0]) for number in numbers[1:])
    table, covered = Table(), [-1] * len(columns)
    for n, number in enumerate(numbers):
        cells = []
        for at, column in enumerate(columns):
            if covered[at] >= n:
                continue
            cell = rows[number].get(column) or TableCell()
            wide = bisect_left(columns, column + cell.columns) - at
            tall = bisect_left(numbers, number + cell.rows) - n
            covered[at : at + wide] = [n + tall - 1] * wide
            cells.append(TableCell(cell.nodes, wide, tall, is_headed and not n))
        table.rows.append(cells)
    return table
