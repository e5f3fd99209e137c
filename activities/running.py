"""Run a step as a Temporal activity: heartbeats, log context, and the one place where failures are classified."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

import structlog
from pydantic import BaseModel
from temporalio import activity
from temporalio.exceptions import ApplicationError

from tidegraph.activities.context import Context, Implementation, Resources
from tidegraph.activities.steps import as_payload
from tidegraph.schema.errors import (
    BudgetReached,
    Crashed,
    GaveUp,
    Internal,
    Interrupted,
    ItemFailed,
    Passing,
    TidegraphError,
)
from tidegraph.schema.jobs import Failure, Item, Job, Outcome, Slice, Verbatim
from tidegraph.store.postgres.outages import ConnectionLost, DatabaseOutage, outage

_HEARTBEAT_SECONDS = 2
_MESSAGE_CHARACTERS = 4000
_PROBE_SECONDS = 5
_ENDS_ITS_CONNECTION = (
    "Postgres ended its connection, though it takes new ones. The likely cause is a `transaction_timeout` or "
    "`idle_in_transaction_session_timeout`, a pooler's time limit, or Postgres running out of memory: see its log"
)
_log = structlog.get_logger()


def as_activity(
    implementation: Implementation[Any, Any], resources: Resources, slots: asyncio.Semaphore
) -> Callable[..., Awaitable[Any]]:
    """Return the activity for a step. `slots` bounds the fan-out items at work in the step's lane."""
    step = implementation.step

    @activity.defn(name=step.name)
    async def run(job: Job, given: dict[str, Any]) -> Any:
        ctx = Context(resources, job, step.name, activity.info().attempt, step.lane)
        settled: dict[str, Outcome] = {}
        async with _supervised(ctx, settled):
            if step.input is Item and "index" not in given:
                return await _go_through(implementation, ctx, Slice.model_validate(given), slots, settled)
            result: BaseModel = await implementation(ctx, step.input.model_validate(given))
            return as_payload(result.text) if isinstance(result, Verbatim) else result

    return run


@asynccontextmanager
async def _supervised(ctx: Context, settled: dict[str, Outcome]) -> AsyncIterator[None]:
    local = activity.info().is_local
    heartbeat = None if local else asyncio.create_task(_beat(settled))
    started = time.monotonic()
    with structlog.contextvars.bound_contextvars(
        workflow_id=ctx.job.workflow_id, collection=ctx.job.collection, step=ctx.step, attempt=ctx.attempt
    ):
        reachable = False
        try:
            # An outage loses one attempt's connection, and then gives none. A step that loses each is at fault itself.
            reachable = ctx.attempt > 1 and await _reaches_database(ctx)
            yield
            _log.info("step done", seconds=round(time.monotonic() - started, 3))
        except Exception as error:
            raise _classified(error, ctx, reachable=reachable) from None
        finally:
            if heartbeat:
                heartbeat.cancel()
                if settled:
                    activity.heartbeat(settled)


async def _beat(settled: dict[str, Outcome]) -> None:
    while True:
        await asyncio.sleep(_HEARTBEAT_SECONDS)
        activity.heartbeat(dict(settled))


async def _reaches_database(ctx: Context) -> bool:
    with suppress(Exception):  # The step meets the same failure, if it needs the database.
        async with asyncio.timeout(_PROBE_SECONDS):
            return bool(await ctx.pool.fetchval("SELECT true"))
    return False


def _classified(error: Exception, ctx: Context, *, reachable: bool) -> ApplicationError:
    if not isinstance(error, TidegraphError):
        error = outage(error) or error
    if isinstance(error, Crashed):
        error = GaveUp(f"The step {ctx.step} was given up: {error}. Give the worker more, or load less at a time.")
    elif isinstance(error, ConnectionLost) and reachable:
        error = Interrupted(_ENDS_ITS_CONNECTION)
    elif isinstance(error, DatabaseOutage):
        error.retry_after = min(ctx.attempt, 5)
    if not isinstance(error, TidegraphError):
        _log.error("step failed", exc_info=error)
        message = f"{ctx.step} failed: {type(error).__name__}: {error}. The worker's log has the details."
        return ApplicationError(message[:_MESSAGE_CHARACTERS], type=Internal.code, non_retryable=True)
    _log.warning("step will be retried" if isinstance(error, Passing) else "step failed", reason=str(error))
    delay = error.retry_after if isinstance(error, Passing) else None
    return ApplicationError(
        str(error)[:_MESSAGE_CHARACTERS],
        *error.carried(),
        type=error.code,
        non_retryable=not isinstance(error, Passing),
        next_retry_delay=timedelta(seconds=delay) if delay else None,
    )


async def _go_through(
    implementation: Implementation[Item, Any],
    ctx: Context,
    part: Slice,
    slots: asyncio.Semaphore,
    settled: dict[str, Outcome],
) -> Outcome:
    """Run a slice's items side by side. A retry skips those that an earlier attempt settled."""
    settled.update(part.settled)
    for earlier in activity.info().heartbeat_details:
        settled.update({index: Outcome.model_validate(outcome) for index, outcome in earlier.items()})
    errors: list[Exception] = []

    async def settle(index: int) -> None:
        async with slots:
            if errors:
                return
            try:
                if activity.is_worker_shutdown():
                    raise Passing("The worker is stopping")
                await implementation(ctx, Item(work_id=part.work_id, index=index))
                settled[str(index)] = Outcome(done=1)
            except ItemFailed as error:
                settled[str(index)] = Outcome(failed=1, failures=[Failure(index=index, reason=str(error)[:500])])
            except BudgetReached:
                settled[str(index)] = Outcome(budget_reached=True)
            except Exception as error:  # Raised below, once the calls in flight have been paid for and stored.
                errors.append(error)

    await asyncio.gather(*(settle(index) for index in range(part.start, part.stop) if str(index) not in settled))
    if errors:
        raise errors[0]
    return sum(settled.values(), Outcome())
