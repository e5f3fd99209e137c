"""Reading communities, their members and their reports."""

from collections.abc import Sequence
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.schema.communities import Basis, Community, CommunityGraph, Link, Member, Partition, PlacedMember
from tidegraph.schema.errors import Ambiguous, NotFound
from tidegraph.schema.periods import quarter_label
from tidegraph.store.database import Database

_COMMUNITY = """
    SELECT community_id, basis, period_end AS period, method, level, number, parent_id, lineage_id, size, is_leaf,
           title, meta AS profile, report
    FROM graph_communities c
"""


async def _select(db: Database, condition: str, *args: Any) -> list[Community]:
    rows = await db.fetch(f"{_COMMUNITY} WHERE {condition} ORDER BY period_end, number", *args)
    return [Community.model_validate(dict(row)) for row in rows]


async def partitions(db: Database, collection: str) -> list[Partition]:
    """Every basis and period that has been detected: holdings, trades, then entities, each latest first.

    Empty partitions come last. So, within a basis, do quarters that no manager has filed for: funds report sooner.
    """
    rows = await db.fetch(
        """SELECT *, period_end AS period FROM graph_partitions p WHERE collection = $1
           ORDER BY communities = 0, array_position(ARRAY['holdings', 'trades', 'entities'], basis),
                    NOT EXISTS (SELECT FROM books
                                WHERE collection = $1 AND period = p.period_end AND holder_kind = 'manager'),
                    period_end DESC""",
        collection,
    )
    return [Partition.model_validate(dict(row)) for row in rows]


async def find_partition(
    db: Database, collection: str, basis: Basis | None = None, period: date | None = None
) -> Partition:
    """Return the first of `partitions` that fits, or raise NotFound with what there is and what to do."""
    stored = await partitions(db, collection)
    for partition in stored:
        if basis in (None, partition.basis) and period in (None, partition.period):
            return partition
    wanted = (f" by {basis}" if basis else "") + (f" for {quarter_label(period)}" if period else "")
    there = ", ".join(f"{p.basis} {quarter_label(p.period) if p.period else ''}".strip() for p in stored[:16])
    raise NotFound(
        f"Collection {collection!r} has no communities{wanted}. Run `tidegraph detect` (communityDetect) first."
        + (f" It has: {there}." if there else "")
    )


async def list_communities(
    db: Database, partition: Partition, level: int | None = None, within: UUID | None = None
) -> list[Community]:
    """Return a partition's communities, by level and then by size.

    With `level`, only that level and the shallower leaves, which together hold each member once. With `within`, only
    that community and its descendants; it is returned itself if it lies at or below `level`.
    """
    return await _select(
        db,
        """partition_id = $1
           AND ($2::int IS NULL OR level = $2 OR (level < $2 AND is_leaf) OR (level > $2 AND community_id = $3))
           AND ($3::uuid IS NULL OR community_id IN (
               WITH RECURSIVE tree(id) AS (
                   SELECT $3::uuid UNION
                   SELECT k.community_id FROM graph_communities k JOIN tree ON k.parent_id = tree.id)
               SELECT id FROM tree))""",
        partition.partition_id,
        level,
        within,
    )


async def get_communities(db: Database, collection: str, ids: Sequence[UUID]) -> list[Community]:
    return await _select(db, "collection = $1 AND community_id = ANY($2)", collection, ids)


async def children_of(db: Database, ids: Sequence[UUID]) -> list[Community]:
    return await _select(db, "parent_id = ANY($1)", ids)


async def communities_of(
    db: Database, partition: Partition, nodes: Sequence[UUID], level: int | None = None
) -> list[tuple[Community, int]]:
    """Return the communities that hold any of `nodes`, each with how many, most first. `level` is as in the listing."""
    rows = await db.fetch(
        """SELECT community_id, count(*) FROM graph_community_members
           WHERE node_id = ANY($2) AND partition_id = $1 GROUP BY 1""",
        partition.partition_id,
        nodes,
    )
    held = {row[0]: row[1] for row in rows}
    found = await _select(
        db, "community_id = ANY($1) AND ($2::int IS NULL OR level = $2 OR (level < $2 AND is_leaf))", list(held), level
    )
    return sorted(((community, held[community.community_id]) for community in found), key=lambda pair: -pair[1])


async def holding(db: Database, collection: str, node: UUID, basis: Basis) -> list[Community]:
    """Return the communities of a basis that hold a node, each before those within it."""
    member = "community_id IN (SELECT community_id FROM graph_community_members WHERE node_id = $3)"
    found = await _select(db, f"collection = $1 AND basis = $2 AND {member}", collection, basis, node)
    return sorted(found, key=lambda community: community.level)


async def find_community(
    db: Database, collection: str, reference: str, basis: Basis | None = None, period: date | None = None
) -> tuple[Partition, Community]:
    """Resolve a community's id (in any partition), or its number, lineage id or part of its title."""
    wanted = reference.strip().removeprefix("#").lower()
    for community in await _select(db, "collection = $1 AND community_id::text = $2", collection, wanted):
        return await find_partition(db, collection, community.basis, community.period), community
    partition = await find_partition(db, collection, basis, period)
    for test in ("$2 IN (number::text, lineage_id::text)", "lower(title) = $2", "strpos(lower(title), $2) > 0"):
        found = await _select(db, f"partition_id = $1 AND {test}", partition.partition_id, wanted)
        if len(found) == 1:
            return partition, found[0]
        if found:
            listed = "; ".join(f"{community.number} ({community.title})" for community in found[:8])
            raise Ambiguous(f"{reference!r} fits {len(found)} communities. Give a number: {listed}.")
        if wanted.isdigit():
            break
    raise NotFound(f"No community {reference[:80]!r} in collection {collection!r}. `tidegraph communities` lists them.")


async def lineage_history(db: Database, collection: str, lineage_id: UUID) -> list[Community]:
    """Return one community quarter by quarter, oldest first."""
    return await _select(db, "collection = $1 AND lineage_id = $2", collection, lineage_id)


async def central(
    db: Database, partition: Partition, community_id: UUID | None = None, limit: int | None = None, offset: int = 0
) -> list[PlacedMember]:
    """Return the members of a community, or of the whole partition, by PageRank."""
    rows = await db.fetch(
        """SELECT top.*, n.kind, n.key_txt AS key, n.name,
                  ARRAY(SELECT community_id FROM graph_community_members m
                        WHERE m.node_id = top.node_id AND m.partition_id = $1 ORDER BY level) AS community_ids
           FROM (SELECT node_id, pagerank FROM graph_community_members
                 WHERE community_id = ANY(ARRAY(
                     SELECT community_id FROM graph_communities
                     WHERE partition_id = $1 AND coalesce(community_id = $2, level = 0)))
                 ORDER BY pagerank DESC, node_id LIMIT $3 OFFSET $4) top
           JOIN graph_nodes n USING (node_id)
           ORDER BY pagerank DESC, n.key_txt""",
        partition.partition_id,
        community_id,
        limit,
        offset,
    )
    return [PlacedMember.model_validate(dict(row)) for row in rows]


async def member_ids(db: Database, ids: Sequence[UUID]) -> dict[UUID, list[UUID]]:
    """Return every member of each of these communities."""
    rows = await db.fetch(
        """SELECT community_id, array_agg(node_id ORDER BY node_id) FROM graph_community_members
           WHERE community_id = ANY($1) GROUP BY 1""",
        ids,
    )
    return {row[0]: row[1] for row in rows}


async def _links(db: Database, collection: str, partition: Partition, members: Sequence[Member]) -> list[Link]:
    entities = partition.basis == "entities"
    table = "graph_edges WHERE collection" if entities else "graph_similarities WHERE partition_id"
    rows = await db.fetch(
        f"""SELECT least(src, dst) AS src, greatest(src, dst) AS dst, sum(weight)::float8 AS weight
            FROM {table} = $1 AND src = ANY($2) AND dst IN (SELECT unnest($2::uuid[])) AND src <> dst
            GROUP BY 1, 2 ORDER BY 1, 2""",
        collection if entities else partition.partition_id,
        [member.node_id for member in members],
    )
    return [Link.model_validate(dict(row)) for row in rows]


async def community_graph(
    db: Database,
    collection: str,
    period: date | None = None,
    basis: Basis | None = None,
    max_nodes: int = 300,
    within: UUID | None = None,
) -> CommunityGraph:
    """Return the most central members of a partition or of one community, with their communities and links."""
    partition = await find_partition(db, collection, basis, period)
    found = await central(db, partition, within, max_nodes + 1)
    members = found[:max_nodes]
    shown = list({community_id for member in members for community_id in member.community_ids})
    return CommunityGraph(
        partition=partition,
        communities=await get_communities(db, collection, shown),
        members=members,
        links=await _links(db, collection, partition, members),
        truncated=len(found) > max_nodes,
    )
