"""What a build has read and extracted, held aside until it is published."""

from collections.abc import Mapping
from typing import NamedTuple

from tidegraph.documents.drafts import DocumentRow, Draft, PassageRow
from tidegraph.documents.extraction import Extraction
from tidegraph.schema.jobs import Item, Work
from tidegraph.store.database import Connection, Database

# Where two files of one run give the same id, the first by name has it.
CHOSEN = (
    "SELECT DISTINCT ON (document_id) * FROM document_drafts WHERE work_id = $1 ORDER BY document_id, source, index"
)


class Unextracted(NamedTuple):
    content_hash: str
    subject: str
    text: str
    tokens: int
    key: str
    position: int


async def put(conn: Connection, item: Item, draft: Draft) -> None:
    """Store a file's rows, unless an earlier attempt has. Call it in a transaction."""
    place = (item.work_id, item.index)
    await conn.execute("SELECT FROM work_items WHERE work_id = $1 AND index = $2 FOR NO KEY UPDATE", *place)
    if await conn.fetchval("SELECT true FROM document_drafts WHERE work_id = $1 AND index = $2 LIMIT 1", *place):
        return
    for table, fields, rows in (
        ("document_drafts", DocumentRow._fields, draft.documents),
        ("passage_drafts", PassageRow._fields, draft.passages),
    ):
        await conn.copy_records_to_table(
            table,
            columns=["work_id", "index", "collection", *fields],
            records=((*place, draft.collection, *row) for row in rows),
        )
    if draft.extractor:
        await put_extractions(conn, draft.collection, draft.extractor, draft.extractions)


async def put_extractions(database: Database, collection: str, extractor: str, found: Mapping[str, Extraction]) -> None:
    """Store extractions by the hash of their passage's content. The first one stored stays."""
    await database.execute(
        """
        INSERT INTO extractions SELECT $1, key, $2, value FROM jsonb_each($3) ORDER BY key
        ON CONFLICT DO NOTHING
        """,
        collection,
        extractor,
        found,
    )


async def unextracted(database: Database, files: Work, extractor: str) -> list[Unextracted]:
    """Return each distinct passage that `extractor` has yet to do, in reading order, with one place where it stands."""
    rows = await database.fetch(
        f"""
        SELECT * FROM (
            SELECT DISTINCT ON (p.content_hash) p.content_hash, p.subject, p.text, p.tokens, d.key, p.position
            FROM ({CHOSEN}) d JOIN passage_drafts p USING (work_id, index, document_id)
            WHERE p.extractor IS NULL AND NOT EXISTS (
                SELECT FROM extractions x
                WHERE (x.collection, x.content_hash, x.extractor) = (p.collection, p.content_hash, $2)
            )
            ORDER BY p.content_hash, d.key, p.position
        ) distinct_passages ORDER BY key, position
        """,
        files.id,
        extractor,
    )
    return [Unextracted(*row) for row in rows]


async def outranked(database: Database, files: Work) -> list[tuple[str, str, str]]:
    """Return each id that two files of the run give, with the file that loses it and the file that has it."""
    rows = await database.fetch(
        f"""
        SELECT d.key, d.source, chosen.source FROM document_drafts d JOIN ({CHOSEN}) chosen USING (work_id, document_id)
        WHERE d.source <> chosen.source ORDER BY 2, 1
        """,
        files.id,
    )
    return [tuple(row) for row in rows]
