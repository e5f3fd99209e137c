"""graphQuery: an exact result from the graph and, for a question, the explanation of it."""

from typing import Any, cast

from pydantic_core import to_json
from temporalio import workflow

from tidegraph.activities.steps import as_payload
from tidegraph.activities.steps.queries import (
    EXPLAIN_QUERY,
    LOOK_UP,
    PLAN_BY_MODEL,
    PLAN_QUERY,
    RUN_QUERY,
    Outline,
    OutlinedOutput,
)
from tidegraph.schema.answers import Answer
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.queries import QueryRequest, QueryResult
from tidegraph.schema.query_data import QueryData
from tidegraph.schema.query_kinds import KINDS
from tidegraph.workflows.answering import recall, write_answer
from tidegraph.workflows.flow import Flow

_EXAMPLES = '"Who sold Apple in Q1 2024?", "What does Berkshire hold?" or "Which funds are rotating into tech stocks?"'


@workflow.defn(name="graphQuery")
class GraphQuery(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> QueryResult:
        request = self.begin(QueryRequest, given)
        if request.question is None:
            return await self._queried(request, Answer(method="graph"))
        recalled = await recall(self, "graph", request)
        plan = await self.step(PLAN_QUERY, request, stage="Reading the question")
        if plan.refusal and plan.refusal.unplaced:
            plan = await self.step(PLAN_BY_MODEL, plan, stage="Planning with the model")
        # Asked by `ask`, it was chosen for want of anything better, and that is no mistake of the caller's.
        if plan.refusal and plan.refusal.off_topic and not workflow.info().parent:
            raise InvalidInput(
                f"This question is no graph query. Ask one like {_EXAMPLES}, give a `kind` ({', '.join(KINDS)}), "
                "or let `tidegraph ask` choose a search."
            )
        if recalled.answer and recalled.answer.outcome == "answered" and not plan.refusal:
            return await self._queried(plan.request, recalled.answer)
        explained = await self.step(EXPLAIN_QUERY, plan, stage="Gathering the evidence")
        answer = await self._finished(explained.data, await write_answer(self, explained.brief, recalled))
        return QueryResult(**dict(answer), kind=explained.data.kind, data=explained.data)

    async def _queried(self, request: QueryRequest, answer: Answer) -> QueryResult:
        """Return a `QueryResult`, into which the data goes as the step wrote it."""
        quick = request.kind and KINDS[request.kind].quick and request.known_on is None
        output = await self.step(LOOK_UP if quick else RUN_QUERY, request, stage="Querying the graph")
        outline = OutlinedOutput.model_validate_json(output.text).data
        rest = (await self._finished(outline, answer)).model_dump(mode="json") | {"kind": outline.kind}
        written = b",".join([to_json(rest).removesuffix(b"}"), output.text.removeprefix(b"{")])
        return cast(QueryResult, as_payload(written))  # That is what a caller reads it as.

    async def _finished(self, data: QueryData | Outline, answer: Answer) -> Answer:
        asked_for_the_first = answer.answer and (data.kind in ("similar", "central") or "limit" in (answer.plan or {}))
        if data.truncated and not asked_for_the_first:
            self.warn("truncated", "Only the first rows are given. Counts and totals cover them all.")
        if answer.outcome != "answered":
            self.warn("not_answered", f"`data` is no answer to the question. {answer.answer}")
        if data.kind == "changes" and data.unknown:
            self.warn("trades_unknown", f"The lists are empty because the trades are unknown: {data.unknown}.")
        return await self.finish(answer)
