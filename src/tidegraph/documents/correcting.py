"""Turn a user's merge, split or rename into a stored rule, and bring the graph in line with it.

A rule holds names and no node ids, so every later build can apply it again. Call this under the collection's lock.
"""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

from tidegraph.documents.entities.aliases import UNKNOWN, commonest, fold, scoped, unscoped
from tidegraph.documents.entities.browsing import find_entity, keys_of
from tidegraph.documents.publishing import Publisher
from tidegraph.schema.common import Notice
from tidegraph.schema.entities import Action, Correction, EntityCorrection, ListedEntity
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.store.documents import corrections, entity_catalog
from tidegraph.store.documents.document_rows import Anchor, CorrectionRule, Split
from tidegraph.store.documents.entity_catalog import Mention
from tidegraph.store.search.surroundings import named_and_dated
from tidegraph.wording import listed


async def correct(publisher: Publisher, asked: EntityCorrection) -> Correction:
    """Raises NotFound, Ambiguous or InvalidInput if `asked` does not fit the graph as it stands."""
    conn, collection = publisher.conn, publisher.collection
    if asked.name and not fold(asked.name):
        raise InvalidInput(f"{asked.name!r} is no name: it needs a letter or a digit.")
    number = asked.undo or await corrections.next_number(conn, collection)
    if asked.undo:
        await _undo(publisher, number)
    elif asked.split:
        await _split(publisher, number, await find_entity(conn, collection, asked.split), asked)
    else:
        await _merge_or_rename(publisher, number, asked)
    made = await corrections.find(conn, collection, number)
    assert made
    return made


async def namesakes(
    publisher: Publisher, asked: Sequence[EntityCorrection], made: Sequence[Correction]
) -> list[Notice]:
    """Warn of each name that the corrections gave and that another entity has too, once all of them are made."""
    conn, collection = publisher.conn, publisher.collection
    warnings = []
    for name, correction in ((one.name, it) for one, it in zip(asked, made, strict=True) if one.name):
        found = await entity_catalog.called(conn, collection, name)
        if correction.entity_id not in {it.node_id for it in found}:
            continue
        # What is split off may well take an alias of the entity that it leaves.
        if correction.action != "split":
            found += await entity_catalog.also_called(conn, collection, name, [])
        if other := next((it for it in found if it.node_id != correction.entity_id), None):
            merge = f"tidegraph entities merge {other.node_id} {correction.entity_id} --collection {collection}"
            message = f"Another entity is called {name!r} too, and the two stay apart. If they are one, run `{merge}`."
            warnings.append(Notice(code="name_shared", message=message))
    return warnings


async def _merge_or_rename(publisher: Publisher, number: int, asked: EntityCorrection) -> None:
    conn, collection = publisher.conn, publisher.collection
    found = [await find_entity(conn, collection, name) for name in asked.merge or [asked.rename or ""]]
    first, *others = entities = list({entity.node_id: entity for entity in found}.values())
    if asked.merge and not others:
        raise InvalidInput(f"{listed([repr(name) for name in asked.merge])} are one entity already: {first.name!r}.")
    anchors = [_anchors(await entity_catalog.mentions_of(conn, collection, entity.node_id)) for entity in entities]
    absorbed = {entity.node_id for entity in others}
    replaces = [
        it.number for it in await corrections.standing(conn, collection) if it.name and it.entity_id in absorbed
    ]
    rule = CorrectionRule(number, anchors, None, asked.name, replaces, None)
    if others:
        summary = f"Merged {listed([repr(entity.name) for entity in others], 5)} into {first.name!r}"
        await _add(publisher, rule, "merge", summary + (f", as {asked.name!r}" if asked.name else ""))
    else:
        await _add(publisher, rule, "rename", f"Renamed {first.name!r} to {asked.name!r}")


def _anchors(mentions: Sequence[Mention]) -> list[Anchor]:
    own, _, kind = mentions[0].entity_key.rpartition("|")
    counts = Counter(Anchor(it.key, kind if it.origin == "rules" or it.type == UNKNOWN else it.type) for it in mentions)
    return list(dict.fromkeys([Anchor(own, kind), *sorted(counts, key=lambda anchor: (-counts[anchor], anchor))]))


async def _split(publisher: Publisher, number: int, entity: ListedEntity, asked: EntityCorrection) -> None:
    conn, collection = publisher.conn, publisher.collection
    every = taken = await entity_catalog.mentions_of(conn, collection, entity.node_id)
    names: set[str] = set()
    for name in asked.names:
        given = {it.name_key for it in every}
        if not (key := next((key for key in keys_of(name) if key in given), None)):
            known = listed([repr(it) for it in {it.name_key: it.name for it in every}.values()], 10)
            raise NotFound(f"No passage names {entity.name!r} only as {name!r}. What can be split off is {known}.")
        names.add(key)
    taken = [it for it in taken if not names or it.name_key in names]
    where: set[UUID] = set()
    for document in asked.documents:
        meant = {it.document_id for it in taken}.intersection(
            await named_and_dated(conn, collection, [document], None, None)
        )
        if not meant:
            known = listed([repr(title) for title in dict.fromkeys(it.title for it in taken)], 5)
            raise NotFound(
                f"{document!r} does not name {listed([*map(repr, asked.names or [entity.name])])}: see {known}."
            )
        where |= meant
    taken = [it for it in taken if not where or it.document_id in where]
    if len(taken) == len(every):
        raise InvalidInput(f"That is every mention of {entity.name!r}, so nothing would be left. Rename it instead.")
    split = Split(
        keys=sorted({it.key for it in every}),
        types=sorted({it.type for it in every if it.origin != "rules"} - {UNKNOWN}),
        names=sorted(names),
        documents=sorted({it.document for it in taken} if where else ()),
        new_key=scoped(commonest(Counter(unscoped(it.name_key if names else it.key)[0] for it in taken)), f"#{number}"),
    )
    what = listed([repr(name) for name in asked.names], 5) or "the mentions"
    place = f" in {listed([*dict.fromkeys(it.title for it in taken)], 3)}" if where else ""
    summary = f"Split {what}{place} from {entity.name!r}" + (f", as {asked.name!r}" if asked.name else "")
    rule = CorrectionRule(number, [[Anchor(split.new_key, UNKNOWN)]], split, asked.name, [], None)
    await _add(publisher, rule, "split", summary, {it.document_id for it in taken})


async def _add(
    publisher: Publisher, rule: CorrectionRule, action: Action, summary: str, documents: set[UUID] | None = None
) -> None:
    await corrections.add(publisher.conn, publisher.collection, rule, action, summary, rule.name and fold(rule.name))
    await publisher.follow(rule, documents or set())


async def _undo(publisher: Publisher, number: int) -> None:
    conn, collection = publisher.conn, publisher.collection
    standing = {rule.number: rule for rule in await corrections.standing(conn, collection)}
    if not (rule := standing.get(number)):
        state = "was undone already" if await corrections.find(conn, collection, number) else "does not exist"
        raise NotFound(
            f"Correction {number} {state}. `tidegraph entities corrections --collection {collection}` lists them."
        )
    # A later split may have taken some of this one's mentions further.
    keys = [it.split.new_key for it in standing.values() if rule.split and it.split and it.number >= number]
    await corrections.undo(conn, collection, number)
    await publisher.follow(rule, await entity_catalog.documents_with(conn, collection, keys))
