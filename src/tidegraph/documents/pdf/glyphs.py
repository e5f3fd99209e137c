"""The words that a page draws, from PDFium's characters."""

import math
import re
import unicodedata
from collections import defaultdict
from ctypes import c_double, c_int, c_uint, create_string_buffer
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from tidegraph.documents.pdf.page import Box, Word

_BOLD, _ITALIC = re.compile(rb"(?i)bold|black|heavy|demi|-bd\b|cmbx"), re.compile(rb"(?i)ital|obli|-it\b|cmti")
_FORCED_BOLD, _ITALIC_FLAG = 1 << 18, 1 << 6
# PDFium's marks for a hyphen at a line's end.
_HYPHENS = (0x02, 0xFFFE)
# Symbol fonts give their bullets and boxes in Unicode's private area, or as the letters with those codes.
_PRIVATE = 0xF000
_SYMBOLS = dict.fromkeys([0xF0B7, 0xF0A7, 0xF076, 0xF0D8, 0xF0FC, 0xF06E, 0xF06C], "•")
_SYMBOLS |= dict.fromkeys([0xF0FE, 0xF0FD, 0xF078], "☒") | dict.fromkeys([0xF0A8, 0xF06F], "☐")
_LIGATURES = range(0xFB00, 0xFB07)
# In ems: a wider gap ends a word, and so does a step back or a step off the line.
_WORD_GAP, _STEP_BACK, _OFF_THE_LINE = 0.3, 1.2, 0.12
_MOST_SKEW = math.radians(8)
_MOST_CHARACTERS = 500_000
UNKNOWN = "\ufffd"


class Style(NamedTuple):
    size: float
    bold: bool
    italic: bool
    turns: int | None
    """Quarter turns anticlockwise; None if the text is slanted, as a watermark is."""
    lightness: float | None
    """From 0 for black to 1 for white; None if it is not painted."""
    dingbats: bool = False


@dataclass(frozen=True)
class Frame:
    """Turns PDF coordinates into those of someone who reads text that is turned so many times."""

    page: tuple[float, float, float, float]
    turns: int

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = self.page
        match self.turns:
            case 0:
                return Box(left - x0, y1 - top, right - x0, y1 - bottom)
            case 1:
                return Box(bottom - y0, left - x0, top - y0, right - x0)
            case 2:
                return Box(x1 - right, bottom - y0, x1 - left, top - y0)
        return Box(y1 - top, x1 - right, y1 - bottom, x1 - left)

    @property
    def whole(self) -> Box:
        return self.box(*self.page)


@dataclass
class Glyphs:
    words: dict[int | None, list[tuple[Word, float | None]]] = field(default_factory=lambda: defaultdict(list))
    """By how they are turned, each with its lightness."""

    @property
    def turns(self) -> int:
        """That of most of the text."""
        counts = {turns: sum(len(w.text) for w, _ in own) for turns, own in self.words.items() if turns is not None}
        return max(counts, key=counts.__getitem__, default=0)


def read_glyphs(page: pypdfium2.PdfPage) -> Glyphs:
    text = page.get_textpage()
    try:
        if text.count_chars() > _MOST_CHARACTERS:
            raise pypdfium2.PdfiumError(f"it draws more than {_MOST_CHARACTERS:,} characters")
        return _words(text.raw, text.count_chars(), [Frame(page.get_bbox(), turns) for turns in range(4)])
    finally:
        text.close()


def _words(text: raw.FPDF_TEXTPAGE, count: int, frames: list[Frame]) -> Glyphs:
    """Many files draw each letter alone, so a style is asked for only where a word begins or its height changes."""
    found, rect, styles = Glyphs(), raw.FS_RECTF(), _Styles(text)
    word: Word | None = None
    last, after_space, extent = word, False, (0.0, 0.0)
    style, baseline = Style(0, False, False, 0, None), 0.0
    for n in range(count):
        code = raw.FPDFText_GetUnicode(text, n)
        character = chr(code) if 32 <= code < 127 else _character(code)
        if not character or character.isspace():
            word, after_space = (None, True) if character else (word, after_space)
            continue
        raw.FPDFText_GetLooseCharBox(text, n, rect)
        if (own := (rect.bottom, rect.top)) != extent or not word:
            before, (style, x, y), extent = style, styles.at(n), own
            baseline = frames[style.turns or 0].box(x, y, x, y).top
            if word and (before[3:] != style[3:] or abs(baseline - word.baseline) > _OFF_THE_LINE * word.size):
                word = None
        if style.dingbats:
            character = _SYMBOLS.get(code | _PRIVATE, character)
        if style.turns:
            left, _, right, _ = frames[style.turns].box(rect.left, rect.bottom, rect.right, rect.top)
        else:
            left, right = rect.left - frames[0].page[0], rect.right - frames[0].page[0]
        if word and (-_STEP_BACK < (left - word.right) / word.size < _WORD_GAP or style.turns is None):
            word.text += character
            word.right = max(right, word.right)
            word.ends += [right] * len(character)
        else:
            spaced = after_space and bool(last and last.baseline == baseline and abs(left - last.right) < style.size)
            word = last = Word(character, left, right, baseline, style.size, style.bold, style.italic, spaced)
            word.ends += [right] * len(character)
            found.words[style.turns].append((word, style.lightness))
        after_space = False
    for word, _ in (pair for words in found.words.values() for pair in words if not pair[0].text.isascii()):
        # PDFium gives a character beyond 16 bits as two halves.
        word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return found


def _character(code: int) -> str:
    if code in _HYPHENS:
        return "-"
    if code in _LIGATURES:
        return unicodedata.normalize("NFKC", chr(code))
    if code in _SYMBOLS or code > 0x10FFFF:
        return _SYMBOLS.get(code, UNKNOWN)
    kind = unicodedata.category(character := chr(code))
    if character.isspace() or kind not in ("Cc", "Co", "Cn", "Cf") or character in "\xad\u200c\u200d":
        return character
    return "" if kind == "Cf" else UNKNOWN


class _Styles:
    def __init__(self, text: raw.FPDF_TEXTPAGE) -> None:
        self._text, self._matrix, self._name, self._flags = text, raw.FS_MATRIX(), create_string_buffer(128), c_int()
        self._colour, self._x, self._y = [c_uint() for _ in range(4)], c_double(), c_double()

    def at(self, n: int) -> tuple[Style, float, float]:
        """Return a character's style and its origin."""
        text, matrix, (red, green, blue, alpha) = self._text, self._matrix, self._colour
        self._name.value, self._flags.value, red.value, alpha.value = b"", 0, 0, 255
        raw.FPDFText_GetMatrix(text, n, matrix)
        raw.FPDFText_GetFontInfo(text, n, self._name, len(self._name), self._flags)
        raw.FPDFText_GetFillColor(text, n, red, green, blue, alpha)
        raw.FPDFText_GetCharOrigin(text, n, self._x, self._y)
        style = _style(
            (self._name.value, self._flags.value, raw.FPDFText_GetFontSize(text, n)),
            (matrix.a, matrix.b, matrix.c, matrix.d),
            (red.value, green.value, blue.value, alpha.value),
            raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, n)),
        )
        return style, self._x.value, self._y.value


@lru_cache(maxsize=1000)
def _style(font: tuple[bytes, int, float], matrix: tuple[float, ...], colour: tuple[int, ...], mode: int) -> Style:
    (name, flags, size), (a, b, c, d), (red, green, blue, alpha) = font, matrix, colour
    angle = math.atan2(b, a) + math.pi * (size < 0)
    turns = round(angle / (math.pi / 2))
    return Style(
        size=max(abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1), 0.01),
        bold=bool(_BOLD.search(name) or flags & _FORCED_BOLD) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        italic=bool(_ITALIC.search(name) or flags & _ITALIC_FLAG),
        turns=turns % 4 if abs(angle - turns * math.pi / 2) < _MOST_SKEW else None,
        lightness=lightness(red, green, blue) if alpha and mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE else None,
        dingbats=b"Wingdings" in name,
    )


def lightness(red: int, green: int, blue: int) -> float:
    return (0.3 * red + 0.59 * green + 0.11 * blue) / 255
