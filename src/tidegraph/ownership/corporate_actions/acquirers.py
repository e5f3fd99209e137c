"""Who may have taken over a stock that has ended, where its holders traded too much for a ratio to show.

Those who hold a company that is being bought often hold the buyer too: they know the industry, or are playing the deal.
That names no ratio, so it never makes an action. It only casts doubt on their gains.
"""

from collections.abc import Mapping

import polars as pl

from tidegraph.ownership.corporate_actions import links
from tidegraph.ownership.corporate_actions.market import Market, among
from tidegraph.ownership.corporate_actions.verdicts import PERHAPS_ITS_SUCCESSOR, Unsettled, probability, together

# So many of the companies that end are bought for shares of one that is held already.
_FOR_SHARES = 0.3
# So many of its holders had the buyer for that reason, and so many end with a gain that could be their proceeds.
_HELD_THE_BUYER, _KEPT_THE_PROCEEDS = 0.3, 0.7
# Part of the price may be cash, and a holder may have sold some or bought more.
_WORTH = (0.3, 3.0)
# How often a book gains that much by chance, in a stock that it had.
_GAINS_ANYWAY = 0.15
# A large book has, and trades, nearly everything. So many must have both stocks that would seldom do so by chance.
_FEWEST_HOLDERS, _TELLING = 2, 0.1

_start, _before = pl.col("start"), pl.col("before")
_held_by_chance = 1 - (-pl.col("share") * pl.col("size")).exp()
_worth = pl.col("received") * pl.col("its_price") / (_before * pl.col("price_before"))
_could_be_proceeds = _worth.is_between(*_WORTH).fill_null(False)


def likely_acquirers(market: Market, ended: Mapping[str, float], splits: pl.DataFrame) -> list[Unsettled]:
    """`ended` has the chance that each has ended, of the securities for which no successor was found."""
    if not ended:
        return []
    holders = _holders_of_pairs(market, ended, splits)
    had = (_start > 0).fill_null(False) * _HELD_THE_BUYER / _held_by_chance + 1 - _HELD_THE_BUYER
    gained = (
        pl.when(_could_be_proceeds)
        .then(_KEPT_THE_PROCEEDS / _GAINS_ANYWAY)
        .otherwise((1 - _KEPT_THE_PROCEEDS) / (1 - _GAINS_ANYWAY))
    )
    weighed = holders.group_by(links.PAIR).agg(pl.col("share").first(), counts=together((had * gained).log()))
    bought = pl.col("security").cast(pl.String).replace_strict(ended, return_dtype=pl.Float64) * _FOR_SHARES
    odds = pl.col("counts") + (bought / (1 - bought) * pl.col("share")).log()
    found = weighed.collect().filter(probability(odds, "security") >= PERHAPS_ITS_SUCCESSOR)
    return [Unsettled(successor, "possible_merger", key) for key, successor in found.select(links.PAIR).rows()]


def _holders_of_pairs(market: Market, ended: Mapping[str, float], splits: pl.DataFrame) -> pl.LazyFrame:
    """Return the pairs that small books speak for, each with those who left the one and what they had of the other."""
    exits = market.interval.moves.lazy().filter(_before > 0, pl.col("after") == 0, among("security", ended))
    asked = market.asked(exits.select("book", "security", "before"), links.ASKED)
    left = asked.lazy().join(market.securities.lazy().filter(~pl.col("family")), on="security")
    left = left.select("book", "security", "before", "price_before", "size")
    successors = links.successor_columns(market).lazy().with_columns(share=pl.col("its_had") / pl.col("its_had").sum())
    successors = successors.filter(~pl.col("its_family")).select("successor", "its_price", "share")
    theirs = links.gains(market, splits, (_before > 0) & pl.col("book").is_in(asked["book"].implode()))
    telling = (
        theirs.filter(pl.col("received") > 0)
        .join(successors, on="successor")
        .join(market.habits.lazy().select("book", "size"), on="book")
        .filter(_held_by_chance < _TELLING)
        .drop("size")
    )
    speakers = left.join(telling, on="book").filter(_could_be_proceeds).group_by(links.PAIR).len()
    pairs = speakers.filter(pl.col("len") >= _FEWEST_HOLDERS).select(links.PAIR)
    holders = pairs.join(left, on="security").join(successors, on="successor")
    return holders.join(theirs, on=["book", "successor"], how="left")
