"""Which of an issuer's share classes a query adds up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from tidegraph.ownership.company_names import WARRANT
from tidegraph.queries.netting import alike_classes
from tidegraph.queries.query import Query
from tidegraph.queries.resolve import Subject
from tidegraph.queries.share_units import Splits
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership import positions
from tidegraph.store.ownership.positions import EdgeRow, Market
from tidegraph.wording import counted, listed


@dataclass(frozen=True)
class SharesOf:
    """The securities whose shares a total adds up: None if it can give only dollars."""

    securities: frozenset[UUID] | None
    names: str | None = None
    """Given when other classes are left out of the shares."""


# Beside a class with this part of the dollars the others are a sideline, as a bank's preferred stock is.
_MAIN_PART = 0.8


def main_class(dollars: Iterable[tuple[UUID, float | None]]) -> UUID | None:
    """Return the head of the classes that have nearly all the dollars, whose shares a total can then give."""
    sums: dict[UUID, float] = defaultdict(float)
    for head, value in dollars:
        sums[head] += abs(value or 0)
    main = max(sums, key=sums.__getitem__, default=None)
    return main if main and (len(sums) == 1 or sums[main] >= _MAIN_PART * sum(sums.values()) > 0) else None


def shares_of(query: Query, subject: Subject, edges: Sequence[EdgeRow], heads: Mapping[UUID, UUID]) -> SharesOf:
    """Decide whose shares the totals of these edges give, and say so if a lesser class is in the dollars alone."""
    present = {edge.dst for edge in edges}
    if len({heads[security] for security in present}) < 2:
        return SharesOf(frozenset(present))
    main = main_class((heads[edge.dst], edge.value) for edge in edges)
    own = [node for node in subject.securities if node.node_id in present and heads[node.node_id] == main]
    if not own:
        return SharesOf(None)
    return SharesOf(frozenset(node.node_id for node in own), note_main_class(query, own))


def note_main_class(query: Query, classes: Sequence[NodeRow]) -> str:
    names = listed([node.ticker or node.key for node in classes])
    query.note(f"Totals of shares are those of {names}. Dollars also include classes that differ from it in price.")
    return names


def counts_as_holder(edge: EdgeRow, subject: Subject) -> bool:
    """A holder has shares. Bonds and warrants count only where that one security was asked for."""
    if len(subject.securities) == 1:
        return edge.weight > 0 or bool(edge.attrs.get("principal"))
    warrants = {node.node_id for node in subject.securities if is_warrant(node)}
    return edge.weight > 0 and (edge.dst not in warrants or len(warrants) == len(subject.securities))


def is_warrant(security: NodeRow) -> bool:
    return security.meta.get("instrument") == "warrant" or bool(re.search(WARRANT, security.meta.get("class", "")))


async def class_heads(
    query: Query, subject: Subject, edges: Sequence[EdgeRow], until: date, splits: Splits | None = None
) -> dict[UUID, UUID]:
    """Decide which of an issuer's classes are added up, and say so."""
    if len(subject.securities) < 2:
        return {security: security for security in subject.security_ids}
    heads = alike_classes(subject.security_ids, await positions.prices(query.conn, subject.security_ids, until), splits)
    present = {edge.dst for edge in edges}
    names = [node.ticker or node.key for node in subject.securities if node.node_id in present]
    if len({heads[security] for security in present}) > 1:
        query.note(
            f"{listed(names, 6)} are not all alike in price. Only the shares of those that are alike are added up."
        )
    elif len(present) > 1 and len(present - (await _former(query, subject, until)).keys()) == 1:
        query.note(one_security(names))
    elif len(present) > 1:
        query.note(f"The share classes {listed(names, 6)} are added up for each holder.")
    return heads


def one_security(names: Sequence[str]) -> str:
    return f"{listed(names, 6)} are one security under its old and new CUSIPs, and are added up."


async def funds_on_former_cusips(query: Query, subject: Subject, market: Market) -> tuple[list[EdgeRow], list[NodeRow]]:
    """Return the positions that funds still report under a CUSIP that the subject has left, and those securities."""
    former = [key for key in await _former(query, subject, market.last) if key not in subject.security_ids]
    held = await positions.edges(query.conn, market, ("holds",), former) if former else []
    if not held:
        return [], []
    nodes = await query.nodes(edge.dst for edge in held)
    for key in dict.fromkeys(edge.dst for edge in held):
        behind = Counter(edge.counted for edge in held if edge.dst == key)
        said = [f"{counted(behind[False], 'fund')}, listed as filed"] * bool(behind[False])
        said += [f"{counted(behind[True], 'holder')}, neither listed nor counted here"] * bool(behind[True])
        query.note(f"Still reporting the former CUSIP {nodes[key].key}: {'; '.join(said)}.")
    funds = [edge for edge in held if not edge.counted]
    return funds, [nodes[key] for key in dict.fromkeys(edge.dst for edge in funds)]


async def _former(query: Query, subject: Subject, until: date) -> dict[UUID, UUID]:
    return await positions.former_cusips(query.conn, query.collection, subject.security_ids, until)


def cusips_of(edges: Sequence[EdgeRow], classes: Mapping[UUID, NodeRow]) -> list[str]:
    return sorted({classes[edge.dst].key for edge in edges})
