"""What fetching from the SEC needs of the database."""

from tidegraph.store.database import Database


async def take_turn(database: Database, seconds: float) -> None:
    """Return at least `seconds` after the last caller did, on whichever worker that was."""
    await database.execute(
        "SELECT pg_sleep($1) FROM (SELECT pg_advisory_xact_lock(hashtextextended('sec requests', 0)) OFFSET 0) AS turn",
        seconds,
    )


async def classified_issuers(database: Database, collection: str) -> set[str]:
    rows = await database.fetch(
        "SELECT key_txt FROM graph_nodes WHERE collection = $1 AND kind = 'issuer' AND meta ->> 'sector' IS NOT NULL",
        collection,
    )
    return {row["key_txt"] for row in rows}
