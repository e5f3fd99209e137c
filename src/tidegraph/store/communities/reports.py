"""Writing community reports, and reading the nodes, edges and passages that they rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from asyncpg import Record

from tidegraph.schema.communities import TEMPLATE, Partition, Report
from tidegraph.schema.periods import quarter_start
from tidegraph.store.database import Database
from tidegraph.store.graph.doubts import DOUBTFUL
from tidegraph.store.provenance import CITED_AS


@dataclass(frozen=True)
class NodeFacts:
    node_id: UUID
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class EdgeFacts:
    edge_id: UUID
    relation: str
    asof: date | None
    weight: float
    attrs: dict[str, Any]
    source: str
    source_cik: str | None
    target: str
    cusip: str | None


async def report_keys(db: Database, partition: Partition, level: int) -> list[Record]:
    """Return the id, size and `report_key` of each community of a level."""
    return await db.fetch(
        """SELECT community_id, size, report_key FROM graph_communities
           WHERE partition_id = $1 AND level = $2 ORDER BY number""",
        partition.partition_id,
        level,
    )


async def largest_at(db: Database, partition: Partition, level: int, within: UUID | None, limit: int) -> list[UUID]:
    """Return the ids of the first communities that `list_communities` gives, without reading a report."""
    rows = await db.fetch(
        """WITH RECURSIVE tree(id) AS (
               SELECT $3::uuid UNION SELECT community_id FROM graph_communities JOIN tree ON parent_id = tree.id)
           SELECT community_id FROM graph_communities
           WHERE partition_id = $1 AND (level = $2 OR (level < $2 AND is_leaf) OR (level > $2 AND community_id = $3))
             AND ($3 IS NULL OR community_id IN (TABLE tree))
           ORDER BY number LIMIT $4""",
        *(partition.partition_id, level, within, limit),
    )
    return [row[0] for row in rows]


async def put_reports(db: Database, reports: Sequence[tuple[UUID, str | None, Report]]) -> None:
    """Store each report with the key of its evidence, unless one for that key is there and is no older template."""
    await db.execute(
        """UPDATE graph_communities c
           SET report = new.report::jsonb, report_key = new.key,
               title = new.report::jsonb->>'title', summary = new.report::jsonb->>'summary'
           FROM unnest($1::uuid[], $2::text[], $3::text[]) AS new (id, key, report)
           WHERE c.community_id = new.id AND (coalesce(c.report_key <> new.key, true) OR (
               c.report->>'generated_by' = $4
               AND coalesce((c.report->>'wording')::int, 0) < (new.report::jsonb->>'wording')::int))""",
        [community_id for community_id, _, _ in reports],
        [key for _, key, _ in reports],
        [report.model_dump_json() for _, _, report in reports],
        TEMPLATE,
    )


async def under_paid_reports(db: Database, partition: Partition) -> set[UUID]:
    """Return the communities that lie, at any depth, within one whose report was not written by rule."""
    rows = await db.fetch(
        """WITH RECURSIVE below(id) AS (
               SELECT child.community_id
               FROM graph_communities parent JOIN graph_communities child ON child.parent_id = parent.community_id
               WHERE parent.partition_id = $1 AND parent.report->>'generated_by' <> $2
               UNION SELECT community_id FROM graph_communities JOIN below ON parent_id = below.id)
           TABLE below""",
        *(partition.partition_id, TEMPLATE),
    )
    return {row[0] for row in rows}


async def replace_report(db: Database, community_id: UUID, key: str, report: Report) -> bool:
    """Put a model's report in place of the stored one, unless the evidence has changed since. Say whether it did."""
    changed = await db.fetchval(
        """UPDATE graph_communities SET report = $3, title = $3::jsonb->>'title', summary = $3::jsonb->>'summary'
           WHERE community_id = $1 AND report_key = $2 AND report <> $3 RETURNING true""",
        community_id,
        key,
        report,
    )
    return bool(changed)


async def withdraw_reports(db: Database, collection: str, nodes: Sequence[UUID]) -> None:
    """Take down the reports on these entities' communities, so that a removed fact is not served until the rewrite."""
    await db.execute(
        """UPDATE graph_communities SET report = NULL, report_key = NULL, summary = NULL, title = 'Community ' || number
           WHERE collection = $1 AND basis = 'entities'
             AND community_id IN (SELECT community_id FROM graph_community_members WHERE node_id = ANY($2))""",
        collection,
        nodes,
    )


async def all_imported(db: Database, collection: str) -> bool:
    """Say whether no entity of the collection was extracted here or came in an edge list."""
    found = await db.fetchval(
        """SELECT EXISTS (SELECT FROM entity_mentions WHERE collection = $1 AND origin <> 'import')
               OR EXISTS (SELECT FROM graph_nodes
                          WHERE collection = $1 AND kind = 'entity' AND origin <> 'documents')""",
        collection,
    )
    return not found


async def members_in_order(db: Database, ids: Sequence[UUID]) -> list[Record]:
    """Return (community, node) for every member, by the nodes' keys."""
    return await db.fetch(
        """SELECT community_id, node_id FROM graph_community_members JOIN graph_nodes USING (node_id)
           WHERE community_id = ANY($1) ORDER BY key_txt COLLATE "C" """,
        ids,
    )


async def edges_from(db: Database, collection: str, nodes: Sequence[UUID]) -> list[Record]:
    """Return (edge, src, dst, weight) for the edges that leave these nodes, by relation and date."""
    return await db.fetch(
        """SELECT edge_id, src, dst, weight::float8 FROM graph_edges
           WHERE collection = $1 AND src = ANY($2) AND weight > 0 ORDER BY relation COLLATE "C", asof""",
        collection,
        nodes,
    )


async def node_facts(db: Database, ids: Sequence[UUID]) -> dict[UUID, NodeFacts]:
    rows = await db.fetch(
        """SELECT node_id, coalesce(meta->>'display_name', name) AS name, coalesce(meta->>'type', kind) AS type,
                  coalesce(meta->>'description', '') AS description
           FROM graph_nodes WHERE node_id = ANY($1)""",
        ids,
    )
    return {row["node_id"]: NodeFacts(**row) for row in rows}


async def edge_facts(db: Database, collection: str, ids: Sequence[UUID]) -> dict[UUID, EdgeFacts]:
    rows = await db.fetch(
        """SELECT edge_id, relation, asof, weight::float8, attrs, s.name AS source, s.meta->>'cik' AS source_cik,
                  coalesce(t.meta->>'display_name', t.name) AS target, t.meta->>'cusip' AS cusip
           FROM graph_edges e JOIN graph_nodes s ON s.node_id = e.src JOIN graph_nodes t ON t.node_id = e.dst
           WHERE e.collection = $1 AND edge_id = ANY($2)""",
        collection,
        ids,
    )
    return {row["edge_id"]: EdgeFacts(**row) for row in rows}


async def traded_by_members(
    db: Database, collection: str, period: date, wanted: Sequence[tuple[UUID, UUID, str]]
) -> list[Record]:
    """For each (community, security, relation) return (community, security, trades, dollars), of sure trades.

    The dollars are null if any trade has no price.
    """
    return await db.fetch(
        f"""SELECT w.community_id, w.security, count(*),
                   CASE WHEN every(attrs->>'valueUsd' IS NOT NULL) THEN sum((attrs->>'valueUsd')::float8) END
            FROM unnest($4::uuid[], $5::uuid[], $6::text[]) w (community_id, security, side)
            JOIN graph_community_members m USING (community_id)
            JOIN graph_edges e ON e.src = m.node_id AND e.dst = w.security AND e.relation = w.side
            WHERE e.collection = $1 AND e.origin = 'ownership' AND e.asof BETWEEN $2 AND $3 AND NOT {DOUBTFUL}
              AND NOT EXISTS (SELECT FROM books b WHERE b.holder = e.src AND b.asof = e.asof AND NOT b.closing)
            GROUP BY 1, 2""",
        *(collection, quarter_start(period), period, *map(list, zip(*wanted, strict=True))),
    )


async def sections_stating(db: Database, collection: str, edges: Sequence[UUID]) -> list[Record]:
    """Return (edge, section, passages) for the sections, or none, under which these edges are stated."""
    return await db.fetch(
        """SELECT edge_id, coalesce(section, ''), count(DISTINCT chunk_id)
           FROM entity_statements JOIN filing_chunks USING (collection, chunk_id)
           WHERE collection = $1 AND edge_id = ANY($2) GROUP BY 1, 2""",
        *(collection, edges),
    )


async def nearest_passages(
    db: Database, collection: str, ids: Sequence[UUID], terms: Sequence[str], limit: int
) -> list[Record]:
    """Return the passages with most of these terms, of those that mention one of these entities or state an edge."""
    return await db.fetch(
        """SELECT chunk_id AS id, d.title, d.key AS document, c.page, c.text
           FROM (SELECT chunk_id FROM entity_mentions WHERE collection = $1 AND entity_id = ANY($2)
                 UNION SELECT chunk_id FROM entity_statements WHERE collection = $1 AND edge_id = ANY($2)) found
           JOIN filing_chunks c USING (chunk_id) JOIN documents d USING (collection, document_id)
           WHERE c.collection = $1
           ORDER BY (SELECT count(*) FROM unnest($3::text[]) term WHERE term = ANY(c.terms)) DESC, d.key, c.position
           LIMIT $4""",
        *(collection, ids, terms, limit),
    )


async def passages_behind(
    db: Database, collection: str, ids: Sequence[UUID], each: int, offset: int = 0
) -> list[Record]:
    """Return the first passages that state each of these edges, or say most of each of these entities."""
    return await db.fetch(
        f"""
        SELECT owner, p.* FROM unnest($2::uuid[]) AS owner, LATERAL (
            SELECT chunk_id::text AS id, d.title, c.text, d.dated, c.page, c.last_page, c.section, d.key AS document,
                   array_remove(ARRAY[d.accession], NULL) AS accessions, {CITED_AS}
            FROM (SELECT chunk_id, sum(occurrences) AS times FROM entity_mentions
                  WHERE collection = $1 AND entity_id = owner GROUP BY 1
                  UNION SELECT chunk_id, 1 FROM entity_statements WHERE collection = $1 AND edge_id = owner) found
            JOIN filing_chunks c USING (chunk_id) JOIN documents d USING (collection, document_id)
            WHERE c.collection = $1 ORDER BY times DESC, d.key, c.position LIMIT $3 OFFSET $4) p
        """,
        collection,
        ids,
        each,
        offset,
    )
