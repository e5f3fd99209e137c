"""One query while it runs: its snapshot, its quarters, the names it has resolved and what it must tell the reader."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from typing import Any, TypeVar
from uuid import UUID

from tidegraph.queries.name_matching import Role
from tidegraph.queries.resolve import Subject, resolve
from tidegraph.queries.rows import node_of
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.periods import quarter_label, quarter_start
from tidegraph.schema.queries import MAX_ROWS, QueryRequest
from tidegraph.schema.query_data import Choice, Coverage
from tidegraph.schema.watchlists import key_of
from tidegraph.store import watchlists
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup, walks
from tidegraph.store.graph.lookup import NodeRow, SectorLabel
from tidegraph.store.ownership import successions, totals
from tidegraph.store.ownership.positions import Market
from tidegraph.store.ownership.successions import Successions

_Value = TypeVar("_Value")
Cpu = Callable[..., Awaitable[Any]]
_REMEMBERED = 64


class Memo(OrderedDict[Hashable, Any]):
    """A worker's recent results of reading a whole collection. Keys hold its version, so none goes stale."""


@dataclass
class Query:
    conn: Connection
    request: QueryRequest
    version: int
    memo: Memo
    cpu: Cpu
    most_rows: int = MAX_ROWS
    subjects: list[Subject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    truncated: bool = False
    next_offset: int | None = None
    links: Callable[..., Awaitable[list[tuple[float, float, bytes, bytes]]]] = walks.links
    """A worker has a quicker way to the same edges."""
    resolved: dict[Hashable, Subject] = field(default_factory=dict)
    """Shared by the queries of one snapshot. A long list of names would push all else out of `memo`."""

    @property
    def collection(self) -> str:
        return self.request.collection

    @property
    def asked_range(self) -> tuple[date | None, date | None]:
        return self.request.period or self.request.period_start, self.request.period or self.request.period_end

    async def remembered(self, read: Callable[..., Awaitable[_Value]], *arguments: Hashable) -> _Value:
        """Return `read(conn, *arguments)`, from memory if the collection has not changed since."""
        key = (self.collection, self.version, self.request.known_on, read, arguments)
        value: _Value = self.memo[key] if key in self.memo else await read(self.conn, *arguments)
        self.memo[key] = value
        self.memo.move_to_end(key)
        while len(self.memo) > _REMEMBERED:
            self.memo.popitem(last=False)
        return value

    def another(self, **fields: object) -> "Query":
        """Return a further query on the same snapshot."""
        request = QueryRequest.model_validate(
            {"collection": self.collection, "known_on": self.request.known_on, **fields}
        )
        return Query(self.conn, request, self.version, self.memo, self.cpu, links=self.links, resolved=self.resolved)

    async def subject(self, text: str | None, role: Role, *, whole: bool = False) -> Subject:
        """With `whole`, a request that gives no start is about all the data and not its latest quarter."""
        assert text is not None, "The request's validation requires it."
        first, last = self.asked_range
        since = first and quarter_start(first)
        asked = (text, role, since, last, whole, self.request.known_on)
        try:
            if asked not in self.resolved:
                self.resolved[asked] = await resolve(self.conn, self.collection, text, role, since, last, whole=whole)
            found = self.resolved[asked]
        except NotFound as error:
            if not (key := await self._only_member(text, role)):
                close = get_close_matches(
                    key_of(text), await watchlists.keys(self.conn, self.collection), n=1, cutoff=0.8
                )
                hint = f" There is a watchlist {close[0]!r}." if close else ""
                raise NotFound(f"{error}{hint}", details=error.details) from None
            found = replace(await resolve(self.conn, self.collection, key, role, since, last, whole=whole), asked=text)
        self.subjects.append(found)
        if found.note:
            self.note(found.note)
        return found

    async def _only_member(self, name: str, role: Role) -> str | None:
        """Where one node is wanted, a watchlist will do if it has just one."""
        if not (watchlist := (await watchlists.named(self.conn, self.collection, [name])).get(name)):
            return None
        members = [*watchlist.holders * (role != "security"), *watchlist.securities * (role != "holder")]
        keys = [key for member in members for key in member.keys]
        if len(keys) != 1 or watchlist.screens:
            raise InvalidInput(
                f"“{watchlist.name}” is a watchlist, and this takes one name. Give it where a list can stand: as "
                "the holders (--holder), or as the securities of flows or of a screen (--security)."
            )
        return keys[0]

    async def nodes(self, ids: Iterable[UUID]) -> dict[UUID, NodeRow]:
        return await lookup.by_ids(self.conn, self.collection, ids)

    async def sector_labels(self) -> list[SectorLabel]:
        return await self.remembered(lookup.sector_labels, self.collection)

    async def successions(self) -> Successions:
        return await self.remembered(successions.read, self.collection)

    async def calendar(self) -> tuple[date, date, date]:
        """Return the first and last quarters with ownership data, and the one that counts as the latest."""
        if found := await self.remembered(totals.periods, self.collection):
            return found
        if self.request.known_on:
            raise NotFound(f"No holdings in {self.collection!r} were public on {self.request.known_on}.")
        raise NotFound(
            f"The collection {self.collection!r} has no holdings or trades. Load 13F filings with `tidegraph build`."
        )

    async def quarters(self, *, latest: date | None = None, whole: bool = False) -> tuple[date, date]:
        """Return the range asked for, within the data. By default it is the latest quarter or, if `whole`, all."""
        earliest, final, usual = await self.calendar()
        first, last = self.asked_range
        if (first and first > final) or (last and last < earliest):
            known = f" as known on {self.request.known_on}" if self.request.known_on else ""
            wanted = span_label(first or last or final, last or first or final)
            raise NotFound(f"There are no filings for {wanted}: the data{known} covers {span_label(earliest, final)}.")
        if (first and first < earliest) or (last and last > final):
            self.note(f"The data covers only {span_label(earliest, final)}.")
        if not first and (last or whole):
            first = earliest
        last = min(last or max(latest or usual, first or earliest), final)
        return max(first or last, earliest), last

    async def market(self, *, latest: date | None = None, whole: bool = False) -> Market:
        """Return the quarters asked for, with the watchlist if there is one."""
        first, last = await self.quarters(latest=latest, whole=whole)
        if not self.request.holders:
            return Market(self.collection, first, last)
        listed = [(await self.subject(text, "holder")).node for text in self.request.holders]
        only_funds = all(node.kind != "manager" for node in listed)
        ids = [node.node_id for node in listed]
        for one in reversed((await self.successions()).up_to(last)):
            ids += [one.predecessor] * (one.successor in ids and one.period > first)
        return Market(self.collection, first, last, tuple(dict.fromkeys(ids)), only_funds)

    async def coverage(self, market: Market, *, of_trades: bool = True, unclassified: float | None = None) -> Coverage:
        with_book, compared, missing = await self.remembered(totals.coverage, market)
        covered = compared if of_trades else with_book
        if market.holders and (not of_trades or market.first == market.last):
            missing = len(market.holders) - covered
        elif not of_trades:
            missing -= with_book - compared
        return Coverage(managers_compared=covered, books_missing=missing, dollars_unclassified=unclassified)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def limit(self, default: int) -> int:
        return min(self.request.limit or self.request.top_k or default, self.most_rows)

    def page(self, rows: Sequence[_Value], default: int) -> list[_Value]:
        """Return the rows that `offset` and `limit` ask for, and remember if more follow."""
        start = self.request.offset or 0
        stop = start + self.limit(default)
        if len(rows) > stop:
            self.truncated, self.next_offset = True, stop
        return list(rows[start:stop])

    def header(self, first: date | None, last: date | None, coverage: Coverage | None = None) -> dict[str, Any]:
        """Return the fields that all kinds of data share. Call it last, once every list is cut."""
        return {
            "resolved": [
                Choice(**dict(node_of(one.node)), asked=one.asked, passed_over=list(map(_named, one.passed_over)))
                for one in self.subjects
            ],
            "period": last,
            "period_start": first if first != last else None,
            "known_on": self.request.known_on,
            "coverage": coverage,
            "truncated": self.truncated,
            "next_offset": self.next_offset,
            "notes": self.notes,
        }


def screening_query(conn: Connection, request: QueryRequest, version: int = 0, memo: Memo | None = None) -> Query:
    """Return a query for screens alone, which do their work in the database. A shared `memo` needs the `version`."""

    async def no_cpu(*_: Any) -> None:
        raise AssertionError("Only screens are run here.")

    return Query(conn, request, version, Memo() if memo is None else memo, no_cpu)


def span_label(first: date, last: date) -> str:
    return quarter_label(last) if first == last else f"{quarter_label(first)} to {quarter_label(last)}"


def _named(node: NodeRow) -> str:
    return f"{node.name} ({node.handle})"
