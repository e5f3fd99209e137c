"""Telling one state of the ownership graph from another, for what is worked out from it and kept.

The collection's version would not do, since documents, communities and reports move it too.
"""

from functools import cache
from importlib.metadata import version

from tidegraph.ids import stable_id
from tidegraph.schema.answers import CollectionState
from tidegraph.store.database import Connection, Database

CURRENT = """(SELECT md5($2 || string_agg(part || ' ' || fingerprint, ' ' ORDER BY part))
              FROM derivations WHERE collection = $1)"""
"""The edition of the collection $1, given `release()` as $2. It is null if no build made the graph."""


async def current(conn: Connection, collection: str) -> str | None:
    edition: str | None = await conn.fetchval(f"SELECT {CURRENT}", collection, release())
    return edition


async def of_pages(conn: Connection, collection: str, beside: str | None = None) -> str:
    """Return what the pages of one result share. `beside` stands for whatever else its rows depend on."""
    graph = await current(conn, collection) or str((await state(conn, collection)).version)
    return stable_id(graph, beside or "").hex


async def state(database: Database, collection: str) -> CollectionState:
    """Return what a stored answer is later held against. No release is part of it, since an upgrade moves no figure."""
    version = "(SELECT version FROM collections WHERE collection = $1)"
    [(number, graph)] = await database.fetch(f"SELECT {version}, {CURRENT}", collection, "")
    return CollectionState(version=number or 0, graph=graph or "")


async def hold(conn: Connection) -> None:
    """Have a transaction that has read nothing yet see one edition to its end."""
    await conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")


@cache
def release() -> str:
    return version("tidegraph")
