"""`paths`: the strongest paths between two nodes."""

from collections.abc import Iterator
from datetime import date
from uuid import UUID

from tidegraph.graph.paths import WeightedEdge, strongest_paths
from tidegraph.queries import set_apart
from tidegraph.queries.drafts import Draft, in_cells, said
from tidegraph.queries.phrases import named, when
from tidegraph.queries.printing import Block, Table, heading
from tidegraph.queries.query import Query
from tidegraph.queries.rows import node_of
from tidegraph.queries.walking import check_relations, edge_fact, edge_of, find_walk, not_followed
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.query_data import Path, Paths
from tidegraph.store.graph import walks
from tidegraph.store.graph.walks import Walk, WalkedEdge
from tidegraph.wording import counted, listed

_PATHS, _MOST_PATHS = 5, 100
_EDGES_PER_HOP = 40_000


async def run(query: Query) -> Paths:
    start = await query.subject(query.request.node, "any")
    goal = await query.subject(query.request.target, "any")
    if set(start.node_ids) & set(goal.node_ids):
        raise InvalidInput(f"Both names mean {start.node.display_name}: a path needs two different ends.")
    walk, first, last = await find_walk(query, [start, goal])
    depth = query.request.max_depth or 4
    steps = await _between(query, walk, start.node_ids, goal.node_ids, depth)
    ids = list(
        dict.fromkeys([*start.node_ids, *goal.node_ids, *(end for step in steps for end in (step.src, step.dst))])
    )
    place = {node: n for n, node in enumerate(ids)}
    books = await walks.book_values(query.conn, list({step.src for step in steps if step.dollars is not None}), walk)
    links = [WeightedEdge(place[step.src], place[step.dst], _strength(step, books)) for step in steps]
    ends = [{place[node] for node in subject.node_ids} for subject in (start, goal)]
    routes, finished = await query.cpu(strongest_paths, links, *ends, depth, min(query.limit(_PATHS), _MOST_PATHS))
    if query.truncated or not finished:
        query.truncated = True
        query.note("The graph between them is too large to search whole. Its largest edges were searched.")
    if not routes:
        await check_relations(query)
    nodes = await query.nodes(ids[n] for route in routes for n in route.nodes)
    return Paths(
        paths=[
            Path(
                nodes=[node_of(nodes[ids[n]]) for n in route.nodes],
                edge_ids=[steps[n].edge_id for n in route.links],
                weight=route.strength,
            )
            for route in routes
        ],
        edges=[edge_of(steps[n]) for n in dict.fromkeys(n for route in routes for n in route.links)],
        max_depth=depth,
        **await set_apart.among(query, await not_followed(query, walk, [start, goal])),
        **query.header(first, last),
    )


async def _between(query: Query, walk: Walk, start: list[UUID], goal: list[UUID], depth: int) -> list[WalkedEdge]:
    """Return every edge that a path of `depth` edges could use, by growing the smaller side until the two add up."""
    frontiers, seen = [start, goal], [set(start), set(goal)]
    found: dict[UUID, WalkedEdge] = {}
    for _ in range(depth):
        side = int(len(frontiers[1]) < len(frontiers[0]))
        if not frontiers[side]:
            break
        steps = await walks.steps(query.conn, walk, frontiers[side], [], _EDGES_PER_HOP)
        query.truncated |= len(steps) == _EDGES_PER_HOP
        found.update((step.edge_id, step) for step in steps)
        reached = dict.fromkeys(end for step in steps for end in (step.src, step.dst))
        frontiers[side] = [node for node in reached if node not in seen[side]]
        seen[side].update(reached)
    return list(found.values())


def _strength(step: WalkedEdge, books: dict[tuple[UUID, date], tuple[float, float]]) -> float:
    """A position or trade is as strong as its share of the book. Any other weight w counts as w / (w + 1)."""
    if step.asof and (both := books.get((step.src, step.asof))):
        book = max(both) if step.relation == "sold" else both[0]
        return min(abs(step.dollars or 0) / book, 1) if book > 0 else 0
    return max(step.weight, 0) / (max(step.weight, 0) + 1)


async def explain(draft: Draft, data: Paths) -> None:
    start, goal = (named(node) for node in data.resolved[:2])
    period = f" {when(data)}" if data.period else ""
    if not data.paths:
        draft.write(
            said(f"No path of up to {counted(data.max_depth, 'edge')} was found from {start} to {goal}{period}")
        )
        return
    nodes = {node.node_id: node for path in data.paths for node in path.nodes}
    facts = {edge.edge_id: edge_fact(draft, edge, nodes) for edge in data.edges}
    best = data.paths[0]
    between = listed([named(node) for node in best.nodes[1:-1]])
    through = f"most strongly through {between}" if between else "directly"
    draft.write(said(f"{start} is connected to {goal}{period}, {through}"), *(facts[key] for key in best.edge_ids))
    routes = []
    for path in data.paths:
        names = [named(node) if node.kind == "security" else node.display_name for node in path.nodes]
        strength = f"{path.weight:.3g}"
        line = said(f"{' – '.join(names)}: strength {strength}", *map(facts.get, path.edge_ids))
        routes.append(in_cells(line, " – ".join(names[1:-1]) or "direct", str(len(path.edge_ids)), strength))
    if len(routes) > 1:
        draft.table("Strongest paths", ["Through", ">Edges", ">Strength"], routes)
        of_books = any("valueUsd" in edge.attrs for edge in data.edges)
        each = ": a position or a trade counts as its share of the holder's book" if of_books else ""
        draft.limits.append(f"A path's strength is the product of its edges' strengths{each}")


def show(data: Paths) -> Iterator[Block]:
    found = counted(len(data.paths), "path") if data.paths else f"No path of up to {counted(data.max_depth, 'edge')}"
    yield heading(f"{found} from {data.resolved[0].display_name} to {data.resolved[1].display_name}", data)
    edges = {edge.edge_id: edge for edge in data.edges}

    def route(path: Path) -> str:
        text = path.nodes[0].display_name
        for node, edge in zip(path.nodes[1:], (edges[key] for key in path.edge_ids), strict=True):
            text += f" –{edge.relation}→ " if edge.dst == node.node_id else f" ←{edge.relation}– "
            text += node.display_name if node.kind == "issuer" else node.ticker or node.display_name
        return text

    yield Table(None, {">Strength": lambda row: f"{row.weight:.3g}", "Path": route}, data.paths)
