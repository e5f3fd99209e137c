"""The typed client, the JSON Schemas, and a client in another language."""

import asyncio
import json
import os
import subprocess
import sys

import jsonschema
import pytest

from tests.harness import ROOT, command
from tidegraph.schema.answers import SearchRequest
from tidegraph.schema.catalog import WORKFLOWS
from tidegraph.schema.errors import Cancelled, NotFound
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.query_data import Rotation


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
        (pytest.fail if os.environ.get("REQUIRE_SHARED_DATA") else pytest.skip)(f"Run `npm install` in {example}")
    printed = await asyncio.to_thread(
        subprocess.check_output,
        ["npm", "--no-update-notifier", "start", "--", "AAPL", "2024Q1", market],
        cwd=example,
        env=os.environ | service.endpoints.environment(),
        text=True,
    )
    assert "berkshire hathaway inc sold 116,191,550 shares" in printed.lower()
