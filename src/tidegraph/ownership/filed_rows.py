"""One report's rows as they were filed, before a security's rows are summed. No derivation reads them."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from tidegraph.ownership import parts
from tidegraph.store.database import Database
from tidegraph.store.ownership import facts


class FiledReport(NamedTuple):
    rows: pl.DataFrame
    """In the filing's order, with the columns of `facts.POSITIONS`."""
    included: pl.DataFrame
    """The managers that it reports for, with the columns of `facts.OTHER_MANAGERS`."""


async def filed_report(conn: Database, collection: str, key: str, meta: Mapping[str, Any]) -> FiledReport | None:
    """Return what the filing node with this key and meta lists, or None if no rows of it are stored."""
    report = meta.get("copy", key)
    for source in await facts.sources_named(conn, collection, meta.get("source", "")):
        content = await facts.read_from(conn, collection, source, parts.FILED_ROWS, report)
        if content and (rows := await asyncio.to_thread(parts.unpack_rows, content, report)).height:
            named = parts.unpack("other_managers", await facts.read(conn, collection, "other_managers", [source]))
            return FiledReport(rows, named.filter(report=report, role="included").drop("source"))
    return None


def manager_numbers(other_managers: pl.Expr) -> pl.Expr:
    """Return the numbers that a row's cell lists, such as "4,8,11" or "01 02". Zero stands for none."""
    listed = pl.when(other_managers.str.contains(r"(?i)^([\d\s,;/&.#]|and)+$")).then(other_managers)
    numbers = listed.str.extract_all(r"\d+").list.eval(pl.element().cast(pl.Int64, strict=False))
    return numbers.list.eval(pl.element().filter(pl.element() > 0)).fill_null([])
