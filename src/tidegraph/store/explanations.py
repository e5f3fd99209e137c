"""Stored answers, each with its own copy of the evidence that it cites."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field

from tidegraph.ids import as_uuid, stable_id
from tidegraph.sample import is_made_up
from tidegraph.schema.answers import Answer, CollectionState
from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import NotFound
from tidegraph.store import collections
from tidegraph.store.cited import standing
from tidegraph.store.database import Database

_LONGEST_CONVERSATION = 12


class ExplanationEntry(Frozen):
    explanation_id: UUID
    question: str
    created_at: datetime


class Listed(ExplanationEntry):
    reading: str
    is_season_report: bool
    typed: str | None = Field(None, description="A follow-up's own words, if `question` restates them.")
    turns: int = Field(1, description="The questions of its conversation, up to this one.")
    first_question: str = Field(description="The one with which that conversation began.")


class Explanation(ExplanationEntry):
    answer: Answer


class Stored(Explanation):
    """With what it was last written from, none of which 0.1.0 kept."""

    version: int | None = None
    graph: str | None = None
    marks: dict[str, str] | None = None
    """How its sources stood at that version, if that is known."""
    asked_with: dict[str, Any] | None = None


async def save(
    database: Database,
    collection: str,
    question: str,
    answer: Answer,
    key: str | None,
    state: CollectionState | None = None,
    asked_with: dict[str, Any] | None = None,
) -> Answer:
    """Store an answer under a hash of its content, and return it with that id. With a `key`, `recall` finds it.

    `state` must have been taken before the evidence was read. Without one, the answer never passes for current.
    """
    explanation_id = stable_id(collection, question, answer.model_dump_json())
    answer = answer.model_copy(update={"explanation_id": str(explanation_id)})
    cited = [item for source in answer.sources for item in (source, *source.passages)]
    edge_ids = [as_uuid(item.id) for item in cited if item.type == "Relationships"]
    await database.execute(
        """
        WITH saved AS (
            INSERT INTO graph_explanations AS old
                (collection, explanation_id, question, edge_ids, accessions, content, answer,
                 version, graph, marks, asked_with)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $9, $10, $11, $12)
            ON CONFLICT (collection, explanation_id) DO UPDATE
            SET version = $9, graph = $10, marks = $11, asked_with = $12 WHERE $9 >= coalesce(old.version, 0)
        )
        INSERT INTO answered_questions SELECT $1, $8::text, $2 WHERE $8 IS NOT NULL ON CONFLICT DO NOTHING
        """,
        *(collection, explanation_id, question, list(dict.fromkeys(filter(None, edge_ids)))),
        sorted({accession for item in cited for accession in item.accessions}),
        *(answer.answer, answer.model_dump(mode="json"), key),
        *((state.version, state.graph) if state else (0, None)),
        await _marks(database, collection, answer, state.version) if state else None,
        asked_with,
    )
    return answer


async def _marks(database: Database, collection: str, answer: Answer, version: int) -> dict[str, str] | None:
    """Return None if anything was published since that version, since the marks might then be of other evidence."""
    marks = (await standing(database, collection, answer.sources)).marks
    now = await collections.find(database, collection)
    return marks if now and now.version == version else None


async def recall(database: Database, collection: str, key: str) -> Answer | None:
    stored = await database.fetchval(
        """
        SELECT answer FROM answered_questions JOIN graph_explanations USING (collection, explanation_id)
        WHERE collection = $1 AND key = $2
        """,
        *(collection, key),
    )
    return _loaded(stored | {"from_store": True}) if stored else None


async def get_explanation(database: Database, collection: str, explanation_id: UUID | str) -> Stored:
    row = await database.fetchrow(
        "SELECT * FROM graph_explanations WHERE collection = $1 AND explanation_id = $2",
        *(collection, as_uuid(str(explanation_id))),
    )
    if row is None:
        raise NotFound(f"The collection {collection!r} has no explanation {str(explanation_id)[:40]!r}.")
    return Stored(**{**row, "answer": _loaded(row["answer"])})


async def conversation(
    database: Database, collection: str, follows: str | None, most: int = _LONGEST_CONVERSATION
) -> list[Stored]:
    """Return the answer `follows` and those that it went on from, oldest first."""
    earlier: list[Stored] = []
    while follows and len(earlier) < most:
        earlier.insert(0, await get_explanation(database, collection, follows))
        follows = earlier[0].answer.follows
    return earlier


async def latest_explanations(
    database: Database, collection: str, limit: int = 20, offset: int = 0, search: str = "", *, last_turns: bool = False
) -> list[Listed]:
    """With `search`, only those that have each of its words in the question, the reading or the answer.

    With `last_turns`, only those that no other goes on from, which is one for each conversation.
    """
    rows = await database.fetch(
        """
        WITH listed AS (
            SELECT explanation_id, question, created_at, coalesce(answer ->> 'reading', '') AS reading,
                   answer ->> 'typed' AS typed, answer ->> 'follows' AS follows,
                   r.period IS NOT NULL AS is_season_report
            FROM graph_explanations e LEFT JOIN season_reports r USING (collection, explanation_id)
            WHERE collection = $1 AND NOT EXISTS (
                SELECT FROM unnest($4::text[]) AS word
                WHERE strpos(
                    lower(concat_ws(' ', question, answer ->> 'typed', answer ->> 'reading', content)), lower(word)
                ) = 0
            ) AND NOT ($5 AND EXISTS (
                SELECT FROM graph_explanations later
                WHERE later.collection = $1 AND later.answer ->> 'follows' = e.explanation_id::text OFFSET 0
            ))
            ORDER BY created_at DESC, explanation_id LIMIT $2 OFFSET $3
        )
        SELECT listed.*, turns, first_question FROM listed, LATERAL (
            WITH RECURSIVE earlier (turns, first_question, follows) AS (
                SELECT 1, listed.question, listed.follows
                UNION ALL
                SELECT turns + 1, e.question, e.answer ->> 'follows' FROM earlier JOIN graph_explanations e
                ON e.collection = $1  -- `follows` is as the caller gave it, so only an id is cast.
                AND e.explanation_id = substring(earlier.follows FROM '^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
                    ::uuid
            )
            SELECT turns, first_question FROM earlier ORDER BY turns DESC LIMIT 1
        ) conversation
        ORDER BY created_at DESC, explanation_id
        """,
        *(collection, limit, offset, search.split(), last_turns),
    )
    return [Listed(**row) for row in rows]


def _loaded(stored: dict[str, Any]) -> Answer:
    """Answers that 0.1.0 stored link made-up filings to EDGAR, which has no such page."""
    for source in stored.get("sources", []):
        if any(map(is_made_up, source.get("accessions", []))):
            source["url"] = None
    return Answer.model_validate(stored)
