"""JSON, JSON Lines and tables in which each record is a document: `text`, and optionally `title`, `id` and `date`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from hashlib import sha256
from pathlib import Path

from tidegraph.documents.content import STATED, Document, one_line, storable
from tidegraph.documents.entities.extraction import stated_day
from tidegraph.documents.readers.formats import sniff_text
from tidegraph.documents.readers.plain import plain_content
from tidegraph.files.decoding import HEAD_BYTES
from tidegraph.files.tables import read_table, text_column
from tidegraph.schema.documents import Spared
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import BLANKS, date_orders, date_readings

# Characters. At four bytes each, an id still fits an entry of a Postgres index.
_LONGEST_ID = 500
_LONGEST_TITLE = 500
_DATE_FIELDS = ("date", "published", "published_at")
_SAVED_AS_FLOAT = re.compile(r"^([0-9]+)\.0$")
_ABOVE_JSON = re.compile(r"(?:\s*+(?:```|//|#).*+\n)++")

Record = tuple[str, object]
"""Where a record is in its file, and its value."""


def json_records(text: str) -> Iterator[Record]:
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") or not isinstance(_line(text.lstrip().partition("\n")[0]), dict):
            raise Unreadable(f"its JSON is damaged or cut short: {error}") from error
        # Not splitlines, which also splits at separators that JSON allows inside a string.
        yield from ((f"line {n}", _line(line)) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        return
    if isinstance(whole, dict):
        lists = [value for value in whole.values() if isinstance(value, list) and value and _has_text(value[0])]
        whole = lists[0] if len(lists) == 1 and not _has_text(whole) else [whole]
    yield from ((f"record {n}", record) for n, record in enumerate(whole, 1))


def unwrapped_json(text: str) -> str | None:
    """Return the records of a file that has a code fence round them, or comment lines above, and nothing else."""
    if not (above := _ABOVE_JSON.match(text)) or sniff_text(text[above.end() :][:HEAD_BYTES]) != "json":
        return None
    body = text[above.end() :].rstrip().removesuffix("```")
    whole = _line(body) is not None or all(_line(line) for line in body.split("\n") if line.strip())
    return body if whole else None


def table_records(path: Path) -> Iterator[Record]:
    table = read_table(path, lambda names: text_column(names) is not None)
    yield from ((f"row {n}", row) for n, row in zip(table.rows, table.frame.iter_rows(named=True), strict=True))
    yield from ((f"the last line {' '.join(cells)[:60]!r}", {}) for cells in table.footer)


def stated_dates(records: Sequence[Record], order: str | None) -> dict[str, date | None]:
    """Read the records' dates. Whether the day or the month is first is settled by the other dates, else by `order`."""
    texts = {_field(record, *_DATE_FIELDS) for _, record in records if isinstance(record, dict)} - {"", *BLANKS}
    readings = {text: date_readings(text) for text in texts}
    if len(evident := date_orders(readings.values())) == 1:
        (order,) = evident
    dates = {}
    for text, found in readings.items():
        days = set(found.values())
        dates[text] = days.pop() if len(days) == 1 else found.get(order or "") or stated_day(text)
    return dates


def read_record(record: object, source: str, dates: Mapping[str, date | None]) -> Document:
    if not isinstance(record, dict):
        raise Unreadable("it is not a JSON object")
    text = record.get(text_column(record) or "")
    if not isinstance(text, str) or not (text := storable(text).replace("\r\n", "\n").strip()):
        raise Unreadable("it has no `text`")
    title, given_id = _title(record), _given_id(record)
    if len(given_id) > _LONGEST_ID:
        raise Unreadable(f"its `id` is longer than {_LONGEST_ID} characters")
    # Keyed by content and not by row number, so that a row inserted above changes nothing.
    key = given_id or f"{source}#{sha256(json.dumps([title, text]).encode()).hexdigest()[:12]}"
    dated = dates.get(_field(record, *_DATE_FIELDS))
    flat = {name: ", ".join(map(str, value)) if isinstance(value, list) else value for name, value in record.items()}
    stated = {name: cell for name in STATED if (cell := _field(flat, name)) and cell not in BLANKS}
    stated |= {"cik": _SAVED_AS_FLOAT.sub(r"\1", stated["cik"])} if "cik" in stated else {}
    return Document(plain_content(text), title=title, dated=dated, key=key, subject=title, stated=stated)


def spared_by(rejected: Sequence[object]) -> Spared:
    """Say which earlier documents these records may stand for."""
    read = [record for record in rejected if isinstance(record, dict) and record]
    return Spared(
        keys=[key for record in read if (key := _given_id(record))],
        titles=[title for record in read if not _given_id(record) and (title := _title(record))],
        every=len(read) < len(rejected),
    )


def _title(record: Mapping[str, object]) -> str:
    return _field(record, "title")[:_LONGEST_TITLE]


def _given_id(record: Mapping[str, object]) -> str:
    return _SAVED_AS_FLOAT.sub(r"\1", _field(record, "id", "_id", "document_id", "doc_id"))


def _has_text(record: object) -> bool:
    return isinstance(record, dict) and text_column(record) is not None


def _field(record: Mapping[str, object], *names: str) -> str:
    values = {name.strip().casefold(): value for name, value in record.items() if isinstance(value, str | int | float)}
    return next((one_line(str(values[name])) for name in names if name in values), "")


def _line(line: str) -> object:
    try:
        return json.loads(line.rstrip().removesuffix(","), strict=False)
    except (ValueError, RecursionError):
        return None
