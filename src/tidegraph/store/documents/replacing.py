"""Replace and remove published documents and passages. Writers hold the collection's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from tidegraph.ids import as_uuid, node_id
from tidegraph.schema.build import Tally
from tidegraph.schema.documents import Spared
from tidegraph.schema.jobs import Work
from tidegraph.store.database import Connection, Database
from tidegraph.store.documents import originals
from tidegraph.store.documents.document_rows import DocumentHeader, DocumentRow, PassageRow
from tidegraph.store.documents.drafts import BY_MODEL, CHOSEN, LOADED_FILES
from tidegraph.store.postgres.fitness import only

_PASSAGE_COLUMNS = [column for column in PassageRow._fields if column != "extractor"]
_PLACE_COLUMNS = [
    "position",
    "section",
    "page",
    "last_page",
    "start_offset",
    "end_offset",
    "terms",
    "digest",
    "about",
    "scanned",
]
_HEADER = ", ".join(DocumentHeader.columns())


@dataclass(frozen=True)
class Replacement:
    before: list[DocumentHeader]
    """The documents that were removed or changed, as they were."""
    after: list[DocumentHeader]
    """The documents that were added or changed, as they are."""
    dropped: dict[UUID, str]
    """The passages that are gone, with the hash of their content."""
    read: set[UUID]
    """The documents that the run's files give. The others of `after` only got new labels."""

    @property
    def tally(self) -> Tally:
        before, after = ({header.document_id for header in side} for side in (self.before, self.after))
        return Tally(
            added=len(after - before),
            replaced=len(after & before & self.read),
            unchanged=len(self.read - after),
            removed=len(before - after),
        )


async def named(database: Database, collection: str, names: Sequence[str]) -> dict[str, list[UUID]]:
    """Return the documents that each name means: a key, a node id, a file, or a folder or archive that holds files."""
    paths = {name: name.rstrip("/") for name in names}
    rows = await database.fetch(
        """
        SELECT document_id, key, source, accession FROM documents
        WHERE collection = $1 AND (document_id = ANY($2) OR source = ANY($3) OR accession = ANY($3))
        UNION ALL
        SELECT document_id, folder, NULL, NULL FROM unnest($3::text[]) folder, LATERAL (
            SELECT document_id FROM documents
            WHERE collection = $1 AND source > folder || '/' AND source < folder || '0'  -- '0' follows '/'.
            OFFSET 0
        ) inside
        """,
        collection,
        [value for name in names for value in (node_id(collection, "document", name), as_uuid(name)) if value],
        [path for path in paths.values() if path],
    )
    found = defaultdict(set)
    for row in rows:
        for name in (str(row[0]), *row[1:]):
            found[name].add(row[0])
    return {name: sorted(found[name] | found[path]) for name, path in paths.items()}


async def plan_by_size(conn: Connection) -> None:
    """Have each statement of this transaction planned for its own ids, which may be one or a million."""
    await conn.execute("SET LOCAL plan_cache_mode = force_custom_plan")


async def analyze(conn: Connection) -> None:
    """Tell the planner of a large load. If it takes a collection for small, it reads all of it to find one row."""
    await conn.execute(
        f"""
        ANALYZE (SKIP_LOCKED) documents (collection, document_id, source, accession),
            filing_chunks (collection, chunk_id, document_id, content_hash, extractor),
            extractions (collection, content_hash), name_variants, passage_claims (collection, chunk_id),
            entity_mentions (collection, chunk_id, name_key, stands_for, entity_id),
            entity_statements (collection, chunk_id, edge_id), long_descriptions (collection, owner_id),
            graph_nodes (collection, node_id, kind, origin),
            {only(conn)} graph_edges (collection, edge_id, src, dst, relation, origin)
        """
    )


async def spared(conn: Connection, collection: str, files: Work, source: str, which: Spared) -> dict[UUID, str]:
    """Return the ids and keys of the documents of `source` that the run's drafts lack, and that stay all the same."""
    if which == Spared():
        return {}
    rows = await conn.fetch(
        """
        SELECT document_id, key FROM documents
        WHERE collection = $1 AND source = $2 AND ($3 OR key = ANY($4) OR title = ANY($5))
        EXCEPT SELECT document_id, key FROM document_drafts WHERE work_id = $6 ORDER BY key
        """,
        *(collection, source, which.every, which.keys, which.titles, files.id),
    )
    return {row[0]: row[1] for row in rows}


async def replace(
    conn: Connection, collection: str, files: Work, removing: Sequence[UUID], sparing: Sequence[UUID]
) -> Replacement:
    """Make the run's drafts and `sparing` the only documents of their files, and delete `removing`.

    Equal rows are not touched.
    """
    await conn.execute(
        f"CREATE TEMP TABLE incoming ON COMMIT DROP AS SELECT work_id, index, document_id, source, fingerprint "
        f"FROM ({CHOSEN}) chosen",
        files.id,
        removing,
    )
    await conn.execute("ANALYZE incoming")
    sources = await conn.fetch(LOADED_FILES, files.id)
    before = await conn.fetch(
        f"""
        DELETE FROM documents WHERE collection = $1 AND document_id IN (
            (
                SELECT unnest($3::uuid[])
                UNION SELECT document_id FROM incoming
                UNION SELECT document_id FROM documents
                WHERE collection = $1 AND source = ANY($2) AND document_id <> ALL($4::uuid[])
            )
            EXCEPT SELECT document_id FROM incoming JOIN documents USING (document_id, fingerprint)
            WHERE collection = $1
        ) RETURNING {_HEADER}
        """,
        collection,
        [row[0] for row in sources],
        removing,
        sparing,
    )
    columns = ", ".join(["collection", *DocumentRow.stored_columns()])
    after = await conn.fetch(
        f"""
        INSERT INTO documents ({columns})
        SELECT {columns} FROM document_drafts JOIN incoming USING (work_id, index, document_id, source, fingerprint)
        ON CONFLICT DO NOTHING RETURNING {_HEADER}
        """
    )
    dropped = await conn.fetch(
        """
        DELETE FROM filing_chunks WHERE collection = $1 AND chunk_id IN (
            SELECT chunk_id FROM filing_chunks WHERE collection = $1 AND document_id = ANY($2)
            EXCEPT SELECT chunk_id FROM passage_drafts JOIN incoming USING (work_id, index, document_id)
        ) RETURNING chunk_id, content_hash
        """,
        collection,
        [row["document_id"] for row in before],
    )
    await _replace_facts(conn, collection, [row["document_id"] for row in (*before, *after)])
    await originals.forget(conn, collection, [row["document_id"] for row in before])
    added = await _put_passages(conn, [row["document_id"] for row in after])
    if added != len(dropped):
        await conn.execute(
            """
            INSERT INTO passage_counts AS old VALUES ($1, $2)
            ON CONFLICT (collection) DO UPDATE SET passages = old.passages + excluded.passages
            """,
            *(collection, added - len(dropped)),
        )
    return Replacement(
        [DocumentHeader(*row) for row in before],
        [DocumentHeader(*row) for row in after],
        {row[0]: row[1] for row in dropped},
        {row[0] for row in await conn.fetch("SELECT document_id FROM incoming WHERE index >= 0")},
    )


async def _replace_facts(conn: Connection, collection: str, document_ids: list[UUID]) -> None:
    """Give these documents the facts of their drafts. One that only got new labels keeps its own."""
    await conn.execute(
        """DELETE FROM document_facts WHERE collection = $1 AND document_id IN (
               SELECT unnest($2::uuid[]) EXCEPT SELECT document_id FROM incoming WHERE index < 0)""",
        *(collection, document_ids),
    )
    await conn.execute(
        """
        INSERT INTO document_facts
        SELECT d.collection, document_id, position, concept, value, fact.text, unit, scale, decimals, period_start,
               fact.period_end, dimensions, page, start_offset
        FROM document_drafts d JOIN incoming USING (work_id, index, document_id),
            jsonb_populate_recordset(NULL::document_facts, facts)
                AS fact (of_collection, of_document, position, concept, value, text)
        WHERE document_id = ANY($1)
        """,
        document_ids,
    )


async def _put_passages(conn: Connection, document_ids: list[UUID]) -> int:
    """Write the passages of these documents, and return how many are new."""
    columns, place = ", ".join(["collection", *_PASSAGE_COLUMNS]), ", ".join(_PLACE_COLUMNS)
    old, new = (", ".join(f"{row}.{column}" for column in _PLACE_COLUMNS) for row in ("old", "excluded"))
    rows = await conn.fetch(
        f"""
        INSERT INTO filing_chunks AS old ({columns})
        SELECT {columns} FROM passage_drafts JOIN incoming USING (work_id, index, document_id)
        WHERE document_id = ANY($1)
        ON CONFLICT (collection, chunk_id) DO UPDATE
        SET ({place}) = ({new}), embedding = CASE WHEN old.digest = excluded.digest THEN old.embedding END
        WHERE ({old}) IS DISTINCT FROM ({new}) RETURNING xmax = 0
        """,
        document_ids,
    )
    return sum(row[0] for row in rows)


async def adopt_extractions(conn: Connection, extractors: Sequence[str], *, by_rule: bool) -> list[UUID]:
    """After `replace`, point the run's passages at their new extractions, and return those that have one.

    The earlier of `extractors` is preferred. The rules never take the place of what a model was paid for.
    """
    rows = await conn.fetch(
        f"""
        UPDATE filing_chunks c SET extractor = best.extractor
        FROM incoming JOIN passage_drafts p USING (work_id, index, document_id), LATERAL (
            SELECT x.extractor FROM extractions x
            WHERE (x.collection, x.content_hash) = (p.collection, p.content_hash)
              AND coalesce(x.extractor = p.extractor, x.extractor = ANY($1::text[]) OR ($2 AND {BY_MODEL}))
            ORDER BY {BY_MODEL} DESC, x.extractor IS DISTINCT FROM (
                SELECT own.extractor FROM filing_chunks own
                WHERE (own.collection, own.chunk_id) = (p.collection, p.chunk_id)
            ), array_position($1, x.extractor::text), x.extractor LIMIT 1
        ) best
        WHERE (c.collection, c.chunk_id) = (p.collection, p.chunk_id)
          AND c.extractor IS DISTINCT FROM best.extractor
        RETURNING c.chunk_id
        """,
        extractors,
        by_rule,
    )
    return [row[0] for row in rows]


async def by_rule_beside_model(conn: Connection, collection: str, chunks: Sequence[UUID], rules: Sequence[str]) -> int:
    """Count those of `chunks` that `rules` extracted, if a model has extracted others of the collection."""
    count: int = await conn.fetchval(
        f"""
        SELECT count(*) FROM filing_chunks WHERE collection = $1 AND chunk_id = ANY($2) AND extractor = ANY($3)
          AND EXISTS (SELECT FROM extractions x WHERE collection = $1 AND {BY_MODEL})
        """,
        *(collection, chunks, rules),
    )
    return count


async def forget_extractions(conn: Connection, collection: str, content_hashes: Sequence[str]) -> None:
    """Delete what was extracted from these contents, unless another passage has the same."""
    await conn.execute(
        """
        DELETE FROM extractions WHERE collection = $1 AND content_hash IN (
            SELECT unnest($2::text[])
            EXCEPT SELECT content_hash FROM filing_chunks WHERE collection = $1 AND content_hash = ANY($2)
            EXCEPT SELECT content_hash FROM passage_drafts WHERE collection = $1
        )
        """,
        collection,
        content_hashes,
    )


async def issuer_names(conn: Connection, collection: str, ciks: Sequence[str]) -> dict[str, str]:
    """Return the name in each issuer's latest filing. One with no filing left is absent."""
    rows = await conn.fetch(
        """
        SELECT DISTINCT ON (cik) cik, coalesce(issuer, cik) FROM documents WHERE collection = $1 AND cik = ANY($2)
        ORDER BY cik, dated DESC NULLS LAST, key
        """,
        collection,
        ciks,
    )
    return {row[0]: row[1] for row in rows}


async def unextracted_sources(database: Database, collection: str) -> dict[str, int]:
    """Return how many published passages of each file have no extraction yet."""
    rows = await database.fetch(
        """
        SELECT source, count(*) FROM filing_chunks JOIN documents USING (collection, document_id)
        WHERE collection = $1 AND extractor IS NULL GROUP BY source ORDER BY source
        """,
        collection,
    )
    return {row[0]: row[1] for row in rows}
