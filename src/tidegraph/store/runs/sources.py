"""Source bytes, staged by content hash and named in batches. They are in transit: a build keeps its own facts."""

import asyncio
import hashlib
import io
from collections.abc import Container, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import NotFound, Unreadable
from tidegraph.store.database import Database, Pool

STAGED = "staged:"
_CHUNK_BYTES = 8 * 2**20


class StagedFile(Frozen):
    name: str
    sha256: str
    size: int


class RefusedFile(Frozen):
    """A path that could not be staged."""

    source: str
    reason: str


async def put_stream(pool: Pool, name: str, stream: BinaryIO, collection: str = "") -> StagedFile:
    """Stage a seekable stream, until `collection` is dropped. Bytes that are already staged are not sent again."""
    sha256, size = await asyncio.to_thread(_measure, stream)
    async with pool.acquire() as connection, connection.transaction():
        # Recording the batch flushes these writes too, so a folder of small files waits for the disk only once.
        await connection.execute("SET LOCAL synchronous_commit = off")
        new = await connection.fetchval(
            """
            INSERT INTO source_blobs AS old (sha256, size, owners) VALUES ($1, $2, ARRAY[$3::text])
            ON CONFLICT (sha256) DO UPDATE SET staged_at = now(), owners = array_remove(old.owners, $3) || $3
            RETURNING xmax = 0
            """,
            sha256,
            size,
            collection,
        )
        if new:
            sent = hashlib.sha256()
            for number, chunk in enumerate(iter(lambda: stream.read(_CHUNK_BYTES), b"")):
                sent.update(chunk)
                await connection.execute("INSERT INTO source_chunks VALUES ($1, $2, $3)", sha256, number, chunk)
            if sent.hexdigest() != sha256:
                raise Unreadable("it changed while it was being read; load it again once it is complete")
    return StagedFile(name=name, sha256=sha256, size=size)


async def put_bytes(pool: Pool, data: bytes) -> str:
    return (await put_stream(pool, "", io.BytesIO(data))).sha256


async def put_batch(
    pool: Pool,
    files: Sequence[StagedFile],
    refused: Sequence[RefusedFile] = (),
    collection: str = "",
    sent_as: Mapping[str, str] | None = None,
) -> str:
    """Name a set of staged files, and return the batch. `staged:<batch>` is then a source for graphBuild.

    `sent_as` has the own name of each file that is staged under the name of the document that it replaces.
    """
    rows = {(file.name, file.sha256, None) for file in files} | {(file.source, None, file.reason) for file in refused}
    contents = (collection, sorted(rows, key=repr), *(sent_as or {}).items())
    batch = hashlib.sha256(repr(contents).encode()).hexdigest()[:32]
    async with pool.acquire() as connection, connection.transaction():
        new = await connection.fetchval(
            """
            INSERT INTO staged_batches (batch, owner, sent_as) VALUES ($1, $2, $3)
            ON CONFLICT (batch) DO UPDATE SET staged_at = now() RETURNING xmax = 0
            """,
            batch,
            collection,
            sent_as,
        )
        if new:
            await connection.copy_records_to_table("staged_files", records=[(batch, *row) for row in rows])
    return batch


async def require_batch(database: Database, batch: str, owners: Container[str] | None = None) -> None:
    """Fail unless the batch is staged, and for one of `owners` if they are given."""
    owner = await database.fetchval("SELECT owner FROM staged_batches WHERE batch = $1", batch)
    if owner is None or (owners is not None and owner not in owners):
        raise NotFound(f"Nothing is staged as {STAGED}{batch[:64]} here. Stage or upload the files again.")


async def staged_files(database: Database, batch: str) -> list[StagedFile]:
    await require_batch(database, batch)
    rows = await database.fetch(
        "SELECT name, sha256, size FROM staged_files JOIN source_blobs USING (sha256) WHERE batch = $1", batch
    )
    return sorted((StagedFile(**row) for row in rows), key=lambda file: (file.name, file.sha256))


async def sent_names(database: Database, sources: Sequence[str]) -> dict[str, str]:
    """Return the `sent_as` of the batches among a build's `sources`."""
    batches = [source.removeprefix(STAGED) for source in sources if source.startswith(STAGED)]
    rows = await database.fetch(
        "SELECT key, value FROM staged_batches, jsonb_each_text(sent_as) WHERE batch = ANY($1) ORDER BY batch", batches
    )
    return {row["key"]: row["value"] for row in rows}


async def refused_files(database: Database, batch: str) -> list[RefusedFile]:
    rows = await database.fetch(
        "SELECT name AS source, refusal AS reason FROM staged_files WHERE batch = $1 AND sha256 IS NULL ORDER BY 1",
        batch,
    )
    return [RefusedFile(**row) for row in rows]


async def download(pool: Pool, sha256: str, path: Path) -> None:
    with path.open("wb") as file:
        await _copy(pool, sha256, file)


async def get_bytes(pool: Pool, sha256: str) -> bytes:
    buffer = io.BytesIO()
    await _copy(pool, sha256, buffer)
    return buffer.getvalue()


async def drop_staged(database: Database, collection: str) -> None:
    """Delete a collection's batches, and the bytes that nothing else has staged."""
    await database.execute("DELETE FROM staged_batches WHERE owner = $1", collection)
    await database.execute(
        "UPDATE source_blobs SET owners = array_remove(owners, $1) WHERE $1 = ANY(owners)", collection
    )
    await database.execute(
        """
        DELETE FROM source_blobs b WHERE owners = '{}'
        AND NOT EXISTS (SELECT FROM staged_files f WHERE f.sha256 = b.sha256)
        """
    )


async def sweep(database: Database, age: timedelta) -> None:
    await database.execute("DELETE FROM staged_batches WHERE staged_at < now() - $1::interval", age)
    await database.execute(
        """
        DELETE FROM source_blobs b WHERE staged_at < now() - $1::interval
        AND NOT EXISTS (SELECT FROM staged_files f WHERE f.sha256 = b.sha256)
        """,
        age,
    )


async def _copy(pool: Pool, sha256: str, target: BinaryIO) -> None:
    size = await pool.fetchval("SELECT size FROM source_blobs WHERE sha256 = $1", sha256)
    number = 0
    while size is None or target.tell() < size:
        chunk = await pool.fetchval("SELECT data FROM source_chunks WHERE sha256 = $1 AND number = $2", sha256, number)
        if chunk is None:
            raise NotFound(f"The staged bytes {sha256[:12]} are gone. Load the file again.")
        target.write(chunk)
        number += 1


def _measure(stream: BinaryIO) -> tuple[str, int]:
    stream.seek(0)
    digest = hashlib.sha256()
    while chunk := stream.read(2**20):
        digest.update(chunk)
    size = stream.tell()
    stream.seek(0)
    return digest.hexdigest(), size
