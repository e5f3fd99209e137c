import numpy as np
import pytest
from scipy import sparse

from scripts import bench_rings
from scripts.bench_rings import MARKETS, Ring
from scripts.make_market import simulated_quarter
from tests.communities.markets import positions
from tidegraph.graph import coordination
from tidegraph.graph.chance import Chances
from tidegraph.graph.coordination import find_coordination
from tidegraph.graph.similarity import nearest, similarity_network

RING = list(range(6))


def found_in(before, after, among=None):
    return find_coordination([positions(before, after)], np.ones(len(before), bool) if among is None else among, 50)


def independent(seed, managers=60, securities=300):
    """Four styles that own much the same, and securities that everyone tends to buy or to sell."""
    rng = np.random.default_rng(seed)
    shape = (managers, securities)
    own_style = np.arange(managers)[:, None] % 4 == np.arange(securities) // 30
    before = 1000.0 * (rng.random(shape) < np.where(own_style, 0.9, 0.03))
    growth = np.where(
        rng.random(shape) < rng.beta(1, 1, securities), rng.uniform(1.1, 2, shape), rng.uniform(0, 0.9, shape)
    )
    after = before * np.where(rng.random(shape) < rng.uniform(0.1, 0.8, (managers, 1)), growth, 1)
    return before, after + 500 * (rng.random(shape) < 2 / (10 + np.arange(securities)))


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_ring_of_six_is_found_with_its_trades(seed):
    before, after = independent(seed)
    after[:6, 280:292] += 700
    found = found_in(before, after)
    assert [group.tolist() for group in found.groups] == [RING]
    assert found.significant == len(found.pairs) == 15
    for pair in found.pairs:
        assert pair.p_value <= pair.q_value <= 0.01
        assert {(0, security, True) for security in range(280, 292)} <= set(pair.shared)
        assert pair.expected < len(pair.shared)


@pytest.mark.parametrize("seed", range(6))
def test_shared_styles_and_popular_trades_are_no_coordination(seed):
    assert found_in(*independent(seed)).significant == 0


@pytest.mark.parametrize(("market", "seed"), [("No herding", 0), ("Herding", 1), ("Herding", 3)])
def test_six_of_400_that_add_to_the_same_thinly_held_stocks_are_found(market, seed):
    found = bench_rings.found_in(seed, MARKETS[market], Ring(6, 25, "thinly held"))
    assert [group.tolist() for group in found.groups] == [RING]


def test_owning_the_same_thinly_held_stocks_is_no_coordination_even_where_their_holders_herd():
    assert bench_rings.found_in(0, MARKETS["Strong herding"], Ring(10, 40, together=False)).significant == 0


@pytest.mark.parametrize(("rates", "after_six_buyers"), [([0.3], 0.3), ([0.05, 0.05, 0.95], 0.95)])
def test_a_stocks_other_buyers_explain_a_purchase_only_as_far_as_the_market_herds(rates, after_six_buyers):
    rng = np.random.default_rng(0)
    held = rng.random((100, 3000)) < 0.1
    bought = held & (rng.random(held.shape) < rng.choice(rates, 3000))
    held[:, 0], bought[:, 0] = np.arange(100) < 10, np.arange(100) < 7

    def first_holders_chance():
        chances = Chances.fit([(sparse.csr_array(held), sparse.csr_array(bought))])
        return chances.at(np.array([0]), np.array([0]))[0][0]

    having_bought = first_holders_chance()
    assert having_bought == pytest.approx(after_six_buyers, abs=0.1)
    bought[0, 0] = False
    assert first_holders_chance() == pytest.approx(having_bought, abs=0.02)


def test_funds_that_buy_everything_because_money_came_in_are_discounted():
    before, after = independent(0)
    before[:3] = 1000 * (np.arange(300) % 2)
    # Too small a position is not topped up, so they agree on what they leave alone too.
    after[:3] = before[:3] * np.where(np.arange(300) < 220, [[1.05], [1.1], [1.2]], 1)
    found = found_in(before, after)
    assert found.significant == 0
    assert found.following_flows.tolist() == [0, 1, 2]


def test_a_watchlist_is_tested_against_the_whole_market():
    before, after = independent(1)
    after[:6, 280:292] += 700
    found = found_in(before, after, np.isin(np.arange(60), [0, 1, 2, 30]))
    assert found.compared == 6
    assert [group.tolist() for group in found.groups] == [[0, 1, 2]]


def test_screening_a_skewed_market_keeps_the_ring_and_finds_nothing_without_one(monkeypatch):
    monkeypatch.setattr(coordination, "MAX_TESTED_PAIRS", 2000)
    with_ring, without = (
        find_coordination([simulated_quarter(300, 30_000, 0, ring)], np.ones(300, bool), 50) for ring in (6, 0)
    )
    assert [group.tolist() for group in with_ring.groups] == [RING]
    assert without.significant == 0


@pytest.mark.parametrize("after", [np.zeros((3, 4)), np.eye(3, 4), np.ones((3, 4)), np.ones((1, 4))])
def test_tiny_markets_give_nothing(after):
    assert found_in(np.ones_like(after), after).pairs == []


def test_the_null_keeps_each_holders_activity_and_each_securitys_popularity():
    before, after = independent(2)
    chances = Chances.fit([(sparse.csr_array(before > 0), sparse.csr_array(after > before))])
    expected = chances.at(*np.indices(before.shape).reshape(2, -1))[0].reshape(before.shape)
    assert expected.sum(axis=1) == pytest.approx((after > before).sum(axis=1), abs=0.8)
    opened = (after > 0) & (before == 0)
    assert (expected * (before == 0)).sum(axis=0) == pytest.approx(opened.sum(axis=0), abs=0.3)


def test_nearest_is_exact():
    rng = np.random.default_rng(3)
    vectors = rng.normal(size=(200, 150)) * (rng.random((200, 150)) < 1 / np.arange(1, 151))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T - 2 * np.eye(200)
    src, dst, cosine = nearest(sparse.csr_array(vectors), 3)
    assert cosine == pytest.approx(cosines[src, dst], abs=1e-4)
    assert cosine == pytest.approx(np.sort(cosines, axis=1)[:, -3:].ravel(), abs=1e-4)


def test_similarity_goes_by_dollars_and_direction_not_by_share_counts():
    after = np.array([[1, 100, 0], [1000, 100_000, 0], [0, 1, 900.0]])
    holdings, _ = positions(after, after, prices=np.array([10_000, 1, 1]))
    links = similarity_network(holdings)
    assert (links.src[0], links.dst[0], links.weight[0]) == (0, 1, 1)
    _, opposite = positions(np.full((2, 2), 5.0), np.array([[6, 4], [4, 6.0]]))
    assert len(similarity_network(opposite).weight) == 0
