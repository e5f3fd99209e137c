"""The entities of a collection's documents, as users look for them."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.entities import ListedEntity
from tidegraph.store.database import Database
from tidegraph.store.documents.document_rows import Origin

_ENTITIES = """
    SELECT node_id, name, meta ->> 'type' AS type, coalesce(meta -> 'aliases', '[]') AS aliases,
           (meta -> 'passages')::int AS passages
    FROM graph_nodes WHERE collection = $1 AND kind = 'entity' AND origin = 'documents' AND meta ? 'passages'
"""
_MOST_FIRST = 'ORDER BY passages DESC, name COLLATE "C", node_id'


class Mention(NamedTuple):
    chunk_id: UUID
    document_id: UUID
    document: str
    title: str
    name: str
    name_key: str
    key: str
    """Under which it is resolved."""
    type: str
    origin: Origin
    entity_key: str


async def listing(
    database: Database, collection: str, text: str | None, kind: str | None, limit: int, offset: int
) -> tuple[list[ListedEntity], int]:
    """Return a page of those of type `kind` that have `text` in a name, and how many there are."""
    chosen = f"""FROM ({_ENTITIES}) entity
        WHERE ($3::text IS NULL OR type = lower($3)) AND ($2::text IS NULL OR EXISTS (
            SELECT FROM jsonb_array_elements_text(aliases || to_jsonb(name)) said
            WHERE strpos(lower(said), lower($2)) > 0))"""
    rows = await database.fetch(
        f"SELECT * {chosen} {_MOST_FIRST} LIMIT $4 OFFSET $5", collection, text, kind, limit, offset
    )
    total: int = await database.fetchval(f"SELECT count(*) {chosen}", collection, text, kind)
    return [ListedEntity(**row) for row in rows], total


async def called(database: Database, collection: str, name: str) -> list[ListedEntity]:
    """Return those that have this name, node id or key."""
    query = f"{_ENTITIES} AND (lower(name) = lower($2) OR $2 IN (node_id::text, key_txt, 'entity:' || key_txt))"
    return [ListedEntity(**row) for row in await database.fetch(f"{query} {_MOST_FIRST}", collection, name)]


async def also_called(database: Database, collection: str, name: str, keys: Sequence[str]) -> list[ListedEntity]:
    """Return those that have `name` as an alias, or that a passage gives one of `keys`."""
    rows = await database.fetch(
        f"""{_ENTITIES} AND (
            node_id IN (SELECT entity_id FROM entity_mentions WHERE collection = $1 AND name_key = ANY($3))
            OR lower($2) IN (SELECT lower(jsonb_array_elements_text(meta -> 'aliases')))) {_MOST_FIRST}""",
        *(collection, name, keys),
    )
    return [ListedEntity(**row) for row in rows]


async def description(database: Database, entity: UUID) -> str:
    return await database.fetchval("SELECT meta ->> 'description' FROM graph_nodes WHERE node_id = $1", entity) or ""


async def mentions_of(database: Database, collection: str, entity: UUID) -> list[Mention]:
    rows = await database.fetch(
        """SELECT chunk_id, document_id, key, title, name, name_key, coalesce(stands_for, name_key), type, origin,
                  entity_key
           FROM entity_mentions JOIN documents USING (collection, document_id)
           WHERE collection = $1 AND entity_id = $2 ORDER BY key, name""",
        *(collection, entity),
    )
    return [Mention(*row) for row in rows]


async def documents_with(database: Database, collection: str, keys: Sequence[str]) -> set[UUID]:
    """Return the documents in which a name stands for one of these keys."""
    query = "SELECT DISTINCT document_id FROM entity_mentions WHERE collection = $1 AND stands_for = ANY($2)"
    return {row[0] for row in await database.fetch(query, collection, keys)}
