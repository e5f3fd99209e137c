"""A file's table as grids."""

from collections.abc import Iterable, Iterator

from tidegraph.documents.blocks.figures import is_amount
from tidegraph.documents.blocks.grids import Cell, Grid, Spanning, grids, placed
from tidegraph.documents.readers.flow.nodes import Node, Paragraph, Table
from tidegraph.files.limits import MAX_COLUMNS
from tidegraph.schema.errors import Unreadable

# A grid may be this many times the size of its cells, and this much more, with its blanks and repeats written out.
_MOST_GROWTH, _ALLOWANCE = 50, 20_000


def grids_of(table: Table) -> list[Grid]:
    rows = [
        [
            Spanning(" ".join(_texts(cell.nodes)), cell.columns, min(cell.rows, len(table.rows) - n), cell.heading)
            for cell in row
        ]
        for n, row in enumerate(table.rows)
    ]
    _refuse_growth(rows)
    return [grid for part in _under_each_heading(placed(rows)) for grid in grids(part)]


def _under_each_heading(rows: list[list[Cell]]) -> Iterator[list[list[Cell]]]:
    """A row that the file marks as column headings begins a new table, if it stands between other rows."""
    filled = [[cell for cell in row if cell.text] for row in rows]
    heads = [all(cell.heading and not is_amount(cell.text) for cell in row) for row in filled]
    start, in_body = 0, False
    for n, row in enumerate(filled[:-1]):
        if in_body and heads[n] and len(row) > 1:
            yield rows[start:n]
            start, in_body = n, False
        in_body = in_body or not heads[n]
    yield rows[start:]


def _refuse_growth(rows: list[list[Spanning]]) -> None:
    cells = [cell for row in rows for cell in row]
    widest = max(sum(max(cell.columns, 1) for cell in row) for row in rows)
    columns = min(widest, sum(bool(cell.text) for cell in cells))
    spanned = sum(len(cell.text) * min(cell.columns, columns) + (len(cell.text) + 10) * cell.rows for cell in cells)
    given = sum(len(cell.text) + 1 for cell in cells)
    if max(map(len, rows)) > MAX_COLUMNS or len(rows) * columns + spanned > _MOST_GROWTH * given + _ALLOWANCE:
        raise Unreadable(
            f"it has a table of {len(rows):,} rows and {widest:,} columns that is too wide, or whose cells span too "
            "far, to be written out; split that table"
        )


def _texts(nodes: Iterable[Node]) -> Iterator[str]:
    """A table inside a cell is written in line, each value after its column's heading."""
    for node in nodes:
        if isinstance(node, Paragraph):
            yield node.shown
        elif isinstance(node, Table):
            for grid in grids_of(node):
                names = [f"{name}: " if name else "" for name in grid.headings]
                rows = [
                    ", ".join(f"{names[n] if names else ''}{cell}" for n, cell in enumerate(row) if cell)
                    for row in grid.rows
                ]
                text = f"{node.caption} {grid.caption} [{'; '.join(rows) or ', '.join(grid.headings)}]"
                if len(text) > _ALLOWANCE:
                    raise Unreadable("it has tables inside each other whose cells span too far to be written out")
                yield text
