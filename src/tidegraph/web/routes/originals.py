"""The file that a document was read from: its bytes, and its pages as pictures."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, TypeVar
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import StreamingResponse
from pydantic import Field

from tidegraph.documents import browsing
from tidegraph.documents.opening import file_name
from tidegraph.documents.paging import MAX_PAGES, PAGED_FORMATS
from tidegraph.documents.pictures import Pages, draw_page, find_quotes
from tidegraph.schema.common import Input
from tidegraph.schema.errors import Crashed, NotFound, Unreadable
from tidegraph.store.documents import originals
from tidegraph.store.documents.originals import Original
from tidegraph.web.backend import Backend, Collection, Reply, Served

router = APIRouter(prefix="/collections/{id}/documents/{node_id}", tags=["Documents"])

_Value = TypeVar("_Value")
_PATIENCE_SECONDS = 60
_BYTES = "application/octet-stream"


class Quotes(Input):
    quotes: list[Annotated[str, Field(max_length=10_000)]] = Field([], max_length=100)
    page: int = Field(1, ge=1, le=MAX_PAGES, description="The first page to look on.")
    pages: int = Field(1, ge=1, le=20, description="How many pages to look on.")


async def _original(backend: Served, collection: Collection, node_id: UUID) -> Original:
    if found := await originals.find(backend.pool, collection, node_id):
        return found
    document = await browsing.one_document(backend.pool, collection, node_id)
    raise NotFound(
        f"The file of {document.title!r} is not kept: it has several documents, or an earlier release read it."
    )


Kept = Annotated[Original, Depends(_original)]


@router.get("/original", response_class=Response, responses={200: {"content": {_BYTES: {}}}})
async def download_its_file(backend: Served, original: Kept) -> Response:
    """As it was loaded. It is always an attachment, so that a browser runs nothing in it."""
    document = await browsing.one_document(backend.pool, original.collection, original.document_id)
    name = quote(file_name(document.source, original.format), safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}", "Content-Length": str(original.size)}
    return StreamingResponse(originals.chunks(backend.pool, original), headers=headers, media_type=_BYTES)


@router.get("/pages/{number}", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def draw_a_page(
    request: Request,
    backend: Served,
    original: Kept,
    number: Annotated[int, InPath(ge=1, le=MAX_PAGES)],
    turns: Annotated[int, Query(ge=0, le=3, description="Quarter turns clockwise.")] = 0,
) -> Response:
    """A page of a PDF or of a scanned image, counted from the first in the file."""
    return Response(await _apart(request, backend, original, draw_page, number, turns), media_type="image/png")


@router.post("/pages")
async def find_words_on_its_pages(request: Request, backend: Served, original: Kept, body: Quotes) -> Reply[Pages]:
    """How many pages it has, and the place of each quote that the given pages have exactly once."""
    numbers = range(body.page, body.page + body.pages)
    return Reply(data=await _apart(request, backend, original, find_quotes, numbers, body.quotes))


async def _apart(
    request: Request, backend: Backend, original: Original, work: Callable[..., _Value], *arguments: Any
) -> _Value:
    """Do `work` on a copy of the file in another process, whose crash or hang costs only this request."""
    if original.format not in PAGED_FORMATS:
        raise NotFound("Only a PDF or a scanned image has pictures of its pages.")
    async with backend.drawing, _copy(request, backend, original) as path:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await backend.processes.run_now(partial(work, path, original.format, *arguments))
        except TimeoutError:
            raise Unreadable(f"This page can't be shown: it took more than {_PATIENCE_SECONDS} seconds.") from None
        except (Crashed, Unreadable) as error:
            raise Unreadable(f"This page can't be shown: {error}.") from None


@asynccontextmanager
async def _copy(request: Request, backend: Backend, original: Original) -> AsyncIterator[Path]:
    """A reader who turns pages quickly gives up on most of them, and those are copied no further."""
    await _require_caller(request)
    with NamedTemporaryFile(prefix="tidegraph-") as copy:
        async for chunk in originals.chunks(backend.pool, original):
            await asyncio.to_thread(copy.write, chunk)
            await _require_caller(request)
        copy.flush()
        yield Path(copy.name)


async def _require_caller(request: Request) -> None:
    if await request.is_disconnected():
        raise HTTPException(408, "The caller has stopped waiting.")
