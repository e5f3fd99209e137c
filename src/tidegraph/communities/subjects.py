"""What is grouped: entities by their edges, or holders by their books. Each says how to describe a group of its own."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from tidegraph.communities.nodes import Hashes, Nodes, digest, mixed, summed, to_positions
from tidegraph.graph.network import Floats, Ints, Network
from tidegraph.graph.similarity import Positions, similarity_network
from tidegraph.ids import edge_id
from tidegraph.schema.common import Notice
from tidegraph.schema.communities import Basis, SharedPosition
from tidegraph.store.arrays import Rows
from tidegraph.wording import counted

SHOWN_HOLDINGS, SHOWN_TRADES, SHOWN_SECTORS, CITED_EDGES = 6, 4, 3, 3


class Entities:
    """Every entity that has an edge to an entity. Direction and dates are ignored, and parallel edges add up."""

    def __init__(self, nodes_csv: bytes, edges: Rows) -> None:
        self.known = nodes = Nodes.read(nodes_csv)
        src, dst, weight = nodes.numbers(edges["src"]), nodes.numbers(edges["dst"]), edges["weight"].astype(np.float64)
        between = (src >= 0) & (dst >= 0)
        usable = between & (weight > 1e-30) & (weight < 1e30)
        self.nodes, number = nodes.used(np.concatenate([src[between], dst[between]]))
        self.network = links = Network.of(len(self.nodes), number[src[usable]], number[dst[usable]], weight[usable])
        own, size = mixed(self.nodes.ids), len(self.nodes)
        hashes = mixed(own[links.src], own[links.dst], links.weight)
        self.signatures = summed(links.src, hashes, size) + summed(links.dst, hashes, size)
        self.key = digest(self.nodes.ids, self.signatures, self.nodes.table["name"].str.join("\n").item())
        self.warnings = []
        if ignored := int((between & ~usable).sum()):
            message = f"Left out {counted(ignored, 'edge')} whose weight is not a positive number of a usable size."
            self.warnings.append(Notice(code="edges_ignored", message=message))

    def describe(self, members: Ints) -> dict[str, Any]:
        return {}


class Holders:
    """Every holder with a holding in the quarter, or with a trade."""

    def __init__(self, basis: Basis, holders_csv: bytes, securities_csv: bytes, holdings: Rows, trades: Rows) -> None:
        self.known, self.securities = Nodes.read(holders_csv), Nodes.read(securities_csv)
        present = self.known.numbers((holdings if basis == "holdings" else trades)["src"])
        self.nodes, _ = self.known.used(present[present >= 0])
        labels, self._contents = self.securities.label_hashes(), self.nodes.label_hashes()
        self._positions: dict[str, Positions] = {}
        for name, rows in (("holdings", holdings), ("trades", trades)):
            found, order = to_positions(rows, self.nodes, self.securities)
            stated = mixed(labels[found.security], found.shares, found.value, found.day, rows["filings"][order])
            self._contents = self._contents + summed(found.holder, stated, len(self.nodes))
            self._positions[name] = found
        self._grouped = own = self._positions[basis]
        self.signatures: Hashes = summed(
            own.holder, mixed(self.securities.ids[own.security], own.shares), len(self.nodes)
        )
        self.key = digest(self._contents)
        self.warnings: list[Notice] = []

    @cached_property
    def network(self) -> Network:
        return similarity_network(self._grouped)

    def describe(self, members: Ints) -> dict[str, Any]:
        """Return the fields of a `Profile` that say what these holders have in common."""
        held, bought, sold = self._sides
        cells = held.cells(members)
        names, sector = self._sectors
        shares = np.bincount(sector[held.positions.security[cells]], held.weights[cells], len(names)) / len(members)
        largest = [n for n in np.argsort(-shares, kind="stable") if names[n] and shares[n] > 0][:SHOWN_SECTORS]
        return {
            "digest": digest(self._contents[members]),
            "value_usd": _total(held.positions.value[cells]),
            "sectors": {names[n]: round(shares[n], 4) for n in largest},
            "holdings": self._shared(held, members, SHOWN_HOLDINGS),
            "bought": self._shared(bought, members, SHOWN_TRADES),
            "sold": self._shared(sold, members, SHOWN_TRADES),
        }

    @cached_property
    def _sides(self) -> list["_Side"]:
        holdings, trades = self._positions["holdings"], self._positions["trades"]
        return [
            _Side("holds", holdings, np.arange(len(holdings.holder))),
            _Side("bought", trades, np.flatnonzero(trades.shares > 0)),
            _Side("sold", trades, np.flatnonzero(trades.shares < 0)),
        ]

    @cached_property
    def _sectors(self) -> tuple[list[str], Ints]:
        names, numbers = np.unique(self.securities.table["sector"].fill_null("").to_list(), return_inverse=True)
        return names.tolist(), numbers

    def _shared(self, side: "_Side", members: Ints, count: int) -> list[SharedPosition]:
        """Pick the securities that weigh more with these holders than with the rest, and that several of them have."""
        positions, cells = side.positions, side.cells(members)
        securities, local, holders = np.unique(positions.security[cells], return_inverse=True, return_counts=True)
        inside = np.bincount(local, np.sqrt(side.weights[cells]))
        outside = (side.market[securities] - inside) / max(len(self.nodes) - len(members), 1)
        score = np.round((inside / len(members) - outside) * holders, 9)
        fitting = np.flatnonzero((score > 0) & (holders >= min(2, len(members))))
        shared = []
        for n in fitting[np.argsort(-score[fitting], kind="stable")[:count]]:
            own, security_id = cells[local == n], self.securities.uuid(securities[n])
            largest = own[np.argsort(-np.abs(positions.shares[own]), kind="stable")[:CITED_EDGES]]
            ends = ((self.nodes.uuid(positions.holder[cell]), _date(positions.day[cell])) for cell in largest)
            shared.append(
                SharedPosition(
                    **self.securities.table.row(int(securities[n]), named=True),
                    security_id=security_id,
                    members=int(holders[n]),
                    value_usd=_total(positions.value[own]),
                    weight=round(side.weights[own].sum() / len(members), 4),
                    edge_ids=[edge_id(holder, security_id, side.relation, day) for holder, day in ends],
                )
            )
        return shared


@dataclass
class _Side:
    """The `chosen` positions: holdings, purchases or sales."""

    relation: str
    positions: Positions
    chosen: Ints

    def __post_init__(self) -> None:
        holders, securities = self.positions.shape
        self.weights = self.positions.weights()
        self.market = np.bincount(self.positions.security[self.chosen], np.sqrt(self.weights[self.chosen]), securities)
        self._starts = np.searchsorted(self.positions.holder[self.chosen], np.arange(holders + 1))

    def cells(self, members: Ints) -> Ints:
        return np.concatenate([self.chosen[self._starts[member] : self._starts[member + 1]] for member in members])


def _total(values: Floats) -> float | None:
    """Unknown, if any part is."""
    return None if not len(values) or np.isnan(values).any() else round(float(np.abs(values).sum()), 2)


def _date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(days=int(day))
