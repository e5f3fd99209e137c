"""The lines that stand in the margin of page after page: heads, feet and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tidegraph.documents.pdf.layout import FINISHED
from tidegraph.documents.pdf.page import Page, Piece
from tidegraph.text.units import UNIT

_PAGE_NUMBER = re.compile(
    r"(?i)[-–— \[(]*(?:page|p\.)?\s*(?:[A-Z] ?[-–] ?)?(\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–— \])]*"
)
# A year is no page number.
_NUMBER = re.compile(r"\b(?!(?:19|20)\d\d)\d{1,4}\b")
# The margins, as parts of the page's height. A foot may also stand this many ems under a page that ends early.
_HEAD, _FOOT, _UNDER_THE_TEXT = 0.13, 0.86, 1.5
# What stands over a table is its title, unless this part of all pages has it.
_OF_MOST = 0.35
# A line with an amount says something of its own page, however many pages say the same.
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?%|\d,\d{3}\b")
# A number in a line counts pages if it lags the page's own by no more than this, or the line calls it one.
_FRONT_PAGES = 40
_NUMBERED = re.compile(r"(?i)\bpage \d")
_MOST_PIECES, _LONGEST, _NEAR_PAGES = 3, 250, 2

Key = tuple[bool, str]


def running_heads(pages: Sequence[Page], body_size: float) -> dict[int, list[Piece]]:
    """Return what each page loses. A title or a sentence that is repeated stays where it first stands."""
    seen: dict[Key, list[int]] = defaultdict(list)
    for page in pages:
        for key in {
            key
            for at_top in (True, False)
            for one in _edge(page, at_top)
            for key in _keys(page, one, at_top, body_size)
        }:
            seen[key].append(page.number)
    least = 2 if len(pages) < 5 else 3
    places = {key: set(numbers) for key, numbers in seen.items()}

    def repeats(key: Key, page: Page, times: int) -> bool:
        near = range(page.number - _NEAR_PAGES, page.number + _NEAR_PAGES + 1)
        return len(seen[key]) >= times and len(places[key].intersection(near)) > 1

    found: dict[int, list[Piece]] = defaultdict(list)
    for page in pages:
        for at_top in (True, False):
            for piece in _edge(page, at_top):
                keys = list(_keys(page, piece, at_top, body_size))
                if number := _PAGE_NUMBER.fullmatch(piece.text):
                    counted = not number[1].isdigit() or int(number[1]) == page.number or "age" in piece.text.lower()
                    goes = counted or any(repeats(key, page, 2) for key in keys[1:])
                    if not goes:
                        break
                elif not (repeated := [key for key in keys if repeats(key, page, least)]):
                    break
                elif _is_needed(
                    page, piece, at_top and len(seen[repeated[0]]) < max(least + 1, _OF_MOST * len(pages))
                ) or (seen[repeated[0]][0] == page.number and _says_something(page, piece, body_size)):
                    continue
                found[page.number].append(piece)
    return found


def is_page_number(piece: Piece) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(piece.text))


def _edge(page: Page, at_top: bool) -> Iterator[Piece]:
    """Yield the short pieces in one margin, from the outside in. Something must stay on the page."""
    ordered = sorted(page.pieces, key=lambda piece: piece.top if at_top else -piece.bottom)
    for n, piece in enumerate(ordered[:_MOST_PIECES]):
        inner = ordered[n + 1] if n + 1 < len(ordered) else None
        if at_top:
            in_margin = piece.top < _HEAD * page.height
        else:
            stands_apart = (
                inner is not None
                and piece.lines == 1
                and not n
                and piece.top - inner.bottom > _UNDER_THE_TEXT * piece.size
            )
            in_margin = piece.bottom > _FOOT * page.height or (stands_apart and bool(_NUMBER.search(piece.text)))
        if not in_margin or _AMOUNT.search(piece.text) or len(piece.text) > _LONGEST or piece.lines > _MOST_PIECES:
            return
        if inner or is_page_number(piece):
            yield piece


def _keys(page: Page, piece: Piece, at_top: bool, body_size: float) -> Iterator[Key]:
    """Yield its text, and that with each number given as its distance from the page's."""
    text = " ".join(piece.text.split())
    yield at_top, text
    # "Chapter 2" may open page 2, and a table's rows may count up.
    is_title = piece.size > 1.05 * body_size or (at_top and (piece.bold or FINISHED.search(text)))
    if is_page_number(piece) or not (is_title or piece.grid):
        for number in _NUMBER.finditer(text):
            ahead = int(number[0]) - page.number
            if -_FRONT_PAGES <= ahead <= 0 or is_page_number(piece) or _NUMBERED.search(text) or "|" in text:
                yield at_top, f"{text[: number.start()]}<{ahead}>{text[number.end() :]}"


def _is_needed(page: Page, piece: Piece, may_be_a_title: bool) -> bool:
    """A table can't be read without its unit, its title or its headings."""
    after = page.pieces[page.pieces.index(piece) + 1 :]
    if UNIT.search(piece.text):
        return any(one.grid for one in page.pieces)
    if piece.grid:
        return bool(piece.grid.headings and piece.grid.rows) and len(piece.grid.rows[0]) > 2
    return may_be_a_title and any(one.grid for one in after[:_MOST_PIECES]) and not _NUMBERED.search(piece.text)


def _says_something(page: Page, piece: Piece, body_size: float) -> bool:
    is_title = piece.size > 1.15 * body_size or (piece.bold and page.number > _NEAR_PAGES)
    return is_title or (len(piece.text.split()) > 5 and bool(FINISHED.search(piece.text)))
