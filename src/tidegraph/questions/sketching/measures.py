"""Which of a screen's measures a word means. "Largest" is by value in a book, and by dollars sold among sellers."""

from dataclasses import dataclass

from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.schema.screens import Condition, Operator

_TURNED: dict[Operator, Operator] = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "=": "=", "!=": "!="}
# Doubled, tripled and halved, as changes.
_MULTIPLES = {"double": 1.0, "triple": 2.0, "halve": -0.5}
OF_BOOKS = {
    "aum": "book_value_usd",
    "concentration": "concentration",
    "diversification": "concentration",
    "turnover": "turnover",
    "top5": "top5_weight",
    "top10": "top10_weight",
}


@dataclass(frozen=True)
class Act:
    flag: str
    way: int | None
    """1 for buying, -1 for selling, 0 for either, and None for holding."""

    @property
    def trades(self) -> bool:
        return self.way is not None

    def by_way(self, holding: str, buying: str, selling: str, either: str) -> str:
        return {None: holding, 1: buying, -1: selling, 0: either}[self.way]

    @property
    def dollars(self) -> str:
        return self.by_way("value_usd", "bought_usd", "sold_usd", "traded_usd")

    @property
    def shares(self) -> str:
        return self.by_way("shares", "shares_bought", "shares_sold", "change")

    @property
    def managers(self) -> str:
        """The count of those that did it to one stock."""
        return {"held": "holders", "bought": "buyers", "sold": "sellers"}.get(self.flag, self.flag)

    @property
    def weight(self) -> str:
        return {"new": "weight", "exited": "weight_before"}.get(self.flag, "weight_change" if self.trades else "weight")


ACTS = {
    "hold": Act("held", None),
    "keep": Act("unchanged", None),
    **dict.fromkeys(("trade", "rotate"), Act("traded", 0)),
    "buy": Act("bought", 1),
    "new": Act("new", 1),
    **dict.fromkeys(("add", "up", "double", "triple"), Act("added", 1)),
    **dict.fromkeys(("sell", "down", "halve"), Act("sold", -1)),
    "trim": Act("trimmed", -1),
    "exit": Act("exited", -1),
}
OVER_A_PERIOD = {"new": Act("openings", 1), "exited": Act("closings", -1)}
"""A position that was opened in spring and closed in autumn is new at neither end of the year."""
SIGNED = (
    "relative_change",
    "weight_change",
    "net_usd",
    "change",
    "holders_change",
    "value_change_usd",
    "book_change_usd",
    "book_growth",
    "net_buyers",
    "puts_change",
    "calls_change",
)
"""The most selling is the least of these."""


def flag(name: str) -> list[Condition]:
    return [Condition(measure=name)]


def multiple(sense: str) -> list[list[Condition]]:
    if sense not in _MULTIPLES:
        return []
    change = _MULTIPLES[sense]
    return [[Condition(measure="relative_change", op=">=" if change > 0 else "<=", value=change)]]


def conditions(test: Tag, measure: str, act: Act) -> list[list[Condition]]:
    """People give the size of a change without its sign."""

    if measure.endswith("weight") and any(value > 1 for _, value in test.value.bounds):
        raise Unread("No position is more than all of a book", [test])

    def bounded(sign: int) -> list[Condition]:
        return [
            Condition(measure=measure, op=op if sign > 0 else _TURNED[op], value=sign * value)
            for op, value in test.value.bounds
        ]

    if measure not in SIGNED or act.way != 0:
        return [[one] for one in bounded(act.way or 1 if measure in SIGNED else 1)]
    if len(test.value.bounds) > 1 or test.value.bounds[0][0] not in (">", ">="):
        return [[one] for one in (*bounded(1), *bounded(-1))] if len(test.value.bounds) == 1 else _refuse(test)
    return [[*bounded(1), *bounded(-1)]]


def _refuse(test: Tag) -> list[list[Condition]]:
    raise Unread(words=[test])


def tested(test: Tag, act: Act, *, of_weight: bool, now: bool) -> str:
    """Return the measure of a threshold on a position, or on a sum of positions."""
    about, unit = test.value.about, test.sense
    if about in ("rank", "turnover", "puts", "calls", "weight_before"):
        return f"{about}_usd" if unit == "usd" and about in ("puts", "calls") else about
    if about in ("top5", "top10"):
        return OF_BOOKS[about]
    if about == "aum" and unit != "percent":
        return "book_value_usd"
    if unit == "points":
        return "weight_change" if act.trades and act.flag != "new" else "weight"
    if unit == "percent":
        if about == "weight" or of_weight or now or not act.trades or act.flag in ("new", "exited"):
            return "weight_before" if act.flag == "exited" else "weight"
        return "relative_change"
    if about == "shares" and unit == "plain":
        return act.shares
    if about == "options" and unit == "usd":
        return "options_usd"
    if about in ("", "level") and (
        unit == "usd" or (test.text.rstrip("+")[-1].isalpha() and test.value.bounds[0][1] >= 1e5)
    ):
        return "value_usd" if about == "level" or now else act.dollars
    if about or unit != "plain":
        raise Unread(words=[test])
    units = ("{}%", "${} million", "{} shares") if test.value.bounds[0][1] <= 100 else ("${}", "{} shares")
    raise Unread(f"“{test.text}” has no unit", [test], why="ambiguous", choices=units)
