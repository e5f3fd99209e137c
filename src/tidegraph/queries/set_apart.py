"""Doubtful trades and first reports, as every kind returns, tells and prints them."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from tidegraph import wording
from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.queries.drafts import Draft
from tidegraph.queries.printing import HOLDER, Block, Columns, Table
from tidegraph.queries.query import Query
from tidegraph.queries.rows import example
from tidegraph.schema.doubts import FIRST_REPORTED
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.query_data import Apart, SetApart, WhyApart
from tidegraph.store.ownership import set_apart as stored
from tidegraph.store.ownership.positions import EdgeRow, Market
from tidegraph.store.ownership.set_apart import FoundApart, Ids, Largest
from tidegraph.wording import counted, number

LISTED = 10
"""Of each, where they are not among a result's own lists."""
_TOLD = 5
_DOUBTFUL_NOTE, _FIRST_NOTE = "Left out as doubtful: ", "Not counted as buying: "
_DOUBTFUL_TITLE, _FIRST_TITLE = "Doubtful, and in no total", FIRST_REPORTED.capitalize()


async def in_market(query: Query, market: Market, securities: Sequence[UUID] | None = None) -> dict[str, Any]:
    """Return the fields of `Apart` for a query that leaves its sums to the database."""
    chosen: Ids | None = None if securities is None else tuple(securities)
    return await fields(query, await query.remembered(stored.read, market, chosen, LISTED))


async def among(query: Query, edges: Sequence[EdgeRow], page: int = 0) -> dict[str, Any]:
    """The same for edges at hand. With `page`, the lists follow `limit` and `offset`, and that is their default."""
    ordered = sorted(edges, key=lambda edge: (-(edge.value or 0), -edge.weight, edge.edge_id))

    def largest(first_reported: bool) -> Largest:
        own = [edge for edge in ordered if edge.is_set_apart and edge.is_first_report == first_reported]
        return Largest(query.page(own, page) if page else own[:LISTED], len(own))

    return await fields(query, FoundApart(largest(False), largest(True)))


async def fields(query: Query, found: FoundApart) -> dict[str, Any]:
    """Name the edges, and note how many there are for whoever reads only the notes."""
    edges = [*found.doubtful.edges, *found.first_reported.edges]
    nodes = await query.nodes(key for edge in edges for key in (edge.src, edge.dst)) if edges else {}
    result: dict[str, Any] = {}
    for name, own, opening, noun in (
        ("doubtful", found.doubtful, _DOUBTFUL_NOTE, "trade"),
        ("first_reported", found.first_reported, _FIRST_NOTE, "newly listed position"),
    ):
        rows = [
            SetApart(**dict(example(edge, nodes[edge.src], nodes[edge.dst])), doubt=edge.doubt, reason=edge.reason)
            for edge in own.edges
        ]
        result |= {name: rows, f"{name}_count": own.count}
        if rows:
            query.note(f"{opening}{counted(own.count, noun)}. {sentence(rows[0])}")
    return result


def why_apart(edges: Sequence[EdgeRow]) -> WhyApart | None:
    """Say why the change in a position with these edges is not known to be a trade."""
    found = [edge for edge in edges if edge.is_set_apart]
    return None if not found else "doubtful" if any(edge.doubt for edge in found) else "first_reported"


def reason_apart(edges: Sequence[EdgeRow]) -> str | None:
    """The same in words."""
    found = [edge for edge in edges if edge.is_set_apart]
    return "; ".join(dict.fromkeys(edge.reason for edge in found)) or None


def is_note(text: str) -> bool:
    return text.startswith((_DOUBTFUL_NOTE, _FIRST_NOTE))


def is_list(paragraph: Paragraph) -> bool:
    return paragraph.heading.startswith((_DOUBTFUL_TITLE, _FIRST_TITLE))


def sentence(row: SetApart) -> str:
    quarter = quarter_label(row.period)
    return wording.set_apart(row.name, row.relation, row.shares, row.security.display_name, quarter, row.reason)


def leaving_aside(found: Apart) -> str:
    """Return the words that must open a sentence which says that there was no such trade."""
    parts = [counted(found.doubtful_count, "doubtful trade")] * bool(found.doubtful_count)
    parts += [f"{counted(found.first_reported_count, 'position')} {FIRST_REPORTED.replace(', and', ', which')}"] * bool(
        found.first_reported_count
    )
    return f"leaving aside {' and '.join(parts)}, " if parts else ""


def tell(draft: Draft, results: Sequence[Apart]) -> list[str]:
    """List them after the answer's own tables, and return the sentences that were written."""
    told = []
    for name, title in (("first_reported", _FIRST_TITLE), ("doubtful", _DOUBTFUL_TITLE)):
        rows: list[SetApart] = list({row.edge_id: row for one in results for row in getattr(one, name)}.values())
        count = max([len(rows), *(getattr(one, f"{name}_count") for one in results)])
        facts = [_fact(draft, row) for row in rows[: LISTED if name == "first_reported" else _TOLD]]
        if facts:
            heading = title + f" ({len(facts)} of {count:,})" * (count > len(facts))
            draft.paragraphs.append(Paragraph(statements=facts, heading=heading, bullets=True))
        told += [fact.text for fact in facts]
    return told


def _fact(draft: Draft, row: SetApart) -> Statement:
    # A row of a table may have cited the edge already, in words that give no reason.
    draft.evidence.pop(str(row.edge_id), None)
    return draft.fact(sentence(row), row, row.name, [row.security.cusip])


def show(found: Apart) -> Iterator[Block]:
    columns: Columns = HOLDER | {
        "Security": lambda row: row.security.display_name,
        "Quarter": lambda row: quarter_label(row.period),
        "Seems to have": lambda row: row.doubt and row.relation,
        ">Shares": lambda row: number(row.shares),
        "Doubtful because": lambda row: row.doubt and row.reason,
    }
    yield Table(f"{_FIRST_TITLE} ({found.first_reported_count:,})", columns, found.first_reported)
    yield Table(f"{_DOUBTFUL_TITLE} ({found.doubtful_count:,})", columns, found.doubtful)
