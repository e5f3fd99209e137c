"""What lies around a question in the graph: its documents, and the entities, relationships and claims near it."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple
from uuid import UUID

from tidegraph.schema.errors import NotFound
from tidegraph.store.database import Database
from tidegraph.store.search.passages import PassageIndex
from tidegraph.wording import listed

# A hub has thousands. These leave several times what a prompt holds to choose from.
_EDGES_OF_AN_ENTITY = 60
_MOST_CLAIMS = 200
# The passages behind a row, those already found first. Under a filter, only what they say may describe it.
_SOURCES = """count(DISTINCT chunk_id) AS passages,
    (array_agg(chunk_id::text ORDER BY array_position($5::uuid[], chunk_id), c.position, chunk_id))[:3] AS chunks,
    (array_agg(x.description ORDER BY array_position($5::uuid[], chunk_id), c.position, chunk_id, x.description))[:3]
        AS notes"""


class EntityRow(NamedTuple):
    id: str
    name: str
    type: str
    aliases: list[str]
    description: str
    by_rule: bool
    passages: int
    chunks: list[str]
    notes: list[str]


class RelationshipRow(NamedTuple):
    id: str
    src: str
    dst: str
    source: str
    target: str
    relation: str
    description: str
    passages: int
    chunks: list[str]
    notes: list[str]


class ClaimRow(NamedTuple):
    id: str
    chunk: str
    subject: str
    object: str | None
    status: str
    start_date: date | None
    end_date: date | None
    description: str


async def named_and_dated(
    db: Database, collection: str, names: Sequence[str], first: date | None, last: date | None
) -> list[UUID]:
    """Return the documents that `names` mean, or with no names any, that are dated from `first` to `last`."""
    rows = await db.fetch(
        r"""SELECT document_id, wanted, coalesce(dated >= $3, $3 IS NULL) AND coalesce(dated <= $4, $4 IS NULL)
            FROM documents, unnest($2::text[]) wanted
            WHERE collection = $1 AND (
                wanted IN ('', key, source, document_id::text, accession) OR lower(wanted) = lower(title)
                OR right(source, length(wanted) + 1) = '/' || wanted OR starts_with(source, rtrim(wanted, '/') || '/'))
        """,
        *(collection, names or [""], first, last),
    )
    if unknown := sorted(set(names) - {row[1] for row in rows}):
        some = await db.fetch("SELECT title FROM documents WHERE collection = $1 ORDER BY 1 LIMIT 6", collection)
        there = f" It has {', '.join(repr(row[0]) for row in some[:5])}{' and more' * (len(some) > 5)}." if some else ""
        raise NotFound(
            f"The collection {collection!r} has no document {listed([repr(n[:100]) for n in unknown], 5)}. "
            f"Give a document's id, title or path.{there}"
        )
    return sorted({row[0] for row in rows if row[2]})


async def filings_about(
    db: Database, collection: str, issuers: Sequence[UUID], known_on: date | None, period: date | None, limit: int
) -> list[UUID]:
    """Return the documents that mention `issuers`: those dated nearest to `period` first, or else the latest."""
    rows = await db.fetch(
        """SELECT document_id FROM documents
           WHERE collection = $1 AND ($3::date IS NULL OR dated <= $3) AND document_id IN (
               SELECT src FROM graph_edges WHERE collection = $1 AND dst = ANY($2) AND relation = 'mentions')
           ORDER BY abs(dated - $4::date), dated DESC NULLS LAST, key LIMIT $5""",
        *(collection, issuers, known_on, period, limit),
    )
    return [row[0] for row in rows]


async def entities_in(index: PassageIndex, passages: Sequence[str], limit: int) -> list[str]:
    """Return the entities that `passages` have most to say about. The first passages count most."""
    rows = await index.pool.fetch(
        """SELECT entity_id::text FROM entity_mentions WHERE collection = $1 AND chunk_id = ANY($2::uuid[])
           GROUP BY 1 ORDER BY sum((ln(1 + occurrences) + is_subject::int) / array_position($2, chunk_id))::real DESC, 1
           LIMIT $3""",
        *(index.collection, passages, limit),
    )
    return [row[0] for row in rows]


async def entities(index: PassageIndex, ids: Sequence[str], passages: Sequence[str]) -> list[EntityRow]:
    rows = await index.fetch(
        f"""SELECT node_id::text, n.name, meta->>'type', coalesce(meta->'aliases', '[]'),
                   coalesce(meta->>'description', ''), by_rule, passages, chunks, notes
            FROM (SELECT entity_id AS node_id, bool_and(x.origin = 'rules') AS by_rule, {_SOURCES}
                  FROM entity_mentions x JOIN filing_chunks c USING (collection, chunk_id)
                  WHERE entity_id = ANY($4::uuid[]) AND {{scope}} GROUP BY 1) found
            JOIN graph_nodes n USING (node_id) ORDER BY array_position($4, node_id)""",
        ids,
        passages,
    )
    return [EntityRow(*row) for row in rows]


async def relationships(index: PassageIndex, ids: Sequence[str], passages: Sequence[str]) -> list[RelationshipRow]:
    """Return the heaviest relationships of the entities `ids`, those between them, and those that `passages` state."""
    rows = await index.fetch(
        f"""WITH near AS (
                SELECT edge_id FROM unnest($4::uuid[]) entity, LATERAL (
                    SELECT edge_id FROM graph_edges
                    WHERE collection = $1 AND (src = entity OR dst = entity) AND asof IS NULL AND relation <> 'mentions'
                    ORDER BY src = ANY($4) AND dst = ANY($4) DESC, weight DESC, edge_id LIMIT {_EDGES_OF_AN_ENTITY}) own
                UNION SELECT edge_id FROM entity_statements WHERE collection = $1 AND chunk_id = ANY($5::uuid[]))
            SELECT edge_id::text, e.src::text, e.dst::text, a.name, b.name, relation,
                   coalesce(attrs->>'description', ''), passages, chunks, notes
            FROM (SELECT edge_id, {_SOURCES} FROM entity_statements x JOIN filing_chunks c USING (collection, chunk_id)
                  WHERE edge_id = ANY(ARRAY(SELECT edge_id FROM near)) AND {{scope}} GROUP BY 1) found
            JOIN graph_edges e USING (edge_id) JOIN graph_nodes a ON a.node_id = e.src
            JOIN graph_nodes b ON b.node_id = e.dst ORDER BY a.name, b.name, relation""",
        ids,
        passages,
    )
    return [RelationshipRow(*row) for row in rows]


async def claims(index: PassageIndex, ids: Sequence[str], passages: Sequence[str]) -> list[ClaimRow]:
    """Return the claims that `passages` make, then those about the entities `ids`."""
    rows = await index.fetch(
        f"""SELECT claim_id::text, chunk_id::text, x.subject, object, status, start_date, end_date, description
            FROM entity_claims x JOIN filing_chunks c USING (collection, chunk_id)
            WHERE chunk_id = ANY($5::uuid[] || ARRAY(
                    SELECT chunk_id FROM entity_mentions WHERE collection = $1 AND entity_id = ANY($4::uuid[])))
              AND (chunk_id = ANY($5) OR subject_id = ANY($4) OR object_id = ANY($4)) AND {{scope}}
            ORDER BY array_position($5, chunk_id), claim_id LIMIT {_MOST_CLAIMS}""",
        ids,
        passages,
    )
    return [ClaimRow(*row) for row in rows]
