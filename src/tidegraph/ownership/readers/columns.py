"""The fields of a table, found under any of their usual names and read as text, numbers or dates."""

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NoReturn

import polars as pl

from tidegraph.files.tables import ParsedTable
from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import Hints
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Unreadable
from tidegraph.text import spellings
from tidegraph.wording import counted

Aliases = Mapping[str, str]
"""For each field, its headers in order of preference: lower case, no underscores, a space between them."""

CUSIP = "cusip cusip9 cusipnumber cusipno cusipcode"
TICKER = "ticker symbol tickersymbol stockticker tic"
DATE = "date asof asofdate"
CUSIP_AS_NUMBER = "is a CUSIP that a spreadsheet made a number; import the column as text"
WAS_ROUNDED = "was rounded by a spreadsheet; save it with every digit"
MISSPELLED = "is not a number, or is spelled unlike the others"

_UNIT = re.compile(
    r"_(?:in_)?(?:usd_)?(x_?1_?000|000s?|thousands?|k|mm?|mn|millions?|bn?|billions?|usd|dollars)(_usd)?$"
)
_CURRENCY = re.compile(
    r"(^|_)(in_)?(eur|euros?|gbp|gbx|jpy|yen|chf|cad|aud|nzd|hkd|sgd|cny|rmb|inr|krw|sek|nok|dkk|brl|mxn|zar|local)(?=_|$)"
)
_SCALES = {"x": 1e3, "0": 1e3, "t": 1e3, "k": 1e3, "m": 1e6, "b": 1e9, "u": 1.0, "d": 1.0}
# Enough rows to show a decimal mark or an order of dates, without a pass over a large table.
_ROWS_FOR_MARK, _ROWS_FOR_ORDER = 5000, 1000


def find_columns(header: list[str], aliases: Aliases) -> dict[str, str]:
    """Return the column of each field that the header has."""
    plain = {_UNIT.sub("", name).replace("_", ""): name for name in reversed(header) if "__" not in name}
    found = {field: [plain[alias] for alias in names.split() if alias in plain] for field, names in aliases.items()}
    return {field: columns[0] for field, columns in found.items() if columns}


class Columns:
    """Reads fields of a table. One that the table lacks is all null; a cell that makes no sense raises `Unreadable`."""

    def __init__(self, table: ParsedTable, aliases: Aliases, hints: Hints) -> None:
        self.table = table
        self.hints = hints
        self.found = find_columns(table.frame.columns, aliases)
        self.warnings: list[Notice] = []
        self.unread = [name for name in table.frame.columns if name not in self.found.values()]
        if sheets := ", ".join(map(repr, table.unread_sheets)):
            self.warnings.append(Notice(code="sheets_not_read", message=f"these sheets were not read: {sheets}"))
        if table.frame.is_empty():
            raise Unreadable("it has a header and no rows")
        for column in self.found.values():
            twins = [name for name in table.frame.columns if name.startswith(f"{column}__")]
            if any(not table.frame[twin].equals(table.frame[column]) for twin in twins):
                raise Unreadable(f"it has two different columns named {column!r}; rename or remove one")
        for name in self.unread:
            if _CURRENCY.search(name) and set(find_columns([_CURRENCY.sub("", name)], aliases)) - set(self.found):
                self.not_read(name, "amounts must be in US dollars")
        if table.separator:
            for cells in table.frame.iter_columns():
                swallowed = cells.str.contains(rf"\n(.*[{table.separator}]){{{table.frame.width - 1}}}")
                self.refuse(swallowed, cells, "opens a quote that runs on into the next rows")

    def __contains__(self, field: str) -> bool:
        return field in self.found

    def left_out(self, count: int, noun: str, why: str) -> None:
        if count:
            self.warnings.append(Notice(code="left_out", message=f"left out {counted(count, noun)} {why}"))

    def not_read(self, column: str, why: str) -> None:
        self.unread = [name for name in self.unread if name != column]
        self.warnings.append(Notice(code="column_not_read", message=f"column {column!r} was not read: {why}"))

    def without(self, rows: pl.Series, noun: str) -> "Columns":
        """Return the same fields without these rows, each of which is a `noun`."""
        if rows.all():
            raise Unreadable(f"each of its rows is a {noun}")
        rest = copy(self)
        rest.table = replace(self.table, frame=self.table.frame.filter(~rows), rows=self.table.rows.filter(~rows))
        rest.warnings = [warning for warning in self.warnings if warning.code != "numbers_rounded"]
        first = self.table.rows.filter(rows).head(1)
        rest.left_out(int(rows.sum()), noun, f"among its rows, the first in row {first.first()!s}")
        return rest

    def text(self, field: str) -> pl.Series:
        if field not in self.found:
            return pl.repeat(None, self.table.frame.height, dtype=pl.String, eager=True).alias(field)
        return spellings.plain_text(self.table.frame[self.found[field]])

    def words(self, field: str) -> pl.Series:
        """Return text, and null for a dash or N/A."""
        return self.text(field).str.slice(0, 500).replace(["-", "--", "N/A", "#N/A"], [None] * 4)

    def keywords(self, field: str, meanings: Mapping[str, str], advice: str) -> pl.Series:
        """Return the meaning whose pattern each cell matches. A blank is null."""
        cells = self.words(field)
        word = pl.lit(cells.str.to_lowercase().str.strip_chars_end(". "))
        matches = (pl.when(word.str.contains(f"^({pattern})$")).then(pl.lit(to)) for to, pattern in meanings.items())
        meant = pl.select(pl.coalesce(matches)).to_series()
        self.refuse(meant.is_null() & cells.is_not_null(), cells, advice)
        return meant

    def cusips(self, field: str = "cusip") -> pl.Series:
        cells = self.text(field)
        self.refuse(cells.str.contains(identifiers.LOST_CUSIP), cells, CUSIP_AS_NUMBER)
        codes = cells.filter(cells.str.contains(r"\d")).str.to_uppercase()
        # Academic databases leave the check digit off. A code that only lost its zeros has no letter and no zero first.
        eight = codes.filter(codes.str.len_chars() == 8)
        if codes.str.contains(r"^\w{4,8}$").all() and eight.str.contains("^0|[A-Z]").any():
            whole = {code: code.zfill(8) + identifiers.check_digit(code.zfill(8)) for code in codes.unique()}
            cells = cells.str.to_uppercase().replace(whole)
        elif lettered := set(eight.filter(eight.str.contains(r"^[0-9A-Z]+$") & eight.str.contains("^0|[A-Z]"))):
            cells = cells.str.to_uppercase().replace({code: identifiers.whole_cusip(code) for code in lettered})
        return pl.select(identifiers.cusip(pl.lit(cells))).to_series()

    def tickers(self, field: str = "ticker") -> pl.Series:
        return pl.select(identifiers.ticker(pl.lit(self.text(field)))).to_series()

    def ciks(self, field: str = "cik") -> pl.Series:
        return pl.select(identifiers.cik(pl.lit(self.text(field)))).to_series()

    def numbers(self, field: str, *, exact: bool = False) -> pl.Series:
        """Return floats, times the unit that the header names. With `exact`, refuse what a spreadsheet has rounded."""
        cells = self.text(field)
        scale = _scale(cells.name)
        if cells.str.contains(r"^-?[0-9]{1,17}$").all():
            return cells.cast(pl.Float64) * scale
        bare = spellings.bare_numbers(cells)
        rounded = bare.str.contains(spellings.ROUNDED)
        if exact:
            self.refuse(rounded, cells, WAS_ROUNDED)
        elif rounded.any():
            message = f"a spreadsheet rounded numbers in column {cells.name!r}, such as {cells.filter(rounded)[0]}"
            self.warnings.append(Notice(code="numbers_rounded", message=message))
        if (mark := self._mark_of(bare)) is None:
            advice = 'can be read with "." or "," as the decimal mark; give the decimal mark'
            self.refuse(bare.str.contains(spellings.TWO_READINGS), cells, advice)
        numbers = _to_numbers(bare, mark, scale)
        self.refuse(numbers.is_null() & (bare != ""), cells, MISSPELLED)
        return numbers

    def numbers_or_null(self, field: str) -> pl.Series:
        """Return what `numbers` would, with null for a cell that is no number. It refuses nothing."""
        cells = self.text(field)
        bare = spellings.bare_numbers(cells)
        return _to_numbers(bare, self._mark_of(bare), _scale(cells.name))

    def _mark_of(self, bare: pl.Series) -> str | None:
        mark = self.hints.decimal_mark if self.table.separator else None
        return mark or _only(spellings.decimal_marks(bare)) or self._decimal_mark

    def dates(self, field: str, usual_order: str | None = None) -> pl.Series:
        """Return dates. `usual_order` is the format's own, for when neither the cells nor the user settle it."""
        cells = self.text(field).replace(spellings.BLANKS, [None] * len(spellings.BLANKS))
        readings = {text: spellings.date_readings(text) for text in cells.drop_nulls().unique()}
        self.refuse(cells.is_in([text for text in readings if not readings[text]]), cells, "is not a date")
        orders = spellings.date_orders(readings.values())
        if all("." in text for text, reading in readings.items() if len(reading) > 1):
            usual_order = None if usual_order == "mdy" else "dmy"
        order = _only(orders) or self.hints.date_order or (None if orders else self._date_order or usual_order)
        if order is None:
            unsettled = [text for text, reading in readings.items() if len(set(reading.values())) > 1]
            advice = "can be read month first or day first; give the date order, or write 2024-03-31"
            self.refuse(cells.is_in(unsettled), cells, advice)
        days = {text: reading.get(order or "any") or next(iter(reading.values())) for text, reading in readings.items()}
        return cells.replace_strict(days, default=None, return_dtype=pl.Date)

    def require(self, values: pl.Series, what: str) -> pl.Series:
        if values.has_nulls():
            self._fail(values.is_null().arg_true()[0], f"has no {what}")
        return values

    def refuse(self, wrong: pl.Series, cells: pl.Series, complaint: str) -> None:
        if wrong.any():
            at = wrong.arg_true()[0]
            self._fail(at, f"in column {cells.name!r}, {(cells[at] or '')[:60]!r} {complaint}", ":")

    def _fail(self, at: int, complaint: str, joint: str = "") -> NoReturn:
        raise Unreadable(f"row {self.table.rows[at]}{joint} {complaint}")

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the other columns show or, failing that, the one that goes with the separator."""
        marks = [
            spellings.decimal_marks(spellings.bare_numbers(cells)) for cells in self.table.frame.head(_ROWS_FOR_MARK)
        ]
        return _only(set().union(*marks)) or ("." if self.table.separator in (",", None) else None)

    @cached_property
    def _date_order(self) -> str | None:
        texts = {
            text for cells in self.table.frame.head(_ROWS_FOR_ORDER) for text in cells.drop_nulls() if text[0].isdigit()
        }
        return _only(spellings.date_orders(map(spellings.date_readings, texts)))


def _scale(column: str) -> float:
    unit = _UNIT.search(column)
    return _SCALES[unit[1][0]] if unit else 1.0


def _to_numbers(bare: pl.Series, mark: str | None, scale: float) -> pl.Series:
    """With no mark settled, the cells at fault are those that differ from most."""
    numbers = min((spellings.to_numbers(bare, one) for one in mark or ".,"), key=pl.Series.null_count)
    return numbers if scale == 1 else (numbers * scale).round(6)


def _only(choices: set[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None
