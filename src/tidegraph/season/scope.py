"""Whom and what a report covers, and how its screens are run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.queries.query import Query
from tidegraph.queries.rows import as_holder, as_security, example, node_of, security_of
from tidegraph.queries.running import run
from tidegraph.queries.screening import lineage
from tidegraph.queries.share_units import renumberings
from tidegraph.queries.watchlists import expansion, members_of
from tidegraph.schema.periods import previous_quarter, quarter_start
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.query_data import Cited, Example, Holder, Screened, ScreenRow, Security
from tidegraph.schema.screens import Screen
from tidegraph.schema.season import Move, SeasonRequest, Stock
from tidegraph.schema.watchlists import Role
from tidegraph.season.caveats import passed_on
from tidegraph.store.graph import lookup
from tidegraph.store.ownership.positions import EdgeRow, Market
from tidegraph.store.ownership.screens import context

ROWS = 10
"""Of each table in `data`."""


@dataclass(frozen=True)
class Scope:
    query: Query
    market: Market
    """The quarter, and the holders that `holder_names` turned out to mean."""
    holder_names: list[str] | None
    security_names: list[str]
    securities: list[Security]
    security_ids: list[UUID] | None
    """Of `securities`, with the CUSIPs that they had earlier or were given later."""
    stocks: Mapping[UUID, Sequence[UUID]]
    """The other classes and former CUSIPs that a screen adds up under a security."""
    titles: Mapping[Role, list[str]]
    """What the title calls the holders and the securities, where watchlists gave them."""
    notes: list[str]

    @property
    def period(self) -> date:
        return self.market.last

    async def screen(self, **fields: Any) -> Screened:
        """Run a screen of the report's holders and, unless it names its own, of the report's securities."""
        return await self._run({"securities": self.security_names} | fields, self.holder_names)

    async def screen_market(self, **fields: Any) -> Screened:
        """Run a screen that looks beyond them."""
        return await self._run(fields, None)

    async def _run(self, fields: dict[str, Any], holders: list[str] | None) -> Screened:
        data = await run(self.query.another(kind="screen", period=self.period, holders=holders, screen=fields))
        assert isinstance(data, Screened)
        for text in passed_on(data.notes, of_its_holders=holders == self.holder_names):
            self.query.note(text)
        return data

    def names_of_stocks(self, stocks: Iterable[UUID]) -> list[str]:
        return [str(key) for head in dict.fromkeys(stocks) for key in (head, *self.stocks.get(head, ()))]

    async def stock_of(self, row: ScreenRow) -> Stock:
        head = UUID(row["security_id"])
        former = renumberings(it for it in await lineage.all_actions(self.query) if it.asof <= self.period)
        keys = [head, *(key for key in self.stocks.get(head, ()) if key not in former)]
        nodes = await self.query.nodes(keys)
        current = {nodes[key].key for key in keys}
        stock = Stock(**as_security(nodes[head]), former=[key for key in row.cusips if key not in current])
        if not keys[1:]:
            return stock
        issued = await lookup.issued(self.query.conn, self.query.collection, [head])
        issuer = node_of(issued[0][0]) if issued else None
        return stock.model_copy(update={"classes": [security_of(nodes[key]) for key in keys], "issuer": issuer})

    async def holders_of(self, rows: Iterable[ScreenRow]) -> dict[str, Holder]:
        nodes = await self.query.nodes(UUID(row["holder_id"]) for row in rows)
        return {str(key): Holder(**as_holder(node)) for key, node in nodes.items()}

    async def moves(self, rows: list[ScreenRow], side: str) -> list[Move]:
        """Return rows of one holder and one stock that were `bought`, or `sold`."""
        holders = await self.holders_of(rows)
        return [
            Move(
                **evidence_of(row),
                holder=holders[row["holder_id"]],
                security=await self.stock_of(row),
                shares=row[f"shares_{side}"],
                value_usd=row[f"{side}_usd"],
            )
            for row in rows
        ]

    async def edges(self, ids: Iterable[UUID]) -> dict[UUID, Example]:
        """Return those that are edges of this quarter or the one before."""
        return await self.examples(await self.edge_rows(ids))

    async def examples(self, edges: Mapping[UUID, EdgeRow]) -> dict[UUID, Example]:
        nodes = await self.query.nodes(key for edge in edges.values() for key in (edge.src, edge.dst))
        return {key: example(edge, nodes[edge.src], nodes[edge.dst]) for key, edge in edges.items()}

    async def edge_rows(self, ids: Iterable[UUID]) -> dict[UUID, EdgeRow]:
        since = quarter_start(previous_quarter(self.period))
        return await context.edges_by_id(self.query.conn, list(ids), since, self.period)


def as_query(request: SeasonRequest) -> QueryRequest:
    """Return the query on whose snapshot the report is written."""
    return QueryRequest(kind="screen", screen=Screen(), **dict(request))


async def decide_scope(opened: Query) -> Scope:
    """The one place that chooses the holders and the securities: every section reads them from the result."""
    period = (await opened.quarters())[1]
    query = replace(opened, request=opened.request.model_copy(update={"period": period}), subjects=[], notes=[])
    holder_names, security_names, titles = await _with_watchlists(query)
    query.request = query.request.model_copy(update={"holders": holder_names})
    market = await query.market()
    subjects = [await query.subject(name, "security") for name in security_names]
    named = {key for subject in subjects for key in subject.security_ids}
    ids = sorted(lineage.with_other_cusips(named, await lineage.all_actions(query))) if subjects else None
    securities = [security_of(subject.securities[0]) for subject in subjects if subject.securities]
    stocks: dict[UUID, list[UUID]] = {}
    for key, head in (await lineage.stocks(query, lambda key: ids is None or key in ids, (), period)).items():
        stocks.setdefault(head, []).append(key)
    return Scope(query, market, holder_names, security_names, securities, ids, stocks, titles, query.notes)


async def _with_watchlists(query: Query) -> tuple[list[str] | None, list[str], dict[Role, list[str]]]:
    """A watchlist among the `holders` stands for its holders or, if it has none, narrows the report to its stocks."""
    found, holders, securities = await expansion(query), list[str](), list[str]()
    titles: dict[Role, list[str]] = {"holder": [], "security": []}
    named = []
    for name in query.request.holders or ():
        watchlist = found.saved.get(name)
        if not (watchlist and await found.is_meant(name, watchlist, "holder")):
            holders.append(name)
            named.append(name)
        elif watchlist.has("security") and not watchlist.has("holder"):
            securities += await members_of(query, watchlist, "security")
            titles["security"].append(watchlist.name)
        else:
            holders += await members_of(query, watchlist, "holder")
            titles["holder"].append(watchlist.name)
            if watchlist.securities:
                query.note(f"The report is on the holders of “{watchlist.name}”, and not on its securities.")
    if titles["holder"] and named:
        beside = query.another(kind="screen", screen=Screen(), period=query.request.period, holders=named)
        keys = (await beside.market()).holders or ()
        nodes = await query.nodes(keys)
        titles["holder"] += [plain_name(as_holder(nodes[key])["name"]) for key in keys]
    titles = {role: list(dict.fromkeys(names)) for role, names in titles.items()}
    return list(dict.fromkeys(holders)) or None, list(dict.fromkeys(securities)), titles


def evidence_of(row: Cited) -> dict[str, Any]:
    return {name: getattr(row, name) for name in Cited.model_fields}
