"""Which pieces are headings: those that a bookmark names, and short ones that are set unlike the text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tidegraph.documents.blocks.marks import unmarked
from tidegraph.documents.pdf.page import Page, Piece
from tidegraph.text.units import UNIT

_LARGER, _LARGER_IN_A_SCAN = 1.12, 1.35
_LONGEST, _MOST_LINES, _SHORT_SENTENCE, _MOST_PLAIN_WORDS, _DEEPEST = 250, 5, 10, 12, 6


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


class Headings:
    def __init__(self, pages: Sequence[Page], bookmarks: Iterable[Bookmark]) -> None:
        prose = [piece for page in pages for piece in page.pieces if not piece.grid]
        sizes, styles = Counter[float](), Counter[tuple[bool, bool]]()
        for piece in prose:
            sizes[round(piece.size * 2) / 2] += len(piece.text)
            styles[piece.bold, piece.italic] += len(piece.text)
        self.body_size = max(sizes, key=sizes.__getitem__, default=10.0)
        self._bold, self._italic = max(styles, key=styles.__getitem__, default=(False, False))
        self._named = {(one.page, _plain(one.title)): one.level for one in bookmarks}
        ranks = sorted(
            {_rank(one) for page in pages for one in page.pieces if self._looks_like_one(page, one)}, reverse=True
        )
        self._levels = {rank: min(level, _DEEPEST) for level, rank in enumerate(ranks, 1)}

    def level(self, page: Page, piece: Piece) -> int | None:
        if (
            self._named
            and len(piece.text) <= _LONGEST
            and (level := self._named.get((page.number, _plain(piece.text))))
        ):
            return level
        return self._levels[_rank(piece)] if self._looks_like_one(page, piece) else None

    def _looks_like_one(self, page: Page, piece: Piece) -> bool:
        text = unmarked(piece.text)
        if piece.grid or len(text) > _LONGEST or piece.lines > _MOST_LINES or not re.search(r"[^\W\d]{2}", text):
            return False
        words = len(text.split())
        if text[0] in "(•*☐☒" or text[0].islower() or text[-1] in ",;" or (text[-1] == "." and words > _SHORT_SENTENCE):
            return False
        is_larger = piece.size >= (_LARGER_IN_A_SCAN if page.scanned else _LARGER) * self.body_size
        # Tables and their notes may outweigh the prose, which is then larger than the most of the text.
        is_no_prose = piece.bold or words < 4 or (piece.lines < 3 and text[-1] not in ".:" and not piece.fills_line)
        if (is_larger and is_no_prose) or (piece.bold and not self._bold):
            return True
        is_short = piece.lines == 1 and words <= _MOST_PLAIN_WORDS and text[-1] not in ".:" and not UNIT.search(text)
        return is_short and piece.size >= 0.95 * self.body_size and (text.isupper() or piece.italic > self._italic)


def _rank(piece: Piece) -> tuple[int, bool, bool, bool]:
    return round(piece.size), piece.bold, piece.text.isupper(), not piece.italic


def _plain(text: str) -> str:
    return re.sub(r"\W+", "", unmarked(text)).casefold()
