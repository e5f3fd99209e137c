"""The typed client, the JSON Schemas, and a client in another language."""

import asyncio
import json
import os
import subprocess
import sys

import jsonschema
import pytest

from scripts.own_service import temporary_home
from tests.harness import ROOT, command
from tidegraph.client import Client
from tidegraph.local import service as embedded
from tidegraph.sample import FOLDER, QUESTION
from tidegraph.schema.answers import SearchRequest
from tidegraph.schema.catalog import WORKFLOWS
from tidegraph.schema.endpoints import find_endpoints
from tidegraph.schema.errors import Cancelled, NotFound
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.query_data import Rotation
from tidegraph.worker.queues import working


async def test_results_are_typed_and_one_key_gives_one_run(service, market, collection):
    request = QueryRequest(collection=market, kind="rotation", node="AAPL", period="2024Q1")
    first, twin = await asyncio.gather(*(service.client.query(request, idempotency_key=collection) for _ in "12"))
    result = await first.wait()
    assert isinstance(result.data, Rotation)
    assert result.data.sellers[0].shares == 116_191_550
    late = await service.client.query(request, idempotency_key=collection)
    assert len({(await run.handle.describe()).run_id for run in (first, twin, late)}) == 1
    assert await late.wait() == result


async def test_a_failed_run_raises_and_describes_its_error(service, collection):
    run = await service.client.basic_search(SearchRequest(collection=collection, question="Who?"))
    with pytest.raises(NotFound, match=collection):
        await run.wait()
    state = await run.describe()
    assert (state.status, state.error.code, state.collection) == ("failed", "not_found", collection)


async def test_a_run_shows_progress_and_is_cancelled_over_http(
    http, model_service, stand_in, created, collection, tmp_path
):
    stand_in.inject("hang", hang_seconds=30)
    (tmp_path / "note.txt").write_text("Mara Quill keeps the lighthouse at Port Selwyn.")
    run = await model_service.start("graphBuild", collection=collection, sources=[tmp_path])
    while not (await run.progress()).total:
        await asyncio.sleep(0.1)
    shown = (await http.get(f"{created}/runs/{run.id}")).json()["data"]
    assert (shown["status"], shown["progress"]["total"]) == ("running", 1)
    assert (await http.post(f"{created}/runs/{run.id}/cancel")).status_code == 202
    with pytest.raises(Cancelled):
        await run.wait()
    assert (await run.describe()).status == "cancelled"


@pytest.mark.slow
async def test_a_wait_outlasts_a_restart_of_temporal(service, harbour):
    with temporary_home() as home:
        await asyncio.to_thread(embedded.up, home, print, ["temporal"])
        client = await Client.connect(find_endpoints(home))
        run = await client.basic_search(SearchRequest(collection=harbour, question="Who sails the ferry?"))
        waiting = asyncio.create_task(run.wait())
        await run.handle.describe()
        await asyncio.to_thread(embedded.down, home)
        await asyncio.to_thread(embedded.up, home, print, ["temporal"])
        assert not waiting.done()
        async with working(client.temporal, client.task_queue, service.resources):
            assert "Tobias Venn" in (await waiting).answer


async def test_the_five_workflows_start_from_the_temporal_cli(service, cli, collection):
    status = json.loads((await cli("status", "--json", check=0)).stdout)

    async def execute(workflow_type, **given):
        arguments = [status["temporal_cli"], "workflow", "execute", "--address", status["temporal_address"]]
        arguments += ["--type", workflow_type, "--task-queue", status["task_queue"], "--output", "json"]
        arguments += ["--input", json.dumps({"collection": collection} | given)]
        return json.loads(await asyncio.to_thread(subprocess.check_output, arguments))["result"]

    assert (await execute("graphBuild", sources=[str(FOLDER / "form13f"), str(FOLDER / "reference.csv")]))["filings"]
    found = await execute("communityDetect", maxClusterSize=100)
    assert (await execute("communitySummarize"))["summarized"] == found["communities"] > 0
    assert (await execute("graphQuery", question=QUESTION))["data"]["sellers"]
    answer = await execute("globalSearch", question="Which groups of institutions move together?")
    assert "Reports" in {source["type"] for source in answer["sources"]}


def test_the_client_loads_no_heavy_library():
    listing = "import sys, tidegraph.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert "temporalio" in loaded
    assert not {"numpy", "scipy", "polars", "pyarrow", "igraph", "openai", "asyncpg", "fastapi", "lxml"} & set(loaded)


async def test_the_schemas_describe_real_inputs_and_results(service, market, tmp_path):
    await asyncio.to_thread(command, "schemas", "--out", tmp_path, check=0)
    schemas = {file.stem: json.loads(file.read_text()) for file in tmp_path.iterdir()}
    assert len(schemas) == 2 * len(WORKFLOWS)
    given = {"collection": market, "kind": "rotation", "node": "AAPL", "period": "2024Q1"}
    jsonschema.validate(given, schemas["graphQuery.input"])
    jsonschema.validate(await service.run("graphQuery", **given), schemas["graphQuery.result"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(given | {"kind": "gossip"}, schemas["graphQuery.input"])


async def test_the_typescript_example_starts_a_workflow(service, market):
    example = ROOT / "examples/typescript"
    if not (example / "node_modules").is_dir():
        pytest.skip(f"Run `npm install` in {example}")
    printed = await asyncio.to_thread(
        subprocess.check_output,
        ["npm", "--no-update-notifier", "start", "--", "AAPL", "2024Q1", market],
        cwd=example,
        env=os.environ | service.endpoints.environment(),
        text=True,
    )
    assert "berkshire hathaway inc sold 116,191,550 shares" in printed.lower()
