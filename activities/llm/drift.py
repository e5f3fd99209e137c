"""The rounds of a DRIFT search, and their merging."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.llm.search import hand_over, listing, open_searcher, search_locally
from tidegraph.activities.steps.search import EXPLORE, MERGE_LEADS, PLAN_ROUND, Drift, Gathered
from tidegraph.evidence.briefs import fit
from tidegraph.llm.model import ChatModel
from tidegraph.llm.tokens import load_counter
from tidegraph.schema.answers import Evidence
from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import ItemFailed
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.schema.search import DriftRequest
from tidegraph.search import drift
from tidegraph.search.drift import Lead
from tidegraph.search.reports.tracing import traced_reports
from tidegraph.store.runs import work


class Probe(Frozen):
    """One follow-up question or, with none, the reading of the reports."""

    request: DriftRequest
    follow_up: str = ""


@implements(PLAN_ROUND)
async def plan_round(ctx: Context, so_far: Drift) -> Work:
    request, rounds = so_far.request, so_far.rounds
    room = drift.most_steps(request) - sum(done.count for done in rounds)
    if not rounds:
        probes = [Probe(request=request)] if room else []
    else:
        asked = [probe.follow_up for done in rounds for probe in await work.items(ctx.pool, done, Probe)]
        leads = list((await work.results(ctx.pool, rounds[-1], Lead)).values())
        limit = -(-room // (request.depth - len(rounds) + 1)) if len(rounds) <= request.depth else 0
        questions = drift.next_questions(leads, [request.question, *asked], limit)
        probes = [Probe(request=request, follow_up=question) for question in questions]
    return await work.put(ctx.pool, ctx.job, f"round-{len(rounds)}", probes)


@implements(EXPLORE)
async def explore(ctx: Context, item: Item) -> Nothing:
    probe = await work.get(ctx.pool, item, Probe)
    # Only the question itself is reranked: a second for each follow-up would add up.
    request, searcher = probe.request, await open_searcher(ctx, probe.request, reranking=False)
    model = None if request.retrieve_only else chat_model(ctx)
    if probe.follow_up:
        narrower = request.model_copy(update={"question": probe.follow_up})
        found = await search_locally(ctx, searcher, narrower, drift.STEP_TOKENS)
        lead = drift.lead_from_search(found)
    else:
        reports = await drift.starting_reports(searcher, request)
        cited = [(it, request.question) for it in reports] if model else drift.cited_for(request.question, reports)
        traced = await traced_reports(ctx.pool, request.collection, cited)
        evidence = fit(traced, drift.STEP_TOKENS, ctx.shared(load_counter))
        if model and not reports:
            evidence = (await search_locally(ctx, searcher, request, drift.STEP_TOKENS)).brief.evidence
        lead = drift.lead_from_reports(request.question, reports, evidence)
    if model and lead.evidence:
        lead = await _by_model(model, probe, lead.evidence)
    await work.put_result(ctx.pool, item, lead)
    return Nothing()


async def _by_model(model: ChatModel, probe: Probe, evidence: list[Evidence]) -> Lead:
    call = drift.explore_call(probe.request.question, probe.follow_up, evidence)
    if not model.job.dry_run:
        try:
            return drift.read_lead(await model.ask(call), evidence)
        except ItemFailed as error:
            raise ItemFailed(f"{probe.follow_up or 'the reports'!r}: {error}") from error
    if reply := await model.stored(call):
        return drift.read_lead(reply, evidence)
    await model.estimate([call])
    if not probe.follow_up:
        more = drift.most_steps(probe.request) - 1
        await model.estimate_unseen(drift.EXPLORE, calls=more, input_tokens=more * drift.STEP_TOKENS)
    return Lead()


@implements(MERGE_LEADS)
async def merge_leads(ctx: Context, so_far: Drift) -> Gathered:
    request = so_far.request
    rounds = [list((await work.results(ctx.pool, done, Lead)).values()) for done in so_far.rounds]
    leads = [lead for found in rounds for lead in found]
    found = await search_locally(ctx, await open_searcher(ctx, request), request)
    if request.retrieve_only:
        return listing(drift.merge_passages(found.passages, leads, request.top_k), found.brief.warnings)
    complete = len(leads) == sum(done.count for done in so_far.rounds)
    return await hand_over(ctx, drift.merge(found.brief, leads, ctx.shared(load_counter), complete=complete))
