"""What a page draws beside text: rules, filled boxes and pictures."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from tidegraph.documents.pdf.glyphs import Frame, lightness
from tidegraph.documents.pdf.page import Box, Rule, Wall

_THICKEST_RULE, _TOUCHING = 3.0, 1.5
_DARK, _VISIBLE = 0.3, 0.88
# Points of a path, and forms within forms. More points are a drawing, and no table's lines.
_MOST_POINTS, _DEEPEST = 400, 8


@dataclass
class Drawings:
    rules: list[Rule] = field(default_factory=list)
    """From the top down, with those that touch joined."""
    walls: list[Wall] = field(default_factory=list)
    dark: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    shapes: int = 0


def read_drawings(page: pypdfium2.PdfPage, frame: Frame) -> Drawings:
    found, edges, rules = Drawings(), [c_float() for _ in range(4)], []
    colour, filled, stroked = [c_uint() for _ in range(4)], c_int(), c_int()
    objects = (raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page.raw)))
    for one, kind, matrix in _drawn(objects, None, 0):
        raw.FPDFPageObj_GetBounds(one, *edges)
        bounds = [edge.value for edge in edges]
        box = frame.box(*(matrix.on_rect(*bounds) if matrix else bounds))
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.pictures.append(box)
            continue
        found.shapes += 1
        raw.FPDFPath_GetDrawMode(one, filled, stroked)
        (raw.FPDFPageObj_GetStrokeColor if stroked.value else raw.FPDFPageObj_GetFillColor)(one, *colour)
        shade = lightness(*(part.value for part in colour[:3])) if colour[3].value else 1
        if box.bottom - box.top <= _THICKEST_RULE:
            is_rule = shade < _VISIBLE and box.right - box.left > box.bottom - box.top
            rules += [Rule(round((box.top + box.bottom) / 2, 1), box.left, box.right)] * is_rule
        elif box.right - box.left <= _THICKEST_RULE:
            found.walls += [Wall((box.left + box.right) / 2, box.top, box.bottom)] * (shade < _VISIBLE)
        elif stroked.value:
            lines = list(_strokes(one, matrix, frame)) if shade < _VISIBLE else []
            rules += [line for line in lines if isinstance(line, Rule)]
            found.walls += [line for line in lines if isinstance(line, Wall)]
        elif filled.value and shade < _DARK:
            found.dark.append(box)
    found.rules = _joined(rules)
    return found


def _drawn(
    objects: Iterator[raw.FPDF_PAGEOBJECT], matrix: PdfMatrix | None, depth: int
) -> Iterator[tuple[raw.FPDF_PAGEOBJECT, int, PdfMatrix | None]]:
    for one in objects:
        if (kind := raw.FPDFPageObj_GetType(one)) in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
            yield one, kind, matrix
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
            inner = (raw.FPDFFormObj_GetObject(one, n) for n in range(raw.FPDFFormObj_CountObjects(one)))
            yield from _drawn(inner, _matrix(one, matrix), depth + 1)


def _matrix(one: raw.FPDF_PAGEOBJECT, outer: PdfMatrix | None) -> PdfMatrix:
    raw.FPDFPageObj_GetMatrix(one, own := raw.FS_MATRIX())
    return PdfMatrix.from_raw(own).multiply(outer or PdfMatrix())


def _strokes(path: raw.FPDF_PAGEOBJECT, outer: PdfMatrix | None, frame: Frame) -> Iterator[Rule | Wall]:
    """Yield the level and upright lines of a path, such as a box or a whole grid."""
    count, matrix, x, y, last = raw.FPDFPath_CountSegments(path), _matrix(path, outer), c_float(), c_float(), None
    for n in range(count if count <= _MOST_POINTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, n)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = frame.box(*matrix.on_point(x.value, y.value) * 2)
        is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        if last and is_line and abs(point.top - last.top) < _TOUCHING < abs(point.left - last.left):
            yield Rule(round(point.top, 1), *sorted((point.left, last.left)))
        elif last and is_line and abs(point.left - last.left) < _TOUCHING < abs(point.top - last.top):
            yield Wall(point.left, *sorted((point.top, last.top)))
        last = point


def _joined(rules: list[Rule]) -> list[Rule]:
    joined: list[Rule] = []
    for rule in sorted(rules):
        if joined and joined[-1].y == rule.y and rule.left <= joined[-1].right + _TOUCHING:
            joined[-1] = joined[-1]._replace(right=max(rule.right, joined[-1].right))
        else:
            joined.append(rule)
    return joined
