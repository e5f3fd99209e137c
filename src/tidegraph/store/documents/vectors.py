"""Writing the vectors of passages."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from tidegraph.store import collections
from tidegraph.store.database import Database, Pool
from tidegraph.text.terms import heading


async def stored_model(db: Database, collection: str) -> str | None:
    model: str | None = await db.fetchval("SELECT model FROM embedding_models WHERE collection = $1", collection)
    return model


async def claim_model(db: Database, collection: str, model: str) -> str:
    """Record `model` unless the collection has one, and return the one that stands."""
    standing: str = await db.fetchval(
        """INSERT INTO embedding_models AS m VALUES ($1, $2)
           ON CONFLICT (collection) DO UPDATE SET model = m.model RETURNING model""",
        collection,
        model,
    )
    return standing


async def unembedded(db: Database, collection: str) -> list[tuple[UUID, int]]:
    """Return the digest and the tokens of each content that has no vectors."""
    rows = await db.fetch(
        """SELECT digest, max(tokens) FROM filing_chunks c WHERE collection = $1 AND embedding IS NULL
             AND NOT EXISTS (SELECT FROM passage_vectors v WHERE v.collection = $1 AND v.digest = c.digest)
           GROUP BY digest ORDER BY digest""",
        collection,
    )
    return [(row[0], row[1]) for row in rows]


async def texts(db: Database, collection: str, digests: Sequence[UUID]) -> dict[UUID, tuple[str, str]]:
    """Return the heading and the text of those of `digests` that still have no vectors."""
    rows = await db.fetch(
        """SELECT DISTINCT ON (digest) digest, subject, about, section, text FROM filing_chunks c
           WHERE collection = $1 AND digest = ANY($2)
             AND NOT EXISTS (SELECT FROM passage_vectors v WHERE v.collection = $1 AND v.digest = c.digest)
           ORDER BY digest""",
        collection,
        digests,
    )
    return {row["digest"]: (heading(row["subject"], row["section"], row["about"]), row["text"]) for row in rows}


async def save(db: Database, collection: str, vectors: Mapping[UUID, NDArray[np.float32]]) -> None:
    """Store each content's windows, unless its passages were removed while they were being embedded."""
    await db.executemany(
        """INSERT INTO passage_vectors SELECT $1, $2, $3, $4, $5
           WHERE EXISTS (SELECT FROM filing_chunks WHERE collection = $1 AND digest = $2) ON CONFLICT DO NOTHING""",
        [
            (collection, digest, part, len(vector), HalfVector(vector))
            for digest, windows in sorted(vectors.items())
            for part, vector in enumerate(windows)
        ],
    )


async def publish(pool: Pool, collection: str) -> None:
    """Give passages their `embedding`, and delete the vectors that no passage has any more."""
    async with pool.acquire() as connection, connection.transaction():
        await collections.lock(connection, collection)
        filled = await connection.execute(
            """UPDATE filing_chunks c SET embedding = (
                   SELECT l2_normalize(avg(v.embedding::vector ORDER BY part)) FROM passage_vectors v
                   WHERE v.collection = $1 AND v.digest = c.digest)
               WHERE collection = $1 AND embedding IS NULL
                 AND digest IN (SELECT digest FROM passage_vectors WHERE collection = $1)""",
            collection,
        )
        await connection.execute(
            """DELETE FROM passage_vectors WHERE collection = $1 AND digest IN (
                   SELECT digest FROM passage_vectors WHERE collection = $1
                   EXCEPT SELECT digest FROM filing_chunks WHERE collection = $1)""",
            collection,
        )
        await connection.execute(
            """DELETE FROM embedding_models
               WHERE collection = $1 AND NOT EXISTS (SELECT FROM passage_vectors WHERE collection = $1)""",
            collection,
        )
        if filled != "UPDATE 0":
            await collections.bump(connection, collection)
    # Until autovacuum comes by, every look-up of a word would read through the index's unsorted entries.
    await pool.execute("SELECT gin_clean_pending_list('filing_chunks_by_term')")
