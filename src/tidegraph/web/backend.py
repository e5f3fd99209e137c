"""What the routes share: the servers behind them, the collection in the path, and the shape of a reply."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, Field, SecretStr
from pydantic.json_schema import SkipJsonSchema

from tidegraph.activities.processes import Processes
from tidegraph.client import Client, Run
from tidegraph.schema import common
from tidegraph.schema.common import CollectionName
from tidegraph.schema.errors import InvalidInput, TidegraphError
from tidegraph.season.current import CurrentReports
from tidegraph.settings import Environment
from tidegraph.store import collections
from tidegraph.store.database import Pool
from tidegraph.web.run_names import name_of

# Each has a copy of its whole file on disk, and a process.
_PAGES_AT_ONCE = 2
_Data = TypeVar("_Data")
_Result = TypeVar("_Result", bound=BaseModel)
_EXPORTS_AT_ONCE = 2
_UPLOAD_FIRST = "Upload files and load them first."


class WebSettings(Environment):
    api_token: SecretStr | None = Field(None, description="Required of every caller. Needed off loopback.")
    upload_megabytes: int = Field(1024, ge=1, description="The most that one upload may hold.")
    http_wait_seconds: float = Field(600, gt=0, description="How long a request waits for its answer.")


class StillRunning(TidegraphError):
    code = "still_running"


class Reply(BaseModel, Generic[_Data]):
    data: _Data


class InPath(common.Request):
    """A workflow's input as a body: the path names the collection."""

    collection: SkipJsonSchema[CollectionName] = "default"


def input_of(body: common.Request, collection: str) -> dict[str, Any]:
    given = body.model_dump(mode="json", exclude_unset=True)
    if given.setdefault("collection", collection) != collection:
        raise InvalidInput(f"`collection`: the path names {collection!r}, so leave this field out")
    return given


@dataclass(frozen=True)
class Backend:
    client: Client
    pool: Pool
    settings: WebSettings
    processes: Processes = field(default_factory=Processes)
    drawing: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_PAGES_AT_ONCE))
    seasons: CurrentReports = field(default_factory=CurrentReports)
    long_exports: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_EXPORTS_AT_ONCE))
    """Each holds all its rows in memory."""

    async def start(
        self, workflow_type: str, given: dict[str, Any], key: str | None, *, listed: bool
    ) -> Run[dict[str, Any]]:
        summary, edit = await name_of(self.pool, given)
        return await self.client.start(
            workflow_type, given, idempotency_key=key, summary=summary, edit=edit, listed=listed
        )

    async def result_of(
        self, workflow_type: str, given: dict[str, Any], result: type[_Result], *, listed: bool = True
    ) -> _Result:
        summary = (await name_of(self.pool, given)).summary if listed else None
        run = await self.client.start(workflow_type, given, result, summary=summary, listed=listed)
        try:
            return await asyncio.wait_for(run.wait_while_served(), self.settings.http_wait_seconds)
        except TimeoutError:
            path = f"/api/v2/collections/{given['collection']}/runs/{run.id}"
            raise StillRunning(f"The run is not done yet, and carries on. Its result will be at {path}") from None


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Served = Annotated[Backend, Depends(_backend)]
Listed = Annotated[bool, Query(description="False keeps it off the lists of runs, as the page's own reads are.")]
AnyCollection = Annotated[CollectionName, Path(alias="id", description="The collection's name.")]


async def _existing(backend: Served, collection: AnyCollection) -> str:
    await collections.require(backend.pool, collection, _UPLOAD_FIRST)
    return collection


async def _begun(backend: Served, collection: AnyCollection) -> str:
    await collections.require_any(backend.pool, collection, _UPLOAD_FIRST)
    return collection


Collection = Annotated[str, Depends(_existing)]
BegunCollection = Annotated[str, Depends(_begun)]
"""Also one whose first build has published nothing yet."""
