"""What passes between a workflow and its steps: ids and counts, never rows."""

from typing import Self

from pydantic import Field

from tidegraph.schema.common import Frozen

LISTED_FAILURES = 50


class Nothing(Frozen):
    """The argument or result of a step that has none."""


class Job(Frozen):
    """One run of one workflow, as its steps see it."""

    id: str
    workflow_id: str
    collection: str
    budget_id: str = Field(description="Shared by a run and its children, so that one ceiling covers them all.")
    dry_run: bool = False
    max_tokens: int | None = None
    max_cost_usd: float | None = None
    streams_to: str | None = Field(None, description="The id of the `ask` whose caller reads the answer as it comes.")
    follows: str | None = Field(None, description="The answer that its question went on from, before it was restated.")
    typed: str | None = Field(None, description="The words of that question, if restating changed them.")
    dropped_filters: list[str] = Field([], description="The filters of that answer which its question replaced.")


class Work(Frozen):
    """Items that a step has left in the store, numbered from 0, for a fan-out to go through."""

    id: str
    count: int


class Item(Frozen):
    work_id: str
    index: int


class Failure(Frozen):
    index: int
    reason: str


class Outcome(Frozen):
    """How a fan-out went. `failures` lists the first of the `failed` items."""

    done: int = 0
    failed: int = 0
    failures: list[Failure] = []
    budget_reached: bool = False

    def __add__(self, other: Self) -> Self:
        return type(self)(
            done=self.done + other.done,
            failed=self.failed + other.failed,
            failures=sorted(self.failures + other.failures, key=lambda failure: failure.index)[:LISTED_FAILURES],
            budget_reached=self.budget_reached or other.budget_reached,
        )


class Slice(Frozen):
    """The items that one activity of a fan-out goes through."""

    work_id: str
    start: int
    stop: int
    settled: dict[str, Outcome] = Field({}, description="By index, the items that an interrupted attempt had done.")


class Progress(Frozen):
    """The answer to the `progress` query."""

    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    paused: str | None = Field(None, description="Why the run waits for the `resume` signal.")
    interrupted: str | None = Field(None, description="Which step was cut short and is tried again, and why.")
    child: str | None = Field(None, description="The id of the child workflow that is at work.")

    def __str__(self) -> str:
        return self.stage + (f": {self.done:,} of {self.total:,}" if self.total else "")


class Verbatim(Frozen):
    """A step's result that is JSON already. It crosses Temporal as it is, and the workflow gets it unparsed."""

    text: bytes
