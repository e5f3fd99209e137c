"""Reading a PDF: any stretch of its pages alone, and then all of them as one document."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pypdfium2

from tidegraph.documents import ocr
from tidegraph.documents.content import Document, heading_text
from tidegraph.documents.pdf.annotations import read_annotations
from tidegraph.documents.pdf.assembly import content_of
from tidegraph.documents.pdf.drawings import read_drawings
from tidegraph.documents.pdf.glyphs import UNKNOWN, Frame, read_glyphs
from tidegraph.documents.pdf.headings import Bookmark
from tidegraph.documents.pdf.layout import lay_out
from tidegraph.documents.pdf.page import Page, Word
from tidegraph.documents.pdf.scans import scanned_page
from tidegraph.documents.pdf.visibility import unstruck, visible
from tidegraph.schema.errors import Unreadable

__all__ = ["NEEDS_OCR", "Page", "assemble", "count_pages", "each_page", "opened", "read_pages", "scanned_page"]

NEEDS_OCR = "it is a picture, and OCR is not installed"
# Parts of the page. Pictures that cover this much are a scan, if there are so few words. Smaller ones are logos.
_SCAN, _FEW_WORDS, _PICTURE = 0.4, 30, 0.04
# So many shapes and no text are letters drawn as outlines. With this part of its letters unknown, a font is unreadable.
_OUTLINES, _GARBLED = 200, 0.25
_OCR_DPI, _MOST_PIXELS = 200, 4000
# PDFium keeps what it has parsed until the file is closed.
_PAGES_AN_OPENING = 50


def count_pages(path: Path) -> int:
    with opened(path) as pdf:
        return len(pdf)


def read_pages(path: Path, numbers: range) -> list[Page]:
    """Pages count from 1. One that can't be read has an `error`."""
    return list(each_page(path, numbers))


def each_page(path: Path, numbers: range) -> Iterator[Page]:
    for first in range(0, len(numbers), _PAGES_AN_OPENING):
        with opened(path) as pdf:
            pdf.init_forms()
            for number in numbers[first : first + _PAGES_AN_OPENING]:
                try:
                    with closing(pdf[number - 1]) as page:
                        yield _page(page, number)
                except pypdfium2.PdfiumError as error:
                    yield Page(number, error="it is damaged" if "Failed" in str(error) else str(error))


def assemble(pages: Iterable[Page], path: Path | None) -> Document:
    """`path` is the PDF, for its title and bookmarks. An image has none."""
    ordered = sorted(pages, key=lambda page: page.number)
    if path is None:
        return Document(content_of(ordered, []))
    with opened(path) as pdf:
        content = content_of(ordered, list(_bookmarks(pdf)))
        attached = ["attached files"] * bool(pdf.count_attachments())
        return Document(replace(content, left_out=content.left_out + attached), title=pdf.get_metadata_value("Title"))


@contextmanager
def opened(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    try:
        pdf = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Unreadable("it is an encrypted PDF: save a copy without the password") from error
        raise Unreadable("it is a damaged PDF, or one that is cut short") from error
    with closing(pdf):
        yield pdf


def _bookmarks(pdf: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for bookmark in pdf.get_toc():
        index = destination.get_index() if (destination := bookmark.get_dest()) else None
        if index is not None and (title := heading_text(bookmark.get_title())):
            yield Bookmark(index + 1, bookmark.level + 1, title)


def _page(page: pypdfium2.PdfPage, number: int) -> Page:
    glyphs = read_glyphs(page)
    frame = Frame(page.get_bbox(), glyphs.turns)
    drawings, added = read_drawings(page, frame), read_annotations(page, frame)
    drawn, area = glyphs.words.pop(frame.turns, []), frame.whole.area or 1
    seen = visible(page, frame, drawn, drawings)
    pictured = sum(box.area for box in drawings.pictures) / area
    # A scanner's own OCR lies unpainted over the picture.
    under_a_picture = [word for word, shade in drawn if shade is None] if pictured > _SCAN else []
    if is_recognised := len(under_a_picture) > len(seen):
        seen += under_a_picture
    letters = "".join(word.text for word in seen)
    is_garbled = letters.count(UNKNOWN) > _GARBLED * len(letters)
    is_picture = pictured > _SCAN and len(seen) < _FEW_WORDS and not is_recognised
    if is_garbled or is_picture or (not seen and (drawings.pictures or drawings.shapes > _OUTLINES)):
        if ocr.is_available():
            scale = min(_OCR_DPI / 72, _MOST_PIXELS / max(page.get_size()))
            if (scan := scanned_page(number, page.render(scale).to_pil())).pieces or is_garbled or not seen:
                return scan if scan.pieces else replace(scan, left_out=["pictures"])
        elif is_garbled or not seen:
            return Page(number, error=NEEDS_OCR)
    words, rules, is_struck = unstruck(seen, drawings.rules, added.struck)
    pieces = lay_out(words + added.words, rules, drawings.walls)
    slanted = glyphs.words.pop(None, [])
    for turns, own in glyphs.words.items():
        turned = Frame(frame.page, turns or 0)
        pieces += lay_out(visible(page, turned, own, read_drawings(page, turned)), [])
    left_out = {
        "hidden text": _letters(word for word, _ in drawn) > _letters(seen),
        "struck text": is_struck,
        "slanted text, such as a watermark": slanted,
        "comments": added.comments,
        "pictures": not is_recognised and any(box.area > _PICTURE * area for box in drawings.pictures),
    }
    return Page(number, pieces, frame.whole.bottom, is_recognised, [what for what, some in left_out.items() if some])


def _letters(words: Iterable[Word]) -> int:
    return sum(word.text[0].isalnum() or len(word.text) > 1 for word in words)
