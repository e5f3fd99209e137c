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


class DocumentFilter(Frozen):
    documents: list[UUID]


GATHER_REPORTS = Step("gather_reports", GlobalSearchRequest, Search, lane="quick")
RANK_REPORTS = Step("rank_reports", Search, Answer, lane="query")
NEXT_RATINGS = Step("next_ratings", Search, Work, lane="llm")
RATE_REPORTS = Step("rate_reports", Item, Nothing, lane="llm")
BATCH_REPORTS = Step("batch_reports", Search, Work, lane="llm")
MAP_BATCH = Step("map_batch", Item, Nothing, lane="llm")
REDUCE_POINTS = Step("reduce_points", Search, Work, lane="llm")
