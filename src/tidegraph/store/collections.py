"""Collections: the unit of isolation, of locking and of dropping."""

from datetime import datetime
from difflib import get_close_matches
from typing import Any

from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import NotFound
from tidegraph.store.database import Connection, Database, Pool
from tidegraph.store.postgres import migrations
from tidegraph.store.runs import sources
from tidegraph.wording import listed


class Collection(Frozen):
    collection: str
    version: int
    meta: dict[str, Any]
    created_at: datetime
    updated_at: datetime

    @property
    def ready(self) -> bool:
        """False from the start of its first build until that publishes."""
        return self.version > 0


async def ensure(database: Database, collection: str) -> None:
    await database.execute("INSERT INTO collections (collection) VALUES ($1) ON CONFLICT DO NOTHING", collection)


async def open_for_build(database: Database, collection: str) -> None:
    # The look comes first, since an insert would wait for a build that has changed the row and not yet committed.
    if not await find(database, collection):
        await database.execute(
            "INSERT INTO collections (collection, version) VALUES ($1, 0) ON CONFLICT DO NOTHING", collection
        )


async def find(database: Database, collection: str) -> Collection | None:
    row = await database.fetchrow("SELECT * FROM collections WHERE collection = $1", collection)
    return Collection(**row) if row else None


async def every(database: Database) -> list[Collection]:
    return [Collection(**row) for row in await database.fetch("SELECT * FROM collections ORDER BY collection")]


async def require(database: Database, collection: str, advice: str | None = None) -> Collection:
    """Return a collection that can be asked about. `advice` is for a caller who has no command line."""
    found = await require_any(database, collection, advice)
    if not found.ready:
        advice = advice or f"See `tidegraph runs --collection {collection}`."
        raise NotFound(f"The collection {collection!r} is empty: no build of it has published anything yet. {advice}")
    return found


async def require_any(database: Database, collection: str, advice: str | None = None) -> Collection:
    """Return a collection, even one whose first build has published nothing."""
    if found := await find(database, collection):
        return found
    others = [other.collection for other in await every(database) if other.ready]
    close = get_close_matches(collection, others, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else f" There is data in {listed(others, 5)}." if others else ""
    advice = advice or f"Load files with `tidegraph build PATH --collection {collection}`, or start graphBuild."
    raise NotFound(f"The collection {collection!r} is empty: nothing was built in it. {advice}{hint}")


async def lock(connection: Connection, collection: str) -> None:
    """Wait for the collection's other writers, and keep them out until this transaction ends."""
    await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('collection ' || $1, 0))", collection)


async def bump(connection: Connection, collection: str) -> int:
    """Record that this transaction publishes something, and return the collection's new version."""
    version: int = await connection.fetchval(
        """
        INSERT INTO collections (collection) VALUES ($1)
        ON CONFLICT (collection) DO UPDATE SET version = excluded.version, updated_at = now()
        RETURNING version
        """,
        collection,
    )
    return version


async def tables(database: Database) -> list[str]:
    """Return the tables that have a `collection` column, the last made first. Users' own are not among them."""
    rows = await database.fetch(
        """
        SELECT c.oid::regclass::text AS name
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'collection'
        WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'r'
          AND c.relname = ANY($1)
        ORDER BY c.oid DESC
        """,
        migrations.created_tables(),
    )
    return [row["name"] for row in rows]


async def drop(pool: Pool, collection: str) -> None:
    from tidegraph.store.graph import segments

    async with pool.acquire() as connection, connection.transaction():
        await lock(connection, collection)
        await require_any(connection, collection)
        await segments.drop_all(connection, collection)
        await sources.drop_staged(connection, collection)
        for table in await tables(connection):
            await connection.execute(f"DELETE FROM {table} WHERE collection = $1", collection)
