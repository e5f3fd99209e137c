"""A title page that names a company's report, and the date that a memo or a paper gives itself."""

import re
from datetime import date
from itertools import takewhile

from tidegraph.documents.identity.identities import Identity
from tidegraph.documents.identity.names import has_legal_form, is_name, without_form
from tidegraph.documents.identity.openings import DATE, day_of
from tidegraph.documents.identity.periods import named_quarter, named_year

# A title page is a few short lines, and ends where prose begins.
_LINES, _SHORT = 10, 110
_KINDS = {
    "annual report": r"annual report(?: (?:and|&) (?:accounts|financial statements))?",
    "interim report": r"(?:interim|quarterly|half[ -]year(?:ly)?) report",
    "earnings call": r"earnings (?:conference )?call(?: transcript)?",
    "presentation": r"(?:earnings|investor|results) presentation",
    "shareholder letter": r"(?:shareholder letter|letter to (?:our )?(?:share|stock)holders)",
    "sustainability report": r"(?:sustainability|ESG|impact) report",
    "proxy statement": r"proxy statement",
    "financial statements": r"(?:consolidated )?financial statements",
}
_KIND = re.compile("|".join(rf"\b({words})\b" for words in _KINDS.values()), re.IGNORECASE)
_PERIOD = re.compile(
    rf"(?:for the )?(?:(?:fiscal |financial )?year|quarter|\w+ months) ended {DATE}|{DATE}"
    r"|\b(?:(?:first|second|third|fourth)[ -]quarter|Q[1-4]|[1-4]Q\d*|fiscal(?: year)?|FY ?\d*|(?:19|20)\d\d)\b",
    re.IGNORECASE,
)
_TICKER = re.compile(r"\s*\((?:(?i:NYSE|Nasdaq)\s*:\s*)?([A-Z]{1,5}(?:\.[A-Z])?)\)$")
_SOMEONE_ELSE = re.compile(
    r"(?i)\b(?:by|for|on|of|to|from|auditors?|between)\s*:?$|^(?:prepared|audited|notes?|review)\b"
)
_PROFESSION = re.compile(r"(?i)\b(?:accountants|auditors?|accounting firm|attorneys|solicitors)\b")
_OWN_DATE = re.compile(rf"(?i:date|published|issued)(?: on)?\s*:\s*(?:\w+day,? )?({DATE})")


def read_title_page(lines: list[str]) -> Identity | None:
    """Return what a title page says, if a line of it is the name of a kind of report and little else."""
    page = list(takewhile(lambda line: len(line) <= _SHORT, lines[:_LINES]))
    rests = [_PERIOD.sub("", _KIND.sub("", line)).strip(" -–—:,|") for line in page]
    kinds = [(n, kind) for n, line in enumerate(page) if (kind := _KIND.search(line))]
    titles = [(n, kind) for n, kind in kinds if not rests[n] or _company(rests[n])]
    if not titles:
        return None
    at, kind = titles[0]
    named = [rest for n, rest in enumerate(rests) if _company(rest) and not _is_another(page, n)]
    if len({without_form(_TICKER.sub("", name)).casefold() for name in named}) != 1:
        return None
    when = " ".join(line for n, line in enumerate(page) if n == at or not rests[n] or rests[n] in named)
    ended = re.search(rf"(?i)ended ({DATE})", when)
    ticker, year = _TICKER.search(named[0]), named_year(when)
    return Identity(
        issuer=_TICKER.sub("", named[0]),
        ticker=ticker[1] if ticker else None,
        form=list(_KINDS)[(kind.lastindex or 1) - 1],
        fiscal_year=year,
        fiscal_quarter=named_quarter(when) if year else None,
        period_end=day_of(ended[1]) if ended else None,
        dated=next((day_of(line) for line in page if re.fullmatch(DATE, line)), None) if year else None,
    )


def own_date(lines: list[str]) -> date | None:
    """Return the date of a line such as "Date: March 3, 2024" at the top."""
    days = {day_of(found[1]) for line in lines[:_LINES] if (found := _OWN_DATE.fullmatch(line))}
    return days.pop() if len(days) == 1 else None


def _is_another(page: list[str], n: int) -> bool:
    return bool(n and _SOMEONE_ELSE.search(page[n - 1])) or any(map(_PROFESSION.search, page[n + 1 : n + 2]))


def _company(line: str) -> bool:
    name = _TICKER.sub("", line)
    return is_name(name) and has_legal_form(name) and not _SOMEONE_ELSE.search(name)
