"""Finds each date in a text, in the many ways that people write one. `timing` joins them into periods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.periods import previous_quarter, quarter_end
from tidegraph.text.months import MONTHS, full_year, month_number
from tidegraph.text.number_words import NUMBER_WORDS, ORDINALS

_MONTH = rf"(?P<month>{'|'.join([*MONTHS, 'sept', *(name[:3] for name in MONTHS)])})\.?"
_YEAR = r"(?:(?:fy|cy|calendar(?: year)?|fiscal(?: year)?|full[ -]year|the year) ?)?(?P<year>(?:19|20)\d\d)"
_SHORT_YEAR = r"(?:(?:fy|cy) ?'?|')(?P<year>\d\d)"
# Two bare digits are a year only where no comma parts them from the quarter, and no unit follows.
_OF_YEAR = (
    r"(?:[ ,/_(-]*(?:of |in )?(?:(?:fy|cy|calendar|fiscal) ?)?(?P<year>(?:19|20)\d\d)"
    r"|[ /_-]*(?:of )?(?:fy ?|cy ?|')(?P<short>\d\d)|[ /_-]?(?P<bare>\d\d)(?![%+]|[.,]\d)"
    r"| (?:of |in )?(?P<relative>this|last) (?:year|yr))"
)
_NTH = "|".join(ORDINALS)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_QUARTER = r"(?:quarter|qtr|q)"
_ENDED = (
    rf"(?:(?:(?:{_QUARTER}|period|three months|3 months) (?:end(?:ed|ing)|to|through)|{_QUARTER}[ -]end|end(?: of)?"
    r"|close of)[ -](?:the )?)?"
)
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBER_WORDS)}|an?|few|couple(?: of)?|several)"
_UNIT = r"(?P<unit>quarters?|qtrs?|qs?|filings?|13fs?|years?|yrs?|months?|mos?)"
_REPORT = rf"(?:{_QUARTER}|filings?|13f(?: filing)?s?|reports?|period|data|book|disclosure|snapshot|update)"
_LATEST = r"(?:latest|most recent|newest|current)(?: (?:available|reported|loaded))?"
_VAGUE_COUNTS = {"a": 1, "an": 1, "couple": 2, "couple of": 2, "few": 3, "several": 4}
_PARTS = {
    **{word: (n, n) for word, n in ORDINALS.items()},
    **dict.fromkeys(("last", "final", "closing", "end", "late", "ye", "eoy", "close", "eve"), (4, 4)),
    **dict.fromkeys(("early", "start", "beginning", "opening", "into"), (1, 1)),
    **dict.fromkeys(("mid", "middle"), (2, 2)),
}


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<![\w$])(?:{pattern})(?!\w)") for pattern in patterns]


_DAYS = (
    r"(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>(?:19|20)\d\d)(?P<month>0[369]|12)(?P<day>3[01])",
    r"(?P<month>\d\d?)[/.-](?P<day>\d\d?)[/.-](?P<year>(?:19|20)?\d\d)",
    rf"{_MONTH} {_DAY},? (?:(?P<year>(?:19|20)\d\d)|'(?P<short>\d\d))",
    rf"(?<!top ){_DAY}[ -](?:of )?{_MONTH},?[ -](?:(?P<year>(?:19|20)\d\d)|'?(?P<short>\d\d))",
)
_KNOWN = r"(?:as )?(?:(?:was|were|we) )?(?:known|knew|public|filed|available) (?:on|by|at|as of) "
_KNOWN_ON = _patterns(*(_KNOWN + day for day in _DAYS))
_OPENING = r"(?P<opening>(?:start|beginning) of (?:the )?)?"
_ITS_END = r"(?P<its_end>(?:end|close) of (?:the )?)?"
_A_PART = r"(?P<quarter>end|close|late|early|start|beginning|mid|middle)"
# The most specific spelling comes first, since each match is blanked before the next is tried.
_ON_THE_CALENDAR = _patterns(
    *(_ENDED + day for day in _DAYS),
    rf"{_OPENING}{_ENDED}{_YEAR}[ /_-]*q(?P<quarter>\d)(?![ /_'-]*(?:19|20)\d\d)",
    rf"{_OPENING}{_ENDED}q(?P<quarter>\d){_OF_YEAR}?",
    rf"{_OPENING}{_ENDED}(?P<quarter>\d)q{_OF_YEAR}?",
    r"(?P<short>\d\d)q(?P<quarter>\d)",
    rf"{_YEAR}(?:'s)? (?P<quarter>{_NTH})[ -]{_QUARTER}",
    rf"{_OPENING}{_ENDED}(?P<quarter>{_NTH}|last|final|opening|closing)[ -](?:quarter|qtr|three months|3 months)"
    rf"{_OF_YEAR}",
    rf"(?P<half>last|final) (?:six|6) months{_OF_YEAR}",
    rf"when {_YEAR} (?P<quarter>end)ed|new year's (?P<part>eve) (?P<short>\d{{4}})",
    rf"(?:going|heading|coming) (?P<quarter>into){_OF_YEAR}",
    rf"{_ENDED}(?P<quarter>{_NTH})[ -](?:quarter|qtr)(?! (?:that|in which|when|available|it|they))",
    rf"{_ITS_END}h(?P<half>[12]){_OF_YEAR}?",
    rf"{_ITS_END}(?P<half>[12])h{_OF_YEAR}?",
    rf"{_ITS_END}(?P<half>first|1st|second|2nd|back|latter)[ -]half{_OF_YEAR}?",
    rf"first (?P<months>three|six|nine|3|6|9) months{_OF_YEAR}",
    rf"first (?P<quarters>two|three|2|3) quarters{_OF_YEAR}",
    rf"{_ENDED}{_MONTH} (?P<day>3[01])(?:st|th)?(?: {_QUARTER})?",
    rf"{_ENDED}(?P<day>3[01])(?:st|th)? (?:of )?{_MONTH}",
    rf"{_ENDED}(?P<month>0?3|0?6|0?9|12)/(?P<day>3[01])",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    rf"(?:last |this past )?{_OPENING}{_ENDED}{_MONTH}(?: {_QUARTER})?{_OF_YEAR}(?: {_QUARTER})"
    r"?(?P<filing> (?:13f|filing)s?)?",
    rf"(?:last |this past )?(?!may (?!quarter|filing|13f)){_OPENING}{_ENDED}{_MONTH}(?: {_QUARTER})"
    r"?(?P<filing> (?:13f|filing)s?)?",
    rf"(?:(?:year|yr)[ -]?)?{_A_PART}(?:[ -]year)?{_OF_YEAR}",
    rf"(?P<quarter>ye|eoy){_OF_YEAR}",
    *(rf"{year} (?:year|yr)[ -]?(?P<quarter>end)" for year in (_YEAR, _SHORT_YEAR)),
    rf"(?:last )?year[ -]?(?P<quarter>end)|{_A_PART.replace('quarter', 'part')} of the year",
    _SHORT_YEAR,
    # Four digits are an amount after a comparison, and before a unit.
    r"(?<![,.])(?<!than )(?<!least )(?<!top )(?<!above )(?<!below )(?<!under )(?<!russell )"
    r"(?!(?<=over )\d+ (?:puts|calls|stocks|names|positions|holdings|holders))"
    rf"{_YEAR}(?! shares| contracts|[%+]|[,.]\d)",
    r"(?P<relative>this|last|previous|prior) (?:calendar )?(?:year|yr)(?: so far)?|(?P<ytd>ytd|year[ -]to[ -]date)",
)
_COUNTED_BACK = _patterns(
    rf"(?:last|past|previous|prior|latest|(?:most )?recent|trailing) {_COUNT} {_UNIT}(?! of (?:19|20)\d\d)",
    r"(?:the last|past|trailing) (?P<unit>year)",
    r"(?P<unit>ttm|ltm)",
)
_RELATIVE = _patterns(
    r"(?:the )?(?:same|that) (?:quarter|period|time) (?:last|the (?:previous|prior)|a) (?P<unit>year)"
    r"(?: (?P<way>ago|earlier))?",
    rf"(?:{_COUNT}[ -]|the )?{_UNIT}[ -](?P<way>ago|earlier|later|(?:before|prior|after)(?: that)"
    r"?(?! (?:to )?(?:the )?\S*\d))",
    r"(?:the )?(?P<way>previous|prior|preceding|next|following|subsequent) (?P<unit>quarter|qtr|q|filing|13f|period)",
    r"(?P<over>(?P<unit>y)(?:oy|/y|ear[ -](?:over|on)[ -]year))",
    r"(?P<over>qoq|q/q|quarter[ -](?:over|on)[ -]quarter|sequentially)",
)
_NOW = _patterns(
    rf"{_ENDED}(?:{_LATEST}|(?P<last>last)(?: reported| available| filed)?|this|past|recent) {_REPORT}",
    rf"{_LATEST}|at last count|right now|now|today|currently|at present|presently|at the moment|these days|nowadays"
    r"|lately|recently|recent",
)
(_FIRST,) = _patterns(rf"(?:earliest|first available|first loaded) {_REPORT}|first {_REPORT} available")


(_ALL,) = _patterns(r"(?:whole|entire|full) (?:period|span|sample period|time frame)")


@dataclass(frozen=True)
class Mention:
    """A date as it is written: quarters of a year that may be unstated, or a distance from another date."""

    start: int
    end: int
    year: int | None = None
    quarters: tuple[int, int] | None = None
    opening: bool = False
    """The moment at which its quarter begins."""
    inexact: bool = False
    """A day or a month that ends no quarter."""
    back: int = 0
    """This many quarters, up to the latest."""
    shift: int | None = None
    """Quarters after another date; before it, if negative."""
    compares: bool = False
    edge: str = ""
    """`latest`, `last` (the latest, or the one before if it is compared with) `earliest` or `all`."""


class NoSuchQuarter(InvalidInput):
    pass


def find_known_on(text: str) -> tuple[date, int, int] | None:
    """Return the day of "as known on 2024-05-20", and where that stands."""
    match = next(filter(None, (pattern.search(_folded(text)) for pattern in _KNOWN_ON)), None)
    return (_day(match, 0), *match.span()) if match else None


def find_dates(text: str, earliest: date, latest: date) -> list[Mention]:
    rest, found = _folded(text), []

    def matches(patterns: list[re.Pattern[str]]) -> Iterator[re.Match[str]]:
        nonlocal rest
        for pattern in patterns:
            for match in list(pattern.finditer(rest)):
                if _is_a_count(match, earliest, latest):
                    match = pattern.search(rest, match.start(), match.start("bare"))  # type: ignore[assignment]
                if match:
                    rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
                    yield match

    found += [Mention(*match.span(), edge="earliest") for match in matches([_FIRST])]
    found += [Mention(*match.span(), edge="all") for match in matches([_ALL])]
    found += [Mention(*match.span(), back=_quarters(match)) for match in matches(_COUNTED_BACK)]
    found += [_relative(match) for match in matches(_RELATIVE)]
    found += [_on_the_calendar(match, latest) for match in matches(_ON_THE_CALENDAR)]
    found += [Mention(*it.span(), edge=_edge(it)) for it in matches(_NOW)]
    return sorted(found, key=lambda one: one.start)


def _edge(match: re.Match[str]) -> str:
    """ "Last quarter" is on the calendar, and "its last filing" is whenever that was."""
    return "last" if match.groupdict().get("last") and re.search(rf"\b{_QUARTER}$", match[0]) else "latest"


def _folded(text: str) -> str:
    """Return it in lower case with plain spaces and apostrophes, and each character in its place."""
    return "".join(" " if c.isspace() else "'" if c in "’‘`" else c.lower()[0] for c in text)


def _is_a_count(match: re.Match[str], earliest: date, latest: date) -> bool:
    """In "Q1 10 largest", ten is no year: the data has no such year, and a space parts it from the quarter."""
    if not (digits := match.groupdict().get("bare")) or match.string[match.start("bare") - 1] != " ":
        return False
    followed = match.string[match.end() : match.end() + 2].strip().isalpha()
    return followed and not earliest.year - 1 <= full_year(digits) <= latest.year + 1


def _quarters(match: re.Match[str]) -> int:
    parts = match.groupdict()
    word, unit = parts.get("count") or "a", parts.get("unit") or "q"
    count = int(word) if word.isdigit() else _VAGUE_COUNTS.get(word) or NUMBER_WORDS[word]
    return min(200, count * 4 if unit[0] in "ytl" else -(-count // 3) if unit[0] == "m" else count) or 1


def _relative(match: re.Match[str]) -> Mention:
    parts = match.groupdict()
    forward = (parts.get("way") or "").split(" ")[0] in ("later", "after", "next", "following", "subsequent")
    return Mention(*match.span(), shift=_quarters(match) * (1 if forward else -1), compares=bool(parts.get("over")))


def _on_the_calendar(match: re.Match[str], latest: date) -> Mention:
    parts = {name: value for name, value in match.groupdict().items() if value}
    year = next((full_year(parts[name]) for name in ("year", "short", "bare") if name in parts), None)
    if year is None and parts.keys() & {"relative", "ytd", "part"}:
        year = latest.year - (parts.get("relative", "this") != "this")
    part, opening, inexact = parts.get("quarter") or parts.get("part"), "opening" in parts, False
    if "month" in parts:
        day = _day(match, year or latest.year)
        end = quarter_end(day)
        inexact = day.month != end.month or ("day" in parts and day.day < end.day - 3)
        begins = day.month == end.month - 2 and day.day == 1
        inexact &= not (begins and (opening or "day" in parts))
        opening = begins
        if inexact and "filing" in parts:
            end, inexact, opening = previous_quarter(day), False, False
        year, quarters = year and end.year, (end.month // 3,) * 2
    elif part:
        quarters, opening = _PARTS.get(part) or (int(part),) * 2, opening or part in ("start", "beginning", "into")
        if not 1 <= quarters[0] <= 4:
            raise NoSuchQuarter(f"“{match[0].upper()}” is no quarter: a year has Q1 to Q4")
    elif half := parts.get("half"):
        quarters = (1, 2) if half in ("1", "first", "1st") else (3, 4)
    elif count := parts.get("months") or parts.get("quarters"):
        quarters = (1, (NUMBER_WORDS.get(count) or int(count)) // (3 if "months" in parts else 1))
    else:
        quarters = (1, 4)
    quarters = (quarters[1], quarters[1]) if "its_end" in parts else quarters
    return Mention(*match.span(), year, quarters, opening, inexact)


def _day(match: re.Match[str], usual_year: int) -> date:
    parts = match.groupdict()
    month = int(parts["month"]) if parts["month"].isdigit() else month_number(parts["month"])
    day = int(parts.get("day") or 1)
    if month > 12 >= day:
        month, day = day, month
    try:
        return date(usual_year or full_year(parts.get("year") or parts["short"]), month, day)
    except ValueError:
        raise InvalidInput(f"{match[0]!r} is not a date: write it as 2024-03-31") from None
