"""Which community of one partition carries on which community of another."""

from dataclasses import dataclass

import numpy as np

from tidegraph.graph.network import Ints


@dataclass(frozen=True)
class Descent:
    """Each maps a new community's label to old labels."""

    continues: dict[int, int]
    split_from: dict[int, int]
    merged_from: dict[int, list[int]]


def descent(old: Ints, new: Ints) -> Descent:
    """Compare two labellings of the same nodes, where -1 is none. Nodes missing from either side don't count.

    Communities are paired one to one, by Jaccard overlap, if they share at least half of the smaller. An unpaired new
    community split from the old one that gave it most of its members, and an unpaired old one merged likewise.
    """
    both = (old >= 0) & (new >= 0)
    width = int(new.max(initial=0)) + 1
    pairs, shared = np.unique(old[both] * width + new[both], return_counts=True)
    was, now = np.divmod(pairs, width)
    old_size, new_size = np.bincount(old[both])[was], np.bincount(new[both])[now]
    order = np.argsort(-shared / (old_size + new_size - shared), kind="stable")
    ranked = np.column_stack([was, now, 2 * shared >= old_size, 2 * shared >= new_size])[order].tolist()
    found, taken = Descent({}, {}, {}), set()
    for before, after, most_of_old, most_of_new in ranked:
        if (most_of_old or most_of_new) and before not in taken and after not in found.continues:
            found.continues[after] = before
            taken.add(before)
    for before, after, most_of_old, most_of_new in ranked:
        if most_of_new and after not in found.continues:
            found.split_from.setdefault(after, before)
        if most_of_old and before not in taken:
            found.merged_from.setdefault(after, []).append(before)
            taken.add(before)
    return found
