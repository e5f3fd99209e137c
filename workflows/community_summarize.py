"""`communitySummarize`: write a report on each community whose evidence has changed, children before parents."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.communities import PLAN_REPORTS, PREPARE_LEVEL, WRITE_REPORT, LevelOrder
from tidegraph.schema.communities import SummarizeRequest, SummarizeResult
from tidegraph.workflows.batching import send_batches
from tidegraph.workflows.flow import Flow


@workflow.defn(name="communitySummarize")
class CommunitySummarize(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> SummarizeResult:
        request = self.begin(SummarizeRequest, given)
        plan = await self.step(PLAN_REPORTS, request, stage="Writing reports")
        partition, summarized, reused, pending, affordable = plan.partition, plan.summarized, plan.reused, 0, True
        if plan.for_model and not request.batch:
            await send_batches(self)
        for level in reversed(range(partition.levels if plan.for_model else 0)):
            # Past the ceiling a level is still prepared, which gives it templates in place of stale reports.
            order = LevelOrder(partition=partition, level=level, batch=request.batch and affordable)
            prepared = await self.step(PREPARE_LEVEL, order)
            reused += prepared.reused
            pending += prepared.assignments.count
            if affordable and prepared.assignments.count:
                if request.batch:
                    await send_batches(self)
                outcome = await self.fan_out(WRITE_REPORT, prepared.assignments, stage=f"Writing level {level} reports")
                summarized += outcome.done
                pending -= outcome.done
                affordable = not outcome.budget_reached
        result = SummarizeResult(
            basis=partition.basis, period=partition.period, summarized=summarized, reused=reused, pending=pending
        )
        return await self.finish(result)
