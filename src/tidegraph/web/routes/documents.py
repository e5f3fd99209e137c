"""A collection's documents: whose they are, their blocks, and their tagged facts."""

from datetime import date
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field

from tidegraph.documents import browsing, opening
from tidegraph.documents.browsing import Blocks, Documents, Facts
from tidegraph.documents.opening import Cited, Located, OpenedDocument
from tidegraph.schema.common import Name
from tidegraph.schema.documents import DocumentFilter
from tidegraph.web.backend import Collection, Reply, Served

router = APIRouter(prefix="/collections/{id}/documents", tags=["Documents"])

Limit = Annotated[int, Field(ge=1, le=5000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]


class Listing(DocumentFilter):
    limit: Limit = 100
    offset: Offset = 0


@router.get("")
async def list_documents(
    backend: Served, collection: Collection, given: Annotated[Listing, Query()]
) -> Reply[Documents]:
    """Each with its company, form, period and tags. The filters are those of a search, and repeat."""
    return Reply(data=await browsing.list_documents(backend.pool, collection, given, given.limit, given.offset))


@router.post("/locate")
async def locate_a_passage(backend: Served, collection: Collection, body: Cited) -> Reply[Located]:
    """Where a passage that an answer cites now stands, if it does."""
    return Reply(data=await opening.locate(backend.pool, collection, body))


@router.get("/{node_id}")
async def get_a_document(backend: Served, collection: Collection, node_id: UUID) -> Reply[OpenedDocument]:
    return Reply(data=await opening.open_document(backend.pool, collection, node_id))


@router.get("/{node_id}/blocks")
async def get_its_blocks(
    backend: Served,
    collection: Collection,
    node_id: UUID,
    limit: Limit = 500,
    offset: Offset = 0,
    start: Offset = 0,
    end: Offset | None = None,
) -> Reply[Blocks]:
    """Its headings, paragraphs, list items, notes and tables, in reading order. `start` and `end` count characters."""
    return Reply(data=await browsing.blocks_of(backend.pool, collection, node_id, limit, offset, start, end))


@router.get("/{node_id}/facts")
async def get_its_facts(
    backend: Served,
    collection: Collection,
    node_id: UUID,
    concept: Name | None = None,
    period_end: date | None = None,
    limit: Limit = 500,
    offset: Offset = 0,
) -> Reply[Facts]:
    """What the filer tagged in inline XBRL. `concept` is like `us-gaap:Assets`, or `Assets`."""
    return Reply(
        data=await browsing.tagged_facts(backend.pool, collection, node_id, concept, period_end, limit, offset)
    )
