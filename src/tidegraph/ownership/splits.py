"""Stock splits: those that a table lists and the books bear out, and those that only the books show."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from math import log, prod
from statistics import median

import polars as pl

from tidegraph.ownership.actions import Action, Interval

# Tables date a split by its approval, its record date or its first trade, so near a report's date they can't decide.
_NEAR = timedelta(days=7)
LISTED_WITHIN = timedelta(days=100)
# How far a price may move in a quarter, as a factor, and still confirm a ratio.
_DRIFT = 1.6
_USUAL = [2, 3, 4, 5, 6, 8, 10, 15, 20, 25, 30, 40, 50, 100]
_USUAL_RATIOS = [*_USUAL, *(1 / ratio for ratio in _USUAL)]


@dataclass(frozen=True)
class Evidence:
    """What the books say of one security."""

    holdings: list[tuple[float, float]]
    """Shares before and after, of those who held it on both dates."""
    fall: float | None
    """The earlier price over the later."""

    @property
    def growth(self) -> float | None:
        return median(after / before for before, after in self.holdings) if self.holdings else None


def find_splits(interval: Interval, listed: pl.DataFrame) -> list[Action]:
    """Return the splits of an interval. `listed` has `security`, `date` and `ratio`."""
    listed = listed.filter(pl.col("date").is_between(interval.since - LISTED_WITHIN, interval.asof + LISTED_WITHIN))
    tables = {key: rows for (key,), rows in listed.partition_by("security", as_dict=True).items()}
    splits = []
    for security, evidence in _candidates(interval, list(tables)).items():
        rows = tables[security].select("date", "ratio").rows() if security in tables else []
        ratios = [ratio for day, ratio in _once_each(rows) if _applies(day, ratio, interval, evidence)]
        if ratios:
            splits.append(interval.action(security, "split", 1.0, ratio=prod(ratios), inferred=False))
        elif inferred := infer_split(evidence):
            splits.append(interval.action(security, "split", inferred[1], ratio=inferred[0]))
    return splits


def infer_split(evidence: Evidence) -> tuple[float, float] | None:
    """Return a ratio and the confidence in it, if share counts rose by as much as the price fell.

    A holder that did not trade shows the ratio exactly. After a mere fall in price, such holders show a ratio of 1.
    """
    fall, growth, holdings = evidence.fall, evidence.growth, evidence.holdings
    if fall is None or growth is None:
        return None
    exact = Counter(ratio for before, after in holdings if (ratio := exact_ratio(before, after)))
    unchanged = exact.pop(1.0, 0)
    for ratio, votes in sorted(exact.items(), key=lambda item: (-item[1], item[0])):
        if votes <= unchanged or not _nearer(growth, ratio):
            continue
        size, miss = abs(log(ratio)), abs(log(fall / ratio))
        if votes >= 5 and votes >= 3 * unchanged and miss < log(3) and (size < log(1.5) or _nearer(fall, ratio)):
            return ratio, 0.95
        if size < log(1.49) or not _nearer(fall, ratio) or miss > log(_DRIFT if size < log(4) else 2.5):
            continue
        # Doubling 100,000 shares after a fall is a trade that people make. Doubling 103,417 exactly is not.
        odd = any(before % 100 and exact_ratio(before, after) == ratio for before, after in holdings)
        if votes >= 2 and (odd or size > log(2.5) or votes >= 3):
            return ratio, 0.9
        if (odd and miss < log(1.35)) or size > log(2.5):
            return ratio, 0.7
    if unchanged * 10 > len(holdings):
        return None
    ratio = min(_USUAL_RATIOS, key=lambda usual: 3 * abs(log(growth / usual)) + abs(log(fall / usual)))
    close = sum(abs(log(after / before / ratio)) < log(1.25) for before, after in holdings)
    enough = 1 if abs(log(ratio)) > log(4.5) else 2 if abs(log(ratio)) > log(2.5) else 4
    if close >= enough and 2 * close >= len(holdings) and abs(log(fall / ratio)) < log(1.4) and _nearer(fall, ratio):
        return ratio, 0.8 if close >= 3 else 0.6
    return None


def exact_ratio(before: float, after: float) -> float | None:
    """Return the simple fraction, such as 3/2 or 1/15, that turns `before` into `after` but for a fractional share."""
    if before == after:
        return 1.0
    few, many = sorted((before, after))
    fraction = Fraction(many / few).limit_denominator(20 if many < 1.25 * few else 4)
    ratio = float(fraction if after > before else 1 / fraction)
    # Among a handful of shares any two counts are some simple fraction apart.
    return ratio if few >= 50 and ratio != 1 and abs(before * ratio - after) <= max(1, 2e-5 * after) else None


def _nearer(observed: float, ratio: float) -> bool:
    """Whether `observed` is nearer to `ratio` than to no change at all."""
    return abs(log(observed / ratio)) < abs(log(observed))


def _once_each(rows: list[tuple[date, float]]) -> list[tuple[date, float]]:
    """Two tables may date one split differently."""
    kept: list[tuple[date, float]] = []
    for day, ratio in sorted(rows):
        if not any(ratio == other and day - earlier < timedelta(days=45) for earlier, other in kept):
            kept.append((day, ratio))
    return kept


def _applies(day: date, ratio: float, interval: Interval, evidence: Evidence) -> bool:
    prices = None if evidence.fall is None else _nearer(evidence.fall, ratio)
    shares = None if evidence.growth is None else _nearer(evidence.growth, ratio)
    if interval.since + _NEAR < day <= interval.asof - _NEAR:
        return not (prices is False and shares is False)
    if interval.since - _NEAR < day <= interval.asof + _NEAR:
        if prices is None:
            return interval.since < day <= interval.asof
        # A small ratio is within a price's ordinary movement.
        return prices if shares is None or abs(log(ratio)) > log(2.5) else shares
    return bool(prices and shares) and abs(log(ratio)) > log(1.4)


def _candidates(interval: Interval, listed: list[str]) -> dict[str, Evidence]:
    """Return the evidence for the listed securities, and for those whose typical holder's share count moved."""
    kept = interval.moves.filter((pl.col("before") > 0) & (pl.col("after") > 0) & ~pl.col("suspect"))
    typical = kept.group_by("security").agg(growth=(pl.col("after") / pl.col("before")).median(), holders=pl.len())
    moved = pl.col("growth").log().abs()
    # The price must have moved the other way, unless many holders show a stock dividend too small for it to tell.
    likely = ((moved > log(1.2)) & (pl.col("growth").log() * pl.col("fall").log() > 0.03)) | (
        (moved > log(1.015)) & (pl.col("holders") >= 5)
    )
    securities = interval.securities.filter(pl.col("had") > 0).join(typical, on="security", how="left")
    securities = securities.with_columns(fall=pl.col("price_before") / pl.col("price"))
    chosen = securities.filter(likely | pl.col("security").cast(pl.String).is_in(listed)).select("security", "fall")
    lists = kept.join(chosen, on="security", how="semi").group_by("security").agg("before", "after")
    return {
        security: Evidence(list(zip(before or [], after or [], strict=True)), fall)
        for security, fall, before, after in chosen.join(lists, on="security", how="left").iter_rows()
    }
