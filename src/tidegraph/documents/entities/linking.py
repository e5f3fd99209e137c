"""Give each name its entity: the one that it resolves to, unless the user has merged that with another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from tidegraph.documents.entities.aliases import UNKNOWN, Identity, resolve
from tidegraph.ids import node_id
from tidegraph.store.documents.document_rows import Anchor, CorrectionRule, NameUsage, Relinking


class Links(NamedTuple):
    relinkings: list[Relinking]
    """The names that need another entity than they have."""
    corrected: dict[int, UUID | None]
    """The entity that each correction bears on."""


def relink(
    collection: str, linked: Sequence[tuple[NameUsage, str | None]], corrections: Sequence[CorrectionRule]
) -> Links:
    """`linked` has each usage with the key of its present entity, if any, and lacks no name of `corrections`."""
    identities = resolve(usage for usage, _ in linked)
    bearers: defaultdict[str, set[Identity]] = defaultdict(set)
    for (key, *_), identity in identities.items():
        bearers[str(key)].add(identity)
    merged: dict[Identity, Identity] = {}

    def final(identity: Identity) -> Identity:
        while identity in merged:
            identity = merged[identity]
        return identity

    targets: dict[int, Identity | None] = {}
    for correction in corrections:
        found = [final(it) for anchors in correction.anchors if (it := _anchored(anchors, bearers))]
        merged |= {other: found[0] for other in found if other != found[0]}
        targets[correction.number] = next(iter(found), None)
    keys = {usage.variant: key for usage, present in linked if (key := final(identities[usage.variant]).key) != present}
    return Links(
        [Relinking(*variant, node_id(collection, "entity", key), key) for variant, key in keys.items()],
        {number: it and node_id(collection, "entity", final(it).key) for number, it in targets.items()},
    )


def _anchored(anchors: Sequence[Anchor], bearers: Mapping[str, set[Identity]]) -> Identity | None:
    """Find the entity that had these names: by its own name, or if no passage gives that any more, by another.

    Another counts only while it has joined no stranger: without Bob Cratchit, "Cratchit" may come to mean Peter.
    """
    keys = {anchor.key for anchor in anchors}
    for anchor in anchors:
        fitting = {
            it for it in bearers.get(anchor.key, ()) if anchor.type == it.type or UNKNOWN in (anchor.type, it.type)
        }
        if anchor != anchors[0]:
            fitting = {it for it in fitting if it.name_key in keys}
        if fitting := {it for it in fitting if it.name_key == anchor.key} or fitting:
            return min(fitting) if len(fitting) == 1 else None
    return None


def given_names(corrections: Sequence[CorrectionRule]) -> dict[UUID, str]:
    """Return what the user calls each entity. The latest name counts."""
    replaced = {number for correction in corrections for number in correction.replaces}
    return {it.entity_id: it.name for it in corrections if it.entity_id and it.name and it.number not in replaced}
