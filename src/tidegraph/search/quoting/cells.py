"""The cells of a row that a question asks for, said with the row's label, the column's heading and the unit."""

import re

from tidegraph.documents.blocks.leads import REPEATED_UNIT
from tidegraph.evidence.briefs import Statement
from tidegraph.schema.answers import Evidence
from tidegraph.search.periods import is_of_period, period_in, stated_in, without_period
from tidegraph.search.quoting.glossary import entries, is_reporting, line_labelled, roots
from tidegraph.search.quoting.needs import Asked
from tidegraph.search.quoting.table_rows import TableRow
from tidegraph.search.times import years_named
from tidegraph.text.units import UNIT

# More than these are for the table to show.
_MOST_CELLS = 6
_PERCENTAGE = re.compile(r"%|\bper ?cent", re.IGNORECASE)
# Characters.
_UNIT_LINE = 80


def columns_of_period(asked: Asked, row: TableRow, passage: Evidence) -> list[bool | None]:
    """Tell for each figure whether it is of the period that is asked, or None if that is left open."""
    line, is_annual = line_labelled(row.label), "Q" not in (passage.fiscal_period or "Q")
    is_flow = not (line and entries()[line].statement == "position")
    found = []
    for name, _ in row.figures:
        heading = _with_corner(name, row)
        # An annual report need not say that its columns are years.
        is_year = is_annual and is_flow and not period_in(heading).length
        found.append(is_of_period(asked.period, f"year ended {heading}" if is_year else heading, passage))
    # "Balance at June 30, 2022" is of that day.
    return (
        found if any(it is not None for it in found) else [is_of_period(asked.period, row.label, passage)] * len(found)
    )


def _with_corner(name: str, row: TableRow) -> str:
    """The corner may say "Years ended June 30," for all columns."""
    return name if period_in(name).length or years_named(row.columns[0]) else f"{row.columns[0]} {name}"


def years_lacking(asked: Asked, row: TableRow, passage: Evidence) -> list[int]:
    """Return the years of a question on several that the row has no column for."""
    shown = {year for name, _ in row.figures for year in stated_in(name, passage).years}
    return sorted(asked.period.years - shown) if shown and len(asked.period.years) > 1 else []


def cells_asked(asked: Asked, row: TableRow, passage: Evidence) -> list[tuple[str, str]]:
    """Return the headings and figures of the columns that fit best: by their period, then by their other words."""

    # "Sales" are the row, and choose no column of "Percent to Sales".
    needs = [need for need in asked.needs if need.met(set(roots(row.label))) < 1]

    def fit(column: tuple[str, str], of_period: bool | None) -> tuple[float, ...]:
        said = {root for root in roots(without_period(column[0])) if root.isalpha() and not is_reporting(root)}
        met = sum(need.met(set(roots(column[0]))) == 1 for need in needs)
        # A statement may print each amount's share of sales beside it, under the same heading.
        is_of_its_kind = bool(_PERCENTAGE.search(" ".join(column))) == bool(_PERCENTAGE.search(asked.core))
        return of_period is not False, met, bool(of_period), is_of_its_kind, not said

    fits = list(map(fit, row.figures, columns_of_period(asked, row, passage)))
    return [column for column, own in zip(row.figures, fits, strict=True) if own == max(fits)]


def in_words(asked: Asked, row: TableRow, passage: Evidence) -> Statement:
    cells = cells_asked(asked, row, passage)
    if period_in(row.columns[0]).length:
        cells = [(_with_corner(name, row), cell) for name, cell in cells]
    figures = "; ".join(f"{cell} for {name}" if name else cell for name, cell in cells[:_MOST_CELLS])
    label = " — ".join(filter(None, [row.group.rstrip(":"), row.label.rstrip(":")]))
    label = ", ".join(filter(None, [passage.author, label]))
    more = "; …" * (len(cells) > _MOST_CELLS)
    return Statement(text=f"{label + ': ' if label else ''}{figures}{more}{_unit(row, passage)}.", cites=[passage.id])


def _unit(row: TableRow, passage: Evidence) -> str:
    """Give the unit in the document's words, with its exceptions: only the reader can tell that one applies."""
    for text in (row.columns[0], *row.titles, row.unit, row.caption, passage.section or ""):
        if found := UNIT.search(text):
            start = text.rfind("(", 0, found.start() + 1)
            end = text.find(")", found.end())
            enclosed = start >= 0 and end > 0 and ")" not in text[start : found.start()]
            if enclosed:
                return f" {text[start : end + 1]}"
            stated = text if len(text) <= _UNIT_LINE else text[found.start() : found.start() + _UNIT_LINE]
            stated = stated.removeprefix(REPEATED_UNIT).strip(":. ")
            return f" ({stated if stated.count('(') == stated.count(')') else stated.strip('()')})"
    return ""
