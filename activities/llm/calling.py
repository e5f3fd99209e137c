"""How a step gets the model."""

from temporalio import activity

from tidegraph.activities.context import Context
from tidegraph.activities.steps import queue_of
from tidegraph.llm.model import ChatModel
from tidegraph.llm.server import connect


def chat_model(ctx: Context) -> ChatModel | None:
    """Return the model for this step's job, or None if none is set."""
    if (server := ctx.shared(connect)) is None:
        return None
    bulk = activity.in_activity() and activity.info().task_queue.endswith(queue_of("bulk", ""))
    return ChatModel(server, ctx.pool, ctx.job, bulk, ctx.attempt)
