"""Runs a query of any kind, within what a workflow's result can hold."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from tidegraph.queries import books, history, market, peers, securities, walks
from tidegraph.queries.query import Query
from tidegraph.schema.query_data import Kind, QueryData

# A payload may have 2 MiB, and the answer and its sources travel with the data.
_MOST_BYTES = 1_300_000

_QUERIES: dict[Kind, Callable[[Query], Awaitable[QueryData]]] = {
    "rotation": securities.rotation,
    "holders": securities.holders,
    "holdings": books.holdings,
    "changes": books.changes,
    "history": history.history,
    "flows": market.flows,
    "crowding": market.crowding,
    "similar": peers.similar,
    "coordination": peers.coordination,
    "central": peers.central,
    "neighborhood": walks.neighborhood,
    "paths": walks.paths,
}


async def run(query: Query) -> QueryData:
    assert query.request.kind, "A question is planned before it is run."
    rows = query.most_rows
    while True:
        data = await _QUERIES[query.request.kind](replace(query, most_rows=rows, subjects=[], notes=[]))
        size = len(data.model_dump_json().encode())
        if size <= _MOST_BYTES or rows == 1:
            return data
        rows = max(1, min(rows, query.limit(rows)) * 9 * _MOST_BYTES // (10 * size))
