"""What can be worked out from a few figures."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Literal

from tidegraph.evidence.facts import Fact

Result = tuple[Literal["amount", "percent", "ratio", "days"], float]
_DAYS = 365


def of_pair(a: Fact, b: Fact, *, sums: bool = True, shares: bool = True, changes: bool = True) -> Iterator[Result]:
    """Yield the difference, and as asked the sum, the ratio, and the growth from `b` to `a`."""
    x, y = a.value, b.value
    if (a.kind == "percent") != (b.kind == "percent"):
        return
    unit: Literal["amount", "percent"] = "percent" if a.kind == "percent" else "amount"
    yield unit, x - y
    if sums:
        yield unit, x + y
    if a.may_be_percent and b.may_be_percent:
        yield "percent", a.face - b.face
    if y and unit == "amount":
        if changes:
            yield "percent", 100 * (x - y) / y
        if shares:
            yield from (("percent", 100 * x / y), ("ratio", x / y))


def along(row: Sequence[Fact], years: frozenset[int]) -> Iterator[Result]:
    """Yield the changes in one row: between the years named, or else from a column to the next and from end to end."""
    for cells in ([it for it in row if (it.kind == "percent") == percent] for percent in (False, True)):
        named = [it for it in cells if it.years & years]
        for (m, a), (n, b) in permutations(enumerate(cells), 2):
            if _is_older(a, b):
                continue
            if len(years) > 1 and len(named) > 1:
                wanted = (a in named and b in named) or (a in named and abs(m - n) == 1)
            else:
                wanted = (abs(m - n) in (1, len(cells) - 1) or len(named) > 1) and (
                    not named or a in named or b in named
                )
            if wanted:
                yield from of_pair(a, b, sums=False, shares=False)
                if b.value and a.kind != "percent":
                    yield "ratio", a.value / b.value


def over_time(row: Sequence[Fact], years: frozenset[int]) -> Iterator[Result]:
    """Yield a row's total, its mean and its compound growth a year, over all its columns or the years named."""
    cells = [it for it in row if it.kind == "percent"] if all(it.kind == "percent" for it in row) else None
    cells = cells or [it for it in row if it.kind != "percent"]
    within = [it for it in cells if years and any(min(years) <= year <= max(years) for year in it.years)]
    for run in (cells, within, cells[:2]):
        yield from _summed(run)
        dated = sorted((it for it in run if it.years), key=lambda it: max(it.years))
        if dated and (span := max(dated[-1].years) - max(dated[0].years)) and dated[0].value * dated[-1].value > 0:
            yield "percent", 100 * ((dated[-1].value / dated[0].value) ** (1 / span) - 1)


def among(facts: Iterable[Fact], *, changes: bool = True) -> Iterator[Result]:
    for a, b in permutations(facts, 2):
        if not (a.row.table and a.row is b.row):
            yield from of_pair(a, b, changes=changes and not (a.row.table and b.row.table and a.years == b.years))
        elif not _is_older(a, b):
            yield from of_pair(a, b, shares=not a.years or a.years == b.years)
            if b.value and a.kind != "percent":
                yield "ratio", a.value / b.value


def _is_older(a: Fact, b: Fact) -> bool:
    return bool(a.years and b.years) and max(a.years) < max(b.years)


def of_several(facts: Sequence[Fact]) -> Iterator[Result]:
    """Yield the longer formulas of finance: totals, means, products, margins, turnovers and days outstanding."""
    sums, rates = [it for it in facts if it.kind != "percent"], [it for it in facts if it.kind == "percent"]
    for group in (sums, rates):
        for size in {2, 3, len(group) - 1, len(group)} - {-1}:
            for chosen in combinations(group, size):
                yield from _summed(chosen)
    values = [abs(it.value) for it in sums if it.value]
    yield from (("amount", value * rate.value / 100) for value in values for rate in rates)
    for x, y in permutations(values, 2):
        yield from (("amount", x * y), ("days", _DAYS * x / y))
    for a, b in permutations(sums, 2):
        if a.value and not (a.row.table and a.row is b.row):
            yield "percent", 100 * (abs(a.value) - abs(b.value)) / a.value
    for x, y, z in permutations(values, 3):
        yield from (("amount", x + y - z), ("amount", x - y - z), ("days", _DAYS * (x + y) / 2 / z))
        for ratio in ((x + y) / z, (x - y) / z, 2 * x / (y + z)):
            yield from (("ratio", ratio), ("percent", 100 * ratio))


def _summed(facts: Sequence[Fact]) -> Iterator[Result]:
    if len(facts) > 1:
        total = sum(it.value for it in facts)
        unit: Literal["amount", "percent"] = "percent" if facts[0].kind == "percent" else "amount"
        yield from ((unit, total), (unit, total / len(facts)))
