"""`holdings`: one holder's book."""

from collections.abc import Iterator
from math import fsum

from tidegraph.queries import set_apart
from tidegraph.queries.filers import find_filer, note_odd_spans
from tidegraph.queries.netting import grouped
from tidegraph.queries.printing import SECURITY, STAKE, Block, Heading, Line, Table
from tidegraph.queries.query import Query
from tidegraph.queries.rows import as_security, as_stake, by_value, optional
from tidegraph.schema.query_data import Coverage, Holdings, Position
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import TRADES, EdgeRow
from tidegraph.wording import counted, dollars, listed

_POSITIONS = 2000
_NOTES = 5
_TOP = 5


async def run(query: Query) -> Holdings:
    filer = await find_filer(query, await query.subject(query.request.node, "holder"))
    if filer.watched.last in filer.included.keys() - filer.books.keys():
        from tidegraph.queries.included_managers import included_holdings  # It loads polars, which `show` does without.

        return await included_holdings(query, filer, _POSITIONS)
    market, book = filer.market, filer.last_book()
    edges = await positions.edges(query.conn, market, ("holds", "adjusted", *TRADES))
    held = [edge for edge in edges if edge.relation == "holds"]
    trades = grouped((edge for edge in edges if edge.relation in TRADES or edge.is_first_report), lambda edge: edge.dst)
    nodes = await query.nodes(edge.dst for edge in held)
    for text in book.notes[:_NOTES]:
        query.note(text)
    if reason := filer.why_no_trades(market.last):
        query.note(f"Changes are unknown: {reason}.")
    for one in filer.included.get(market.last, [])[:_NOTES]:
        query.note(f"More of its holdings may be in the report of {one.reporter}, which includes it.")
    note_odd_spans(query, [book])

    def position(edge: EdgeRow) -> Position:
        own = trades.get(edge.dst, [])
        change = fsum(trade.sign * trade.weight for trade in own) if edge.compared else None
        stake = as_stake([edge], change, set_apart.why_apart(own))
        return Position(**as_security(nodes[edge.dst]), **stake, set_apart_reason=set_apart.reason_apart(own))

    shown = query.page(by_value(held, nodes), _POSITIONS)
    return Holdings(
        asof=book.asof,
        positions=[position(edge) for edge in shown],
        position_count=len(held),
        total_value_usd=optional(book.value_usd),
        accessions=book.accessions,
        **await set_apart.among(query, edges),
        **query.header(market.last, market.last, Coverage(managers_compared=1, books_missing=0)),
    )


def show(data: Holdings) -> Iterator[Block]:
    book = f"{counted(data.position_count, 'position')} worth {dollars(data.total_value_usd)}"
    yield Heading(f"{data.resolved[0].name}: {book} on {data.asof}")
    yield Table(None, SECURITY | STAKE, data.positions)
    yield Line(f"From {listed(data.accessions)}.")
