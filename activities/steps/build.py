"""The steps of graphBuild that sort the sources, read ownership data and publish it."""

from tidegraph.activities.steps import Step
from tidegraph.schema.build import BuildResult, ReadingOptions, Rejected, Tally, Unbuilt
from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.jobs import Item, Nothing, Work


class StagedBatch(Frozen):
    batch: str | None
    options: ReadingOptions


class Sorted(Frozen):
    ownership: Work
    documents: Work
    rejected: Work
    receipt: Work
    """One item, whose result is what was published. It is gone once the run has ended."""
    warnings: list[Notice] = []


class OwnershipToPublish(Frozen):
    sorted: Sorted
    remove: list[str]
    rotations: ReadingOptions | None
    """Whose periods to read from the table `rotation_edges`, if any."""


class Published(Frozen):
    edges_written: int = 0
    tally: Tally | None = None
    removed: list[str] = []
    """The entries of `remove` that named ownership data and no document."""
    rejected: list[Rejected] = []
    rejections: int = 0
    warnings: list[Notice] = []
    unbuilt: Unbuilt | None = None
    watched: bool = False
    """The collection has watchlists. A run that an earlier release began reads it as false, and so replays."""


SORT_SOURCES = Step("sort_sources", StagedBatch, Sorted)
READ_SOURCE = Step("read_source", Item, Nothing)
PUBLISH_OWNERSHIP = Step("publish_ownership", OwnershipToPublish, Published)
COUNT_GRAPH = Step("count_graph", Nothing, BuildResult)
