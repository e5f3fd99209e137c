"""Every failure leaves as `{"error": {"code", "message"}}` and any details, under the status that fits it."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.errors import Details, InvalidInput, TidegraphError
from tidegraph.schema.input_size import check_size, pruned
from tidegraph.schema.validation import encodable, refusal
from tidegraph.store.postgres.outages import is_passing

_STATUSES = {
    "not_found": 404,
    "cancelled": 409,
    "terminated": 409,
    "invalid_input": 422,
    "ambiguous": 422,
    "unreadable": 422,
    "unavailable": 503,
    "passing": 503,
    "still_running": 504,
}
_RUN_FAILED = 502


class Failure(Details, Notice):
    """A detail that does not apply is left out."""


class Problem(Frozen):
    error: Failure


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The body cannot be parsed.",
        401: "The token is missing or wrong.",
        403: "The request came from another site's page.",
        404: "There is no such collection, node, period, run or explanation.",
        409: "The run was cancelled or terminated.",
        413: "The body is over the limit.",
        422: "A field is wrong, or a name is ambiguous.",
        _RUN_FAILED: "The run failed for a cause outside the request, such as the model's key.",
        503: "Postgres or Temporal cannot be reached, or no worker is taking tasks.",
        504: "The run is not done yet. It carries on, and the message names it.",
    }.items()
}
# FastAPI would describe a stream's failures as event streams too.
STREAM_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": response["description"],
        "content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}},
    }
    for status, response in RESPONSES.items()
}


def problem(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": encodable(message)}}, status, headers)


def body_of(error: TidegraphError) -> dict[str, Any]:
    failure = Failure(code=error.code, message=encodable(str(error)), **dict(error.details))
    return Problem(error=failure).model_dump(exclude_defaults=True)


async def respond(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = _refusal(error)
    if isinstance(error, TidegraphError):
        return JSONResponse(body_of(error), _STATUSES.get(error.code, _RUN_FAILED))
    if isinstance(error, HTTPException) and isinstance(error.__cause__, RecursionError):
        return problem(422, "invalid_input", _too_deep(await request.body()))
    if isinstance(error, HTTPException):
        return problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)
    if is_passing(error):
        return problem(503, "unavailable", "Postgres cannot be reached. Try again shortly.")
    return problem(500, "failed", "The server met an error that it did not expect. Its log has the cause.")


def _too_deep(body: bytes) -> str:
    try:
        check_size(dict(json.loads(pruned(body))))
    except InvalidInput as error:
        return str(error)
    except (ValueError, TypeError, RecursionError):
        pass
    return "The body is nested too deep"


def _refusal(error: RequestValidationError) -> InvalidInput:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return InvalidInput(f"The body is not JSON: {first['ctx']['error']}, at character {first['loc'][1]}")
    if first["loc"] == ("body",) and first["type"] != "value_error":
        return InvalidInput("The body must be one JSON object, sent with 'Content-Type: application/json'")
    # A location starts with where the field was, such as "body" or "query".
    return refusal([details | {"loc": details["loc"][1:]} for details in error.errors()])
