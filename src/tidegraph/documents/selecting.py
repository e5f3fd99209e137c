"""The documents that a filter allows. A company, form or tag that none has is an error, and not an empty result."""

import re
from collections.abc import Sequence
from datetime import date
from uuid import UUID

from tidegraph.documents.identity.issuers import ticker_key
from tidegraph.schema.documents import DocumentFilter
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.store.database import Database
from tidegraph.store.documents import catalog
from tidegraph.store.documents.catalog import Company
from tidegraph.store.search.surroundings import named_and_dated
from tidegraph.text.names import name_key, name_words, same_firm
from tidegraph.wording import listed


async def select_documents(
    db: Database, collection: str, wanted: DocumentFilter, known_on: date | None = None
) -> list[UUID] | None:
    """Return None if nothing is asked of the documents."""
    found = None
    if wanted.documents or wanted.date_from or wanted.date_to or known_on:
        last = min(filter(None, [wanted.date_to, known_on]), default=None)
        found = await named_and_dated(db, collection, wanted.documents, wanted.date_from, last)
    if wanted.companies:
        companies = await catalog.companies(db, collection)
        tickers = await catalog.issuer_tickers(db, collection, [it.cik for it in companies if it.cik])
        own = {key for name in wanted.companies for it in called(name, companies, tickers) for key in it.documents}
        found = sorted(own if found is None else own.intersection(found))
    if wanted.tags:
        tags = await catalog.tags(db, collection)
        for tag in set(wanted.tags).difference(tags):
            raise _absent("tags", tag, tags)
    if wanted.forms or wanted.fiscal_periods or wanted.tags:
        forms = await catalog.forms(db, collection) if wanted.forms else []
        of_forms = [form for name in wanted.forms for form in _forms(name, forms)]
        found = await catalog.having(db, collection, found, of_forms, wanted)
    return found


def called(name: str, companies: Sequence[Company], tickers: dict[str, list[str]]) -> list[Company]:
    """Return the company of this CIK, name or ticker, or else the one whose name begins so, under all its spellings."""
    key, opening = name_key(name), name_words(name)

    def is_listed(it: Company) -> bool:
        return ticker_key(name) in map(ticker_key, filter(None, [it.ticker, *tickers.get(it.cik or "", ())]))

    found = (
        [it for it in companies if it.cik == name.zfill(10)]
        or [it for it in companies if it.issuer and same_firm(name, it.issuer) and name_key(it.issuer) == key]
        or [it for it in companies if is_listed(it) or (it.issuer and name_key(it.issuer) == key)]
        or [it for it in companies if opening and name_words(it.issuer or "")[: len(opening)] == opening]
    )
    if not found:
        raise _absent("companies", name, list(dict.fromkeys(it.company or _shown(it) for it in companies)))
    same = [it for it in companies if it in found[:1] or _is_one(it, found[0])]
    same += [it for it in companies if it not in same and any(_is_one(it, other) for other in same)]
    if any(it not in same for it in found):
        names = list(dict.fromkeys(f"{it.issuer} ({it.cik})" if it.cik else _shown(it) for it in found))
        raise InvalidInput(f"`companies`: {name!r} could be {listed(names, 6)}. Give a whole name, a ticker or a CIK.")
    return same


def _is_one(one: Company, other: Company) -> bool:
    if one.cik and other.cik:
        return one.cik == other.cik
    if one.issuer and other.issuer:
        return name_key(one.issuer) == name_key(other.issuer) and same_firm(one.issuer, other.issuer)
    return bool(one.ticker) and one.ticker == other.ticker


def _shown(company: Company) -> str:
    return company.issuer or company.ticker or company.cik or ""


def _forms(name: str, forms: Sequence[str]) -> list[str]:
    """10K is 10-K, and takes in 10-K/A."""
    keys = {form: re.sub(r"^form|[^\w/]", "", form.casefold()) for form in (name, *forms)}
    if found := [form for form in forms if keys[name] in (keys[form], keys[form].removesuffix("/a"))]:
        return found
    raise _absent("forms", name, forms)


def _absent(field: str, name: str, there: Sequence[str]) -> NotFound:
    others = f"There {'are' if there[1:] else 'is'} {listed(there, 10)}." if there else "None has one yet."
    return NotFound(f"`{field}`: no document has {name!r}. {others} `tidegraph label` gives a document its labels.")
