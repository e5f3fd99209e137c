"""From a page's words and rules to its paragraphs, items and tables, in reading order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tidegraph.documents.pdf.columns import in_columns
from tidegraph.documents.pdf.hyphens import joined_lines
from tidegraph.documents.pdf.lines import BULLETS, MARKER, Line, lines_of, runs_of
from tidegraph.documents.pdf.page import Piece, Rule, Wall, Word
from tidegraph.documents.pdf.table_regions import row_of, table_ranges
from tidegraph.documents.pdf.tables import grids_of

FINISHED = re.compile(r"[.!?:。！？][\"'”’)\]]*(?:\ufdd0[^\ufdd1]*\ufdd1)?$")
# In ems: the usual and the widest spacing of a paragraph's lines, and the least indent of its first.
_SPACING, _WIDEST_SPACING, _INDENT = 1.25, 2.7, 0.8
_WIDER, _SAME_SIZE, _RAGGED = 1.22, 0.1, 0.12


def lay_out(words: Sequence[Word], rules: Sequence[Rule], walls: Sequence[Wall] = ()) -> list[Piece]:
    pieces: list[Piece] = []
    for runs in in_columns(runs_of(words), rules):
        first, *others = _region(lines_of(runs), rules, walls)
        pieces += [replace(first, opens_column=bool(pieces) and first.top < pieces[-1].top + 1), *others]
    return pieces


def _region(lines: list[Line], rules: Sequence[Rule], walls: Sequence[Wall]) -> Iterator[Piece]:
    rows, done = [row_of(line) for line in lines], 0
    flow = _Flow(lines)
    for found in table_ranges(rows, rules):
        yield from flow.paragraphs(lines[done : found.start])
        done = found.stop
        for own, grid in grids_of(rows[found.start : done], rules, walls):
            text = " ".join(cell for row in (grid.headings, *grid.rows) for cell in row if cell)
            first, last = own[0].line, own[-1].line
            yield Piece("table", text, first.top, last.baseline, last.size, lines=len(own), grid=grid)
    yield from flow.paragraphs(lines[done:])


class _Flow:
    """How prose runs in one column."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._left, self._right = min(line.left for line in lines), max(line.right for line in lines)
        steps = sorted(_step(*pair) for pair in pairwise(lines) if pair[1].text[0].islower() and len(pair[0].runs) == 1)
        self._spacing = max(_SPACING, min(steps[len(steps) // 2], _WIDEST_SPACING)) if steps else _SPACING

    def paragraphs(self, lines: Sequence[Line]) -> Iterator[Piece]:
        starts = [n for n in range(len(lines)) if not n or self._stands_apart(lines[n - 1], lines[n])]
        for start, end in pairwise([*starts, len(lines)]):
            block = lines[start:end]
            right = max(line.right for line in block) if len(block) > 2 else self._right
            own = [block[0]]
            for line in block[1:]:
                if self._opens(own, line, right):
                    yield self._piece(own, right)
                    own = []
                own.append(line)
            yield self._piece(own, right)

    def _stands_apart(self, above: Line, line: Line) -> bool:
        runs_on = line.text[0].islower() and not FINISHED.search(above.text) and not line.marked
        is_cut = above.right > self._right - 6 * above.size and above.text[-1].isalpha() and len(above.runs) == 1
        if _step(above, line) > (_WIDEST_SPACING if runs_on else _WIDER ** (1 + is_cut) * self._spacing):
            return True
        restyled = above.bold != line.bold or abs(above.size - line.size) > _SAME_SIZE * line.size
        return not runs_on and (restyled or (above.italic != line.italic and not self._fills(above, line, self._right)))

    def _opens(self, own: Sequence[Line], line: Line, right: float) -> bool:
        above, finished = own[-1], FINISHED.search(own[-1].text)
        fills = self._fills(above, line, right)
        if line.marked:
            return True
        if _is_numbered(line) and (finished or not fills or re.search(r";(?: and| or)?$", above.text)):
            return True
        indented = line.left - above.left > _INDENT * line.size and not (len(own) == 1 and _is_item(above))
        outdented = _is_item(own[0]) and len(own) > 1 and above.left - line.left > _INDENT * line.size
        return bool(finished) and not line.text[0].islower() and (not fills or indented or outdented)

    def _fills(self, line: Line, below: Line | None, right: float) -> bool:
        word = below.words[0].right - below.words[0].left if below else 3 * line.size
        return line.right + word + _RAGGED * (right - self._left) > right and len(line.text) > 20

    def _piece(self, lines: Sequence[Line], right: float) -> Piece:
        text = lines[0].text
        for above, line in pairwise(lines):
            runs_on = self._fills(above, line, right) or line.text[0].islower() or above.text[-1] in "-,\xad"
            runs_on = runs_on or above.words[-1].text.islower()
            text = joined_lines(text, line.text) if runs_on and len(line.runs) == 1 else f"{text}\n{line.text}"
        main = max(lines, key=lambda line: len(line.text))
        return Piece(
            "item" if _is_item(lines[0]) else "text",
            "•" + text[1:] if text[0] in BULLETS.replace("§", "") and lines[0].marked else text,
            lines[0].top,
            lines[-1].baseline,
            round(main.size, 1),
            all(line.bold for line in lines),
            all(line.italic for line in lines),
            len(lines),
            self._fills(lines[-1], None, right),
        )


def _step(above: Line, line: Line) -> float:
    return (line.baseline - above.baseline) / max(above.size, line.size)


def _is_numbered(line: Line) -> bool:
    first = line.words[0].text
    return len(line.words) > 1 and not first.isalnum() and MARKER.fullmatch(first) is not None


def _is_item(line: Line) -> bool:
    return line.marked or _is_numbered(line)
