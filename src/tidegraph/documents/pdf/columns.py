"""The order in which a page is read: columns of prose one after another, and all else from the top down."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tidegraph.documents.blocks.figures import is_figure
from tidegraph.documents.pdf.lines import Run, lines_of
from tidegraph.documents.pdf.page import Rule

_LEAST_LINES, _LEAST_WORDS, _LEAST_LETTERS = 3, 3, 14
# Of a column's lines: so many nearly fill it, and so many of those run on into the next.
_FULL, _FILLS, _RUN_ON = 0.45, 0.68, 0.3
# With a greater part of figures, they are a table.
_FIGURES = 0.2
# In ems. So much blank across the whole page may end the columns.
_BLANK = 2.2
_MOST_GUTTERS, _DEEPEST = 8, 6


def in_columns(runs: list[Run], rules: Sequence[Rule], depth: int = 0) -> Iterator[list[Run]]:
    """Yield the regions in reading order."""
    runs = sorted(runs, key=lambda run: run.baseline)
    for gutter in _gutters(runs) if depth < _DEEPEST else ():
        if band := next(_column_bands(runs, rules, gutter), None):
            inside = runs[band.start : band.stop]
            yield from in_columns(runs[: band.start], rules, depth + 1)
            yield from in_columns([run for run in inside if run.left < gutter], rules, depth + 1)
            yield from in_columns([run for run in inside if run.left >= gutter], rules, depth + 1)
            yield from in_columns(runs[band.stop :], rules, depth)
            return
    if runs:
        yield runs


def _is_wordy(run: Run) -> bool:
    return len(run.text) >= _LEAST_LETTERS and (len(run.words) >= _LEAST_WORDS or not run.text.isascii())


def _gutters(runs: list[Run]) -> list[float]:
    """Return the places just left of where several lines of words begin."""
    margin = min((run.left for run in runs), default=0)
    starts = Counter(round(run.left / 2) * 2 for run in runs if _is_wordy(run) and run.left - margin > 8 * run.size)
    return sorted(left - 3.0 for left, count in starts.most_common(_MOST_GUTTERS) if count >= _LEAST_LINES - 1)


def _column_bands(runs: list[Run], rules: Sequence[Rule], gutter: float) -> Iterator[range]:
    """Yield the stretches that nothing crosses at the gutter, and that have prose on both sides."""
    crossing = [rule.y for rule in rules if rule.left < gutter - 20 and gutter + 20 < rule.right]
    start = 0
    for n in range(len(runs) + 1):
        crosses = n == len(runs) or runs[n].left < gutter < runs[n].right
        if crosses or (n and any(runs[n - 1].baseline < y < runs[n].baseline for y in crossing)):
            if (band := _trimmed(runs, range(start, n), gutter)) and _are_columns(runs, band, gutter):
                yield band
            start = n + crosses


def _trimmed(runs: list[Run], band: range, gutter: float) -> range:
    """Leave out what stands apart above and below, and is no prose in columns: a running head, or a table."""
    blanks = [n for n in band[1:] if runs[n].baseline - runs[n - 1].baseline > _BLANK * runs[n].size]
    parts = [range(*edges) for edges in pairwise([band.start, *blanks, band.stop])]
    kept = [n for n, part in enumerate(parts) if _are_columns(runs, part, gutter)]
    if not kept:
        return band

    def is_prose(part: range) -> bool:
        own = runs[part.start : part.stop]
        return 2 * sum(_is_wordy(run) or run.text.islower() for run in own) > len(own)

    first, last = kept[0], kept[-1]
    while first and is_prose(parts[first - 1]):
        first -= 1
    while last + 1 < len(parts) and is_prose(parts[last + 1]):
        last += 1
    return range(parts[first].start, parts[last].stop)


def _are_columns(runs: list[Run], band: range, gutter: float) -> bool:
    own = runs[band.start : band.stop]
    left, right = [run for run in own if run.left < gutter], [run for run in own if run.left >= gutter]
    return _is_prose(left, _LEAST_LINES) and _is_prose(right, _LEAST_LINES - 1)


def _is_prose(runs: list[Run], least: int) -> bool:
    """Judge them by whether their lines fill the width and run on, as a table's cells seldom do."""
    if len(runs) < least or sum(is_figure(run.text) for run in runs) > _FIGURES * len(runs):
        return False
    lines = lines_of(runs)
    # Columns need not share their baselines, so a line that holds several is judged by its first.
    firsts = [line.runs[0] if _is_wordy(line.runs[0]) else line for line in lines]
    margin = min(run.left for run in firsts)
    firsts = [run for run in firsts if run.left - margin < 4 * run.size]
    widths = sorted(run.right - margin for run in firsts)
    width = widths[len(widths) * 3 // 4]
    full = [n for n, run in enumerate(firsts) if _is_wordy(run) and run.right - margin >= _FILLS * width]
    run_on = [n for n in full if n + 1 < len(firsts) and _runs_on(firsts[n], firsts[n + 1])]
    return len(full) >= max(least - 1, _FULL * len(firsts)) and len(run_on) >= max(1, _RUN_ON * len(full))


def _runs_on(run: Run, below: Run) -> bool:
    first = below.text[0]
    # Scripts with no capitals give no sign, and count as running on.
    is_mid_sentence = first.isalpha() and not first.isupper()
    return is_mid_sentence and below.baseline - run.baseline < _BLANK * run.size
