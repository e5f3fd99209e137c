"""The odds that one security's holders were given another's shares, and in what ratio.

A new CUSIP, a merger and a spin-off all do that. They differ in how likely they are beforehand, and in their prices.
"""

from math import log

import polars as pl

from tidegraph.ownership.corporate_actions.habits import is_exact, opened_with, traded_to
from tidegraph.ownership.corporate_actions.market import Market
from tidegraph.ownership.corporate_actions.verdicts import CLEAR, summed, together

PAIR = ["security", "successor"]
ASKED = 16
TELLING_BRAND = 20
"""A first word that more securities share than this, such as FIRST, relates none of them."""
_LARGEST_BOOK = 2500
# Two holders agree if their ratios are this near. Nearer still, two candidates are one ratio.
_AGREE, _SAME_RATIO = log(1.15), 1e-3
# Among a handful of shares any two counts are some plain ratio apart.
_FEWEST_SHARES = 50

_ratio, _before, _received = pl.col("ratio"), pl.col("before"), pl.col("received")


def successor_columns(market: Market) -> pl.DataFrame:
    """Return what is known of each security, under the names that it has as a successor."""
    named = ["price", "price_change", "came", "had", "new", "issuer", "prefix", "stem", "brand", "family", "status"]
    return market.securities.select(*(pl.col(name).alias(f"its_{name}") for name in named), successor="security")


def gains(market: Market, splits: pl.DataFrame, wanted: pl.Expr) -> pl.LazyFrame:
    """Return the `wanted` positions as successors: `start` (split-adjusted), `end`, and the shares `received`."""
    moves = market.interval.moves.lazy().filter(wanted).join(splits.lazy(), on="security", how="left")
    start = _before * pl.col("split").fill_null(1)
    return moves.select("book", successor="security", start=start, end="after", received=pl.col("after") - start)


def worth_weighing(gainers: pl.LazyFrame, worth: tuple[float, float], wanted: pl.Expr | bool = False) -> pl.DataFrame:
    """Return the pairs that names, a plain ratio or two holders' like ratios speak for, and all that are `wanted`.

    `gainers` has the books that held one and gained the other, with both prices and whether they are `related`.
    """
    own = _received / _before
    plain = pl.when(own < 1).then(1 / (1 / own).round()).otherwise(own.round())
    plausible = (own * pl.col("its_price") / pl.col("price_before")).is_between(*worth) & (
        pl.col("size") <= _LARGEST_BOOK
    )
    rows = gainers.filter(pl.col("related") | plausible).select(
        *PAIR,
        wanted=pl.col("related") | wanted,
        own=own.log(),
        exact=is_exact(_received, _before * plain) & (_received >= _FEWEST_SHARES),
    )
    agree = (pl.col("own").diff() < _AGREE) & pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in PAIR)
    rows = rows.sort(*(pl.col(key).to_physical() for key in PAIR), "own")
    return rows.filter(pl.col("wanted") | pl.col("exact") | agree).select(PAIR).unique().collect()


def holders_of(market: Market, pairs: pl.DataFrame, asked: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Return each pair's `asked` holders, with their shares of the successor and how likely those are by trading."""
    theirs = gains(market, splits, pl.col("security").is_in(pairs["successor"].unique().implode())).collect()
    rows = pairs.select(PAIR).join(asked, on="security").join(theirs, on=["book", "successor"], how="left")
    rows = rows.with_columns(pl.col("start", "end", "received").fill_null(0))
    rows = rows.join(
        successor_columns(market).select(
            "successor", "its_price", "its_price_change", "its_came", "its_had", "its_new"
        ),
        "successor",
    )
    # Many books may come to a new stock for one reason or another. To a known one, as many come as usually do.
    usual = (
        float(market.securities["came"].sum()) / float((market.securities["had"] + 1).sum()) * (pl.col("its_had") + 1)
    )
    others = pl.col("its_came") - ((pl.col("start") == 0) & (pl.col("end") > 0)).sum().over(PAIR)
    arrivals = pl.when("its_new").then("its_came").otherwise(others + usual)
    start, end = pl.col("start"), pl.col("end")
    kept, opened = traded_to(end, start, pl.col("its_price_change")), opened_with(end, pl.col("its_price"), arrivals)
    return rows.with_columns(by_trading=pl.when(start > 0).then(kept).otherwise(opened))


def own_ratios(holders: pl.DataFrame) -> pl.DataFrame:
    """Return each holder's own ratio as a candidate. With that holder as its `anchor`, a ratio may be any number."""
    return holders.filter(_received > 0).select(*PAIR, ratio=_received / _before, anchor="book", of_anchor=_received)


def counts_odds(
    holders: pl.DataFrame, candidates: pl.DataFrame, missed: pl.Expr, *, of_a_spin_off: bool
) -> pl.DataFrame:
    """Add to each candidate the `counts` odds, and how many holders meet it `exactly`.

    `missed` is the chance that a holder was given nothing that shows. An anchor sets the ratio, and so cannot confirm
    it: its part is the weight of that ratio in an integral over all ratios.
    """
    start, end, is_anchor = pl.col("start"), pl.col("end"), pl.col("book").eq_missing(pl.col("anchor"))
    slack = 1 + (_before * _ratio / pl.col("of_anchor")).fill_null(0)
    given = traded_to(end, start + _before * _ratio, pl.lit(0.0), slack)
    if of_a_spin_off:
        # It may have traded the parent before the shares were given out.
        later = traded_to(end, start + pl.col("kept") * _ratio, pl.lit(0.0), slack)
        given = pl.when(pl.col("kept") > 0).then((given + later) / 2).otherwise(given)
    else:
        with_others = traded_to(end, start + pl.col("besides") + _before * _ratio, pl.lit(0.0), slack)
        given = pl.when(pl.col("besides") >= 1).then((given + with_others) / 2).otherwise(given)
    anchored = (1 - missed) * (1 - pl.col("exits")) * end / _received / pl.col("by_trading")
    odds = pl.when(is_anchor).then(anchored).otherwise((1 - missed) * given / pl.col("by_trading") + missed)
    keys = [*PAIR, "ratio", "anchor"]
    counts = (
        holders.lazy()
        .join(candidates.lazy().select(*keys, "of_anchor"), on=PAIR)
        .with_columns(odds=odds.log(), exactly=(_received > 0) & is_exact(_received, _before * _ratio, slack))
        .group_by(keys)
        .agg(pl.col("exactly").sum(), counts=together(pl.col("odds")))
        .collect()
    )
    anchors = pl.col("anchor").count().over(PAIR)
    counts = counts.with_columns(
        pl.col("counts") - pl.when(pl.col("anchor").is_null()).then(0).otherwise(anchors.log())
    )
    return candidates.join(counts, on=keys, nulls_equal=True)


def best_ratios(weighed: pl.DataFrame) -> pl.DataFrame:
    """Return each pair's `odds` over all its candidates, its likeliest `ratio`, and whether that is `known`."""
    ordered = weighed.with_columns(pl.col("odds").round(6)).sort("odds", "ratio", descending=True)
    is_plain, share = pl.col("anchor").is_null(), (pl.col("odds") - pl.col("odds").max()).exp()
    same = (_ratio / _ratio.first()).log().abs() < _SAME_RATIO
    shown = is_plain.first() | (pl.col("exactly").first() > 1)
    # Of the holders that agree, the largest gives the most figures.
    finest = _ratio.filter(same).sort_by(pl.col("of_anchor").filter(same).fill_null(float("inf"))).last()
    return ordered.group_by(PAIR).agg(
        ratio=finest,
        known=shown & (share.filter(same).sum() >= CLEAR * share.sum()),
        odds=summed(pl.col("odds")),
    )
