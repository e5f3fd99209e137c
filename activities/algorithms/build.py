"""Sort the sources, read ownership data into facts, and publish the graph that follows from them."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.build import (
    COUNT_GRAPH,
    PUBLISH_OWNERSHIP,
    READ_SOURCE,
    SORT_SOURCES,
    Batch,
    Published,
    Publishing,
    Sorted,
)
from tidegraph.ownership.findings import as_warnings
from tidegraph.ownership.intake import RECEIPT, Reading, Receipt, read_parts, unbuilt
from tidegraph.ownership.publishing.transaction import publish, sources_under
from tidegraph.schema.build import MAX_REJECTED, BuildResult, Rejected
from tidegraph.schema.jobs import Item, Nothing
from tidegraph.sources.bundles import SourceFile
from tidegraph.sources.sorting import sort_files
from tidegraph.store import documents, facts, graph, sources, stale, work
from tidegraph.store.database import Pool, snapshot

_LARGE_BYTES = 16 * 2**20


@implements(SORT_SOURCES)
async def sort_sources(ctx: Context, given: Batch) -> Sorted:
    """Tell the files apart by content. One that is of no known kind is rejected here, and the rest go on."""
    staged = await sources.staged_files(ctx.pool, given.batch) if given.batch else []
    refused = await sources.refused_files(ctx.pool, given.batch) if given.batch else []
    files = [SourceFile(**file.model_dump()) for file in staged]
    async with _downloaded(ctx.pool, files) as paths:
        with TemporaryDirectory(prefix="tidegraph-") as scratch:
            sorting = await ctx.cpu(sort_files, [(file, paths[file.sha256]) for file in files], Path(scratch))
            for path in sorting.unpacked.values():
                with path.open("rb") as stream:
                    await sources.put_stream(ctx.pool, path.name, stream)
    ours = ("ownership", "edge_list")
    readings = [Reading(bundle=bundle, options=given.options) for bundle in sorting.bundles if bundle.kind in ours]
    return Sorted(
        ownership=await work.put(ctx.pool, ctx.job, "ownership", readings),
        documents=await work.put(ctx.pool, ctx.job, "bundles", [b for b in sorting.bundles if b.kind not in ours]),
        rejected=await work.put(ctx.pool, ctx.job, "rejected", [*refused, *sorting.rejected]),
    )


@implements(READ_SOURCE)
async def read_source(ctx: Context, item: Item) -> Nothing:
    """Store one source's facts, unless they are stored. An unreadable source leaves a receipt that says why."""
    reading = await work.get(ctx.pool, item, Reading)
    if stored := await facts.read(ctx.pool, ctx.job.collection, RECEIPT, [reading.source]):
        receipt = Receipt.model_validate_json(stored[0][1]).model_copy(update={"name": reading.bundle.name})
    else:
        large = sum(file.size for file in reading.bundle.files) > _LARGE_BYTES
        turn = ctx.shared(_turn_of_large_sources) if large else nullcontext()
        async with turn, _downloaded(ctx.pool, reading.bundle.files) as paths:
            receipt, parts = await ctx.cpu(read_parts, reading, paths)
        if receipt.source and not ctx.job.dry_run:
            await facts.put(ctx.pool, ctx.job.collection, receipt.source, parts)
    await work.put_result(ctx.pool, item, receipt)
    return Nothing()


@implements(PUBLISH_OWNERSHIP)
async def publish_ownership(ctx: Context, given: Publishing) -> Published:
    """All of it shows at once or, after any failure, none of it."""
    receipts = (await work.results(ctx.pool, given.sorted.ownership, Receipt)).values()
    rejected = await work.items(ctx.pool, given.sorted.rejected, Rejected)
    rejected += [rejection for receipt in receipts for rejection in receipt.rejected]
    warnings = [warning for receipt in receipts for warning in receipt.warnings]
    names = {receipt.source: receipt.name for receipt in reversed(receipts) if receipt.source}
    written, new = 0, None
    removed: list[str] = []
    if ctx.job.dry_run:
        loaded = await facts.sources(ctx.pool, ctx.job.collection)
        new = unbuilt(receipt for receipt in receipts if receipt.source not in loaded)
        removed = [entry for entry in given.remove if sources_under(entry, loaded)]
    elif names or given.remove or given.rotations:
        written, removed, found = await publish(ctx.pool, ctx.job.collection, names, given.remove, given.rotations)
        warnings += found
    async with snapshot(ctx.pool) as conn:
        in_documents = await documents.named(conn, ctx.job.collection, removed) if removed else {}
    return Published(
        edges_written=written,
        removed=[entry for entry in removed if not in_documents[entry]],
        unbuilt=new,
        rejected=sorted(rejected, key=lambda rejection: rejection.source)[:MAX_REJECTED],
        rejections=len(rejected),
        warnings=as_warnings(warnings),
    )


@implements(COUNT_GRAPH)
async def count_graph(ctx: Context, _: Nothing) -> BuildResult:
    async with snapshot(ctx.pool) as conn:
        counts = await graph.count(conn, ctx.job.collection)
        return BuildResult.model_validate(counts | {"stale": await stale.marked(conn, ctx.job.collection)})


def _turn_of_large_sources() -> asyncio.Lock:
    """A quarter's data set takes over a gigabyte to read, and every core, so a worker reads one at a time."""
    return asyncio.Lock()


@asynccontextmanager
async def _downloaded(pool: Pool, files: Iterable[SourceFile]) -> AsyncIterator[dict[str, Path]]:
    with TemporaryDirectory(prefix="tidegraph-") as folder:
        paths = {file.sha256: Path(folder, file.sha256) for file in files}
        for sha256, path in paths.items():
            await sources.download(pool, sha256, path)
        yield paths
