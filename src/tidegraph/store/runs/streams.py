"""An answer's text so far, on its way from the worker that writes it to whoever waits for it.

It is one row of the run's scratch, which readers poll: notifications would not pass a pooler.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from tidegraph.schema.answers import Piece, Restart
from tidegraph.schema.jobs import Job
from tidegraph.store.database import Pool

_PAUSE_SECONDS = 0.1
_WORK_ID = "stream/{}"


@asynccontextmanager
async def writing(pool: Pool, job: Job, run_id: str) -> AsyncIterator[Callable[[str], None]]:
    """Yield a function that takes all the text so far. It never waits or fails, so it can't cost a paid call.

    The latest writer owns the row, and a worker that was taken for dead writes in vain.
    """
    work_id, writer, latest = _WORK_ID.format(run_id), uuid4().bytes, ""

    def take(text: str) -> None:
        nonlocal latest
        latest = text

    async def keep_writing() -> None:
        written = None
        while True:
            with suppress(Exception):
                if written is None:
                    await pool.execute(
                        """INSERT INTO work_items (work_id, index, job_id, collection, item, result)
                           VALUES ($1, -1, $2, $3, $4, '')
                           ON CONFLICT (work_id, index) DO UPDATE SET job_id = $2, item = $4, result = ''""",
                        *(work_id, job.id, job.collection, writer),
                    )
                    written = ""
                if (text := latest) != written:
                    update = "UPDATE work_items SET result = $3 WHERE work_id = $1 AND index = -1 AND item = $2"
                    await pool.execute(update, work_id, writer, text.encode(errors="replace"))
                    written = text
            await asyncio.sleep(_PAUSE_SECONDS)

    task = asyncio.create_task(keep_writing())
    try:
        yield take
    finally:
        task.cancel()


async def read_until(pool: Pool, run_id: str, end: asyncio.Future[Any]) -> AsyncIterator[Piece | Restart]:
    """Yield the text that a run's model writes, until `end` is done. After a `Restart` it comes from its beginning."""
    writer, given = None, ""
    while not end.done():
        row = None
        with suppress(Exception):  # The run outlives an outage of Postgres, and its result comes from Temporal.
            query = "SELECT item, result FROM work_items WHERE work_id = $1 AND index = -1"
            row = await pool.fetchrow(query, _WORK_ID.format(run_id), timeout=5)
        if row:
            text = row["result"].decode()
            if given and (row["item"] != writer or not text.startswith(given)):
                given = ""
                yield Restart()
            if text != given:
                yield Piece(text=text.removeprefix(given))
            writer, given = row["item"], text
        await asyncio.wait([end], timeout=_PAUSE_SECONDS)
