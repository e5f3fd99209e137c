"""`changes`: what one holder opened, added to, trimmed and exited."""

from collections.abc import Iterator

from tidegraph.queries import set_apart
from tidegraph.queries.filers import find_filer, note_odd_spans
from tidegraph.queries.netting import Net, adjustments, caveats, grouped, net, split_actions, total
from tidegraph.queries.printing import SECURITY, TRADE, Block, Table, actions_table, heading
from tidegraph.queries.query import Query, span_label
from tidegraph.queries.rows import as_security
from tidegraph.queries.share_units import Splits
from tidegraph.schema.periods import quarter_label, quarters_between
from tidegraph.schema.query_data import Change, Changes, Coverage, Total
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import TRADES
from tidegraph.wording import dollars, listed

_CHANGES = 1000
_NOTES = 5
_UNKNOWN = Total(count=0, shares=None, value_usd=None)


async def run(query: Query) -> Changes:
    filer = await find_filer(query, await query.subject(query.request.node, "holder"))
    market = filer.market
    edges = await positions.edges(query.conn, market, ("holds", "adjusted", *TRADES))
    trades = [edge for edge in edges if edge.is_sure_trade and edge.weight]
    actions = await positions.actions(query.conn, list({edge.dst for edge in edges}), market.first, market.last)
    adjusted = [edge for edge in edges if edge.relation == "adjusted" and not edge.is_first_report]
    nodes = await query.nodes([*(edge.dst for edge in (*trades, *adjusted)), *(one.security for one in actions)])
    splits = Splits(actions)
    nets = [net(own, splits) for own in grouped(trades, lambda edge: edge.dst).values()]
    nets.sort(key=lambda one: (-(one.value or 0), nodes[one.edges[0].dst].key))
    bought, sold = [one for one in nets if one.shares > 0], [one for one in nets if one.shares < 0]
    lists = {
        "new": [one for one in bought if one.before == 0],
        "added": [one for one in bought if one.before != 0],
        "trimmed": [one for one in sold if one.after != 0],
        "exited": [one for one in sold if one.after == 0],
    }
    quarters = quarters_between(market.first, market.last)
    reasons = {quarter: reason for quarter in quarters if (reason := filer.why_no_trades(quarter))}
    unknown = (
        reasons[market.last]
        if len(reasons) == len(quarters) and not any(e.relation in TRADES and e.weight for e in edges)
        else None
    )
    if unknown:
        query.note(
            f"The trades of {filer.node.name} in {span_label(market.first, market.last)} are unknown: {unknown}."
        )
    elif reasons and filer.books:
        query.note(f"Trades are unknown, and left out, for {listed([quarter_label(day) for day in reasons], 8)}.")
    notes = [text for quarter in quarters if quarter in filer.books for text in filer.books[quarter].notes]
    for text in [*caveats(trades), *notes[:_NOTES]]:
        query.note(text)

    note_odd_spans(query, [filer.books[quarter] for quarter in quarters if quarter in filer.books])

    def rows(chosen: list[Net]) -> list[Change]:
        shown = query.page(chosen, _CHANGES)
        return [Change(**as_security(nodes[one.edges[0].dst]), **one.as_trade()) for one in shown]

    # A split of something bought only afterwards is nothing to this holder.
    held = {(edge.dst, edge.asof) for edge in edges}
    held -= {(edge.dst, edge.asof) for edge in edges if edge.attrs.get("sharesBefore") == 0 and edge.relation in TRADES}
    apart = split_actions((one for one in actions if (one.security, one.asof) in held), splits, nodes)
    apart += await adjustments(query, adjusted, {**nodes, **dict.fromkeys((edge.src for edge in adjusted), filer.node)})
    return Changes(
        **{name: rows(chosen) for name, chosen in lists.items()},
        corporate_actions=query.page(sorted(apart, key=lambda one: (one.period, one.name, one.cusip)), _CHANGES),
        sold=_UNKNOWN if unknown else total(sold, len(sold)),
        bought=_UNKNOWN if unknown else total(bought, len(bought)),
        counts={name: len(chosen) for name, chosen in lists.items()},
        unknown=unknown,
        **await set_apart.among(query, edges, _CHANGES),
        **query.header(
            market.first, market.last, Coverage(managers_compared=int(not unknown), books_missing=len(reasons))
        ),
    )


def show(data: Changes) -> Iterator[Block]:
    traded = f"bought {dollars(data.bought.value_usd)} and sold {dollars(data.sold.value_usd)}"
    yield heading(f"{data.resolved[0].name}: {'trades unknown' if data.unknown else traded}", data)
    for name, count in data.counts.items():
        yield Table(f"{name.capitalize()} ({count:,})", SECURITY | TRADE, getattr(data, name))
    yield actions_table(data.corporate_actions)
