"""What is read beside a screen's rows: share classes, corporate actions and missing books."""

from collections.abc import Mapping, Sequence
from datetime import date
from uuid import UUID

from tidegraph.schema.periods import quarter_start
from tidegraph.store.database import Connection
from tidegraph.store.graph.lookup import DISPLAY_NAME
from tidegraph.store.ownership.positions import EDGE, EdgeRow, StoredAction
from tidegraph.store.ownership.successions import joined_books


async def share_classes(conn: Connection, collection: str) -> list[list[UUID]]:
    """Return the securities of each issuer that has several, those with a ticker first."""
    rows = await conn.fetch(
        """SELECT array_agg(node_id ORDER BY NOT meta ? 'ticker', key_txt) FROM graph_nodes
           WHERE collection = $1 AND kind = 'security' AND meta ? 'issuerCik'
           GROUP BY meta ->> 'issuerCik' HAVING count(*) > 1""",
        collection,
    )
    return [row[0] for row in rows]


async def actions(conn: Connection, collection: str) -> list[StoredAction]:
    """Return every corporate action, oldest first."""
    rows = await conn.fetch(
        """SELECT security, kind, successor, ratio, since, asof, inferred, confidence FROM corporate_actions
           WHERE collection = $1 ORDER BY asof, since DESC, kind, security, successor""",
        collection,
    )
    return [StoredAction(*row) for row in rows]


async def book_dates(conn: Connection, collection: str) -> list[date]:
    rows = await conn.fetch("SELECT DISTINCT asof FROM books WHERE collection = $1 AND closing ORDER BY 1", collection)
    return [row[0] for row in rows]


async def holders(conn: Connection, collection: str) -> frozenset[UUID]:
    rows = await conn.fetch(
        "SELECT node_id FROM graph_nodes WHERE collection = $1 AND kind IN ('manager', 'fund', 'etf')", collection
    )
    return frozenset(row[0] for row in rows)


async def reporting(
    conn: Connection,
    collection: str,
    quarters: Sequence[date],
    least: int,
    compared: bool,
    manager_of: Sequence[tuple[UUID, UUID]],
) -> frozenset[UUID]:
    """Return the holders with a book for at `least` so many of these quarters, and if `compared` with its trades."""
    rows = await conn.fetch(
        """SELECT coalesce(manager, holder)
           FROM books LEFT JOIN unnest($5::uuid[], $6::uuid[]) g (filer, manager) ON filer = holder
           WHERE collection = $1 AND closing AND period = ANY($2) AND (compared_with IS NOT NULL OR NOT $4)
           GROUP BY 1 HAVING count(DISTINCT period) >= $3""",
        *(collection, list(quarters), least, compared, list(dict(manager_of)), list(dict(manager_of).values())),
    )
    return frozenset(row[0] for row in rows)


async def any_trade(conn: Connection, collection: str, first: date, last: date) -> bool:
    found: bool = await conn.fetchval(
        """SELECT EXISTS (SELECT FROM graph_edges
                          WHERE collection = $1 AND relation IN ('bought', 'sold') AND asof BETWEEN $2 AND $3)""",
        *(collection, quarter_start(first), last),
    )
    return found


async def has_stated_trades(conn: Connection, collection: str) -> bool:
    query = "SELECT EXISTS (SELECT FROM fact_parts WHERE collection = $1 AND topic = 'rotations')"
    return bool(await conn.fetchval(query, collection))


async def stated_traders(conn: Connection, holders: Sequence[UUID], first: date, last: date) -> set[UUID]:
    """Return those of `holders` with a trade that `rotation_edges` states."""
    rows = await conn.fetch(
        """SELECT DISTINCT src FROM graph_edges
           WHERE src = ANY($1) AND relation IN ('bought', 'sold') AND asof BETWEEN $2 AND $3 AND attrs ? 'source' """,
        *(holders, quarter_start(first), last),
    )
    return {row[0] for row in rows}


async def edges_by_id(conn: Connection, ids: Sequence[UUID], since: date, until: date) -> dict[UUID, EdgeRow]:
    rows = await conn.fetch(
        f"SELECT {EDGE} FROM graph_edges e WHERE e.edge_id = ANY($1) AND e.asof BETWEEN $2 AND $3", ids, since, until
    )
    return {row[0]: EdgeRow(*row) for row in rows}


async def filings_of(
    conn: Connection, holders: Sequence[UUID], first: date, last: date, manager_of: Mapping[UUID, UUID]
) -> dict[tuple[UUID, date], list[str]]:
    """Return the accessions of the holders' last book of each quarter."""
    rows = await conn.fetch(
        f"""SELECT holder, period, accessions FROM {joined_books("$4::uuid[]", "$5::uuid[]")} b
            WHERE holder = ANY($1) AND closing AND period BETWEEN $2 AND $3""",
        *(holders, first, last, list(manager_of), list(manager_of.values())),
    )
    return {(row[0], row[1]): row[2] for row in rows}


async def largest_books(conn: Connection, collection: str, period: date, count: int) -> list[UUID]:
    rows = await conn.fetch(
        """SELECT holder FROM books WHERE collection = $1 AND period = $2 AND in_totals
           ORDER BY value_usd DESC NULLS LAST, holder LIMIT $3""",
        *(collection, period, count),
    )
    return [row[0] for row in rows]


async def options(conn: Connection, holder: UUID, asof: date, securities: Sequence[UUID] | None) -> tuple[int, float]:
    """Return how many positions of a book have puts or calls, and the value under them."""
    row = await conn.fetchrow(
        """SELECT count(*), coalesce(sum((attrs -> 'optionsValueUsd')::float8), 0)
           FROM graph_edges WHERE src = $1 AND relation = 'holds' AND asof = $2 AND attrs -> 'optionsShares' > '0'
           AND ($3::uuid[] IS NULL OR dst = ANY($3))""",
        *(holder, asof, securities),
    )
    assert row
    return row[0], row[1]


async def unclassified(conn: Connection, holder: UUID, asof: date) -> list[tuple[str, float]]:
    """Return the name and value of each position of a book that has no known sector, largest first."""
    rows = await conn.fetch(
        f"""SELECT {DISPLAY_NAME} AS name, (attrs -> 'valueUsd')::float8 AS value
           FROM graph_edges JOIN graph_nodes ON node_id = dst
           WHERE src = $1 AND relation = 'holds' AND asof = $2 AND attrs -> 'valueUsd' > '0' AND NOT meta ? 'sector'
           ORDER BY value DESC, 1""",
        *(holder, asof),
    )
    return [(row[0], row[1]) for row in rows]
