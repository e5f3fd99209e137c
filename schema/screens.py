"""A screen: which positions, grouped how, measured by what and in which order."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from difflib import get_close_matches
from statistics import mode
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator
from typing_extensions import TypeAliasType

from tidegraph.schema.common import Input, NodeName
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import Period, parse_period

MOST_DEPTH = 4
"""Screens within screens, the outermost included."""
MOST_SCREENS = 24
MOST_CONDITIONS = 16
MOST_MEASURES = 24
MOST_NAMES = 500
"""In a screen and those within it."""
_LONGEST_CONDITIONS = 1000

Grouping = Literal["holder", "security", "stock", "sector", "industry", "quarter"]
Operator = Literal[">", ">=", "<", "<=", "=", "!="]

_CONDITION = re.compile(r"(\w+)\s*(>=|<=|!=|==?|>|<)\s*(.+)")
_SCALES = {
    "": 1,
    **dict.fromkeys(("k", "thousand"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    **dict.fromkeys(("t", "tn", "trillion"), 1e12),
}
_AMOUNT = re.compile(
    rf"([-+]?)\$?([0-9][0-9,_]*\.?[0-9]*|\.[0-9]+)(e[0-9]+)?\s*(%|{'|'.join(_SCALES)})", re.IGNORECASE | re.ASCII
)


def _measure(name: str) -> str:
    if name not in MEASURES:
        near = get_close_matches(name[:60], MEASURES, n=3, cutoff=0.5)
        advice = f"did you mean {' or '.join(near)}?" if near else f"the measures are {', '.join(MEASURES)}"
        raise ValueError(f"{name[:60]!r} is no measure: {advice}")
    return name


# As an alias with a name, its long list stands only once in a JSON schema.
MeasureName = TypeAliasType(
    "MeasureName",
    Annotated[str, AfterValidator(_measure), WithJsonSchema({"type": "string", "enum": list(MEASURES)})],
)


class Condition(Input):
    """A test of one measure. As text: `weight >= 5%`, `sold_usd > 1bn`, `first_held = 2024Q1`, `new`, `not held`."""

    measure: MeasureName
    op: Operator = ">"
    value: float | Period = 0.0

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if isinstance(given, str):
            text = _short(given)
            if match := _CONDITION.fullmatch(text):
                given = {"measure": match[1], "op": match[2].replace("==", "="), "value": match[3]}
            else:
                given = {"measure": text.removeprefix("not ").strip(), "op": "=" if text.startswith("not ") else ">"}
        if isinstance(given, dict) and isinstance(value := given.get("value"), str):
            return given | {"value": _amount(_short(value))}
        return given

    @model_validator(mode="after")
    def _fits_its_measure(self) -> Self:
        unit = MEASURES[self.measure].unit
        if unit == "text":
            raise ValueError(f"`{self.measure}` is text, and cannot be tested: use `split` or `corporate_action`")
        if self.measure.endswith("weight") and not isinstance(self.value, date) and self.value > 1:
            raise ValueError(f"`{self.measure}` is at most 1: write {self.value:g}% or {self.value / 100:g}")
        if (unit == "quarter") != isinstance(self.value, date):
            raise ValueError(f"compare `{self.measure}` with {'a quarter' if unit == 'quarter' else 'a number'}")
        return self


def _short(text: str) -> str:
    if len(text) > _LONGEST_CONDITIONS:
        raise ValueError(f"a condition has at most {_LONGEST_CONDITIONS:,} characters")
    return text.strip()


def _amount(text: str) -> float | date:
    if not (match := _AMOUNT.fullmatch(text.replace("−", "-").replace("$-", "-$"))):
        try:
            return parse_period(text)
        except ValueError:
            raise ValueError(f"{text[:40]!r} is no number or quarter: write 0.05, 5%, 1.5bn or 2024Q1") from None
    number = float(match[1] + re.sub("[,_]", "", match[2]) + (match[3] or ""))
    return number / 100 if match[4] == "%" else number * _SCALES[match[4].lower()]


def _alternatives(given: Any) -> Any:
    return _short(given).split(" or ") if isinstance(given, str) else _as_list(given)


def _as_list(given: Any) -> Sequence[Any]:
    return given if isinstance(given, list | tuple) else [given]


def _check_size(screen: dict[str, Any]) -> None:
    """Count what is nested in a screen as it was written, before any of it is validated."""
    level, depth, screens, names = [screen], 1, 1, 0
    while level:
        members = []
        for field, given in ((field, one.get(field, ())) for one in level for field in ("holders", "securities")):
            for listed in given.values() if isinstance(given, dict) else [given]:
                members += [(field, one) for one in _as_list(listed)[: MOST_NAMES + 1]]
                if len(members) > MOST_NAMES + MOST_SCREENS:
                    break
        level = [one for _, one in members if isinstance(one, dict)]
        depth, screens, names = depth + bool(level), screens + len(level), names + len(members) - len(level)
        if depth > MOST_DEPTH or screens > MOST_SCREENS:
            field = next(field for field, one in members if isinstance(one, dict))
            raise ValueError(f"`{field}` nests too much: screens can be {MOST_DEPTH} deep, and {MOST_SCREENS} in all")
        if names > MOST_NAMES:
            field = mode(field for field, _ in members)
            raise ValueError(f"`{field}` is too long: a screen can have {MOST_NAMES} names in all")


Either = Annotated[
    list[Condition],
    Field(min_length=1, max_length=MOST_CONDITIONS),
    BeforeValidator(_alternatives, json_schema_input_type=str | Condition | list[Condition]),
]
"""Conditions of which one must hold. One alone needs no list, and text takes `or`: `new or exited`."""
Member = Annotated[
    Annotated[NodeName, Tag("name")] | Annotated["Screen", Tag("screen")],
    Discriminator(lambda given: "screen" if isinstance(given, dict | Screen) else "name"),
]


class Members(Input):
    """Holders or securities, by name or as the rows of other screens. A plain list means `any_of`."""

    any_of: list[Member] = Field([], max_length=MOST_NAMES, description="Either: those named, or in any of these.")
    all_of: list["Screen"] = Field([], max_length=MOST_SCREENS, description="Both: those in every one of these.")
    none_of: list[Member] = Field([], max_length=MOST_NAMES, description="But not: those known to be in none of these.")

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return {"any_of": given}
        return {"any_of": [given]} if isinstance(given, str | int) else given

    def __bool__(self) -> bool:
        return bool(self.any_of or self.all_of or self.none_of)

    @property
    def names(self) -> list[str]:
        return [one for one in self.any_of if isinstance(one, str)]

    @property
    def screens(self) -> list["Screen"]:
        return [one for one in (*self.any_of, *self.all_of, *self.none_of) if isinstance(one, Screen)]


class Screen(Input):
    """Positions, each one holder's in one security over the period, are chosen, then grouped into rows."""

    holders: Members = Field(default_factory=Members)
    securities: Members = Field(default_factory=Members)
    sectors: list[NodeName] = Field([], max_length=MOST_CONDITIONS, description="Only these sectors or industries.")
    not_sectors: list[NodeName] = Field([], max_length=MOST_CONDITIONS)
    period: Period | None = Field(None, description="By default that of the screen or the request around it.")
    period_start: Period | None = Field(None, description="The first quarter whose trades count.")
    period_end: Period | None = None
    compare_with: Period | None = Field(None, description="An earlier quarter, which `_before` measures then show.")
    where: list[Either] = Field([], max_length=MOST_CONDITIONS, description="What each position must meet.")
    group_by: list[Grouping] = Field(
        ["holder", "security"],
        max_length=len(get_args(Grouping)),
        description="`security` is a CUSIP. `stock` is an issuer's classes that are alike in price. [] gives one row.",
    )
    having: list[Either] = Field([], max_length=MOST_CONDITIONS, description="What each row must meet.")
    measures: list[MeasureName] = Field([], max_length=MOST_MEASURES, description="Columns. A flag's is a count.")
    order_by: MeasureName | Literal["quarter"] | None = Field(None, description="The first measure, unless given.")
    ascending: bool = False
    limit: int | None = Field(None, ge=1, le=10**6, description="Only the first rows.")
    limit_per: Grouping | None = Field(None, description="`limit` holds for each holder, quarter or sector.")
    totals: bool = Field(False, description="Also count all the rows, and add them up.")

    @model_validator(mode="before")
    @classmethod
    def _is_small(cls, given: Any) -> Any:
        if isinstance(given, dict):
            _check_size(given)
        return given

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if problem := next(self._problems(), None):
            raise ValueError(problem)
        return self

    def _problems(self) -> Iterator[str]:
        groups = set(self.group_by)
        if self.period and (self.period_start or self.period_end):
            yield "give `period`, or `period_start` and `period_end`, not both"
        if self.period_start and self.period_end and self.period_start > self.period_end:
            yield "`period_start` is after `period_end`"
        if self.compare_with and (self.period_start or "quarter" in groups):
            yield "`compare_with` goes with neither `period_start` nor groups by quarter"
        if self.compare_with and (last := self.period or self.period_end) and self.compare_with >= last:
            yield "`compare_with` must be earlier than `period`"
        if len(groups) < len(self.group_by) or {"security", "stock"} <= groups:
            yield "`group_by` names each group once, and `security` or `stock`, not both"
        if self.limit_per and not (self.limit_per in groups and self.limit):
            yield "`limit_per` needs a `limit`, and must be in `group_by`"
        if self.order_by == "quarter" and "quarter" not in groups:
            yield "to order by quarter, group by quarter"
        for name in self.all_measures:
            if MEASURES[name].family == "history" and "quarter" in groups:
                yield f"`{name}` spans the quarters, so it cannot be grouped by quarter"
        for name in self.row_measures:
            if MEASURES[name].family == "book" and "holder" not in groups:
                yield f"`{name}` is of one holder's book, so group by holder"
        if any("holder" not in inner.group_by for inner in self.holders.screens):
            yield "a screen that gives holders must be grouped by holder"
        if any(not {"security", "stock"} & set(inner.group_by) for inner in self.securities.screens):
            yield "a screen that gives securities must be grouped by security or stock"
        if self.depth > MOST_DEPTH or len(self.with_inner) > MOST_SCREENS:
            yield f"screens can be {MOST_DEPTH} deep, and {MOST_SCREENS} in all"

    @property
    def inner(self) -> list["Screen"]:
        return [*self.holders.screens, *self.securities.screens]

    @property
    def with_inner(self) -> list["Screen"]:
        return [self, *(one for inner in self.inner for one in inner.with_inner)]

    @property
    def depth(self) -> int:
        return 1 + max((inner.depth for inner in self.inner), default=0)

    @property
    def row_measures(self) -> list[str]:
        """The columns: those asked for, or else those of `where`, and whatever rows are ordered or tested by."""
        tested = [one.measure for either in self.having for one in either]
        ordered = [self.order_by] if self.order_by and self.order_by != "quarter" else []
        return list(dict.fromkeys([*self.measures, *ordered, *tested])) or self._usual_measures

    @property
    def _usual_measures(self) -> list[str]:
        families = {MEASURES[one.measure].family for either in self.where for one in either}
        one_position = "holder" in self.group_by and {"security", "stock"} & set(self.group_by)
        if "trade" in families:
            return ["traded_usd", "change", "shares"] if one_position else ["traded_usd", "net_usd", "traded"]
        return ["value_usd", "shares", "weight"] if one_position else ["value_usd", "reported", "holders"]

    @property
    def all_measures(self) -> list[str]:
        return list(dict.fromkeys([*self.row_measures, *(one.measure for either in self.where for one in either)]))


GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
Members.model_rebuild()
