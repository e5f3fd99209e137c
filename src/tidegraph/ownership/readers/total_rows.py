"""Totals and subtotals among the rows of a table of holdings. A company may be called Total, so figures decide."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidegraph.ownership.readers.columns import Columns

_WORD = r"((grand|sub)[- ]?)?(totals?|totaal|totale|sum|summe|gesamt\w*|zwischensumme|ergebnis)"
_MENTIONS_TOTAL = rf"(?i)^\W*{_WORD}\b|\b{_WORD}\W*$"
_ONLY_A_TOTAL = r"(?i)\b(grand[- ]?total|sub[- ]?total|totals\b|total\s*:|total (for|of)\b)"
_THE_WORD_ALONE = r"(?i)^\W*total\W*$"
_IDENTIFIERS = ("security", "cusip", "isin", "ticker")
# A total closes the rows since one of the last few totals or books, or opens those up to one of the next.
_GROUPS_TRIED = 200


def total_rows(columns: Columns) -> pl.Series:
    """Return which rows add up others. Raises `Unreadable` for one that may as well be a security."""
    cells = pl.DataFrame({field: columns.words(field) for field in (*_IDENTIFIERS, "name", "holder", "cik", "date")})

    def says(pattern: str, fields: Sequence[str]) -> pl.Expr:
        return pl.any_horizontal(pl.col(fields).str.contains(pattern).fill_null(False))

    naming = [*_IDENTIFIERS, "name"]
    labelled = says(_MENTIONS_TOTAL, naming)
    identified = pl.any_horizontal(~pl.col(_IDENTIFIERS).str.contains(_MENTIONS_TOTAL).fill_null(True))
    blank = pl.all_horizontal(pl.col(naming).is_null())
    marks = cells.select(
        possible=blank | (labelled & ~identified),
        certain=(blank & says(_MENTIONS_TOTAL, cells.columns)) | (says(_ONLY_A_TOTAL, naming) & ~identified),
        labelled=labelled,
        unclear=says(_THE_WORD_ALONE, naming),
        opens=pl.any_horizontal(pl.col("holder", "cik", "date").ne_missing(pl.col("holder", "cik", "date").shift())),
    )
    if not marks["possible"].any():
        return marks["possible"]
    figures = pl.DataFrame({field: columns.numbers(field) for field in ("shares", "value")})
    totals = (
        (marks["certain"] | (marks["possible"] & marks["labelled"] & figures["shares"].is_null())).to_numpy().copy()
    )
    # SUM is a ticker too, and round share counts add up by chance.
    is_ticker = cells.select(says("^SUM$", naming)).to_series() & figures["value"].is_null()
    stated = figures.to_numpy()
    sums = _running_sums(stated, marks["possible"].to_numpy())
    edges = np.flatnonzero((marks["opens"] | marks["possible"]).to_numpy())
    all_valued = not figures["value"].filter(~marks["possible"]).has_nulls()
    held = np.zeros((0, 3))
    for at in (marks["possible"] & ~is_ticker & ~pl.Series(totals)).arg_true():
        place = int(np.searchsorted(edges, at))
        ends = np.r_[0, edges[max(place - _GROUPS_TRIED, 0) : place + _GROUPS_TRIED], len(totals)]
        # Rows above that looked like totals and were none count too.
        kept = np.array([held[held[:, 0] >= end, 1:].sum(axis=0) for end in ends]) if len(held) else 0
        between = (sums[at] - sums[ends]) * np.where(ends < at, 1, -1)[:, None] + kept
        slack = np.c_[np.full(len(ends), 0.01), np.minimum(np.abs(ends - at) / 2, abs(stated[at, 1]) / 1000) + 0.01]
        given = ~np.isnan(stated[at]) & [True, all_valued]
        agrees = (np.abs(between - stated[at]) <= slack)[:, given].all(axis=1) & between.any(axis=1)
        totals[at] = given.any() and agrees.any()
        if not totals[at] and len(held) < _GROUPS_TRIED:
            held = np.vstack([held, [at, *np.nan_to_num(stated[at])]])
    found = pl.Series(totals)
    label = next(columns.text(field) for field in naming if field in columns)
    advice = "is not the sum of the rows beside it; remove the row or, if it is a security, give its CUSIP or ticker"
    columns.refuse(marks["possible"] & marks["unclear"] & ~found, label, advice)
    return found


def _running_sums(figures: NDArray[np.float64], left_out: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the sums of the rows above each row, and of all."""
    counted = np.where(left_out[:, None], 0, np.nan_to_num(figures))
    return np.vstack([np.zeros(figures.shape[1]), counted.cumsum(axis=0)])
