"""Which share classes a row sums, and what it is then called."""

import re
from collections.abc import Sequence
from uuid import UUID

from tidegraph.queries.screening.tables import Table
from tidegraph.schema.query_data import ScreenRow
from tidegraph.store.graph.lookup import NodeRow

_CLASS = re.compile(r"\b(?:Class|Series) [A-Z]\b|, CUSIP \w+")


def with_summed_name(table: Table, row: ScreenRow) -> ScreenRow:
    """Its name and codes are of the one class that stands for them all, which a reader would take at its word."""
    if not row["security_id"] or (cusips := [node.key for node in _covered(table, row)]) == [row["cusip"]]:
        return row
    name, tickers = row_called(table, row)
    cik = table.nodes[UUID(row["security_id"])].meta.get("issuerCik")
    return row.model_copy(update={"summed": {"name": name, "tickers": tickers, "cusips": cusips, "issuer_cik": cik}})


def row_called(table: Table, row: ScreenRow) -> tuple[str, str | None]:
    """Return its name and tickers. A row that sums several classes goes by what their names share."""
    classes, head = _covered(table, row), table.nodes[UUID(row["security_id"])]
    tickers = ", ".join(sorted({node.ticker for node in classes if node.ticker})) or None
    return classes[0].display_name if len(classes) == 1 else _shared_name(head, classes), tickers


def _covered(table: Table, row: ScreenRow) -> list[NodeRow]:
    """A row's edges show all the classes of one holder's position, and only some of a whole market's."""
    head = UUID(row["security_id"])
    own = {table.edges[key].dst for key in row.edge_ids} if head in table.classes else set()
    if not (own and (row["holder"] or len(table.resolved.scope.holders or ()) == 1)):
        own.update(table.classes.get(head, [head]))
    return sorted((table.nodes[key] for key in own), key=lambda node: node.key)


def _shared_name(head: NodeRow, classes: Sequence[NodeRow]) -> str:
    company: str = head.meta.get("company_name", head.display_name)
    rests = [_CLASS.sub("", node.display_name.removeprefix(company)).split() for node in classes]
    shared = [word for word in rests[0] if all(word in rest for rest in rests)]
    return " ".join([company, *shared]) if classes[0].display_name.startswith(company) else company
