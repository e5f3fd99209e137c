"""The names that users' reference tables give to managers, funds and companies, by `text.names.name_key`."""

from collections.abc import Mapping, Sequence

from tidegraph.store.database import Connection
from tidegraph.store.ownership import derivations

Aliases = Mapping[str, list[dict[str, str]]]
"""Each row has `alias`, and some of `name`, `cik`, `series_id`, `cusip` and `ticker`."""

_PART = "aliases"


async def save(conn: Connection, collection: str, aliases: Aliases) -> None:
    await derivations.save(conn, collection, _PART, "", aliases)


async def read(conn: Connection, collection: str, keys: Sequence[str] | None = None) -> Aliases:
    """Return the rows under these keys, or all."""
    rows = await conn.fetch(
        """SELECT key, value FROM derivations, json_each(state)
           WHERE collection = $1 AND part = $2 AND ($3::text[] IS NULL OR key = ANY($3))""",
        collection,
        _PART,
        keys,
    )
    return {row[0]: row[1] for row in rows}
