"""Whose stake a Schedule 13D or 13G declares, and in what, where the schedule spells either loosely."""

from collections import defaultdict

import polars as pl

from tidegraph.ownership import company_names
from tidegraph.ownership.identifiers import check_digit


def settle_stakes(stakes: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Return one copy of each schedule, under the CUSIP that it means. `labels` say what the books hold."""
    stakes = stakes.sort("report", "source", maintain_order=True)
    stakes = stakes.filter(pl.col("source") == pl.col("source").first().over("report"))
    given = stakes.select("cusip", "issuer_name").drop_nulls("cusip").unique().rows()
    readings = pl.Series([reading for cusip, _ in given for reading in _readings(cusip)], dtype=pl.String)
    held: dict[str, list[str]] = defaultdict(list)
    for cusip, name in labels.filter(pl.col("cusip").is_in(readings.implode())).select("cusip", "name").iter_rows():
        held[cusip].append(name or "")
    meant = {(cusip, name): _meant(cusip, name, held) for cusip, name in given}
    cusips = pl.Series([meant.get(row) for row in stakes.select("cusip", "issuer_name").iter_rows()], dtype=pl.String)
    return stakes.with_columns(cusip=cusips, security=cusips.fill_null(stakes["security"]))


def with_filers(stakes: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    """Give a schedule that was saved without its filer's CIK that of the one filer which goes by its name."""
    unnumbered = stakes.filter(pl.col("filer_cik").is_null())["filer_name"].drop_nulls().unique()
    if unnumbered.is_empty():
        return stakes
    managers = reports.filter(holder_kind="manager").select(filer_name="holder_name", filer_cik="cik")
    ciks = defaultdict(set)
    for name, cik in pl.concat([managers, stakes.select(managers.columns)]).drop_nulls().unique().iter_rows():
        ciks[company_names.words(name)].add(cik)
    named = {name: min(found) for name in unnumbered if len(found := ciks[company_names.words(name)]) == 1}
    namesake = pl.col("filer_name").replace_strict(named, default=None, return_dtype=pl.String)
    return stakes.with_columns(filer_cik=pl.coalesce("filer_cik", namesake))


def _readings(cusip: str) -> list[str]:
    """Return what may be meant, the likeliest first. Eight digits were stored with a zero before them."""
    if len(cusip) < 8:
        return [cusip]
    typed = cusip.translate(str.maketrans("OI", "01"))
    bodies = [typed[1:]] if len(cusip) == 9 and cusip.isdigit() and cusip[0] == "0" else []
    whole = [body + check_digit(body) for body in (*bodies, typed[:8])]
    return [cusip, *whole] if len(cusip) == 9 else [*whole, f"0{typed}", cusip]


def _meant(cusip: str, issuer: str | None, held: dict[str, list[str]]) -> str:
    readings = _readings(cusip)
    named = (one for one in readings if any(company_names.agree(name, issuer or "") for name in held.get(one, [])))
    # With nothing to go by, only a missing check digit is supplied.
    is_short = len(cusip) == 8 or (cusip.isdigit() and cusip[0] == "0" and cusip[8:] != check_digit(cusip))
    unheld = next((one for one in readings if one[8:] == check_digit(one)), cusip) if is_short else cusip
    return next(named, cusip if cusip in held else unheld)
