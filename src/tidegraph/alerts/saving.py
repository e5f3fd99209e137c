"""Saving, changing and removing a watchlist."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from tidegraph.alerts import checking, webhooks
from tidegraph.alerts.naming import member_called
from tidegraph.alerts.screens import part_of
from tidegraph.queries.query import Memo, Query, screening_query
from tidegraph.queries.resolve import resolve
from tidegraph.queries.watchlists import names_in
from tidegraph.schema.common import Request
from tidegraph.schema.errors import Ambiguous, InvalidInput, NotFound
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.screens import Screen
from tidegraph.schema.validation import validated
from tidegraph.schema.watchlists import Member, Role, Wanted, Watchlist, key_of
from tidegraph.store import alerts, collections, watchlists
from tidegraph.store.alerts import Webhook
from tidegraph.store.database import Pool
from tidegraph.store.ownership import totals

_CIK_OR_CUSIP = re.compile(r"[0-9]{1,10}|[0-9A-Z][0-9A-Z*@#]{7}[0-9]")
_ROLES: dict[str, Role] = {"holders": "holder", "securities": "security"}


@dataclass(frozen=True)
class Draft:
    name: str
    wanted: Wanted
    addresses: Sequence[str] = field(default=(), repr=False)
    secret: str | None = field(default=None, repr=False)
    replace: bool = False
    """Its other holders, securities and screens go."""
    allow_unknown: bool = False


@dataclass(frozen=True)
class Removal:
    holders: Sequence[str] = ()
    securities: Sequence[str] = ()
    screens: Sequence[int] = ()
    webhooks: Sequence[str] = field(default=(), repr=False)
    """Numbers or addresses."""


@dataclass(frozen=True)
class Saved:
    watchlist: Watchlist
    warnings: list[str]
    new_webhooks: list[Webhook] = field(default_factory=list)


@asynccontextmanager
async def opened(pool: Pool, collection: str, memo: Memo | None = None) -> AsyncIterator[Query]:
    """Yield a query that may also write, while the collection's watchlists are its alone."""
    async with watchlists.in_turn(pool, collection) as conn:
        version = (await collections.require_any(conn, collection)).version
        yield screening_query(conn, QueryRequest(collection=collection, kind="screen", screen=Screen()), version, memo)


async def save(pool: Pool, collection: str, draft: Draft, *, by_operator: bool = True) -> Saved:
    """Add to a watchlist, which is made if there is none."""
    empty = validated(Watchlist, {"name": draft.name})
    addresses = list(dict.fromkeys(map(webhooks.checked_address, draft.addresses)))
    secret = draft.secret and webhooks.checked_secret(draft.secret)
    await collections.open_for_build(pool, validated(Request, {"collection": collection}).collection)
    async with opened(pool, collection) as query:
        earlier = await _settled(query, empty.name, by_operator=by_operator)
        kept = earlier if earlier and not draft.replace else empty
        has_filings = await totals.periods(query.conn, collection) is not None
        screens = {part_of(screen): screen for screen in (*kept.screens, *draft.wanted.screens)}
        fields: dict[str, Any] = {"name": empty.name, "screens": list(screens.values())}
        for plural, role in _ROLES.items():
            more = [
                await _member(query, asked, role, must_exist=has_filings and not draft.allow_unknown)
                for asked in getattr(draft.wanted, plural)
            ]
            fields[plural] = list({one.keys or one.asked: one for one in (*kept.members(role), *more)}.values())
        watchlist = validated(Watchlist, fields)
        async with _unheard_by_others(query, watchlist.key):
            problems = await checking.begin(query, watchlist)
        if not draft.allow_unknown and (last := max(problems, default=0)) > len(kept.screens):
            raise InvalidInput(f"{problems[last]} Nothing was saved.")
        warnings = await _warnings(query, watchlist, has_filings=has_filings, is_new=earlier is None)
        return Saved(
            watchlist, [*problems.values(), *warnings], await _add_webhooks(query, watchlist, addresses, secret)
        )


async def remove(
    pool: Pool, collection: str, name: str, parts: Removal, *, by_operator: bool = True
) -> Watchlist | None:
    """Take these parts off a watchlist, and return what is left. With none, remove it. Its alerts stay."""
    async with opened(pool, collection) as query:
        watchlist = await watchlists.require(query.conn, collection, name)
        hooks = await alerts.webhooks(query.conn, collection, watchlist.key)
        if parts == Removal():
            await _refuse_if_the_operators(query, watchlist.key, by_operator=by_operator)
            await alerts.remove_webhooks(query.conn, [one.webhook for one in hooks])
            await watchlists.delete(query.conn, collection, watchlist.key)
            return None
        watchlist = await _settled(query, name, by_operator=by_operator) or watchlist
        numbers = {text: one.webhook for one in hooks for text in (str(one.webhook), one.url)}
        places = range(1, len(watchlist.screens) + 1)
        for noun, unknown in (("webhook", {*parts.webhooks} - {*numbers}), ("screen", {*parts.screens} - {*places})):
            if unknown:
                raise NotFound(f"“{watchlist.name}” has no such {noun}. `tidegraph watch list` numbers them.")
        await alerts.remove_webhooks(query.conn, [numbers[text] for text in parts.webhooks])
        left = {
            "holders": await _without(query, watchlist, parts.holders, "holder"),
            "securities": await _without(query, watchlist, parts.securities, "security"),
            "screens": [one for place, one in enumerate(watchlist.screens, 1) if place not in parts.screens],
        }
        watchlist = watchlist.model_copy(update=left)
        async with _unheard_by_others(query, watchlist.key):
            await checking.begin(query, watchlist)
        return watchlist


@asynccontextmanager
async def _unheard_by_others(query: Query, key: str) -> AsyncIterator[None]:
    """A change to a watchlist is no news for those whose screens name it."""
    saved = await watchlists.every(query.conn, query.collection)
    others = [one for one in saved.values() if one.key != key and key in map(key_of, names_in(one.screens))]
    for other in others:
        await checking.check(query, other, uuid4().hex)
    yield
    for other in others:
        await checking.begin(query, await watchlists.require(query.conn, query.collection, other.key))


async def _settled(query: Query, name: str, *, by_operator: bool) -> Watchlist | None:
    """Return the watchlist as it is, once it has been told what a build has published and not yet checked."""
    if not (found := (await watchlists.named(query.conn, query.collection, [name])).get(name)):
        return None
    await _refuse_if_the_operators(query, found.key, by_operator=by_operator)
    await checking.check(query, found, uuid4().hex)
    return await watchlists.require(query.conn, query.collection, name)


async def _refuse_if_the_operators(query: Query, key: str, *, by_operator: bool) -> None:
    if not by_operator and await alerts.webhooks(query.conn, query.collection, key):
        raise InvalidInput(f"The watchlist {key!r} has a webhook, so only `tidegraph watch` can change or remove it.")


async def _member(query: Query, asked: str, role: Role, *, must_exist: bool) -> Member:
    """A name that fits nothing is most likely mistyped. A CIK or CUSIP may well be of someone who has yet to file."""
    try:
        return await member_called(query, asked, role)
    except NotFound as error:
        if must_exist and not _CIK_OR_CUSIP.fullmatch(asked):
            message = f"{error} Nothing was saved. To wait for it to appear, add --allow-unknown."
            raise NotFound(message, details=error.details) from None
        return Member(asked=asked)


async def _without(query: Query, watchlist: Watchlist, names: Sequence[str], role: Role) -> list[Member]:
    left = watchlist.members(role)
    for name in names:
        gone = [one for one in left if name.casefold() == one.asked.casefold()]
        gone = gone or [one for one in left if name.casefold() == (one.name or "").casefold()]
        if not gone:
            keys = (await _member(query, name, role, must_exist=False)).keys
            gone = [one for one in left if keys and one.keys == keys]
        if not gone:
            raise NotFound(f"“{watchlist.name}” has no {role} {name!r}. Nothing was changed.")
        left = [one for one in left if one not in gone]
    return left


async def _warnings(query: Query, watchlist: Watchlist, *, has_filings: bool, is_new: bool) -> list[str]:
    members = [*watchlist.holders, *watchlist.securities]
    if not (members or watchlist.screens):
        return ["It has no holder, security or screen yet, so it raises no alert."]
    if not has_filings:
        return [f"The collection {query.collection!r} has no filings yet, so these names could not be checked."]
    warnings = [f"“{one.asked}” is in no filing yet, and is watched from its first." for one in members if not one.keys]
    for role in _ROLES.values():
        if is_new and watchlist.has(role):
            with suppress(NotFound, Ambiguous):
                node = (await resolve(query.conn, query.collection, watchlist.name, role)).node
                if [key for one in watchlist.members(role) for key in one.keys] != [node.handle]:
                    warnings.append(
                        f"Where a query takes a list, “{watchlist.name}” now means this watchlist and not "
                        f"{node.display_name}, which is still {node.handle}."
                    )
    return warnings


async def _add_webhooks(
    query: Query, watchlist: Watchlist, addresses: Sequence[str], secret: str | None
) -> list[Webhook]:
    """Return those that were made, or given another secret."""
    conn, found = query.conn, []
    known = {one.url: one for one in await alerts.webhooks(conn, query.collection, watchlist.key)}
    for url in addresses:
        if url not in known:
            own = secret or webhooks.new_secret()
            found.append(await alerts.add_webhook(conn, query.collection, watchlist.key, url, own))
        elif secret:
            await alerts.set_secret(conn, known[url].webhook, secret)
            found.append(Webhook(known[url].webhook, url, secret))
    return found
