"""The books of two dates side by side, and the corporate actions that can be read from them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import polars as pl

from tidegraph.ownership.books import Book, Quarter

Kind = Literal["split", "cusip_change", "merger", "spin_off", "delisting"]


class Action(NamedTuple):
    since: date
    asof: date
    security: str
    kind: Kind
    successor: str | None
    ratio: float | None
    inferred: bool
    confidence: float


@dataclass(frozen=True)
class Interval:
    """All the pairs of books that share both their dates: for 13F filers, one interval a quarter."""

    since: date
    asof: date
    moves: pl.DataFrame
    """`book` (the later), `security`, shares `before` and `after`, `options_before`, `options_after`, `suspect`."""
    securities: pl.DataFrame
    """`security`, `price_before`, `price`, and how many of these holders `had` and `have` it."""

    def action(
        self,
        security: str,
        kind: Kind,
        confidence: float,
        *,
        successor: str | None = None,
        ratio: float | None = None,
        inferred: bool = True,
    ) -> Action:
        return Action(self.since, self.asof, security, kind, successor, ratio, inferred, confidence)


def intervals(before: Quarter, now: Quarter, pairs: list[tuple[Book, Book]]) -> list[Interval]:
    numbers: dict[tuple[date, date], list[tuple[int, int]]] = {}
    for earlier, later in pairs:
        numbers.setdefault((earlier.asof, later.asof), []).append((earlier.number, later.number))
    return [_interval(before, now, since, asof, books) for (since, asof), books in sorted(numbers.items())]


def _interval(before: Quarter, now: Quarter, since: date, asof: date, books: list[tuple[int, int]]) -> Interval:
    numbers = pl.LazyFrame(books, schema={"before": pl.UInt32, "after": pl.UInt32}, orient="row")

    def side(quarter: Quarter, name: str) -> pl.LazyFrame:
        paired = quarter.positions.lazy().join(numbers.select(book=name, later="after"), on="book")
        return paired.select(
            pl.col("later").alias("book"),
            "security",
            pl.col("shares").alias(name),
            (pl.col("put_shares") + pl.col("call_shares")).alias(f"options_{name}"),
            pl.col("suspect").alias(f"suspect_{name}"),
        )

    def prices(quarter: Quarter, day: date, name: str) -> pl.DataFrame:
        return quarter.prices.filter(pl.col("asof") == day).select("security", pl.col("price").alias(name))

    moves = (
        side(before, "before")
        .join(side(now, "after"), on=["book", "security"], how="full", coalesce=True)
        .select(
            "book",
            "security",
            pl.col("before", "after", "options_before", "options_after").fill_null(0),
            suspect=pl.col("suspect_before").fill_null(False) | pl.col("suspect_after").fill_null(False),
        )
        .collect()
    )
    securities = (
        moves.select("security", had=pl.col("before") > 0, have=pl.col("after") > 0)
        .group_by("security")
        .sum()
        .join(prices(before, since, "price_before"), on="security", how="left")
        .join(prices(now, asof, "price"), on="security", how="left")
    )
    return Interval(since, asof, moves, securities)
