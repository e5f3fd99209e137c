"""`central`: managers or entities by PageRank."""

from collections.abc import Callable, Iterator
from math import isclose
from typing import TYPE_CHECKING
from uuid import UUID

from tidegraph.queries import set_apart
from tidegraph.queries.drafts import READ, Draft, in_cells, said
from tidegraph.queries.phrases import when
from tidegraph.queries.printing import Block, Table, heading
from tidegraph.queries.query import Query
from tidegraph.queries.rows import node_of
from tidegraph.schema.communities import Scope
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.query_data import (
    Central,
    Ranked,
)
from tidegraph.schema.validation import validated
from tidegraph.store.communities import hierarchy
from tidegraph.store.ownership import totals
from tidegraph.store.ownership.positions import Market
from tidegraph.wording import counted, listed

if TYPE_CHECKING:
    from tidegraph.communities.subjects import EntityNetwork, HolderNetwork

_CENTRAL = 20


async def run(query: Query) -> Central:
    """Read the ranks that detection stored. With none for this state of the graph, compute them."""
    from tidegraph.communities import detection  # It loads igraph, which `show` does without.

    request, limit = query.request, query.limit(_CENTRAL)
    scope = validated(Scope, request.model_dump(include=set(Scope.model_fields)))
    community, communities_of = None, {}
    if request.community:
        if request.known_on:
            raise InvalidInput("Communities rest on every filing loaded, so they can't be known on a past date.")
        partition, community = await hierarchy.find_community(
            query.conn, query.collection, request.community, scope.basis, scope.period
        )
        basis, period, stored = partition.basis, partition.period, [partition]
    else:
        basis, period = await detection.resolve_scope(query.conn, scope)
        known = [] if request.known_on else await hierarchy.partitions(query.conn, query.collection)
        stored = [one for one in known if (one.basis, one.period) == (basis, period)]
        if stored and await totals.changed_since(query.conn, query.collection, stored[0]):
            stored = []
    if stored:
        within = community.community_id if community else None
        members = await hierarchy.central(query.conn, stored[0], within, limit)
        count, ranks = community.size if community else stored[0].members, [(m.node_id, m.pagerank) for m in members]
        communities_of = {member.node_id: next(iter(member.community_ids), None) for member in members}
    else:
        subject = await detection.read_subject(query.conn, query.collection, basis, period)
        count, ranks = await query.cpu(_ranked, subject, limit)
    query.truncated = count > len(ranks)
    nodes = await query.nodes(key for key, _ in ranks)
    apart = {}
    if basis == "trades" and period:
        holders = tuple(key for key, _ in ranks) if community else None
        apart = await set_apart.in_market(query, Market(query.collection, period, period, holders))
    return Central(
        basis=basis,
        community=community and community.title,
        members=count,
        nodes=[
            Ranked(**dict(node_of(nodes[key])), pagerank=rank, community_id=communities_of.get(key))
            for key, rank in ranks
        ],
        **apart,
        **query.header(period, period),
    )


def _ranked(read: Callable[[], "EntityNetwork | HolderNetwork"], limit: int) -> tuple[int, list[tuple[UUID, float]]]:
    subject = read()
    if not len(subject.nodes):
        return 0, []
    ranks = subject.network.pagerank()
    return len(ranks), [(subject.nodes.uuid(n), float(ranks[n])) for n in (-ranks).argsort(kind="stable")[:limit]]


async def explain(draft: Draft, data: Central) -> None:
    facts = []
    for row in data.nodes[:READ]:
        rank = f"{row.pagerank:.4g}"
        facts.append(in_cells(draft.node(f"{row.name}: PageRank {rank}", row.node_id, row.name), row.name, rank))
    within = f"the community “{data.community}”" if data.community else "the graph"
    if not facts:
        draft.write(said(f"{within} has no members"))
        return
    linked = (
        "the entities' relationships"
        if data.basis == "entities"
        else f"links between managers with similar {data.basis}"
    )
    best, period = data.nodes[0], f" {when(data)}" if data.period else ""
    level = [row.name for row in data.nodes if isclose(row.pagerank, best.pagerank)]
    lead = f"{listed(level, 3)} {'are equally' if level[1:] else 'is'} the most central"
    draft.write(said(f"{lead} of the {counted(data.members, 'member')} of {within}{period}", facts[0]))
    draft.table("Most central", ["Name", ">PageRank"], facts, data.members)
    draft.limits.append(f"This is PageRank over {linked}: it measures position, not size")


def show(data: Central) -> Iterator[Block]:
    yield heading(f"The most central of {counted(data.members, 'member')} of {data.community or 'the graph'}", data)
    yield Table(None, {"Name": lambda row: row.name, ">PageRank": lambda row: f"{row.pagerank:.4g}"}, data.nodes)
