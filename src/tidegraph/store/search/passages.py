"""Reading passages through the word index, the vector index and the entities that they mention."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from tidegraph.store.database import Pool
from tidegraph.store.provenance import CITED_AS
from tidegraph.text.passages import EntityName, IndexedPassage

Embed = Callable[[Sequence[str]], Awaitable[NDArray[np.float32]]]

# A word in more passages than this hardly tells them apart, so reading stops there.
MOST_POSTINGS = 10_000
# Up to this many passages, comparing every vector is quick and exact. Past it, HNSW is used.
EXACT_PASSAGES = 10_000
# HNSW finds windows, and several of the nearest may be of one passage.
_WINDOWS_A_PASSAGE = 3
# The expression of the index filing_chunks_by_term.
_TAGGED_TERMS = "(terms || ARRAY['@' || collection, '#' || document_id::text])"
# Past this many documents, leaving the others out afterwards is cheaper than looking up a tag for each.
_TAGGED_DOCUMENTS = 50


@dataclass
class PassageIndex:
    """A collection's passages, or those of some documents or one community. It holds no connection between calls."""

    pool: Pool
    collection: str
    embed: Embed | None = None
    documents: Sequence[UUID] | None = None
    community: UUID | None = None
    size: int = 0
    unembedded: int = 0
    _vectors: dict[str, asyncio.Future[NDArray[np.float32]]] = field(default_factory=dict)

    @property
    def filtered(self) -> bool:
        return self.documents is not None or self.community is not None

    def within(self, documents: Sequence[UUID]) -> "PassageIndex":
        """Return the index of these documents. It shares this one's vectors, so a question is embedded once."""
        return replace(self, documents=documents)

    async def count(self) -> None:
        if self.filtered:
            self.size = (await self.fetch("SELECT count(*) FROM filing_chunks c WHERE {scope}"))[0][0]
        else:
            stored = "SELECT passages FROM passage_counts WHERE collection = $1"
            self.size = await self.pool.fetchval(stored, self.collection) or 0

    async def count_unembedded(self) -> None:
        rows = await self.fetch("SELECT count(*) FROM filing_chunks c WHERE embedding IS NULL AND {scope}")
        self.unembedded = rows[0][0]

    async def holding(self, groups: Sequence[Sequence[str]]) -> list[frozenset[str]]:
        """Return, for each group of terms, the passages that have them all."""
        few = self.documents is not None and len(self.documents) <= _TAGGED_DOCUMENTS
        # OFFSET 0 keeps the planner on the word index: by any other way it would unpack every passage's terms.
        rows = await self.fetch(
            f"""SELECT (SELECT string_agg(chunk_id::text, ' ') FROM (
                    SELECT chunk_id FROM (
                        SELECT collection, chunk_id, document_id FROM filing_chunks
                        WHERE {_TAGGED_TERMS} @> array_append(string_to_array(wanted, ' '), '@' || $1::text)
                          AND ($5::text[] IS NULL OR {_TAGGED_TERMS} && $5) OFFSET 0) c
                    WHERE {{scope}} LIMIT {MOST_POSTINGS}) held)
                FROM unnest($4::text[]) WITH ORDINALITY AS groups(wanted, n) ORDER BY n""",
            [" ".join(group) for group in groups],
            [f"#{document}" for document in self.documents or ()] if few else None,
            settings="SET LOCAL enable_seqscan = off",
        )
        return [frozenset((row[0] or "").split()) for row in rows]

    async def mentioning(self, entities: Sequence[str]) -> list[frozenset[str]]:
        """Return, for each entity, the passages that mention it by any of its names."""
        rows = await self.fetch(
            f"""SELECT (SELECT string_agg(chunk_id::text, ' ') FROM (
                    SELECT chunk_id FROM entity_mentions m JOIN filing_chunks c USING (collection, chunk_id)
                    WHERE m.entity_id = wanted AND {{scope}} LIMIT {MOST_POSTINGS}) held)
                FROM unnest($4::uuid[]) WITH ORDINALITY AS entities(wanted, n) ORDER BY n""",
            entities,
        )
        return [frozenset((row[0] or "").split()) for row in rows]

    async def mentions(self, passage: str) -> list[EntityName]:
        rows = await self.pool.fetch(
            """SELECT entity_id::text, name FROM (
                   SELECT DISTINCT ON (entity_id) entity_id, name, name_key FROM entity_mentions
                   WHERE collection = $1 AND chunk_id = $2 ORDER BY entity_id, length(name_key) DESC, name_key
               ) fullest ORDER BY name_key""",
            self.collection,
            passage,
        )
        return [EntityName(*row) for row in rows]

    async def called(self, name_keys: Sequence[str]) -> list[EntityName]:
        """Return the entity that each of these folded names most often stands for, or that the user calls so."""
        rows = await self.fetch(
            """SELECT DISTINCT ON (name_key) entity_id::text, name_key
               FROM entity_mentions m JOIN filing_chunks c USING (collection, chunk_id)
               WHERE name_key = ANY($4) AND {scope} GROUP BY 1, 2 ORDER BY name_key, count(*) DESC, 1""",
            name_keys,
        )
        given = await self.fetch(
            """SELECT DISTINCT ON (k.name_key) k.entity_id::text, k.name_key
               FROM entity_corrections k JOIN entity_mentions m USING (collection, entity_id)
               JOIN filing_chunks c USING (collection, chunk_id)
               WHERE k.name_key = ANY($4) AND {scope} ORDER BY k.name_key, k.number DESC""",
            name_keys,
        )
        return list({row[1]: EntityName(*row) for row in (*rows, *given)}.values())

    async def renamed(self, question: str) -> dict[str, str]:
        """Return the names in a question that only the user gave, each with the one that the documents print most."""
        rows = await self.pool.fetch(
            """SELECT k.name, mode() WITHIN GROUP (ORDER BY m.name)
               FROM entity_corrections k JOIN entity_mentions m USING (collection, entity_id)
               WHERE collection = $1 AND NOT undone AND strpos(lower($2), lower(k.name)) > 0
               GROUP BY k.name HAVING NOT bool_or(m.name_key = k.name_key)""",
            self.collection,
            question,
        )
        return {row[0]: row[1] for row in rows}

    async def load(self, ids: Sequence[str]) -> list[IndexedPassage]:
        rows = await self.pool.fetch(
            f"""SELECT chunk_id::text AS id, c.text, d.title, c.subject AS stated_title, section, page, last_page,
                      d.key AS document, dated, cik, accession, c.position, c.about, {CITED_AS}
               FROM filing_chunks c JOIN documents d USING (collection, document_id)
               WHERE collection = $1 AND chunk_id = ANY($2::uuid[])""",
            self.collection,
            ids,
        )
        return [IndexedPassage(**row) for row in rows]

    async def documents_of(self, ids: Collection[str]) -> list[tuple[str, list[list[Any]], dict[str, int]]]:
        """Return the text and the blocks of these passages' documents, each with where those passages end in it."""
        rows = await self.pool.fetch(
            """SELECT text, layout -> 'blocks', ends FROM documents JOIN (
                   SELECT document_id, jsonb_object_agg(chunk_id, end_offset) AS ends FROM filing_chunks
                   WHERE collection = $1 AND chunk_id = ANY($2::uuid[]) GROUP BY 1) passages USING (document_id)
               WHERE collection = $1 AND layout ? 'blocks'""",
            self.collection,
            list(ids),
        )
        return [(text, blocks, ends) for text, blocks, ends in rows]

    async def nearest(self, text: str, limit: int) -> list[str]:
        """Return the passages with a window nearest to `text` in meaning."""
        if (vector := await self._vector(text)) is None:
            return []
        if self.size <= EXACT_PASSAGES:
            rows = await self.fetch(
                """SELECT chunk_id::text FROM filing_chunks c JOIN passage_vectors v USING (collection, digest)
                   WHERE {scope} GROUP BY chunk_id ORDER BY min(v.embedding <#> $4), chunk_id LIMIT $5""",
                vector,
                limit,
            )
        else:
            size = vector.dimensions()
            rows = await self.fetch(
                f"""SELECT chunk_id::text FROM (
                        SELECT digest, embedding::halfvec({size}) <#> $4 AS distance FROM passage_vectors
                        WHERE collection = $1 AND dimensions = {size} ORDER BY distance LIMIT $5 * {_WINDOWS_A_PASSAGE}
                    ) near JOIN filing_chunks c USING (digest)
                    WHERE {{scope}} GROUP BY chunk_id ORDER BY min(distance), chunk_id LIMIT $5""",
                vector,
                limit,
                settings="SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 200",
            )
        return [row[0] for row in rows]

    async def cosines(self, text: str, ids: Sequence[str]) -> dict[str, float]:
        """Return the cosine of each passage's nearest window. A passage without vectors is left out."""
        if (vector := await self._vector(text)) is None:
            return {}
        rows = await self.pool.fetch(
            """SELECT chunk_id::text, -min(v.embedding <#> $3)
               FROM filing_chunks c JOIN passage_vectors v USING (collection, digest)
               WHERE collection = $1 AND chunk_id = ANY($2::uuid[]) GROUP BY chunk_id""",
            self.collection,
            ids,
            vector,
        )
        return {row[0]: row[1] for row in rows}

    async def _vector(self, text: str) -> HalfVector | None:
        if self.embed is None or not text:
            return None
        if text not in self._vectors:
            self._vectors[text] = asyncio.ensure_future(self.embed([text]))
        return next(map(HalfVector, await self._vectors[text]), None)

    async def fetch(self, query: str, *args: object, settings: str = "") -> list[Any]:
        """Run `query` with `{scope}` standing for the condition on the passages `c`. Its own arguments start at $4."""
        scope = """c.collection = $1 AND ($2::uuid[] IS NULL OR c.document_id = ANY($2))
            AND ($3::uuid IS NULL OR c.chunk_id IN (
                SELECT chunk_id FROM graph_community_members k
                JOIN entity_mentions e ON e.collection = $1 AND e.entity_id = k.node_id WHERE k.community_id = $3))"""
        async with self.pool.acquire() as connection, connection.transaction(readonly=True):
            # A plan made for any filter would be slow for none.
            await connection.execute(f"SET LOCAL plan_cache_mode = force_custom_plan; {settings}")
            return await connection.fetch(
                query.format(scope=scope), self.collection, self.documents, self.community, *args
            )
