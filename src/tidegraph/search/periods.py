"""The period that a question asks about, and whether a column, a sentence or a document is of that period."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from tidegraph.documents.identity.periods import named_quarter, named_quarters
from tidegraph.schema.answers import Provenance
from tidegraph.schema.fiscal import parse_fiscal_period
from tidegraph.search.times import years_named, years_of
from tidegraph.text.months import MONTHS, month_number
from tidegraph.text.passages import IndexedPassage

_MONTH = "|".join(f"{name[:3].title()}(?:{name[3:]}|t?\\.?)" for name in MONTHS)
_DAY = re.compile(
    rf"\b(?:(?P<before>\d\d?) )?(?P<month>{_MONTH})(?: (?P<day>\d\d?)(?:st|nd|rd|th)?,?)? (?P<year>(?:19|20)\d\d)\b"
)
_LENGTHS = {
    2: r"(?:six|6)[ -]months?|(?:2[4678]|twenty-\w+)[ -]weeks?|first half|half[ -]year|\bH1\b|\b1H",
    3: r"(?:nine|9)[ -]months?|(?:3[69]|40|thirty-\w+)[ -]weeks?",
    1: r"(?:three|3)[ -]months?|(?:1[2346]|twelve|thirteen|fourteen|sixteen)[ -]weeks?|\bquarter|\bQ[1-4]|\b[1-4]Q",
    4: r"(?:twelve|12)[ -]months?|(?:5[23]|fifty-\w+)[ -]weeks?|years? end(?:ed|ing)|full[ -](?:fiscal )?year",
}
_LENGTH = {quarters: re.compile(wording, re.IGNORECASE) for quarters, wording in _LENGTHS.items()}
_PERIOD_WORDS = re.compile(
    rf"{_DAY.pattern}|(?i:\b(?:FY|Q[1-4]|[1-4]Q)(?: ?['’]?(?:\d\d){{1,2}})?\b|\b(?:19|20)\d\d\b|\bfiscal(?: years?)?"
    r"|\b(?:first|second|third|fourth|last)[ -](?:fiscal )?quarter|\bfirst (?=six|nine)|\byear[ -]end\b|\bend(?= of\b)"
    rf"|\bended\b|(?:{'|'.join(_LENGTHS.values())})\w*)"
)
_RELATIVE = re.compile(
    rf"\b(?:before|after|since|until|prior to) (?:fiscal (?:year )?|FY ?|Q[1-4] |(?:{_MONTH}) )?(?:\d\d){{1,2}}\b",
    re.IGNORECASE,
)
_DAYS_A_QUARTER = 91.3
# The length of "in December 2023", which no column of quarters has.
_A_MONTH = -1
# A year of 52 or 53 weeks ends within this many days of a month's end.
_DAYS_OFF = 20


@dataclass(frozen=True)
class Period:
    years: frozenset[int] = frozenset()
    quarter: int | None = None
    """The fiscal quarter with which it ends."""
    length: int | None = None
    """In quarters."""
    end: date | None = None
    is_open: bool = False
    """It is only bounded or relative, as "before 2023" and "last quarter" are, so no column is taken to be it."""


@lru_cache(maxsize=20_000)
def period_in(text: str) -> Period:
    lengths = [quarters for quarters, pattern in _LENGTH.items() if pattern.search(text)]
    length = lengths[0] if len(lengths) == 1 else None
    days = {_day(found) for found in _DAY.finditer(text)}
    years = frozenset(years_named(text))
    end = days.pop() if len(days) == 1 and len(years) == 1 else None
    return Period(years, named_quarter(text) or (length if length != 1 else None), length, end)


def period_asked(text: str) -> Period:
    period = period_in(text)
    if (
        _RELATIVE.search(text)
        or len(named_quarters(text)) > 1
        or (period.length == 1 and not (period.quarter or period.end))
    ):
        return Period(is_open=True)
    months = [found for found in _DAY.finditer(text) if not (found["day"] or found["before"])]
    return replace(period, length=_A_MONTH) if months and period.end and not period.length else period


def length_between(start: date, end: date) -> int:
    return round((end - start).days / _DAYS_A_QUARTER)


def without_period(text: str) -> str:
    return _PERIOD_WORDS.sub(" ", text)


def period_of(document: Provenance | IndexedPassage) -> Period:
    """A report covers its quarter and the year to date, so it has no one length."""
    if not document.fiscal_period:
        return Period()
    own = parse_fiscal_period(document.fiscal_period)
    return Period(frozenset([own.year]), own.quarter or 4, None, document.period_end)


def in_document(stated: Period, document: Provenance | IndexedPassage) -> Period:
    """Return a period that a document states, in its company's own fiscal years and quarters."""
    own = period_of(document)
    if not (stated.years and own.quarter):
        return stated
    if stated.end and own.end:
        count = 4 * min(own.years) + own.quarter - 1 + length_between(own.end, stated.end)
        return Period(frozenset([count // 4]), count % 4 + 1, stated.length, stated.end)
    if stated.quarter in (None, own.quarter) and own.end and len(stated.years) == 1:
        back = min(own.years) - min(stated.years)
        stated = replace(stated, end=stated.end or date(own.end.year - back, own.end.month, min(own.end.day, 28)))
    return replace(stated, quarter=stated.quarter or own.quarter)


def agrees(asked: Period, stated: Period) -> bool | None:
    """Return None if either leaves it open. A year that is asked for with no quarter is the whole year."""
    length = asked.length or (4 if asked.years and not (asked.end or asked.quarter) else None)
    if length and stated.length and length != stated.length:
        return False
    if not (asked.years and stated.years):
        return False if asked.quarter and stated.quarter and asked.quarter != stated.quarter else None
    if asked.end and stated.end:
        return abs((asked.end - stated.end).days) <= _DAYS_OFF
    quarter = asked.quarter or (4 if length == 4 else None)
    return bool(asked.years & stated.years) and (not (quarter and stated.quarter) or quarter == stated.quarter)


def is_of_period(asked: Period, text: str, document: Provenance) -> bool | None:
    """Tell whether a column's heading or a sentence of the document names the period that is asked."""
    return agrees(asked, stated_in(text, document)) if asked != Period() and years_named(text) else None


def stated_in(text: str, document: Provenance | IndexedPassage) -> Period:
    return in_document(period_in(text), document)


def fiscal_years_dated(passage: IndexedPassage) -> set[int]:
    """Return the fiscal years of the days that it names: January 29, 2022 may end fiscal 2021."""
    return {year for day in _DAY.finditer(passage.text) for year in stated_in(day[0], passage).years}


def is_after(asked: Period, document: Provenance) -> bool:
    """Tell whether the period had not begun, or its quarter not ended, when the document was written."""
    own = period_of(document)
    if not (asked.years and own.quarter):
        return False
    if asked.end and document.dated:
        return asked.end.replace(day=1) > document.dated
    if asked.quarter:
        return (min(asked.years), asked.quarter) > (max(own.years), own.quarter)
    return min(asked.years) > max(years_of(document))


def _day(found: re.Match[str]) -> date:
    """A month alone stands for its end. Days past the 28th count as that, which every month has."""
    month = month_number(found["month"][:3])
    return date(int(found["year"]), month, min(max(int(found["day"] or found["before"] or 28), 1), 28))
