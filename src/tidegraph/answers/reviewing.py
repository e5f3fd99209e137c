"""A stored answer, held against the collection as it is now."""

from pydantic import Field

from tidegraph.answers.changes import SourceChange, changes, gone
from tidegraph.answers.naming import Name, names
from tidegraph.store import cited, collections
from tidegraph.store.database import Connection
from tidegraph.store.explanations import Explanation, Stored


class Reviewed(Explanation):
    changes: list[SourceChange] = Field(description="How its sources have changed since it was written.")
    gone: list[str] = Field(description="The cited ids and accessions of which there is only the answer's own copy.")
    names: list[Name] = Field(description="The names in its text that its evidence identifies, and that still exist.")
    built_since: bool = Field(description="The collection has changed in any way, so `plan` may give other rows.")


async def reviewed(conn: Connection, collection: str, stored: Stored) -> Reviewed:
    answer = stored.answer
    now = await cited.standing(conn, collection, answer.sources)
    return Reviewed(
        **{name: getattr(stored, name) for name in Explanation.model_fields},
        changes=changes(stored, now),
        gone=gone(stored, now),
        names=await names(conn, collection, answer.raw_answer, answer.sources, now),
        built_since=(await collections.require(conn, collection)).updated_at > (stored.marked_at or stored.created_at),
    )
