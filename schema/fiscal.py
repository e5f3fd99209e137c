"""A company's own year or quarter, which need not be the calendar's."""

import re
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, WithJsonSchema

_YEAR = (
    r"(?:(?:FY|fiscal(?:\s+year)?)\s*(?P<short>\d\d)|(?:FY|fiscal(?:\s+year)?)?\s*(?P<year>(?:19|20|21)\d\d)(?:\.0)?)"
)
_QUARTER = r"(?:Q(?P<quarter>[1-4])|(?P<before>[1-4])Q)"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (rf"{_YEAR}(?:[\s\-_/,]*{_QUARTER})?", rf"{_QUARTER}[\s\-_/,]*{_YEAR}")
]


class FiscalPeriod(NamedTuple):
    year: int
    quarter: int | None = None

    def __str__(self) -> str:
        return f"FY{self.year}" + (f"Q{self.quarter}" if self.quarter else "")

    @property
    def in_words(self) -> str:
        return (f"Q{self.quarter} " if self.quarter else "") + f"fiscal {self.year}"


def parse_fiscal_period(value: object) -> FiscalPeriod:
    text = str(value).strip()
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            quarter = found["quarter"] or found["before"]
            return FiscalPeriod(int(found["year"] or f"20{found['short']}"), int(quarter) if quarter else None)
    raise ValueError(f"{text[:40]!r} is not a fiscal period: write FY2023, 2023, FY2024Q2 or Q2 2024")


FiscalPeriodName = Annotated[
    str,
    BeforeValidator(lambda value: str(parse_fiscal_period(value))),
    WithJsonSchema({"type": "string", "examples": ["FY2023", "FY2024Q2"]}),
]
