"""Growing a pair of holders into a ring. Six holders that make the same ten trades can be beyond all doubt, though no
two of them would stand out among all the pairs.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import gammaln, logsumexp

from tidegraph.graph.chance import MIN_SHARED_TRADES, Chances
from tidegraph.graph.network import Floats, Ints

# The chance that a ring takes in a holder who has no part in it.
STRAY_MEMBER = 0.05
# Bounds on the work: pairs that are grown, holders tested at each step, and steps.
SEEDS, CANDIDATES, MAX_MEMBERS = 80, 30, 16
# A trade is the ring's when this share of its members made it.
QUORUM = 0.7
# Two or three holders share many trades by chance, which blurs the ring's, so its first members get in more easily.
ON_TRIAL = 5


def rings(chances: Chances, seeds: Ints, active: Ints, level: float) -> Iterator[tuple[list[int], float, float]]:
    """Yield each significant ring that grows from a row of `seeds`, with its log p before and after correction.

    The correction is Bonferroni's, over every set of holders of every size, since the search chose among them.
    """
    makers = chances.traded[active].T.tocsr().astype(np.int32)
    bar, covered, tried = math.log(STRAY_MEMBER / len(active)), dict[int, int](), 0
    for first, second in seeds.tolist():
        if first in covered and covered[first] == covered.get(second):
            continue
        if (tried := tried + 1) > SEEDS:
            return
        members = _pruned(chances, _grown(chances, makers, active, [first, second], bar), bar)
        if len(members) > 2:
            log_p = _chain_log_p(chances, sorted(members, key=lambda holder: (chances.traded[[holder]].nnz, holder)))
            corrected = log_p + math.log(MAX_MEMBERS * math.comb(len(active), len(members)))
            if corrected <= math.log(level):
                covered.update(dict.fromkeys(members, tried))
                yield members, log_p, corrected


def _common(chances: Chances, members: list[int]) -> sparse.csr_array:
    counts = sparse.csr_array(np.ones((1, len(members)), np.int32)) @ chances.traded[members]
    return counts >= math.ceil(QUORUM * len(members))


def _grown(chances: Chances, makers: sparse.csr_array, active: Ints, members: list[int], bar: float) -> list[int]:
    """Add, one at a time, the holder that is least likely to have made so many of the ring's trades."""
    while len(members) < MAX_MEMBERS:
        common = _common(chances, members)
        # Rare trades first, and a discount for activity, or the candidates would all be funds that trade everything.
        made = makers[common.indices]
        promise = np.log(len(active) / np.diff(made.indptr)) @ made / np.log(2 + np.diff(chances.traded.indptr)[active])
        promise[(made.sum(axis=0) < MIN_SHARED_TRADES) | np.isin(active, members)] = -1
        best = np.argsort(-promise, kind="stable")[:CANDIDATES]
        candidates = active[best[promise[best] >= 0]]
        log_p = _joining(chances, common, members, candidates)
        if log_p.min(initial=0) > (bar if len(members) >= ON_TRIAL else 0.5 * bar):
            break
        members = [*members, int(candidates[log_p.argmin()])]
    return members


def _pruned(chances: Chances, members: list[int], bar: float) -> list[int]:
    """Drop whoever would not be let in by all the others, as a seed that was there by chance would not."""
    while len(members) > 2:
        others = _of_each(chances, [[other for other in members if other != member] for member in members])
        log_p = chances.log_p_without(others, np.array(members), np.ones((len(members), len(members)), bool))
        if log_p.max() <= bar:
            break
        members = [member for place, member in enumerate(members) if place != log_p.argmax()]
    return members


def _chain_log_p(chances: Chances, members: list[int]) -> float:
    """Test each member against those before it. Under the null these are independent, so Fisher's method joins them.

    This is the test of whether there is a ring at all, so what the earlier members did counts as a sign of herding.
    """
    before = _of_each(chances, [members[:count] for count in range(1, len(members))])
    total = -chances.log_p_without(before, np.array(members[1:]), np.tri(len(members) - 1, dtype=bool).T).sum()
    powers = np.arange(len(members) - 1)
    return float(logsumexp(powers * np.log(total) - gammaln(powers + 1)) - total) if total else 0.0


def _joining(chances: Chances, common: sparse.csr_array, members: list[int], candidates: Ints) -> Floats:
    """Test each candidate on the ring's trades. If it is a ring, what its members did is no sign of herding."""
    holders = np.concatenate([members, candidates])
    is_member = np.arange(len(holders)) < len(members)
    trades = sparse.csr_array(~is_member[:, None]) @ common
    return chances.log_p_without(trades, holders, is_member | np.eye(len(holders), dtype=bool))[len(members) :]


def _of_each(chances: Chances, groups: list[list[int]]) -> sparse.csr_array:
    return sparse.vstack([_common(chances, group) for group in groups], format="csr")
