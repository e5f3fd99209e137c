"""Steps that take queued model calls through the Batch API."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Nothing


class BatchState(Frozen):
    waiting: int = 0
    problems: list[str] = []
    poll_seconds: float = 60


ADVANCE_BATCHES = Step("advance_batches", Nothing, BatchState, lane="bulk")
CANCEL_BATCHES = Step("cancel_batches", Nothing, Nothing, lane="bulk")
