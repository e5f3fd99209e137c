"""The HTTP API and the page. Routes start workflows or read the store, and decide nothing themselves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from tidegraph.schema.errors import TidegraphError
from tidegraph.web.backend import Backend
from tidegraph.web.errors import RESPONSES, respond
from tidegraph.web.guards import BodyLimit, Guard
from tidegraph.web.readiness import readiness
from tidegraph.web.routes import (
    collections,
    documents,
    entities,
    graph,
    originals,
    questions,
    reports,
    runs,
    watchlists,
)

_PAGE = Path(__file__).parent / "page"


def create_app(backend: Backend) -> ASGIApp:
    token = backend.settings.api_token
    app = FastAPI(
        title="Tidegraph",
        version=version("tidegraph"),
        summary='A reply is {"data": …}, and a failure is {"error": {"code", "message"}}.',
        # FastAPI's own pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=_lifespan,
    )
    app.state.backend = backend
    for kind in (TidegraphError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond)

    # The guard checks the token, before any body is read. This only tells OpenAPI about it.
    described = [Depends(HTTPBearer(auto_error=False))] if token else []
    api = APIRouter(prefix="/api/v2", responses=RESPONSES, dependencies=described)
    for area in (questions, graph, reports, watchlists, documents, originals, entities, collections, runs):
        api.include_router(area.router)
    app.include_router(api)

    app.add_api_route("/healthz", _health, include_in_schema=False)
    app.add_api_route("/readyz", readiness, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_PAGE))
    for path in ("/", "/docs", "/c/{view:path}"):
        app.add_api_route(path, _page, include_in_schema=False)
    return Guard(BodyLimit(app, backend.settings.upload_megabytes), token.get_secret_value() if token else None)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with closing(app.state.backend.processes):
        yield


async def _health() -> dict[str, str]:
    return {"status": "ok"}


async def _page() -> FileResponse:
    return FileResponse(_PAGE / "index.html")
