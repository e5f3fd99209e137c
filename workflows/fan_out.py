"""A fan-out too long for its parent's history."""

from temporalio import workflow

from tidegraph.activities.steps.sweeps import Sweep
from tidegraph.schema.jobs import Outcome
from tidegraph.workflows.flow import Flow


@workflow.defn(name="fanOut")
class FanOut(Flow):
    @workflow.run
    async def run(self, sweep: Sweep) -> Outcome:
        self.job = sweep.job
        sweep = await self._advance(sweep)
        if not sweep.finished:
            workflow.continue_as_new(sweep)
        return sweep.outcome

    async def abandon(self) -> None:
        """The scratch is the parent's, which may try again."""
