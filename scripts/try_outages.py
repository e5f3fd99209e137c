"""Index, summarise and search a folder of documents through outages of real length, against the stand-in.

    uv run python -m scripts.try_outages FOLDER

The tests have the same faults for about a second each. This takes some six minutes, nearly all of it waiting.
"""

import argparse
import asyncio
import time
from pathlib import Path
from typing import Any

from scripts.own_service import own_service
from scripts.stand_in.faults import Kind
from scripts.stand_in.server import Served, running
from tidegraph.client import Client
from tidegraph.schema.endpoints import Endpoints

FAULTS: list[tuple[str, Kind, dict[str, Any]]] = [
    ("503 for 60 s", "outage", {"seconds": 60, "after": 3}),
    ("429 for 40 s", "rate_limit", {"seconds": 40, "after": 3, "retry_after": 10}),
    ("Prose for a fifth", "prose", {"share": 0.2, "times_each": 1}),
]


async def try_all(endpoints: Endpoints, model: Served, folder: Path) -> bool:
    client, outcomes = await Client.connect(endpoints), set()
    stages: dict[str, dict[str, Any]] = {
        "graphBuild": {"sources": [str(folder.resolve())]},
        "communityDetect": {},
        "communitySummarize": {},
        "globalSearch": {"question": "What are the main themes?", "batch_tokens": 2000},
    }
    print("| Fault | Workflow | Status | Requests struck | Good replies | Paid twice | Seconds |")
    print("|---|---|---|--:|--:|--:|--:|")
    for label, kind, limits in FAULTS:
        for workflow, request in stages.items():
            model.reset()
            model.inject(kind, **limits)
            started = time.monotonic()
            result = await (await client.start(workflow, {"collection": kind, **request})).wait()
            outcomes.add((result["status"], model.repeated()))
            if model.log:
                struck, good = sum(bool(it.fault) for it in model.log), sum(not it.fault for it in model.billed())
                cells = [label, workflow, result["status"], struck, good, model.repeated()]
                print(f"| {' | '.join(map(str, cells))} | {time.monotonic() - started:.0f} |", flush=True)
    return outcomes == {("complete", 0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with running() as model, own_service(model.environment) as endpoints:
        if not asyncio.run(try_all(endpoints, model, folder)):
            raise SystemExit("A run was not complete, or paid twice for a reply.")


if __name__ == "__main__":
    main()
