"""Names, figures and sentences as a report writes them."""

from collections.abc import Sequence
from uuid import UUID

from tidegraph.communities.reports.phrasing import company_name, plain_name, stock_name
from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.schema.query_data import Amount, Cited, Holder, Security
from tidegraph.schema.season import Filer, SeasonData, Seller, Sides, Stock
from tidegraph.wording import counted, dollars, listed, long_date, number

_CITED, _TICKERS = 3, 3


def who(holder: Holder) -> str:
    return plain_name(holder.name)


def stock(security: Security) -> str:
    if isinstance(security, Stock) and (classes := security.classes):
        tickers = sorted(one.ticker for one in classes if one.ticker)
        which = ", ".join(tickers) if len(tickers) == len(classes) <= _TICKERS else f"{len(classes)} classes"
        return f"{company_name(security.display_name, security.ticker)} ({which})"
    return stock_name(security.display_name, security.ticker)


def usd(value: Amount | None, *, signed: bool = False) -> str:
    return dollars(value, short=True, signed=signed)


def worth(value: Amount | None) -> str:
    return "an unknown amount" if value is None else usd(value)


def shares(count: Amount | None) -> str:
    """A split leaves fractions, which nobody traded."""
    return number(count and round(count))


def unpriced(sides: Sides) -> str:
    """Return `2 purchases and 1 sale with no known price`, or nothing."""
    counts = {"purchase": sides.unpriced_purchases, "sale": sides.unpriced_sales}
    said = [counted(count, noun) for noun, count in counts.items() if count]
    return f"{listed(said)} with no known price" if said else ""


def span_of(filer: Filer) -> str:
    assert filer.span
    return f"from {long_date(filer.span[0])} to {long_date(filer.span[1])}"


def fall_of(seller: Seller) -> str:
    """A book that has lost most of its value may have been wound up or moved, which says more than any one sale."""
    now, before = seller.book_usd, seller.book_before_usd
    return f"fell from {usd(before)} to {usd(now)}" if now is not None and before and now < before / 2 else ""


def holders(data: SeasonData, count: int) -> str:
    listed = (*data.holders, *data.filers.filed)
    return counted(count, "manager" if all(one.kind == "manager" for one in listed) else "holder")


def only_compared(data: SeasonData) -> Filer | None:
    """Return the holder whose trades are the only ones known, if it is among those listed."""
    compared = (one for one in data.filers.filed if not one.reason)
    return next(compared, None) if data.coverage.managers_compared == 1 else None


def sentence(text: str, *rows: Cited | Filer | UUID | None) -> Statement:
    """Return the sentence, citing the largest edge of each row, or a filer's filing."""
    keys = (row.edge_id if isinstance(row, Cited) else row.filing_id if isinstance(row, Filer) else row for row in rows)
    return Statement(text=f"{text.removesuffix('.')}.", cites=[str(key) for key in dict.fromkeys(keys) if key])


def prose(*statements: Statement | None) -> list[Paragraph]:
    kept = [one for one in statements if one]
    return [Paragraph(statements=kept)] if kept else []


def bullets(statements: Sequence[Statement]) -> list[Paragraph]:
    return [Paragraph(statements=list(statements), bullets=True)] if statements else []


def table(caption: str, columns: Sequence[str], rows: Sequence[tuple[Cited, Sequence[str]]]) -> list[Paragraph]:
    statements = [
        Statement(text=", ".join(cells), cells=list(cells), caption=caption, cites=[*map(str, row.edge_ids[:_CITED])])
        for row, cells in rows
    ]
    return [Paragraph(statements=statements, columns=list(columns), bullets=True)] if rows else []
