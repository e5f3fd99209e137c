"""A table's row as a quotation: with the headings of its columns, and its table's caption and unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from tidegraph.documents.blocks.figures import is_amount, is_figure
from tidegraph.documents.blocks.leads import REPEATED_UNIT, Table, tables
from tidegraph.documents.content import Block, Content
from tidegraph.evidence.briefs import Statement
from tidegraph.search.periods import period_in
from tidegraph.search.quoting.glossary import line_labelled, statement_titled
from tidegraph.text.tables import cells_of, is_row, is_rule
from tidegraph.text.units import UNIT

# Characters. A longer row is prose that was laid out in a table, and is quoted by the sentence.
_LONGEST_ROW = 900
_LONGEST_TITLE = 150
_ROWS = re.compile(r"(?:^[ \t]*\|.*(?:\n|$))+", re.MULTILINE)
_LINE = re.compile(r"\S.*")
_PARAGRAPH = re.compile(r"\S.*(?:\n.*\S.*)*")
_ITEM = re.compile(r"^(?:[-*+•]|\d{1,2}[.)])\s", re.MULTILINE)


@dataclass(frozen=True)
class TableRow:
    end: int
    cells: list[str]
    columns: list[str]
    caption: str
    is_heading: bool = False
    group: str = ""
    """The row above it that has only a label, such as "Current assets:"."""
    table: int = 0
    """Where its table begins."""
    unit: str = ""
    titles: tuple[str, ...] = ()
    """The short lines above its table, the nearest first."""
    sums: str = ""
    """If it has no label, the group whose rows add up to it."""
    is_again: bool = False
    """It is in a group, and an earlier row of its table has its label."""

    @cached_property
    def figures(self) -> list[tuple[str, str]]:
        """The heading and the cell of each column that has a figure, if the row is one of figures."""
        filled = [(name, cell) for name, cell in self._pairs[not is_figure(self.cells[0]) :] if cell]
        found = [(name, cell) for name, cell in filled if is_figure(cell)]
        return found if 2 * len(found) >= len(filled) else []

    @property
    def label(self) -> str:
        """A row of nothing but figures has none."""
        return "" if is_figure(self.cells[0]) else self.cells[0] or self.sums

    def statement(self, cites: list[str]) -> Statement:
        """Its text reads without the table, for a format that has no room for one."""
        label, *values = [
            f"{name}: {cell}" if name and n and cell else cell for n, (name, cell) in enumerate(self._pairs)
        ]
        said = " — ".join(filter(None, [label or self.sums, "; ".join(filter(None, values))]))
        above = " ".join(filter(None, [self.caption, self.columns[0]]))
        text = f"{above.rstrip(':.')}: {said}" if above else said
        return Statement(text=text, cites=cites, cells=self.cells, columns=self.columns, caption=self.caption)

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.columns, self.cells, strict=True))


@lru_cache(maxsize=256)
def table_rows(text: str) -> dict[int, TableRow]:
    """Return the rows of a passage's tables, by where each begins."""
    return {start: row for table in tables(Content(text, _blocks(text))) for start, row in _rows(text, table)}


def _rows(text: str, table: Table) -> Iterator[tuple[int, TableRow]]:
    block, group = table.block, ""
    columns, titles, caption = _head(text, table)
    is_statement = any(map(statement_titled, titles))
    # With no headings, a caption may introduce just the first rows, as each later label with a colon does its own.
    is_a_first_label = not columns and caption.endswith(":") and not UNIT.search(caption)
    labels, grouped = set[str](), list[list[str]]()
    for line in _LINE.finditer(text, block.start, block.end):
        if is_rule(line[0]) or len(line[0]) > _LONGEST_ROW or not any(cells := cells_of(line[0])):
            continue
        width = max(len(cells), len(columns))
        cells += [""] * (width - len(cells))
        only_label = width > 1 and not any(cells[1:])
        sums = group.rstrip(":") if not cells[0] and _add_up(grouped, cells) else ""
        # A statement's own lines, such as its net income, belong to no group, though none ends before them.
        # One that comes again under a label is another figure, such as an adjusted one.
        is_again = bool(group) and cells[0] in labels
        own = "" if only_label or sums or (is_statement and line_labelled(cells[0]) and not is_again) else group
        parts = [own] if is_a_first_label and own.endswith(":") else [caption.rstrip(":") if own else caption, own]
        row = TableRow(
            line.end(),
            cells,
            columns + [""] * (width - len(columns)),
            " — ".join(filter(None, parts)),
            is_heading=line.start() < block.body or (only_label and cells[0].endswith(":")),
            group=own,
            table=block.start,
            titles=titles,
            unit=" ".join(table.unit.replace(REPEATED_UNIT, "").split()),
            sums=sums,
            is_again=is_again,
        )
        yield line.start(), row
        labels.add(cells[0])
        grouped.append(cells)
        if line.start() >= block.body and (only_label or sums or cells[0].lower().startswith("total")):
            group, grouped = cells[0] if only_label else "", []


def _head(text: str, table: Table) -> tuple[list[str], tuple[str, ...], str]:
    """Return its columns' headings, its titles and its caption."""
    head = [line for line in _LINE.findall(text, table.block.start, table.block.body) if not is_rule(line)]
    columns = cells_of(head[-1]) if head else []
    above = reversed(_LINE.findall(text, 0, table.block.start))
    titles = tuple(takewhile(lambda it: not is_row(it) and len(it) <= _LONGEST_TITLE, above))
    # A title may have been read into the corner, with its unit. "Balance sheet location" has none.
    if columns and statement_titled(columns[0]) and UNIT.search(columns[0]) and not period_in(columns[0]).length:
        titles, columns = (columns[0],), ["", *columns[1:]]
    # What stands above a financial statement's title is the end of the page before.
    titled = next((n for n, title in enumerate(titles) if statement_titled(title)), None)
    lead = f"{table.unit}\n{table.caption}" if titled is None else "\n".join(reversed(titles[: titled + 1]))
    lead = lead if UNIT.search(lead) else f"{table.unit}\n{lead}"
    return columns, titles, " ".join(re.sub(r"(?m)^#+ ", "", lead.replace(REPEATED_UNIT, "")).split())


def _add_up(rows: list[list[str]], total: list[str]) -> bool:
    """A column's figures have as many decimals each, so their digits add up as they do."""

    def value(cell: str) -> int:
        return int("".join(re.findall("[0-9]", cell)) or 0) * (-1 if re.search("[-−(]", cell) else 1)

    columns = [column for column in zip(total, *rows, strict=False) if is_amount(column[0])]
    return len(rows) > 1 and any(value(own) == sum(map(value, parts)) != 0 for own, *parts in columns)


def _blocks(text: str) -> list[Block]:
    done = len(text.partition("\n")[0]) if text.startswith(REPEATED_UNIT) else 0
    blocks = [Block("paragraph", len(REPEATED_UNIT), done)] if done else []
    for rows in _ROWS.finditer(text):
        # What a passage repeats of its table stands right above it, a line for each part.
        parts = _PARAGRAPH if re.search(r"\n\s*\n", text[done : rows.start()]) else _LINE
        blocks += [
            Block("item" if _ITEM.search(part[0]) else "paragraph", *part.span())
            for part in parts.finditer(text, done, rows.start())
        ]
        rule = next((line for line in _LINE.finditer(text, *rows.span()) if is_rule(line[0])), None)
        blocks.append(Block("table", rows.start(), rows.end(), body=rule.end() if rule else rows.start()))
        done = rows.end()
    return blocks
