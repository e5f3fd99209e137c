"""A back-test from its request to its figures."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from tidegraph.ownership.series import read_prices
from tidegraph.queries.backtesting import benchmarks, chain, implied
from tidegraph.queries.backtesting.books import Book, Chosen, books_of, largest
from tidegraph.queries.backtesting.caveats import caveats
from tidegraph.queries.backtesting.daily import DailyPrices
from tidegraph.queries.backtesting.outcomes import Prices
from tidegraph.queries.backtesting.quotes import Quotes
from tidegraph.queries.filers import with_books
from tidegraph.queries.market.histories import Histories, histories_of
from tidegraph.queries.query import Query, span_label
from tidegraph.schema.backtests import BacktestFigures, SkippedBook
from tidegraph.schema.errors import NotFound
from tidegraph.schema.periods import quarters_between
from tidegraph.schema.query_data import Backtest
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import series
from tidegraph.wording import counted

_TOP_K = 10


async def backtest(query: Query) -> Backtest:
    holder = (await query.subject(query.request.node, "holder", whole=True)).node
    every, filer = await books_of(query, holder), await with_books(query, holder)
    first, last = await query.quarters(latest=every[-1].period if every else None, whole=True)
    if not (wanted := [book for book in every if first <= book.period <= last]):
        there = f" It has books for {span_label(every[0].period, every[-1].period)}." if every else ""
        raise NotFound(f"{holder.name} has no book to copy in {span_label(first, last)}.{there}")
    first = first if query.asked_range[0] else wanted[0].period
    top_k, beside = query.request.top_k or _TOP_K, await benchmarks.candidates(query)

    daily = await _by_daily_prices(query, wanted, top_k, beside)
    chosen, prices = daily or await _by_implied_prices(query, wanted, top_k, beside)
    held, skipped = chain.holdings(wanted, every, chosen, prices)
    absent = set(quarters_between(first, last)) - {book.period for book in wanted}
    skipped += [SkippedBook(period=day, reason=filer.why_no_book(day)) for day in absent]
    quarters = [await chain.copied(one, chosen[one.book.period], prices) for one in held]
    if isinstance(prices, DailyPrices) and not any(pick.with_dividends for one in quarters for pick in one.picks):
        prices = replace(prices, prefers_close=True)
    benchmark, outcomes = await benchmarks.best_of(beside, held, prices)
    quarters = [chain.beside(one, outcome) for one, outcome in zip(quarters, outcomes, strict=True)]
    quarters = chain.with_running_totals(quarters)
    span = chain.counted_span(quarters)
    figures = BacktestFigures(
        top_k=top_k,
        prices="daily" if daily else "filings",
        prices_end=prices.last_day if prices.last_day > date.min else None,
        quarters=quarters,
        skipped=sorted(skipped, key=lambda one: one.period),
        total_return=chain.compounded([one.return_ for one in span]),
        total_from=span[0].bought_on if span else None,
        total_to=span[-1].sold_on if span else None,
        pick_count=sum(one.pick_count for one in span),
        priced_count=sum(one.priced_count for one in span),
        benchmark_with_dividends=any(one.with_dividends for one in outcomes),
        benchmark=benchmark and (benchmark.ticker or benchmark.display_name),
        benchmark_return=chain.compounded([one.benchmark_return for one in span]),
    )
    for text in caveats(figures, query.request.benchmark, prices.why_unended):
        query.note(text)
    query.truncated = any(one.pick_count > query.most_rows for one in quarters)
    shown = [one.model_copy(update={"picks": one.picks[: query.most_rows]}) for one in quarters]
    return Backtest(**dict(figures) | {"quarters": shown}, **query.header(first, last))


async def _histories(query: Query, chosen: Mapping[date, Chosen], beside: Sequence[NodeRow]) -> Histories:
    return await histories_of(query, [*(node for one in chosen.values() for node, _ in one.picks), *beside])


async def _by_implied_prices(
    query: Query, books: Sequence[Book], top_k: int, beside: Sequence[NodeRow]
) -> tuple[dict[date, Chosen], Prices]:
    chosen = {
        book.period: await largest(query, book, implied.buying_day(book.public) - timedelta(days=1), top_k)
        for book in books
    }
    _, last_day, _ = await query.calendar()
    return chosen, implied.ImpliedPrices(query, await _histories(query, chosen, beside), last_day)


async def _by_daily_prices(
    query: Query, books: Sequence[Book], top_k: int, beside: Sequence[NodeRow]
) -> tuple[dict[date, Chosen], Prices] | None:
    """Return None if the books' own prices are to be used."""
    asked = query.request.prices
    if asked == "filings":
        return None
    if not await series.has_prices(query.conn, query.collection):
        if asked:
            raise NotFound("No daily prices are loaded. Load a table of ticker, date and close.")
        return None
    chosen = {book.period: await largest(query, book, book.public, top_k) for book in books}
    histories = await _histories(query, chosen, beside)
    symbols = {symbol for key in histories.nodes for symbol in histories.symbols([key])}
    rows = await read_prices(query.conn, query.collection, symbols, query.request.known_on or date.max)
    prices = DailyPrices(query, histories, await asyncio.to_thread(Quotes, rows))
    picks = [(node, prices.buying_day(book.public)) for book in books for node, _ in chosen[book.period].picks]
    priced = sum(prices.has_price(node.node_id, day) for node, day in picks)
    if asked or chain.is_enough(priced, len(picks)):
        return chosen, prices
    advice = "" if any(node.tickers for node, _ in picks) else " No reference table gives the picks' tickers."
    advice += " Choose the books that they cover, or ask for daily prices." * bool(priced)
    query.note(
        f"The daily prices that are loaded have {priced:,} of the {counted(len(picks), 'pick')} on the day of buying, "
        f"which is under half, so the books' own prices are used.{advice}"
    )
    return None
