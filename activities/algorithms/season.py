"""Write a season report, and tell a refresh whether it owes one."""

from tidegraph.activities.algorithms.queries import opened
from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.season import (
    FIND_OWED_REPORT,
    KEEP_BASELINE,
    WRITE_SEASON_REPORT,
    Baseline,
    Owed,
    SeasonOrder,
)
from tidegraph.schema.jobs import Nothing
from tidegraph.schema.season import SeasonResult
from tidegraph.season import due
from tidegraph.season.scope import as_query, decide_scope
from tidegraph.season.telling import title_of
from tidegraph.season.writing import write_report
from tidegraph.store import season_reports
from tidegraph.store.graph import editions


@implements(WRITE_SEASON_REPORT)
async def write_season_report(ctx: Context, order: SeasonOrder) -> SeasonResult:
    state = await editions.state(ctx.pool, ctx.job.collection)
    async with opened(ctx, as_query(order.request)) as query:
        report = await write_report(await decide_scope(query))
    title = title_of(report.data)
    return await season_reports.save(ctx.pool, ctx.job.collection, title, report, state, by_refresh=order.by_refresh)


@implements(KEEP_BASELINE)
async def keep_baseline(ctx: Context, _: Nothing) -> Baseline:
    return Baseline(books=await season_reports.keep_baseline(ctx.pool, ctx.job.collection))


@implements(FIND_OWED_REPORT)
async def find_owed_report(ctx: Context, baseline: Baseline) -> Owed:
    """The stored baseline goes once no report is owed, now or after a deadline that is still to come."""
    collection = ctx.job.collection
    books = await season_reports.managers_books(ctx.pool, collection)
    is_thin = {one.period: one.is_thin for one in await season_reports.written_by_refresh(ctx.pool, collection)}
    if period := due.to_report(baseline.books, books, baseline.last, is_thin):
        return Owed(period=period)
    if all(period <= baseline.last for period in due.brought(baseline.books, books)):
        await season_reports.drop_baseline(ctx.pool, collection)
    return Owed(period=None)
