"""From a screen's names, dates and inner screens to the holders, securities and quarters that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from uuid import UUID

from tidegraph.queries.filers import LAST_BOOK, Filer
from tidegraph.queries.query import Query, span_label
from tidegraph.queries.resolve import Subject
from tidegraph.queries.screening import lineage
from tidegraph.queries.sectors import match_sector
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import next_quarter, previous_quarter, quarter_label, quarter_start, quarters_between
from tidegraph.schema.screens import Members, Screen
from tidegraph.store.graph import lookup
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import Market
from tidegraph.store.ownership.screens import context, statements
from tidegraph.store.ownership.screens.scope import Lineage, Scope
from tidegraph.wording import listed

# Of more holders than this, the missing books are counted and not named.
_NAMED_HOLDERS = 10


class Unknowable(NotFound):
    """The books that a screen needs are missing, so no rows would read as "none" where the truth is "unknown"."""


@dataclass(frozen=True)
class Resolved:
    screen: Screen
    scope: Scope
    filers: Sequence[Filer]
    """The holders that it names, if they are few."""
    securities: Sequence[Subject]
    by_stock: bool

    @property
    def families(self) -> set[str]:
        return families_of(self.screen)

    @property
    def earliest(self) -> date:
        """The first quarter that it reads."""
        scope = self.scope
        looks_back = "before" in self.families or "trade" in self.families
        return min(
            scope.before if looks_back else scope.first, scope.since if "history" in self.families else scope.last
        )


def families_of(screen: Screen) -> set[str]:
    names = screen.all_measures
    return {MEASURES[name].family for name in names} | ({"trade"} if "turnover" in names else set())


async def resolve_screen(query: Query, screen: Screen, *, every_holder: bool = False) -> Resolved:
    """With `every_holder`, it is an error that any holder named lacks the books; otherwise only that all do."""
    own = _with_its_dates(query, screen)
    named = [await own.subject(text, "holder") for text in screen.holders.names or query.request.holders or ()]
    filers = [await _filer(own, one) for one in named] if len(named) <= _NAMED_HOLDERS else []
    first, last = await _quarters(own, screen, filers if screen.holders.names else [])
    since = screen.compare_with or (first if own.request.period_start else (await query.calendar())[0])
    around = _dated(query, first, last)
    scope = Scope(query.collection, first, last, since, by_quarter="quarter" in screen.group_by)
    scope = await _with_holders(around, screen.holders, scope, named)
    subjects = [await around.subject(text, "security") for text in screen.securities.names]
    by_stock = "stock" in screen.group_by or (bool(screen.securities.any_of) and "security" not in screen.group_by)
    scope = await _with_securities(around, screen, scope, subjects, by_stock)
    resolved = Resolved(screen, scope, filers, subjects, by_stock)
    _check_books(query, resolved, every_holder and bool(screen.holders.names))
    return replace(resolved, scope=replace(scope, lineage=await _lineage(query, resolved)))


def _with_its_dates(query: Query, screen: Screen) -> Query:
    dates = screen.model_dump(include={"period", "period_start", "period_end"})
    if not any(dates.values()):
        if not screen.compare_with:
            return query
        dates["period"] = query.asked_range[1]
    return replace(query, request=query.request.model_copy(update=dates))


def _dated(query: Query, first: date, last: date) -> Query:
    dates = {"period": last} if first == last else {"period": None, "period_start": first, "period_end": last}
    return replace(query, request=query.request.model_copy(update={"period_start": None, "period_end": None} | dates))


async def _filer(query: Query, holder: Subject) -> Filer:
    node = holder.node
    books = {book.period: book for book in await positions.books(query.conn, node.node_id)}
    watched = Market(query.collection, date.min, date.max)
    return Filer(node, books, await positions.notices(query.conn, node.node_id), watched)


async def _quarters(query: Query, screen: Screen, filers: Sequence[Filer]) -> tuple[date, date]:
    """With no date, the latest quarter is the last that all the holders named have reached."""
    earliest, _, latest = await query.calendar()
    behind = min((one for one in filers if one.books), key=lambda one: max(one.books), default=None)
    by_quarter = "quarter" in screen.group_by
    if by_quarter and len(filers) > 1:
        behind = None
    first, last = await query.quarters(latest=max(behind.books) if behind else None, whole=by_quarter)
    if by_quarter and not query.asked_range[0] and (firsts := [min(one.books) for one in filers if one.books]):
        first = min(last, *firsts)
    if behind and not query.asked_range[1] and last < latest:
        query.note(f"{quarter_label(last)} {LAST_BOOK} {behind.node.name}: {behind.why_no_book(latest)}.")
    if not (earlier := screen.compare_with):
        return first, last
    if earlier < earliest:
        raise NotFound(
            f"There are no filings for {quarter_label(earlier)}: the data covers {span_label(earliest, latest)}."
        )
    if earlier >= last:
        raise InvalidInput(f"`compare_with` must be earlier than {quarter_label(last)}.")
    return next_quarter(earlier), last


async def _with_holders(query: Query, members: Members, scope: Scope, named: Sequence[Subject]) -> Scope:
    chosen = {one.node.node_id for one in named} if members.names else None
    for inner in (one for one in members.any_of if isinstance(one, Screen)):
        chosen = (chosen or set()) | await _members(query, inner, "holder")
    if named and not members.names:
        chosen = _both(chosen, {one.node.node_id for one in named})
    for inner in members.all_of:
        chosen = _both(chosen, await _members(query, inner, "holder"))
    excluded: set[UUID] = set()
    for one in members.none_of:
        if isinstance(one, str):
            excluded.add((await query.subject(one, "holder")).node.node_id)
            continue
        other = await resolve_screen(query, one)
        excluded |= await statements.members(query.conn, one, other.scope, "holder", possibly=not one.limit)
        if not one.limit:
            chosen = await _known_in(query, other, chosen, excluded)
    funds = tuple(one.node.node_id for one in named if one.node.kind != "manager")
    holders = None if chosen is None else tuple(sorted(chosen - excluded))
    return replace(scope, holders=holders, not_holders=tuple(sorted(excluded)) if chosen is None else (), funds=funds)


async def _known_in(query: Query, other: Resolved, chosen: set[UUID] | None, excluded: set[UUID]) -> set[UUID]:
    """A holder with no book is not known to be outside a screen."""
    scope, of_trades = other.scope, "trade" in other.families
    first = scope.since if "history" in other.families else scope.first if of_trades or scope.by_quarter else scope.last
    counts = await query.remembered(context.reporting, query.collection, first, scope.last, of_trades)
    needed = 1 if "history" in other.families else len(quarters_between(first, scope.last))
    known = {holder for holder, count in counts.items() if count >= needed}
    if chosen is not None and (unknown := chosen - known - excluded):
        names = sorted(node.name for node in (await query.nodes(unknown)).values())
        query.note(f"Left out for want of books in {span_label(first, scope.last)}: {listed(names, 4)}.")
    return _both(chosen, known)


async def _with_securities(
    query: Query, screen: Screen, scope: Scope, named: Sequence[Subject], by_stock: bool
) -> Scope:
    members, actions = screen.securities, await lineage.all_actions(query)

    def cusips(subject: Subject) -> set[UUID]:
        return lineage.with_other_cusips(subject.security_ids, actions) if by_stock else set(subject.security_ids)

    chosen = set[UUID]().union(*map(cusips, named)) if members.any_of else None
    for inner in (one for one in members.any_of if isinstance(one, Screen)):
        chosen = (chosen or set()) | await _members(query, inner, "security")
    for inner in members.all_of:
        chosen = _both(chosen, await _members(query, inner, "security"))
    if screen.sectors:
        chosen = _both(chosen, await _in_sectors(query, screen.sectors))
    excluded = await _in_sectors(query, screen.not_sectors)
    for one in members.none_of:
        if isinstance(one, str):
            excluded |= cusips(await query.subject(one, "security"))
        else:
            excluded |= await _members(query, one, "security", negated=True)
    if chosen is None:
        return replace(scope, not_securities=tuple(sorted(excluded)))
    return replace(scope, securities=tuple(sorted(chosen - excluded)))


async def _members(query: Query, inner: Screen, of: str, *, negated: bool = False) -> set[UUID]:
    found = await resolve_screen(query, inner, every_holder=negated)
    if of == "holder":
        return await statements.members(query.conn, inner, found.scope, "holder", possibly=False)
    possibly = negated and bool(inner.holders.names) and not inner.limit
    units = await statements.members(
        query.conn, inner, found.scope, "stock" if "stock" in inner.group_by else "security", possibly=possibly
    )
    units |= {key for key, head in found.scope.lineage.stock_of.items() if head in units}
    return lineage.with_other_cusips(units, await lineage.all_actions(query))


async def _in_sectors(query: Query, names: Sequence[str]) -> set[UUID]:
    found: set[UUID] = set()
    for name in names:
        sector = match_sector(name, await query.sector_labels())
        found.update(await query.remembered(lookup.securities_in, query.collection, sector.field, sector.labels))
        if [label.lower() for label in sector.labels] != [name.lower()]:
            query.note(f"“{name}” is taken as {sector.title}.")
    return found


def _both(chosen: set[UUID] | None, further: set[UUID]) -> set[UUID]:
    return further if chosen is None else chosen & further


def _check_books(query: Query, resolved: Resolved, every_holder: bool) -> None:
    scope, families = resolved.scope, resolved.families
    of_trades = "trade" in families and not scope.by_quarter and _turns_on_trades(resolved.screen)
    first = (
        scope.since if "history" in families else scope.first if "trade" in families or scope.by_quarter else scope.last
    )
    unknown = []
    for filer in (one for one in resolved.filers if one.books):
        why = (
            filer.why_no_trades
            if of_trades
            else lambda day, filer=filer: None if day in filer.books else filer.why_no_book(day)
        )
        quarters = quarters_between(first, scope.last)
        reasons = {day: reason for day in quarters if (reason := why(day))}
        what, name = "trades" if of_trades else "holdings", filer.node.name
        earlier = resolved.screen.compare_with
        if len(reasons) == len(quarters) and not (earlier in filer.books and scope.last in filer.books):
            unknown.append(
                f"The {what} of {name} in {span_label(first, scope.last)} are unknown: {reasons[scope.last]}."
            )
        elif earlier and earlier not in filer.books:
            unknown.append(
                f"The holdings of {name} in {quarter_label(earlier)} are unknown: {filer.why_no_book(earlier)}."
            )
        elif missing := [day for day in reasons if day > min(filer.books) or "history" not in families]:
            labels = listed([quarter_label(day) for day in missing], 6)
            query.note(f"The {what} of {name} are unknown for {labels}: {reasons[missing[-1]]}.")
    if unknown and (every_holder or len(unknown) == len(resolved.filers)):
        raise Unknowable(" ".join(unknown))
    for text in unknown:
        query.note(text)


def _turns_on_trades(screen: Screen) -> bool:
    """Without the trades it has nothing to show, where a list of holdings would only lack a column."""
    deciding = [one.measure for either in (*screen.where, *screen.having) for one in either] + screen.row_measures[:1]
    return any(MEASURES[name].family == "trade" or name == "turnover" for name in deciding)


async def _lineage(query: Query, resolved: Resolved) -> Lineage:
    scope, by_stock = resolved.scope, resolved.by_stock
    chosen = None if scope.securities is None else set(scope.securities)
    named = [
        [node.node_id for node in sorted(one.securities, key=lambda node: not node.ticker)]
        for one in resolved.securities
    ]
    actions = [one for one in await lineage.all_actions(query) if one.asof <= scope.last]
    dates = await query.remembered(context.book_dates, query.collection)
    looks_back = scope.first != scope.last or resolved.families & {"before", "history"}
    since = min(resolved.earliest, previous_quarter(scope.first)) if looks_back else scope.last
    days = [day for day in dates if quarter_start(since) <= day <= scope.last]
    with_actions = scope.is_netted or {"split", "corporate_action", "action"} & set(resolved.screen.all_measures)
    return Lineage(
        await lineage.stocks(query, chosen, named, scope.last) if by_stock else {},
        lineage.factors(actions, days, chosen, by_stock=by_stock),
        await lineage.in_words(query, chosen, scope.first, scope.last) if with_actions else (),
    )
