"""A saved watchlist's name, wherever a query takes a list of holders or securities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tidegraph.queries.query import Query
from tidegraph.queries.screening.scopes import resolve_screen
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.queries import Plan, QueryRequest
from tidegraph.schema.screens import MOST_NAMES, Grouping, Members, Screen
from tidegraph.schema.watchlists import PREFIX, Member, Role, Watchlist
from tidegraph.store import watchlists as stored
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership.screens import statements
from tidegraph.wording import counted, listed

_LISTS: dict[str, Role] = {"holders": "holder", "nodes": "security", "out_of": "security"}
_PLURAL = {"holder": "holders", "security": "securities"}
_NAMED = 5


async def present(query: Query, members: Sequence[Member]) -> dict[Member, list[NodeRow]]:
    """Return each member's nodes. It has none before its first filing, or on a `known_on` before that."""
    keys = [key.partition(":")[2] for member in members for key in member.keys]
    nodes = {node.handle: node for node in await lookup.by_keys(query.conn, query.collection, keys)} if keys else {}
    known = await query.successions()
    if earlier := {
        key: first for key, node in nodes.items() if (first := known.first_of(node.node_id)) != node.node_id
    }:
        firsts = await query.nodes(earlier.values())
        nodes |= {key: firsts[first] for key, first in earlier.items()}
    return {member: [nodes[key] for key in member.keys if key in nodes] for member in members}


async def members_of(query: Query, watchlist: Watchlist, role: Role) -> list[str]:
    """Return the keys of its holders or its securities, with those that its screens give, and note whom they are."""
    called = f"“{watchlist.name}”"
    if not watchlist.has(role):
        other = _PLURAL["security" if role == "holder" else "holder"]
        has = f", only {other}" if watchlist.has("security" if role == "holder" else "holder") else ""
        raise InvalidInput(f"The watchlist {called} has no {_PLURAL[role]}{has}.")
    found = await present(query, watchlist.members(role))
    nodes = {node.handle: node for own in found.values() for node in own}
    names = [member.name or member.asked for member, own in found.items() if own]
    when = ""
    for screen in watchlist.screens_giving(role):
        rows, quarter = await _rows(query, screen, role)
        names += [node.display_name for node in rows if node.handle not in nodes]
        nodes |= {node.handle: node for node in rows}
        when = f" in {quarter}"
    if len(nodes) > MOST_NAMES:
        raise InvalidInput(
            f"The watchlist {called} has over {MOST_NAMES} {_PLURAL[role]}{when}: give its screens a limit."
        )
    if not nodes:
        raise NotFound(f"The watchlist {called} has no {_PLURAL[role]} that are in the filings{when}.")
    query.note(f"{called} is your watchlist of {counted(len(names), role, _PLURAL[role])}{when}: {_sentence(names)}")
    if absent := [member.name or member.asked for member, own in found.items() if not own]:
        query.note(f"Also on {called}, but in no filing here: {_sentence(absent)}")
    return list(nodes)


def _sentence(names: Sequence[str]) -> str:
    return listed(names, _NAMED).removesuffix(".") + "."


async def _rows(query: Query, screen: Screen, role: Role) -> tuple[list[NodeRow], str]:
    """A screen with no dates of its own is run for the query's last quarter."""
    query = query.another(kind="screen", screen=screen, period=query.asked_range[1])
    screen = await in_saved_screen(query, screen)
    resolved = await resolve_screen(query, screen)
    group: Grouping = "holder" if role == "holder" else "stock" if "stock" in screen.group_by else "security"
    ids = await statements.members(query.conn, screen, resolved.scope, group, possibly=False)
    ids |= {key for key, head in resolved.scope.lineage.stock_of.items() if head in ids}
    nodes = await query.nodes(sorted(ids)[: MOST_NAMES + 1])
    return sorted(nodes.values(), key=lambda node: (node.name, node.key)), quarter_label(resolved.scope.last)


@dataclass(frozen=True)
class Expansion:
    """Puts the members of watchlists in place of their names, and leaves a note of it in the query."""

    query: Query
    saved: dict[str, Watchlist]

    async def request(self, request: QueryRequest) -> QueryRequest:
        if not self.saved:
            return request
        fields: dict[str, Any] = {
            name: await self._names(self.query, given, role)
            for name, role in _LISTS.items()
            if (given := getattr(request, name))
        }
        if request.screen:
            fields["screen"] = await self.screen(request.screen)
        if request.further:
            fields["further"] = [await self.screen(one) for one in request.further]
        return request.model_copy(update=fields)

    async def screen(self, screen: Screen, around: Query | None = None) -> Screen:
        query = around or self.query
        if last := screen.period or screen.period_end:
            query = replace(query, request=query.request.model_copy(update={"period": last}))
        holders = await self._members(query, screen.holders, "holder")
        securities = await self._members(query, screen.securities, "security")
        if (holders, securities) == (screen.holders, screen.securities):
            return screen
        return screen.model_copy(update={"holders": holders, "securities": securities})

    async def _members(self, query: Query, members: Members, role: Role) -> Members:
        fields = {name: await self._names(query, given, role) for name, given in members if given}
        return members.model_copy(update=fields)

    async def _names(self, query: Query, given: Sequence[str | Screen], role: Role) -> list[str | Screen]:
        found: list[str | Screen] = []
        for one in given:
            if isinstance(one, Screen):
                found.append(await self.screen(one, query))
            elif (watchlist := self.saved.get(one)) and await self.is_meant(one, watchlist, role):
                found += [key for key in await members_of(query, watchlist, role) if key not in found]
            else:
                found.append(one)
        return found

    async def is_meant(self, name: str, watchlist: Watchlist, role: Role) -> bool:
        """A list of managers called "apple" must not take the place of the stock."""
        if watchlist.has(role) or name.lower().startswith(PREFIX):
            return True
        try:
            await replace(self.query, subjects=[], notes=[]).subject(name, role)
        except (NotFound, InvalidInput):
            return True
        return False


def names_in(screens: Sequence[Screen]) -> list[str]:
    lists = [members for screen in screens for one in screen.with_inner for members in (one.holders, one.securities)]
    return [one for members in lists for one in (*members.any_of, *members.none_of) if isinstance(one, str)]


async def expansion(query: Query, more: Sequence[Screen] = ()) -> Expansion:
    """Look up the watchlists that the query's request names, and those that `more` screens do."""
    request = query.request
    screens = [screen for screen in (request.screen, *(request.further or ()), *more) if screen]
    names = [name for field in _LISTS for name in getattr(request, field) or ()] + names_in(screens)
    saved = await stored.named(query.conn, query.collection, names) if names else {}
    for name in names:
        if name.lower().startswith(PREFIX) and name not in saved:
            await stored.require(query.conn, query.collection, name)
    return Expansion(query, saved)


async def in_saved_screen(query: Query, screen: Screen) -> Screen:
    """There a watchlist stands for those that it names. Its screens don't count, so that none can lead to itself."""
    saved = (await expansion(query, [screen])).saved
    named = {name: watchlist.model_copy(update={"screens": []}) for name, watchlist in saved.items()}
    return await Expansion(query, named).screen(screen)


async def expanded(query: Query) -> Query:
    """Return the query with each watchlist's members in place of its name, and with no other notes than of that."""
    query = replace(query, subjects=[], notes=[])
    return replace(query, request=await (await expansion(query)).request(query.request))


async def expanded_plan(query: Query, plan: Plan) -> tuple[Query, Plan]:
    """The same for a question that came with fields. Its answer says whom each watchlist stood for."""
    noting = replace(query, subjects=[], notes=[])
    found = await expansion(noting, [part.screen for part in plan.parts])
    if not found.saved:
        return query, plan
    request = await found.request(plan.request)
    parts = [part.model_copy(update={"screen": await found.screen(part.screen)}) for part in plan.parts]
    changed = {"request": request, "parts": parts, "assumptions": [*plan.assumptions, *noting.notes]}
    return replace(query, request=request), plan.model_copy(update=changed)
