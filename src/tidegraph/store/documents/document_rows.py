"""The rows of documents, passages and names that indexing and the store hand each other."""

from dataclasses import dataclass, fields
from datetime import date
from typing import Any, Literal, NamedTuple
from uuid import UUID

Origin = Literal["model", "rules", "import"]
NEAR = "appears_with"
"""The relation between names that stand close together. It has no direction."""


@dataclass(frozen=True)
class DocumentHeader:
    """A document without its text."""

    document_id: UUID
    key: str
    source: str
    title: str
    dated: date | None
    cik: str | None
    issuer: str | None
    form: str | None
    accession: str | None
    company: str | None
    ticker: str | None
    fiscal_year: int | None
    fiscal_quarter: int | None
    period_end: date | None
    tags: list[str]

    @classmethod
    def columns(cls) -> list[str]:
        return [column.name for column in fields(cls)]

    def values(self) -> list[object]:
        return list(vars(self).values())


@dataclass(frozen=True)
class DocumentRow(DocumentHeader):
    fingerprint: str
    text: str
    stated: dict[str, Any]
    labels: dict[str, Any]
    layout: dict[str, Any]
    facts: list[dict[str, Any]]

    @classmethod
    def stored_columns(cls) -> list[str]:
        """Those of `documents`. Facts go to a table of their own."""
        return [column for column in cls.columns() if column != "facts"]


class PassageRow(NamedTuple):
    chunk_id: UUID
    document_id: UUID
    position: int
    section: str | None
    page: int | None
    last_page: int | None
    start_offset: int
    end_offset: int
    subject: str
    text: str
    tokens: int
    content_hash: str
    extractor: str | None
    terms: list[str]
    digest: UUID
    about: str
    scanned: bool


class MentionRow(NamedTuple):
    entity_id: UUID
    entity_key: str
    document_id: UUID
    chunk_id: UUID
    name_key: str
    name: str
    type: str
    aliases: list[str]
    origin: Origin
    description: str
    is_subject: bool


class StatementRow(NamedTuple):
    edge_id: UUID
    src: UUID
    dst: UUID
    relation: str
    chunk_id: UUID
    description: str
    origin: Origin


class Summary(NamedTuple):
    parts: list[str]
    text: str | None


class NameUsage(NamedTuple):
    """How many passages give one name in one way."""

    name_key: str
    type: str
    origin: Origin
    aliases: list[str]
    passages: int


class Relinking(NamedTuple):
    name_key: str
    type: str
    origin: Origin
    entity_id: UUID
    entity_key: str
