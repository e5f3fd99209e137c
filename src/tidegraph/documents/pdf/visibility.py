"""Words that are in the file and not in force: those that nobody sees, and those that are struck through."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pypdfium2

from tidegraph.documents.pdf.drawings import Drawings
from tidegraph.documents.pdf.glyphs import Frame
from tidegraph.documents.pdf.page import Box, Rule, Word

_LIGHT, _SMALLEST = 0.9, 1.0
# Pixels a point, the most pixels along a side, and the least difference of grey that shows.
_SCALE, _MOST_PIXELS, _SHOWS = 1.5, 2000, 16
# In ems above the baseline. An underline is lower, and the rule over a row higher.
_LOWEST_STROKE, _HIGHEST_STROKE = 0.15, 0.48


def visible(
    page: pypdfium2.PdfPage, frame: Frame, words: Sequence[tuple[Word, float | None]], drawings: Drawings
) -> list[Word]:
    """Light words, and words in dark boxes, are looked for in a picture of the page."""
    whole = frame.whole
    painted = [
        (word, shade > _LIGHT or any(box.holds(word) for box in drawings.dark))
        for word, shade in words
        if shade is not None and word.size >= _SMALLEST and whole.holds(word)
    ]
    if not any(in_doubt for _, in_doubt in painted):
        return [word for word, _ in painted]
    scale = min(_SCALE, _MOST_PIXELS / max(whole.right, whole.bottom))
    rotation = (90 * frame.turns - page.get_rotation()) % 360
    pixels = np.squeeze(page.render(scale, rotation=rotation, grayscale=True).to_numpy())

    def shows(word: Word) -> bool:
        edges = (word.baseline - 0.6 * word.size, word.baseline + 0.05 * word.size, word.left, word.right)
        top, bottom, left, right = (max(round(edge * scale), 0) for edge in edges)
        patch = pixels[top:bottom, left + 1 : right - 1]
        return not patch.size or int(np.ptp(patch)) >= _SHOWS

    return [word for word, in_doubt in painted if not in_doubt or shows(word)]


def unstruck(words: list[Word], rules: Sequence[Rule], marked: Sequence[Box]) -> tuple[list[Word], list[Rule], bool]:
    """Return the words that stand, the rules that strike none, and whether any was struck, whole or in part."""
    heights, crossed = [rule.y for rule in rules], dict[Rule, list[tuple[Word, list[int]]]]()
    for word in words if rules else ():
        first = bisect_left(heights, word.baseline - _HIGHEST_STROKE * word.size)
        for rule in rules[first : bisect_right(heights, word.baseline - _LOWEST_STROKE * word.size)]:
            if letters := _letters_between(word, rule.left, rule.right):
                crossed.setdefault(rule, []).append((word, letters))
    # A stroke is about as long as its letters.
    strokes = {
        rule: own
        for rule, own in crossed.items()
        if sum((word.right - word.left) * len(letters) / len(word.text) + word.size for word, letters in own)
        >= rule.right - rule.left
    }
    struck: dict[int, set[int]] = defaultdict(set)
    for word, letters in (pair for own in strokes.values() for pair in own):
        struck[id(word)].update(letters)
    for word, box in product(words, marked):
        if box.top <= word.baseline - word.size / 3 <= box.bottom and (
            letters := _letters_between(word, box.left, box.right)
        ):
            struck[id(word)].update(letters)
    kept = _without(words, struck) if struck else words
    return kept, [rule for rule in rules if rule not in strokes], bool(struck)


def _letters_between(word: Word, left: float, right: float) -> list[int]:
    if word.right < left or right < word.left:
        return []
    spans = pairwise([word.left, *word.ends[: len(word.text)]])
    return [n for n, (start, end) in enumerate(spans) if left <= (start + end) / 2 <= right]


def _without(words: list[Word], struck: dict[int, set[int]]) -> list[Word]:
    """A word takes the room of a struck one beside it, which would otherwise look like the gap between two cells."""
    kept: list[Word] = []
    room: Word | None = None
    for word in sorted(words, key=lambda word: (round(word.baseline), word.left)):
        text = "".join(letter for n, letter in enumerate(word.text) if n not in struck.get(id(word), ()))
        left = room.left if room and _adjoins(room, word) else word.left
        room = None
        if text:
            kept.append(replace(word, text=text, left=left))
        elif kept and _adjoins(kept[-1], word):
            kept[-1] = replace(kept[-1], right=word.right)
        else:
            room = replace(word, left=left)
    return kept


def _adjoins(first: Word, second: Word) -> bool:
    return abs(first.baseline - second.baseline) < 1 and abs(second.left - first.right) < 0.7 * second.size
