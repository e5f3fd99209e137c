"""How the things that an answer cites stand now."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID

from asyncpg import Record

from tidegraph.ids import as_uuid, node_id, stable_id
from tidegraph.schema.answers import Evidence
from tidegraph.store.communities.hierarchy import get_communities
from tidegraph.store.database import Database
from tidegraph.store.graph.doubts import DOUBT


class Document(NamedTuple):
    digest: str
    labels: str


class Node(NamedTuple):
    kind: str
    name: str
    corrected_at: datetime | None


class Edge(NamedTuple):
    src: UUID
    dst: UUID
    relation: str
    asof: date | None
    shares: float | None
    """None unless it is a holding or a trade."""
    options: float | None
    value_usd: float | None
    doubt: str | None


class Filing(NamedTuple):
    filer_id: UUID | None
    filer: str | None
    asof: str | None
    superseded: bool
    in_force: dict[str, str | None]
    """The filings that its book is now made of, each with the day on which it was filed."""


@dataclass(frozen=True)
class Standing:
    """Each by the id, document key or accession under which it is cited. What has gone is absent."""

    passages: set[str]
    documents: dict[str, Document]
    nodes: dict[str, Node]
    edges: dict[str, Edge]
    filings: dict[str, Filing]
    reports: dict[str, str]
    """The text of each."""

    @property
    def marks(self) -> dict[str, str]:
        """What must be the same later for a source to be unchanged.

        An entity's description is left out: other documents move that.
        """
        marks: dict[str, object] = {
            **dict.fromkeys(self.passages),
            **{text_of(key): one.digest for key, one in self.documents.items()},
            **{labels_of(key): one.labels for key, one in self.documents.items()},
            **{key: (one.name, str(one.corrected_at)) * (one.kind == "entity") for key, one in self.nodes.items()},
            **{key: (one.shares, one.options, one.value_usd, one.doubt) for key, one in self.edges.items()},
            **{key: (one.superseded, sorted(one.in_force)) for key, one in self.filings.items()},
            **self.reports,
        }
        return {key: stable_id(repr(mark)).hex for key, mark in marks.items()}


def text_of(document: str) -> str:
    return f"text of {document}"


def labels_of(document: str) -> str:
    return f"labels of {document}"


def within(evidence: Iterable[Evidence]) -> Iterator[Evidence]:
    """Yield each item, and all that it rests on."""
    for item in evidence:
        yield item
        yield from within(item.passages)


_PASSAGES = "SELECT chunk_id::text FROM filing_chunks WHERE collection = $1 AND chunk_id = ANY($2)"
_DOCUMENTS = "SELECT key, md5(text), labels::text FROM documents WHERE collection = $1 AND document_id = ANY($2)"
_NODES = """
    SELECT node_id::text, kind, name, (
        SELECT max(created_at) FROM entity_corrections WHERE collection = $1 AND entity_id = node_id AND NOT undone
    ) FROM graph_nodes WHERE collection = $1 AND node_id = ANY($2)"""
_EDGES = f"""
    SELECT edge_id::text, src, dst, relation, asof, CASE WHEN attrs ? 'equityShares' THEN weight::float8 END,
           (attrs ->> 'optionsShares')::float8, (attrs ->> 'valueUsd')::float8, {DOUBT}
    FROM graph_edges e WHERE collection = $1 AND edge_id = ANY($2)"""
_FILINGS = """
    SELECT f.key_txt, filer.node_id, filer.name, f.meta ->> 'asof', f.meta @> '{"state": "superseded"}', (
        SELECT coalesce(jsonb_object_agg(own.key_txt, own.meta ->> 'filed'), '{}') FROM books b
        JOIN graph_nodes own ON own.collection = $1 AND own.kind = 'filing' AND own.key_txt = ANY(b.accessions)
        WHERE b.holder = filer.node_id AND b.asof = (f.meta ->> 'asof')::date
    )
    FROM graph_nodes f LEFT JOIN LATERAL (
        SELECT n.node_id, n.name FROM graph_edges e JOIN graph_nodes n ON n.node_id = e.src
        WHERE e.collection = $1 AND e.dst = f.node_id AND e.relation = 'filed' AND e.asof IS NULL
        ORDER BY n.node_id LIMIT 1
    ) filer ON true
    WHERE f.collection = $1 AND f.kind = 'filing' AND f.key_txt = ANY($2)"""


async def standing(database: Database, collection: str, sources: Sequence[Evidence]) -> Standing:
    cited = list(within(sources))

    def ids(kind: str) -> set[UUID | None]:
        return {as_uuid(item.id) for item in cited if item.type == kind}

    async def rows(statement: str, keys: Iterable[UUID | str | None]) -> list[Record]:
        wanted = list(filter(None, keys))
        return await database.fetch(statement, collection, wanted) if wanted else []

    accessions = {key for item in cited for key in item.accessions}
    documents = {node_id(collection, "document", item.document) for item in cited if item.document}
    reported = list(filter(None, ids("Reports")))
    communities = await get_communities(database, collection, reported) if reported else []
    return Standing(
        passages={key for (key,) in await rows(_PASSAGES, ids("Sources"))},
        documents={key: Document(*rest) for key, *rest in await rows(_DOCUMENTS, documents)},
        nodes={key: Node(*rest) for key, *rest in await rows(_NODES, ids("Entities"))},
        edges={key: Edge(*rest) for key, *rest in await rows(_EDGES, ids("Relationships"))},
        filings={key: Filing(*rest) for key, *rest in await rows(_FILINGS, accessions)},
        reports={str(one.community_id): one.report.text if one.report else "" for one in communities},
    )


async def named_in(database: Database, collection: str, passages: Iterable[str]) -> list[tuple[str, UUID]]:
    """Return each name in the passages, with the entity that it stands for there."""
    rows = await database.fetch(
        "SELECT DISTINCT name, entity_id FROM entity_mentions WHERE collection = $1 AND chunk_id = ANY($2::uuid[])",
        *(collection, list(passages)),
    )
    return [(name, entity) for name, entity in rows]
