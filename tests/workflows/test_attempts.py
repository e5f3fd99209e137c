"""An outage is waited out for as long as it lasts. What a step brings on itself ends its run, with the cause."""

import asyncio
import errno
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial

import asyncpg
import psutil
import pytest

from tests.harness import ROOT, serve, until
from tidegraph import sample
from tidegraph.activities.processes import Processes
from tidegraph.client import Client
from tidegraph.client.workers import live_workers
from tidegraph.schema import errors
from tidegraph.schema.jobs import Outcome, Slice
from tidegraph.store import collections
from tidegraph.store.database import connected
from tidegraph.workflows import attempts
from tidegraph.workflows.replay import MOST_INTERRUPTIONS


async def waiting(run, code):
    async def found():
        reason = (await run.describe()).waiting
        return reason.message if reason and reason.code == code else None

    return await until(found)


@pytest.mark.slow
async def test_steps_that_are_cut_short_each_time_end_their_runs_with_the_step_and_the_likely_cause(probing, pool):
    async def statement(setting, sql):
        async with pool.acquire() as conn, conn.transaction():
            await conn.execute(f"SET LOCAL {setting} = '20ms'")
            await asyncio.sleep(0.1)
            await conn.execute(sql)

    async def times_out(index, visits):
        await statement("statement_timeout", "SELECT pg_sleep(5)")

    async def idles(index, visits):
        await statement("idle_in_transaction_session_timeout", "SELECT")

    async def hangs(index, visits):
        await asyncio.sleep(1)

    async def given_up(behave, **request):
        async with probing(behave) as (service, visits):
            run = await service.start("probe", **request)
            with pytest.raises(errors.GaveUp) as failure:
                await run.wait()
        return str(failure.value), visits.total()

    timeout, quick, idle, stuck = await asyncio.gather(
        given_up(times_out, count=1),
        given_up(times_out, first="quick"),
        given_up(idles, count=1),
        given_up(hangs, first="brief"),
    )
    assert 'visit_item ("Visiting: 1 of 1")' in timeout[0] and "`statement_timeout`" in timeout[0]
    assert "glance_once" in quick[0] and "`statement_timeout`" in quick[0]
    assert "idle_in_transaction_session_timeout" in idle[0]
    assert "glance_briefly" in stuck[0] and "did not end" in stuck[0]
    assert (timeout[1], quick[1], stuck[1]) == (MOST_INTERRUPTIONS, MOST_INTERRUPTIONS + 1, MOST_INTERRUPTIONS)


async def test_an_outage_uses_up_no_attempt_and_a_step_that_is_cut_short_once_finishes(probing):
    async def behave(index, visits):
        if visits == 1:
            raise asyncpg.QueryCanceledError("canceling statement due to user request")
        if visits < 3 * MOST_INTERRUPTIONS:
            raise errors.Passing("The model server answered 503.", retry_after=0.01)

    async with probing(behave) as (service, _):
        assert (await service.run("probe", count=1))["status"] == "complete"


async def test_a_slice_that_gets_further_each_time_is_not_given_up(monkeypatch):
    async def one_more_item(task):
        if task.settled == 2 * MOST_INTERRUPTIONS:
            return "done"
        settled = {str(index): Outcome(done=1) for index in range(task.settled + 1)}
        raise attempts._CutShort(
            "it died", replace(task, argument=task.argument.model_copy(update={"settled": settled}))
        )

    monkeypatch.setattr(attempts, "_queued", one_more_item)
    task = attempts.Task(None, "visit", "bulk", None, "Visiting", Slice(work_id="w", start=0, stop=32), Outcome)
    assert await attempts.attempt(task, print) == "done"


@pytest.mark.parametrize(
    ("first", "error", "reason"),
    [
        (None, errors.Passing("The model server answered 503."), "answered 503"),
        (None, OSError(errno.ENOSPC, "No space left on device"), "the worker's disk is full"),
        (None, asyncpg.DiskFullError("could not extend file"), "the database's disk is full"),
        ("quick", ConnectionRefusedError("Connect call failed"), "Waiting for the database"),
    ],
)
async def test_a_waiting_run_says_why(probing, first, error, reason):
    async def behave(index, visits):
        raise error

    async with probing(behave) as (service, _):
        run = await service.start("probe", count=1, first=first, through_child=not first)
        assert reason in await waiting(run, "retrying")
        await run.terminate("done")


async def test_a_quick_step_that_is_slow_goes_to_the_queue_and_finishes(probing):
    async def behave(index, visits):
        if visits == 1:
            await asyncio.Event().wait()

    async with probing(behave) as (service, visits):
        assert (await service.run("probe", first="quick"))["status"] == "complete"
    assert visits == {None: 2}


async def test_a_wrong_value_of_our_own_is_not_called_the_users(probing):
    async with probing(None) as (service, _):
        with pytest.raises(errors.Internal, match="not in your input: it made a wrong Work: `count` is required"):
            await service.run("probe", first="misshapen")


@pytest.mark.slow
async def test_a_step_that_kills_its_worker_each_time_ends_its_run(endpoints, pool, collection):
    async def given_up(queue, **request):
        async def supervise():
            while True:
                command = [sys.executable, "-m", "tests.workflows.probe_worker", queue]
                worker = await asyncio.create_subprocess_exec(*command, cwd=ROOT)
                try:
                    await worker.wait()
                finally:
                    with suppress(ProcessLookupError):
                        worker.kill()

        supervisor = asyncio.create_task(supervise())
        try:
            client = await Client.connect(endpoints.model_copy(update={"task_queue": queue}))
            await until(lambda: live_workers(client.temporal, queue))
            run = await client.start("probe", request)
            assert "its worker died" in await waiting(run, "retrying")
            with pytest.raises(errors.GaveUp, match=r"its worker died.*out of memory") as failure:
                await run.wait()
            return str(failure.value)
        finally:
            supervisor.cancel()

    queued, quick = await asyncio.gather(
        given_up(f"{collection}-1", count=1), given_up(f"{collection}-2", first="quick")
    )
    assert "visit_item" in queued and "glance_once" in quick


@pytest.mark.slow
async def test_a_derivation_that_is_killed_costs_its_own_run_and_no_other(endpoints, new_database):
    """The builds stop at their collections' locks, inside the processes that would derive them."""
    processes, filings = Processes(), {"sources": [sample.FILINGS]}
    async with connected(new_database) as pool, serve(endpoints, pool, processes, {}) as service:

        async def deriving(holder):
            ports = "SELECT client_port FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))"
            blocked = {row[0] for row in await pool.fetch(ports, holder.get_server_pid())}
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if any(each.laddr.port in blocked for each in child.net_connections()):
                        return child
            return None

        async with pool.acquire() as one, pool.acquire() as two, one.transaction(), two.transaction():
            await collections.lock(one, "doomed")
            await collections.lock(two, "spared")
            doomed = await service.start("graphBuild", collection="doomed", **filings)
            spared = await service.start("graphBuild", collection="spared", **filings)
            other = await until(partial(deriving, two))
            for _ in range(2):
                victim = await until(partial(deriving, one))
                victim.kill()
                await until(partial(asyncio.to_thread, lambda victim=victim: not victim.is_running()))
            with pytest.raises(errors.GaveUp, match=r"publish_ownership.*out of memory"):
                await doomed.wait()
            assert await deriving(two) == other
        assert (await spared.wait())["edges"] > 0
    processes.close()
