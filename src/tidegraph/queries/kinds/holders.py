"""`holders`: who holds a security."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import fsum
from uuid import UUID

from tidegraph.queries import set_apart
from tidegraph.queries.drafts import READ, Draft
from tidegraph.queries.netting import grouped
from tidegraph.queries.phrases import shares_worth
from tidegraph.queries.printing import (
    FUNDS,
    HOLDER,
    STAKE,
    Block,
    Columns,
    Table,
    heading,
    total_in_words,
    with_classes,
)
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, as_holder, as_stake, cited, known_sum, security_of
from tidegraph.queries.share_classes import class_heads, counts_as_holder, cusips_of, funds_on_former_cusips, shares_of
from tidegraph.schema.query_data import (
    BeneficialOwner,
    Holders,
    Owner,
    Total,
)
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import TRADES, Market
from tidegraph.wording import number, percent

_ROWS = 500
_ASIDE = 50


async def run(query: Query) -> Holders:
    subject = await query.subject(query.request.node, "security")
    market = await query.market()
    market = replace(market, first=market.last)
    classes = {node.node_id: node for node in subject.securities}
    edges = await positions.edges(query.conn, market, (*TRADES, "adjusted", "holds"), subject.security_ids)
    held = [edge for edge in edges if edge.relation == "holds"]
    heads = await class_heads(query, subject, [edge for edge in held if edge.weight], market.last)
    behind, former = await funds_on_former_cusips(query, subject, market)
    if behind:
        # A change of CUSIP may come with a split, so these shares are added to no others.
        held, heads = [*held, *behind], heads | {node.node_id: node.node_id for node in former}
        classes |= {node.node_id: node for node in former}
        moves = await positions.edges(query.conn, market, (*TRADES, "adjusted"), [node.node_id for node in former])
        edges += [edge for edge in moves if not edge.counted]
    trades = grouped(
        (edge for edge in edges if edge.relation in TRADES or edge.is_first_report),
        lambda edge: (edge.src, heads[edge.dst]),
    )
    nodes = await query.nodes(edge.src for edge in held)
    stakes = sorted(
        grouped(held, lambda edge: (edge.src, heads[edge.dst])).items(),
        key=lambda item: (-fsum(e.value or 0 for e in item[1]), -item[1][0].weight, nodes[item[0][0]].key),
    )

    def rows(counted: bool) -> list[Owner]:
        found = []
        for key, own in query.page([item for item in stakes if item[1][0].counted == counted], _ROWS):
            change = fsum(edge.sign * edge.weight for edge in trades.get(key, ())) if own[0].compared else None
            place = {"asof": own[0].asof, "cusips": cusips_of(own, classes)}
            found.append(
                Owner(
                    **as_holder(nodes[key[0]]),
                    **as_stake(own, change, set_apart.why_apart(trades.get(key, ()))),
                    **place,
                    set_apart_reason=set_apart.reason_apart(trades.get(key, ())),
                )
            )
        return found

    counted = [edge for edge in held if edge.counted]
    with_shares = [edge for edge in counted if edge.weight]
    added = shares_of(query, subject, with_shares, heads)
    owners = {edge.src for edge in counted if counts_as_holder(edge, subject)}
    if others := {edge.src for edge in counted} - owners:
        kinds = "options or a short position"
        if any(edge.src in others and (edge.weight > 0 or edge.attrs.get("principal")) for edge in counted):
            kinds = f"bonds, warrants, {kinds}"
        query.note(f"Listed but not counted as holders, having only {kinds}: {len(others):,}.")
    return Holders(
        securities=[security_of(node) for node in classes.values()],
        holders=rows(True),
        funds=rows(False),
        total=Total(
            count=len(owners),
            shares=None
            if added.securities is None
            else known_sum(e.weight for e in counted if e.dst in added.securities),
            shares_of=added.names,
            value_usd=known_sum(edge.value for edge in counted),
        ),
        beneficial_owners=await _beneficial_owners(query, market, subject.security_ids),
        **await set_apart.among(query, edges),
        **query.header(market.last, market.last, await query.coverage(market, of_trades=False)),
    )


async def _beneficial_owners(query: Query, market: Market, securities: Sequence[UUID]) -> list[BeneficialOwner]:
    # A stake declared since the last quarter's end is still news to whoever asks about the present.
    until = query.asked_range[1] or date.max
    edges = await positions.events(query.conn, query.collection, "beneficially_owns", securities, date.min, until)
    latest = {(edge.src, edge.dst): edge for edge in edges if not market.holders or edge.src in market.holders}
    nodes = await query.nodes(holder for holder, _ in latest) if latest else {}
    return [
        BeneficialOwner(
            **as_holder(nodes[edge.src]),
            **cited([edge]),
            shares=amount(edge.weight),
            percent=edge.attrs.get("percent"),
            reported_by=edge.attrs.get("reportedBy"),
            asof=edge.asof,
        )
        for edge in query.page(sorted(latest.values(), key=lambda edge: (-edge.weight, nodes[edge.src].key)), _ASIDE)
    ]


async def supplement(draft: Draft, data: Holders) -> None:
    """Add those whom a screen leaves out: funds, and the filers of Schedules 13D and 13G."""
    name = data.resolved[0].display_name
    funds = [
        draft.fact(
            f"{row.name} held {shares_worth(row.shares, row.value_usd)} of {name} on {row.asof}",
            row,
            row.name,
            row.cusips,
        )
        for row in data.funds[:READ]
    ]
    draft.enumerate("Funds and ETFs, left out of the totals because their managers also report", funds, len(data.funds))
    stakes = []
    for row in data.beneficial_owners[:READ]:
        part = f", {percent(row.percent / 100)} of the class" if row.percent else ""
        part += f", jointly with {row.reported_by}" if row.reported_by else ""
        stakes.append(draft.fact(f"{row.name} reported {number(row.shares)} shares on {row.asof}{part}", row, row.name))
    draft.enumerate("Schedules 13D and 13G", stakes, len(data.beneficial_owners))


def show(data: Holders) -> Iterator[Block]:
    yield heading(f"{data.resolved[0].display_name}: {total_in_words(data.total, 'holder')}", data)
    columns = with_classes(data.securities, [*data.holders, *data.funds]) | STAKE
    yield Table(None, columns, data.holders)
    dated: Columns = {"As of": lambda row: row.asof}
    yield Table(f"Funds and ETFs: {FUNDS}", columns | dated, data.funds)
    stake: Columns = {">Shares": lambda row: number(row.shares), ">Percent": lambda row: row.percent}
    if any(row.reported_by for row in data.beneficial_owners):
        dated = dated | {"Jointly with": lambda row: row.reported_by or ""}
    yield Table("Schedules 13D and 13G", HOLDER | stake | dated, data.beneficial_owners)
