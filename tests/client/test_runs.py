"""What users can see of runs, and do to them."""

import asyncio
import json
from contextlib import asynccontextmanager
from unittest.mock import patch
from uuid import uuid4

import pytest
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import WorkflowHandle
from temporalio.service import RPCError

from tests.harness import command, serve, until
from tidegraph import sample as made_up
from tidegraph.activities.context import implements
from tidegraph.activities.steps.build import PUBLISH_OWNERSHIP, SORT_SOURCES
from tidegraph.activities.steps.documents import PUBLISH_DOCUMENTS
from tidegraph.client import Client
from tidegraph.client.listing import has_collection_attribute
from tidegraph.schema import errors
from tidegraph.schema.jobs import Job
from tidegraph.schema.run_words import asked
from tidegraph.schema.runs import cut_summary
from tidegraph.store import collections
from tidegraph.store.runs.usage import job_usage, take_for_metrics
from tidegraph.worker import registry


@pytest.fixture
def held_at(serving, collection):
    """Yield a service, a first build that has stopped before `step`, and a function that runs that attempt late."""

    @asynccontextmanager
    async def hold(step, workflow="graphRefresh"):
        reached, steps = asyncio.Future(), {each.step: each for each in registry.implementations()}
        real = steps[step]

        async def held(ctx, given):
            reached.set_result(lambda: real(ctx, given))
            await asyncio.Event().wait()

        steps[step] = implements(step)(held)
        async with serving({}, implementations=list(steps.values())) as service:
            run = await service.start(workflow, collection=collection, sources=[made_up.FOLDER])
            yield service, run, await reached

    return hold


async def tidegraph(service, *arguments, check=0):
    return await asyncio.to_thread(command, *arguments, env=service.endpoints.environment(), check=check)


async def test_a_first_build_is_listed_with_its_progress_and_dropping_its_collection_stops_it(
    held_at, collection, pool
):
    async with held_at(SORT_SOURCES) as (service, run, _):
        with patch.object(WorkflowHandle, "query", side_effect=AssertionError("Temporal Cloud bills a query")):
            [listed] = await until(lambda: service.client.runs(collection))
        assert (listed.id, listed.progress.stage, listed.waiting) == (run.id, "Sorting files", None)
        assert listed.asked == str(made_up.FOLDER)
        with pytest.raises(errors.NotFound, match="no build of it has published anything yet"):
            await service.run("ask", collection=collection, question="Who sold?")
        assert f"Stopped its run {run.id}" in (await tidegraph(service, "collections", "drop", collection, "-y")).stdout
        state = await run.describe()
    assert (state.status, state.published) == ("cancelled", [])
    assert await collections.find(pool, collection) is None


async def test_a_cancelled_build_says_what_it_had_published(held_at):
    async with held_at(PUBLISH_DOCUMENTS) as (service, run, _):
        said = (await tidegraph(service, "cancel", run.id)).stdout
        [published] = (await run.describe()).published
    assert published.startswith("the filings and tables")
    assert f"was cancelled. It had already published {published}" in said


async def test_a_cancelled_build_that_says_it_published_nothing_never_does(held_at, pool, collection):
    async with held_at(PUBLISH_OWNERSHIP, "graphBuild") as (_, run, late):
        async with pool.acquire() as conn, conn.transaction():
            # Its last write is to this row, so the attempt stops with all else done.
            await conn.execute("SELECT FROM collections WHERE collection = $1 FOR UPDATE", collection)
            attempt = asyncio.create_task(late())
            blocked = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid)))"
            await until(lambda: pool.fetchval(blocked, conn.get_server_pid()))
            await run.cancel()
            with pytest.raises(errors.Cancelled, match="It had published no filing"):
                await run.wait()
        with pytest.raises(errors.NotFound):
            await attempt
    assert await pool.fetchval("SELECT count(*) FROM graph_edges WHERE collection = $1", collection) == 0


async def test_runs_says_that_no_worker_took_a_run_and_that_a_terminated_one_was_terminated(service, collection):
    endpoints = service.endpoints.model_copy(update={"task_queue": collection})
    client, env = await Client.connect(endpoints), endpoints.environment()
    given = {"collection": collection, "question": "Who sold [bold]Apple[/bold]?"}
    await client.temporal.start_workflow("ask", given, id=collection, task_queue=collection)
    await until(lambda: client.runs(collection, questions=True))
    [listed] = json.loads((await asyncio.to_thread(command, "runs", "--json", env=env, check=0)).stdout)
    assert (listed["type"], listed["collection"], listed["asked"]) == ("ask", collection, given["question"])
    assert (listed["status"], listed["waiting"]["code"]) == ("running", "no_worker")

    await client.temporal.get_workflow_handle(collection).terminate(reason="by hand")
    with pytest.raises(errors.Cancelled, match=r"was terminated \(by hand\)"):  # As programs for 0.1.0 catch it.
        await client.attach(collection).wait()
    state = await client.attach(collection).describe()
    assert (state.status, state.error.code) == ("failed", "terminated")
    shown = (await asyncio.to_thread(command, "runs", env=env, check=0)).stdout
    assert f"{collection}  terminated" in shown and given["question"] in shown and "cancel" not in shown


async def test_every_step_has_a_summary_and_a_run_from_another_program_is_found_by_its_collection(service, collection):
    temporal, given = service.client.temporal, {"collection": collection, "sources": [str(made_up.DOCUMENTS)]}
    await temporal.execute_workflow("graphRefresh", given, id=collection, task_queue=service.client.task_queue)

    async def found():
        runs = {run.workflow_type async for run in temporal.list_workflows(f"TidegraphCollection = '{collection}'")}
        return runs >= {"graphRefresh", "graphBuild", "communityDetect", "communitySummarize"}

    await until(found)
    history = await temporal.get_workflow_handle(f"{collection}.graphBuild-1").fetch_history()
    steps = [event for event in history.events if event.HasField("activity_task_scheduled_event_attributes")]
    summaries = [json.loads(event.user_metadata.summary.data) for event in steps]
    assert {"Staging files", "Reading documents: 2 of 3", "Count graph"} <= set(summaries)


async def test_a_namespace_without_the_search_attribute_works_all_the_same(service, pool, sample):
    name = f"bare-{uuid4().hex[:8]}"
    request = RegisterNamespaceRequest(namespace=name, workflow_execution_retention_period={"seconds": 86400})
    await service.client.temporal.workflow_service.register_namespace(request)
    endpoints = service.endpoints.model_copy(update={"namespace": name})

    async def exists():
        try:
            return await (await Client.connect(endpoints)).temporal.count_workflows()
        except RPCError:
            return None

    await until(exists)
    async with serve(endpoints, pool, service.resources.processes, {}) as bare:
        assert not await has_collection_attribute(bare.client.temporal)
        assert (await bare.run("ask", collection=sample, question=made_up.QUESTION))["sources"]
        assert [run.asked for run in await until(lambda: bare.client.runs(sample, questions=True))] == [
            made_up.QUESTION
        ]


async def test_a_repeated_closing_step_adds_nothing_to_the_metrics(pool, collection):
    job = Job(id=collection, workflow_id=collection, collection=collection, budget_id=collection)
    await pool.execute(
        """
        INSERT INTO model_calls (call_id, collection, budget_id, job_id, workflow_id, step, model, request_hash,
            batched, state, prompt_tokens, completion_tokens, reserved_tokens, started_at, ends_at)
        SELECT gen_random_uuid(), $1, $1, $1, $1, 's', 'm', '', false, 'answered', 10, 1, 0, now(), now()
        FROM generate_series(1, 3)
        """,
        collection,
    )
    taken = await asyncio.gather(*(take_for_metrics(pool, job) for _ in range(3)))
    assert sorted(usage.prompt_tokens for usage in taken) == [0, 0, 30]
    assert (await job_usage(pool, job)).calls == 3


@pytest.mark.parametrize("question", ["問" * 2000, "😀" * 2000, "\x01" * 2000, '"' * 2000])
async def test_any_question_fits_a_summary(service, collection, question):
    assert len(asked({"question": question})) == 300
    with pytest.raises(errors.NotFound):
        await service.run("ask", collection=collection, question=question)
    assert len(json.dumps(cut_summary(question))) <= 400
