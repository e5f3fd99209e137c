"""What a screen covers once its names and inner screens are resolved, and the parameters of its statement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.schema.periods import previous_quarter, quarters_between


@dataclass(frozen=True)
class Lineage:
    """How the shares of different CUSIPs and dates are made comparable."""

    stock_of: Mapping[UUID, UUID] = field(default_factory=dict)
    """The security that stands for a class or a former CUSIP. One that stands for itself is left out."""
    factors: Mapping[tuple[UUID, date], float] = field(default_factory=dict)
    """By security and date of a book: what one share then has become by the last quarter. Ones are left out."""
    actions: Sequence[tuple[UUID, date, bool, str]] = ()
    """(security, quarter, whether it is a split, the action in words)."""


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

    @property
    def before(self) -> date:
        return previous_quarter(self.first)

    @property
    def quarters(self) -> list[date]:
        return quarters_between(self.first, self.last)

    @property
    def is_netted(self) -> bool:
        """A position runs over several quarters."""
        return self.first != self.last and not self.by_quarter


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
