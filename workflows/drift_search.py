"""driftSearch: start from the reports, ask follow-up questions locally, and merge what they find."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.search import EXPLORE, MERGE_LEADS, PLAN_ROUND, Drift, Gathered
from tidegraph.schema.answers import Answer
from tidegraph.schema.search import DriftRequest
from tidegraph.workflows.flow import Flow
from tidegraph.workflows.searching import search


@workflow.defn(name="driftSearch")
class DriftSearch(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> Answer:
        request = self.begin(DriftRequest, given)
        return await search(self, "drift", request, lambda: self._explore(Drift(request=request)))

    async def _explore(self, drift: Drift) -> Gathered:
        while (questions := await self.step(PLAN_ROUND, drift)).count:
            stage = "Following up" if drift.rounds else "Reading the reports"
            outcome = await self.fan_out(EXPLORE, questions, stage=stage)
            drift = Drift(request=drift.request, rounds=[*drift.rounds, questions])
            if outcome.budget_reached:
                break
        return await self.step(MERGE_LEADS, drift, stage="Merging the findings")
