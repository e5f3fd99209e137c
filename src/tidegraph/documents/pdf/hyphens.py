"""A hyphen at a line's end goes only if the line broke the word there."""

import re
from collections.abc import Iterable

from tidegraph.documents.pdf.page import LINE_END_HYPHEN
from tidegraph.text.dictionary import is_word

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(rf"(?<![\w-])([\w-]*){LINE_END_HYPHEN}([\w-]*)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
# As in "short- and long-term".
_AFTER_A_HANGING_HYPHEN = ("and", "or", "to")


def seam(above: str, below: str) -> tuple[int, str]:
    """Return how many characters of `above` go, and what comes between the two lines."""
    if above.endswith("\xad"):
        return 1, ""
    if above[-1:] in "-‐" and above[-2:-1].isalnum():
        return 1, LINE_END_HYPHEN
    is_closed_dash = above[-1:] in "–—/" and above[-2:-1].isalnum()
    return 0, "" if is_closed_dash or _UNSPACED.fullmatch(above[-1:] + below[:1]) else " "


def joined_lines(above: str, below: str) -> str:
    drop, between = seam(above, below)
    return above[: len(above) - drop] + between + below


class Spelling:
    """How a document writes its words where no line breaks them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._used, broken = set[str](), list[tuple[str, str]]()
        for text in map(str.lower, texts):
            if LINE_END_HYPHEN in text:
                broken += _BROKEN.findall(text)
                text = _BROKEN.sub(" ", text)
            self._used.update(_WORD.findall(text))
        # Most documents never break a word, and then each such hyphen is a word's own.
        self._breaks_words = any(
            (first + second).isalpha() and not self._are_words(first, second) and self._are_words(first + second)
            for first, second in broken
        )

    def mend(self, text: str) -> str:
        if LINE_END_HYPHEN in text:
            text = _BROKEN.sub(lambda match: match[1] + self.between(match[1], match[2]) + match[2], text)
        return text.replace(LINE_END_HYPHEN, "-").replace("\xad", "")

    def between(self, before: str, after: str) -> str:
        first, second = before.rpartition("-")[2], after.partition("-")[0]
        whole = (first + second).lower()
        if not (first.isalpha() and second.isalpha()) or f"{before}-{after}".lower() in self._used:
            return "-"
        if second[0].isupper() and not (first + second).isupper():
            return "" if whole in self._used else "-"
        if whole in self._used:
            return ""
        if after in _AFTER_A_HANGING_HYPHEN and not is_word(whole):
            return "- "
        if self._are_words(first, second):
            return "" if self._breaks_words and is_word(whole) and "-" not in before + after else "-"
        return "-" if not is_word(whole) and (len(first) == 1 or first.isupper() != second.isupper()) else ""

    def _are_words(self, *parts: str) -> bool:
        return all(len(part) > 1 and (part in self._used or is_word(part)) for part in map(str.lower, parts))
