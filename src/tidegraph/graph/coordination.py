"""Pairs of holders that made the same trades more often than chance explains.

For a pair, take the trades of the less active one as given, and ask how surprising it is that the other made so many
of them too, under `chance`'s null. A match counts for more the less likely it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import erfcx, expit, logit

from tidegraph.graph.chance import TRADED, Chances, fit_chances
from tidegraph.graph.clustering import hierarchy
from tidegraph.graph.network import Flags, Floats, Ints, Network, groups
from tidegraph.graph.similarity import Positions, nearest
from tidegraph.schema.communities import Clustering

FALSE_DISCOVERY_RATE = 0.01
MIN_SHARED_TRADES = 3
# Up to this many pairs are all tested. Beyond it each holder's likeliest partners are, and the rest count as p = 1.
MAX_TESTED_PAIRS = 150_000
# The odds that a partner copies a given trade, under the alternative that matches are weighted for.
COPYING_ODDS = 0.5
# A book follows its flows when it has this many positions, and this share moved by about the same proportion.
FLOW_POSITIONS, FLOW_SHARE, FLOW_TOLERANCE = 10, 0.6, 0.35
BLOCK_TRADES = 2_000_000


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    p_value: float
    q_value: float
    expected: float
    shared: list[tuple[int, int, bool]]  # quarter, security and whether it was bought; least likely first


@dataclass(frozen=True)
class Coordination:
    pairs: list[Pair]
    groups: list[Ints]
    significant: int
    compared: int
    following_flows: Ints


@dataclass(frozen=True)
class _Matches:
    """For each trade of a pair's first holder, the chance that the second made it, and whether it did."""

    pair: Ints
    layer: Ints
    security: Ints
    chance: Floats
    made: Ints


def find_coordination(quarters: Sequence[tuple[Positions, Positions]], among: Flags, top_k: int) -> Coordination:
    """Test the pairs of holders in `among`, given each quarter's holdings and trades for the whole market."""
    layers, following = [], np.zeros(len(among), bool)
    for holdings, trades in quarters:
        held = _held_before(holdings, trades)
        by_flow = _flow_trades(trades, held.sum(axis=1))
        following[trades.holder[by_flow]] = True
        layers += [fit_chances(held, _marks(trades, ~by_flow & (sign * trades.shares > 0))) for sign in (1, -1)]
    traded = [layer.cells >= TRADED for layer in layers]
    activity = np.sum([marks.sum(axis=1) for marks in traded], axis=0)
    active = np.flatnonzero(among & (activity > 0))
    compared = len(active) * (len(active) - 1) // 2
    first, second = _candidates(layers, traded, active)
    swap = activity[first] > activity[second]
    first, second = np.where(swap, second, first), np.where(swap, first, second)

    log_p = np.zeros(len(first))
    for block in groups(np.cumsum(activity[first]) // BLOCK_TRADES):
        log_p[block] = _log_p_values(_matches(layers, traded, first[block], second[block]), len(block))
    order = np.argsort(log_p, kind="stable")
    first, second, p = first[order], second[order], np.exp(np.maximum(log_p[order], -690))
    # Benjamini and Hochberg, over every pair, tested or not.
    q = np.minimum.accumulate((p * compared / np.arange(1, len(p) + 1))[::-1])[::-1]
    found = int((q <= FALSE_DISCOVERY_RATE).sum())

    shown = min(found, top_k)
    matches, pairs = _matches(layers, traded, first[:shown], second[:shown]), []
    for n, own in enumerate(groups(matches.pair, shown)):
        made = own[matches.made[own] > 0]
        made = made[np.argsort(matches.chance[made], kind="stable")]
        shared = [(int(matches.layer[m]) // 2, int(matches.security[m]), not matches.layer[m] % 2) for m in made]
        expected = float(matches.chance[own].sum())
        pairs.append(Pair(int(first[n]), int(second[n]), float(p[n]), float(q[n]), expected, shared))
    rings = _groups(Network.of(len(among), first[:found], second[:found], -np.log(p[:found])))
    return Coordination(pairs, rings, found, compared, np.flatnonzero(following & among))


def _marks(positions: Positions, chosen: Flags) -> sparse.csr_array:
    cells = positions.holder[chosen], positions.security[chosen]
    return sparse.csr_array((np.ones(len(cells[0]), bool), cells), positions.shape)


def _held_before(holdings: Positions, trades: Positions) -> sparse.csr_array:
    """What each holder that traded had at the start: what it has now, less what it opened, plus what it closed."""
    active = np.bincount(trades.holder, minlength=trades.shape[0]) > 0
    now = _marks(holdings, active[holdings.holder] & (holdings.shares > 0))
    return (now > _marks(trades, trades.shares_before == 0)) + _marks(trades, trades.shares_before > 0)


def _flow_trades(trades: Positions, positions: Ints) -> Flags:
    """Mark the trades that only scale a book up or down, as when money comes in or goes out."""
    by_flow = np.zeros(len(trades.holder), bool)
    scaled = np.flatnonzero(trades.shares_before > 0)
    for holder, own in enumerate(groups(trades.holder[scaled])):
        if positions[holder] >= FLOW_POSITIONS and len(own) >= FLOW_SHARE * positions[holder]:
            growth = trades.shares[scaled[own]] / trades.shares_before[scaled[own]]
            usual = np.median(growth)
            alike = np.abs(growth - usual) <= FLOW_TOLERANCE * abs(usual)
            by_flow[scaled[own]] = alike & (alike.sum() >= FLOW_SHARE * positions[holder])
    return by_flow


def _candidates(layers: list[Chances], traded: list[sparse.csr_array], active: Ints) -> tuple[Ints, Ints]:
    if len(active) ** 2 <= 2 * MAX_TESTED_PAIRS:
        first, second = np.triu_indices(len(active), 1)
        return active[first], active[second]
    surprises = []
    for layer, marks in zip(layers, traded, strict=True):
        cells = marks[active].tocoo()
        surprises.append(
            sparse.csr_array((-np.log(layer.at(active[cells.row], cells.col)[0]), cells.coords), cells.shape)
        )
    src, dst, _ = nearest(sparse.hstack(surprises, format="csr"), max(10, MAX_TESTED_PAIRS // len(active)))
    first, second = np.divmod(np.unique(np.minimum(src, dst) * len(active) + np.maximum(src, dst)), len(active))
    return active[first], active[second]


def _matches(layers: list[Chances], traded: list[sparse.csr_array], first: Ints, second: Ints) -> _Matches:
    parts = []
    for number, (layer, marks) in enumerate(zip(layers, traded, strict=True)):
        cells = marks[first].tocoo()
        parts.append((cells.row, np.full(cells.nnz, number), cells.col, *layer.at(second[cells.row], cells.col)))
    return _Matches(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _log_p_values(matches: _Matches, pairs: int) -> Floats:
    """Return the log of the chance of so high a weighted count of matches, by a saddlepoint approximation."""
    pair, chance = matches.pair, matches.chance
    weight = np.log1p(COPYING_ODDS / chance)
    count = np.bincount(pair, matches.made, pairs)
    # Half a match less, since the sum is of a few discrete terms.
    score = np.bincount(pair, weight * matches.made, pairs) * (1 - 0.5 / np.maximum(count, 1))
    excess = score - np.bincount(pair, weight * chance, pairs)
    spread = np.sqrt(np.bincount(pair, weight**2 * chance * (1 - chance), pairs))
    notable = (count >= MIN_SHARED_TRADES) & (excess > 2 * spread)
    pair, chance, weight = (column[notable[pair]] for column in (pair, chance, weight))

    log_odds, tilt, variance = logit(chance), np.ones(pairs), np.ones(pairs)
    for _ in range(12):
        tilted = expit(log_odds + tilt[pair] * weight)
        variance = np.bincount(pair, weight**2 * tilted * (1 - tilted), pairs) + 1e-12
        step = (score - np.bincount(pair, weight * tilted, pairs)) / variance
        tilt = np.clip(tilt + step, tilt / 1.5, tilt * 1.5)
    cumulant = np.bincount(pair, np.logaddexp(0, log_odds + tilt[pair] * weight) + np.log1p(-chance), pairs)
    log_p = cumulant - tilt * score + np.log(erfcx(tilt * np.sqrt(variance / 2)) / 2)
    return np.where(notable, np.minimum(log_p, 0), 0)


def _groups(pairs: Network) -> list[Ints]:
    """Cluster the pairs, because on a large market chains of them join nearly everyone. Strongest group first."""
    if not len(pairs.weight):
        return []
    [labels] = hierarchy(pairs, Clustering(max_levels=1))
    found = [(nodes, 2 * part.weight.sum() / len(nodes)) for nodes, part in pairs.parts(labels, 1)]
    return [nodes for nodes, _ in sorted(found, key=lambda group: -group[1])]
