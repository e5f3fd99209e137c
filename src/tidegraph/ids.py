"""Ids are hashes of the collection and a natural key, so a rebuild gives the same nodes and edges."""

from contextlib import suppress
from datetime import date
from hashlib import md5
from uuid import UUID


def stable_id(*parts: str) -> UUID:
    return UUID(bytes=md5("\x1f".join(parts).encode(errors="replace"), usedforsecurity=False).digest())


def as_uuid(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None


def node_id(collection: str, kind: str, key: str) -> UUID:
    return stable_id(collection, kind, key)


def edge_id(src: UUID, dst: UUID, relation: str, asof: date | None) -> UUID:
    return stable_id(str(src), str(dst), relation, asof.isoformat() if asof else "")
