"""Record what users of this release can have stored: a database, and the history of every workflow.

    uv run python -m scripts.record_release

Run it once for each release. `tests/durability/test_releases.py` holds all later code to every recording.
"""

import asyncio
import json
import lzma
import os
import shutil
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from temporalio import client as temporal
from temporalio.contrib.pydantic import pydantic_data_converter

from scripts import stand_in_receiver, stand_in_sec
from scripts.own_service import own_service
from scripts.stand_in.server import Served, running
from tidegraph import sample
from tidegraph.activities.context import Resources
from tidegraph.activities.processes import Processes
from tidegraph.alerts import saving
from tidegraph.client import Client
from tidegraph.documents.entities.browsing import list_entities
from tidegraph.ingest.staging import stage
from tidegraph.local import backups, programs, service
from tidegraph.schema.endpoints import Endpoints
from tidegraph.schema.errors import TidegraphError
from tidegraph.schema.watchlists import Wanted
from tidegraph.settings import Settings
from tidegraph.store import collections
from tidegraph.store.database import Pool, connected
from tidegraph.store.runs.sources import STAGED
from tidegraph.worker.queues import working
from tidegraph.workflows.replay import SLICES_PER_RUN

RELEASES = Path(__file__).resolve().parent.parent / "tests/durability/releases"
# A document's key is its path, so the sample is read from a place that any machine can have.
SOURCES = Path("/tmp/tidegraph-release")
KEPT = "sample"
QUERIES: tuple[dict[str, Any], ...] = (
    {"kind": "rotation", "node": "Halcyon Devices", "period": "2024Q2"},
    {"kind": "holdings", "node": "Larkspur Growth Partners"},
    {"kind": "history", "node": "Larkspur Growth Partners", "target": "Halcyon Devices"},
    {"kind": "holders", "node": "Halcyon Devices", "period": "2024Q1", "known_on": "2024-05-14"},
    {"kind": "central"},
    {"kind": "changes", "node": "Larkspur Growth Partners"},
    {"kind": "crowding", "holders": ["growth"]},
    {"kind": "screen", "screen": {"where": ["sold"], "group_by": ["stock"], "measures": ["sold_usd", "sellers"]}},
    {"kind": "backtest", "node": "Larkspur Growth Partners", "top_k": 3},
)
RENAMED = "A Corrected Name"
WATCHED = Wanted(holders=["Larkspur Growth Partners"], securities=["Halcyon Devices"])


@dataclass(frozen=True)
class _Recorder:
    client: Client
    pool: Pool
    model: Served
    sec: stand_in_sec.Sec

    async def run(self, workflow_type: str, collection: str = KEPT, **request: Any) -> dict[str, Any]:
        return await (await self.client.start(workflow_type, {"collection": collection, **request})).wait()

    async def staged(self, path: Path) -> list[str]:
        return [STAGED + await stage(self.pool, [str(path)])]

    async def watch(self, collection: str, *addresses: str) -> None:
        await collections.ensure(self.pool, collection)
        await saving.save(self.pool, collection, saving.Draft("growth", WATCHED, addresses, allow_unknown=True))

    async def everyday_runs(self) -> list[dict[str, Any]]:
        """Fill the collection that is kept, and return queries on it with their results."""
        sources = await self.staged(SOURCES / "sample")
        await self.run("graphRefresh", sources=sources, dry_run=True)
        await self.watch(KEPT)
        await self.run("graphRefresh", sources=sources)
        [*_, rare] = (await list_entities(self.pool, KEPT, None, None, limit=100)).entities
        await self.run("graphRefresh", corrections=[{"rename": str(rare.node_id), "name": RENAMED}])
        await self.run("graphRefresh", labels=[{"document": "halcyon-recall.md", "tags": ["recalls"]}])
        await self.run("seasonReport")
        for question in (sample.QUESTION, *sample.MORE_QUESTIONS):
            answer = await self.run("ask", question=question)
            if question == sample.QUESTION:
                await self.run("ask", question="And in Q1 2024?", follows=answer["explanation_id"])
        await self.run("ask", question="Who was hurt by it?", follows=answer["explanation_id"], stream=True)
        question = sample.MORE_QUESTIONS[-1]
        for search in ("globalSearch", "localSearch", "driftSearch", "basicSearch"):
            await self.run(search, question=question, reflect=True)
            await self.run(search, question=question, retrieve_only=True)
        await self.run("globalSearch", question=question, dynamic_community_selection=True)
        await self.run("graphRefresh", "reported", sources=sources, season_report=True, by_rule=True)
        return [{"input": query, "data": (await self.run("graphQuery", **query))["data"]} for query in QUERIES]

    async def rare_runs(self) -> None:
        """Take the branches in which a run waits longest, and so is most likely to meet an upgrade."""
        documents = await self.staged(SOURCES / "sample/documents")
        await self.run("graphRefresh", "batched", sources=documents, batch_api=True, second_pass=True)
        await self.run("graphRefresh", "capped", sources=documents, max_tokens=1)

        await self.run("graphBuild", "fitted", sources=documents, entity_types=["auto"])

        with stand_in_receiver.running() as receiver:
            receiver.status = 503
            await self.watch("watched", receiver.url)
            await self.run("graphBuild", "watched", sources=await self.staged(SOURCES / "sample/form13f"))
            while not receiver.requests:
                await asyncio.sleep(0.2)
            receiver.status = 204
            while not receiver.accepted:
                await asyncio.sleep(0.2)

        self.model.inject("quota")
        paused = await self.client.start("graphBuild", {"collection": "paused", "sources": documents})
        while not (await paused.progress()).paused:
            await asyncio.sleep(0.2)
        await asyncio.sleep(2)
        self.model.clear_faults()
        await paused.resume()
        await paused.wait()

        request = {"collection": "fetched", "period": "2024Q2", "contact": "Example ops@example.com"}
        waiting = await self.client.start("graphRefresh", request)
        while not (await waiting.progress()).stage.startswith("Waiting"):
            await asyncio.sleep(0.2)
        self.sec.publish([_data_set()])
        await waiting.wait()

        many = SOURCES / "many"
        many.mkdir()
        for number in range(SLICES_PER_RUN + 1):
            (many / f"{number}.csv").write_text(f"source,target\nhub,spoke {number}\n")
        await self.run("graphBuild", "many", sources=await self.staged(many))


def _data_set() -> Path:
    path = SOURCES / "01jun2024-31aug2024_form13f.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(sample.FILINGS.iterdir()):
            archive.write(file, file.name)
    return path


@asynccontextmanager
async def _recorder(endpoints: Endpoints) -> AsyncIterator[_Recorder]:
    # The default identity names this machine.
    connection = await temporal.Client.connect(
        endpoints.temporal(), data_converter=pydantic_data_converter, identity="recorder"
    )
    processes = Processes()
    with running() as model, stand_in_sec.running() as sec:
        os.environ.update(model.environment | sec.environment)
        os.environ.update(TIDEGRAPH_BATCH_POLL_SECONDS="0.2")
        async with (
            connected(endpoints.database(), size=30) as pool,
            working(connection, endpoints.task_queue, Resources(Settings(), pool, processes, endpoints.database())),
        ):
            try:
                yield _Recorder(Client(connection), pool, model, sec)
            finally:
                processes.close()


def _without_stack_traces(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != "stackTrace"}


async def _record(endpoints: Endpoints, folder: Path) -> None:
    async with _recorder(endpoints) as recorder:
        queries = await recorder.everyday_runs()
        await recorder.rare_runs()
        for found in await collections.every(recorder.pool):
            if found.collection != KEPT:
                await collections.drop(recorder.pool, found.collection)
        await asyncio.sleep(2)  # Temporal lists a run a moment after it ends.
        histories = [
            {"id": history.workflow_id, "history": json.loads(history.to_json(), object_hook=_without_stack_traces)}
            async for history in recorder.client.temporal.list_workflows().map_histories()
        ]
    folder.mkdir(parents=True)
    await asyncio.to_thread(backups.back_up, endpoints.database(), folder / "database.dump", programs.fetch(print))
    (folder / "histories.json.xz").write_bytes(lzma.compress(json.dumps(histories).encode()))
    (folder / "queries.json.xz").write_bytes(lzma.compress(json.dumps(queries).encode()))
    print(f"Recorded {len(histories)} histories and the collection `{KEPT}` in {folder}")


def main() -> None:
    folder = RELEASES / version("tidegraph")
    if folder.exists():
        raise TidegraphError(f"{folder} exists. A recording never changes: raise the version first.")
    shutil.copytree(sample.FOLDER, SOURCES / "sample")
    try:
        with own_service({"TIDEGRAPH_EMBEDDING_MODEL": "local"}, service.SERVERS) as endpoints:
            asyncio.run(_record(endpoints, folder))
    finally:
        shutil.rmtree(SOURCES)


if __name__ == "__main__":
    main()
