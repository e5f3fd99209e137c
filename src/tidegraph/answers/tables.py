"""Markdown tables that also read well as plain text."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from tidegraph.evidence.brackets import defused

SOURCE = "Source"
"""The last column, which holds each row's citation."""
_CITED_TABLE = re.compile(rf"^\| .* \| {SOURCE} +\|\n\| [-:| ]+ \|(?:\n\| .* \|)+$", re.MULTILINE)
_MARKUP = re.compile(r"[\\|*`\[\]<]|(?<!\w)_|_(?!\w)")


def table(columns: Sequence[str], rows: Sequence[Sequence[str]], citations: Sequence[str]) -> str:
    """Lay out the rows. A column whose name starts with `>` is set right, and one that is empty is left out."""
    body = [[literal(cell) for _, cell in zip(columns, row, strict=True)] for row in rows]
    named = [(name, [row[n] for row in body]) for n, name in enumerate(columns)]
    padded = [_padded(name, cells) for name, cells in (*named, (SOURCE, list(citations))) if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))


def squared(text: str) -> str:
    """Pad the last column of each table again, now that its citations are of another length."""

    def pad(found: re.Match[str]) -> str:
        starts, ends = zip(*(line.removesuffix(" |").rsplit("| ", 1) for line in found[0].splitlines()), strict=True)
        cells = _padded(SOURCE, [end.strip() for end in ends[2:]])
        return "\n".join(f"{start}| {cell} |" for start, cell in zip(starts, cells, strict=True))

    return _CITED_TABLE.sub(pad, text)


def _padded(name: str, cells: Sequence[str]) -> list[str]:
    right, title = name.startswith(">"), literal(name.removeprefix(">"))
    width = max(3, *map(cell_len, (title, *cells)))
    rule = "-" * (width - 1) + (":" if right else "-")
    gaps = [(text, " " * (width - cell_len(text))) for text in (title, rule, *cells)]
    return [gap + text if right else text + gap for text, gap in gaps]


def literal(text: str) -> str:
    """Keep a name from ending its cell, or from being read as a link, emphasis or a citation."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(defused(text).split()))
