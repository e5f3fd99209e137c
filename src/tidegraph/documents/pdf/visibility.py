"""Words that are in the file and not in force: those that nobody sees, and those that are struck through."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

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


def unstruck(words: list[Word], rules: Sequence[Rule], marked: Sequence[Box]) -> tuple[list[Word], list[Rule]]:
    """Return the words that stand, and the rules that strike none. A stroke is about as long as its words."""
    heights, crossed = [rule.y for rule in rules], dict[Rule, list[Word]]()
    for word in words if rules else ():
        first = bisect_left(heights, word.baseline - _HIGHEST_STROKE * word.size)
        for rule in rules[first : bisect_right(heights, word.baseline - _LOWEST_STROKE * word.size)]:
            if min(rule.right, word.right) - max(rule.left, word.left) > 0.6 * (word.right - word.left):
                crossed.setdefault(rule, []).append(word)
    strokes = {
        rule: own
        for rule, own in crossed.items()
        if sum(word.right - word.left + word.size for word in own) >= rule.right - rule.left
    }
    struck = {id(word) for own in strokes.values() for word in own}
    kept = [word for word in words if id(word) not in struck and not any(box.holds(word) for box in marked)]
    return kept, [rule for rule in rules if rule not in strokes]
