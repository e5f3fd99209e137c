"""The model's faults during a document build, summarising and a global search. Outages last a second here."""

import asyncio
import re
from dataclasses import dataclass

import pytest

from tidegraph.schema.errors import Cancelled, TidegraphError

RESULTS = """
    SELECT name || meta::text FROM graph_nodes WHERE collection = $1 AND kind = 'entity'
    UNION ALL SELECT relation || weight || attrs::text FROM graph_edges WHERE collection = $1
    UNION ALL SELECT title || summary FROM graph_communities WHERE collection = $1
    UNION ALL SELECT content FROM graph_explanations WHERE collection = $1
    ORDER BY 1
"""
STAGES = {"build": "extract", "summarize": "report_entities", "search": "map_reports"}


@dataclass
class Pipeline:
    """Six crews that never meet: six passages, six communities and six map batches."""

    service: object
    collection: str
    source: object

    async def start(self, stage, **more):
        workflow, request = {
            "build": ("graphBuild", {"sources": [self.source]}),
            "detect": ("communityDetect", {}),
            "summarize": ("communitySummarize", {}),
            "search": ("globalSearch", {"question": "What are the main themes?", "batch_tokens": 50}),
        }[stage]
        return await self.service.start(workflow, collection=self.collection, **request, **more)

    async def run(self, stage, **more):
        result = await (await self.start(stage, **more)).wait()
        if stage == "build":
            await self.run("detect")
        return result


@pytest.fixture
def pipeline(model_service, stand_in, collection, crews):
    return Pipeline(model_service, collection, crews)


@pytest.fixture(scope="module")
async def undisturbed(model_service, model_server, pool, crews):
    model_server.reset()
    pipeline = Pipeline(model_service, "undisturbed-crews", crews)
    for stage in STAGES:
        await pipeline.run(stage)
    return await tables(pool, pipeline.collection)


async def tables(pool, collection):
    return [re.sub(r"[0-9a-f-]{36}", "", row[0]) for row in await pool.fetch(RESULTS, collection)]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


@pytest.mark.slow
async def test_passing_faults_change_no_result(undisturbed, serving, stand_in, pool, collection, crews):
    async with serving(stand_in.environment | {"TIDEGRAPH_MODEL_TIMEOUT": 2}) as service:
        pipeline = Pipeline(service, collection, crews)
        stand_in.inject("no_json_schema")
        for stage, prompt in STAGES.items():
            for kind in ("hang", "drop", "truncated", "prose", "refusal", "fenced"):
                stand_in.inject(kind, prompt=prompt, containing=f"Port {kind.title()}", times=1)
            assert (await pipeline.run(stage))["status"] == "complete"
            assert len({it.fault for it in stand_in.log if it.prompt == prompt} - {None, "no_json_schema"}) == 6
    assert await tables(pool, collection) == undisturbed
    assert stand_in.repeated() == 0


@pytest.mark.parametrize("kind", ["outage", "rate_limit"])
@pytest.mark.slow
async def test_an_outage_is_waited_out_for_as_long_as_the_server_asks(undisturbed, pipeline, stand_in, pool, kind):
    for stage, prompt in STAGES.items():
        stand_in.inject(kind, prompt=prompt, times_each=1, retry_after=1.3 if kind == "rate_limit" else 0.1)
        assert (await pipeline.run(stage))["status"] == "complete"
    refused = {it.key: it.started for it in stand_in.log if it.fault}
    assert len(refused) == 18
    if kind == "rate_limit":
        assert all(it.started - refused[it.key] >= 1.3 for it in stand_in.billed() if it.key in refused)
    assert await tables(pool, pipeline.collection) == undisturbed


@pytest.mark.parametrize("kind", ["prose", "overflow", "error"])
@pytest.mark.slow
async def test_an_item_that_never_succeeds_is_named_and_only_it_is_retried(pipeline, stand_in, kind):
    for (stage, prompt), name in zip(STAGES.items(), ("crew-1", "Ben Birch", "Ben Birch"), strict=True):
        stand_in.inject(kind, prompt=prompt, containing="Port Drop", retry_after=0.05)
        result = await pipeline.run(stage)
        assert result["status"] == "partial"
        [message] = [it["message"] for it in result["warnings"] if it["code"] == "item_failed"]
        assert "1 of 6 failed" in message
        assert name in message
        stand_in.reset()
        assert (await pipeline.run(stage))["status"] == "complete"
        assert len(stand_in.billed(prompt)) == 1


async def test_a_wrong_key_or_model_fails_at_once_with_the_cause(pipeline, stand_in):
    for stage in STAGES:
        for kind, cause in (("bad_key", "OPENAI_API_KEY"), ("bad_model", "model's name, 'stand-in'")):
            stand_in.reset()
            stand_in.inject(kind)
            with pytest.raises(TidegraphError, match=cause):
                await pipeline.run(stage)
            assert len({it.key for it in stand_in.log}) == len(stand_in.log)
        stand_in.reset()
        await pipeline.run(stage)


async def test_cancelling_stops_the_calls_and_keeps_what_was_paid_for(
    undisturbed, serving, stand_in, pool, collection, crews
):
    open_calls = "SELECT count(*) FROM model_calls WHERE collection = $1 AND state = 'sent' AND ends_at > now()"
    async with serving(stand_in.environment | {"TIDEGRAPH_MODEL_CONCURRENCY": 1}) as service:
        pipeline = Pipeline(service, collection, crews)
        for stage, prompt in STAGES.items():
            stand_in.reset()
            stand_in.inject("hang", prompt=prompt, after=2)
            run = await pipeline.start(stage)
            await until(lambda: len(stand_in.log) == 3)
            await run.cancel()
            with pytest.raises(Cancelled):
                await run.wait()
            while await pool.fetchval(open_calls, collection):
                await asyncio.sleep(0.05)
            assert len(stand_in.log) == 3
            stand_in.reset()
            await pipeline.run(stage)
            assert len(stand_in.billed(prompt)) == 4
    assert await tables(pool, collection) == undisturbed


async def test_exhausted_quota_pauses_until_the_signal(undisturbed, pipeline, stand_in, pool):
    for stage in STAGES:
        stand_in.inject("quota")
        run = await pipeline.start(stage)
        while not (paused := (await run.progress()).paused):
            await asyncio.sleep(0.05)
        assert "quota" in paused
        stand_in.clear_faults()
        await run.resume()
        assert (await run.wait())["status"] == "complete"
        if stage == "build":
            await pipeline.run("detect")
    assert await tables(pool, pipeline.collection) == undisturbed


async def test_the_key_reaches_no_history_log_or_table_though_the_server_echoes_it(
    serving, stand_in, pool, collection, crews, capfd, caplog
):
    key = "made-up-key-8c1f27"
    stand_in.inject("outage", times=1, retry_after=0.05, message=f"Busy, {key}.")
    stand_in.inject("bad_key", after=3, message=f"Incorrect API key provided: {key}.")
    caplog.set_level("INFO")
    async with serving(stand_in.environment | {"OPENAI_API_KEY": key}) as service:
        run = await Pipeline(service, collection, crews).start("build")
        with pytest.raises(TidegraphError, match=r"provided: \[key\]"):
            await run.wait()
        history = await run.handle.fetch_history()
    assert all(key.encode() not in event.SerializeToString() for event in history.events)
    logged = "".join(capfd.readouterr()) + caplog.text
    assert "[key]" in logged
    assert key not in logged
    assert not await pool.fetchval("SELECT count(*) FROM model_calls c WHERE strpos(c::text, $1) > 0", key)
