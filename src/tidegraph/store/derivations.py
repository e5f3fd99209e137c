"""What each part of the ownership graph was last derived from, and what was found on the way."""

from collections.abc import Mapping, Sequence
from typing import Any

from tidegraph.store.database import Connection


async def fingerprints(conn: Connection, collection: str) -> dict[str, str]:
    rows = await conn.fetch("SELECT part, fingerprint FROM derivations WHERE collection = $1", collection)
    return {row["part"]: row["fingerprint"] for row in rows}


async def state(conn: Connection, collection: str, part: str) -> dict[str, Any]:
    query = "SELECT state FROM derivations WHERE collection = $1 AND part = $2"
    return await conn.fetchval(query, collection, part) or {}


async def save(
    conn: Connection,
    collection: str,
    part: str,
    fingerprint: str,
    state: Mapping[str, Any],
    findings: Sequence[tuple[str, str, str | None]],
) -> None:
    await conn.execute(
        """
        INSERT INTO derivations (collection, part, fingerprint, state, findings) VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (collection, part) DO UPDATE
        SET fingerprint = excluded.fingerprint, state = excluded.state, findings = excluded.findings
        """,
        collection,
        part,
        fingerprint,
        state,
        [list(finding) for finding in findings],
    )


async def findings(conn: Connection, collection: str) -> list[tuple[str, str, str | None]]:
    """Return the code, message and source of every finding: the collection's own, then the latest quarter's."""
    rows = await conn.fetch("SELECT findings FROM derivations WHERE collection = $1 ORDER BY part DESC", collection)
    return [(code, message, source) for row in rows for code, message, source in row["findings"]]
