"""What each holder traded between two books, apart from what corporate actions did to its shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import Action, Interval
from tidegraph.ownership.corporate_actions.splits import find_splits
from tidegraph.ownership.corporate_actions.successions import find_successions

# A holder that gained this much more than an action gave it has bought the rest.
_BEYOND_THE_ACTION = 1.5
_STALE_PRICE = 0.9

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
    securities: pl.DataFrame
    """`security`, `price`, `stale`, `split`, `split_inferred` and `certainty`."""

    @property
    def splits(self) -> list[Action]:
        return [action for action in self.actions if action.kind == "split"]

    def fingerprints(self) -> dict[str, str]:
        """By security: a text that changes whenever its trades would, the books being the same."""
        text = pl.concat_str(pl.exclude("security"), separator=" ", ignore_nulls=True)
        fingerprints = dict(self.securities.select("security", text).iter_rows())
        for action in self.actions:
            for key in filter(None, (action.security, action.successor)):
                fingerprints[key] += (
                    f" {action.kind} {action.security} {action.successor} {action.ratio} {action.confidence}"
                )
        # Whether a holder's old shares were sold or converted depends on every action that leads to their successor.
        return fingerprints | {
            a.security: fingerprints[a.security] + fingerprints[a.successor] for a in self.actions if a.successor
        }


def settle_terms(
    interval: Interval, listed: pl.DataFrame, issuers: pl.DataFrame, offered: Sequence[Action] = ()
) -> Terms:
    splits = find_splits(interval, listed, offered)
    # A split often comes with a new CUSIP, and then the change's ratio covers both.
    successions = find_successions(interval, issuers, {split.security: split.ratio for split in splits})
    ended = {action.security for action in successions if action.kind != "spin_off"}
    splits = [split for split in splits if split.security not in ended]
    ratios = pl.DataFrame(
        [(split.security, split.ratio, split.inferred, split.confidence) for split in splits],
        schema={"security": pl.Categorical, "split": pl.Float64, "split_inferred": pl.Boolean, "certainty": pl.Float64},
        orient="row",
    )
    # A filer that still lists an ended security prices it as its successor.
    unpriced = pl.col("price").is_null() | pl.col("security").cast(pl.String).is_in(list(ended))
    stale = unpriced & pl.col("price_before").is_not_null()
    securities = interval.securities.join(ratios, on="security", how="left").select(
        "security",
        "split",
        "split_inferred",
        price=pl.when(stale).then(pl.col("price_before") / pl.col("split").fill_null(1)).otherwise("price"),
        stale=stale,
        certainty=pl.col("certainty").fill_null(1) * pl.when(stale).then(_STALE_PRICE).otherwise(1),
    )
    actions = sorted(splits + successions, key=lambda action: (action.security, action.kind, action.successor or ""))
    return Terms(interval, actions, securities)


def derive_trades(terms: Terms, wanted: pl.Expr) -> pl.DataFrame:
    """Return the `wanted` moves, with `before` split-adjusted and the change divided into `traded` and `adjusted`."""
    moves = terms.interval.moves
    adjusted = _adjustments(moves, terms)
    split = pl.col("split").fill_null(1)
    rest = (pl.col("after") - pl.col("before") - pl.col("adjusted")).round(6)
    # Fractions of a share are paid out in cash.
    rounded = (pl.col("split").is_not_null() | (pl.col("adjusted") != 0)) & (rest.abs() < 1)
    return (
        moves.lazy()
        .filter(wanted)
        .join(terms.securities.lazy(), on="security")
        .join(adjusted.lazy(), on=["book", "security"], how="left")
        .with_columns(before=(pl.col("before") * split).round(6), adjusted=pl.col("adjusted").fill_null(0))
        .with_columns(
            traded=pl.when(rounded).then(0).otherwise(rest),
            options=pl.col("options_after") - pl.col("options_before") * split,
            certainty=pl.col("certainty") * pl.col("action_certainty").fill_null(1),
        )
        .filter((pl.col("traded") != 0) | (pl.col("adjusted") != 0))
        .collect()
    )


def _adjustments(moves: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Return the shares that each book lost or gained by an action: `adjusted`, `action` and `related`."""
    rows = [(a.security, a.kind, a.successor, a.ratio, a.confidence) for a in terms.actions if a.kind != "split"]
    links = pl.DataFrame(rows, schema=_LINKS, orient="row")
    later = moves.join(links.select(security="successor"), on="security", how="semi")
    later = later.join(terms.securities, on="security").select(
        "book", successor="security", gain=pl.col("after") - pl.col("before") * pl.col("split").fill_null(1)
    )
    held = moves.join(links, on="security").filter(pl.col("before") > 0)
    held = held.join(later, on=["book", "successor"], how="left").with_columns(received=pl.col("gain").fill_null(0) > 0)

    def summary(related: str) -> list[pl.Expr]:
        keys = pl.col(related).cast(pl.String).drop_nulls().sort()
        return [pl.col("action").min(), keys.alias("related"), pl.col("certainty").min().alias("action_certainty")]

    # After a mere change of CUSIP, a holder with neither security has sold.
    sold = (pl.col("action") == "cusip_change") & ~pl.col("received") & (pl.col("after") == 0)
    ended = (pl.col("action") != "spin_off") & ~sold
    change = (pl.col("after") - pl.col("before")).first()
    lost = held.filter(ended).group_by("book", "security").agg(*summary("successor"), adjusted=change)

    due = pl.when(~pl.col("ratio").has_nulls()).then((pl.col("before") * pl.col("ratio")).sum().round(6))
    renumbered = (pl.col("action") == "cusip_change").all()
    gained = (
        held.filter("received")
        .group_by("book", "successor")
        .agg(*summary("security"), pl.col("gain").first(), due=due, renumbered=renumbered)
    )
    exactly = pl.col("renumbered") | (pl.col("gain") > _BEYOND_THE_ACTION * pl.col("due"))
    gained = gained.with_columns(
        security="successor",
        adjusted=pl.when(exactly & ((pl.col("gain") - pl.col("due")).abs() >= 1)).then("due").otherwise("gain"),
    )
    return pl.concat([lost, gained.select(lost.columns)]).unique(["book", "security"], keep="first")
