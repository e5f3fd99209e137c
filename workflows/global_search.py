"""Answer a question about a whole collection from its community reports, by map and reduce."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.global_search import (
    BATCH_REPORTS,
    GATHER_REPORTS,
    JUDGE_ROUND,
    MAP_BATCH,
    NEXT_RATINGS,
    PLAN_READING,
    RANK_REPORTS,
    RATE_REPORTS,
    REDUCE_POINTS,
    Search,
)
from tidegraph.schema.answers import Answer, GlobalSearchRequest
from tidegraph.workflows import replay
from tidegraph.workflows.answering import recall, write_answer
from tidegraph.workflows.flow import Flow


@workflow.defn(name="globalSearch")
class GlobalSearch(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> Answer:
        request = self.begin(GlobalSearchRequest, given)
        recalled = await recall(self, "global", request)
        if recalled.answer:
            return await self.finish(recalled.answer)
        search = await self.step(GATHER_REPORTS, request, stage="Gathering reports")
        if request.retrieve_only:
            return await self.finish(await self.step(RANK_REPORTS, search))
        if request.dynamic_community_selection:
            search = await self._rate(search)
        if workflow.patched(replay.REPORTS_IN_ROUNDS):
            search = await self._read(await self.step(PLAN_READING, search, stage="Choosing what to read"))
        else:
            batches = await self.step(BATCH_REPORTS, search)
            await self.fan_out(MAP_BATCH, batches, stage="Reading reports")
            search = search.model_copy(update={"batches": batches})
        brief = await self.step(REDUCE_POINTS, search)
        return await self.finish(await write_answer(self, brief, recalled))

    async def _read(self, search: Search) -> Search:
        """Read one round after another, until one adds nothing. Rounds double in size, so there are few."""
        for batches in search.rounds:
            if search.rounds_read >= search.rounds_due and (await self.step(JUDGE_ROUND, search)).adds_nothing:
                return search.model_copy(update={"stopped_early": True})
            outcome = await self.fan_out(MAP_BATCH, batches, stage="Reading reports")
            search = search.model_copy(update={"rounds_read": search.rounds_read + 1})
            if outcome.budget_reached:
                break
        return search

    async def _rate(self, search: Search) -> Search:
        """Rate one level after another, until no relevant report has children left."""
        while (level := await self.step(NEXT_RATINGS, search)).count:
            await self.fan_out(RATE_REPORTS, level, stage="Rating reports")
            search = search.model_copy(update={"ratings": [*search.ratings, level]})
        return search
