"""Stored rows as numbered nodes. Numbers follow kind and key, so nothing depends on load order or the collection."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from uuid import UUID

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidegraph.graph.network import Ints
from tidegraph.graph.similarity import Positions
from tidegraph.store.postgres.arrays import Rows

Hashes = NDArray[np.uint64]
Ids = NDArray[np.void]


@dataclass(frozen=True)
class Nodes:
    """`table` has each node's kind, key, name, ticker, sector and display name."""

    ids: Ids
    table: pl.DataFrame

    @classmethod
    def read(cls, csv: bytes) -> Self:
        table = pl.read_csv(csv, infer_schema=False).sort("kind", "key")
        digits = table["node_id"].str.replace_all("-", "", literal=True).str.join().item()
        return cls(np.frombuffer(bytes.fromhex(digits), "V16"), table.drop("node_id"))

    def __len__(self) -> int:
        return len(self.ids)

    def uuid(self, number: int) -> UUID:
        return UUID(bytes=self.ids[number].tobytes())

    @cached_property
    def name_of(self) -> dict[bytes, str]:
        return dict(zip(self.ids.tolist(), self.table["name"], strict=True))

    @cached_property
    def number_of(self) -> dict[bytes, int]:
        return {key: number for number, key in enumerate(self.ids.tolist())}

    def numbers(self, ids: Ids) -> Ints:
        """Return the number of each id, or -1."""
        found = _halves(ids).join(_halves(self.ids).with_row_index(), ["high", "low"], "left", maintain_order="left")
        return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()

    def used(self, numbers: Ints) -> tuple[Self, Ints]:
        """Keep only the nodes that `numbers` names, and return the new number of each old one."""
        kept = np.bincount(numbers, minlength=len(self)) > 0
        return type(self)(self.ids[kept], self.table.filter(kept)), np.where(kept, np.cumsum(kept) - 1, -1)

    def label_hashes(self) -> Hashes:
        """A hash of what a report may say of each node. A better display name is no reason to pay for a new one."""
        labels = self.table.drop("display_name", strict=False)
        digests = (hashlib.blake2b(repr(row).encode(), digest_size=8).digest() for row in labels.iter_rows())
        return np.frombuffer(b"".join(digests), "<u8")


def to_positions(rows: Rows, holders: Nodes, securities: Nodes) -> tuple[Positions, Ints]:
    """Number `store.networks.positions`. Also return where in `rows` each position came from."""
    holder, security = holders.numbers(rows["src"]), securities.numbers(rows["dst"])
    known = np.flatnonzero((holder >= 0) & (security >= 0))
    order = known[np.argsort(((holder * len(securities) + security) * 2 + (rows["shares"] < 0))[known])]
    shares, value, before = (rows[name].astype(np.float64)[order] for name in ("shares", "value", "before"))
    shape, day = (len(holders), len(securities)), rows["day"].astype(np.int64)[order]
    return Positions(shape, holder[order], security[order], shares, value, before, day), order


def mixed(*columns: NDArray[Any]) -> Hashes:
    """Hash each row of these ids and numbers, the same on every machine and in every release."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if column.dtype.kind == "V":
            words = list(_words(column).T)
        else:
            words = [
                column.astype(np.float64).view(np.uint64) if column.dtype.kind == "f" else column.astype(np.uint64)
            ]
        for word in words:
            state = (state ^ word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
            state ^= state >> np.uint64(29)
    return state


def summed(numbers: Ints, hashes: Hashes, size: int) -> Hashes:
    """Add up the hashes of each number: a digest that ignores their order."""
    totals = np.zeros(size, np.uint64)
    np.add.at(totals, numbers, hashes)
    return totals


def digest(*parts: NDArray[Any] | str) -> str:
    hashed = hashlib.md5(usedforsecurity=False)
    for part in parts:
        hashed.update(part.encode() if isinstance(part, str) else part.tobytes())
    return hashed.hexdigest()


def _words(ids: Ids) -> Hashes:
    return np.ascontiguousarray(ids).view("<u8").reshape(-1, 2)


def _halves(ids: Ids) -> pl.DataFrame:
    words = _words(ids)
    return pl.DataFrame({"high": words[:, 0], "low": words[:, 1]})
