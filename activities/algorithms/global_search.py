"""Find the reports of a global search."""

import asyncio

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.global_search import GATHER_REPORTS, RANK_REPORTS, DocumentFilter, Search
from tidegraph.schema.answers import Answer, GlobalSearchRequest
from tidegraph.schema.communities import Community
from tidegraph.search.reports.relevance import rank_reports
from tidegraph.search.reports.scope import find_reports
from tidegraph.store.database import snapshot
from tidegraph.store.runs import work


@implements(GATHER_REPORTS)
async def gather_reports(ctx: Context, request: GlobalSearchRequest) -> Search:
    async with snapshot(ctx.pool) as connection:
        in_scope = await find_reports(connection, request)
    reports = await work.put(ctx.pool, ctx.job, "reports", in_scope.reports)
    documents = None
    if in_scope.documents is not None:
        documents = await work.put(ctx.pool, ctx.job, "documents", [DocumentFilter(documents=in_scope.documents)])
    return Search(
        request=request,
        reports=reports,
        documents=documents,
        warnings=in_scope.warnings,
        reports_by_rule=in_scope.by_rule,
    )


@implements(RANK_REPORTS)
async def retrieve_reports(ctx: Context, search: Search) -> Answer:
    reports = await work.items(ctx.pool, search.reports, Community)
    ranked = await asyncio.to_thread(rank_reports, search.request.question, reports)
    return Answer(method="global", passages=ranked[: search.request.top_k], warnings=search.warnings)
