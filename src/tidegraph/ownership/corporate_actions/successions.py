"""Why a security lost its holders: by their choice, or by a new CUSIP, a merger or a delisting."""

from math import inf, log

import polars as pl

from tidegraph.ownership.corporate_actions import links
from tidegraph.ownership.corporate_actions.acquirers import likely_acquirers
from tidegraph.ownership.corporate_actions.habits import PRICE_OF_ANY_STOCK, price_moved, student
from tidegraph.ownership.corporate_actions.intervals import Kind
from tidegraph.ownership.corporate_actions.links import PAIR
from tidegraph.ownership.corporate_actions.market import Market
from tidegraph.ownership.corporate_actions.ratios import split_rates
from tidegraph.ownership.corporate_actions.verdicts import (
    CLEAR,
    DOUBTED,
    PERHAPS_ITS_SUCCESSOR,
    Unsettled,
    Verdicts,
    confidence,
    probability,
)

CLASSES = 4
"""More securities than this under one CUSIP prefix are a trust's funds or a bank's notes."""
# Rates for one security in one quarter, share for share and in an odd ratio. A company that moves gets a new issuer
# number, and one that changes its shares only a new issue number.
_MOVED, _MOVED_ODDLY, _REISSUED, _REISSUED_ODDLY, _MOVED_WITH_A_SPLIT = 3e-3, 1e-4, 4e-4, 6e-4, 0.2
_MERGED_EVENLY, _MERGED, _DELISTED = 1e-3, 4e-3, 1e-2
# So many filers still list the old CUSIP, of a company that goes on and of one that has ended.
_LAGGING, _LAGGING_AFTER_THE_END = 0.12, 0.02
# No exit is less likely than this, and that of a stock's only holder is so many times likelier.
_LEAST_EXITS, _IF_ALONE = 0.13, 2.7
# Without any action, so few securities have a namesake that is new, or one that was held before.
_NEW_NAMESAKE, _OLD_NAMESAKE, _NEW_OF_THE_BRAND = 0.002, 0.2, 0.15
# The official list marks nearly every deletion, and little else.
_DELETED, _STILL_LISTED = log(1000), log(0.05)
# What the new shares can be worth, over the old: part of a merger's price may be cash.
_WORTH, _PART_CASH, _WITH_A_SPIN_OFF = (0.15, 3.0), 0.35, 0.07
_ONE_OF_TWO = 1e-4
_AS_IF_ENDED = -log(_DELISTED)
_PLAIN_RATIOS_WITHIN = log(2.5)
# Filers that lag give the old CUSIP the new one's price. Two classes of one company are seldom priced so alike.
_ONE_PRICE, _PRICED_AS_ONE = 1e-4, log(500)


def weigh_successions(market: Market, listed: pl.DataFrame, splits: pl.DataFrame) -> Verdicts:
    """`listed` is from `listed_splits`, and `splits` has each `security` that did `split`."""
    leaving = market.leaving
    before, after = pl.col("before"), pl.col("after")
    held = market.interval.moves.lazy().filter(before > 0, pl.col("security").is_in(leaving["security"].implode()))
    held = held.select("book", "security", "before", "after")
    leaving = leaving.join(_ended_odds(market, held, leaving), on="security")
    asked = market.asked(held.filter(after == 0), links.ASKED)
    found = _conversions(market, leaving, asked, listed, splits)
    delisted = leaving.select("security", odds=pl.col("ended") + log(_DELISTED))
    weighed = pl.concat([found, delisted], how="diagonal").with_columns(chance=probability(pl.col("odds"), "security"))
    weighed = weighed.filter(pl.col("chance").sum().over("security") >= DOUBTED)
    ordered = weighed.sort("chance", pl.col("successor").cast(pl.String), descending=True)
    verdicts = sum((_verdict(market, own) for own in ordered.partition_by("security")), Verdicts())
    succeeded = {action.security for action in verdicts.actions if action.successor}
    chances = weighed.group_by("security").agg(pl.col("chance").sum()).rows()
    ended = {key: chance for key, chance in chances if key not in succeeded}
    return verdicts + Verdicts(unsettled=likely_acquirers(market, ended, splits))


def _ended_odds(market: Market, held: pl.LazyFrame, leaving: pl.DataFrame) -> pl.DataFrame:
    """Return the odds, by who left alone, that each has `ended` or was `renumbered`."""
    exits = pl.max_horizontal("exits", _LEAST_EXITS * pl.lit(_IF_ALONE).pow(1 / pl.col("had")))
    holders = held.join(market.habits.lazy(), on="book").join(
        leaving.lazy().select("security", "had", "holders"), "security"
    )

    def odds(lagging: float) -> pl.Expr:
        each = pl.when(pl.col("after") > 0).then(lagging / (1 - exits)).otherwise((1 - lagging) / exits)
        # A book that came to it, or that has no book to be compared with, lags too.
        others = (pl.col("holders").first() - (pl.col("after") > 0).sum().cast(pl.Int64)).clip(lower_bound=0)
        return each.log().sum() + others * log(lagging)

    found = holders.group_by("security").agg(ended=odds(_LAGGING_AFTER_THE_END), renumbered=odds(_LAGGING)).collect()
    status = pl.col("status").replace_strict({"deleted": _DELETED, "listed": _STILL_LISTED}, default=0.0)
    found = found.join(leaving.select("security", by_the_list=status), on="security")
    return found.select("security", pl.col("ended", "renumbered") + pl.col("by_the_list"))


def _conversions(
    market: Market, leaving: pl.DataFrame, asked: pl.DataFrame, listed: pl.DataFrame, splits: pl.DataFrame
) -> pl.DataFrame:
    """Return each pair's `odds`, `ratio`, whether that is `known`, and whether the two are `related` by name."""
    classes = market.securities.group_by("prefix").len("classes")
    brands = market.securities.group_by("brand").len("of_the_brand")
    leaving = leaving.join(classes, on="prefix", how="left").join(brands, on="brand", how="left")
    successors = links.successor_columns(market)
    gained = links.gains(
        market, splits, (pl.col("after") > pl.col("before")) & pl.col("book").is_in(asked["book"].implode())
    )
    gainers = (
        asked.lazy().select("book", "security", "before", "size").join(gained.filter(pl.col("received") > 0), on="book")
    )
    gainers = gainers.join(leaving.lazy(), on="security").join(successors.lazy(), on="successor")
    pairs = links.worth_weighing(
        gainers.with_columns(related=_namesake_rate().is_not_null()), _WORTH, pl.col("ended") > _AS_IF_ENDED
    )
    pairs = pairs.join(leaving, on="security").join(_with_chance_of_being_chosen(successors), on="successor")
    pairs = pairs.with_columns(namesakes=_namesake_rate()).with_columns(related=pl.col("namesakes").is_not_null())

    pairs = pairs.with_columns(reissued=pl.col("prefix").eq(pl.col("its_prefix")).fill_null(False) & pl.col("its_new"))

    holders = _with_other_sources(links.holders_of(market, pairs, asked, splits), pairs)
    candidates = pl.concat([_plain_ratios(pairs, listed), _odd_ratios(holders, pairs)], how="diagonal")
    weighed = links.counts_odds(holders, candidates, pl.col("exits").clip(0.1, 0.5), of_a_spin_off=False)
    weighed = weighed.join(pairs, on=PAIR)
    worth = (pl.col("ratio") * pl.col("its_price") / pl.col("price_before")).log() - market.drift
    lower = pl.when(worth.is_between(log(_WORTH[0]), 0)).then(-1 / log(_WORTH[0])).otherwise(0)
    same_company = (1 - _WITH_A_SPIN_OFF) * price_moved(worth, pl.col("price_before"), pl.col("family"))
    merged = (1 - _PART_CASH) * student(worth, 0.15) + _PART_CASH * lower
    price = pl.when("related").then(same_company + _WITH_A_SPIN_OFF * lower).otherwise(merged)
    # A plain ratio predicts the new price. An odd one is fitted to it.
    price = price.fill_null(PRICE_OF_ANY_STOCK) / pl.when(pl.col("anchor").is_null()).then(
        PRICE_OF_ANY_STOCK
    ).otherwise(1)
    this_one = pl.when("related").then(1 / pl.col("namesakes")).otherwise("chosen")
    left = pl.when("related").then("renumbered").otherwise("ended")
    as_one = pl.col("related") & ((pl.col("price") / pl.col("its_price")).log().abs() < _ONE_PRICE) & pl.col("its_new")
    left += as_one.fill_null(False) * _PRICED_AS_ONE
    weighed = weighed.with_columns(odds=(pl.col("rate") * this_one * price).log() + left + pl.col("counts"))
    return links.best_ratios(weighed).join(pairs.select(*PAIR, "related", "namesakes"), on=PAIR)


def _with_other_sources(holders: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Several classes may become one new stock. Add what a holder's other securities would have given it."""
    likely = pl.col("its_new") & (pl.col("related") | (pl.col("ended") > _AS_IF_ENDED))
    rows = holders.join(pairs.select(*PAIR, "price_before", likely=likely), on=PAIR)
    shares = (pl.col("likely") * pl.col("before") * pl.col("price_before") / pl.col("its_price")).fill_null(0)
    return rows.with_columns(besides=shares.sum().over("book", "successor") - shares).drop("price_before", "likely")


def _namesake_rate() -> pl.Expr:
    """How often a security has such a namesake by chance; null if the two are not related by name."""

    def same(key: str) -> pl.Expr:
        return pl.col(key).eq(pl.col(f"its_{key}")).fill_null(False)

    new, family = pl.col("its_new"), pl.col("family") | pl.col("its_family")
    # `hindsight` rests on `issuer` having this one use.
    named = same("stem") | same("issuer") | (same("prefix") & (pl.col("classes") <= CLASSES))
    return (
        pl.when(named & ~family)
        .then(pl.when(new).then(_NEW_NAMESAKE).otherwise(_OLD_NAMESAKE))
        .when(same("brand") & new & ~family & (pl.col("of_the_brand") <= links.TELLING_BRAND))
        .then(_NEW_OF_THE_BRAND * pl.col("of_the_brand"))
        .when(same("prefix") & new)
        .then(2.0 * pl.col("classes"))
    )


def _with_chance_of_being_chosen(successors: pl.DataFrame) -> pl.DataFrame:
    """An acquirer is likelier the more books hold it. A new company is one of those that as many books came to."""
    new, came = pl.col("its_new"), pl.col("its_came")
    rivals = pl.when(new).then(came).rank("max", descending=True)
    held = (pl.col("its_had") + 1) / (pl.col("its_had") + 1).sum()
    # Funds take over no company.
    chosen = pl.when(new).then(0.5 / (rivals + 2)).otherwise(0.5 * held)
    return successors.with_columns(chosen=chosen * pl.when("its_family").then(0.05).otherwise(1))


def _plain_ratios(pairs: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """One for one, and for a company that goes on, the splits that are usual or that a table lists."""
    even = pairs.select(
        *PAIR,
        ratio=1.0,
        rate=pl.when("reissued")
        .then(_REISSUED)
        .when(pl.col("related") | pl.col("its_new"))
        .then(_MOVED)
        .otherwise(_MERGED_EVENLY),
    )
    related = pairs.filter("related")
    usual = related.join(split_rates(related.unique("security")), on="security").filter(
        (pl.col("ratio") * pl.col("its_price") / pl.col("price_before")).log().abs() < _PLAIN_RATIOS_WITHIN,
        pl.col("renumbered_rate") > 0,
    )
    stated = (related.select(PAIR).join(listed.rename({"security": key}), on=key) for key in PAIR)
    tables = [rows.select(*PAIR, "ratio", pl.col("rate").clip(upper_bound=1)) for rows in stated]
    found = pl.concat(
        [
            even,
            usual.select(
                *PAIR,
                "ratio",
                rate=pl.col("renumbered_rate") * pl.when("reissued").then(1).otherwise(_MOVED_WITH_A_SPLIT),
            ),
            *tables,
        ]
    )
    return found.group_by(*PAIR, "ratio").agg(pl.col("rate").max())


def _odd_ratios(holders: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    rates = pairs.select(
        *PAIR,
        rate=pl.when("reissued")
        .then(_REISSUED_ODDLY)
        .when("related")
        .then(_MOVED_ODDLY)
        .when("its_new")
        .then(_MERGED_EVENLY)
        .otherwise(_MERGED),
    )
    return links.own_ratios(holders).join(rates, on=PAIR)


def _verdict(market: Market, explanations: pl.DataFrame) -> Verdicts:
    """`explanations` are one security's, the likeliest first. That with no successor is the delisting."""
    rows, action = explanations.to_dicts(), market.interval.action
    key, ended = rows[0]["security"], sum(row["chance"] for row in rows)
    # A company may become two. The one that has its name goes on, and the other is weighed as a spin-off.
    with_none = 1 - sum(row["chance"] for row in rows if row["successor"])
    clear = [
        row
        for row in rows
        if row["successor"] and row["chance"] >= max(CLEAR * (row["chance"] + with_none), _ONE_OF_TWO)
    ]
    if best := min(clear, key=lambda row: row["namesakes"] or inf, default=None):
        kind: Kind = "cusip_change" if best["related"] else "merger"
        link = action(
            key,
            kind,
            confidence(1 - with_none, ratio_known=best["known"]),
            successor=best["successor"],
            ratio=best["ratio"],
        )
        return Verdicts([link], [] if best["known"] else [Unsettled(best["successor"], "ratio_unknown", key)])
    perhaps = [row for row in rows if row["successor"] and row["chance"] >= PERHAPS_ITS_SUCCESSOR]
    codes = ["possible_new_cusip" if row["related"] else "possible_merger" for row in perhaps]
    gains = [Unsettled(row["successor"], code, key) for row, code in zip(perhaps, codes, strict=True)]
    if ended >= CLEAR and not any(row["related"] for row in perhaps):
        return Verdicts([action(key, "delisting", confidence(ended))], gains)
    code = codes[0] if perhaps and perhaps[0]["chance"] >= DOUBTED else "possible_delisting"
    return Verdicts(unsettled=[Unsettled(key, code, key, exits_only=True), *gains])
