"""Indexing steps that plan or make model calls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any
from uuid import UUID

from tidegraph.activities.context import Context, implements
from tidegraph.activities.labelling import apply_labels
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.documents import (
    EXTRACT_BY_MODEL,
    FIT_ENTITY_TYPES,
    PLAN_EXTRACTION,
    PLAN_SUMMARIES,
    QUEUE_CALLS,
    SUMMARIZE,
    FittedTypes,
    Indexing,
    IndexingPlan,
    PassageGroup,
    PassageJob,
    Queueing,
    Read,
    SummaryJob,
    SummaryText,
)
from tidegraph.documents.content import ISSUER_MARKS, one_line
from tidegraph.documents.entities.expected_calls import Forecast, forecast
from tidegraph.documents.entities.model_extraction import (
    DESCRIBE,
    EXTRACT,
    EXTRACT_MISSED,
    Asking,
    describing,
    to_extraction,
)
from tidegraph.documents.entities.rule_extraction import RULES
from tidegraph.documents.entities.type_fitting import SAMPLED_PASSAGES, fitted_types, fitting
from tidegraph.llm.model import ChatModel
from tidegraph.llm.prompts import Call
from tidegraph.llm.tokens import pack
from tidegraph.schema.common import Notice
from tidegraph.schema.documents import AUTO, USUAL_TYPES, IndexOptions
from tidegraph.schema.errors import BudgetReached, ItemFailed, Passing
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.store.documents import choices, drafts, mentions, replacing
from tidegraph.store.documents.choices import Choices
from tidegraph.store.documents.drafts import Unextracted
from tidegraph.store.runs import work
from tidegraph.text.terms import heading

_GROUP_CHARACTERS = 500_000


@implements(FIT_ENTITY_TYPES)
async def fit_entity_types(ctx: Context, request: Indexing) -> FittedTypes:
    """Return the types that were fitted to the collection, asking a model if none were."""
    collection = ctx.job.collection
    kept = await choices.kept(ctx.pool, collection)
    if not (model := _indexing_model(ctx, request.options, kept)):
        cause = "This collection is indexed by rule" if chat_model(ctx) else "No model is set (TIDEGRAPH_MODEL)"
        message = f"{cause}, so no entity types were fitted. The rules guess only person, organization and place."
        return FittedTypes(warning=Notice(code="entity_types_not_fitted", message=message))
    if kept.entity_types_fitted:
        return FittedTypes(entity_types=kept.entity_types)
    removing = await _removing(ctx, request.options)
    if not (sample := await choices.sample(ctx.pool, collection, request.files, removing, SAMPLED_PASSAGES)):
        return FittedTypes()
    try:
        reply = await model.ask_or_estimate(fitting(sample))
    except (BudgetReached, ItemFailed) as error:
        code = "budget_reached" if isinstance(error, BudgetReached) else "item_failed"
        message = f"No entity types were fitted, so nothing was extracted. Run again with `auto` to go on: {error}"
        return FittedTypes(warning=Notice(code=code, message=message), partial=True)
    types = reply and fitted_types(reply)
    if types and not ctx.job.dry_run:
        types = await choices.keep_fitted(ctx.pool, collection, types)
    return FittedTypes(entity_types=types)


def _indexing_model(ctx: Context, options: IndexOptions, kept: Choices) -> ChatModel | None:
    return None if (kept.by_rule if options.by_rule is None else options.by_rule) else chat_model(ctx)


async def _removing(ctx: Context, options: IndexOptions) -> list[UUID]:
    named = await replacing.named(ctx.pool, ctx.job.collection, options.remove)
    return [document for found in named.values() for document in found]


@implements(PLAN_EXTRACTION)
async def plan_extraction(ctx: Context, request: Indexing) -> IndexingPlan:
    """List the passages that have no extraction yet. A dry run adds their cost to its usage, and lists none."""
    options, kept = request.options, await choices.kept(ctx.pool, ctx.job.collection)
    model, types = _indexing_model(ctx, options, kept), options.entity_types or kept.entity_types or USUAL_TYPES
    # Fitting them has failed, or in a dry run is yet to be done. Extracting with others would be paid for twice.
    unfitted = types == AUTO
    if model and kept.entity_types and not (unfitted or ctx.job.dry_run or set(types) == set(kept.entity_types)):
        await choices.keep(ctx.pool, ctx.job.collection, Choices(entity_types=types, entity_types_fitted=False))
    asking = Asking(entity_types=[*AUTO, *USUAL_TYPES] if unfitted else types, second_pass=options.second_pass)
    extractor = asking.extractor(model.name(EXTRACT)) if model else RULES
    removing = await _removing(ctx, options)
    async with ctx.pool.acquire() as conn, conn.transaction():
        await apply_labels(ctx, conn, request, (await work.results(conn, request.files, Read)).values(), removing)
    passages = await drafts.unextracted(ctx.pool, request.files, removing, extractor, by_rule=model is None)
    new_tokens = sum(passage.tokens for passage in passages)
    titles = await _titles(model, asking, passages) if model else [passage.subject for passage in passages]
    new_names = 0
    if ctx.job.dry_run and model:
        expected = await ctx.cpu(forecast, [passage.text for passage in passages])
        new_names = expected.names
        await _estimate(ctx, model, asking, passages, titles, options, expected)
    if ctx.job.dry_run or (model and unfitted):
        passages, titles = [], []
    jobs = [
        PassageJob(
            content_hash=passage.content_hash,
            subject=passage.subject,
            text=passage.text,
            label=f"passage {passage.position + 1} of {passage.key}",
            heading=title,
            extractor=extractor,
            entity_types=types,
            second_pass=options.second_pass,
        )
        for passage, title in zip(passages, titles, strict=True)
    ]
    groups = [PassageGroup(passages=group) for group in pack(jobs, lambda job: len(job.text), _GROUP_CHARACTERS)]
    listed = await work.put(ctx.pool, ctx.job, "passages", jobs if model else groups)
    return IndexingPlan(
        passages=listed,
        receipt=await work.put(ctx.pool, ctx.job, "publication", [Nothing()]),
        extractor=extractor,
        by_model=model is not None,
        new_tokens=new_tokens,
        new_names=new_names,
        entity_types=types if model and not unfitted else [],
    )


async def _titles(model: ChatModel, asking: Asking, passages: Sequence[Unextracted]) -> list[str]:
    """Return what each passage is shown under: its heading, unless a reply under its bare subject is paid for."""
    titles = [heading(passage.subject, passage.section, passage.about) for passage in passages]
    plainer = [
        (n, title)
        for n, passage in enumerate(passages)
        for title in dict.fromkeys(["" if passage.subject.endswith(ISSUER_MARKS) else passage.subject, passage.subject])
        if title != titles[n]
    ]
    paid = await model.paid(asking.first(title, passages[n].text) for n, title in plainer)
    for n, title in compress(plainer, paid):
        titles[n] = title
    return titles


async def _estimate(
    ctx: Context,
    model: ChatModel,
    asking: Asking,
    passages: Sequence[Unextracted],
    titles: Sequence[str],
    options: IndexOptions,
    expected: Forecast,
) -> None:
    batch = options.batch_api
    await model.estimate(map(asking.first, titles, (passage.text for passage in passages)), batch=batch)
    if options.second_pass:
        # The second prompt adds a list of what the first found, which is about half as long as the passage.
        tokens = sum(passage.tokens for passage in passages) * 3 // 2
        await model.estimate_unseen(EXTRACT_MISSED, calls=len(passages), input_tokens=tokens, batch=batch)
    waiting = await mentions.unsummarized(ctx.pool, ctx.job.collection)
    await model.estimate((describing(subject, parts) for _, subject, parts in waiting), batch=batch)
    await model.estimate_unseen(DESCRIBE, calls=expected.summaries, input_tokens=expected.note_tokens, batch=batch)


@implements(EXTRACT_BY_MODEL)
async def extract_by_model(ctx: Context, item: Item) -> Nothing:
    job, model = await work.get(ctx.pool, item, PassageJob), _model(ctx)
    asking = _asking(job)
    with _naming(job.label):
        replies = [await model.ask(asking.first(job.title, job.text))]
        if job.second_pass:
            replies.append(await model.ask(asking.second(job.title, job.text, replies[0])))
    found = {job.content_hash: to_extraction(job.subject, job.text, replies)}
    await drafts.put_extractions(ctx.pool, ctx.job.collection, job.extractor, found)
    return Nothing()


@implements(PLAN_SUMMARIES)
async def plan_summaries(ctx: Context, _: Nothing) -> Work:
    waiting = await mentions.unsummarized(ctx.pool, ctx.job.collection)
    jobs = [SummaryJob(owner_id=owner, subject=subject, parts=parts) for owner, subject, parts in waiting]
    return await work.put(ctx.pool, ctx.job, "descriptions", jobs)


@implements(SUMMARIZE)
async def summarize(ctx: Context, item: Item) -> Nothing:
    job = await work.get(ctx.pool, item, SummaryJob)
    with _naming(f"the description of {job.subject}"):
        text = await _model(ctx).ask(describing(job.subject, job.parts))
    await work.put_result(ctx.pool, item, SummaryText(text=one_line(text)))
    return Nothing()


@implements(QUEUE_CALLS)
async def queue_calls(ctx: Context, request: Queueing) -> Nothing:
    """Leave a fan-out's calls for the Batch API, so that the fan-out finds their replies stored."""
    model = _model(ctx)
    calls: list[Call[Any]] = []
    if request.calls == "summaries":
        calls += [describing(job.subject, job.parts) for job in await work.items(ctx.pool, request.work, SummaryJob)]
    else:
        for job in await work.items(ctx.pool, request.work, PassageJob):
            first = _asking(job).first(job.title, job.text)
            if request.calls == "first":
                calls.append(first)
            elif found := await model.stored(first):
                calls.append(_asking(job).second(job.title, job.text, found))
    await model.queue(calls)
    return Nothing()


def _asking(job: PassageJob) -> Asking:
    return Asking(job.entity_types, job.second_pass)


def _model(ctx: Context) -> ChatModel:
    if model := chat_model(ctx):
        return model
    raise Passing("This run was planned with a model, and this worker has none. Set TIDEGRAPH_MODEL on all.")


@contextmanager
def _naming(item: str) -> Iterator[None]:
    try:
        yield
    except ItemFailed as error:
        raise ItemFailed(f"{item}: {error}") from error
