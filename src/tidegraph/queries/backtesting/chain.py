"""The holding periods of a back-test, one after another, and what they come to."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from math import fsum, prod
from typing import NamedTuple

from tidegraph.queries.backtesting.books import Book, Chosen
from tidegraph.queries.backtesting.outcomes import Outcome, Prices
from tidegraph.schema.backtests import CopiedBook, Pick, SkippedBook
from tidegraph.schema.periods import quarter_label
from tidegraph.store.graph.lookup import NodeRow

_DIGITS = 10


class Holding(NamedTuple):
    book: Book
    bought: date
    sold: date


def holdings(
    wanted: Sequence[Book], every: Sequence[Book], chosen: Mapping[date, Chosen], prices: Prices
) -> tuple[list[Holding], list[SkippedBook]]:
    """Return when each book is held. No two periods overlap: a book that a newer one has overtaken is not bought."""
    days = {book.period: prices.buying_day(book.public) for book in every}
    held, skipped = [], []
    for book in wanted:
        bought = days[book.period]
        if newer := [one for one in wanted if one.period > book.period and days[one.period] <= bought]:
            late = f"it was filed on {book.public}, and by {bought} the book of {quarter_label(newer[-1].period)}"
            skipped.append(SkippedBook(period=book.period, reason=f"{late} could be bought"))
        elif not chosen[book.period].picks:
            skipped.append(SkippedBook(period=book.period, reason=chosen[book.period].why_none))
        else:
            later = min((day for period, day in days.items() if period > book.period and day > bought), default=None)
            held.append(Holding(book, bought, prices.selling_day(book.period, bought, later)))
    return held, skipped


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _DIGITS)


async def outcome_of(security: NodeRow, holding: Holding, prices: Prices) -> Outcome:
    outcome = await prices.outcome(security.node_id, holding.bought, holding.sold)
    return outcome if holding.sold <= prices.last_day else Outcome(outcome.bought_at, lacks=prices.why_unended)


async def copied(holding: Holding, chosen: Chosen, prices: Prices) -> CopiedBook:
    outcomes = [await outcome_of(node, holding, prices) for node, _ in chosen.picks]
    gains = [one.gain for one in outcomes if one.gain is not None]
    picks = [
        Pick(
            name=node.name,
            display_name=node.display_name,
            cusip=node.key,
            ticker=node.ticker,
            value_usd=value,
            bought_at=_rounded(one.bought_at),
            sold_at=_rounded(one.sold_at),
            adjusted_for=list(one.adjusted_for),
            with_dividends=one.with_dividends,
            lacks=one.lacks,
            return_=_rounded(one.gain),
        )
        for (node, value), one in zip(chosen.picks, outcomes, strict=True)
    ]
    lacks = None
    if holding.sold > prices.last_day:
        lacks = prices.why_unended
    elif not is_enough(len(gains), len(picks)):
        lacks = f"only {len(gains):,} of {len(picks):,} picks priced" if gains else "no pick has both prices"
    return CopiedBook(
        period=holding.book.period,
        filed_on=holding.book.public,
        bought_on=holding.bought,
        sold_on=holding.sold,
        purchase_planned=not prices.has_day(holding.bought),
        sale_planned=not prices.has_day(holding.sold),
        pick_count=len(picks),
        priced_count=len(gains),
        picks=picks,
        accessions=chosen.accessions,
        lacks=lacks,
        return_=None if lacks else _rounded(fsum(gains) / len(gains)),
    )


def is_enough(priced: int, picks: int) -> bool:
    """The mean of a few picks is not the return of the book."""
    return priced > 0 and 2 * priced >= picks


def beside(quarter: CopiedBook, benchmark: Outcome) -> CopiedBook:
    return quarter.model_copy(update={"benchmark_return": _rounded(benchmark.gain)})


def counted_span(quarters: Sequence[CopiedBook]) -> list[CopiedBook]:
    """Return the quarters from the first that has a return to the last."""
    known = [at for at, one in enumerate(quarters) if one.return_ is not None]
    return list(quarters[known[0] : known[-1] + 1]) if known else []


def compounded(returns: Sequence[float | None]) -> float | None:
    """To pass over an unknown return would be to count it as zero."""
    known = [one for one in returns if one is not None]
    return _rounded(prod(1 + one for one in known) - 1) if known and len(known) == len(returns) else None


def with_running_totals(quarters: Sequence[CopiedBook]) -> list[CopiedBook]:
    span = counted_span(quarters)
    totals = {
        last.period: {
            "total_so_far": compounded([one.return_ for one in span[:count]]),
            "benchmark_so_far": compounded([one.benchmark_return for one in span[:count]]),
        }
        for count, last in enumerate(span, 1)
    }
    return [one.model_copy(update=totals.get(one.period)) for one in quarters]


def gaps(quarters: Sequence[CopiedBook]) -> list[tuple[date, date]]:
    return [(one.sold_on, after.bought_on) for one, after in pairwise(quarters) if one.sold_on < after.bought_on]
