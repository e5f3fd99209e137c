"""The issuers that documents can be joined to, and the joins that were made by ticker or by name."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from tidegraph.store.database import Connection


class Issuer(NamedTuple):
    cik: str
    names: list[str]
    tickers: list[str]


class Link(NamedTuple):
    cik: str
    matched_by: str


async def without_cik(conn: Connection, collection: str) -> dict[UUID, tuple[str | None, str | None]]:
    """Return the name and the ticker of each document that gives one of them, and no CIK."""
    rows = await conn.fetch(
        """SELECT document_id, issuer, ticker FROM documents
           WHERE collection = $1 AND cik IS NULL AND (issuer IS NOT NULL OR ticker IS NOT NULL)""",
        collection,
    )
    return {row[0]: (row[1], row[2]) for row in rows}


async def issuers(conn: Connection, collection: str) -> list[Issuer]:
    """Return those of the ownership graph, and those that a document states with their CIK."""
    rows = await conn.fetch(
        """
        SELECT key_txt, jsonb_build_array(name, meta -> 'display_name') || coalesce(meta -> 'aliases', '[]'),
               coalesce(meta -> 'tickers', '[]')
        FROM graph_nodes WHERE collection = $1 AND kind = 'issuer' AND origin = 'ownership'
        UNION SELECT cik, jsonb_build_array(issuer), jsonb_build_array(ticker) FROM documents
        WHERE collection = $1 AND cik IS NOT NULL
        """,
        collection,
    )
    return [Issuer(cik, list(filter(None, names)), list(filter(None, tickers))) for cik, names, tickers in rows]


async def stated(conn: Connection, collection: str, ciks: Collection[str]) -> set[str]:
    rows = await conn.fetch("SELECT cik FROM documents WHERE collection = $1 AND cik = ANY($2)", collection, list(ciks))
    return {row[0] for row in rows}


async def stored(conn: Connection, collection: str) -> dict[UUID, Link]:
    query = "SELECT document_id, cik, matched_by FROM document_issuers WHERE collection = $1"
    return {row[0]: Link(row[1], row[2]) for row in await conn.fetch(query, collection)}


async def replace(conn: Connection, collection: str, links: Mapping[UUID, Link]) -> None:
    await conn.execute("DELETE FROM document_issuers WHERE collection = $1", collection)
    await conn.copy_records_to_table(
        "document_issuers", records=((collection, document, *link) for document, link in links.items())
    )


async def delete_edges(conn: Connection, collection: str, ids: Sequence[UUID]) -> None:
    """Delete the edges of these links. One that a CIK has confirmed meanwhile stays."""
    await conn.execute(
        """DELETE FROM graph_edges
           WHERE collection = $1 AND origin = 'documents' AND edge_id = ANY($2) AND attrs ? 'matchedBy'""",
        *(collection, ids),
    )
