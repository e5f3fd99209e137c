"""Run a global search of many map batches against the stand-in, and set its histories against Temporal's limits.

    uv run python -m scripts.bench_global_search --batches 2000

The reports are made up, and imported as a Microsoft GraphRAG index so that only the search calls the model.
"""

import argparse
import asyncio
import random
import time
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from temporalio.client import WorkflowHistory

from scripts.own_service import own_service
from scripts.stand_in.server import Served, running
from tidegraph.client import Client
from tidegraph.schema.endpoints import Endpoints

MOST_EVENTS, MOST_HISTORY_BYTES, MOST_PAYLOAD_BYTES = 51_200, 50 * 2**20, 2 * 2**20
# A report is a little under this, so that a batch of n times as many tokens holds n reports.
REPORT_TOKENS = 500
_WORDS = ("harbour", "pilot", "cargo", "tide", "ledger", "storm", "crew", "anchor", "market", "letter", "debt", "wharf")


def write_index(folder: Path, reports: int) -> None:
    chance, numbers = random.Random(86), range(reports)
    pairs = [(f"PILOT {n}", f"PORT {n}") for n in numbers]
    tables: dict[str, list[dict[str, Any]]] = {
        "text_units": [{"id": str(n), "text": "{} sails from {}.".format(*pairs[n]), "n_tokens": 9} for n in numbers],
        "entities": [
            {"id": name, "human_readable_id": 2 * n + side, "title": name, "type": "", "text_unit_ids": [str(n)]}
            for n in numbers
            for side, name in enumerate(pairs[n])
        ],
        "relationships": [{"source": pairs[n][0], "target": pairs[n][1], "text_unit_ids": [str(n)]} for n in numbers],
        "communities": [{"community": n, "level": 0, "entity_ids": pairs[n]} for n in numbers],
        "community_reports": [
            {
                "community": n,
                "title": f"Crew {n}",
                "summary": f"Crew {n} speaks of {' '.join(chance.choices(_WORDS, k=430))}.",
                "findings": [{"summary": "Port", "explanation": f"It has one [Data: Entities ({2 * n + 1})]."}],
            }
            for n in numbers
        ],
    }
    for name, rows in tables.items():
        numbered = [{"human_readable_id": number, **row} for number, row in enumerate(rows)]
        pq.write_table(pa.Table.from_pylist(numbered), folder / f"{name}.parquet")


async def histories(client: Client, workflow_id: str, run_id: str | None = None) -> AsyncIterator[WorkflowHistory]:
    """Yield a run's history, and those of its children and of the runs that continue them."""
    history = await client.temporal.get_workflow_handle(workflow_id, run_id=run_id).fetch_history()
    yield history
    for event in history.events:
        child = event.child_workflow_execution_started_event_attributes.workflow_execution
        if next_run := child.run_id or event.workflow_execution_continued_as_new_event_attributes.new_execution_run_id:
            async for later in histories(client, child.workflow_id or workflow_id, next_run):
                yield later


async def measure(endpoints: Endpoints, model: Served, folder: Path, batch_tokens: int) -> bool:
    client = await Client.connect(endpoints)
    if rejected := (await (await client.start("graphBuild", {"sources": [str(folder)]})).wait())["rejected"]:
        raise SystemExit(f"The made-up index was rejected: {rejected}")
    started = time.monotonic()
    request = {"question": "What are the main themes?", "batch_tokens": batch_tokens, "read_tokens": 0}
    run = await client.start("globalSearch", request)
    answer = await run.wait()
    seconds = time.monotonic() - started
    sizes = [[event.ByteSize() for event in history.events] async for history in histories(client, run.id)]
    print(
        f"{answer['status']}: {len(model.billed('map_reports')):,} map calls, {model.repeated()} repeated, "
        f"{answer['usage']['prompt_tokens']:,} prompt tokens, {len(sizes)} workflow runs, {seconds:.0f} s.\n"
    )
    print("| Largest | Measured | Temporal's limit | Share |\n|---|--:|--:|--:|")
    rows = [
        ("History, events", max(map(len, sizes)), MOST_EVENTS),
        ("History, bytes", max(map(sum, sizes)), MOST_HISTORY_BYTES),
        ("Event with its payload, bytes", max(map(max, sizes)), MOST_PAYLOAD_BYTES),
    ]
    for label, measured, limit in rows:
        print(f"| {label} | {measured:,} | {limit:,} | {measured / limit:.1%} |")
    return answer["status"] == "complete" and all(measured < limit for _, measured, limit in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batches", type=int, default=2000)
    parser.add_argument("--reports-each", type=int, default=1, help="16 makes batches of the default 8,000 tokens")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, running() as model, own_service(model.environment) as endpoints:
        write_index(Path(folder), options.batches * options.reports_each)
        if not asyncio.run(measure(endpoints, model, Path(folder), REPORT_TOKENS * options.reports_each)):
            raise SystemExit("The search did not finish inside the limits.")


if __name__ == "__main__":
    main()
