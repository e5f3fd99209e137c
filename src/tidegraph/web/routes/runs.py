"""Starting any workflow, and following it."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import create_model

from tidegraph.schema.catalog import WORKFLOWS, WorkflowType
from tidegraph.schema.common import NodeName
from tidegraph.schema.errors import InvalidInput, NotFound, Unavailable
from tidegraph.schema.runs import RunState, RunSummary
from tidegraph.store.runs.sources import STAGED, require_batch
from tidegraph.web.backend import Backend, BegunCollection, InPath, Listed, Reply, Served, input_of
from tidegraph.web.errors import STREAM_RESPONSES
from tidegraph.web.streaming import answer_events

router = APIRouter(prefix="/collections/{id}", tags=["Runs"])

_FIRST_POLL_SECONDS = 0.1
_POLL_SECONDS = 1
_UPLOADED = re.compile(rf"{STAGED}([0-9a-f]+)")


async def _run(backend: Served, collection: BegunCollection, run_id: NodeName) -> RunState:
    state = await backend.client.attach(run_id).describe()
    if state.collection != collection:
        raise NotFound(f"There is no run {run_id!r}")
    return state


OwnRun = Annotated[RunState, Depends(_run)]


@router.get("/runs")
async def list_runs(
    backend: Served,
    collection: BegunCollection,
    questions: bool = False,
    limit: Annotated[int, Query(ge=1, le=200)] = 30,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Reply[list[RunSummary]]:
    """Those that change the graph, and with `questions` the others too. Open runs come first, then the latest."""
    return Reply(data=await backend.client.runs(collection, questions=questions, limit=limit, offset=offset))


@router.get("/runs/{run_id}")
async def get_a_run(run: OwnRun) -> Reply[RunState]:
    """Its progress while it runs, and then its result or its error."""
    return Reply(data=run)


@router.get("/runs/{run_id}/events", response_class=EventSourceResponse, responses=STREAM_RESPONSES)
async def follow_a_run(backend: Served, run: OwnRun) -> AsyncIterator[RunState]:
    """Server-sent events: the run each time that it changes. The last has its result or its error."""
    yield run
    pause = _FIRST_POLL_SECONDS
    while run.status == "running":
        await asyncio.sleep(pause)
        pause = min(pause * 1.25, _POLL_SECONDS)  # A short run's end is seen soon, and a long run is asked seldom.
        try:
            before, run = run, await backend.client.attach(run.id).describe()
        except Unavailable:  # The run outlives an outage, and so does its stream.
            continue
        if run != before:
            yield run


@router.get("/runs/{run_id}/answer", response_class=EventSourceResponse, responses=STREAM_RESPONSES)
async def follow_an_answer(backend: Served, run: OwnRun) -> AsyncIterator[ServerSentEvent]:
    """The events of `/query/stream`, from the text's beginning. Only an `ask` that was given `stream` has `text`."""
    async for event in answer_events(backend.pool, run.id, backend.client.attach(run.id).wait()):
        yield event


@router.post("/runs/{run_id}/cancel", status_code=202)
async def cancel_a_run(backend: Served, run: OwnRun) -> Reply[RunState]:
    """Spending stops within seconds, and the published graph stays whole. A run that has ended is left as it is."""
    if run.status == "running":
        await backend.client.attach(run.id).cancel()
    return Reply(data=run)


@router.post("/runs/{run_id}/resume", status_code=202)
async def resume_a_run(backend: Served, run: OwnRun) -> Reply[RunState]:
    """For a run that paused because the provider's quota was spent."""
    if run.status == "running":
        await backend.client.attach(run.id).resume()
    return Reply(data=run)


async def _require_uploads(backend: Backend, given: dict[str, Any]) -> None:
    """A worker would read any path in `sources`, so only the collection's own uploads may be named here."""
    for source in given.get("sources") or ():
        if not (uploaded := _UPLOADED.fullmatch(source)):
            raise InvalidInput(
                f"`sources`: HTTP reads no path on the server. Post the files to /api/v2/collections/"
                f"{given['collection']}/uploads, and give the `source` of its reply."
            )
        await require_batch(backend.pool, uploaded[1], {given["collection"]})


def _add_start_route(name: str, workflow: WorkflowType) -> None:
    async def start(
        backend: Served,
        collection: BegunCollection,
        body: InPath,
        idempotency_key: Annotated[str | None, Header(description="The same key gives the same run.")] = None,
        listed: Listed = True,
    ) -> Reply[RunState]:
        given = input_of(body, collection)
        if not listed and (idempotency_key or not given.get("dry_run")):
            raise InvalidInput("`listed`: only a dry run with no Idempotency-Key can be kept off the lists of runs")
        await _require_uploads(backend, given)
        run = await backend.start(name, given, idempotency_key, listed=listed)
        return Reply(data=await run.describe())

    start.__annotations__["body"] = create_model(f"{name}Input", __base__=(InPath, workflow.request))
    router.add_api_route(
        f"/workflows/{name}", start, methods=["POST"], status_code=202, name=f"start_{name}", summary=workflow.purpose
    )


for _name, _workflow in WORKFLOWS.items():
    _add_start_route(_name, _workflow)
