"""The figures that a piece of evidence states, with their row, column and unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tidegraph.evidence.amounts import YEAR, Amount, Kind, amounts
from tidegraph.text.months import MONTHS
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import cells_of, flowed, is_row, is_rule
from tidegraph.text.terms import terms
from tidegraph.text.units import UNIT, scales

UNVERIFIED_MARK = " [unverified]"

_PER_SHARE = re.compile(
    r"\bper[\s-](?:\w+\s){0,3}(?:share|unit|ADS)\b|\bEPS\b|\ba share\b(?! of)|/\s?share\b|\bapiece\b"
    r"|\b(?:share|stock|exercise|closing) price\b|\bpar value\b",
    re.IGNORECASE,
)
_LISTED = re.compile(r"[\s*,]*(?:(?:and|to)\s+)?|\sor\s")
# "In millions unless otherwise stated" and "All amounts are in millions" reach further than a table's caption does.
_THROUGHOUT = re.compile(
    r"\b(?:except|unless)\b.{0,60}\b(?:otherwise|noted|indicated|stated)\b|\bthroughout\b"
    r"|\ball\s(?:\w+\s){0,2}(?:amounts|figures|dollars)\b|\bin this (?:\w+ )?(?:report|document|filing)\b",
    re.IGNORECASE,
)
_OF_A_PART = re.compile(r"\b(?:tables?|tabular|charts?|below|above|following|this (?:note|section))\b", re.IGNORECASE)
_SHARES = re.compile(r"\bshares\b", re.IGNORECASE)
_EXCEPT = re.compile(r"\bexcept\b", re.IGNORECASE)
_EXCEPTED = re.compile(r"\bexcept\b[^()\d]*\Z", re.IGNORECASE)
_HEADCOUNT = re.compile(r"\b(?:number of|employees|headcount|stores)\b", re.IGNORECASE)
_PERCENTAGES = re.compile(r"%|\b(?:percent\w*|margins?|rates?|growth|change|yield|return)\b", re.IGNORECASE)
_SYNONYMS = {"sale": "revenu", "earn": "incom", "profit": "incom"}
_ASIDE = re.compile(r"\([^()]*\)")
# In prose, digits around a hyphen are more often a name or a date.
_RANGE_CELL = re.compile(r"\A(\d{1,3})-(\d{1,3})\Z")
# A year that ends early in 2023 is often called fiscal 2022.
_EARLY_END = re.compile(rf"\b(?:{'|'.join(name[:3] for name in MONTHS[:3])})", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Row:
    """A table's row, or a sentence."""

    table: object | None = None
    label: str = ""
    terms: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Fact:
    kind: Kind
    value: float
    """With its sign, and in the unit of its table."""
    face: float
    """As printed, without either."""
    row: Row
    column: int = 0
    years: frozenset[int] = frozenset()
    """Those that its column's heading names."""
    other_values: tuple[float, ...] = ()
    """What it may be instead, where the unit has exceptions."""
    may_be_percent: bool = False
    under: frozenset[str] = frozenset()
    """The terms of its column's heading, and of the label of its group of rows."""
    head: frozenset[str] = frozenset()
    """The terms of its column's heading alone."""


def label_terms(text: str) -> frozenset[str]:
    """Return the words by which a sentence can name a row. "Sales" names "Total revenues"."""
    return frozenset(_SYNONYMS.get(term, term) for term in terms(text) if term.isalpha() and term != "total")


def standing_units(text: str) -> list[int]:
    """Return the power of ten of each unit that `text` states for its whole document."""
    prose = (line for line in flowed(text) if not is_row(line) and UNIT.search(line))
    stated = (line[start:end] for line in prose for start, end in sentences(line))
    return [power for one in stated if _covers_document(one) for power in scales(one)[:1]]


def _covers_document(sentence: str) -> bool:
    return bool(_THROUGHOUT.search(sentence)) and not _OF_A_PART.search(sentence)


def facts(text: str, heading: str = "", standing: tuple[int, ...] = ()) -> list[Fact]:
    """Read `text`. A figure that an earlier check marked states nothing.

    For tables a unit holds until the next. For prose it ends with the table that it captions, and then the heading's
    holds, or those `standing` for the whole document, as powers of ten.
    """
    found: list[Fact] = []
    caption = heading
    powers = usual = tuple(scales(heading)[:1]) or standing
    for in_table, run in groupby(flowed(text), is_row):
        lines = list(run)
        if in_table:
            found += _table(lines, caption)
            powers = usual
            continue
        for sentence in (line[start:end] for line in lines for start, end in sentences(line)):
            if unit := _last_unit(sentence):
                caption, powers = unit, tuple(scales(unit)[:1])
                usual = powers if _covers_document(sentence) else usual
            row, stated = Row(), _unmarked(sentence)
            # Under "dollars in millions", prose too may write $1,234 for that many millions.
            scalable = _before_per_share(sentence, stated)
            for column, it in enumerate(stated):
                takes_unit = it.kind == "money" and not it.scale and it in scalable
                others = tuple(it.face * 10.0**power for power in powers if takes_unit)
                found.append(Fact(it.kind, it.value, it.value, row, column, other_values=others))
    return found


def _before_per_share(sentence: str, stated: list[Amount]) -> list[Amount]:
    """Return the amounts before a sentence turns to those per share: the first of "$90, or $2 a share"."""
    said = (it.start() for it in _PER_SHARE.finditer(sentence) if not _EXCEPTED.search(sentence, 0, it.start()))
    if (end := next(said, None)) is None:
        return stated
    before = [it for it in stated if it.end <= end]
    while before and _LISTED.fullmatch(sentence, before[-1].end, end):
        end = before.pop().start
    return before


def _last_unit(text: str) -> str:
    """Return the last statement of a unit, with its exceptions."""
    units = list(UNIT.finditer(text))
    opened = text.rfind("(", 0, units[-1].start() + 1) if units else 0
    return text[max(0, opened) :] if units else ""


def _unmarked(text: str) -> list[Amount]:
    return [it for it in amounts(text) if not text.startswith(UNVERIFIED_MARK, it.end)]


def _table(lines: list[str], caption: str) -> Iterator[Fact]:
    table, group = object(), ""
    heads: dict[int, str] = {}
    in_heads = False
    for n, line in enumerate(lines):
        if is_rule(line) or not (cells := cells_of(line)):
            continue
        label, read = cells[0], [_unmarked(_RANGE_CELL.sub(r"\1–\2", cell)) for cell in cells]
        above_rule = n + 1 < len(lines) and is_rule(lines[n + 1])
        is_heads = above_rule or (not any(read[1:]) and any(YEAR.search(cell) for cell in cells[1:]))
        if is_heads:
            heads = {k: f"{heads.get(k, '') if in_heads else ''} {cell}" for k, cell in enumerate(cells)}
        elif not any(read[1:]):
            group = label
        in_heads = is_heads
        if is_heads or not any(read[1:]):
            caption = _last_unit(label) or (is_heads and len(set(scales(line))) == 1 and _last_unit(line)) or caption
        row = Row(table, label, label_terms(_ASIDE.sub(" ", label)))
        for column, found in enumerate(read):
            head = heads.get(column, "")
            years = {int(year) for year in YEAR.findall(head)}
            years |= {year - 1 for year in years if _EARLY_END.search(head)}
            under, named = label_terms(f"{group} {head}"), label_terms(UNIT.sub(" ", _ASIDE.sub(" ", head)))
            for it in found:
                if not column or len(cells[column].split()) > 4:  # Words in a cell are read as prose.
                    yield Fact(it.kind, it.value, it.value, Row(), column)
                    continue
                kind = "percent" if cells[column + 1 : column + 2] in (["%"], [")%"], ["%)"]) else it.kind
                own = kind == "percent" or it.scale
                first, *rest = [it.scale] if own else _powers(it, f"{label} {cells[column]}", group, head, caption)
                value = (-it.face if it.negative else it.face) * 10.0**first
                others = tuple(it.face * 10.0**power for power in rest)
                percent = kind != "money" and bool(_PERCENTAGES.search(f"{label} {group} {head} {heads.get(0, '')}"))
                yield Fact(kind, value, it.face, row, column, frozenset(years), others, percent, under, named)


def _powers(cell: Amount, label: str, group: str, head: str, caption: str) -> list[int]:
    """Return the powers of ten that a cell may stand for, the likeliest first."""
    if own := scales(label):
        return [0] if _PER_SHARE.search(head) else own[:1]
    stated = scales(head)[:1] or scales(caption) or [0]
    if _SHARES.search(label) or (_SHARES.search(f"{group} {head}") and cell.kind != "money"):
        return [*reversed(stated), 0] if _EXCEPT.search(caption) else stated
    if _PER_SHARE.search(f"{label} {head}") or (cell.places >= 2 and _PER_SHARE.search(group)):
        return [0]
    if cell.places >= 2 and _EXCEPT.search(caption):
        return [0, stated[0]]
    return [stated[0], 0] if _HEADCOUNT.search(label) else stated[:1]
