"""Rows that a filer may give or leave out as it likes, so that their coming and going need be no trade.

Depositary receipts that trade over the counter are no 13(f) securities. Some filers list them all the same.
"""

from typing import NamedTuple

import polars as pl
from scipy.special import bdtrc

from tidegraph.ownership.corporate_actions.intervals import Interval

# A listed receipt has more holders than one and this part of all books.
_THINLY_HELD = 0.01
# Most of them went, and the book's other positions go so seldom that this is their chance of doing so.
_MOST, _BY_CHANCE = 0.5, 1e-9


class Reporting(NamedTuple):
    doubts: pl.DataFrame
    decisive: set[str]
    """The doubts stay the same if any receipts but these are taken for ordinary shares."""


def reporting_changed(span: Interval, books: pl.DataFrame, issuers: pl.DataFrame) -> Reporting:
    """Find books that most thinly held receipts left, or came to. `books` has how many each `had`, `has` and `kept`.

    No filing says where a receipt trades, so every receipt that went or came with those is doubted too.
    """
    receipts = issuers.filter("receipt").select(pl.col("security").cast(pl.Categorical))
    receipts = span.securities.join(receipts, on="security")
    found, decisive = [], set[str]()
    for held, other, holders, size in (("before", "after", "had", "had"), ("after", "before", "have", "has")):
        thin = receipts.filter(pl.col(holders) <= 1 + _THINLY_HELD * books.height)["security"]
        rows = span.moves.filter(pl.col("security").is_in(receipts["security"].implode()), pl.col(held) > 0)
        telling = rows.filter(pl.col("security").is_in(thin.implode()))
        counts = telling.group_by("book").agg(thin=pl.len(), moved=(pl.col(other) == 0).sum()).join(books, on="book")
        counts, moved = counts.cast({pl.UInt32: pl.Int64}), pl.col("moved")
        # No part of a book's receipts is less likely to have moved by chance than just those that did.
        least = ((pl.col(size) - pl.col("kept") - moved + 1) / (pl.col(size) - moved + 2)).pow(moved)
        suspects = counts.filter(least < 2 * _BY_CHANCE)["book"].cast(pl.UInt32)
        decisive.update(rows.filter(pl.col("book").is_in(suspects.implode()))["security"])
        counts = counts.filter(moved >= _MOST * pl.col("thin"))
        usual = (counts[size] - counts["kept"] - counts["moved"] + 1) / (counts[size] - counts["thin"] + 2)
        chance = bdtrc(counts["moved"].to_numpy() - 1, counts["thin"].to_numpy(), usual.to_numpy())
        changed = counts["book"].filter(pl.Series(chance < _BY_CHANCE, dtype=pl.Boolean)).cast(pl.UInt32)
        found.append(rows.filter(pl.col(other) == 0, pl.col("book").is_in(changed.implode())))
    return Reporting(pl.concat(found).select("book", "security", doubt=pl.lit("reporting_changed")), decisive)
