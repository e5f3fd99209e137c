"""Recall a stored answer, or write and store a new one."""

import json
from contextlib import nullcontext
from importlib.metadata import version

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.answers import RECALL_ANSWER, WRITE_ANSWER
from tidegraph.answers.writing import estimate_answer, write
from tidegraph.evidence.briefs import Brief
from tidegraph.ids import stable_id
from tidegraph.llm.reranking import NOT_RERANKED, Rerankers
from tidegraph.schema.answers import Answer, AnswerOrder, Asked, Recalled
from tidegraph.store import collections, explanations, watchlists
from tidegraph.store.graph import editions
from tidegraph.store.runs import streams, work


def _release() -> str:
    return version("tidegraph")


def _writer(ctx: Context) -> str:
    """Return a hash of this worker's models."""
    model = chat_model(ctx)
    reranker = ["reranker"] if ctx.shared(Rerankers).settings.wanted else []
    return str(stable_id("models", *(model.server.settings.models if model else []), *reranker))


@implements(RECALL_ANSWER)
async def recall_answer(ctx: Context, asked: Asked) -> Recalled:
    await collections.require(ctx.pool, ctx.job.collection)
    state = await editions.state(ctx.pool, ctx.job.collection)
    lists = await watchlists.revision(ctx.pool, ctx.job.collection) if asked.method == "graph" else None
    beside = {"follows": ctx.job.follows, "typed": ctx.job.typed, "watchlists": lists}
    request = json.dumps(asked.request | {name: value for name, value in beside.items() if value}, sort_keys=True)
    key = f"{stable_id(str(state.version), ctx.shared(_release), asked.method, request)}:{_writer(ctx)}"
    return Recalled(key=key, answer=await explanations.recall(ctx.pool, ctx.job.collection, key), state=state)


@implements(WRITE_ANSWER)
async def write_answer(ctx: Context, order: AnswerOrder) -> Answer:
    [brief] = await work.items(ctx.pool, order.brief, Brief)
    if ctx.job.dry_run:
        return await estimate_answer(brief, chat_model(ctx))
    model, run_id = chat_model(ctx), ctx.job.streams_to
    async with streams.writing(ctx.pool, ctx.job, run_id) if model and run_id else nullcontext() as listener:
        answer = await write(brief, model, listener)
    answer = answer.model_copy(update={"filters": order.filters})
    if ctx.job.follows:
        answer = answer.going_on(ctx.job.follows, brief.question, ctx.job.dropped_filters, ctx.job.typed)
    # The worker that made the key may have other models than this one, or this one none.
    is_whole = answer.status == "complete" and all(warning.code != NOT_RERANKED for warning in answer.warnings)
    key = order.key if is_whole and (order.key or "").endswith(_writer(ctx)) else None
    return await explanations.save(
        ctx.pool, ctx.job.collection, brief.question, answer, key, order.state, order.asked_with
    )
