"""Every workflow that users start, with its input and its result."""

from dataclasses import dataclass
from typing import Any

from tidegraph.schema.answers import Answer, GlobalSearchRequest, SearchRequest
from tidegraph.schema.build import BuildRequest, BuildResult
from tidegraph.schema.common import Request, Result
from tidegraph.schema.communities import DetectRequest, DetectResult, SummarizeRequest, SummarizeResult
from tidegraph.schema.queries import QueryRequest, QueryResult

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


@dataclass(frozen=True)
class WorkflowType:
    request: type[Request]
    result: type[Result]
    purpose: str
    changes_graph: bool = False

    def json_schemas(self) -> dict[str, dict[str, Any]]:
        return {
            "input": {"$schema": _DIALECT, **self.request.model_json_schema()},
            "result": {"$schema": _DIALECT, **self.result.model_json_schema(mode="serialization")},
        }


WORKFLOWS = {
    "graphBuild": WorkflowType(BuildRequest, BuildResult, "Load filings and documents into the graph", True),
    "communityDetect": WorkflowType(DetectRequest, DetectResult, "Find the communities of one period", True),
    "communitySummarize": WorkflowType(SummarizeRequest, SummarizeResult, "Write each community's report", True),
    "graphQuery": WorkflowType(QueryRequest, QueryResult, "Query the graph, and explain the result if asked"),
    "globalSearch": WorkflowType(GlobalSearchRequest, Answer, "Answer from the community reports"),
    "localSearch": WorkflowType(SearchRequest, Answer, "Answer from the entities that the question names"),
    "basicSearch": WorkflowType(SearchRequest, Answer, "Answer from the nearest passages"),
}
