"""Scratch that one step of a run leaves for the next, so that the workflow passes only ids and counts.

A row with a negative index is no item: it only ties other scratch to the run.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

from pydantic import BaseModel

from tidegraph.schema.errors import NotFound
from tidegraph.schema.jobs import Item, Job, Work
from tidegraph.store.database import Connection, Database, Pool

_Model = TypeVar("_Model", bound=BaseModel)
_PUBLISHED = "{}/published"
_GONE = "This run's working data is gone: its collection was dropped, or it waited too long. Start the run again."


def id_of(job: Job, name: str) -> str:
    return f"{job.id}/{name}"


async def put(pool: Pool, job: Job, name: str, items: Sequence[BaseModel]) -> Work:
    """Store `items` under `name`. The first attempt to finish wins, so a late one changes nothing under a fan-out."""
    work_id = id_of(job, name)
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('work ' || $1, 0))", work_id)
        if stored := await connection.fetchval(
            "SELECT count(*) FROM work_items WHERE work_id = $1 AND index >= 0", work_id
        ):
            return Work(id=work_id, count=stored)
        await connection.copy_records_to_table(
            "work_items",
            columns=["work_id", "index", "job_id", "collection", "item"],
            records=((work_id, index, job.id, job.collection, _packed(item)) for index, item in enumerate(items)),
        )
    return Work(id=work_id, count=len(items))


async def get(database: Database, item: Item, model: type[_Model]) -> _Model:
    stored = await database.fetchval(
        "SELECT item FROM work_items WHERE work_id = $1 AND index = $2", item.work_id, item.index
    )
    if stored is None:
        raise NotFound(_GONE)
    return model.model_validate_json(stored)


async def items(database: Database, work: Work, model: type[_Model]) -> list[_Model]:
    rows = await database.fetch("SELECT item FROM work_items WHERE work_id = $1 AND index >= 0 ORDER BY index", work.id)
    if len(rows) != work.count:
        raise NotFound(_GONE)
    return [model.model_validate_json(row["item"]) for row in rows]


async def has_result(database: Database, item: Item) -> bool:
    query = "SELECT result IS NOT NULL FROM work_items WHERE work_id = $1 AND index = $2"
    return bool(await database.fetchval(query, item.work_id, item.index))


async def without_results(database: Database, work: Work) -> list[int]:
    query = "SELECT index FROM work_items WHERE work_id = $1 AND result IS NULL ORDER BY index"
    return [row["index"] for row in await database.fetch(query, work.id)]


async def get_result(database: Database, item: Item, model: type[_Model]) -> _Model:
    query = "SELECT result FROM work_items WHERE work_id = $1 AND index = $2"
    if (stored := await database.fetchval(query, item.work_id, item.index)) is None:
        raise NotFound(_GONE)
    return model.model_validate_json(stored)


async def put_result(database: Database, item: Item, result: BaseModel) -> None:
    await database.execute(
        "UPDATE work_items SET result = $3 WHERE work_id = $1 AND index = $2 AND result IS NULL",
        item.work_id,
        item.index,
        _packed(result),
    )


async def put_receipt(connection: Connection, receipt: Work, result: BaseModel) -> None:
    """End a transaction that publishes. If its run has ended meanwhile, raise, so that it publishes nothing."""
    await put_result(connection, Item(work_id=receipt.id, index=0), result)
    await results(connection, receipt, type(result))


async def note_published(connection: Connection, job: Job, what: str) -> None:
    """Record what this transaction publishes, for as long as the run that the user started is open."""
    await connection.execute(
        """
        INSERT INTO work_items (work_id, index, job_id, collection, item)
        SELECT $1, count(*), $2, $3, $4 FROM work_items WHERE work_id = $1
        """,
        *(_PUBLISHED.format(job.budget_id), job.budget_id, job.collection, what.encode()),
    )


async def stop_publishing(pool: Pool, job: Job) -> list[str]:
    """Take the run's receipts away, so that it publishes no more, and return what it has."""
    notes = _PUBLISHED.format(job.id)
    await pool.execute("DELETE FROM work_items WHERE job_id = $1 AND work_id <> $2", job.id, notes)
    rows = await pool.fetch("SELECT item FROM work_items WHERE work_id = $1 ORDER BY index", notes)
    return [row["item"].decode() for row in rows]


async def results(database: Database, work: Work, model: type[_Model]) -> dict[int, _Model]:
    """Return the results by item index, in order. An item that failed or was not reached has none."""
    rows = await database.fetch(
        "SELECT index, result FROM work_items WHERE work_id = $1 AND index >= 0 ORDER BY index", work.id
    )
    if len(rows) != work.count:
        raise NotFound(_GONE)
    return {row["index"]: model.model_validate_json(row["result"]) for row in rows if row["result"] is not None}


async def clear(database: Database, job: Job) -> None:
    await database.execute("DELETE FROM work_items WHERE job_id = $1", job.id)


async def sweep(database: Database, age: timedelta) -> None:
    """Delete what terminated runs left behind."""
    await database.execute("DELETE FROM work_items WHERE created_at < now() - $1::interval", age)


def _packed(model: BaseModel) -> bytes:
    return model.model_dump_json().encode()
