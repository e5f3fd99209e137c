"""A file's pages as pictures, and where quoted words stand on them.

PDFium is not safe in threads, and a file can crash or hang it: call these in a process that has no other work.
"""

import io
import re
import resource
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from ctypes import c_int
from functools import cache
from pathlib import Path

import pypdfium2
from PIL import Image
from pydantic import Field
from pypdfium2 import raw

from tidegraph.documents import images
from tidegraph.documents.pdf.reading import opened
from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import NotFound, Unreadable

# Pixels. A letter's page gets 200 dots an inch.
_LONGER_SIDE = 2200
_MOST_MEMORY = 2 * 2**30
_GRID = 100_000
# What the reader writes for a raised note's mark, which a file may draw before or after its line.
_NOTE_MARK = re.compile(r"\[\w{1,3}(?:, \w{1,3})*\]")


class Mark(Frozen):
    page: int
    box: tuple[float, float, float, float] = Field(description="Left, top, right and bottom, as parts of the picture.")


class Pages(Frozen):
    count: int
    marks: list[Mark] = []


def draw_page(path: Path, form: str, number: int, turns: int) -> bytes:
    """Return a PNG of the page, turned clockwise by so many quarters."""
    _limit_memory()
    picture = _of_pdf(path, number) if form == "pdf" else _of_image(path, number)
    file = io.BytesIO()
    picture.rotate(-90 * turns, expand=True).save(file, "PNG", compress_level=3)
    return file.getvalue()


def find_quotes(path: Path, form: str, numbers: range, quotes: Sequence[str]) -> Pages:
    """Mark each quote whose letters and digits the pages have exactly once. Any other could be a wrong place."""
    _limit_memory()
    if form != "pdf":
        return Pages(count=images.count_frames(path))
    found: list[list[list[Mark]]] = [[] for _ in quotes]
    with _readable(path) as pdf:
        for number in range(numbers.start, min(numbers.stop, len(pdf) + 1)) if quotes else ():
            with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
                drawn = _Drawn(text)
                for places, quote in zip(found, quotes, strict=True):
                    spans = drawn.find(quote) or drawn.find(_NOTE_MARK.sub("", quote))
                    places += [[Mark(page=number, box=box) for box in _boxes(page, text, span)] for span in spans]
        return Pages(count=len(pdf), marks=[mark for places in found if len(places) == 1 for mark in places[0]])


class _Drawn:
    def __init__(self, text: pypdfium2.PdfTextPage) -> None:
        codes = (raw.FPDFText_GetUnicode(text.raw, n) for n in range(text.count_chars()))
        self._text = "".join(chr(code) if code <= 0x10FFFF else " " for code in codes)
        self._places = [n for n, character in enumerate(self._text) for _ in _folded(character)]
        self._letters = "".join(map(_folded, self._text))

    def find(self, quote: str) -> list[range]:
        wanted = "".join(map(_folded, quote))
        matches = re.finditer(re.escape(wanted), self._letters) if wanted else ()
        spans = [range(self._places[match.start()], self._places[match.end() - 1] + 1) for match in matches]
        return [span for span in spans if not (self._is_in_figure(span.start) or self._is_in_figure(span.stop))]

    def _is_in_figure(self, at: int) -> bool:
        around = f"{self._text[max(at - 2, 0) : at]}\0{self._text[at : at + 2]}"
        return bool(re.search(r"\d(?:[.,]\0|\0[.,]?)\d", around))


def _folded(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).lower()))


def _boxes(
    page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, span: range
) -> list[tuple[float, float, float, float]]:
    """Return one box for each line of these characters."""
    lines: list[tuple[float, float, float, float]] = []
    for n in range(text.count_rects(span.start, len(span))):
        x0, y0, x1, y1 = text.get_rect(n)
        (left, right), (top, bottom) = map(
            sorted, zip(_on_picture(page, x0, y0), _on_picture(page, x1, y1), strict=True)
        )
        if lines and top < lines[-1][3] and bottom > lines[-1][1] and left >= lines[-1][0]:
            before = lines.pop()
            left, top, right, bottom = before[0], min(top, before[1]), max(right, before[2]), max(bottom, before[3])
        lines.append((left, top, right, bottom))
    return lines


def _on_picture(page: pypdfium2.PdfPage, x: float, y: float) -> tuple[float, float]:
    across, down = c_int(), c_int()
    raw.FPDF_PageToDevice(page.raw, 0, 0, _GRID, _GRID, 0, x, y, across, down)
    return across.value / _GRID, down.value / _GRID


def _of_pdf(path: Path, number: int) -> Image.Image:
    with _readable(path) as pdf:
        _require_page(number, len(pdf))
        pdf.init_forms()
        with closing(pdf[number - 1]) as page:
            picture: Image.Image = page.render(_LONGER_SIDE / max(*page.get_size(), 1)).to_pil()
            return picture.copy()


def _of_image(path: Path, number: int) -> Image.Image:
    _require_page(number, images.count_frames(path))
    if not (picture := images.page_picture(path, number)):
        raise NotFound(f"Page {number} is only a small copy of another.")
    picture.thumbnail((_LONGER_SIDE, _LONGER_SIDE))
    return picture


def _require_page(number: int, count: int) -> None:
    if number > count:
        raise NotFound(f"There is no page {number:,}: the last is {count:,}.")


@contextmanager
def _readable(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with opened(path) as pdf:
            yield pdf
    except pypdfium2.PdfiumError as error:
        raise Unreadable("it is damaged") from error


@cache
def _limit_memory() -> None:
    """The limit is above what the libraries have reserved, which grows with the machine's cores."""
    with suppress(ValueError, OSError):  # A lower limit is in force, or this is not Linux.
        reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (reserved + _MOST_MEMORY,) * 2)
