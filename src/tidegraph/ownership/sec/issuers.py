"""The SEC has no table of sectors: each issuer's code takes a request, so only those that are held are looked up."""

from collections.abc import Mapping, Sequence

import polars as pl

from tidegraph.ownership.parts import Part, unpack

ISSUER_TOPICS = ("labels", "references")


def held_issuers(parts: Sequence[Part]) -> list[str]:
    """Return the CIKs of the issuers that these filings hold, by these reference files, the most widely held first."""
    held, known = (
        unpack(topic, [("", part.content) for part in parts if part.topic == topic]) for topic in ISSUER_TOPICS
    )
    tickers = known.select("cusip", "ticker").drop_nulls().unique()
    ciks = known.filter(pl.col("series_id").is_null()).select("ticker", "cik").drop_nulls().unique()
    issuers = (
        held.select("cusip", "rows")
        .join(tickers, on="cusip")
        .join(ciks, on="ticker")
        .group_by("cik")
        .agg(pl.sum("rows"))
    )
    return issuers.sort("rows", "cik", descending=True)["cik"].to_list()


def industry_table(codes: Mapping[str, tuple[str, str]]) -> bytes | None:
    """Return a reference table of the issuers that have a code."""
    rows = [(cik, *code) for cik, code in sorted(codes.items()) if code[0]]
    return pl.DataFrame(rows, ["cik", "sic", "sic_description"], orient="row").write_csv().encode() if rows else None
