import asyncio

import asyncpg
import pytest

from tests.databases import own_database, value
from tests.harness import slow
from tests.ownership.sec.graphs import until
from tidegraph import sample
from tidegraph.local import backups, doctor, programs
from tidegraph.schema.answers import Restart
from tidegraph.schema.errors import Unavailable
from tidegraph.store.database import connected, holding, trial
from tidegraph.store.runs import streams

# All that a client can leave in a session.
LEFT_BEHIND = """
    SELECT ARRAY(
        SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name' AND setting <> reset_val
        UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name IN ('jit', 'search_path')
        UNION ALL SELECT statement FROM pg_prepared_statements
        UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
        UNION ALL SELECT relname::text FROM pg_class WHERE relnamespace = pg_my_temp_schema()
        UNION ALL SELECT pg_listening_channels())
"""


async def left_behind(url, sessions):
    """Look into that many of the pooler's sessions, as another program would."""
    others = [await asyncpg.connect(url, statement_cache_size=0) for _ in range(sessions)]
    try:
        for other in others:
            await other.execute("BEGIN")
        return [left for other in others for left in await other.fetchval(LEFT_BEHIND)]
    finally:
        for other in others:
            other.terminate()


@pytest.mark.parametrize("mode", ["transaction", *slow("session")])
async def test_builds_queries_and_searches_work_through_pgbouncer_and_leave_nothing_in_its_sessions(
    mode, pgbouncer, new_database, serving_at, stand_in
):
    env = stand_in.environment | {"TIDEGRAPH_EMBEDDING_MODEL": "text-embedding-3-small"}
    sources = [sample.FILINGS, sample.REFERENCE, sample.DOCUMENTS]
    with pgbouncer(new_database, mode) as url:
        async with serving_at(url, env) as service:
            built = await service.run("graphBuild", sources=sources)
            assert (built["status"], built["filings"], built["documents"]) == ("complete", 72, 3)
            today = await service.run("graphQuery", kind="crowding")
            before = await service.run("graphQuery", kind="crowding", known_on="2024-03-01")
            assert before["data"]["period"] < today["data"]["period"]
            found = await service.run("basicSearch", question="What did Halcyon recall?", retrieve_only=True)
            assert "Halcyon" in found["passages"][0]["text"]
            assert await value(new_database, "SELECT count(*) FROM passage_vectors") > 0
        assert await left_behind(url, 20) == []


@pytest.mark.parametrize("mode", [None, "session", "transaction"])
async def test_settings_hold_for_every_statement_and_only_direct_connections_keep_statements(
    mode, pgbouncer, new_database
):
    with pgbouncer(new_database, mode or "session") as pooled:
        async with connected(f"{pooled if mode else new_database}?work_mem=7MB", size=1) as pool:
            asked = "SELECT current_setting('jit') || ' ' || current_setting('work_mem')"
            assert await pool.fetchval(asked) == "off 7MB"
            with pytest.raises(asyncpg.DivisionByZeroError):
                await pool.fetchval("SELECT 1 / 0")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(pool.execute("SELECT pg_sleep($1)", 60), 0.1)
            async with pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
                assert await connection.fetchval(asked) == "off 7MB"
            assert await pool.fetchval("SELECT count(*) > 0 FROM pg_prepared_statements") == (mode is None)


@pytest.mark.parametrize("pooled", [False, True])
async def test_a_held_lock_keeps_others_out_while_each_statement_commits(pooled, pgbouncer, new_database):
    order = []

    async def second(pool):
        async with holding(pool, "a"):
            order.append("second")

    with pgbouncer(new_database, "transaction") as url:
        async with connected(url if pooled else new_database) as pool:
            async with holding(pool, "a") as connection:
                waiter = asyncio.create_task(second(pool))
                await until(lambda: pool.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
                await connection.execute("INSERT INTO collections (collection) VALUES ('seen')")
                order.append(await pool.fetchval("SELECT collection FROM collections"))
            await waiter
        assert order == ["seen", "second"]
        assert await left_behind(url, 5) == []


async def test_doctor_meets_what_the_worker_would_and_changes_nothing(pgbouncer, new_database, home, monkeypatch):
    with pgbouncer(new_database, "transaction") as url:
        monkeypatch.setenv("TIDEGRAPH_DATABASE_URL", url)
        assert "through a pooler" in await doctor._postgres(home)
        monkeypatch.setenv("TIDEGRAPH_DATABASE_URL", f"{url}?pgbouncer=false")
        with pytest.raises(Unavailable, match="unsupported startup parameter"):
            await doctor._postgres(home)
    async with trial(new_database) as (pool, route):
        assert not route.pooled
        assert await pool.fetchval("SELECT to_regclass('tidegraph_migrations'), to_regtype('vector')") is None


@pytest.mark.parametrize("mode", ["transaction", *slow("session")])
async def test_backup_and_restore_go_through_a_pooler_and_leave_nothing_in_its_sessions(
    mode, pgbouncer, new_database, endpoints, tmp_path
):
    async with connected(new_database) as pool:
        await pool.execute("INSERT INTO collections (collection) VALUES ('kept')")
        await pool.execute("CREATE TABLE notes AS SELECT repeat(md5(n::text), 40) t FROM generate_series(1, 20000) n")
    with pgbouncer(new_database, mode, server_round_robin=1) as url:
        await left_behind(url, 5)
        for file in (tmp_path / "first.dump", tmp_path / "second.dump"):
            await asyncio.to_thread(backups.back_up, url, file, programs.fetch(print))
        assert await left_behind(url, 5) == []
    async with own_database(endpoints.database()) as other:
        with pgbouncer(other, mode) as url:
            assert await backups.restore(url, file, programs.fetch(print), ours=False) == ["kept"]
            assert await left_behind(url, 5) == []
        digest = "SELECT md5(string_agg(t, '' ORDER BY t)) FROM notes"
        assert await value(other, digest) == await value(new_database, digest)


@pytest.mark.slow
async def test_a_pool_larger_than_a_session_poolers_does_not_starve_itself(pgbouncer, new_database):
    with pgbouncer(new_database, "session", default_pool_size=3, query_wait_timeout=60) as url:
        async with connected(url, size=5) as pool:
            assert await asyncio.gather(*(pool.fetchval("SELECT 1 FROM pg_sleep(0.2)") for _ in range(5))) == [1] * 5


@pytest.mark.slow
async def test_an_answer_streams_through_pgbouncer_and_starts_over_when_its_call_is_retried(
    pgbouncer, new_database, serving_at, stand_in, monkeypatch
):
    with pgbouncer(new_database, "transaction") as url:
        async with serving_at(url, stand_in.environment) as service, connected(url, size=1) as reader:
            await service.run("graphBuild", sources=[sample.DOCUMENTS])
            monkeypatch.setattr(stand_in, "delay", 2)
            stand_in.inject("stream_drop", times=1)
            run = await service.start("ask", question="What did Halcyon recall?", stream=True)
            result = asyncio.create_task(run.wait())
            events = [event async for event in streams.read_until(reader, run.id, result)]
    second_try = events[events.index(Restart()) + 1 :]
    assert second_try and result.result()["raw_answer"].startswith("".join(piece.text for piece in second_try))
    assert result.result()["usage"]["calls"] == 1
