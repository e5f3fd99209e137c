"""Read the paths that were given straight to a workflow."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.staging import STAGE, Sources, Staged
from tidegraph.ingest.staging import stage
from tidegraph.store.runs import sources


@implements(STAGE)
async def stage_sources(ctx: Context, given: Sources) -> Staged:
    """A path that cannot be read is kept in the batch with the reason. A relative one fails the run."""
    batch = await stage(ctx.pool, given.sources, collection=ctx.job.collection)
    return Staged(batch=batch, sent_as=await sources.sent_names(ctx.pool, given.sources))
