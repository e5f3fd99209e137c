"""Indexing steps that call no model: extract by rule, and publish."""

from uuid import UUID

from tidegraph.activities.context import Context, implements
from tidegraph.activities.labelling import apply_labels
from tidegraph.activities.steps.documents import (
    EXTRACT_BY_RULE,
    KEEP_RULE_CHOICE,
    PUBLISH_DOCUMENTS,
    PUBLISH_SUMMARIES,
    DocumentsToPublish,
    Indexed,
    PassageGroup,
    Read,
    RuleChoice,
    SummaryJob,
    SummaryText,
)
from tidegraph.communities.imported import import_communities
from tidegraph.documents.correcting import correct, namesakes
from tidegraph.documents.entities.rule_extraction import RULES, extract_all
from tidegraph.documents.publishing import Publisher
from tidegraph.schema.build import MAX_REJECTED, Rejected, Tally
from tidegraph.schema.common import Notice
from tidegraph.schema.entities import Correction
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.store import collections
from tidegraph.store.communities import stale
from tidegraph.store.communities.reports import withdraw_reports
from tidegraph.store.database import Connection
from tidegraph.store.documents import choices, drafts, originals, replacing
from tidegraph.store.documents.choices import Choices
from tidegraph.store.documents.document_rows import Summary
from tidegraph.store.runs import work
from tidegraph.wording import counted, listed

_MOST_OF_A_KIND = 20
_SAME_ID = "{holder} has a document with the same id, and comes first by name: change the id, or remove that file"


@implements(KEEP_RULE_CHOICE)
async def keep_rule_choice(ctx: Context, choice: RuleChoice) -> Nothing:
    await choices.keep(ctx.pool, ctx.job.collection, Choices(by_rule=choice.by_rule))
    return Nothing()


@implements(EXTRACT_BY_RULE)
async def extract_by_rule(ctx: Context, item: Item) -> Nothing:
    group = await work.get(ctx.pool, item, PassageGroup)
    passages = {passage.content_hash: (passage.text, passage.subject) for passage in group.passages}
    await drafts.put_extractions(ctx.pool, ctx.job.collection, RULES, await ctx.cpu(extract_all, passages))
    return Nothing()


@implements(PUBLISH_DOCUMENTS)
async def publish_documents(ctx: Context, request: DocumentsToPublish) -> Indexed:
    """Publish in one transaction, with a receipt, so that a repeated or late attempt can't undo a later build."""
    receipt = request.receipt
    async with ctx.pool.acquire() as conn, conn.transaction():
        await collections.lock(conn, ctx.job.collection)
        if earlier := await work.results(conn, receipt, Indexed):
            return earlier[0]
        by_place = await work.results(conn, request.files, Read)
        reads = list(by_place.values())
        removing, unremoved = await _to_remove(conn, ctx.job.collection, request)
        of_files = [warning for read in reads for warning in read.warnings]
        warnings = _some_of_each(of_files) + unremoved
        rejected = [rejection for read in reads for rejection in read.rejected]
        rejected += await apply_labels(ctx, conn, request, reads, removing)
        if replaced := await drafts.replacing_uploads(conn, request.files):
            message = f"An upload replaces the document of its name, which had another text: {listed(replaced, 10)}."
            message += " Any labels that you gave it stay: check its company and period."
            warnings.append(Notice(code="document_replaced", message=message))
        rejected += [
            Rejected(source=f"{loser}, id {key}", reason=_SAME_ID.format(holder=holder))
            for key, loser, holder in await drafts.outranked(conn, request.files, removing)
        ]
        tally = None
        if not ctx.job.dry_run:
            tally, noticed = await _publish(ctx, conn, request, reads, removing)
            warnings += noticed
            files = {place: read.file for place, read in by_place.items() if read.file}
            await originals.keep(conn, ctx.job.collection, request.files, files)
        made, shared = await _correct(ctx, conn, request)
        warnings += shared
        indexed = Indexed(
            tally=tally, rejected=rejected[:MAX_REJECTED], rejections=len(rejected), warnings=warnings, corrections=made
        )
        await work.put_receipt(conn, receipt, indexed)
    return indexed


async def _correct(
    ctx: Context, conn: Connection, request: DocumentsToPublish
) -> tuple[list[Correction], list[Notice]]:
    """A dry run tries the corrections and takes them back, unless they may name entities of files that it left out."""
    asked, collection = request.options.corrections, ctx.job.collection
    if not asked or (ctx.job.dry_run and request.files.count):
        return [], []
    publisher, trial = Publisher(conn, collection, ctx.cpu), conn.transaction()
    await trial.start()
    made = [await correct(publisher, correction) for correction in asked]
    warnings = await namesakes(publisher, asked, made)
    if ctx.job.dry_run:
        await trial.rollback()
        return made, warnings
    await trial.commit()
    await withdraw_reports(conn, collection, publisher.with_retractions)
    await stale.mark(conn, collection, "entities")
    await collections.bump(conn, collection)
    await work.note_published(conn, ctx.job, "the corrections to entities")
    return made, warnings


def _some_of_each(warnings: list[Notice]) -> list[Notice]:
    """Count the rest of a long kind, with their files."""
    shown = []
    for code in dict.fromkeys(warning.code for warning in warnings):
        own = [warning for warning in warnings if warning.code == code]
        shown += own[:_MOST_OF_A_KIND]
        if rest := [warning.message.partition(": ")[0] for warning in own[_MOST_OF_A_KIND:]]:
            shown.append(
                Notice(code=code, message=f"Likewise in {counted(len(rest), 'more file')}: {listed(rest, 10)}.")
            )
    return shown


async def _to_remove(conn: Connection, collection: str, request: DocumentsToPublish) -> tuple[list[UUID], list[Notice]]:
    """Return the documents that `remove` names, and a warning for each way in which it will do nothing."""
    named = await replacing.named(conn, collection, request.options.remove)
    removing, warnings = [document for found in named.values() for document in found], []
    if unknown := [name for name, found in named.items() if not found]:
        message = f"Nothing was removed for {listed(unknown, 10)}: give a document's id or its file's full path."
        warnings.append(Notice(code="not_found", message=message))
    if removing and (again := await drafts.loaded_again(conn, request.files, removing)):
        message = f"Not removed, since `sources` has it too: {listed(again, 10)}. Remove it in a build of its own."
        warnings.append(Notice(code="not_removed", message=message))
    return removing, warnings


async def _publish(
    ctx: Context, conn: Connection, request: DocumentsToPublish, reads: list[Read], removing: list[UUID]
) -> tuple[Tally, list[Notice]]:
    collection = ctx.job.collection
    sparing: dict[UUID, str] = {}
    for read in reads:
        sparing |= await replacing.spared(conn, collection, request.files, read.source, read.spared)
    publisher = Publisher(conn, collection, ctx.cpu)
    published = await publisher.publish(request.files, request.extractor, removing, list(sparing))
    await withdraw_reports(conn, collection, publisher.with_retractions)
    imported = [read.communities for read in reads if read.communities]
    if len(imported) == 1 and publisher.entities_changed:
        await import_communities(conn, collection, imported[0])
    if publisher.entities_changed:
        await stale.mark(conn, collection, "entities")
    if published.changed or publisher.entities_changed:
        await collections.bump(conn, collection)
        await work.note_published(conn, ctx.job, "the documents, with the entities extracted so far")
    warnings = []
    if len(imported) > 1:
        message = "Several indexes were loaded together, so their communities are found again and not imported."
        warnings.append(Notice(code="not_imported", message=message))
    if kept := sorted(sparing[document] for document in sparing.keys() - removing):
        message = f"The earlier version of {listed(kept, 10)} stays until its file's rejected records are mended."
        warnings.append(Notice(code="earlier_version_kept", message=message))
    if published.by_rule and not (await choices.kept(conn, collection)).by_rule:
        message = (
            f"No model is set, so {counted(published.by_rule, 'new passage')} got entities by rule. What a model "
            "extracted stays. Set TIDEGRAPH_MODEL and load the same files again to extract only those."
        )
        warnings.append(Notice(code="extracted_by_rule", message=message))
    if waiting := await replacing.unextracted_sources(conn, collection):
        message = (
            f"Not yet extracted, and found by search only: {counted(sum(waiting.values()), 'passage')} of "
            f"{listed(list(waiting), 10)}. Load the same files again to extract only those."
        )
        warnings.append(Notice(code="passages_unextracted", message=message))
    return published.tally, warnings


@implements(PUBLISH_SUMMARIES)
async def publish_summaries(ctx: Context, summaries: Work) -> Nothing:
    jobs = await work.items(ctx.pool, summaries, SummaryJob)
    texts = await work.results(ctx.pool, summaries, SummaryText)
    written = {jobs[n].owner_id: Summary(jobs[n].parts, summary.text) for n, summary in texts.items()}
    async with ctx.pool.acquire() as conn, conn.transaction():
        await collections.lock(conn, ctx.job.collection)
        await Publisher(conn, ctx.job.collection, ctx.cpu).apply_summaries(written)
        await stale.mark(conn, ctx.job.collection, "entities")
        await collections.bump(conn, ctx.job.collection)
    return Nothing()
