"""What every workflow is made of: steps, fan-outs and children, with progress, warnings and one budget."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from pydantic import BaseModel
from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, ChildWorkflowError, FailureError

from tidegraph.activities.steps import In, Lane, Out, Step, queue_of
from tidegraph.activities.steps.runs import CLOSE, SPENT
from tidegraph.activities.steps.sweeps import Sweep
from tidegraph.schema.common import Notice, Request, Result, SpendingRequest, Usage
from tidegraph.schema.errors import QuotaExhausted, TidegraphError, error_for
from tidegraph.schema.jobs import Item, Job, Nothing, Outcome, Progress, Slice, Work
from tidegraph.schema.validation import validated

_Request = TypeVar("_Request", bound=Request)
_Result = TypeVar("_Result", bound=Result)

WINDOW = 32
"""Activities of one fan-out that are open at once."""
SLICES_PER_RUN = 400
"""A longer fan-out goes to a child workflow, which continues as new after this many activities."""
LARGEST_SLICE = 32
_LISTED_WARNINGS = 100
_LISTED_REASONS = 10
_HEARTBEAT = timedelta(seconds=15)
_QUICK_TIMEOUT = timedelta(minutes=10)
_CLOSE_TIMEOUT = timedelta(seconds=10)
_RETRY = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=20))


class Flow:
    job: Job

    def __init__(self) -> None:
        self._progress = Progress()
        self._warnings: dict[Notice, None] = {}
        self._partial = False
        self._children_usage = Usage()
        self._children: dict[str, workflow.ChildWorkflowHandle[Any, Any]] = {}
        self._children_started = 0
        self._resumes = 0
        self._needs_closing = False

    @workflow.query
    def progress(self) -> Progress:
        return self._progress.model_copy(update={"child": next(iter(self._children), None)})

    @workflow.signal
    async def resume(self) -> None:
        """Carry on after a pause for exhausted quota."""
        self._resumes += 1
        for child in list(self._children.values()):
            with suppress(FailureError):  # It has ended meanwhile.
                await child.signal("resume")

    def begin(self, model: type[_Request], given: object) -> _Request:
        """Validate the input. A child takes its parent's budget, so that one ceiling covers both."""
        request = validated(model, given)
        info = workflow.info()
        limits = request.model_dump(include=SpendingRequest.model_fields.keys() - {"collection"})
        job = Job(
            id=info.first_execution_run_id,
            workflow_id=info.workflow_id,
            collection=request.collection,
            budget_id=info.first_execution_run_id,
            **limits,
        )
        if info.parent and (parent := workflow.memo_value("parent_job", None, type_hint=Job)):
            job = parent.model_copy(update=job.model_dump(include={"id", "workflow_id", "collection"}))
        self.job = job
        self._needs_closing = job.dry_run
        workflow.upsert_memo({"collection": request.collection})
        return request

    def report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        self._progress = Progress(stage=stage, done=done, total=total, paused=self._progress.paused)
        self._show()

    def warn(self, code: str, message: str, *, partial: bool = False) -> None:
        self._warnings[Notice(code=code, message=message)] = None
        self._partial |= partial

    async def step(self, step: Step[In, Out], argument: In, *, stage: str | None = None) -> Out:
        """Run one step, through any outage. A permanent failure is raised as the error that the step raised."""
        if stage:
            self.report(stage)
        self._needs_closing |= step.lane != "quick" and not step.traceless
        return await self._execute(step.name, step.lane, step.timeout, argument, step.output)

    async def fan_out(self, step: Step[Item, Any], work: Work, *, stage: str) -> Outcome:
        """Run `step` on every item. Items that fail, or that the budget does not reach, make the result partial."""
        self._needs_closing |= work.count > 0
        # A bulk activity takes several items, since Temporal's work for one can rival a short model call.
        size = min(max(work.count // WINDOW, 1), LARGEST_SLICE) if step.lane == "bulk" else 1
        sweep = Sweep(
            job=self.job, step=step.name, lane=step.lane, timeout=step.timeout, stage=stage, work=work, size=size
        )
        if work.count <= size * SLICES_PER_RUN:
            outcome = (await self._advance(sweep)).outcome
        else:
            self.report(stage, 0, work.count)
            outcome = await self._run_child("fanOut", sweep, Outcome)
        if outcome.failed:
            reasons = "; ".join(failure.reason for failure in outcome.failures[:_LISTED_REASONS])
            message = f"{stage}: {outcome.failed:,} of {work.count:,} failed, and the next run retries them: {reasons}"
            self.warn("item_failed", message, partial=True)
        if outcome.budget_reached:
            message = f"{stage}: reached the ceiling after {outcome.done:,} of {work.count:,}. Run again to go on."
            self.warn("budget_reached", message, partial=True)
        return outcome

    async def child(
        self, workflow_type: str, request: Request, result: type[_Result], *, stage: str | None = None
    ) -> _Result:
        """Run another workflow on this run's budget, and take on its warnings, status and usage."""
        if stage:
            self.report(stage)
        given = request.model_dump(mode="json", exclude_unset=True) | {"collection": request.collection}
        found = await self._run_child(workflow_type, given, result)
        self._warnings.update(dict.fromkeys(found.warnings))
        self._partial |= found.status == "partial"
        self._children_usage += found.usage
        return found

    async def finish(self, result: _Result) -> _Result:
        """Return `result` with this run's status, warnings and usage."""
        usage = self._children_usage
        if self._needs_closing:
            usage += await self.step(SPENT, Nothing())
            await self.step(CLOSE, Nothing())
        warnings = list(dict.fromkeys([*result.warnings, *self._warnings]))
        status = "partial" if self._partial else result.status
        self.report("Done")
        return result.model_copy(update={"status": status, "warnings": _capped(warnings), "usage": usage})

    async def abandon(self) -> None:
        """Clear the scratch of a run that failed or was cancelled, unless an outage would hold up its end."""
        if self._needs_closing:
            with suppress(FailureError):
                await workflow.execute_activity(
                    CLOSE.name,
                    args=[self.job, Nothing()],
                    task_queue=queue_of(CLOSE.lane, workflow.info().task_queue),
                    schedule_to_close_timeout=_CLOSE_TIMEOUT,
                )

    async def _advance(self, sweep: Sweep) -> Sweep:
        """Go through as much of a fan-out as one run's history should hold."""
        stop = min(sweep.work.count, sweep.start + sweep.size * SLICES_PER_RUN)
        starts = iter(range(sweep.start, stop, sweep.size))
        outcome = sweep.outcome

        async def take_slices() -> None:
            nonlocal outcome
            while not outcome.budget_reached and (start := next(starts, None)) is not None:
                part = Slice(work_id=sweep.work.id, start=start, stop=min(start + sweep.size, stop))
                settled = await self._execute(sweep.step, sweep.lane, sweep.timeout, part, Outcome)
                outcome += settled
                self.report(sweep.stage, outcome.done + outcome.failed, sweep.work.count)

        self.report(sweep.stage, outcome.done + outcome.failed, sweep.work.count)
        takers = [asyncio.create_task(take_slices()) for _ in range(WINDOW)]
        try:
            await asyncio.gather(*takers)
        finally:
            for taker in takers:
                taker.cancel()
            await asyncio.gather(*takers, return_exceptions=True)
        return sweep.model_copy(update={"start": stop, "outcome": outcome})

    async def _execute(self, name: str, lane: Lane, timeout: timedelta, argument: BaseModel, output: type[Out]) -> Out:
        # Unset fields stay unset, so that a step can tell a default from a choice.
        args = [self.job, argument.model_dump(mode="json", exclude_unset=True)]
        while True:
            resumes = self._resumes
            try:
                result: Out
                if lane == "quick":
                    result = await workflow.execute_local_activity(
                        name, args=args, result_type=output, start_to_close_timeout=_QUICK_TIMEOUT, retry_policy=_RETRY
                    )
                else:
                    result = await workflow.execute_activity(
                        name,
                        args=args,
                        result_type=output,
                        task_queue=queue_of(lane, workflow.info().task_queue),
                        start_to_close_timeout=timeout,
                        heartbeat_timeout=_HEARTBEAT,
                        retry_policy=_RETRY,
                    )
                return result
            except (ActivityError, ApplicationError) as failure:
                if (error := _cause(failure)) is None:
                    raise
                if not isinstance(error, QuotaExhausted):
                    raise error from None
            await self._pause(str(error), resumes)

    async def _pause(self, reason: str, resumes: int) -> None:
        self._progress = self._progress.model_copy(update={"paused": reason})
        self._show()
        await workflow.wait_condition(lambda: self._resumes > resumes)
        self._progress = self._progress.model_copy(update={"paused": None})
        self._show()

    async def _run_child(self, workflow_type: str, argument: object, output: type[Out]) -> Out:
        self._children_started += 1
        child_id = f"{workflow.info().workflow_id}.{workflow_type}-{self._children_started}"
        try:
            self._children[child_id] = await workflow.start_child_workflow(
                workflow_type, argument, id=child_id, result_type=output, memo={"parent_job": self.job}
            )
            result: Out = await self._children[child_id]
            return result
        except ChildWorkflowError as failure:
            if (error := _cause(failure)) is None:
                raise
            raise error from None
        finally:
            self._children.pop(child_id, None)

    def _show(self) -> None:
        """Put the progress on the run's page in the Temporal UI."""
        now = self._progress
        count = f": {now.done:,} of {now.total:,}" if now.total else ""
        pause = f". Paused until the `resume` signal: {now.paused}" if now.paused else ""
        workflow.set_current_details(now.stage + count + pause)


def _cause(failure: FailureError) -> TidegraphError | None:
    """Return the error that a step or child raised. A cancellation has none."""
    cause = failure if isinstance(failure, ApplicationError) else failure.cause
    return error_for(cause.type, cause.message) if isinstance(cause, ApplicationError) else None


def _capped(warnings: list[Notice]) -> list[Notice]:
    """Keep some warnings of every kind, in their order."""
    if len(warnings) <= _LISTED_WARNINGS:
        return warnings
    seen: dict[str, int] = {}
    rank = {}
    for warning in warnings:
        rank[warning] = seen[warning.code] = seen.get(warning.code, 0) + 1
    kept = set(sorted(warnings, key=rank.__getitem__)[:_LISTED_WARNINGS])
    more = Notice(code="warnings_capped", message=f"{len(warnings) - len(kept):,} more warnings are not listed.")
    return [*(warning for warning in warnings if warning in kept), more]
