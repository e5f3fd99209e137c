"""How a step gets the model."""

from dataclasses import replace

from temporalio import activity

from tidegraph.activities.context import Context
from tidegraph.llm.model import ChatModel
from tidegraph.llm.server import connect


def chat_model(ctx: Context) -> ChatModel | None:
    """Return the model for this step's job, or None if none is set."""
    if (server := ctx.shared(connect)) is None:
        return None
    model = ChatModel(server, ctx.pool, ctx.job, ctx.lane == "bulk", ctx.attempt)
    return replace(model, stopping=activity.is_worker_shutdown) if activity.in_activity() else model
