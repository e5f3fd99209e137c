"""Sorting staged files, and reading each ownership source once for all the steps that need its facts."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from tidegraph.activities.context import Context
from tidegraph.files.bundles import Sorting, SourceFile
from tidegraph.ingest.sorting import sort_files
from tidegraph.ownership.intake import RECEIPT, Receipt, SourceToRead, read_parts, refusal
from tidegraph.ownership.parts import Part
from tidegraph.schema.errors import Crashed
from tidegraph.store.database import Pool
from tidegraph.store.ownership import facts
from tidegraph.store.runs import sources

_LARGE_BYTES = 16 * 2**20


async def sort_staged(ctx: Context, staged: Sequence[sources.StagedFile]) -> Sorting:
    """Tell the files apart by content, and stage what their archives hold."""
    files = [SourceFile(**file.model_dump()) for file in staged]
    async with _downloaded(ctx.pool, files) as paths:
        with TemporaryDirectory(prefix="tidegraph-") as scratch:
            local = [(file, paths[file.sha256]) for file in files]
            sorting = await ctx.cpu_in_parts(sort_files, local, Path(scratch))
            for path in sorting.unpacked.values():
                with path.open("rb") as stream:
                    await sources.put_stream(ctx.pool, path.name, stream, ctx.job.collection)
    return sorting


async def read_once(ctx: Context, reading: SourceToRead, topics: Sequence[str] = ()) -> tuple[Receipt, list[Part]]:
    """Store a source's facts, unless they are stored. Return its receipt, and its parts of these undated topics."""
    collection, source = ctx.job.collection, [reading.source]
    if stored := await facts.read(ctx.pool, collection, RECEIPT, source):
        receipt = Receipt.model_validate_json(stored[0][1]).model_copy(update={"name": reading.bundle.name})
        found = {topic: await facts.read(ctx.pool, collection, topic, source) for topic in topics}
        return receipt, [Part(topic, None, content) for topic in topics for _, content in found[topic]]
    large = sum(file.size for file in reading.bundle.files) > _LARGE_BYTES
    turn = ctx.shared(_turn_of_large_sources) if large else nullcontext()
    async with turn, _downloaded(ctx.pool, reading.bundle.files) as paths:
        try:
            receipt, parts = await ctx.cpu(read_parts, reading, paths)
        except Crashed as error:
            receipt, parts = refusal(reading, error), []
    if receipt.source and not ctx.job.dry_run:
        await facts.put(ctx.pool, collection, receipt.source, parts)
    return receipt, [part for part in parts if part.topic in topics]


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
