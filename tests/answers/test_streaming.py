"""A model's answer as it is written, from the provider through Postgres to a reader."""

import asyncio

import pytest

from tidegraph.answers.declining import shown_so_far
from tidegraph.answers.writing import write
from tidegraph.evidence.briefs import Brief
from tidegraph.llm.faults import Unanswered
from tidegraph.llm.replies import text_so_far
from tidegraph.schema.answers import AnswerOptions, Evidence, Piece, Restart
from tidegraph.store.runs import streams, usage

LETTER = Evidence(type="Sources", id="letter", title="Letter", text="We sold the ferry because we needed the cash.")
BRIEF = Brief(question="Why?", method="basic", options=AnswerOptions(), draft=[], evidence=[LETTER])


async def test_a_streamed_reply_is_metered_and_stored_as_a_whole_one_is(model, stand_in, pool):
    heard = []
    streamed = await write(BRIEF, model, heard.append)
    assert len(set(heard)) > 5 and heard[-1] == streamed.raw_answer
    assert await write(BRIEF, model) == streamed
    heard.clear()
    assert (await write(BRIEF, model, heard.append), heard) == (streamed, [])
    [sent], used = stand_in.log, await usage.job_usage(pool, model.job)
    assert (used.calls, used.prompt_tokens, used.completion_tokens) == (1, sent.prompt_tokens, sent.completion_tokens)


async def test_nothing_is_streamed_from_the_provider_unless_it_is_asked_for(model, stand_in):
    await write(BRIEF, model)
    assert not stand_in.log[0].body.keys() & {"stream", "stream_options"}


@pytest.mark.parametrize(("fault", "is_streamed"), [("no_stream", False), ("no_stream_options", True)])
async def test_a_server_that_refuses_streams_or_their_options_still_answers(model, stand_in, pool, fault, is_streamed):
    stand_in.inject(fault)
    heard = []
    answer = await write(BRIEF, model, heard.append)
    assert (answer.generated_by, any(heard), len(stand_in.billed())) == ("big", is_streamed, 1)
    assert (await usage.job_usage(pool, model.job)).completion_tokens > 0


@pytest.mark.parametrize("fault", ["stream_drop", "stream_error"])
async def test_half_a_stream_is_no_reply(model, stand_in, pool, fault):
    stand_in.inject(fault)
    with pytest.raises(Unanswered):
        await write(BRIEF, model, lambda _: None)
    assert not await pool.fetchval("SELECT count(*) FROM model_replies")


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("<think>Hm.</think> NO ferry [Data: Sources (1)].", "NO ferry [Data: Sources (1)]."),
        ("**NO_ANSWER**: It was $5 million or so.", ""),
        ("NO_ANSWER for 2015. It is not given.", ""),
        ("NO_ANSWER for 2015. Then $5 [Data: Sources (1)].", "No answer for 2015. Then $5 [Data: Sources (1)]."),
        ("Cash [Data: Sources (1)]. **NO_ANSWER:** The sum is not.", "Cash [Data: Sources (1)]. The sum is not."),
        ('{"summary": "NO_ANSWER Not here."}', '{"summary": "'),
    ],
)
def test_thinking_and_refusals_are_held_back(reply, shown):
    heard = [shown_so_far(text_so_far(reply[:length]), "Why?") for length in range(len(reply) + 1)]
    assert heard[-1] == shown and all(map(str.startswith, heard[1:], heard))


async def test_a_second_writer_restarts_the_reader_and_the_first_writes_in_vain(model, pool, collection):
    end = asyncio.Future()
    events = streams.read_until(pool, collection, end)
    async with streams.writing(pool, model.job, collection) as first:
        first("Because")
        assert await anext(events) == Piece(text="Because")
        async with streams.writing(pool, model.job, collection) as second:
            second("Because we")
            assert [await anext(events), await anext(events)] == [Restart(), Piece(text="Because we")]
            first("Because they")
            second("Because we sold")
            assert await anext(events) == Piece(text=" sold")
    end.set_result(None)
    assert [event async for event in events] == []
