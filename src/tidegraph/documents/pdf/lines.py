"""From words to runs, which no wide gap parts, and from runs to lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median

from tidegraph.documents.blocks.marks import raised
from tidegraph.documents.pdf.page import Word

# All in ems.
_SAME_BASELINE, _SAME_LINE = 0.13, 0.45
_NO_SPACE, _WIDE_GAP, _WIDEST_JUSTIFIED = 0.1, 0.72, 5.0
_A_SECOND_SPACE, _NARROWEST_GUTTER = 0.65, 0.45
_LEAST_RISE, _MOST_RISE, _MOST_DROP = 0.15, 0.8, 0.6
_AFTER_ITS_BASE, _BEFORE_ITS_NOTE = 0.7, 4.0
_SMALLER, _LONGEST_MARK = 0.88, 12
_LEADER = re.compile(r"(?:\s?[.·…_]){4,}")
_DIVISION = re.compile(r"(?i)(?:item|note|section|article|part|chapter) [\dIVX][\w.]*[.:]?")
BULLETS = "•◦▪▫■□●○‣⁃·►➢✓∙§\ufffd"
MARKER = re.compile(
    rf"[{BULLETS}o*†‡–—☐☒-]|\*+|\(?(?:\d{{1,3}}|[a-zA-Z]{{1,2}}|[ivxIVX]{{1,5}})[.)]|\d{{1,2}}(?:\.\d{{1,2}})*\.?"
    r"|\ufdd0.*\ufdd1"
)
"""What opens an item of a list, a numbered clause or a note."""


@dataclass(frozen=True)
class Run:
    words: Sequence[Word]

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @cached_property
    def _main(self) -> Word:
        return max(self.words, key=lambda word: len(word.text))

    @property
    def baseline(self) -> float:
        return self._main.baseline

    @property
    def size(self) -> float:
        return self._main.size

    @property
    def top(self) -> float:
        return self.baseline - self.size

    @cached_property
    def bold(self) -> bool:
        return self._main.bold and all(word.bold for word in self.words if word.text[0].isalpha())

    @cached_property
    def italic(self) -> bool:
        return self._main.italic and all(word.italic for word in self.words if word.text[0].isalpha())


@dataclass(frozen=True)
class Line(Run):
    runs: Sequence[Run] = ()
    marked: bool = False
    """It opens with a bullet or a number that stands apart. That is part of its first run."""


def runs_of(words: Iterable[Word]) -> list[Run]:
    rows = _with_marks_placed(_rows([cut for word in words if (cut := _without_leader(word))]))
    rows = [_glued(row) for row in rows]
    # A gutter may be narrower than the gap between two cells, so runs are first parted more finely.
    spaces = sorted(_gap(*pair) for row in rows[:40] for pair in pairwise(row)) or [0]
    widest = min(_WIDE_GAP, max(_NARROWEST_GUTTER, 1.5 * spaces[len(spaces) // 5]))
    return [run for row in rows for run in _close_runs(row, widest)]


def lines_of(runs: Iterable[Run]) -> list[Line]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        row = rows[-1] if rows else []
        is_level = row and run.baseline - row[0].baseline < _SAME_LINE * max(run.size, row[0].size)
        if is_level and not any(other.left < run.right - 1 and run.left < other.right - 1 for other in row):
            row.append(run)
        else:
            rows.append([run])
    return [_line(sorted(row, key=lambda run: run.left)) for row in rows]


def _line(runs: list[Run]) -> Line:
    words = [word for run in runs for word in run.words]
    runs = list(_close_runs(words))
    if len(runs) == 2 and _DIVISION.fullmatch(runs[0].text) and runs[1].text[0].isalpha():
        return Line(words, [Run(words)])
    apart = len(runs) > 1 and MARKER.fullmatch(runs[0].text) and re.search(r"[^\W\d]{2}", runs[1].text)
    if apart and (len(runs) == 2 or not runs[0].text[0].isalnum()):
        return Line(words, [Run([*runs[0].words, *runs[1].words]), *runs[2:]], marked=True)
    runs = [Run(words)] if len(runs) > 1 and _is_justified(words) else runs
    return Line(words, runs, marked=len(words) > 1 and words[0].text[0] in BULLETS[:-2] + "\ufdd0")


def _without_leader(word: Word) -> Word | None:
    """Dots that lead the eye to a figure are as good as a gap."""
    if len(word.text) < 4 or not (leader := _LEADER.search(word.text)):
        return word
    before, after = word.text[: leader.start()], word.text[leader.end() :]
    width = word.size / 2
    if before and after:
        return replace(word, text=f"{before} {after}")
    if after:
        return replace(word, text=after, left=max(word.left, word.right - width * len(after)))
    return replace(word, text=before, right=min(word.right, word.left + width * len(before))) if before else None


def _rows(words: list[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.baseline):
        if rows and word.baseline - rows[-1][0].baseline <= _SAME_BASELINE * min(word.size, rows[-1][0].size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _with_marks_placed(rows: list[list[Word]]) -> list[list[Word]]:
    """Move each superscript and subscript to the row of the word that it belongs to."""
    baselines, lefts = [row[0].baseline for row in rows], [[word.left for word in row] for row in rows]
    placed: list[list[Word]] = [[] for _ in rows]
    for n, row in enumerate(rows):
        reach = 1.5 * max(word.size for word in row)
        near = range(bisect_left(baselines, baselines[n] - reach / 2), bisect_right(baselines, baselines[n] + reach))
        others = [m for m in near if m != n][:6]
        for run in _close_runs(row) if others else [Run(row)]:
            hosts = (m for m in others if len(run.text) <= _LONGEST_MARK if (host := _base(run, rows[m], lefts[m])))
            if (m := next(hosts, None)) is None or host is None:
                placed[n] += run.words
                continue
            text = raised(run.text) if host.baseline > run.baseline else run.text
            left = min(run.left, host.right) if host.left < run.left else run.left
            placed[m].append(replace(host, spaced=False, text=text, left=left, right=run.right))
    return [sorted(row, key=lambda word: word.left) for row in placed if row]


def _close_runs(row: list[Word], widest: float = _WIDE_GAP) -> Iterator[Run]:
    return cut_before(row, (n for n in range(1, len(row)) if _gap(row[n - 1], row[n]) > widest))


def cut_before(words: Sequence[Word], places: Iterable[int]) -> Iterator[Run]:
    """Yield the runs that these places part, of one word or more."""
    return (Run(words[start:end]) for start, end in pairwise([0, *places, len(words)]))


def _gap(first: Word, second: Word) -> float:
    return (second.left - first.right) / max(first.size, second.size)


def _base(mark: Run, row: list[Word], lefts: list[float]) -> Word | None:
    """Return the word of `row` that the mark follows, or the first word of the note that it opens."""
    at = bisect_left(lefts, mark.left)
    before, after = row[at - 1] if at else None, row[at] if at < len(row) else None
    if after and after.left < mark.right - 0.3 * after.size:
        return None
    if before and -0.3 < (gap := (mark.left - before.right) / before.size) < _AFTER_ITS_BASE:
        rise, is_smaller = (before.baseline - mark.baseline) / before.size, mark.size <= _SMALLER * before.size
        if is_smaller and (_LEAST_RISE < rise < _MOST_RISE or (-_MOST_DROP < rise < 0 and gap < 2 * _NO_SPACE)):
            return before
        is_mark = len(mark.text) <= 3 and len(before.text) > 1 and gap < _NO_SPACE
        return before if is_mark and _LEAST_RISE < rise < _MOST_RISE else None
    if after and (not before or before.right < mark.left) and after.left - mark.right < _BEFORE_ITS_NOTE * after.size:
        is_raised = _LEAST_RISE < (after.baseline - mark.baseline) / after.size < _MOST_RISE
        is_mark = len(mark.text) <= 4 and mark.text[0] not in BULLETS
        return after if is_raised and is_mark and mark.size <= _SMALLER * after.size else None
    return None


def _glued(row: list[Word]) -> list[Word]:
    """Join the parts of a word that was drawn in pieces, and drop a word that is drawn twice to look bold."""
    words = row[:1]
    for word in row[1:]:
        last = words[-1]
        if word.text == last.text and word.left - last.left < 0.2 * word.size:
            words[-1] = replace(last, bold=True)
        elif -0.5 < (word.left - last.right) / word.size < _NO_SPACE and _are_parts(last.text, word):
            words[-1] = replace(last, text=last.text + word.text, right=word.right)
        else:
            words.append(word)
    return words


def _are_parts(first: str, second: Word) -> bool:
    is_short = min(len(first), len(second.text)) < 3
    return "\ufdd0" in second.text or (not second.spaced and ("\ufdd0" in first or is_short))


def _is_justified(words: Sequence[Word]) -> bool:
    """Tell whether it is prose that spaces all its words alike, however far apart."""
    gaps = [_gap(*pair) for pair in pairwise(words)]
    is_prose = 2 * sum(word.text[0].islower() for word in words) >= len(words) > 2
    return is_prose and max(gaps) < min(_WIDEST_JUSTIFIED, max(1.25 * median(gaps), median(gaps) + _A_SECOND_SPACE))
