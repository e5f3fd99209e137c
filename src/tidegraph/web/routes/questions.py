"""Questions, and the answers that were stored."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from tidegraph.client import Run
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskRequest, AskResult
from tidegraph.store import explanations
from tidegraph.store.explanations import Explanation, ExplanationEntry
from tidegraph.web.backend import Collection, InPath, Reply, Served, input_of
from tidegraph.web.errors import STREAM_RESPONSES
from tidegraph.web.streaming import answer_events

router = APIRouter(prefix="/collections/{id}", tags=["Questions"])


class Question(InPath, AskRequest):
    search_type: Literal["graph", "global", "local", "drift", "basic"] = Field(
        "graph", description="`graph` chooses for you, among the searches and the graph queries."
    )
    method: SkipJsonSchema[None] = None  # type: ignore[assignment]
    stream: SkipJsonSchema[bool] = False


@router.post("/query")
async def ask_a_question(backend: Served, collection: Collection, body: Question) -> Reply[AskResult]:
    """Waits for the answer. With `retrieve_only` it gives `passages` instead."""
    if body.stream:
        raise InvalidInput(f"`stream`: post the question to /api/v2/collections/{collection}/query/stream instead")
    return Reply(data=await backend.result_of("ask", _as_input(body, collection), AskResult))


async def _started(backend: Served, collection: Collection, body: Question) -> Run[AskResult]:
    return await backend.client.start("ask", _as_input(body, collection) | {"stream": True}, AskResult)


@router.post("/query/stream", response_class=EventSourceResponse, responses=STREAM_RESPONSES)
async def stream_an_answer(
    backend: Served, run: Annotated[Run[AskResult], Depends(_started)]
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `run`, then unchecked `text` or `restart`, and at last the checked `result` or an `error`."""
    async for event in answer_events(backend.pool, run.id, run.wait_while_served()):
        yield event


def _as_input(body: Question, collection: str) -> dict[str, Any]:
    given = input_of(body, collection) | {"method": "auto" if body.search_type == "graph" else body.search_type}
    given.pop("search_type", None)
    return given


@router.get("/explanations")
async def list_stored_answers(
    backend: Served, collection: Collection, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> Reply[list[ExplanationEntry]]:
    """The latest first."""
    return Reply(data=await explanations.latest_explanations(backend.pool, collection, limit))


@router.get("/explanations/{explanation_id}")
async def get_a_stored_answer(backend: Served, collection: Collection, explanation_id: UUID) -> Reply[Explanation]:
    """With its evidence as it was when the answer was written."""
    return Reply(data=await explanations.get_explanation(backend.pool, collection, explanation_id))
