"""A user's own table of holdings: holder, security, date, shares and value."""

import re
from collections.abc import Sequence

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.tables import read_table
from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import REPORTS, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, TICKER, Columns, find_columns
from tidegraph.ownership.readers.reports import content_key, keyed_positions
from tidegraph.ownership.readers.total_rows import total_rows
from tidegraph.schema.errors import Unreadable

_FIELDS = {
    "holder": "holder holdername manager managername filer filername investor institution fund fundname owner "
    "portfolio account holderid",
    "cik": "holdercik managercik filercik cik",
    "security": "security securityid identifier instrument stock holding",
    "cusip": CUSIP,
    "isin": "isin",
    "ticker": TICKER,
    "name": "securityname issuer issuername nameofissuer company companyname name description",
    "title": "titleofclass class",
    "date": f"{DATE} reportdate period periodofreport reportperiod periodend quarter quarterend holdingdate",
    "filed": "filed filingdate datefiled",
    "shares": "shares sharesheld sharecount numberofshares quantity qty units sshprnamt",
    "value": "value marketvalue mktvalue positionvalue",
    "unit": "sshprnamttype shprn",
    "put_call": "putcall putorcall optiontype",
    "side": "side longshort longorshort shortlong ls direction positionside longshortindicator payoffprofile",
    "is_short": "short isshort shortflag shortposition shortshares sharesshort shortquantity shortqty",
    "currency": "currency ccy currencycode curr valuecurrency",
}
_UNITS = {"shares": "shs?|shares?", "principal": "prn|principal"}
_OPTIONS = {"put": "p|puts?", "call": "c|calls?", "": "none|nan?|null|no|shs?|shares?|stock|equity|long"}
_SIDES = {"long": r"l|long( position)?|\+?1", "short": "s|short( position| sale)?|sold short|ss|-1"}
_FLAGS = {"short": "y|yes|true|1|x|short", "long": "n|no|false|0|long"}
# Tax lots and bonds are long or short too.
_OF_TIME = re.compile("term|period|duration|maturity|horizon|gain|tax")
_SECURITY = {"security", "cusip", "isin", "ticker"}


def is_holdings_table(header: list[str]) -> bool:
    """A table with holders and values but no shares counts too, so that it is refused for what it lacks."""
    found = set(find_columns(header, _FIELDS))
    names_a_security = bool(found & _SECURITY) or {"holder", "name"} <= found
    return names_a_security and ("shares" in found or {"holder", "value"} <= found)


def has_positions(header: list[str]) -> bool:
    """Return whether any column gives a holder or a position. One called only "cik" may be the issuer's."""
    found = find_columns(header, _FIELDS)
    return bool(found.keys() & {"holder", "shares"}) or found.get("cik", "cik") != "cik"


def read_holdings_table(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_holdings_table), _FIELDS, hints)
    if "shares" not in columns:
        raise Unreadable("it is a table of holdings with no `shares` column")
    columns = columns.without(total_rows(columns), "total")
    amount = columns.require(columns.numbers("shares", exact=True), "share count")
    short = pl.lit(_is_short(columns, amount))
    value = pl.lit(_dollars(columns))
    rows = pl.concat([_holders(columns, hints), _securities(columns)], how="horizontal").with_columns(
        asof=_dates(columns, hints),
        filed=columns.dates("filed"),
        amount=pl.when(short).then(-amount.abs()).otherwise(amount),
        value=pl.when(short).then(-value.abs()).otherwise(value),
        unit=columns.keywords("unit", _UNITS, "is neither SH nor PRN").fill_null("shares"),
        put_call=columns.keywords("put_call", _OPTIONS, "is not put, call or blank").replace("", None),
    )
    rows = rows.with_columns(
        report=pl.format("{} {}", pl.coalesce("cik", pl.col("holder_name").str.to_uppercase()), "asof")
    )
    reports = rows.group_by("report", maintain_order=True).agg(
        pl.col("cik", "asof").first(),
        pl.col("holder_name").min(),
        pl.col("filed").max(),
        table_entries=pl.len(),
        table_value=pl.when(pl.col("value").count() > 0).then(pl.col("value").sum().round(6)),
    )
    positions = keyed_positions(rows)
    said = positions.select("report", "security", "amount", "unit", "put_call", "value")
    books = said.partition_by("report", as_dict=True, include_key=False)
    keys = {
        report: content_key([report, filed], books.get((report,), pl.DataFrame()))
        for report, filed in reports.select("report", "filed").rows()
    }
    keyed = pl.col("report").replace_strict(keys, return_dtype=pl.String)
    reports = reports.with_columns(
        keyed,
        origin=pl.lit("table"),
        holder_kind=pl.lit("manager"),
        report_type=pl.lit("holdings"),
        has_table=True,
        in_dollars=True,
    )
    return Facts(reports=conform(reports, REPORTS), positions=positions.with_columns(keyed), warnings=columns.warnings)


def _is_short(columns: Columns, amount: pl.Series) -> pl.Series:
    """A position is short by its sign, or by a column that says so under whatever header."""
    for name in columns.unread:
        said = set(columns.table.frame[name].drop_nulls().str.to_lowercase().unique().head(3))
        if "short" in said and said <= {"long", "short"} and not _OF_TIME.search(name):
            columns.found.setdefault("side", name)
    side = columns.keywords("side", _SIDES, "is neither long nor short; the table must list positions, not trades")
    flag = columns.keywords("is_short", _FLAGS, "is neither yes nor no; give a short position negative shares")
    columns.refuse((side == "long") & (amount < 0), columns.text("side"), "contradicts the negative share count")
    return (side.fill_null(flag) == "short").fill_null(False) | (amount < 0)


def _dollars(columns: Columns) -> pl.Series:
    """Return the values, and null for those in another currency."""
    values, currency = columns.numbers("value"), columns.words("currency")
    if "value" not in columns:
        for name in columns.unread:
            if re.search(r"value|worth|(^|_)(mv|val)(_|$)", name):
                columns.not_read(name, "values must be in US dollars, in a column named `value`")
    elif not re.search("usd|dollars", columns.found["value"]):
        foreign = ~currency.str.contains(r"(?i)^(USD?|US ?\$|\$|(US )?dollars?)$").fill_null(True)
        advice = "if they are in US dollars all the same, name their column `value_usd`"
        columns.left_out(
            int(foreign.sum()), "value", f"that column {currency.name!r} puts in another currency; {advice}"
        )
        return pl.select(pl.when(~foreign).then(values)).to_series()
    return values


def _holders(columns: Columns, hints: Hints) -> pl.DataFrame:
    if "holder" not in columns and "cik" not in columns and not hints.cik:
        raise Unreadable(
            "it is a table of holdings that does not say whose they are; add a `holder` column, or give the CIK"
        )
    as_cik, stated = columns.ciks("holder"), columns.ciks()
    columns.refuse(stated.is_null() & columns.words("cik").is_not_null(), columns.text("cik"), "is not a CIK")
    name = pl.when(pl.lit(as_cik).is_null()).then(columns.words("holder"))
    holders = pl.select(cik=as_cik.fill_null(stated), holder_name=name)
    if "holder" not in columns and "cik" not in columns:
        return holders.with_columns(cik=pl.lit(hints.cik))
    columns.require(holders["cik"].fill_null(holders["holder_name"]), "holder")
    # Beside a holder's name, a column called only "cik" may be the issuer's.
    named = holders.drop_nulls()
    if named.n_unique() > named["holder_name"].n_unique() and columns.found.get("cik") == "cik":
        raise Unreadable("one holder has several values in column 'cik'; name the column holder_cik or issuer_cik")
    return holders


def _securities(columns: Columns) -> pl.DataFrame:
    """A `security` column may hold CUSIPs, ISINs, tickers or names, even mixed."""
    given = pl.lit(columns.words("security"))
    codes = columns.cusips("security")
    is_code = given.str.contains(r"(?i)^([0-9A-Z]\d[0-9A-Z]{6}\d?|[\d,.]{6,11}|\w{6}[ -]\w\w[ -]?\d)$")
    as_cusip = pl.when(is_code & (codes.str.len_chars() == 9)).then(codes)
    is_ticker = given.str.contains(r"^([A-Z]{1,5}|[a-z]{1,5})([./ -][A-Za-z]{1,2})?( (US|UW|UN)( Equity)?)?\.?$")
    as_isin = identifiers.isin(given)
    as_name = pl.when(as_cusip.is_null() & as_isin.is_null() & ~is_ticker).then(given)
    securities = pl.select(
        cusip=pl.coalesce(pl.lit(columns.cusips()), as_cusip),
        isin=pl.coalesce(identifiers.isin(pl.lit(columns.text("isin"))), as_isin),
        ticker=pl.coalesce(pl.lit(columns.tickers()), pl.when(is_ticker).then(columns.tickers("security"))),
        name=pl.coalesce(pl.lit(columns.words("name")), as_name),
        title=columns.words("title"),
    )
    columns.require(securities.select(pl.coalesce("cusip", "isin", "ticker", "name")).to_series(), "valid security")
    return securities.with_columns(cusip=pl.coalesce("cusip", pl.col("isin").str.extract("^(?:US|CA)(.{9})")))


def _dates(columns: Columns, hints: Hints) -> pl.Series | pl.Expr:
    if "date" in columns:
        return columns.require(columns.dates("date"), "date")
    if hints.period is None:
        raise Unreadable("it is a table of holdings that does not say when; add a `date` column, or give the period")
    return pl.lit(hints.period)
