"""A question's run as server-sent events: its id, the model's text as it comes, then the checked result."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from typing import Any

from fastapi.sse import ServerSentEvent

from tidegraph.schema.answers import Piece
from tidegraph.schema.errors import TidegraphError
from tidegraph.store.database import Pool
from tidegraph.store.runs.streams import read_until
from tidegraph.web.errors import body_of


async def answer_events(pool: Pool, run_id: str, waiting: Coroutine[Any, Any, Any]) -> AsyncIterator[ServerSentEvent]:
    """A reader that leaves ends only this wait. The status is sent by now, so a failure is an event too."""
    result = asyncio.create_task(waiting)
    try:
        yield ServerSentEvent(event="run", data={"id": run_id})
        async for event in read_until(pool, run_id, result):
            yield ServerSentEvent(event="text" if isinstance(event, Piece) else "restart", data=event)
        yield ServerSentEvent(event="result", data={"data": result.result()})
    except TidegraphError as error:
        yield ServerSentEvent(event="error", data=body_of(error))
    finally:
        result.cancel()
