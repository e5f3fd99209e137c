"""Stored season reports, and what tells a refresh that it owes one."""

from dataclasses import dataclass
from datetime import date
from uuid import UUID

from tidegraph.schema.answers import CollectionState
from tidegraph.schema.errors import NotFound
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.season import SeasonResult, StoredReport
from tidegraph.store import collections, explanations
from tidegraph.store.database import Database, Pool

_JOINED = "season_reports JOIN graph_explanations USING (collection, explanation_id)"


@dataclass(frozen=True, slots=True)
class RefreshReport:
    period: date
    explanation_id: UUID
    is_thin: bool
    """It covers fewer than half of the books that its quarter has now."""


async def save(
    pool: Pool,
    collection: str,
    title: str,
    report: SeasonResult,
    state: CollectionState | None = None,
    *,
    by_refresh: bool,
) -> SeasonResult:
    """Store the report and return it with its id. Refreshes get one a quarter: the first, until it is thin."""
    period = report.data.period
    async with pool.acquire() as conn, conn.transaction():
        await conn.execute("SELECT pg_advisory_xact_lock(hashtextextended('season reports ' || $1, 0))", collection)
        await collections.require(conn, collection)
        for earlier in await written_by_refresh(conn, collection, period) if by_refresh else ():
            if not earlier.is_thin:
                return await get(conn, collection, earlier.explanation_id)
            await conn.execute(
                "UPDATE season_reports SET by_refresh = false WHERE collection = $1 AND period = $2", collection, period
            )
        key = (await explanations.save(conn, collection, title, report, None, state)).explanation_id
        await conn.execute(
            """INSERT INTO season_reports AS old (collection, explanation_id, period, by_refresh)
               VALUES ($1, $2, $3, $4) ON CONFLICT (collection, explanation_id)
               DO UPDATE SET by_refresh = old.by_refresh OR $4, written_at = now()""",
            *(collection, key, period, by_refresh),
        )
    return report.model_copy(update={"explanation_id": key})


async def get(db: Database, collection: str, explanation_id: UUID) -> SeasonResult:
    query = f"SELECT answer FROM {_JOINED} WHERE collection = $1 AND explanation_id = $2"
    if stored := await db.fetchval(query, collection, explanation_id):
        return SeasonResult.model_validate(stored)
    raise NotFound(f"The collection {collection!r} has no season report {explanation_id}.")


async def latest(db: Database, collection: str, period: date | None = None, limit: int = 50) -> list[StoredReport]:
    """Return the latest quarter's first, and of one quarter the one written last."""
    rows = await db.fetch(
        f"""SELECT explanation_id, period, question AS title, by_refresh, created_at FROM {_JOINED}
            WHERE collection = $1 AND coalesce(period = $2, true) ORDER BY period DESC, written_at DESC LIMIT $3""",
        *(collection, period, limit),
    )
    return [StoredReport(**row) for row in rows]


async def get_latest(db: Database, collection: str, period: date | None) -> SeasonResult:
    for found in await latest(db, collection, period, 1):
        return await get(db, collection, found.explanation_id)
    when = f" for {quarter_label(period)}" if period else ""
    raise NotFound(f"The collection {collection!r} has no stored season report{when}. `tidegraph report` writes one.")


async def written_by_refresh(db: Database, collection: str, period: date | None = None) -> list[RefreshReport]:
    rows = await db.fetch(
        f"""SELECT period, explanation_id, 2 * (answer #>> '{{data,filers,filed_count}}')::int < (
                SELECT count(*) FROM books b WHERE b.collection = $1 AND b.period = season_reports.period AND in_totals)
            FROM {_JOINED} WHERE collection = $1 AND by_refresh AND coalesce(period = $2, true)""",
        *(collection, period),
    )
    return [RefreshReport(*row) for row in rows]


async def managers_books(db: Database, collection: str) -> dict[date, int]:
    rows = await db.fetch(
        "SELECT period, count(*) FROM books WHERE collection = $1 AND holder_kind = 'manager' AND closing GROUP BY 1",
        collection,
    )
    return {row[0]: row[1] for row in rows}


async def keep_baseline(db: Database, collection: str) -> dict[date, int]:
    """Record the books that there are now, unless an earlier refresh has left its record. Return what is recorded."""
    books = {day.isoformat(): count for day, count in (await managers_books(db, collection)).items()}
    kept = await db.fetchval(
        """INSERT INTO season_baselines AS old VALUES ($1, $2)
           ON CONFLICT (collection) DO UPDATE SET books = old.books RETURNING books""",
        *(collection, books),
    )
    return {date.fromisoformat(day): count for day, count in kept.items()}


async def drop_baseline(db: Database, collection: str) -> None:
    await db.execute("DELETE FROM season_baselines WHERE collection = $1", collection)
