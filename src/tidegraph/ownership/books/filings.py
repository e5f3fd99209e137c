"""One row for each report, however many sources hold a copy, with the holder that it belongs to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date

import polars as pl

from tidegraph.ownership.company_names import words
from tidegraph.ownership.facts import REPORTS
from tidegraph.ownership.parts import by_ticker, period_of, public_on
from tidegraph.ownership.units import OWN_PRICES

# Best first. The first two carry EDGAR's own filing date; the last two are not filings.
ORIGINS = ["data_set", "submission", "nport", "xml", "text_table", "table", "sponsor"]
# These describe the rows, so they all come from the copy whose rows are used.
_OF_THE_TABLE = ["source", "copy", "origin", "has_table", "in_dollars", "table_entries", "table_value"]
_OF_THE_TABLE += ["total_amount", "managers", *OWN_PRICES]


@dataclass(frozen=True, slots=True)
class HoldingsFiling:
    report: str
    source: str
    copy: str
    origin: str
    accession: str | None
    form: str | None
    holder: str
    holder_name: str | None
    cik: str | None
    asof: date
    filed: date | None
    amendment: str | None
    amendment_no: int | None
    report_type: str | None
    has_table: bool
    cover_entries: int | None
    cover_value: float | None
    table_entries: int | None
    table_value: float | None
    confidential_omitted: bool | None
    managers: str | None

    @property
    def is_notice(self) -> bool:
        return self.report_type == "notice"

    @property
    def is_withheld(self) -> bool:
        """Whether it lists nothing for confidentiality, unlike a cover whose table was not loaded."""
        listed_nothing = not self.has_table and (self.table_entries or self.cover_entries == 0)
        return bool(self.confidential_omitted and listed_nothing) and not self.is_notice

    @property
    def label(self) -> str:
        return f"{self.holder_name or self.holder}, {self.asof} ({self.accession or 'no accession number'})"


def as_filings(reports: pl.DataFrame) -> list[HoldingsFiling]:
    return [HoldingsFiling(*row) for row in reports.select(field.name for field in fields(HoldingsFiling)).iter_rows()]


def merge_copies(reports: pl.DataFrame, fund_keys: Mapping[str, str], known_on: date | None = None) -> pl.DataFrame:
    """Return each report once. `source` and `copy` say where its rows are; `fund_keys` gives a ticker's series."""
    ranked = _with_holders(reports, fund_keys, _ciks_by_name(reports, known_on)).with_columns(
        copy="report", rank=pl.col("origin").replace_strict(ORIGINS, range(len(ORIGINS)), default=len(ORIGINS))
    )
    ranked = _match_accessions(ranked).sort("rank", "source", "copy")
    single = pl.col("report").is_unique()
    cover = [name for name in [*REPORTS, "holder"] if name not in _OF_THE_TABLE and name != "report"]
    merged = (
        ranked.filter(~single)
        .group_by("report")
        .agg(pl.col(cover).drop_nulls().first(), pl.col(_OF_THE_TABLE).get(pl.col("has_table").cast(int).arg_max()))
    )
    # A placeholder row stands for an empty book, unless the cover says that the holdings are confidential.
    blank = pl.all_horizontal(pl.col("total_amount", "table_value").fill_null(0) == 0)
    withheld = pl.col("confidential_omitted").fill_null(False) & blank
    return (
        pl.concat([ranked.filter(single).select(merged.columns), merged])
        .with_columns(period=period_of(pl.col("asof")), public=public_on(), by_ticker=by_ticker())
        .with_columns(pl.col("has_table") & ~withheld)
        .sort("holder", "asof", "report")
    )


def _ciks_by_name(reports: pl.DataFrame, known_on: date | None) -> dict[str, str]:
    """Return the CIK of each manager that is given by name alone, where just one filer goes by that name."""
    managers = reports.filter(pl.col("holder_kind") == "manager", public_on() <= (known_on or date.max))
    unnumbered = managers.filter(pl.col("cik").is_null())["holder_name"].drop_nulls().unique()
    if unnumbered.is_empty():
        return {}
    ciks = defaultdict(set)
    for name, cik in managers.select("holder_name", "cik").drop_nulls().unique().iter_rows():
        ciks[words(name)].add(cik)
    return {name: min(ciks[words(name)]) for name in unnumbered if words(name) and len(ciks[words(name)]) == 1}


def _with_holders(reports: pl.DataFrame, fund_keys: Mapping[str, str], ciks: Mapping[str, str]) -> pl.DataFrame:
    """Add `holder`, as kind:key. A fund that any source calls an ETF is one in all of them."""
    listed = pl.col("ticker").replace_strict(fund_keys, default=None, return_dtype=pl.String)
    name = pl.col("holder_name").str.to_uppercase().str.slice(0, 200)
    is_manager = pl.col("holder_kind") == "manager"
    fund_key = pl.coalesce("series_id", "cik", listed, "ticker", name)
    namesake = pl.col("holder_name").replace_strict(ciks, default=None, return_dtype=pl.String)
    key = pl.when(is_manager).then(pl.coalesce("cik", namesake, name)).otherwise(fund_key)
    keyed = reports.with_columns(key=key.fill_null(pl.col("report")))
    etf = (pl.col("holder_kind") == "etf").any().over("key")
    kind = pl.when(~is_manager & etf).then(pl.lit("etf")).otherwise("holder_kind")
    return keyed.with_columns(holder=pl.concat_str(kind, "key", separator=":"))


def _match_accessions(reports: pl.DataFrame) -> pl.DataFrame:
    """Give a filing that lacks its accession number the number of the filing that says the same."""
    is_amendment = pl.col("amendment").is_not_null().alias("is_amendment")
    reports = reports.with_columns(is_amendment)
    numbered = reports.filter(pl.col("accession").is_not_null())
    nameless = reports.filter(pl.col("accession").is_null() & ~by_ticker())
    same = ["holder", "asof"]
    candidates = nameless.join(numbered, on=same, suffix="_of").filter(
        # A table with no cover can't say whether it is an amendment.
        (pl.col("is_amendment") == pl.col("is_amendment_of")) | pl.col("filed").is_null()
    )
    rows = pl.col("has_table") & pl.col("has_table_of") & pl.col("total_amount").eq_missing(pl.col("total_amount_of"))
    total = pl.coalesce("cover_value", "table_value") == pl.coalesce("cover_value_of", "table_value_of")
    notices = (pl.col("report_type") == "notice") & (pl.col("report_type_of") == "notice")
    other_amendment = (pl.col("amendment_no") != pl.col("amendment_no_of")).fill_null(False)
    cover = ~(pl.col("has_table") & pl.col("has_table_of")) & (total | notices)
    matches = candidates.filter((rows | cover) & ~other_amendment).group_by("report").agg(pl.col("report_of").min())
    return reports.join(matches, on="report", how="left").with_columns(report=pl.coalesce("report_of", "report"))
