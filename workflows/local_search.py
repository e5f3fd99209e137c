"""localSearch: start from the question's entities, and gather what the graph holds around them."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.search import GATHER_LOCAL
from tidegraph.schema.answers import Answer, SearchRequest
from tidegraph.workflows.flow import Flow
from tidegraph.workflows.searching import search


@workflow.defn(name="localSearch")
class LocalSearch(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> Answer:
        request = self.begin(SearchRequest, given)
        return await search(self, "local", request, lambda: self.step(GATHER_LOCAL, request, stage="Searching"))
