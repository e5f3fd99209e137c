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
    series: str = ""

    @property
    def variant(self) -> "Variant":
        return self.name_key, self.type, self.origin, self.series


Variant = tuple[str, str, Origin, str]
"""The mentions that stand for one entity for certain: those of one key, type, origin and series."""


class Candidate(NamedTuple):
    """A name as it was extracted from a passage."""

    name_key: str
    name: str
    type: str
    origin: Origin
    occurrences: int
    is_subject: bool
    traits: dict[str, int] | None
    """None unless this release's rules found it."""


class ExtractedPassage(NamedTuple):
    chunk_id: UUID
    text: str
    candidates: list[Candidate]


class ExtractedDocument(NamedTuple):
    key: str
    source: str
    subject: str
    passages: list[ExtractedPassage]


class Settled(NamedTuple):
    """A name that a passage keeps."""

    name_key: str
    stands_for: str | None
    """The key under which it is resolved, if that is not its own."""
    series: str


class Split(NamedTuple):
    """Mentions of these `keys` and `types` get `new_key`, if they have one of any `names` and `documents`."""

    keys: list[str]
    types: list[str]
    names: list[str]
    documents: list[str]
    new_key: str


class Anchor(NamedTuple):
    """A name by which a correction knows an entity."""

    key: str
    type: str


class CorrectionRule(NamedTuple):
    number: int
    anchors: list[list[Anchor]]
    """Of each entity that it bears on. They become the first."""
    split: Split | None
    name: str | None
    replaces: list[int]
    entity_id: UUID | None

    @property
    def keys(self) -> set[str]:
        return {anchor.key for anchors in self.anchors for anchor in anchors}


class Relinking(NamedTuple):
    name_key: str
    type: str
    origin: Origin
    series: str
    entity_id: UUID
    entity_key: str
