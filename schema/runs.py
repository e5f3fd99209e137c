"""A run as a caller sees it."""

import json
from collections.abc import Mapping
from datetime import datetime
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import Field

from tidegraph.schema.common import Frozen, Notice, Usage
from tidegraph.schema.jobs import Progress

RunStatus = Literal["running", "complete", "partial", "failed", "cancelled"]
COLLECTION_ATTRIBUTE = "TidegraphCollection"
"""A Keyword search attribute, which runs carry where their namespace has it."""
PAGE_VIEW = "page-view-"
"""How the id of a run begins that only fills a view of the page. No list of runs has it."""
_LONGEST_ASKED = 300
_LISTED = 5
_UNSAID = ("collection", "follows", "stream")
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
    explanation_id: str | None = Field(None, description="The answer or the season report that it stored.")
    waiting: Notice | None = Field(
        None, description="Why an open run is not advancing: `no_worker`, `retrying`, `queued`, `paused` or `timer`."
    )
    published: list[str] | None = Field(
        None, description="What a build had published when it was cancelled or failed. Null where that is not known."
    )


class RunState(RunSummary):
    result: dict[str, Any] | None = None


def asked(given: object, names: Mapping[str, str] | None = None) -> str:
    """Return a run's input in a line: its question or its files, then the other fields. `names` stand for ids."""
    fields = {name: value for name, value in given.items() if name not in _UNSAID} if isinstance(given, Mapping) else {}
    if isinstance(sources := fields.get("sources"), list | tuple) and len(sources) > 1:
        fields["sources"] = [PurePosixPath(str(source)).name for source in sources]  # Their folders would fill it.
    first = [_in_words(fields.pop(name, None) or "", {}) for name in ("question", "sources")]
    line = "; ".join(filter(None, [*first, _in_words(fields, names or {})]))
    line = " ".join(line.encode(errors="replace").decode().split())
    return line if len(line) <= _LONGEST_ASKED else line[: _LONGEST_ASKED - 1] + "…"


def cut_summary(text: str) -> str:
    """Return as much of `text` as Temporal takes for a summary. It refuses a longer one."""
    sizes = accumulate(len(json.dumps(character)) - 2 for character in text[:_SUMMARY_BYTES])
    return text[: sum(size <= _SUMMARY_BYTES for size in sizes)]


def _in_words(value: object, names: Mapping[str, str]) -> str:
    if isinstance(value, Mapping):
        given = ((str(name).replace("_", " "), it) for name, it in value.items() if it not in (None, [], "auto"))
        return "; ".join(name if it is True else f"{name}: {_in_words(it, names)}" for name, it in given)
    if isinstance(value, list | tuple):
        more = f" and {len(value) - _LISTED:,} more" * (len(value) > _LISTED)
        return ", ".join(_in_words(item, names) for item in value[:_LISTED]) + more
    return "no" if value is False else names.get(str(value), str(value))
