"""The nodes that an answer's names stand for, as its evidence identifies them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from uuid import UUID

from pydantic import Field

from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.queries.rows import node_of
from tidegraph.schema.answers import Evidence
from tidegraph.schema.periods import Period, quarter_end
from tidegraph.schema.query_data import Node
from tidegraph.store import cited
from tidegraph.store.cited import Standing
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup

_WITH_A_PAGE = ("manager", "fund", "etf", "issuer", "security", "entity")


class Name(Node):
    written: str = Field(description="As the answer writes it.")
    period: Period | None = Field(None, description="The last quarter in which the evidence has it.")


async def names(conn: Connection, collection: str, text: str, sources: Sequence[Evidence], now: Standing) -> list[Name]:
    """Return the names in `text`. One that two nodes of the evidence share is left out."""
    ends = sorted((edge.asof or date.min, end) for edge in now.edges.values() for end in (edge.src, edge.dst))
    periods = {end: quarter_end(day) for day, end in ends if day != date.min}
    filers = [one.filer_id for one in now.filings.values() if one.filer_id and one.in_force]
    own = [*(end for _, end in ends), *filers, *map(UUID, now.nodes)]
    mentioned = await cited.named_in(conn, collection, [one.id for one in sources if one.id in now.passages])
    nodes = await lookup.by_ids(conn, collection, [*own, *(entity for _, entity in mentioned)])
    meanings: defaultdict[str, set[UUID]] = defaultdict(set)
    for node in filter(None, map(nodes.get, own)):
        for spelling in (node.display_name, plain_name(node.display_name, node.ticker)):
            meanings[spelling].add(node.node_id)
    securities = [key for key, node in nodes.items() if node.kind == "security"]
    classes = await lookup.issued(conn, collection, securities) if securities else []
    for issuer, security in classes:
        # A row that sums a company's classes has the company's name.
        if security.node_id in periods and issuer.display_name != security.display_name:
            nodes[issuer.node_id], periods[issuer.node_id] = issuer, periods[security.node_id]
            meanings[issuer.display_name].add(issuer.node_id)
    for spelling, entity in mentioned:
        meanings[spelling].add(entity)
    return [
        Name(**dict(node_of(nodes[key])), written=spelling, period=periods.get(key))
        for spelling, (key, *others) in meanings.items()
        if not others and spelling in text and key in nodes and nodes[key].kind in _WITH_A_PAGE
    ]
