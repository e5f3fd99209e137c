"""Read a question, run a query, and gather the evidence that explains its result."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.queries import EXPLAIN_QUERY, LOOK_UP, PLAN_QUERY, RUN_QUERY, Explained
from tidegraph.answers import explanations, refusals
from tidegraph.answers.issuer_filings import filing_passages
from tidegraph.evidence.briefs import Brief
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.tokens import load_counter
from tidegraph.ownership import known_on
from tidegraph.queries.query import Memo, Query
from tidegraph.queries.running import edition_of, run_to_json
from tidegraph.queries.walked_quarters import WalkedQuarters
from tidegraph.queries.watchlists import expanded_plan
from tidegraph.questions import planning
from tidegraph.schema.jobs import Verbatim
from tidegraph.schema.queries import Plan, QueryRequest
from tidegraph.schema.query_data import QueryData
from tidegraph.store import collections, database
from tidegraph.store.graph import lookup
from tidegraph.store.runs import work


@asynccontextmanager
async def opened(ctx: Context, request: QueryRequest) -> AsyncIterator[Query]:
    async with known_on.snapshot(ctx.pool, request.collection, request.known_on, ctx.transaction_apart) as conn:
        await lookup.plan_with_arguments(conn)
        collection = await collections.require(conn, request.collection)
        query = Query(conn, request, collection.version, ctx.shared(Memo), ctx.cpu)
        if not request.known_on:
            query.links = partial(ctx.shared(WalkedQuarters).links, ctx.transaction_apart)
        yield query


@implements(PLAN_QUERY)
async def plan_query(ctx: Context, request: QueryRequest) -> Plan:
    async with database.snapshot(ctx.pool) as conn:
        return await planning.plan(conn, request)


@implements(RUN_QUERY)
async def run_query(ctx: Context, request: QueryRequest) -> Verbatim:
    async with opened(ctx, request) as query:
        _, data = await run_to_json(query)
        edition = await edition_of(query)
    return Verbatim(text=b'{"edition":"%b","data":%b}' % (edition.encode(), data))


look_up = implements(LOOK_UP)(run_query.function)


@implements(EXPLAIN_QUERY)
async def explain_query(ctx: Context, plan: Plan) -> Explained:
    if not (
        plan.parts
        or plan.refusal
        or plan.request.kind in planning.NOT_OF_POSITIONS
        or (plan.assumes and plan.request.kind == "rotation")
    ):
        # A worker of 0.1.0 may have planned it, in a run that was open at the upgrade.
        plan = await plan_query.function(ctx, plan.request)
    data, brief = await brief_of(ctx, plan)
    return Explained(data=data, brief=await work.put(ctx.pool, ctx.job, "brief", [brief]))


async def brief_of(ctx: Context, plan: Plan) -> tuple[QueryData, Brief]:
    """Run a planned question, and return its result with the evidence that explains it."""
    request = plan.request
    if plan.refusal:
        return refusals.NO_DATA, refusals.brief(plan, plan.refusal)
    async with opened(ctx, request) as query:
        query, plan = await expanded_plan(query, plan)
        data, draft = await explanations.explain(query, plan)
        if draft.refusal:
            return data, refusals.brief(plan, draft.refusal)
        issuers = await explanations.issuers_of(query, data)
    passages, unaffordable, counter = [], [], ctx.shared(load_counter)
    if issuers and (plan.topical or (draft.evidence and (plan.why or not plan.parts))):
        embedders = ctx.shared(Embedders).paid_by(ctx.pool, ctx.job)
        passages = await filing_passages(
            ctx.pool,
            embedders,
            request.collection,
            explanations.topic(plan),
            issuers,
            counter,
            request.known_on,
            data.period,
            dry_run=ctx.job.dry_run,
        )
        unaffordable = embedders.unaffordable
    return data, explanations.brief(draft, data, passages, counter).lacking(unaffordable)
