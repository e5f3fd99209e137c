"""A table in a document's text and its passages: one row a line, as Markdown has it."""

import re
from collections.abc import Iterable
from itertools import groupby

RULE = "---"
"""Fills each cell of the line under the column headings."""
_BAR = re.compile(r"(?<!\\)\|")
_RULE_LINE = re.compile(r"[ \t]*\|?(?:[ \t]*:?-+:?[ \t]*\|)+(?:[ \t]*:?-+:?)?[ \t]*")


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def is_rule(line: str) -> bool:
    return bool(_RULE_LINE.fullmatch(line))


def cells_of(line: str) -> list[str]:
    cells = _BAR.split(line.strip())
    cells = cells[not cells[0] : len(cells) - (len(cells) > 1 and not cells[-1])]
    return [cell.strip().replace("\\|", "|") for cell in cells]


def flowed(text: str) -> list[str]:
    """Return each row of a table as a line, and all the prose between two tables as one."""
    lines = []
    for in_table, run in groupby(text.split("\n"), is_row):
        lines += [" ".join(line.split()) for line in (run if in_table else [" ".join(run)])]
    return [line for line in lines if line]
