"""basicSearch: the passages nearest the question, by words and by meaning, with no graph."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.search import GATHER_BASIC
from tidegraph.schema.answers import Answer, SearchRequest
from tidegraph.workflows.flow import Flow
from tidegraph.workflows.searching import search


@workflow.defn(name="basicSearch")
class BasicSearch(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> Answer:
        request = self.begin(SearchRequest, given)
        return await search(self, "basic", request, lambda: self.step(GATHER_BASIC, request, stage="Searching"))
