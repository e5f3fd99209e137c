"""The order in which a slide's shapes are read. The file has them in the order in which they were drawn."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_DEEPEST = 20
# Shapes may overlap by this share of their size, and still be apart.
_SLACK = 0.1


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def touches(self, other: "Box") -> bool:
        across = other.left <= self.right and self.left <= other.right
        return across and other.top <= self.bottom and self.top <= other.bottom


def in_reading_order(shapes: Sequence[tuple[Box, T]], depth: int = 0) -> list[T]:
    """Cut at the gaps that run right across or down. A column is read to its end, so a figure stays by its label."""
    bands = _parted(shapes, 1) if depth < _DEEPEST else [list(shapes)]
    parts = _parted(shapes, 0) if len(bands) == 1 and depth < _DEEPEST else _joined(bands)
    if len(parts) == 1 < len(bands):
        columns = _parted(shapes, 0)
        parts = columns if _reads_down(bands, columns) else bands
    if len(parts) <= 1:
        return [shape for _, shape in sorted(shapes, key=lambda pair: (pair[0].top, pair[0].left))]
    return [shape for part in parts for shape in in_reading_order(part, depth + 1)]


def _parted(shapes: Sequence[tuple[Box, T]], axis: int) -> list[list[tuple[Box, T]]]:
    parts: list[list[tuple[Box, T]]] = []
    reach = 0.0
    for shape in sorted(shapes, key=lambda pair: pair[0][axis]):
        start, end = shape[0][axis], shape[0][axis + 2]
        if not parts or start >= reach:
            parts.append([])
            reach = start
        parts[-1].append(shape)
        reach = max(reach, end - _SLACK * (end - start))
    return parts


def _joined(bands: list[list[tuple[Box, T]]]) -> list[list[tuple[Box, T]]]:
    """Join neighbouring bands that stand in the same columns."""
    counts = [len(_parted(band, 0)) for band in bands]
    parts: list[list[tuple[Box, T]]] = []
    for n, band in enumerate(bands):
        if n and 1 < counts[n] == counts[n - 1] == len(_parted([*bands[n - 1], *band], 0)):
            parts[-1] += band
        else:
            parts.append(list(band))
    return parts


def _reads_down(bands: list[list[tuple[Box, T]]], columns: list[list[tuple[Box, T]]]) -> bool:
    """Shapes in a grid belong to their nearer neighbours: those below them, or those beside them."""
    return len(columns) > 1 and _gap(bands, 1) <= _gap(columns, 0)


def _gap(parts: list[list[tuple[Box, T]]], axis: int) -> int:
    return min(box[axis] for box, _ in parts[1]) - max(box[axis + 2] for box, _ in parts[0])
