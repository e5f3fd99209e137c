"""What a row is called that sums several share classes."""

import re
from uuid import UUID

from tidegraph.queries.screening.tables import Table
from tidegraph.schema.query_data import ScreenRow

_CLASS = re.compile(r"\b(?:Class|Series) [A-Z]\b|, CUSIP \w+")


def with_summed_name(table: Table, row: ScreenRow) -> ScreenRow:
    """Its `display_name` is that of the one class that stands for them all, which a reader would take at its word."""
    if not row["security_id"] or (called := row_called(table, row)) == (row["display_name"], row["ticker"]):
        return row
    cik = table.nodes[UUID(row["security_id"])].meta.get("issuerCik")
    return row.model_copy(update={"summed": {"name": called[0], "tickers": called[1], "issuer_cik": cik}})


def row_called(table: Table, row: ScreenRow) -> tuple[str, str | None]:
    """A row that may sum several classes goes by what their names share."""
    node = table.nodes[UUID(row["security_id"])]
    stock_of = table.resolved.scope.lineage.stock_of
    if node.node_id not in stock_of.values():
        return node.display_name, node.ticker
    own = {table.edges[key].dst for key in row.edge_ids}
    if not (row["holder"] and own):
        own |= {node.node_id}
    names = [table.nodes[key].display_name for key in sorted(own)]
    if row["holder"] and len(own) == 1:
        return names[0], table.nodes[min(own)].ticker
    company = node.meta.get("company_name", node.display_name)
    rests = [_CLASS.sub("", name.removeprefix(company)).split() for name in names]
    shared = [word for word in rests[0] if all(word in rest for rest in rests)] if len(own) > 1 else []
    return " ".join([company, *shared]) if names[0].startswith(company) else company, _tickers(table, row)


def _tickers(table: Table, row: ScreenRow) -> str | None:
    """A row's edges show all the classes of one holder's position, and only some of a whole market's."""
    own = {table.nodes[table.edges[key].dst].ticker for key in row.edge_ids}
    merged = sorted(filter(None, {*own, *([] if row["holder"] and own else [row["ticker"]])}))
    return ", ".join(merged) or None
