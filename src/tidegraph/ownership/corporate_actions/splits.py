"""Stock splits: each ratio is weighed against trading and a wrong count, by the price and by the counts."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import log, prod

import polars as pl

from tidegraph.ownership.corporate_actions.habits import price_moved, traded_to
from tidegraph.ownership.corporate_actions.intervals import Action
from tidegraph.ownership.corporate_actions.market import Market
from tidegraph.ownership.corporate_actions.ratios import split_rates
from tidegraph.ownership.corporate_actions.verdicts import (
    CLEAR,
    DOUBTED,
    Unsettled,
    Verdicts,
    confidence,
    probability,
    together,
)
from tidegraph.ownership.units import QUORUM

LISTED_WITHIN = timedelta(days=100)
# Tables date a split by its approval, its record date or its first trade, so near a report's date they can't decide.
_NEAR = timedelta(days=7)
# The odds of a listed split before the books are read: dated well inside, just inside, just outside, and further off.
_INSIDE, _JUST_INSIDE, _JUST_OUTSIDE, _OUTSIDE = 1e4, 2, 0.5, 0.02
# Two tables' rows with one ratio, this close together, are one split.
SAME_SPLIT_WITHIN = timedelta(days=45)
# So many filers report the old shares for a quarter more.
_LAGGING = 0.02
_ASKED = 40
# Just under the smallest stock dividend. A typical holder that moved less shows no split.
_NOTICEABLE = log(1.015)
# A ratio is not tried if both the price and the typical count are further from it than this.
_TRIED_WITHIN = log(2.5)
# So many counts that too few others can check are wrong by a factor of `_FAR_OFF` or more, about any one factor.
_MISCOUNTED, _FAR_OFF = 2e-5, log(7)
# A ratio that is less probable than this is ruled out.
_CONCEIVABLE = 0.01

_STATED = {"security": pl.Categorical, "ratio": pl.Float64, "rate": pl.Float64, "listed": pl.Boolean}


def listed_splits(market: Market, listed: pl.DataFrame, offered: Sequence[Action]) -> pl.DataFrame:
    """Return the ratios that a table gives, or that other books show between dates near these, with their odds."""
    since, asof = market.interval.since, market.interval.asof
    near = listed.filter(pl.col("date").is_between(since - LISTED_WITHIN, asof + LISTED_WITHIN))
    rows = [(split.security, split.ratio, 1.0, not split.inferred) for split in offered]
    for (security,), own in near.partition_by("security", as_dict=True).items():
        odds = [
            (ratio, _odds_by_date(day, since, asof)) for day, ratio in once_each(own.select("date", "ratio").rows())
        ]
        if len(inside := [ratio for ratio, rate in odds if rate > 1]) > 1:
            odds = [(ratio, min(rate, 1.0)) for ratio, rate in odds] + [(prod(inside), _INSIDE)]
        rows += [(security, ratio, rate, True) for ratio, rate in odds]
    return pl.DataFrame(rows, schema=_STATED, orient="row")


def _odds_by_date(day: date, since: date, asof: date) -> float:
    if since + _NEAR < day <= asof - _NEAR:
        return _INSIDE
    return _JUST_INSIDE if since < day <= asof else _JUST_OUTSIDE if since - _NEAR < day <= asof + _NEAR else _OUTSIDE


def once_each(rows: list[tuple[date, float]]) -> list[tuple[date, float]]:
    kept: list[tuple[date, float]] = []
    for day, ratio in sorted(rows):
        if not any(ratio == other and day - earlier < SAME_SPLIT_WITHIN for earlier, other in kept):
            kept.append((day, ratio))
    return kept


def weigh_splits(market: Market, listed: pl.DataFrame) -> Verdicts:
    """`listed` is from `listed_splits`."""
    weighed = _weighed(market, listed)
    unsure = weighed.with_columns(other=pl.col("chance").sum().over("security")).filter(pl.col("other") >= DOUBTED)
    best = unsure.with_columns(any_split=pl.col("chance").filter(~pl.col("error")).sum().over("security"))
    likely = pl.col("ratio").filter(pl.col("chance") >= _CONCEIVABLE)
    best = best.with_columns(least=likely.min().over("security"), most=likely.max().over("security"))
    best = best.sort("chance", "ratio").unique("security", keep="last")
    best = best.with_columns(pl.col("least", "most").fill_null(pl.col("ratio")))
    found = Verdicts()
    columns = ("security", "ratio", "chance", "any_split", "listed", "error", "least", "most")
    for key, ratio, chance, any_split, is_listed, is_error, least, most in best.select(columns).rows():
        if is_error:
            found.unsettled.append(Unsettled(key, "price_outlier", key))
        elif is_listed and chance > 0.5:
            found.actions.append(market.interval.action(key, "split", 1.0, ratio=ratio, inferred=False))
        elif any_split >= CLEAR:
            found.actions.append(
                market.interval.action(key, "split", confidence(chance, ratio_known=chance >= CLEAR), ratio=ratio)
            )
            found.unsettled += [Unsettled(key, "ratio_unknown", key, leeway=most - least)] if chance < CLEAR else []
        else:
            found.unsettled.append(Unsettled(key, "possible_split", key, leeway=max(most - 1, 1 - least)))
    return found


def _weighed(market: Market, listed: pl.DataFrame) -> pl.DataFrame:
    before, after, ratio = pl.col("before"), pl.col("after"), pl.col("ratio")
    kept = market.interval.moves.lazy().filter(before > 0, after > 0, pl.col("doubt").is_null())
    typical = kept.group_by("security").agg(growth=(after / before).median().log()).collect()
    securities = market.securities.filter(pl.col("had") > 0).join(typical, on="security", how="left")
    change, growth = pl.col("price_change"), pl.col("growth")
    # With no price to go against them, counts that moved are trades.
    moved = securities.filter(growth.abs() > _NOTICEABLE, change.is_not_null())
    tried = split_rates(moved).join(moved, on="security")
    tried = tried.filter(
        growth * ratio.log() > 0,
        pl.min_horizontal((growth - ratio.log()).abs(), (change + ratio.log()).abs()) < _TRIED_WITHIN,
        (change + ratio.log()).abs() < change.abs() + _TRIED_WITHIN / 2,
    )
    candidates = pl.concat([listed, tried.select("security", "ratio", "rate", listed=False)])
    candidates = candidates.group_by("security", ratio.round(9)).agg(
        pl.col("rate").max(), pl.col("listed").any(), exact_ratio=ratio.max()
    )
    # A wrong count beside a right value looks like a split by whatever ratio the price suggests.
    unchecked = moved.filter(pl.col("holders") < QUORUM, change.abs() > _FAR_OFF, growth * change < 0)
    errors = unchecked.select("security", rate=_MISCOUNTED, listed=False, ratio=(-change).exp(), error=True)
    candidates = candidates.select("security", "rate", "listed", ratio="exact_ratio", error=False)
    candidates = pl.concat([candidates, errors]).join(securities, on="security")

    wanted = kept.filter(pl.col("security").is_in(candidates["security"].unique().implode()))
    holders = market.asked(wanted.select("book", "security", "before", "after"), _ASKED)
    holders = holders.join(securities.select("security", "price_change"), on="security")
    holders = holders.with_columns(by_trading=traded_to(after, before, change))
    by_split = traded_to(after, before * ratio, change + ratio.log()) / pl.col("by_trading")
    counts = (
        holders.lazy()
        .join(candidates.lazy().select("security", "ratio"), on="security")
        .with_columns(odds=((1 - _LAGGING) * by_split + _LAGGING).log())
        .group_by("security", "ratio")
        .agg(counts=together(pl.col("odds")))
        .collect()
    )
    about = (pl.col("price_before"), pl.col("family"))
    price = (price_moved(change + ratio.log(), *about) / price_moved(change, *about)).log()
    odds = pl.col("rate").log() + pl.col("counts").fill_null(0) + price.fill_null(0)
    weighed = candidates.join(counts, on=["security", "ratio"], how="left").with_columns(odds=odds)
    return weighed.with_columns(chance=probability(pl.col("odds"), "security"))
