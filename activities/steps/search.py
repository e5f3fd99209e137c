"""The steps of `ask`, `basicSearch`, `localSearch` and `driftSearch`."""

from typing import Any

from tidegraph.activities.steps import Step
from tidegraph.schema.answers import Answer, RetrievedPassage, SearchRequest
from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.schema.search import AskRequest, DriftRequest, Route


class Gathered(Frozen):
    """The brief to write from or, with `retrieve_only`, the passages."""

    brief: Work | None = None
    passages: list[RetrievedPassage] = []
    warnings: list[Notice] = []


class Standalone(Frozen):
    """A follow-up as a question of its own, or the answer that asks what it means."""

    question: str
    filters: dict[str, Any] = {}
    dropped: list[str] = []
    """The names of the earlier search's filters that no longer hold."""
    refusal: Answer | None = None
    warnings: list[Notice] = []


class Drift(Frozen):
    """A DRIFT search so far: the questions of each round, the reports' round first."""

    request: DriftRequest
    rounds: list[Work] = []


ROUTE = Step("route_question", AskRequest, Route, lane="quick")
RESTATE_QUESTION = Step("restate_question", AskRequest, Standalone, lane="llm")
# These embed the question, and must not wait behind a build.
GATHER_BASIC = Step("gather_passages", SearchRequest, Gathered, lane="llm")
GATHER_LOCAL = Step("gather_surroundings", SearchRequest, Gathered, lane="llm")
PLAN_ROUND = Step("plan_drift_round", Drift, Work, lane="quick")
EXPLORE = Step("explore_question", Item, Nothing, lane="llm")
MERGE_LEADS = Step("merge_leads", Drift, Gathered, lane="llm")
