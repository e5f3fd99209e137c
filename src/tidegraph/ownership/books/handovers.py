"""A manager whose book passes to another filer: the later book is compared with the earlier ones combined."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import polars as pl

from tidegraph.ownership.books.amendments import Doubt
from tidegraph.ownership.books.firms import namesakes
from tidegraph.ownership.books.quarter import Book, QuarterBooks
from tidegraph.ownership.findings import BuildFinding
from tidegraph.ownership.parts import AMOUNTS, VALUES
from tidegraph.schema.periods import quarter_label

Evidence = Literal["table", "notice", "books"]
Held = dict[str, tuple[float, float]]
"""A book's shares and their value, by security."""

# The share of the earlier book that must reappear in the later, and of the later that must be so explained.
_WITH_A_NOTICE, _WITH_ODD_COUNTS, _WITH_A_LIKE_NAME, _WITH_ROUND_COUNTS = 0.5, 0.5, 0.7, 0.8
# Unrelated books seldom have one count alike to the share, unless it is a round lot.
_ODD_COUNTS, _ROUND_COUNTS, _OF_THE_POSITIONS, _ROUND_LOT = 3, 5, 0.1, 100
# A smaller book can be like a namesake's by chance.
_TELLING_BOOK = 3
# With no notice, a filer that had a book of its own is a candidate only if that grew so many times.
_GROWN = 1.8
_CONFIDENCE: dict[Evidence, float] = {"table": 1.0, "notice": 1.0, "books": 0.9}
_SHOWN_BY: dict[Evidence, str] = {"table": "a table states", "notice": "a notice says", "books": "the books show"}

STATED = {"predecessor": pl.String, "successor": pl.String, "period": pl.Date}


@dataclass(frozen=True)
class Handover:
    predecessor: str
    name: str
    successor: Book
    evidence: Evidence
    is_succession: bool
    """The two are one manager. If not, a larger manager took the book in, and their histories stay apart."""
    accessions: list[str]

    @property
    def confidence(self) -> float:
        return _CONFIDENCE[self.evidence]

    @property
    def note(self) -> str:
        return (
            f"It took over the book of {self.name}, as {_SHOWN_BY[self.evidence]}, so its trades are counted from what "
            "both held before."
        )

    @property
    def finding(self) -> BuildFinding:
        filing = self.successor.filings[0]
        return BuildFinding("book_handed_over", f"{filing.label}: {self.note}", filing.source)


def place_stated(stated: pl.DataFrame, reports: pl.DataFrame) -> tuple[pl.DataFrame, list[BuildFinding]]:
    """Return a user's rows as `STATED`, each with the quarter of its handover. One with no successor denies any."""
    rows = stated.select("predecessor", "successor", "period").unique().sort(pl.all(), nulls_last=True).rows()
    ciks = [cik for row in rows for cik in row[:2]]
    filed = reports.filter(
        "has_table", pl.col("total_amount") > 0, pl.col("holder").is_in([f"manager:{c}" for c in ciks])
    )
    quarters: dict[str, list[date]] = dict(filed.group_by("holder").agg("period").iter_rows())
    placed, findings = {}, []
    for old, new, period in rows:
        ours, theirs = (quarters.get(f"manager:{cik}", []) for cik in (old, new))
        last = max((day for day in ours if not period or day <= period), default=date.max)
        first = min((day for day in theirs if day > last and (not period or day >= period)), default=None)
        if old in placed:
            why = "another row already says what became of it"
        elif new and not ours:
            why = f"no book of {old} is loaded"
        elif new and period in ours:
            why = f"{old} still has a book for {quarter_label(period)}"
        elif new and not first:
            why = f"{new} has no book after the last of {old}"
        else:
            placed[old] = (f"manager:{old}", new and f"manager:{new}", first)
            continue
        findings.append(BuildFinding("successor_not_applied", f"The successor stated for {old} was not used: {why}."))
    return pl.DataFrame(list(placed.values()), schema=STATED, orient="row"), findings


def find_handovers(
    before: QuarterBooks, now: QuarterBooks, named: pl.DataFrame, stated: pl.DataFrame
) -> list[Handover]:
    """`named` lists the managers that each report names. What the user has `stated` of a filer overrules all else."""
    earlier, later = _managers(before), _managers(now)
    found = [
        Handover(old, earlier[old].name if old in earlier else old.partition(":")[2], later[new], "table", True, [])
        for old, new, _ in stated.filter(pl.col("period") == now.period).iter_rows()
        if new in later
    ]
    ended = {key: earlier[key] for key in earlier.keys() - later.keys() - set(stated["predecessor"])}
    notices = {now.notices[holder].report: holder for holder in ended if holder in now.notices}
    needed = {
        (notices[report], holder): _WITH_A_NOTICE
        for report, holder in named.select("report", "holder").iter_rows()
        if report in notices and holder in later
    }
    silent = [book for holder, book in ended.items() if holder not in now.notices]
    risen = [book for holder, book in later.items() if holder not in earlier or _has_grown(earlier[holder], book)]
    if silent and risen:
        needed |= _alike(before, now, silent, risen)
    if not needed:
        return found

    holders = {holder for pair in needed for holder in pair}
    was, is_now = (_held(q, [b[h] for h in holders if h in b]) for q, b in ((before, earlier), (now, later)))
    carried = {(old, new): _share(was[old], is_now[new], less=was[new]) for old, new in needed}
    best = {pair[0]: pair for pair in sorted(needed, key=lambda p: (carried[p], p)) if carried[pair] >= needed[pair]}
    for old, new in sorted(best.values()):
        came = [was[one] for one, to in best.values() if to == new]
        notice = now.notices.get(old)
        # A filer with no earlier book may hold much else, all of which would read as bought.
        if (notice and new in earlier) or _share(is_now[new], was[new], *came) >= needed[old, new]:
            is_most = 2 * _worth(was[old]) >= sum(map(_worth, [was[new], *came]))
            evidence: Evidence = "notice" if notice else "books"
            cited = [notice.report] if notice else []
            found.append(Handover(old, ended[old].name, later[new], evidence, is_most, cited))
    return found


def combine(before: QuarterBooks, handovers: Sequence[Handover]) -> QuarterBooks:
    """Return the earlier quarter as if each successor had already filed for those it took over from."""
    taken = defaultdict(list)
    for one in handovers:
        if one.predecessor in before.closing:
            taken[one.successor.holder].append(one)
    if not taken:
        return before
    numbers, merged = dict[int, int](), []
    for holder, own in taken.items():
        books = [before.closing[key] for key in (*(one.predecessor for one in own), holder) if key in before.closing]
        numbers |= {book.number: books[0].number for book in books}
        inferred = [Doubt("book_handed_over", one.note, one.confidence, books[0].filings[0]) for one in own]
        values = [book.value_usd for book in books if book.value_usd is not None]
        merged.append(
            replace(
                books[0],
                holder=holder,
                filings=[filing for book in books for filing in book.filings],
                doubts=[*(doubt for book in books for doubt in book.doubts), *inferred],
                units=[unit for book in books for unit in book.units],
                positions=sum(book.positions for book in books),
                value_usd=sum(values) if len(values) == len(books) else None,
                resolved=" ".join(book.fingerprint for book in books),
            )
        )
    theirs = pl.col("book").is_in(list(numbers))
    summed = (
        before.positions.filter(theirs)
        .group_by(pl.col("book").replace(numbers), "security")
        .agg(pl.col(AMOUNTS + VALUES).sum().round(6), pl.col("doubt").min())
        .collect()
    )
    positions = pl.concat([before.positions.filter(~theirs).select(summed.columns), summed.lazy()])
    return replace(before, books=[*(b for b in before.books if b.number not in numbers), *merged], positions=positions)


def _managers(quarter: QuarterBooks) -> dict[str, Book]:
    """A filer that leaves may file one last, empty book."""
    return {holder: book for holder, book in quarter.closing.items() if book.kind == "manager" and book.positions}


def _has_grown(earlier: Book, later: Book) -> bool:
    return (later.value_usd or 0) > _GROWN * (earlier.value_usd or 0)


def _alike(
    before: QuarterBooks, now: QuarterBooks, ended: list[Book], risen: list[Book]
) -> dict[tuple[str, str], float]:
    """Pair books that ended with books that rose, by name or by equal counts, with how much of them must agree."""
    gone, come = {book.holder for book in ended if book.positions >= _TELLING_BOOK}, {book.holder for book in risen}
    named = namesakes([*_managers(before).values(), *_managers(now).values()])
    needed = {pair: _WITH_A_LIKE_NAME for pair in named if pair[0] in gone and pair[1] in come}
    old, new = ({book.number: book for book in books} for books in (ended, risen))
    ours, theirs = (
        quarter.positions_of(books).filter(pl.col("shares") > 0).select("book", "security", "shares")
        for quarter, books in ((before, ended), (now, risen))
    )
    same = ours.join(theirs, on=["security", "shares"]).group_by("book", "book_right")
    counts = same.agg(pl.len(), odd=(pl.col("shares") % _ROUND_LOT != 0).sum()).filter(pl.col("len") >= _ODD_COUNTS)
    for number, next_number, equal, odd in counts.iter_rows():
        pair, enough = (old[number].holder, new[next_number].holder), _OF_THE_POSITIONS * old[number].positions
        if odd >= max(_ODD_COUNTS, enough):
            needed[pair] = _WITH_ODD_COUNTS
        elif equal >= max(_ROUND_COUNTS, enough):
            needed.setdefault(pair, _WITH_ROUND_COUNTS)
    return needed


def _held(quarter: QuarterBooks, books: Iterable[Book]) -> dict[str, Held]:
    numbered = {book.number: book for book in books}
    rows = quarter.positions_of(numbered.values()).filter(pl.col("shares") > 0).sort(pl.col("security").cast(pl.String))
    held: dict[str, Held] = defaultdict(dict)
    for number, security, shares, value in rows.select("book", "security", "shares", "share_value").iter_rows():
        held[numbered[number].holder][security] = (shares, value or 0)
    return held


def _worth(book: Held) -> float:
    return sum(value for _, value in book.values())


def _share(book: Held, *others: Held, less: Held | None = None) -> float:
    """Return the share of a book's value that the `others` hold too, beyond what is in `less`."""
    found = 0.0
    for key, (shares, value) in book.items():
        there = sum(other[key][0] for other in others if key in other) - (less or {}).get(key, (0, 0))[0]
        found += value * min(1, max(0, there / shares))
    return found / (_worth(book) or 1)
