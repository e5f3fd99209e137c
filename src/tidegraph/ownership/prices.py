"""Whether each 13F is in dollars or thousands, and the prices that the reports of one date agree on."""

from datetime import date

import polars as pl

DOLLARS_SINCE = date(2023, 1, 3)
# With fewer holders than this, the median can't tell who is wrong.
_QUORUM = 3
# A row this many times off the agreed price has a wrong share count or a wrong value.
_FAR_OFF = 5
# So small a book at this size is a stake in a penny stock sooner than tens of billions in a few shares.
_FEW_POSITIONS, _LARGE_STAKE = 5, 20e6

_copied = (pl.col("shares") == pl.col("share_value")) & (pl.col("shares") > 0)
_priced = (pl.col("shares") > 0) & (pl.col("share_value") > 0)
_filed_price = pl.col("share_value") / pl.col("shares")


def decide_units(reports: pl.DataFrame, positions: pl.DataFrame) -> pl.DataFrame:
    """Return for each `filing`: its `unit` (1 or 1000), the `unit_by_date`, the `evidence`, and `copied`.

    Other filers' prices decide. Where there are too few, the filing's own prices do, and failing that its date.
    """
    by_date = pl.when(pl.col("in_dollars") | (pl.col("public") >= DOLLARS_SINCE)).then(1).otherwise(1000)
    units = reports.select("filing", "asof", fixed=pl.col("in_dollars").fill_null(False), unit_by_date=by_date)
    units = units.join(_own_prices(positions), on="filing", how="left")
    small = (pl.col("count") < _FEW_POSITIONS) & (pl.col("total") > _LARGE_STAKE)
    own = (
        pl.when(pl.col("fixed"))
        .then(1)
        .when((pl.col("typical") < 1) & (pl.col("weighted") < 1) & ~small)
        .then(1000)
        .when((pl.col("typical") > 3) & (pl.col("weighted") > 3))
        .then(1)
        .when(pl.col("typical").is_null() & pl.col("per_principal").is_between(0.0002, 0.005))
        .then(1000)
        .when(pl.col("typical").is_null() & pl.col("per_principal").is_between(0.2, 5))
        .then(1)
        .otherwise("unit_by_date")
    )
    units = units.with_columns(unit=own, copied=pl.col("copied").fill_null(False) & ~pl.col("fixed"))

    quotes = _quotes(positions, units)
    off = (
        quotes.join(_agree(quotes).filter(pl.col("holders") >= _QUORUM), on=["asof", "security"])
        .group_by("filing")
        .agg(off=(pl.col("quote") / pl.col("price")).median())
        .collect()
    )
    open_ = ~pl.col("fixed")
    unit = (
        pl.when(open_ & pl.col("off").is_between(1 / 3000, 1 / 300))
        .then(1000)
        .when(open_ & pl.col("off").is_between(300, 3000))
        .then(1)
        .otherwise("unit")
    )
    evidence = pl.when(pl.col("off").is_null()).then(pl.lit("its own prices")).otherwise(pl.lit("other filers' prices"))
    return units.join(off, on="filing", how="left").select(
        "filing", "asof", "unit_by_date", "copied", unit=unit, evidence=evidence
    )


def agree_prices(positions: pl.DataFrame, units: pl.DataFrame) -> pl.DataFrame:
    """Return `asof`, `security`, `price` and `holders`. The median is one that a wrong or late filing seldom moves."""
    return _agree(_quotes(positions, units)).collect()


def is_suspect() -> pl.Expr:
    """Whether a row's value, in dollars, contradicts its share count at the agreed `price`."""
    expected = pl.col("shares") * pl.col("price")
    rounding = pl.col("unit")
    far = (expected > _FAR_OFF * (pl.col("share_value") + rounding)) | (
        pl.col("share_value") > _FAR_OFF * (expected + rounding)
    )
    return pl.col("copied") | (_priced & (pl.col("holders") >= _QUORUM) & far).fill_null(False)


def _own_prices(positions: pl.DataFrame) -> pl.DataFrame:
    telling = _priced & ~_copied & ~pl.col("warrant")
    bond = (pl.col("principal") > 0) & (pl.col("other_value") > 0)
    rows = positions.lazy().select(
        "filing",
        price=pl.when(telling).then(_filed_price),
        value=pl.when(telling).then("share_value"),
        per_principal=pl.when(bond).then(pl.col("other_value") / pl.col("principal")),
        copied=pl.when(_priced).then(_copied),
    )
    summary = (
        rows.with_columns(weighted=pl.col("price").log() * pl.col("value"))
        .group_by("filing")
        .agg(
            pl.col("per_principal").median(),
            pl.col("weighted").sum(),
            typical=pl.col("price").median(),
            total=pl.col("value").sum(),
            count=pl.col("price").count(),
            # One such row may be a money-market fund at $1.
            copied=(pl.col("copied").sum() > 1) & (pl.col("copied").mean() > 0.5),
        )
    )
    return summary.with_columns(weighted=(pl.col("weighted") / pl.col("total")).exp()).collect()


def _quotes(positions: pl.DataFrame, units: pl.DataFrame) -> pl.LazyFrame:
    sound = units.lazy().filter(~pl.col("copied")).select("filing", "asof", "unit")
    rows = positions.lazy().filter(_priced).join(sound, on="filing")
    return rows.select("filing", "asof", "security", quote=_filed_price * pl.col("unit"))


def _agree(quotes: pl.LazyFrame) -> pl.LazyFrame:
    agreed = quotes.group_by("asof", "security").agg(price=pl.col("quote").median(), holders=pl.len())
    return agreed.with_columns(pl.col("price").round_sig_figs(6))
