"""What every reader of holdings does last: key the securities and the reports, and total the rows."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import polars as pl

from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import OTHER_MANAGERS, POSITIONS, REPORTS, Facts, conform
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import ROUNDED, plain_text, us_numbers

VOTING = ("voting_sole", "voting_shared", "voting_none")
_IDENTITY = ("form", "cik", "series_id", "ticker", "asof", "filed", "amendment", "amendment_no", "report_type")


def keyed_positions(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each row its `security`, and leave out the placeholder row of an empty book."""
    rows = conform(rows, POSITIONS)
    by_name = pl.concat_str("name", "title", separator=" ", ignore_nulls=True).str.to_uppercase().str.slice(0, 300)
    key = pl.coalesce("cusip", "security", "isin", "ticker")
    if rows["cusip"].has_nulls():
        empty = pl.all_horizontal(key.is_null(), pl.col("amount") == 0, pl.col("value").fill_null(0) == 0)
        rows = rows.filter(~empty)
        key = pl.coalesce(key, pl.when(by_name != "").then(by_name).otherwise(pl.lit("UNNAMED SECURITY")))
    return rows.with_columns(security=key)


def thirteenf_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """Type the text columns of a 13F table. `fault` says what is wrong with a row, if anything is."""
    filed_as = pl.col("unit").str.to_uppercase().str.strip_chars_end(".")
    option = pl.col("put_call").str.to_lowercase().str.strip_chars_end("s.")
    rows = cells.with_columns(
        cusip=_each_distinct(cells["cusip"], identifiers.cusip(pl.col("cusip"))),
        name=_each_distinct(cells["name"], pl.col("name").str.replace_all("(?i)&amp;", "&").str.slice(0, 300)),
        title=_each_distinct(cells["title"], pl.col("title").str.slice(0, 300)),
        unit=_each_distinct(
            cells["unit"], pl.when(filed_as == "PRN").then(pl.lit("principal")).otherwise(pl.lit("shares"))
        ).fill_null("shares"),
        put_call=_each_distinct(cells["put_call"], pl.when(option.is_in(["put", "call"])).then(option)),
        amount=us_numbers(cells["amount"]),
        value=us_numbers(cells["value"]),
        **{name: us_numbers(cells[name]) for name in VOTING},
    )
    fault = (
        pl.when(pl.col("amount").is_null())
        .then(pl.lit("has no readable share count"))
        .when(pl.col("value").is_null() & cells["value"].is_not_null())
        .then(pl.lit("has a value that is no number"))
        .when(cells["amount"].str.contains(ROUNDED) | cells["value"].str.contains(ROUNDED))
        .then(pl.lit("has a number that a spreadsheet rounded; load the file as it was downloaded"))
        .when(cells["cusip"].str.contains(identifiers.LOST_CUSIP) & pl.col("cusip").is_null())
        .then(pl.lit("has a CUSIP that a spreadsheet made a number; load the file as it was downloaded"))
    )
    return rows.with_columns(fault=fault)


def text_frame(rows: Sequence[Mapping[str, str | None]], columns: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in columns}, dict.fromkeys(columns, pl.String))


def other_managers(cells: pl.DataFrame) -> pl.DataFrame:
    cells = cells.with_columns(
        cik=identifiers.cik(pl.col("cik")),
        file_number=identifiers.file_number(pl.col("file_number")),
        number=us_numbers(cells["number"]),
    )
    return conform(cells, OTHER_MANAGERS)


def one_report(report: Mapping[str, Any], rows: pl.DataFrame | None, others: pl.DataFrame | None = None) -> Facts:
    """Return the facts of a single report. `rows` is None where it has no table."""
    if rows is not None and "fault" in rows.columns and rows["fault"].count():
        at = rows["fault"].is_not_null().arg_true()[0]
        raise Unreadable(f"holding {at + 1} ({rows['name'][at] or 'no name'}) {rows['fault'][at]}")
    positions = keyed_positions(rows) if rows is not None else pl.DataFrame(schema=POSITIONS)
    key = report.get("accession") or content_key(
        [report.get(name) for name in _IDENTITY] + [report.get("cik") or report.get("holder_name")],
        positions.select("security", "amount", "unit", "put_call", "value"),
    )
    totals = {} if rows is None else {"table_entries": rows.height, "table_value": _total(rows["value"])}
    values = {**report, **totals, "report": key, "has_table": rows is not None}
    return Facts(
        reports=pl.DataFrame([{name: values.get(name) for name in REPORTS}], REPORTS),
        positions=positions.with_columns(report=pl.lit(key)),
        other_managers=(pl.DataFrame(schema=OTHER_MANAGERS) if others is None else other_managers(others)).with_columns(
            report=pl.lit(key)
        ),
    )


def joined(parts: Sequence[Facts]) -> Facts:
    return Facts(
        reports=pl.concat(part.reports for part in parts), positions=pl.concat(part.positions for part in parts)
    )


def content_key(identity: Sequence[object], rows: pl.DataFrame) -> str:
    """Return a key that depends on what a report says, and not on how its file was saved or its rows ordered."""
    said = repr([str(part) for part in identity]) + repr(sorted(map(repr, rows.rows())))
    return f"content:{sha256(said.encode(errors='replace')).hexdigest()[:24]}"


def cik_of(text: str | None) -> str | None:
    return _scalar(identifiers.cik(pl.lit(text, pl.String)))


def cusip_of(text: str | None) -> str | None:
    return _scalar(identifiers.cusip(pl.lit(text, pl.String)))


def file_number_of(text: str | None) -> str | None:
    return _scalar(identifiers.file_number(pl.lit(text, pl.String)))


def number_of(text: str | None) -> float | None:
    number: float | None = us_numbers(pl.Series([text], dtype=pl.String))[0]
    return number


def count_of(text: str | None) -> int | None:
    return None if (number := number_of(text)) is None else int(number)


def _total(values: pl.Series) -> float | None:
    return round(float(values.sum()), 6) if values.count() or values.is_empty() else None


def _scalar(expression: pl.Expr) -> str | None:
    value: str | None = pl.select(expression).item()
    return value


def _each_distinct(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """Apply `expression` once to each distinct cell: 3 million rows name only 30,000 securities."""
    distinct = cells.drop_nulls().unique()
    mapped = plain_text(distinct).to_frame().select(expression).to_series()
    if mapped.equals(distinct):
        return cells
    return cells.replace_strict(distinct, mapped, default=None, return_dtype=pl.String)
