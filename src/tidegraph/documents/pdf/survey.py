"""A quick look at which pages are likely to need OCR, which takes a hundred times as long as reading text."""

from contextlib import closing
from pathlib import Path

import pypdfium2

# A scan may bear a stamp or a running head as text.
_FEW_LETTERS = 200


def are_pictures(path: Path, numbers: range) -> list[bool]:
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        return [_is_picture(pdf, number) for number in numbers]


def _is_picture(pdf: pypdfium2.PdfDocument, number: int) -> bool:
    try:
        with closing(pdf[number - 1]) as page:
            images = page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
            return page.get_textpage().count_chars() < _FEW_LETTERS and any(True for _ in images)
    except pypdfium2.PdfiumError:
        return False
