"""Compiles a screen, and runs it: for a page of rows, for the edges behind them, or for another screen's members."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.schema.measures import MEASURES
from tidegraph.schema.screens import Condition, Grouping, Screen
from tidegraph.store.database import Connection
from tidegraph.store.ownership.screens.expressions import Expressions, at_most_one, of_main_unit
from tidegraph.store.ownership.screens.reading import COLUMNS, OF_A_TRADE, TRADE_COLUMNS, Reader
from tidegraph.store.ownership.screens.scope import Parameters, Scope

Key = tuple[Any, ...]
"""A row's value for each of `group_by`."""

_KEYS: dict[Grouping, str] = {
    "holder": "s.holder",
    "security": "s.unit",
    "stock": "s.unit",
    "sector": "n.meta ->> 'sector'",
    "industry": "n.meta ->> 'industry'",
    "quarter": "s.quarter",
}
_POSITIONS_CITED = 3
# Sums of floats carry noise, which must not put exactly a half on the wrong side of 50%.
_NOISE = 1e-12


@dataclass(frozen=True)
class Found:
    rows: list[tuple[Key, dict[str, Any]]]
    totals: dict[str, float | None] | None


@dataclass(frozen=True)
class Behind:
    """One of the positions that a row sums."""

    holder: UUID
    quarter: date
    edge_ids: list[UUID]


async def page(conn: Connection, screen: Screen, scope: Scope, offset: int, size: int) -> Found:
    compiler = _Compiler(screen, scope)
    keys, names = compiler.keys, screen.row_measures
    if screen.limit and not screen.limit_per:
        size = max(0, min(size, screen.limit - offset))
    cut = f"{compiler.first_rows()} LIMIT {compiler.given(size, 'bigint')} OFFSET {compiler.given(offset, 'bigint')}"
    totals = compiler.totals() if screen.totals else {}
    if totals:
        sums = ", ".join(f"{sql} AS t{n}" for n, sql in enumerate(totals.values()))
        cut = f"""SELECT * FROM (SELECT {sums} FROM kept) totals
                  LEFT JOIN (SELECT *, true AS present FROM ({cut}) cut) cut ON true {compiler.order()}"""
    records = await compiler.fetch(conn, compiler.rows(), cut)
    rows = [
        (tuple(record[key] for key in keys), {name: record[f"m{n}"] for n, name in enumerate(names)})
        for record in records
        if record.get("present", True)
    ]
    return Found(rows, {name: records[0][f"t{n}"] for n, name in enumerate(totals)} or None)


async def members(conn: Connection, screen: Screen, scope: Scope, group: Grouping, *, possibly: bool) -> set[UUID]:
    """Return the holders or securities of a screen's rows. With `possibly`, a condition that is unknown is met."""
    compiler = _Compiler(screen, scope, possibly)
    if not (screen.limit or screen.having):
        found = await compiler.fetch(conn, compiler.select([f"DISTINCT {_KEYS[group]}"]), "TABLE kept")
        return {row[0] for row in found}
    key = compiler.keys[screen.group_by.index(group)]
    chosen = compiler.first_rows() if screen.limit else "SELECT * FROM kept"
    if screen.limit and not screen.limit_per:
        chosen += f" LIMIT {compiler.given(screen.limit, 'bigint')}"
    return {row[0] for row in await compiler.fetch(conn, compiler.rows(), f"SELECT DISTINCT {key} FROM ({chosen}) r")}


async def behind(conn: Connection, screen: Screen, scope: Scope, keys: Sequence[Key]) -> dict[Key, list[Behind]]:
    """Return the positions that add most to each of these rows."""
    compiler = _Compiler(screen, scope)
    groups = [_KEYS[group] for group in screen.group_by]
    partition = f"PARTITION BY {', '.join(groups)}" if groups else ""
    place = f"row_number() OVER ({partition} ORDER BY {compiler.bearing()}, s.holder, s.unit) AS place"
    cells = [*compiler.key_cells, "s.holder, s.quarter, s.edges", place]
    among = []
    if compiler.expressions.rows_are_positions:
        ids = [n for n, group in enumerate(groups) if group in ("s.holder", "s.unit")]
        arrays = ", ".join(compiler.given([key[n] for key in keys], "uuid[]") for n in ids)
        among.append(f"({', '.join(groups[n] for n in ids)}) IN (SELECT * FROM unnest({arrays}))")
    select = compiler.select(cells, among, with_edges=True)
    wanted, found = set(keys), dict[Key, list[Behind]]()
    for row in await compiler.fetch(
        conn, select, f"SELECT * FROM kept WHERE place <= {_POSITIONS_CITED} ORDER BY place"
    ):
        if (key := tuple(row[name] for name in compiler.keys)) in wanted:
            ids_behind = [UUID(text) for text in dict.fromkeys((row["edges"] or "").split())]
            found.setdefault(key, []).append(Behind(row["holder"], row["quarter"], ids_behind))
    return found


class _Compiler:
    def __init__(self, screen: Screen, scope: Scope, possibly: bool = False) -> None:
        self.screen, self.possibly, self.given = screen, possibly, Parameters()
        self.reader = Reader(scope, self.given)
        self.expressions = Expressions(screen.group_by, scope)
        self.keys = [f"g{n}" for n in range(len(screen.group_by))]
        self.key_cells = [f"{_KEYS[group]} AS g{n}" for n, group in enumerate(screen.group_by)]

    async def fetch(self, conn: Connection, kept: str, final: str) -> Sequence[Any]:
        sql = f"WITH spans AS ({self.reader.spans()}), k AS ({self.reader.books()}), kept AS ({kept}) {final}"
        # The best plan for three securities is the worst for three thousand.
        await conn.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        return await conn.fetch(sql, *self.given.values)

    def rows(self) -> str:
        screen = self.screen
        cells = [f"{self.expressions.of_row(name)} AS m{n}" for n, name in enumerate(screen.row_measures)]
        select = self.select([*self.key_cells, *cells])
        if not self.expressions.rows_are_positions:
            select += f" GROUP BY {', '.join(_KEYS[group] for group in screen.group_by) or '()'}"
        having = [self._either(either, self._column) for either in screen.having]
        return f"SELECT * FROM ({select}) r WHERE {' AND '.join(having) or 'true'}"

    def select(self, cells: Sequence[str], further: Sequence[str] = (), *, with_edges: bool = False) -> str:
        where = [*(self._either(either, self.expressions.of_position) for either in self.screen.where), *further]
        head, tests = ", ".join(cells), " AND ".join(where) or "true"
        positions, known = self._positions(set(re.findall(r"\bs\.(\w+)", f"{head} {tests}")), with_edges)
        head, tests = (re.sub(r"\bk\.\w+", lambda name: known.get(name[0], name[0]), sql) for sql in (head, tests))
        same_holder = "{0}.holder = s.holder" + " AND {0}.quarter = s.quarter" * self.reader.scope.by_quarter
        joined: dict[str, tuple[Callable[[], str], str]] = {
            "k": (lambda: "TABLE k", same_holder.format("k")),
            "c": (self.reader.shapes, same_holder.format("c")),
            "t": (self.reader.volumes, same_holder.format("t")),
            "h": (self.reader.careers, "h.holder = s.holder"),
            "a": (self.reader.actions, "(a.unit, a.quarter) = (s.unit, s.quarter)"),
            "n": (lambda: "SELECT node_id, meta FROM graph_nodes WHERE kind = 'security'", "n.node_id = s.unit"),
        }
        used = set(re.findall(r"\b([a-z])\.", f"{head} {tests}"))
        joins = [f"LEFT JOIN ({sql()}) {name} ON {on}" for name, (sql, on) in joined.items() if name in used]
        return f"SELECT {head} FROM ({positions}) s {' '.join(joins)} WHERE {tests}"

    def _positions(self, columns: set[str], with_edges: bool) -> tuple[str, dict[str, str]]:
        """Return the cheapest query of the positions, and what it makes needless to look up in the books."""
        scope, parts = self.reader.scope, self._parts()
        if scope.by_quarter and scope.lineage.filers_overlap:
            return self.reader.positions(parts, columns, with_edges=with_edges), {}
        if parts == {"now"} and not with_edges:
            own_book = {} if scope.every_book else {"k.value": "s.book", "k.gross": "s.gross"}
            return self.reader.holdings({*columns, "book", "gross"}), {"k.has_now": "true", **own_book}
        summed = scope.is_netted or scope.has_stated_trades or with_edges
        if summed or parts - {"now"} != {"trades"}:
            return self.reader.positions(parts, columns, with_edges=with_edges), {}
        tests = self._trade_tests
        if parts == {"trades"} or (tests and columns <= {"holder", "unit", "quarter", *TRADE_COLUMNS}):
            positions, complete = self.reader.trades(columns, tests), "true"
        else:
            positions = self.reader.holdings_and_trades({*columns, "uncompared"}, tests)
            complete = "(s.uncompared IS NULL)"
        return positions, {"k.has_now": "true", "k.complete": "s.compared" if scope.every_book else complete}

    @property
    def _trade_tests(self) -> list[list[str]]:
        """The tests of `where` that only a traded position meets."""
        tests = [] if self.possibly else self.screen.where
        return [[one.measure for one in either] for either in tests if all(map(_needs_a_trade, either))]

    def first_rows(self) -> str:
        screen = self.screen
        if not screen.limit_per:
            return f"SELECT * FROM kept {self.order()}"
        key = self.keys[screen.group_by.index(screen.limit_per)]
        return f"""SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY {key} {self.order()}) AS place FROM kept) r
                   WHERE place <= {self.given(screen.limit, "bigint")} {self.order()}"""

    def order(self) -> str:
        """Ties go to the further measures in turn, so that pages never overlap."""
        screen = self.screen
        by = screen.order_by or screen.row_measures[0]
        first = self.keys[screen.group_by.index("quarter")] if by == "quarter" else self._column(by)
        rest = [f"{self._column(name)} DESC NULLS LAST" for name in screen.row_measures if name != by]
        return f"ORDER BY {', '.join([f'{first} {_direction(screen)} NULLS LAST', *rest, *self.keys])}"

    def bearing(self) -> str:
        """Order a row's positions by their part in the measure that leads it, and then by dollars."""
        screen = self.screen
        name = screen.order_by if screen.order_by in MEASURES else screen.row_measures[0]
        about, own = MEASURES[name or ""], self.expressions.of_position(name or "")
        if about.unit == "text":
            first = f"{own} IS NULL"
        elif about.unit == "quarter" or name == "rank":
            first = f"{own} {'DESC' if name == 'last_held' else 'ASC'} NULLS LAST"
        else:
            first = f"abs({own}) DESC NULLS LAST"
        return f"{first}, s.size DESC NULLS LAST"

    def totals(self) -> dict[str, str]:
        screen = self.screen
        key = dict(zip(screen.group_by, self.keys, strict=True))
        unit = key.get("security") or key.get("stock")
        found = {"row_count": "count(*)"}
        found |= {"holder_count": f"count(DISTINCT {key['holder']})"} if "holder" in key else {}
        found |= {"security_count": f"count(DISTINCT {unit})"} if unit else {}
        for name in screen.row_measures:
            about, column = MEASURES[name], self._column(name)
            # The same shares in two quarters are not twice as many, nor is a book repeated beside each position.
            repeated = ("quarter" in key and about.family != "trade") or (about.family == "book" and len(key) > 1)
            if about.adds_up and not repeated:
                found[name] = f"CASE WHEN count(*) = 0 THEN 0 ELSE sum({column}) END::float8"
                if about.unit == "shares" and not self.reader.scope.is_of_one_unit:
                    alike = at_most_one(unit, f"{column} <> 0") if unit else "count(*) < 2"
                    main = of_main_unit(column, unit, self.reader.scope.main_unit) if unit else "NULL"
                    found[name] = f"CASE WHEN {alike} THEN {found[name]} ELSE {main} END"
        return found

    def _parts(self) -> set[str]:
        """Choose what is read, and with that which positions there are."""
        screen, scope = self.screen, self.reader.scope
        used = " ".join(map(self.expressions.of_position, screen.all_measures))
        used += " ".join(map(self.expressions.of_row, screen.row_measures))
        columns = set(re.findall(r"\bs\.(\w+)", used))
        parts = {part for part, own in COLUMNS.items() if columns & own.keys()}
        families = {MEASURES[name].family for name in screen.all_measures}
        whole_books = set(screen.group_by) <= {"holder", "quarter"}
        unfiltered = scope.securities is None and not scope.not_securities
        if whole_books and unfiltered and families == {"book"}:
            return set()
        # Where each book has a row anyway, positions that were not traded add nothing to sums of trades.
        sums_trades = scope.every_book and families == {"trade"} and parts == {"trades"} and not scope.is_netted
        parts |= set() if self._trade_tests or sums_trades else {"now"}
        return parts | ({"before", "history"} & families)

    def _column(self, measure: str) -> str:
        return f"m{self.screen.row_measures.index(measure)}"

    def _either(self, conditions: Sequence[Condition], sql_of: Callable[[str], str]) -> str:
        tests = " OR ".join(self._test(one, sql_of(one.measure)) for one in conditions)
        return f"({tests}) IS NOT false" if self.possibly else f"({tests})"

    def _test(self, condition: Condition, sql: str) -> str:
        value, op = condition.value, condition.op
        if isinstance(value, date):
            return f"{sql} {op} {self.given(value, 'date')}"
        low, high = value - abs(value) * _NOISE, value + abs(value) * _NOISE
        if op in ("=", "!="):
            between = f"BETWEEN {self.given(low, 'float8')} AND {self.given(high, 'float8')}"
            return f"{sql} {'NOT ' * (op == '!=')}{between}"
        return f"{sql} {op} {self.given(high if op in ('>', '<=') else low, 'float8')}"


def _needs_a_trade(condition: Condition) -> bool:
    return condition.measure in OF_A_TRADE and (condition.op, condition.value) == (">", 0)


def _direction(screen: Screen) -> str:
    return "ASC" if screen.ascending else "DESC"
