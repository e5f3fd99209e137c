"""Bringing one quarter's books and edges up to date."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

import polars as pl

from tidegraph.ids import stable_id
from tidegraph.ownership.books.gross_values import gross_values
from tidegraph.ownership.books.quarter import QuarterBooks
from tidegraph.ownership.corporate_actions.intervals import Action
from tidegraph.ownership.corporate_actions.splits import LISTED_WITHIN
from tidegraph.ownership.inference import TradeInputs
from tidegraph.ownership.publishing import hindsight
from tidegraph.ownership.publishing.catalog import Catalog
from tidegraph.ownership.publishing.fingerprints import Fingerprints, QuarterChanges, differing
from tidegraph.schema.periods import previous_quarter, quarter_start
from tidegraph.store.communities import stale
from tidegraph.store.database import Connection
from tidegraph.store.graph.segments import TRADES, EdgeLoader
from tidegraph.store.graph.writes import id_of
from tidegraph.store.ownership import books, derivations


@dataclass(frozen=True)
class QuarterPlan:
    """What a quarter is derived from, and a fingerprint of it that costs no reading of positions.

    The fingerprint leaves out the `hindsight.COLUMNS` of the issuers.
    """

    period: date
    inputs: TradeInputs
    fingerprint: str


def plan_quarters(catalog: Catalog, rotations: pl.DataFrame, periods: list[date]) -> list[QuarterPlan]:
    plans = []
    for period in periods:
        both = pl.col("period").is_in([previous_quarter(period), period])
        reports = _among(catalog.reports, both)
        listed = pl.col("date").is_between(
            quarter_start(previous_quarter(period)) - LISTED_WITHIN, period + LISTED_WITHIN
        )
        inputs = TradeInputs(
            reporters=catalog.reporters.join(reports, on="report", how="semi", maintain_order="left"),
            successors=catalog.successors,
            issuers=catalog.issuers.filter(both).drop("period").unique("security", maintain_order=True),
            splits=_among(catalog.splits, listed),
            actions=_among(catalog.actions, listed),
            rotations=_among(rotations, pl.col("period") == period),
            listed_changes=_among(catalog.official_list, pl.col("period") == period),
        )
        cusips = [sorted(catalog.directory.cusips[day].items()) for day in (previous_quarter(period), period)]
        frames = [
            reports,
            inputs.reporters,
            inputs.successors,
            inputs.issuers.drop(hindsight.COLUMNS),
            inputs.splits,
            inputs.actions,
            inputs.rotations,
            inputs.listed_changes,
        ]
        texts = (frame.write_csv() if frame.height else "" for frame in frames)
        plans.append(QuarterPlan(period, inputs, stable_id(repr(cusips), *texts).hex))
    return plans


def _among(rows: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
    """Most collections have none of most tables, and every build plans every quarter."""
    return rows.filter(test) if rows.height else rows


def with_file_names(catalog: Catalog, file_names: Mapping[str, str], plan: QuarterPlan) -> QuarterPlan:
    """A filing finds its rows by its file's name, which can change when the same content comes from elsewhere."""
    sources = catalog.reports.filter(period=plan.period)["source"].unique().sort()
    return replace(plan, fingerprint=stable_id(plan.fingerprint, repr([file_names[one] for one in sources])).hex)


async def with_earlier_splits(conn: Connection, collection: str, catalog: Catalog, plan: QuarterPlan) -> QuarterPlan:
    """Add the splits of the quarter before, which must be up to date, if it has books from before its end."""
    before = previous_quarter(plan.period)
    if not catalog.reports["asof"].is_between(quarter_start(before), before, "left").any():
        return plan
    stored = await derivations.state_entry(conn, collection, str(before), "splits") or {}
    splits = [Action(previous_quarter(before), before, key, "split", None, *stored[key]) for key in sorted(stored)]
    fingerprint = stable_id(plan.fingerprint, repr(splits)).hex
    return QuarterPlan(plan.period, replace(plan.inputs, earlier_splits=splits), fingerprint)


async def with_unproven(conn: Connection, collection: str, plan: QuarterPlan) -> QuarterPlan:
    """Add the positions that were in doubt at the end of the quarter before, which must be up to date."""
    stored = await derivations.state(conn, collection, unproven_part(previous_quarter(plan.period)))
    if not (unproven := [(holder, key, doubt) for holder, key, doubt in stored.get("positions", [])]):
        return plan
    fingerprint = stable_id(plan.fingerprint, repr(unproven)).hex
    return QuarterPlan(plan.period, replace(plan.inputs, unproven=unproven), fingerprint)


def unproven_part(period: date) -> str:
    """A part of its own, since every build reads it and a quarter's state is megabytes."""
    return f"unproven {period}"


async def write_edges(loader: EdgeLoader, period: date, changes: QuarterChanges, *, first: bool) -> int:
    """Replace the edges that changed, and return how many more there are. A quarter's `first` build deletes none."""
    collection, span = loader.collection, (quarter_start(period), period)
    added, lost = sum(map(len, changes.edges)), 0
    if not first:
        securities = [id_of(collection, f"security:{key}") for key in changes.securities]
        lost += await loader.delete(span, ["holds"], "src", [id_of(collection, holder) for holder in changes.holders])
        lost += await loader.delete(span, TRADES, "src", [id_of(collection, holder) for holder in changes.traders])
        lost += await loader.delete(span, TRADES, "dst", securities)
    chunks = chain.from_iterable(rows.chunks() for rows in changes.edges)
    await loader.add(chunks, added, "ownership", span, ["holds", *TRADES])
    return added - lost


async def write_books(
    conn: Connection,
    collection: str,
    quarter: QuarterBooks,
    changes: QuarterChanges,
    inputs: TradeInputs,
    old: dict[str, Fingerprints],
) -> dict[str, Fingerprints]:
    """Write the tables that lie beside the edges, mark what is stale, and return the fingerprints of the rows."""
    period = quarter.period
    rows = list(_book_rows(quarter, changes))
    fingerprints: Fingerprints = {}
    for row in rows:
        fingerprints[row.holder] = stable_id(fingerprints.get(row.holder, ""), repr(row)).hex
    changed = differing(old.get("books", {}), fingerprints)
    await books.replace_books(conn, collection, period, changed, [row for row in rows if row.holder in changed])

    named = dict(inputs.reporters.group_by("report").agg(pl.col("name").drop_nulls()).iter_rows())
    notices = [(holder, notice.report, named.get(notice.report, [])) for holder, notice in quarter.notices.items()]
    await books.replace_notices(conn, collection, period, notices)
    await books.replace_actions(conn, collection, period, changes.actions)

    prices: Fingerprints = defaultdict(str)
    for security, text in changes.review.prices.select("security", pl.format("{} {} ", "asof", "price")).iter_rows():
        prices[security] += text
    repriced = differing(old.get("prices", {}), prices)
    new = changes.review.prices.filter(pl.col("security").cast(pl.String).is_in(list(repriced)))
    await books.replace_prices(conn, collection, period, repriced, new.select("security", "asof", "price").rows())

    counted = [row for row in rows if row.in_totals]
    holding = {row.holder for row in counted if row.positions}
    trading = {row.holder for row in counted if row.compared_with} | set(inputs.rotations["holder"])
    if holding != old.get("holding", {}).keys() or holding & changes.holders:
        await stale.mark(conn, collection, "holdings", period)
    if trading != old.get("trading", {}).keys() or (trading and changes.securities) or trading & changes.traders:
        await stale.mark(conn, collection, "trades", period)
    members = {"holding": dict.fromkeys(sorted(holding), ""), "trading": dict.fromkeys(sorted(trading), "")}
    return {"books": fingerprints, "prices": prices, **members}


def _book_rows(quarter: QuarterBooks, changes: QuarterChanges) -> Iterator[books.BookRow]:
    compared = {later.number: earlier.asof for earlier, later in changes.comparisons.pairs}
    # Sources seldom say who manages a fund, so next to any manager's book a fund's may be the same shares again.
    managers = any(book.kind == "manager" for book in quarter.books)
    gross = gross_values(quarter)
    for book in quarter.books:
        closing = quarter.closing[book.holder] is book
        reason = changes.comparisons.reasons.get(book.holder) if closing else "it has a later book in the quarter"
        yield books.BookRow(
            holder=book.holder,
            asof=book.asof,
            closing=closing,
            in_totals=closing and (book.kind == "manager" or not managers),
            compared_with=compared.get(book.number),
            not_compared=reason,
            positions=book.positions,
            value_usd=book.value_usd,
            gross_usd=gross.get(book.number) if book.value_usd is not None else None,
            confidence=book.confidence,
            filed=max((filing.filed for filing in book.filings if filing.filed), default=None),
            accessions=book.accessions,
            notes=[doubt.note for doubt in book.doubts] + changes.notes.get(book.number, []),
            fingerprint=book.fingerprint,
        )
