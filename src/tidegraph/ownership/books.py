"""One quarter's books, derived from that quarter's reports alone."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby
from math import prod

import polars as pl

from tidegraph.ids import stable_id
from tidegraph.ownership.amendments import Doubt, InForce, apply_amendments
from tidegraph.ownership.filings import Filing, as_filings
from tidegraph.ownership.findings import Finding
from tidegraph.ownership.parts import AMOUNTS, VALUES
from tidegraph.ownership.prices import agree_prices, decide_units, is_suspect

_CONFIDENCE_BY_ORIGIN = {"text_table": 0.9, "sponsor": 0.9, "table": 0.9}
UNIT_NAMES = {1: "dollars", 1000: "thousands"}


@dataclass(frozen=True)
class Book:
    number: int
    """Stands for the book in its quarter's frames."""
    holder: str
    asof: date
    filings: list[Filing]
    doubts: list[Doubt]
    units: list[int]
    positions: int
    value_usd: float | None
    suspects: list[str]
    resolved: str
    """What the tickers of its rows were taken for, if it names securities that way."""

    @property
    def kind(self) -> str:
        return self.holder.partition(":")[0]

    @property
    def accessions(self) -> list[str]:
        return [filing.report for filing in self.filings]

    @cached_property
    def confidence(self) -> float:
        source = min(_CONFIDENCE_BY_ORIGIN.get(filing.origin, 1.0) for filing in self.filings)
        return round(source * prod({doubt.code: doubt.factor for doubt in self.doubts}.values()), 3)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the book's `holds` edges would."""
        copies = [(filing.report, filing.source, filing.copy) for filing in self.filings]
        return stable_id(repr((copies, self.units, self.confidence, self.suspects, self.resolved))).hex


@dataclass(frozen=True)
class Quarter:
    period: date
    filings: list[Filing]
    books: list[Book]
    notices: dict[str, Filing]
    """By holder: those with no book, whose holdings others report."""
    positions: pl.DataFrame
    """`book`, `security`, the amounts, the values in dollars, and `suspect`."""
    prices: pl.DataFrame

    @cached_property
    def closing(self) -> dict[str, Book]:
        """Each holder's last book."""
        return {book.holder: book for book in self.books}

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(doubt.code, f"{doubt.filing.label}: {doubt.note}", doubt.filing.source, book.holder)
            for book in self.books
            for doubt in book.doubts
        ]


def derive_quarter(period: date, reports: pl.DataFrame, stored: pl.DataFrame, cusips: Mapping[str, str]) -> Quarter:
    """Return the books of `reports`, whose rows are in `stored`. `cusips` resolves rows that give only a ticker."""
    reports = reports.with_row_index("filing")
    filings = as_filings(reports)
    numbers = {filing.report: number for number, filing in enumerate(filings)}
    rows = _rows_of(reports, stored, cusips)

    shares = _shares_of_rivals(reports, rows)
    in_force = {
        key: apply_amendments(list(group), lambda filing: shares[numbers[filing.report]])
        for key, group in groupby(filings, lambda filing: (filing.holder, filing.asof))
    }
    filed = {key: chosen for key, chosen in in_force.items() if chosen.filings}
    used = pl.DataFrame(
        [(numbers[filing.report], book) for book, chosen in enumerate(filed.values()) for filing in chosen.filings],
        schema={"filing": pl.UInt32, "book": pl.UInt32},
        orient="row",
    )
    rows = rows.filter(pl.col("filing").is_in(used["filing"].implode()))
    units = decide_units(reports.join(used, on="filing"), rows)
    prices = agree_prices(rows, units)
    merged = used.join(reports, on="filing").filter(pl.col("book").is_duplicated() | pl.col("by_ticker"))["book"]
    positions = _positions(rows, units.join(used, on="filing"), prices, merged)

    unit_of = {row["filing"]: row for row in units.iter_rows(named=True)}
    totals = _totals(positions)
    resolved = stable_id(repr(sorted(cusips.items()))).hex
    books = []
    for number, ((holder, asof), chosen) in enumerate(filed.items()):
        decided = [unit_of[numbers[filing.report]] for filing in chosen.filings]
        count, value, suspects = totals.get(number, (0, 0.0, []))
        doubts = chosen.doubts + _unit_doubts(chosen, decided, suspects)
        tickers = resolved if any(filing.origin in ("sponsor", "table") for filing in chosen.filings) else ""
        unit = [row["unit"] for row in decided]
        books.append(Book(number, holder, asof, chosen.filings, doubts, unit, count, value, suspects, tickers))
    holders = {book.holder for book in books}
    notices = {holder: c.notice for (holder, _), c in in_force.items() if c.notice and holder not in holders}
    return Quarter(period, filings, books, notices, positions, prices)


def _rows_of(reports: pl.DataFrame, stored: pl.DataFrame, cusips: Mapping[str, str]) -> pl.DataFrame:
    """Return the rows of the copy that was chosen of each report, under its `filing` number."""
    copies = reports.select("filing", "by_ticker", "source", report=pl.col("copy").cast(pl.Categorical))
    rows = stored.join(copies, on=["source", "report"], maintain_order="left").drop("source", "report")
    if not cusips:
        return rows
    key = pl.col("security").cast(pl.String).replace(cusips).cast(pl.Categorical)
    return rows.with_columns(security=pl.when("by_ticker").then(key).otherwise("security"))


def _shares_of_rivals(reports: pl.DataFrame, rows: pl.DataFrame) -> dict[int, dict[str, float]]:
    """Return the positions of the filings that share their holder and date with another."""
    rivals = reports.filter(pl.col("has_table").sum().over("holder", "asof") > 1)["filing"]
    grouped = rows.filter(pl.col("filing").is_in(rivals.implode())).group_by("filing")
    lists = grouped.agg(pl.col("security").cast(pl.String), pl.sum_horizontal(AMOUNTS))
    return defaultdict(dict, {filing: dict(zip(keys, sums, strict=True)) for filing, keys, sums in lists.iter_rows()})


def _positions(rows: pl.DataFrame, units: pl.DataFrame, prices: pl.DataFrame, merged: pl.Series) -> pl.DataFrame:
    """Return the rows in dollars. Only the `merged` books can have a security twice, so only those are summed."""
    scaled = (
        rows.lazy()
        .join(units.lazy().select("filing", "book", "asof", "unit", "copied"), on="filing", maintain_order="left")
        .join(prices.lazy(), on=["asof", "security"], how="left", maintain_order="left")
        .with_columns(pl.col(VALUES) * pl.col("unit"))
        .select("book", "security", *AMOUNTS, *VALUES, suspect=is_suspect())
        .filter(pl.any_horizontal(pl.col(AMOUNTS + VALUES) != 0))
        .collect()
    )
    twice = pl.col("book").is_in(merged.implode())
    sums = [pl.when(~pl.col(name).has_nulls()).then(pl.col(name).sum().round(6)) for name in AMOUNTS + VALUES]
    summed = scaled.filter(twice).group_by("book", "security").agg(*sums, pl.col("suspect").any())
    return pl.concat([scaled.filter(~twice), summed])


def _totals(positions: pl.DataFrame) -> dict[int, tuple[int, float | None, list[str]]]:
    totals = (
        positions.select("book", value=pl.sum_horizontal(VALUES), unvalued=pl.col("share_value").is_null())
        .group_by("book")
        .agg(pl.len(), pl.col("value").sum().round(2), pl.col("unvalued").any())
    )
    suspects = dict(positions.filter("suspect").group_by("book").agg(pl.col("security").cast(pl.String).sort()).rows())
    return {
        book: (count, None if unvalued else value, suspects.get(book, []))
        for book, count, value, unvalued in totals.iter_rows()
    }


def _unit_doubts(chosen: InForce, units: list[dict[str, object]], suspects: list[str]) -> list[Doubt]:
    doubts = []
    for filing, decided in zip(chosen.filings, units, strict=True):
        if decided["unit"] != decided["unit_by_date"]:
            found, due = ("thousands", "dollars") if decided["unit"] == 1000 else ("dollars", "thousands")
            note = f"Values are in {found} although the form asks for {due}, to judge by {decided['evidence']}."
            doubts.append(Doubt("units_inferred", note, 0.95, filing))
        if decided["copied"]:
            note = "Share counts equal the values, so one was copied from the other. They are kept as filed."
            doubts.append(Doubt("shares_equal_value", note, 0.3, filing, "its share counts are copies of its values"))
    if suspects and not any(decided["copied"] for decided in units):
        listed = ", ".join(suspects[:5]) + (f" and {len(suspects) - 5:,} more" if len(suspects) > 5 else "")
        note = f"The shares and value of {listed} imply a price far from other filers'. They are kept as filed."
        doubts.append(Doubt("price_outlier", note, 1.0, chosen.filings[0]))
    return doubts
