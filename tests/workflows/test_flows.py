import asyncio
from collections import Counter

import pytest

from tests.harness import until
from tidegraph.schema import errors
from tidegraph.workflows.replay import LARGEST_SLICE, SLICES_PER_RUN


async def nothing(index, visits):
    pass


async def test_a_long_fan_out_visits_every_item_once_and_continues_as_new(probing, collection, pool):
    count = LARGEST_SLICE * SLICES_PER_RUN + 50
    async with probing(nothing) as (service, visits):
        run = await service.start("probe", collection=collection, count=count, bulk=True)
        result = await run.wait()
        child = await service.client.temporal.get_workflow_handle(f"{run.id}.fanOut-1").fetch_history()
    assert (result["status"], result["outcome"]["done"]) == ("complete", count)
    assert visits == dict.fromkeys(range(count), 1)
    assert child.events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    assert await pool.fetchval("SELECT count(*) FROM work_items WHERE collection = $1", collection) == 0


async def test_a_failed_item_is_named_and_a_passing_failure_repeats_only_its_own_item(probing):
    async def behave(index, visits):
        if index == 3:
            raise errors.ItemFailed("passage 3 of a.txt")
        if index == 2 and visits == 1:
            await asyncio.sleep(0.1)
            raise errors.Passing("busy", retry_after=0.1)

    async with probing(behave) as (service, visits):
        result = await service.run("probe", count=256, bulk=True)
    assert (result["status"], result["outcome"]["done"], result["outcome"]["failed"]) == ("partial", 255, 1)
    assert "passage 3 of a.txt" in result["warnings"][0]["message"]
    assert {index: count for index, count in visits.items() if count > 1} == {2: 2}


async def test_the_ceiling_stops_a_fan_out_and_a_child_shares_its_parents_budget(probing):
    async def behave(index, visits):
        if index >= 5:
            raise errors.BudgetReached("max_tokens")

    async with probing(behave) as (service, visits):
        run = await service.start("probe", count=300, through_child=True, maxTokens=77)
        result = await run.wait()
        parent = await run.handle.describe()
    assert (result["status"], [warning["code"] for warning in result["warnings"]]) == ("partial", ["budget_reached"])
    assert len(visits) < 100
    assert (result["job"]["budget_id"], result["job"]["max_tokens"]) == (parent.run_id, 77)


async def test_exhausted_quota_pauses_a_child_until_its_parent_is_signalled(probing):
    async def behave(index, visits):
        if visits == 1:
            raise errors.QuotaExhausted("no credit")

    async with probing(behave) as (service, visits):
        run = await service.start("probe", count=1, through_child=True)

        async def paused():
            return (await run.progress()).paused == "no credit"

        await until(paused)
        assert visits == {0: 1}
        await run.resume()
        assert (await run.wait())["outcome"]["done"] == 1


async def test_cancelling_ends_the_steps_in_flight_and_clears_the_scratch(probing, collection, pool):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def behave(index, visits):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with probing(behave) as (service, _):
        run = await service.start("probe", collection=collection, count=1)
        await started.wait()
        await run.cancel()
        with pytest.raises(errors.Cancelled):
            await run.wait()
        await stopped.wait()
    assert await pool.fetchval("SELECT count(*) FROM work_items WHERE collection = $1", collection) == 0


async def test_a_bug_in_a_step_fails_the_run_with_its_cause_and_is_not_retried(probing):
    async def behave(index, visits):
        raise KeyError("price")

    async with probing(behave) as (service, visits):
        with pytest.raises(errors.TidegraphError, match="visit_item failed: KeyError: 'price'"):
            await service.run("probe", count=1, through_child=True)
    assert visits == {0: 1}


async def test_capped_warnings_keep_every_kind_and_say_so(probing):
    async def behave(index, visits):
        raise errors.ItemFailed("no")

    async with probing(behave) as (service, _):
        result = await service.run("probe", count=1, warning_count=150)
    assert Counter(warning["code"] for warning in result["warnings"]) == {
        "common": 99,
        "item_failed": 1,
        "warnings_capped": 1,
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"cuont": 1}], "`cuont` is not a field: did you mean `count`"),
        ([{"count": "many"}], "`count`: it must be a whole number"),
        ([{"collection": "a b"}], "`collection`"),
        (["default"], "one JSON object"),
        ([{}, {}], "one JSON object"),
    ],
)
async def test_wrong_input_fails_and_names_the_field(probing, collection, arguments, message):
    async with probing(nothing) as (service, _):
        client = service.client
        await client.temporal.start_workflow("probe", args=arguments, id=collection, task_queue=client.task_queue)
        with pytest.raises(errors.InvalidInput, match=message):
            await client.attach(collection).wait()


async def test_a_misspelled_workflow_type_is_refused_with_a_suggestion(service):
    with pytest.raises(errors.InvalidInput, match="Did you mean graphBuild"):
        await service.run("graphBiuld")
