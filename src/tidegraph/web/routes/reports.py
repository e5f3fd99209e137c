"""Season reports: new ones, those that were stored, and the one on today's data."""

import asyncio
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Response

from tidegraph.schema.errors import Unavailable
from tidegraph.schema.periods import Period, quarter_label
from tidegraph.schema.season import SeasonInParts, SeasonRequest, SeasonResult, StoredReport
from tidegraph.schema.watchlists import PREFIX, WatchlistName
from tidegraph.season import saving
from tidegraph.season.showing import in_parts
from tidegraph.store import explanations, season_reports
from tidegraph.web.backend import Collection, InPath, Reply, Served, input_of

router = APIRouter(prefix="/collections/{id}", tags=["Season reports"])

_MEDIA_TYPES: dict[saving.Format, str] = {"md": "text/markdown", "html": "text/html"}
_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for media in _MEDIA_TYPES.values()}}}


class NewReport(InPath, SeasonRequest):
    pass


@router.post("/reports")
async def write_a_season_report(backend: Served, collection: Collection, body: NewReport) -> Reply[SeasonResult]:
    """Runs `seasonReport`, and waits for it."""
    return Reply(data=await backend.result_of("seasonReport", input_of(body, collection), SeasonResult))


@router.get("/reports")
async def list_season_reports(
    backend: Served,
    collection: Collection,
    period: Period | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Reply[list[StoredReport]]:
    """The latest quarter's first."""
    return Reply(data=await season_reports.latest(backend.pool, collection, period, limit))


@router.get("/reports/{explanation_id}")
async def get_a_season_report(backend: Served, collection: Collection, explanation_id: UUID) -> Reply[SeasonResult]:
    """With its tables and its evidence as they were when it was written."""
    return Reply(data=await season_reports.get(backend.pool, collection, explanation_id))


@router.get("/reports/{explanation_id}/export", responses=_FILES)
async def export_a_season_report(
    backend: Served, collection: Collection, explanation_id: UUID, format: saving.Format = "html"
) -> Response:
    """As one file."""
    return _as_file(await season_reports.get(backend.pool, collection, explanation_id), format)


@router.get("/reports/{explanation_id}/parts")
async def get_a_season_report_in_parts(
    backend: Served, collection: Collection, explanation_id: UUID
) -> Reply[SeasonInParts]:
    """With each section's sentences apart from its tables."""
    report = await season_reports.get(backend.pool, collection, explanation_id)
    stored = await explanations.get_explanation(backend.pool, collection, explanation_id)
    return Reply(data=await asyncio.to_thread(in_parts, report, stored.created_at))


async def _current(
    backend: Served, collection: Collection, period: Period | None = None, watchlist: WatchlistName | None = None
) -> SeasonResult:
    request = SeasonRequest(collection=collection, period=period, holders=[PREFIX + watchlist] if watchlist else None)
    try:
        return await asyncio.wait_for(backend.seasons.get(backend.pool, request), backend.settings.http_wait_seconds)
    except TimeoutError:
        raise Unavailable("The report takes longer than this server waits. Write a stored one instead.") from None


_Current = Annotated[SeasonResult, Depends(_current)]


@router.get("/season")
async def get_the_season(report: _Current) -> Reply[SeasonInParts]:
    """The report on today's data, in parts. It starts no run and stores nothing."""
    return Reply(data=await asyncio.to_thread(in_parts, report))


@router.get("/season/export", responses=_FILES)
async def export_the_season(report: _Current, format: saving.Format = "html") -> Response:
    """The same as one file."""
    return _as_file(report, format)


def _as_file(report: SeasonResult, format: saving.Format) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="season-{quarter_label(report.data.period)}.{format}"'}
    return Response(saving.render(report, format), 200, headers, _MEDIA_TYPES[format])
