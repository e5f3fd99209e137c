"""Publish a build's drafts. Only what its passages touch is derived again, and the result is that of a fresh build.

Call these inside one transaction that holds the collection's lock.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from tidegraph.documents.entities.aliases import relink, variants
from tidegraph.documents.entities.merging import Merged, merge_mentions, merge_statements
from tidegraph.documents.entities.rule_extraction import RULES
from tidegraph.documents.identity.issuers import link_issuers
from tidegraph.ids import node_id
from tidegraph.schema.fiscal import FiscalPeriod
from tidegraph.schema.jobs import Work
from tidegraph.store.database import Connection
from tidegraph.store.documents import drafts, mentions, name_variants, replacing
from tidegraph.store.documents.document_rows import DocumentHeader, Summary
from tidegraph.store.documents.mentions import Note, Touched
from tidegraph.store.documents.replacing import Replacement
from tidegraph.store.graph import writes
from tidegraph.store.graph.writes import NewEdge, NewNode

# Entities or edges that are in memory together.
_PAGE = 5000
# After this many new passages, Postgres's statistics are too old to plan searches by.
_ANALYZE_FROM = 500


@dataclass(frozen=True)
class Publication:
    changed: bool
    entities_changed: bool
    with_retractions: list[UUID]
    """Entities of which something was said that no passage says any more."""
    by_rule: int
    """Passages that the rules extracted just now, in a collection where a model did others."""


@dataclass
class Publisher:
    conn: Connection
    collection: str
    cpu: Callable[..., Awaitable[Any]]
    _retracted: set[Note] = field(default_factory=set)

    async def publish(
        self, files: Work, extractor: str, removing: Sequence[UUID], sparing: Sequence[UUID]
    ) -> Publication:
        conn, collection = self.conn, self.collection
        await replacing.plan_by_size(conn)
        await drafts.inherit_extractions(conn, files)
        replacement = await replacing.replace(conn, collection, files, removing, sparing)
        extracted = await replacing.adopt_extractions(conn, extractor, by_rule=extractor == RULES)
        await self._write_documents(replacement)
        touched = Touched()
        if extracted or replacement.dropped:
            self._retracted = await mentions.retract(conn, collection, [*replacement.dropped, *extracted], touched)
            moved = await self._link_names(extracted, touched)
            await mentions.restate(conn, collection, [*moved, *extracted], touched)
            await self._derive_entities({entity for entity, _ in touched.entities}, touched.entities)
            await self._derive_edges(touched.edges)
            await replacing.forget_extractions(conn, collection, list(replacement.dropped.values()))
        if len(extracted) >= _ANALYZE_FROM:
            await replacing.analyze(conn)
        with_retractions = sorted({note.entity_id for note in self._retracted})
        changed = bool(replacement.before or replacement.after or extracted)
        by_rule = await replacing.by_rule_beside_model(conn, collection, extracted, RULES)
        return Publication(changed, bool(touched.entities), with_retractions, by_rule)

    async def apply_summaries(self, written: Mapping[UUID, Summary]) -> None:
        await mentions.put_summaries(self.conn, self.collection, written)
        entities = {row.entity_id for row in await mentions.of_entities(self.conn, self.collection, list(written))}
        await self._derive_entities(entities, set())
        await self._derive_edges(written.keys() - entities)

    async def _link_names(self, extracted: Sequence[UUID], touched: Touched) -> set[UUID]:
        """Resolve the names that came or went, and their variants. Return the old passages whose entities changed."""
        conn, collection, retracted = self.conn, self.collection, touched.retracted_names
        new = await mentions.set_aside(conn, collection, extracted)
        await name_variants.add(conn, collection, await self.cpu(variants, new))
        connected = await name_variants.connected(conn, collection, {usage.name_key for usage in new} | retracted)
        linked = [*await mentions.usages(conn, collection, connected), *((usage, None) for usage in new)]
        await name_variants.forget(conn, collection, retracted)
        remaining = [usage for usage, _ in linked if usage.name_key in retracted]
        await name_variants.add(conn, collection, await self.cpu(variants, remaining))
        return await mentions.link(conn, collection, await self.cpu(relink, collection, linked), touched)

    async def _write_documents(self, replacement: Replacement) -> None:
        conn, collection = self.conn, self.collection
        before, after = replacement.before, replacement.after
        await writes.delete_edges(conn, collection, "documents", [edge.id for edge in self._issuer_edges(before)])
        gone = {header.document_id for header in before} - {header.document_id for header in after}
        ciks = {header.cik for header in (*before, *after) if header.cik}
        names = await replacing.issuer_names(conn, collection, list(ciks))
        gone |= {node_id(collection, "issuer", cik) for cik in ciks - names.keys()}
        await writes.delete_nodes(conn, collection, "documents", list(gone))
        issuers = [NewNode("issuer", cik, name, {"cik": cik}) for cik, name in names.items()]
        await writes.put_nodes(conn, collection, "documents", [*issuers, *map(_document_node, after)])
        await writes.put_edges(conn, collection, "documents", self._issuer_edges(after))
        if any(header.issuer or header.ticker or header.cik for header in (*before, *after)):
            await link_issuers(conn, collection)

    def _issuer_edges(self, headers: Iterable[DocumentHeader]) -> Iterator[NewEdge]:
        for header in headers:
            if header.cik:
                attrs = {"accessions": [header.accession] if header.accession else []}
                yield NewEdge(
                    header.document_id, node_id(self.collection, "issuer", header.cik), "mentions", attrs=attrs
                )

    async def _derive_entities(self, entities: set[UUID], links: set[tuple[UUID, UUID]]) -> None:
        """Write or delete these entities, and each of `links`, an entity and a document that may mention it."""
        conn, collection = self.conn, self.collection
        standing: set[tuple[UUID, UUID]] = set()
        for page in _pages(entities):
            rows = await mentions.of_entities(conn, collection, page)
            merged: Merged = await self.cpu(merge_mentions, rows, await mentions.summaries(conn, collection, page))
            await writes.put_nodes(conn, collection, "documents", merged.nodes.values())
            await writes.delete_nodes(conn, collection, "documents", [n for n in page if n not in merged.nodes])
            await mentions.set_overlong(conn, collection, page, merged.overlong)
            self._retracted.difference_update((row.entity_id, row.description) for row in rows)
            mentioned = {(row.entity_id, row.document_id) for row in rows} & links
            await writes.put_edges(conn, collection, "documents", (NewEdge(d, e, "mentions") for e, d in mentioned))
            standing |= mentioned
        await writes.delete_edges(
            conn, collection, "documents", [NewEdge(d, e, "mentions").id for e, d in links - standing]
        )

    async def _derive_edges(self, edges: set[UUID]) -> None:
        conn, collection = self.conn, self.collection
        for page in _pages(edges):
            rows = await mentions.of_edges(conn, collection, page)
            merged: Merged = await self.cpu(merge_statements, rows, await mentions.summaries(conn, collection, page))
            await writes.put_edges(conn, collection, "documents", merged.edges.values())
            await writes.delete_edges(conn, collection, "documents", [n for n in page if n not in merged.edges])
            await mentions.set_overlong(conn, collection, page, merged.overlong)
            self._retracted.difference_update((row.src, row.description) for row in rows)


def _document_node(header: DocumentHeader) -> NewNode:
    meta: dict[str, Any] = {
        "source": header.source,
        "filed": header.dated,
        "form": header.form,
        "accession": header.accession,
    }
    period = header.fiscal_year and str(FiscalPeriod(header.fiscal_year, header.fiscal_quarter))
    meta |= {"company": header.company, "fiscalPeriod": period, "tags": header.tags}
    return NewNode("document", header.key, header.title, {key: value for key, value in meta.items() if value})


def _pages(ids: set[UUID]) -> Iterator[list[UUID]]:
    ordered = sorted(ids, key=lambda value: value.bytes)
    return (ordered[start : start + _PAGE] for start in range(0, len(ordered), _PAGE))
