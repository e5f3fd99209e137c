"""The prices that the reports of one date agree on, and the rows that contradict them."""

from typing import Any, NamedTuple, Self

import polars as pl

from tidegraph.ownership.facts import Schema
from tidegraph.ownership.joins import attach, bound
from tidegraph.ownership.units import QUORUM, UNITS, filed_price, priced, settle_units

# A row this many times off the median has a wrong share count or a wrong value, however the others scatter.
_FAR_OFF = 5
# A price is firm if most of its holders are this near it.
_NEAR = 1.1
WRONG = 1.47
"""A row so many times off a firm price is wrong: a 3-for-2 split is beyond it, and a value in Canadian dollars not."""
# A book is unreliable if so many of its rows are wrong, and this share of those that can be checked.
_SEVERAL, _MANY = 2, 0.04
# In such a book, a smaller difference is enough.
_ASTRAY = 1.25

_PRICES: Schema = {"asof": pl.Date, "security": pl.Categorical, "price": pl.Float64, "holders": pl.UInt32}
_DOUBTS: Schema = {"row": pl.UInt32, "doubt": pl.Categorical}


class Pricing(NamedTuple):
    units: pl.DataFrame
    """For each `filing`: its `unit` in dollars, the `unit_by_date`, the `evidence`, and `copied`."""
    prices: pl.DataFrame
    """`asof`, `security`, `price`, and on how many `holders` it rests. A wrong or late filing seldom moves a median."""
    doubts: pl.DataFrame
    """The place (`row`) and the `doubt` of each row whose share count can't be trusted."""

    def to_json(self) -> dict[str, Any]:
        frames = self._replace(prices=self.prices.with_columns(pl.col("asof").cast(pl.Int32)))._asdict()
        return {name: frame.to_dict(as_series=False) for name, frame in frames.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        schemas = zip(cls._fields, (UNITS, _PRICES, _DOUBTS), strict=True)
        return cls(*(pl.DataFrame(stored[name], schema) for name, schema in schemas))


def settle_prices(reports: pl.DataFrame, rows: pl.DataFrame) -> Pricing:
    """Return the units of `reports`, and the prices that they agree on. Other filings' `rows` are passed over.

    All holders' prices show which books are unreliable. The prices are then taken again without those books, and every
    row is judged by them.
    """
    # An `item` is a security on one date.
    codes = rows["security"].to_physical()
    days = reports.select("filing", "asof", day=pl.col("asof").rank("dense") - 1)
    rows = rows.select("filing", "security", "shares", "share_value", filed_price=pl.when(priced).then(filed_price))
    rows = attach(rows, days.drop("asof"), "filing").with_columns(item=pl.col("day") * bound(codes) + codes)
    units = settle_units(reports, rows)

    rows = attach(rows.with_row_index("row"), units.select("filing", "unit", "copied"), "filing")
    copied = rows.filter("copied").select("row", doubt=pl.lit("price_outlier"))
    quotes = rows.filter(~pl.col("copied"), priced).select(
        "row", "filing", "item", "security", "shares", "unit", value=pl.col("share_value") * pl.col("unit")
    )
    quotes = quotes.with_columns(quote=pl.col("value") / pl.col("shares"))
    agreed = _agreed(quotes)
    # Nearly all rows are at their price, and need no further look.
    apart = _apart(quotes, agreed)
    records = _records(quotes, agreed, apart)
    unreliable = pl.col("filing").is_in(records.filter("unreliable")["filing"].implode())
    agreed = _without(unreliable, quotes, agreed)
    disputed = _disputed(quotes.filter(~unreliable), agreed, records)
    agreed = _without(unreliable | pl.col("row").is_in(disputed.implode()), quotes, agreed)

    # Where most rows are wrong, the rest may be right by chance.
    hopeless = pl.col("filing").is_in(records.filter("mostly_wrong")["filing"].implode())
    inverse = pl.col("unit") ** 2 / pl.col("quote") / pl.col("price")
    wrong = (pl.col("firm") & _off(WRONG)) | pl.col("row").is_in(disputed.implode()) | _far_off()
    doubt = (
        pl.when(wrong & inverse.is_between(1 / _NEAR, _NEAR))
        .then(pl.lit("shares_value_swapped"))
        .when(wrong | (unreliable & _off(_FAR_OFF)))
        .then(pl.lit("price_outlier"))
        .when(unreliable & (hopeless | pl.col("price").is_null() | _off(_ASTRAY)))
        .then(pl.lit("unreliable_book"))
    )
    doubted = _apart(quotes, agreed, unreliable).select("row", doubt=doubt).drop_nulls()
    prices = attach(agreed, days.select("filing", "asof"), "filing").select(*_PRICES)
    return Pricing(
        units,
        prices.sort("asof", pl.col("security").cast(pl.String)),
        pl.concat([copied, doubted]).cast({"doubt": pl.Categorical}).sort("row"),
    )


def _agreed(quotes: pl.DataFrame) -> pl.DataFrame:
    """Return each item's `price`, its `holders`, and whether enough of them agree for it to be `firm`."""
    agreed = (
        quotes.lazy()
        .group_by("item")
        .agg(pl.col("security", "filing").first(), price=pl.col("quote").median(), holders=pl.len())
        .with_columns(pl.col("price").round_sig_figs(6))
        .collect()
    )
    astray = _apart(quotes, agreed).filter(_off(_NEAR)).group_by("item").len("astray")
    firm = (pl.col("holders") >= QUORUM) & (2 * pl.col("astray").fill_null(0) < pl.col("holders"))
    return attach(agreed, astray, "item").with_columns(firm=firm).drop("astray")


def _apart(quotes: pl.DataFrame, agreed: pl.DataFrame, also: pl.Expr | bool = False) -> pl.DataFrame:
    """Return the quotes that are not near their price, with what was agreed."""
    ratio = pl.col("quote") / pl.col("price")
    apart = attach(quotes, agreed.select("item", "price"), "item")
    apart = apart.filter(~ratio.is_between(1 / _NEAR, _NEAR).fill_null(False) | also)
    return attach(apart, agreed.drop("security", "filing", "price"), "item")


def _without(left_out: pl.Expr, quotes: pl.DataFrame, agreed: pl.DataFrame) -> pl.DataFrame:
    touched = pl.col("item").is_in(quotes.filter(left_out)["item"].implode())
    return pl.concat([agreed.filter(~touched), _agreed(quotes.filter(touched, ~left_out))])


def _records(quotes: pl.DataFrame, agreed: pl.DataFrame, apart: pl.DataFrame) -> pl.DataFrame:
    """Return the filings with rows that a firm price shows to be wrong, and whether that makes them `unreliable`."""
    wrong = apart.filter("firm", _off(WRONG)).group_by("filing").len("wrong")
    theirs = quotes.filter(pl.col("filing").is_in(wrong["filing"].implode()))
    checked = attach(theirs, agreed.select("item", "firm"), "item").group_by("filing").agg(pl.col("firm").sum())
    many = (pl.col("wrong") >= _SEVERAL) & (pl.col("wrong") >= _MANY * pl.col("firm"))
    return wrong.join(checked, on="filing").select(
        "filing", unreliable=many, mostly_wrong=2 * pl.col("wrong") > pl.col("firm")
    )


def _disputed(quotes: pl.DataFrame, agreed: pl.DataFrame, records: pl.DataFrame) -> pl.Series:
    """Where a security's only two holders disagree, return the row that looks the worse, or else both."""
    two = quotes.filter(pl.col("item").is_in(agreed.filter(pl.col("holders") == 2)["item"].implode()))
    two = two.with_columns(price=pl.col("quote").reverse().over("item")).filter(_off(WRONG).all().over("item"))
    swapped = (pl.col("quote") < 1) & (pl.col("quote") * pl.col("price")).is_between(1 / _NEAR, _NEAR)
    blame = 2 * swapped.cast(pl.Int8) + pl.col("filing").is_in(records["filing"].implode()).cast(pl.Int8)
    return two.filter(blame == blame.max().over("item"))["row"]


def _off(times: float) -> pl.Expr:
    """Whether a row is so many times off its `price`, beyond what a fraction of a share and rounding explain."""
    value, shares, price = pl.col("value"), pl.col("shares"), pl.col("price")
    # Some filers still round to thousands, and add the zeros.
    rounding = pl.when(value % 1000 == 0).then(1000).otherwise(1)
    return ((shares - 1) * price > times * (value + rounding)) | (value - rounding > times * (shares + 1) * price)


def _far_off() -> pl.Expr:
    expected, value, rounding = pl.col("shares") * pl.col("price"), pl.col("value"), pl.col("unit").clip(1)
    far = (expected > _FAR_OFF * (value + rounding)) | (value > _FAR_OFF * (expected + rounding))
    return far & (pl.col("holders") >= QUORUM)
