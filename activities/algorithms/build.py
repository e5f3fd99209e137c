"""Sort the sources, read ownership data into facts, and publish the graph that follows from them."""

from tidegraph.activities.algorithms.source_reading import read_once, sort_staged
from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.build import (
    COUNT_GRAPH,
    PUBLISH_OWNERSHIP,
    READ_SOURCE,
    SORT_SOURCES,
    OwnershipToPublish,
    Published,
    Sorted,
    StagedBatch,
)
from tidegraph.documents.identity.issuers import link_issuers
from tidegraph.llm.server import connect
from tidegraph.ownership import short_interest
from tidegraph.ownership.findings import as_warnings
from tidegraph.ownership.intake import Receipt, SourceToRead, unbuilt
from tidegraph.ownership.publishing.deriving import is_outdated
from tidegraph.ownership.publishing.transaction import publish, sources_under
from tidegraph.schema.build import MAX_REJECTED, BuildResult, Rejected
from tidegraph.schema.common import Notice
from tidegraph.schema.jobs import Item, Job, Nothing
from tidegraph.store import collections, watchlists
from tidegraph.store.communities import stale
from tidegraph.store.database import Connection, snapshot
from tidegraph.store.documents import choices, replacing
from tidegraph.store.graph import writes
from tidegraph.store.ownership import facts
from tidegraph.store.runs import sources, work
from tidegraph.wording import counted, listed


@implements(SORT_SOURCES)
async def sort_sources(ctx: Context, given: StagedBatch) -> Sorted:
    """Tell the files apart by content. One that is of no known kind is rejected here, and the rest go on."""
    staged = await sources.staged_files(ctx.pool, given.batch) if given.batch else []
    refused = await sources.refused_files(ctx.pool, given.batch) if given.batch else []
    sorting = await sort_staged(ctx, staged)
    ours = ("ownership", "edge_list")
    readings = [SourceToRead(bundle=bundle, options=given.options) for bundle in sorting.bundles if bundle.kind in ours]
    return Sorted(
        ownership=await work.put(ctx.pool, ctx.job, "ownership", readings),
        documents=await work.put(ctx.pool, ctx.job, "bundles", [b for b in sorting.bundles if b.kind not in ours]),
        rejected=await work.put(ctx.pool, ctx.job, "rejected", [*refused, *sorting.rejected]),
        receipt=await work.put(ctx.pool, ctx.job, "ownership publication", [Nothing()]),
        warnings=[_passed_over(sorting.companions)] if sorting.companions else [],
    )


def _passed_over(companions: dict[str, str]) -> Notice:
    entries = listed(sorted(set(companions.values())), 20)
    files = counted(len(companions), "file")
    message = (
        f"Passed over {files} that Microsoft GraphRAG keeps beside an index, and an import does without: {entries}."
    )
    return Notice(code="index_companions", message=message)


@implements(READ_SOURCE)
async def read_source(ctx: Context, item: Item) -> Nothing:
    """Store one source's facts, unless they are stored. An unreadable source leaves a receipt that says why."""
    receipt, _ = await read_once(ctx, await work.get(ctx.pool, item, SourceToRead))
    await work.put_result(ctx.pool, item, receipt)
    return Nothing()


@implements(PUBLISH_OWNERSHIP)
async def publish_ownership(ctx: Context, given: OwnershipToPublish) -> Published:
    """All of it shows at once or none of it, with a receipt, so that a repeated or late attempt changes nothing."""
    changing = given.sorted.ownership.count or given.remove or given.rotations
    if not ctx.job.dry_run and (changing or await is_outdated(ctx.pool, ctx.job.collection)):
        return await ctx.transaction_apart(_publish_in_turn, ctx.job, given)
    async with ctx.pool.acquire() as conn, conn.transaction():  # There is nothing to derive.
        return await _publish_once(conn, ctx.job, given)


async def _publish_in_turn(conn: Connection, job: Job, given: OwnershipToPublish) -> Published:
    await collections.lock(conn, job.collection)
    return await _publish_once(conn, job, given)


async def _publish_once(conn: Connection, job: Job, given: OwnershipToPublish) -> Published:
    if earlier := await work.results(conn, given.sorted.receipt, Published):
        return earlier[0]
    published = await _publish(conn, job, given)
    await work.put_receipt(conn, given.sorted.receipt, published)
    return published


async def _publish(conn: Connection, job: Job, given: OwnershipToPublish) -> Published:
    collection = job.collection
    receipts = list((await work.results(conn, given.sorted.ownership, Receipt)).values())
    rejected = await work.items(conn, given.sorted.rejected, Rejected)
    rejected += [rejection for receipt in receipts for rejection in receipt.rejected]
    warnings = [warning for receipt in receipts for warning in receipt.warnings]
    written, new, tally = 0, None, None
    if job.dry_run:
        loaded = await facts.sources(conn, collection)
        new = unbuilt(receipt for receipt in receipts if receipt.source not in loaded)
        removed = [entry for entry in given.remove if sources_under(entry, loaded)]
    else:
        done = await publish(conn, collection, receipts, given.remove, given.rotations)
        written, removed, found, tally, changed = done
        warnings += found + await short_interest.conflicts(conn, collection, [one.source for one in receipts])
        if changed:
            await link_issuers(conn, collection)
            await work.note_published(conn, job, f"the filings and tables ({counted(written, 'edge')} written)")
    in_documents = await replacing.named(conn, collection, removed) if removed else {}
    return Published(
        edges_written=written,
        tally=tally,
        removed=[entry for entry in removed if not in_documents[entry]],
        unbuilt=new,
        watched=not job.dry_run and await watchlists.any_to_check(conn, collection),
        rejected=sorted(rejected, key=lambda rejection: rejection.source)[:MAX_REJECTED],
        rejections=len(rejected),
        warnings=[*given.sorted.warnings, *as_warnings(warnings)],
    )


@implements(COUNT_GRAPH)
async def count_graph(ctx: Context, _: Nothing) -> BuildResult:
    async with snapshot(ctx.pool) as conn:
        counts = await writes.count(conn, ctx.job.collection)
        by_rule = (await choices.kept(conn, ctx.job.collection)).by_rule
        marked = await stale.marked(conn, ctx.job.collection)
    has_model = ctx.shared(connect) is not None
    return BuildResult.model_validate(counts | {"stale": marked, "by_rule": by_rule, "has_model": has_model})
