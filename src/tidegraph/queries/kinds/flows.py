"""`flows`: holders by the net dollars that they traded."""

from collections.abc import Iterator
from dataclasses import replace
from math import fsum
from uuid import UUID

from tidegraph.queries import set_apart
from tidegraph.queries.baskets import Basket, find_basket
from tidegraph.queries.netting import grouped
from tidegraph.queries.printing import HOLDER, NET, SIDES, Block, Columns, Table, heading, usd
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, example
from tidegraph.queries.sectors import find_sectors, scheme
from tidegraph.schema.query_data import Flow, Flows
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import totals
from tidegraph.store.ownership.positions import TRADES, EdgeRow
from tidegraph.store.ownership.totals import HolderFlow
from tidegraph.wording import counted, listed

_ROWS = 200
_LEGS = 3


async def run(query: Query) -> Flows:
    request = query.request
    basket = await find_basket(query, request.sector, request.nodes)
    source = await _source(query)
    market = await query.market()
    found = await query.remembered(totals.flows, market, basket.securities)
    left = {}
    if source:
        sold = await query.remembered(totals.flows, market, source.securities)
        left = {one.holder: one for one in sold if one.sold > one.bought}
        found = [one for one in found if one.holder in left]
    sign = -1 if request.side == "selling" else 1
    shown = query.page(sorted(found, key=lambda one: (sign * (one.sold - one.bought), one.key)), _ROWS)
    listed_market = replace(market, holders=tuple(one.holder for one in shown))
    edges = await totals.largest(query.conn, listed_market, basket.securities, TRADES, _LEGS, "holder")
    legs = grouped(edges, lambda edge: (edge.src, edge.relation))
    nodes = await query.nodes([*(one.holder for one in shown), *(edge.dst for edge in edges)])
    if unpriced := sum(one.unpriced for one in found):
        query.note(f"Dollar totals leave out {counted(unpriced, 'trade')} with no known price.")
    both = basket.securities
    if source:
        both = (*both, *source.securities) if both is not None and source.securities is not None else None
    apart = await set_apart.in_market(query, market, both)
    by_sector = basket.is_sector or bool(source and source.is_sector)
    unclassified = amount(await query.remembered(totals.unclassified, market)) if by_sector else None
    priced = not found or any(one.unpriced < one.trades for one in found)
    bought, sold_usd = fsum(one.bought for one in found), fsum(one.sold for one in found)
    return Flows(
        sector=basket.title if basket.is_sector else None,
        sector_scheme=scheme(await query.sector_labels()) if by_sector else None,
        of=basket.title,
        out_of=source and source.title,
        side="selling" if sign < 0 else "buying",
        holders=[_flow(one, left.get(one.holder), legs, nodes) for one in shown],
        net_buyers=sum(one.bought > one.sold for one in found),
        net_sellers=sum(one.bought < one.sold for one in found),
        bought_usd=amount(bought) if priced else None,
        sold_usd=amount(sold_usd) if priced else None,
        net_usd=amount(bought - sold_usd) if priced else None,
        **apart,
        **query.header(market.first, market.last, await query.coverage(market, unclassified=unclassified)),
    )


async def _source(query: Query) -> Basket | None:
    if not (names := query.request.out_of):
        return None
    if [match[0] for match in find_sectors(names[0], await query.sector_labels())] == names:
        return await find_basket(query, names[0], None)
    return await find_basket(query, None, names)


def _flow(
    flow: HolderFlow, source: HolderFlow | None, legs: dict[tuple[UUID, str], list[EdgeRow]], nodes: dict[UUID, NodeRow]
) -> Flow:
    holder, priced = nodes[flow.holder], flow.unpriced < flow.trades
    own = legs.get((flow.holder, "bought" if flow.bought >= flow.sold else "sold"), [])
    return Flow(
        node_id=holder.node_id,
        kind=holder.kind,
        cik=holder.key,
        name=holder.name,
        net_usd=amount(flow.bought - flow.sold) if priced else None,
        bought_usd=amount(flow.bought) if priced else None,
        sold_usd=amount(flow.sold) if priced else None,
        out_of_usd=amount(source.bought - source.sold) if source else None,
        trades=flow.trades,
        largest=[example(edge, holder, nodes[edge.dst]) for edge in own],
    )


def show(data: Flows) -> Iterator[Block]:
    sides = f"{counted(data.net_buyers, 'net buyer')} and {counted(data.net_sellers, 'net seller')}"
    named = [one.display_name for one in data.resolved if one.kind in ("issuer", "security")]
    of = listed(named, 5) if named and not (data.sector or data.out_of) else data.of or "All securities"
    yield heading(f"{of}: {sides}, {usd(data.net_usd, signed=True)} net", data)
    more: Columns = {
        f">Net in {data.out_of}": lambda row: row.out_of_usd and usd(row.out_of_usd),
        "Mostly": lambda row: ", ".join(leg.security.ticker or leg.security.display_name for leg in row.largest),
    }
    yield Table(None, HOLDER | NET | SIDES | more, data.holders)
