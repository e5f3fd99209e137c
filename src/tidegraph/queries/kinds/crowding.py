"""`crowding`: securities or sectors by their holders, buyers and sellers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal
from uuid import UUID

from tidegraph.queries import set_apart
from tidegraph.queries.baskets import Basket, find_basket
from tidegraph.queries.printing import COUNTS, NET, Block, Columns, Table, heading, usd
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, example, optional
from tidegraph.queries.sectors import match_sector, scheme
from tidegraph.schema.query_data import Crowd, Crowding, Example
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import totals
from tidegraph.store.ownership.positions import TRADES, Market
from tidegraph.store.ownership.totals import Tally

_ROWS = 200
_LEADERS = 10
_WITH_EXAMPLES = 10


def _net(tally: Tally) -> float:
    return (tally.bought or 0) - (tally.sold or 0)


_ORDERS: dict[str, Callable[[Tally], tuple[float, float]]] = {
    "holders": lambda one: (-one.holders, -(one.held or 0)),
    "buyers": lambda one: (-one.buyers, -_net(one)),
    "sellers": lambda one: (-one.sellers, _net(one)),
    "net_usd": lambda one: (-_net(one), -one.buyers),
}


async def run(query: Query) -> Crowding:
    request, by = query.request, query.request.by or "security"
    basket = await find_basket(query, request.sector, None)
    market = await query.market()
    labels = await query.sector_labels()
    if by == "sector" and not labels:
        match_sector("all", labels)
    tallies = [one for one in await query.remembered(totals.tallies, market, basket.securities, by) if one.label]
    ranked = {name: sorted(tallies, key=order) for name, order in _ORDERS.items()}
    measure: Literal["holders", "buyers", "sellers"]
    measure = "holders" if request.side is None else "buyers" if request.side == "buying" else "sellers"
    lists = {f"by_{name}": rows[:_LEADERS] for name, rows in ranked.items()}
    lists["by_net_sales"] = ranked["net_usd"][::-1][:_LEADERS]
    lists["rows"] = query.page(ranked[measure], _ROWS)
    leading = [*lists["rows"][:_WITH_EXAMPLES], *(rows[0] for rows in lists.values() if rows)]
    crowds = await _crowds(query, market, basket, {one for rows in lists.values() for one in rows}, set(leading))
    apart = await set_apart.in_market(query, market, basket.securities)
    by_sector = by == "sector" or basket.is_sector
    unclassified = amount(await query.remembered(totals.unclassified, market)) if by_sector else None
    return Crowding(
        by=by,
        ranked_by=measure,
        sector=basket.title,
        sector_scheme=scheme(labels) if by_sector else None,
        **{name: [crowds[one] for one in rows] for name, rows in lists.items()},
        **apart,
        **query.header(market.first, market.last, await query.coverage(market, unclassified=unclassified)),
    )


async def _crowds(
    query: Query, market: Market, basket: Basket, tallies: set[Tally], leading: set[Tally]
) -> dict[Tally, Crowd]:
    by_sector = query.request.by == "sector"
    keys = [] if by_sector else [str(one.label).partition(":")[2] for one in tallies]
    nodes = {
        node.handle: node for node in await lookup.by_keys(query.conn, query.collection, keys, ("issuer", "security"))
    }
    classes: dict[str, list[NodeRow]] = {handle: [node] for handle, node in nodes.items() if node.kind == "security"}
    for issuer, security in await lookup.issued(
        query.conn, query.collection, [node.node_id for node in nodes.values()]
    ):
        classes.setdefault(issuer.handle, []).append(security)
    crowds = {}
    for tally in tallies:
        label = str(tally.label)
        node, own = nodes.get(label), classes.get(label, [])
        examples: list[Example] = []
        if tally in leading:
            members = [security.node_id for security in own]
            if by_sector:
                members = await query.remembered(lookup.securities_in, query.collection, "sector", (label,))
            chosen = set(members).intersection(basket.securities or members)
            examples = await _examples(query, market, tuple(sorted(chosen)))
        crowds[tally] = Crowd(
            name=node.name if node else label,
            display_name=node.display_name if node else label,
            node_id=node and node.node_id,
            cusip=next((one.key for one in own if node and one.ticker == node.ticker), own[0].key if own else None),
            ticker=node and node.ticker,
            tickers=list(dict.fromkeys(one.ticker for one in own if one.ticker)),
            cusips=sorted(one.key for one in own),
            holders=tally.holders,
            buyers=tally.buyers,
            sellers=tally.sellers,
            held_usd=optional(tally.held),
            bought_usd=optional(tally.bought),
            sold_usd=optional(tally.sold),
            net_usd=None if tally.bought is None else amount(_net(tally)),
            largest=examples,
        )
    return crowds


async def _examples(query: Query, market: Market, securities: tuple[UUID, ...]) -> list[Example]:
    edges = await totals.largest(query.conn, market, securities, TRADES, 1, "all")
    edges += await totals.largest(query.conn, replace(market, first=market.last), securities, ("holds",), 1, "all")
    nodes = await query.nodes(key for edge in edges for key in (edge.src, edge.dst))
    return [example(edge, nodes[edge.src], nodes[edge.dst]) for edge in edges]


def show(data: Crowding) -> Iterator[Block]:
    yield heading(f"{data.sector or 'All securities'}, by number of {data.ranked_by}", data)
    columns: Columns = {data.by.capitalize(): lambda row: row.display_name}
    columns["Ticker"] = lambda row: ", ".join(row.tickers) or row.ticker
    columns |= COUNTS
    columns |= {">Held": lambda row: usd(row.held_usd)} | NET
    yield Table(None, columns, data.rows)
    if data.by == "security" and data.ranked_by != "holders":
        rows = data.by_net_usd if data.ranked_by == "buyers" else data.by_net_sales
        yield Table("By net dollars", columns, rows[: len(data.rows)])
