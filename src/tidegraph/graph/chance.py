"""The null model of trading: how likely each holder is to buy, or to sell, each security if all act alone.

The log-odds are a holder's term plus a security's, fitted so that the expected counts are the observed ones: every
holder keeps its activity and every security its popularity. Positions already held and new ones are fitted apart, so
two holders are not suspect for trading the same stocks merely because they own them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from tidegraph.graph.network import Floats, Ints

ROUNDS = 12
# Made-up observations at the market's rate. Without them, a security with two holders would explain away both trades.
HOLDER_PRIOR, SECURITY_PRIOR = 0.5, 2.0
# Terms are multiples of this, so sums over all the securities that a holder lacks run over a few hundred values.
GRID = 1 / 64

HELD, TRADED = 1, 2


@dataclass(frozen=True)
class Chances:
    """One direction of one quarter. `cells` adds up HELD and TRADED; the terms have a row for unheld and for held."""

    cells: sparse.csr_array
    holder_terms: Floats
    security_terms: Floats

    def at(self, holder: Ints, security: Ints) -> tuple[Floats, Ints]:
        """Return the chance of each of these trades, and whether it was made."""
        cell = self.cells[holder, security].astype(np.int64) if len(holder) else holder
        held = cell & HELD
        chance = expit(self.holder_terms[held, holder] + self.security_terms[held, security])
        return np.clip(chance, 1e-9, 1 - 1e-9), cell // TRADED


def fit_chances(held: sparse.csr_array, traded: sparse.csr_array) -> Chances:
    """Fit the model to boolean matrices of holders by securities."""
    owned = held.tocoo()
    again = traded.multiply(held).astype(np.int8)
    opened = _fit(traded.astype(np.int8) - again, owned.row, owned.col, among_held=False)
    changed = _fit(again, owned.row, owned.col, among_held=True)
    cells = held.astype(np.int8) * HELD + traded.astype(np.int8) * TRADED
    cells.sort_indices()
    return Chances(cells, np.array([opened[0], changed[0]]), np.array([opened[1], changed[1]]))


def _fit(traded: sparse.csr_array, holder: Ints, security: Ints, among_held: bool) -> list[Floats]:
    """Fit the holders' and the securities' terms in turn, over the held cells or over all the others."""
    shape, ends = traded.shape, (holder, security)
    observed = [traded.sum(axis=1), traded.sum(axis=0)]
    possible = [np.bincount(ends[side], minlength=shape[side]) for side in (0, 1)]
    if not among_held:
        possible = [shape[1 - side] - possible[side] for side in (0, 1)]
    rate = np.clip(observed[0].sum() / max(possible[0].sum(), 1), 1e-9, 1 - 1e-9)
    base = np.round(logit(rate) / GRID) * GRID
    terms = [np.zeros(shape[0]), np.zeros(shape[1])]
    for _ in range(ROUNDS if observed[0].any() else 0):
        for side, prior in ((1, SECURITY_PRIOR), (0, HOLDER_PRIOR)):
            odds = np.exp(base + terms[0])[holder] * np.exp(terms[1])[security]
            expected = np.bincount(ends[side], odds / (1 + odds), shape[side])
            if not among_held:
                expected = np.maximum(_row_sums(base + terms[side], terms[1 - side]) - expected, 0)
            expected = expected + prior * expit(base + terms[side])
            trials = possible[side] + prior
            step = logit((observed[side] + prior * rate) / trials) - logit(np.clip(expected / trials, 1e-15, 1 - 1e-15))
            terms[side] = terms[side] + np.round(np.clip(step, -3, 3) / GRID) * GRID
    return [base + terms[0], terms[1]]


def _row_sums(rows: Floats, columns: Floats) -> Floats:
    row_values, inverse = np.unique(rows, return_inverse=True)
    column_values, counts = np.unique(columns, return_counts=True)
    return np.asarray(expit(row_values[:, None] + column_values) @ counts)[inverse]
