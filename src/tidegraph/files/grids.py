"""Rows of text cells from workbooks, Parquet and JSON. Numbers and dates get one unambiguous spelling."""

import json
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tidegraph.files import limits
from tidegraph.files.archives import open_zip
from tidegraph.files.decoding import decode, read_whole
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import LARGEST

Grid = list[list[str]]

_SHEET_ROWS = 2**20


def workbook_grids(path: Path, rows: int | None = None) -> dict[str, Grid]:
    """Return the first `rows` rows of each sheet, by the sheet's name."""
    import openpyxl  # Slow to import, and few builds meet a workbook.

    with open_zip(path) as archive:
        limits.refuse_size(sum(member.file_size for member in archive.infolist()), limits.MAX_PARSED_BYTES)
        for member in archive.infolist():
            with archive.open(member) as part:
                if b"<!DOCTYPE" in part.read(4096).replace(b"\x00", b""):
                    raise Unreadable("it is a workbook that may declare XML entities, which are never expanded")
    grids = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Exporters often state a wrong size.
                values = islice(sheet.iter_rows(values_only=True), rows or _SHEET_ROWS)
                grids[sheet.title] = [_spelled_row(row) for row in values]
    except Unreadable:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise Unreadable(f"it is a damaged workbook ({error})") from error
    return grids


def _spelled_row(cells: Sequence[object]) -> list[str]:
    """A sheet that was formatted to its edge has thousands of empty cells in a row, which do not count."""
    if any(cell is not None for cell in cells[limits.MAX_COLUMNS :]):
        limits.refuse_columns(len(cells))
    return [_spell(cell) for cell in cells[: limits.MAX_COLUMNS]]


def parquet_columns(path: Path) -> list[str]:
    try:
        with pq.ParquetFile(path) as file:
            limits.refuse_rows(file.metadata.num_rows)
            return list(file.schema_arrow.names)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Unreadable(f"it is a damaged or incomplete Parquet file ({error})") from error


def parquet_frame(path: Path) -> pl.DataFrame:
    """Return the columns that hold plain values, as text."""
    try:
        frame = pl.DataFrame(pq.read_table(path))
        return frame.select(
            pl.col(name).cast(pl.String) for name, dtype in frame.schema.items() if not dtype.is_nested()
        )
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise Unreadable(f"it is a damaged or incomplete Parquet file ({error})") from error


def json_grids(path: Path) -> Iterator[Grid]:
    """Yield each list of records in a JSON or JSON Lines file, under a row of their keys."""
    value = parse_json(decode(read_whole(path, limits.MAX_PARSED_BYTES)))
    if isinstance(value, dict) and isinstance(value.get("fields"), list) and isinstance(value.get("data"), list):
        yield [[_spell(cell) for cell in row] for row in (value["fields"], *value["data"]) if isinstance(row, list)]
        return
    for records in [list(value.values()), *value.values(), [value]] if isinstance(value, dict) else [value]:
        if isinstance(records, list) and records and all(isinstance(record, dict) for record in records):
            keys = list(dict.fromkeys(key for record in records for key in record))
            # A header past the limit is refused, if it is a table's, and its rows are never needed.
            keys = keys[: limits.MAX_COLUMNS + 1]
            yield [[_spell(key) for key in keys], *([_spell(record.get(key)) for key in keys] for record in records)]


def parse_json(text: str) -> Any:
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"its JSON is cut short or damaged: {error}") from error


def _spell(value: object) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < LARGEST:
        return str(int(value))
    if isinstance(value, datetime):
        return value.date().isoformat()
    return str(value).encode(errors="replace").decode().replace("\x00", "")
