"""The periods that a question is about: its dates given their years, and joined into ranges."""

import re
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.periods import next_quarter, previous_quarter, quarter_end, quarters_later
from tidegraph.text.dates import Mention, find_dates

_UP_TO = re.compile(r" *(?:to|until|till|into|->|→|>) *(?:the )?")
_THROUGH = re.compile(r" *(?:through|thru|[-–—]|\.\.+) *(?:the )?")
_AND = re.compile(r",? *(?:and|&) *(?:the )?")
_BEFORE_A_DATE = re.compile(
    r"\b(?P<word>(?:the )?(?:quarter|qtr) (?:after|following|before|prior to)|(?:ever )?since"
    r"|starting(?: in| from| with)?"
    r"|after|before|prior to|through|thru|until|(?<!been )up to|between|from|vs\.?|versus|than|compared (?:to|with)) "
    r"+(?:the )?$"
)
_ONWARD = re.compile(r" (?:on(?:wards?)?(?![\w ])|onwards?|to date|forward)")
_COMPARING = ("vs", "vs.", "versus", "than", "compared to", "compared with", "since", "from")


@dataclass(frozen=True)
class When:
    """Quarters, each named by its last day. With no `first` it runs from the beginning."""

    first: date | None
    last: date
    earlier: date | None = None
    """The book that `last` is set against, in "from … to" and "since": the trades are those after it."""
    since: bool = False
    opening: bool = False
    """The moment at which `first` begins: for a position, the book before."""
    inexact: bool = False
    is_now: bool = False
    """ "Now" and "the latest filing" name no quarter, so a holder's own last book will do."""

    @property
    def is_one_year(self) -> bool:
        """It is a calendar year, so "its holdings in 2024" can be those at its end."""
        return self.first is not None and (self.first.year, self.first.month, self.last.month) == (
            self.last.year,
            3,
            12,
        )

    @property
    def is_range(self) -> bool:
        return self.first != self.last


@dataclass(frozen=True)
class Dated:
    start: int
    end: int
    when: When


def find_periods(text: str, earliest: date, latest: date, anchor: When | None = None) -> list[Dated]:
    """`anchor` is the period that was spoken of before, from which "Q2" takes its year and "a year earlier" counts."""
    lowered = "".join(c.lower()[0] for c in text)
    mentions = _stated_once(find_dates(text, earliest, latest))
    words = [_BEFORE_A_DATE.search(lowered, max(0, one.start - 30), one.start) for one in mentions]
    mentions = [_compared(one, word) for one, word in zip(mentions, words, strict=True)]
    gaps = [lowered[one.end : after.start] for one, after in pairwise(mentions)]
    joined = [
        bool(
            _UP_TO.fullmatch(gap)
            or _THROUGH.fullmatch(gap)
            or (_AND.fullmatch(gap) and word and word["word"] == "between")
        )
        for gap, word in zip(gaps, words, strict=False)
    ]
    whens = _placed(mentions, joined, earliest, latest, anchor)
    found, n = [], 0
    while n < len(mentions):
        one, word = mentions[n], words[n]
        if n < len(joined) and joined[n]:
            start = word.start() if word and word["word"] in ("from", "between", "since") else one.start
            when = _range(whens[n], whens[n + 1], inclusive=bool(_THROUGH.fullmatch(gaps[n])))
            found.append(Dated(start, mentions[n + 1].end, when))
            n += 1
        elif onward := _ONWARD.match(lowered, one.end):
            found.append(Dated(one.start, onward.end(), When(whens[n].first, max(latest, whens[n].last), since=True)))
        elif word and (bounded := _bounded(word["word"], whens[n], latest)):
            found.append(Dated(word.start(), one.end, bounded))
        else:
            found.append(Dated(one.start, one.end, whens[n]))
        n += 1
    return found


def find_timing(question: str, latest: date) -> tuple[When | None, str]:
    """Return one period that covers the question's dates, and the question with them blanked."""
    periods = find_periods(question, latest, latest)
    for one in periods:
        question = question[: one.start] + " " * (one.end - one.start) + question[one.end :]
    if not periods:
        return None, question
    firsts = [one.when.first for one in periods]
    return When(min(filter(None, firsts)) if all(firsts) else None, max(one.when.last for one in periods)), question


def _stated_once(mentions: list[Mention]) -> list[Mention]:
    """ "In 2024, who sold in Q2?" has one date."""
    years = [one for one in mentions if one.year]
    if len(years) == 1 and years[0].quarters == (1, 4) and any(one.quarters and not one.year for one in mentions):
        year = years[0]
        kept = [one if one.year or not one.quarters else replace(one, year=year.year) for one in mentions]
        nearest = min(
            (one for one in kept if one is not year and one.quarters), key=lambda one: abs(one.start - year.start)
        )
        return [replace(nearest, start=year.start, end=year.end) if one is year else one for one in kept]
    return mentions


def _compared(one: Mention, word: re.Match[str] | None) -> Mention:
    """After "than" or "versus", "last quarter" is the one before the latest."""
    return replace(one, edge="", shift=-1) if one.edge == "last" and word and word["word"] in _COMPARING else one


def _placed(
    mentions: list[Mention], joined: list[bool], earliest: date, latest: date, anchor: When | None
) -> list[When]:
    """Place the dates that stand by themselves, then each of the others by its nearest placed neighbour."""
    placed: dict[int, When] = {}
    for n, one in enumerate(mentions):
        if one.year:
            placed[n] = _in_year(one, one.year)
        elif one.back:
            placed[n] = When(quarters_later(latest, 1 - one.back), latest)
        elif one.edge == "all":
            placed[n] = When(earliest, latest)
        elif one.edge:
            day = earliest if one.edge == "earliest" else latest
            placed[n] = When(day, day, is_now=one.edge == "latest")
    for n in sorted(set(range(len(mentions))) - placed.keys(), key=lambda n: (mentions[n].shift is not None, -n)):
        one, near = mentions[n], min(placed, key=lambda other: (abs(other - n), other), default=None)
        base = anchor or When(latest, latest) if near is None else placed[near]
        if one.shift is not None:
            day = quarters_later(base.last, one.shift)
            placed[n] = When(day, base.last, earlier=day) if one.compares else When(day, day)
            if one.compares and near is not None and not base.is_range:
                # "Year on year, as of Q2" is one period.
                placed[near] = placed[n]
        elif near is not None and abs(near - n) == 1 and joined[min(near, n)]:
            placed[n] = _in_order(one, base, before=n < near)
        else:
            placed[n] = _in_year(one, base.last.year)
            if near is not None or anchor:
                follows = near is None or near < n
                turn = {(4, 1): follows, (1, 4): -(not follows)}.get(
                    (base.last.month // 3, placed[n].last.month // 3), 0
                )
                placed[n] = _in_year(one, base.last.year + turn)
            if (placed[n].first or latest) > latest:
                placed[n] = _in_year(one, placed[n].last.year - 1)
    return [placed[n] for n in range(len(mentions))]


def _in_year(one: Mention, year: int) -> When:
    assert one.quarters, "Only a date on the calendar has a year."
    if not 1900 < year < 2200:
        raise InvalidInput(f"{year} is not a year that filings can have")
    first, last = (quarter_end(date(year, number * 3, 1)) for number in one.quarters)
    return When(first, last, opening=one.opening, inexact=one.inexact)


def _in_order(one: Mention, other: When, *, before: bool) -> When:
    """In "from Q4 to Q1 2024", Q4 is of 2023."""
    when = _in_year(one, other.last.year)
    # "October to December" is one quarter.
    within = when.last == other.last and (one.opening or one.inexact or other.opening or other.inexact)
    wrong = not within and (when.last >= other.last if before else when.last <= other.last)
    return _in_year(one, other.last.year + (-1 if before else 1)) if wrong else when


def _range(one: When, other: When, *, inclusive: bool) -> When:
    one, other = sorted((one, other), key=lambda when: when.last)
    inexact = one.inexact or other.inexact
    if one.last == other.last and not one.is_range:
        return When(one.first, one.last)
    if one.opening and one.first:
        return When(one.first, other.last, earlier=previous_quarter(one.first), inexact=other.inexact)
    plain = inclusive or one.is_range or one.last == other.last
    return When(one.first, other.last, earlier=None if plain else one.last, inexact=inexact)


def _bounded(word: str, when: When, latest: date) -> When | None:
    first, last = when.first or when.last, max(latest, when.last)
    if "quarter " in word or "qtr " in word:
        day = next_quarter(when.last) if word.endswith(("after", "following")) else previous_quarter(first)
        return When(day, day)
    if word.endswith("since"):
        return replace(_range(when, When(last, last), inclusive=False), since=True)
    if word.startswith("starting"):
        return When(first, last, since=True)
    if word == "after":
        return When(next_quarter(when.last), max(next_quarter(when.last), latest))
    if word in ("before", "prior to"):
        return When(None, previous_quarter(first))
    return When(None, when.last) if word in ("through", "thru", "until", "up to") else None
