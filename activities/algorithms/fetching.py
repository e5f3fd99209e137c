"""Fetch from the SEC into the staging store."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import date
from functools import partial
from tempfile import TemporaryFile

from tidegraph.activities.algorithms.source_reading import read_once, sort_staged
from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps import fetching as steps
from tidegraph.activities.steps.fetching import Addresses, Download, Fetched, FetchedHoldings, LookedUp, Reached, Wanted
from tidegraph.ownership.intake import SourceToRead
from tidegraph.ownership.sec import edgar, listings
from tidegraph.ownership.sec.client import SecClient, SecSettings, new_connections, require_contact
from tidegraph.ownership.sec.issuers import ISSUER_TOPICS, held_issuers, industry_table
from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import ItemFailed, NotFound, Passing, Unavailable
from tidegraph.schema.fetching import deadline
from tidegraph.schema.jobs import Item, Nothing, Work
from tidegraph.schema.periods import previous_quarter, quarter_label
from tidegraph.store.ownership.fetching import classified_issuers, last_fetched, record_fetched, take_turn
from tidegraph.store.runs import sources, work

_PIECE_BYTES = 16 * 2**20
_ATTEMPTS = 4
_ISSUERS_AT_ONCE = 50
_FAILURES_OF_AN_OUTAGE = 3


class _Filings(Frozen):
    cik: str
    files: list[sources.StagedFile] = []
    missing: list[str] = []
    deferred: bool = False


class _Issuers(Frozen):
    contact: str | None
    ciks: list[str]


class _Industries(Frozen):
    codes: dict[str, tuple[str, str]]


@asynccontextmanager
async def _sec(ctx: Context, contact: str | None) -> AsyncIterator[SecClient]:
    """After a few attempts an outage goes to the workflow, which can show the user why it waits."""
    settings = ctx.shared(SecSettings)
    turn = partial(take_turn, ctx.pool, 1 / settings.sec_requests_per_second)
    try:
        yield SecClient(ctx.shared(new_connections), settings, require_contact(contact, settings), turn)
    except Passing as error:
        if ctx.attempt >= _ATTEMPTS:
            raise Unavailable(str(error)) from error
        raise


@implements(steps.RECALL_FETCHES)
async def recall_fetches(ctx: Context, wanted: Wanted) -> Wanted:
    """Fill in `fetched`. A first run leaves its starting point, so that its quarter is owed if it fails."""
    if not ctx.job.dry_run:
        start = previous_quarter(wanted.periods[0])
        await record_fetched(ctx.pool, ctx.job.collection, wanted.ciks, start, only_first=True)
    return wanted.model_copy(update={"fetched": await last_fetched(ctx.pool, ctx.job.collection, wanted.ciks)})


@implements(steps.RECORD_FETCH)
async def record_fetch(ctx: Context, reached: Reached) -> Nothing:
    await record_fetched(ctx.pool, ctx.job.collection, reached.ciks, reached.period)
    return Nothing()


@implements(steps.FIND_DATA_SETS)
async def find_data_sets(ctx: Context, wanted: Wanted) -> Addresses:
    """There are no addresses while the last quarter's data set is not out."""
    async with _sec(ctx, wanted.contact) as client:
        return Addresses(urls=await listings.data_sets_for(client, wanted.periods[0], wanted.periods[-1]))


@implements(steps.FIND_REFERENCE_FILES)
async def find_reference_files(ctx: Context, wanted: Wanted) -> Addresses:
    async with _sec(ctx, wanted.contact) as client:
        tickers = [client.url(path) for path in listings.TICKER_FILES]
        fails = await listings.fails_files_for(client, wanted.periods)
        return Addresses(urls=tickers + fails + await listings.official_lists_for(client, wanted.periods))


@implements(steps.DOWNLOAD)
async def download_piece(ctx: Context, download: Download) -> Download:
    """Fetch the next piece. After the last, the result has the `batch` of the whole file."""
    async with _sec(ctx, download.contact) as client:
        piece = await client.get_piece(download.url, download.size, download.version, _PIECE_BYTES)
    earlier = download.pieces if piece.offset else []
    if not piece.last:
        pieces = [*earlier, await sources.put_bytes(ctx.pool, piece.data)]
        size = piece.offset + len(piece.data)
        return download.model_copy(update={"pieces": pieces, "size": size, "version": piece.version})
    with TemporaryFile() as whole:
        for sha256 in earlier:
            whole.write(await sources.get_bytes(ctx.pool, sha256))
        whole.write(piece.data)
        file = await sources.put_stream(ctx.pool, download.url, whole)
    return download.model_copy(update={"batch": await sources.put_batch(ctx.pool, [file])})


@implements(steps.LIST_MANAGERS)
async def list_managers(ctx: Context, wanted: Wanted) -> Work:
    require_contact(wanted.contact, ctx.shared(SecSettings))
    each = []
    for cik in dict.fromkeys(wanted.ciks):
        periods = [period for period in wanted.periods[:-1] if period > wanted.fetched.get(cik, date.min)]
        own = {"ciks": [cik], "periods": [*periods, wanted.periods[-1]], "fetched": {}}
        each.append(wanted.model_copy(update=own))
    return await work.put(ctx.pool, ctx.job, "managers", each)


@implements(steps.FETCH_MANAGER)
async def fetch_manager(ctx: Context, item: Item) -> Nothing:
    if await work.has_result(ctx.pool, item):
        return Nothing()
    wanted = await work.get(ctx.pool, item, Wanted)
    async with _sec(ctx, wanted.contact) as client:
        try:
            filings = await _filings_of(ctx, client, wanted)
        except NotFound as error:
            raise ItemFailed(f"CIK {wanted.ciks[0]}: {error}") from error
        except Passing as error:
            if error.retry_after or not wanted.may_defer:
                raise
            filings = _Filings(cik=wanted.ciks[0], deferred=True)
    await work.put_result(ctx.pool, item, filings)
    return Nothing()


async def _filings_of(ctx: Context, client: SecClient, wanted: Wanted) -> _Filings:
    cik, periods = wanted.ciks[0], set(wanted.periods)
    last_run = deadline(previous_quarter(min(periods)))
    filings = await edgar.list_filings(client, cik, last_run)
    until = wanted.amended_by
    if late := {f.period for f in filings if f.period < min(periods) and until and last_run <= f.filed <= until}:
        # An amendment makes a book only together with the rest of its quarter's filings.
        filings = await edgar.list_filings(client, cik, min(late))
    files = [
        await sources.put_stream(ctx.pool, filing.url, io.BytesIO(await client.get(filing.url)))
        for filing in filings
        if filing.period in periods | late
    ]
    lacking = sorted(periods - {filing.period for filing in filings})
    missing = [f"CIK {cik} has filed no 13F for {', '.join(map(quarter_label, lacking))}"] if lacking else []
    return _Filings(cik=cik, files=files, missing=missing)


@implements(steps.GATHER_FILINGS)
async def gather_filings(ctx: Context, managers: Work) -> Fetched:
    results, wanted = await work.results(ctx.pool, managers, _Filings), await work.items(ctx.pool, managers, Wanted)
    fetched = [manager for manager in results.values() if not manager.deferred]
    again = [wanted[at].model_copy(update={"may_defer": False}) for at, manager in results.items() if manager.deferred]
    files = [file for manager in fetched for file in manager.files]
    return Fetched(
        batches=[await sources.put_batch(ctx.pool, files)] if files else [],
        missing=[message for manager in fetched for message in manager.missing],
        ciks=[manager.cik for manager in fetched],
        deferred=await work.put(ctx.pool, ctx.job, "deferred managers", again) if again else None,
    )


@implements(steps.LIST_ISSUERS)
async def list_issuers(ctx: Context, holdings: FetchedHoldings) -> Work:
    """List the issuers that are held and have no sector yet. The facts that it reads are stored for the build."""
    staged = [file for batch in holdings.batches for file in await sources.staged_files(ctx.pool, batch)]
    parts = []
    for bundle in (await sort_staged(ctx, staged)).bundles:
        if bundle.kind == "ownership":
            parts += (await read_once(ctx, SourceToRead(bundle=bundle, options=holdings.options), ISSUER_TOPICS))[1]
    held = await ctx.cpu(held_issuers, parts)
    classified = await classified_issuers(ctx.pool, ctx.job.collection)
    ciks = [cik for cik in held if cik not in classified]
    starts = range(0, len(ciks), _ISSUERS_AT_ONCE)
    groups = [_Issuers(contact=holdings.contact, ciks=ciks[at : at + _ISSUERS_AT_ONCE]) for at in starts]
    return await work.put(ctx.pool, ctx.job, "issuers", groups)


@implements(steps.LOOK_UP_ISSUERS)
async def look_up_issuers(ctx: Context, item: Item) -> LookedUp:
    """An issuer for which EDGAR fails is asked about once more, last. Several failures in a row are an outage."""
    issuers = await work.get(ctx.pool, item, _Issuers)
    codes = {}
    failed: list[str] = []
    async with _sec(ctx, issuers.contact) as client:
        in_a_row = 0
        for cik in issuers.ciks:
            try:
                with suppress(NotFound, ItemFailed):  # Counted in the result.
                    codes[cik] = await edgar.industry_of(client, cik)
                in_a_row = 0
            except Passing as error:
                failed.append(cik)
                in_a_row += 1
                if error.retry_after or in_a_row == _FAILURES_OF_AN_OUTAGE:
                    raise
        for cik in failed:
            with suppress(NotFound, ItemFailed, Passing):
                codes[cik] = await edgar.industry_of(client, cik)
    await work.put_result(ctx.pool, item, _Industries(codes=codes))
    return LookedUp(asked=len(issuers.ciks), found=len(codes), unanswered=len(set(failed) - codes.keys()))


@implements(steps.GATHER_INDUSTRIES)
async def gather_industries(ctx: Context, issuers: Work) -> Fetched:
    groups = (await work.results(ctx.pool, issuers, _Industries)).values()
    table = industry_table({cik: code for group in groups for cik, code in group.codes.items()})
    if table is None:
        return Fetched()
    file = await sources.put_stream(ctx.pool, "EDGAR industry codes.csv", io.BytesIO(table))
    return Fetched(batches=[await sources.put_batch(ctx.pool, [file])])
