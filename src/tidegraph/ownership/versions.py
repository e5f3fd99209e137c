"""Telling a corrected table from a new one that was saved under the same name."""

from collections.abc import Mapping

import polars as pl

from tidegraph.ownership.facts import Facts
from tidegraph.ownership.findings import BuildFinding

_FINRA_DAY = pl.when(pl.col("origin") == "finra").then("date").alias("day")


def subjects_of(facts: Facts) -> list[str]:
    """Return what a table speaks of, apart from what it says. A filing has none: only an amendment corrects it."""
    ours = pl.col("origin") == "table"
    keys = {
        "book": facts.reports.filter(ours).select(pl.coalesce("cik", pl.col("holder_name").str.to_uppercase()), "asof"),
        "rotations": facts.rotations.select("period_end"),
        "successors": facts.successors.select(pl.lit("stated")).head(facts.successors.height),
        "edges": facts.edges.select("asof"),
        "references": facts.references.filter(ours).select("origin"),
        "official list": facts.official_list.select("period"),
        "splits": facts.splits.select(pl.col("date").dt.year()),
        "actions": facts.actions.select("action").select(pl.col("action").is_not_null()),
        "index": facts.index_changes.select("index", pl.col("date").dt.year()),
        "prices of": facts.daily_prices.select(pl.coalesce("ticker", "cusip")),
        "prices in": facts.daily_prices.select(pl.col("date").dt.truncate("1q")),
        "short interest of": facts.short_interest.filter(ours).select(pl.coalesce("ticker", "cusip")),
        "short interest in": facts.short_interest.select(pl.col("date").dt.truncate("1q"), _FINRA_DAY),
    }
    return sorted(" ".join(map(str, (kind, *row))) for kind, rows in keys.items() for row in rows.unique().iter_rows())


def superseded(name: str, earlier: Mapping[str, list[str]], now: set[str]) -> tuple[set[str], list[BuildFinding]]:
    """Return the earlier sources of a file that its new content replaces: those that speak of nothing else."""
    tables = {source for source, subjects in earlier.items() if subjects}
    replaced = {source for source in tables if now.issuperset(earlier[source])}
    findings = []
    if replaced:
        findings.append(
            BuildFinding("earlier_version_replaced", f"{name} has changed, and replaces its earlier version.")
        )
    if tables - replaced:
        message = (
            f"{name} was loaded before with holders or dates that it now lacks, so the rows of both versions count. "
            "To keep only this one, remove the file and load it in the same build."
        )
        findings.append(BuildFinding("earlier_version_kept", message))
    return replaced, findings
