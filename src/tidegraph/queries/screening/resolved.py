"""A screen whose names, dates and inner screens have been worked out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tidegraph.queries.filers import Filer
from tidegraph.queries.resolve import Subject
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.screens import Screen
from tidegraph.store.ownership.screens.scope import Scope

_OF_BOTH_BOOKS = {"book_value_before_usd", "book_change_usd", "book_growth", "book_positions_before", "turnover"}
OF_ACTIONS = {"split", "reverse_split", "corporate_action", "action"}


@dataclass(frozen=True)
class Resolved:
    screen: Screen
    scope: Scope
    filers: Sequence[Filer]
    """The holders that it names, if they are few."""
    securities: Sequence[Subject]
    by_stock: bool
    inner: Sequence["Resolved"] = ()

    @property
    def with_inner(self) -> list["Resolved"]:
        return [self, *(one for inner in self.inner for one in inner.with_inner)]

    @property
    def families(self) -> set[str]:
        return families_of(self.screen)

    @property
    def reads_the_book_before(self) -> bool:
        return any(map(needs_the_book_before, self.screen.all_measures))

    @property
    def earliest(self) -> date:
        """The first quarter that it reads."""
        scope = self.scope
        looks_back = "before" in self.families or "trade" in self.families
        return min(
            scope.before if looks_back else scope.first, scope.since if "history" in self.families else scope.last
        )


def families_of(screen: Screen) -> set[str]:
    names = screen.all_measures
    return {MEASURES[name].family for name in names} | ({"trade"} if "turnover" in names else set())


def needs_the_book_before(measure: str) -> bool:
    return measure in _OF_BOTH_BOOKS or (MEASURES[measure].family == "before" and measure not in OF_ACTIONS)
