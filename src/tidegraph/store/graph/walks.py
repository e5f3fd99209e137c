"""One step outward from a set of nodes, along edges in both directions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from uuid import UUID

from tidegraph.store.database import Connection
from tidegraph.store.graph.doubts import DOUBTFUL


@dataclass(frozen=True)
class Walk:
    """Which edges may be followed. Undated edges belong to every period."""

    collection: str
    since: date
    until: date
    all_dates: bool = False
    """Only holdings and trades are held to the dates."""
    relations: Sequence[str] | None = None
    min_weight: float = 0


class WalkedEdge(NamedTuple):
    edge_id: UUID
    src: UUID
    dst: UUID
    relation: str
    asof: date | None
    weight: float
    attrs: str
    """As JSON, since most steps are never shown."""
    dollars: float | None


async def steps(
    conn: Connection, walk: Walk, frontier: Sequence[UUID], behind: Sequence[UUID], limit: int
) -> list[WalkedEdge]:
    """Return the edges at `frontier` that do not lead `behind` it: most dollars first, then greatest weight.

    A doubtful trade is not followed.
    """
    undated = "relation NOT IN ('holds', 'bought', 'sold', 'adjusted')" if walk.all_dates else "false"
    dated = f"collection = $1 AND (asof IS NULL OR asof BETWEEN $4 AND $5 OR {undated})"
    # A lateral join with OFFSET 0 reads each node's edges by index, however few nodes the statistics expect.
    rows = await conn.fetch(
        f"""SELECT edge_id, src, dst, relation, asof, weight::float8, attrs::text, dollars FROM (
                SELECT e.*, CASE WHEN jsonb_typeof(attrs -> 'valueUsd') = 'number'
                                 THEN (attrs -> 'valueUsd')::float8 END AS dollars
                FROM unnest($2::uuid[]) AS here (id), LATERAL (
                    (SELECT *, dst AS there FROM graph_edges WHERE src = here.id AND {dated} OFFSET 0)
                    UNION ALL
                    (SELECT *, src FROM graph_edges WHERE dst = here.id AND {dated} OFFSET 0)) e
                WHERE ($6::text[] IS NULL OR relation = ANY($6)) AND weight >= $7::float8
                  AND NOT (origin = 'ownership' AND relation IN ('bought', 'sold') AND {DOUBTFUL})
                  AND there NOT IN (SELECT unnest($3::uuid[]))
                  AND (relation <> 'filed' OR there = src OR (
                      SELECT coalesce(meta ->> 'asof' BETWEEN $4::date::text AND $5::date::text, true)
                      FROM graph_nodes WHERE node_id = e.dst))
                ORDER BY dollars DESC NULLS LAST, weight DESC, edge_id LIMIT $8) kept""",
        walk.collection,
        frontier,
        behind,
        walk.since,
        walk.until,
        walk.relations,
        walk.min_weight,
        limit,
    )
    return [WalkedEdge(*row) for row in rows]


async def book_values(
    conn: Connection, holders: Sequence[UUID], walk: Walk
) -> dict[tuple[UUID, date], tuple[float, float]]:
    """Return the value of each book, and of the one that it is compared with."""
    rows = await conn.fetch(
        """SELECT b.holder, b.asof, coalesce(b.gross_usd, b.value_usd, 0),
                  coalesce(earlier.gross_usd, earlier.value_usd, 0)
           FROM books b LEFT JOIN books earlier ON earlier.holder = b.holder AND earlier.asof = b.compared_with
           WHERE b.holder = ANY($1) AND b.asof BETWEEN $2 AND $3""",
        holders,
        walk.since,
        walk.until,
    )
    return {(row[0], row[1]): (row[2], row[3]) for row in rows}


async def relations(conn: Connection, collection: str) -> list[str]:
    """Return the relations in use, by skipping through the index."""
    rows = await conn.fetch(
        """WITH RECURSIVE seen (relation) AS (
               SELECT min(relation) FROM graph_edges WHERE collection = $1
               UNION ALL
               SELECT (SELECT min(relation) FROM graph_edges WHERE collection = $1 AND relation > seen.relation)
               FROM seen WHERE relation IS NOT NULL)
           SELECT relation FROM seen WHERE relation IS NOT NULL LIMIT 500""",
        collection,
    )
    return [row[0] for row in rows]
