"""Daily holdings files of ETFs, as iShares, SPDR and ARK publish them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.decoding import decode
from tidegraph.files.tables import ParsedTable, read_table
from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import REFERENCES, Facts, Hints, conform
from tidegraph.ownership.readers.columns import Columns, find_columns
from tidegraph.ownership.readers.industry_codes import GICS_NAMES
from tidegraph.ownership.readers.reports import joined, one_report
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import date_readings

_FIELDS = {
    "date": "date",
    "fund": "fund",
    "company": "company",
    "name": "name company",
    "ticker": "ticker issuerticker",
    "cusip": "cusip identifier",
    "isin": "isin",
    "sedol": "sedol",
    "sector": "sector",
    "asset": "assetclass",
    "shares": "shares quantity sharesheld",
    "principal": "parvalue",
    "value": "marketvalue",
    "weight": "weight",
    "currency": "marketcurrency localcurrency",
}
_LAYOUTS = {
    "ARK": {"date", "fund", "company", "ticker", "cusip", "value"},
    "iShares": {"name", "asset", "value"},
    "SPDR": {"name", "cusip", "sedol"},
}
# Who reports each sponsor's funds on Form 13F, and from when.
_MANAGERS = {
    "ARK": [(date.min, "0001697748", "ARK Investment Management LLC")],
    "iShares": [(date.min, "0001364742", "BlackRock Inc."), (date(2024, 7, 1), "0002012383", "BlackRock, Inc.")],
    "SPDR": [(date.min, "0000093751", "State Street Corp")],
}


def is_sponsor_file(header: list[str]) -> bool:
    return _layout(header) is not None


def read_sponsor_file(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_sponsor_file), _FIELDS, hints)
    table = columns.table
    sponsor = _layout(table.frame.columns) or ""
    _refuse_cut(table, files[0].path)
    rows = _rows(columns)
    if sponsor == "ARK":
        days = columns.dates("date", usual_order="mdy")
        rows = rows.with_columns(
            asof=columns.require(days, "date"), fund=columns.require(columns.tickers("fund"), "fund"), fund_name=None
        )
    else:
        ticker = _labelled(table, "ticker symbol") or _ticker_in(files[0].base_name)
        name = _labelled(table, "fund name") or next((row[0] for row in table.preamble if len(row) == 1), None)
        if not (name or ticker):
            raise Unreadable(f"it is laid out as a {sponsor} holdings file, but has lost the title that names its fund")
        rows = rows.with_columns(asof=_as_of(table, hints), fund=pl.lit(ticker, pl.String), fund_name=pl.lit(name))

    printed = " ".join(cell for row in (*table.preamble, *table.footer) for cell in row)
    snapshots = []
    for (asof, fund, name), snapshot in rows.group_by("asof", "fund", "fund_name", maintain_order=True):
        named = re.search(rf"\b{sponsor}", f"{printed} {fund}") is not None
        _, cik, manager = max(m for m in _MANAGERS[sponsor] if m[0] <= asof) if named else (None, None, None)
        report = {"origin": "sponsor", "holder_kind": "etf", "holder_name": name or fund, "ticker": fund, "asof": asof}
        report |= {"manager_cik": cik, "manager_name": manager, "report_type": "holdings", "in_dollars": True}
        snapshots.append(one_report(report, snapshot))
    return replace(joined(snapshots), references=_references(rows), warnings=columns.warnings)


def _layout(header: list[str]) -> str | None:
    found = set(find_columns(header, _FIELDS))
    if "weight" not in found or not found & {"shares", "principal"}:
        return None
    dated = "date" in found
    return next((name for name, fields in _LAYOUTS.items() if fields <= found and dated == ("date" in fields)), None)


def _rows(columns: Columns) -> pl.DataFrame:
    shares, principal = columns.numbers("shares", exact=True), columns.numbers("principal", exact=True)
    asset = pl.lit(columns.words("asset")).str.to_lowercase().fill_null("equity")
    code = pl.lit(columns.text("cusip"))
    is_cash = code.str.contains(r"(?i)^(CASH_|999[A-Z]{3})").fill_null(False)
    unit = (
        pl.when(is_cash | ~asset.is_in(["equity", "money market", "fixed income"]))
        .then(pl.lit("other"))
        .when(pl.lit(shares).is_null() | (asset == "fixed income"))
        .then(pl.lit("principal"))
        .otherwise(pl.lit("shares"))
    )
    # The ticker of a foreign listing, a currency or a contract may be another security's in the United States.
    listed_here = (pl.lit(columns.words("currency")).fill_null("USD").str.contains("(?i)^USD")) & (unit == "shares")
    return pl.select(
        cusip=pl.when(~is_cash & (code.str.len_chars() != 7).or_(code.str.contains(r"^\d+$"))).then(columns.cusips()),
        isin=identifiers.isin(pl.coalesce(pl.lit(columns.words("isin")), code)),
        ticker=pl.when(listed_here).then(columns.tickers()),
        name=columns.words("name"),
        amount=columns.require(shares.fill_null(principal), "share count"),
        unit=unit,
        value=columns.numbers("value"),
        sector=pl.when(asset == "equity").then(columns.words("sector").replace(GICS_NAMES)),
    )


def _refuse_cut(table: ParsedTable, path: Path) -> None:
    """The last holdings weigh 0.00%, so weights cannot show that they are lost. Only what follows them can."""
    if table.separator is None or table.footer:
        return
    # Older files of iShares close with a no-break space alone.
    if not re.search(r'\n"?\xa0"?[\s,;]*$', decode(path.read_bytes())[-100:]):
        raise Unreadable(
            "it lacks the notice that closes a sponsor's holdings file, so it may be cut short; "
            'download it again or, if you took the notice off, add the last line "End of holdings"'
        )


def _references(rows: pl.DataFrame) -> pl.DataFrame:
    said = rows.filter(pl.col("ticker").is_not_null(), pl.any_horizontal(pl.col("cusip", "sector").is_not_null()))
    scheme = pl.when(pl.col("sector").is_not_null()).then(pl.lit("gics"))
    return conform(said.with_columns(origin=pl.lit("sponsor"), scheme=scheme), REFERENCES)


def _as_of(table: ParsedTable, hints: Hints) -> date:
    stated = (re.search(r"(?i)\bas of\W*(.+)", " ".join(row)) for row in table.preamble)
    for text in (match[1] for match in stated if match):
        readings = date_readings(text)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if readings:
            if hints.date_order in readings:
                return readings[hints.date_order]
            raise Unreadable(f"its date {text!r} can be read month first or day first; give the date order")
    raise Unreadable('it is laid out as an ETF\'s holdings file, but has no readable "as of" date above its table')


def _labelled(table: ParsedTable, label: str) -> str | None:
    return next((row[1] for row in table.preamble if len(row) > 1 and row[0].lower().rstrip(": ") == label), None)


def _ticker_in(file_name: str) -> str | None:
    """iShares states a fund's ticker only in the name of its file, as in IVV_holdings.csv."""
    words = set(re.findall(r"(?<![A-Za-z0-9])[A-Z]{3,4}(?![A-Za-z0-9])", file_name)) - {"ETF", "CSV", "XLS", "XLSX"}
    return words.pop() if len(words) == 1 else None
