"""The SEC has no table of sectors: each issuer's code takes a request, so only those that are held are looked up."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from tidegraph.ownership.facts import REFERENCES, Hints
from tidegraph.ownership.readers.formats import read_bundle
from tidegraph.schema.errors import Unreadable
from tidegraph.sources.bundles import SourceFile
from tidegraph.sources.sorting import sort_files


def held_issuers(files: Sequence[tuple[SourceFile, Path]], scratch: Path) -> list[str]:
    """Return the CIKs of the issuers that these filings hold, by these reference files, the most widely held first."""
    sorting = sort_files(files, scratch)
    paths = {file.sha256: path for file, path in files} | sorting.unpacked
    held, references = [], [pl.DataFrame(schema=REFERENCES)]
    for bundle in sorting.bundles:
        if bundle.kind == "ownership":
            with suppress(Unreadable):  # The build that follows rejects it, with the reason.
                facts = read_bundle(bundle, paths, Hints())
                held.append(facts.positions.group_by("cusip").len())
                references.append(facts.references)
    if not held:
        return []
    known = pl.concat(references)
    tickers = known.select("cusip", "ticker").drop_nulls().unique()
    ciks = known.filter(pl.col("series_id").is_null()).select("ticker", "cik").drop_nulls().unique()
    issuers = pl.concat(held).join(tickers, on="cusip").join(ciks, on="ticker").group_by("cik").agg(pl.sum("len"))
    return issuers.sort("len", "cik", descending=True)["cik"].to_list()


def industry_table(codes: Mapping[str, tuple[str, str]]) -> bytes | None:
    """Return a reference table of the issuers that have a code."""
    rows = [(cik, *code) for cik, code in sorted(codes.items()) if code[0]]
    return pl.DataFrame(rows, ["cik", "sic", "sic_description"], orient="row").write_csv().encode() if rows else None
