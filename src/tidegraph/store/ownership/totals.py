"""Sums over many holders, which the database does without sending their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.communities import Partition
from tidegraph.schema.periods import quarter_end, quarter_start
from tidegraph.store.database import Connection
from tidegraph.store.graph.doubts import DOUBTFUL, SURE_TRADE
from tidegraph.store.ownership.positions import (
    COUNTED,
    ENDS_POSITION,
    HANDED_OVER,
    IN_MARKET,
    NEXT_PERIOD,
    QUARTER_OF_EDGE,
    EdgeRow,
    Market,
)

_BOOK = "LEFT JOIN books b ON b.holder = e.src AND b.asof = e.asof AND b.collection = $1"
_VALUE = "(e.attrs ->> 'valueUsd')::float8"
_SIGN = "CASE e.relation WHEN 'sold' THEN -1 ELSE 1 END"
_CHOSEN = "($6::uuid[] IS NULL OR e.dst = ANY($6))"
_QUARTER = f"{QUARTER_OF_EDGE}::text"
_PER = {"holder": "e.src", "quarter": _QUARTER, "all": "e.collection"}
# The holder of a company's bonds or warrants is no holder of the company, but is of that security taken alone.
_ALONE = {"security": "NOT meta ? 'issuerCik'", "sector": "false", "quarter": "cardinality($6::uuid[]) = 1"}
_LABELS = {
    # An issuer's share classes roll up to it.
    "security": "coalesce('issuer:' || (meta ->> 'issuerCik'), 'security:' || key_txt)",
    "sector": "meta ->> 'sector'",
    "quarter": "NULL",
}


@dataclass(frozen=True, slots=True)
class HolderFlow:
    holder: UUID
    key: str
    bought: float
    sold: float
    trades: int
    unpriced: int


@dataclass(frozen=True, slots=True)
class Tally:
    """One issuer, security, sector or quarter. Each holder counts once, as a net buyer or a net seller."""

    label: str | None
    holders: int
    buyers: int
    sellers: int
    held: float | None
    bought: float | None
    sold: float | None


async def periods(conn: Connection, collection: str) -> tuple[date, date, date] | None:
    """Return the first and last quarters with ownership data, and the last in which managers report."""
    first, last, managers = (
        await conn.fetch(
            """SELECT min(period), max(period), max(period) FILTER (WHERE holder_kind = 'manager')
               FROM books WHERE collection = $1""",
            collection,
        )
    )[0]
    # Asking only outside the books' quarters spares a scan of their edges.
    beyond = await conn.fetch(
        """SELECT min(asof), max(asof) FROM graph_edges
           WHERE collection = $1 AND relation IN ('bought', 'sold') AND (asof < $2 OR asof > $3)""",
        collection,
        quarter_start(first) if first else date.max,
        last or date.min,
    )
    traded = [quarter_end(day) for day in beyond[0] if day]
    known = [day for day in (first, last, *traded) if day]
    return (min(known), max(known), max(filter(None, [managers or last, *traded]))) if known else None


async def coverage(conn: Connection, market: Market) -> tuple[int, int, int]:
    """Count the holders with a book, those whose trades are known, and those with a quarter of unknown trades."""
    rows = await conn.fetch(
        f"""WITH b AS (
                SELECT holder, period, compared_with IS NOT NULL AS compared FROM books b
                WHERE collection = $1 AND period BETWEEN $2::date - 1 AND $3 AND {COUNTED}
                  AND ($4::uuid[] IS NULL OR holder = ANY($4)))
            SELECT count(DISTINCT b.holder) FILTER (WHERE b.period >= $2),
                   count(DISTINCT b.holder) FILTER (WHERE b.period >= $2 AND b.compared),
                   count(DISTINCT b.holder) FILTER (
                       WHERE (b.period >= $2 AND NOT b.compared)
                          OR (b.period < $3 AND later.holder IS NULL AND NOT {HANDED_OVER.format(NEXT_PERIOD)}))
            FROM b LEFT JOIN b later ON later.holder = b.holder AND later.period = {NEXT_PERIOD}""",
        *market.arguments,
    )
    return rows[0][0], rows[0][1], rows[0][2]


async def unclassified(conn: Connection, market: Market) -> float:
    """Return the dollars bought and sold in securities that have no sector."""
    found: float = await conn.fetchval(
        f"""SELECT coalesce(sum({_VALUE}), 0) FROM graph_edges e {_BOOK} JOIN graph_nodes s ON s.node_id = e.dst
            WHERE {IN_MARKET} AND {SURE_TRADE} AND {COUNTED}
              AND s.collection = $1 AND s.kind = 'security' AND NOT s.meta ? 'sector'""",
        *market.arguments,
    )
    return found


async def flows(conn: Connection, market: Market, securities: Sequence[UUID] | None) -> list[HolderFlow]:
    rows = await conn.fetch(
        f"""SELECT src, key_txt, bought, sold, trades, unpriced FROM (
                SELECT e.src,
                       coalesce(sum({_VALUE}::numeric) FILTER (WHERE e.relation = 'bought'), 0)::float8 AS bought,
                       coalesce(sum({_VALUE}::numeric) FILTER (WHERE e.relation = 'sold'), 0)::float8 AS sold,
                       count(*) AS trades, count(*) - count({_VALUE}) AS unpriced
                FROM graph_edges e {_BOOK} WHERE {IN_MARKET} AND {SURE_TRADE} AND {COUNTED} AND {_CHOSEN} GROUP BY e.src
            ) flow JOIN graph_nodes ON node_id = src""",
        *market.arguments,
        securities,
    )
    return [HolderFlow(*row) for row in rows]


async def largest(
    conn: Connection, market: Market, securities: Sequence[UUID] | None, relations: Sequence[str], each: int, per: str
) -> list[EdgeRow]:
    """Return the `each` largest edges of every relation: per holder, per quarter, or of all."""
    rows = await conn.fetch(
        f"""SELECT edge_id, src, dst, relation, asof, weight::float8, attrs FROM (
                SELECT e.*, row_number() OVER (
                    PARTITION BY e.relation, {_PER[per]}
                    ORDER BY {_VALUE} DESC NULLS LAST, e.weight DESC, e.edge_id) AS n
                FROM graph_edges e {_BOOK}
                WHERE {IN_MARKET} AND e.relation = ANY($7) AND NOT {DOUBTFUL} AND {COUNTED} AND {_CHOSEN}
            ) e WHERE n <= $8 ORDER BY {_VALUE} DESC NULLS LAST, weight DESC""",
        *market.arguments,
        securities,
        relations,
        each,
    )
    return [EdgeRow(*row) for row in rows]


async def tallies(conn: Connection, market: Market, securities: Sequence[UUID] | None, by: str) -> list[Tally]:
    """Count holders and traders by security, sector or quarter. Over a range, holders are those of its last quarter."""
    rows = await conn.fetch(
        f"""WITH s AS MATERIALIZED (
                SELECT node_id, {_LABELS[by]} AS label, {_ALONE[by]} AS alone,
                       meta @> '{{"instrument": "warrant"}}' AS warrant FROM graph_nodes s
                WHERE collection = $1 AND kind = 'security' AND ($6::uuid[] IS NULL OR node_id = ANY($6)))
            SELECT label, count(*) FILTER (WHERE holds), count(*) FILTER (WHERE coalesce(net, shares) > 0),
                   count(*) FILTER (WHERE coalesce(net, shares) < 0),
                   CASE WHEN bool_or(valued) THEN sum(held) ELSE coalesce(sum(held), 0) END::float8,
                   CASE WHEN count(net) > 0 OR count(shares) = 0 THEN sum(greatest(net, 0))::float8 END,
                   CASE WHEN count(net) > 0 OR count(shares) = 0 THEN sum(greatest(-net, 0))::float8 END
            FROM (
                SELECT {_QUARTER if by == "quarter" else "s.label"} AS label,
                       bool_or(e.relation = 'holds' AND (e.weight > 0 OR e.attrs ? 'principal')) AS valued,
                       bool_or(e.relation = 'holds' AND CASE WHEN s.alone THEN e.weight > 0 OR e.attrs ? 'principal'
                                                             ELSE e.weight > 0 AND NOT s.warrant END) AS holds,
                       sum((e.attrs -> 'valueUsd')::numeric) FILTER (WHERE e.relation = 'holds') AS held,
                       sum((e.attrs -> 'valueUsd')::numeric * {_SIGN}) FILTER (WHERE e.relation <> 'holds') AS net,
                       sum(e.weight * {_SIGN}) FILTER (WHERE e.relation <> 'holds') AS shares
                FROM graph_edges e JOIN s ON s.node_id = e.dst {_BOOK}
                WHERE {IN_MARKET} AND {COUNTED} AND {_CHOSEN} AND e.relation IN ('holds', 'bought', 'sold')
                  AND (({SURE_TRADE}) OR (e.relation = 'holds' AND e.asof >= $7))
                GROUP BY 1, e.src) one
            GROUP BY label ORDER BY label""",
        *market.arguments,
        securities,
        quarter_start(market.first if by == "quarter" else market.last),
    )
    return [Tally(*row) for row in rows]


class Volume(NamedTuple):
    day: date
    security: UUID | None
    relation: str
    shares: float
    dollars: float | None
    exited: float
    """The part of the shares that ended a position."""


async def volumes(conn: Connection, market: Market, securities: Sequence[UUID] | None) -> list[Volume]:
    """With no `securities` they are summed."""
    rows = await conn.fetch(
        f"""SELECT e.asof, CASE WHEN $6::uuid[] IS NOT NULL THEN e.dst END, e.relation, sum(e.weight)::float8,
                   sum((e.attrs -> 'valueUsd')::numeric)::float8,
                   coalesce(sum(e.weight) FILTER (WHERE e.relation = 'sold' AND {ENDS_POSITION}), 0)::float8
            FROM graph_edges e {_BOOK}
            WHERE {IN_MARKET} AND {COUNTED} AND {_CHOSEN} AND e.relation IN ('holds', 'bought', 'sold')
              AND (e.relation = 'holds' OR ({SURE_TRADE}))
            GROUP BY 1, 2, 3""",
        *market.arguments,
        securities,
    )
    return [Volume(*row) for row in rows]


async def quarters_covered(conn: Connection, market: Market) -> dict[date, bool]:
    """Return the quarters that have books, and whether any of them is compared with an earlier one."""
    rows = await conn.fetch(
        f"""SELECT period, bool_or(compared_with IS NOT NULL) FROM books b
            WHERE collection = $1 AND period BETWEEN $2 AND $3 AND ($4::uuid[] IS NULL OR holder = ANY($4))
              AND {COUNTED} GROUP BY 1""",
        *market.arguments,
    )
    return {row[0]: row[1] for row in rows}


async def changed_since(conn: Connection, collection: str, partition: Partition) -> bool:
    """Say whether a build marked the partition's period after it was stored. Only a refresh clears such marks."""
    found: bool = await conn.fetchval(
        """SELECT EXISTS (
               SELECT FROM stale_periods s, graph_partitions p
               WHERE s.collection = $1 AND s.basis = $2 AND s.period IS NOT DISTINCT FROM $3
                 AND p.partition_id = $4 AND age(s.xmin) < age(p.xmin))""",
        collection,
        partition.basis,
        partition.period,
        partition.partition_id,
    )
    return found
