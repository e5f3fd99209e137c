"""Shares that left one manager's book and came to another's with no trade: accounts that moved within a firm."""

from collections.abc import Iterable, Sequence

import polars as pl
from scipy.special import bdtrc

from tidegraph.ownership.books.firms import namesakes
from tidegraph.ownership.books.quarter import Book, QuarterBooks
from tidegraph.ownership.corporate_actions.intervals import ROUND_LOT
from tidegraph.ownership.joins import attach

# A loss and a gain match if they are this near. Unrelated trades do so under a fifth of the time.
_NEAR, _BY_CHANCE = 1.25, 0.2
_MATCHING_SHARE = 1 / 3
# Affiliates are a few pairs, and strangers are millions: six matches of six are enough for these, 18 for those.
_CHANCE_OF_AFFILIATES, _CHANCE_OF_STRANGERS = 1e-4, 1e-12
# Index funds with opposite flows offset each other in every stock too, but by a small part of what they hold.
_SUBSTANTIAL = 0.2
# Strangers are looked for among the largest few losses and gains of each security.
_LARGEST, _OF_THE_LARGEST, _LEADS = 4, 0.1, 5
# Between affiliates, one odd count of this size that is lost and gained to the share is no chance.
_TELLING_COUNT = 1000

_PAIR = {"book": pl.UInt32, "book_to": pl.UInt32}


def likely_transfers(
    moves: pl.DataFrame,
    quarters: tuple[QuarterBooks, QuarterBooks],
    pairs: Sequence[tuple[Book, Book]],
    named: pl.DataFrame,
    splits: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """Doubt the `moves` of these `pairs` of books that another book offsets, and name that one.

    A manager's first book may be what another lost, and its last what another gained. `splits` has each `security`'s
    `split`, and `named` the managers that each report names.
    """
    before, now = quarters
    managers = {later.number: later for _, later in pairs if later.kind == "manager"}
    compared = pl.col("book").is_in(pl.Series(list(managers), dtype=pl.UInt32).implode())
    sides = [moves.filter(compared).select("book", "security", "before", "after")]
    for quarter, other, side, offset in ((now, before, "after", 0), (before, now, "before", len(now.books))):
        lone = [b for b in quarter.closing.values() if b.kind == "manager" and b.holder not in other.closing]
        managers |= {book.number + offset: book for book in lone}
        shares = {"before": pl.lit(0.0), "after": pl.lit(0.0)} | {side: pl.col("shares")}
        sides.append(quarter.positions_of(lone).select(pl.col("book") + offset, "security", **shares))
    changes = pl.concat(sides)
    if splits is not None:
        changes = attach(changes, splits, "security").with_columns(pl.col("before") * pl.col("split").fill_null(1))
    related = _affiliates(list(managers.items()), named.select("report", "holder").drop_nulls().iter_rows())
    names = pl.DataFrame(
        [(number, book.holder.partition(":")[2], book.name) for number, book in managers.items()],
        schema={"other": pl.UInt32, "counterparty": pl.String, "counterparty_name": pl.String},
        orient="row",
    )
    found = _offset(changes, related).filter(compared)
    return found.join(names, on="other").drop("other").with_columns(doubt=pl.lit("likely_transfer"))


def _affiliates(books: Sequence[tuple[int, Book]], named: Iterable[tuple[str, str]]) -> pl.DataFrame:
    """Pair the managers whose names start alike, or one of whose reports has `named` the other."""
    filers = {report: number for number, book in books for report in book.accessions}
    numbers = {book.holder: number for number, book in books}
    pairs = {(numbers[one], numbers[other]) for one, other in namesakes(book for _, book in books)}
    for report, holder in named:
        if report in filers and holder in numbers and filers[report] != numbers[holder]:
            pairs |= {(filers[report], numbers[holder]), (numbers[holder], filers[report])}
    return pl.DataFrame(sorted(pairs), schema=_PAIR, orient="row")


def _offset(changes: pl.DataFrame, related: pl.DataFrame) -> pl.DataFrame:
    """Return the `book` and `security` of each change that the `other` book offsets.

    `changes` has each book's shares `before` and `after`, and `related` the pairs of affiliates.
    """
    change = pl.col("after") - pl.col("before")
    losses = changes.filter(change < 0).select("book", "security", "before", size=-change)
    gains = changes.filter(change > 0).select("book", "security", size=change)
    size, gain = pl.col("size"), pl.col("size_to")
    match = (size / gain).is_between(1 / _NEAR, _NEAR)
    leads = _largest(losses.filter(size >= _SUBSTANTIAL * pl.col("before")))
    leads = leads.join(_largest(gains), on="security", suffix="_to").filter(match)
    strangers = (
        leads.group_by(*_PAIR)
        .len()
        .filter(pl.col("len") >= _LEADS)
        .select(*_PAIR)
        .join(related, on=list(_PAIR), how="anti")
    )
    pairs = pl.concat([related.with_columns(related=True), strangers.with_columns(related=False)])
    gains = gains.filter(pl.col("book").is_in(pairs["book_to"].implode())).rename({"book": "book_to"})
    opposed = pairs.join(losses, on="book").join(gains, on=["book_to", "security"], suffix="_to")

    tallies = opposed.group_by(*_PAIR, "related").agg(
        pl.len(), matches=match.sum(), part=(size / pl.col("before")).filter(match).median()
    )
    tallies = tallies.filter(pl.col("matches") >= _MATCHING_SHARE * pl.col("len"))
    counts = (tallies[name].cast(pl.Int64).to_numpy() for name in ("matches", "len"))
    chance = pl.lit(pl.Series(bdtrc(next(counts) - 1, next(counts), _BY_CHANCE)))
    unlikely = (chance < _CHANCE_OF_STRANGERS) & (pl.col("part") >= _SUBSTANTIAL)
    shown = tallies.filter(unlikely | (pl.col("related") & (chance < _CHANCE_OF_AFFILIATES))).select(*_PAIR, "matches")
    exact = pl.col("related") & (size == gain) & (size >= _TELLING_COUNT) & (size % ROUND_LOT != 0)
    moved = opposed.join(shown, on=list(_PAIR), how="left").filter(pl.col("matches").is_not_null() | exact)
    # A change that is mostly the manager's own trading stays sure.
    sides = [
        moved.filter(2 * gain >= size).select("book", "security", "matches", other="book_to"),
        moved.filter(2 * size >= gain).select(pl.col("book_to").alias("book"), "security", "matches", other="book"),
    ]
    ranked = pl.concat(sides).sort("matches", "other", descending=[True, False], nulls_last=True)
    return ranked.unique(["book", "security"], keep="first").drop("matches")


def _largest(changes: pl.DataFrame) -> pl.DataFrame:
    most = changes.group_by("security").agg(most=pl.col("size").max())
    large = attach(changes, most, "security").filter(pl.col("size") >= _OF_THE_LARGEST * pl.col("most"))
    return large.filter(pl.col("size").rank("max", descending=True).over("security") <= _LARGEST)
