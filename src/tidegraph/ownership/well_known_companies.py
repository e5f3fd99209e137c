"""The shipped table of companies, as the directory uses it: to spell a name, and to check a table's bare ticker."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tidegraph.text.names import name_words, same_firm
from tidegraph.text.well_known import parts, shipped_rows

_OPENING = 3


class Company(NamedTuple):
    cik: str | None
    names: list[str]
    """Today's first."""
    tickers: list[str]
    called: tuple[str, ...] = ()
    """Its brands and short names."""


def company_named(name: str, cik: str | None = None) -> tuple[Company, str] | None:
    """Return the company that is filed under this name, and the table's spelling of that name."""
    for company in _by_opening().get(_opening(name), ()):
        if None in (cik, company.cik) or cik == company.cik:
            for own in company.names:
                if same_firm(own, name):
                    return company, own
    return None


def is_well_known_ticker(word: str) -> bool:
    """Shorter ones are also the abbreviations of countries and of accounting."""
    listed = (company.tickers for companies in _by_opening().values() for company in companies)
    return len(word) > 3 and any(word in tickers for tickers in listed)


def _opening(name: str) -> str:
    return "".join(name_words(name))[:_OPENING]


@cache
def _by_opening() -> dict[str, Sequence[Company]]:
    found = defaultdict(list)
    for row in shipped_rows("companies"):
        tickers = [ticker.partition("=")[0] for ticker in parts(row["tickers"])]
        called = tuple(name for name in parts(row["names"]) if "=" not in name)
        company = Company(row["cik"].zfill(10) if row["cik"] else None, parts(row["filed_as"]), tickers, called)
        for opening in set(map(_opening, company.names)):
            found[opening].append(company)
    return dict(found)
