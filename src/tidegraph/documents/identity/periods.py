"""The fiscal period that a headline or a title names."""

import re

from tidegraph.documents.identity.openings import DATE
from tidegraph.text.months import full_year

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
_QUARTER = re.compile(
    rf"\b({'|'.join(_ORDINALS)})[ -]?(?:fiscal )?quarter|\bQ([1-4])(?!\d)|\b([1-4])Q(?![a-z])", re.IGNORECASE
)
_YEAR = re.compile(
    r"(?:\b(?:FY|fiscal(?: year)?) ?['’]?|\b[1-4]Q ?|\bQ[1-4] ?['’])(\d\d)\b|(?<![\d$,.])((?:19|20)\d\d)\b", re.I
)
_DATE = re.compile(DATE)


def named_quarters(words: str) -> set[int]:
    return {_ORDINALS.get(ordinal.lower()) or int(one or other) for ordinal, one, other in _QUARTER.findall(words)}


def named_quarter(words: str) -> int | None:
    found = named_quarters(words)
    return found.pop() if len(found) == 1 else None


def named_year(words: str) -> int | None:
    """Return the one year that the words name. That of a date is the calendar's, and does not count."""
    found = {full_year(short or long) for short, long in _YEAR.findall(_DATE.sub("", words))}
    return found.pop() if len(found) == 1 else None
