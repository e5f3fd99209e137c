"""What a build has read and extracted, held aside until it is published."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.jobs import Item, Work
from tidegraph.store.database import Connection, Database
from tidegraph.store.documents.document_rows import DocumentRow, PassageRow

# The files that the run $1 has read. Other drafts are published documents that get new labels.
LOADED_FILES = "SELECT DISTINCT source FROM document_drafts WHERE work_id = $1 AND index >= 0"
# The file of the published document with the id of a `draft`, unless the run $1 loads that file or removes it ($2).
# Drafts have no statistics, so this is a look-up by key and not a join.
_HOLDER = f"""(
    SELECT held.source FROM documents held
    WHERE (held.collection, held.document_id) = (draft.collection, draft.document_id)
      AND held.document_id <> ALL($2::uuid[])
      AND held.source NOT IN ({LOADED_FILES})
)"""
# Where two files give the same id, the first by name has it, whichever was loaded first.
CHOSEN = f"""
    SELECT DISTINCT ON (document_id) * FROM document_drafts draft
    WHERE work_id = $1 AND ({_HOLDER} < source) IS NOT TRUE ORDER BY document_id, source, index
"""
# True of an extraction `x` that a model was paid for.
BY_MODEL = "x.extractor !~ '^(rules-[0-9]+$|import:)'"
# What a model extracted from the text of a draft `p` before its document's subject was known. The hash is that of
# documents.drafts, with an empty subject.
_BEFORE_ITS_SUBJECT = f"""
    SELECT x.extractor, x.found FROM extractions x
    WHERE p.subject <> '' AND x.collection = p.collection AND {BY_MODEL}
      AND x.content_hash = left(encode(sha256(convert_to(chr(31) || p.text, 'UTF8')), 'hex'), 32)
"""


class Unextracted(NamedTuple):
    content_hash: str
    subject: str
    text: str
    tokens: int
    key: str
    position: int
    about: str
    section: str | None


async def put(
    conn: Connection, item: Item, collection: str, documents: Sequence[DocumentRow], passages: Sequence[PassageRow]
) -> None:
    """Store a file's rows, unless an earlier attempt has. Call it in a transaction."""
    place = (item.work_id, item.index)
    await conn.execute("SELECT FROM work_items WHERE work_id = $1 AND index = $2 FOR NO KEY UPDATE", *place)
    if await conn.fetchval("SELECT true FROM document_drafts WHERE work_id = $1 AND index = $2 LIMIT 1", *place):
        return
    for table, fields, rows in (
        ("document_drafts", DocumentRow.columns(), map(DocumentRow.values, documents)),
        ("passage_drafts", PassageRow._fields, passages),
    ):
        await conn.copy_records_to_table(
            table,
            columns=["work_id", "index", "collection", *fields],
            records=((*place, collection, *row) for row in rows),
        )


async def put_extractions(database: Database, collection: str, extractor: str, found: Mapping[str, object]) -> None:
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


async def unextracted(
    database: Database, files: Work, removing: Sequence[UUID], extractor: str, *, by_rule: bool
) -> list[Unextracted]:
    """Return each distinct passage that `extractor` has yet to do, in reading order, with one place where it stands.

    The rules leave alone what a model has done.
    """
    rows = await database.fetch(
        f"""
        SELECT * FROM (
            SELECT DISTINCT ON (p.content_hash) p.content_hash, p.subject, p.text, p.tokens, d.key, p.position,
                p.about, p.section
            FROM ({CHOSEN}) d JOIN passage_drafts p USING (work_id, index, document_id)
            WHERE p.extractor IS NULL AND NOT EXISTS (
                SELECT FROM extractions x
                WHERE (x.collection, x.content_hash) = (p.collection, p.content_hash)
                  AND (x.extractor = $3 OR ($4 AND {BY_MODEL}))
            ) AND NOT (d.issuer IS NOT NULL AND EXISTS ({_BEFORE_ITS_SUBJECT} AND (x.extractor = $3 OR $4)))
            ORDER BY p.content_hash, d.key, p.position
        ) distinct_passages ORDER BY key, position
        """,
        *(files.id, removing, extractor, by_rule),
    )
    return [Unextracted(*row) for row in rows]


async def inherit_extractions(conn: Connection, files: Work) -> None:
    """Let passages that now have a company for their subject keep what a model extracted when they had none."""
    await conn.execute(
        f"""
        INSERT INTO extractions SELECT p.collection, p.content_hash, earlier.*
        FROM document_drafts d JOIN passage_drafts p USING (work_id, index, document_id),
            LATERAL ({_BEFORE_ITS_SUBJECT} OFFSET 0) earlier
        WHERE d.work_id = $1 AND d.issuer IS NOT NULL ORDER BY 2, 3 ON CONFLICT DO NOTHING
        """,
        files.id,
    )


async def replacing_uploads(database: Database, files: Work) -> list[str]:
    """Before publishing, return the uploads that hold another text than the document which has their name."""
    rows = await database.fetch(
        """
        SELECT source FROM document_drafts draft
        WHERE work_id = $1 AND key = source COLLATE "default" AND source !~ '^(/|[A-Za-z]:)' AND text <> (
            SELECT text FROM documents WHERE (collection, document_id) = (draft.collection, draft.document_id)
        ) ORDER BY source
        """,
        files.id,
    )
    return [row[0] for row in rows]


async def outranked(database: Database, files: Work, removing: Sequence[UUID]) -> list[tuple[str, str, str]]:
    """Before publishing, return each id that two files give, with the file that loses it and the file that has it."""
    rows = await database.fetch(
        f"""
        SELECT * FROM (
            SELECT key, source, min(source) OVER (PARTITION BY document_id) AS holder
            FROM (
                SELECT document_id, key, source FROM document_drafts WHERE work_id = $1
                UNION SELECT document_id, key, {_HOLDER} FROM document_drafts draft WHERE work_id = $1
            ) claims
        ) ranked WHERE source <> holder ORDER BY source, key
        """,
        *(files.id, removing),
    )
    return [tuple(row) for row in rows]


async def loaded_again(database: Database, files: Work, removing: Sequence[UUID]) -> list[str]:
    """Before publishing, return the keys of those of `removing` that the run loads from the same file."""
    rows = await database.fetch(
        """
        SELECT DISTINCT key FROM document_drafts JOIN documents USING (collection, document_id, key, source)
        WHERE work_id = $1 AND document_id = ANY($2) ORDER BY key
        """,
        *(files.id, removing),
    )
    return [row[0] for row in rows]
