"""Holders that made the same trades more often than chance explains.

For a pair, take the trades of the less active one as given, and ask how surprising it is that the other made so many
of them too. The likeliest pairs are then grown into rings, and a ring's pairs count as found.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from tidegraph.graph.chance import MIN_SHARED_TRADES, Chances
from tidegraph.graph.clustering import hierarchy
from tidegraph.graph.network import Flags, Ints, Network, groups
from tidegraph.graph.rings import rings
from tidegraph.graph.similarity import Positions, nearest
from tidegraph.schema.communities import Clustering

# Stricter than the usual 5%, since a result names firms.
FALSE_DISCOVERY_RATE = 0.01
# About this many pairs are tested: all of a small market's, else each holder's likeliest. The rest count as p = 1.
MAX_TESTED_PAIRS = 60_000
# A book follows its flows when it has this many positions, and this share moved by about the same proportion.
FLOW_POSITIONS, FLOW_SHARE, FLOW_TOLERANCE = 10, 0.6, 0.35
# However large the market, each holder is tested against enough others to find a ring by.
_FEWEST_PARTNERS = 10
# Bounds the memory of one block of tests.
BLOCK_TRADES = 2_000_000
# About the log of the smallest float, so that no p-value is given as 0.
_SMALLEST_LOG = -690.0


@dataclass(frozen=True)
class TestedPair:
    """The p and q values are the pair's own or its ring's, whichever has the smaller q."""

    first: int
    second: int
    p_value: float
    q_value: float
    expected: float
    shared: list[tuple[int, int, bool]]  # quarter, security and whether it was bought; least likely first


@dataclass(frozen=True)
class CoordinationResult:
    pairs: list[TestedPair]
    groups: list[Ints]
    significant: int
    compared: int
    following_flows: Ints


def find_coordination(quarters: Sequence[tuple[Positions, Positions]], among: Flags, top_k: int) -> CoordinationResult:
    """Test the holders in `among`, given each quarter's holdings and trades for the whole market."""
    layers, following = [], np.zeros(len(among), bool)
    for holdings, trades in quarters:
        held = _held_before(holdings, trades)
        by_flow = _flow_trades(trades, held.sum(axis=1))
        following[trades.holder[by_flow]] = True
        layers += [(held, _marks(trades, ~by_flow & (sign * trades.shares > 0))) for sign in (1, -1)]
    chances = Chances.fit(layers)
    active = np.flatnonzero(among & (np.diff(chances.traded.indptr) > 0))
    compared = len(active) * (len(active) - 1) // 2
    found = _significant(chances, active, compared) if compared else {}
    ranked = sorted(found, key=lambda pair: (found[pair][::-1], pair))
    ends = np.array(ranked, np.int64).reshape(-1, 2)
    links = Network.of(len(among), ends[:, 0], ends[:, 1], np.array([-found[pair][1] for pair in ranked]))
    pairs = [_described(chances, *pair, *found[pair]) for pair in ranked[:top_k]]
    return CoordinationResult(pairs, _groups(links), len(found), compared, np.flatnonzero(following & among))


def _significant(chances: Chances, active: Ints, compared: int) -> dict[tuple[int, int], tuple[float, float]]:
    """Return the logs of p and q for each pair that is found, the smaller holder first."""
    activity, pairs = np.diff(chances.traded.indptr), _most_alike(chances, active)
    pairs = np.take_along_axis(pairs, np.argsort(activity[pairs], axis=1, kind="stable"), axis=1)
    log_p = np.zeros(len(pairs))
    for block in groups(np.cumsum(activity[pairs[:, 0]]) // BLOCK_TRADES):
        log_p[block] = chances.log_p(chances.traded[pairs[block, 0]], pairs[block, 1])
    order = np.argsort(log_p, kind="stable")[: np.count_nonzero(log_p)]
    # Seeds come in turn from the least likely pairs and from the most alike.
    turns = np.concatenate([np.arange(len(order)), np.arange(len(pairs))])
    seeds = np.concatenate([pairs[order], pairs])[np.argsort(turns, kind="stable")]
    pairs, log_p = pairs[order], log_p[order]
    # Benjamini and Hochberg, over every pair, tested or not.
    log_q = np.minimum.accumulate((log_p + np.log(compared / np.arange(1, len(pairs) + 1)))[::-1])[::-1]
    found = {
        (int(pairs[n].min()), int(pairs[n].max())): (float(log_p[n]), float(log_q[n]))
        for n in np.flatnonzero(log_q <= np.log(FALSE_DISCOVERY_RATE))
    }
    for members, ring_p, ring_q in rings(chances, seeds, active, FALSE_DISCOVERY_RATE):
        trades = chances.traded[sorted(members)].astype(np.int32)
        shared = (trades @ trades.T).toarray()
        for (row, first), (column, second) in combinations(enumerate(sorted(members)), 2):
            if shared[row, column] >= MIN_SHARED_TRADES and ring_q < found.get((first, second), (0, 0))[1]:
                found[first, second] = ring_p, ring_q
    return found


def _most_alike(chances: Chances, active: Ints) -> Ints:
    """Return each holder's likeliest partners, as pairs, by the cosine of their trades with the rare weighted up."""
    cells = chances.traded[active].tocoo()
    popularity = np.bincount(cells.col)[cells.col] / (len(active) + 1)
    surprise = -np.log(popularity * chances.at(active[cells.row], cells.col)[0])
    partners = max(_FEWEST_PARTNERS, MAX_TESTED_PAIRS // len(active))
    src, dst, cosine = nearest(sparse.csr_array((surprise, cells.coords), cells.shape), partners)
    _, once = np.unique(np.minimum(src, dst) * len(active) + np.maximum(src, dst), return_index=True)
    once = once[np.argsort(-cosine[once], kind="stable")]
    return active[np.column_stack([src[once], dst[once]])]


def _described(chances: Chances, first: int, second: int, log_p: float, log_q: float) -> TestedPair:
    given, other = sorted((first, second), key=lambda holder: chances.traded[[holder]].nnz)
    trades = chances.traded[[given]].indices
    chance, made, _ = chances.at(np.full(len(trades), other), trades)
    places = (divmod(int(trades[n]), chances.securities) for n in np.argsort(chance, kind="stable") if made[n])
    shared = [(layer // 2, security, layer % 2 == 0) for layer, security in places]
    p_value, q_value = np.exp(np.maximum([log_p, log_q], _SMALLEST_LOG)).tolist()
    return TestedPair(first, second, p_value, q_value, float(chance.sum()), shared)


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
    scaled = np.flatnonzero((trades.shares_before > 0) & (trades.shares_before + trades.shares > 0))
    for holder, own in enumerate(groups(trades.holder[scaled])):
        if positions[holder] >= FLOW_POSITIONS and len(own) >= FLOW_SHARE * positions[holder]:
            growth = trades.shares[scaled[own]] / trades.shares_before[scaled[own]]
            usual = np.median(growth)
            alike = np.abs(growth - usual) <= FLOW_TOLERANCE * abs(usual)
            by_flow[scaled[own]] = alike & (alike.sum() >= FLOW_SHARE * positions[holder])
    return by_flow


def _groups(pairs: Network) -> list[Ints]:
    """Cluster the pairs, because on a large market chains of them join nearly everyone. Strongest group first."""
    if not len(pairs.weight):
        return []
    [labels] = hierarchy(pairs, Clustering(max_levels=1))
    found = [(nodes, 2 * part.weight.sum() / len(nodes)) for nodes, part in pairs.parts(labels, 1)]
    return [nodes for nodes, _ in sorted(found, key=lambda group: -group[1])]
