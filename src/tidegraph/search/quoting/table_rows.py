"""A table's row as a quotation: with the headings of its columns, and its table's caption and unit."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from tidegraph.documents.blocks.figures import is_figure
from tidegraph.documents.blocks.leads import REPEATED_UNIT, tables
from tidegraph.documents.content import Block, Content
from tidegraph.evidence.briefs import Statement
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

    @cached_property
    def figures(self) -> list[tuple[str, str]]:
        """The heading and the cell of each column that has a figure, if the row is one of figures."""
        filled = [(name, cell) for name, cell in self._pairs[not is_figure(self.cells[0]) :] if cell]
        found = [(name, cell) for name, cell in filled if is_figure(cell)]
        return found if 2 * len(found) >= len(filled) else []

    @property
    def label(self) -> str:
        """A row of nothing but figures has none."""
        return "" if is_figure(self.cells[0]) else self.cells[0]

    def statement(self, cites: list[str]) -> Statement:
        """Its text reads without the table, for a format that has no room for one."""
        label, *values = [
            f"{name}: {cell}" if name and n and cell else cell for n, (name, cell) in enumerate(self._pairs)
        ]
        said = " — ".join(filter(None, [label, "; ".join(filter(None, values))]))
        above = " ".join(filter(None, [self.caption, self.columns[0]]))
        text = f"{above.rstrip(':.')}: {said}" if above else said
        return Statement(text=text, cites=cites, cells=self.cells, columns=self.columns, caption=self.caption)

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.columns, self.cells, strict=True))


@lru_cache(maxsize=256)
def table_rows(text: str) -> dict[int, TableRow]:
    """Return the rows of a passage's tables, by where each begins."""
    found = {}
    for table in tables(Content(text, _blocks(text))):
        block, group = table.block, ""
        head = [line for line in _LINE.finditer(text, block.start, block.body) if not is_rule(line[0])]
        columns = cells_of(head[-1][0]) if head else []
        above = reversed(_LINE.findall(text, 0, block.start))
        titles = tuple(takewhile(lambda it: not is_row(it) and len(it) <= _LONGEST_TITLE, above))
        # What stands above a financial statement's title is the end of the page before.
        titled = next((n for n, title in enumerate(titles) if statement_titled(title)), None)
        lead = f"{table.unit}\n{table.caption}" if titled is None else "\n".join(reversed(titles[: titled + 1]))
        lead = lead if UNIT.search(lead) else f"{table.unit}\n{lead}"
        caption = " ".join(re.sub(r"(?m)^#+ ", "", lead.replace(REPEATED_UNIT, "")).split())
        # With no headings, a caption may introduce just the first rows, as each later label with a colon does its own.
        is_a_first_label = not head and caption.endswith(":") and not UNIT.search(caption)
        for line in _LINE.finditer(text, block.start, block.end):
            if is_rule(line[0]) or len(line[0]) > _LONGEST_ROW or not any(cells := cells_of(line[0])):
                continue
            width = max(len(cells), len(columns))
            only_label = width > 1 and not any(cells[1:])
            # A statement's own lines, such as its net income, belong to no group, though none ends before them.
            own = "" if only_label or (titled is not None and line_labelled(cells[0])) else group
            parts = [own] if is_a_first_label and own.endswith(":") else [caption.rstrip(":") if own else caption, own]
            found[line.start()] = TableRow(
                line.end(),
                cells + [""] * (width - len(cells)),
                columns + [""] * (width - len(columns)),
                " — ".join(filter(None, parts)),
                is_heading=line.start() < block.body or (only_label and cells[0].endswith(":")),
                group=own,
                table=block.start,
                titles=titles,
                unit=" ".join(table.unit.replace(REPEATED_UNIT, "").split()),
            )
            if line.start() >= block.body and (only_label or cells[0].lower().startswith("total")):
                group = cells[0] if only_label else ""
    return found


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
