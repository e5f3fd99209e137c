"""The database as a whole, for `doctor` and `restore`."""

from collections.abc import Sequence

from tidegraph.store.database import Connection, Database


async def describe(connection: Connection) -> str:
    text: str = await connection.fetchval(
        """
        SELECT format('version %s, pgvector %s, %s', split_part(current_setting('server_version'), ' ', 1),
            coalesce((SELECT default_version FROM pg_available_extensions WHERE name = 'vector'), 'missing'),
            pg_size_pretty(pg_database_size(current_database())))
        """
    )
    return text


async def tables(connection: Connection) -> list[str]:
    rows = await connection.fetch(
        "SELECT oid::regclass::text FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'"
    )
    return [row[0] for row in rows]


async def hold_rows(connection: Connection, names: Sequence[str]) -> bool:
    """Say whether any of these tables, named as `tables` gives them, has a row."""
    return bool(await connection.fetchval("SELECT false" + "".join(f" OR EXISTS (TABLE {name})" for name in names)))


async def start_afresh(connection: Connection) -> None:
    await connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


async def analyze(database: Database) -> None:
    await database.execute("ANALYZE")
