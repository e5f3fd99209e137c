"""The part of a build that gives passages their vectors. Until then they are found by their words alone."""

from tidegraph.activities.steps.embedding import CHECK_EMBEDDING, EMBED, PLAN_EMBEDDING, PUBLISH_VECTORS
from tidegraph.schema.jobs import Nothing
from tidegraph.workflows.flow import Flow


async def check_embedding(flow: Flow) -> None:
    """Refuse, before anything is paid for, to mix two models' vectors in one collection."""
    await flow.step(CHECK_EMBEDDING, Nothing())


async def embed_passages(flow: Flow) -> None:
    """Embed the published passages that have no vectors, and delete the vectors of those that are gone."""
    if flow.job.dry_run:
        return
    plan = await flow.step(PLAN_EMBEDDING, Nothing())
    if plan.problem:
        flow.warn("not_embedded", f"{plan.problem} The next build embeds the passages.", partial=True)
    if plan.work:
        await flow.fan_out(EMBED, plan.work, stage="Embedding passages")
    await flow.step(PUBLISH_VECTORS, Nothing())
