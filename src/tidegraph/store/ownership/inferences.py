"""Reading what was inferred, with the dollars that rest on each inference."""

from datetime import date

from asyncpg import Record

from tidegraph.store.database import Connection


async def actions(conn: Connection, collection: str, first: date, last: date, most: int) -> list[Record]:
    """Return the largest inferred actions, each once though books of several dates show it, with their `count`."""
    held = """(SELECT sum((e.attrs -> 'valueUsd')::float8) FROM graph_edges e
               WHERE e.collection = $1 AND e.dst = {} AND e.relation = 'holds' AND e.asof = {})"""
    before, after = held.format("a.security", "a.since"), held.format("coalesce(a.successor, a.security)", "a.asof")
    return await conn.fetch(
        f"""SELECT *, count(*) OVER () AS count FROM (
                SELECT a.*, CASE WHEN kind IN ('spin_off', 'listing') THEN {after} ELSE coalesce({before}, {after}) END
                                AS value_usd
                FROM (SELECT DISTINCT ON (period, security, kind, successor) * FROM corporate_actions
                      WHERE collection = $1 AND period BETWEEN $2 AND $3 AND inferred
                      ORDER BY period, security, kind, successor, asof DESC, since DESC) a) sized
            ORDER BY value_usd DESC NULLS LAST, period, security, kind, successor LIMIT $4""",
        *(collection, first, last, most),
    )


async def successors(conn: Connection, collection: str, first: date, last: date, most: int) -> list[Record]:
    """Return the largest inferred handovers between filers, with their `count`."""
    return await conn.fetch(
        """SELECT *, count(*) OVER () AS count FROM filer_successions
           WHERE collection = $1 AND period BETWEEN $2 AND $3 AND inferred
           ORDER BY value_usd DESC NULLS LAST, period, predecessor_cik LIMIT $4""",
        *(collection, first, last, most),
    )
