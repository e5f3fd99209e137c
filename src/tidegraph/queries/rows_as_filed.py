"""The rows of a filing that its positions are summed from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from tidegraph.ownership.filed_rows import filed_report
from tidegraph.ownership.manager_cells import manager_numbers
from tidegraph.schema.query_data import FiledRow
from tidegraph.store.database import Connection
from tidegraph.store.graph.lookup import NodeRow

_NOT_KEPT = "An earlier version loaded this filing and kept only each security's sum. Build {} again to add its rows."


class AsFiled(NamedTuple):
    rows: list[FiledRow]
    securities: int = 0
    """In the window or not."""
    note: str | None = None


async def rows_as_filed(
    conn: Connection, collection: str, filing: NodeRow, held: Sequence[NodeRow], wanted: Collection[str], window: slice
) -> AsFiled:
    """Return the rows of a `window` of securities: those `held`, in that order, and then those of no position."""
    report = await filed_report(conn, collection, filing.key, filing.meta) if filing.meta.get("rows") else None
    if report is None:
        had_rows = filing.meta.get("rows") and (held or filing.meta.get("state") == "superseded")
        return AsFiled([], note=_NOT_KEPT.format(filing.meta.get("source")) if had_rows else None)
    # A row that gives only a ticker or an ISIN is part of the position in the security that it stands for.
    keys = {code: node.key for node in held for code in (*node.meta.get("tickers", []), node.meta.get("isin", ""))}
    keys |= {node.key: node.key for node in held}
    rows = report.rows.with_row_index("number", 1).with_columns(pl.col("security").cast(pl.String).replace(keys))
    if wanted:
        rows = rows.filter(pl.col("security").is_in(list(wanted)))
    order = [node.key for node in held]
    order += rows["security"].filter(~rows["security"].is_in(order)).unique(maintain_order=True).to_list()
    places = {key: place for place, key in enumerate(order[window])}
    place = pl.col("security").replace_strict(places, default=None, return_dtype=pl.Int64)
    listed = rows.filter(place.is_not_null()).sort(place, "number") if places else rows.clear()
    listed = listed.with_columns(manager_names=manager_numbers(pl.col("other_managers")))
    names = dict(report.included.select("number", "name").drop_nulls().iter_rows())
    filed = [
        FiledRow(**row | {"manager_names": [names[number] for number in row["manager_names"] if number in names]})
        for row in listed.select(list(FiledRow.model_fields)).iter_rows(named=True)
    ]
    return AsFiled(filed, len(order))
