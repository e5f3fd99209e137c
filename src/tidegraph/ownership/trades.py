"""What each holder traded between two books, apart from what corporate actions did to its shares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from tidegraph.ownership.corporate_actions.habits import is_exact
from tidegraph.ownership.corporate_actions.intervals import Action, Interval
from tidegraph.ownership.corporate_actions.market import Market, among
from tidegraph.ownership.corporate_actions.verdicts import CLEAR, Unsettled
from tidegraph.ownership.corporate_actions.weighing import explain_changes
from tidegraph.ownership.facts import Schema
from tidegraph.schema.doubts import MOST_CONFIDENCE, NEGLIGIBLE

_STALE_PRICE = 0.9
# A merger's ratio is read from one holder's count, and fits the others' to about this part.
_ROUNDED_RATIO = 2e-4
# Counts and prices cannot tell old shares from new ones at a ratio nearer to one than this.
_TELLING_RATIO = 1.2
_ENDINGS = ("cusip_change", "merger", "delisting")

_LINKS = {
    "security": pl.Categorical,
    "action": pl.String,
    "successor": pl.Categorical,
    "ratio": pl.Float64,
    "certainty": pl.Float64,
}


@dataclass(frozen=True)
class Terms:
    """What holds for a security in an interval, whoever trades it."""

    interval: Interval
    actions: list[Action]
    unsettled: list[Unsettled]
    securities: pl.DataFrame
    """`security`, `price`, `stale`, `split`, `split_inferred`, `certainty`, and `still_at`: the price in the books
    that go on listing a security that has ended."""
    leaving: list[str]
    """As in `Market`."""

    @property
    def splits(self) -> list[Action]:
        return [action for action in self.actions if action.kind == "split"]

    def fingerprints(self) -> dict[str, str]:
        """By security: a text that changes whenever its trades would, the books being the same."""
        text = pl.concat_str(pl.exclude("security"), separator=" ", ignore_nulls=True)
        fingerprints = defaultdict(str, self.securities.select("security", text).iter_rows())
        for one in self.unsettled:
            fingerprints[one.security] += f" {one.code} {one.held_before} {one.exits_only} {one.leeway}"
        acted_on = self.interval.securities.filter(among("security", (action.security for action in self.actions)))
        prices_before = dict(acted_on.select("security", "price_before").iter_rows())
        for action in self.actions:
            for key in filter(None, (action.security, action.successor)):
                fingerprints[key] += (
                    f" {action.kind} {action.security} {action.successor} {action.ratio} {action.confidence}"
                    f" {prices_before.get(action.security)}"
                )
        # Whether a holder's old shares were sold or converted depends on every action that leads to their successor.
        return dict(fingerprints) | {
            a.security: fingerprints[a.security] + fingerprints[a.successor] for a in self.actions if a.successor
        }


def settle_terms(
    interval: Interval,
    issuers: pl.DataFrame,
    listed: pl.DataFrame,
    stated: pl.DataFrame,
    offered: Sequence[Action] = (),
) -> Terms:
    market = Market.of(interval, issuers)
    verdicts = explain_changes(market, listed, stated, offered)
    splits = [action for action in verdicts.actions if action.kind == "split"]
    ended = {action.security for action in verdicts.actions if action.kind in _ENDINGS}
    ratios = pl.DataFrame(
        [(split.security, split.ratio, split.inferred, split.confidence) for split in splits],
        schema={"security": pl.Categorical, "split": pl.Float64, "split_inferred": pl.Boolean, "certainty": pl.Float64},
        orient="row",
    )
    # A filer that still lists an old CUSIP may price it as the new one, so its successor's price is the sound one.
    renumbered = pl.DataFrame(
        [
            (one.security, one.successor, one.ratio)
            for one in verdicts.actions
            if one.kind == "cusip_change" and one.confidence >= CLEAR
        ],
        schema={"security": pl.Categorical, "successor": pl.Categorical, "ratio": pl.Float64},
        orient="row",
    ).join(interval.securities.select("price", successor="security"), on="successor")
    carried = renumbered.group_by("security").agg(carried=(pl.col("price") * pl.col("ratio")).max().round_sig_figs(6))
    price = pl.when(~among("security", ended)).then("price").otherwise("carried")
    stale = price.is_null() & pl.col("price_before").is_not_null()
    securities = (
        interval.securities.join(ratios, on="security", how="left")
        .join(carried, on="security", how="left")
        .select(
            "security",
            "split",
            "split_inferred",
            price=pl.when(stale).then(pl.col("price_before") / pl.col("split").fill_null(1)).otherwise(price),
            stale=stale,
            certainty=pl.col("certainty").fill_null(1),
            still_at=pl.when(among("security", ended)).then("price"),
        )
    )
    return Terms(interval, verdicts.actions, verdicts.unsettled, securities, market.leaving["security"].to_list())


def derive_trades(terms: Terms, wanted: pl.Expr) -> pl.DataFrame:
    """Return the `wanted` moves, with `before` split-adjusted and the change divided into `traded` and `adjusted`.

    Where a ratio is open, the one `assumed` comes with the price of an old share, `assumed_from`.
    """
    moves = terms.interval.moves
    adjusted = _adjustments(moves, terms)
    split = pl.col("split").fill_null(1)
    rest = (pl.col("after") - pl.col("before") - pl.col("adjusted")).round(6)
    # Fractions of a share are paid out in cash.
    rounded = (pl.col("split").is_not_null() | (pl.col("adjusted") != 0)) & (rest.abs() < 1)
    # Whoever still lists a security that has ended may count old shares or new, and its price is that of the same ones.
    as_listed = (pl.col("after") > 0) & pl.col("still_at").is_not_null() & ~pl.col("received").fill_null(False)
    unsure_recount = pl.col("recounted").is_not_null() & (pl.col("action_certainty") <= MOST_CONFIDENCE)
    open_split = pl.col("split").is_not_null() & (pl.col("certainty") <= MOST_CONFIDENCE)
    is_open = pl.col("doubt").cast(pl.String) == "ratio_unknown"
    return (
        moves.lazy()
        .filter(wanted)
        .join(
            terms.securities.join(terms.interval.securities.select("security", "price_before"), "security").lazy(),
            on="security",
        )
        .join(adjusted.lazy(), on=["book", "security"], how="left")
        .join(_doubts(moves, terms).lazy(), on=["book", "security"], how="left")
        .with_columns(
            doubt=pl.coalesce(
                "doubt", "unsettled", pl.when(pl.col("either_shares") | unsure_recount).then(pl.lit("ratio_unknown"))
            ),
            price=pl.when(as_listed).then("still_at").otherwise(pl.col("price") / pl.col("recounted").fill_null(1)),
            stale=pl.col("stale") & ~as_listed,
        )
        .with_columns(before=(pl.col("before") * split).round(6), adjusted=pl.col("adjusted").fill_null(0))
        .with_columns(
            traded=pl.when(rounded).then(0).otherwise(rest),
            options=pl.col("options_after") - pl.col("options_before") * split,
            assumed=pl.when(is_open).then(pl.when(open_split).then("split").otherwise("assumed")),
            assumed_from=pl.when(is_open).then(pl.when(open_split).then("price_before").otherwise("assumed_from")),
            # What a reverse split took away was old shares.
            adjusted_price=pl.col("price") * pl.col("recounted").fill_null(1).clip(upper_bound=1),
            # A split bears only on those who held the stock before it.
            certainty=pl.when((pl.col("before") > 0) & ~pl.col("dwarfed").fill_null(False))
            .then(pl.col("certainty") * pl.when("stale").then(_STALE_PRICE).otherwise(1))
            .otherwise(1)
            * pl.col("action_certainty").fill_null(1),
        )
        .filter((pl.col("traded") != 0) | (pl.col("adjusted") != 0))
        .collect()
    )


def _doubts(moves: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Return the code of each move that is `unsettled`, or whether the doubt is `dwarfed` by the trade."""
    schema: Schema = {
        "security": pl.Categorical,
        "unsettled": moves.schema["doubt"],
        "held": pl.Categorical,
        "exits_only": pl.Boolean,
        "leeway": pl.Float64,
    }
    unsettled = pl.DataFrame(terms.unsettled, schema=schema, orient="row")
    rows = moves.select("book", "security", "before", "after").join(unsettled, on="security")
    holders = moves.filter(pl.col("before") > 0, pl.col("security").is_in(unsettled["held"].implode()))
    theirs = rows.join(holders.select("book", held="security"), on=["book", "held"], how="semi")
    found = pl.concat([theirs, rows.filter(pl.col("held").is_null())])
    # Whether or not it split, to sell it all is a sale.
    left = pl.col("after") == 0
    found = found.filter(pl.when(left).then(pl.col("unsettled") != "possible_split").otherwise(~pl.col("exits_only")))
    # So is a purchase so large that no likely ratio changes it.
    found = found.join(terms.securities.select("security", "split"), on="security")
    bought = pl.col("after") - pl.col("before") * pl.col("split").fill_null(1)
    dwarfed = (pl.col("before") * pl.col("leeway").clip(lower_bound=1) <= NEGLIGIBLE * bought).fill_null(False)
    standing = pl.col("unsettled").filter(~dwarfed)
    return found.group_by("book", "security").agg(
        standing.sort_by(standing.cast(pl.String)).first(), dwarfed=dwarfed.all()
    )


def _adjustments(moves: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Return the shares that each book lost or gained by an action: `adjusted`, `action` and `related`.

    For a security that has ended: whether the book `received` its successor, the ratio by which it `recounted` the
    shares that it still lists, and whether those may be `either_shares`, old or new.
    """
    rows = [(a.security, a.kind, a.successor, a.ratio, a.confidence) for a in terms.actions if a.kind != "split"]
    links = pl.DataFrame(rows, schema=_LINKS, orient="row")
    before, after, action, ratio = pl.col("before"), pl.col("after"), pl.col("action"), pl.col("ratio")
    splits, split = terms.securities.select("security", "split"), pl.col("split").fill_null(1)
    later = moves.join(links.select(security="successor"), on="security", how="semi").join(splits, on="security")
    later = later.select("book", successor="security", gain=after - before * split, kept=after > 0)
    held = (
        moves.join(links, on="security").join(splits, on="security").join(later, on=["book", "successor"], how="left")
    )
    # A holder of the acquirer whose count of it fell is taken to have sold from both stakes after the merger.
    took_them = (action == "merger") & pl.col("kept") & (pl.col("gain") < 0) & (after == 0) & ratio.is_not_null()
    held = held.with_columns(received=(before > 0) & ((pl.col("gain") > 0) | took_them).fill_null(False))

    held = _with_shares_counted(held, terms)

    def summary(related: str) -> list[pl.Expr]:
        keys = pl.col(related).cast(pl.String).drop_nulls().sort()
        return [action.min(), keys.alias("related"), pl.col("certainty").min().alias("action_certainty")]

    own = (
        pl.when(action == "listing")
        .then(pl.when(before == 0).then(after))
        .when((action == "spin_off") | (before == 0))
        .then(None)
        .when("received")
        .then(after - before)
        .when(action == "delisting")
        .then(pl.when(after == 0).then(-before))
        # Otherwise a holder that was given nothing has sold.
        .when(pl.col("recounted").is_not_null())
        .then(before * (ratio - 1))
        .when("either_shares")
        .then(0)
    )
    lost = held.with_columns(adjusted=own.round(6)).drop_nulls("adjusted").sort("adjusted", pl.col("action"))
    lost = lost.group_by("book", "security").agg(
        *summary("successor"),
        pl.col("adjusted", "received", "recounted", "either_shares").first(),
        assumed=pl.col("recounted").first().fill_null(1),
        assumed_from=pl.col("price_before").first(),
    )

    # It may have traded a parent before the shares were given out, or after.
    first, last = before * ratio, pl.when(action == "spin_off").then(after / split * ratio).otherwise(before * ratio)
    gained = (
        held.filter("received")
        .with_columns(least=pl.min_horizontal(first, last), most=pl.max_horizontal(first, last))
        .group_by("book", "successor")
        .agg(
            *summary("security"),
            pl.col("gain").first(),
            pl.col("least", "most").sum().round(6),
            unknown=ratio.has_nulls(),
            assumed=pl.when(pl.len() == 1).then(ratio.first()),
            assumed_from=pl.when((pl.len() == 1) & (action.first() != "spin_off")).then(pl.col("price_before").first()),
        )
    )
    due = pl.col("gain").clip("least", "most")
    # Each account's shares are rounded.
    all_of_it = pl.col("unknown") | is_exact(pl.col("gain"), due, 1 + _ROUNDED_RATIO * due)
    gained = gained.with_columns(security="successor", adjusted=pl.when(all_of_it).then("gain").otherwise(due))
    both = pl.concat([lost, gained], how="diagonal").select(lost.columns)
    return both.unique(["book", "security"], keep="first")


def _with_shares_counted(held: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """A filer that keeps the old CUSIP may count the new shares under it. Add `recounted` and `either_shares`.

    A count that is exactly the old one, or the old one converted, tells which. Otherwise the price does, since a trade
    can be of any size.
    """
    before, after, ratio = pl.col("before"), pl.col("after"), pl.col("ratio")
    prices = terms.interval.securities
    rows = held.join(prices.select("security", "price", "price_before"), on="security").join(
        prices.select(successor="security", its_price="price"), on="successor", how="left"
    )

    def nearer_converted(growth: pl.Expr) -> pl.Expr:
        return (growth / ratio).log().abs() < growth.log().abs()

    old_price = pl.coalesce(pl.col("its_price") * ratio, "price_before")
    by_count, by_price = nearer_converted(after / before), nearer_converted(old_price / pl.col("price"))
    exactly = pl.when(after == before).then(False).when(is_exact(after, before * ratio)).then(True)
    kept = (before > 0) & (after > 0) & ~pl.col("received") & pl.col("action").is_in(_ENDINGS)
    telling = ~ratio.is_between(1 / _TELLING_RATIO, _TELLING_RATIO)
    anew = pl.coalesce(exactly, pl.when(telling).then(by_price), by_count)
    return rows.select(
        *held.columns,
        "price_before",
        recounted=pl.when(kept & anew & (ratio != 1)).then(ratio),
        either_shares=kept & (anew != by_count),
    )
