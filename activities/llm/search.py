"""Gather the evidence of a basic or a local search."""

from collections.abc import Sequence

from tidegraph.activities.algorithms.queries import brief_of
from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.search import GATHER_BASIC, GATHER_LOCAL, Gathered
from tidegraph.evidence.briefs import EVIDENCE_TOKENS, Brief
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.reranking import Rerankers
from tidegraph.llm.tokens import load_counter, take_within
from tidegraph.questions import planning
from tidegraph.schema.answers import RetrievedPassage, SearchRequest
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Ambiguous, InvalidInput, NotFound
from tidegraph.schema.queries import QueryRequest
from tidegraph.search.basic import gather_basic
from tidegraph.search.local import OwnershipContext, gather_local, off_topic_words
from tidegraph.search.retrieval import Searcher, SearchResult
from tidegraph.store import database
from tidegraph.store.runs import work

# A workflow's result may take 2 MiB.
_LISTED_BYTES = 1_000_000
_QUERY_FIELDS = {"collection", "question", "period", "known_on", "dry_run"}


@implements(GATHER_BASIC)
async def gather_passages(ctx: Context, request: SearchRequest) -> Gathered:
    searcher = await open_searcher(ctx, request)
    return await _deliver(ctx, request, _priced(await gather_basic(searcher, request), searcher))


@implements(GATHER_LOCAL)
async def gather_surroundings(ctx: Context, request: SearchRequest) -> Gathered:
    return await _deliver(ctx, request, await search_locally(ctx, await open_searcher(ctx, request), request))


async def _deliver(ctx: Context, request: SearchRequest, found: SearchResult) -> Gathered:
    return listing(found.passages, found.brief.warnings) if request.retrieve_only else await hand_over(ctx, found.brief)


async def open_searcher(ctx: Context, request: SearchRequest, *, reranking: bool = True) -> Searcher:
    searcher = await Searcher.open(ctx.pool, ctx.shared(Embedders).paid_by(ctx.pool, ctx.job), request)
    return await searcher.reranking(ctx.shared(Rerankers)) if reranking else searcher


async def search_locally(
    ctx: Context, searcher: Searcher, request: SearchRequest, budget: int = EVIDENCE_TOKENS
) -> SearchResult:
    found = await gather_local(
        searcher, request, await _filed(ctx, searcher, request), budget, ctx.shared(load_counter)
    )
    return _priced(found, searcher)


def _priced(found: SearchResult, searcher: Searcher) -> SearchResult:
    """Say so if the run's ceiling left no money to embed the question."""
    unaffordable = searcher.embedders.unaffordable if searcher.embedders else []
    return SearchResult(found.brief.lacking(unaffordable), found.passages)


async def _filed(ctx: Context, searcher: Searcher, request: SearchRequest) -> OwnershipContext | None:
    """Return what the ownership graph says of the nodes that the question names. A filter asks for documents alone."""
    if request.filtered or request.basis == "entities":
        return None
    try:
        async with database.snapshot(ctx.pool) as conn:
            plan = await planning.plan_about_names(conn, QueryRequest(**request.model_dump(include=_QUERY_FIELDS)))
        if plan is None:
            return None
        data, brief = await brief_of(ctx, plan)
    except (Ambiguous, InvalidInput, NotFound):
        # The name is ambiguous, or has no filing in the period. That matters only if holdings were asked about.
        if searcher.index.size or (off_topic_words(request.question) and not request.question.islower()):
            return None
        raise
    off_topic = (
        []
        if plan.parts and not plan.ignored
        else off_topic_words(request.question, [node.asked for node in data.resolved])
    )
    return OwnershipContext(brief, [node.node_id for node in data.resolved], data.period, off_topic)


async def hand_over(ctx: Context, brief: Brief) -> Gathered:
    return Gathered(brief=await work.put(ctx.pool, ctx.job, "brief", [brief]))


def listing(passages: Sequence[RetrievedPassage], warnings: list[Notice]) -> Gathered:
    listed = take_within(passages, lambda passage: len(passage.model_dump_json().encode()), _LISTED_BYTES)
    if len(listed) < len(passages):
        message = f"Only {len(listed)} of the {len(passages)} passages fit in a result."
        warnings = [*warnings, Notice(code="passages_capped", message=message)]
    return Gathered(passages=listed, warnings=warnings)
