"""A query's result as a file: any result as a table, and a subgraph as GraphML or node-link JSON."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, Literal, get_args
from xml.etree import ElementTree

from tidegraph.queries.flat_tables import GRAPH_IDS, Row, columns_of, flat_rows
from tidegraph.schema.errors import InvalidInput, Unavailable
from tidegraph.schema.queries import QueryResult
from tidegraph.schema.query_data import Kind, Neighborhood, Paths, QueryData
from tidegraph.schema.query_kinds import KINDS

Format = Literal["csv", "parquet", "xlsx", "graphml", "json"]
FORMATS: tuple[Format, ...] = get_args(Format)
SUBGRAPH_FORMATS: tuple[Format, ...] = ("graphml", "json")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GRAPHML = "http://graphml.graphdrawing.org/xmlns"


def export(data: QueryData, file_format: Format, further_pages: Sequence[QueryData] = (), *, ids: bool = True) -> bytes:
    """Return the file's bytes. `further_pages` are the results for each `next_offset`.

    Without `ids`, a table has no columns for the graph's own ids of nodes and edges.
    """
    check_format(data.kind, file_format)
    if isinstance(data, Neighborhood | Paths) and file_format in SUBGRAPH_FORMATS:
        graph = _node_link(data)
        for page in (_node_link(one) for one in further_pages if isinstance(one, Neighborhood)):
            for name, key in (("nodes", "id"), ("edges", "key")):
                graph[name] = list({item[key]: item for item in (*graph[name], *page[name])}.values())
            graph["graph"] = page["graph"]
        return _graphml(graph) if file_format == "graphml" else json.dumps(graph, ensure_ascii=False).encode()
    columns = {name: kind for name, kind in columns_of(data).items() if ids or name not in GRAPH_IDS}
    return _TABLES[file_format](columns, flat_rows([data, *further_pages]))


def check_format(kind: Kind, file_format: Format) -> None:
    if file_format not in formats_of(kind):
        advice = ", or ask for its `subgraph`" if kind == "screen" else ""
        raise InvalidInput(f"Only a subgraph exports as {file_format}. Export {kind} as csv, parquet or xlsx{advice}.")


def of_same_graph(first: QueryResult, page: QueryResult) -> QueryData:
    """Return a further page's data, unless joining it to the first could repeat or drop rows."""
    if page.edition != first.edition:
        raise Unavailable("The collection changed during the export, so nothing was written. Run it again.")
    return page.data


def formats_of(kind: Kind) -> list[Format]:
    return [one for one in FORMATS if KINDS[kind].is_subgraph or one not in SUBGRAPH_FORMATS]


def _csv(columns: dict[str, type], rows: list[Row]) -> bytes:
    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([inert(row.get(name)) for name in columns] for row in rows)
    text = out.getvalue()
    # Without the mark, Excel reads UTF-8 as the system's code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _parquet(columns: dict[str, type], rows: list[Row]) -> bytes:
    import pyarrow as pa
    from pyarrow import parquet

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), date: pa.date32()}
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    cells = [
        [None if (cell := row.get(name)) is None else float(cell) if kind is float else cell for row in rows]
        for name, kind in columns.items()
    ]
    out = io.BytesIO()
    parquet.write_table(pa.table(cells, schema=schema), out)
    return out.getvalue()


def _xlsx(columns: dict[str, type], rows: list[Row]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Tidegraph")

    def typed(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("", value))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    sheet.freeze_panes = "A2"
    sheet.append(list(columns))
    for row in rows:
        sheet.append([typed(row.get(name)) for name in columns])
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


_TABLES: dict[Format, Callable[[dict[str, type], list[Row]], bytes]] = {"csv": _csv, "parquet": _parquet, "xlsx": _xlsx}


def _node_link(data: Neighborhood | Paths) -> dict[str, Any]:
    """Return the graph in the layout that NetworkX reads."""
    nodes = data.nodes if isinstance(data, Neighborhood) else [node for path in data.paths for node in path.nodes]
    described = {node.node_id: node.model_dump(mode="json", exclude={"node_id"}, exclude_none=True) for node in nodes}
    return {
        "directed": True,
        "multigraph": True,
        "graph": data.model_dump(
            mode="json", include={"period", "period_start", "truncated", "doubtful_count"}, exclude_none=True
        ),
        "nodes": [{"id": str(key), **fields} for key, fields in described.items()],
        "edges": [
            {
                **edge.attrs,
                **edge.model_dump(mode="json", include={"relation", "asof", "weight"}, exclude_none=True),
                "source": str(edge.src),
                "target": str(edge.dst),
                "key": str(edge.edge_id),
            }
            for edge in data.edges
        ],
    }


def _graphml(graph: dict[str, Any]) -> bytes:
    root = ElementTree.Element("graphml", xmlns=_GRAPHML)
    body = ElementTree.Element("graph", edgedefault="directed")
    numeric: dict[tuple[str, str], bool] = {}

    def add(parent: ElementTree.Element, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            if value is not None:
                numeric[parent.tag, name] = numeric.get((parent.tag, name), True) and type(value) in (int, float)
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                ElementTree.SubElement(parent, "data", key=f"{parent.tag}_{name}").text = _NOT_IN_XML.sub("", text)

    add(body, graph["graph"])
    for node in map(dict, graph["nodes"]):
        # Gephi and yEd show `label`.
        add(ElementTree.SubElement(body, "node", id=node.pop("id")), {"label": node["display_name"], **node})
    for edge in map(dict, graph["edges"]):
        ends = {"id": edge.pop("key"), "source": edge.pop("source"), "target": edge.pop("target")}
        add(ElementTree.SubElement(body, "edge", ends), edge)
    for (owner, name), is_number in numeric.items():
        declared = {"for": owner, "attr.name": name, "attr.type": "double" if is_number else "string"}
        ElementTree.SubElement(root, "key", declared, id=f"{owner}_{name}")
    root.append(body)
    ElementTree.indent(root)
    written: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return written
