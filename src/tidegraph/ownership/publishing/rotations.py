"""Trades that users state themselves, in the shape of the `rotation_edges` table."""

from collections.abc import Mapping

import polars as pl

from tidegraph.ownership import identifiers
from tidegraph.ownership.findings import BuildFinding
from tidegraph.schema.doubts import MOST_CONFIDENCE
from tidegraph.wording import listed

_UNSTATED_CONFIDENCE = 0.5


def distinct_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows that another source repeats. Within one source, equal rows are separate statements."""
    columns = [name for name in rows.columns if name != "source"]
    numbered = rows.with_columns(repeat=pl.int_range(pl.len()).over("source", *columns))
    return (
        numbered.sort(*columns, "source").unique([*columns, "repeat"], keep="first", maintain_order=True).drop("repeat")
    )


def rotation_trades(rows: pl.DataFrame, holders: Mapping[str, str]) -> tuple[pl.DataFrame, list[BuildFinding]]:
    """Return a sale and a purchase for each row, those that share an edge added up.

    `holders` gives the kind:key of each node id that a row may name.
    """
    sides = pl.concat(
        rows.with_columns(party=pl.col(column).str.strip_chars(), relation=pl.lit(relation))
        for column, relation in (("seller_id", "sold"), ("buyer_id", "bought"))
    ).drop_nulls("party")
    by_id = pl.col("party").str.to_lowercase().replace_strict(holders, default=None, return_dtype=pl.String)
    sides = sides.with_columns(holder=pl.coalesce("manager:" + identifiers.cik(pl.col("party")), by_id))
    unknown = sides.filter(pl.col("holder").is_null()).group_by("source").agg(pl.col("party").unique().sort())
    findings = [
        BuildFinding(
            "rotation_party_unknown",
            f"rotation_edges names {listed(parties, 5)}, neither a CIK nor a holder's node id. That side has no edge.",
            source,
        )
        for source, parties in unknown.sort("source").iter_rows()
    ]

    def total(column: str) -> pl.Expr:
        return pl.when(pl.col(column).count() > 0).then(pl.col(column).abs().sum().round(6))

    trades = (
        sides.drop_nulls(["holder", "cusip"])
        .group_by("period", "holder", "relation", security="cusip")
        .agg(
            shares=total("equity_shares"),
            options=total("options_shares"),
            confidence=pl.col("confidence").fill_null(_UNSTATED_CONFIDENCE).min(),
            doubt=pl.when(pl.col("confidence").min() <= MOST_CONFIDENCE).then(pl.lit("stated")),
        )
        .sort("period", "holder", "relation", "security")
    )
    return trades, findings
