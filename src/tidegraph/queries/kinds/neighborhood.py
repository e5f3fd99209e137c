"""`neighborhood`: the subgraph around a node."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from uuid import UUID

from tidegraph.evidence.briefs import Statement
from tidegraph.queries import set_apart
from tidegraph.queries.drafts import READ, Draft, in_cells, said
from tidegraph.queries.phrases import named, when
from tidegraph.queries.printing import Block, Columns, Remark, Table, heading, usd
from tidegraph.queries.query import Query
from tidegraph.queries.rows import node_of
from tidegraph.queries.walking import check_relations, edge_fact, edge_of, find_walk, not_followed, relation_in_words
from tidegraph.schema.query_data import (
    Edge,
    Neighbor,
    Neighborhood,
    Node,
)
from tidegraph.store.graph import walks
from tidegraph.wording import counted, dollars, listed, number

_NODES = 200
_EDGES_PER_NODE = 10
_EDGES_SHOWN = 30
_UNWEIGHTED = ("filed", "issued", "manages", "rebalanced")


async def run(query: Query) -> Neighborhood:
    """Walk outward hop by hop. When there is no room for a whole hop, the nodes on its heaviest edges are kept."""
    subject = await query.subject(query.request.node, "any")
    walk, first, last = await find_walk(query, [subject])
    limit = query.limit(_NODES)
    room = min(limit * _EDGES_PER_NODE, 2 * query.most_rows)
    hops = {node.bytes: 0 for node in subject.node_ids[:limit]}
    edges: dict[bytes, None] = {}
    for hop in range(1, (query.request.hops or 2) + 1):
        frontier = [node for node, distance in hops.items() if distance == hop - 1]
        if not frontier or query.truncated:
            break
        behind = [node for node, distance in hops.items() if distance == hop - 2]
        for _, _, edge, end in await query.links(query.conn, walk, frontier, behind, 2 * room + 1):
            if edge not in edges and (len(edges) == room or (len(hops) == limit and end not in hops)):
                query.truncated = True
            else:
                hops.setdefault(end, hop)
                edges[edge] = None
        if query.truncated:
            query.note(
                f"Cut at {counted(len(hops), 'node')}, in hop {hop}: those on the largest edges are kept. "
                "Raise the limit, or narrow it to some relations or to a least weight."
            )
    if not edges:
        await check_relations(query)
    reached = {UUID(bytes=node): hop for node, hop in hops.items()}
    nodes = await query.nodes(reached)
    return Neighborhood(
        nodes=[Neighbor(**dict(node_of(nodes[node])), hop=hop) for node, hop in reached.items() if node in nodes],
        edges=[edge_of(step) for step in await walks.by_ids(query.conn, walk, list(edges))],
        **await set_apart.among(query, await not_followed(query, walk, [subject])),
        **query.header(first, last),
    )


async def explain(draft: Draft, data: Neighborhood) -> None:
    nodes: dict[UUID, Node] = {node.node_id: node for node in data.nodes}
    around = [node for node in data.nodes if node.hop]
    name, period = named(data.resolved[0]), f" {when(data)}" if data.period else ""
    if not data.edges:
        draft.write(said(f"{name} has no such edges{period}"))
        return
    facts = [_row(draft, edge, nodes) for edge in data.edges[:READ]]
    hops, more = max(node.hop for node in data.nodes), "at least " if data.truncated else ""
    direct = _by_kind([node for node in around if node.hop == 1])
    if hops > 1:
        lead = f"{name} is linked directly to {direct}{period}, and within {hops} hops to {more}{_by_kind(around)}"
    else:
        lead = f"{name} is linked directly to {more + direct if direct else 'no other node'}{period}"
    draft.write(said(lead, facts[0]))
    of_shares = all(nodes[edge.dst].kind == "security" for edge in data.edges[: draft.shown])
    columns = ["From", "Relation", "To", ">Shares" if of_shares else ">Weight", ">Value", "As of"]
    draft.table("Largest edges, nearest first", columns, facts, len(data.edges))


def _by_kind(nodes: Sequence[Node]) -> str:
    kinds = Counter(node.kind.replace("_", " ").replace("etf", "ETF") for node in nodes).most_common()
    return listed([counted(count, kind, f"{kind[:-1]}ies" if kind[-1] == "y" else None) for kind, count in kinds])


def _row(draft: Draft, edge: Edge, nodes: Mapping[UUID, Node]) -> Statement:
    value, target = edge.attrs.get("valueUsd"), nodes[edge.dst]
    return in_cells(
        edge_fact(draft, edge, nodes),
        nodes[edge.src].display_name,
        relation_in_words(edge),
        target.ticker or target.display_name,
        "" if edge.relation in _UNWEIGHTED else number(edge.weight),
        dollars(value, short=True) if value else "",
        str(edge.asof or ""),
    )


def show(data: Neighborhood) -> Iterator[Block]:
    size = f"{counted(len(data.nodes), 'node')} and {counted(len(data.edges), 'edge')}"
    yield heading(f"{size} around {data.resolved[0].display_name}", data)
    names = {node.node_id: node.display_name for node in data.nodes}
    columns: Columns = {
        "From": lambda row: names[row.src],
        "Relation": lambda row: relation_in_words(row) if row.relation == "adjusted" else row.relation,
        "To": lambda row: names[row.dst],
        ">Weight": lambda row: number(row.weight),
        ">Value": lambda row: usd(row.attrs["valueUsd"]) if "valueUsd" in row.attrs else None,
        "As of": lambda row: row.asof,
    }
    yield Table(None, columns, data.edges[:_EDGES_SHOWN])
    if len(data.edges) > _EDGES_SHOWN:
        yield Remark(f"These are the {_EDGES_SHOWN} nearest and largest edges. --json and --export give the rest.")
