"""Read a Microsoft GraphRAG index as passages with their extractions, and communities with their reports.

Its names are kept as they are, so that its communities and reports stay true of the graph.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from tidegraph.documents.chunking import Passage
from tidegraph.documents.content import Content, Document, one_line, storable
from tidegraph.documents.cuts import count_tokens
from tidegraph.documents.drafts import FileRows
from tidegraph.documents.entities.aliases import UNKNOWN, Identity
from tidegraph.documents.entities.extraction import Claim, Collector, Status, stated_day
from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.citations import cited_numbers
from tidegraph.files.limits import MAX_TABLE_BYTES
from tidegraph.ids import edge_id, node_id
from tidegraph.schema.communities import Citation, Finding, OutsideCommunity, Report
from tidegraph.schema.errors import Unreadable
from tidegraph.wording import counted, listed

Row = dict[str, Any]

# Each table, by columns that only it has in versions 1 to 3.
_TABLES = {
    "community_reports": {"community", "summary", "findings"},
    "communities": {"community", "level", "entity_ids"},
    "covariates": {"subject_id", "text_unit_id"},
    "relationships": {"source", "target", "text_unit_ids"},
    "text_units": {"id", "text", "n_tokens"},
    "documents": {"id", "title", "text"},
    "entities": {"id", "title", "type", "text_unit_ids"},
}
_STATUSES: dict[str, Status] = {"TRUE": "true", "FALSE": "false"}
_METADATA = re.compile(r"(?:\w+: .*\.\n)+")
_FILE_NAME = re.compile(r".*\.[A-Za-z]{2,4}( \(\d+\))?")


def read_index(collection: str, name: str, paths: Mapping[str, Path]) -> FileRows:
    """`paths` has the index's files, by the hash of their content."""
    tables = _tables(paths.values())
    if missing := [table for table in ("text_units", "entities", "relationships") if table not in tables]:
        raise Unreadable(f"it is part of a Microsoft GraphRAG index, which needs {missing[0]}.parquet beside it")
    draft = FileRows(collection, name, extractor=f"import:{sha256(repr(sorted(paths)).encode()).hexdigest()[:12]}")
    try:
        graph = _Graph(draft, _add_documents(draft, tables))
        graph.add(tables["entities"], tables["relationships"], tables.get("covariates", []))
        draft.communities = graph.communities(tables.get("communities", []), tables.get("community_reports", []))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise Unreadable(f"its tables are not as Microsoft GraphRAG writes them: {error!r:.200}") from error
    return draft


def _tables(paths: Iterable[Path]) -> dict[str, list[Row]]:
    tables = {}
    for path in paths:
        try:
            file = pq.ParquetFile(path)
            size = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
            if size > MAX_TABLE_BYTES:
                raise Unreadable(f"one of its tables unpacks to more than {MAX_TABLE_BYTES >> 30} GB")
            columns = set(file.schema_arrow.names)
            if table := next((table for table, own in _TABLES.items() if own <= columns), None):
                tables[table] = file.read().to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise Unreadable(f"one of its parquet files is damaged or cut short: {error}") from error
    return tables


def _add_documents(draft: FileRows, tables: Mapping[str, list[Row]]) -> dict[str, str]:
    """Add each document with its text units as passages, and return each unit's content hash."""
    units = defaultdict(list)
    for unit in tables["text_units"]:
        units[str(unit.get("document_id") or (unit.get("document_ids") or [draft.source])[0])].append(unit)
    rows = {str(row["id"]): row for row in tables.get("documents", [])}
    hashes: dict[str, str] = {}
    for key, own in units.items():
        row = rows.get(key, {})
        text, passages = _placed(storable(row.get("text") or ""), [storable(unit["text"]) for unit in own])
        title = one_line(row.get("title") or PurePosixPath(draft.source).name)
        subject = title if row and not _FILE_NAME.fullmatch(title) else ""
        added = draft.add(Document(Content(text), title, key=one_line(key)[:500], subject=subject), passages)
        hashes |= {unit["id"]: passage.content_hash for unit, passage in zip(own, added, strict=True)}
    return hashes


def _placed(text: str, units: Sequence[str]) -> tuple[str, list[Passage]]:
    """Find each unit in its document. One that isn't there is added at the end, so that every offset holds."""
    passages, start = [], 0
    for unit in units:
        if (metadata := _METADATA.match(unit)) and not text.startswith(metadata[0]) and unit not in text:
            unit = unit[metadata.end() :]
        if (found := text.find(unit, start)) < 0 and (found := text.find(unit)) < 0:
            text = f"{text}\n\n{unit}" if text else unit
            found = len(text) - len(unit)
        start = found
        passages.append(Passage(start, start + len(unit), unit, count_tokens(unit)))
    return text, passages


class _Graph:
    def __init__(self, draft: FileRows, hashes: Mapping[str, str]) -> None:
        self._draft = draft
        self._hashes = hashes
        self._found = {content_hash: Collector("import") for content_hash in hashes.values()}
        # The text units of each name, by type. Names are one entity only if they have one type.
        self._units: dict[str, dict[str, set[str]]] = {}
        self._nodes: dict[tuple[str, str], UUID] = {}
        self._node_by_id: dict[str, UUID] = {}
        self._citable: dict[tuple[str, int], Citation] = {}
        self._doubtful: set[str] = set()

    def add(self, entities: list[Row], relationships: list[Row], claims: list[Row]) -> None:
        for row in sorted(entities, key=lambda row: _type(row) == UNKNOWN):
            units = self._units.setdefault(_key(row["title"]), {}).setdefault(self._own_type(row), set())
            units.update(self._stating(row["text_unit_ids"]))
        for row in entities:
            for unit in self._stating(row["text_unit_ids"]):
                self._mention(unit, row["title"], self._own_type(row), row.get("description"))
        placed = sum(map(self._add_relationship, relationships))
        for row in claims:
            for unit in self._stating([row["text_unit_id"]] if row["subject_id"] and row.get("description") else []):
                if _key(row["subject_id"]) in self._units:
                    self._mention(unit, row["subject_id"], self._type_in(unit, row["subject_id"]))
                self._found[unit].claim(_claim(row))
        for row in entities:
            if node := self._nodes.get((_key(row["title"]), self._own_type(row))):
                self._node_by_id[row["id"]] = node
                self._citable["Entities", row.get("human_readable_id", -1)] = Citation(type="entity", id=node)
        self._draft.extractions = {content_hash: found.extraction() for content_hash, found in self._found.items()}
        if unlisted := len({name for name, _ in self._nodes} - self._units.keys()):
            message = f"{counted(unlisted, 'name')} in its relationships had no entity, and each was given one."
            self._draft.warn("entities_added", message)
        if lost := len(entities) - len(self._node_by_id) + len(relationships) - placed:
            message = f"{lost:,} entities and relationships were left out: they have no text unit, or only one end."
            self._draft.warn("not_imported", message)
        if self._doubtful:
            self._draft.warn(
                "name_ambiguous",
                f"entities of several types share a name: {listed(sorted(self._doubtful), 5)}. Where a relationship's "
                "or a claim's text unit has both or neither, it was given to the one with more text units.",
            )

    def communities(self, communities: list[Row], reports: list[Row]) -> list[OutsideCommunity]:
        by_number = {int(row["community"]): self._report(row) for row in reports}
        return [
            OutsideCommunity(
                number=int(row["community"]),
                parent=None if row.get("parent") is None or int(row["parent"]) < 0 else int(row["parent"]),
                level=int(row["level"]),
                title=one_line(row.get("title") or ""),
                members=sorted({self._node_by_id[n] for n in row["entity_ids"] or [] if n in self._node_by_id}),
                report=by_number.get(int(row["community"])),
            )
            for row in communities
        ]

    def _stating(self, unit_ids: Sequence[str] | None) -> list[str]:
        return [self._hashes[unit] for unit in unit_ids or [] if unit in self._hashes]

    def _own_type(self, row: Row) -> str:
        """A row with no type is the entity of its name that has one."""
        return next(iter(self._units.get(_key(row["title"]), ())), UNKNOWN) if _type(row) == UNKNOWN else _type(row)

    def _type_in(self, unit: str, title: str) -> str:
        """A relationship or a claim gives only a name. It means the entity of that name in its text unit."""
        types = self._units.get(_key(title), {UNKNOWN: set()})
        kinds = [kind for kind, units in types.items() if unit in units] or list(types)
        self._doubtful.update([one_line(title)] if len(kinds) > 1 else [])
        return min(kinds, key=lambda kind: (-len(types[kind]), kind))

    def _mention(self, unit: str, title: str, kind: str, description: str | None = None) -> UUID | None:
        types = self._units.get(_key(title), {})
        namesake = any(other < kind and not units.isdisjoint(types[kind]) for other, units in types.items())
        if key := self._found[unit].entity(title or "", kind, description or "", namesake=namesake):
            self._nodes[_key(title), kind] = node_id(self._draft.collection, "entity", Identity(key, kind).key)
        return self._nodes.get((_key(title), kind))

    def _add_relationship(self, row: Row) -> bool:
        names, label = (row["source"] or "", row["target"] or ""), None
        for unit in self._stating(row["text_unit_ids"]):
            source, target = (self._mention(unit, name, self._type_in(unit, name)) for name in names)
            label = self._found[unit].relationship(*names, row.get("relation") or "", row.get("description") or "")
            if label and source and target:
                citation = Citation(type="relationship", id=edge_id(source, target, label, None))
                self._citable["Relationships", row.get("human_readable_id", -1)] = citation
        return label is not None

    def _report(self, row: Row) -> Report:
        findings = []
        for finding in row["findings"] or []:
            explanation = finding.get("explanation") or ""
            cited = [self._citable[key] for key in dict.fromkeys(cited_numbers(explanation)) if key in self._citable]
            summary = _prose(finding.get("summary"))
            findings.append(Finding(summary=summary, explanation=_prose(explanation), citations=cited))
        return Report(
            title=_prose(row.get("title")),
            summary=_prose(row["summary"]),
            findings=findings,
            rating=row.get("rank") or 0,
            rating_explanation=_prose(row.get("rating_explanation") or row.get("rank_explanation")),
            generated_by="imported",
        )


def _key(title: str | None) -> str:
    return one_line(title or "").casefold()


def _type(entity: Row) -> str:
    return one_line(entity.get("type") or "").casefold()[:40] or UNKNOWN


def _prose(text: str | None) -> str:
    return CITATION.sub("", storable(text or "")).strip()


def _claim(row: Row) -> Claim:
    return Claim(
        subject=row["subject_id"],
        object=row.get("object_id"),
        type=(row.get("type") or "").casefold(),
        status=_STATUSES.get(str(row.get("status")).upper(), "suspected"),
        start_date=stated_day(row.get("start_date")),
        end_date=stated_day(row.get("end_date"), last=True),
        description=row["description"],
        source_text=row.get("source_text") or "",
    )
