"""The holdings of a manager that another's 13F reports: the rows that name it. They count in the filer's book alone."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tidegraph.ownership.books.quarter import UNIT_NAMES
from tidegraph.ownership.filed_rows import filed_report
from tidegraph.ownership.manager_cells import manager_numbers
from tidegraph.queries.filers import Filer
from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount, as_security, known_sum
from tidegraph.schema.errors import NotFound
from tidegraph.schema.query_data import Coverage, Holdings, Position
from tidegraph.store.graph.writes import id_of
from tidegraph.store.ownership.positions import Inclusion
from tidegraph.wording import counted, dollars, listed

_UNITS = {name: unit for unit, name in UNIT_NAMES.items()}


async def included_holdings(query: Query, filer: Filer, most: int) -> Holdings:
    period = filer.watched.last
    inclusions = filer.included[period]
    rows = pl.concat([await _own_rows(query, filer, one) for one in inclusions])
    reporters = listed(list(dict.fromkeys(one.reporter for one in inclusions)))
    if rows.is_empty():
        raise NotFound(
            f"{filer.node.name} is included in the report of {reporters}, but no row says that it is its own."
        )
    query.note(
        f"{filer.node.name} is included in the report of {reporters}. These are the rows that name it. In all totals "
        "and trades they count once, as the filer's."
    )
    if (shared := rows.filter("shared")).height:
        query.note(f"Other managers share {counted(shared.height, 'row')}, worth {dollars(shared['value'].sum())}.")

    def part(column: str, where: pl.Expr) -> pl.Expr:
        return pl.col(column).filter(where).sum()

    option, unit = pl.col("put_call").is_not_null(), pl.col("unit")
    summed = rows.group_by("security").agg(
        shares=part("amount", ~option & (unit == "shares")),
        value_usd=part("value", ~option),
        put_shares=part("amount", pl.col("put_call") == "put"),
        call_shares=part("amount", pl.col("put_call") == "call"),
        principal=part("amount", ~option & (unit == "principal")),
        options_value_usd=part("value", option),
        accessions=pl.col("accession").unique().sort(),
    )
    ranked = summed.sort("value_usd", "options_value_usd", "security", descending=[True, True, False]).to_dicts()
    total = known_sum(rows["value"])
    return Holdings(
        asof=max(one.asof for one in inclusions),
        positions=await _positions(query, query.page(ranked, most), total),
        position_count=len(ranked),
        total_value_usd=total,
        accessions=[one.accession for one in inclusions],
        included_in=list(dict.fromkeys(one.reporter for one in inclusions)),
        **query.header(period, period, Coverage(managers_compared=1, books_missing=0)),
    )


async def _own_rows(query: Query, filer: Filer, one: Inclusion) -> pl.DataFrame:
    report = await filed_report(query.conn, query.collection, one.accession, one.meta)
    if report is None:
        raise NotFound(
            f"{filer.node.name} is included in the report of {one.reporter}, of which an earlier version kept only "
            f"each security's sum. Build {one.meta.get('source')} again to see its rows."
        )
    numbers = manager_numbers(pl.col("other_managers"))
    theirs = report.rows.filter(numbers.list.eval(pl.element().is_in(one.numbers)).list.any())
    return theirs.with_columns(
        pl.col("value") * _UNITS[one.meta["unit"]],
        shared=numbers.list.eval(~pl.element().is_in(one.numbers)).list.any(),
        accession=pl.lit(one.accession),
    )


async def _positions(query: Query, rows: Sequence[dict[str, Any]], total: float | None) -> list[Position]:
    ids = [id_of(query.collection, f"security:{row.pop('security')}") for row in rows]
    nodes = await query.nodes(ids)
    return [
        Position(
            **as_security(nodes[key]),
            **{name: figure if name == "accessions" else amount(figure) for name, figure in row.items()},
            weight=row["value_usd"] / total if total else None,
        )
        for key, row in zip(ids, rows, strict=True)
    ]
