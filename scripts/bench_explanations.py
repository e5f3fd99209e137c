"""How often a change that was no trade is still shown as a sure one, and how often a true trade is doubted.

    uv run python -m scripts.bench_explanations
    uv run python -m scripts.bench_explanations --splits ../shared/data/sec

The first plants each kind of event in the made-up market. The second scores the splits that are inferred from
`13f-main` against `reference/splits`, which it does not load. Neither needs a server.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import isclose
from pathlib import Path

from scripts.planted import KINDS, PlantedMarket, derived
from tidegraph.files.bundles import LocalFile
from tidegraph.ownership.corporate_actions.market import among
from tidegraph.ownership.facts import Facts, Hints
from tidegraph.ownership.readers.data_set import read_data_set
from tidegraph.ownership.readers.reference import read_reference, read_splits
from tidegraph.schema.doubts import MOST_CONFIDENCE
from tidegraph.schema.periods import previous_quarter

HOLDERS = (1, 3, 10, 100)
ROWS_A_MANAGER = 200
# A trade is the true one if it is off by no more than this part of the position, or by fractions of a share.
_TOLERANCE, _FRACTIONS = 0.01, 2

Found = dict[tuple[int, int], tuple[float, bool]]


def is_true(market: PlantedMarket, manager: int, key: int, traded: float) -> bool:
    true = market.trades[key].get(manager, 0)
    position = max(market.after[key].get(manager, 0), abs(true))
    return abs(traded - true) <= max(_FRACTIONS, _TOLERANCE * position)


def is_clean(market: PlantedMarket, found: Found, keys: Sequence[int]) -> bool:
    """The event left no sure false trade."""
    for key in keys:
        for manager in {*market.before[key], *market.after[key]}:
            traded, sure = found.get((manager, key), (0, False))
            # A holder that ends with neither sold one or the other, and nothing tells which.
            left = not any(market.after[one].get(manager) for one in keys) and traded < 0
            # When a parent was traded, what was received is known only within bounds, and the least trade is shown.
            true = market.trades[key].get(manager, 0)
            within = true * traded > 0 and abs(traded) < abs(true) and len(keys) > 1
            if sure and not (left or within or is_true(market, manager, key, traded)):
                return False
    return True


def kept_sure(market: PlantedMarket, found: Found, keys: Sequence[int]) -> Counter[bool]:
    true = ((manager, key) for key in keys for manager, traded in market.trades[key].items() if traded)
    rows = ((one, *found.get(one, (0, False))) for one in true)
    return Counter(sure and is_true(market, *one, traded) for one, traded, sure in rows)


def planted_events(managers: int, events: int, seeds: int, *, with_list: bool) -> None:
    clean, sure = defaultdict[tuple[str, int], Counter[bool]](Counter), defaultdict[str, Counter[bool]](Counter)
    for seed in range(seeds):
        market = PlantedMarket(managers, managers * ROWS_A_MANAGER, seed)
        for kind, holders in ((kind, holders) for kind in KINDS for holders in HOLDERS for _ in range(events)):
            market.plant(kind, holders)
        found = market.found_trades(*([market.official_list()] if with_list else []))
        for kind, holders, keys in market.events:
            for row in (kind, "all"):
                clean[row, holders][is_clean(market, found, keys)] += 1
        touched = {key for *_, keys in market.events for key in keys}
        sure["elsewhere"] += kept_sure(market, found, sorted(market.names.keys() - touched))
        sure["in all"] += kept_sure(market, found, list(market.names))
    print(f"Events that leave no sure false trade, of {events * seeds} a cell\n")
    print("| Holders |", " | ".join(map(str, HOLDERS)), "|\n|---|" + "--:|" * len(HOLDERS))
    for kind in (*KINDS, "all"):
        print(f"| {kind[0].upper() + kind[1:]} |", " | ".join(_share(clean[kind, holders]) for holders in HOLDERS), "|")
    for where, counts in sure.items():
        print(f"\nTrue trades that stay sure, {where}: {_share(counts, 2)} of {counts.total():,}")


def _share(counts: Counter[bool], digits: int = 0) -> str:
    return f"{counts[True] / counts.total():.{digits}%}"


def real_splits(folder: Path) -> None:
    def read(reader: Callable[[Sequence[LocalFile], Hints], Facts], pattern: str) -> list[Facts]:
        return [reader([LocalFile(name=path.name, path=path)], Hints()) for path in sorted(folder.glob(pattern))]

    filings = [*read(read_data_set, "13f-main/*.zip"), *read(read_reference, "reference/cusip-ticker-cik-sic.csv")]
    table = [row for facts in read(read_splits, "reference/splits/*.json") for row in facts.splits.to_dicts()]
    score = defaultdict[str, list[str]](list)
    for catalog, books, changes in derived(filings):
        moves = [edges.rows for edges in changes.edges if "traded" in edges.rows]
        for row in (one for one in table if previous_quarter(books.period) < one["date"] <= books.period):
            keys = {one.key for one in catalog.directory.listed_as(row["ticker"], row["name"])}
            own = [move for frame in moves for move in frame.filter(among("security", keys)).to_dicts()]
            found = [
                one
                for one in changes.actions
                if one.kind in ("split", "cusip_change") and keys & {one.security, one.successor}
            ]
            kept = [move for move in own if move["before"] and move["after"]]
            if any(one.confidence > MOST_CONFIDENCE for one in found):
                verdict = (
                    "right"
                    if any(isclose(one.ratio or 0, row["ratio"], rel_tol=1e-3) for one in found)
                    else "wrong ratio"
                )
            else:
                verdict = "doubted" if found or any(move["doubt"] for move in own) else "missed" if kept else ""
            score[verdict].append(f"{row['ticker']} {row['ratio']:g}")
    for verdict in ("right", "doubted", "wrong ratio", "missed"):
        print(f"{verdict}: {len(score[verdict])} ({', '.join(score[verdict])})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--managers", type=int, default=1000)
    parser.add_argument("--events", type=int, default=5, help="of each kind and size, in each market")
    parser.add_argument("--seeds", type=int, default=10, help="how many markets")
    parser.add_argument("--official-list", action="store_true", help="also load the list of 13(f) securities")
    parser.add_argument("--splits", type=Path, metavar="FOLDER", help="with 13f-main and reference")
    given = parser.parse_args()
    if given.splits:
        real_splits(given.splits)
    else:
        planted_events(given.managers, given.events, given.seeds, with_list=given.official_list)


if __name__ == "__main__":
    main()
