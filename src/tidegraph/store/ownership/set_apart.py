"""Reading what no total counts: doubtful trades, and shares first reported in the quarter of their listing."""

from dataclasses import dataclass
from uuid import UUID

from tidegraph.store.database import Database
from tidegraph.store.graph.doubts import DOUBTFUL, FIRST_REPORT
from tidegraph.store.ownership.positions import COUNTED, EDGE, IN_MARKET, EdgeRow, Market

Ids = tuple[UUID, ...]


@dataclass(frozen=True)
class Largest:
    edges: list[EdgeRow]
    count: int
    """Of all, not only of `edges`."""


@dataclass(frozen=True)
class FoundApart:
    doubtful: Largest
    first_reported: Largest


async def read(
    db: Database, market: Market, securities: Ids | None, most: int, funds: Ids = (), excluded: Ids = ()
) -> FoundApart:
    """Return the `most` largest of each. `funds` count like managers; `excluded` are holders or securities."""
    # A statement for each way of choosing, so that each has the plan that suits it.
    chosen = "e.dst = ANY($6)" if securities is not None else "$6::uuid[] IS NULL"
    chosen += " AND e.src = ANY($4)" * (market.holders is not None)
    rows = await db.fetch(
        f"""SELECT {EDGE}, e.count FROM (
                SELECT e.*, count(*) OVER kind AS count, row_number() OVER (
                    kind ORDER BY e.attrs -> 'valueUsd' DESC NULLS LAST, e.weight DESC, e.edge_id) AS place
                FROM graph_edges e LEFT JOIN books b ON b.holder = e.src AND b.asof = e.asof AND b.collection = $1
                WHERE {IN_MARKET} AND {chosen} AND e.relation IN ('bought', 'sold', 'adjusted')
                  AND e.origin NOT IN ('edge_list', 'documents')
                  AND CASE e.relation WHEN 'adjusted' THEN {FIRST_REPORT} ELSE {DOUBTFUL} END
                  AND ({COUNTED} OR e.src = ANY($8))
                  AND e.src NOT IN (SELECT unnest($9::uuid[])) AND e.dst NOT IN (SELECT unnest($9::uuid[]))
                WINDOW kind AS (PARTITION BY e.relation = 'adjusted')
            ) e WHERE place <= $7 ORDER BY place""",
        *(*market.arguments, securities, most, funds, excluded),
    )

    def largest(first_reported: bool) -> Largest:
        own = [tuple(row) for row in rows if (row["relation"] == "adjusted") == first_reported]
        return Largest([EdgeRow(*row[:-1]) for row in own], own[0][-1] if own else 0)

    return FoundApart(largest(False), largest(True))
