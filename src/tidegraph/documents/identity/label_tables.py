"""A table that says whose the files beside it are: a row a file, a column a label."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tidegraph.documents.content import one_line
from tidegraph.documents.identity.labels import split_tags
from tidegraph.files.tables import read_table
from tidegraph.schema.build import Rejected
from tidegraph.schema.documents import LABELS, DocumentLabels, LabelRow
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.validation import validated
from tidegraph.text.spellings import BLANKS, date_orders, date_readings

_FILE_COLUMNS = ("file", "filename", "file_name", "path", "file_path")
_COLUMNS = {
    **dict.fromkeys((*_FILE_COLUMNS, "document"), "document"),
    **dict.fromkeys(("company", "company_name", "issuer"), "company"),
    **dict.fromkeys(("ticker", "symbol"), "ticker"),
    **dict.fromkeys(("form", "form_type", "doc_type", "document_type"), "form"),
    **dict.fromkeys(("fiscal_period", "period", "fiscal_year", "year"), "fiscal_period"),
    **dict.fromkeys(("date", "filed", "filing_date", "published"), "date"),
    **dict.fromkeys(("tags", "tag"), "tags"),
    **{name: name for name in ("cik", "period_end", "title")},
}
_DATES = ("date", "period_end")
_UNKNOWN = "unknown"


def is_label_table(names: Sequence[str]) -> bool:
    """Tell it from a spreadsheet that only has a column of files: it has few columns that are no labels."""
    labels = {_COLUMNS[name] for name in names if name in _COLUMNS} - {"document"}
    others = [name for name in names if name not in _COLUMNS]
    if not set(names).isdisjoint(_FILE_COLUMNS):
        return bool(labels) and len(others) <= len(labels - {"date", "title"}) - (len(labels) < 2)
    return "document" in names and bool(labels - {"date", "title"}) and not others


def read_label_table(name: str, path: Path, date_order: str | None) -> tuple[list[LabelRow], list[Rejected], list[str]]:
    """Return the rows, those that can't be read, and the columns that were passed over."""
    table = read_table(path, is_label_table)
    columns = {column: _COLUMNS[column] for column in table.frame.columns if column in _COLUMNS}
    rows = [
        {columns[column]: text for column in reversed(columns) if (text := str(row[column] or "").strip())}
        for row in table.frame.iter_rows(named=True)
    ]
    evident = date_orders(date_readings(row[label]) for row in rows for label in _DATES if label in row)
    order = evident.pop() if len(evident) == 1 else date_order
    read, rejected = [], []
    for number, row in zip(table.rows, rows, strict=True):
        place = f"{name}, row {number}"
        try:
            if values := _values(row, order):
                read.append(LabelRow(labels=validated(DocumentLabels, values), place=place, table=name))
        except InvalidInput as error:
            rejected.append(Rejected(source=place, reason=str(error)))
    return read, rejected, [column for column in table.frame.columns if column not in columns]


def write_label_table(files: Iterable[str], labels: DocumentLabels) -> bytes:
    """Return the table that gives each of the files these labels."""
    values = labels.model_dump(mode="json", include=set(LABELS), exclude_none=True)
    cells = [";".join(value) if isinstance(value, list) else value for value in values.values()]
    csv.writer(table := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(
        [["file", *values], *([it, *cells] for it in files)]
    )
    return table.getvalue().encode()


def _values(row: dict[str, str], order: str | None) -> dict[str, Any]:
    file = row.pop("document", "")
    clear = [label for label, text in row.items() if text.casefold() == _UNKNOWN]
    values: dict[str, Any] = {label: text for label, text in row.items() if label not in clear and text not in BLANKS}
    if not (values or clear):
        return {}
    if not file:
        raise InvalidInput("it names no file")
    for label in values.keys() & _DATES:
        readings = date_readings(values[label])
        days = set(readings.values())
        if not (day := days.pop() if len(days) == 1 else readings.get(order or "")):
            problem = "can be read in two ways: give the date order, or" if days else "is no date:"
            raise InvalidInput(f"`{label}`: {values[label][:40]!r} {problem} write YYYY-MM-DD")
        values[label] = day
    if "tags" in values:
        values["tags"] = split_tags(values["tags"])
    if "cik" in values:
        values["cik"] = values["cik"].removesuffix(".0")
        if not re.fullmatch(r"[0-9]{1,10}", values["cik"]):
            raise InvalidInput(f"`cik`: {values['cik'][:40]!r} is no CIK: write up to ten digits, with no separators")
    values |= {label: one_line(values[label]) for label in values.keys() & {"company", "form", "title"}}
    return values | {"document": file, "clear": clear}
