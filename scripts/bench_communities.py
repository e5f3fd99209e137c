"""Measure community detection, on a service of its own, and print a Markdown table.

    python -m scripts.bench_communities detect --nodes 1000 10000 100000 1000000

`detect` loads a planted partition as an edge list and runs communityDetect for one level, through Temporal and from
database to database. Its floor is bare igraph on the same edges in memory: build, Leiden and PageRank.
CPU time is that of this process and all the service's, Postgres included.
"""

import argparse
import asyncio
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import igraph
import numpy as np
import polars as pl

from scripts.own_service import cpu_seconds, own_service
from tidegraph.client import Client
from tidegraph.graph.network import DAMPING
from tidegraph.schema.endpoints import Endpoints

EDGES_A_NODE, BLOCK, STRAYING = 5, 100, 0.2


@dataclass
class Cost:
    seconds: float = 0
    cpu: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu:.2f})"

    def over(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.2f}× ({self.cpu / other.cpu:.2f}×)"


@contextmanager
def measured() -> Iterator[Cost]:
    cost, started, cpu = Cost(), time.monotonic(), _cpu_seconds()
    yield cost
    cost.seconds, cost.cpu = time.monotonic() - started, max(_cpu_seconds() - cpu, 0.01)


def _cpu_seconds() -> float:
    return time.process_time() + sum(cpu_seconds().values())


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run in a process that ends, so that its memory is free again."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write_planted(path: Path, nodes: int) -> None:
    """Write distinct weighted edges, most of them inside blocks, under names that say nothing of the blocks."""
    rng = np.random.default_rng(86)
    src = rng.integers(nodes, size=nodes * (EDGES_A_NODE + 1))
    near = np.minimum(src // BLOCK * BLOCK + rng.integers(BLOCK, size=len(src)), nodes - 1)
    dst, names = (
        np.where(rng.random(len(src)) < STRAYING, rng.integers(nodes, size=len(src)), near),
        rng.permutation(nodes),
    )
    ends = {"source": np.minimum(names[src], names[dst]), "target": np.maximum(names[src], names[dst])}
    edges = pl.DataFrame(ends).filter(pl.col("source") != pl.col("target")).unique(maintain_order=True)
    edges = edges.head(nodes * EDGES_A_NODE)
    edges.with_columns(weight=rng.integers(1, 6, len(edges))).write_csv(path)


def bare_igraph(path: Path, nodes: int) -> tuple[Cost, float]:
    """Give igraph its best case: sorted edges, in Python lists, which it reads faster than arrays."""
    src, dst, weights = (column.to_list() for column in pl.read_csv(path).sort("source", "target"))
    igraph.set_random_number_generator(random.Random(86))
    with measured() as cost:
        graph = igraph.Graph(nodes, zip(src, dst, strict=True))
        found = graph.community_leiden("modularity", weights, n_iterations=2)
        graph.pagerank(weights=weights, damping=DAMPING)
    return cost, graph.modularity(found.membership, weights)


async def run(client: Client, workflow: str, **request: Any) -> tuple[Cost, dict[str, Any]]:
    with measured() as cost:
        result = await (await client.start(workflow, request)).wait()
    if result["status"] != "complete":
        raise SystemExit(f"{workflow} was not complete: {result['warnings']}")
    return cost, result


async def detect(endpoints: Endpoints, folder: Path, sizes: list[int]) -> None:
    client, path = await Client.connect(endpoints), folder / "edges.csv"
    print("| Nodes | Edges | communityDetect (CPU) | Bare igraph (CPU) | Ratio (CPU) | Modularity | igraph's |")
    print("|--:" * 7 + "|")
    # The first size only starts the worker's processes.
    for number, nodes in enumerate([500, *sizes]):
        apart(write_planted, path, nodes)
        await run(client, "graphBuild", collection=f"graph-{number}", sources=[str(path)])
        floor, modularity = apart(bare_igraph, path, nodes)
        cost, found = await run(client, "communityDetect", collection=f"graph-{number}", max_levels=1)
        if number:
            figures = f"{cost} | {floor} | {cost.over(floor)} | {found['modularity']:.4f} | {modularity:.4f}"
            print(f"| {nodes:,} | {nodes * EDGES_A_NODE:,} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("detect").add_argument("--nodes", type=int, nargs="+", default=[10**n for n in range(3, 7)])
    given = parser.parse_args()
    with TemporaryDirectory() as folder, own_service({}) as endpoints:
        asyncio.run(detect(endpoints, Path(folder), given.nodes))


if __name__ == "__main__":
    main()
