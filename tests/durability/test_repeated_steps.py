"""Temporal runs a step at least once: it may run twice, twice at once, or after its run has ended."""

import asyncio
from contextlib import suppress

import pytest
from temporalio.testing import ActivityEnvironment

from scripts.faults.jobs import differences, four_jobs, outcome
from tests.harness import slow
from tidegraph.activities.context import Implementation
from tidegraph.schema.errors import TidegraphError
from tidegraph.worker import registry


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return four_jobs(tmp_path_factory.mktemp("market"))


@pytest.mark.parametrize("name", ["documents", "filings", *slow("reports", "search")])
async def test_steps_run_twice_at_once_then_again_and_late_change_nothing_and_cost_nothing(
    serving, model_service, stand_in, pool, jobs, name
):
    job, attempts = jobs[name], []

    def repeated(step):
        async def run(ctx, argument):
            await asyncio.gather(step(ctx, argument), step(ctx, argument))
            attempts.append((step, ctx, argument))
            return await step(ctx, argument)

        return Implementation(step.step, run)

    async def run_on(service):
        await job.prepare(model_service.client, pool)
        stand_in.reset()
        return await service.run(job.workflow, **job.input)

    expected = await outcome(pool, name, await run_on(model_service))
    calls = len(stand_in.billed())
    async with serving(stand_in.environment, implementations=[*map(repeated, registry.implementations())]) as service:
        result = await run_on(service)
        assert differences(expected, await outcome(pool, name, result)) == []
        for step, ctx, argument in reversed(attempts):
            with suppress(TidegraphError):  # Its scratch is gone, and nobody waits for its result.
                await ActivityEnvironment().run(step.function, ctx, argument)
    assert differences(expected, await outcome(pool, name, result)) == []
    assert len(stand_in.billed()) == calls
    assert any(not digest.startswith("0 rows") for table, digest in expected.items() if table == "graph_edges")
