"""The CUSIP behind a row that gives only an ISIN, as funds' reports often do."""

from collections.abc import Callable

import polars as pl

from tidegraph.ownership.identifiers import cusip_in_isin


def cusips_by_isin(labels: pl.DataFrame, is_known: Callable[[str], bool]) -> dict[str, str]:
    """Return the CUSIP that an ISIN holds, if a book has it or it `is_known`; else the one that rows give beside it."""
    alone = labels.filter(pl.col("security") == pl.col("isin"))["isin"].unique()
    if alone.is_empty():
        return {}
    held = set(labels["cusip"].drop_nulls().unique())
    pairs = labels.filter(pl.col("isin").is_in(alone.implode())).select("isin", "cusip").drop_nulls().unique()
    found: dict[str, str] = dict(pairs.filter(pl.col("isin").is_unique()).iter_rows())
    inside = ((isin, cusip_in_isin(isin)) for isin in alone)
    return found | {isin: cusip for isin, cusip in inside if cusip and (cusip in held or is_known(cusip))}
