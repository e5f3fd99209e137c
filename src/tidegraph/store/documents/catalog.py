"""Reading what is known of the published documents: their labels, their blocks and their tagged facts."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from tidegraph.schema.documents import DocumentFilter
from tidegraph.store.database import Database
from tidegraph.store.provenance import FISCAL_PERIOD


class Company(NamedTuple):
    issuer: str | None
    company: str | None
    ticker: str | None
    cik: str | None
    documents: list[UUID]


async def companies(db: Database, collection: str) -> list[Company]:
    rows = await db.fetch(
        """SELECT issuer, company, ticker, coalesce(d.cik, link.cik), array_agg(document_id)
           FROM documents d LEFT JOIN document_issuers link USING (collection, document_id)
           WHERE collection = $1 AND coalesce(issuer, ticker, d.cik) IS NOT NULL GROUP BY 1, 2, 3, 4 ORDER BY 1, 3""",
        collection,
    )
    return [Company(*row) for row in rows]


async def issuer_tickers(db: Database, collection: str, ciks: Sequence[str]) -> dict[str, list[str]]:
    rows = await db.fetch(
        """SELECT key_txt, meta -> 'tickers' FROM graph_nodes
           WHERE collection = $1 AND kind = 'issuer' AND key_txt = ANY($2) AND meta ? 'tickers'""",
        *(collection, ciks),
    )
    return {row[0]: row[1] for row in rows}


async def forms(db: Database, collection: str) -> list[str]:
    query = "SELECT DISTINCT form FROM documents WHERE collection = $1 AND form <> '' ORDER BY 1"
    return [row[0] for row in await db.fetch(query, collection)]


async def tags(db: Database, collection: str) -> list[str]:
    query = "SELECT DISTINCT unnest(tags) FROM documents WHERE collection = $1 ORDER BY 1"
    return [row[0] for row in await db.fetch(query, collection)]


async def having(
    db: Database, collection: str, among: Sequence[UUID] | None, of_forms: Sequence[str], wanted: DocumentFilter
) -> list[UUID]:
    """Return those of `among` that have one of the forms, one of the periods, and all the tags."""
    rows = await db.fetch(
        f"""
        SELECT document_id FROM documents d
        WHERE collection = $1 AND ($2::uuid[] IS NULL OR document_id IN (SELECT unnest($2)))
          AND ($3::text[] = '{{}}' OR form = ANY($3)) AND tags @> $4::text[]
          AND ($5::text[] = '{{}}' OR $5 && ARRAY[
              {FISCAL_PERIOD},
              'FY' || coalesce(fiscal_year, extract(year FROM coalesce(period_end, dated))),
              -- An annual report is also that of the fourth quarter.
              'FY' || fiscal_year || 'Q' || coalesce(fiscal_quarter, 4)])
        ORDER BY 1
        """,
        *(collection, among, of_forms, wanted.tags, wanted.fiscal_periods),
    )
    return [row[0] for row in rows]


async def listing(
    db: Database, collection: str, among: Sequence[UUID] | None, limit: int, offset: int = 0
) -> tuple[list[dict[str, Any]], int]:
    """Return some documents in the order of their ids, and how many there are."""
    chosen = "documents WHERE collection = $1 AND ($2::uuid[] IS NULL OR document_id IN (SELECT unnest($2)))"
    rows = await db.fetch(
        f"""
        SELECT key AS id, title, dated AS date, source, passages, unextracted, document_id AS node_id,
               coalesce(company, issuer) AS company, issuer, ticker, coalesce(d.cik, link.cik) AS cik, form,
               {FISCAL_PERIOD} AS fiscal_period, period_end, tags, labels
        FROM (SELECT * FROM {chosen} ORDER BY key LIMIT $3 OFFSET $4) d
        LEFT JOIN document_issuers link USING (collection, document_id), LATERAL (
            SELECT count(*) AS passages, count(*) - count(extractor) AS unextracted FROM filing_chunks
            WHERE collection = $1 AND document_id = d.document_id
        ) counts ORDER BY key
        """,
        *(collection, among, limit, offset),
    )
    return [dict(row) for row in rows], await db.fetchval(f"SELECT count(*) FROM {chosen}", collection, among)


async def files_among(db: Database, collection: str, names: Sequence[str]) -> list[str]:
    """Return those of these files and archives that the collection has documents of."""
    rows = await db.fetch(
        """
        SELECT name FROM unnest($2::text[]) name
        WHERE EXISTS (SELECT FROM documents WHERE collection = $1 AND source = name)
           OR EXISTS (SELECT FROM documents WHERE collection = $1 AND source > name || '/' AND source < name || '0')
        ORDER BY name COLLATE "C"
        """,
        *(collection, names),
    )
    return [row[0] for row in rows]


async def count_of_file(db: Database, collection: str, source: str) -> int:
    query = "SELECT count(*) FROM documents WHERE collection = $1 AND source = $2"
    count: int = await db.fetchval(query, collection, source)
    return count


async def passage_place(db: Database, collection: str, passage: UUID) -> dict[str, Any] | None:
    row = await db.fetchrow(
        """SELECT document_id, start_offset AS start, end_offset AS end, page, last_page
           FROM filing_chunks WHERE collection = $1 AND chunk_id = $2""",
        *(collection, passage),
    )
    return dict(row) if row else None


async def passage_with_text(db: Database, collection: str, document: UUID, text: str) -> UUID | None:
    found: UUID | None = await db.fetchval(
        """SELECT chunk_id FROM filing_chunks WHERE collection = $1 AND document_id = $2 AND text = $3
           ORDER BY position LIMIT 1""",
        *(collection, document, text),
    )
    return found


async def text_and_layout(db: Database, collection: str, document: UUID) -> tuple[str, dict[str, Any]]:
    query = "SELECT text, layout FROM documents WHERE collection = $1 AND document_id = $2"
    row = await db.fetchrow(query, collection, document)
    return (row[0], row[1] or {}) if row else ("", {})


async def facts(
    db: Database, collection: str, document: UUID, concept: str | None, period_end: date | None, limit: int, offset: int
) -> tuple[list[dict[str, Any]], int]:
    """Return a document's facts in its own order, and how many there are. A concept needs no prefix."""
    chosen = """document_facts WHERE collection = $1 AND document_id = $2 AND ($4::date IS NULL OR period_end = $4)
        AND ($3::text IS NULL OR lower($3) IN (lower(concept), lower(split_part(concept, ':', 2))))"""
    arguments = collection, document, concept, period_end
    rows = await db.fetch(f"SELECT * FROM {chosen} ORDER BY position LIMIT $5 OFFSET $6", *arguments, limit, offset)
    return [dict(row) for row in rows], await db.fetchval(f"SELECT count(*) FROM {chosen}", *arguments)
