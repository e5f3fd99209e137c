"""What a question about a whole collection reads: whose its documents and communities are, and a sample of passages."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple
from uuid import UUID

from tidegraph.store.database import Database
from tidegraph.store.provenance import FISCAL_PERIOD
from tidegraph.store.search.passages import PassageIndex


class Labelled(NamedTuple):
    """The documents that have the same labels."""

    author: str | None
    ticker: str | None
    form: str | None
    fiscal_period: str | None
    period_end: date | None
    dated: date | None
    documents: list[UUID]


class Sample(NamedTuple):
    passages: list[str]
    total: int


async def companies_documents(index: PassageIndex) -> list[Labelled]:
    rows = await index.pool.fetch(
        f"""SELECT coalesce(company, issuer), ticker, form, {FISCAL_PERIOD}, period_end, dated, array_agg(document_id)
            FROM documents d WHERE collection = $1 AND coalesce(company, issuer) IS NOT NULL
              AND ($2::uuid[] IS NULL OR document_id = ANY($2))
            GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6""",
        *(index.collection, index.documents),
    )
    return [Labelled(*row) for row in rows]


async def has_others(index: PassageIndex) -> bool:
    """Tell whether any document is of no company."""
    found = await index.pool.fetchval(
        """SELECT EXISTS (SELECT FROM documents WHERE collection = $1 AND coalesce(company, issuer) IS NULL
                            AND ($2::uuid[] IS NULL OR document_id = ANY($2)))""",
        *(index.collection, index.documents),
    )
    return bool(found)


async def titled(index: PassageIndex, words: Sequence[str]) -> list[UUID]:
    """Return the documents whose title or path has these words in a row. They hold only letters and digits."""
    rows = await index.pool.fetch(
        """SELECT document_id FROM documents WHERE collection = $1 AND ($2::uuid[] IS NULL OR document_id = ANY($2))
             AND (title ~* $3 OR key ~* $3) ORDER BY 1""",
        *(index.collection, index.documents, "(^|[^[:alnum:]])" + "[^[:alnum:]]+".join(words) + "($|[^[:alnum:]])"),
    )
    return [row[0] for row in rows]


async def sample(index: PassageIndex, having: Sequence[Sequence[str]], most: int, tokens: int) -> Sample:
    """Take passages from each company or document by turns. With `having`, only those with all of one group's terms.

    The order is that of their hashes, so it is the same on any load, and spreads over each document.
    """
    rows = await index.fetch(
        """SELECT chunk_id::text, total FROM (
               SELECT chunk_id, total,
                      sum(tokens) OVER (ORDER BY turn, content_hash, key ROWS UNBOUNDED PRECEDING) AS read
               FROM (
                   SELECT chunk_id, tokens, content_hash, d.key, count(*) OVER () AS total, row_number() OVER (
                       PARTITION BY coalesce(d.company, d.issuer, d.key) ORDER BY content_hash, d.key) AS turn
                   FROM filing_chunks c JOIN documents d USING (collection, document_id)
                   WHERE {scope} AND ($4::text[] = '{{}}' OR EXISTS (
                       SELECT FROM unnest($4) wanted WHERE c.terms @> string_to_array(wanted, ' ')))
                   ORDER BY turn, content_hash, d.key LIMIT $5) first) counted
           WHERE read <= $6 ORDER BY read""",
        *([" ".join(group) for group in having], most, tokens),
    )
    return Sample([row[0] for row in rows], rows[0][1] if rows else 0)


async def main_sources(
    db: Database, collection: str, communities: Sequence[UUID], documents: Sequence[UUID] | None
) -> dict[UUID, str]:
    """Return, for each community, the company or else the document that mentions most of its members.

    A member counts less the more sources have it. With `documents`, a community that is mainly of others is left out.
    """
    rows = await db.fetch(
        """WITH said AS (
               SELECT community_id, node_id, coalesce(d.company, d.issuer, d.title) AS source, count(*) AS times,
                      bool_or(d.document_id = ANY($3)) AS asked
               FROM graph_community_members k
               JOIN entity_mentions m ON m.collection = $1 AND m.entity_id = k.node_id
               JOIN filing_chunks c ON c.collection = $1 AND c.chunk_id = m.chunk_id
               JOIN documents d ON d.collection = $1 AND d.document_id = c.document_id
               WHERE community_id = ANY($2) GROUP BY 1, 2, 3),
           shares AS (SELECT *, times / sum(times) OVER (PARTITION BY community_id, node_id) AS share FROM said)
           SELECT DISTINCT ON (community_id) community_id, source, coalesce(bool_or(asked), false)
           FROM shares GROUP BY 1, 2 ORDER BY 1, sum(share) DESC, source COLLATE "C" """,
        *(collection, communities, documents),
    )
    return {row[0]: row[1] for row in rows if documents is None or row[2]}
