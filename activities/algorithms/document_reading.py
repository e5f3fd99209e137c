"""Read files into drafts. A long PDF or a scan is read in batches of pages, which any worker can take."""

from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tidegraph.activities.context import Context, implements
from tidegraph.activities.local_copies import LocalCopies
from tidegraph.activities.steps.documents import (
    ASSEMBLE_FILE,
    LIST_FILES,
    LIST_PAGES,
    READ_FILE,
    READ_PAGES,
    FileJob,
    PagesToRead,
    Read,
    Reading,
)
from tidegraph.documents.drafts import FileRows
from tidegraph.documents.microsoft.importing import read_index
from tidegraph.documents.paging import PAGED_FORMATS, plan_batches, read_batch
from tidegraph.documents.reading import read_documents, refuse_file
from tidegraph.files.bundles import Bundle
from tidegraph.schema.build import Rejected
from tidegraph.schema.common import Frozen
from tidegraph.schema.documents import ReadFile
from tidegraph.schema.errors import Crashed, Unreadable
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.store.documents import drafts
from tidegraph.store.runs import work


class Batch(Frozen):
    sha256: str
    format: str
    start: int
    stop: int


class Batches(Frozen):
    batches: list[Batch]


class Pages(Frozen):
    pages: list[str]


class Assembly(Frozen):
    file: Item
    batches: list[Item]


@implements(LIST_FILES)
async def list_files(ctx: Context, request: Reading) -> Work:
    bundles = (Item(work_id=request.files.id, index=index) for index in range(request.files.count))
    jobs = [FileJob(bundle=bundle, **request.model_dump(exclude={"files"})) for bundle in bundles]
    return await work.put(ctx.pool, ctx.job, "document files", jobs)


@implements(READ_FILE)
async def read_file(ctx: Context, item: Item) -> Nothing:
    """Read one file, or one imported index, into drafts, or leave the batches in which its pages are to be read."""
    job = await work.get(ctx.pool, item, FileJob)
    bundle = await work.get(ctx.pool, job.bundle, Bundle)
    async with AsyncExitStack() as held:
        copies = ctx.shared(LocalCopies)
        paths = {file.sha256: await held.enter_async_context(copies.of(ctx.pool, file.sha256)) for file in bundle.files}
        if bundle.kind == "graphrag_index":
            await _save(ctx, item, bundle, ctx.cpu(read_index, ctx.job.collection, bundle.name, paths))
        else:
            await _save(ctx, item, bundle, _read_or_plan(ctx, item, job, bundle, paths[bundle.files[0].sha256]))
    return Nothing()


async def _read_or_plan(ctx: Context, item: Item, job: FileJob, bundle: Bundle, path: Path) -> FileRows | None:
    if bundle.format not in PAGED_FORMATS:
        return await _draft(ctx, job, bundle, path, None)
    refuse_file(bundle.name, path)
    planned = await ctx.cpu_in_parts(plan_batches, path, bundle.format)
    if job.in_batches and len(planned) > 1:
        sha256 = bundle.files[0].sha256
        batches = [Batch(sha256=sha256, format=bundle.format, start=one.start, stop=one.stop) for one in planned]
        await work.put(ctx.pool, ctx.job, _plan_of(item.index), [Batches(batches=batches)])
        return None
    with TemporaryDirectory(prefix="tidegraph-") as folder:
        pages = Path(folder, "pages")
        pages.touch()
        for numbers in planned:
            _append(pages, await ctx.cpu_in_parts(read_batch, path, bundle.format, numbers))
        return await _draft(ctx, job, bundle, path, pages)


@implements(LIST_PAGES)
async def list_pages(ctx: Context, files: Work) -> PagesToRead:
    """Gather the batches of the files that are not read yet. Copies of one file share theirs."""
    places: dict[Batch, int] = {}
    waiting = {}
    for index in await work.without_results(ctx.pool, files):
        plan = await work.get(ctx.pool, Item(work_id=work.id_of(ctx.job, _plan_of(index)), index=0), Batches)
        waiting[index] = [places.setdefault(batch, len(places)) for batch in plan.batches]
    if not waiting:
        return PagesToRead()
    batches = await work.put(ctx.pool, ctx.job, "batches of pages", list(places))
    assemblies = [
        Assembly(file=Item(work_id=files.id, index=index), batches=[Item(work_id=batches.id, index=n) for n in own])
        for index, own in waiting.items()
    ]
    return PagesToRead(
        pages=sum(batch.stop - batch.start for batch in places),
        batches=batches,
        files=await work.put(ctx.pool, ctx.job, "files to assemble", assemblies),
    )


@implements(READ_PAGES)
async def read_pages(ctx: Context, item: Item) -> Nothing:
    """Leave a batch's pages in the run's scratch. A page that fails is left there with the reason."""
    batch = await work.get(ctx.pool, item, Batch)
    if not await work.has_result(ctx.pool, item):
        async with ctx.shared(LocalCopies).of(ctx.pool, batch.sha256) as path:
            pages = await ctx.cpu_in_parts(read_batch, path, batch.format, range(batch.start, batch.stop))
        await work.put_result(ctx.pool, item, Pages(pages=pages))
    return Nothing()


@implements(ASSEMBLE_FILE)
async def assemble_file(ctx: Context, item: Item) -> Nothing:
    """Make drafts of a file's pages. They go by way of the disk, so that the worker holds one batch at a time."""
    assembly = await work.get(ctx.pool, item, Assembly)
    job = await work.get(ctx.pool, assembly.file, FileJob)
    bundle = await work.get(ctx.pool, job.bundle, Bundle)
    with TemporaryDirectory(prefix="tidegraph-") as folder:
        pages = Path(folder, "pages")
        for batch in assembly.batches:
            _append(pages, (await work.get_result(ctx.pool, batch, Pages)).pages)
        async with ctx.shared(LocalCopies).of(ctx.pool, bundle.files[0].sha256) as path:
            await _save(ctx, assembly.file, bundle, _draft(ctx, job, bundle, path, pages))
    return Nothing()


def _plan_of(index: int) -> str:
    return f"batches of file {index}"


def _append(file: Path, pages: Sequence[str]) -> None:
    with file.open("a") as lines:
        lines.writelines(f"{page}\n" for page in pages)


async def _draft(ctx: Context, job: FileJob, bundle: Bundle, path: Path, pages: Path | None) -> FileRows:
    return await ctx.cpu(
        read_documents, ctx.job.collection, bundle.name, path, bundle.format, job.chunk_tokens, job.date_order, pages
    )


async def _save(ctx: Context, item: Item, bundle: Bundle, reading: Awaitable[FileRows | None]) -> None:
    """Store what `reading` gives, if anything yet. If the file can't be read, its old documents stay."""
    collection = ctx.job.collection
    try:
        draft = await reading
    except (Unreadable, Crashed) as error:
        draft = FileRows(collection, bundle.name, rejected=[Rejected(source=bundle.name, reason=str(error))])
    if draft is None:
        return
    is_one = bundle.kind == "document" and len(draft.documents) == 1
    read = Read(
        source=draft.source,
        rejected=draft.rejected,
        spared=draft.spared,
        warnings=draft.warnings,
        communities=draft.communities,
        labels=draft.labels,
        file=ReadFile(sha256=bundle.files[0].sha256, format=bundle.format) if is_one else None,
    )
    async with ctx.pool.acquire() as conn, conn.transaction():
        await drafts.put(conn, item, collection, draft.documents, draft.passages)
        if draft.extractor:
            await drafts.put_extractions(conn, collection, draft.extractor, draft.extractions)
        await work.put_result(conn, item, read)
