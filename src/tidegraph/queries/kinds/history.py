"""`history`: a book, one position, or a security across all holders, quarter by quarter."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import fsum
from uuid import UUID

from tidegraph.queries import set_apart
from tidegraph.queries.filers import Filer, find_filer
from tidegraph.queries.netting import adjustments, alike_classes, caveats, grouped, split_actions
from tidegraph.queries.printing import COUNTS, SIDES, Block, Columns, Table, change_cell, heading, usd
from tidegraph.queries.query import Query
from tidegraph.queries.resolve import Subject, names_a_holder
from tidegraph.queries.rows import amount, cited, known_sum, optional, security_of
from tidegraph.queries.share_classes import one_security
from tidegraph.queries.share_units import Splits
from tidegraph.schema.periods import quarter_end, quarter_label, quarters_between
from tidegraph.schema.query_data import (
    Coverage,
    History,
    Quarter,
)
from tidegraph.store.ownership import positions, totals
from tidegraph.store.ownership.positions import TRADES, Market
from tidegraph.wording import listed, number, percent

_NOTES = 6


async def run(query: Query) -> History:
    node, target = query.request.node, query.request.target
    if not target and not await names_a_holder(query.conn, query.collection, node or ""):
        return await _security(query, await query.subject(node, "security"))
    filer = await find_filer(query, await query.subject(node, "holder", whole=True), whole=True)
    if target:
        return await _position(query, filer, await query.subject(target, "security"))
    return await _book(query, filer)


def _coverage(quarters: list[Quarter]) -> Coverage:
    missing = sum(not quarter.reported for quarter in quarters)
    return Coverage(managers_compared=int(missing < len(quarters)), books_missing=missing)


async def _book(query: Query, filer: Filer) -> History:
    market = filer.market
    volumes = await totals.volumes(query.conn, market, None)
    dollars = {(quarter_end(one.day), one.relation): one.dollars for one in volumes}
    apart = await set_apart.in_market(query, market)
    quarters = []
    for period in quarters_between(market.first, market.last):
        book = filer.books.get(period)
        nothing = 0 if book and book.compared_with else None
        traded = {f"{way}_usd": optional(dollars.get((period, way), nothing)) for way in TRADES}
        if book is None:
            quarters.append(Quarter(period=period, reported=False, **traded))
            continue
        quarters.append(
            Quarter(
                period=period,
                asof=book.asof,
                value_usd=optional(book.value_usd),
                positions=book.positions,
                accessions=book.accessions,
                confidence=book.confidence,
                **traded,
            )
        )
    return History(
        of="book", quarters=quarters, **apart, **query.header(market.first, market.last, _coverage(quarters))
    )


async def _position(query: Query, filer: Filer, target: Subject) -> History:
    market, classes = filer.market, {node.node_id: node for node in target.securities}
    edges = await positions.edges(query.conn, market, ("holds", "adjusted", *TRADES), target.security_ids)
    splits = await _splits(query, market, target)
    counted = await _main_classes(
        query, market, target, splits, [(edge.dst, edge.value) for edge in edges if edge.weight]
    )
    found = grouped(edges, lambda edge: (quarter_end(edge.asof), edge.relation))
    first_books = {(one.successor, one.own_since) for one in (await query.successions()).every}
    quarters = []
    for period in quarters_between(market.first, market.last):
        book, held = filer.books.get(period), found.get((period, "holds"), [])
        moves = [edge for way in (*TRADES, "adjusted") for edge in found.get((period, way), ())]
        trades, apart = [edge for edge in moves if edge.is_sure_trade], set_apart.why_apart(moves)
        quarter = Quarter(period=period, reported=book is not None, **cited(trades or held))
        figures: dict[str, object] = {"edge_ids": [edge.edge_id for edge in (*trades, *held)], "set_apart": apart}
        # What a filer holds in its first book may have been bought, or only newly reported.
        uncompared = any((edge.src, period) in first_books for edge in held)
        if not uncompared and (trades or (book and book.compared_with and not apart)):
            moved = (e.sign * e.weight * splits.of(e) for e in trades if e.dst in counted)
            figures["change"] = amount(fsum(moved))
            figures |= {f"{way}_usd": known_sum(e.value for e in trades if e.relation == way) for way in TRADES}
        if book:
            value = known_sum(edge.value for edge in held)
            figures |= {
                "asof": book.asof,
                "shares": amount(fsum(e.weight * splits.of(e) for e in held if e.dst in counted)),
                "shares_as_filed": amount(fsum(edge.weight for edge in held if edge.dst in counted)),
                "value_usd": value,
                "weight": value / book.gross_usd if value is not None and book.gross_usd else None,
                "accessions": quarter.accessions or book.accessions,
            }
        quarters.append(quarter.model_copy(update=figures))
    adjusted = [edge for edge in edges if edge.relation == "adjusted" and not edge.is_first_report]
    actions = [
        one.description
        for one in await adjustments(
            query, adjusted[:_NOTES], {**classes, **dict.fromkeys((edge.src for edge in adjusted), filer.node)}
        )
    ]
    for text in [*actions, *caveats([edge for edge in edges if edge.is_sure_trade])]:
        query.note(text)
    if any(edge.attrs.get("putShares") or edge.attrs.get("callShares") for edge in edges):
        query.note("It also reported options on this security, which are not counted as shares.")
    return History(
        of="position",
        securities=[security_of(node) for node in target.securities],
        quarters=quarters,
        **await set_apart.among(query, edges),
        **query.header(market.first, market.last, _coverage(quarters)),
    )


async def _security(query: Query, subject: Subject) -> History:
    market = await query.market(whole=True)
    volumes = await totals.volumes(query.conn, market, subject.security_ids)
    apart = await set_apart.in_market(query, market, subject.security_ids)
    tallies = {one.label: one for one in await totals.tallies(query.conn, market, subject.security_ids, "quarter")}
    covered = await query.remembered(totals.quarters_covered, market)
    splits = await _splits(query, market, subject)
    values = [(one.security, one.dollars) for one in volumes if one.security and one.shares]
    counted = await _main_classes(query, market, subject, splits, values)
    shares: dict[tuple[date, str], float] = defaultdict(float)
    for day, security, relation, weight, _, exited in volumes:
        if security in counted:
            shares[quarter_end(day), relation] += (weight - exited) * splits.factor(security, day)
            shares[quarter_end(day), relation] += exited * splits.factor(security, day, ends=True)
    largest = grouped(
        await totals.largest(query.conn, market, subject.security_ids, ("holds", *TRADES), 1, "quarter"),
        lambda edge: quarter_end(edge.asof),
    )
    quarters = []
    for period in quarters_between(market.first, market.last):
        tally = tallies.get(str(period), totals.Tally(None, 0, 0, 0, 0, 0, 0))
        figures: dict[str, object] = {}
        if period in covered:
            held = amount(shares[period, "holds"])
            figures |= {"holders": tally.holders, "shares": held, "value_usd": optional(tally.held)}
        if covered.get(period) or tally.buyers or tally.sellers:
            figures |= {
                "buyers": tally.buyers,
                "sellers": tally.sellers,
                "bought_usd": optional(tally.bought),
                "sold_usd": optional(tally.sold),
                "change": amount(shares[period, "bought"] - shares[period, "sold"]),
            }
        quarters.append(Quarter(period=period, reported=period in covered, **cited(largest.get(period, [])), **figures))
    query.note("The managers that report differ from quarter to quarter, so holdings can move without any trade.")
    return History(
        of="security",
        securities=[security_of(node) for node in subject.securities],
        quarters=quarters,
        **apart,
        **query.header(market.first, market.last, await query.coverage(market)),
    )


async def _splits(query: Query, market: Market, subject: Subject) -> Splits:
    actions = await positions.actions(query.conn, subject.security_ids, market.first, market.last)
    splits = Splits.among(actions, subject.security_ids)
    for split in split_actions(actions, splits, {node.node_id: node for node in subject.securities})[:_NOTES]:
        query.note(split.description)
    return splits


async def _main_classes(
    query: Query, market: Market, subject: Subject, splits: Splits, values: list[tuple[UUID, float | None]]
) -> set[UUID]:
    """Return the classes whose shares are counted: those, alike in price, that carry the most dollars."""
    prices = await positions.prices(query.conn, subject.security_ids, market.last)
    heads = alike_classes(subject.security_ids, prices, splits)
    dollars: dict[UUID, float] = defaultdict(float)
    for security, value in values:
        dollars[heads[security]] += value or 0
    main = max(dollars, key=dollars.__getitem__, default=None)
    present = {security for security, _ in values}
    names = [
        node.ticker or node.key
        for node in subject.securities
        if heads[node.node_id] == main and node.node_id in present
    ]
    if len(dollars) > 1:
        query.note(f"Shares are those of {listed(names)}. Dollars also include classes that differ from it in price.")
    elif len(names) > 1:
        is_one = len({splits.newest(security) for security in present}) == 1
        query.note(one_security(names) if is_one else f"The share classes {listed(names, 6)} are added up.")
    return {security for security, head in heads.items() if head == main}


def show(data: History) -> Iterator[Block]:
    yield heading(
        " in ".join(choice.display_name for choice in data.resolved[: 2 if data.of == "position" else 1]), data
    )
    columns: Columns = {"Quarter": lambda row: quarter_label(row.period)}
    if data.of == "book":
        columns[">Positions"] = lambda row: number(row.positions)
    else:
        columns |= {">Shares": lambda row: number(row.shares), ">Change": change_cell}
    columns[">Value"] = lambda row: usd(row.value_usd)
    if data.of == "position":
        columns[">Of book"] = lambda row: percent(row.weight)
    if data.of == "security":
        columns |= COUNTS
    yield Table(None, columns | SIDES, data.quarters)
