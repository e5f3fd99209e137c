"""The ratios that companies choose, and how often. A rate is the chance for one security in one quarter."""

import polars as pl

_FORWARD = {2: 1.0, 3: 0.6, 4: 0.6, 5: 0.5, 10: 0.6, 20: 0.2, 3 / 2: 0.3}
_FORWARD |= dict.fromkeys([6, 8, 15, 25, 50], 0.1) | dict.fromkeys([5 / 2, 4 / 3, 5 / 4, 7, 12, 30, 40], 0.03)
_REVERSE: dict[float, float] = {10: 1.0, 20: 0.6, 5: 0.5, 15: 0.4, 4: 0.3, 8: 0.3, 2: 0.3, 3: 0.3}
_REVERSE |= dict.fromkeys([6, 12, 25, 30, 35, 40, 50, 100], 0.15) | dict.fromkeys([5 / 2, 7, 9, 16, 18, 60, 80], 0.04)
_DIVIDENDS, _DIVIDEND_RATE = (1.02, 1.03, 1.04, 1.05, 1.1, 1.15, 1.2), 1e-4
# A company splits a dear share, and joins cheap ones, so as to end near these prices.
_PRICE_AFTER_FORWARD, _PRICE_AFTER_REVERSE = 70, 10
# So many of them bring a new CUSIP.
_RENUMBERED_FORWARD, _RENUMBERED_REVERSE = 0.12, 0.97

SPIN_OFFS = {1.0: 0.2, 1 / 2: 0.17, 1 / 3: 0.14, 1 / 4: 0.13, 1 / 5: 0.08, 2.0: 0.01, 3.0: 0.01}
SPIN_OFFS |= {1 / n: 0.02 if n <= 10 else 0.002 for n in range(6, 31)}
"""New shares for each of the parent's, and the part of all spin-offs that have that ratio."""


def split_rates(securities: pl.DataFrame) -> pl.DataFrame:
    """For each `security` and `ratio`: the rate of a split that keeps the CUSIP, and of one that brings a new one."""
    weights = _FORWARD | {1 / times: weight for times, weight in _REVERSE.items()}
    table = pl.DataFrame({"ratio": list(map(float, weights)), "weight": list(weights.values())})
    price, forward = pl.col("price_before").fill_null(_PRICE_AFTER_FORWARD), pl.col("ratio") > 1
    aim = pl.when(forward).then(_PRICE_AFTER_FORWARD).otherwise(_PRICE_AFTER_REVERSE)
    fit = pl.col("weight") * ((-(price / pl.col("ratio") / aim).log().pow(2) / 2).exp() + 1e-3)
    any_forward, any_reverse = (
        (0.001 * (price / 50).pow(0.9)).clip(1e-4, 0.03),
        (0.06 * price.pow(-1.3)).clip(1e-3, 0.12),
    )
    rate = pl.when(forward).then(any_forward).otherwise(any_reverse) * fit / fit.sum().over("security", forward)
    renumbered = pl.when(forward).then(_RENUMBERED_FORWARD).otherwise(_RENUMBERED_REVERSE)
    splits = securities.select("security", "price_before").join(table, how="cross")
    splits = splits.select("security", "ratio", rate=rate * (1 - renumbered), renumbered_rate=rate * renumbered)
    dividends = pl.DataFrame({"ratio": _DIVIDENDS}).with_columns(rate=_DIVIDEND_RATE, renumbered_rate=0.0)
    return pl.concat([splits, securities.select("security").join(dividends, how="cross")])
