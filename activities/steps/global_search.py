"""The steps of `globalSearch`."""

from uuid import UUID

from tidegraph.activities.steps import Step
from tidegraph.schema.answers import Answer, GlobalSearchRequest
from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.jobs import Item, Nothing, Work


class Search(Frozen):
    """A global search, and how far it has come. `reports` is its own copy, which a build cannot change under it."""

    request: GlobalSearchRequest
    reports: Work
    documents: Work | None = None
    warnings: list[Notice] = []
    ratings: list[Work] = []
    batches: Work | None = None
    """All the reports, in a run that began before they were read in rounds."""
    reports_by_rule: bool = False
    themes: Work | None = None
    rounds: list[Work] = []
    rounds_due: int = 2
    """The rounds that are read whatever they give: one to compare with, and as many as reach every source."""
    rounds_read: int = 0
    stopped_early: bool = False
    abridged: bool = False
    candidates: int = 0
    """The reports that could have been read."""

    @property
    def read(self) -> list[Work]:
        return [self.batches] if self.batches else self.rounds[: self.rounds_read]


class Verdict(Frozen):
    adds_nothing: bool


class DocumentFilter(Frozen):
    documents: list[UUID]


GATHER_REPORTS = Step("gather_reports", GlobalSearchRequest, Search, lane="quick")
RANK_REPORTS = Step("rank_reports", Search, Answer, lane="query")
NEXT_RATINGS = Step("next_ratings", Search, Work, lane="llm")
RATE_REPORTS = Step("rate_reports", Item, Nothing, lane="llm")
BATCH_REPORTS = Step("batch_reports", Search, Work, lane="llm")
PLAN_READING = Step("plan_reading", Search, Search, lane="llm")
JUDGE_ROUND = Step("judge_round", Search, Verdict, lane="llm")
MAP_BATCH = Step("map_batch", Item, Nothing, lane="llm")
REDUCE_POINTS = Step("reduce_points", Search, Work, lane="llm")
