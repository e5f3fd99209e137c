"""What was put on a page afterwards: a form's values, typed notes, comments and strokes through text."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass, field
from functools import partial

import pypdfium2
from pypdfium2 import raw

from tidegraph.documents.pdf.glyphs import Frame
from tidegraph.documents.pdf.page import Box, Word

_SIZE, _LETTER_WIDTH = 10.0, 0.45
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


@dataclass
class Annotations:
    words: list[Word] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    comments: int = 0


def read_annotations(page: pypdfium2.PdfPage, frame: Frame) -> Annotations:
    found = Annotations()
    for n in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        one = raw.FPDFPage_GetAnnot(page.raw, n)
        try:
            if one and not raw.FPDFAnnot_GetFlags(one) & _UNSEEN:
                _add(found, one, page.pdf, frame)
        finally:
            raw.FPDFPage_CloseAnnot(one)
    return found


def _add(found: Annotations, one: raw.FPDF_ANNOTATION, pdf: pypdfium2.PdfDocument, frame: Frame) -> None:
    raw.FPDFAnnot_GetRect(one, rect := raw.FS_RECTF())
    box = _around(frame, (rect.left, rect.right), (rect.bottom, rect.top))
    kind, contents = raw.FPDFAnnot_GetSubtype(one), _text(partial(raw.FPDFAnnot_GetStringValue, one, b"Contents"))
    if kind == raw.FPDF_ANNOT_WIDGET:
        found.words += _placed(_value(one, pdf), box)
    elif kind == raw.FPDF_ANNOT_FREETEXT:
        found.words += _placed(contents, box)
    elif kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += list(_marked(one, frame)) or [box]
    elif contents and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
        found.comments += 1


def _value(widget: raw.FPDF_ANNOTATION, pdf: pypdfium2.PdfDocument) -> str:
    if not pdf.formenv:
        return _text(partial(raw.FPDFAnnot_GetStringValue, widget, b"V"))
    kind = raw.FPDFAnnot_GetFormFieldType(pdf.formenv, widget)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(pdf.formenv, widget) else "☐"
    if kind not in _TYPED or raw.FPDFAnnot_GetFormFieldFlags(pdf.formenv, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    # A list shows the label of what was chosen, and stores a code.
    options = range(raw.FPDFAnnot_GetOptionCount(pdf.formenv, widget))
    chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(pdf.formenv, widget, n)]
    labels = ", ".join(_text(partial(raw.FPDFAnnot_GetOptionLabel, pdf.formenv, widget, n)) for n in chosen)
    return labels or _text(partial(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, widget))


def _placed(text: str, box: Box) -> list[Word]:
    """As one word on the box's first line, so that it stays whole beside its label."""
    if not (text := " ".join(text.split())):
        return []
    right = min(box.right, box.left + len(text) * _SIZE * _LETTER_WIDTH)
    baseline = box.top + min(box.bottom - box.top, 2.4 * _SIZE) / 2 + _SIZE / 3
    return [Word(text, box.left, max(right, box.left + 1), baseline, _SIZE)]


def _marked(one: raw.FPDF_ANNOTATION, frame: Frame) -> Iterator[Box]:
    for n in range(raw.FPDFAnnot_CountAttachmentPoints(one)):
        raw.FPDFAnnot_GetAttachmentPoints(one, n, quad := raw.FS_QUADPOINTSF())
        yield _around(frame, (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4))


def _around(frame: Frame, xs: tuple[float, ...], ys: tuple[float, ...]) -> Box:
    return frame.box(min(xs), min(ys), max(xs), max(ys))


def _text(fetch: Callable[..., int]) -> str:
    buffer = create_string_buffer(length := fetch(None, 0))
    fetch(cast(buffer, POINTER(c_ushort)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
