"""How each kind of query's result prints."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from tidegraph.cli.output import say, show, show_table
from tidegraph.schema import query_data as shapes
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import Kind, QueryData
from tidegraph.wording import UNKNOWN, counted, dollars, listed, number, percent

_Row = TypeVar("_Row")
_Columns = dict[str, Callable[[Any], object]]
_usd = partial(dollars, short=True)
_EDGES = 30
_FUNDS = "not in the totals, since their managers also report"

_HOLDER: _Columns = {"Holder": lambda row: row.name}
_SECURITY: _Columns = {"Security": lambda row: row.name, "Ticker": lambda row: row.ticker or row.cusip}
_TRADE: _Columns = {
    ">Shares": lambda row: number(row.shares),
    ">Value": lambda row: _usd(row.value_usd),
    ">Change": lambda row: "new" if row.shares_before == 0 else "all" if row.shares_after == 0 else _percent(row),
    ">Now holds": lambda row: number(row.shares_after),
}
_STAKE: _Columns = {
    ">Shares": lambda row: number(row.shares),
    ">Value": lambda row: _usd(row.value_usd),
    ">Of book": lambda row: percent(row.weight),
    ">Change": lambda row: number(row.change, signed=True),
    ">Puts": lambda row: (row.put_shares and number(row.put_shares)) or None,
    ">Calls": lambda row: (row.call_shares and number(row.call_shares)) or None,
    ">Principal": lambda row: (row.principal and _usd(row.principal)) or None,
}
_SIDES: _Columns = {">Bought": lambda row: _usd(row.bought_usd), ">Sold": lambda row: _usd(row.sold_usd)}
_NET: _Columns = {">Net": lambda row: _usd(row.net_usd, signed=True)}


def print_data(data: QueryData) -> None:
    _PRINTERS[data.kind](data)
    for choice in data.resolved:
        others = f", not {listed(choice.passed_over, 2)}" if choice.passed_over else ""
        say(f"“{choice.asked}” is {choice.name} ({choice.kind}:{choice.key}){others}.")
    if data.known_on:
        say(f"As known on {data.known_on}.")
    if data.coverage and data.kind not in ("holdings", "changes", "history"):
        missing, unclassified = data.coverage.books_missing, data.coverage.dollars_unclassified
        say(
            f"{counted(data.coverage.managers_compared, 'manager')} compared"
            + (f"; {missing:,} more with a book missing" if missing else "")
            + (f"; {dollars(unclassified)} traded in securities with no known sector." if unclassified else ".")
        )
    if scheme := getattr(data, "sector_scheme", None):
        say(f"Sectors follow {scheme}.")
    for note in data.notes:
        say(note)
    if data.truncated and data.kind not in ("neighborhood", "paths"):
        say(f"There are more rows: raise --limit{', or --export them all' if data.next_offset else ''}.", "yellow")


def _table(title: str | None, columns: _Columns, rows: Sequence[_Row]) -> None:
    """Print the columns that have anything in them, and no table for no rows."""
    cells = {name: [cell(row) for row in rows] for name, cell in columns.items()}
    if filled := {name: column for name, column in cells.items() if any(cell is not None for cell in column)}:
        show_table(list(filled), zip(*filled.values(), strict=True), title)


def _heading(text: str, data: QueryData) -> None:
    quarters = " to ".join(quarter_label(day) for day in (data.period_start, data.period) if day)
    show(f"{text}, {quarters}\n" if quarters else f"{text}\n", "bold")


def _percent(trade: shapes.Trade) -> str:
    return UNKNOWN if trade.percent is None else percent(trade.percent / 100)


def _total(total: shapes.Total, noun: str) -> str:
    shares = [] if total.shares is None else [f"{number(total.shares)} shares"]
    return ", ".join([counted(total.count, noun), *shares, _usd(total.value_usd)])


def _with_classes(securities: Sequence[shapes.Security], rows: Sequence[shapes.Trader | shapes.Owner]) -> _Columns:
    names = shapes.class_names(securities, rows)
    return _HOLDER | {"Class": lambda row: ", ".join(names[key] for key in row.cusips) if len(names) > 1 else None}


def _actions(actions: Sequence[shapes.CorporateAction]) -> None:
    _table(None, {"Corporate actions, which are no trades": lambda row: row.description}, actions)


def _rotation(data: shapes.Rotation) -> None:
    _heading(data.resolved[0].name, data)
    columns = _with_classes(data.securities, data.traders) | _TRADE
    _table(_total(data.sold, "seller"), columns, data.sellers)
    _table(_total(data.bought, "buyer"), columns, data.buyers)
    _table(f"Funds and ETFs that sold: {_FUNDS}", columns, data.fund_sellers)
    _table(f"Funds and ETFs that bought: {_FUNDS}", columns, data.fund_buyers)
    unknown = _HOLDER | {">Shares": lambda row: number(row.shares), "Why": lambda row: row.reason}
    _table(f"{counted(data.unknown_count, 'holder')} whose trade is unknown", unknown, data.unknown)
    _actions(data.corporate_actions)
    _table(None, {"Index changes": lambda row: f"{row.day}: {row.action}, {row.index}"}, data.index_events)
    none = "" if data.sold.count or data.bought.count else "No trade is known. "
    show(f"{none}{counted(data.unchanged, 'holder')} kept the position unchanged.")


def _holders(data: shapes.Holders) -> None:
    _heading(f"{data.resolved[0].name}: {_total(data.total, 'holder')}", data)
    columns = _with_classes(data.securities, [*data.holders, *data.funds]) | _STAKE
    _table(None, columns, data.holders)
    dated: _Columns = {"As of": lambda row: row.asof}
    _table(f"Funds and ETFs: {_FUNDS}", columns | dated, data.funds)
    stake: _Columns = {">Shares": lambda row: number(row.shares), ">Percent": lambda row: row.percent}
    _table("Schedules 13D and 13G", _HOLDER | stake | dated, data.beneficial_owners)


def _holdings(data: shapes.Holdings) -> None:
    book = f"{counted(data.position_count, 'position')} worth {dollars(data.total_value_usd)}"
    show(f"{data.resolved[0].name}: {book} on {data.asof}\n", "bold")
    _table(None, _SECURITY | _STAKE, data.positions)
    show(f"From {listed(data.accessions)}.")


def _changes(data: shapes.Changes) -> None:
    traded = f"bought {dollars(data.bought.value_usd)} and sold {dollars(data.sold.value_usd)}"
    _heading(f"{data.resolved[0].name}: {'trades unknown' if data.unknown else traded}", data)
    for name, count in data.counts.items():
        _table(f"{name.capitalize()} ({count:,})", _SECURITY | _TRADE, getattr(data, name))
    _actions(data.corporate_actions)


def _history(data: shapes.History) -> None:
    _heading(" in ".join(choice.name for choice in data.resolved[: 2 if data.of == "position" else 1]), data)
    columns: _Columns = {"Quarter": lambda row: quarter_label(row.period)}
    if data.of == "book":
        columns[">Positions"] = lambda row: number(row.positions)
    else:
        columns |= {">Shares": lambda row: number(row.shares), ">Change": lambda row: number(row.change, signed=True)}
    columns[">Value"] = lambda row: _usd(row.value_usd)
    if data.of == "position":
        columns[">Of book"] = lambda row: percent(row.weight)
    if data.of == "security":
        columns |= {f">{name.capitalize()}": partial(_count, name) for name in ("holders", "buyers", "sellers")}
    _table(None, columns | _SIDES, data.quarters)


def _count(field: str, row: object) -> str:
    return number(getattr(row, field))


def _crowding(data: shapes.Crowding) -> None:
    _heading(f"{data.sector or 'All securities'}, by number of {data.ranked_by}", data)
    columns: _Columns = {data.by.capitalize(): lambda row: row.name, "Ticker": lambda row: row.ticker}
    columns |= {f">{name.capitalize()}": partial(_count, name) for name in ("holders", "buyers", "sellers")}
    columns |= {">Held": lambda row: _usd(row.held_usd)} | _NET
    _table(None, columns, data.rows)
    if data.by == "security" and data.ranked_by != "holders":
        rows = data.by_net_usd if data.ranked_by == "buyers" else data.by_net_sales
        _table("By net dollars", columns, rows[: len(data.rows)])


def _flows(data: shapes.Flows) -> None:
    sides = f"{counted(data.net_buyers, 'net buyer')} and {counted(data.net_sellers, 'net seller')}"
    _heading(f"{data.of or 'All securities'}: {sides}, {_usd(data.net_usd, signed=True)} net", data)
    more: _Columns = {
        f">Net in {data.out_of}": lambda row: row.out_of_usd and _usd(row.out_of_usd),
        "Mostly": lambda row: ", ".join(leg.security.ticker or leg.security.name for leg in row.largest),
    }
    _table(None, _HOLDER | _NET | _SIDES | more, data.holders)


def _similar(data: shapes.Similar) -> None:
    _heading(f"{'Books' if data.matches else 'No book is'} like that of {data.resolved[0].name}", data)
    columns: _Columns = {
        ">Overlap": lambda row: percent(row.overlap),
        ">Shared": lambda row: number(row.shared_count),
        "Mostly": lambda row: ", ".join(shared.ticker or shared.name for shared in row.shared[:5]),
    }
    _table(None, _HOLDER | columns, data.matches)


def _coordination(data: shapes.Coordination) -> None:
    _heading(f"{data.pairs_found:,} of {counted(data.pairs_tested, 'pair')} traded alike beyond chance", data)
    columns: _Columns = {
        "Pair": lambda row: listed(row.names),
        ">Shared": lambda row: number(row.shared_count),
        ">By chance": lambda row: f"{row.expected or 0:.1f}",
        ">p": lambda row: f"{row.p_value:.1g}",
        "Both": lambda row: ", ".join(f"{one.direction} {one.ticker or one.name}" for one in row.shared_trades[:3]),
    }
    _table(None, columns, data.pairs)
    _table(None, {"Groups": lambda row: listed(row.names, 12)}, [one for one in data.groups if len(one.names) > 2])


def _neighborhood(data: shapes.Neighborhood) -> None:
    size = f"{counted(len(data.nodes), 'node')} and {counted(len(data.edges), 'edge')}"
    _heading(f"{size} around {data.resolved[0].name}", data)
    names = {node.node_id: node.name for node in data.nodes}
    columns: _Columns = {
        "From": lambda row: names[row.src],
        "Relation": lambda row: row.relation,
        "To": lambda row: names[row.dst],
        ">Weight": lambda row: number(row.weight),
        ">Value": lambda row: _usd(row.attrs["valueUsd"]) if "valueUsd" in row.attrs else None,
        "As of": lambda row: row.asof,
    }
    _table(None, columns, data.edges[:_EDGES])
    if len(data.edges) > _EDGES:
        say(f"These are the {_EDGES} nearest and largest edges. --json and --export give the rest.")


def _paths(data: shapes.Paths) -> None:
    found = counted(len(data.paths), "path") if data.paths else f"No path of up to {counted(data.max_depth, 'edge')}"
    _heading(f"{found} from {data.resolved[0].name} to {data.resolved[1].name}", data)
    edges = {edge.edge_id: edge for edge in data.edges}

    def route(path: shapes.Path) -> str:
        text = path.nodes[0].name
        for node, edge in zip(path.nodes[1:], (edges[key] for key in path.edge_ids), strict=True):
            text += f" –{edge.relation}→ " if edge.dst == node.node_id else f" ←{edge.relation}– "
            text += node.name if node.kind == "issuer" else node.ticker or node.name
        return text

    _table(None, {">Strength": lambda row: f"{row.weight:.3g}", "Path": route}, data.paths)


def _central(data: shapes.Central) -> None:
    _heading(f"The most central of {counted(data.members, 'member')} of {data.community or 'the graph'}", data)
    _table(None, {"Name": lambda row: row.name, ">PageRank": lambda row: f"{row.pagerank:.4g}"}, data.nodes)


_PRINTERS: dict[Kind, Callable[[Any], None]] = {
    "rotation": _rotation,
    "holders": _holders,
    "holdings": _holdings,
    "changes": _changes,
    "history": _history,
    "crowding": _crowding,
    "flows": _flows,
    "similar": _similar,
    "coordination": _coordination,
    "neighborhood": _neighborhood,
    "paths": _paths,
    "central": _central,
}
