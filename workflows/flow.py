"""What every workflow is made of: steps, fan-outs and children, with progress, warnings and one budget."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import SearchAttributeKey, TypedSearchAttributes
from temporalio.exceptions import ChildWorkflowError, FailureError

from tidegraph.activities.steps import In, Out, Step, queue_of
from tidegraph.activities.steps.runs import CLOSE, OPEN_COLLECTION, SPENT, STOP_PUBLISHING
from tidegraph.activities.steps.sweeps import Sweep
from tidegraph.schema.common import Notice, Request, Result, SpendingRequest, Usage
from tidegraph.schema.errors import QuotaExhausted
from tidegraph.schema.jobs import Item, Job, Nothing, Outcome, Progress, Slice, Work
from tidegraph.schema.run_words import asked
from tidegraph.schema.runs import COLLECTION_ATTRIBUTE, cut_summary
from tidegraph.schema.validation import validated
from tidegraph.workflows import replay
from tidegraph.workflows.attempts import Task, attempt, cause_of
from tidegraph.workflows.display import Display
from tidegraph.workflows.replay import LARGEST_SLICE, SLICES_PER_RUN, WINDOW

_Request = TypeVar("_Request", bound=Request)
_Result = TypeVar("_Result", bound=Result)

_LISTED_WARNINGS = 100
_LISTED_REASONS = 10
_CLOSE_TIMEOUT = timedelta(seconds=10)
_COLLECTION = SearchAttributeKey.for_keyword(COLLECTION_ATTRIBUTE)


class Flow:
    job: Job
    request: Request

    def __init__(self) -> None:
        self._display = Display()
        self._warnings: dict[Notice, None] = {}
        self._partial = False
        self._children_usage = Usage()
        self._children: dict[str, workflow.ChildWorkflowHandle[Any, Any]] = {}
        self._children_started = 0
        self._resumes = 0
        self._needs_closing = False
        self._publishes = False

    @workflow.query
    def progress(self) -> Progress:
        return self._display.progress.model_copy(update={"child": next(iter(self._children), None)})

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
        self.job, self.request = job, request
        self._needs_closing = job.dry_run
        workflow.upsert_memo({"collection": request.collection, "asked": workflow.memo_value("asked", asked(given))})
        if not info.typed_search_attributes.get(_COLLECTION) and workflow.patched(replay.SEARCH_ATTRIBUTE):
            workflow.upsert_search_attributes([_COLLECTION.value_set(request.collection)])
        return request

    async def open_collection(self) -> None:
        """Begin a build. From here its collection can be listed and dropped, and the run reports what it publishes."""
        if not self.job.dry_run and self.job.id == self.job.budget_id and workflow.patched(replay.OPENS_COLLECTION):
            self._needs_closing = self._publishes = True
            await self.step(OPEN_COLLECTION, Nothing())

    def report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        self._display.set(stage=stage, done=done, total=total)
        self._display.share()

    def warn(self, code: str, message: str, *, partial: bool = False) -> None:
        self._warnings[Notice(code=code, message=message)] = None
        self._partial |= partial

    async def step(self, step: Step[In, Out], argument: In, *, stage: str | None = None) -> Out:
        """Run one step, through any outage. A permanent failure is raised as the error that the step raised."""
        if stage:
            self._display.set(stage=stage, done=0, total=None)
        self._needs_closing |= step.lane != "quick" and not step.leaves_nothing
        summary = stage or step.summary
        return await self._execute(Task(self.job, step.name, step.lane, step.timeout, summary, argument, step.output))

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
            outcome = await self._run_child("fanOut", sweep, Outcome, stage)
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
        found = await self._run_child(workflow_type, given, result, stage or asked(given))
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
        self._display.set(stage="Done", done=0, total=None)
        return result.model_copy(update={"status": status, "warnings": _capped(warnings), "usage": usage})

    async def abandon(self) -> None:
        """Clear the scratch of a run that failed or was cancelled, unless an outage would hold up its end."""
        with suppress(FailureError):
            if self._publishes:
                # Not the bare list: Temporal takes an empty one for a request to remove the key.
                workflow.upsert_memo({"stopped": await self._briefly(STOP_PUBLISHING)})
            if self._needs_closing:
                await self._briefly(CLOSE)

    async def _briefly(self, step: Step[Nothing, Out]) -> Out:
        result: Out = await workflow.execute_activity(
            step.name,
            args=[self.job, Nothing()],
            result_type=step.output,
            summary=step.summary,
            task_queue=queue_of(step.lane, workflow.info().task_queue),
            schedule_to_close_timeout=_CLOSE_TIMEOUT,
        )
        return result

    async def _advance(self, sweep: Sweep) -> Sweep:
        """Go through as much of a fan-out as one run's history should hold."""
        stop = min(sweep.work.count, sweep.start + sweep.size * SLICES_PER_RUN)
        starts = iter(range(sweep.start, stop, sweep.size))
        outcome = sweep.outcome

        async def take_slices() -> None:
            nonlocal outcome
            while not outcome.budget_reached and (start := next(starts, None)) is not None:
                part = Slice(work_id=sweep.work.id, start=start, stop=min(start + sweep.size, stop))
                items = f"{part.stop:,}" if part.stop == start + 1 else f"{start + 1:,} to {part.stop:,}"
                summary = f"{sweep.stage}: {items} of {sweep.work.count:,}"
                task = Task(self.job, sweep.step, sweep.lane, sweep.timeout, summary, part, Outcome)
                settled = await self._execute(task)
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

    async def _execute(self, task: Task[Out]) -> Out:
        while True:
            resumes = self._resumes
            try:
                with self._display.interruptions() as announce:
                    return await attempt(task, announce)
            except QuotaExhausted as error:
                await self._pause(str(error), resumes)

    async def _pause(self, reason: str, resumes: int) -> None:
        self._display.set(paused=reason)
        self._display.share()
        await workflow.wait_condition(lambda: self._resumes > resumes)
        self._display.set(paused=None)

    async def _run_child(self, workflow_type: str, argument: object, output: type[Out], summary: str) -> Out:
        self._children_started += 1
        info = workflow.info()
        child_id = f"{info.workflow_id}.{workflow_type}-{self._children_started}"
        ours = [pair for pair in info.typed_search_attributes if pair.key.name == COLLECTION_ATTRIBUTE]
        try:
            self._children[child_id] = await workflow.start_child_workflow(
                workflow_type,
                argument,
                id=child_id,
                result_type=output,
                memo={"parent_job": self.job},
                search_attributes=TypedSearchAttributes(ours) if ours else None,
                static_summary=cut_summary(summary),
            )
            result: Out = await self._children[child_id]
            return result
        except ChildWorkflowError as failure:
            if (error := cause_of(failure)) is None:
                raise
            raise error from None
        finally:
            self._children.pop(child_id, None)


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
