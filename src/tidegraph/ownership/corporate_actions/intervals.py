"""The books of two dates side by side, and the corporate actions that can be read from them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import polars as pl

from tidegraph.ownership.books.quarter import Book, QuarterBooks
from tidegraph.ownership.joins import attach, pair_up

Kind = Literal["split", "cusip_change", "merger", "spin_off", "delisting", "listing"]
# People trade in multiples of this many shares, so such counts fall into plain ratios by themselves.
ROUND_LOT = 100


class Action(NamedTuple):
    """A corporate action. Stored fingerprints hash its `repr`, so a new name or field has quarters derived again."""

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
    """`book` (the later), `security`, shares `before` and `after`, `options_before`, `options_after`, `doubt`."""
    securities: pl.DataFrame
    """`security`, `price_before`, `price`, and how many of these holders `had` and `have` it."""
    held_before: pl.LazyFrame
    held_since: pl.LazyFrame
    """A `security` for each holder of it, compared or not: in the quarter before, and from `asof` on."""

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


def intervals(before: QuarterBooks, now: QuarterBooks, pairs: list[tuple[Book, Book]]) -> list[Interval]:
    numbers: dict[tuple[date, date], list[tuple[int, int]]] = {}
    for earlier, later in pairs:
        numbers.setdefault((earlier.asof, later.asof), []).append((earlier.number, later.number))
    if not numbers:
        return []
    held: list[str | pl.Expr] = [
        "book",
        "security",
        "shares",
        "doubt",
        (pl.col("put_shares") + pl.col("call_shares")).alias("options"),
    ]
    earlier_rows, later_rows = (quarter.positions.select(held).collect() for quarter in (before, now))
    return [
        _interval(before, now, since, asof, _moves(earlier_rows, later_rows, books))
        for (since, asof), books in sorted(numbers.items())
    ]


def _moves(earlier: pl.DataFrame, later: pl.DataFrame, books: list[tuple[int, int]]) -> pl.DataFrame:
    numbers = pl.DataFrame(books, schema={"before": pl.UInt32, "after": pl.UInt32}, orient="row")
    old, new = (
        attach(rows, numbers.select(book=name, later="after"), "book").drop("book").drop_nulls("later")
        for rows, name in ((earlier, "before"), (later, "after"))
    )
    key = pl.col("later").cast(pl.UInt64) * 2**32 + pl.col("security").to_physical()
    in_old, in_new = pair_up(old.select(key).to_series(), new.select(key).to_series())
    old, new = old.select(pl.all().gather(in_old)), new.select(pl.all().gather(in_new))
    return pl.select(
        book=pl.coalesce(new["later"], old["later"]),
        security=pl.coalesce(new["security"], old["security"]),
        before=old["shares"].fill_null(0),
        after=new["shares"].fill_null(0),
        options_before=old["options"].fill_null(0),
        options_after=new["options"].fill_null(0),
        doubt=pl.coalesce(new["doubt"], old["doubt"]),
    )


def _interval(before: QuarterBooks, now: QuarterBooks, since: date, asof: date, moves: pl.DataFrame) -> Interval:
    def prices(quarter: QuarterBooks, day: date, name: str) -> pl.DataFrame:
        return quarter.prices.filter(pl.col("asof") == day).select("security", pl.col("price").alias(name))

    securities = (
        moves.select("security", had=pl.col("before") > 0, have=pl.col("after") > 0)
        .group_by("security")
        .sum()
        .join(prices(before, since, "price_before"), on="security", how="left")
        .join(prices(now, asof, "price"), on="security", how="left")
    )
    return Interval(since, asof, moves, securities, _held(before, date.min), _held(now, asof))


def _held(quarter: QuarterBooks, since: date) -> pl.LazyFrame:
    books = pl.Series([book.number for book in quarter.closing.values() if book.asof >= since], dtype=pl.UInt32)
    return quarter.positions.filter(pl.col("book").is_in(books.implode()), pl.col("shares") > 0).select("security")
