"""A run as a caller sees it."""

import json
from datetime import datetime
from itertools import accumulate
from typing import Any, Literal

from pydantic import Field

from tidegraph.schema.common import Frozen, Notice, Usage
from tidegraph.schema.jobs import Progress

RunStatus = Literal["running", "complete", "partial", "failed", "cancelled"]
COLLECTION_ATTRIBUTE = "TidegraphCollection"
"""A Keyword search attribute, which runs carry where their namespace has it."""
PAGE_VIEW = "page-view-"
"""How the id of a run begins that only fills a view of the page. No list of runs has it."""
# Of 400 bytes, for the text as JSON with its wrapping.
_SUMMARY_BYTES = 250


class RunSummary(Frozen):
    id: str
    type: str
    collection: str | None
    status: RunStatus
    started_at: datetime
    closed_at: datetime | None
    temporal_url: str | None = Field(description="The run's page in the Temporal UI, where that is known.")
    progress: Progress | None = Field(None, description="While it runs.")
    usage: Usage | None = Field(None, description="Once it has a result, as are `warnings` and `rejected`.")
    warnings: int | None = None
    rejected: int | None = None
    error: Notice | None = Field(None, description="A run that was terminated has failed, with the code `terminated`.")
    asked: str | None = Field(None, description="Its input, in a line.")
    edit: str | None = Field(None, description="What to call a build that only edits what is loaded, such as Removal.")
    explanation_id: str | None = Field(None, description="The answer or the season report that it stored.")
    waiting: Notice | None = Field(
        None, description="Why an open run is not advancing: `no_worker`, `retrying`, `queued`, `paused` or `timer`."
    )
    published: list[str] | None = Field(
        None, description="What a build had published when it was cancelled or failed. Null where that is not known."
    )


class RunState(RunSummary):
    result: dict[str, Any] | None = None


def cut_summary(text: str) -> str:
    """Return as much of `text` as Temporal takes for a summary. It refuses a longer one."""
    sizes = accumulate(len(json.dumps(character)) - 2 for character in text[:_SUMMARY_BYTES])
    return text[: sum(size <= _SUMMARY_BYTES for size in sizes)]
