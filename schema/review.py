"""What `tidegraph review` lists: the inferences and the doubts that a user may want to overrule."""

from uuid import UUID

from pydantic import Field

from tidegraph.schema.common import Frozen
from tidegraph.schema.periods import Period
from tidegraph.schema.query_data import Amount, Security, SetApart


class Overruling(Frozen):
    how: str
    header: str | None = Field(None, description="That of a table to build, if one can overrule it.")
    row: str | None = Field(None, description="The row of that table that denies it.")


class InferredAction(Frozen):
    period: Period
    action: str
    security: Security
    successor: Security | None
    ratio: float | None
    confidence: float
    value_usd: Amount | None = Field(description="Of the positions that it bears on.")
    overrule: Overruling


class Filer(Frozen):
    node_id: UUID
    cik: str
    name: str


class InferredSuccessor(Frozen):
    period: Period
    predecessor: Filer
    successor: Filer
    kind: str = Field(description="`succession`, or `absorption` by a larger manager.")
    evidence: str
    confidence: float
    value_usd: Amount | None = Field(description="Of the predecessor's last book.")
    overrule: Overruling


class Doubt(SetApart):
    overrule: Overruling


class Review(Frozen):
    """Each list has the largest first, by dollars. The counts are of all."""

    period_start: Period
    period: Period
    actions: list[InferredAction]
    action_count: int
    successors: list[InferredSuccessor]
    successor_count: int
    doubtful: list[Doubt]
    doubtful_count: int
