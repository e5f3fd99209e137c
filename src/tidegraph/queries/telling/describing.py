"""A screen in plain words, with the names and dates that it was taken to mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.screening.scopes import families_of
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import next_quarter, quarter_label
from tidegraph.schema.screens import Condition, Members, Screen
from tidegraph.wording import listed

VERBS = {
    "held": ("held", "hold"),
    "reported": ("reported", "report"),
    "unchanged": ("held, unchanged,", "keep unchanged"),
    "bought": ("bought", "buy"),
    "sold": ("sold", "sell"),
    "traded": ("traded", "trade"),
    "new": ("newly bought", "newly buy"),
    "openings": ("newly bought", "newly buy"),
    "closings": ("exited", "exit"),
    "added": ("added to", "add to"),
    "trimmed": ("trimmed", "trim"),
    "exited": ("exited", "exit"),
    "puts": ("held puts on", "hold puts on"),
    "calls": ("held calls on", "hold calls on"),
    "principal": ("held bonds of", "hold bonds of"),
    "quarters_held": ("held, at some time,", "ever hold"),
    "split": ("held through a split", "hold through a split"),
    "reverse_split": ("held through a reverse split", "hold through a reverse split"),
    "first_reported": ("first reported", "first report"),
    "corporate_action": ("held through a corporate action", "hold through a corporate action"),
}
"""Each as it is said of the past, and after "did not"."""
ACTIONS = {"split": "split", "reverse_split": "reverse split", "corporate_action": "corporate action"}
_OF_A_COUNT = {"buyers": "bought", "sellers": "sold", "holders": "held"}
_NOUNS = {
    "shares_as_filed": "shares as filed",
    "change": "shares traded",
    "relative_change": "change in shares",
    "net_usd": "net dollars bought",
    "bought_usd": "dollars bought",
    "sold_usd": "dollars sold",
    "traded_usd": "dollars traded",
    "puts": "shares under puts",
    "calls": "shares under calls",
    "options_usd": "value under options",
    "puts_usd": "value under puts",
    "calls_usd": "value under calls",
    "weight": "weight in the book",
    "weight_change": "change in weight",
    "holders_change": "change in holders",
    "held_streak": "quarters held in a row",
    "buying_streak": "quarters of buying in a row",
    "selling_streak": "quarters of selling in a row",
    "book_change_usd": "change in book value",
    "book_growth": "growth of the book",
    "book_positions": "number of positions",
    "top_weight": "largest position's weight",
    "top5_weight": "weight of the five largest",
    "top10_weight": "weight of the ten largest",
    "books_without": "number of books without it",
    **{name: f"number of {name}" for name in ("holders", "buyers", "sellers")},
    **{"held": "number of stock positions", "reported": "number of positions"},
    "unchanged": "number of unchanged positions",
    **{"bought": "number of purchases", "sold": "number of sales", "traded": "number of trades"},
    **{"new": "number of new positions", "added": "number of additions", "trimmed": "number of trims"},
    "exited": "number of exits",
    "closings": "number of exits",
    "openings": "number of new positions",
}
_OPERATORS = {">": "above", ">=": "at least", "<": "below", "<=": "at most", "=": "exactly", "!=": "not"}
_NAMED = 8


def noun(measure: str) -> str:
    return _NOUNS.get(measure) or MEASURES[measure].title.lower()


@dataclass(frozen=True)
class Described:
    screen: Screen
    first: date
    last: date
    names: Mapping[tuple[str, str], str]
    """By role and by how it was asked for, what each holder or security is called."""

    @property
    def deed(self) -> str:
        """The measure that the verb is of."""
        single = [either[0] for either in (*self.screen.having, *self.screen.where) if len(either) == 1]
        for one in single:
            if _is_flag(one) and (flag := _OF_A_COUNT.get(one.measure, one.measure)) in VERBS and flag != "held":
                return flag
            if one.measure == "net_usd" and one.value == 0:
                return "bought" if one.op == ">" else "sold"
        for way, flag in (("buying", "bought"), ("selling", "sold")):
            if any(way in one.measure or one.measure == f"quarters_{flag}" for one in single):
                return flag
        return "traded" if any(one.measure in ("relative_change", "buyers", "sellers") for one in single) else "held"

    def verb(self, *, negated: bool = False) -> str:
        if any({one.measure for one in either} == {"puts", "calls"} for either in self.screen.where):
            return "did not hold options on" if negated else "held options on"
        if (change := self._change_of_options) and not negated:
            return change
        net = ", on balance," * any(either[0].measure == "net_usd" for either in self.screen.having)
        return (f"did not {VERBS[self.deed][1]}" if negated else VERBS[self.deed][0]) + net

    @property
    def _change_of_options(self) -> str | None:
        single = {
            (either[0].measure, either[0].op, either[0].value) for either in self.screen.where if len(either) == 1
        }
        for kind in ("puts", "calls"):
            if (f"{kind}_change", ">", 0) in single:
                return f"{'opened' if (f'{kind}_before', '=', 0) in single else 'bought'} {kind} on"
            if (f"{kind}_change", "<", 0) in single:
                return f"{'closed' if (kind, '=', 0) in single else 'cut'} {kind} on"
        return None

    @property
    def when(self) -> str:
        screen, last = self.screen, quarter_label(self.last)
        families = families_of(screen)
        if screen.compare_with:
            return f"between the ends of {quarter_label(screen.compare_with)} and {last}"
        if self.first != self.last:
            return f"from {quarter_label(self.first)} to {last}"
        deciding = [self.deed, screen.row_measures[0]]
        if "history" in families and any(MEASURES[name].family == "history" for name in deciding):
            return f"up to {last}"
        of_a_quarter = any(
            MEASURES[name].family in ("trade", "before") or "change" in name or name == "turnover" for name in deciding
        )
        return f"in {last}" if of_a_quarter else f"at the end of {last}"

    @property
    def conditions(self) -> str:
        """The thresholds, as a phrase that begins with a comma."""
        said = []
        for either in (*self.screen.where, *self.screen.having):
            is_verb = len(either) == 1 and either[0].measure in (*VERBS, *_OF_A_COUNT) and _is_flag(either[0])
            is_verb |= {one.measure for one in either} == {"puts", "calls"} or (either[0].measure, either[0].value) == (
                "net_usd",
                0,
            )
            is_verb |= (
                bool(self._change_of_options)
                and either[0].measure.startswith(("puts", "calls"))
                and either[0].value == 0
            )
            if not is_verb and not (either[0].measure.endswith("streak") and _is_flag(either[0])):
                said.append(" or ".join(map(_condition, either)))
        return f", with {listed(said)}" if said else ""

    def who(self, counted: str = "managers") -> str:
        return self._named("holder", self.screen.holders) or counted

    def subject(self) -> str:
        """Return the holders with the sets that they are drawn from, for a sentence about stocks."""
        members, drawn = self.screen.holders, self.drawn("holder")
        others = listed([self._name("holder", one) for one in members.none_of if isinstance(one, str)], _NAMED)
        return (
            self.who("the managers" if drawn or others else "managers") + f" other than {others}" * bool(others) + drawn
        )

    def object(self, counted: str = "stocks") -> str:
        """The same of the securities, for a sentence about holders."""
        others = listed(
            [self._name("security", one) for one in self.screen.securities.none_of if isinstance(one, str)], _NAMED
        )
        return self.what(counted) + f" other than {others}" * bool(others) + self.drawn("security")

    def what(self, counted: str = "stocks") -> str:
        screen = self.screen
        sectors = f" in {' or '.join(screen.sectors)}" * bool(screen.sectors)
        sectors += f" outside {listed(screen.not_sectors)}" * bool(screen.not_sectors)
        return (self._named("security", screen.securities) or counted) + sectors

    def drawn(self, role: str) -> str:
        """Return the screens that its holders or securities are drawn from: " that sold Apple in 2024Q1"."""
        members = self.screen.holders if role == "holder" else self.screen.securities
        either = [self._inner(one).relative(role) for one in members.any_of if isinstance(one, Screen)]
        own = [" or ".join(either)] if either else []
        own += [self._inner(one).relative(role) for one in members.all_of if not self._is_one_of_both(one)]
        own += [self._inner(one).relative(role, negated=True) for one in members.none_of if isinstance(one, Screen)]
        return f" {' and '.join(own)}" if own else ""

    def rest(self, role: str) -> str:
        """Return what follows the date in a sentence about the holders, or the securities."""
        members, drawn = self.screen.holders if role == "holder" else self.screen.securities, self.drawn(role)
        left_out = listed([self._name(role, one) for one in members.none_of if isinstance(one, str)], _NAMED)
        drawn = f", of those{drawn}" if drawn else ""
        return f"{self.when}{self.conditions}{drawn}" + f", leaving out {left_out}" * bool(left_out)

    def relative(self, role: str, *, negated: bool = False) -> str:
        """Return it as what its holders did, or what was done with its securities: "that sold Apple in 2024Q1"."""
        limit, who = self.screen.limit, self.subject()
        if negated and self.conditions and not limit:
            return f"that are not among those {self.relative(role)}"
        if role == "holder" and families_of(self.screen) == {"book"} and not self.screen.securities:
            clause = f"that have {'no' if negated and not limit else 'a'} book {self.rest(role)}"
        elif role == "holder":
            clause = f"that {self.verb(negated=negated and not limit)} {self.object()} {self.rest(role)}"
        elif negated and not limit and not self.screen.holders.names:
            clause = f"that none of {who if who != 'managers' else 'the managers'} {self.verb()} {self.rest(role)}"
        else:
            verb = self.verb(negated=negated and not limit)
            clause = f"{self.what('').strip()} that {who} {verb} {self.rest(role)}".strip()
        return f"that are {'not ' * negated}the {limit} {self.order} of those {clause}" if limit else clause

    @property
    def measure(self) -> str:
        return self.screen.order_by or self.screen.row_measures[0]

    @property
    def is_of_falls(self) -> bool:
        """The most negative figure comes first, and is the largest of its kind."""
        tests = [one for either in (*self.screen.where, *self.screen.having) for one in either]
        below_zero = any(
            one.measure in (self.measure, "book_change_usd") and one.op in ("<", "<=") and one.value <= 0
            for one in tests
            if not isinstance(one.value, date)
        )
        signed = "change" in self.measure or self.measure.startswith(("net_", "book_growth"))
        return signed and (below_zero or self.deed in ("sold", "trimmed", "exited"))

    @property
    def superlative(self) -> str:
        if self.measure == "quarter" or MEASURES[self.measure].unit == "quarter":
            return "earliest" if self.screen.ascending else "latest"
        return "smallest" if self.screen.ascending != self.is_of_falls else "largest"

    @property
    def order(self) -> str:
        if self.measure == "quarter":
            return self.superlative
        by = noun(self.measure)
        if self.is_of_falls:
            by = by.replace("bought", "sold").replace("change in", "fall in")
        return f"{self.superlative} by {by}"

    def reading(self, about: str) -> str:
        screen = self.screen
        rest = self.rest("holder" if about in ("holder", "book") else "security")
        of_books = (
            MEASURES[self.screen.row_measures[0]].family == "book" and not screen.securities and not screen.sectors
        )
        if about == "book" or (about in ("holder", "quarter") and of_books):
            part = f"the part in {' or '.join(screen.sectors)} of " * bool(screen.sectors)
            text = f"{part}the {'book' if len(screen.holders.names) == 1 else 'books'} of {self.who()} {rest}"
        elif self.deed in ACTIONS:
            text = f"{ACTIONS[self.deed]}s of {self.what()} held by {self.subject()} {rest}"
        elif about == "quarter" and screen.holders.names and screen.securities.names and self.deed != "held":
            text = f"the quarters in which {self.who()} {self.verb()} {self.what()}, {rest}"
        elif about == "position" or (about == "quarter" and screen.holders.names and screen.securities.names):
            text = f"the position of {self.who()} in {self.what()} {rest}"
        elif about == "holder":
            who = f"those of {self.who()}" if screen.holders.names else "the managers"
            text = f"{who} that {self.verb()} {self.object()} {rest}"
        else:
            text = f"the {self.what()} that" if not screen.securities.names else f"the stakes in {self.what()} that"
            text = f"{text} {self.subject()} {self.verb().rstrip(',')} {rest}"
        groups = [group for group in screen.group_by if group in ("sector", "industry", "quarter")]
        text += f", by {listed(groups)}" * bool(groups)
        if about not in ("position", "book") and self.measure != "quarter":
            each = f" for each {screen.limit_per}" * bool(screen.limit_per)
            text += f": the {screen.limit} {self.order}{each}" if screen.limit else f", {self.order} first"
        return text

    def _inner(self, screen: Screen) -> "Described":
        last = screen.period or screen.period_end or self.last
        own = screen.period or screen.period_end or screen.period_start
        first = (
            next_quarter(screen.compare_with)
            if screen.compare_with
            else screen.period_start or (last if own else self.first)
        )
        return replace(self, screen=screen, first=first, last=last)

    def _is_one_of_both(self, inner: Screen) -> bool:
        """It is there to turn the "or" of this screen's own names into "and"."""
        screen = self.screen
        own = screen.securities.names if inner in screen.holders.all_of else screen.holders.names
        its = inner.securities.names if inner in screen.holders.all_of else inner.holders.names
        return len(own) > 1 and len(its) == 1 and its[0] in own and self._inner(inner).deed == self.deed

    def _named(self, role: str, members: Members) -> str:
        names = [self._name(role, text) for text in members.names]
        other = self.screen.securities if role == "holder" else self.screen.holders
        if len(names) > 1 and sum(map(self._is_one_of_both, other.all_of)) == len(names):
            return f"{'both' if len(names) == 2 else 'all of'} {listed(names)}"
        return _either(names)

    def _name(self, role: str, text: str) -> str:
        return self.names.get((role, text), text)


def _either(names: Sequence[str]) -> str:
    return (
        listed(names, _NAMED)
        if len(names) > _NAMED
        else " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    )


def _is_flag(condition: Condition) -> bool:
    return (condition.op, condition.value) == (">", 0)


def _condition(condition: Condition) -> str:
    measure, op, value = condition.measure, condition.op, condition.value
    if isinstance(value, date):
        return f"{noun(measure)} {op} {quarter_label(value)}"
    if (measure, op, value) == ("books_without", "=", 0):
        return "a position in every one of its books"
    if measure == "relative_change" and value < 0:
        turned = {"<": "more than", "<=": "at least", ">": "less than", ">=": "at most"}.get(op, _OPERATORS[op])
        return f"a cut of {turned} {cell(measure, -value, signed=False)}"
    if MEASURES[measure].unit == "flag" and (op, value) == ("=", 0):
        return f"no {noun(measure).removeprefix('number of ')}"
    return f"{noun(measure)} {_OPERATORS[op]} {cell(measure, value, short=False, signed=value < 0)}"
