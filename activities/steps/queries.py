"""The steps of `graphQuery`."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Work
from tidegraph.schema.queries import Plan, QueryRequest
from tidegraph.schema.query_data import QueryData


class QueryOutput(Frozen):
    data: QueryData


class Explained(QueryOutput):
    brief: Work


PLAN_QUERY = Step("plan_query", QueryRequest, Plan, lane="quick")
PLAN_BY_MODEL = Step("plan_by_model", Plan, Plan, lane="llm")
LOOK_UP = Step("look_up", QueryRequest, QueryOutput, lane="quick")
RUN_QUERY = Step("run_query", QueryRequest, QueryOutput, lane="query", leaves_nothing=True)
EXPLAIN_QUERY = Step("explain_query", Plan, Explained, lane="query")
