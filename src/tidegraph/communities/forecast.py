"""For a dry run, guess at the reports on communities that have not been found yet."""

import math

from tidegraph.schema.communities import Basis, Partition

# Communities of all levels for each member, at the default `max_cluster_size`.
COMMUNITIES_A_MEMBER = 0.23
# A model also lists things that have no name to spot: about one new one in this many tokens.
TOKENS_A_CONCEPT = 200
EVIDENCE_TOKENS: dict[Basis, int] = {"holdings": 1900, "trades": 1900, "entities": 800}


def expected_reports(stored: Partition | None, members: int, changed: int) -> int:
    """Return how many reports will be due once `changed` of `members` are new or different."""
    every = math.ceil(members * COMMUNITIES_A_MEMBER)
    if stored is None or not stored.communities:
        return every
    # A change rewrites one report at each level.
    return min(every, math.ceil(changed * COMMUNITIES_A_MEMBER) * stored.levels)
