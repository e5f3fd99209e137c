"""One file for each query kind, named after it, with the functions `run` and `show`.

A kind may import the rest of `queries`, and other kinds. Its fields and command are declared in `schema.query_kinds`.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, Protocol, cast

from tidegraph.queries.drafts import Draft
from tidegraph.queries.printing import Block
from tidegraph.queries.query import Query
from tidegraph.schema.query_data import Kind, QueryData


class KindFile(Protocol):
    async def run(self, query: Query) -> QueryData:
        """Return the kind's data for `query.request`."""

    async def explain(self, draft: Draft, data: Any) -> None:
        """Write the cited sentences of an answer that no screen gives. Only kinds that have some need it."""

    async def supplement(self, draft: Draft, data: Any) -> None:
        """Add to an answer that screens gave what only this kind's data has. It is optional too."""

    def show(self, data: Any) -> Iterator[Block]:
        """Yield what the kind's command prints."""


def file_of(kind: Kind) -> KindFile:
    return cast(KindFile, import_module(f"{__package__}.{kind}"))
