"""The edges and books that a screen reads, summed into one row a position. Only what its measures need is read."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from uuid import UUID

from tidegraph.schema.periods import previous_quarter, quarter_start, quarters_between
from tidegraph.store.graph.doubts import DOUBTFUL, FIRST_REPORT
from tidegraph.store.ownership.positions import ENDS_POSITION, GROSS, NEXT_PERIOD, QUARTER_OF_EDGE
from tidegraph.store.ownership.screens.scope import Parameters, Scope
from tidegraph.store.ownership.successions import joined_books

# It keeps each attribute from being read again for every expression that uses it. Postgres takes a bare 0, which needs
# a cast, for a real offset, and then runs nothing above it in parallel.
_FENCE = "OFFSET '0'"
_VALUE = "(e.attrs -> 'valueUsd')::float8"
_SHARES = "e.weight::float8 * {factor}"
_HELD = {
    "shares": _SHARES,
    "filed": "e.weight::float8",
    "value": _VALUE,
    "puts": "(e.attrs -> 'putShares')::float8 * {factor}",
    "calls": "(e.attrs -> 'callShares')::float8 * {factor}",
    "options": "(e.attrs -> 'optionsValueUsd')::float8",
    "principal": "(e.attrs -> 'principal')::float8",
    "lines": "1::float8",
    "book": "b.value_usd",
    "gross": GROSS,
    "uncompared": "CASE WHEN b.compared_with IS NULL THEN 1::float8 END",
    "suspects": f"CASE WHEN {DOUBTFUL} THEN 1::float8 END",
}
_TRADED = {
    # A row of `rotation_edges` may state options alone, which says nothing of the shares.
    "net": f"nullif({_SHARES}, 0) * CASE e.relation WHEN 'sold' THEN -1 ELSE 1 END",
    "doubts": f"CASE WHEN {DOUBTFUL} THEN 1::float8 END",
    "openings": f"CASE WHEN e.attrs -> 'sharesBefore' = '0' AND NOT {DOUBTFUL} THEN 1::float8 END",
    "closings": f"CASE WHEN e.attrs -> 'sharesAfter' = '0' AND NOT {DOUBTFUL} THEN 1::float8 END",
    **{
        f"{side}_{name}": f"CASE WHEN e.relation = '{side}' AND e.attrs ? 'valueUsd' THEN {amount} END"
        for side in ("bought", "sold")
        for name, amount in (("shares", _SHARES), ("value", _VALUE))
    },
}
_AFTER_A_TRADE = {
    "shares": "(e.attrs -> 'sharesAfter')::float8 * {factor}",
    "filed": "(e.attrs -> 'sharesAfter')::float8",
}
_OF_ONE_TRADE = {
    **{f"{side}_shares": "abs(net)" for side in ("bought", "sold")},
    **{f"{side}_value": "dollars" for side in ("bought", "sold")},
}
TRADE_COLUMNS = {*_TRADED, *_AFTER_A_TRADE}
OF_A_TRADE = {
    "traded": "true",
    **dict.fromkeys(("bought", "added"), "e.relation = 'bought'"),
    **dict.fromkeys(("sold", "trimmed"), "e.relation = 'sold'"),
    "new": "e.relation = 'bought' AND (e.attrs -> 'sharesBefore' < '1' OR {factor} < 1)",
    "exited": "e.relation = 'sold' AND e.attrs -> 'sharesAfter' = '0'",
}
"""The flags that only a traded position has, each with a cheap test that the edge of such a trade passes."""
_HISTORY = {
    "first_held": "min(quarter) FILTER (WHERE shares > 0)",
    "last_held": "max(quarter) FILTER (WHERE shares > 0)",
    "held_since": "min(quarter) FILTER (WHERE shares > 0 AND held_run = 0)",
    "peak_quarter": """(array_agg(quarter ORDER BY round(shares::numeric, 4) DESC, quarter)
                        FILTER (WHERE shares > 0))[1]""",
    "quarters_held": "count(*) FILTER (WHERE shares > 0)::float8",
    "held_streak": "count(*) FILTER (WHERE shares > 0 AND held_run = 0)::float8",
    "quarters_bought": "count(*) FILTER (WHERE side > 0)::float8",
    "quarters_sold": "count(*) FILTER (WHERE side < 0)::float8",
    "buying_streak": "count(*) FILTER (WHERE side > 0 AND run = 0)::float8",
    "selling_streak": "count(*) FILTER (WHERE side < 0 AND run = 0)::float8",
    "longest_buying": "max(run_length) FILTER (WHERE side > 0)::float8",
    "longest_selling": "max(run_length) FILTER (WHERE side < 0)::float8",
    "last_doubts": "count(*) FILTER (WHERE doubted AND back = 0)::float8",
    "books_with": "count(shares)::float8",
    "peak_shares": "max(shares)",
    "peak_value": "max(value)",
    "peak_weight": "max(weight)",
}
_DAYS_A_QUARTER = 91.3125
_DATES = ("first_held", "last_held", "held_since", "peak_quarter")

COLUMNS: dict[str, dict[str, str]] = {
    "trades": _TRADED,
    "now": _HELD,
    "before": {f"{name}_0": sql for name, sql in _HELD.items()},
    "adjusted": {
        "adjusted": "(e.attrs -> 'change')::float8 * {factor}",
        "listings": f"CASE WHEN {FIRST_REPORT} THEN 1::float8 END",
    },
    "history": _HISTORY,
    "rank": {"place": "place::float8"},
}
"""The parts of a position, and the columns that each gives. Their edges are cited in this order."""


@dataclass(frozen=True)
class Reader:
    scope: Scope
    given: Parameters

    def positions(self, parts: Collection[str], columns: Collection[str], *, with_edges: bool = False) -> str:
        """Return a query of `holder`, `unit`, `quarter` and `columns`, and perhaps `edges`, the ids behind them."""
        if not parts:
            return f"SELECT holder, NULL::uuid AS unit, quarter{_CITES_NOTHING * with_edges} FROM k WHERE has_now"
        return self._with_every_book(self._summed(parts, columns, with_edges))

    def holdings(self, columns: Collection[str]) -> str:
        """The same for the last book alone, where most positions are one edge and need no summing."""
        cells = _held_cells(columns)
        return self._with_every_book(self._with_shared(self._single_holdings(cells), {"now"}, list(cells)))

    def trades(self, columns: Collection[str], tests: Sequence[Collection[str]]) -> str:
        """The same for a quarter's trades, which know the shares left. Each test is flags, one of which is needed."""
        after = {name: sql for name, sql in _AFTER_A_TRADE.items() if name in columns}
        parts = {"trades", "now"} if after else {"trades"}
        further = after | _events(columns)
        return self._with_every_book(self._of_trades(self._single_trades(further, tests), parts, further, columns))

    def holdings_and_trades(self, columns: Collection[str], tests: Sequence[Collection[str]]) -> str:
        """The same for a quarter's book beside its trades. To pair two edges takes less time than to sum them."""
        cells = _held_cells(columns)
        # Only a full join is never a nested loop, which would read all the holdings for each trade.
        paired = f"""SELECT * FROM {self._single_holdings(cells)} held
                     FULL JOIN {self._single_trades(_events(columns), tests)} traded USING (holder, unit, quarter)"""
        # Without the fence, the planner expects a group for each position, and forms the groups in one process.
        further = [*cells, *_events(columns)]
        return self._with_every_book(self._of_trades(f"({paired} {_FENCE})", {"trades", "now"}, further, columns))

    def _single_holdings(self, cells: Mapping[str, str]) -> str:
        return self._unsummed(cells, "'holds'", "true", *self._last_books)

    def _single_trades(self, further: Mapping[str, str], tests: Sequence[Collection[str]]) -> str:
        wanted = [f"({' OR '.join(OF_A_TRADE[flag] for flag in flags)})" for flags in tests]
        test = " AND ".join([*wanted, f"NOT {DOUBTFUL}"]) if tests else "true"
        cells = {"net": _TRADED["net"], "doubts": "NULL::float8" if tests else _TRADED["doubts"], "dollars": _VALUE}
        return self._unsummed({**further, **cells}, "'bought', 'sold'", test, self.scope.first, self.scope.last)

    def _of_trades(self, single: str, parts: Collection[str], further: Iterable[str], columns: Collection[str]) -> str:
        """Give single trades the columns that summed ones have, and add the summed ones."""
        own = {name: name for name in (*further, "net", "doubts")}
        own |= {name: sql for name, sql in _OF_ONE_TRADE.items() if name in columns}
        selected = ", ".join(f"{sql} AS {name}" for name, sql in own.items())
        return self._with_shared(f"SELECT holder, unit, quarter, {selected} FROM {single} single", parts, list(own))

    def _unsummed(self, cells: Mapping[str, str], relations: str, test: str, first: date, last: date) -> str:
        """Return the positions in CUSIPs that stand alone."""
        lineage = replace(self.scope.lineage, stock_of={})
        excluded = (*self.scope.not_securities, *self._shared)
        alone = Reader(replace(self.scope, lineage=lineage, not_securities=excluded), self.given)
        keys = f"e.src AS holder, e.dst AS unit, {self._quarter('b.period')} AS quarter"
        source = f"{alone._edges(relations, first, last)} AND b.holder IS NOT NULL AND {test}"
        select = _select(keys, [f"{sql} AS {name}" for name, sql in cells.items()], "", source)
        return f"({select.replace('{factor}', self._factor)} {_FENCE})"

    def _with_shared(self, unsummed: str, parts: Collection[str], columns: Sequence[str]) -> str:
        """Add the positions in CUSIPs that share a stock, which must be summed."""
        if not self._shared:
            return unsummed
        shared = Reader(replace(self.scope, securities=self._shared, not_securities=()), self.given)
        names = ", ".join(["holder, unit, quarter", *columns])
        return f"{unsummed} UNION ALL SELECT {names} FROM ({shared._summed(parts, columns, False)}) summed"

    @property
    def _shared(self) -> tuple[UUID, ...]:
        scope = self.scope
        shared = {*scope.lineage.stock_of, *scope.lineage.stock_of.values()} - set(scope.not_securities)
        return tuple(sorted(shared if scope.securities is None else shared & set(scope.securities)))

    def _with_every_book(self, positions: str) -> str:
        if not self.scope.every_book:
            return positions
        # The planner knows the size of `books`, and not of `k`: it would hash the positions.
        quarters = self.given(quarters_between(*self._last_books), "date[]")
        return f"""SELECT * FROM ({positions}) s FULL JOIN (
                       SELECT holder, period AS quarter, compared_with IS NOT NULL AS compared FROM {self._books} b
                       WHERE {self._counted_books()} AND period = ANY({quarters})) b USING (holder, quarter)"""

    def _summed(self, parts: Collection[str], columns: Collection[str], with_edges: bool) -> str:
        chosen = [part for part in COLUMNS if part in parts]
        wanted = [name for part in chosen for name in COLUMNS[part] if name in columns]
        # Shares that a corporate action moved make no position by themselves.
        counts = "adjusted" in parts
        selects = []
        for part in chosen:
            cells = [f"{COLUMNS[part].get(name) or _null(name)} AS {name}" for name in wanted]
            cells += [f"{part != 'adjusted'} AS counts"] * counts
            selects.append(self._parts[part](cells, with_edges).replace("{part}", str(list(COLUMNS).index(part))))
        sums = [f"{'max' if name in (*_DATES, 'book', 'gross') else 'sum'}({name}) AS {name}" for name in wanted]
        if with_edges:
            sums.append("string_agg(edges, ' ' ORDER BY part, size DESC NULLS LAST, edges) AS edges, max(size) AS size")
        return f"""SELECT {", ".join([f"holder, unit, {self._quarter('quarter')} AS quarter", *sums])}
                   FROM ({" UNION ALL ".join(selects)}) parts GROUP BY 1, 2{", 3" * self.scope.by_quarter}
                   {"HAVING bool_or(counts)" * counts}"""

    def spans(self) -> str:
        """Each position's `quarter`, the quarter `before` its trades, and how many quarters they cover."""
        scope = self.scope
        quarters = scope.quarters if scope.by_quarter else [scope.last]
        before = [previous_quarter(day) for day in quarters] if scope.by_quarter else [scope.before]
        length = self.given(len(scope.trading_quarters) if scope.is_netted else 1, "int")
        return f"""SELECT quarter, before, {length} AS length
                   FROM unnest({self.given(quarters, "date[]")}, {self.given(before, "date[]")}) q (quarter, before)"""

    def books(self) -> str:
        """What each holder reported at the two ends of a span, and whether its trades between them are known."""
        now, before = "FILTER (WHERE b.period = q.quarter)", "FILTER (WHERE b.period = q.before)"
        unbroken = f"""b.period > q.before AND b.compared_with IS NULL AND EXISTS (
            SELECT FROM {self._books} own
            WHERE holder = b.holder AND period = (date_trunc('quarter', b.period::timestamp))::date - 1)"""
        return f"""
            SELECT *, sum(gross) OVER (PARTITION BY quarter) AS all_gross,
                   sum(gross_0) OVER (PARTITION BY quarter) AS all_gross_0
            FROM (SELECT b.holder, q.quarter, count(*) {now} > 0 AS has_now,
                         count(*) {before} > 0 AS has_before, count(b.compared_with) {now} > 0 AS last_compared,
                         count(b.compared_with) FILTER (WHERE b.period > q.before) >= q.length AS complete,
                         {f"bool_or({unbroken})" if self.scope.is_netted else "false"} AS incomparable,
                         max(b.value_usd) {now} AS value, max(b.value_usd) {before} AS value_0,
                         max({GROSS}) {now} AS gross, max({GROSS}) {before} AS gross_0,
                         max(b.positions) {now} AS positions, max(b.positions) {before} AS positions_0
                  FROM {self._books} b JOIN spans q ON b.period BETWEEN q.before AND q.quarter
                  WHERE {self._counted_books()} GROUP BY 1, 2, q.length) b"""

    def careers(self) -> str:
        """Each holder's first book, and how many it has in the quarters that measures of history look at."""
        since, last = self.given(self.scope.since, "date"), self.given(self.scope.last, "date")
        return f"""SELECT holder, min(period) AS first_book, count(*) FILTER (WHERE period >= {since}) AS books,
                          count(compared_with) FILTER (WHERE period >= {since}) AS compared
                   FROM {self._books} b WHERE {self._counted_books()} AND period <= {last} GROUP BY 1"""

    def shapes(self) -> str:
        """How each whole book's value is spread over its positions."""
        tops = ", ".join(f"sum(value) FILTER (WHERE n <= {size}) AS top{size}" for size in (1, 5, 10))
        return f"""
            SELECT holder, quarter, sum(abs(value)) AS gross, sum(value * value) AS squares, {tops} FROM (
                SELECT e.src AS holder, b.period AS quarter, {_VALUE} AS value,
                       row_number() OVER (PARTITION BY e.src, b.period ORDER BY {_VALUE} DESC NULLS LAST) AS n
                {self._edges("'holds'", *self._last_books, whole_books=True)}) e GROUP BY 1, 2"""

    def volumes(self) -> str:
        """The dollars that each holder bought and sold in all."""
        return f"""SELECT e.src AS holder, {self._quarter(QUARTER_OF_EDGE)} AS quarter, sum({_VALUE}) AS traded
                   {self._edges("'bought', 'sold'", self.scope.first, self.scope.last, whole_books=True)}
                   AND NOT {DOUBTFUL} GROUP BY 1, 2"""

    def actions(self) -> str:
        stock_of = self.scope.lineage.stock_of
        rows = [(stock_of.get(key, key), *rest) for key, *rest in self.scope.lineage.actions]
        types = ("uuid[]", "date[]", "float8[]", "text[]")
        arrays = ", ".join(self.given([row[n] for row in rows], kind) for n, kind in enumerate(types))
        return f"""SELECT unit, {self._quarter("day")} AS quarter, count(split) > 0 AS split,
                          bool_or(split < 1) AS reverse_split, bool_or(split IS NULL) AS other,
                          string_agg(DISTINCT text, '; ') AS text
                   FROM unnest({arrays}) a (unit, day, split, text) GROUP BY 1, 2"""

    @property
    def _parts(self) -> dict[str, Callable[[list[str], bool], str]]:
        scope = self.scope
        before = scope.before, previous_quarter(scope.last) if scope.by_quarter else scope.before
        return {
            "trades": self._plain("'bought', 'sold'", QUARTER_OF_EDGE, scope.first, scope.last),
            "now": self._plain("'holds'", "b.period", *self._last_books),
            "before": self._plain("'holds'", NEXT_PERIOD, *before),
            "adjusted": self._plain("'adjusted'", "b.period", scope.first, scope.last),
            "history": self._history,
            "rank": self._rank,
        }

    @property
    def _last_books(self) -> tuple[date, date]:
        return self.scope.first if self.scope.by_quarter else self.scope.last, self.scope.last

    def _plain(self, relations: str, quarter: str, first: date, last: date) -> Callable[[list[str], bool], str]:
        def select(cells: list[str], with_edges: bool) -> str:
            keys = f"e.src AS holder, {self._unit} AS unit, {self._quarter(quarter)} AS quarter"
            edges = f", e.edge_id::text AS edges, {_VALUE} AS size, {{part}} AS part" * with_edges
            return _select(keys, cells, edges, self._edges(relations, first, last)).replace("{factor}", self._factor)

        return select

    def _rank(self, cells: list[str], with_edges: bool) -> str:
        # A position's place depends on the rest of its book, so the securities are chosen afterwards.
        source = f"""FROM (
            SELECT e.src AS holder, {self._unit} AS unit, b.period AS quarter,
                   bool_or(true {self._chosen_securities()}) AS chosen,
                   CASE WHEN sum({_VALUE}) > 0
                        THEN rank() OVER (PARTITION BY e.src, b.period ORDER BY sum({_VALUE}) DESC NULLS LAST)
                   END AS place
            {self._edges("'holds'", *self._last_books, whole_books=True)} GROUP BY 1, 2, 3) ranked WHERE chosen"""
        return _select("holder, unit, quarter", cells, _NO_EDGES * with_edges, source)

    def _history(self, cells: list[str], with_edges: bool) -> str:
        """A run is a stretch of quarters whose distance from the last, less their place among their like, is equal.

        Quarters of trading are counted on the calendar, and those of holding by the holder's books: a missing book
        proves no purchase, and no exit.
        """
        last, holds = self.given(self.scope.last, "date"), "FILTER (WHERE e.relation = 'holds')"
        doubted = f"bool_or(e.relation <> 'holds' AND {DOUBTFUL})"
        cells_by_quarter = f"""
            SELECT e.src AS holder, {self._unit} AS unit, {QUARTER_OF_EDGE} AS quarter,
                   sum({_SHARES}) {holds} AS shares, sum({_VALUE}) {holds} AS value,
                   sum({_VALUE} / nullif({GROSS}, 0)) {holds} AS weight, min(e.edge_id::text) AS edge,
                   {doubted} AS doubted, CASE WHEN NOT {doubted}
                        THEN sign(sum({_TRADED["net"]}) FILTER (WHERE e.relation <> 'holds')) END AS side
            {self._edges("'holds', 'bought', 'sold'", self.scope.since, self.scope.last)} GROUP BY 1, 2, 3"""
        source = f"""FROM (
            SELECT *, count(*) OVER (PARTITION BY holder, unit, side, run) AS run_length FROM (
                SELECT *, back + 1 - row_number() OVER (PARTITION BY holder, unit, side ORDER BY quarter DESC) AS run,
                       place - row_number() OVER (PARTITION BY holder, unit, shares > 0 ORDER BY quarter DESC)
                           AS held_run
                FROM (SELECT *, round(({last} - quarter) / {_DAYS_A_QUARTER})::int AS back
                      FROM ({cells_by_quarter}) cells) cells LEFT JOIN (
                    SELECT holder, period AS quarter,
                           row_number() OVER (PARTITION BY holder ORDER BY period DESC) AS place
                    FROM {self._books} b WHERE {self._counted_books()} AND period <= {last}
                ) own USING (holder, quarter)) runs
            ) runs GROUP BY holder, unit"""
        orders = ("quarter", "quarter DESC", "shares DESC NULLS LAST, quarter")
        ends = " || ' ' || ".join(f"(array_agg(edge ORDER BY {order}))[1]" for order in orders)
        edges = f", {ends} AS edges, max(value) AS size, {{part}} AS part" * with_edges
        return _select(f"holder, unit, {last} AS quarter", cells, edges, source).replace("{factor}", self._factor)

    def _edges(self, relations: str, first: date, last: date, *, whole_books: bool = False) -> str:
        """Return FROM and WHERE for the edges `e` of the holders' last books `b` of each of these quarters."""
        given, lineage = self.given, self.scope.lineage
        collection, dates = given(self.scope.collection, "text"), (quarter_start(first), last)
        between = f"BETWEEN {given(dates[0], 'date')} AND {given(dates[1], 'date')}"
        joins = [f"LEFT JOIN {self._books} b ON b.holder = e.src AND b.asof = e.asof AND b.collection = {collection}"]
        joins[0] += f" AND b.period {between}"
        if lineage.stock_of:
            arrays = f"{given(list(lineage.stock_of), 'uuid[]')}, {given(list(lineage.stock_of.values()), 'uuid[]')}"
            joins.append(f"LEFT JOIN unnest({arrays}) m (security, stock) ON m.security = e.dst")
        if lineage.factors:
            securities, days = map(list, zip(*lineage.factors, strict=True))
            factors = ", ".join(given(list(one), "float8[]") for one in zip(*lineage.factors.values(), strict=True))
            arrays = f"{given(securities, 'uuid[]')}, {given(days, 'date[]')}, {factors}"
            joins.append(
                f"LEFT JOIN unnest({arrays}) f (security, day, usual, ending) ON (f.security, f.day) = (e.dst, e.asof)"
            )
        # A holder known only from `rotation_edges` has trades and no book. Edge lists may name a relation `sold` too.
        return f"""FROM {self._graph_edges} e {" ".join(joins)}
                   WHERE e.collection = {collection} AND e.relation IN ({relations}) AND e.asof {between}
                     AND coalesce({self._counted}, e.origin NOT IN ('edge_list', 'documents'))
                     {self._among("e.src", self.scope.holders, self.scope.not_holders)}
                     {"" if whole_books else self._chosen_securities()}"""

    @property
    def _succeeded(self) -> tuple[str, str]:
        manager_of = self.scope.lineage.manager_of
        return self.given(list(manager_of), "uuid[]"), self.given(list(manager_of.values()), "uuid[]")

    @property
    def _books(self) -> str:
        return joined_books(*self._succeeded) if self.scope.lineage.manager_of else "books"

    @property
    def _graph_edges(self) -> str:
        """An edge of a filer that has handed over starts at its successor."""
        if not self.scope.lineage.manager_of:
            return "graph_edges"
        return f"""(
            SELECT edge_id, coalesce(g.manager, src) AS src, dst, asof, collection, relation, weight, attrs, origin
            FROM graph_edges LEFT JOIN unnest({", ".join(self._succeeded)}) g (filer, manager) ON g.filer = src
            WHERE true {self._among("src", self.scope.filers, ())})"""

    def _counted_books(self) -> str:
        holders = self._among("b.holder", self.scope.holders, self.scope.not_holders)
        return f"b.collection = {self.given(self.scope.collection, 'text')} AND {self._counted} {holders}"

    def _chosen_securities(self) -> str:
        return self._among("e.dst", self.scope.securities, self.scope.not_securities)

    def _among(self, column: str, chosen: tuple[object, ...] | None, excluded: tuple[object, ...]) -> str:
        if chosen is not None:
            left_out = set(excluded)
            return f"AND {column} = ANY({self.given([key for key in chosen if key not in left_out], 'uuid[]')})"
        # The planner would weigh each id of an array that is excluded, which takes longer than the query.
        return f"AND {column} NOT IN (SELECT unnest({self.given(excluded, 'uuid[]')}))" if excluded else ""

    def _quarter(self, own: str) -> str:
        return own if self.scope.by_quarter else self.given(self.scope.last, "date")

    @property
    def _counted(self) -> str:
        funds = self.scope.funds
        return (
            f"(b.in_totals OR b.closing AND b.holder = ANY({self.given(funds, 'uuid[]')}))" if funds else "b.in_totals"
        )

    @property
    def _unit(self) -> str:
        return "coalesce(m.stock, e.dst)" if self.scope.lineage.stock_of else "e.dst"

    @property
    def _factor(self) -> str:
        ending = f"CASE WHEN f.usual IS NULL THEN 1 WHEN {ENDS_POSITION} THEN f.ending ELSE f.usual END"
        return ending if self.scope.lineage.factors else "1"


_CITES_NOTHING = ", NULL::text AS edges, NULL::float8 AS size"
_NO_EDGES = _CITES_NOTHING + ", {part} AS part"


def _events(columns: Collection[str]) -> dict[str, str]:
    return {name: _TRADED[name] for name in ("openings", "closings") if name in columns}


def _held_cells(columns: Collection[str]) -> dict[str, str]:
    return {name: sql for name, sql in _HELD.items() if name in columns}


def _select(keys: str, cells: list[str], edges: str, source: str) -> str:
    return f"SELECT {', '.join([keys, *cells])}{edges} {source}"


def _null(column: str) -> str:
    return "NULL::date" if column in _DATES else "NULL::float8"
