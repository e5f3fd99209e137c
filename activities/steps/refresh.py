"""The steps of graphRefresh that are not its children's."""

from tidegraph.activities.steps import Step
from tidegraph.schema.build import Stale
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Basis
from tidegraph.schema.jobs import Nothing
from tidegraph.schema.periods import Period


class Changes(Frozen):
    stale: list[Stale]


class Grouping(Frozen):
    """One set of communities that the collection has, or is about to have."""

    basis: Basis
    period: Period | None
    changed: bool
    current: bool
    """It is of the latest period, or has none."""


class Groupings(Frozen):
    groupings: list[Grouping]


LIST_GROUPINGS = Step("list_groupings", Changes, Groupings, lane="quick")
SETTLE = Step("settle_changes", Changes, Nothing)
