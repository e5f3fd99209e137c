import pytest

from tidegraph.schema.periods import parse_period
from tidegraph.store import communities
from tidegraph.store.reports import node_facts


@pytest.fixture
def stored(pool):
    """`await stored(collection, basis, period)` gives each community under the set of its members' names."""

    async def read(collection, basis=None, period=None):
        partition = await communities.find_partition(pool, collection, basis, period and parse_period(period))
        found = await communities.list_communities(pool, partition)
        members = await communities.member_ids(pool, [community.community_id for community in found])
        nodes = await node_facts(pool, [node for ids in members.values() for node in ids])
        return {frozenset(nodes[node].name for node in members[c.community_id]): c for c in found}

    return read
