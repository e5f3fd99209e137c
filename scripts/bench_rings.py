"""Count the planted rings that `coordination` finds, and its false alarms, and print Markdown tables.

    python -m scripts.bench_rings power --seeds 10
    python -m scripts.bench_rings alarms --seeds 50

The markets are arrays of one quarter, so no service is needed.
"""

import argparse
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import sparse
from scipy.special import expit

from scripts.make_market import STYLES, as_positions
from tidegraph.graph.coordination import CoordinationResult, find_coordination
from tidegraph.graph.similarity import Positions

SECURITIES, MEDIAN_BOOK, MOST_HELD = 3000, 80, 200
# Holders of a ring's thinly held stock who are not in the ring.
OUTSIDERS = 4
# Shares of the managers, of a book's positions, and of a book's sales.
WITH_FLOWS, OPENED, CLOSED = 0.1, 0.1, 0.2

Stocks = Literal["thinly held", "widely held", "new"]


@dataclass(frozen=True)
class Herding:
    """What makes managers trade alike with no ring.

    `market` and `style` are standard deviations of a stock's log odds of being bought and not sold: for everyone, and
    for each style. `events` is the share of stocks that nine holders in ten trade the same way.
    """

    market: float = 0
    events: float = 0
    style: float = 0


MARKETS = {
    "No herding": Herding(),
    "Herding": Herding(0.7, 0.02),
    "Strong herding": Herding(2, 0.1),
    "Herding, also by style": Herding(0.7, 0.02, 0.5),
}


@dataclass(frozen=True)
class Ring:
    """The first `size` managers, who all buy the same stocks. If not `together`, each trades them as it would alone."""

    size: int = 6
    trades: int = 25
    stocks: Stocks = "thinly held"
    together: bool = True


def quarter(seed: int, herding: Herding, ring: Ring, managers: int = 400) -> tuple[Positions, Positions]:
    """Return the holdings and trades of a market with skewed books, styles, flows and herding."""
    rng, shape = np.random.default_rng(seed), (managers, SECURITIES)
    style = np.arange(managers) % STYLES
    favoured = rng.integers(STYLES, size=SECURITIES) == style[:, None]
    taste = (np.arange(SECURITIES) + 30.0) ** -1.1 * np.where(favoured, 10, 1)
    appetite = taste / taste.sum(axis=1, keepdims=True) * rng.lognormal(np.log(MEDIAN_BOOK), 1, (managers, 1))
    held = rng.random(shape) < -np.expm1(-appetite)
    among = np.arange(MOST_HELD) if ring.stocks == "widely held" else np.arange(SECURITIES // 2, SECURITIES)
    picks = rng.choice(among, ring.trades, replace=False)
    if ring.stocks == "thinly held":
        waits = rng.exponential(1 / appetite[ring.size :, picks])
        held[ring.size :, picks] = waits <= np.sort(waits, axis=0)[OUTSIDERS - 1]
    held[: ring.size, picks] = ring.stocks != "new"

    news = rng.normal(0, herding.market, SECURITIES) + rng.normal(0, herding.style, (STYLES, SECURITIES))[style]
    buys = rng.random(shape) < expit(news + rng.normal(0, 0.5, (managers, 1)))
    trades = rng.random(shape) < rng.uniform(0.2, 0.9, (managers, 1))
    swept = (rng.random(SECURITIES) < herding.events) & (rng.random(shape) < 0.9)
    buys, trades = np.where(swept, rng.random(SECURITIES) < 0.5, buys), trades | swept
    opened = ~held & (rng.random(shape) < OPENED * appetite * 2 * expit(news))
    if ring.together:
        trades[: ring.size, picks] = buys[: ring.size, picks] = opened[: ring.size, picks] = True

    step = rng.uniform(0.05, 0.9, shape)
    growth = np.where(trades, np.where(buys, 1 + step, (1 - step) * (rng.random(shape) > CLOSED)), 1)
    flowing = (rng.random(managers) < WITH_FLOWS) & (np.arange(managers) >= ring.size)
    by_flow = flowing[:, None] & (rng.random(shape) < rng.uniform(0.5, 1, (managers, 1)))
    growth = np.where(by_flow, rng.uniform(0.7, 1.4, (managers, 1)), growth)
    before, after = sparse.csr_array(1000.0 * held), sparse.csr_array(1000.0 * np.where(held, growth, opened))
    prices = np.ones(SECURITIES)
    return as_positions(after, before, prices), as_positions(after - before, before, prices)


def found_in(seed: int, herding: Herding, ring: Ring, managers: int = 400) -> CoordinationResult:
    return find_coordination([quarter(seed, herding, ring, managers)], np.ones(managers, bool), 0)


def power(markets: list[str], stocks: Stocks, sizes: list[int], trades: list[int], seeds: int, managers: int) -> None:
    """A ring is found if one group has all of its members. An outsider is anyone else in any group."""
    print(f"| Market | Members | {' | '.join(f'{count} trades' for count in trades)} | Markets naming an outsider |")
    print("|---" + "|--:" * (len(trades) + 2) + "|")
    for market in markets:
        for size in sizes:
            cells, strays, members = [], 0, set(range(size))
            for count in trades:
                runs = [found_in(seed, MARKETS[market], Ring(size, count, stocks), managers) for seed in range(seeds)]
                cells.append(sum(any(members <= set(group) for group in run.groups) for run in runs))
                strays += sum(any(group.max() >= size for group in run.groups) for run in runs)
            print(f"| {market} | {size} | {' | '.join(map(str, cells))} | {strays} |", flush=True)


def alarms(markets: list[str], seeds: int, managers: int) -> None:
    """Six managers own the same 25 thinly held stocks here too, and trade them independently."""
    print(f"| {seeds} markets with no ring | Markets with a pair | Pairs |\n|---|--:|--:|")
    for market in markets:
        pairs = [found_in(seed, MARKETS[market], Ring(together=False), managers).significant for seed in range(seeds)]
        print(f"| {market} | {np.count_nonzero(pairs)} | {sum(pairs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["power", "alarms"])
    parser.add_argument("--seeds", type=int, default=20, help="markets for each figure")
    parser.add_argument("--managers", type=int, default=400)
    parser.add_argument(
        "--markets", nargs="+", choices=MARKETS, help="by default Herding for power, and all for alarms"
    )
    parser.add_argument("--stocks", choices=get_args(Stocks), default="thinly held", help="what the ring trades")
    parser.add_argument("--sizes", type=int, nargs="+", default=[2, 3, 4, 6], help="members of the ring")
    parser.add_argument("--trades", type=int, nargs="+", default=[10, 15, 25, 40], help="trades that they share")
    given = parser.parse_args()
    if given.table == "power":
        power(given.markets or ["Herding"], given.stocks, given.sizes, given.trades, given.seeds, given.managers)
    else:
        alarms(given.markets or list(MARKETS), given.seeds, given.managers)


if __name__ == "__main__":
    main()
