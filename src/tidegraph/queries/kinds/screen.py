"""`screen`: positions and trades, filtered, combined, grouped, measured and ordered."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from tidegraph.queries import set_apart
from tidegraph.queries.printing import Block, Columns, Line, heading
from tidegraph.queries.printing import Table as Printed
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, node_of
from tidegraph.queries.screening.caveats import coverage, left_apart, note_caveats
from tidegraph.queries.screening.cells import cell
from tidegraph.queries.screening.row_names import with_summed_name
from tidegraph.queries.screening.tables import Table, tabulate
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.query_data import Edge, FurtherRows, Neighbor, Neighborhood, Rows, Screened, ScreenRow, Tabled
from tidegraph.wording import counted

_ROWS = 100


async def run(query: Query) -> Screened | Neighborhood:
    return (await run_with_tables(query))[0]


async def run_with_tables(query: Query) -> tuple[Screened | Neighborhood, list[Table]]:
    request = query.request
    assert request.screen, "The request's validation requires it."
    offset, tables, results = request.offset or 0, [], list[dict[str, Any]]()
    for screen in (request.screen, *(request.further or ())):
        size = query.limit(max(_ROWS, screen.limit or 0))
        table = await tabulate(query, screen, offset, size)
        await note_caveats(query, table)
        apart = await left_apart(query, table.resolved)
        tables.append(table)
        rows = [with_summed_name(table, row) for row in table.rows]
        results.append({"columns": table.columns, "rows": rows, "totals": table.totals, **apart})
        if table.has_more:
            query.truncated, query.next_offset = True, min(query.next_offset or offset + size, offset + size)
    spans = [(table.resolved.scope.first, table.resolved.scope.last) for table in tables]
    further = [
        FurtherRows(**result, period=last, period_start=first if first != last else None)
        for result, (first, last) in zip(results[1:], spans[1:], strict=True)
    ]
    covered = await coverage(query, tables[0].resolved)
    query.subjects[:] = {(one.asked, one.node.node_id): one for one in query.subjects}.values()
    fields: dict[str, Any] = {**results[0], "further": further, **query.header(*spans[0], covered)}
    return (Neighborhood(**fields, **_subgraph(tables)) if request.subgraph else Screened(**fields)), tables


def _subgraph(tables: Sequence[Table]) -> dict[str, Any]:
    edges = {key: edge for table in tables for key, edge in table.edges.items()}.values()
    nodes = {key: node for table in tables for key, node in table.nodes.items()}
    ends = dict.fromkeys(key for edge in edges for key in (edge.src, edge.dst))
    fields = ("edge_id", "src", "dst", "relation", "asof", "attrs")
    return {
        "nodes": [Neighbor(**dict(node_of(nodes[key])), hop=0) for key in ends],
        "edges": [Edge(**{name: getattr(edge, name) for name in fields}, weight=amount(edge.weight)) for edge in edges],
    }


def show(data: Tabled) -> Iterator[Block]:
    yield heading("Screen", data)
    for table in (data, *data.further):
        yield Printed(None, _columns(table), table.rows)
        if table.totals:
            known = {name: value for name, value in table.totals.items() if name in MEASURES and value is not None}
            sums = [f"{MEASURES[name].title.lower()} {cell(name, value)}" for name, value in known.items()]
            yield Line(f"In all: {', '.join([counted(int(table.totals['row_count'] or 0), 'row'), *sums])}.")
        elif not table.rows:
            yield Line("No row meets it.")
        if table is not data:
            yield from set_apart.show(table)


def _columns(table: Rows) -> Columns:
    def text(name: str, row: ScreenRow) -> str:
        if name in MEASURES:
            return cell(name, row[name])
        if (summed := row["summed"]) and name in ("security", "ticker"):
            return str(summed["name"] if name == "security" else summed["tickers"] or ", ".join(summed["cusips"]))
        return str(
            row["display_name" if name == "security" else name] or (row["cusip"] if name == "ticker" else "Unknown")
        )

    shown = [one for one in table.columns if one.name not in ("cik", "cusip")]
    return {(">" if one.unit not in ("text", "quarter") else "") + one.title: partial(text, one.name) for one in shown}
