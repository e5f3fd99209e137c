"""What a screen covers once its names and inner screens are resolved, and the parameters of its statement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from tidegraph.schema.periods import previous_quarter, quarters_between


class Factors(NamedTuple):
    usual: float
    ending: float
    """For an edge that ends a position."""


@dataclass(frozen=True)
class Lineage:
    """How the shares of different CUSIPs and dates are made comparable."""

    stock_of: Mapping[UUID, UUID] = field(default_factory=dict)
    """The security that stands for a class or a former CUSIP. One that stands for itself is left out."""
    factors: Mapping[tuple[UUID, date], Factors] = field(default_factory=dict)
    """By security and date of a book: what one share then has become by the last quarter. Ones are left out."""
    actions: Sequence[tuple[UUID, date, float | None, str]] = ()
    """(security, quarter, its ratio if it is a split, the action in words)."""
    manager_of: Mapping[UUID, UUID] = field(default_factory=dict)
    """The filer that stands for one that it took over from."""
    filers_overlap: bool = False
    """Two filers of one manager have books of one date, whose positions must be summed."""


@dataclass(frozen=True)
class Scope:
    collection: str
    first: date
    last: date
    since: date
    """The first quarter that measures of history look at."""
    by_quarter: bool = False
    holders: tuple[UUID, ...] | None = None
    not_holders: tuple[UUID, ...] = ()
    funds: tuple[UUID, ...] = ()
    """Funds that were asked for. Others are left out, since a manager's 13F includes its funds."""
    securities: tuple[UUID, ...] | None = None
    not_securities: tuple[UUID, ...] = ()
    lineage: Lineage = field(default_factory=Lineage)
    main_unit: UUID | None = None
    """Of one company's unlike classes, the one whose shares are given where a sum would mix them."""
    opens_the_data: bool = False
    """No book is earlier than `first`."""
    has_stated_trades: bool = True
    """`rotation_edges` gives some trades. They may have no book, and come two to a position."""
    every_book: bool = False
    """A book with none of the securities counts as one empty position, so that its row says zero."""

    @property
    def before(self) -> date:
        return previous_quarter(self.first)

    @property
    def filers(self) -> tuple[UUID, ...] | None:
        """The `holders`, and the filers that they took over from."""
        if self.holders is None:
            return None
        return (*self.holders, *(filer for filer, head in self.lineage.manager_of.items() if head in self.holders))

    @property
    def quarters(self) -> list[date]:
        return quarters_between(self.first, self.last)

    @property
    def is_netted(self) -> bool:
        """A position runs over several quarters."""
        return self.first != self.last and not self.by_quarter

    @property
    def trading_quarters(self) -> list[date]:
        """Those whose trades must be known before it can be said that there were none."""
        return self.quarters[1:] if self.opens_the_data and self.first != self.last else self.quarters

    @property
    def is_of_one_unit(self) -> bool:
        """It chooses one security, or those of one stock."""
        return len({self.lineage.stock_of.get(key, key) for key in self.securities or ()}) == 1


class Parameters:
    """Numbers the values of a statement. A value that is used again keeps its number."""

    def __init__(self) -> None:
        self.values: list[Any] = []

    def __call__(self, value: object, sql_type: str) -> str:
        value = list(value) if isinstance(value, tuple) else value
        known = (n for n, other in enumerate(self.values) if type(other) is type(value) and value and other == value)
        if (place := next(known, None)) is None:
            place = len(self.values)
            self.values.append(value)
        return f"${place + 1}::{sql_type}"
