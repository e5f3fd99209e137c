"""`rotation`: who sold a security and who bought it, and whether that bears out what the question assumes."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import fsum
from operator import attrgetter
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from tidegraph.evidence.briefs import Statement
from tidegraph.queries import set_apart
from tidegraph.queries.drafts import READ, Draft, in_cells, said
from tidegraph.queries.kinds.rotation_context import Mover, add_context, add_short_interest, index_events
from tidegraph.queries.netting import Net, adjustments, caveats, grouped, net, split_actions, total
from tidegraph.queries.phrases import MANIFOLD, compared, named, shares_worth, size, traded, when
from tidegraph.queries.printing import (
    FUNDS,
    HOLDER,
    TRADE,
    Block,
    Line,
    Table,
    actions_table,
    heading,
    total_in_words,
    with_classes,
)
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, as_holder, difference, security_of
from tidegraph.queries.share_classes import class_heads, cusips_of, shares_of
from tidegraph.queries.share_units import Splits
from tidegraph.schema.periods import quarter_label, quarter_start
from tidegraph.schema.query_data import (
    IndexEvent,
    Rotation,
    Total,
    Trader,
    Unknown,
    class_names,
)
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import TRADES, EdgeRow, Gap, Held, Market
from tidegraph.wording import counted, dollars, listed, number, percent

_ROWS = 500
_ASIDE = 50
# One manager with this share of a side's volume is the story of that side.
_DOMINANT = 2 / 3
# Rows of the side that was not asked about.
_OTHER_SIDE = 3
_TRADERS = TypeAdapter(list[Trader])


async def run(query: Query) -> Rotation:
    subject = await query.subject(query.request.node, "security")
    market = await query.market()
    ids, classes = subject.security_ids, {node.node_id: node for node in subject.securities}
    edges = await positions.edges(query.conn, market, (*TRADES, "adjusted"), ids)
    held = await positions.stakes(query.conn, market, ids) if len(ids) > 1 else []
    trades = [edge for edge in edges if edge.is_sure_trade and edge.weight]
    others = [edge for edge in edges if not edge.is_sure_trade]
    adjusted = [edge for edge in others if edge.relation == "adjusted" and edge.counted and not edge.is_first_report]
    apart = [edge for edge in others if edge.is_set_apart]
    actions = await positions.actions(query.conn, ids, market.first, market.last)
    lone = await query.remembered(positions.lone_books, market)
    gaps = {gap.holder: gap for gap in await positions.gaps(query.conn, market, ids, lone)}
    splits = Splits.among(actions, ids)
    heads = await class_heads(query, subject, trades, market.last, splits)
    nets = _nets(trades, held, apart, heads, splits)
    alike = len({heads[edge.dst] for edge in trades}) < 2
    added = shares_of(query, subject, [edge for edge in trades if edge.counted], heads)

    def rank(one: Net) -> tuple[float, float]:
        return 0 if alike else -(one.value or 0), -abs(one.shares)

    def side(sign: int, counted: bool) -> list[Net]:
        return sorted((one for one in nets if one.shares * sign > 0 and one.edges[0].counted == counted), key=rank)

    sides = side(-1, True), side(1, True), side(-1, False), side(1, False)
    sellers, buyers = sides[:2]
    # Only those who may be on the page are named, since keys decide nothing but ties.
    stop = (query.request.offset or 0) + query.limit(_ROWS)
    ends = [bisect_right(one, rank(one[:stop][-1]), key=rank) if one else 0 for one in sides]
    shown = [one.edges[0].src for own, end in zip(sides, ends, strict=True) for one in own[:end]]
    nodes = await lookup.names(query.conn, [*shown, *(edge.src for edge in adjusted), *gaps])
    for own, end in zip(sides, ends, strict=True):
        own[:end] = sorted(own[:end], key=lambda one: (rank(one), nodes[one.edges[0].src].key))

    def row(one: Net) -> dict[str, Any]:
        return one.as_trade() | as_holder(nodes[one.edges[0].src]) | {"cusips": cusips_of(one.edges, classes)}

    async def pages() -> list[list[Trader]]:
        return [_TRADERS.validate_python(list(map(row, query.page(own, _ROWS)))) for own in sides]

    moved = {one.edges[0].src for one in (*sellers, *buyers)} | {edge.src for edge in (*adjusted, *apart)} | set(gaps)
    unknown = sorted(gaps.values(), key=lambda gap: (-gap.shares, nodes[gap.holder].key))
    for text in caveats([edge for edge in trades if edge.counted]):
        query.note(text)
    # Postgres counts while the rows are written.
    unchanged, traders = await asyncio.gather(positions.other_holders(query.conn, market, ids, moved), pages())
    sold, bought = [
        total(own, len({one.edges[0].src for one in own}), added.securities, added.names) for own in (sellers, buyers)
    ]
    adjusted = query.page(sorted(adjusted, key=lambda edge: (-edge.weight, nodes[edge.src].key)), _ASIDE)
    return Rotation(
        securities=[security_of(node) for node in subject.securities],
        sellers=traders[0],
        buyers=traders[1],
        unknown=[_unknown(gap, nodes[gap.holder]) for gap in query.page(unknown, _ROWS)],
        unknown_count=len(unknown),
        sold=sold,
        bought=bought,
        net_shares=difference(bought.shares, sold.shares),
        net_usd=difference(bought.value_usd, sold.value_usd),
        unchanged=unchanged,
        fund_sellers=traders[2],
        fund_buyers=traders[3],
        corporate_actions=split_actions(actions, splits, classes)
        + await adjustments(query, adjusted, {**nodes, **classes}),
        index_events=await _index_events(query, market, classes),
        **await set_apart.among(query, apart, _ROWS),
        **query.header(market.first, market.last, await query.coverage(market)),
    )


def _nets(
    trades: list[EdgeRow], held: list[Held], apart: list[EdgeRow], heads: Mapping[UUID, UUID], splits: Splits
) -> list[Net]:
    def key(edge: EdgeRow) -> tuple[UUID, UUID]:
        return edge.src, heads[edge.dst]

    if len(heads) == 1:
        return [net(own, splits) for own in grouped(trades, attrgetter("src")).values()]
    stakes: dict[tuple[UUID, UUID], list[tuple[UUID, float]]] = {}
    for holder, security, shares in held:
        stakes.setdefault((holder, heads[security]), []).append((security, shares))
    unsure, nets = set(map(key, apart)), []
    for group, own in grouped(trades, key).items():
        # Whoever sold all of one class and kept another has not left.
        kept = stakes.get(group, ())
        several = len({edge.dst for edge in own}.union(security for security, _ in kept)) > 1
        nets.append(net(own, splits, fsum(shares for _, shares in kept) if several else None))
        if several and group in unsure:
            nets[-1] = replace(nets[-1], before=None)
    return nets


def _unknown(gap: Gap, holder: NodeRow) -> Unknown:
    quarter = quarter_label(gap.period)
    reason = gap.not_compared or f"no book for {quarter}"
    if gap.reported_by is not None:
        reason = f"filed a notice for {quarter}: {listed(gap.reported_by, 3) or 'another manager'} reports its holdings"
    return Unknown(**as_holder(holder), shares=amount(gap.shares), reason=reason)


async def _index_events(query: Query, market: Market, classes: Mapping[UUID, NodeRow]) -> list[IndexEvent]:
    since = quarter_start(market.first)
    edges = await positions.events(query.conn, query.collection, "rebalanced", list(classes), since, market.last)
    events = await query.nodes(edge.src for edge in edges) if edges else {}
    return [
        IndexEvent(
            index=events[edge.src].meta.get("index", events[edge.src].name),
            day=edge.asof,
            action=edge.attrs.get("action", "changed"),
            security=security_of(classes[edge.dst]),
            edge_id=edge.edge_id,
        )
        for edge in edges
    ]


@dataclass(frozen=True)
class _Side:
    verb: str
    noun: str
    rows: Sequence[Trader]
    total: Total
    facts: list[Statement]

    @property
    def in_dollars(self) -> bool:
        return self.total.shares is None or bool(self.total.shares_of)

    @property
    def volume(self) -> float:
        return (self.total.value_usd if self.in_dollars else self.total.shares) or 0

    @property
    def leader_volume(self) -> float:
        return (self.rows[0].value_usd or 0) if self.in_dollars else self.rows[0].shares

    @property
    def in_words(self) -> str:
        count = self.total.count
        return f"{counted(count, self.noun)} {self.verb} {size(self.total)}" if count else f"none {self.verb}"

    @property
    def dominated(self) -> bool:
        return bool(self.rows and self.volume) and self.leader_volume >= _DOMINANT * self.volume


async def explain(draft: Draft, data: Rotation) -> None:
    name = named(data.resolved[0], data.securities)
    selling = _Side("sold", "seller", data.sellers, data.sold, _facts(draft, data, "sold", data.sellers))
    buying = _Side("bought", "buyer", data.buyers, data.bought, _facts(draft, data, "bought", data.buyers))
    premise = draft.plan.premise
    asked_to_buy = premise == "buying" or (premise is None and buying.volume > selling.volume)
    main, other = (buying, selling) if asked_to_buy else (selling, buying)
    request = draft.plan.request
    if main.total.count or other.total.count:
        draft.write(*_opening(draft, data, name, main, other))
        brief = 0 if premise is None or not main.rows or request.limit or request.top_k else _OTHER_SIDE
        for side, most in ((main, 0), (other, brief)):
            draft.table(
                f"{side.noun.capitalize()}s",
                _columns(side.verb),
                side.facts,
                max(side.total.count, len(side.rows)),
                most,
                holders=side.total.count,
            )
    else:
        draft.write(_no_trades(data, name))
    for verb, rows in (("sold", data.fund_sellers), ("bought", data.fund_buyers)):
        title = f"Funds and ETFs that {verb}, left out of the totals because their managers also report"
        draft.table(title, _columns(verb), _facts(draft, data, verb, rows), len(rows), _OTHER_SIDE)
    leading = main if main.rows else other
    mover = Mover(leading.rows[0], leading.verb, leading.facts[0]) if leading.rows else None
    await add_context(draft, data, mover)
    if data.unknown:
        holders = [f"{one.name} ({number(one.shares)} shares; {one.reason})" for one in data.unknown[:3]]
        more = f"; and {data.unknown_count - len(holders):,} more" if data.unknown_count > len(holders) else ""
        draft.limits.append(f"These holders may or may not have traded: {'; '.join(holders)}{more}")


def _columns(verb: str) -> list[str]:
    return ["Holder", "Class", f">Shares {verb}", ">Value", ">Change", ">Held after"]


def _change(verb: str, row: Trader) -> str:
    if row.shares_after == 0 or row.shares_before == 0:
        return "exited" if row.shares_after == 0 else "new"
    if row.percent and row.percent > MANIFOLD and row.shares_before:
        return f"from {number(row.shares_before)}"
    return "" if row.percent is None else percent(row.percent / (100 if verb == "bought" else -100), signed=True)


def _facts(draft: Draft, data: Rotation, verb: str, rows: Sequence[Trader]) -> list[Statement]:
    classes = class_names(data.securities, data.traders)
    statements = []
    for row in rows[:READ]:
        security = data.resolved[0].display_name
        own = listed([classes[cusip] for cusip in row.cusips]) if len(classes) > 1 else ""
        which = own and f" ({own})"
        full = draft.fact(traded(row.name, verb, row, security + which, when(data)), row, row.name, row.cusips)
        # In a list under a heading, the security and the quarter go without saying.
        short = full.text.replace(f" of {security}{which} {when(data)}", own and f" of {own}", 1)
        figures = number(row.shares), dollars(row.value_usd, short=True), _change(verb, row), number(row.shares_after)
        statements.append(in_cells(said(short, full), row.name, own, *figures))
    return statements


def _verdict(main: _Side, other: _Side, *, why: bool) -> str:
    """A rotation is broad when more managers, and more shares, went that way, and not by one manager's doing."""
    by_count, by_volume = main.total.count > other.total.count, main.volume > other.volume
    if by_volume and _rests_on_one(main, other):
        if not by_count or main.total.count == 1:
            one = f"filings show one large {main.noun}"
            return f"The {one}, not a broad rotation" if why else f"Not broadly, as the {one}"
        partly = "The filings bear this out only in part" if why else "Only in part"
        return f"{partly}, as one {main.noun} has most of the volume"
    if by_count and by_volume:
        return "The filings bear this out" if why else "Yes"
    if by_count or by_volume:
        holds, fails = ("the number of managers", "volume") if by_count else ("volume", "the number of managers")
        return f"{'The filings bear this out' if why else 'Yes'} by {holds}, but not by {fails}"
    return "The filings do not bear this out" if why else "No"


def _rests_on_one(main: _Side, other: _Side) -> bool:
    return main.dominated and main.volume - main.leader_volume <= other.volume


def _opening(draft: Draft, data: Rotation, name: str, main: _Side, other: _Side) -> list[Statement]:
    """Answer with the largest trader, or where the question claims something, with the figures that decide it."""
    plan, of_whom = draft.plan, f"of the {compared(data)} compared"
    verdict = f"{_verdict(main, other, why=plan.why)}: " if plan.premise and plan.assumes else ""
    still = f", while {data.unchanged:,} held it unchanged" if data.unchanged else ""
    if not main.rows:
        what = f"{main.in_words}{' of' if main.total.count else ''} {name} {when(data)}"
        aside = set_apart.leaving_aside(data)
        return [said(f"{aside or verdict}{of_whom}, {what} and {other.in_words}{still}")]
    leader, unit = main.rows[0], "dollars" if main.in_dollars else "shares"
    did = f"{main.verb} {shares_worth(leader.shares, leader.value_usd)}"
    part = ""
    if main.total.count > 1 and main.volume:
        part = f", {percent(main.leader_volume / main.volume)} of all the {unit} {main.verb}"
    if verdict and not (main.volume > other.volume and _rests_on_one(main, other)):
        statements = [said(f"{verdict}{of_whom}, {main.in_words} of {name} {when(data)} and {other.in_words}{still}")]
        statements += [said(f"{leader.name} {did}{part}", main.facts[0])] if part else []
    else:
        rank = "the only" if main.total.count == 1 else "the largest"
        text = f"{leader.name} was {rank} {main.noun} of {name} {when(data)}: it {did}"
        if verdict or plan.request.offset:
            text = f"{leader.name} {did} of {name} {when(data)}"
        statements = [
            said(f"{verdict}{text}{part}", main.facts[0]),
            said(f"{of_whom}, {main.in_words} and {other.in_words}{still}"),
        ]
    rest = main.volume - main.leader_volume - other.volume
    if main.dominated and main.total.count > 1 and other.total.count and rest:
        net = dollars(abs(rest)) if main.in_dollars else f"{number(round(abs(rest), 4))} shares"
        others = (main if rest > 0 else other).noun
        statements.append(said(f"Without {leader.name}, the others were net {others}s of {net}"))
    return statements


def _no_trades(data: Rotation, name: str) -> Statement:
    if not (data.coverage and data.coverage.managers_compared):
        return said(f"Who traded {name} {when(data)} is unknown: no manager has books for both ends of a quarter")
    held = f": {data.unchanged:,} held it unchanged" if data.unchanged else ""
    return said(
        f"{set_apart.leaving_aside(data)}none of the {compared(data)} compared traded {name} {when(data)}{held}"
    )


async def supplement(draft: Draft, data: Rotation) -> None:
    draft.write(*index_events(draft, data), heading="Context")
    await add_short_interest(draft, data)


def show(data: Rotation) -> Iterator[Block]:
    yield heading(data.resolved[0].display_name, data)
    columns = with_classes(data.securities, data.traders) | TRADE
    yield Table(total_in_words(data.sold, "seller"), columns, data.sellers)
    yield Table(total_in_words(data.bought, "buyer"), columns, data.buyers)
    yield Table(f"Funds and ETFs that sold: {FUNDS}", columns, data.fund_sellers)
    yield Table(f"Funds and ETFs that bought: {FUNDS}", columns, data.fund_buyers)
    unknown = HOLDER | {">Shares": lambda row: number(row.shares), "Why": lambda row: row.reason}
    yield Table(f"{counted(data.unknown_count, 'holder')} whose trade is unknown", unknown, data.unknown)
    yield actions_table(data.corporate_actions)
    yield Table(None, {"Index changes": lambda row: f"{row.day}: {row.action}, {row.index}"}, data.index_events)
    none = (
        ""
        if data.sold.count or data.bought.count
        else "No sure trade is known. "
        if data.doubtful
        else "No trade is known. "
    )
    yield Line(f"{none}{counted(data.unchanged, 'holder')} kept the position unchanged.")
