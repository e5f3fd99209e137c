"""The steps of `graphQuery`."""

from typing import Any

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Verbatim, Work
from tidegraph.schema.queries import Plan, QueryRequest
from tidegraph.schema.query_data import Kind, QueryData


class QueryOutput(Frozen):
    data: QueryData


class Outline(Frozen):
    """What a workflow must know of any kind's data."""

    kind: Kind
    truncated: bool = False
    unknown: Any = None


class OutlinedOutput(Frozen):
    """A `QueryOutput`, with its rows left unread."""

    data: Outline


class Explained(QueryOutput):
    brief: Work


PLAN_QUERY = Step("plan_query", QueryRequest, Plan, lane="quick")
PLAN_BY_MODEL = Step("plan_by_model", Plan, Plan, lane="llm")
# These two give a `QueryOutput` and its `edition`, which may be a megabyte that the workflow only passes on.
LOOK_UP = Step("look_up", QueryRequest, Verbatim, lane="quick")
RUN_QUERY = Step("run_query", QueryRequest, Verbatim, lane="query", leaves_nothing=True)
EXPLAIN_QUERY = Step("explain_query", Plan, Explained, lane="query")
