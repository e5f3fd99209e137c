"""Every failure is classified once, where it is raised: permanent or passing."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field, ValidationError

from tidegraph.schema.common import Frozen


class Meaning(Frozen):
    """What a name that is ambiguous or unknown may have meant."""

    label: str
    name: str | None = Field(None, description="What to ask for in its place; null if it can't play that role.")
    node: str | None = Field(None, description="Its `kind:key`, where that is more exact than `name`.")
    note: str | None = Field(None, description="What tells it from the others.")


class WrongField(Frozen):
    name: str = Field(description="Its path in the input, such as `screen.limit`.")
    message: str = Field(description="What is wrong with it, without its name.")


class Details(Frozen):
    """What an error's message says, for a program to act on."""

    asked: str | None = Field(None, description="The name that is ambiguous or unknown.")
    candidates: list[Meaning] = []
    unlisted: int = Field(0, description="How many more the name fits.")
    fields: list[WrongField] = []


class TidegraphError(Exception):
    """A permanent failure. The message says what was wrong, where, and what to do; `code` is stable."""

    code = "failed"

    def __init__(self, *args: object, details: Details | None = None) -> None:
        super().__init__(*args)
        self.details = details or Details()

    def carried(self) -> list[dict[str, Any]]:
        """Return its details as they cross Temporal."""
        given = self.details.model_dump(exclude_defaults=True)
        return [given] if given else []


class InvalidInput(TidegraphError):
    """A request that cannot be carried out as written."""

    code = "invalid_input"


class NotFound(TidegraphError):
    """An unknown collection, node, period or run."""

    code = "not_found"


class Ambiguous(TidegraphError):
    """A name that fits several nodes; the message lists them."""

    code = "ambiguous"


class Unreadable(TidegraphError):
    """A file that cannot be loaded. A build lists it under `rejected` and carries on."""

    code = "unreadable"


class Crashed(TidegraphError):
    """Work that kills its process even when it runs alone. If it was reading a file, that file is rejected."""

    code = "crashed"


class ItemFailed(TidegraphError):
    """One item of a fan-out will not succeed in this run. The others carry on and the result is partial."""

    code = "item_failed"


class BudgetReached(TidegraphError):
    """The next model call would pass `max_tokens` or `max_cost_usd`. The run ends partial."""

    code = "budget_reached"


class QuotaExhausted(TidegraphError):
    """The provider's quota is spent. The run pauses until it gets the `resume` signal."""

    code = "quota_exhausted"


class ShutOut(TidegraphError):
    """The SEC showed its rate-limit page. It shows that to a refused User-Agent too, and only time tells which."""

    code = "shut_out"


class Passing(TidegraphError):
    """A failure that waiting cures. The step is retried, after `retry_after` seconds if that is given."""

    code = "passing"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Interrupted(TidegraphError):
    """An attempt that was cut short by something that may do so every time. The step gets a few more."""

    code = "interrupted"


class GaveUp(TidegraphError):
    """A step whose attempts were all cut short. The message names it, and the likely cause."""

    code = "gave_up"


class Unavailable(TidegraphError):
    """Postgres, Temporal or a worker cannot be reached or started."""

    code = "unavailable"


class Cancelled(TidegraphError):
    """A run that was stopped before it had a result."""

    code = "cancelled"


class Terminated(Cancelled):
    """A run that was ended in Temporal itself, with no chance to clear up."""

    code = "terminated"


class Internal(TidegraphError):
    """A fault in Tidegraph, and not in what it was given."""

    code = "internal"


def error_for(code: str | None, message: str, carried: Sequence[object] = ()) -> TidegraphError:
    """Rebuild an error from what crossed Temporal. An earlier release carried nothing beside the message."""
    kinds = {kind.code: kind for kind in TidegraphError.__subclasses__() if kind.__module__ == __name__}
    error = kinds.get(code or "", TidegraphError)(message)
    error.code = code or error.code
    with suppress(IndexError, ValidationError):  # Another program's workflow may carry anything.
        error.details = Details.model_validate(carried[0])
    return error
