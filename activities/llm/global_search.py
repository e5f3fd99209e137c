"""Rate, map and reduce community reports, by a model or by rule."""

import asyncio
from uuid import UUID

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.global_search import (
    BATCH_REPORTS,
    JUDGE_ROUND,
    MAP_BATCH,
    NEXT_RATINGS,
    PLAN_READING,
    RATE_REPORTS,
    REDUCE_POINTS,
    DocumentFilter,
    Search,
    Verdict,
)
from tidegraph.answers.reflection import REFLECT
from tidegraph.answers.writing import ANSWER
from tidegraph.evidence.briefs import evidence_tokens
from tidegraph.llm.tokens import load_counter
from tidegraph.schema.answers import Evidence
from tidegraph.schema.communities import Community
from tidegraph.schema.errors import ItemFailed
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.search.reports import mapping, rounds, selection
from tidegraph.search.reports.mapping import MAP, ReportBatch
from tidegraph.search.reports.points import Mapped
from tidegraph.search.reports.reducing import CITATION_TOKENS, Extent, reduce_points, with_extent, with_themes
from tidegraph.search.reports.scope import passages_in_scope
from tidegraph.search.reports.selection import Irrelevant
from tidegraph.search.subjects import asks_for_themes, find_subject
from tidegraph.search.themes.finding import Themes, find_themes
from tidegraph.store.runs import work
from tidegraph.store.search.overview import main_sources


@implements(NEXT_RATINGS)
async def next_ratings(ctx: Context, search: Search) -> Work:
    """Batch the next level for the model to rate. Without one, `batch_reports` selects by rule."""
    tree = await work.items(ctx.pool, search.reports, Community) if chat_model(ctx) else []
    due = selection.next_to_rate(tree, await _relevant(ctx, search))
    batches = await asyncio.to_thread(mapping.rating_batches, search.request, due, ctx.shared(load_counter))
    return await work.put(ctx.pool, ctx.job, f"ratings-{len(search.ratings)}", batches)


@implements(RATE_REPORTS)
async def rate_reports(ctx: Context, item: Item) -> Nothing:
    batch = await work.get(ctx.pool, item, ReportBatch)
    try:
        if model := chat_model(ctx):
            await work.put_result(ctx.pool, item, await selection.rate(batch.question, batch.reports, model))
    except ItemFailed as error:
        raise batch.failed(item.index, error) from error
    return Nothing()


@implements(PLAN_READING)
async def plan_reading(ctx: Context, search: Search) -> Search:
    """Find the documents' themes if their reports have none, and put the reports in rounds of batches."""
    request, counter, model = search.request, ctx.shared(load_counter), chat_model(ctx)
    reports = await work.items(ctx.pool, search.reports, Community)
    index = await passages_in_scope(ctx.pool, request, await _documents(ctx, search))
    subject = await find_subject(index, request.question)
    found: dict[str, object] = {}
    beside_holders = any(it.basis != "entities" for it in reports)
    on_documents = search.reports_by_rule or (subject.lacking and not beside_holders)
    if on_documents and asks_for_themes(request.question, beside_holders=beside_holders):
        themes = await find_themes(index, subject, request.question, request.seed)
        found["themes"] = await work.put(ctx.pool, ctx.job, "themes", [themes])
        if subject.lacking or (not model and (themes.draft or themes.refusal)):
            reports = [it for it in reports if it.basis != "entities"]
    relevant = await _relevant(ctx, search) if model else None
    chosen = reports
    if relevant is not None and request.dynamic_community_selection:
        chosen = selection.deepest_relevant(reports, relevant)
    if not model or await asyncio.to_thread(mapping.fit_whole, request, chosen, counter):
        planned = [await asyncio.to_thread(mapping.map_batches, request, reports, relevant, counter)]
    else:
        ids = [it.community_id for it in chosen if it.basis == "entities"]
        sources = await main_sources(ctx.pool, request.collection, ids, subject.documents)
        if subject.documents and sources:
            chosen = [it for it in chosen if it.basis != "entities" or it.community_id in sources]
        planned, due = await asyncio.to_thread(mapping.plan_rounds, request, chosen, subject, sources, counter)
        found |= {"rounds_due": max(due, search.rounds_due), "abridged": True}
    found["rounds"] = [await work.put(ctx.pool, ctx.job, f"round-{n}", it) for n, it in enumerate(planned) if it]
    return search.model_copy(update=found | {"candidates": len(chosen) if model else 0})


@implements(BATCH_REPORTS)
async def batch_reports(ctx: Context, search: Search) -> Work:
    reports = await work.items(ctx.pool, search.reports, Community)
    relevant = await _relevant(ctx, search) if chat_model(ctx) else None
    batches = await asyncio.to_thread(mapping.map_batches, search.request, reports, relevant, ctx.shared(load_counter))
    return await work.put(ctx.pool, ctx.job, "batches", batches)


@implements(MAP_BATCH)
async def map_batch(ctx: Context, item: Item) -> Nothing:
    batch = await work.get(ctx.pool, item, ReportBatch)
    try:
        if mapped := await mapping.map_batch(batch, chat_model(ctx)):
            await work.put_result(ctx.pool, item, mapped)
    except ItemFailed as error:
        raise batch.failed(item.index, error) from error
    return Nothing()


@implements(JUDGE_ROUND)
async def judge_round(ctx: Context, search: Search) -> Verdict:
    """A round that failed in part, or that a dry run has no replies for, is no reason to stop."""
    *earlier, last = [list((await work.results(ctx.pool, it, Mapped)).values()) for it in search.read]
    is_whole = len(last) == search.read[-1].count
    return Verdict(adds_nothing=is_whole and rounds.adds_nothing([it for found in earlier for it in found], last))


@implements(REDUCE_POINTS)
async def reduce_to_brief(ctx: Context, search: Search) -> Work:
    request, counter, model = search.request, ctx.shared(load_counter), chat_model(ctx)
    mapped, read, planned = list[Mapped](), list[Evidence](), list[Evidence]()
    for batches in search.read:
        results = await work.results(ctx.pool, batches, Mapped)
        mapped += results.values()
        for index, batch in enumerate(await work.items(ctx.pool, batches, ReportBatch)):
            planned += batch.reports
            read += batch.reports if index in results or ctx.job.dry_run else []
    count = sum(batches.count for batches in search.read)
    unread = count - len(mapped)
    themes = (await work.items(ctx.pool, search.themes, Themes))[0] if search.themes else Themes()
    if unread and ctx.job.dry_run and model:
        noted = sum(counter.count(note.text) + CITATION_TOKENS for note in themes.notes)
        tokens = min(noted + count * MAP.typical_reply_tokens, request.reduce_tokens)
        await model.estimate_unseen(ANSWER, calls=1, input_tokens=tokens)
        if request.reflect:
            tokens = sum(evidence_tokens(it, counter) for it in (*planned, *themes.passages))
            await model.estimate_unseen(REFLECT, calls=1, input_tokens=min(tokens, request.reduce_tokens))
        mapped, themes = [], Themes()
    reports = await work.items(ctx.pool, search.reports, Community)
    brief = await reduce_points(ctx.pool, request, reports, await _documents(ctx, search), mapped, unread, counter)
    brief = with_themes(brief.model_copy(update={"warnings": search.warnings}), request, themes, counter)
    if model and search.candidates:
        extent = Extent(
            len(read), search.candidates - len(planned), search.candidates, search.stopped_early, search.abridged
        )
        brief = with_extent(brief, request, extent)
    return await work.put(ctx.pool, ctx.job, "brief", [brief])


async def _documents(ctx: Context, search: Search) -> list[UUID] | None:
    return (await work.items(ctx.pool, search.documents, DocumentFilter))[0].documents if search.documents else None


async def _relevant(ctx: Context, search: Search) -> dict[str, bool]:
    """Return the verdict on each report rated so far. Where a rating failed, its reports are read to be safe."""
    relevant: dict[str, bool] = {}
    for level in search.ratings:
        ruled_out = {key for found in (await work.results(ctx.pool, level, Irrelevant)).values() for key in found.ids}
        for batch in await work.items(ctx.pool, level, ReportBatch):
            relevant |= {report.id: report.id not in ruled_out for report in batch.reports}
    return relevant
