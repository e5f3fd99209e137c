"""Patterns over tags: regular expressions whose words are kinds, or `kind:sense`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from tidegraph.questions.words.tags import Tag

_WORD = re.compile(r"([a-z_]+)(?::([a-z_<>=]+))?")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """What stands in `[ ]` is the match, and the rest is its context. Without brackets, all is the match."""
    grouped = re.sub(r"\((?!\?)", "(?:", pattern).replace("[", "(").replace("]", ")")
    return re.compile(_WORD.sub(lambda word: f"(?:‹{word[1]}:{word[2] or '[^›]*'}›)", grouped).replace(" ", ""))


def matches(pattern: str, tags: Sequence[Tag]) -> bool:
    return bool(compiled(pattern).search("".join(_symbols(tags))))


def spans(pattern: re.Pattern[str], tags: Sequence[Tag]) -> Iterator[tuple[int, int]]:
    """Yield where each match begins and ends, counted in tags."""
    symbols = _symbols(tags)
    places = {offset: n for n, offset in enumerate(accumulate(map(len, symbols), initial=0))}
    for match in pattern.finditer("".join(symbols)):
        start, end = match.span(1 if pattern.groups else 0)
        yield places[start], places[end]


def _symbols(tags: Sequence[Tag]) -> list[str]:
    return [f"‹{tag.kind}:{tag.sense}›" for tag in tags]
