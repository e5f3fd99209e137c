"""What a `backtest` gives. Returns are fractions, and a null one is unknown."""

from datetime import date
from typing import Literal

from pydantic import ConfigDict, Field

from tidegraph.schema.common import Frozen, Named
from tidegraph.schema.periods import Period

PriceSource = Literal["filings", "daily"]


class _Returning(Frozen):
    """`return` is a keyword in Python, and the field's name everywhere else."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    return_: float | None = Field(None, validation_alias="return", serialization_alias="return")
    lacks: str | None = Field(None, description="Why `return` is null.")


class Pick(_Returning, Named):
    cusip: str
    ticker: str | None = None
    value_usd: float = Field(description="The position in the book that was copied.")
    bought_at: float | None = None
    sold_at: float | None = Field(None, description="What one share that was bought had become worth.")
    adjusted_for: list[str] = Field([], description="The corporate actions that are in `sold_at`.")
    with_dividends: bool = Field(False, description="Its prices are adjusted closes, which as a rule include them.")


class CopiedBook(_Returning):
    """Its `return` is the mean of the picks that have one, and null if under half do."""

    period: Period
    filed_on: date = Field(description="The day on which the book first became public.")
    bought_on: date
    sold_on: date
    purchase_planned: bool = Field(False, description="No price is of `bought_on`, which may be no trading day.")
    sale_planned: bool = Field(False, description="No price is of `sold_on`, which may be no trading day.")
    benchmark_return: float | None = None
    total_so_far: float | None = Field(None, description="Compounded from `total_from` to `sold_on`.")
    benchmark_so_far: float | None = Field(None, description="The same, of the benchmark.")
    pick_count: int
    priced_count: int = Field(description="The picks that have a return.")
    picks: list[Pick]
    accessions: list[str] = Field(description="The filings that made up the book when it was bought.")


class SkippedBook(Frozen):
    period: Period
    reason: str


class BacktestFigures(Frozen):
    top_k: int
    prices: PriceSource
    prices_end: date | None = Field(None, description="The last day of the prices that were read.")
    quarters: list[CopiedBook]
    skipped: list[SkippedBook] = Field([], description="The quarters of the range whose book was not copied.")
    total_return: float | None = Field(
        description="Compounded from `total_from` to `total_to`; null if a quarter between them has no return."
    )
    total_from: date | None = None
    total_to: date | None = None
    pick_count: int = Field(0, description="The picks of the quarters from `total_from` to `total_to`.")
    priced_count: int = Field(0, description="Those of them that have a return.")
    benchmark: str | None = None
    benchmark_with_dividends: bool = Field(False, description="Its prices are adjusted closes, in some or all periods.")
    benchmark_return: float | None = Field(None, description="Compounded over the same holding periods.")
