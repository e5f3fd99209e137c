"""A user's table of corporate actions, which states them or overrules what is inferred."""

from collections.abc import Sequence

import polars as pl

from tidegraph.files.bundles import LocalFile
from tidegraph.files.tables import read_table
from tidegraph.ownership.facts import ACTIONS, WITH_A_SUCCESSOR, Facts, Hints, conform
from tidegraph.ownership.readers.columns import CUSIP, DATE, TICKER, Columns, find_columns
from tidegraph.ownership.readers.reference import ratios

_COLUMNS = {
    "ticker": TICKER,
    "cusip": CUSIP,
    "date": f"exdate effectivedate {DATE}",
    "action": "action corporateaction",
    "ratio": "ratio splitratio exchangeratio",
    "successor": "successor successorcusip successorticker newcusip",
}
_KINDS = {
    "split": r"(reverse |forward |stock )*split|stock dividend",
    "cusip_change": r"cusip[ _-]?change|new[ _-]cusip",
    "merger": r"merger|acquisition",
    "spin_off": r"spin[ _-]?off",
    "delisting": r"delist(ing|ed)?",
    "listing": r"listing|ipo",
    "none": r"none|no action|trade",
}
_A_CUSIP = r"^[0-9A-Za-z*@#]{6,9}$"


def is_actions(header: list[str]) -> bool:
    """A table of index changes has an `action` too, but neither a ratio nor a successor."""
    found = set(find_columns(header, _COLUMNS))
    return {"action", "date"} <= found and bool(found & {"ticker", "cusip"}) and bool(found & {"ratio", "successor"})


def read_actions(files: Sequence[LocalFile], hints: Hints) -> Facts:
    columns = Columns(read_table(files[0].path, is_actions), _COLUMNS, hints)
    action = columns.require(columns.keywords("action", _KINDS, f"is none of {', '.join(_KINDS)}"), "action")
    named = columns.text("successor")
    is_cusip = (named.str.contains(_A_CUSIP) & named.str.contains(r"\d")).fill_null(False)
    rows = pl.select(
        ticker=columns.tickers(),
        cusip=columns.cusips(),
        date=columns.require(columns.dates("date"), "date"),
        action=action,
        ratio=ratios(columns, required=action == "split"),
        successor_cusip=pl.when(is_cusip).then(columns.cusips("successor")),
        successor_ticker=pl.when(~is_cusip).then(columns.tickers("successor")),
    )
    columns.require(rows["cusip"].fill_null(rows["ticker"]), "ticker or CUSIP")
    columns.refuse(action.is_in(WITH_A_SUCCESSOR) & named.is_null(), action, "needs a successor: a CUSIP or a ticker")
    columns.refuse(~action.is_in(WITH_A_SUCCESSOR) & named.is_not_null(), action, "has no successor: leave that empty")
    return Facts(actions=conform(rows, ACTIONS).unique(maintain_order=True), warnings=columns.warnings)
