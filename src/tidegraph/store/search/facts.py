"""The figures that documents tag in XBRL, each with the passage that prints it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import UUID

from tidegraph.schema.answers import Provenance
from tidegraph.store.provenance import FISCAL_PERIOD
from tidegraph.store.search.passages import PassageIndex


@dataclass(frozen=True)
class TaggedFact:
    concept: str
    value: Decimal
    unit: str | None
    scale: int
    decimals: int | None
    start: date | None
    end: date
    dimensions: list[str]
    """Its members."""
    document: Provenance
    passage: str = ""
    from_end: int = 0
    """Where it is printed, counted from the passage's end: its start may repeat a table's headings."""

    @property
    def filed(self) -> tuple[date, date]:
        """Later for a later filing, and for its amendment."""
        return self.document.period_end or date.min, self.document.dated or date.min


async def concepts_in(index: PassageIndex, documents: Sequence[UUID]) -> list[str]:
    rows = await index.pool.fetch(
        """SELECT DISTINCT concept FROM document_facts
           WHERE collection = $1 AND document_id = ANY($2) AND value IS NOT NULL ORDER BY 1""",
        index.collection,
        documents,
    )
    return [row[0] for row in rows]


async def facts_of(index: PassageIndex, documents: Sequence[UUID], wanted: Sequence[str]) -> list[TaggedFact]:
    rows = await index.fetch(
        f"""SELECT DISTINCT ON (f.document_id, f.position)
                   concept, value, unit, scale, decimals, f.period_start, f.period_end, dimensions::text,
                   dated, {FISCAL_PERIOD}, d.period_end, chunk_id::text, c.end_offset - f.start_offset
            FROM document_facts f JOIN documents d USING (collection, document_id)
            JOIN filing_chunks c USING (collection, document_id)
            WHERE {{scope}} AND f.document_id = ANY($4) AND concept = ANY($5) AND value IS NOT NULL
              AND f.start_offset >= c.start_offset AND f.start_offset < c.end_offset
            ORDER BY f.document_id, f.position, c.position""",
        documents,
        wanted,
    )
    return [
        TaggedFact(
            *(row[0], row[1], row[2], row[3], row[4], row[5], row[6]),
            list(json.loads(row[7]).values()),
            Provenance(dated=row[8], fiscal_period=row[9], period_end=row[10]),
            *(row[11], row[12]),
        )
        for row in rows
    ]
