"""Publish a build's drafts. Only what its passages touch is derived again, and the result is that of a fresh build.

Call these inside one transaction that holds the collection's lock.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from tidegraph.documents.entities.aliases import variants
from tidegraph.documents.entities.linking import Links, given_names, relink
from tidegraph.documents.entities.merging import Merged, merge_mentions, merge_statements
from tidegraph.documents.entities.rule_extraction import RULES, is_by_rule
from tidegraph.documents.entities.settling import settle_all
from tidegraph.documents.identity.issuers import link_issuers
from tidegraph.ids import node_id
from tidegraph.llm.tokens import pack
from tidegraph.schema.build import Tally
from tidegraph.schema.fiscal import FiscalPeriod
from tidegraph.schema.jobs import Work
from tidegraph.store.database import Connection
from tidegraph.store.documents import corrections, drafts, mentions, name_variants, replacing, settled_names
from tidegraph.store.documents.document_rows import CorrectionRule, DocumentHeader, Summary
from tidegraph.store.documents.mentions import Note, Touched
from tidegraph.store.documents.replacing import Replacement
from tidegraph.store.graph import writes
from tidegraph.store.graph.writes import NewEdge, NewNode

# Entities or edges that are in memory together.
_PAGE = 5000
# The documents whose names are settled together have this many tokens, unless one alone has more.
_PAGE_TOKENS = 1_000_000
# After this many new passages, Postgres's statistics are too old to plan searches by.
_ANALYZE_FROM = 500


@dataclass(frozen=True)
class Publication:
    changed: bool
    tally: Tally
    by_rule: int
    """Passages that the rules extracted just now, in a collection where a model did others."""


@dataclass
class Publisher:
    conn: Connection
    collection: str
    cpu: Callable[..., Awaitable[Any]]
    entities_changed: bool = False
    _retracted: set[Note] = field(default_factory=set)

    @property
    def with_retractions(self) -> list[UUID]:
        """Entities of which something was said that no passage says any more."""
        return sorted({note.entity_id for note in self._retracted})

    async def publish(
        self, files: Work, extractor: str, removing: Sequence[UUID], sparing: Sequence[UUID]
    ) -> Publication:
        conn, collection = self.conn, self.collection
        await replacing.plan_by_size(conn)
        await drafts.inherit_extractions(conn, files)
        replacement = await replacing.replace(conn, collection, files, removing, sparing)
        # A build that an earlier release planned has extractions by that release's rules and by this one's.
        rules = [RULES, extractor] if is_by_rule(extractor) else []
        extracted = await replacing.adopt_extractions(conn, rules or [extractor], by_rule=bool(rules))
        await self._write_documents(replacement)
        if extracted or replacement.dropped or replacement.after:
            documents = {header.document_id for header in replacement.after}
            await self._update_entities(documents, extracted, list(replacement.dropped), set())
            await replacing.forget_extractions(conn, collection, list(replacement.dropped.values()))
        if len(extracted) >= _ANALYZE_FROM:
            await replacing.analyze(conn)
        changed = bool(replacement.before or replacement.after or extracted)
        by_rule = await replacing.by_rule_beside_model(conn, collection, extracted, rules)
        return Publication(changed, replacement.tally, by_rule)

    async def follow(self, correction: CorrectionRule, documents: set[UUID]) -> None:
        """Bring the graph in line with a correction that was just made or undone. A split bears on `documents`."""
        await replacing.plan_by_size(self.conn)
        await self._update_entities(documents, [], [], correction.keys, correction.entity_id)

    async def apply_summaries(self, written: Mapping[UUID, Summary]) -> None:
        await mentions.put_summaries(self.conn, self.collection, written)
        entities = {row.entity_id for row in await mentions.of_entities(self.conn, self.collection, list(written))}
        await self._derive_entities(entities, set())
        await self._derive_edges(written.keys() - entities)

    async def _update_entities(
        self,
        documents: set[UUID],
        extracted: Sequence[UUID],
        dropped: Sequence[UUID],
        names: set[str],
        entity: UUID | None = None,
    ) -> None:
        """Derive again what follows from changed documents, passages that came or went, and corrected names."""
        conn, collection, touched = self.conn, self.collection, Touched()
        rules = await corrections.standing(conn, collection)
        changed = await self._settle_names(documents, extracted, rules)
        self._retracted |= await mentions.retract(conn, collection, [*dropped, *changed], touched)
        links = await self._link_names(changed, names, touched.retracted_names, rules)
        moved = await mentions.link(conn, collection, links.relinkings, touched)
        await corrections.point(conn, collection, links.corrected)
        await mentions.restate(conn, collection, [*moved, *changed], touched)
        # An entity may change in nothing but the name that the user gave it.
        renamed = [entity]
        for rule in rules:
            if (now := links.corrected.get(rule.number, rule.entity_id)) != rule.entity_id or rule.keys & names:
                renamed += [rule.entity_id, now]
        entities = {entity for entity, _ in touched.entities}.union(filter(None, renamed))
        await self._derive_entities(entities, touched.entities)
        await self._derive_edges(touched.edges)
        self.entities_changed |= bool(entities)

    async def _settle_names(
        self, documents: set[UUID], extracted: Sequence[UUID], rules: Sequence[CorrectionRule]
    ) -> list[UUID]:
        """Return the passages to write: those just extracted, and those whose names now stand for something else."""
        conn, collection, changed, new = self.conn, self.collection, [], set(extracted)
        splits = [rule.split for rule in rules if rule.split]
        sizes = await settled_names.sizes(conn, collection, documents, extracted)
        await settled_names.begin(conn)
        for page in pack(list(sizes), sizes.__getitem__, _PAGE_TOKENS):
            settled = await self.cpu(settle_all, await settled_names.extracted(conn, collection, page), splits)
            stored = await settled_names.stored(conn, collection, [chunk for chunk in settled if chunk not in new])
            differing = {chunk: kept for chunk, kept in settled.items() if chunk in new or set(kept) != stored[chunk]}
            await settled_names.keep(conn, differing)
            changed += list(differing)
        return changed

    async def _link_names(
        self, changed: Sequence[UUID], corrected: set[str], retracted: set[str], rules: Sequence[CorrectionRule]
    ) -> Links:
        """Resolve the names that came, went or were corrected, with their variants and whatever is merged with them."""
        conn, collection = self.conn, self.collection
        new = await mentions.set_aside(conn, collection, changed)
        await name_variants.add(conn, collection, await self.cpu(variants, new))
        connected, further = set[str](), {usage.name_key for usage in new} | retracted | corrected
        while further:
            connected.update(await name_variants.connected(conn, collection, further))
            further = {key for rule in rules if rule.keys & connected for key in rule.keys} - connected
        linked = [*await mentions.usages(conn, collection, list(connected)), *((usage, None) for usage in new)]
        await name_variants.forget(conn, collection, retracted)
        remaining = [usage for usage, _ in linked if usage.name_key in retracted]
        await name_variants.add(conn, collection, await self.cpu(variants, remaining))
        links: Links = await self.cpu(relink, collection, linked, [rule for rule in rules if rule.keys & connected])
        return links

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
        given = given_names(await corrections.standing(conn, collection))
        for page in _pages(entities):
            rows = await mentions.of_entities(conn, collection, page)
            summaries = await mentions.summaries(conn, collection, page)
            merged: Merged = await self.cpu(merge_mentions, rows, summaries, given)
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
