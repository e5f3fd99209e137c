"""Simulated quarters as the algorithms take them."""

from itertools import islice

import numpy as np

from scripts.make_market import simulate
from tidegraph.graph.similarity import Positions


def positions(before, after, prices=1.0):
    """Return the holdings and trades of a quarter, from two tables of shares with a row for each holder."""

    def nonzero(shares):
        holder, security = np.nonzero(shares)
        values = np.abs(shares * prices)[holder, security]
        return Positions(
            shares.shape, holder, security, shares[holder, security], values, before[holder, security], holder
        )

    return nonzero(after), nonzero(after - before)


def books(managers, rows, seed, ring=0):
    """Return two quarters of the generated market as tables of shares, adjusted for splits."""
    first, second = islice(simulate(managers, rows, seed, ring), 2)
    before, after = np.zeros((2, managers, len(first.prices)))
    before[first.manager, first.security] = first.shares * second.splits[first.security]
    after[second.manager, second.security] = second.shares
    return before, after
