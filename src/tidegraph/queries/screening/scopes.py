"""From a screen's names, dates and inner screens to the holders, securities and quarters that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from uuid import UUID

from tidegraph.queries.filers import LAST_BOOK, Filer, note_successions, with_books
from tidegraph.queries.query import Query, span_label
from tidegraph.queries.resolve import Subject
from tidegraph.queries.screening import lineage
from tidegraph.queries.screening.missing_books import Unknowable as Unknowable
from tidegraph.queries.screening.missing_books import check_books, lacking_books, lacking_in_words
from tidegraph.queries.screening.resolved import OF_ACTIONS
from tidegraph.queries.screening.resolved import Resolved as Resolved
from tidegraph.queries.screening.resolved import families_of as families_of
from tidegraph.queries.sectors import match_sector
from tidegraph.queries.share_classes import is_warrant, main_class, note_main_class
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import next_quarter, previous_quarter, quarter_label, quarter_start
from tidegraph.schema.screens import Grouping, Screen
from tidegraph.store.graph import lookup
from tidegraph.store.ownership import totals
from tidegraph.store.ownership.positions import Market
from tidegraph.store.ownership.screens import context, statements
from tidegraph.store.ownership.screens.scope import Lineage, Scope

# Of more holders than this, the missing books are counted and not named.
_NAMED_HOLDERS = 10


@dataclass(frozen=True)
class _Use:
    """What a screen is resolved for."""

    is_inner: bool = False
    possibly: bool = False
    """For `none_of`: whatever is not known to be outside it is in it."""
    funds: tuple[UUID, ...] = ()
    """Those that the screen around it names, which it must test like managers."""


@dataclass
class _Sets:
    """Works out the members of one screen's inner screens, and keeps what it resolved."""

    query: Query
    use: _Use
    inner: list[Resolved] = field(default_factory=list)

    async def holders(self, screen: Screen, funds: tuple[UUID, ...], *, negated: bool = False) -> set[UUID]:
        if self.use.possibly == negated:
            return await self._rows(await self._resolve(screen, _Use(True, False, funds)), "holder")
        found = await self._resolve(screen, _Use(True, not screen.limit, funds))
        return await self._possible_rows(found, "holder", funds) | await lacking_books(self.query, found)

    async def securities(self, screen: Screen, *, negated: bool = False) -> set[UUID]:
        """Among a whole market some holder's trades are always unknown, so only named holders' are in doubt."""
        in_doubt = self.use.possibly != negated and bool(screen.holders.names)
        found = await self._resolve(screen, _Use(True, in_doubt and not screen.limit))
        group: Grouping = "stock" if "stock" in screen.group_by else "security"
        if in_doubt and (lacking := await lacking_books(self.query, found)):
            raise Unknowable(
                await lacking_in_words(self.query, found, lacking, "What to leave out is unknown, for want of books")
            )
        units = await (self._possible_rows(found, group, ()) if in_doubt else self._rows(found, group))
        units |= {key for key, head in found.scope.lineage.stock_of.items() if head in units}
        return lineage.with_other_cusips(units, await lineage.all_actions(self.query))

    async def _resolve(self, screen: Screen, use: _Use) -> Resolved:
        self.inner.append(await _resolve(self.query, screen, use))
        return self.inner[-1]

    async def _rows(self, found: Resolved, group: Grouping) -> set[UUID]:
        return await statements.members(self.query.conn, found.screen, found.scope, group, possibly=False)

    async def _possible_rows(self, found: Resolved, group: Grouping, funds: tuple[UUID, ...]) -> set[UUID]:
        screen = found.screen
        rows = await statements.members(self.query.conn, screen, found.scope, group, possibly=not screen.limit)
        if screen.having and not screen.limit:
            # With the doubtful positions in its sums, a row may fail a test that it meets without them.
            rows |= await self._rows(await _resolve(self.query, screen, _Use(True, False, funds)), group)
        return rows


async def resolve_screen(query: Query, screen: Screen) -> Resolved:
    return await _resolve(query, screen, _Use())


async def _resolve(query: Query, screen: Screen, use: _Use) -> Resolved:
    own = _with_its_dates(query, screen)
    named = [
        await own.subject(text, "holder", whole="quarter" in screen.group_by or "history" in families_of(screen))
        for text in screen.holders.names or query.request.holders or ()
    ]
    filers = [await with_books(own, one.node) for one in named] if len(named) <= _NAMED_HOLDERS else []
    first, last = await _quarters(own, screen, filers if screen.holders.names else [])
    earliest = (await query.calendar())[0]
    scope = Scope(
        query.collection,
        first,
        last,
        since=screen.compare_with or (first if own.request.period_start else earliest),
        by_quarter="quarter" in screen.group_by,
        opens_the_data=first == earliest,
        has_stated_trades=await query.remembered(context.has_stated_trades, query.collection),
        every_book=_has_every_book(screen, use),
    )
    sets = _Sets(_dated(query, first, last), use)
    scope = await _with_holders(sets, screen, scope, named)
    subjects = [await sets.query.subject(text, "security") for text in screen.securities.names]
    by_stock = "stock" in screen.group_by or (bool(screen.securities.any_of) and "security" not in screen.group_by)
    scope = await _with_securities(sets, screen, scope, subjects, by_stock)
    resolved = Resolved(screen, scope, filers, subjects, by_stock, sets.inner)
    await check_books(query, resolved)
    resolved = replace(resolved, scope=replace(scope, lineage=await _with_filers(query, resolved)))
    return replace(resolved, scope=replace(resolved.scope, main_unit=await _main_unit(query, resolved)))


async def _main_unit(query: Query, resolved: Resolved) -> UUID | None:
    """Where one company is asked for, a little of an unlike class must not leave the sum of shares unknown."""
    scope, screen = resolved.scope, resolved.screen
    sums = screen.totals or not {"security", "stock"} & set(screen.group_by)
    of_shares = any(MEASURES[name].unit == "shares" for name in screen.row_measures)
    if len(screen.securities.any_of) != 1 or not (resolved.securities and sums and of_shares) or scope.is_of_one_unit:
        return None
    market = Market(query.collection, scope.first, scope.last, scope.filers, counts_funds=bool(scope.funds))
    of_trades, stock_of = MEASURES[screen.row_measures[0]].family == "trade", scope.lineage.stock_of
    volumes = [
        (stock_of.get(key, key), relation != "holds", dollars)
        for _, key, relation, shares, dollars, _ in await query.remembered(totals.volumes, market, scope.securities)
        if key and shares
    ]
    main = main_class((unit, dollars) for unit, traded, dollars in volumes if traded == of_trades)
    if not main or len({unit for unit, *_ in volumes}) < 2:
        return None
    classes = await lineage.classes_under(query, [main], stock_of, scope.last)
    note_main_class(query, sorted((await query.nodes(classes.get(main, [main]))).values(), key=lambda node: node.key))
    return main


def _has_every_book(screen: Screen, use: _Use) -> bool:
    """A list of a security's holders is not padded with all the others, unless a row of zeros is what is asked for."""
    if screen.where or not set(screen.group_by) <= {"holder", "quarter"}:
        return False
    chooses = screen.securities.any_of or screen.securities.all_of or screen.sectors
    asks_of_each = screen.having or (screen.holders.names and not use.is_inner)
    return bool(not chooses or "holder" not in screen.group_by or asks_of_each)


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
        raise InvalidInput(f"The quarter to compare with must be earlier than {quarter_label(last)}.")
    return next_quarter(earlier), last


async def _with_holders(sets: _Sets, screen: Screen, scope: Scope, named: Sequence[Subject]) -> Scope:
    members, query = screen.holders, sets.query
    known = await query.successions()

    async def inner_holders(inner: Screen, funds: tuple[UUID, ...], *, negated: bool = False) -> set[UUID]:
        """A screen of another date knows a manager by the filer of that date."""
        found = await sets.holders(inner, funds, negated=negated)
        return found if sets.inner[-1].scope.last == scope.last else known.as_of(found, scope.last)

    funds = (*sets.use.funds, *(one.node.node_id for one in named if one.node.kind != "manager"))
    chosen = {one.node.node_id for one in named} if members.names else None
    for inner in (one for one in members.any_of if isinstance(one, Screen)):
        chosen = (chosen or set()) | await inner_holders(inner, sets.use.funds)
    funds = (*funds, *(key for found in sets.inner for key in found.scope.funds))
    if named and not members.names:
        chosen = _both(chosen, {one.node.node_id for one in named})
    for inner in members.all_of:
        chosen = _both(chosen, await inner_holders(inner, funds))
        funds = (*funds, *sets.inner[-1].scope.funds)
    excluded: set[UUID] = set()
    for one in members.none_of:
        if isinstance(one, str):
            excluded.add((await query.subject(one, "holder")).node.node_id)
            continue
        left = None if chosen is None else chosen - excluded
        excluded |= await inner_holders(one, funds, negated=True)
        if left and not sets.use.possibly and (unknown := left & await lacking_books(query, sets.inner[-1])):
            query.note(await lacking_in_words(query, sets.inner[-1], unknown, "Left out for want of books"))
    scope = replace(scope, funds=tuple(sorted(set(funds))))
    if chosen is None:
        return replace(scope, not_holders=tuple(sorted(excluded)))
    return replace(scope, holders=tuple(sorted(chosen - excluded)))


async def _with_securities(
    sets: _Sets, screen: Screen, scope: Scope, named: Sequence[Subject], by_stock: bool
) -> Scope:
    members, query = screen.securities, sets.query
    actions = await lineage.all_actions(query)

    def cusips(subject: Subject) -> set[UUID]:
        if not by_stock:
            return set(subject.security_ids)
        # Whoever holds a company's warrants does not hold its stock.
        shares = [node.node_id for node in subject.securities if not is_warrant(node)]
        return lineage.with_other_cusips(shares or subject.security_ids, actions)

    chosen = set[UUID]().union(*map(cusips, named)) if members.any_of else None
    for inner in (one for one in members.any_of if isinstance(one, Screen)):
        chosen = (chosen or set()) | await sets.securities(inner)
    for inner in members.all_of:
        chosen = _both(chosen, await sets.securities(inner))
    if screen.sectors:
        chosen = _both(chosen, await _in_sectors(query, screen.sectors))
    excluded = await _in_sectors(query, screen.not_sectors)
    for one in members.none_of:
        if isinstance(one, str):
            excluded |= cusips(await query.subject(one, "security"))
        else:
            excluded |= await sets.securities(one, negated=True)
    if chosen is None:
        return replace(scope, not_securities=tuple(sorted(excluded)))
    return replace(scope, securities=tuple(sorted(chosen - excluded)))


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


async def _with_filers(query: Query, resolved: Resolved) -> Lineage:
    """Join each manager's successive filers, where the screen looks back beyond a handover."""
    scope, known = resolved.scope, await query.successions()
    first = date.min if "history" in resolved.families else scope.before
    heads = known.manager_of(scope.last)
    wanted = None if scope.holders is None else set(scope.holders)
    crossed = [
        one
        for one in known.up_to(scope.last)
        if one.period > first and one.predecessor in heads and (wanted is None or heads[one.predecessor] in wanted)
    ]
    await note_successions(query, [one.node.node_id for one in resolved.filers], resolved.earliest, scope.last)
    return replace(
        await _lineage(query, resolved),
        manager_of={one.predecessor: heads[one.predecessor] for one in crossed},
        filers_overlap=any(one.own_since for one in crossed),
    )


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
    # A stated trade is dated at the quarter's end, whether or not a book is.
    days = [day for day in sorted({*dates, *scope.quarters}) if quarter_start(since) <= day <= scope.last]
    with_actions = scope.is_netted or OF_ACTIONS & set(resolved.screen.all_measures)
    excluded = set(scope.not_securities)

    def is_chosen(security: UUID) -> bool:
        return security not in excluded and (chosen is None or security in chosen)

    stock_of = await lineage.stocks(query, is_chosen, named, scope.last) if by_stock else {}
    if by_stock and "rank" in resolved.screen.all_measures:
        # The rest of the book is ranked by stock too.
        stock_of |= await lineage.stocks(query, lambda security: not is_chosen(security), (), scope.last)
    return Lineage(
        stock_of,
        lineage.factors(actions, days, chosen, by_stock=by_stock),
        await lineage.in_words(query, chosen, scope.first, scope.last) if with_actions else (),
    )
