"""What is kept in memory or stored ahead gives the results of the plain way, and is never that of another graph."""

import asyncio
import random
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import product
from uuid import UUID

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.make_market import FIRST_CIK, RING, write_late_amendment, write_market
from tests.queries.screens import made_up
from tidegraph.communities import peers
from tidegraph.graph.adjacency import Adjacency, rank
from tidegraph.queries import netting, prepared_peers, walked_quarters
from tidegraph.queries.prepared_peers import MANY_HOLDERS
from tidegraph.queries.query import Memo, Query
from tidegraph.queries.running import run
from tidegraph.queries.share_units import Splits
from tidegraph.queries.walked_quarters import WalkedQuarters
from tidegraph.schema.errors import Crashed, NotFound
from tidegraph.schema.queries import QueryRequest
from tidegraph.store import collections
from tidegraph.store.communities import peers as stored
from tidegraph.store.database import snapshot
from tidegraph.store.graph import walks
from tidegraph.store.ownership.positions import EdgeRow

SIZE = {"managers": MANY_HOLDERS, "rows_per_quarter": 3000, "ring": RING}


async def ask(pool, collection, links=walks.links, **fields):
    """Return a query's data, or its refusal, without the way through Temporal."""
    request = QueryRequest(collection=collection, **fields)
    async with snapshot(pool) as conn:
        try:
            return await run(Query(conn, request, 0, Memo(), asyncio.to_thread, links=links))
        except NotFound as error:
            return str(error)


@pytest.fixture(scope="module")
async def hard(service, tmp_path_factory):
    """A small market with funds, share classes, doubts, corporate actions and missing books."""
    await service.run("graphBuild", collection="hard", sources=made_up.write_market(tmp_path_factory.mktemp("hard")))
    return "hard"


@pytest.fixture
def in_memory(pool, monkeypatch):
    """`await in_memory(collection, **fields)` walks as a worker does, with every quarter counting as large."""
    monkeypatch.setattr(walked_quarters, "WIDE_HOP", 0)
    monkeypatch.setattr(walked_quarters, "FEWEST_EDGES", 1)
    quarters = WalkedQuarters()

    async def apart(function, *arguments):
        walk.reads += 1
        if walk.fails:
            raise Crashed("it ran out of memory")
        async with pool.acquire() as conn, conn.transaction():
            return await function(conn, *arguments)

    async def walk(collection, **fields):
        found = await ask(pool, collection, partial(quarters.links, apart), kind="neighborhood", **fields)
        await asyncio.gather(*filter(None, [quarters.reading]))
        return found

    walk.reads, walk.fails = 0, False
    return walk


async def test_a_walk_in_memory_is_the_walk_in_postgres(pool, hard, in_memory):
    rng, quarters = random.Random(86), made_up.QUARTERS[3:5]
    for period in quarters:
        await in_memory(hard, node="9006", period=period)
    for node in [*made_up.CUSIPS[::2], *map(str, made_up.MANAGERS[::2]), made_up.FUND, "Birch", "9013", "9020"] * 2:
        fields = {
            "node": node,
            "period": rng.choice(quarters),
            "hops": rng.choice([1, 2, 3]),
            "limit": rng.choice([None, 2, 5, 14]),
            "relations": rng.choice([None, None, ["sold", "adjusted"], ["holds", "issued"]]),
            "min_weight": rng.choice([None, None, 1, 900.5]),
        }
        assert await in_memory(hard, **fields) == await ask(pool, hard, kind="neighborhood", **fields), fields
    assert in_memory.reads == len(quarters)


async def test_a_quarter_in_memory_does_not_outlast_a_build_and_one_that_cannot_be_read_costs_no_walk(
    pool, load, collection, in_memory
):
    async def shares():
        return [edge.weight for edge in (await in_memory(collection, node="037833100", relations=["holds"])).edges]

    await load("holder,security,date,shares,value\nAda,037833100,2024-03-31,10,1700\n")
    assert [await shares(), await shares(), in_memory.reads] == [[10], [10], 1]
    await load("holder,security,date,shares,value\nBo,037833100,2024-03-31,20,3400\n")
    in_memory.fails = True
    assert [await shares(), await shares(), in_memory.reads] == [[20, 10], [20, 10], 2]


# Ids that differ in one half only, and that end in zeros.
IDS = [bytes([a]) + bytes(7) + bytes([b]) + bytes(7) for a, b in product(range(0, 256, 51), repeat=2)]
NODES = st.sampled_from(IDS[:9])
EDGES = st.tuples(NODES, NODES, st.integers(0, 1), st.integers(-1, 2), st.sampled_from([-np.inf, -5.0, 0.0, 7.5]))


@given(st.lists(EDGES, max_size=len(IDS)), st.sets(NODES), st.sets(NODES), st.integers(0, 1), st.integers(1, 12))
def test_arrays_rank_edges_as_a_sort_does(edges, frontier, behind, least, limit):
    rows = [(key, *edge) for key, edge in zip(reversed(IDS), edges, strict=False)]
    layout = {"names": ["edge", "src", "dst", "relation", "weight", "dollars"], "formats": ["V16"] * 3 + [">f8"] * 3}
    expected = [
        (dollars, weight, key, there)
        for key, src, dst, relation, weight, dollars in rows
        for here, there in ((src, dst), (dst, src))
        if here in frontier and there not in behind and relation == 1 and weight >= least
    ]
    found = Adjacency.of(np.array(rows, layout)).largest(list(frontier), list(behind), [1], least, limit)
    assert list(map(rank, found)) == sorted(map(rank, expected))[:limit] and set(found) <= set(expected)


@given(
    st.sampled_from(["bought", "sold"]),
    st.sampled_from([0.0, 0.12345, 3.0, 1e12]),
    st.fixed_dictionaries(
        {}, optional=dict.fromkeys(["valueUsd", "sharesBefore", "sharesAfter"], st.sampled_from([0, 7, 1234.5678]))
    ),
)
def test_one_trade_is_netted_as_several_are(relation, weight, attrs):
    edges = [EdgeRow(*[UUID(int=1)] * 3, relation, date(2024, 3, 31), weight, attrs)]
    assert netting.net(edges, Splits([])) == netting._summed(edges, Splits([]), None)


async def test_a_page_of_a_rotation_breaks_ties_as_the_whole_list_does(pool, load, collection):
    books = [
        f"{9000 + n},Holder {n},037833100,{day},{shares},{shares * 170}\n"
        for n in random.Random(86).sample(range(12), 12)
        for day, shares in (("2023-12-31", 1000), ("2024-03-31", 900 - n % 2 * 100))
    ]
    await load("holder_cik,holder,cusip,date,shares,value\n" + "".join(books))
    pages = [await ask(pool, collection, kind="rotation", node="037833100", limit=4, offset=n) for n in (0, 4, 8, 12)]
    assert [int(row.cik) - 9000 for page in pages for row in page.sellers] == [*range(1, 12, 2), *range(0, 12, 2)]


async def test_stored_weights_give_the_overlaps_that_postgres_works_out(pool, hard, monkeypatch):
    requests = [
        {"kind": "similar", "node": node, "period": period, **more}
        for node, period in product(["9001", "9005", "9006", "9013", made_up.FUND], made_up.QUARTERS[-2:])
        for more in ({}, {"limit": 2}, {"holders": ["9007", "9008", made_up.FUND]})
    ]
    requests += [{"kind": "coordination", "period": period} for period in made_up.QUARTERS[-2:]]
    plain = [await ask(pool, hard, **fields) for fields in requests]
    monkeypatch.setattr(prepared_peers, "MANY_HOLDERS", 1)
    await prepared_peers.prepare(pool, asyncio.to_thread, hard)
    async with pool.acquire() as conn:
        assert await stored.current_periods(conn, hard) == made_up.QUARTERS[-2:]
    for fields, expected in zip(requests, plain, strict=True):
        assert _rounded(await ask(pool, hard, **fields)) == _rounded(expected), fields


def _rounded(data):
    """A book's total depends, in its last bit, on the order in which cents were added."""
    if isinstance(data, float):
        return round(data, 12)
    if isinstance(data, list):
        return list(map(_rounded, data))
    return data if not hasattr(data, "model_fields_set") else {name: _rounded(value) for name, value in data}


@pytest.mark.slow
async def test_a_refresh_stores_what_peers_need_and_a_later_build_is_never_answered_from_it(
    service, pool, collection, tmp_path, monkeypatch
):
    computed = []
    for name in ("similar", "coordination"):
        plain = getattr(peers, name)
        monkeypatch.setattr(peers, name, lambda *given, plain=plain: computed.append(plain) or plain(*given))
    ring, other = str(FIRST_CIK), str(FIRST_CIK + RING)
    requests = [
        {"kind": "similar", "node": other},
        {"kind": "coordination"},
        {"kind": "coordination", "limit": 3},
        {"kind": "coordination", "node": ring, "limit": 2},
    ]

    async def answers(chosen):
        computed.clear()
        return [await ask(pool, collection, **fields) for fields in chosen], len(computed)

    await service.run("graphRefresh", collection=collection, sources=write_market(tmp_path, **SIZE))
    kept, count = await answers(requests)
    [group] = kept[1].groups
    assert count == 0 and {int(cik) - FIRST_CIK for cik in group.ciks} <= set(range(RING)) and kept[3].truncated
    others = [{"holders": [ring, other]}, {"period_start": "2023Q4"}, {"known_on": "2024-06-01"}]
    assert (await answers([{"kind": "coordination", **more} for more in others]))[1] == len(others)
    with monkeypatch.context() as patched:
        patched.setattr(stored.editions, "release", lambda: "a later release")
        assert await answers(requests) == (kept, len(requests))

    async with snapshot(pool) as conn:
        edition = await stored.editions.current(conn, collection)
        late = await prepared_peers._work_out(conn, asyncio.to_thread, collection, date(2023, 12, 31), edition)
    await service.run("graphBuild", collection=collection, sources=[write_late_amendment(tmp_path, **SIZE)])
    async with pool.acquire() as conn:
        await stored.publish(conn, collection, replace(late, period=date(2023, 9, 30)))
    assert (await answers(requests[:2]))[1] == 2
    count_rows = partial(pool.fetchval, "SELECT count(*) FROM peer_quarters WHERE collection = $1", collection)
    assert await count_rows() == 2
    await collections.drop(pool, collection)
    assert await count_rows() == 0
