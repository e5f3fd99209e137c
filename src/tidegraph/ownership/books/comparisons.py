"""Which books can be compared with the quarter before. The others have no trades: unknown is not zero."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from tidegraph.ownership.books.filings import HoldingsFiling
from tidegraph.ownership.books.handovers import Handover
from tidegraph.ownership.books.quarter import Book, QuarterBooks
from tidegraph.ownership.company_names import words
from tidegraph.ownership.findings import BuildFinding
from tidegraph.schema.periods import quarter_label


@dataclass(frozen=True)
class Comparisons:
    pairs: list[tuple[Book, Book]]
    """The earlier and the later book."""
    reasons: dict[str, str]
    """By holder: why its closing book is in no pair."""
    findings: list[BuildFinding]


def compare_books(
    before: QuarterBooks, now: QuarterBooks, named: pl.DataFrame, combined: Sequence[Handover] = ()
) -> Comparisons:
    """Pair the closing books. `named` lists the managers that report for the filer of each notice.

    The books of the `combined` handovers are one in `before`. Any other handover leaves the trades unknown.
    """
    handovers = _handovers(before, now, named)
    successors = {one.predecessor: one.successor for one in combined}
    pairs, reasons = [], {}
    for holder, book in now.closing.items():
        earlier = before.closing.get(holder)
        if holder in successors:
            reasons[holder] = f"it handed its book over to {successors[holder].name}"
        elif earlier is None:
            what = "filed a notice" if holder in before.notices else "has no book"
            reasons[holder] = f"it {what} for {quarter_label(before.period)}"
        elif holder in handovers:
            reasons[holder] = handovers[holder][0]
        elif barred := [doubt.bars_trades for doubt in earlier.doubts + book.doubts if doubt.bars_trades]:
            reasons[holder] = f"in one of the two quarters {barred[0]}"
        else:
            pairs.append((earlier, book))
    findings = [
        BuildFinding(
            "book_handed_over",
            f"{now.closing[holder].filings[0].label}: {reason}, so the trades of both are unknown.",
            notice.source,
        )
        for holder, (reason, notice) in handovers.items()
        if holder in now.closing
    ]
    return Comparisons(pairs, reasons, [one.finding for one in combined] + findings)


def name_reporters(other_managers: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    """Return the `role`, `number`, `name` and `holder` of the managers that each `report` names.

    They are known by CIK, file number or name. An included manager that is none of the filers goes by its name.
    """
    notices = pl.col("report").is_in(reports.filter(pl.col("report_type") == "notice")["report"].implode())
    named = other_managers.filter(~notices | (pl.col("role") == "reports_for_filer"))
    named = named.join(reports, on="report", how="semi")
    named = named.select("report", "role", "number", "cik", "file_number", "name").unique()
    managers = reports.filter(pl.col("holder").str.starts_with("manager:"))
    by_number = dict(managers.select("file_number", "holder").drop_nulls().unique().sort("holder").iter_rows())
    by_name = defaultdict(set)
    if named["cik"].has_nulls():
        for name, holder in managers.select("holder_name", "holder").drop_nulls().unique().iter_rows():
            by_name[words(name)].add(holder)
    rows = []
    for report, role, place, cik, number, name in named.iter_rows():
        namesakes = by_name[words(name or "")]
        holder = f"manager:{cik}" if cik else by_number.get(number) or (min(namesakes) if len(namesakes) == 1 else None)
        if not holder and name and role == "included":
            holder = f"manager:{name.upper()[:200]}"
        rows.append((report, role, place, name or cik or number, holder))
    schema = {"report": pl.String, "role": pl.String, "number": pl.Int64, "name": pl.String, "holder": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row").unique().sort(pl.all())


def _handovers(before: QuarterBooks, now: QuarterBooks, named: pl.DataFrame) -> dict[str, tuple[str, HoldingsFiling]]:
    """Return the managers whose book took in another's, or gave one up, between the two quarters."""
    reporters = defaultdict(list)
    for report, holder in named.select("report", "holder").drop_nulls().iter_rows():
        reporters[report].append(holder)
    handovers: dict[str, tuple[str, HoldingsFiling]] = {}
    for quarter, other, verb in ((now, before, "began"), (before, now, "ceased")):
        for holder, notice in quarter.notices.items():
            if holder in other.closing and other.closing[holder].positions:
                reason = f"it {verb} to report the holdings of {notice.holder_name or holder}"
                handovers |= dict.fromkeys(reporters[notice.report], (reason, notice))
    return handovers
