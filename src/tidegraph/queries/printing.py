"""A result as its command prints it: the blocks that a kind yields, and the columns that kinds share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import (
    CorporateAction,
    Data,
    Owner,
    Quarter,
    Security,
    Stake,
    Total,
    Trade,
    Trader,
    class_names,
)
from tidegraph.wording import UNKNOWN, counted, dollars, number, percent

Columns = dict[str, Callable[[Any], object]]
"""By its name, what gives a column's cell for a row. A name that starts with `>` is of a column of numbers."""
usd = partial(dollars, short=True)
FUNDS = "not in the totals, since their managers also report"
HOLDER: Columns = {"Holder": lambda row: row.name}
SECURITY: Columns = {"Security": lambda row: row.display_name, "Ticker": lambda row: row.ticker or row.cusip}
TRADE: Columns = {
    ">Shares": lambda row: number(row.shares),
    ">Value": lambda row: usd(row.value_usd),
    ">Change": lambda row: "new" if row.shares_before == 0 else "all" if row.shares_after == 0 else _percent(row),
    ">Now holds": lambda row: number(row.shares_after),
}
STAKE: Columns = {
    ">Shares": lambda row: number(row.shares),
    ">Value": lambda row: usd(row.value_usd),
    ">Of book": lambda row: percent(row.weight),
    ">Change": lambda row: change_cell(row),
    ">Puts": lambda row: (row.put_shares and number(row.put_shares)) or None,
    ">Calls": lambda row: (row.call_shares and number(row.call_shares)) or None,
    ">Principal": lambda row: (row.principal and usd(row.principal)) or None,
}
SIDES: Columns = {">Bought": lambda row: usd(row.bought_usd), ">Sold": lambda row: usd(row.sold_usd)}
COUNTS: Columns = {
    ">Holders": lambda row: number(row.holders),
    ">Buyers": lambda row: number(row.buyers),
    ">Sellers": lambda row: number(row.sellers),
}
NET: Columns = {">Net": lambda row: usd(row.net_usd, signed=True)}


class Heading(NamedTuple):
    text: str


class Line(NamedTuple):
    text: str


class Remark(NamedTuple):
    """It is about the result and no part of it, so it goes to stderr."""

    text: str


class Table(NamedTuple):
    """Columns with nothing in them are not printed, nor is a table with no rows."""

    title: str | None
    columns: Columns
    rows: Sequence[Any]


Block = Heading | Line | Remark | Table


def heading(text: str, data: Data) -> Heading:
    quarters = " to ".join(quarter_label(day) for day in (data.period_start, data.period) if day)
    return Heading(f"{text}, {quarters}" if quarters else text)


def change_cell(row: Stake | Quarter) -> str:
    return row.set_apart.replace("_", " ") if row.set_apart and row.change is None else number(row.change, signed=True)


def _percent(trade: Trade) -> str:
    return UNKNOWN if trade.percent is None else percent(trade.percent / 100)


def total_in_words(total: Total, noun: str) -> str:
    shares = (
        []
        if total.shares is None
        else [f"{number(total.shares)} shares{f' of {total.shares_of}' * bool(total.shares_of)}"]
    )
    return ", ".join([counted(total.count, noun), *shares, usd(total.value_usd)])


def with_classes(securities: Sequence[Security], rows: Sequence[Trader | Owner]) -> Columns:
    names = class_names(securities, rows)
    return HOLDER | {"Class": lambda row: ", ".join(names[key] for key in row.cusips) if len(names) > 1 else None}


def actions_table(actions: Sequence[CorporateAction]) -> Table:
    return Table(None, {"Corporate actions, which are no trades": lambda row: row.description}, actions)
