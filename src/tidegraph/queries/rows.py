"""The fields that rows of different kinds of data share."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import Any
from uuid import UUID

from tidegraph.schema.periods import quarter_end
from tidegraph.schema.query_data import Amount, Example, Node, Security, WhyApart
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.store.ownership.positions import EdgeRow


def amount(value: float) -> Amount:
    """Return a whole number as an integer, without the noise that adding floats leaves."""
    if value % 1 == 0:
        return int(value)
    rounded = round(value, 4)
    return int(rounded) if rounded % 1 == 0 else rounded


def optional(value: float | None) -> Amount | None:
    return None if value is None else amount(value)


def known_sum(values: Iterable[float | None]) -> Amount | None:
    """Add up what is known. Nothing at all is zero; nothing but unknowns is unknown."""
    given = list(values)
    known = [value for value in given if value is not None]
    return amount(fsum(known)) if known or not given else None


def difference(more: float | None, less: float | None) -> Amount | None:
    return None if more is None or less is None else amount(more - less)


def node_of(node: NodeRow) -> Node:
    return Node(
        node_id=node.node_id,
        kind=node.kind,
        key=node.key,
        name=node.name,
        display_name=node.display_name,
        ticker=node.ticker,
    )


def security_of(node: NodeRow) -> Security:
    return Security(**as_security(node))


def as_security(node: NodeRow) -> dict[str, Any]:
    return {
        "node_id": node.node_id,
        "cusip": node.key,
        "name": node.name,
        "display_name": node.display_name,
        "ticker": node.ticker,
    }


def as_holder(node: NodeRow) -> dict[str, Any]:
    return {"node_id": node.node_id, "kind": node.kind, "cik": node.key, "name": node.name}


def cited(edges: Sequence[EdgeRow]) -> dict[str, Any]:
    if len(edges) == 1:
        key, attrs = edges[0].edge_id, edges[0].attrs
        accessions = list(dict.fromkeys(attrs.get("accessions", ())))
        return {"edge_id": key, "edge_ids": [key], "accessions": accessions, "confidence": attrs.get("confidence")}
    ordered = sorted(edges, key=lambda edge: (-(edge.value or 0), -edge.weight))
    return {
        "edge_id": ordered[0].edge_id if ordered else None,
        "edge_ids": [edge.edge_id for edge in ordered],
        "accessions": list(dict.fromkeys(key for edge in ordered for key in edge.attrs.get("accessions", ()))),
        "confidence": min((edge.attrs["confidence"] for edge in edges if "confidence" in edge.attrs), default=None),
    }


def as_stake(held: Sequence[EdgeRow], change: float | None, set_apart: WhyApart | None = None) -> dict[str, Any]:
    """Sum one holder's positions of one date. A change that is `set_apart` is unknown."""
    value, book = known_sum(edge.value for edge in held), held[0].book_value
    return {
        "shares": amount(fsum(edge.weight for edge in held)),
        "value_usd": value,
        "put_shares": known_sum(edge.attrs.get("putShares", 0) for edge in held),
        "call_shares": known_sum(edge.attrs.get("callShares", 0) for edge in held),
        "principal": known_sum(edge.attrs.get("principal", 0) for edge in held),
        "options_value_usd": known_sum(edge.attrs.get("optionsValueUsd", 0) for edge in held),
        "change": None if set_apart else optional(change),
        "set_apart": set_apart,
        "doubt_reason": next((edge.reason for edge in held if edge.doubt), None),
        "weight": value / book if value is not None and book else None,
        **cited(held),
    }


def example(edge: EdgeRow, holder: NodeRow, security: NodeRow) -> Example:
    return Example(
        **as_holder(holder),
        **cited([edge]),
        security=security_of(security),
        relation=edge.relation,
        period=quarter_end(edge.asof),
        shares=amount(edge.weight),
        value_usd=optional(edge.value),
    )


def by_value(held: Sequence[EdgeRow], nodes: Mapping[UUID, NodeRow]) -> list[EdgeRow]:
    return sorted(held, key=lambda e: (-(e.value or 0), -e.attrs.get("optionsValueUsd", 0), nodes[e.dst].key))
