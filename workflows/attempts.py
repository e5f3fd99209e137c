"""One step's attempts. Temporal repeats those that an outage fails, without limit; those that are cut short count."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Generic, cast

from pydantic import BaseModel
from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, FailureError, TimeoutError, TimeoutType

from tidegraph.activities.steps import Lane, Out, queue_of
from tidegraph.schema.errors import GaveUp, Interrupted, Passing, TidegraphError, error_for
from tidegraph.schema.jobs import Job, Slice, Verbatim
from tidegraph.schema.runs import cut_summary
from tidegraph.workflows import replay
from tidegraph.workflows.replay import MOST_INTERRUPTIONS

_HEARTBEAT = timedelta(seconds=15)
_RETRY = RetryPolicy(
    initial_interval=timedelta(seconds=1),
    maximum_interval=timedelta(seconds=20),
    # The server's names for a worker that died, and for an attempt that is stuck.
    non_retryable_error_types=["TemporalTimeout:Heartbeat", "TemporalTimeout:StartToClose"],
)
# Nobody can see or count a local activity's attempts, so a quick step gets one, early in its run and briefly. Both
# fit in one workflow task: if the step kills its worker, the task comes again too late for another.
_BRIEFLY = timedelta(seconds=4)
_WORKER_DIED = (
    "its worker died or stopped answering. The likely cause is that the worker runs out of memory: "
    "see its log, and give it more, or load less at a time"
)


@dataclass(frozen=True)
class Task(Generic[Out]):
    """A step with its argument."""

    job: Job
    name: str
    lane: Lane
    timeout: timedelta
    summary: str
    argument: BaseModel
    output: type[Out]

    @property
    def settled(self) -> int:
        return len(self.argument.settled) if isinstance(self.argument, Slice) else 0

    @property
    def arguments(self) -> list[Any]:
        # Unset fields stay unset, so that a step can tell a default from a choice.
        return [self.job, self.argument.model_dump(mode="json", exclude_unset=True)]

    @property
    def result_type(self) -> type:
        return RawValue if self.output is Verbatim else self.output

    def read(self, result: Any) -> Out:
        return cast(Out, Verbatim(text=result.payload.data) if self.output is Verbatim else result)


async def attempt(task: Task[Out], announce: Callable[[str | None], None]) -> Out:
    """Return the step's result, or raise its error. `announce` hears of each queued attempt, and why it is a repeat."""
    if task.lane == "quick" and (_is_early() or not workflow.patched(replay.LATE_QUICK_STEPS_QUEUE)):
        with suppress(Passing, Interrupted):
            return await _locally(task)
    announce(None)
    interruptions = 0
    while True:
        try:
            return await _queued(task)
        except _CutShort as cut:
            # An attempt that settled more items starts the count again: whatever cuts it short, the step will end.
            interruptions = 1 if cut.rest.settled > task.settled else interruptions + 1
            reason, task = str(cut), cut.rest
        step = f'The step {task.name} ("{task.summary}")'
        if interruptions == MOST_INTERRUPTIONS:
            raise GaveUp(f"{step} was given up after {interruptions} attempts. At the last, {reason}.")
        announce(f"{step} is at attempt {interruptions + 1} of {MOST_INTERRUPTIONS}. At the last, {reason}.")
        if interruptions > 1:  # Steps that died together start apart, so that the others can finish before it kills.
            await workflow.sleep(workflow.random().uniform(0, 2 * interruptions))


def cause_of(failure: FailureError) -> TidegraphError | None:
    """Return the error that a step or child raised. A cancellation has none."""
    cause = failure if isinstance(failure, ApplicationError) else failure.cause
    return error_for(cause.type, cause.message, cause.details) if isinstance(cause, ApplicationError) else None


class _CutShort(Exception):
    def __init__(self, reason: str, rest: Task[Any]) -> None:
        super().__init__(reason)
        self.rest = rest


def _is_early() -> bool:
    return workflow.now() - workflow.info().workflow_start_time < replay.EARLY


async def _locally(task: Task[Out]) -> Out:
    try:
        result = await workflow.execute_local_activity(
            task.name,
            args=task.arguments,
            result_type=task.result_type,
            summary=cut_summary(task.summary),
            start_to_close_timeout=_BRIEFLY,
            retry_policy=RetryPolicy(maximum_attempts=1),
        )
        return task.read(result)
    except FailureError as failure:
        if isinstance(failure, TimeoutError) or isinstance(failure.cause, TimeoutError):
            raise Passing("It is not quick this time") from None
        raise cause_of(failure) or failure from None


async def _queued(task: Task[Out]) -> Out:
    try:
        result = await workflow.execute_activity(
            task.name,
            args=task.arguments,
            result_type=task.result_type,
            summary=cut_summary(task.summary),
            task_queue=queue_of(task.lane, workflow.info().task_queue),
            start_to_close_timeout=task.timeout,
            heartbeat_timeout=_HEARTBEAT,
            retry_policy=_RETRY,
        )
        return task.read(result)
    except ActivityError as failure:
        if isinstance(timeout := failure.cause, TimeoutError):
            stuck = f"it ran for {task.timeout} and did not end. The likely cause is a lock in Postgres that is held"
            raise _CutShort(
                _WORKER_DIED if timeout.type == TimeoutType.HEARTBEAT else stuck, _rest_of(task, timeout)
            ) from None
        if isinstance(error := cause_of(failure), Interrupted):
            raise _CutShort(str(error), task) from None
        if error is None:
            raise
        raise error from None


def _rest_of(task: Task[Out], timeout: TimeoutError) -> Task[Out]:
    """A slice's heartbeats say which of its items are settled."""
    if isinstance(task.argument, Slice) and timeout.last_heartbeat_details:
        settled = {"settled": timeout.last_heartbeat_details[0]}
        return replace(task, argument=Slice.model_validate(task.argument.model_dump() | settled))
    return task
