"""Reference data: tickers, CUSIP maps, sectors, market values and aliases; fails-to-deliver files; splits."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tidegraph.files import limits
from tidegraph.files.bundles import LocalFile
from tidegraph.files.decoding import decode, read_whole
from tidegraph.files.tables import ParsedTable, find_header, parse_table, read_table
from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import REFERENCES, SPLITS, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, TICKER, Columns, find_columns
from tidegraph.ownership.readers.industry_codes import GICS_NAMES, sector_of_sic
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import us_dates, us_numbers

_NAME = "name companyname company issuername issuer nameofissuer securityname security title description"
_REFERENCE = {
    "cusip": CUSIP,
    "isin": "isin",
    "ticker": TICKER,
    "cik": "cik cikstr issuercik ciknumber centralindexkey",
    "series_id": "seriesid",
    "class_id": "classid",
    "name": _NAME,
    "alias": "alias aliases nickname nicknames knownas alsoknownas aka",
    "exchange": "exchange",
    "sector": "sector gicssector sicsector sectorname",
    "industry": "industry gicssubindustry gicsindustry subindustry sicdesc sicdescription",
    "sic": "sic siccode",
    "market_cap": "marketcap marketcapitalization marketcapitalisation mktcap mcap marketvalue",
    "asof": DATE,
}
_FAILS = {
    "asof": "settlementdate",
    "cusip": "cusip",
    "ticker": "symbol",
    "fails": "quantityfails",
    "name": "description",
    "price": "price",
}
_SPLITS = {
    "ticker": TICKER,
    "cusip": CUSIP,
    "isin": "isin",
    "name": _NAME,
    "date": f"exdate effectivedate executiondate splitdate {DATE}",
    "ratio": "splitratio ratio split splits stocksplits splitfactor",
    "new": "rationew splitto numerator newshares new",
    "old": "ratioold splitfrom denominator oldshares old",
}
_IDENTIFIERS = {"cusip", "isin", "ticker", "cik", "series_id"}
_DECIMAL = r"[0-9]{1,18}(?:\.[0-9]+)?"
_UNCLASSIFIED = r"(?i)^(unclassified|unknown|none|null|nan|n/?a|not (available|classified))$"


def is_reference(header: list[str]) -> bool:
    found = set(find_columns(header, _REFERENCE))
    keys = found & _IDENTIFIERS
    said = {"alias", "sector", "industry", "sic", "market_cap"} | ({"name"} if keys - {"cik"} else set())
    return len(keys) > 1 or bool(keys and found & said)


def is_fails(header: list[str]) -> bool:
    return {"asof", "cusip", "ticker", "fails"} <= set(find_columns(header, _FAILS))


def is_splits(header: list[str]) -> bool:
    found = set(find_columns(header, _SPLITS))
    return bool(found & _IDENTIFIERS) and "date" in found and ("ratio" in found or {"new", "old"} <= found)


def read_reference(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_reference), _REFERENCE, hints)
    stated = pl.lit(columns.words("sector"))
    rows = pl.select(
        cusip=_cusips(columns),
        ticker=columns.tickers(),
        cik=columns.ciks(),
        series_id=columns.words("series_id").str.to_uppercase(),
        class_id=columns.words("class_id").str.to_uppercase(),
        name=columns.words("name"),
        alias=columns.words("alias"),
        exchange=columns.words("exchange"),
        sector=pl.when(~stated.str.contains(_UNCLASSIFIED)).then(stated.replace(GICS_NAMES)),
        industry=columns.words("industry"),
        sic=identifiers.sic(pl.lit(columns.text("sic"))),
        market_cap=_market_caps(columns),
        asof=columns.dates("asof"),
    )
    named = " ".join(columns.found.get(field, "") for field in ("sector", "industry"))
    # A sector beside an SIC code was derived from it, unless its header says otherwise.
    scheme = pl.lit("gics") if "gics" in named else pl.when(pl.col("sic").is_null()).then(pl.lit("user"))
    rows = rows.with_columns(sector=pl.coalesce("sector", sector_of_sic(pl.col("sic")))).with_columns(
        origin=pl.lit(_origin(columns.table)),
        scheme=pl.when(pl.any_horizontal(pl.col("sector", "industry").is_not_null())).then(scheme.fill_null("sic")),
    )
    usable = rows.filter(pl.any_horizontal(pl.col("cusip", "ticker", "cik", "series_id").is_not_null()))
    if usable.is_empty():
        raise Unreadable("none of its rows has a valid CUSIP, ticker or CIK")
    columns.left_out(rows.height - usable.height, "row", "with no valid CUSIP, ticker or CIK")
    for field in ("cik", "sic"):
        invalid = (rows[field].is_null() & columns.words(field).is_not_null()).sum()
        columns.left_out(int(invalid), "cell", f"with no valid {field.upper()}")
    aliases = pl.col("alias").str.extract_all(r"[^;|\n]*\w[^;|\n]*").list.eval(pl.element().str.strip_chars())
    usable = usable.with_columns(aliases).explode("alias")
    return Facts(references=conform(usable, REFERENCES).unique(maintain_order=True), warnings=columns.warnings)


def read_fails(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(_fails_table(files[0].path), _FAILS, hints)
    rows = pl.select(
        origin=pl.lit("fails_to_deliver"),
        cusip=columns.cusips(),
        ticker=columns.tickers(),
        name=columns.words("name"),
        price=us_numbers(columns.text("price")),
        asof=us_dates(columns.text("asof")),
    ).drop_nulls(["cusip", "asof"])
    if rows.is_empty():
        raise Unreadable("none of its rows has a valid CUSIP and settlement date")
    latest = rows.sort("cusip", "ticker", "asof", "price").unique(["cusip", "ticker"], keep="last", maintain_order=True)
    columns.left_out(columns.table.frame.height - rows.height, "row", "with no valid CUSIP or date")
    return Facts(references=conform(latest, REFERENCES), warnings=columns.warnings)


def read_splits(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_splits), _SPLITS, hints)
    rows = pl.select(
        ticker=columns.tickers(),
        cusip=_cusips(columns),
        name=columns.words("name"),
        date=columns.require(columns.dates("date"), "date"),
        ratio=ratios(columns),
    )
    columns.require(rows["cusip"].fill_null(rows["ticker"]), "ticker or CUSIP")
    return Facts(splits=conform(rows, SPLITS).unique(maintain_order=True), warnings=columns.warnings)


def ratios(columns: Columns, required: pl.Series | bool = True) -> pl.Series:
    """Return the new shares for each old one."""
    cells = columns.text("ratio" if "ratio" in columns else "new")
    # A spreadsheet takes 10:1 for a time, and saves 10:01:00.
    sides = cells.str.extract_groups(rf"(?i)^({_DECIMAL})[\s-]*(?::|/|for)[\s-]*({_DECIMAL})(?::00)?$").struct
    if "new" in columns and "old" in columns:
        ratio = columns.numbers("new") / columns.numbers("old")
    elif sides.field("1").count():
        ratio = sides.field("1").cast(pl.Float64) / sides.field("2").cast(pl.Float64)
        ratio = ratio.fill_null(cells.cast(pl.Float64, strict=False))
    else:
        ratio = columns.numbers("ratio")
    columns.refuse(
        ~(ratio.is_finite() & (ratio > 0)).fill_null(False) & (cells.is_not_null() | required),
        cells,
        "is no split ratio; write 10:1 or 10",
    )
    return ratio


def _fails_table(path: Path) -> ParsedTable:
    """The SEC quotes nothing in these files, and some descriptions hold a quote or the separator itself."""
    header = find_header(path, is_fails)
    if header is None or header.separator != "|" or header.names[4:] != ["description", "price"]:
        return read_table(path, is_fails)
    lines = pl.Series(decode(read_whole(path, limits.MAX_PARSED_BYTES)).replace('"', "").split("\n"))
    parts = lines.str.extract_groups(r"^((?:[^|]*\|){4})(.*)(\|[^|]*)$").struct
    mended = parts.field("1") + parts.field("2").str.replace_all("|", " ", literal=True) + parts.field("3")
    return parse_table("\n".join(mended.fill_null(lines)).encode(), is_fails)


def _cusips(columns: Columns) -> pl.Expr:
    within_isin = identifiers.isin(pl.lit(columns.text("isin"))).str.extract(r"^(?:US|CA)(.{9})")
    return pl.coalesce(pl.lit(columns.cusips()), within_isin)


def _market_caps(columns: Columns) -> pl.Series:
    """Read dollars, also as screeners abbreviate them: 2.9T, 350.2B."""
    parts = columns.text("market_cap").str.extract_groups(rf"(?i)^\$?\s*({_DECIMAL})\s*([KMBT])?$").struct
    if parts.field("2").count() and parts.field("1").count() == columns.words("market_cap").count():
        scales = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
        scale = parts.field("2").str.to_uppercase().replace_strict(scales, default=1.0)
        return (parts.field("1").cast(pl.Float64) * scale).round()
    return columns.numbers("market_cap")


def _origin(table: ParsedTable) -> str:
    names = set(table.frame.columns)
    if names in ({"cik_str", "ticker", "title"}, {"cik", "name", "ticker", "exchange"}) and table.separator is None:
        return "sec_tickers"
    return "sec_funds" if names == {"cik", "series_id", "class_id", "symbol"} else "table"
