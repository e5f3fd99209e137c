"""A screen's figures as they are printed."""

from typing import Any

from tidegraph.schema.measures import MEASURES
from tidegraph.wording import UNKNOWN, dollars, number, percent

_SIGNED = {"net_usd", "relative_change", "net_buyers", "book_growth"}
_BLANK_IF_NULL = {"action", "relative_change", "rank", "held_since"}


def cell(measure: str, value: Any, *, short: bool = True, signed: bool | None = None) -> str:
    if value is None:
        return "" if measure in _BLANK_IF_NULL else UNKNOWN
    signed = measure in _SIGNED or "change" in measure if signed is None else signed
    match MEASURES[measure].unit:
        case "usd":
            return dollars(value, short=short, signed=signed)
        case "fraction":
            return percent(value, signed=signed).replace("%", " pts" if measure == "weight_change" else "%")
        case "quarter" | "text":
            return str(value)
        case "shares":
            return number(round(value) if abs(value) > 1 else value, signed=signed)
    return number(round(value, 2), signed=signed)
