"""How a collection is indexed: the choices that stay with it from one build to the next."""

from collections.abc import Sequence
from uuid import UUID

from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Work
from tidegraph.store.database import Database
from tidegraph.store.documents.drafts import CHOSEN


class Choices(Frozen):
    by_rule: bool = False
    entity_types: list[str] | None = None
    entity_types_fitted: bool = False


async def kept(database: Database, collection: str) -> Choices:
    meta = await database.fetchval("SELECT meta FROM collections WHERE collection = $1", collection)
    return Choices.model_validate(meta or {})


async def keep(database: Database, collection: str, changes: Choices) -> None:
    """Store the fields that are set."""
    query = "UPDATE collections SET meta = meta || $2 WHERE collection = $1"
    await database.execute(query, collection, changes.model_dump(exclude_unset=True))


async def keep_fitted(database: Database, collection: str, types: list[str]) -> list[str]:
    """Store fitted types, unless another build has just done so. Return those that stand."""
    await database.execute(
        """UPDATE collections SET meta = meta || $2
           WHERE collection = $1 AND NOT meta @> '{"entity_types_fitted": true}'""",
        *(collection, {"entity_types": types, "entity_types_fitted": True}),
    )
    return (await kept(database, collection)).entity_types or types


async def sample(database: Database, collection: str, files: Work, removing: Sequence[UUID], limit: int) -> list[str]:
    """Return passages of the run's drafts and of the collection: one of each document before a second of any.

    They are chosen by their hashes, so the same documents give the same sample.
    """
    rows = await database.fetch(
        f"""
        SELECT text FROM (
            SELECT *, row_number() OVER (PARTITION BY document_id ORDER BY content_hash) AS turn FROM (
                SELECT document_id, content_hash, p.text
                FROM ({CHOSEN}) d JOIN passage_drafts p USING (work_id, index, document_id)
                UNION ALL SELECT document_id, content_hash, text FROM filing_chunks
                WHERE collection = $3 AND document_id <> ALL($2::uuid[])
                  AND document_id NOT IN (SELECT document_id FROM document_drafts WHERE work_id = $1)
            ) passages
        ) turns ORDER BY turn, content_hash LIMIT $4
        """,
        *(files.id, removing, collection, limit),
    )
    return list(dict.fromkeys(row[0] for row in rows))
