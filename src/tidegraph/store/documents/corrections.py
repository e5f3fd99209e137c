"""The corrections that users made to entities. Writers hold the collection's lock."""

from collections.abc import Mapping
from uuid import UUID

from tidegraph.schema.entities import Action, Correction
from tidegraph.store.database import Connection, Database
from tidegraph.store.documents.document_rows import Anchor, CorrectionRule, Split

_LISTED = ", ".join(Correction.model_fields)


async def standing(database: Database, collection: str) -> list[CorrectionRule]:
    """Return those that were not undone, oldest first."""
    rows = await database.fetch(
        f"SELECT {', '.join(CorrectionRule._fields)} FROM entity_corrections "
        "WHERE collection = $1 AND NOT undone ORDER BY number",
        collection,
    )
    return [
        CorrectionRule(number, [[Anchor(*it) for it in own] for own in anchors], split and Split(**split), *rest)
        for number, anchors, split, *rest in rows
    ]


async def listing(database: Database, collection: str, *, undone: bool = False) -> list[Correction]:
    query = f"SELECT {_LISTED} FROM entity_corrections WHERE collection = $1 AND ($2 OR NOT undone) ORDER BY number"
    return [Correction(**row) for row in await database.fetch(query, collection, undone)]


async def find(database: Database, collection: str, number: int) -> Correction | None:
    query = f"SELECT {_LISTED} FROM entity_corrections WHERE collection = $1 AND number = $2"
    return Correction(**row) if (row := await database.fetchrow(query, collection, number)) else None


async def next_number(conn: Connection, collection: str) -> int:
    query = "SELECT coalesce(max(number), 0) + 1 FROM entity_corrections WHERE collection = $1"
    number: int = await conn.fetchval(query, collection)
    return number


async def add(
    conn: Connection, collection: str, rule: CorrectionRule, action: Action, summary: str, name_key: str | None
) -> None:
    await conn.execute(
        """INSERT INTO entity_corrections
               (collection, number, action, summary, name, name_key, anchors, split, replaces)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)""",
        *(collection, rule.number, action, summary, rule.name, name_key),
        [[list(anchor) for anchor in own] for own in rule.anchors],
        rule.split and rule.split._asdict(),
        rule.replaces,
    )


async def undo(conn: Connection, collection: str, number: int) -> None:
    query = "UPDATE entity_corrections SET undone = true, entity_id = NULL WHERE collection = $1 AND number = $2"
    await conn.execute(query, collection, number)


async def point(conn: Connection, collection: str, entities: Mapping[int, UUID | None]) -> None:
    """Record the entity that each of these corrections now bears on."""
    await conn.executemany(
        "UPDATE entity_corrections SET entity_id = $3 WHERE collection = $1 AND number = $2",
        [(collection, number, entity) for number, entity in entities.items()],
    )
