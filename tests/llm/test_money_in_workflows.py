import asyncio
import json

import pytest

from tests.harness import slow
from tidegraph.schema.errors import Cancelled
from tidegraph.worker.queues import working

PRICES = {"small": {"input": 1, "output": 2}, "large": {"input": 10, "output": 20}}


@pytest.fixture
async def settings(stand_in):
    return stand_in.environment | {
        "TIDEGRAPH_CHEAP_MODEL": "small",
        "TIDEGRAPH_STRONG_MODEL": "large",
        "TIDEGRAPH_MODEL_PRICES": json.dumps(PRICES),
        "TIDEGRAPH_BATCH_POLL_SECONDS": 0.05,
    }


def bill(entries):
    dollars = (
        (it.prompt_tokens * PRICES[it.model]["input"] + it.completion_tokens * PRICES[it.model]["output"])
        * (0.5 if it.batched else 1)
        for it in entries
    )
    return sum(dollars) / 1e6


async def test_one_dollar_ceiling_covers_the_children_and_a_rerun_goes_on(
    serving, settings, stand_in, collection, crews, cli
):
    async with serving(settings) as service:
        request = {"collection": collection, "sources": [crews]}
        whole = (await service.run("graphRefresh", collection=f"{collection}-whole", sources=[crews]))["usage"]
        stand_in.reset()
        # A call is admitted only if its longest possible reply fits, and an extraction's costs about $0.009.
        first = await service.run("graphRefresh", max_cost_usd=0.012, **request)
        assert first["status"] == "partial"
        assert 0 < first["usage"]["cost_usd"] == pytest.approx(bill(stand_in.billed()))
        assert bill(stand_in.billed()) <= 0.012
        second = await service.run("graphRefresh", max_cost_usd=1, **request)
        assert (second["status"], stand_in.repeated()) == ("complete", 0)
        assert first["usage"]["cost_usd"] + second["usage"]["cost_usd"] <= whole["cost_usd"] * 1.01
        await service.run("globalSearch", collection=collection, question="What are the main themes?")
    used = {it.prompt: it.model for it in stand_in.log}
    assert used == {"extract": "small", "report_entities": "small", "map_reports": "small", "answer": "large"}
    report = json.loads((await cli("usage", "-c", collection, "--json", check=0)).stdout)
    assert report["total"]["cost_usd"] == pytest.approx(bill(stand_in.billed()))
    assert sorted(run.partition("-")[0] for run in {row["run"] for row in report["rows"]}) == [
        "globalSearch",
        "graphRefresh",
        "graphRefresh",
    ]


async def test_a_batch_is_awaited_on_a_timer_that_outlives_the_worker(serving, settings, stand_in, collection, crews):
    stand_in.batch_api.batches.clear()
    stand_in.batch_api.polls = 10**6
    async with serving(settings) as service:
        run = await service.start("graphRefresh", collection=collection, sources=[crews], batch_api=True)
        while "Batch API" not in (await run.progress()).stage:
            await asyncio.sleep(0.05)
    stand_in.batch_api.polls = 2
    async with working(service.client.temporal, service.endpoints.task_queue, service.resources):
        result = await run.wait()
    assert (result["status"], len(stand_in.batch_api.batches)) == ("complete", 2)
    assert [it.batched for it in stand_in.log] == [True] * 12
    assert result["usage"]["cost_usd"] == pytest.approx(bill(stand_in.log))


async def test_a_question_is_answered_while_indexing_fills_every_slot(serving, stand_in, sample, collection, crews):
    stand_in.inject("hang", prompt="extract")
    async with serving(stand_in.environment | {"TIDEGRAPH_MODEL_CONCURRENCY": 2}) as service:
        indexing = await service.start("graphBuild", collection=collection, sources=[crews])
        while len(stand_in.log) < 2:
            await asyncio.sleep(0.02)
        answer = await service.run("globalSearch", collection=sample, question="Which groups stand out?")
        assert (answer["generated_by"], stand_in.billed("extract")) == ("stand-in", [])
        stand_in.clear_faults()
        assert (await indexing.wait())["status"] == "complete"


async def test_a_run_without_the_batch_api_collects_a_stopped_runs_batch(
    serving, settings, stand_in, collection, crews
):
    stand_in.batch_api.batches.clear()
    stand_in.batch_api.polls = 10**6
    async with serving(settings) as service:
        run = await service.start("graphBuild", collection=collection, sources=[crews], batch_api=True)
        while "Batch API" not in (await run.progress()).stage:
            await asyncio.sleep(0.05)
        await run.handle.terminate()
        stand_in.batch_api.polls = 2
        assert (await service.run("graphBuild", collection=collection, sources=[crews]))["status"] == "complete"
    assert [it.batched for it in stand_in.log] == [True] * 6


@pytest.mark.parametrize("stop", ["cancel", *slow("terminate")])
async def test_a_stopped_runs_unfinished_batch_is_not_paid_for_again(
    serving, settings, stand_in, collection, crews, monkeypatch, stop
):
    stand_in.batch_api.batches.clear()
    for name, value in {"polls": 10**6, "answered_by_cancel": 4, "cancelling_polls": 3}.items():
        monkeypatch.setattr(stand_in.batch_api, name, value)
    async with serving(settings) as service:
        run = await service.start("graphBuild", collection=collection, sources=[crews], batch_api=True)
        while "Batch API" not in (await run.progress()).stage:
            await asyncio.sleep(0.05)
        await getattr(run.handle, stop)()
        with pytest.raises(Cancelled):
            await run.wait()
        assert (await service.run("graphBuild", collection=collection, sources=[crews]))["status"] == "complete"
    assert [it.batched for it in stand_in.log] == [True] * 4 + [False] * 2


@pytest.mark.slow
async def test_a_questions_embedding_is_billed_and_past_the_ceiling_words_alone_search(
    serving, stand_in, collection, crews
):
    remote = {
        "OPENAI_BASE_URL": stand_in.base_url,
        "TIDEGRAPH_EMBEDDING_MODEL": "text-embedding-3-small",
        "TIDEGRAPH_MODEL_PROVIDER": "openai",
    }
    asked = {"collection": collection, "question": "Whom did Ada Ash meet?"}
    async with serving(remote) as service:
        await service.run("graphBuild", collection=collection, sources=[crews])
        for workflow, more in (("basicSearch", {}), ("localSearch", {}), ("basicSearch", {"retrieve_only": True})):
            capped = await service.run(workflow, **asked, **more, max_tokens=1)
            assert (capped["status"], capped["usage"]["calls"]) == ("partial", 0)
            assert [it["code"] for it in capped["warnings"] if "words alone" in it["message"]] == ["budget_reached"]
            assert "Gil Grove" in str(capped)
            whole = await service.run(workflow, **asked, **more, max_cost_usd=1)
            used = whole["usage"]
            assert whole["status"] == "complete"
            assert used["cost_usd"] == pytest.approx(used["prompt_tokens"] * 0.02 / 1e6)
            assert used["prompt_tokens"] >= stand_in.count(asked["question"])
        assert (used["calls"], used["prompt_tokens"]) == (1, stand_in.count(asked["question"]))
    async with serving(remote | {"TIDEGRAPH_MODEL_PROVIDER": ""}) as service:
        unpriced = await service.run("basicSearch", **asked, top_k=3, max_cost_usd=1)
    assert (unpriced["status"], unpriced["usage"]["calls"]) == ("partial", 0)
    assert "TIDEGRAPH_MODEL_PRICES" in str(unpriced["warnings"])
