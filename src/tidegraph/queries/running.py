"""Runs a query of any kind, within what a workflow's result can hold."""

from dataclasses import replace

from pydantic_core import to_json

from tidegraph.queries.kinds import file_of
from tidegraph.queries.query import Query
from tidegraph.queries.watchlists import expanded, expansion
from tidegraph.schema.query_data import QueryData
from tidegraph.store import watchlists
from tidegraph.store.graph import editions

# A payload may have 2 MiB, and the answer and its sources travel with the data.
_MOST_BYTES = 1_300_000


def fits_a_result(data: QueryData) -> bool:
    return len(to_json(data)) <= _MOST_BYTES


async def run(query: Query) -> QueryData:
    return (await run_to_json(query))[0]


async def edition_of(query: Query) -> str:
    """Return what changes with the ownership graph, and with the watchlists if the query names one."""
    lists = await watchlists.revision(query.conn, query.collection) if (await expansion(query)).saved else None
    return await editions.of_pages(query.conn, query.collection, lists)


async def run_to_json(query: Query) -> tuple[QueryData, bytes]:
    """Return the data with the JSON by which it was measured, since that is dear to write again."""
    kind = query.request.kind
    assert kind, "A question is planned before it is run."
    query = await expanded(query)
    rows, notes = query.most_rows, query.notes
    while True:
        data = await file_of(kind).run(replace(query, most_rows=rows, subjects=[], notes=list(notes)))
        if (size := len(written := to_json(data))) <= _MOST_BYTES or rows == 1:
            return data, written
        rows = max(1, min(rows, query.limit(rows)) * 9 * _MOST_BYTES // (10 * size))
