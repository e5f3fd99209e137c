"""Send, collect and cancel batches of model calls."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.batching import ADVANCE_BATCHES, CANCEL_BATCHES, BatchState
from tidegraph.llm.batches import Batches
from tidegraph.schema.jobs import Nothing
from tidegraph.store.model_batches import exclusive


@implements(ADVANCE_BATCHES)
async def advance_batches(ctx: Context, _: Nothing) -> BatchState:
    if (model := chat_model(ctx)) is None:
        return BatchState()
    async with exclusive(ctx.pool, ctx.job.collection) as connection:
        waiting, problems = await Batches(model.server, connection, ctx.job).advance()
    return BatchState(waiting=waiting, problems=problems, poll_seconds=model.server.settings.batch_poll_seconds)


@implements(CANCEL_BATCHES)
async def cancel_batches(ctx: Context, _: Nothing) -> Nothing:
    if model := chat_model(ctx):
        async with exclusive(ctx.pool, ctx.job.collection) as connection:
            await Batches(model.server, connection, ctx.job).cancel()
    return Nothing()
