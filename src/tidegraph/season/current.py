"""The report on today's data, for reading: it is no run, and is not stored."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from weakref import WeakValueDictionary

from tidegraph.queries.query import screening_query
from tidegraph.schema.season import SeasonRequest, SeasonResult
from tidegraph.season.scope import as_query, decide_scope
from tidegraph.season.writing import write_report
from tidegraph.store import collections, watchlists
from tidegraph.store.database import Database, Pool, snapshot
from tidegraph.store.graph import lookup

_KEPT = 32
# Each holds a connection of the pool.
_AT_ONCE = 3


class CurrentReports:
    """Keeps each until its collection or a watchlist changes. A slow collection holds up no other."""

    def __init__(self) -> None:
        self._kept = OrderedDict[Hashable, SeasonResult]()
        self._writing = asyncio.Semaphore(_AT_ONCE)
        self._turns = WeakValueDictionary[str, asyncio.Lock]()

    async def get(self, pool: Pool, request: SeasonRequest) -> SeasonResult:
        assert not request.known_on, "A past graph is a worker's to derive."
        if found := self._kept.get(await _key(pool, request)):
            return found
        turn = self._turns.setdefault(request.collection, asyncio.Lock())
        async with turn, self._writing, snapshot(pool) as conn:
            if (key := await _key(conn, request)) not in self._kept:
                await lookup.plan_with_arguments(conn)
                self._kept[key] = await write_report(await decide_scope(screening_query(conn, as_query(request))))
                if len(self._kept) > _KEPT:
                    self._kept.popitem(last=False)
            return self._kept[key]


async def _key(db: Database, request: SeasonRequest) -> Hashable:
    version = (await collections.require(db, request.collection)).version
    lists = await watchlists.revision(db, request.collection) if request.holders else None
    return request.model_dump_json(), version, lists
