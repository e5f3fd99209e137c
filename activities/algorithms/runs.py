"""End a run."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.runs import CLOSE
from tidegraph.schema.common import Usage
from tidegraph.schema.jobs import Nothing
from tidegraph.store import work


@implements(CLOSE)
async def close_run(ctx: Context, _: Nothing) -> Usage:
    """Clear the run's scratch, and return what it spent."""
    await work.clear(ctx.pool, ctx.job)
    return Usage()
