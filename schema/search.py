"""The inputs and results of `driftSearch` and `ask`."""

from typing import Literal

from pydantic import Field

from tidegraph.schema.answers import READ_TOKENS, Answer, Method, ReadTokens, SearchRequest
from tidegraph.schema.common import Frozen, NodeName
from tidegraph.schema.communities import Basis
from tidegraph.schema.query_data import Kind, QueryData

WORKFLOW_OF_METHOD: dict[Method, str] = {
    "graph": "graphQuery",
    "global": "globalSearch",
    "local": "localSearch",
    "drift": "driftSearch",
    "basic": "basicSearch",
}


class DriftRequest(SearchRequest):
    max_calls: int = Field(10, ge=2, le=100, description="Questions put to the model, the first and the last included.")
    depth: int = Field(2, ge=1, le=5, description="Rounds of follow-up questions.")


class AskRequest(DriftRequest):
    """The fields of every search. The chosen one is given those that it takes."""

    method: Literal["auto", "graph", "global", "local", "drift", "basic"] = Field(
        "auto", description="The kind of search. `graph` is graphQuery; `auto` chooses."
    )
    dynamic_community_selection: bool = Field(False, description="For a global search.")
    read_tokens: ReadTokens = READ_TOKENS
    follows: NodeName | None = Field(None, description="The `explanation_id` of the answer that it goes on from.")
    stream: bool = Field(False, description="Have the model stream its answer, so that it can be read as it comes.")


class AskResult(Answer):
    reason: str = Field("", description="Why `method` was chosen.")
    kind: Kind | None = Field(None, description="The kind of query, when graphQuery answered.")
    data: QueryData | None = None


class Route(Frozen):
    method: Method
    reason: str
    basis: Basis | None = None
    restate: bool = Field(False, description="It follows an answer, and no query will read it against that one.")
