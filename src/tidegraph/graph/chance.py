"""The null model of trading: how likely each holder is to buy, or to sell, each security if all act alone.

The log-odds are a holder's term plus a security's, fitted so that the expected counts are the observed ones: every
holder keeps its activity and every security its popularity. Positions already held and new ones are fitted apart, so
two holders are not suspect for trading the same stocks merely because they own them. For a held position, the
security's term comes from `herding`, which leaves out the trades that are being tested.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import erfcx, expit, logit

from tidegraph.graph.herding import Herding
from tidegraph.graph.network import Flags, Floats, Ints

# One or two shared trades are no pattern, however rare, and the approximation of the tail fails for so few.
MIN_SHARED_TRADES = 3
# The odds that a partner copies a given trade, under the alternative that matches are weighted for.
COPYING_ODDS = 0.5
# Made-up observations at the market's rate. They keep the terms of those with few positions from the extremes.
PRIOR, HELD_SECURITY_PRIOR = 0.5, 8.0
# Terms are multiples of this, so sums over all the securities that a holder lacks run over a few hundred values.
GRID = 1 / 64
# Both fits take Newton steps, which settle in a few rounds if none may overshoot: in log odds, and as a factor.
ROUNDS, _LONGEST_STEP, _LONGEST_TILT = 10, 3, 1.5

_TRADED = 2
_LEAST_CHANCE = 1e-9


@dataclass(frozen=True)
class Chances:
    """A trade is a column: a layer (one direction of one quarter) times `securities`, plus a security.

    A cell has the chance of trading a position that was held, plus `_TRADED` if the trade was made. The holders' terms,
    for new positions and for held ones, and `book_sizes` have a row for each layer. `trade_terms` are for new ones.
    """

    securities: int
    cells: sparse.csr_array
    opening_terms: Floats
    holding_terms: Floats
    trade_terms: Floats
    herding: Herding
    book_sizes: Ints
    shares_of_positions: Floats

    @classmethod
    def fit(cls, layers: Sequence[tuple[sparse.csr_array, sparse.csr_array]]) -> Self:
        """Fit each layer, given as boolean matrices of holders by securities: what was held, and what was traded."""
        cells, opening, holding, trades, beliefs = zip(*(_fit_layer(*layer) for layer in layers), strict=True)
        joined = sparse.hstack(cells, format="csr")
        joined.sum_duplicates()
        terms = np.array(opening), np.array(holding), np.concatenate(trades)
        sizes = np.array([held.sum(axis=1) for held, _ in layers])
        shares = np.concatenate([held.sum(axis=0) / max(held.sum(), 1) for held, _ in layers])
        return cls(cells[0].shape[1], joined, *terms, Herding(np.concatenate(beliefs)), sizes, shares)

    @cached_property
    def traded(self) -> sparse.csr_array:
        return self.cells >= _TRADED

    def at(self, holder: Ints, trade: Ints) -> tuple[Floats, Flags, Flags]:
        """Return the chance that each holder makes each trade, whether it did, and whether it held the security."""
        cell = self.cells[holder, trade] if len(holder) else np.zeros(0)
        made = cell >= _TRADED
        again = cell - _TRADED * made
        anew = expit(self.opening_terms[trade // self.securities, holder] + self.trade_terms[trade])
        return _bounded(np.where(again > 0, again, anew)), made, again > 0

    def log_p(self, trades: sparse.csr_array, holders: Ints) -> Floats:
        """Return the log of the chance that each holder would make so many of the trades in its row of `trades`."""
        test, trade = trades.tocoo().coords
        chance, made, held = self.at(holders[test], trade)
        return _log_tail(len(holders), test, chance, made, self._weights(holders[test], trade, chance, held))

    def log_p_without(self, trades: sparse.csr_array, holders: Ints, hidden: Flags) -> Floats:
        """As `log_p`, for a few holders. Each is judged without what the holders marked in its row of `hidden` did."""
        test, trade = trades.tocoo().coords
        columns, column = np.unique(trade, return_inverse=True)
        shape = len(holders), len(columns)
        chance, made, held = self.at(np.repeat(holders, len(columns)), np.tile(columns, len(holders)))
        chance, made, held = chance.reshape(shape), made.reshape(shape), held.reshape(shape)
        log_odds = self.holding_terms[columns // self.securities, holders[:, None]]
        chance = np.where(held, _bounded(self.herding.several_out(log_odds, columns, made, held, hidden)), chance)
        chance, made, held = chance[test, column], made[test, column], held[test, column]
        return _log_tail(len(holders), test, chance, made, self._weights(holders[test], trade, chance, held))

    def _weights(self, holder: Ints, trade: Ints, chance: Floats, held: Flags) -> Floats:
        """A match counts for more the less likely it was, the chance of owning the security at all included.

        Otherwise the many matches in stocks that everyone owns drown a few in stocks that hardly anyone does. Owning
        is still no evidence: a miss in such a stock counts for as much more.
        """
        owning = -np.expm1(-self.book_sizes[trade // self.securities, holder] * self.shares_of_positions[trade])
        return np.asarray(np.log1p(COPYING_ODDS / (chance * np.where(held, owning, 1))))


def _bounded(chance: Floats) -> Floats:
    return np.clip(chance, _LEAST_CHANCE, 1 - _LEAST_CHANCE)


def _fit_layer(
    held: sparse.csr_array, traded: sparse.csr_array
) -> tuple[sparse.csr_array, Floats, Floats, Floats, Floats]:
    """Return a layer's part of `cells`, of the three kinds of terms and of the belief about herding."""
    again = traded.multiply(held).astype(np.int8)
    owned = (held.astype(np.int8) + again).tocoo()
    opening, trades = _fit(traded.astype(np.int8) - again, owned.row, owned.col, among_held=False)
    holding, _ = _fit(again, owned.row, owned.col, among_held=True)
    herding = Herding.fit(holding, held, again)
    chance = _bounded(herding.one_out(holding, owned.row, owned.col, owned.data > 1))
    cells = sparse.csr_array((chance, owned.coords), held.shape) + traded.astype(np.int8) * _TRADED
    return cells, opening, holding, trades, herding.belief


def _log_tail(tests: int, test: Ints, chance: Floats, made: Flags, weight: Floats) -> Floats:
    """Return the log of the chance of so great a weight of matches in each test.

    The tail is a saddlepoint approximation, and is taken as 1 within two standard deviations.
    """
    count = np.bincount(test, made, tests)
    # Half a match less, since the sum is of a few discrete terms.
    score = np.bincount(test, weight * made, tests) * (1 - 0.5 / np.maximum(count, 1))
    excess = score - np.bincount(test, weight * chance, tests)
    spread = np.sqrt(np.bincount(test, weight**2 * chance * (1 - chance), tests))
    notable = (count >= MIN_SHARED_TRADES) & (excess > 2 * spread)
    kept = notable[test]
    test, chance, weight = test[kept], chance[kept], weight[kept]

    log_odds, tilt = logit(chance), np.ones(tests)
    for _ in range(ROUNDS):
        tilted = expit(log_odds + tilt[test] * weight)
        variance = np.bincount(test, weight**2 * tilted * (1 - tilted), tests) + 1e-12
        step = (score - np.bincount(test, weight * tilted, tests)) / variance
        tilt = np.clip(tilt + step, tilt / _LONGEST_TILT, tilt * _LONGEST_TILT)
    cumulant = np.bincount(test, np.logaddexp(0, log_odds + tilt[test] * weight) + np.log1p(-chance), tests)
    log_p = cumulant - tilt * score + np.log(erfcx(tilt * np.sqrt(variance / 2)) / 2)
    return np.where(notable, np.minimum(log_p, 0), 0)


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
        for side, prior in ((1, HELD_SECURITY_PRIOR if among_held else PRIOR), (0, PRIOR)):
            odds = np.exp(base + terms[0])[holder] * np.exp(terms[1])[security]
            expected = np.bincount(ends[side], odds / (1 + odds), shape[side])
            if not among_held:
                expected = np.maximum(_row_sums(base + terms[side], terms[1 - side]) - expected, 0)
            expected = expected + prior * expit(base + terms[side])
            trials = possible[side] + prior
            step = logit((observed[side] + prior * rate) / trials) - logit(np.clip(expected / trials, 1e-15, 1 - 1e-15))
            terms[side] = terms[side] + np.round(np.clip(step, -_LONGEST_STEP, _LONGEST_STEP) / GRID) * GRID
    return [base + terms[0], terms[1]]


def _row_sums(rows: Floats, columns: Floats) -> Floats:
    row_values, inverse = np.unique(rows, return_inverse=True)
    column_values, counts = np.unique(columns, return_counts=True)
    return np.asarray(expit(row_values[:, None] + column_values) @ counts)[inverse]
