"""What a reader must know of a back-test: how it trades, and all that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from tidegraph.queries.backtesting import chain
from tidegraph.schema.backtests import BacktestFigures, CopiedBook
from tidegraph.schema.periods import quarter_label
from tidegraph.wording import counted, listed

_NAMED = 6
# A filing is due in 45 days, or on the next business day.
_LATE, _QUARTER = timedelta(days=49), timedelta(days=92)
_RULES = {
    "filings": "Each book is bought at the first quarter's end after its filing, at the prices that the books imply, "
    "and held for a quarter.",
    "daily": "Each book is bought at the close of the first trading day after its filing, and sold when the next is "
    "bought or, if there is none, was due.",
}


def caveats(figures: BacktestFigures, asked_benchmark: str | None, why_unended: str) -> Iterator[str]:
    quarters, span = figures.quarters, chain.counted_span(figures.quarters)
    yield _RULES[figures.prices]
    yield from _dividends(figures)
    yield from _missing_prices(quarters)
    if unended := [one for one in quarters if one.lacks == why_unended]:
        if figures.prices == "daily":
            yield f"There is no return for the {_books(unended)}: {why_unended}."
        else:
            yield f"There is no return yet for the {_books(unended)}: the filings end before the day of sale."
    if figures.prices == "daily" and any(one.purchase_planned or one.sale_planned for one in quarters):
        yield "A planned date is a weekday for which your table has no price of these stocks. It may be a holiday."
    if unpriced := [one for one in quarters if one.lacks not in (None, why_unended)]:
        total = "so the total is unknown" if figures.total_return is None else "which the total leaves out"
        advice = " Ask for prices from the filings to use the books' own." * (figures.prices == "daily")
        some = "Under half of the picks have" if any(one.priced_count for one in unpriced) else "No pick has"
        yield f"{some} a return for the {_books(unpriced)}, {total}.{advice}"
    for one in figures.skipped[:_NAMED]:
        yield f"{quarter_label(one.period)} is not copied: {one.reason}."
    if more := figures.skipped[_NAMED:]:
        labels = listed([quarter_label(one.period) for one in more], _NAMED)
        yield f"{counted(len(more), 'more quarter is', 'more quarters are')} not copied: {labels}."
    if gaps := [f"from {start} to {end}" for start, end in chain.gaps(span)]:
        yield f"Nothing is held {listed(gaps, _NAMED)}, for want of a book to buy. Nor is the benchmark."
    if late := [one for one in quarters if one.filed_on - one.period > _LATE]:
        yield f"The {_books(late)} came late, which puts off the purchase."
    if kept := [one for one in quarters if one.sold_on - one.bought_on > _QUARTER + _LATE]:
        yield f"For want of a newer one, the {_books(kept)} stayed in place for well over a quarter."
    if few := [one for one in quarters if one.pick_count < figures.top_k]:
        yield f"There are under {figures.top_k:,} long positions in shares in the {_books(few)}, and all are copied."
    if any(told.startswith("merger") for one in quarters for pick in one.picks for told in pick.adjusted_for):
        yield "Cash that a merger paid beside shares is in no filing, and may be missing."
    if span and figures.benchmark is None:
        yield f"There is no benchmark: these prices have none for {asked_benchmark or 'SPY, IVV or VOO'} on those days."
    elif lacking := [one for one in span if one.benchmark_return is None]:
        yield f"{figures.benchmark} has no return beside the {_books(lacking)}, so its total is unknown."


def _books(quarters: Sequence[CopiedBook]) -> str:
    labels = [quarter_label(one.period) for one in quarters]
    return f"{'book' if len(labels) == 1 else 'books'} of {listed(labels, _NAMED)}"


def _dividends(figures: BacktestFigures) -> Iterator[str]:
    kinds = {pick.with_dividends for one in figures.quarters for pick in one.picks if pick.return_ is not None}
    if figures.benchmark and kinds and kinds != {figures.benchmark_with_dividends}:
        picks = "are left out of the picks' returns"
        if True in kinds:
            picks = f"count for {'the picks that' if False in kinds else 'the picks, which'} have adjusted closes"
        beside = "has adjusted closes, which as a rule include them"
        if not figures.benchmark_with_dividends:
            beside = "is on price alone"
        yield (
            f"Dividends {picks}. {figures.benchmark} {beside}, so the two are not like for like. Costs and taxes are "
            "left out."
        )
    elif kinds == {True}:
        yield "The prices are adjusted closes, so dividends count if the table includes them. Costs and taxes don't."
    elif True in kinds:
        yield "Dividends are left out, but for the picks that have adjusted closes. So are costs and taxes."
    else:
        yield "These are returns on price alone: dividends are unknown and left out, as are costs and taxes."


def _missing_prices(quarters: Sequence[CopiedBook]) -> Iterator[str]:
    missing = defaultdict(list)
    for one in (one for one in quarters if one.return_ is not None):
        for pick in (pick for pick in one.picks if pick.lacks):
            missing[pick.ticker or pick.display_name].append(f"{quarter_label(one.period)}: {pick.lacks}")
    if missing:
        count = sum(map(len, missing.values()))
        told = [f"{name} ({why[0]}{f', and {len(why) - 1} more' * (len(why) > 1)})" for name, why in missing.items()]
        yield (
            f"{counted(count, 'pick has', 'picks have')} no return: {listed(told, _NAMED)}. A quarter's return is the "
            "mean of its other picks, which flatters it if the missing ones failed."
        )
