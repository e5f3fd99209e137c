"""Positions, trades and periods in the words of an explanation."""

from collections.abc import Sequence
from typing import TypeVar

from tidegraph.queries.query import span_label
from tidegraph.schema.queries import Focus
from tidegraph.schema.query_data import (
    Choice,
    Data,
    Node,
    Security,
    Stake,
    Total,
    Trade,
)
from tidegraph.wording import counted, dollars, listed, number, percent

MANIFOLD = 1000
"""Percent. A larger rise is told by the shares that it started from."""
OPTIONS = ("puts", "calls", "options")
_Row = TypeVar("_Row", bound=Stake)


def when(data: Data) -> str:
    """Return `in 2024Q1` or `from 2024Q1 to 2024Q3`."""
    if data.period is None:
        return "at any date"
    return f"{'from' if data.period_start else 'in'} {span_label(data.period_start or data.period, data.period)}"


def named(node: Node | Choice | Security) -> str:
    return f"{node.name} ({node.ticker})" if node.ticker and node.ticker != node.name else node.name


def shares_worth(shares: float, value: float | None) -> str:
    return f"{number(shares)} {'share' if shares == 1 else 'shares'}" + (f" ({dollars(value)})" if value else "")


def size(total: Total) -> str:
    return dollars(total.value_usd) if total.shares is None else shares_worth(total.shares, total.value_usd)


def traded(holder: str, verb: str, trade: Trade, security: str, period: str) -> str:
    """Describe one trade, and what it did to the position."""
    text = f"{holder} {verb} {shares_worth(trade.shares, trade.value_usd)} of {security} {period}"
    if trade.shares_after == 0:
        return f"{text}, its whole position"
    if trade.shares_before == 0:
        return f"{text}, a new position"
    if trade.percent is None or trade.shares_after is None:
        return text
    if trade.percent > MANIFOLD and trade.shares_before:
        return f"{text}, up from {number(trade.shares_before)}"
    change = f"{'adding' if verb == 'bought' else 'a cut of'} {percent(trade.percent / 100)}"
    return f"{text}, {change}, to {number(trade.shares_after)}"


def compared(data: Data) -> str:
    return counted(data.coverage.managers_compared if data.coverage else 0, "manager")


def stake_in_words(row: Stake, whose: str) -> str:
    parts = [shares_worth(row.shares, None if row.principal else row.value_usd)] if row.shares else []
    parts += [f"{dollars(row.principal)} of principal, valued at {dollars(row.value_usd)}"] if row.principal else []
    parts += [
        f"{kind} on {number(n)} shares" for kind, n in (("puts", row.put_shares), ("calls", row.call_shares)) if n
    ]
    text = listed(parts) or f"valued at {dollars(row.value_usd)}"
    if row.options_value_usd:
        text += f" ({dollars(row.options_value_usd)} under the options)"
    if row.weight:
        text += f", {percent(row.weight)} of {whose} book"
    if row.change is None or not row.shares:
        return text
    if row.change == row.shares:
        return f"{text}; new this quarter"
    if not row.change:
        return f"{text}; not traded"
    return f"{text}; {'bought' if row.change > 0 else 'sold'} {number(abs(row.change))}"


def with_options(focus: Focus | None, rows: Sequence[_Row]) -> list[_Row]:
    """Return the rows with the kind of option that was asked about, those on the most dollars first."""
    puts, calls = focus != "calls", focus != "puts"

    def under(row: Stake) -> float:
        return row.put_shares * puts + row.call_shares * calls

    found = [row for row in rows if under(row)]
    return sorted(found, key=lambda row: -row.options_value_usd * under(row) / (row.put_shares + row.call_shares))


def net_in_words(value: float | None) -> str:
    if value is None:
        return "net dollars unknown"
    return f"net {'buying' if value > 0 else 'selling'} of {dollars(abs(value))}" if value else "no net trading"
