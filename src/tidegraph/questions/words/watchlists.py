"""A saved watchlist, as a question speaks of it: "tigers", "my tigers watchlist", or "my watchlist" if there is one."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tidegraph.queries.name_fits import NameFit
from tidegraph.queries.name_matching import Fit
from tidegraph.queries.query import Query
from tidegraph.queries.resolve import resolve
from tidegraph.queries.watchlists import members_of
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.schema.errors import Ambiguous, InvalidInput, NotFound
from tidegraph.schema.watchlists import Role, Watchlist, key_of
from tidegraph.wording import listed

_ROLES: tuple[Role, ...] = ("holder", "security")
_LISTED = 8
_CALLED_ONE = re.compile(r"(?:(?:my|our|the) )?(?:(.+ )?(?:watch ?list)|(.+ )list|watch ?list (.+))|(?:my|our) (.+)")


@dataclass(frozen=True)
class Mention:
    """What some words stand for in each role, or why they can't be read in it."""

    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: Mapping[str, list[str]] = field(default_factory=dict)
    faults: Mapping[str, Unread] = field(default_factory=dict)
    fit: NameFit | None = None
    """None if they are a node's own name, which only happens to be a watchlist's too."""
    choices: Sequence[str] = ()
    """If they don't say which watchlist is meant, words that do. Each has a mention of its own."""


async def mentions(
    query: Query, saved: Mapping[str, Watchlist], runs: Sequence[str], fits: Mapping[str, NameFit]
) -> dict[str, Mention]:
    found, read = dict[str, Mention](), dict[str, Mention]()
    for run in runs:
        fit, called = fits.get(run), _CALLED_ONE.fullmatch(key_of(run))
        name = key_of(run) if key_of(run) in saved else called and key_of("".join(filter(None, called.groups())))
        if run.lower() in saved and fit and (fit.known or max(fit.holder, fit.security) >= Fit.WHOLE_NAME):
            found[run] = await _namesake(query, run)
        elif name == "" and len(saved) > 1:
            names = [one.name for one in saved.values()]
            fault = Unread(f"There are several watchlists: {listed(names, _LISTED)}. Name one", why="elsewhere")
            choices = {f"my {one.name} watchlist": key for key, one in list(saved.items())[:_LISTED]}
            for words, key in choices.items():
                found[words] = read[key] = read.get(key) or await _members(query, saved[key])
            faults: dict[str, Unread] = dict.fromkeys(_ROLES, fault)
            found[run] = Mention(faults=faults, fit=_fit(holder=True, security=True), choices=list(choices))
        elif name == "" or name in saved:
            key = name or next(iter(saved))
            found[run] = read[key] = read.get(key) or await _members(query, saved[key])
    return found


def _fit(*, holder: bool, security: bool) -> NameFit:
    return NameFit(Fit.KEY if holder else Fit.NONE, Fit.KEY if security else Fit.NONE, Fit.NONE, True, holder)


async def _namesake(query: Query, name: str) -> Mention:
    keys = {}
    for role in _ROLES:
        with suppress(NotFound, Ambiguous):
            keys[str(role)] = ((await resolve(query.conn, query.collection, name, role)).node.handle,)
    note = [f"“{name}” was not taken as your watchlist of that name: for that, say “my {name} watchlist”"]
    return Mention(keys, dict.fromkeys(keys, note))


async def _members(query: Query, watchlist: Watchlist) -> Mention:
    keys, notes, faults = dict[str, tuple[str, ...]](), dict[str, list[str]](), dict[str, Unread]()
    for role in _ROLES:
        own = replace(query, notes=[], subjects=[])
        try:
            if query.request.known_on and watchlist.screens_giving(role):
                raise InvalidInput(
                    "A question can't tell what a watchlist's screens gave on a past date. Use it in a screen instead"
                )
            keys[role], notes[role] = tuple(await members_of(own, watchlist, role)), own.notes
        except (NotFound, Ambiguous, InvalidInput) as error:
            faults[role] = Unread(str(error).removesuffix("."), why="beyond")
    has_holders, has_securities = map(watchlist.has, _ROLES)
    return Mention(keys, notes, faults, _fit(holder=has_holders or not has_securities, security=has_securities))


def with_members(tags: Sequence[Tag], known: Mapping[str, Mention]) -> tuple[list[Tag], list[str]]:
    """Once its role is known, make each watchlist a list of names. Return also what the answer must say of that."""
    found, notes = list[Tag](), list[str]()
    for tag in tags:
        if tag.is_(*_ROLES) and (mention := known.get(tag.value[0])):
            if fault := mention.faults.get(tag.kind):
                raise fault
            keys = mention.keys.get(tag.kind, tag.value)
            tag = tag.but(sense="basket" if len(keys) > 1 else None, value=keys)
            notes += mention.notes.get(tag.kind, ())
        found.append(tag)
    return found, list(dict.fromkeys(notes))
