"""Writing the tables that lie beside a quarter's edges. Holders are given as kind:key, securities by their key."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from tidegraph.ids import node_id
from tidegraph.store.database import Connection
from tidegraph.store.graph.writes import id_of


class BookRow(NamedTuple):
    holder: str
    asof: date
    closing: bool
    in_totals: bool
    compared_with: date | None
    not_compared: str | None
    positions: int
    value_usd: float | None
    gross_usd: float | None
    confidence: float
    filed: date | None
    accessions: list[str]
    notes: list[str]
    fingerprint: str


async def replace_books(
    conn: Connection, collection: str, period: date, holders: Iterable[str], books: Iterable[BookRow]
) -> None:
    ids = [id_of(collection, holder) for holder in holders]
    await conn.execute("DELETE FROM books WHERE holder = ANY($1) AND period = $2", ids, period)
    rows = ((book.holder.partition(":")[0], id_of(collection, book.holder), *book[1:]) for book in books)
    await _copy(conn, "books", collection, period, ["holder_kind", *BookRow._fields], rows)


async def replace_prices(
    conn: Connection, collection: str, period: date, securities: Iterable[str], prices: Iterable[tuple[Any, ...]]
) -> None:
    """`prices` are rows of security, date and price."""
    ids = [_security(collection, key) for key in securities]
    await conn.execute("DELETE FROM security_prices WHERE security = ANY($1) AND period = $2", ids, period)
    rows = ((_security(collection, key), asof, price) for key, asof, price in prices)
    await _copy(conn, "security_prices", collection, period, ["security", "asof", "price"], rows)


async def replace_notices(
    conn: Connection, collection: str, period: date, notices: Iterable[tuple[str, str, list[str]]]
) -> None:
    await conn.execute("DELETE FROM book_notices WHERE collection = $1 AND period = $2", collection, period)
    rows = ((id_of(collection, holder), accession, names) for holder, accession, names in notices)
    await _copy(conn, "book_notices", collection, period, ["holder", "accession", "reported_by"], rows)


async def replace_actions(conn: Connection, collection: str, period: date, actions: Iterable[tuple[Any, ...]]) -> None:
    await conn.execute("DELETE FROM corporate_actions WHERE collection = $1 AND period = $2", collection, period)
    columns = ["since", "asof", "security", "kind", "successor", "ratio", "inferred", "confidence"]
    rows = (
        (since, asof, _security(collection, key), kind, successor and _security(collection, successor), *rest)
        for since, asof, key, kind, successor, *rest in actions
    )
    await _copy(conn, "corporate_actions", collection, period, columns, rows)


def _security(collection: str, key: str) -> UUID:
    return node_id(collection, "security", key)


async def _copy(
    conn: Connection, table: str, collection: str, period: date, columns: list[str], rows: Iterable[Sequence[Any]]
) -> None:
    if records := [(collection, period, *row) for row in rows]:
        await conn.copy_records_to_table(table, columns=["collection", "period", *columns], records=records)
