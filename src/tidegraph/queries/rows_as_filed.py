"""The rows of a filing that its positions are summed from."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from tidegraph.ownership.filed_rows import filed_report
from tidegraph.ownership.manager_cells import manager_numbers
from tidegraph.schema.query_data import FiledRow
from tidegraph.store.database import Connection
from tidegraph.store.graph.lookup import NodeRow

# A large manager lists a security once for each of its sub-managers.
_ROWS_FOR_A_POSITION, _ROWS_ALWAYS = 4, 200
_NOT_KEPT = "An earlier version loaded this filing and kept only each security's sum. Build {} again to add its rows."


class AsFiled(NamedTuple):
    rows: list[FiledRow]
    truncated: bool = False
    note: str | None = None


async def rows_as_filed(
    conn: Connection, collection: str, filing: NodeRow, shown: Sequence[NodeRow], cusip: str | None, limit: int
) -> AsFiled:
    """Return the rows of the securities `shown`, in that order. With none shown, return the filing's, or `cusip`'s."""
    report = await filed_report(conn, collection, filing.key, filing.meta) if filing.meta.get("rows") else None
    if report is None:
        had_rows = filing.meta.get("rows") and (shown or filing.meta.get("state") == "superseded")
        return AsFiled([], note=_NOT_KEPT.format(filing.meta.get("source")) if had_rows else None)
    rows = report.rows.with_row_index("number", 1)
    if shown:
        # A row that gives only a ticker or an ISIN is part of the position in the security that it stands for.
        keys = {code: node.key for node in shown for code in (*node.meta.get("tickers", []), node.meta.get("isin", ""))}
        keys |= {node.key: node.key for node in shown}
        places = {node.key: place for place, node in enumerate(shown)}
        rows = rows.with_columns(pl.col("security").replace_strict(keys, default=None)).drop_nulls("security")
        rows = rows.sort(pl.col("security").replace_strict(places, return_dtype=pl.Int64), "number")
    elif cusip:
        rows = rows.filter(security=cusip.upper())
    most = max(limit * _ROWS_FOR_A_POSITION, _ROWS_ALWAYS)
    names = dict(report.included.select("number", "name").drop_nulls().iter_rows())
    listed = rows.head(most).with_columns(manager_names=manager_numbers(pl.col("other_managers")))
    filed = [
        FiledRow(**row | {"manager_names": [names[number] for number in row["manager_names"] if number in names]})
        for row in listed.select(list(FiledRow.model_fields)).iter_rows(named=True)
    ]
    return AsFiled(filed, truncated=rows.height > most)
