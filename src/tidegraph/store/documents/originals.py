"""The files that documents were read from."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.documents import ReadFile
from tidegraph.schema.errors import NotFound
from tidegraph.schema.jobs import Work
from tidegraph.store.database import Connection, Database

# A worker of an earlier release replaces a document and leaves its file, which is then of another text.
_IS_CURRENT = """(d.collection, d.document_id) = (o.collection, o.document_id)
    AND split_part(d.fingerprint, ':', 1) = o.fingerprint"""


class Original(NamedTuple):
    collection: str
    document_id: UUID
    sha256: str
    size: int
    format: str


async def keep(conn: Connection, collection: str, files: Work, read: Mapping[int, ReadFile]) -> None:
    """After publishing, copy the staged bytes of the files that were `read`, by their place in `files`."""
    rows = await conn.fetch(
        """
        INSERT INTO originals AS old
        SELECT DISTINCT ON (document_id)
            collection, document_id, split_part(fingerprint, ':', 1), sha256, size, format
        FROM unnest($2::int[], $3::text[], $4::text[]) file (index, sha256, format)
        JOIN source_blobs USING (sha256), LATERAL (
            SELECT collection, document_id, fingerprint
            FROM document_drafts draft JOIN documents USING (collection, document_id, source, fingerprint)
            WHERE work_id = $1 AND draft.index = file.index OFFSET 0
        ) published ORDER BY document_id, index
        ON CONFLICT (collection, document_id) DO UPDATE
        SET (fingerprint, sha256, size, format)
          = (excluded.fingerprint, excluded.sha256, excluded.size, excluded.format)
        WHERE (old.fingerprint, old.sha256) <> (excluded.fingerprint, excluded.sha256) RETURNING document_id
        """,
        *(files.id, list(read), [file.sha256 for file in read.values()], [file.format for file in read.values()]),
    )
    changed = collection, [row[0] for row in rows]
    await conn.execute("DELETE FROM original_chunks WHERE collection = $1 AND document_id = ANY($2)", *changed)
    await conn.execute(
        """
        INSERT INTO original_chunks SELECT collection, document_id, number, data
        FROM originals JOIN source_chunks USING (sha256) WHERE collection = $1 AND document_id = ANY($2)
        """,
        *changed,
    )


async def forget(conn: Connection, collection: str, documents: Sequence[UUID]) -> None:
    """Delete the files of those of `documents` that are gone, or are now of another file."""
    await conn.execute(
        f"""DELETE FROM originals o WHERE collection = $1 AND document_id = ANY($2)
            AND NOT EXISTS (SELECT FROM documents d WHERE {_IS_CURRENT})""",
        *(collection, documents),
    )


async def find(db: Database, collection: str, document: UUID) -> Original | None:
    row = await db.fetchrow(
        f"""SELECT o.collection, o.document_id, sha256, size, format FROM originals o JOIN documents d ON {_IS_CURRENT}
            WHERE o.collection = $1 AND o.document_id = $2""",
        *(collection, document),
    )
    return Original(*row) if row else None


async def copies_among(db: Database, collection: str, files: Mapping[str, str]) -> list[str]:
    """Return the names of those of `files`, each with its hash, whose bytes a document of another name has."""
    rows = await db.fetch(
        f"""SELECT DISTINCT name FROM unnest($2::text[], $3::text[]) file (name, sha256)
            JOIN originals o USING (sha256) JOIN documents d ON {_IS_CURRENT}
            WHERE o.collection = $1 AND d.source <> name ORDER BY name""",
        *(collection, list(files), list(files.values())),
    )
    return [row[0] for row in rows]


async def chunks(db: Database, original: Original) -> AsyncIterator[bytes]:
    """Yield its bytes. No connection is held between two chunks."""
    number = given = 0
    while given < original.size:
        chunk = await db.fetchval(
            """SELECT data FROM originals JOIN original_chunks USING (collection, document_id)
               WHERE collection = $1 AND document_id = $2 AND sha256 = $3 AND number = $4""",
            *(original.collection, original.document_id, original.sha256, number),
        )
        if chunk is None:
            raise NotFound("The document was replaced or removed just now.")
        yield chunk
        number, given = number + 1, given + len(chunk)
