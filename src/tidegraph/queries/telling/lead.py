"""One part of a question with its rows, and the figures that every kind of sentence gives of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.screening.tables import Table
from tidegraph.queries.telling.describing import Described
from tidegraph.queries.telling.row_words import RowWords
from tidegraph.schema.queries import Part
from tidegraph.schema.query_data import Apart, ScreenRow
from tidegraph.wording import percent

Said = tuple[str, Sequence[ScreenRow]]
"""A sentence, and the rows that it rests on."""

NAMED = 3
NAMED_IF_ASKED = 5


@dataclass(frozen=True)
class Lead:
    part: Part
    table: Table
    described: Described
    words: RowWords
    apart: Apart

    @property
    def rows(self) -> list[ScreenRow]:
        return self.table.rows


def total_of(lead: Lead, name: str) -> float | None:
    return (lead.table.totals or {}).get(name)


def with_figure(lead: Lead, row: ScreenRow) -> str:
    measure = lead.described.measure
    figures = [] if measure == "quarter" else [lead.words.figure(row, measure)]
    shares = (
        "change"
        if ("change" in lead.words.shown and measure.endswith("ed_usd")) or measure in ("bought_usd", "sold_usd")
        else "shares"
    )
    if lead.words.of_positions and measure in ("value_usd", "bought_usd", "sold_usd", "traded_usd") and row[shares]:
        signed = measure == "traded_usd"
        figures.insert(0, f"{cell(shares, row[shares] if signed else abs(row[shares]), signed=signed)} shares")
    if measure in ("puts_usd", "calls_usd") and row[kind := measure.removesuffix("_usd")]:
        figures.insert(0, f"on {cell(kind, row[kind])} shares")
    if (
        measure == "value_usd"
        and (lead.part.about == "sector" or lead.words.measures[1:2] == ["weight"])
        and row["weight"]
    ):
        figures.append(weight_of(lead, row))
    name = lead.words.name(row)
    if not figures:
        return name
    return (
        f"{name[:-1]}; {', '.join(figures)})"
        if row["security"] and name.endswith(")")
        else f"{name} ({', '.join(figures)})"
    )


def weight_of(lead: Lead, row: ScreenRow) -> str:
    return percent(row["weight"]) + f", from {percent(row['weight_before'])}" * (row["weight_before"] is not None)


def summed_weight(lead: Lead, rows: Sequence[ScreenRow]) -> float | None:
    one_book = len(lead.part.screen.holders.names) == 1 and lead.described.deed in ("held", "new")
    return sum(row["weight"] or 0 for row in rows) if one_book and "quarter" not in lead.part.screen.group_by else None
