"""Changes to an index: dates with what was added and removed, one change a row, or each member's first and last day."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import polars as pl

from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import INDEX_CHANGES, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, TICKER, Columns, find_columns
from tidegraph.sources.bundles import LocalFile
from tidegraph.sources.tables import read_table

_FIELDS = {
    "index": "index indexname",
    "date": f"effectivedate {DATE}",
    "add": "add added adds addition additions addedticker tickeradded",
    "remove": "remove removed removes removal removals deleted deletion deletions removedticker tickerremoved",
    "action": "action change changetype",
    "ticker": TICKER,
    "cusip": CUSIP,
    "name": "name company companyname security",
    "start": "startdate dateadded",
    "end": "enddate dateremoved",
}
_ACTIONS = {"add": r"(?i)^(add|in$|includ|inclus|join|enter|\+$)", "remove": r"(?i)^(remov|delet|drop|out$|exclu|-$)"}
_KNOWN = re.compile(r"(?i)(?<![a-z])(s&?n?p|s_p|russell|nasdaq|ftse)[ _-]?(\d{2,4})(?!\d)")
_FILLER = r"(?i)\b(changes?|since|history|historical|members(hip)?|constituents|tickers?|start|end|(19|20)\d\d)\b"


def is_index_changes(header: list[str]) -> bool:
    found = set(find_columns(header, _FIELDS))
    if found & {"ticker", "cusip"} and ({"start", "end"} <= found or {"date", "action"} <= found):
        # Trades, prices and ticker histories have such columns too, among others.
        return len([name for name in header if "__" not in name]) - len(found) <= (3 if "index" in found else 0)
    return {"date", "add", "remove"} <= found


def read_index_changes(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_index_changes), _FIELDS, hints)
    index = columns.words("index").fill_null(hints.index or _index_named(files[0], columns))
    rows = pl.select(index=index, ticker=columns.tickers(), cusip=columns.cusips(), name=columns.words("name"))
    if "add" in columns and "remove" in columns:
        changes = _listed(columns, rows.select("index"))
    elif "start" in columns and "end" in columns:
        changes = _memberships(columns, rows)
    else:
        cells = columns.text("action")
        action = pl.coalesce(pl.when(pl.lit(cells).str.contains(p)).then(pl.lit(a)) for a, p in _ACTIONS.items())
        changes = rows.with_columns(date=columns.require(columns.dates("date"), "date"), action=action)
        columns.refuse(changes["action"].is_null(), cells, "is no change to an index; write add or remove")
    changes = conform(changes, INDEX_CHANGES).filter(pl.any_horizontal(pl.col("ticker", "cusip").is_not_null()))
    return Facts(index_changes=changes.unique().sort(pl.all()), warnings=columns.warnings)


def _listed(columns: Columns, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(date=columns.require(columns.dates("date"), "date"))
    tickers = r"[^,;|\s\[\]'\"][^,;|\n\[\]'\"]*"
    sides = [rows.with_columns(action=pl.lit(a), ticker=columns.text(a).str.extract_all(tickers)) for a in _ACTIONS]
    return pl.concat(sides).explode("ticker").with_columns(identifiers.ticker(pl.col("ticker")).alias("ticker"))


def _memberships(columns: Columns, rows: pl.DataFrame) -> pl.DataFrame:
    added = rows.with_columns(date=columns.dates("start"), action=pl.lit("add"))
    removed = rows.with_columns(date=columns.dates("end"), action=pl.lit("remove"))
    # Those that were members when the record begins did not join on that day.
    on_first_day = pl.col("date") == pl.col("date").min()
    founding = on_first_day & (on_first_day.sum() > pl.max_horizontal(1, pl.len() / 10))
    return pl.concat([added.filter(~founding.over("index")), removed]).drop_nulls("date")


def _index_named(file: LocalFile, columns: Columns) -> str:
    """Such files rarely name their index, except in a title or in the file's name."""
    stem = PurePosixPath(file.base_name).stem
    if known := _KNOWN.search(" ".join([stem, *(cell for row in columns.table.preamble for cell in row)])):
        family = known[1].lower()
        return f"{'S&P' if family[0] == 's' else 'FTSE' if family == 'ftse' else family.title()} {known[2]}"
    return " ".join(re.sub(_FILLER, "", re.sub(r"[_-]", " ", stem)).split()) or "index"
