"""Answer a question about a whole collection from its community reports, by map and reduce."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.global_search import (
    BATCH_REPORTS,
    GATHER_REPORTS,
    MAP_BATCH,
    NEXT_RATINGS,
    RANK_REPORTS,
    RATE_REPORTS,
    REDUCE_POINTS,
    Search,
)
from tidegraph.schema.answers import Answer, GlobalSearchRequest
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
        batches = await self.step(BATCH_REPORTS, search)
        await self.fan_out(MAP_BATCH, batches, stage="Reading reports")
        brief = await self.step(REDUCE_POINTS, search.model_copy(update={"batches": batches}))
        return await self.finish(await write_answer(self, brief, recalled.key))

    async def _rate(self, search: Search) -> Search:
        """Rate one level after another, until no relevant report has children left."""
        while (level := await self.step(NEXT_RATINGS, search)).count:
            await self.fan_out(RATE_REPORTS, level, stage="Rating reports")
            search = search.model_copy(update={"ratings": [*search.ratings, level]})
        return search
