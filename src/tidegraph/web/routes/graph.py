"""Graph queries, and the nodes, filings and communities that their results name."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tidegraph.communities.reports.provenance import with_passages
from tidegraph.queries import browsing, company_classes, exports
from tidegraph.schema.browsing import ShareClasses, Suggestion
from tidegraph.schema.common import NodeName
from tidegraph.schema.communities import Basis, Community, CommunityGraph, Members
from tidegraph.schema.errors import InvalidInput, Unavailable
from tidegraph.schema.periods import Period
from tidegraph.schema.queries import FIELDS, MAX_ROWS, QueryRequest, QueryResult
from tidegraph.schema.query_data import FilingRows, QueryData
from tidegraph.store.communities import hierarchy
from tidegraph.store.database import snapshot
from tidegraph.web.backend import Backend, Collection, InPath, Listed, Reply, Served, input_of

router = APIRouter(prefix="/collections/{id}", tags=["The graph"])

_MOST_EXPORTED = 200_000
_MEDIA_TYPES: dict[exports.Format, str] = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "graphml": "application/graphml+xml",
    "json": "application/json",
}


class GraphQuery(InPath, QueryRequest):
    pass


@router.post("/graph")
async def query_the_graph(
    backend: Served,
    collection: Collection,
    body: GraphQuery,
    listed: Listed = True,
) -> Reply[QueryResult]:
    """Runs `graphQuery`: a `kind` with its fields, a `question`, or both."""
    listed = listed or body.question is not None  # A question can cost money.
    return Reply(data=await backend.result_of("graphQuery", input_of(body, collection), QueryResult, listed=listed))


@router.post("/graph/export", responses={200: {"content": {media: {} for media in _MEDIA_TYPES.values()}}})
async def export_a_query(
    backend: Served,
    collection: Collection,
    body: GraphQuery,
    format: exports.Format = "csv",
    every_row: bool = False,
    ids: bool = True,
) -> Response:
    """The same query as a file. `graphml` and `json` (node-link) are for subgraphs.

    With `every_row`, a `kind` that has pages and was given no `question`, `limit` or `top_k` is read to its end.
    With `ids=false`, a table has no columns for the ids of nodes and edges.
    """
    given = input_of(body, collection)
    paged = every_row and body.kind and "offset" in FIELDS[body.kind]
    paged = paged and not (body.question or body.limit or body.top_k)
    if paged:
        given["limit"] = MAX_ROWS
    first = await backend.result_of("graphQuery", given, QueryResult)
    exports.check_format(first.data.kind, format)
    if not (paged and first.data.next_offset):
        return await _file([first.data], format, ids=ids)

    async def page(**window: int) -> QueryData:
        found = await backend.result_of("graphQuery", given | window, QueryResult, listed=False)
        return exports.of_same_graph(first, found)

    # Not every kind counts its rows, but each says whether any follow the last that is allowed.
    if (await page(offset=(body.offset or 0) + _MOST_EXPORTED - 1, limit=1)).next_offset:
        raise InvalidInput(f"That is over {_MOST_EXPORTED:,} rows. Narrow it, or export it with the command line.")
    async with _turn_to_export(backend):
        pages = [first.data]
        while offset := pages[-1].next_offset:
            pages.append(await page(offset=offset))
        return await _file(pages, format, ids=ids)


@asynccontextmanager
async def _turn_to_export(backend: Backend) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(backend.settings.http_wait_seconds):
            await backend.long_exports.acquire()
    except TimeoutError:
        raise Unavailable("Other large exports are still being written. Try again when they are done.") from None
    try:
        yield
    finally:
        backend.long_exports.release()


async def _file(pages: list[QueryData], file_format: exports.Format, *, ids: bool) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="{pages[0].kind}.{file_format}"',
        "Tidegraph-Truncated": str(pages[-1].truncated).lower(),
    }
    content = await asyncio.to_thread(exports.export, pages[0], file_format, pages[1:], ids=ids)
    return Response(content, 200, headers, _MEDIA_TYPES[file_format])


@router.get("/nodes")
async def find_nodes(
    backend: Served, collection: Collection, q: NodeName, limit: Annotated[int, Query(ge=1, le=100)] = 10
) -> Reply[list[Suggestion]]:
    """By a ticker, a key or part of a name, the best first."""
    return Reply(data=await browsing.suggest(backend.pool, collection, q, limit))


@router.get("/classes")
async def get_share_classes(
    backend: Served, collection: Collection, node: NodeName, period: Period | None = None
) -> Reply[ShareClasses]:
    """The securities that a name covers in a query, with their splits, and all the classes of their company."""
    return Reply(data=await company_classes.share_classes(backend.pool, collection, node, period))


@router.get("/filings/{accession}")
async def get_a_filing(
    backend: Served,
    collection: Collection,
    accession: NodeName,
    cusip: Annotated[list[NodeName], Query(default_factory=list, max_length=500)],
    limit: Annotated[int, Query(ge=1, le=MAX_ROWS)] = 500,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[FilingRows]:
    """Its cover, its address on EDGAR, and its positions or those in each `cusip`, with all their rows as filed."""
    return Reply(data=await browsing.filing_rows(backend.pool, collection, accession, cusip, limit, offset))


@router.get("/communities")
async def get_the_communities(
    backend: Served,
    collection: Collection,
    basis: Basis | None = None,
    period: Period | None = None,
    within: NodeName | None = None,
    max_nodes: Annotated[int, Query(ge=1, le=2000)] = 300,
) -> Reply[CommunityGraph]:
    """The most central members, their links, and their communities with reports. `within` names one community."""
    async with snapshot(backend.pool) as connection:
        inside = None
        if within:
            _, found = await hierarchy.find_community(connection, collection, within, basis, period)
            basis, period, inside = found.basis, found.period, found.community_id
        return Reply(data=await hierarchy.community_graph(connection, collection, period, basis, max_nodes, inside))


@router.get("/communities/{community}")
async def get_a_community(
    backend: Served,
    collection: Collection,
    community: NodeName,
    basis: Basis | None = None,
    period: Period | None = None,
) -> Reply[Community]:
    """By its id, or within a basis and period by its number, title or lineage id."""
    _, found = await hierarchy.find_community(backend.pool, collection, community, basis, period)
    return Reply(data=await with_passages(backend.pool, collection, found))


@router.get("/communities/{community}/members")
async def list_its_members(
    backend: Served,
    collection: Collection,
    community: NodeName,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[Members]:
    """The most central first."""
    async with snapshot(backend.pool) as connection:
        partition, found = await hierarchy.find_community(connection, collection, community)
        members = await hierarchy.central(connection, partition, found.community_id, limit, offset)
    return Reply(data=Members(members=members, total=found.size))
