"""List a collection's entities, and find the one that a user means."""

from collections import defaultdict
from difflib import get_close_matches
from uuid import UUID

from tidegraph.documents.entities.aliases import PERSON, UNKNOWN, name_key
from tidegraph.schema.answers import Evidence
from tidegraph.schema.entities import (
    Counted,
    Entities,
    EntityDetails,
    HoldingCommunity,
    ListedEntity,
    MentioningDocument,
)
from tidegraph.schema.errors import Ambiguous, NotFound
from tidegraph.store import collections
from tidegraph.store.communities import hierarchy, reports
from tidegraph.store.database import Database, Pool, snapshot
from tidegraph.store.documents import entity_catalog
from tidegraph.wording import counted, listed

_SHOWN_CANDIDATES, _SHOWN_DOCUMENTS = 8, 100
# A misspelt name is compared with those of this many entities.
_COMPARED = 5000


async def list_entities(
    pool: Pool, collection: str, text: str | None, kind: str | None, limit: int, offset: int = 0
) -> Entities:
    async with snapshot(pool) as conn:
        await collections.require(conn, collection)
        entities, total = await entity_catalog.listing(conn, collection, text, kind, limit, offset)
    return Entities(entities=entities, total=total)


async def one_entity(pool: Pool, collection: str, name: str) -> EntityDetails:
    async with snapshot(pool) as conn:
        await collections.require(conn, collection)
        entity = await find_entity(conn, collection, name)
        mentions = await entity_catalog.mentions_of(conn, collection, entity.node_id)
        description = await entity_catalog.description(conn, entity.node_id)
        communities = await hierarchy.holding(conn, collection, entity.node_id, "entities")
    spellings = {it.name_key: it.name for it in sorted(mentions, key=lambda it: (not it.name.isupper(), -len(it.name)))}
    by_name, by_document = defaultdict[str, set[UUID]](set), defaultdict[tuple[str, UUID, str], set[UUID]](set)
    for mention in mentions:
        by_name[spellings[mention.name_key]].add(mention.chunk_id)
        by_document[mention.document, mention.document_id, mention.title].add(mention.chunk_id)
    names = [Counted(name=name, passages=len(chunks)) for name, chunks in by_name.items()]
    documents = [
        MentioningDocument(id=key, node_id=node_id, title=title, passages=len(it))
        for (key, node_id, title), it in by_document.items()
    ]
    return EntityDetails(
        **dict(entity),
        description=description,
        names=sorted(names, key=lambda it: -it.passages),
        documents=sorted(documents, key=lambda it: -it.passages)[:_SHOWN_DOCUMENTS],
        communities=[
            HoldingCommunity(community_id=it.community_id, title=it.title, size=it.size) for it in communities
        ],
    )


async def passages_of(pool: Pool, collection: str, name: str, limit: int, offset: int) -> list[Evidence]:
    async with snapshot(pool) as conn:
        entity = await find_entity(conn, collection, name)
        rows = await reports.passages_behind(conn, collection, [entity.node_id], limit, offset)
    return [Evidence(type="Sources", **row) for row in rows]


def keys_of(name: str) -> list[str]:
    """Return the keys that a name can have: by rule or from a model, and in an imported index."""
    return [name_key(name, UNKNOWN), name_key(name, PERSON), name.casefold()]


async def find_entity(database: Database, collection: str, name: str) -> ListedEntity:
    found = await entity_catalog.called(database, collection, name)
    found = found or await entity_catalog.also_called(database, collection, name, keys_of(name))
    if len(found) == 1:
        return found[0]
    if found:
        lines = [await _candidate(database, collection, entity) for entity in found[:_SHOWN_CANDIDATES]]
        more = [f"and {len(found) - len(lines):,} more"] * (len(found) > len(lines))
        raise Ambiguous("\n  ".join([f"{name!r} fits {len(found):,} entities. Give the id of one:", *lines, *more]))
    containing, _ = await entity_catalog.listing(database, collection, name, None, 3, 0)
    commonest, _ = await entity_catalog.listing(database, collection, None, None, _COMPARED, 0)
    spelled = {said.casefold(): it.name for it in reversed(commonest) for said in (*it.aliases, it.name)}
    close = [it.name for it in containing] or [
        spelled[it] for it in get_close_matches(name.casefold(), spelled, 3, 0.75)
    ]
    hint = f"Did you mean {' or '.join(map(repr, dict.fromkeys(close)))}?" if close else ""
    raise NotFound(
        f"The documents of the collection {collection!r} have no entity {name!r}. "
        + (hint or f"`tidegraph entities list --collection {collection}` shows those they have.")
    )


async def _candidate(database: Database, collection: str, entity: ListedEntity) -> str:
    titles = dict.fromkeys(it.title for it in await entity_catalog.mentions_of(database, collection, entity.node_id))
    kind = "" if entity.type == UNKNOWN else f"{entity.type}, "
    return f"{entity.node_id}  {entity.name}: {kind}in {counted(entity.passages, 'passage')} of {listed([*titles], 2)}"
