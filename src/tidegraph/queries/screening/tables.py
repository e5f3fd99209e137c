"""Runs a screen, and gives each row its names and its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.queries.query import Query
from tidegraph.queries.rows import amount
from tidegraph.queries.screening import lineage
from tidegraph.queries.screening.scopes import Resolved, resolve_screen
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import previous_quarter, quarter_label, quarter_start
from tidegraph.schema.query_data import Column, ScreenRow
from tidegraph.schema.screens import Grouping, Screen
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership.positions import EdgeRow
from tidegraph.store.ownership.screens import context, statements
from tidegraph.store.ownership.screens.scope import Scope
from tidegraph.store.ownership.screens.statements import Behind, Key

_SECURITY = {"security": "Security", "ticker": "Ticker", "cusip": "CUSIP"}
_KEY_COLUMNS: dict[Grouping, dict[str, str]] = {
    "holder": {"holder": "Holder", "cik": "CIK"},
    "security": _SECURITY,
    "stock": _SECURITY,
    "sector": {"sector": "Sector"},
    "industry": {"industry": "Industry"},
    "quarter": {"quarter": "Quarter"},
}
_EDGES_A_ROW = 8
# A row that sums a whole market takes its evidence from this many of the largest books, if they have any.
_LARGEST_BOOKS = 200
_CENTS_BELOW = 1e6


@dataclass(frozen=True)
class Table:
    resolved: Resolved
    columns: list[Column]
    rows: list[ScreenRow]
    totals: dict[str, Any] | None
    has_more: bool
    edges: Mapping[UUID, EdgeRow]
    """Those that the rows cite."""
    nodes: Mapping[UUID, NodeRow]
    classes: Mapping[UUID, Sequence[UUID]]
    """For each security of the rows that stands for others, all that it stands for but former CUSIPs."""


async def tabulate(query: Query, screen: Screen, offset: int, size: int) -> Table:
    resolved = await resolve_screen(query, screen)
    found = await statements.page(query.conn, screen, resolved.scope, offset, size + 1)
    table = await with_evidence(query, resolved, found.rows[:size])
    totals = found.totals and {name: figure(name, value) for name, value in found.totals.items()}
    return replace(table, totals=totals or None, has_more=len(found.rows) > size)


async def with_evidence(query: Query, resolved: Resolved, page: Sequence[tuple[Key, Mapping[str, Any]]]) -> Table:
    """Return the table of some of a screen's rows."""
    screen = resolved.screen
    behind = await _behind(query, resolved, [key for key, _ in page])
    cited = [one for own in behind.values() for one in own]
    scope, since = resolved.scope, quarter_start(previous_quarter(resolved.earliest))
    edges = await context.edges_by_id(query.conn, [key for one in cited for key in one.edge_ids], since, scope.last)
    books = await context.filings_of(
        query.conn, list({one.holder for one in cited}), since, scope.last, scope.lineage.manager_of
    )
    ids = [part for key, _ in page for part in key if isinstance(part, UUID)]
    classes = await lineage.classes_under(query, ids, scope.lineage.stock_of, scope.last)
    ids += [key for own in classes.values() for key in own]
    nodes = await query.nodes(
        [*ids, *(one.holder for one in cited), *(key for edge in edges.values() for key in (edge.src, edge.dst))]
    )
    rows = [
        ScreenRow(
            **_named(screen.group_by, key, nodes),
            **{name: figure(name, value) for name, value in values.items()},
            **_evidence(resolved, behind.get(key, []), edges, books, nodes),
        )
        for key, values in page
    ]
    used = {key: edges[key] for row in rows for key in row.edge_ids}
    return Table(resolved, columns_of(screen), rows, None, False, used, nodes, classes)


def columns_of(screen: Screen) -> list[Column]:
    keys = [
        Column(name=name, title=title, unit="quarter" if name == "quarter" else "text")
        for group in screen.group_by
        for name, title in _KEY_COLUMNS[group].items()
    ]
    return keys + [
        Column(name=name, title=MEASURES[name].title, unit=MEASURES[name].unit) for name in screen.row_measures
    ]


async def _behind(query: Query, resolved: Resolved, keys: Sequence[Key]) -> dict[Key, list[Behind]]:
    screen, found = resolved.screen, dict[Key, list[Behind]]()
    holders = resolved.scope.holders
    if keys and "holder" not in screen.group_by and (holders is None or len(holders) > _LARGEST_BOOKS):
        largest = await query.remembered(context.largest_books, query.collection, resolved.scope.last, _LARGEST_BOOKS)
        if len(largest) == _LARGEST_BOOKS:
            scope = replace(_narrowed(resolved, keys), holders=tuple(sorted(set(largest) & set(holders or largest))))
            found = await statements.behind(query.conn, screen, scope, keys)
    if rest := [key for key in keys if key not in found]:
        found |= await statements.behind(query.conn, screen, _narrowed(resolved, rest), rest)
    return found


def _narrowed(resolved: Resolved, keys: Sequence[Key]) -> Scope:
    scope = resolved.scope
    for group, values in zip(resolved.screen.group_by, zip(*keys, strict=True), strict=True):
        if group == "holder":
            scope = replace(scope, holders=tuple(sorted(set(values))))
        elif group in ("security", "stock"):
            units = set(values)
            units |= {key for key, head in scope.lineage.stock_of.items() if head in units}
            scope = replace(
                scope, securities=tuple(sorted(units if scope.securities is None else units & set(scope.securities)))
            )
    return scope


def _named(groups: Sequence[Grouping], key: Key, nodes: Mapping[UUID, NodeRow]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for group, value in zip(groups, key, strict=True):
        if group == "holder":
            cells |= {"holder": nodes[value].name, "cik": nodes[value].key, "holder_id": str(value)}
        elif group in ("security", "stock"):
            node = nodes[value]
            cells |= {"security": node.name, "ticker": node.ticker, "cusip": node.key, "security_id": str(value)}
            cells["display_name"] = node.display_name
        else:
            cells[group] = quarter_label(value) if isinstance(value, date) else value
    return cells


def figure(name: str, value: Any) -> Any:
    """Round away the noise of adding floats, which depends on the order in which the database met them."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date):
        return quarter_label(value)
    unit = MEASURES[name].unit if name in MEASURES else "count"
    if unit == "usd" and name != "price":
        return amount(round(value, 2 if abs(value) < _CENTS_BELOW else 0))
    return float(f"{value:.10g}") if unit == "fraction" or name == "concentration" else amount(float(value))


def _evidence(
    resolved: Resolved,
    behind: Sequence[Behind],
    edges: Mapping[UUID, EdgeRow],
    books: Mapping[tuple[UUID, date], list[str]],
    nodes: Mapping[UUID, NodeRow],
) -> dict[str, Any]:
    """A figure with no edge, such as a book's value or a position that is no longer held, rests on the book."""
    each = _EDGES_A_ROW // max(len(behind), 1)

    def is_between(edge: EdgeRow) -> bool:
        """Over several quarters, the books at the two ends show the change, and each trade only a part of it."""
        return resolved.scope.is_netted and edge.relation != "holds"

    own = [edge for one in behind for edge in sorted(map(edges.__getitem__, one.edge_ids), key=is_between)[:each]]
    accessions = [key for edge in own for key in edge.attrs.get("accessions", ())]
    for one in behind:
        before = previous_quarter(one.quarter) if resolved.scope.by_quarter else resolved.scope.before
        for quarter in (one.quarter, before) if resolved.reads_the_book_before else (one.quarter,):
            accessions += books.get((one.holder, quarter), ())
    return {
        "edge_id": own[0].edge_id if own else None,
        "edge_ids": [edge.edge_id for edge in own],
        "accessions": list(dict.fromkeys(accessions)),
        "cusips": list(dict.fromkeys(nodes[edge.dst].key for edge in own)),
        "confidence": min((edge.attrs["confidence"] for edge in own if "confidence" in edge.attrs), default=None),
    }
