"""Of when a question asks, and which of several dated statements is then the one in force."""

import re
from datetime import date

from tidegraph.schema.answers import Provenance
from tidegraph.text.months import full_year
from tidegraph.text.passages import IndexedPassage

_YEAR = re.compile(r"(?i)(?:\bFY ?['’]?|\bQ[1-4] ?['’]|\b[1-4]Q)(\d\d)\b|(?<![\d$,.])((?:19|20)\d\d)(?![\d%]|[,.]\d)")
_PAST = re.compile(r"(?i)\b(?:was|were|did|had|first|former(?:ly)?|original(?:ly)?|previous(?:ly)?|earli(?:er|est))\b")
_AHEAD = re.compile(r"(?i)\b(?:will|guid|expect|forecast|outlook|plan|target|project|estimat|schedul|due\b|matur)")
PRESENT = re.compile(r"(?i)\b(?:current(?:ly)?|now|today|latest|newest|most recent(?:ly)?)\b")


def years_named(text: str) -> set[int]:
    return {full_year(short or long) for short, long in _YEAR.findall(text)}


def asks_what_happened(question: str) -> bool:
    return bool(_PAST.search(question)) and not _AHEAD.search(question)


def years_of(document: Provenance | IndexedPassage) -> set[int]:
    """Return the years of its fiscal period, of that period's end, and of its date."""
    days = filter(None, (document.dated, document.period_end))
    return years_named(document.fiscal_period or "") | {day.year for day in days}


def timeliness(question: str, document: Provenance) -> date | None:
    """Return a date that is later the better it suits. None if the question or the document leaves that open."""
    if not document.dated:
        return None
    if years := years_named(question):
        # A company's report states the years before it too, each in its own column.
        if document.author:
            return None
        return document.dated if document.dated.year <= max(years) else date.min
    return document.dated if PRESENT.search(question) or not _PAST.search(question) else None
