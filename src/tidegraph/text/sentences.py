"""Where sentences end."""

import re
from collections.abc import Iterator
from itertools import pairwise

ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Ft", "Gen", "Col", "Capt", "Lt", "Sgt", "Rev", "Sen")

PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n\s*|\f\s*")
_NOT_AN_END = "".join(rf"(?<!\b{word}\.)" for word in (*ABBREVIATIONS, "No", "vs", "[A-Z]"))
SENTENCE_END = re.compile(
    rf"[.!?…؟।]{_NOT_AN_END}[\"'”’)\]]{{0,3}}\s++(?![a-z(])|[。！？][」』”]?\s*|{PARAGRAPH_END.pattern}"
)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence. Together they cover the text."""
    for start, end in pairwise([0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]):
        if start < end:
            yield start, end
