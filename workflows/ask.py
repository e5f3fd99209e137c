"""ask: choose the kind of search that fits a question, run it, and say which it was."""

from typing import Any

from temporalio import workflow

from tidegraph.activities.steps.search import RESTATE_QUESTION, ROUTE, Standalone
from tidegraph.schema.answers import Answer, GlobalSearchRequest, SearchRequest
from tidegraph.schema.common import SpendingRequest
from tidegraph.schema.queries import QueryRequest, QueryResult
from tidegraph.schema.search import WORKFLOW_OF_METHOD, AskRequest, AskResult, DriftRequest, Route
from tidegraph.schema.validation import validated
from tidegraph.workflows import replay
from tidegraph.workflows.flow import Flow

_REQUESTS: dict[str, type[SpendingRequest]] = {
    "graph": QueryRequest,
    "global": GlobalSearchRequest,
    "drift": DriftRequest,
}


@workflow.defn(name="ask")
class Ask(Flow):
    @workflow.run
    async def run(self, given: Any = None) -> AskResult:
        request = self.begin(AskRequest, given)
        if request.stream:
            self.job = self.job.model_copy(update={"streams_to": self.job.workflow_id})
        route = await self.step(ROUTE, request)
        if route.restate and workflow.patched(replay.RESTATES_FOLLOW_UPS):
            standalone = await self.step(RESTATE_QUESTION, request, stage="Reading the question")
            for warning in standalone.warnings:
                self.warn(warning.code, warning.message, partial=True)
            if standalone.refusal:
                return await self.finish(AskResult(**dict(standalone.refusal)))
            typed = request.question if standalone.question != request.question else None
            going_on = {"follows": request.follows, "typed": typed, "dropped_filters": standalone.dropped}
            self.job = self.job.model_copy(update=going_on)
            request = _by_itself(request, standalone)
            route = await self.step(ROUTE, request)
        elif request.follows and route.method != "graph":  # A run that began under 0.1.0.
            self.warn("follows_ignored", "A search takes the question by itself, without the answer that it follows.")
        result = QueryResult if route.method == "graph" else Answer
        found = await self.child(WORKFLOW_OF_METHOD[route.method], _passed_on(request, route), result)
        if self.job.follows:
            found = found.going_on(self.job.follows, request.question, self.job.dropped_filters, self.job.typed)
        fields = {name: value for name, value in found if name in AskResult.model_fields and value is not None}
        if found.outcome != "answered" and not getattr(fields.get("data"), "resolved", None):
            fields |= {"kind": None, "data": None}
        return await self.finish(AskResult(**fields | {"method": route.method, "reason": route.reason}))


def _by_itself(request: AskRequest, standalone: Standalone) -> AskRequest:
    """A filter that the follow-up gives wins over the same one of the earlier search."""
    given = request.model_dump(mode="json", exclude_unset=True, exclude_defaults=True, exclude={"follows"})
    return validated(AskRequest, standalone.filters | given | {"question": standalone.question})


def _passed_on(request: AskRequest, route: Route) -> SpendingRequest:
    """Return the chosen workflow's request, with the fields that the user gave and that it takes."""
    given = request.model_dump(exclude_unset=True)
    if route.method == "graph":
        # The number of passages is no reason to cut a query's rows.
        given.pop("top_k", None)
    if route.basis:
        given["basis"] = route.basis
    model = _REQUESTS.get(route.method, SearchRequest)
    return validated(model, {name: value for name, value in given.items() if name in model.model_fields})
