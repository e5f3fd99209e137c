"""A page that is a picture, read by OCR and then laid out as any other."""

from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING

from tidegraph.documents import ocr
from tidegraph.documents.pdf.layout import lay_out
from tidegraph.documents.pdf.page import Page, Word

if TYPE_CHECKING:
    from PIL.Image import Image

# The text's size is taken as this many points, since lengths in the layout are those of print.
_SIZE = 10.0
# Of a box: its text's size, and how far its baseline is below its middle. Boxes this alike are one size.
_TEXT_IN_BOX, _BELOW_MIDDLE, _ALIKE = 0.8, 0.25, 1.35


def scanned_page(number: int, image: "Image") -> Page:
    found = [one for one in ocr.read_words(image) if one.text.strip()]
    if not found:
        return Page(number, scanned=True)
    usual = median(one.bottom - one.top for one in found)
    scale = _SIZE / (_TEXT_IN_BOX * usual)
    words = [word for one in found for word in _words(one, usual, scale)]
    return Page(number, lay_out(words, []), image.height * scale, scanned=True)


def _words(found: ocr.ScannedText, usual: float, scale: float) -> Iterator[Word]:
    height = found.bottom - found.top
    size = _SIZE * height / usual if height > _ALIKE * usual else _SIZE
    baseline = ((found.top + found.bottom) / 2 + _BELOW_MIDDLE * usual) * scale
    parts = found.text.split()
    space = 0.25 * size
    letter = max((found.right - found.left) * scale - space * (len(parts) + 1), 1) / sum(map(len, parts))
    left = found.left * scale + space
    for part in parts:
        yield Word(part, left, left + letter * len(part), baseline, size)
        left += letter * len(part) + space
