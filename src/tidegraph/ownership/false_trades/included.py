"""Holdings that came or went with an included manager, when a filer began or ceased to report for it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from tidegraph.ownership.books.quarter import Book, QuarterBooks
from tidegraph.ownership.manager_cells import cited_managers

# A change this near to a manager's shares bears them out. One that is nearer to nothing says that they were there
# all along, as under another number. Any other is mostly the other managers' trading, and says nothing.
_NEAR, _FOR_EACH_AGAINST = 0.25, 2
# A number also comes and goes when its manager buys its only stock or sells it, unless the covers say otherwise.
_SEVERAL = 3

Names = Mapping[tuple[str, str], str]
"""By report and number, the included manager that the cover lists."""


@dataclass(frozen=True)
class Regrouped:
    """A filer's two books, whose rows cite different managers."""

    earlier: Book
    later: Book
    names: Names
    """Empty unless the covers name every number that the rows of both books use."""


def find_regrouped(before: QuarterBooks, now: QuarterBooks, named: pl.DataFrame) -> list[Regrouped]:
    """Pick the books whose rows as filed are worth reading. Those that were read without them are left out."""
    listed: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    included = named.filter(role="included").select("report", "number", "holder").drop_nulls()
    for report, number, manager in included.iter_rows():
        listed[report][report, str(number)] = manager
    found = []
    for holder, later in now.closing.items():
        earlier = before.closing.get(holder)
        if not earlier or any(filing.managers is None for filing in earlier.filings + later.filings):
            continue
        cited = [_cited(earlier), _cited(later)]
        names = {key: name for report in earlier.accessions + later.accessions for key, name in listed[report].items()}
        if any(key[1].isdigit() and key not in names for keys in cited for key in keys):
            names = {}
        then, since = ({names.get(key, key[1]) for key in keys} for keys in cited)
        if then != since:
            found.append(Regrouped(earlier, later, names))
    return found


def brought_or_taken(
    regrouped: Sequence[Regrouped], filed: Mapping[str, pl.DataFrame], trades: pl.DataFrame, splits: pl.DataFrame
) -> pl.DataFrame:
    """Return the `book`, `security` and `doubt` of the `trades` that a manager's coming or going mostly accounts for.

    `filed` has the rows in shares by report, and `splits` each security's ratio as `split`.
    """
    found = [trades.select("book", "security").clear().with_columns(doubt=pl.lit(""))]
    by_book = trades.select("book", "security", "traded").partition_by("book", as_dict=True)
    for one in regrouped:
        if (own := by_book.get((one.later.number,))) is None:
            continue
        old, new = (_rows(book, filed, one.names) for book in (one.earlier, one.later))
        old = old.join(splits, on="security", how="left").with_columns(pl.col("shares") * pl.col("split").fill_null(1))
        sides = [(new, old, one.earlier, 1, "manager_joined"), (old, new, one.later, -1, "manager_left")]
        for rows, others, other_book, sign, doubt in sides:
            # A manager that both covers list was there to trade, though it had no rows.
            listed = {name for (report, _), name in one.names.items() if report in other_book.accessions}
            absent = set(rows["manager"]) - set(others["manager"]) - listed
            if not one.names:
                absent |= _reassigned(rows, others)
            theirs = rows.filter(pl.col("manager").is_in(list(absent)))
            changes = own.with_columns(change=sign * pl.col("traded"))
            explained = _explained(theirs, changes, set(one.names.values()))
            found.append(explained.select("book", "security", doubt=pl.lit(doubt)))
    return pl.concat(found)


def _cited(book: Book) -> set[tuple[str, str]]:
    return {(filing.report, one) for filing in book.filings for one in (filing.managers or "").split()}


def _rows(book: Book, filed: Mapping[str, pl.DataFrame], names: Names) -> pl.DataFrame:
    """Return the `security` and `shares` of each `row`, once for each `manager` that it cites."""

    def named() -> Iterator[pl.DataFrame]:
        for report in book.accessions:
            own = {number: name for (key, number), name in names.items() if key == report}
            yield cited_managers(filed[report]).with_columns(pl.col("manager").replace(own))

    rows = pl.concat(filed[report] for report in book.accessions).with_row_index("row")
    rows = rows.join(pl.concat(named()).unique(), on=["report", "other_managers"])
    return rows.select("row", "manager", pl.col("security").cast(pl.Categorical), shares="amount")


def _reassigned(rows: pl.DataFrame, others: pl.DataFrame) -> set[str]:
    """Return the numbers most of whose rows in the other book stand, to the share, under other numbers in this one."""
    same = ["security", "shares"]
    moved = others.join(rows, on=same, how="semi").join(rows, on=[*same, "manager"], how="anti")
    counts = moved.group_by("manager").len("moved").join(others.group_by("manager").len(), on="manager")
    return set(counts.filter(2 * pl.col("moved") > pl.col("len"))["manager"])


def _explained(rows: pl.DataFrame, changes: pl.DataFrame, named: set[str]) -> pl.DataFrame:
    """Return the changes that are mostly the `rows` of those managers whom the changes bear out across the book."""
    change, shares = pl.col("change").fill_null(0), pl.col("shares")

    def summed(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.unique("row").group_by("security").agg(together=shares.sum())

    def near(count: pl.Expr) -> pl.Expr:
        return (change - count).abs() <= _NEAR * count

    held = rows.group_by("manager", "security").agg(shares.sum()).join(summed(rows), on="security")
    # Several managers may have come at once with the same stock.
    borne, against = near(shares) | near(pl.col("together")), change.is_between(-shares, shares / 2)
    votes = held.join(changes, on="security", how="left").group_by("manager")
    enough = pl.when(pl.col("manager").is_in(list(named))).then(1).otherwise(_SEVERAL)
    shown = votes.agg(borne=borne.sum(), against=against.sum()).filter(
        pl.col("borne") >= enough, pl.col("borne") >= _FOR_EACH_AGAINST * pl.col("against")
    )
    theirs = summed(rows.join(shown, on="manager", how="semi"))
    # A change that is mostly trading stays sure.
    return changes.join(theirs, on="security").filter(change > 0, 2 * pl.col("together") >= change)
