"""The holder that a query is about, with its books and why one may be missing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from uuid import UUID

from tidegraph.queries.query import Query
from tidegraph.queries.resolve import Subject
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.periods import previous_quarter, quarter_end, quarter_label
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import positions, successions
from tidegraph.store.ownership.positions import Inclusion, Market, StoredBook
from tidegraph.wording import listed

_NOTES = 5
LAST_BOOK = "is the last book of"


@dataclass(frozen=True)
class Filer:
    """A holder, its books by quarter, and the quarters that the query covers."""

    node: NodeRow
    books: dict[date, StoredBook]
    notices: dict[date, list[str]]
    watched: Market
    """With the request's watchlist, if it has one."""
    earlier: tuple[UUID, ...] = ()
    """The filers that it took over from, whose books are among its own."""
    included: dict[date, list[Inclusion]] = field(default_factory=dict)
    """By quarter, the reports of other managers that include it."""

    @property
    def market(self) -> Market:
        return replace(self.watched, holders=(self.node.node_id, *self.earlier), counts_funds=True)

    def last_book(self) -> StoredBook:
        if book := self.books.get(self.watched.last):
            return book
        there = f" It has books for {listed([quarter_label(day) for day in self.books], 20)}." if self.books else ""
        raise NotFound(f"The holdings of {self.node.name} are unknown: {self.why_no_book(self.watched.last)}.{there}")

    def why_no_book(self, period: date) -> str:
        if period in self.included:
            reporter = listed(list(dict.fromkeys(one.reporter for one in self.included[period])), 3)
            return f"for {quarter_label(period)} it is included in the report of {reporter}, among its rows"
        if period in self.notices:
            reporter = listed(self.notices[period], 3) or "another manager"
            return f"it filed a notice for {quarter_label(period)}, saying that {reporter} reports its holdings"
        return f"there is no book for {quarter_label(period)}"

    def why_no_trades(self, period: date) -> str | None:
        if (book := self.books.get(period)) is None:
            return self.why_no_book(period)
        return None if book.compared_with else book.not_compared or self.why_no_book(previous_quarter(period))


async def with_books(query: Query, node: NodeRow) -> Filer:
    """Return the holder with its books, and those of the filers that it had taken over from by the query's end."""
    key, last = node.node_id, quarter_end(query.asked_range[1]) if query.asked_range[1] else date.max
    earlier = {filer: head for filer, head in (await query.successions()).manager_of(last).items() if head == key}
    books = await (successions.books(query.conn, key, earlier) if earlier else positions.books(query.conn, key))
    everything = Market(query.collection, date.min, date.max)
    notices = await positions.notices(query.conn, key)
    inclusions = groupby(await positions.inclusions(query.conn, key), lambda one: quarter_end(one.asof))
    included = {period: list(own) for period, own in inclusions}
    return Filer(node, {book.period: book for book in books}, notices, everything, tuple(earlier), included)


async def note_successions(query: Query, managers: Collection[UUID], first: date, last: date) -> None:
    """Say whose books count as these managers' own in these quarters."""
    known = await query.successions()
    heads = known.manager_of(last)
    told = [one for one in known.up_to(last) if one.period > first and heads.get(one.predecessor) in managers][:_NOTES]
    nodes = await query.nodes(key for one in told for key in (one.predecessor, one.successor)) if told else {}
    for one in told:
        both = ""
        if one.own_since:
            both = f", and are added up from {quarter_label(one.own_since)}, when it began to file one of its own"
        query.note(
            f"{nodes[one.successor].name} took over from {nodes[one.predecessor].name} in {quarter_label(one.period)}. "
            f"Their books count as one manager's{both}."
        )


async def find_filer(query: Query, holder: Subject, *, whole: bool = False) -> Filer:
    """With no period, the holder's own last book is the latest, and its first book opens the `whole` range."""
    node, filer = holder.node, await with_books(query, holder.node)
    books = filer.books
    market = await query.market(latest=max(books or filer.included, default=None), whole=whole)
    if whole and books and not query.asked_range[0]:
        market = replace(market, first=min(market.last, *books))
    if market.holders and node.node_id not in market.holders and query.request.kind != "similar":
        raise InvalidInput(f"{node.name} is not among the holders given, so none of its positions would count.")
    filer = replace(filer, watched=market)
    await note_successions(query, [node.node_id], market.first, market.last)
    latest = (await query.calendar())[2]
    if books and not query.asked_range[1] and market.last < latest:
        query.note(f"{quarter_label(market.last)} {LAST_BOOK} {node.name}: {filer.why_no_book(latest)}.")
    return filer


def note_odd_spans(query: Query, books: Sequence[StoredBook]) -> None:
    """A fund's snapshots keep their own dates, so its changes may cover days or years."""
    for book in books[-_NOTES:]:
        if book.compared_with and (book.compared_with, book.asof) != (previous_quarter(book.period), book.period):
            query.note(f"Changes in {quarter_label(book.period)} are those from {book.compared_with} to {book.asof}.")
