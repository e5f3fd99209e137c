"""One row of a screen as a name, as a sentence and as a table's cells."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tidegraph.queries.screening.cells import cell
from tidegraph.queries.telling.describing import Described, noun
from tidegraph.schema.doubts import FIRST_REPORTED
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import ScreenRow
from tidegraph.wording import counted, dollars, listed, number, percent

# Above this, "adding 3,000%" says less than the two counts do.
_MANIFOLD = 10
_MOST_COLUMNS = 6
_ONLY_IF_ANY = (
    "puts",
    "calls",
    "options_usd",
    "principal",
    "action",
    "puts_before",
    "calls_before",
    "puts_change",
    "calls_change",
)
_OF_A_SENTENCE = {
    *("shares", "value_usd", "weight", "change", "net_usd", "bought_usd", "sold_usd", "traded_usd", "relative_change"),
    *("shares_bought", "shares_sold", "shares_before", "puts", "calls", "options_usd", "principal", "first_book"),
    *("value_before_usd", "weight_before", "shares_as_filed", "weight_change"),
    *("puts_before", "calls_before", "puts_change", "calls_change"),
}
_SAME_AS_NET = ("bought_usd", "sold_usd", "traded_usd", "shares_bought", "shares_sold")


@dataclass(frozen=True)
class RowWords:
    described: Described
    rows: Sequence[ScreenRow]
    called: Callable[[ScreenRow], tuple[str, str | None]]
    """The name and the tickers of the share classes that a row sums."""
    first_reported: Callable[[ScreenRow], bool]

    @cached_property
    def measures(self) -> list[str]:
        return self.described.screen.row_measures

    @cached_property
    def of_positions(self) -> bool:
        screen = self.described.screen
        one_security = {"security", "stock"} & set(screen.group_by) or len(screen.securities.names) == 1
        return "holder" in screen.group_by and bool(one_security)

    @cached_property
    def _namesakes(self) -> set[str]:
        names = Counter(
            name for name, _ in {(row["display_name"], row["cusip"]) for row in self.rows if not row["ticker"]}
        )
        return {name for name, count in names.items() if count > 1}

    def security(self, row: ScreenRow) -> str:
        if not row["security"]:
            return self.described.what()
        name, code = self.called(row)
        code = code or (row["cusip"] if name in self._namesakes else None)
        return f"{name} ({code})" if code and code != name else name

    @cached_property
    def keys(self) -> list[str]:
        """The groups that tell the rows apart, which a single holder or security that was asked for does not."""
        screen = self.described.screen
        groups: list[str] = ["security" if group == "stock" else group for group in screen.group_by]
        fixed = {
            "holder": len(screen.holders.names) == 1,
            "security": len(screen.securities.names) == 1 and len({row["cusip"] for row in self.rows}) < 2,
        }
        return [group for group in groups if not fixed.get(group)] or groups[-1:]

    def key(self, row: ScreenRow, group: str) -> str:
        return self.security(row) if group == "security" else str(row[group] or f"Unknown {group}")

    def name(self, row: ScreenRow) -> str:
        if self.keys == ["holder", "security"] and len(self.described.screen.securities.names) == 1:
            # The company goes without saying.
            return f"{row['holder']} in {self.called(row)[1] or self.security(row)}"
        return " in ".join(self.key(row, group) for group in self.keys) or "All"

    def figure(self, row: ScreenRow, measure: str) -> str:
        """Return one figure so that it stands by itself: "1,200 shares", "14 holders"."""
        about, value = MEASURES[measure], row[measure]
        text = cell(measure, value, short=False)
        if value is None or about.unit in ("usd", "quarter", "text"):
            return text
        if measure == "concentration":
            return f"an index of {text}"
        if about.unit == "shares":
            return f"{text} shares"
        if about.unit in ("flag", "count"):
            plural = noun(measure).removeprefix("number of ")
            return counted(int(value), plural.removesuffix("s"), plural)
        return counted(int(value), "quarter") if about.family == "history" and about.unit == "number" else text

    def sentence(self, row: ScreenRow) -> str:
        when = f"in {row['quarter']}" if row["quarter"] else self.described.when
        if not self.of_positions:
            return f"{self.name(row)}: {self._figures(row, self.shown)}"
        rest = [name for name in self.shown if name not in (*_OF_A_SENTENCE, "rank") and MEASURES[name].unit != "flag"]
        place = f", number {row['rank']} in the book" if row["rank"] and row["value_usd"] else ""
        further = f"; {figures}" if (figures := self._figures(row, rest)) else ""
        return f"{row['holder']} {self._position(row, when, place)}{further}"

    def _figures(self, row: ScreenRow, measures: Sequence[str]) -> str:
        known = [name for name in measures if row[name] is not None]
        return ", ".join(
            self.figure(row, name)
            if MEASURES[name].unit in ("flag", "count") and not name.endswith("before")
            else f"{noun(name)} {cell(name, row[name], short=False)}"
            for name in known
        )

    def _position(self, row: ScreenRow, when: str, place: str) -> str:
        screen, security, change = self.described.screen, self.security(row), row["change"]
        at_end = f"at the end of {row['quarter'] or quarter_label(self.described.last)}"
        if (
            screen.compare_with
            and row["weight_change"] is None
            and row["shares_before"] is not None
            and row["shares"] is not None
        ):
            earlier = f"{number(round(row['shares_before']))} at the end of {quarter_label(screen.compare_with)}"
            deed = f": it {self._trade(row)} on balance" if change else ": it did not trade, on balance" * (change == 0)
            ratio = row["relative_change"]
            size = f" ({percent(ratio, signed=True)})" if ratio and ratio <= _MANIFOLD else ""
            return f"held {self._stake(row, security)} {at_end}, against {earlier}{size}{deed}"
        for kind in ("puts", "calls"):
            if row[f"{kind}_change"] and row[f"{kind}_before"] is not None and row[kind] is not None:
                counts = f"{number(round(row[f'{kind}_before']))} shares to {number(round(row[kind]))}"
                return f"took its {kind} on {security} from {counts} {when}"
        of_trades = MEASURES[self.measures[0]].family == "trade" or (row["quarter"] and change)
        if not change and row["shares"] and self.first_reported(row):
            return f"held {self._stake(row, security)} {at_end}: {FIRST_REPORTED}"
        if change and of_trades:
            return f"{self._trade(row, f' of {security}')} {when}{self._effect(row)}"
        if row["weight_change"] is not None and row["weight"] is not None and row["weight_before"] is not None:
            deed = f": it {self._trade(row)}" if change else ", with no trade" * (change == 0)
            course = f"{percent(row['weight_before'])} of its book to {percent(row['weight'])}"
            return f"saw {security} go from {course} {when}{deed}"
        if "shares" not in self.measures and not row["value_usd"]:
            return f"in {security} {when}"
        if not any(row[name] for name in ("shares", "value_usd", "puts", "calls", "principal")):
            return f"reported {'no position in' if 'puts' in self.measures else 'no shares of'} {security} {at_end}"
        if of_trades and change == 0:
            return f"did not trade {security} {when}: it held {self._stake(row)}"
        deed = (
            f"; it {self._trade(row)} in the quarter" if change and self.described.first == self.described.last else ""
        )
        return f"held {self._stake(row, security)} {at_end}{place}{deed}"

    def _stake(self, row: ScreenRow, security: str = "") -> str:
        of = f" of {security}" * bool(security)
        size = [dollars(row["value_usd"])] if row["value_usd"] else []
        size += [f"{percent(row['weight'])} of its book"] if row["weight"] else []
        options = [f"{kind} on {number(round(row[kind]))} shares" for kind in ("puts", "calls") if row[kind]]
        if options and row["options_usd"]:
            options[-1] += f" ({dollars(row['options_usd'])} under them)"
        if row["principal"] and not row["shares"]:
            own = [f"bonds{of} with {dollars(row['principal'])} of principal"]
        elif row["shares"] is None and size:
            own = [f"a position{of.replace(' of', ' in', 1)}"]
        elif row["shares"] or not options:
            own = [f"{cell('shares', row['shares'])} shares{of}"]
        else:
            return f"{listed(options)}{of}" + (", and no shares" if row["shares"] == 0 else "")
        return listed([own[0] + (f" ({', '.join(size)})" if size else ""), *options])

    def _trade(self, row: ScreenRow, of: str = "") -> str:
        change, value = row["change"], row["net_usd"]
        return f"{'bought' if change > 0 else 'sold'} {cell('shares', abs(change))} shares{of}" + (
            f" ({dollars(abs(value))})" if value else ""
        )

    def _effect(self, row: ScreenRow) -> str:
        ratio = row["relative_change"]
        if row["new"]:
            return ", a new position" + (f" that is {percent(row['weight'])} of its book" if row["weight"] else "")
        if row["exited"]:
            return ", its whole position"
        if row["shares"] is None:
            return ""
        size = (
            ""
            if ratio is None or (ratio > _MANIFOLD and self.described.measure != "relative_change")
            else f", {'adding' if ratio > 0 else 'a cut of'} {percent(abs(ratio))}"
        )
        return f"{size}, to {cell('shares', row['shares'])}"

    @cached_property
    def shown(self) -> list[str]:
        """The measures worth a column."""
        rows, ordered = self.rows, self.described.measure
        found = []
        for name in self.measures:
            empty = name in _ONLY_IF_ANY and not any(row[name] for row in rows)
            same = name == "shares_as_filed" and all(row[name] == row["shares"] for row in rows)
            said = self.of_positions and (
                MEASURES[name].unit == "flag" or (name in _SAME_AS_NET and "net_usd" in self.measures)
            )
            unknown = all(row[name] is None for row in rows) and name != ordered
            if not (empty or same or said or unknown or name == "first_book"):
                found.append(name)
        return found

    @cached_property
    def _columns(self) -> list[str]:
        rare = [name for name in self.shown if name in (*_ONLY_IF_ANY, "shares_as_filed")]
        usual = [name for name in self.shown if name not in rare][:_MOST_COLUMNS]
        return [name for name in self.shown if name in (*rare, *usual)]

    @property
    def headings(self) -> list[str]:
        keys = ["Manager" if group == "holder" else group.capitalize() for group in self.keys]
        return keys + [
            (">" if MEASURES[name].unit not in ("text", "quarter") else "") + self._title(name)
            for name in self._columns
        ]

    def _title(self, measure: str) -> str:
        earlier, title = self.described.screen.compare_with, MEASURES[measure].title
        if earlier and title.endswith(" before"):
            return title.replace("before", quarter_label(earlier))
        if earlier and (
            f"{measure}_before" in self.measures
            or measure.replace("_usd", "_before_usd") in set(self.measures) - {measure}
        ):
            return f"{title} {quarter_label(self.described.last)}"
        return "Held after" if measure == "shares" and MEASURES[self.measures[0]].family == "trade" else title

    def cells(self, row: ScreenRow) -> list[str]:
        return [*(self.key(row, group) for group in self.keys), *(self._cell(row, name) for name in self._columns)]

    def _cell(self, row: ScreenRow, measure: str) -> str:
        if measure == "change" and not row[measure] and self.first_reported(row):
            return "first reported"
        if measure == "relative_change" and (row["new"] or row["exited"]):
            return "new" if row["new"] else "exited"
        return "" if measure in _ONLY_IF_ANY and not row[measure] else cell(measure, row[measure])
