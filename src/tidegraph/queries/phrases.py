"""Positions, trades and periods in the words of an explanation."""

from collections.abc import Sequence

from tidegraph.queries.query import span_label
from tidegraph.schema.query_data import (
    Choice,
    Data,
    Node,
    Security,
    Total,
    Trade,
)
from tidegraph.wording import counted, dollars, number, percent

MANIFOLD = 1000
"""Percent. A larger rise is told by the shares that it started from."""


def when(data: Data) -> str:
    """Return `in 2024Q1` or `from 2024Q1 to 2024Q3`."""
    if data.period is None:
        return "at any date"
    return f"{'from' if data.period_start else 'in'} {span_label(data.period_start or data.period, data.period)}"


def named(node: Node | Choice | Security, classes: Sequence[Security] = ()) -> str:
    """A company has the tickers of all its `classes`."""
    name = node.display_name
    tickers = ", ".join(dict.fromkeys(one.ticker for one in classes if one.ticker)) or node.ticker
    return f"{name} ({tickers})" if tickers and tickers != name else name


def shares_worth(shares: float, value: float | None) -> str:
    return f"{number(shares)} {'share' if shares == 1 else 'shares'}" + (f" ({dollars(value)})" if value else "")


def size(total: Total) -> str:
    return dollars(total.value_usd) if not total.shares else shares_worth(total.shares, total.value_usd)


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
