"""Whose books a screen lacks, and whether that leaves it with nothing to say."""

from collections.abc import Collection, Sequence
from datetime import date
from uuid import UUID

from tidegraph.queries.filers import Filer
from tidegraph.queries.query import Query, span_label
from tidegraph.queries.screening.resolved import Resolved, needs_the_book_before
from tidegraph.schema.errors import NotFound
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import quarter_label, quarters_between
from tidegraph.schema.screens import Screen
from tidegraph.store.ownership.screens import context
from tidegraph.wording import listed

_NAMED = 4


class Unknowable(NotFound):
    """The books that a screen needs are missing, so no rows would read as "none" where the truth is "unknown"."""


async def lacking_books(query: Query, resolved: Resolved) -> set[UUID]:
    """Return the screen's holders that may belong in its rows for all that their books show."""
    scope, families = resolved.scope, resolved.families
    heads = (await query.successions()).manager_of(scope.last)
    known = everyone = (await query.remembered(context.holders, query.collection)).difference(heads)

    async def reporting(
        quarters: Sequence[date], *, least: int | None = None, compared: bool = False
    ) -> frozenset[UUID]:
        return await _reporting(query, quarters, least=least, compared=compared, manager_of=tuple(heads.items()))

    if "trade" in families:
        known &= await reporting(scope.trading_quarters, compared=True)
    if "history" in families:
        known &= await reporting(quarters_between(scope.since, scope.last), least=1)
    if families != {"history"}:
        known &= await reporting(scope.quarters if scope.by_quarter else [scope.last])
    if resolved.reads_the_book_before:
        known &= await reporting([scope.before])
    return set(everyone if scope.holders is None else scope.holders) - set(scope.not_holders) - known


async def lacking_in_words(query: Query, resolved: Resolved, holders: Collection[UUID], opening: str) -> str:
    names = sorted(node.name for node in (await query.nodes(holders)).values())
    return f"{opening} in {span_label(resolved.earliest, resolved.scope.last)}: {listed(names, _NAMED)}."


async def check_books(query: Query, resolved: Resolved) -> None:
    """Refuse a screen that no book bears on, and say which books the holders that it names lack."""
    scope = resolved.scope
    unknown, stated = [], set[UUID]()
    if _is_of_trades(resolved) and scope.has_stated_trades:
        ids = [one.node.node_id for one in resolved.filers if one.why_no_trades(scope.last)]
        stated = await context.stated_traders(query.conn, ids, scope.first, scope.last) if ids else stated
    for filer in resolved.filers:
        if filer.node.node_id not in stated and (why := _why_nothing_is_known(query, resolved, filer)):
            unknown.append(why)
    only_named = len(resolved.screen.holders.any_of) == len(resolved.screen.holders.names)
    if unknown and len(unknown) == len(resolved.filers) and only_named:
        raise Unknowable(" ".join(unknown))
    for text in unknown:
        query.note(text)
    await _check_market(query, resolved)


async def _check_market(query: Query, resolved: Resolved) -> None:
    scope = resolved.scope
    span, before = span_label(scope.first, scope.last), quarter_label(scope.before)
    if _is_of_trades(resolved):
        any_trade: bool = await query.remembered(context.any_trade, query.collection, scope.first, scope.last)
        if not (any_trade or await _reporting(query, scope.quarters, least=1, compared=True)):
            raise Unknowable(f"The trades of {span} are unknown: no holder has books for both it and {before}.")
    elif not scope.by_quarter and "history" not in resolved.families and not await _reporting(query, [scope.last]):
        raise Unknowable(f"The holdings of {quarter_label(scope.last)} are unknown: there is no book for it.")
    if _needs_the_book_before(resolved) and not await _reporting(query, [scope.before]):
        raise Unknowable(f"The holdings of {before} are unknown: there is no book for it.")
    if scope.opens_the_data and scope.is_netted and "trade" in resolved.families:
        query.note(f"Trades count from {quarter_label(scope.quarters[1])}, since no book is as early as {before}.")


async def _reporting(
    query: Query,
    quarters: Sequence[date],
    *,
    least: int | None = None,
    compared: bool = False,
    manager_of: tuple[tuple[UUID, UUID], ...] = (),
) -> frozenset[UUID]:
    return await query.remembered(
        context.reporting, query.collection, tuple(quarters), least or len(quarters), compared, manager_of
    )


def _why_nothing_is_known(query: Query, resolved: Resolved, filer: Filer) -> str | None:
    """Where only some of its quarters are unknown, leave a note."""
    scope, families, of_trades = resolved.scope, resolved.families, _is_of_trades(resolved)
    first = scope.since if "history" in families else scope.first if of_trades or scope.by_quarter else scope.last
    quarters = quarters_between(first, scope.last)
    if of_trades:
        reasons = {day: reason for day in quarters if (reason := filer.why_no_trades(day))}
    else:
        reasons = {day: filer.why_no_book(day) for day in quarters if day not in filer.books}
    what, name = "trades" if of_trades else "holdings", filer.node.name
    has_both_ends = scope.is_netted and scope.before in filer.books and scope.last in filer.books
    if len(reasons) == len(quarters) and not has_both_ends:
        return f"The {what} of {name} in {span_label(first, scope.last)} are unknown: {reasons[scope.last]}."
    if scope.before not in filer.books and (resolved.screen.compare_with or _needs_the_book_before(resolved)):
        return (
            f"The holdings of {name} in {quarter_label(scope.before)} are unknown: {filer.why_no_book(scope.before)}."
        )
    if missing := [day for day in reasons if day > min(filer.books) or "history" not in families]:
        labels = listed([quarter_label(day) for day in missing], 6)
        query.note(f"The {what} of {name} are unknown for {labels}: {reasons[missing[-1]]}.")
    return None


def _is_of_trades(resolved: Resolved) -> bool:
    """Without the trades it has nothing to show, where a list of holdings would only lack a column."""
    names = _deciding(resolved.screen)
    of_trades = any(MEASURES[name].family == "trade" or name == "turnover" for name in names)
    return of_trades and not resolved.scope.by_quarter


def _needs_the_book_before(resolved: Resolved) -> bool:
    """A row that only shows the earlier figure can say that it is unknown. A test of it would choose nothing."""
    tests = (*resolved.screen.where, *resolved.screen.having)
    needed = any(all(needs_the_book_before(one.measure) for one in either) for either in tests)
    return needed and not resolved.scope.by_quarter


def _deciding(screen: Screen) -> list[str]:
    return [one.measure for either in (*screen.where, *screen.having) for one in either] + screen.row_measures[:1]
