"""Edges that users bring: rotations between two holders, and plain graphs."""

from collections.abc import Sequence

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.tables import read_table
from tidegraph.ownership.facts import EDGES, ROTATIONS, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, Columns, find_columns
from tidegraph.schema.errors import Unreadable

_ROTATION = {
    "seller": "sellerid seller sellercik",
    "buyer": "buyerid buyer buyercik",
    "cusip": CUSIP,
    "equity": "equityshares shares",
    "options": "optionsshares optionshares",
    "start": "periodstart",
    "end": f"periodend period {DATE}",
    "confidence": "confidence",
}
_EDGE = {
    "source": "source src sourceid from",
    "target": "target dst targetid to",
    "relation": "relation relationship label type",
    "weight": "weight",
    "asof": "asof asofdate date",
}
_NODE_ID = r"^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$"
_LONGEST_NAME = 500


def is_rotations(header: list[str]) -> bool:
    return {"seller", "buyer", "cusip"} <= set(find_columns(header, _ROTATION))


def is_edge_list(header: list[str]) -> bool:
    return {"source", "target"} <= set(find_columns(header, _EDGE))


def read_rotations(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_rotations), _ROTATION, hints)
    if "end" not in columns and hints.period is None:
        raise Unreadable("it is a table of rotations with no `period_end` column; add one, or give the period")
    rows = pl.select(
        seller_id=_party(columns, "seller"),
        buyer_id=_party(columns, "buyer"),
        cusip=columns.require(columns.cusips(), "valid CUSIP"),
        equity_shares=columns.numbers("equity", exact=True),
        options_shares=columns.numbers("options", exact=True),
        period_start=columns.dates("start"),
        period_end=columns.require(columns.dates("end"), "period_end") if "end" in columns else pl.lit(hints.period),
        confidence=columns.numbers("confidence"),
    )
    columns.require(rows["equity_shares"].fill_null(rows["options_shares"]), "equity_shares or options_shares")
    columns.refuse(rows["equity_shares"] < 0, columns.text("equity"), "is negative; swap the seller and the buyer")
    columns.refuse(rows["period_start"] > rows["period_end"], columns.text("start"), "is after the period's end")
    in_percent = pl.lit(columns.text("confidence")).str.ends_with("%")
    rows = rows.with_columns(pl.col("confidence") / pl.when(in_percent).then(100).otherwise(1))
    columns.refuse(~rows["confidence"].is_between(0, 1), columns.text("confidence"), "is not between 0 and 1")
    return Facts(rotations=conform(rows, ROTATIONS), warnings=columns.warnings)


def read_edge_list(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_edge_list), _EDGE, hints)
    for field in ("source", "target", "relation"):
        cells = columns.text(field)
        columns.refuse(cells.str.len_chars() > _LONGEST_NAME, cells, f"is longer than {_LONGEST_NAME} characters")
    if len(columns.table.footer) > 0 and columns.table.footer[0][0] in columns.text("source"):
        raise Unreadable(f"its last edge, from {columns.table.footer[0][0]!r}, has no target")
    # In Gephi's files, `type` says only whether the edge has a direction.
    relation = columns.text("relation").replace(["Directed", "Undirected"], [None, None])
    rows = pl.select(
        source=columns.require(columns.text("source"), "source"),
        target=columns.require(columns.text("target"), "target"),
        relation=relation.fill_null("related_to"),
        weight=columns.numbers("weight").fill_null(1.0),
        asof=columns.dates("asof"),
    )
    columns.refuse(rows["weight"] < 0, columns.text("weight"), "is negative, which no path or community can weigh")
    return Facts(edges=conform(rows, EDGES), warnings=columns.warnings)


def _party(columns: Columns, field: str) -> pl.Series:
    cells = columns.require(columns.text(field), field)
    party = columns.ciks(field).fill_null(cells.str.to_lowercase().str.extract(_NODE_ID))
    columns.refuse(party.is_null(), cells, "is neither a CIK nor a node id")
    return party
