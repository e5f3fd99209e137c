"""What is done with explanations once they are weighed. Odds are natural logarithms, against plain trading."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import Action
from tidegraph.schema.doubts import MOST_CONFIDENCE

CLEAR = 0.9
"""An explanation that is this probable is applied."""
DOUBTED = 0.2
"""Trades are doubtful if something else than trading is this probable, and nothing is clear."""
PERHAPS_ITS_SUCCESSOR = DOUBTED / 8
"""A security that has ended may have become any of several, so the gains in each are doubted from this chance."""
_SUREST = 0.95


class Unsettled(NamedTuple):
    """Trades in `security` that are doubtful for the reason `code`: those of the books that held `held_before`."""

    security: str
    code: str
    held_before: str | None = None
    exits_only: bool = False
    leeway: float | None = None
    """For a split: by how many shares each one held before may be miscounted, at the worst of the likely ratios."""


@dataclass
class Verdicts:
    actions: list[Action] = field(default_factory=list)
    unsettled: list[Unsettled] = field(default_factory=list)

    def __add__(self, other: "Verdicts") -> "Verdicts":
        return Verdicts(self.actions + other.actions, self.unsettled + other.unsettled)


def confidence(probability: float, *, ratio_known: bool = True) -> float:
    """In two steps, so that one more filing seldom rewrites a security's edges."""
    return MOST_CONFIDENCE if not ratio_known else _SUREST if probability >= _SUREST else CLEAR


def probability(odds: pl.Expr, *of: str) -> pl.Expr:
    """Each explanation's share among those of one security, trading included, which has no row."""
    best = odds.max().over(*of).clip(lower_bound=0)
    return ((odds - best).exp() / ((odds - best).exp().sum().over(*of) + (-best).exp())).round(9)


def summed(odds: pl.Expr) -> pl.Expr:
    """The odds that one of a group's explanations holds."""
    return (odds - odds.max()).exp().sum().log() + odds.max()


def together(odds: pl.Expr) -> pl.Expr:
    """The odds that a group's holders give. Managers copy each other, so each further one counts for less."""
    return odds.sum() * odds.count().clip(lower_bound=1).pow(-0.1)
