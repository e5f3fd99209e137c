"""The figure check: a figure must be in what its sentence cites, or follow from a few figures there.

A table of 200 numbers has 20,000 pairs, and some pair gives almost any figure. So candidates are tried in groups, from
those that the sentence points to down to all that it cites, and a group counts only if a wrong figure, written as
exactly as this one, would be unlikely to match in it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice

from tidegraph.evidence.amounts import YEAR, Amount, amounts
from tidegraph.evidence.derivations import Result, along, among, of_pair, of_several, over_time
from tidegraph.evidence.facts import Fact, Row, label_terms
from tidegraph.text.tables import cells_of
from tidegraph.text.terms import terms, words
from tidegraph.text.units import scales

# How many matches a wrong figure may expect: among what its sentence points to, and among the rest.
_CHANCE_IF_POINTED_TO, _CHANCE_OTHERWISE = 0.5, 0.01
# Trailing zeros may stand for rounding, as "120 million" does for 116,191,550, but only this far.
_ROUND_NUMBER_SLACK = 0.05
# With one significant digit and no "about", some cited figure nearly always lies that near. So its zeros stand for
# little rounding, and "$2 billion" does not pass for 1.6.
_ONE_DIGIT_SLACK, _ONE_DIGIT_MOST = 0.005, 0.1
# Up to here, a model may have counted things itself.
_LARGEST_TALLY = 12
_MOST_OPERANDS, _MOST_RECALLED, _MOST_RESULTS = 8, 24, 20_000
# Of a row label's words, weighted by how rare they are in the table.
_NAMED, _HINTED = 0.6, 0.3
# A word that at most this many labels have points to them by itself.
_RARE = 2


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_ABOVE = re.compile(r"\b(?:over|above|more than|at least|exceed\w*|in excess of)[\s*]+\Z", re.IGNORECASE)
_BELOW = re.compile(r"\b(?:under|below|less than|nearly|almost)[\s*]+\Z", re.IGNORECASE)
_ABOUT = re.compile(r"(?:\b(?:about|around|roughly|approximately|some)|[~≈])[\s*]*\Z", re.IGNORECASE)
# Item 7, Note 12, Boeing 737, version 2.1: a number in a name.
_IN_NAME = re.compile(
    r"(?:\w[,:]?\s[A-Z]\w*|(?i:\b(?:item|note|section|pages?|pp?|no|version|table|rule))\.?|[#§])\s?\Z"
)
_OPERATOR = re.compile(r"[×*/÷]\s?\Z|\sx\s\Z")
_CONSTANTS = (100, 360, 365)
_CLAUSE_END = re.compile(r"[,;:(]|\s(?:and|while|but|whereas)\s")
_OTHER_TIME = _words("from|earlier|prior|previous(?:ly)?|before|compared|versus|vs|against|ago|later|next|last|after")
_SHARE_OF = re.compile(r"margin|(?:%|percent|percentage|share|proportion) of\b", re.IGNORECASE)
_BASE = re.compile(r"(?:%|percent|times|\bsame)(?: of)?(?: the)?[\s*]+\Z", re.IGNORECASE)
_SPANNING = _words("total\\w*|combined|cumulative|together|sum|average\\w*|mean|CAGR|compound\\w*|annual\\w*")
_LOSS, _PROFIT = _words("loss(?:es)?|lost|negative|minus|deficit"), _words("income|earnings|earned|profits?")
_NET_LOSS = _words(r"loss(?!\)?\s+on\b)")
_INITIALISM = re.compile(r"\b(?:[A-Z]+&[A-Z]+|[A-Z]{3,})\b")
_MARGIN = re.compile(r"(\w+)\smargin", re.IGNORECASE)
_GROSS, _COST = _words("gross"), _words("costs?")
# Words that a clause can have without turning to another subject.
_SAME_SUBJECT = frozenset(
    terms(
        "up down rose fell grew increase decrease decline drop gain rise fall change compared versus vs against year "
        "earlier prior previous last ago later fiscal FY quarter approximately roughly around nearly almost reached "
        "stood came total million billion"
    )
)


@dataclass(frozen=True)
class _Figure:
    """A figure as a model wrote it."""

    amount: Amount
    ranges: list[tuple[float, float]]
    """The values that round to it: as it stands, and in each unit that the answer states."""
    clause: str
    said_of: str
    """The part of its clause that does not lead up to the next figure, or its row's label and its column's title."""
    years: frozenset[int]
    """The years that it must be of, if the sentence leaves no doubt."""
    in_days: bool
    has_one_digit: bool

    def fits(self, value: float) -> bool:
        return any(low <= abs(value) <= high for low, high in self.ranges)

    def match(self, values: Iterable[float], chance: float, spare: int = 0) -> float | None:
        """Return a value that rounds to this figure, unless so many lie near it that the match may be luck.

        `chance` is how many matches a wrong figure may expect, from all but `spare` of the values near it.
        """
        low, high = self.ranges[0]
        # Values within a factor of two are taken to be spread evenly on a logarithmic scale.
        most = spare + chance * math.log(4) * (low + high) / 2 / (high - low)
        near: set[str] = set()
        found = None
        for value in map(abs, values):
            for low, high in self.ranges:
                if (low + high) / 4 <= value <= low + high:
                    near.add(f"{value:.10g}")
                    if len(near) > most:
                        return None
                    if found is None and low <= value <= high:
                        found = value
        return found


class FigureCheck:
    """Checks the sentences of one answer. A figure that passed can be an operand in any of them."""

    def __init__(self, answer: str) -> None:
        self._powers = list(dict.fromkeys([0, *scales(answer)]))
        self._stated: dict[Fact, None] = {}
        self._last_rows: list[Row] = []

    def failed(self, text: str, cited: Sequence[Fact], heads: str = "", *, restates: bool = False) -> list[Amount]:
        """Return the figures of a sentence, or of a row under `heads`, that `cited` does not support.

        One that `restates` may also repeat a figure that passed elsewhere.
        """
        pending = list(self._figures(text, heads))
        rows: dict[Row, list[Fact]] = {}
        for fact in cited:
            rows.setdefault(fact.row, []).append(fact)
        named = _named(text, rows, _NAMED)
        operands: dict[Fact, None] = {}
        for figure in list(pending):
            nearest = [] if "respectively" in text else _named(figure.clause, named, _NAMED)
            found = _found(figure, text, cited, nearest or named, rows) or _under_heading(figure, text, named, rows)
            if not found and restates:
                found = [fact for fact in self._stated if any(map(figure.fits, _readings(figure, fact)))]
            if found:
                pending.remove(figure)
                operands[found[0]] = None
        subject = list(dict.fromkeys([*named, *(fact.row for fact in operands if fact.row in rows)]))
        subject = subject or _named(text, rows, _HINTED) or [row for row in self._last_rows if row in rows]
        self._last_rows = subject
        # A result can be an operand of the next.
        while worked := next(self._worked_out(pending, f"{text} {heads}", list(operands), subject, rows), None):
            pending.remove(worked[0])
            operands[worked[1]] = None
        self._stated |= operands
        return [figure.amount for figure in pending]

    def _worked_out(
        self, pending: list[_Figure], text: str, operands: list[Fact], subject: list[Row], rows: dict[Row, list[Fact]]
    ) -> Iterator[tuple[_Figure, Fact]]:
        for figure in pending:
            # A cell that was refused, as of another year, must not come back with some small one added to it.
            refused = any(figure.fits(fact.value) for row in rows.values() for fact in row)
            units = _units(figure)
            for results, pointed_to in self._groups(figure, text, operands[-_MOST_OPERANDS:], subject, rows):
                if refused and not pointed_to:
                    continue
                values = (value for unit, value in islice(results, _MOST_RESULTS) if unit in units)
                chance = _CHANCE_IF_POINTED_TO if pointed_to else _CHANCE_OTHERWISE
                if (value := figure.match(values, chance, spare=pointed_to)) is not None:
                    yield figure, Fact(figure.amount.kind, value, value, Row())

    def _groups(
        self, figure: _Figure, text: str, operands: list[Fact], subject: list[Row], rows: dict[Row, list[Fact]]
    ) -> Iterator[tuple[Iterable[Result], bool]]:
        """Yield groups of results, each with whether the sentence points to their operands."""
        years = figure.years or frozenset(map(int, YEAR.findall(text)))
        yield among(operands), True
        yield among(_as_written(operands, text)), True
        tabled = [row for row in subject if row.table]
        if len({fact.row for fact in operands}) == len(operands) or len(tabled) > 1:
            yield chain.from_iterable(along(rows[row], years) for row in tabled), True
        if figure.has_one_digit and figure.amount.kind != "number":  # Longer formulas would give it by chance.
            return
        if _spans_time(text, tabled):
            yield chain.from_iterable(over_time(rows[row], years) for row in tabled), True
        columns = _columns((fact for row in tabled for fact in rows[row]), years)
        yield chain.from_iterable(among(column, changes=False) for column in columns), True
        if _SHARE_OF.search(text):
            yield _shares_of_whole(columns, rows), True
        if margins := label_terms(" ".join(_MARGIN.findall(text))):
            profits = [
                row for row in rows if row.terms & margins and (_PROFIT.search(row.label) or _LOSS.search(row.label))
            ]
            yield _shares_of_whole(_columns((fact for row in profits for fact in rows[row]), years), rows), True
        if _GROSS.search(text) and not any(_GROSS.search(row.label) for row in rows):
            yield _gross(rows, years), True
        yield of_several(operands), len(operands) <= 3 or "=" in text
        yield chain.from_iterable(of_several(column[:_MOST_OPERANDS]) for column in columns), False
        recalled = [fact for fact in self._stated if fact not in operands][-_MOST_RECALLED:]
        # A conclusion works on the figures just before it, whether or not it repeats them.
        for last in (2, 3):
            yield among([*operands, *recalled[-last:]]), not tabled or bool(operands)
        yield among([*operands, *recalled]), False
        yield of_several([*recalled, *operands][-_MOST_OPERANDS // 2 :]), False
        yield chain.from_iterable(along(row, years) for row in rows.values()), False
        everything = [fact for row in rows.values() for fact in row]
        yield chain.from_iterable(among(column) for column in _columns(everything, years)), False
        yield among(fact for fact in everything if not fact.row.table and fact.kind != "count"), False

    def _figures(self, text: str, heads: str) -> Iterator[_Figure]:
        found, titles = amounts(text), cells_of(heads) if heads else []
        for n, it in enumerate(found):
            before = text[found[n - 1].end if n else 0 : it.start]
            after = text[it.end : found[n + 1].start if n + 1 < len(found) else None]
            clause = f"{before} {_CLAUSE_END.split(after)[0]}"
            leads_on = n + 1 < len(found) and not _CLAUSE_END.search(after)
            said_of = (
                f"{_CLAUSE_END.split(before, 1)[-1] if n else before} {_CLAUSE_END.split(after)[0] * (not leads_on)}"
            )
            years = [] if _OTHER_TIME.search(text) else YEAR.findall(text)
            if titles:
                column = len(cells_of(text[: it.start] + "x")) - 1
                title = titles[column] if column < len(titles) else ""
                clause, years = text, YEAR.findall(title) or years
                said_of = f"{' '.join(cells_of(text)[:1])} {title}"
                if "%" in title and it.kind in ("count", "number"):
                    it = replace(it, kind="percent")
            if _is_checked(it, before[-40:]):
                powers = [0] if it.scale or it.kind == "percent" else self._powers
                ranges = [_range(it, before[-40:], it.scale + power) for power in powers]
                in_days, rough = "day" in f"{text}{heads}".lower(), _has_one_digit(it, before[-40:])
                yield _Figure(it, ranges, clause, said_of, frozenset(map(int, years)), in_days, rough)


def _spans_time(text: str, rows: Sequence[Row]) -> bool:
    """The "total" of "total revenues" only names a row."""
    labels = {word for row in rows for word in words(row.label)}
    return any(word.lower() not in labels for word in _SPANNING.findall(text))


def _is_checked(it: Amount, before: str) -> bool:
    if it.face in _CONSTANTS and (it.kind == "count" or _OPERATOR.search(before)):
        return False
    if it.kind == "count":
        return it.face > _LARGEST_TALLY and not it.spelled and not _IN_NAME.search(before)
    return not (it.kind == "number" and not it.scale and it.face < 100 and _IN_NAME.search(before) and it.places == 1)


def _has_one_digit(it: Amount, before: str) -> bool:
    """Tell whether an amount is given to one significant digit, with no word to say that it is rough."""
    hedged = any(hedge.search(before) for hedge in (_ABOUT, _ABOVE, _BELOW))
    return it.kind not in ("percent", "count") and not (hedged or it.places) and len(f"{it.face:.0f}".rstrip("0")) == 1


def _range(it: Amount, before: str, power: int) -> tuple[float, float]:
    digit = 10.0**-it.places
    whole = str(int(it.face))
    nonzero = digit if it.places or not it.face else 10.0 ** (len(whole) - len(whole.rstrip("0")))
    half = digit / 2
    if _has_one_digit(it, before):
        half = min(max(half, it.face * _ONE_DIGIT_SLACK), it.face * _ONE_DIGIT_MOST)
    elif it.kind not in ("percent", "count") or _ABOUT.search(before):
        half = max(half, min(nonzero / 2, it.face * _ROUND_NUMBER_SLACK))
    low = it.face - (max(half, min(nonzero, it.face / 5)) if _BELOW.search(before) else half)
    high = it.face + (max(half, min(nonzero, it.face / 2)) if _ABOVE.search(before) else half)
    # The margin is for the error of binary fractions.
    return max(0, low) * 10.0**power * (1 - 1e-14), high * 10.0**power * (1 + 1e-14)


def _units(figure: _Figure) -> tuple[str, ...]:
    kind = figure.amount.kind
    if kind == "percent":
        return ("percent",)
    # Dollars a share are a ratio.
    return ("amount", "ratio", "days") if figure.in_days else ("amount", "ratio")


def _readings(figure: _Figure, fact: Fact) -> tuple[float, ...]:
    """Return the values under which `fact` could be what the figure repeats."""
    kind, in_table = figure.amount.kind, fact.row.table is not None
    if kind == "percent":
        return (fact.value,) if fact.kind == "percent" else (fact.face,) * fact.may_be_percent
    values = (fact.value, *fact.other_values)
    if kind in ("count", "number"):
        return values * (fact.kind != "percent") + (fact.face,) * (not figure.amount.scale)
    return values if fact.kind in (kind, "number") or (in_table and fact.kind == "count") else ()


def _found(
    figure: _Figure, text: str, cited: Sequence[Fact], named: list[Row], rows: dict[Row, list[Fact]]
) -> list[Fact]:
    """Return the cited figures that this one repeats, those of the rows that its sentence names first."""
    matches = [fact for fact in cited if any(map(figure.fits, _readings(figure, fact)))]
    dated = {fact.row.table for fact in cited if fact.years & figure.years}
    matches = [
        fact
        for fact in matches
        if not (fact.years and fact.row.table in dated and not fact.years & figure.years)
        and not _wrong_sign(figure, text, fact)
        and not _misplaced(figure, text, fact, rows)
    ]
    if sure := [fact for fact in matches if fact.row in named] or [fact for fact in matches if not fact.row.table]:
        return sure
    if not matches or not named:
        return matches
    # The sentence is about other rows. Unless this clause turns to something else, the match may be luck.
    own = label_terms(figure.clause) - _SAME_SUBJECT
    uses = Counter(term for label in {row.terms for row in rows} for term in label)
    rare = {term for term in own if uses[term] <= _RARE}
    hinted = [*_named(figure.clause, rows, _HINTED), *(row for row in rows if row.terms & rare)]
    turns = own and not hinted and not any(own & row.terms for row in named)
    lucky = figure.match((value for fact in cited for value in _readings(figure, fact)), _CHANCE_OTHERWISE) is None
    return matches if turns or not lucky else [fact for fact in matches if fact.row in hinted]


def _under_heading(figure: _Figure, text: str, named: list[Row], rows: dict[Row, list[Fact]]) -> list[Fact]:
    """In a table of segments the sentence names the row, and the figure's own clause its column or group of rows."""
    own = label_terms(figure.clause) - _SAME_SUBJECT
    cells = [fact for row in named for fact in rows[row] if own & fact.under]
    return _found(figure, text, cells, named, rows)


def _misplaced(figure: _Figure, text: str, fact: Fact, rows: dict[Row, list[Fact]]) -> bool:
    """Tell whether the sentence gives a cell's figure to another row or column of its table."""
    if not fact.row.table:
        return False
    cells = [it for row in rows if row.table is fact.row.table for it in rows[row] if it.row is row]
    labels, heads = {it.row.terms for it in cells}, {it.head - _SAME_SUBJECT for it in cells}
    own = label_terms(text if "respectively" in text else figure.said_of)
    # "…, and $2,111 million at Ovens" goes on with what was said before it. A word that the table lacks may not.
    goes_on = own - _SAME_SUBJECT <= frozenset().union(*labels, *heads)
    before = text[: figure.amount.start]
    earlier = label_terms(before) if goes_on and not _BASE.search(before) else frozenset()
    column = [it for it in cells if it.column == fact.column]
    # Under a heading "Kilns", "net sales" may mean that segment's part of them.
    rivals = {it.row.terms for it in column} - _totals_of(fact, column)
    if _names_another(fact.row.terms, rivals, own - fact.head, earlier - fact.head, fact.under - fact.head):
        return True
    rivals = {it.head - _SAME_SUBJECT for it in cells if it.row is fact.row}
    return _names_another(fact.head - _SAME_SUBJECT, rivals, own - fact.row.terms, earlier - fact.row.terms)


def _totals_of(fact: Fact, column: list[Fact]) -> set[frozenset[str]]:
    """Return the labels of the cells that add up a run of those right above them, with `fact` in it."""
    if fact not in column:
        return set()
    at, sums = column.index(fact), [0.0, *accumulate(abs(it.value) for it in column)]
    return {
        total.row.terms
        for end, total in enumerate(column)
        if end > at and any(math.isclose(sums[end] - sums[start], total.value) for start in range(min(at + 1, end - 1)))
    }


def _names_another(
    label: frozenset[str],
    rivals: set[frozenset[str]],
    own: frozenset[str],
    earlier: frozenset[str],
    group: frozenset[str] = frozenset(),
) -> bool:
    """Tell whether a figure's own words, or else the earlier ones, give a rival label and no hint of this one."""
    for said in (own, earlier):
        least = 1 if label & said else _NAMED
        named = [it for it in rivals if len(it & said) >= least * len(it) and (it - label) & said]
        if not label or label <= said or (label | group).difference(*named) & said:
            return False
        if named:
            return True
    return False


def _wrong_sign(figure: _Figure, text: str, fact: Fact) -> bool:
    """Tell whether a loss is given as a profit, or the reverse. Costs are printed with either sign."""
    label = fact.row.label
    if figure.amount.negative or not _NET_LOSS.search(label):
        return False
    loss, profit = bool(_LOSS.search(text)), bool(_PROFIT.search(text))
    if fact.value < 0:
        return profit and not loss
    # Under "Net loss" or "Loss (income)" a loss is the positive one.
    return loss and not profit and bool(_PROFIT.search(label)) and not _LOSS.search(re.sub(r"\(.*?\)", "", label))


def _named(text: str, rows: Iterable[Row], least: float) -> list[Row]:
    """Return the rows whose label `text` gives, unless the same words give another's better."""
    said, labelled = label_terms(text), [row for row in rows if row.terms]
    uses = Counter(term for label in {row.terms for row in labelled} for term in label)
    shares = {
        row: sum(1 / uses[term] for term in row.terms & said) / sum(1 / uses[term] for term in row.terms)
        for row in labelled
    }
    found = [row for row in labelled if shares[row] >= least]
    short = [it.replace("&", "").lower() for it in _INITIALISM.findall(text)]
    return [row for row in labelled if any(it in _initials(row.label) for it in short)] + [
        row
        for row in found
        if not any(row.terms & said <= it.terms & said and shares[it] > shares[row] for it in found)
    ]


def _initials(label: str) -> str:
    return "".join(word[0] for word in words(label) if word not in ("and", "of"))


def _columns(facts: Iterable[Fact], years: frozenset[int]) -> list[list[Fact]]:
    """Group cells by column, and across tables by year. If some are of the years named, keep only those."""
    columns: dict[object, list[Fact]] = {}
    for fact in facts:
        if fact.row.table:
            columns.setdefault(fact.years or (fact.row.table, fact.column), []).append(fact)
    return [it for it in columns.values() if it[0].years & years] or list(columns.values())


def _shares_of_whole(columns: list[list[Fact]], rows: dict[Row, list[Fact]]) -> Iterator[Result]:
    """Yield each cell as a share of its column's largest figure and of its first, which is where revenue stands."""
    for fact in chain.from_iterable(columns):
        cells = (it for row in rows.values() for it in row if it.row.table is fact.row.table)
        column = [it for it in cells if it.column == fact.column and it.kind != "percent"]
        for whole in (*column[:1], *sorted(column, key=lambda it: it.value)[-1:]):
            yield from (it for it in of_pair(fact, whole, changes=False) if it[0] == "percent")


def _gross(rows: dict[Row, list[Fact]], years: frozenset[int]) -> Iterator[Result]:
    """Yield gross profit and margin, for which many statements have no line: revenue less a cost."""
    for column in _columns(chain.from_iterable(rows.values()), years):
        if (revenue := max(it.value for it in column)) > 0:
            for profit in (revenue - abs(it.value) for it in column if _COST.search(it.row.label)):
                yield from (("amount", profit), ("percent", 100 * profit / revenue))


def _as_written(operands: list[Fact], text: str) -> Iterator[Fact]:
    """Yield the operands as the sentence rounds them, since a model may work with those."""
    written = [(it.value, *_range(it, "", it.scale)) for it in amounts(text)]
    for fact in operands:
        value = next((value for value, low, high in written if low <= abs(fact.value) <= high), fact.value)
        yield replace(fact, value=math.copysign(value, fact.value))
