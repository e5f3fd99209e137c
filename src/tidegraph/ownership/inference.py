"""Comparing a quarter with the one before: who took over from whom, what is in doubt, and what the companies did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

import polars as pl

from tidegraph.ownership.books.comparisons import Comparisons, compare_books
from tidegraph.ownership.books.handovers import Handover, combine, find_handovers
from tidegraph.ownership.books.quarter import QuarterBooks
from tidegraph.ownership.corporate_actions.intervals import Action, Interval, intervals
from tidegraph.ownership.corporate_actions.stated import contradictions
from tidegraph.ownership.false_trades.included import Regrouped
from tidegraph.ownership.false_trades.review import (
    Doubts,
    Unproven,
    review_changes,
    review_included,
    review_split_transfers,
)
from tidegraph.ownership.trades import Terms, settle_terms


@dataclass(frozen=True)
class TradeInputs:
    """All that a quarter's trades depend on, beside its books and those of the quarter before."""

    reporters: pl.DataFrame
    successors: pl.DataFrame
    issuers: pl.DataFrame
    splits: pl.DataFrame
    actions: pl.DataFrame
    """Those that the user states."""
    rotations: pl.DataFrame
    listed_changes: pl.DataFrame
    """The quarter's rows of `Catalog.official_list`; none if the SEC's list for it is not loaded."""
    earlier_splits: Sequence[Action] = ()
    """Those of the quarter before, which a book dated inside that quarter may not yet have shown."""
    unproven: Sequence[Unproven] = ()
    """The positions that were in doubt at the end of the quarter before."""
    regrouped: Sequence[Regrouped] = ()
    filed_rows: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By report, those of the `regrouped` books alone. Both follow from the reports and the `reporters`."""


class Inferred(NamedTuple):
    before: QuarterBooks
    """As if each successor had already filed for those that it took over from."""
    handovers: list[Handover]
    comparisons: Comparisons
    review: Doubts
    terms: list[Terms]
    splits: list[Action]
    """Those between the two quarters' ends."""


def compare_quarters(before: QuarterBooks, now: QuarterBooks, inputs: TradeInputs) -> Inferred:
    handovers = find_handovers(before, now, inputs.reporters, inputs.successors)
    before = combine(before, handovers)
    comparisons = compare_books(before, now, inputs.reporters, handovers)
    pairs, heirs = comparisons.pairs, {one.predecessor: one.successor.holder for one in handovers}
    unproven = [(heirs.get(holder, holder), security, doubt) for holder, security, doubt in inputs.unproven]
    spans = intervals(before, now, pairs)
    review = review_changes(spans, before, now, pairs, inputs.issuers, inputs.reporters, unproven)
    terms, splits = _settle(review.intervals, (before.period, now.period), inputs)
    review, terms = review_split_transfers(review, terms, (before, now), pairs, inputs.reporters)
    review, terms = review_included(review, terms, pairs, inputs.regrouped, inputs.filed_rows)
    contradicted = [finding for span in review.intervals for finding in contradictions(span, inputs.actions)]
    review = replace(review, findings=review.findings + contradicted)
    return Inferred(before, handovers, comparisons, review, terms, splits)


def _settle(spans: list[Interval], ends: tuple[date, date], inputs: TradeInputs) -> tuple[list[Terms], list[Action]]:
    """Settle the interval between the quarters' `ends` first: its many holders show splits that one fund cannot."""
    statuses = inputs.listed_changes.select("security", pl.col("status").fill_null("listed"))
    issuers = inputs.issuers.join(statuses, on="security", how="left").with_columns(
        pl.col("security").cast(pl.Categorical)
    )
    terms = [
        settle_terms(one, issuers, inputs.splits, inputs.actions) for one in spans if (one.since, one.asof) == ends
    ]
    splits = terms[0].splits if terms else []
    for one in spans:
        if (one.since, one.asof) != ends:
            offered = [split for split in (*splits, *inputs.earlier_splits) if split.asof > one.since]
            terms.append(settle_terms(one, issuers, inputs.splits, inputs.actions, offered))
    return terms, splits
