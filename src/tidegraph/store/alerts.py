"""Alerts, the webhooks that they go to, and how each delivery stands."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from tidegraph.schema.watchlists import Alert, StoredAlert, key_of
from tidegraph.store import watchlists
from tidegraph.store.database import Connection, Database

_IN_LINE = """
    SELECT d.alert_id, greatest(d.next_attempt_at, d.sending_until) AS due, a.number, d.refused
    FROM alert_deliveries d JOIN alerts a USING (alert_id)
    WHERE d.webhook = $1 AND d.collection = $2 AND d.state = 'pending'"""
# A correction must not arrive before what it corrects, so an alert waits for those before it.
_FOREMOST = f"""
    WITH line AS ({_IN_LINE})
    SELECT * FROM line
    WHERE NOT EXISTS (SELECT FROM line ahead WHERE ahead.number < line.number AND NOT ahead.refused)"""


@dataclass(frozen=True)
class Webhook:
    webhook: int
    url: str = field(repr=False)
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Outgoing:
    alert_id: str
    body: str
    attempt: int
    to: Webhook


async def webhooks(db: Database, collection: str, watchlist: str) -> list[Webhook]:
    rows = await db.fetch(
        "SELECT webhook, url, secret FROM webhooks WHERE collection = $1 AND watchlist = $2 ORDER BY webhook",
        *(collection, watchlist),
    )
    return [Webhook(*row) for row in rows]


async def add_webhook(conn: Connection, collection: str, watchlist: str, url: str, secret: str) -> Webhook:
    number = await conn.fetchval(
        "INSERT INTO webhooks (collection, watchlist, url, secret) VALUES ($1, $2, $3, $4) RETURNING webhook",
        *(collection, watchlist, url, secret),
    )
    return Webhook(number, url, secret)


async def set_secret(conn: Connection, webhook: int, secret: str) -> None:
    await conn.execute("UPDATE webhooks SET secret = $2 WHERE webhook = $1", webhook, secret)


async def remove_webhooks(conn: Connection, numbers: Sequence[int]) -> None:
    await conn.execute(
        """
        WITH gone AS (DELETE FROM webhooks WHERE webhook = ANY($1))
        UPDATE alert_deliveries SET state = 'failed', last_error = 'its webhook was removed'
        WHERE webhook = ANY($1) AND state = 'pending'
        """,
        numbers,
    )


async def exists(db: Database, alert_id: str) -> bool:
    return bool(await db.fetchval("SELECT EXISTS (SELECT FROM alerts WHERE alert_id = $1)", alert_id))


async def add(conn: Connection, watchlist: str, alert: Alert) -> None:
    await conn.execute(
        "INSERT INTO alerts (collection, watchlist, alert_id, body) VALUES ($1, $2, $3, $4)",
        *(alert.collection, watchlist, alert.id, alert.model_dump_json()),
    )
    await queue(conn, alert.collection, alert.id)


async def queue(db: Database, collection: str, alert_id: str, *, again: bool = False) -> None:
    """Have the alert sent to the webhooks that its watchlist has now, and with `again` even where it has arrived."""
    await db.execute(
        """
        INSERT INTO alert_deliveries AS old (collection, alert_id, webhook)
        SELECT collection, alert_id, webhook FROM alerts JOIN webhooks USING (collection, watchlist)
        WHERE collection = $1 AND alert_id = $2
        ON CONFLICT (alert_id, webhook) DO UPDATE
        SET state = 'pending', attempts = 0, refused = false, next_attempt_at = now()
        WHERE $3 OR old.state <> 'delivered'
        """,
        *(collection, alert_id, again),
    )


async def latest(
    db: Database,
    collection: str,
    watchlist: str | None = None,
    limit: int = 20,
    alert_id: str | None = None,
    offset: int = 0,
) -> list[StoredAlert]:
    rows = await db.fetch(
        """
        SELECT body, (SELECT coalesce(jsonb_agg(d ORDER BY webhook), '[]') FROM (
                          SELECT webhook, state, attempts, last_attempt_at, last_error,
                                 CASE state WHEN 'pending' THEN next_attempt_at END AS next_attempt_at
                          FROM alert_deliveries WHERE alert_id = a.alert_id) d)
        FROM alerts a WHERE collection = $1 AND coalesce(watchlist = $2, true) AND coalesce(alert_id = $4, true)
        ORDER BY number DESC LIMIT $3 OFFSET $5
        """,
        *(collection, watchlist, limit, alert_id, offset),
    )
    return [StoredAlert.model_validate(json.loads(body) | {"deliveries": deliveries}) for body, deliveries in rows]


async def of_watchlist(
    db: Database, collection: str, name: str | None, limit: int, offset: int = 0
) -> list[StoredAlert]:
    """Return the latest alerts of a watchlist, which may have been removed since, or with None of all."""
    found = await latest(db, collection, name and key_of(name), limit, offset=offset)
    if name and not (found or offset):
        await watchlists.require(db, collection, name)
    return found


async def undelivered(db: Database, collection: str, watchlist: str) -> list[str]:
    """Return the alerts that were to be sent and reached no webhook, oldest first."""
    rows = await db.fetch(
        """
        SELECT alert_id FROM alerts a JOIN alert_deliveries d USING (alert_id)
        LEFT JOIN webhooks h USING (webhook) WHERE a.collection = $1 AND a.watchlist = $2 GROUP BY alert_id
        HAVING bool_and(state <> 'delivered') OR bool_or(state <> 'delivered' AND h.webhook IS NOT NULL)
        ORDER BY min(number)
        """,
        *(collection, watchlist),
    )
    return [row[0] for row in rows]


async def unattempted(db: Database, collection: str) -> list[int]:
    """Return the webhooks with an alert that nothing has tried to send."""
    query = "SELECT DISTINCT webhook FROM alert_deliveries WHERE collection = $1 AND state = 'pending' AND attempts = 0"
    return [row[0] for row in await db.fetch(query, collection)]


async def take(db: Database, collection: str, webhook: int, lease: timedelta) -> Outgoing | None:
    """Return the alert that is due, which no other worker will take until the lease ends."""
    row = await db.fetchrow(
        f"""
        UPDATE alert_deliveries d SET sending_until = now() + $3, attempts = attempts + 1, last_attempt_at = now()
        FROM (SELECT alert_id FROM ({_FOREMOST}) f WHERE due <= now() ORDER BY number LIMIT 1) next,
             alerts a, webhooks h
        WHERE d.webhook = $1 AND d.collection = $2 AND d.alert_id = next.alert_id AND d.state = 'pending'
          AND greatest(d.next_attempt_at, d.sending_until) <= now() AND a.alert_id = d.alert_id AND h.webhook = $1
        RETURNING d.alert_id, a.body, d.attempts, h.url, h.secret
        """,
        *(webhook, collection, lease),
    )
    return Outgoing(row[0], row[1], row[2], Webhook(webhook, row[3], row[4])) if row else None


async def settle(
    db: Database, sent: Outgoing, error: str | None, again_in: timedelta | None = None, *, refused: bool = False
) -> None:
    """Record an attempt. After an `error` with no time to try again, the delivery has failed."""
    state = "delivered" if error is None else "failed" if again_in is None else "pending"
    await db.execute(
        """
        UPDATE alert_deliveries
        SET state = $3, last_error = $4, next_attempt_at = now() + $5, refused = $6, sending_until = '-infinity'
        WHERE alert_id = $1 AND webhook = $2 AND (state = 'pending' OR $4::text IS NULL)
        """,
        *(sent.alert_id, sent.to.webhook, state, error, again_in or timedelta(), refused),
    )


async def next_due(db: Database, collection: str, webhook: int) -> float | None:
    """Return the seconds until the webhook's next attempt, or None if no alert waits for it."""
    query = f"SELECT extract(epoch FROM min(due) - now())::float8 FROM ({_FOREMOST}) f"
    seconds: float | None = await db.fetchval(query, webhook, collection)
    return None if seconds is None else max(seconds, 0)
