"""The corporate actions that a user states. They take the place of whatever is inferred of those securities."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import prod

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import Action, Interval
from tidegraph.ownership.corporate_actions.market import among
from tidegraph.ownership.corporate_actions.splits import SAME_SPLIT_WITHIN, once_each
from tidegraph.ownership.corporate_actions.verdicts import CLEAR, Unsettled, Verdicts
from tidegraph.ownership.findings import BuildFinding
from tidegraph.schema.doubts import MOST_CONFIDENCE

# Few prices rise or fall so many times in a quarter.
_SELDOM_MOVES = 1.8


@dataclass(frozen=True)
class Stated:
    interval: Interval
    actions: list[Action]
    """One whose rows give conflicting ratios has the last of them, and a low confidence."""
    securities: set[str]
    """Those that a row is about. Nothing else happened to them."""
    received: set[str]
    """Those whose coming is accounted for: successors, and those whose action is `none` or a listing."""


def stated_between(interval: Interval, stated: pl.DataFrame) -> Stated:
    """`stated` has `security`, `date`, `action`, `successor` and `ratio`."""
    held = interval.securities["security"].cast(pl.String)
    rows = stated.filter(pl.col("date").is_between(interval.since, interval.asof, "right"), among("security", held))
    actions = []
    for own in rows.filter(pl.col("action") != "none").partition_by("security", "action", "successor"):
        key, kind, successor = own.select("security", "action", "successor").row(0)
        ratio, agreed = _one_ratio(own.select("date", "ratio").drop_nulls().rows(), compounds=kind == "split")
        certainty = 1.0 if agreed else MOST_CONFIDENCE
        actions.append(interval.action(key, kind, certainty, successor=successor, ratio=ratio, inferred=False))
    by_themselves = rows.filter(pl.col("action").is_in(["none", "listing"]))["security"]
    return Stated(interval, actions, set(rows["security"]), {*rows["successor"].drop_nulls(), *by_themselves})


def _one_ratio(dated: list[tuple[date, float]], *, compounds: bool) -> tuple[float | None, bool]:
    """Return the ratio that the rows of one action come to, and whether they agree on it."""
    if not (distinct := once_each(dated)):
        return None, True
    if compounds and all(later - day >= SAME_SPLIT_WITHIN for (day, _), (later, _) in pairwise(distinct)):
        return prod(ratio for _, ratio in distinct), True
    return distinct[-1][1], len({ratio for _, ratio in distinct}) == 1


def contradictions(interval: Interval, stated: pl.DataFrame) -> Iterator[BuildFinding]:
    """Yield a warning for each stated action that the books speak against. It is applied all the same."""
    actions = stated_between(interval, stated).actions
    known = interval.securities.filter(among("security", [key for a in actions for key in (a.security, a.successor)]))
    about = {row["security"]: row for row in known.iter_rows(named=True)}
    for action in actions:
        own, said = about[action.security], f"A table states a {action.kind} of {action.security} up to {action.asof}"
        before, after = own["price_before"], about.get(action.successor or action.security, {}).get("price")
        if action.kind != "listing" and not own["had"]:
            why = "nobody held it before, so the row has no effect. Its `cusip` must be the stock that was held before"
        elif action.confidence < CLEAR:
            why = "rows give it different ratios, so its holders' trades are doubtful"
        elif action.kind != "spin_off" and action.ratio and before and after:
            worth = action.ratio * after / before
            # The rest of a merger's price may have been cash.
            if worth < _SELDOM_MOVES and (worth > 1 / _SELDOM_MOVES or action.kind == "merger"):
                continue
            why = (
                f"at its ratio of {action.ratio:g} a share of ${before:,.2f} became shares worth "
                f"${worth * before:,.2f}. It is applied as stated: check its date, and that the ratio is "
                "new shares for each old one"
            )
        else:
            continue
        yield BuildFinding("action_contradicted", f"{said}, but {why}.")


def overruled(inferred: Verdicts, stated: Stated, kinds: Collection[str]) -> Verdicts:
    """Return the stated actions of these `kinds`, with the inferences that they leave standing."""
    own = [_with_a_ratio(action, inferred, stated.interval) for action in stated.actions if action.kind in kinds]
    open_ratios = [
        Unsettled(one.successor or one.security, "ratio_unknown", one.security) for one in own if one.confidence < CLEAR
    ]

    def stands(security: str | None, successor: str | None) -> bool:
        return security not in stated.securities and successor not in stated.received

    return Verdicts(own, open_ratios) + Verdicts(
        [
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


def _with_a_ratio(action: Action, inferred: Verdicts, interval: Interval) -> Action:
    """Give an action that was stated without its ratio the one inferred, or else the typical holder's as a guess."""
    if action.ratio or not action.successor:
        return action
    for one in inferred.actions:
        if (one.security, one.successor) == (action.security, action.successor) and one.confidence >= CLEAR:
            return action._replace(ratio=one.ratio)
    held = interval.moves.filter(among("security", [action.security]), pl.col("before") > 0)
    gains = interval.moves.filter(among("security", [action.successor]), pl.col("after") > pl.col("before"))
    pairs = gains.select("book", gain=pl.col("after") - pl.col("before")).join(held, on="book")
    typical = pairs.select((pl.col("gain") / pl.col("before")).median().round(9)).item()
    if typical is None or (action.kind == "cusip_change" and typical == 1):
        return action._replace(ratio=typical)
    return action._replace(ratio=typical, confidence=MOST_CONFIDENCE)
