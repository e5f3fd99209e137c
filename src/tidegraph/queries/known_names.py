"""What people call investors and companies: the tables in `text.well_known`, and a collection's own aliases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from tidegraph.store.database import Connection
from tidegraph.store.ownership import aliases
from tidegraph.text.names import name_key
from tidegraph.text.well_known import parts, shipped_rows


@dataclass(frozen=True)
class KnownName:
    """One name, and whom it stands for."""

    said: str
    firm: str
    """The name in the SEC's records. For a user's row without one, its identifier."""
    role: Literal["holder", "security"] | None
    """None for a user's CIK, which may be a filer's, an issuer's or both."""
    ciks: tuple[str, ...] = ()
    """Several are the filers of one firm."""
    filed_as: tuple[str, ...] = ()
    """Names under which its securities or books are filed, to find those that have no CIK."""
    is_person: bool = False
    is_ticker: bool = False
    share_class: str | None = None
    holder_first: bool = True
    """False for a company that files 13Fs and is better known as a stock."""
    is_own: bool = False
    """It comes from a user's table, which may also point at a key (a CUSIP, or a fund's series) or a ticker."""
    key: str | None = None
    ticker: str | None = None


def shipped_names(text: str) -> list[KnownName]:
    """A ticker is one word, but for its class: "c at" is not CAT."""
    words = len(text.split())
    found = _shipped().get(name_key(text), [])
    return [one for one in found if not one.is_ticker or words <= 1 + one.said.count(".")]


async def known_names(conn: Connection, collection: str, texts: Sequence[str]) -> dict[str, list[KnownName]]:
    """Return the rows for each text. Where a user's table has the name, the shipped ones do not count."""
    own = await aliases.read(conn, collection, [name_key(text) for text in texts])
    return {text: [_own(row) for row in own.get(name_key(text), [])] or shipped_names(text) for text in texts}


async def all_names(conn: Connection, collection: str) -> list[KnownName]:
    """Return every name but the tickers."""
    own = {key: [_own(row) for row in rows] for key, rows in (await aliases.read(conn, collection)).items()}
    return [one for named in {**_shipped(), **own}.values() for one in named if not one.is_ticker]


def _own(row: Mapping[str, str]) -> KnownName:
    """The narrowest identifier counts: beside a CIK, a CUSIP or a ticker says which class is meant."""
    key, ticker, cik = row.get("cusip") or row.get("series_id"), row.get("ticker"), row.get("cik")
    firm = row.get("name") or ticker or key or f"CIK {cik}"
    ciks = (cik,) if cik else ()
    # With no reference data, a company's securities can be found only by the name that they are filed under.
    shipped = _companies_by_cik().get(cik, []) if cik else shipped_names(ticker or "")
    company = next((one for one in shipped if one.role == "security" and (cik or one.is_ticker)), None)
    return KnownName(
        row["alias"],
        firm,
        None if cik or "series_id" in row else "security",
        ciks or (company.ciks if company else ()),
        company.filed_as if company else (),
        share_class=company.share_class if company and not cik else None,
        holder_first=not (key or ticker) and _investors_first().get(cik or "", company is None),
        is_own=True,
        key=key,
        ticker=ticker,
    )


@cache
def _shipped() -> dict[str, list[KnownName]]:
    investors, companies = list(_investors()), list(_companies())
    filers = {cik: one for one in investors if not one.is_person for cik in one.ciks}
    # "BofA" and "BAC" are also the bank as a filer.
    investors += [
        replace(filers[cik], said=one.said, is_ticker=one.is_ticker)
        for one in companies
        for cik in one.ciks[:1]
        if cik in filers and (one.is_ticker or not one.share_class)
    ]
    found: dict[str, dict[object, KnownName]] = defaultdict(dict)
    for one in sorted((*investors, *companies), key=lambda one: one.is_ticker):
        found[name_key(one.said)].setdefault((one.role, one.ciks, one.is_ticker), one)
    return {key: list(named.values()) for key, named in found.items()}


@cache
def _companies_by_cik() -> dict[str, list[KnownName]]:
    return {cik: [one] for one in _companies() for cik in one.ciks}


@cache
def _investors_first() -> dict[str, bool]:
    return {cik: one.holder_first for one in _investors() if not one.is_person for cik in one.ciks}


def _investors() -> Iterator[KnownName]:
    for row in shipped_rows("investors"):
        filed = parts(row["filed_as"])
        firm = KnownName("", filed[0], "holder", _ciks(row), tuple(filed), holder_first=row["usually"] != "company")
        yield from (replace(firm, said=said) for said in (*parts(row["names"]), *filed))
        yield from (replace(firm, said=said, is_person=True, holder_first=True) for said in parts(row["people"]))


def _companies() -> Iterator[KnownName]:
    for row in shipped_rows("companies"):
        filed = parts(row["filed_as"])
        firm = KnownName("", filed[0], "security", _ciks(row), tuple(filed), holder_first=False)
        for cell, is_ticker in ((row["names"], False), (row["filed_as"], False), (row["tickers"], True)):
            for said, _, share_class in (part.partition("=") for part in parts(cell)):
                yield replace(firm, said=said, is_ticker=is_ticker, share_class=share_class or None)


def _ciks(row: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(cik.zfill(10) for cik in parts(row["cik"]))
