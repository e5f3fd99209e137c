"""Which of a holder's filings for one date make up its book."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from tidegraph.ownership.filings import ORIGINS, Filing

# A restatement with fewer than this share of the positions before it probably holds only the corrected rows.
_PARTIAL = 0.5
_REPEATED = 0.9
_COVER_TOLERANCE = 0.001

SharesOf = Callable[[Filing], Mapping[str, float]]


@dataclass(frozen=True, slots=True)
class Doubt:
    """An inference about a book, and the factor by which it lowers the confidence."""

    code: str
    note: str
    factor: float
    filing: Filing
    bars_trades: str | None = None
    """Why the book can't be compared with another, if it can't."""


@dataclass
class InForce:
    filings: list[Filing] = field(default_factory=list)
    notice: Filing | None = None
    doubts: list[Doubt] = field(default_factory=list)


def apply_amendments(filings: Sequence[Filing], shares_of: SharesOf) -> InForce:
    """Return one holder's book for one date: a restatement replaces it, and new holdings add to it."""
    book = InForce()
    usable, outranked = _best_ranked([filing for filing in filings if filing.has_table or filing.is_notice])
    for filing in sorted(usable, key=_filing_order):
        if filing.is_notice:
            if not book.filings or filing.amendment == "restatement":
                book = InForce(notice=filing)
        elif filing.amendment is None:
            note = "Two reports for this date differ and neither is an amendment; the later or fuller one is used."
            differs = book.filings and shares_of(book.filings[0]) != shares_of(filing)
            book = InForce([filing], doubts=[Doubt("conflicting_reports", note, 0.9, filing)] if differs else [])
        else:
            book = _amend(book, filing, shares_of)
    for filing in outranked:
        if book.filings and shares_of(filing) != shares_of(book.filings[0]):
            note = "Another source gives other holdings for this date; the better-ranked source is used."
            book.doubts.append(Doubt("conflicting_reports", note, 1.0, filing))
    book.doubts += [doubt for filing in book.filings if (doubt := _check_cover(filing))]
    return book


def _best_ranked(filings: list[Filing]) -> tuple[list[Filing], list[Filing]]:
    """A numbered filing outranks an original with no number, which outranks a user's table, then a sponsor's file."""

    def rank(filing: Filing) -> int:
        if filing.origin in ("table", "sponsor"):
            return ORIGINS.index(filing.origin)
        return 0 if filing.accession else 1

    originals = [filing for filing in filings if filing.has_table and filing.amendment is None]
    best = min(map(rank, originals), default=0)
    outranked = [filing for filing in originals if rank(filing) > best]
    return [filing for filing in filings if filing not in outranked], outranked


def _filing_order(filing: Filing) -> tuple[object, ...]:
    amended = filing.amendment is not None
    filed = filing.filed or (date.max if amended else date.min)
    return filed, amended, filing.amendment_no or 0, filing.accession or "", filing.table_entries or 0, filing.report


def _amend(book: InForce, amendment: Filing, shares_of: SharesOf) -> InForce:
    held = {security: shares for filing in book.filings for security, shares in shares_of(filing).items()}
    stated = shares_of(amendment)
    doubts = []
    replaces = amendment.amendment == "restatement"
    if amendment.amendment == "unspecified":
        replaces = not held or 2 * len(stated.keys() & held.keys()) > len(stated)
        taken = "a restatement" if replaces else "new holdings"
        note = f"The amendment does not say of which kind it is; by its rows it was taken as {taken}."
        doubts.append(Doubt("amendment_kind_inferred", note, 0.8, amendment))
    elif not replaces and held and len(stated.items() & held.items()) >= _REPEATED * len(held):
        replaces = True
        note = "The amendment says that it adds holdings, but repeats the book; it was taken as a restatement."
        doubts.append(Doubt("amendment_kind_inferred", note, 0.8, amendment))

    if replaces:
        if len(stated) < _PARTIAL * len(held):
            note = (
                f"The restatement has {len(stated):,} of the {len(held):,} positions filed before it. It replaces the "
                "book, as a restatement must, but may hold only the corrected rows."
            )
            doubts.append(Doubt("partial_restatement", note, 0.5, amendment))
        return InForce([amendment], doubts=doubts)
    if not book.filings:
        note = "The amendment adds holdings to a report that is not loaded, so the book is incomplete."
        doubts.append(Doubt("original_missing", note, 0.5, amendment, "only an amendment to the book is loaded"))
    return InForce([*book.filings, amendment], doubts=book.doubts + doubts)


def _check_cover(filing: Filing) -> Doubt | None:
    stated, summed = filing.cover_value, filing.table_value
    if stated and summed is not None:
        # Covers are often in the other unit, and each row may have been rounded.
        slack = (filing.table_entries or 0) + _COVER_TOLERANCE * abs(summed)
        if all(abs(stated * unit - summed) > slack for unit in (1, 1000, 0.001)):
            note = f"The cover gives a total of {stated:,.0f}, but the rows add up to {summed:,.0f}; the rows are used."
            return Doubt("cover_mismatch", note, 0.8, filing)
    elif filing.cover_entries and filing.table_entries and filing.cover_entries != filing.table_entries:
        note = f"The cover counts {filing.cover_entries:,} rows, but the table has {filing.table_entries:,}."
        return Doubt("cover_mismatch", note, 0.9, filing)
    return None
