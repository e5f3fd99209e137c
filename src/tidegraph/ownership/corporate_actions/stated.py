"""The corporate actions that a user states. They take the place of whatever is inferred of those securities."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import Action, Interval
from tidegraph.ownership.corporate_actions.market import among
from tidegraph.ownership.corporate_actions.verdicts import Verdicts


@dataclass(frozen=True)
class Stated:
    actions: list[Action]
    securities: set[str]
    """Those that a row is about. Nothing else happened to them."""
    received: set[str]
    """Those whose coming is accounted for: successors, and those whose action is `none` or a listing."""


def stated_between(interval: Interval, stated: pl.DataFrame) -> Stated:
    """`stated` has `security`, `date`, `action`, `successor` and `ratio`."""
    held = interval.securities["security"].cast(pl.String)
    rows = stated.filter(pl.col("date").is_between(interval.since, interval.asof, "right"), among("security", held))
    actions = [
        interval.action(key, kind, 1.0, successor=successor, ratio=ratio, inferred=False)
        for key, kind, successor, ratio in rows.select("security", "action", "successor", "ratio").unique().rows()
        if kind != "none"
    ]
    by_themselves = rows.filter(pl.col("action").is_in(["none", "listing"]))["security"]
    return Stated(actions, set(rows["security"]), {*rows["successor"].drop_nulls(), *by_themselves})


def overruled(inferred: Verdicts, stated: Stated, kinds: Collection[str]) -> Verdicts:
    """Return the stated actions of these `kinds`, with the inferences that they leave standing."""
    ratios = {(action.security, action.successor): action.ratio for action in inferred.actions}
    own = [
        action._replace(ratio=action.ratio or ratios.get((action.security, action.successor)))
        for action in stated.actions
        if action.kind in kinds
    ]

    def stands(security: str | None, successor: str | None) -> bool:
        return security not in stated.securities and successor not in stated.received

    return Verdicts(
        own
        + [
            one
            for one in inferred.actions
            if stands(one.security, one.successor or (one.kind == "listing" and one.security) or None)
        ],
        [
            one
            for one in inferred.unsettled
            if stands(one.held_before, one.security if one.security != one.held_before else None)
        ],
    )
