"""CUSIPs that fail their check digit, and the securities that they probably stand for."""

import re
from functools import lru_cache

import polars as pl
from rapidfuzz.distance import DamerauLevenshtein

from tidegraph.ownership.identifiers import check_digit

SAME_PRICE = 1.005
"""Filers' prices for one security and date differ by less than this factor."""
_MOST_SLIPS = 2
_CUSIP = re.compile(r"[0-9A-Z*@#]{8}[0-9]")


@lru_cache(maxsize=1 << 17)
def is_valid_cusip(key: str) -> bool:
    return bool(_CUSIP.fullmatch(key)) and check_digit(key) == key[8]


def slips(one: str, other: str) -> int:
    return DamerauLevenshtein.distance(one, other)


def meant_cusips(prices: pl.DataFrame) -> dict[str, str]:
    """Return, for each mistyped CUSIP, the one valid CUSIP that is nearly it and has its price."""
    prices = prices.select("asof", "price", key=pl.col("security").cast(pl.String)).sort("price")
    valid = pl.Series([is_valid_cusip(key) for key in prices["key"]], dtype=pl.Boolean)
    right, meant = prices.filter(valid), {}
    days, keys = right["asof"].to_list(), right["key"].to_list()
    wrong = prices.filter(~valid, pl.col("key").str.len_chars().is_between(8, 9))
    starts, ends = (right["price"].search_sorted(wrong["price"] * factor) for factor in (1 / SAME_PRICE, SAME_PRICE))
    for day, key, start, end in zip(wrong["asof"], wrong["key"], starts, ends, strict=True):
        near = [keys[at] for at in range(start, end) if days[at] == day and slips(key, keys[at]) <= _MOST_SLIPS]
        if len(near) == 1:
            meant[key] = near[0]
    return meant
