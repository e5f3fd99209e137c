"""Reading books, positions and trades, row by row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from uuid import UUID

from pydantic_core import from_json

from tidegraph.schema.doubts import FIRST_REPORTED, LISTING, assumption, reason_for
from tidegraph.schema.periods import previous_quarter, quarter_start
from tidegraph.store.database import Connection
from tidegraph.store.graph.doubts import DOUBT, DOUBTFUL

TRADES = ("bought", "sold")

# Every statement about a `Market` takes its five arguments first, and calls an edge `e` and the holder's book `b`.
IN_MARKET = "e.collection = $1 AND e.asof BETWEEN $2 AND $3 AND ($4::uuid[] IS NULL OR e.src = ANY($4))"
ITS_BOOK = "LEFT JOIN LATERAL (SELECT * FROM books WHERE holder = e.src AND asof = e.asof OFFSET 0) b ON true"
# A holder known only from `rotation_edges` has trades and no book.
ENDS_POSITION = """(e.relation = 'adjusted' OR e.attrs @> '{"sharesAfter": 0}')"""
COUNTED = "coalesce(b.in_totals OR (b.closing AND $5), true)"
GROSS = "coalesce(b.gross_usd, b.value_usd)"
"""What weights are parts of. Net of its shorts, a book may be worth nothing or less."""
NEXT_PERIOD = "(b.period + 1 + interval '3 months')::date - 1"
QUARTER_OF_EDGE = "((date_trunc('quarter', e.asof::timestamp) + interval '3 months')::date - 1)"
EDGE = f"e.edge_id, e.src, e.dst, e.relation, e.asof, e.weight::float8, e.attrs, {DOUBT}"
"""The first fields of an `EdgeRow`."""
# A filer whose successor has the next book lacks none.
HANDED_OVER = """EXISTS (SELECT FROM graph_edges
    WHERE src = b.holder AND relation = 'succeeded_by' AND asof = {} AND origin = 'ownership')"""


@dataclass(frozen=True)
class Market:
    """The quarters and the holders that a query covers."""

    collection: str
    first: date
    last: date
    holders: tuple[UUID, ...] | None = None
    counts_funds: bool = False
    """Funds are left out of totals unless no manager is in them, since a manager's 13F includes its funds."""

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.collection, quarter_start(self.first), self.last, self.holders, self.counts_funds


# A frozen class takes several times as long to make, and a query may read thousands.
@dataclass(slots=True)
class EdgeRow:
    edge_id: UUID
    src: UUID
    dst: UUID
    relation: str
    asof: date
    weight: float
    attrs: dict[str, Any]
    doubt: str | None = None
    counted: bool = True
    book_value: float | None = None
    compared: bool = True

    @property
    def value(self) -> float | None:
        return self.attrs.get("valueUsd")

    @property
    def sign(self) -> int:
        return -1 if self.relation == "sold" else 1

    @property
    def is_sure_trade(self) -> bool:
        return self.relation in TRADES and not self.doubt

    @property
    def ends_position(self) -> bool:
        return self.relation == "adjusted" or self.attrs.get("sharesAfter") == 0

    @property
    def is_first_report(self) -> bool:
        return self.relation == "adjusted" and self.attrs.get("action") == LISTING

    @property
    def is_set_apart(self) -> bool:
        return self.is_first_report or (self.relation in TRADES and bool(self.doubt))

    @property
    def reason(self) -> str:
        """Why it is in doubt or set apart."""
        if self.doubt and (other := self.attrs.get("counterpartyName")):
            return f"{reason_for(self.doubt)} between this manager and {other}"
        if self.doubt and (ratio := self.attrs.get("assumedRatio")):
            prices = self.attrs.get("priceBefore"), self.attrs.get("priceAfter")
            return f"{reason_for(self.doubt)} ({assumption(ratio, *prices)})"
        return reason_for(self.doubt) if self.doubt else FIRST_REPORTED if self.is_first_report else ""


@dataclass(frozen=True, slots=True)
class StoredBook:
    period: date
    asof: date
    compared_with: date | None
    not_compared: str | None
    positions: int
    value_usd: float | None
    confidence: float
    accessions: list[str]
    notes: list[str]
    gross_usd: float | None


@dataclass(frozen=True, slots=True)
class Inclusion:
    """Another manager's 13F that reports a manager's holdings, in the rows that bear one of its `numbers`."""

    asof: date
    reporter: str
    accession: str
    meta: dict[str, Any]
    numbers: list[int]


@dataclass(frozen=True, slots=True)
class Gap:
    """A position whose holder's trades in `period` are unknown."""

    holder: UUID
    shares: float
    period: date
    not_compared: str | None
    reported_by: list[str] | None


Held = tuple[UUID, UUID, float]
"""A holder, a security and the shares."""
LoneBooks = dict[tuple[UUID, date], list[Gap]]
"""By holder and date."""


@dataclass(frozen=True, slots=True)
class StoredAction:
    security: UUID
    kind: str
    successor: UUID | None
    ratio: float | None
    since: date
    asof: date
    inferred: bool
    confidence: float


async def edges(
    conn: Connection,
    market: Market,
    relations: Sequence[str],
    securities: Sequence[UUID] | None = None,
    *,
    only_doubtful: bool = False,
) -> list[EdgeRow]:
    """Return the edges of each holder's last book of a quarter, oldest first. Give holders, securities or both."""
    # Two statements, so that each has the plan that suits it.
    chosen = "e.dst = ANY($7)" if securities is not None else "e.src = ANY($4) AND $7::uuid[] IS NULL"
    chosen += f" AND {DOUBTFUL}" * only_doubtful
    rows = await conn.fetch(
        f"""SELECT e.edge_id, e.src, e.dst, e.relation, e.asof, e.weight::float8, e.attrs::text, {DOUBT},
                   {COUNTED}, {GROSS}, b.compared_with IS NOT NULL
            FROM graph_edges e {ITS_BOOK}
            WHERE {IN_MARKET} AND e.relation = ANY($6) AND {chosen} AND b.closing IS NOT false ORDER BY e.asof""",
        *market.arguments,
        relations,
        securities,
    )
    # This parser is several times as quick as the connection's.
    return [
        EdgeRow(key, src, dst, relation, asof, weight, from_json(attrs), *rest)
        for key, src, dst, relation, asof, weight, attrs, *rest in rows
    ]


async def between(
    conn: Connection, market: Market, relations: Sequence[str], ends: Collection[tuple[UUID, UUID]]
) -> list[EdgeRow]:
    """As `edges`, for these pairs of a holder and a security, whoever the market's holders are."""
    rows = await conn.fetch(
        f"""SELECT {EDGE}, {COUNTED}, {GROSS}, b.compared_with IS NOT NULL
            FROM unnest($7::uuid[], $8::uuid[]) AS wanted (holder, security), LATERAL (
                SELECT * FROM graph_edges e
                WHERE {IN_MARKET} AND relation = ANY($6) AND src = wanted.holder AND dst = wanted.security OFFSET 0
            ) e {ITS_BOOK}
            WHERE b.closing IS NOT false ORDER BY e.asof""",
        *replace(market, holders=None).arguments,
        relations,
        [holder for holder, _ in ends],
        [security for _, security in ends],
    )
    return [EdgeRow(*row) for row in rows]


async def books(conn: Connection, holder: UUID) -> list[StoredBook]:
    """Return the holder's last book of each quarter, oldest first."""
    rows = await conn.fetch(
        f"""SELECT period, asof, compared_with, not_compared, positions, value_usd, confidence, accessions, notes,
                  {GROSS}
           FROM books b WHERE holder = $1 AND closing ORDER BY asof""",
        holder,
    )
    return [StoredBook(*row) for row in rows]


async def notices(conn: Connection, holder: UUID) -> dict[date, list[str]]:
    """Return the quarters for which the holder filed a notice, with those who report its holdings."""
    rows = await conn.fetch("SELECT period, reported_by FROM book_notices WHERE holder = $1", holder)
    return {row[0]: row[1] for row in rows}


async def inclusions(conn: Connection, holder: UUID) -> list[Inclusion]:
    rows = await conn.fetch(
        """SELECT asof, attrs ->> 'reporter', key_txt, meta, coalesce(attrs -> 'numbers', '[]')
           FROM graph_edges e JOIN graph_nodes ON node_id = dst
           WHERE src = $1 AND relation = 'included_in' AND e.origin = 'ownership' ORDER BY asof, key_txt""",
        holder,
    )
    return [Inclusion(*row) for row in rows]


async def stakes(conn: Connection, market: Market, securities: Sequence[UUID]) -> list[Held]:
    """Return the last quarter's positions in these securities, with no evidence."""
    rows = await conn.fetch(
        f"""SELECT e.src, e.dst, e.weight::float8 FROM graph_edges e {ITS_BOOK}
            WHERE {IN_MARKET} AND e.relation = 'holds' AND e.dst = ANY($5) AND b.closing IS NOT false""",
        *replace(market, first=market.last).arguments[:4],
        securities,
    )
    return [(row[0], row[1], row[2]) for row in rows]


async def other_holders(conn: Connection, market: Market, securities: Sequence[UUID], known: Collection[UUID]) -> int:
    """Count those beside `known` who have shares in the last quarter, in a book that is counted and compared."""
    count: int = await conn.fetchval(
        f"""SELECT count(DISTINCT e.src) FROM graph_edges e {ITS_BOOK}
            WHERE {IN_MARKET} AND e.relation = 'holds' AND e.dst = ANY($6) AND e.weight <> 0
              AND e.src NOT IN (SELECT unnest((SELECT $7::uuid[])))
              AND {COUNTED} AND b.closing AND b.compared_with IS NOT NULL""",
        *replace(market, first=market.last).arguments,
        securities,
        list(known),
    )
    return count


async def lone_books(conn: Connection, market: Market) -> LoneBooks:
    """Return the books that have no comparable one before them, or none after, each with no shares yet."""
    collection, _, *rest = market.arguments
    rows = await conn.fetch(
        f"""SELECT b.holder, b.asof, side.period, side.reason,
                   (SELECT reported_by FROM book_notices WHERE holder = b.holder AND period = side.period)
            FROM books b LEFT JOIN LATERAL (
                SELECT * FROM books
                WHERE b.period < $3 AND holder = b.holder AND asof > b.period AND period = {NEXT_PERIOD} AND closing
                OFFSET 0) later ON true,
            LATERAL (VALUES (b.period, b.compared_with, b.not_compared),
                            ({NEXT_PERIOD}, later.compared_with, later.not_compared)) AS side (period, since, reason)
            WHERE b.collection = $1 AND b.period BETWEEN $2 AND $3 AND ($4::uuid[] IS NULL OR b.holder = ANY($4))
              AND {COUNTED} AND side.period BETWEEN $6 AND $3
              AND CASE WHEN side.since IS NULL THEN NOT {HANDED_OVER.format("side.period")} END
            ORDER BY side.period""",
        collection,
        quarter_start(previous_quarter(market.first)),
        *rest,
        market.first,
    )
    found: LoneBooks = {}
    for holder, asof, *why in rows:
        found.setdefault((holder, asof), []).append(Gap(holder, 0, *why))
    return found


async def gaps(
    conn: Connection, market: Market, securities: Sequence[UUID], lone: LoneBooks | None = None
) -> list[Gap]:
    """Return the positions in the market's `lone_books`, oldest first. Give those if they are at hand."""
    lone = await lone_books(conn, market) if lone is None else lone
    if not lone:
        return []
    days = [asof for _, asof in lone]
    rows = await conn.fetch(
        """SELECT src, asof, sum(weight)::float8 FROM graph_edges
           WHERE collection = $1 AND asof BETWEEN $2 AND $3 AND relation = 'holds' AND dst = ANY($4) AND weight > 0
             AND src = ANY($5)
           GROUP BY src, asof ORDER BY asof, src""",
        *(market.collection, min(days), max(days), securities, list({holder for holder, _ in lone})),
    )
    return [replace(gap, shares=shares) for holder, asof, shares in rows for gap in lone.get((holder, asof), ())]


async def actions(conn: Connection, securities: Sequence[UUID], first: date, last: date) -> list[StoredAction]:
    """Return what happened to these securities in these quarters, oldest first."""
    rows = await conn.fetch(
        """SELECT security, kind, successor, ratio, since, asof, inferred, confidence FROM corporate_actions
           WHERE security = ANY($1) AND period BETWEEN $2 AND $3 ORDER BY asof, since DESC, kind""",
        securities,
        first,
        last,
    )
    return [StoredAction(*row) for row in rows]


async def former_cusips(conn: Connection, collection: str, securities: Sequence[UUID], until: date) -> dict[UUID, UUID]:
    """Return what became these securities by changes of CUSIP up to a quarter, each with what it became next."""
    rows = await conn.fetch(
        """WITH RECURSIVE changes AS NOT MATERIALIZED (
               SELECT security, successor FROM corporate_actions
               WHERE collection = $3 AND kind = 'cusip_change' AND period <= $2
           ), former AS (
               SELECT * FROM changes WHERE successor = ANY($1)
               UNION SELECT changes.* FROM changes JOIN former ON changes.successor = former.security)
           SELECT * FROM former ORDER BY 1, 2""",
        securities,
        until,
        collection,
    )
    return {row[0]: row[1] for row in rows}


async def prices(
    conn: Connection, securities: Sequence[UUID], until: date, since: date = date.min
) -> dict[UUID, float]:
    """Return the last price of each security between the dates."""
    rows = await conn.fetch(
        """SELECT DISTINCT ON (security) security, price FROM security_prices
           WHERE security = ANY($1) AND asof BETWEEN $3 AND $2 ORDER BY security, asof DESC""",
        securities,
        until,
        since,
    )
    return {row[0]: row[1] for row in rows}


async def events(
    conn: Connection, collection: str, relation: str, securities: Sequence[UUID], since: date, until: date
) -> list[EdgeRow]:
    """Return edges that belong to no book, such as index changes and 13D stakes, oldest first."""
    rows = await conn.fetch(
        """SELECT edge_id, src, dst, relation, asof, weight::float8, attrs FROM graph_edges
           WHERE collection = $1 AND relation = $2 AND dst = ANY($3) AND asof BETWEEN $4 AND $5
           ORDER BY asof, weight""",
        collection,
        relation,
        securities,
        since,
        until,
    )
    return [EdgeRow(*row) for row in rows]


async def filer(conn: Connection, collection: str, filing: UUID) -> UUID | None:
    found: UUID | None = await conn.fetchval(
        "SELECT src FROM graph_edges WHERE collection = $1 AND dst = $2 AND relation = 'filed' ORDER BY src LIMIT 1",
        collection,
        filing,
    )
    return found


async def resting_on(conn: Connection, collection: str, holder: UUID, accession: str) -> list[EdgeRow]:
    """Return the holder's positions and 13D or 13G stakes that cite a filing."""
    rows = await conn.fetch(
        f"""SELECT {EDGE}, true, {GROSS}
            FROM graph_edges e {ITS_BOOK}
            WHERE e.collection = $1 AND e.src = $2 AND e.relation IN ('holds', 'beneficially_owns')
              AND e.attrs -> 'accessions' ? $3""",
        collection,
        holder,
        accession,
    )
    return [EdgeRow(*row) for row in rows]
