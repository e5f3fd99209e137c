"""Queries about how holders stand to each other: `similar`, `coordination` and `central`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from tidegraph.communities import holders as comparisons
from tidegraph.queries.books import find_filer
from tidegraph.queries.query import Query, quarters_between
from tidegraph.queries.rows import as_holder, as_security, cited, node_of
from tidegraph.schema.periods import quarter_end
from tidegraph.schema.query_data import (
    Central,
    Coordination,
    Group,
    Match,
    Pair,
    Ranked,
    SharedHolding,
    SharedTrade,
    Similar,
)
from tidegraph.store import communities, positions
from tidegraph.store.lookup import NodeRow
from tidegraph.store.positions import TRADES
from tidegraph.wording import counted, listed

_MATCHES = 10
_PAIRS, _MOST_PAIRS = 50, 200
_SHARED_TRADES = 20
_GROUPS = 200
_CENTRAL = 20


async def similar(query: Query) -> Similar:
    subject = await query.subject(query.request.node, "holder")
    filer = await find_filer(query, subject)
    filer.last_book()
    market, limit = filer.watched, query.limit(_MATCHES)
    own = subject.node.node_id
    found = await comparisons.similar(query.conn, query.collection, own, market.last, market.holders, limit + 1)
    query.truncated, found = len(found) > limit, found[:limit]
    securities = list({shared.security_id for match in found for shared in match.shared})
    theirs = replace(filer.market, holders=tuple(match.node_id for match in found))
    edges = {(edge.src, edge.dst): edge for edge in await positions.edges(query.conn, theirs, ("holds",), securities)}
    nodes = await query.nodes([*securities, *(match.node_id for match in found)])
    matches = [
        Match(
            **as_holder(nodes[match.node_id]),
            overlap=match.overlap,
            shared_count=match.common,
            shared=[
                SharedHolding(
                    **as_security(nodes[security]),
                    **cited([edges[match.node_id, security]]),
                    weight=weight,
                    match_weight=other,
                )
                for security, weight, other in match.shared
            ],
        )
        for match in found
    ]
    coverage = await query.coverage(market, of_trades=False)
    return Similar(matches=matches, **query.header(market.last, market.last, coverage))


async def coordination(query: Query) -> Coordination:
    market = await query.market()
    periods, limit = quarters_between(market.first, market.last), min(query.limit(_PAIRS), _MOST_PAIRS)
    found = await comparisons.coordination(query.conn, query.cpu, query.collection, periods, market.holders, limit)
    query.truncated = found.significant > len(found.pairs) or len(found.groups) > _GROUPS
    members = tuple({holder for pair in found.pairs for holder in pair.holders})
    securities = list({trade.security_id for pair in found.pairs for trade in pair.shared[:_SHARED_TRADES]})
    trades = await positions.edges(query.conn, replace(market, holders=members), TRADES, securities)
    edges = {(edge.src, edge.dst, quarter_end(edge.asof)): edge for edge in trades}
    groups = found.groups[:_GROUPS]
    nodes = await query.nodes([*members, *securities, *(key for ids in groups for key in ids), *found.following_flows])
    pairs = [
        Pair(
            **_members(pair.holders, nodes),
            p_value=pair.p_value,
            q_value=pair.q_value,
            expected=pair.expected,
            shared_count=len(pair.shared),
            shared_trades=[
                SharedTrade(
                    **as_security(nodes[security]),
                    **cited([edges[holder, security, period] for holder in pair.holders]),
                    period=period,
                    direction=direction,
                )
                for security, period, direction in pair.shared[:_SHARED_TRADES]
            ],
        )
        for pair in found.pairs
    ]
    query.note(
        "Moving together is no proof of collusion: related firms, shared research and the same news all lead to "
        "the same trades."
    )
    if flowing := sorted(nodes[holder].name for holder in found.following_flows):
        query.note(
            f"Trades that only follow money coming in or going out are discounted for "
            f"{counted(len(flowing), 'manager')}: {listed(flowing, 3)}."
        )
    return Coordination(
        pairs=pairs,
        groups=[Group(**_members(ids, nodes)) for ids in groups],
        pairs_found=found.significant,
        pairs_tested=found.compared,
        **query.header(market.first, market.last, await query.coverage(market)),
    )


def _members(ids: Sequence[UUID], nodes: dict[UUID, NodeRow]) -> dict[str, Any]:
    return {"ciks": [nodes[key].key for key in ids], "names": [nodes[key].name for key in ids], "node_ids": list(ids)}


async def central(query: Query) -> Central:
    request, limit = query.request, query.limit(_CENTRAL)
    scope = (request.basis, request.period)
    community = None
    if request.community:
        partition, community = await communities.find_community(query.conn, query.collection, request.community, *scope)
    else:
        partition = await communities.find_partition(query.conn, query.collection, *scope)
    members = await communities.central(query.conn, partition, community and community.community_id, limit + 1)
    query.truncated = len(members) > limit
    nodes = await query.nodes(member.node_id for member in members)
    return Central(
        basis=partition.basis,
        community=community and community.title,
        members=community.size if community else partition.members,
        nodes=[
            Ranked(
                **dict(node_of(nodes[member.node_id])),
                pagerank=member.pagerank,
                community_id=next(iter(member.community_ids), None),
            )
            for member in members[:limit]
        ],
        **query.header(partition.period, partition.period),
    )
