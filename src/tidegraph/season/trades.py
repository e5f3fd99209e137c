"""The quarter's trades, by position, by stock and by sector."""

from typing import Literal
from uuid import UUID

from tidegraph.schema.query_data import Example
from tidegraph.schema.season import Consensus, CrowdChange, Move, SectorFlow, StockExample, WidelyHeld
from tidegraph.season.pricing import sides_and_net
from tidegraph.season.scope import ROWS, Scope, evidence_of
from tidegraph.store.ownership.season import Unpriced

# One manager is no consensus.
_AGREEING = 2


async def whole_positions(scope: Scope, flag: Literal["new", "exited"]) -> tuple[list[Move], int]:
    """Return the largest, and how many there are."""
    side = "bought" if flag == "new" else "sold"
    found = await scope.screen(
        where=[flag], group_by=["holder", "stock"], measures=[f"{side}_usd", f"shares_{side}"], limit=ROWS, totals=True
    )
    return await scope.moves(found.rows, side), int((found.totals or {})["row_count"] or 0)


async def consensus(scope: Scope, side: Literal["buyers", "sellers"]) -> list[Consensus]:
    """Rank by the managers on one side less those on the other, so that no giant makes a consensus alone."""
    found = await scope.screen(
        where=["traded"],
        group_by=["stock"],
        measures=["net_buyers", side, "traded_usd", "buyers", "sellers", "net_usd"],
        having=[f"net_buyers {'>' if side == 'buyers' else '<'} 0", f"{side} >= {_AGREEING}"],
        ascending=side == "sellers",
        limit=ROWS,
    )
    if not found.rows:
        return []
    # A row cites its largest trades, and those may be the few that went against the rest.
    way, stocks = "bought" if side == "buyers" else "sold", (UUID(row["security_id"]) for row in found.rows)
    agreeing = await scope.screen(
        securities=scope.names_of_stocks(stocks), where=[way], group_by=["stock"], measures=[f"{way}_usd"]
    )
    cited = {row["security_id"]: row for row in agreeing.rows}
    return [
        Consensus(
            **evidence_of(cited.get(row["security_id"], row)),
            security=await scope.stock_of(row),
            **{name: row[name] for name in ("buyers", "sellers", "net_usd")},
        )
        for row in found.rows
    ]


async def crowding(scope: Scope) -> tuple[list[CrowdChange], list[CrowdChange]]:
    """Return the stocks that gained most holders, and those that lost most.

    `holders_change` would lead with listings, mergers and filers' errors. Among the positions that were opened or
    closed, `net_buyers` is the same count by sure trades alone.
    """
    rose, fell = [
        await scope.screen(
            where=["new or exited"],
            group_by=["stock"],
            measures=["net_buyers", "traded_usd", "buyers", "sellers"],
            having=[f"net_buyers {sign} 0"],
            ascending=sign == "<",
            limit=ROWS,
        )
        for sign in "><"
    ]
    if not (stocks := [UUID(row["security_id"]) for row in (*rose.rows, *fell.rows)]):
        return [], []
    held = await scope.screen(securities=scope.names_of_stocks(stocks), group_by=["stock"], measures=["holders"])
    holders = {row["security_id"]: row["holders"] for row in held.rows}
    up, down = [
        [
            CrowdChange(
                **evidence_of(row),
                security=await scope.stock_of(row),
                opened=row["buyers"],
                closed=row["sellers"],
                holders=holders.get(row["security_id"], 0),
            )
            for row in found.rows
        ]
        for found in (rose, fell)
    ]
    return up, down


async def most_held(scope: Scope) -> list[WidelyHeld]:
    found = await scope.screen(where=["held"], group_by=["stock"], measures=["holders", "value_usd"], limit=ROWS)
    return [
        WidelyHeld(
            **evidence_of(row), security=await scope.stock_of(row), holders=row["holders"], value_usd=row["value_usd"]
        )
        for row in found.rows
    ]


async def sector_flows(scope: Scope, unpriced: list[Unpriced]) -> list[SectorFlow]:
    measures = ["net_usd", "bought_usd", "sold_usd"]
    rows = (await scope.screen(where=["traded"], group_by=["sector"], measures=measures)).rows
    edges = await scope.edges(key for row in rows for key in row.edge_ids)
    flows = []
    for row in sorted(rows, key=lambda row: row["sector"] is None):
        way = "bought" if (row["net_usd"] or 0) > 0 else "sold"
        example = await _example(scope, [edges[key] for key in row.edge_ids if edges[key].relation == way])
        figures = sides_and_net(row, [one for one in unpriced if one.sector == row["sector"]])
        flows.append(SectorFlow(**evidence_of(row), sector=row["sector"], example=example, **figures))
    return flows


async def _example(scope: Scope, trades: list[Example]) -> StockExample | None:
    """Return the first trade, netted with its holder's in the stock's other classes, that those do not cancel."""
    for one in trades:
        key, way = one.security.node_id, one.relation
        head = next((head for head, others in scope.stocks.items() if key == head or key in others), None)
        if head is None:
            return StockExample.model_validate(one.model_dump())
        found = await scope.screen(
            holders=[str(one.node_id)],
            securities=scope.names_of_stocks([head]),
            where=[way],
            group_by=["holder", "stock"],
            measures=[f"{way}_usd", f"shares_{way}"],
        )
        for move in await scope.moves(found.rows, way):
            netted = {name: value for name, value in move if name != "holder"}
            return StockExample(**dict(one) | netted)
    return None
