"""Reading the stored parts of daily prices and short interest, and what the books show of a stock's price."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.doubts import NEGLIGIBLE
from tidegraph.store.database import Database

SHORTS = "short interest"
PRICES = "prices "
"""With a number, the topic of a part of daily prices."""


class StoredPart(NamedTuple):
    source: str
    name: str
    content: bytes


class Witnesses(NamedTuple):
    """What the holders of a security show of a quarter in which its price moved far."""

    kept: bool
    """One held it at both ends, with a count that is in no doubt, and that did not grow so far as to hide a split."""
    may_have_split: bool


async def parts(
    conn: Database, collection: str, topics: Sequence[str], periods: Sequence[date] | None = None
) -> list[StoredPart]:
    """Return the published parts of these topics."""
    rows = await conn.fetch(
        """SELECT source, name, content FROM fact_sources JOIN fact_parts USING (collection, source)
           WHERE collection = $1 AND topic = ANY($2) AND ($3::date[] IS NULL OR period = ANY($3))
           ORDER BY source, topic, period""",
        *(collection, topics, periods),
    )
    return [StoredPart(*row) for row in rows]


async def has_prices(conn: Database, collection: str) -> bool:
    found: bool = await conn.fetchval(
        """SELECT EXISTS (SELECT FROM fact_sources JOIN fact_parts USING (collection, source)
                          WHERE collection = $1 AND starts_with(topic, $2))""",
        *(collection, PRICES),
    )
    return found


async def short_interest_periods(conn: Database, collection: str, sources: Sequence[str] | None = None) -> list[date]:
    """Return the quarters that have short interest, from any published source or from these."""
    rows = await conn.fetch(
        """SELECT DISTINCT period FROM fact_sources JOIN fact_parts USING (collection, source)
           WHERE collection = $1 AND topic = $2 AND ($3::text[] IS NULL OR source = ANY($3)) ORDER BY period""",
        *(collection, SHORTS, sources),
    )
    return [row[0] for row in rows]


async def implied_prices(conn: Database, securities: Sequence[UUID]) -> dict[tuple[UUID, date], float]:
    """Return each security's price at each quarter's end."""
    rows = await conn.fetch(
        "SELECT security, asof, price FROM security_prices WHERE security = ANY($1) AND asof = period AND price > 0",
        securities,
    )
    return {(row[0], row[1]): row[2] for row in rows}


async def witnesses(conn: Database, collection: str, security: UUID, since: date, until: date) -> Witnesses:
    rows = await conn.fetch(
        """WITH doubted AS NOT MATERIALIZED (
               SELECT src, attrs ->> 'doubt' AS doubt FROM graph_edges
               WHERE collection = $1 AND dst = $2 AND relation IN ('bought', 'sold') AND asof = $4 AND attrs ? 'doubt')
           SELECT EXISTS (
                      SELECT FROM graph_edges e JOIN books b ON b.holder = e.src AND b.asof = e.asof
                      WHERE e.collection = $1 AND e.dst = $2 AND e.relation = 'holds' AND e.asof = $4 AND e.weight > 0
                        AND b.compared_with = $3 AND NOT EXISTS (SELECT FROM doubted WHERE src = e.src)
                        AND EXISTS (SELECT FROM graph_edges
                                    WHERE src = e.src AND relation = 'holds' AND asof = $3 AND dst = $2
                                      AND weight > e.weight * $5::float8)),
                  EXISTS (SELECT FROM doubted WHERE doubt = 'possible_split')""",
        *(collection, security, since, until, NEGLIGIBLE),
    )
    return Witnesses(*rows[0])


async def filings_of(conn: Database, collection: str, filers: Sequence[UUID]) -> list[tuple[UUID, str, str]]:
    """Return the filer, the key, and the key of the copy that has the rows, of each report of holdings."""
    rows = await conn.fetch(
        """SELECT src, key_txt, coalesce(meta ->> 'copy', key_txt) FROM graph_edges e JOIN graph_nodes ON node_id = dst
           WHERE e.collection = $1 AND src = ANY($2) AND relation = 'filed' AND meta ? 'state'""",
        *(collection, filers),
    )
    return [(row[0], row[1], row[2]) for row in rows]
