"""One quarter's books, derived from that quarter's reports alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby
from math import prod

import polars as pl

from tidegraph.ids import stable_id
from tidegraph.ownership.books.amendments import Doubt, InForce, apply_amendments
from tidegraph.ownership.books.filings import HoldingsFiling, as_filings
from tidegraph.ownership.books.mistyped_cusips import meant_cusips
from tidegraph.ownership.findings import BuildFinding
from tidegraph.ownership.identifiers import is_isin
from tidegraph.ownership.joins import attach
from tidegraph.ownership.parts import AMOUNTS, TOPICS, VALUES
from tidegraph.ownership.prices import Pricing, settle_prices
from tidegraph.ownership.units import THOUSANDTHS

_CONFIDENCE_BY_ORIGIN = {"text_table": 0.9, "sponsor": 0.9, "table": 0.9}
# Factors on confidence: a wrong unit is nearly always told rightly; copied share counts are nearly always wrong.
_UNIT_INFERRED, _COPIED_COUNTS = 0.95, 0.3
# The rows of these may name a security by its ticker or ISIN alone.
_WITHOUT_CUSIPS = ["sponsor", "table", "nport"]
UNIT_NAMES = {1: "dollars", 1000: "thousands", THOUSANDTHS: "thousandths"}
_OF_DOUBTED_ROWS = {
    "price_outlier": "The shares and value of {} imply a price far from other filers'. They are kept as filed.",
    "shares_value_swapped": "The shares and value of {} seem to be swapped. They are kept as filed.",
    "unreliable_book": "Many rows imply wrong prices, so the book sets no price, and {} are in doubt too.",
}

Stored = Mapping[str, pl.DataFrame]
"""The rows of one quarter, by source."""


@dataclass(frozen=True)
class Book:
    number: int
    """Stands for the book in its quarter's frames."""
    holder: str
    asof: date
    filings: list[HoldingsFiling]
    doubts: list[Doubt]
    units: list[float]
    positions: int
    value_usd: float | None
    doubted: dict[str, list[str]]
    """By doubt, the securities whose rows are in it."""
    resolved: str
    """What the tickers of its rows were taken for, if it names securities that way."""

    @property
    def kind(self) -> str:
        return self.holder.partition(":")[0]

    @property
    def name(self) -> str:
        return self.filings[-1].holder_name or self.holder.partition(":")[2]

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
        return stable_id(repr((copies, self.units, self.confidence, self.doubted, self.resolved))).hex


@dataclass(frozen=True)
class QuarterBooks:
    period: date
    filings: list[HoldingsFiling]
    books: list[Book]
    notices: dict[str, HoldingsFiling]
    """By holder: those with no book, whose holdings others report."""
    positions: pl.LazyFrame
    """`book`, `security`, the amounts, the values in dollars, and `doubt`. Most uses need only a little of it."""
    pricing: Pricing

    @property
    def prices(self) -> pl.DataFrame:
        return self.pricing.prices

    @cached_property
    def closing(self) -> dict[str, Book]:
        """Each holder's last book."""
        return {book.holder: book for book in self.books}

    def positions_of(self, books: Iterable[Book]) -> pl.DataFrame:
        numbers = pl.Series([book.number for book in books], dtype=pl.UInt32)
        chosen = self.positions if len(numbers) else self.positions.clear()
        return chosen.filter(pl.col("book").is_in(numbers.implode())).collect()

    @property
    def findings(self) -> list[BuildFinding]:
        doubted = [
            BuildFinding(doubt.code, f"{doubt.filing.label}: {doubt.note}", doubt.filing.source, book.holder)
            for book in self.books
            for doubt in book.doubts
        ]
        note = "All its holdings were withheld as confidential, so it gives no book."
        return doubted + [
            BuildFinding("holdings_withheld", f"{filing.label}: {note}", filing.source, filing.holder)
            for filing in self.filings
            if filing.is_withheld
        ]


def derive_quarter(
    period: date, reports: pl.DataFrame, stored: Stored, cusips: Mapping[str, str], pricing: Pricing | None = None
) -> QuarterBooks:
    """Return the books of `reports`, whose rows are in `stored`. `cusips` resolves rows that give only a ticker.

    Give the `pricing` of an earlier derivation from the same arguments, to save working it out again.
    """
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
    pricing = pricing or settle_prices(reports.join(used, on="filing"), rows)
    merged = used.join(reports, on="filing").filter(
        pl.col("book").is_duplicated() | pl.col("origin").is_in(_WITHOUT_CUSIPS)
    )["book"]
    positions = _positions(rows, used, pricing, merged)

    unit_of = {row["filing"]: row for row in pricing.units.iter_rows(named=True)}
    totals, mistyped = _totals(positions), _mistyped(positions, pricing.prices)
    resolved = stable_id(repr(sorted(cusips.items()))).hex
    books = []
    for number, ((holder, asof), chosen) in enumerate(filed.items()):
        decided = [unit_of[numbers[filing.report]] for filing in chosen.filings]
        count, value, doubted = totals.get(number, (0, 0.0, {}))
        doubts = chosen.doubts + _unit_doubts(chosen, decided, doubted)
        doubts += [Doubt("mistyped_cusip", note, 1.0, chosen.filings[0]) for note in mistyped.get(number, [])]
        tickers = resolved if any(filing.origin in _WITHOUT_CUSIPS for filing in chosen.filings) else ""
        unit = [row["unit"] for row in decided]
        books.append(Book(number, holder, asof, chosen.filings, doubts, unit, count, value, doubted, tickers))
    holders = {book.holder for book in books}
    notices = {holder: c.notice for (holder, _), c in in_force.items() if c.notice and holder not in holders}
    return QuarterBooks(period, filings, books, notices, positions, pricing)


def _rows_of(reports: pl.DataFrame, stored: Stored, cusips: Mapping[str, str]) -> pl.DataFrame:
    """Return the rows under their report's `filing` number, which is null in a copy that was not chosen."""
    copies = reports.select("filing", "by_ticker", "source", report=pl.col("copy").cast(pl.Categorical))
    frames = [
        attach(rows, copies.filter(pl.col("source") == source).drop("source"), "report")
        for source, rows in sorted(stored.items()) or [("", pl.DataFrame(schema=TOPICS["positions"]))]
    ]
    rows = pl.concat(frames).drop("report")
    if not cusips:
        return rows
    key = pl.col("security").cast(pl.String).replace(cusips).cast(pl.Categorical)
    isins = pl.Series([given for given in cusips if is_isin(given)], dtype=pl.Categorical)
    stands_for = pl.col("by_ticker") | pl.col("security").is_in(isins.implode())
    return rows.with_columns(security=pl.when(stands_for).then(key).otherwise("security"))


def _shares_of_rivals(reports: pl.DataFrame, rows: pl.DataFrame) -> dict[int, dict[str, float]]:
    """Return the positions of the filings that share their holder and date with another."""
    rivals = reports.filter(pl.col("has_table").sum().over("holder", "asof") > 1)["filing"]
    grouped = rows.filter(pl.col("filing").is_in(rivals.implode())).group_by("filing")
    lists = grouped.agg(pl.col("security").cast(pl.String), pl.sum_horizontal(AMOUNTS))
    return defaultdict(dict, {filing: dict(zip(keys, sums, strict=True)) for filing, keys, sums in lists.iter_rows()})


def _positions(rows: pl.DataFrame, used: pl.DataFrame, pricing: Pricing, merged: pl.Series) -> pl.LazyFrame:
    """Return the rows in dollars. Only the `merged` books can have a security twice, so only those are summed."""
    filings = used.join(pricing.units, on="filing").select(
        "filing", "book", "unit", twice=pl.col("book").is_in(merged.implode())
    )
    places = pl.repeat(None, rows.height, dtype=pl.UInt32, eager=True)
    places.scatter(pricing.doubts["row"], pl.int_range(pricing.doubts.height, dtype=pl.UInt32, eager=True))
    doubt = pricing.doubts["doubt"].gather(places)
    stated = pl.any_horizontal(pl.col(AMOUNTS + VALUES) != 0)
    scaled = (
        attach(rows, filings, "filing")
        .with_columns(doubt=doubt, once=stated & ~pl.col("twice"), twice=stated & pl.col("twice"))
        .lazy()
        .with_columns(pl.col(VALUES) * pl.col("unit"))
    )
    sums = [pl.when(~pl.col(name).has_nulls()).then(pl.col(name).sum().round(6)) for name in AMOUNTS + VALUES]
    summed = scaled.filter("twice").group_by("book", "security").agg(*sums, pl.col("doubt").min()).collect()
    return pl.concat([scaled.filter("once").select(summed.columns), summed.lazy()])


def _totals(positions: pl.LazyFrame) -> dict[int, tuple[int, float | None, dict[str, list[str]]]]:
    totals = (
        positions.select("book", value=pl.sum_horizontal(VALUES), unvalued=pl.col("share_value").is_null())
        .group_by("book")
        .agg(pl.len(), pl.col("value").sum().round(2), pl.col("unvalued").any())
        .collect()
    )
    rows = positions.drop_nulls("doubt").select("book", pl.col("doubt", "security").cast(pl.String))
    doubted: dict[int, dict[str, list[str]]] = defaultdict(dict)
    for book, doubt, keys in sorted(rows.group_by("book", "doubt").agg(pl.col("security").sort()).collect().rows()):
        doubted[book][doubt] = keys
    return {
        book: (count, None if unvalued else value, doubted.get(book, {}))
        for book, count, value, unvalued in totals.iter_rows()
    }


def _mistyped(positions: pl.LazyFrame, prices: pl.DataFrame) -> dict[int, list[str]]:
    notes, meant = defaultdict(list), meant_cusips(prices)
    keys = pl.Series(list(meant), dtype=pl.Categorical).implode()
    rows = positions.filter(pl.col("security").is_in(keys)).select("book", "security").collect().rows() if meant else []
    for book, key in sorted(rows):
        notes[book].append(f"{key} is no valid CUSIP. By its price it is {meant[key]}, but it is kept apart as filed.")
    return notes


def _unit_doubts(chosen: InForce, units: list[dict[str, object]], doubted: dict[str, list[str]]) -> list[Doubt]:
    doubts = []
    for filing, decided in zip(chosen.filings, units, strict=True):
        if decided["unit"] == THOUSANDTHS:
            note = f"Values are a thousand times too high, to judge by {decided['evidence']}, and were rescaled."
            doubts.append(Doubt("units_inferred", note, _UNIT_INFERRED, filing))
        elif decided["unit"] != decided["unit_by_date"]:
            found, due = ("thousands", "dollars") if decided["unit"] == 1000 else ("dollars", "thousands")
            note = f"Values are in {found} although the form asks for {due}, to judge by {decided['evidence']}."
            doubts.append(Doubt("units_inferred", note, _UNIT_INFERRED, filing))
        if decided["copied"]:
            note = "Share counts equal the values, so one was copied from the other. They are kept as filed."
            no_trades = "its share counts are copies of its values"
            doubts.append(Doubt("shares_equal_value", note, _COPIED_COUNTS, filing, no_trades))
    if not any(decided["copied"] for decided in units):
        for code, keys in doubted.items():
            doubts.append(Doubt(code, _OF_DOUBTED_ROWS[code].format(_first_few(keys)), 1.0, chosen.filings[0]))
    return doubts


def _first_few(keys: list[str]) -> str:
    return ", ".join(keys[:5]) + (f" and {len(keys) - 5:,} more" if len(keys) > 5 else "")
