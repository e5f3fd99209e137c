"""Questions, and the answers that were stored."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from tidegraph.answers.reviewing import Reviewed, reviewed
from tidegraph.client import Run
from tidegraph.queries.screening.offered import Offered, offered
from tidegraph.schema.common import NodeName
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.search import AskRequest, AskResult
from tidegraph.store import explanations
from tidegraph.store.database import snapshot
from tidegraph.store.explanations import Listed
from tidegraph.web.backend import Collection, InPath, Reply, Served, input_of
from tidegraph.web.errors import STREAM_RESPONSES
from tidegraph.web.streaming import answer_events

router = APIRouter(prefix="/collections/{id}", tags=["Questions"])

_MOST_TURNS = 50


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
    backend: Served,
    collection: Collection,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    search: NodeName | None = None,
    last_turns: Annotated[bool, Query(description="Leave out the answers that another goes on from.")] = False,
) -> Reply[list[Listed]]:
    """The latest first. With `search`, those that have all its words in the question, the reading or the answer."""
    words = search or ""
    return Reply(
        data=await explanations.latest_explanations(
            backend.pool, collection, limit, offset, words, last_turns=last_turns
        )
    )


@router.get("/explanations/{explanation_id}")
async def get_a_stored_answer(backend: Served, collection: Collection, explanation_id: UUID) -> Reply[Reviewed]:
    """With its evidence as it was when the answer was written, and how that has changed since."""
    async with snapshot(backend.pool) as conn:
        stored = await explanations.get_explanation(conn, collection, explanation_id)
        return Reply(data=await reviewed(conn, collection, stored))


@router.get("/explanations/{explanation_id}/conversation")
async def get_a_conversation(backend: Served, collection: Collection, explanation_id: str) -> Reply[list[Reviewed]]:
    """The answer and those that it went on from, oldest first: the last 50 of a longer conversation."""
    async with snapshot(backend.pool) as conn:
        turns = await explanations.conversation(conn, collection, explanation_id, _MOST_TURNS)
        return Reply(data=[await reviewed(conn, collection, stored) for stored in turns])


@router.get("/measures")
async def list_measures(backend: Served, collection: Collection) -> Reply[Offered]:
    """What a screen can measure, the collection's sectors and industries, and the fields of each kind of query."""
    async with snapshot(backend.pool) as conn:
        return Reply(data=await offered(conn, collection))
