"""Stock splits: those that a table lists and the books bear out, and those that only the books show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import exp, log, prod
from statistics import median

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import ROUND_LOT, Action, Interval

# Tables date a split by its approval, its record date or its first trade, so near a report's date they can't decide.
_NEAR = timedelta(days=7)
LISTED_WITHIN = timedelta(days=100)
# The ratios that companies choose, and how much each has to be favoured by the evidence to win.
_USUAL = (
    dict.fromkeys([2, 3, 4, 5, 10, 20], 0.0) | dict.fromkeys([6, 15, 25, 50], 0.3) | dict.fromkeys([8, 30, 40], 1.0)
)
# The small ones are stock dividends.
_FRACTIONS = [3 / 2, 5 / 2, 4 / 3, 5 / 4, 1.2, 1.15, 1.1, 1.05, 1.04, 1.03, 1.02]
# The usual spread in a quarter, as logarithms: of a price, and of the share count of a holder that trades.
_PRICE_SPREAD, _TRADE_SPREAD = 0.2, 0.25
# A company splits a dear share. One that lands below this has more likely crashed.
_PRICE_AFTER_SPLIT = 10
# Two tables' rows with one ratio, this close together, are one split.
_SAME_SPLIT_WITHIN = timedelta(days=45)

# Sizes of a split, as logarithms of its ratio. The larger it is, the less an ordinary quarter can mimic it.
_DIVIDEND = log(1.015)  # Just under the smallest stock dividend in `_FRACTIONS`.
_NOTICEABLE = log(1.2)  # The typical holder's count seldom moves so far by trading.
_BEYOND_DRIFT = log(1.4)  # Price and counts seldom both drift so far, so they can overrule a table's date.
_BELOW_3_FOR_2, _3_FOR_2 = log(1.49), log(1.5)  # Smaller ratios hide in a price's ordinary movement.
_BELOW_2_FOR_1 = log(1.9)  # From here on, the price alone tells on which side of a report's date a split fell.
_LARGE = log(2.5)  # Hardly anyone exactly triples a position in the quarter in which its price falls to a third.
_VERY_LARGE = log(4)  # Such splits go with shares whose price swings widely.

# How far the price's fall may miss the ratio, as a logarithm. The more the holders show, the more it may.
_MISS_ONE_HOLDER = log(1.35)
_MISS_NO_EXACT_COUNT = log(1.45)
_MISS_FEW_HOLDERS, _MISS_VERY_LARGE = log(1.6), log(2.5)
_MISS_MANY_HOLDERS = log(3)
# The logarithms of growth and fall multiply to more than this if the price moved against the counts in earnest.
_OPPOSITE_MOVES = 0.03

# So many holders with one exact ratio show a split almost whatever the price did, if they are so many times those
# whose count stayed: a few filers always report the old shares.
_VOTES, _VOTES_PER_UNCHANGED = 5, 3
# Two holders may both double a round lot by choice. Three hardly do.
_FEW_VOTES = 3
# One exact count is believed as much as two where the median of this many holders bears it out.
_SOUND_MEDIAN = 5
# No split is estimated if more than one holder in this many has the count that it had.
_ONE_UNCHANGED_IN = 10

# A holder that traded across a split still shows it, if its growth is this near the price's fall.
_FOLLOWS_PRICE = log(1.7)
# It counts for a ratio if it is this near. Doubling is a common trade, so 2-for-1 must be met more closely.
_NEAR_DOUBLE, _NEAR_RATIO = 1.1, 1.5
# How many such holders are needed, by ratio (one for any larger), and for a split that the price makes implausible.
_HOLDERS_NEEDED, _HOLDERS_IF_IMPLAUSIBLE = {2: 3, 3: 2}, 8
# A small split that is known to have happened shows in counts that miss it by less than this part of its size.
_SMALL_SPLIT_MISS = 0.25

# Counts may differ from an exact ratio by one share, or by this part of a large holding: each account is rounded.
_ROUNDING = 2e-5
# Among a handful of shares any two counts are some plain ratio apart.
_FEWEST_SHARES = 50

# Confidence, by what shows the split. These rank the evidence; they are not measured probabilities.
_MANY_EXACT, _SOME_EXACT, _ONE_EXACT, _MANY_NEAR, _FEW_NEAR = 0.95, 0.9, 0.7, 0.8, 0.6


@dataclass(frozen=True)
class SplitEvidence:
    """What the books say of one security."""

    holdings: list[tuple[float, float, float | None]]
    """Shares before and after, and their `exact_ratio`, of those who held it on both dates."""
    fall: float | None
    """The earlier price over the later."""
    price: float | None

    @property
    def growth(self) -> float | None:
        return median(after / before for before, after, _ in self.holdings) if self.holdings else None


def find_splits(interval: Interval, listed: pl.DataFrame, offered: Sequence[Action] = ()) -> list[Action]:
    """Return the splits of an interval. `listed` has `security`, `date` and `ratio`.

    `offered` are splits that other books show between dates which overlap the interval's.
    """
    listed = listed.filter(pl.col("date").is_between(interval.since - LISTED_WITHIN, interval.asof + LISTED_WITHIN))
    tables = {key: rows for (key,), rows in listed.partition_by("security", as_dict=True).items()}
    splits = []
    for security, evidence in _candidates(interval, [*tables, *(split.security for split in offered)]).items():
        rows = tables[security].select("date", "ratio").rows() if security in tables else []
        ratios = [ratio for day, ratio in _once_each(rows) if _applies(day, ratio, interval, evidence)]
        if ratios:
            splits.append(interval.action(security, "split", 1.0, ratio=prod(ratios), inferred=False))
        elif shown := [split for split in offered if split.security == security and _shows(evidence, split.ratio)]:
            splits.append(shown[0]._replace(since=interval.since, asof=interval.asof))
        elif inferred := infer_split(evidence):
            splits.append(interval.action(security, "split", inferred[1], ratio=inferred[0]))
    return splits


def infer_split(evidence: SplitEvidence) -> tuple[float, float] | None:
    """Return a ratio and the confidence in it, if share counts rose by as much as the price fell.

    A holder that did not trade shows the ratio exactly. After a mere fall in price, such holders show a ratio of 1.
    """
    fall, growth, holdings = evidence.fall, evidence.growth, evidence.holdings
    if fall is None or growth is None:
        return None
    exact = Counter(ratio for _, _, ratio in holdings if ratio)
    unchanged = exact.pop(1.0, 0)
    for ratio, votes in sorted(exact.items(), key=lambda item: (-item[1], item[0])):
        size, miss = abs(log(ratio)), abs(log(fall / ratio))
        if votes <= unchanged or not _nearer(growth, ratio):
            continue
        many = votes >= _VOTES and votes >= _VOTES_PER_UNCHANGED * unchanged
        if many and miss < _MISS_MANY_HOLDERS and (size < _3_FOR_2 or _nearer(fall, ratio)):
            return ratio, _MANY_EXACT
        allowed = _MISS_FEW_HOLDERS if size < _VERY_LARGE else _MISS_VERY_LARGE
        if size < _BELOW_3_FOR_2 or not _nearer(fall, ratio) or miss > allowed:
            continue
        odd = any(is_odd_lot(before) and shown == ratio for before, _, shown in holdings)
        if votes >= _FEW_VOTES or size > _LARGE or (odd and (votes > 1 or miss < _MISS_ONE_HOLDER)):
            return ratio, _SOME_EXACT if votes > 1 or len(holdings) >= _SOUND_MEDIAN else _ONE_EXACT
    return None if unchanged * _ONE_UNCHANGED_IN > len(holdings) else _estimate_split(evidence, fall)


def exact_ratio(before: pl.Expr, after: pl.Expr) -> pl.Expr:
    """The plain ratio, such as 3/2 or 1/15, that turns `before` into `after` but for a fractional share; else null."""
    few, many = pl.min_horizontal(before, after), pl.max_horizontal(before, after)
    slack = (_ROUNDING * after).clip(1) - 1e-9
    fitting = []
    for times in ((many / few).round(), *map(pl.lit, _FRACTIONS)):
        ratio = pl.when(after > before).then(times).otherwise(1 / times)
        fitting.append(pl.when((ratio != 1) & ((before * ratio - after).abs() < slack)).then(ratio))
    return pl.when(before == after).then(1.0).when(few >= _FEWEST_SHARES).then(pl.coalesce(fitting))


def is_odd_lot(shares: float) -> bool:
    """Doubling 100,000 shares after a fall is a trade that people make. Doubling 103,417 exactly is not."""
    return shares % ROUND_LOT != 0


def _estimate_split(evidence: SplitEvidence, fall: float) -> tuple[float, float] | None:
    """Find a split that every holder traded across. A fund that keeps its weights looks the same, so ask for more."""
    growths = [log(after / before) for before, after, _ in evidence.holdings]
    close = [growth for growth in growths if abs(growth - log(fall)) < _FOLLOWS_PRICE and _nearer(exp(growth), fall)]
    if 2 * len(close) < len(growths):
        return None

    def cost(usual: int) -> float:
        shares = (abs(median(close)) - log(usual)) / _TRADE_SPREAD
        return (len(close) * shares**2 + ((abs(log(fall)) - log(usual)) / _PRICE_SPREAD) ** 2) / 2 + _USUAL[usual]

    times = min(_USUAL, key=cost)
    ratio = float(times if fall > 1 else 1 / times)
    near = sum(abs(growth - log(ratio)) < log(_NEAR_DOUBLE if times == 2 else _NEAR_RATIO) for growth in close)
    # A reverse split nearly always brings a new CUSIP, and a winner is nearly always trimmed.
    plausible = fall > 1 and (evidence.price or 0) >= _PRICE_AFTER_SPLIT
    needed = _HOLDERS_NEEDED.get(times, 1) if plausible else _HOLDERS_IF_IMPLAUSIBLE
    price_agrees = abs(log(fall / ratio)) < _MISS_NO_EXACT_COUNT and _nearer(fall, ratio)
    if near >= needed and 2 * near >= len(growths) and price_agrees:
        return ratio, _MANY_NEAR if near >= _FEW_VOTES else _FEW_NEAR
    return None


def _nearer(observed: float, ratio: float) -> bool:
    """Whether `observed` is nearer to `ratio` than to no change at all."""
    return abs(log(observed / ratio)) < abs(log(observed))


def _once_each(rows: list[tuple[date, float]]) -> list[tuple[date, float]]:
    """Two tables may date one split differently."""
    kept: list[tuple[date, float]] = []
    for day, ratio in sorted(rows):
        if not any(ratio == other and day - earlier < _SAME_SPLIT_WITHIN for earlier, other in kept):
            kept.append((day, ratio))
    return kept


def _applies(day: date, ratio: float, interval: Interval, evidence: SplitEvidence) -> bool:
    prices = None if evidence.fall is None else _nearer(evidence.fall, ratio)
    shares = None if evidence.growth is None else _nearer(evidence.growth, ratio)
    if interval.since + _NEAR < day <= interval.asof - _NEAR:
        return not (prices is False and shares is False)
    if interval.since - _NEAR < day <= interval.asof + _NEAR:
        if prices is None:
            return interval.since < day <= interval.asof
        # A small ratio is within a price's ordinary movement. Otherwise prices decide, since some filers count the new
        # shares a quarter late, and the split would be applied in both.
        return prices if shares is None or abs(log(ratio)) > _BELOW_2_FOR_1 else shares
    return bool(prices and shares) and abs(log(ratio)) > _BEYOND_DRIFT


def _shows(evidence: SplitEvidence, ratio: float | None) -> bool:
    """Whether a split that is known to have happened did so between these books."""
    fall, growth = evidence.fall, evidence.growth
    if not ratio or growth is None:
        return False
    size = abs(log(ratio))
    if size < _BELOW_3_FOR_2:
        return abs(log(growth / ratio)) < size * _SMALL_SPLIT_MISS
    if _nearer(growth, ratio):
        return fall is None or _nearer(fall, ratio)
    # A holder that traded much across a large split hides it, but its own prices do not.
    return fall is not None and size > _LARGE and abs(log(fall / ratio)) < _MISS_NO_EXACT_COUNT


def _candidates(interval: Interval, listed: list[str]) -> dict[str, SplitEvidence]:
    """Return the evidence for the listed securities, and for those whose typical holder's share count moved."""
    before, after = pl.col("before"), pl.col("after")
    kept = interval.moves.lazy().filter((before > 0) & (after > 0) & pl.col("doubt").is_null())
    typical = (
        kept.select("security", growth=after / before, unchanged=after == before)
        .group_by("security")
        .agg(pl.col("growth").median(), pl.col("unchanged").sum(), holders=pl.len())
        .collect()
    )
    securities = interval.securities.filter(pl.col("had") > 0).join(typical, on="security", how="left")
    securities = securities.with_columns(fall=pl.col("price_before") / pl.col("price"))
    moved = pl.col("growth").log().abs()
    # The price must have moved the other way, unless many holders show a stock dividend too small for it to tell.
    likely = (moved > _NOTICEABLE) & (pl.col("growth").log() * pl.col("fall").log() > _OPPOSITE_MOVES)
    securities = securities.with_columns(
        sure=likely | pl.col("security").cast(pl.String).is_in(listed),
        votes_needed=pl.max_horizontal(_VOTES, _VOTES_PER_UNCHANGED * pl.col("unchanged")),
    ).filter(pl.col("sure") | (moved > _DIVIDEND) & (pl.col("holders") >= pl.col("votes_needed")))
    rows = kept.filter(pl.col("security").is_in(securities["security"].implode())).select("security", before, after)
    lists = (
        rows.with_columns(exact=exact_ratio(before, after))
        .group_by("security")
        .agg(before, after, "exact", votes=(pl.col("exact") != 1).sum())
        .collect()
    )
    chosen = securities.join(lists, on="security", how="left").filter(
        pl.col("sure") | (pl.col("votes") >= pl.col("votes_needed"))
    )
    return {
        security: SplitEvidence(list(zip(*(column or [] for column in columns), strict=True)), fall, price)
        for security, fall, price, *columns in chosen.select("security", "fall", "price", before, after, "exact").rows()
    }
