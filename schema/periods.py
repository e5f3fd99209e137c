"""Calendar quarters, each named by its last day."""

import re
from datetime import date, timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

_YEAR_FIRST = re.compile(r"(?P<year>\d{4})[\s\-_/]*Q(?P<quarter>[1-4])", re.IGNORECASE)
_QUARTER_FIRST = re.compile(r"Q(?P<quarter>[1-4])[\s\-_/,]*(?P<year>\d{4})", re.IGNORECASE)
_YEARS = range(1900, 2200)


def quarter_end(day: date) -> date:
    """Return the last day of the quarter that holds `day`."""
    year, month = divmod(day.year * 12 + (day.month + 2) // 3 * 3, 12)
    return date(year, month + 1, 1) - timedelta(days=1)


def quarter_start(day: date) -> date:
    return date(day.year, (day.month - 1) // 3 * 3 + 1, 1)


def previous_quarter(day: date) -> date:
    return quarter_start(day) - timedelta(days=1)


def next_quarter(day: date) -> date:
    return quarter_end(quarter_end(day) + timedelta(days=1))


def quarters_later(day: date, count: int) -> date:
    """Return the quarter `count` after that of `day`, or before it if negative."""
    year, month = divmod(day.year * 12 + day.month - 1 + 3 * count, 12)
    return quarter_end(date(year, month + 1, 1))


def quarters_between(first: date, last: date) -> list[date]:
    quarters = [first]
    while quarters[-1] < last:
        quarters.append(next_quarter(quarters[-1]))
    return quarters


def quarter_label(day: date) -> str:
    return f"{day.year}Q{(day.month + 2) // 3}"


def parse_period(value: object) -> date:
    """Return the quarter that `2024Q1`, `2024-Q1`, `Q1 2024` or a date inside it names."""
    text = str(value).strip()
    try:
        if match := _YEAR_FIRST.fullmatch(text) or _QUARTER_FIRST.fullmatch(text):
            day = date(int(match["year"]), int(match["quarter"]) * 3, 1)
        else:
            day = date.fromisoformat(text)
    except ValueError:
        day = None
    if day is None or day.year not in _YEARS:
        raise ValueError(f"{text[:40]!r} is not a period: write 2024Q1, 2024-Q1, Q1 2024 or 2024-03-31")
    return quarter_end(day)


Period = Annotated[
    date,
    BeforeValidator(parse_period),
    PlainSerializer(quarter_label, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["2024Q1", "Q1 2024", "2024-03-31"]}),
]
