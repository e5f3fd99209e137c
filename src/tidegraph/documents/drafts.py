"""A file's documents and passages as rows, ready to be published."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from tidegraph.documents.chunking import Passage
from tidegraph.documents.content import Document, Fact, one_line, storable
from tidegraph.documents.entities.extraction import Extraction
from tidegraph.documents.identity.identities import Identity
from tidegraph.documents.identity.labels import from_fields, labelled
from tidegraph.documents.identity.reading import identify
from tidegraph.ids import node_id, stable_id
from tidegraph.schema.build import Rejected
from tidegraph.schema.common import Notice
from tidegraph.schema.communities import OutsideCommunity
from tidegraph.schema.documents import LabelRow, Spared
from tidegraph.store.documents.document_rows import DocumentHeader, DocumentRow, PassageRow
from tidegraph.store.documents.labelled_drafts import Draft
from tidegraph.text.terms import TERMS_VERSION, search_keys

# Characters. A title is shown in every citation.
_LONGEST_TITLE = 500
_IDENTITY = TypeAdapter(Identity)


@dataclass
class FileRows:
    """What one file gave. Only an imported index comes with extractions and communities."""

    collection: str
    source: str
    documents: list[DocumentRow] = field(default_factory=list)
    passages: list[PassageRow] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    spared: Spared = field(default_factory=Spared)
    warnings: list[Notice] = field(default_factory=list)
    extractor: str | None = None
    extractions: dict[str, Extraction] = field(default_factory=dict)
    communities: list[OutsideCommunity] = field(default_factory=list)
    labels: list[LabelRow] = field(default_factory=list)

    def add(self, document: Document, passages: Sequence[Passage]) -> list[PassageRow]:
        key, content = document.key or self.source, document.content
        document_id = node_id(self.collection, "document", key)
        labels, unread = from_fields(document.stated)
        for name in unread:
            if not any(f"`{name}`" in warning.message for warning in self.warnings):
                self.warn("field_unread", f"`{name}` was passed over: {document.stated[name][:40]!r} is not one.")
        # An imported index was extracted under the titles that it came with.
        as_given = Identity(title=one_line(document.title), subject=document.subject)
        identity = labelled(as_given if self.extractor else identify(document), labels)
        unkeyed = (
            PassageRow(
                chunk_id=document_id,
                document_id=document_id,
                position=position,
                section=passage.section,
                page=passage.page,
                last_page=passage.last_page,
                start_offset=passage.start,
                end_offset=passage.end,
                subject=identity.subject,
                text=passage.text,
                tokens=passage.tokens,
                content_hash="",
                extractor=self.extractor,
                terms=[],
                digest=document_id,
                about="",
                scanned=not content.scanned.isdisjoint(range(passage.page or 1, (passage.last_page or 1) + 1)),
            )
            for position, passage in enumerate(passages)
        )
        rows = _keyed(unkeyed, identity)
        row = DocumentRow(
            **vars(_header(document_id, key, self.source, identity)),
            fingerprint="",
            text=content.text,
            stated=_IDENTITY.dump_python(identity, mode="json", exclude_defaults=True),
            labels={},
            layout={"blocks": content.blocks, "pages": content.pages, "scanned": sorted(content.scanned)},
            facts=[_fact_row(position, fact) for position, fact in enumerate(document.facts)],
        )
        fingerprint = _hash(TERMS_VERSION, *map(str, row.values()), *map(repr, passages))
        self.documents.append(replace(row, fingerprint=fingerprint))
        self.passages += rows
        return rows

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=f"{self.source}: {message}"))


def relabelled(drafts: Sequence[Draft]) -> list[Draft]:
    """Return the drafts as their labels make them."""
    return [_relabelled(draft) for draft in drafts]


def _relabelled(draft: Draft) -> Draft:
    old = draft.header
    # A document that an earlier release stored has only its columns to go by.
    columns = vars(old) | {"subject": draft.passages[0].subject if draft.passages else ""}
    stated = _IDENTITY.validate_python(columns if draft.stated is None else draft.stated)
    identity = labelled(stated, draft.labels)
    mark = f":{_hash(json.dumps(draft.labels, sort_keys=True))}" if draft.labels else ""
    return draft._replace(
        header=_header(old.document_id, old.key, old.source, identity),
        fingerprint=draft.fingerprint.partition(":")[0] + mark,
        stated=_IDENTITY.dump_python(stated, mode="json", exclude_defaults=True),
        passages=_keyed(draft.passages, identity),
    )


def _header(document_id: UUID, key: str, source: str, identity: Identity) -> DocumentHeader:
    title = identity.title[:_LONGEST_TITLE] or PurePosixPath(key).name or key
    known: dict[str, Any] = vars(identity) | {"title": title, "tags": list(identity.tags)}
    known |= {"document_id": document_id, "key": key, "source": source}
    return DocumentHeader(*(known[column] for column in DocumentHeader.columns()))


def _keyed(passages: Iterable[PassageRow], identity: Identity) -> list[PassageRow]:
    """Give one document's passages their subject, and the ids and search keys that follow from it."""
    repeats: Counter[str] = Counter()
    rows, about = [], identity.about
    for row in passages:
        # What was imported can't be extracted again.
        subject = row.subject if (row.extractor or "").startswith("import:") else identity.subject
        content_hash = _hash(subject, row.text)
        repeats[content_hash] += 1
        digest, terms = search_keys(subject, row.section, row.text, about)
        rows.append(
            row._replace(
                chunk_id=stable_id(str(row.document_id), content_hash, str(repeats[content_hash])),
                subject=subject,
                content_hash=content_hash,
                extractor=row.extractor if subject == row.subject else None,
                terms=terms,
                digest=digest,
                about=about,
            )
        )
    return rows


def _fact_row(position: int, fact: Fact) -> dict[str, Any]:
    place = {"position": position, "start_offset": fact.offset}
    return vars(fact) | place | {"text": storable(fact.text), "dimensions": dict(fact.dimensions)}


def _hash(*parts: str) -> str:
    return sha256("\x1f".join(parts).encode()).hexdigest()[:32]
