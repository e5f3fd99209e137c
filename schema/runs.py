"""A run as a caller sees it."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from tidegraph.schema.common import Frozen, Notice, Usage
from tidegraph.schema.jobs import Progress

RunStatus = Literal["running", "complete", "partial", "failed", "cancelled"]


class RunSummary(Frozen):
    id: str
    type: str
    collection: str | None = Field(description="Null until a worker has accepted a run that another program started.")
    status: RunStatus
    started_at: datetime
    closed_at: datetime | None
    temporal_url: str | None = Field(description="The run's page in the Temporal UI, where that is known.")
    progress: Progress | None = Field(None, description="While it runs.")
    usage: Usage | None = Field(None, description="Once it has a result, as are `warnings` and `rejected`.")
    warnings: int | None = None
    rejected: int | None = None
    error: Notice | None = None


class RunState(RunSummary):
    result: dict[str, Any] | None = None
