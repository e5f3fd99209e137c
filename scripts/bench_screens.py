"""Time screens through Temporal against SQL written by hand for the same rows, beyond an empty workflow.

    uv run python -m scripts.bench_screens --managers 2000

Two quarters of a made-up market are built, and the second is screened. The SQL by hand is given node ids, and returns
keys and figures; the screen also resolves names, and gives each row its evidence and caveats. Both must give the same
rows. Each screen is also run in this process, to tell its own time from Temporal's. All lines take turns, so that a
busy machine slows them alike. The exit status is 1 if the target is missed.
"""

import argparse
import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from math import isclose
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from scripts import empty_workflow
from scripts.bench_queries import build, empty_worker
from scripts.make_market import ROWS_A_MANAGER, write_market
from scripts.own_service import own_service
from scripts.sec_format import made_up_cusip
from tidegraph.client import Client
from tidegraph.queries.query import Memo, Query
from tidegraph.queries.running import run
from tidegraph.schema.endpoints import Endpoints
from tidegraph.schema.queries import QueryRequest
from tidegraph.store.database import Pool, connected, snapshot

COLLECTION, MOST_RATIO, ROWS = "market", 2, 20
FIRST, SECOND = made_up_cusip(1), made_up_cusip(2)
"""Two of the most held securities, which are `{first}` and `{second}` in the SQL."""

_VALUE = "(e.attrs -> 'valueUsd')::float8"
_QUARTER = f"""graph_edges e JOIN books b ON b.holder = e.src AND b.asof = e.asof AND b.in_totals
               WHERE e.collection = '{COLLECTION}' AND e.asof = '2024-03-31'"""
_HOLDS = f"{_QUARTER} AND e.relation = 'holds' AND e.weight > 0"
_SURE = f"{_QUARTER} AND (e.attrs -> 'confidence')::float8 > 0.5"
_SELLERS = {"securities": [FIRST], "where": ["sold"], "group_by": ["holder"]}


@dataclass(frozen=True)
class Line:
    screen: dict[str, Any]
    by_hand: str
    """It gives `id`, the first group's node, and then the measures."""


LINES = {
    "The most widely held securities": Line(
        {"where": ["held"], "group_by": ["security"], "measures": ["holders", "value_usd"]},
        f"SELECT e.dst AS id, count(*) AS a, sum({_VALUE}) AS b FROM {_HOLDS} GROUP BY 1",
    ),
    "The largest positions over 5% of a book": Line(
        {"where": ["weight > 5%"], "measures": ["value_usd", "weight"]},
        f"""SELECT e.src AS id, {_VALUE} AS a, {_VALUE} / b.value_usd AS b FROM {_HOLDS}
            AND {_VALUE} > 0.05 * b.value_usd""",
    ),
    "The securities with the most new holders": Line(
        {"where": ["new"], "group_by": ["security"], "measures": ["buyers", "bought_usd"]},
        f"""SELECT e.dst AS id, count(*) AS a, sum({_VALUE}) AS b FROM {_SURE}
            AND e.relation = 'bought' AND e.attrs -> 'sharesBefore' = '0' GROUP BY 1""",
    ),
    "The largest net buyers": Line(
        {"group_by": ["holder"], "measures": ["net_usd", "traded"]},
        f"""SELECT e.src AS id, sum({_VALUE} * CASE e.relation WHEN 'sold' THEN -1 ELSE 1 END) AS a, count(*) AS b
            FROM {_SURE} AND e.relation IN ('bought', 'sold') GROUP BY 1""",
    ),
    "The most concentrated books": Line(
        {"group_by": ["holder"], "measures": ["concentration", "book_value_usd"]},
        f"""SELECT e.src AS id, sum({_VALUE} ^ 2) / sum({_VALUE}) ^ 2 AS a, max(b.value_usd) AS b
            FROM {_HOLDS} GROUP BY 1""",
    ),
    "The largest gains in weight": Line(
        {"where": ["held"], "measures": ["weight_change", "weight"]},
        f"""SELECT src AS id, now.weight - coalesce(before.weight, 0) AS a, now.weight AS b
            FROM (SELECT e.src, e.dst, {_VALUE} / b.value_usd AS weight FROM {_HOLDS}
                  AND b.compared_with IS NOT NULL) now
            LEFT JOIN (SELECT e.src, e.dst, {_VALUE} / b.value_usd AS weight
                       FROM {_HOLDS.replace("2024-03-31", "2023-12-31")}) before USING (src, dst)""",
    ),
    "What a security's sellers bought": Line(
        {"holders": [_SELLERS], "where": ["bought"], "group_by": ["security"], "measures": ["bought_usd", "buyers"]},
        f"""SELECT e.dst AS id, sum({_VALUE}) AS a, count(*) AS b FROM {_SURE} AND e.relation = 'bought'
            AND e.src IN (SELECT e.src FROM {_SURE} AND e.relation = 'sold' AND e.dst = '{{first}}') GROUP BY 1""",
    ),
    "The most bought securities, with their holders": Line(
        {"group_by": ["security"], "measures": ["net_usd", "holders"]},
        f"""SELECT id, a, coalesce(b, 0) AS b FROM (
                SELECT e.dst AS id, sum({_VALUE} * CASE e.relation WHEN 'sold' THEN -1 ELSE 1 END) AS a
                FROM {_SURE} AND e.relation IN ('bought', 'sold') GROUP BY 1) traded
            LEFT JOIN (SELECT e.dst AS id, count(*) AS b FROM {_HOLDS} GROUP BY 1) held USING (id)""",
    ),
    "The holders of one security but not another": Line(
        {
            "holders": {"none_of": [{"securities": [SECOND], "where": ["held"], "group_by": ["holder"]}]},
            "securities": [FIRST],
            "where": ["held"],
            "measures": ["value_usd", "shares"],
        },
        f"""SELECT e.src AS id, {_VALUE} AS a, e.weight AS b FROM {_HOLDS} AND e.dst = '{{first}}'
            AND e.src NOT IN (SELECT e.src FROM {_HOLDS} AND e.dst = '{{second}}')""",
    ),
}


async def _timed(work: Awaitable[Any], times: list[float]) -> Any:
    started = time.perf_counter()
    found = await work
    times.append((time.perf_counter() - started) * 1000)
    return found


async def _run(client: Client, workflow_type: str, request: dict[str, Any]) -> dict[str, Any]:
    return await (await client.start(workflow_type, request)).wait()


async def _run_here(pool: Pool, memo: Memo, request: dict[str, Any]) -> None:
    async with snapshot(pool) as conn:
        await run(Query(conn, QueryRequest.model_validate(request), 0, memo, asyncio.to_thread))


def _check(name: str, line: Line, rows: list[dict[str, Any]], by_hand: list[Any]) -> None:
    key = "cusip" if line.screen.get("group_by") == ["security"] else "cik"
    for row, (handle, *figures) in zip(rows, by_hand, strict=True):
        pairs = zip(line.screen["measures"], figures, strict=True)
        if row[key] != handle or not all(isclose(row[measure], figure, rel_tol=1e-5) for measure, figure in pairs):
            sys.exit(f"{name}: the screen gives {row}, and the SQL {handle} with {figures}")


async def measure(client: Client, pool: Pool, rounds: int) -> dict[tuple[str, str], list[float]]:
    """Return the milliseconds of each line, by screen, by hand and without Temporal."""
    query = "SELECT node_id FROM graph_nodes WHERE collection = $1 AND kind = 'security' AND key_txt = $2"
    first, second = [await pool.fetchval(query, COLLECTION, cusip) for cusip in (FIRST, SECOND)]
    idle, times = replace(client, task_queue=empty_workflow.TASK_QUEUE), defaultdict[tuple[str, str], list[float]](list)
    memo = Memo()
    for _ in range(rounds + 1):
        for name, line in LINES.items():
            sql = f"""SELECT key_txt, a, b FROM ({line.by_hand.format(first=first, second=second)}
                                                 ORDER BY a DESC, b DESC LIMIT {ROWS}) top
                      JOIN graph_nodes ON node_id = id ORDER BY a DESC, b DESC"""
            request = {"collection": COLLECTION, "kind": "screen", "screen": line.screen | {"limit": ROWS}}
            await _timed(_run(idle, "empty", {}), times["", "empty"])
            result = await _timed(_run(client, "graphQuery", request), times[name, "screen"])
            _check(name, line, result["data"]["rows"], await _timed(pool.fetch(sql), times[name, "by hand"]))
            await _timed(_run_here(pool, memo, request), times[name, "here"])
    return times


def report(times: dict[tuple[str, str], list[float]]) -> bool:
    """Print a table, and say whether every line meets the target. The first round fills the caches."""
    floor, met = median(times["", "empty"]), True
    print(f"\nAn empty workflow takes {floor:.0f} ms.\n")
    print("| Median, ms | By hand | Screen, less empty | Ratio | Target | Without Temporal | First run |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for name in LINES:
        by_hand, screen = median(times[name, "by hand"][1:]), median(times[name, "screen"][1:]) - floor
        met &= (holds := screen <= MOST_RATIO * by_hand)
        verdict, first = "Met" if holds else "Missed", times[name, "screen"][0] - floor
        figures = f"{by_hand:,.0f} | {screen:,.0f} | {screen / by_hand:.2f}×"
        print(f"| {name} | {figures} | {verdict} | {median(times[name, 'here'][1:]):,.0f} | {first:,.0f} |")
    return met


async def benchmark(endpoints: Endpoints, folder: Path, managers: int, rounds: int) -> bool:
    client = await Client.connect(endpoints)
    built = await build(client, COLLECTION, write_market(folder, managers, managers * ROWS_A_MANAGER))
    print(f"{managers:,} managers and {built['edges']:,} edges")
    async with connected(endpoints.database(), size=1) as pool:
        return report(await measure(client, pool, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--managers", type=int, default=2000, help="8,000 is the real market's size, and needs 4 GB")
    parser.add_argument("--rounds", type=int, default=7)
    given = parser.parse_args()
    if given.managers < 10 * ROWS or given.rounds < 1:
        parser.error(f"give at least {10 * ROWS} managers and one round")
    with own_service({}) as endpoints, empty_worker(endpoints), TemporaryDirectory() as folder:
        met = asyncio.run(benchmark(endpoints, Path(folder), given.managers, given.rounds))
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
