"""Which fiscal year and quarter a period is, by the company's own count."""

import re
from collections import Counter
from datetime import date, timedelta

from tidegraph.documents.identity.openings import DATE, day_of

# A year of 52 or 53 weeks may end some days into the next month, and so into the next year.
_OVERRUN = timedelta(days=14)
_QUARTER = timedelta(days=91)
# A year that ends up to this month is named for its start by some companies, and for its end by others.
_LAST_DOUBTFUL_MONTH = 3
_FEWEST_MENTIONS = 3
_FISCAL_YEAR = re.compile(r"\b(?:fiscal(?: year)? ?|FY ?)(?:20|19)?(\d\d)\b(?![-/]\d)", re.IGNORECASE)
_DATE_OR_YEAR = re.compile(rf"{DATE}|(?<!ue )\b(?:20|19)(\d\d)\b")
_LAST_ANNUAL_REPORT = re.compile(rf"(?:10-K|annual report)[^.]{{0,60}}?year ended ({DATE})", re.IGNORECASE)
_SPAN = re.compile(r"\b([a-z]+(?:-[a-z]+)?|\d\d)[ -](months?|weeks?)(?: periods?)? ended", re.IGNORECASE)
_QUARTERS_IN = {
    "m": {"three": 1, "six": 2, "nine": 3},
    "w": {
        **dict.fromkeys(("12", "13", "14", "16", "twelve", "thirteen", "fourteen", "sixteen"), 1),
        **dict.fromkeys(("24", "26", "27", "28", "twenty-four", "twenty-six", "twenty-seven", "twenty-eight"), 2),
        **dict.fromkeys(("36", "39", "40", "thirty-six", "thirty-nine", "forty"), 3),
    },
}


def fiscal_year(period_end: date, quarter: int | None, text: str) -> int | None:
    """Return the year that a period falls in. A year that ended in January 2023 is Best Buy's 2023 and Ulta's 2022."""
    year_end = period_end + (4 - (quarter or 4)) * _QUARTER - _OVERRUN
    if year_end.month > _LAST_DOUBTFUL_MONTH:
        return year_end.year
    # A report speaks most of its own year and the one before, and little of the next.
    for pattern in (_FISCAL_YEAR, _DATE_OR_YEAR):
        mentions = Counter(pattern.findall(text))
        later, earlier = (mentions[f"{year % 100:02}"] for year in (year_end.year, year_end.year - 1))
        if max(later, earlier) >= _FEWEST_MENTIONS:
            if 3 * later >= 2 * earlier:
                return year_end.year
            return year_end.year - 1 if 5 * later <= 2 * earlier else None
    return None


def fiscal_quarter(period_end: date, text: str) -> int | None:
    """Return a quarterly report's quarter: by the end of the year before, else by the longest span that it covers."""
    year_ends = filter(None, map(day_of, _LAST_ANNUAL_REPORT.findall(text)))
    counted = Counter(round((period_end - year_end) / _QUARTER) for year_end in year_ends)
    if quarters := [quarter for quarter, _ in counted.most_common() if quarter in (1, 2, 3)]:
        return quarters[0]
    spans = Counter(_QUARTERS_IN[unit[0].lower()].get(count.lower(), 0) for count, unit in _SPAN.findall(text))
    often = max((times for quarters, times in spans.items() if quarters), default=0)
    return max((quarters for quarters, times in spans.items() if quarters and 4 * times >= often), default=None)
