"""What each passage says, as rows that point at entities. Writers hold the collection's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from tidegraph.store.database import Connection, Database
from tidegraph.store.documents.document_rows import NEAR, MentionRow, NameUsage, Relinking, StatementRow, Summary

_FOUND = """
    FROM filing_chunks c JOIN extractions x USING (collection, content_hash, extractor)
    CROSS JOIN LATERAL jsonb_to_recordset(x.found -> '{}') AS f ({})
"""
# A mention is resolved under the key that it stands for, and its own name is then one of that key's aliases.
_KEY = "coalesce(stands_for, name_key)"
_USAGE = f"{_KEY}, type, origin, CASE WHEN stands_for IS NULL THEN aliases ELSE aliases || name END, count(*), series"
_UNDER_KEYS = "((name_key = ANY($2) AND stands_for IS NULL) OR stands_for = ANY($2))"
_LINKED = f"({_KEY}, type, origin, series) = (of_key, of_type, of_origin, of_series)"


class Note(NamedTuple):
    """What a passage said of an entity, or of a relationship that starts from it."""

    entity_id: UUID
    description: str


@dataclass
class Touched:
    """What has to be derived again."""

    entities: set[tuple[UUID, UUID]] = field(default_factory=set)
    """Each with a document that mentions it, or did."""
    edges: set[UUID] = field(default_factory=set)
    retracted_names: set[str] = field(default_factory=set)


async def retract(conn: Connection, collection: str, chunk_ids: Sequence[UUID], touched: Touched) -> set[Note]:
    """Delete what these passages say, and return it."""
    where = "WHERE collection = $1 AND chunk_id = ANY($2)"
    await conn.execute(f"DELETE FROM passage_claims {where}", collection, chunk_ids)
    mentions = await conn.fetch(
        f"DELETE FROM entity_mentions {where} RETURNING entity_id, document_id, description, {_KEY}",
        collection,
        chunk_ids,
    )
    statements = await conn.fetch(
        f"DELETE FROM entity_statements {where} RETURNING src, edge_id, description", collection, chunk_ids
    )
    touched.entities.update((row[0], row[1]) for row in mentions)
    touched.retracted_names.update(row[3] for row in mentions)
    touched.edges.update(row[1] for row in statements)
    return {Note(row[0], row[2]) for row in (*mentions, *statements)}


async def set_aside(conn: Connection, collection: str, chunk_ids: Sequence[UUID]) -> list[NameUsage]:
    """Hold for `link` the mentions that these passages keep, and return the ways in which they give names."""
    columns = (
        "name_key text, type text, name text, aliases text[], origin text, description text, occurrences integer, "
        "is_subject boolean"
    )
    await conn.execute("ANALYZE kept_names")
    await conn.execute(
        f"""
        CREATE TEMP TABLE new_mentions ON COMMIT DROP AS
        SELECT * FROM (
            SELECT c.collection, c.chunk_id, f.*, c.document_id {_FOUND.format("mentions", columns)}
            WHERE c.collection = $1 AND c.chunk_id = ANY($2) OFFSET 0
        ) found JOIN kept_names USING (chunk_id, name_key)
        """,
        collection,
        chunk_ids,
    )
    await conn.execute("ANALYZE new_mentions")
    rows = await conn.fetch(f"SELECT {_USAGE} FROM new_mentions GROUP BY 1, 2, 3, 4, 6")
    return [NameUsage(*row) for row in rows]


async def usages(conn: Connection, collection: str, names: Sequence[str]) -> list[tuple[NameUsage, str | None]]:
    """Return every way in which the stored mentions give these names, with the key of the entity that it stands for."""
    rows = await conn.fetch(
        f"""
        SELECT {_USAGE}, entity_key FROM entity_mentions
        WHERE collection = $1 AND {_UNDER_KEYS} GROUP BY 1, 2, 3, 4, 6, 7
        """,
        collection,
        names,
    )
    return [(NameUsage(*row[:6]), row[6]) for row in rows]


async def link(conn: Connection, collection: str, relinkings: Sequence[Relinking], touched: Touched) -> set[UUID]:
    """After `set_aside`, store the new mentions and move the old ones. Return the passages of those that moved."""
    await conn.execute(
        "CREATE TEMP TABLE links (of_key text, of_type text, of_origin text, of_series text, id uuid, key text) "
        "ON COMMIT DROP"
    )
    await conn.copy_records_to_table("links", records=relinkings)
    await conn.execute("ANALYZE links")
    moved = await conn.fetch(
        f"""
        WITH moving AS (
            SELECT chunk_id, name_key, entity_id AS was, id, key
            FROM links JOIN entity_mentions ON {_LINKED}
            WHERE collection = $1 AND {_UNDER_KEYS} AND entity_id <> id
        )
        UPDATE entity_mentions m SET entity_id = id, entity_key = key FROM moving
        WHERE (m.collection, m.chunk_id, m.name_key) = ($1, moving.chunk_id, moving.name_key)
        RETURNING m.chunk_id, m.document_id, was, id
        """,
        collection,
        [relinking.name_key for relinking in relinkings],
    )
    added = await conn.fetch(
        f"""
        INSERT INTO entity_mentions
        SELECT collection, chunk_id, name_key, type, name, aliases, origin, description, occurrences, is_subject,
               document_id, id, key, stands_for, series
        FROM new_mentions JOIN links ON {_LINKED} RETURNING entity_id, document_id
        """
    )
    await conn.execute("DROP TABLE kept_names, new_mentions, links")
    touched.entities.update((row[end], row["document_id"]) for row in moved for end in ("was", "id"))
    touched.entities.update((row[0], row[1]) for row in added)
    return {row["chunk_id"] for row in moved}


async def restate(conn: Connection, collection: str, chunk_ids: Sequence[UUID], touched: Touched) -> None:
    """Write these passages' statements and claims from their extractions, between the entities they now mention."""
    where = "WHERE c.collection = $1 AND c.chunk_id = ANY($2)"
    await conn.execute(f"DELETE FROM passage_claims c {where}", collection, chunk_ids)
    old = await conn.fetch(f"DELETE FROM entity_statements c {where} RETURNING edge_id", collection, chunk_ids)
    # Each end is looked up by its key: the planner knows nothing yet of rows written in this transaction.
    end = "SELECT entity_id FROM entity_mentions WHERE (collection, chunk_id, name_key) = ($1, c.chunk_id, f.{})"
    new = await conn.fetch(
        f"""
        WITH stated AS MATERIALIZED (
            SELECT c.chunk_id, f.*, ({end.format("source_key")}) AS a, ({end.format("target_key")}) AS b
            {_FOUND.format("statements", "source_key text, target_key text, relation text, description text")} {where}
        )
        INSERT INTO entity_statements
        SELECT $1, chunk_id, source_key, target_key, relation, description,
               CASE WHEN relation = $3 THEN least(a, b) ELSE a END,
               CASE WHEN relation = $3 THEN greatest(a, b) ELSE b END
        FROM stated WHERE a <> b RETURNING edge_id
        """,
        collection,
        chunk_ids,
        NEAR,
    )
    touched.edges.update(row[0] for row in (*old, *new))
    await conn.execute(
        f"""
        INSERT INTO passage_claims
        SELECT f.* FROM filing_chunks c JOIN extractions x USING (collection, content_hash, extractor),
            jsonb_array_elements(x.found -> 'claims') WITH ORDINALITY AS claim (fields, n),
            jsonb_populate_record(
                NULL::passage_claims,
                fields || jsonb_build_object('collection', c.collection, 'chunk_id', c.chunk_id, 'position', n)
            ) f
        {where}
        """,
        collection,
        chunk_ids,
    )


async def of_entities(conn: Connection, collection: str, ids: Sequence[UUID]) -> list[MentionRow]:
    rows = await conn.fetch(
        f"SELECT {', '.join(MentionRow._fields)} FROM entity_mentions WHERE collection = $1 AND entity_id = ANY($2)",
        collection,
        ids,
    )
    return [MentionRow(*row) for row in rows]


async def of_edges(conn: Connection, collection: str, ids: Sequence[UUID]) -> list[StatementRow]:
    rows = await conn.fetch(
        """
        SELECT edge_id, src, dst, relation, chunk_id, description, (
            SELECT origin FROM entity_mentions WHERE (collection, chunk_id, name_key) = ($1, s.chunk_id, s.source_key)
        )
        FROM entity_statements s WHERE collection = $1 AND edge_id = ANY($2)
        """,
        collection,
        ids,
    )
    return [StatementRow(*row) for row in rows]


async def summaries(conn: Connection, collection: str, owners: Sequence[UUID]) -> dict[UUID, Summary]:
    rows = await conn.fetch(
        "SELECT owner_id, parts, summary FROM long_descriptions WHERE collection = $1 AND owner_id = ANY($2)",
        collection,
        owners,
    )
    return {row[0]: Summary(row[1], row[2]) for row in rows}


async def set_overlong(
    conn: Connection, collection: str, owners: Sequence[UUID], overlong: Mapping[UUID, list[str]]
) -> None:
    """Record which of `owners` need a summary. A summary lasts for as long as its notes do."""
    await conn.execute(
        "DELETE FROM long_descriptions WHERE collection = $1 AND owner_id = ANY($2)",
        collection,
        [owner for owner in owners if owner not in overlong],
    )
    await conn.executemany(
        """
        INSERT INTO long_descriptions AS old VALUES ($1, $2, $3)
        ON CONFLICT (collection, owner_id) DO UPDATE SET parts = $3, summary = NULL WHERE old.parts <> $3
        """,
        [(collection, owner, parts) for owner, parts in overlong.items()],
    )


async def unsummarized(database: Database, collection: str) -> list[tuple[UUID, str, list[str]]]:
    """Return each entity or edge that waits for a summary, with what to call it and its notes."""
    rows = await database.fetch(
        """
        SELECT owner_id, coalesce(
            (SELECT name FROM graph_nodes WHERE node_id = owner_id),
            (
                SELECT concat_ws(' ', a.name, replace(relation, '_', ' '), b.name) FROM entity_statements
                JOIN graph_nodes a ON a.node_id = src JOIN graph_nodes b ON b.node_id = dst
                WHERE entity_statements.collection = $1 AND edge_id = owner_id LIMIT 1
            )
        ), parts
        FROM long_descriptions WHERE collection = $1 AND summary IS NULL ORDER BY owner_id
        """,
        collection,
    )
    return [tuple(row) for row in rows]


async def put_summaries(conn: Connection, collection: str, written: Mapping[UUID, Summary]) -> None:
    """Keep each summary, unless another build has changed its notes meanwhile."""
    await conn.executemany(
        """
        UPDATE long_descriptions SET summary = $4
        WHERE collection = $1 AND owner_id = $2 AND parts = $3 AND summary IS NULL
        """,
        [(collection, owner, *summary) for owner, summary in written.items()],
    )
