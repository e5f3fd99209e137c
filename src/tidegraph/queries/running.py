"""Runs a query of any kind, within what a workflow's result can hold."""

from dataclasses import replace

from tidegraph.queries.kinds import file_of
from tidegraph.queries.query import Query
from tidegraph.schema.query_data import QueryData

# A payload may have 2 MiB, and the answer and its sources travel with the data.
_MOST_BYTES = 1_300_000


def _size(data: QueryData) -> int:
    return len(data.model_dump_json().encode())


def fits_a_result(data: QueryData) -> bool:
    return _size(data) <= _MOST_BYTES


async def run(query: Query) -> QueryData:
    assert query.request.kind, "A question is planned before it is run."
    rows = query.most_rows
    while True:
        data = await file_of(query.request.kind).run(replace(query, most_rows=rows, subjects=[], notes=[]))
        if (size := _size(data)) <= _MOST_BYTES or rows == 1:
            return data
        rows = max(1, min(rows, query.limit(rows)) * 9 * _MOST_BYTES // (10 * size))
