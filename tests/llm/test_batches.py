import pytest

from scripts.stand_in.model import error
from tidegraph.llm.batches import Batches
from tidegraph.llm.faults import BadKey
from tidegraph.store.model_batches import exclusive
from tidegraph.store.usage import job_usage


@pytest.fixture
def batch_api(stand_in):
    stand_in.batch_api.batches.clear()
    return stand_in.batch_api


async def on_batches(model, action=Batches.advance):
    async with exclusive(model.pool, model.job.collection) as connection:
        return await action(Batches(model.server, connection, model.job))


async def drain(model):
    problems, waiting = [], 1
    while waiting:
        waiting, found = await on_batches(model)
        problems += found
    return problems


async def test_a_batch_fills_the_store_at_half_price(model_with, call, stand_in, batch_api, collection):
    model = model_with(model_prices={collection: {"input": 2, "output": 2}})
    assert await model.queue(call(n) for n in range(5)) == 5
    assert await on_batches(model) == (5, [])
    assert await drain(model) == []
    assert [(await model.ask(call(n))).points[0].text for n in range(5)] == [f"Fact {n} holds." for n in range(5)]
    assert [entry.batched for entry in stand_in.log] == [True] * 5
    used = await job_usage(model.pool, model.job)
    assert used.cost_usd == pytest.approx((used.prompt_tokens + used.completion_tokens) / 1e6)


async def test_what_a_batch_fails_to_answer_is_asked_directly(model_with, call, stand_in, batch_api):
    stand_in.inject("prose", containing="Fact 1", times=1)
    stand_in.inject("error", containing="Fact 2", times=1)
    model = model_with()
    await model.queue(call(n) for n in range(4))
    [problem] = await drain(model)
    assert "answered 2 of 4" in problem
    for n in range(4):
        assert (await model.ask(call(n))).points
    assert sum(not entry.batched for entry in stand_in.log) == 2


async def test_a_batch_is_sent_once_though_its_worker_and_its_run_die(model_with, call, stand_in, batch_api, pool):
    batch_api.polls = 4
    first, second = model_with(), model_with()
    await first.queue([call(1), call(2)])
    await on_batches(first)
    await pool.execute("UPDATE model_batches SET provider_id = NULL WHERE job_id = $1", first.job.id)
    await on_batches(first)
    await second.queue([call(1), call(2)])
    await drain(second)
    batch_api.polls = 2
    assert await second.stored(call(1))
    assert (len(batch_api.batches), len(stand_in.log)) == (1, 2)


async def test_batches_keep_under_the_ceiling(model_with, call, stand_in, batch_api):
    model = model_with(max_tokens=6000)
    await model.queue(call(n) for n in range(30))
    await drain(model)
    assert 3000 < sum(it.prompt_tokens + it.completion_tokens for it in stand_in.log) <= 6000


async def test_cancelling_stops_the_batch_and_a_later_run_sends_its_own(model_with, call, stand_in, batch_api):
    batch_api.polls = 3
    first, second = model_with(), model_with()
    await first.queue([call()])
    await on_batches(first)
    await on_batches(first, Batches.cancel)
    batch_api.polls = 2
    assert [batch["status"] for batch in batch_api.batches.values()] == ["cancelled"]
    await second.queue([call()])
    await drain(second)
    assert await second.stored(call())


async def test_a_batch_outlasts_a_key_that_stops_working(model_with, call, stand_in, batch_api, monkeypatch):
    first, second = model_with(), model_with()
    await first.queue([call()])
    await on_batches(first)
    with monkeypatch.context() as patch, pytest.raises(BadKey):
        patch.setattr(batch_api, "retrieve", lambda _: error(401, "invalid_api_key", "Incorrect API key"))
        await on_batches(first)
    await drain(second)
    assert await second.stored(call())
    assert [entry.batched for entry in stand_in.log] == [True]
