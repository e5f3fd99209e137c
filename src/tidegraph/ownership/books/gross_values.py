"""The size of a book with short positions, whose net value may be nothing or less."""

import polars as pl

from tidegraph.ownership.books.quarter import QuarterBooks
from tidegraph.ownership.parts import VALUES

# A bond fund's few contracts at a loss leave its net value a fair measure of its size.
_SLIGHT = 0.1


def gross_values(quarter: QuarterBooks) -> dict[int, float]:
    """Return the longs and shorts without their signs, for each book that has short shares or owes much otherwise."""
    # Form 13F has no shorts, and nearly all rows are its.
    others = [book for book in quarter.books if not (book.filings[0].form or "").startswith("13F")]
    sums = (
        quarter.positions_of(others)
        .group_by("book")
        .agg(
            gross=pl.sum_horizontal(pl.col(VALUES).abs()).sum().round(2),
            owed=pl.sum_horizontal(-pl.col(VALUES).clip(upper_bound=0)).sum(),
            is_short=(pl.col("shares") < 0).any(),
        )
    )
    chosen = sums.filter(pl.col("is_short") | (pl.col("owed") > _SLIGHT * pl.col("gross")))
    return dict(chosen.select("book", "gross").iter_rows())
