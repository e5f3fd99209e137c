"""The cells of a row that a question asks for, said with the row's label, the column's heading and the unit."""

from tidegraph.documents.blocks.leads import REPEATED_UNIT
from tidegraph.evidence.briefs import Statement
from tidegraph.schema.answers import Evidence
from tidegraph.search.quoting.glossary import is_reporting, roots
from tidegraph.search.quoting.needs import Asked
from tidegraph.search.quoting.periods import is_of_period, without_period
from tidegraph.search.quoting.table_rows import TableRow
from tidegraph.text.units import UNIT

# More than these are for the table to show.
_MOST_CELLS = 6
# Characters.
_UNIT_LINE = 80


def cells_asked(asked: Asked, row: TableRow, passage: Evidence) -> list[tuple[str, str]]:
    """Return the headings and figures of the columns that fit best: by their period, then by their other words."""

    def fit(column: tuple[str, str]) -> tuple[float, ...]:
        of_period = is_of_period(asked.period, column[0], passage)
        said = {root for root in roots(without_period(column[0])) if root.isalpha() and not is_reporting(root)}
        met = sum(need.met(said) == 1 for need in asked.needs)
        return of_period is not False, met, bool(of_period), not said

    best = max(map(fit, row.figures))
    return [column for column in row.figures if fit(column) == best]


def in_words(asked: Asked, row: TableRow, passage: Evidence) -> Statement:
    cells = cells_asked(asked, row, passage)
    figures = "; ".join(f"{cell} for {name}" if name else cell for name, cell in cells[:_MOST_CELLS])
    label = " — ".join(filter(None, [row.group.rstrip(":"), row.label.rstrip(":")]))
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
            return f" ({stated.removeprefix(REPEATED_UNIT).strip('():. ')})"
    return ""
