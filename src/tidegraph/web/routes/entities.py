"""The entities of a collection's documents, and the user's corrections to them."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query
from pydantic import Field

from tidegraph.documents.entities import browsing
from tidegraph.schema.answers import Evidence
from tidegraph.schema.common import Name, SpendingRequest
from tidegraph.schema.entities import Correction, Entities, EntityCorrection, EntityDetails
from tidegraph.schema.refresh import RefreshResult
from tidegraph.store.documents import corrections
from tidegraph.web.backend import Collection, InPath, Reply, Served, input_of

router = APIRouter(prefix="/collections/{id}", tags=["Entities"])


class Correcting(InPath, SpendingRequest):
    corrections: list[EntityCorrection] = Field(min_length=1, max_length=200, description="All are made, or none.")


@router.get("/entities")
async def list_entities(
    backend: Served,
    collection: Collection,
    search: Annotated[Name | None, Query(description="A part of a name or an alias.")] = None,
    kind: Annotated[Name | None, Query(alias="type")] = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[Entities]:
    return Reply(data=await browsing.list_entities(backend.pool, collection, search, kind, limit, offset))


@router.get("/entities/{node_id}")
async def get_an_entity(backend: Served, collection: Collection, node_id: UUID) -> Reply[EntityDetails]:
    """With its communities, and the names and the documents that a split can take from it."""
    return Reply(data=await browsing.one_entity(backend.pool, collection, str(node_id)))


@router.get("/entities/{node_id}/passages")
async def list_its_passages(
    backend: Served,
    collection: Collection,
    node_id: UUID,
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[list[Evidence]]:
    """Those that name it most first. The entity's own `passages` says how many there are."""
    return Reply(data=await browsing.passages_of(backend.pool, collection, str(node_id), limit, offset))


@router.get("/corrections")
async def list_corrections(backend: Served, collection: Collection, undone: bool = False) -> Reply[list[Correction]]:
    """Oldest first. With `undone`, also those that were taken back."""
    return Reply(data=await corrections.listing(backend.pool, collection, undone=undone))


@router.post("/corrections")
async def correct_entities(backend: Served, collection: Collection, body: Correcting) -> Reply[RefreshResult]:
    """Merges, splits or renames, and waits until the communities have followed. See `build.corrections`."""
    return Reply(data=await backend.result_of("graphRefresh", input_of(body, collection), RefreshResult))


@router.delete("/corrections/{number}")
async def undo_a_correction(
    backend: Served, collection: Collection, number: Annotated[int, Path(ge=1, le=10**9)]
) -> Reply[RefreshResult]:
    given = {"collection": collection, "corrections": [{"undo": number}]}
    return Reply(data=await backend.result_of("graphRefresh", given, RefreshResult))
