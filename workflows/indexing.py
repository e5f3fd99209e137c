"""The part of graphBuild that indexes documents: read, extract what is new, publish, summarise and embed."""

from typing import Literal

from temporalio import workflow

from tidegraph.activities.steps.documents import (
    ASSEMBLE_FILE,
    EXTRACT_BY_MODEL,
    EXTRACT_BY_RULE,
    FIT_ENTITY_TYPES,
    LIST_FILES,
    LIST_PAGES,
    PLAN_EXTRACTION,
    PLAN_SUMMARIES,
    PUBLISH_DOCUMENTS,
    PUBLISH_SUMMARIES,
    QUEUE_CALLS,
    READ_FILE,
    READ_PAGES,
    SUMMARIZE,
    DocumentsToPublish,
    Indexed,
    Indexing,
    Queueing,
    Reading,
)
from tidegraph.schema.build import BuildRequest, Tally
from tidegraph.schema.documents import AUTO, PAGES_LOST, IndexOptions
from tidegraph.schema.jobs import Nothing, Work
from tidegraph.workflows import replay
from tidegraph.workflows.batching import send_batches
from tidegraph.workflows.embedding import check_embedding, embed_passages
from tidegraph.workflows.flow import Flow


async def index_documents(flow: Flow, request: BuildRequest, bundles: Work) -> Indexed:
    """Index the documents and imported indexes in `bundles`, and delete those that `request` removes.

    A passage that fails, or that the budget does not reach, is published with no entities. The next run does it.
    """
    if not (bundles.count or request.remove or request.labels or request.corrections):
        return Indexed(tally=Tally())
    options = IndexOptions(**request.model_dump(include=set(IndexOptions.model_fields)))
    await check_embedding(flow)
    files = await _read_files(flow, bundles, request)
    if options.entity_types == AUTO and workflow.patched(replay.FITS_ENTITY_TYPES):
        options = await _with_fitted_types(flow, Indexing(files=files, options=options))
    plan = await flow.step(PLAN_EXTRACTION, Indexing(files=files, options=options))
    if plan.by_model and options.batch_api:
        await _through_batch_api(flow, plan.passages, "first")
        if options.second_pass:
            await _through_batch_api(flow, plan.passages, "second")
    elif plan.by_model:
        await send_batches(flow)
    extract = EXTRACT_BY_MODEL if plan.by_model else EXTRACT_BY_RULE
    extracted = await flow.fan_out(extract, plan.passages, stage="Extracting entities")
    publishing = DocumentsToPublish(files=files, options=options, extractor=plan.extractor, receipt=plan.receipt)
    indexed = await flow.step(PUBLISH_DOCUMENTS, publishing, stage="Publishing documents")
    for warning in indexed.warnings:
        flow.warn(warning.code, warning.message, partial=warning.code in PAGES_LOST)
    if not flow.job.dry_run:
        if plan.by_model and not extracted.budget_reached:
            await _summarize_descriptions(flow, options)
        await embed_passages(flow)
    return indexed.model_copy(update=plan.model_dump(include={"new_tokens", "new_names", "entity_types"}))


async def _with_fitted_types(flow: Flow, indexing: Indexing) -> IndexOptions:
    fitted = await flow.step(FIT_ENTITY_TYPES, indexing, stage="Choosing entity types")
    if fitted.warning:
        flow.warn(fitted.warning.code, fitted.warning.message, partial=fitted.partial)
    return indexing.options.model_copy(update={"entity_types": fitted.entity_types or AUTO})


async def _read_files(flow: Flow, bundles: Work, request: BuildRequest) -> Work:
    in_batches = workflow.patched(replay.PAGES_IN_BATCHES)
    reading = Reading(
        files=bundles, chunk_tokens=request.chunk_tokens, date_order=request.date_order, in_batches=in_batches
    )
    files = await flow.step(LIST_FILES, reading)
    await flow.fan_out(READ_FILE, files, stage="Reading documents")
    if in_batches:
        rest = await flow.step(LIST_PAGES, files)
        if rest.batches and rest.files:
            await flow.fan_out(READ_PAGES, rest.batches, stage=f"Reading {rest.pages:,} pages, in batches")
            await flow.fan_out(ASSEMBLE_FILE, rest.files, stage="Joining pages into documents")
    return files


async def _summarize_descriptions(flow: Flow, options: IndexOptions) -> None:
    descriptions = await flow.step(PLAN_SUMMARIES, Nothing())
    if options.batch_api:
        await _through_batch_api(flow, descriptions, "summaries")
    if (await flow.fan_out(SUMMARIZE, descriptions, stage="Summarising descriptions")).done:
        await flow.step(PUBLISH_SUMMARIES, descriptions)


async def _through_batch_api(flow: Flow, work: Work, calls: Literal["first", "second", "summaries"]) -> None:
    if work.count:
        await flow.step(QUEUE_CALLS, Queueing(work=work, calls=calls))
        await send_batches(flow)
