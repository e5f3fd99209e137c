"""A PNG, a JPEG or a TIFF as pages for OCR. Only a TIFF has more than one."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from tidegraph.documents import ocr
from tidegraph.documents.pdf.reading import Page, scanned_page
from tidegraph.schema.errors import Unreadable

MAX_PIXELS = 80_000_000
# A sheet of A4 at 400 dots an inch. A larger picture is read no better.
_READ_PIXELS = 16_000_000
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\x00", b"MM\x00*", b"II+\x00", b"MM\x00+")
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} million pixels: scan it at 300 dots an inch"
# Pillow has no error of its own for a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, struct.error)
_SUBFILE_TYPE, _THUMBNAIL = 254, 1


def is_image(head: bytes) -> bool:
    return head.startswith(_SIGNATURES)


def count_pages(path: Path) -> int:
    if not ocr.is_available():
        raise Unreadable(f"it is an image, which takes OCR to read: {ocr.HOW_TO_INSTALL}")
    return count_frames(path)


def count_frames(path: Path) -> int:
    with _opened(path) as image:
        if image.format != "TIFF":  # A JPEG's other frames are previews, and a PNG's an animation.
            return 1
        count = 1
        try:
            while True:
                image.seek(count)
                count += 1
        except EOFError:
            return count
        except _DAMAGE:  # No page after this one can be found. It is counted, so that a warning names it.
            return count + 1


def each_page(path: Path, numbers: range) -> Iterator[Page]:
    for number in numbers:
        try:
            picture = page_picture(path, number)
        except Unreadable as error:
            yield Page(number, error=str(error))
        else:
            yield scanned_page(number, picture) if picture else Page(number)


def page_picture(path: Path, number: int) -> Image.Image | None:
    """Return the page as it is meant to be seen, or None if it is only a small copy of another."""
    with _opened(path) as image:
        image.seek(number - 1)
        if number > 1 and image.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL:
            return None
        if image.width * image.height > MAX_PIXELS:
            raise Unreadable(_TOO_LARGE)
        across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
        picture = ocr.on_white(ImageOps.exif_transpose(image))
    # A fax has half as many dots down the page as across.
    stretch = across / down if down > 0 and 1.5 < across / down < 2.5 else 1
    scale = min(1, math.sqrt(_READ_PIXELS / (picture.width * picture.height * stretch)))
    size = (math.ceil(picture.width * scale), math.ceil(picture.height * stretch * scale))
    return picture.resize(size, Image.Resampling.LANCZOS)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG", "JPEG", "TIFF"]) as image:
            yield image
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    except _DAMAGE as error:
        raise Unreadable("it is a damaged image, or one that is cut short") from error
