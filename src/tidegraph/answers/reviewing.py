"""A stored answer, held against the collection as it is now."""

from typing import Any, Literal

from pydantic import Field

from tidegraph.answers.changes import SourceChange, changes, gone
from tidegraph.answers.naming import Name, names
from tidegraph.schema.answers import Answer
from tidegraph.schema.common import Frozen
from tidegraph.schema.search import AskRequest
from tidegraph.store import cited, collections
from tidegraph.store.database import Connection
from tidegraph.store.explanations import Explanation, Stored
from tidegraph.store.graph import editions


class Again(Frozen):
    """The request that asks an answer's question again."""

    route: Literal["query", "graph"] = Field(description="`graph` if it was asked with a field that only that takes.")
    fields: dict[str, Any] = Field(description="To send beside `question`.")


class Reviewed(Explanation):
    changes: list[SourceChange] = Field(description="How its sources have changed since it was written.")
    gone: list[str] = Field(description="The cited ids and accessions of which there is only the answer's own copy.")
    names: list[Name] = Field(description="The names in its text that its evidence identifies, and that still exist.")
    built_since: bool = Field(description="The collection has changed in any way, so `plan` may give other rows.")
    graph_changed: bool | None = Field(
        description="It rests on the ownership graph, and that has changed. Null if that can't be told."
    )
    again: Again


async def reviewed(conn: Connection, collection: str, stored: Stored) -> Reviewed:
    answer = stored.answer
    now = await cited.standing(conn, collection, answer.sources)
    state = await editions.state(conn, collection)
    if stored.version is None:  # 0.1.0 kept only the time.
        built_since = (await collections.require(conn, collection)).updated_at > stored.created_at
    else:
        built_since = state.version != stored.version
    graph_changed: bool | None = False
    if built_since and _is_of_ownership(answer):
        graph_changed = state.graph != stored.graph if stored.graph is not None else None if state.graph else False
    return Reviewed(
        **{name: getattr(stored, name) for name in Explanation.model_fields},
        changes=changes(stored, now),
        gone=gone(stored, now),
        names=await names(conn, collection, answer.raw_answer, answer.sources, now),
        built_since=built_since,
        graph_changed=graph_changed,
        again=_again(stored),
    )


def _is_of_ownership(answer: Answer) -> bool:
    evidence = (item for item in cited.within(answer.sources) if item.type != "Sources")
    return answer.of_a_query or any(item.cusips or item.accessions for item in evidence)


def _again(stored: Stored) -> Again:
    answer, fields = stored.answer, stored.asked_with
    if fields is None:
        fields = answer.filters | {name: day for name, day in (answer.plan or {}).items() if name == "known_on"}
    if answer.follows:
        fields = fields | {"follows": answer.follows}
    taken = {name: value for name, value in fields.items() if name in AskRequest.model_fields}
    # `ask` takes `top_k`, but passes it to no query.
    if answer.method == "graph" and (taken != fields or "top_k" in fields):
        return Again(route="graph", fields=fields)
    return Again(route="query", fields=taken | {"search_type": answer.method or "graph"})
