"""The graph as a fresh build of the filings public by some date would give it.

That is what it is: the same derivation, run into tables of the same names in a schema of their own. A connection
that searches that schema first runs any query unchanged, and meets the same ids.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date

from tidegraph.store import collections, database, past_graphs
from tidegraph.store.database import Connection, Pool


@asynccontextmanager
async def snapshot(pool: Pool, collection: str, known_on: date | None) -> AsyncIterator[Connection]:
    """Yield a read-only connection to the graph as known on that date, or with None to the graph of today."""
    schema = await _prepare(pool, collection, known_on) if known_on else None
    async with database.snapshot(pool) as conn:
        if schema:
            await past_graphs.enter(conn, schema)
        yield conn


async def _prepare(pool: Pool, collection: str, known_on: date) -> str:
    # A query with no date has no use for polars.
    from tidegraph.ownership.publishing.deriving import derive, last_public_day

    async with pool.acquire() as conn, conn.transaction():
        version = (await collections.require(conn, collection)).version
        if cached := await past_graphs.find(conn, collection, version, known_on):
            return cached
        news = await last_public_day(conn, collection, known_on), *await past_graphs.news(conn, collection, known_on)
        schema, is_new = await past_graphs.claim(conn, collection, version, known_on, repr(news))
        if is_new:
            await derive(conn, collection, known_on)
            await past_graphs.copy_documents(conn, collection, known_on)
    return schema
