"""The quotation check: quoted words must stand in the evidence, in their order."""

import re
from dataclasses import dataclass
from itertools import accumulate

from tidegraph.text.terms import words

_QUOTATION = re.compile(
    r"""“[^“”\n]+” | „[^„“”\n]+[“”] | «[^«»\n]+» | 「[^「」\n]+」
      | (?<![\w"])"(?=\S)[^"\n]+(?<=\S)"(?!\w)
      | (?<!\w)‘(?:[^‘’\n]|’(?=\w))+’(?!\w)
      | (?<![\w'])'(?=[^\W\d])(?:[^'\n]|(?<=\w)'(?=\w))+(?<=[^\ss])'(?!\w)""",
    re.VERBOSE,
)
# An ellipsis stands for words that were left out, and square brackets for words that were put in.
_GAP = re.compile(r"…|\.\s?\.\s?\.|\[[^\[\]]*\]")
_RECASED = re.compile(r"\[(\w)\](?=\w)")
_POINT = re.compile(r"(?<=\d)\.(?=\d)")


@dataclass(frozen=True)
class Quotation:
    start: int
    end: int
    parts: list[list[str]]
    """The runs of words between its gaps."""

    @property
    def length(self) -> int:
        return sum(map(len, self.parts))


def quotations(text: str) -> list[Quotation]:
    return [quotation(text, *match.span()) for match in _QUOTATION.finditer(text)]


def quotation(text: str, start: int, end: int) -> Quotation:
    parts = _GAP.split(_RECASED.sub(r"\1", text[start:end]))
    return Quotation(start, end, [found for part in parts if (found := _words(part))])


class Wording:
    """A text's letters and digits. A word that a line break or a hyphen has split is still found."""

    def __init__(self, text: str) -> None:
        found = _words(text)
        self._letters = "".join(found)
        self._bounds = {0, *accumulate(map(len, found))}

    def holds(self, quoted: Quotation) -> bool:
        place = 0
        for part in map("".join, quoted.parts):
            place = self._letters.find(part, place)
            # "able to pay" does not stand in "unable to pay".
            while place >= 0 and not {place, place + len(part)} <= self._bounds:
                place = self._letters.find(part, place + 1)
            if place < 0:
                return False
            place += len(part)
        return True


def _words(text: str) -> list[str]:
    return words(_POINT.sub("point", text))
