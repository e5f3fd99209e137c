"""A user's table of which filer took over from which."""

from collections.abc import Sequence

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.tables import read_table
from tidegraph.ownership.facts import SUCCESSORS, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, Columns, find_columns
from tidegraph.schema.periods import quarter_end

_FIELDS = {
    "predecessor": "predecessorcik oldcik formercik predecessor",
    "successor": "successorcik newcik successor",
    "period": f"period quarter {DATE}",
}


def is_successors(header: list[str]) -> bool:
    """A table with a CUSIP or a ratio is of securities, and one with a weight or a relation is a graph."""
    found = find_columns(header, _FIELDS | {"other": f"{CUSIP} ratio action weight relation"})
    return {"predecessor", "successor"} <= set(found) and "other" not in found


def read_successors(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_successors), _FIELDS, hints)
    old, new, said = columns.ciks("predecessor"), columns.ciks("successor"), columns.text("successor")
    columns.require(columns.text("predecessor"), "predecessor")
    columns.refuse(old.is_null(), columns.text("predecessor"), "is no CIK; give each filer by its CIK")
    columns.require(said, "successor (write `none` to deny one)")
    columns.refuse(new.is_null() & (said.str.to_lowercase() != "none"), said, "is neither a CIK nor `none`")
    columns.refuse(old == new, said, "is the predecessor itself")
    periods = pl.Series([day and quarter_end(day) for day in columns.dates("period")], dtype=pl.Date)
    rows = pl.DataFrame({"predecessor": old, "successor": new, "period": periods})
    return Facts(successors=conform(rows, SUCCESSORS), warnings=columns.warnings)
