"""Documents with the names that were extracted from them, and the names that their passages keep."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from tidegraph.store.database import Connection
from tidegraph.store.documents.document_rows import Candidate, ExtractedDocument, ExtractedPassage, Settled


async def sizes(
    conn: Connection, collection: str, documents: Collection[UUID], chunks: Sequence[UUID]
) -> dict[UUID, int]:
    """Return the tokens of these documents, and of those that hold these passages."""
    rows = await conn.fetch(
        """
        SELECT document_id, sum(tokens) FROM filing_chunks WHERE collection = $1 AND document_id IN (
            SELECT unnest($2::uuid[])
            UNION SELECT document_id FROM filing_chunks WHERE collection = $1 AND chunk_id = ANY($3)
        ) GROUP BY 1 ORDER BY 1
        """,
        *(collection, [*documents], chunks),
    )
    return {row[0]: row[1] for row in rows}


async def extracted(conn: Connection, collection: str, documents: Sequence[UUID]) -> list[ExtractedDocument]:
    rows = await conn.fetch(
        """
        SELECT document_id, subject, chunk_id, text, (
            SELECT jsonb_agg(jsonb_build_array(
                name_key, name, type, origin, occurrences, is_subject, CASE WHEN origin = 'rules' THEN traits END))
            FROM extractions x, jsonb_to_recordset(x.found -> 'mentions') AS f (
                name_key text, name text, type text, origin text, occurrences integer, is_subject boolean, traits jsonb)
            WHERE (x.collection, x.content_hash, x.extractor) = (c.collection, c.content_hash, c.extractor)
        ) FROM filing_chunks c WHERE collection = $1 AND document_id = ANY($2) ORDER BY document_id, position
        """,
        *(collection, documents),
    )
    query = "SELECT document_id, key, source FROM documents WHERE collection = $1 AND document_id = ANY($2)"
    places = {row[0]: (row[1], row[2]) for row in await conn.fetch(query, collection, documents)}
    found: dict[UUID, ExtractedDocument] = {}
    for document, subject, chunk, text, candidates in rows:
        passage = ExtractedPassage(chunk, text, [Candidate(*candidate) for candidate in candidates or ()])
        found.setdefault(document, ExtractedDocument(*places[document], subject, [])).passages.append(passage)
    return list(found.values())


async def stored(conn: Connection, collection: str, chunks: Sequence[UUID]) -> defaultdict[UUID, set[Settled]]:
    rows = await conn.fetch(
        """SELECT chunk_id, name_key, stands_for, series FROM entity_mentions
           WHERE collection = $1 AND chunk_id = ANY($2)""",
        *(collection, chunks),
    )
    found = defaultdict(set)
    for chunk, *name in rows:
        found[chunk].add(Settled(*name))
    return found


async def begin(conn: Connection) -> None:
    """Make the table that `keep` fills, and `mentions.set_aside` takes."""
    await conn.execute(
        "CREATE TEMP TABLE kept_names (chunk_id uuid, name_key text, stands_for text, series text) ON COMMIT DROP"
    )


async def keep(conn: Connection, names: Mapping[UUID, Sequence[Settled]]) -> None:
    await conn.copy_records_to_table(
        "kept_names", records=((chunk, *name) for chunk, own in names.items() for name in own)
    )
