"""The documents of a collection as the command line, HTTP and MCP show them."""

import asyncio
import datetime
from bisect import bisect_right
from decimal import Decimal
from itertools import takewhile
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, PlainSerializer

from tidegraph.documents.content import Block, Kind
from tidegraph.documents.readers.plain import plain_content
from tidegraph.documents.selecting import select_documents
from tidegraph.schema.common import Frozen
from tidegraph.schema.documents import DocumentFilter
from tidegraph.schema.errors import NotFound
from tidegraph.store import collections
from tidegraph.store.database import Database
from tidegraph.store.documents import catalog
from tidegraph.text.tables import cells_of, is_row, is_rule

_Exact = Annotated[Decimal, PlainSerializer(lambda value: f"{value:f}", return_type=str, when_used="json")]


class ListedDocument(Frozen):
    id: str = Field(description="Its given id, else its path.")
    title: str
    date: datetime.date | None
    source: str
    passages: int
    unextracted: int
    node_id: UUID
    company: str | None
    issuer: str | None = Field(description="The company's name as the document gives it.")
    ticker: str | None
    cik: str | None = Field(description="As stated, or of the issuer that it was joined to by ticker or name.")
    form: str | None
    fiscal_period: str | None
    period_end: datetime.date | None
    tags: list[str]
    labels: dict[str, Any] = Field(description="What the user said. All else was read from the document.")


class Documents(Frozen):
    documents: list[ListedDocument]
    total: int


class ShownBlock(Frozen):
    kind: Kind
    start: int
    end: int
    text: str
    level: int = Field(0, description="Of a heading or a list's item, from 1.")
    page: int | None = None
    scanned: bool = False
    columns: list[str] = Field([], description="A table's column headings.")
    rows: list[list[str]] = []


class Blocks(Frozen):
    blocks: list[ShownBlock]
    total: int
    characters: int = Field(description="The length of the whole document.")


class TaggedFact(Frozen):
    concept: str
    value: _Exact | None = Field(description="Exact, with sign and scale applied. Null for text.")
    text: str = Field(description="As printed.")
    unit: str | None
    scale: int
    decimals: int | None
    period_start: datetime.date | None = Field(description="Null for an instant.")
    period_end: datetime.date | None
    dimensions: dict[str, str] = Field(description="Empty for the company as a whole.")
    page: int | None
    start_offset: int | None


class Facts(Frozen):
    facts: list[TaggedFact]
    total: int


async def list_documents(
    db: Database, collection: str, wanted: DocumentFilter, limit: int, offset: int = 0
) -> Documents:
    await collections.require(db, collection)
    rows, total = await catalog.listing(db, collection, await select_documents(db, collection, wanted), limit, offset)
    return Documents.model_validate({"documents": rows, "total": total})


async def one_document(db: Database, collection: str, node_id: UUID) -> ListedDocument:
    rows, _ = await catalog.listing(db, collection, [node_id], 1)
    if not rows:
        raise NotFound(f"The collection {collection!r} has no document {node_id}")
    return ListedDocument(**rows[0])


async def tagged_facts(
    db: Database,
    collection: str,
    node_id: UUID,
    concept: str | None,
    period_end: datetime.date | None,
    limit: int,
    offset: int,
) -> Facts:
    await one_document(db, collection, node_id)
    rows, total = await catalog.facts(db, collection, node_id, concept, period_end, limit, offset)
    return Facts.model_validate({"facts": rows, "total": total})


async def blocks_of(
    db: Database, collection: str, node_id: UUID, limit: int, offset: int, start: int = 0, end: int | None = None
) -> Blocks:
    """Return some of the blocks that reach into the characters from `start` to `end`."""
    await one_document(db, collection, node_id)
    text, layout = await catalog.text_and_layout(db, collection, node_id)
    # An imported document has none stored, nor has one that 0.1.0 loaded.
    stored = [Block(*block) for block in layout.get("blocks", ())]
    every = _covering(text, stored or (await asyncio.to_thread(plain_content, text)).blocks)
    blocks = [block for block in every if block.end > start and (end is None or block.start < end)]
    pages, scanned = layout.get("pages", []), layout.get("scanned", [])
    shown = []
    for block in blocks[offset : offset + limit]:
        above = bisect_right(pages, block.start, key=lambda start: start[0])
        page = pages[above - 1][1] if above else None
        shown.append(_shown(text, block, page, scanned=(page or 1) in scanned))
    return Blocks(blocks=shown, total=len(blocks), characters=len(text))


def _covering(text: str, blocks: list[Block]) -> list[Block]:
    """Return the blocks that are shown, with what lies between them as paragraphs."""
    found, done = [], 0
    for block in [*blocks, Block("hidden", len(text), len(text))]:
        if (between := text[done : block.start]).strip():
            found.append(Block("paragraph", block.start - len(between.lstrip()), done + len(between.rstrip())))
        if block.kind != "hidden":
            found.append(block)
        done = max(done, block.end)
    return found


def _shown(text: str, block: Block, page: int | None, *, scanned: bool) -> ShownBlock:
    own = text[block.start : block.end]
    place = {"start": block.start, "end": block.end, "level": block.level, "page": page, "scanned": scanned}
    if block.kind != "table":
        return ShownBlock.model_validate(place | {"kind": block.kind, "text": block.title or own})
    head = list(takewhile(lambda line: not is_rule(line), text[block.start : block.body].splitlines()))
    columns = cells_of(head[-1]) if head and is_row(head[-1]) else []
    rows = [cells_of(line) for line in text[max(block.body, block.start) : block.end].splitlines()]
    return ShownBlock.model_validate(place | {"kind": "table", "text": own, "columns": columns, "rows": rows})
