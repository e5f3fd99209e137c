"""A table with lines between its columns: each cell is as wide as its box, wherever its words stand in that."""

from bisect import bisect_left
from collections.abc import Sequence

from tidegraph.documents.blocks.grids import Cell
from tidegraph.documents.pdf.page import Wall
from tidegraph.documents.pdf.table_regions import Row

_MOST_ROWS = 0.8
# Boxes are narrowed by this much on each side, so that those of two rows need not meet exactly.
_INSET = 2.5


def in_boxes(rows: Sequence[Row], walls: Sequence[Wall]) -> list[Row] | None:
    """Return the rows with their cells widened, or None if lines do not part most of them."""
    if not walls:
        return None
    edges = min(row.line.left for row in rows) - _INSET, max(row.line.right for row in rows) + _INSET
    boxed = [_boxed(row, walls, edges) for row in rows]
    parted = [found is not None for row, found in zip(rows, boxed, strict=True) if len(row.cells) > 1]
    if not parted or sum(parted) < _MOST_ROWS * len(parted):
        return None
    return [found or row for row, found in zip(rows, boxed, strict=True)]


def _boxed(row: Row, walls: Sequence[Wall], edges: tuple[float, float]) -> Row | None:
    middle = row.line.baseline - row.line.size / 3
    inner = (wall.x for wall in walls if wall.top <= middle <= wall.bottom and edges[0] < wall.x < edges[1])
    sides = [edges[0], *sorted(inner), edges[1]]
    places = [bisect_left(sides, (cell.left + cell.right) / 2) for cell in row.cells]
    if len(sides) < 3 or len(set(places)) < len(places):
        return None
    boxes = ((sides[n - 1] + _INSET, max(sides[n] - _INSET, sides[n - 1] + _INSET + 1)) for n in places)
    return Row(row.line, [Cell(cell.text, *box, merged=True) for cell, box in zip(row.cells, boxes, strict=True)])
