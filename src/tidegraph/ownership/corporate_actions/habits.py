"""What plain trading and ordinary price moves look like, against which every other explanation is weighed.

Densities are per unit of a logarithm. The constants are judgements, checked by `scripts/bench_explanations.py`.
"""

from math import pi, sqrt

import polars as pl

from tidegraph.ownership.corporate_actions.intervals import ROUND_LOT

_before, _after = pl.col("before"), pl.col("after")
# A small book is taken to have so many more positions, with these habits.
_IMAGINED, _USUAL_UNCHANGED, _USUAL_SPREAD = 5, 0.3, 0.15
# A trade is of the book's usual size, or of any size, or keeps a position's dollars while its price moves.
_USUAL, _ANY_SIZE, _KEEPS_DOLLARS = 0.8, 0.12, 0.08
# How often a holder chooses a plain multiple, such as exactly twice its shares; and a far one, such as five times.
_CHOOSES_MULTIPLE, _CHOOSES_FAR_MULTIPLE = 2e-3, 2e-4
# People double round lots.
_OF_AN_ODD_LOT = 0.1
# Each account's shares are rounded, so a large holding may miss a ratio by this part.
_ROUNDING = 2e-5
# So many books have enough accounts to miss it by this much.
_MANY_ACCOUNTS, _NEARLY = 0.3, 1e-3
_POSITION_SPREAD = 1.4
PRICE_OF_ANY_STOCK = 0.3
"""The density of a share's price when nothing predicts it."""


def book_habits(moves: pl.DataFrame, securities: pl.DataFrame) -> pl.DataFrame:
    """By `book`: its `size`, rates of `exits` and `unchanged`, a trade's `drift` and `spread`, and its `entries`."""
    held, kept = _before > 0, (_before > 0) & (_after > 0)
    growth = pl.when(kept & (_before != _after)).then((_after / _before).log().cast(pl.Float32))
    prices = pl.zeros(int(securities.select(pl.col("security").to_physical().max()).item() or 0) + 1, eager=True)
    prices = prices.cast(pl.Float32).scatter(securities["security"].to_physical(), securities["price"].cast(pl.Float32))
    dollars = (_after.cast(pl.Float32) * pl.lit(prices).gather(pl.col("security").to_physical())).log()
    books = (
        moves.lazy()
        .select("book", held=held, kept=kept, came=~held & (_after > 0), growth=growth, dollars=dollars)
        .with_columns(pl.when(pl.col("dollars").is_finite()).then("dollars"))
        .group_by("book")
        .agg(
            pl.col("held", "kept", "came").sum(),
            *(pl.col("growth").quantile(n / 4).alias(f"quartile_{n}") for n in (1, 2, 3)),
            pl.col("dollars").median(),
            changed=pl.col("growth").count(),
        )
    )
    low, middle, high = (pl.col(f"quartile_{n}").cast(pl.Float64).fill_null(0) for n in (1, 2, 3))
    changed = pl.col("changed")
    return books.select(
        "book",
        size="held",
        exits=((pl.col("held") - pl.col("kept") + 1) / (pl.col("held") + 2)).clip(0.05, 0.9),
        unchanged=_shrunk(pl.col("kept") - changed, pl.col("kept"), _USUAL_UNCHANGED).clip(0.03, 0.9),
        drift=_shrunk(middle * changed, changed, 0),
        spread=_shrunk((high - low) / 2 * changed, changed, _USUAL_SPREAD).clip(0.03, 0.5),
        entries=0.5 * pl.col("came") / pl.col("came").sum().clip(lower_bound=1) + 0.5 / pl.len(),
        usual_dollars="dollars",
    ).collect()


def _shrunk(total: pl.Expr, count: pl.Expr, usual: float) -> pl.Expr:
    return (total + _IMAGINED * usual) / (count + _IMAGINED)


def is_exact(shares: pl.Expr, expected: pl.Expr, slack: pl.Expr | float = 1.0) -> pl.Expr:
    """They differ by no more than the fraction of a share that is paid in cash."""
    return (shares - expected).abs() < pl.max_horizontal(slack, _ROUNDING * shares) - 1e-9


def precision(shares: pl.Expr, slack: pl.Expr | float = 1.0) -> pl.Expr:
    """One over the chance of meeting this count, per unit of density. Round lots are met by themselves."""
    lot = pl.coalesce(*(pl.when(shares % 10**zeros == 0).then(10**zeros / 2) for zeros in (6, 5, 4, 3, 2)), 1)
    return (shares / pl.max_horizontal(lot, 2 * pl.max_horizontal(slack, _ROUNDING * shares))).clip(lower_bound=5)


def traded_to(shares: pl.Expr, start: pl.Expr, price_change: pl.Expr, slack: pl.Expr | float = 1.0) -> pl.Expr:
    """How likely a book is to end with `shares`, having had `start`. The row has its habits."""
    growth, unchanged = (shares / start).log(), pl.col("unchanged")
    times = pl.max_horizontal(shares / start, start / shares)
    halves = (2 * times).round() / 2
    chosen = (halves > 1) & is_exact(shares, pl.when(shares > start).then(start * halves).otherwise(start / halves))
    choice = pl.when(~chosen).then(0).when(halves <= 2).then(_CHOOSES_MULTIPLE).otherwise(_CHOOSES_FAR_MULTIPLE)
    spread = (
        _USUAL * _cauchy(growth - pl.col("drift"), pl.col("spread"))
        + _ANY_SIZE * (-growth.abs()).exp() / 2
        + _KEEPS_DOLLARS * _cauchy(growth + price_change.fill_null(0) - pl.col("drift"), _USUAL_SPREAD)
    )
    choice *= pl.when(start % ROUND_LOT == 0).then(1).otherwise(_OF_AN_ODD_LOT)
    met = ((1 - _MANY_ACCOUNTS) * unchanged * is_exact(shares, start, slack) + choice) * precision(shares, slack)
    nearly = (growth.abs() < _NEARLY) * pl.min_horizontal(precision(shares, slack), 1 / (2 * _NEARLY))
    met += _MANY_ACCOUNTS * unchanged * nearly
    return pl.when(shares > 0).then((1 - pl.col("exits")) * (met + (1 - unchanged) * spread)).otherwise("exits")


def opened_with(shares: pl.Expr, price: pl.Expr, arrivals: pl.Expr) -> pl.Expr:
    """How likely a book is to open a position of `shares`, or none, in a stock that `arrivals` books opened."""
    opens = (arrivals * pl.col("entries")).clip(1e-4, 0.7)
    size = student(((shares * price).log() - pl.col("usual_dollars")).fill_null(0), _POSITION_SPREAD)
    return pl.when(shares > 0).then(opens * size).otherwise(1 - opens)


def price_moved(change: pl.Expr, price_before: pl.Expr, is_fund: pl.Expr) -> pl.Expr:
    """The density of a price's `change` beyond the market's. Cheap shares move most, and funds least."""
    spread = pl.when(is_fund).then(0.07).otherwise((0.36 * price_before.pow(-0.3)).clip(0.1, 0.3))
    return student(change, spread)


def student(x: pl.Expr, scale: pl.Expr | float) -> pl.Expr:
    """Student's density with three degrees of freedom."""
    return 2 / (pi * sqrt(3)) / scale / (1 + (x / scale).pow(2) / 3).pow(2)


def _cauchy(x: pl.Expr, scale: pl.Expr | float) -> pl.Expr:
    return 1 / pi / scale / (1 + (x / scale).pow(2))
