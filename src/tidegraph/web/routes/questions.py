"""Questions, and the answers that were stored."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from tidegraph.schema.search import AskRequest, AskResult
from tidegraph.store import explanations
from tidegraph.store.explanations import Explanation, ExplanationEntry
from tidegraph.web.backend import Collection, InPath, Reply, Served, input_of

router = APIRouter(prefix="/collections/{id}", tags=["Questions"])


class Question(InPath, AskRequest):
    search_type: Literal["graph", "global", "local", "drift", "basic"] = Field(
        "graph", description="`graph` chooses for you, among the searches and the graph queries."
    )
    method: SkipJsonSchema[None] = None  # type: ignore[assignment]


@router.post("/query")
async def ask_a_question(backend: Served, collection: Collection, body: Question) -> Reply[AskResult]:
    """Waits for the answer. With `retrieve_only` it gives `passages` instead."""
    given = input_of(body, collection) | {"method": "auto" if body.search_type == "graph" else body.search_type}
    given.pop("search_type", None)
    return Reply(data=await backend.result_of("ask", given, AskResult))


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
