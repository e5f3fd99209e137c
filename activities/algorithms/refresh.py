"""Find what a build left behind the graph, and record that it has caught up."""

from datetime import date

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.refresh import LIST_GROUPINGS, SETTLE, Changes, Grouping, Groupings
from tidegraph.schema.jobs import Nothing
from tidegraph.store import communities, stale


@implements(LIST_GROUPINGS)
async def list_groupings(ctx: Context, changes: Changes) -> Groupings:
    """List them oldest first, since a quarter's communities start from those of the quarter before."""
    stored = {(found.basis, found.period) for found in await communities.partitions(ctx.pool, ctx.job.collection)}
    scopes = stored | {(change.basis, change.period) for change in changes.stale}
    changed = {change.period for change in changes.stale}
    latest = max((period for _, period in scopes if period), default=None)
    return Groupings(
        groupings=[
            Grouping(basis=basis, period=period, changed=period in changed, current=period in (None, latest))
            for basis, period in sorted(scopes, key=lambda scope: (scope[1] or date.max, scope[0]))
        ]
    )


@implements(SETTLE)
async def settle_changes(ctx: Context, changes: Changes) -> Nothing:
    async with ctx.pool.acquire() as connection:
        for change in changes.stale:
            await stale.settle(connection, ctx.job.collection, change)
    return Nothing()
