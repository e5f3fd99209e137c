"""A started workflow: its result, its standing, and stopping it."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import quote

from pydantic import ValidationError
from temporalio import client as temporal
from temporalio.exceptions import ApplicationError, CancelledError, TerminatedError
from temporalio.service import RPCError, RPCStatusCode

from tidegraph.client.listing import input_of
from tidegraph.client.waiting import NO_WORKER, standing
from tidegraph.client.workers import RPC_TIMEOUT
from tidegraph.schema.common import Notice, Result
from tidegraph.schema.errors import Cancelled, NotFound, Terminated, TidegraphError, Unavailable, error_for
from tidegraph.schema.jobs import Progress
from tidegraph.schema.run_words import asked
from tidegraph.schema.runs import RunState

if TYPE_CHECKING:
    from tidegraph.client import Client

_Result = TypeVar("_Result")
_LOOK_SECONDS = 1
# A run that is under way is worth the time that a worker takes to be started again.
_LOOKS_ONCE_BEGUN = 20
_REFUSALS = (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.INVALID_ARGUMENT)


@dataclass(frozen=True)
class Run(Generic[_Result]):
    """A started workflow."""

    client: "Client"
    handle: temporal.WorkflowHandle[Any, _Result]

    @property
    def id(self) -> str:
        return self.handle.id

    async def wait(self) -> _Result:
        """Return the result, waiting through any outage. A failed run raises its `TidegraphError`."""
        while True:
            try:
                return await self.handle.result()
            except temporal.WorkflowFailureError as failure:
                if isinstance(failure.cause, CancelledError):
                    raise Cancelled(f"The run {self.id} was cancelled.{await self._how_far()}") from None
                raise self._error(failure.cause) from None
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND or error.status in _REFUSALS:
                    raise self._error(error) from None
                await asyncio.sleep(1)

    async def wait_while_served(self) -> _Result:
        """Like `wait`, for a caller that cannot wait for a worker: with none, end the run and raise `Unavailable`."""
        result, unserved = asyncio.create_task(self.wait()), asyncio.create_task(self._until_unserved())
        try:
            await asyncio.wait([result, unserved], return_when=asyncio.FIRST_COMPLETED)
            if result.done():
                return result.result()
            unserved.result()
        finally:
            result.cancel()
            unserved.cancel()
        with suppress(NotFound):  # Left open, it would spend later on an answer that nobody awaits.
            await self.terminate("no worker was taking tasks, and its caller did not wait for one")
        raise Unavailable("No worker is taking tasks, so there is no answer. Ask again when one is.")

    async def progress(self) -> Progress:
        """Ask a worker what the run, or its child, is doing. Temporal Cloud bills that: to follow a run, `describe`."""
        try:
            found: Progress = await self.handle.query("progress", result_type=Progress, rpc_timeout=RPC_TIMEOUT)
        except (RPCError, temporal.WorkflowQueryFailedError) as error:
            raise self._error(error) from None
        if found.child is None:
            return found
        inner = await self.client.attach(found.child).progress()
        return inner if inner.total or inner.paused or not found.total else found

    async def describe(self) -> RunState:
        """Return the run as it stands now: its progress and why it waits, its result, or its error."""
        try:
            return await self._state(await self.handle.describe(rpc_timeout=RPC_TIMEOUT))
        except RPCError as error:
            raise self._error(error) from None

    async def cancel(self) -> None:
        try:
            await self.handle.cancel()
        except RPCError as error:
            raise self._error(error) from None

    async def terminate(self, reason: str) -> None:
        """End the run at once. Unlike `cancel` it needs no worker, and so clears nothing up."""
        try:
            await self.handle.terminate(reason=reason)
        except RPCError as error:
            raise self._error(error) from None

    async def resume(self) -> None:
        """Let a run that paused for exhausted quota carry on."""
        try:
            await self.handle.signal("resume")
        except RPCError as error:
            raise self._error(error) from None

    async def _until_unserved(self) -> None:
        looks, begun = 0, False
        while looks < (_LOOKS_ONCE_BEGUN if begun else 1):
            await asyncio.sleep(_LOOK_SECONDS)
            with suppress(Unavailable):  # The run outlives an outage of Temporal.
                state = await self.describe()
                looks, begun = looks + 1 if state.waiting == NO_WORKER else 0, state.progress != Progress()

    async def _state(self, execution: temporal.WorkflowExecutionDescription) -> RunState:
        connection, memo = self.client.temporal, await execution.memo()
        if execution.close_time is None:
            state = {"status": "running", **(await standing(connection, execution))._asdict()}
        else:
            state = await self._end()
        if "asked" not in memo:  # Another program started it, and no worker of this release has accepted it.
            given = await input_of(connection, execution)
            memo = {"asked": asked(given), "collection": str(given.get("collection", "default")), **memo}
        page = f"/namespaces/{quote(connection.namespace, safe='')}/workflows/{quote(self.id, safe='')}"
        return RunState(
            id=self.id,
            type=execution.workflow_type,
            started_at=execution.start_time,
            closed_at=execution.close_time,
            temporal_url=self.client.ui_url and f"{self.client.ui_url.rstrip('/')}{page}/{execution.run_id}/history",
            collection=memo.get("collection"),
            asked=memo["asked"],
            edit=memo.get("edit"),
            published=_published(memo),
            **state,
        )

    async def _end(self) -> dict[str, Any]:
        try:
            return _outcome(await Run(self.client, self.client.temporal.get_workflow_handle(self.id)).wait())
        except TidegraphError as error:
            status = "cancelled" if error.code == Cancelled.code else "failed"
            return {"status": status, "error": Notice(code=error.code, message=str(error))}

    async def _how_far(self) -> str:
        """Say what a cancelled build had published."""
        with suppress(RPCError):
            published = _published(await (await self.handle.describe(rpc_timeout=RPC_TIMEOUT)).memo())
            if published:
                return (
                    f" It had already published {', and '.join(published)}. That stays, and communities and reports "
                    "may be behind it until the build is run again."
                )
            if published is not None:
                return " It had published no filing, table or document."
        return ""

    def _error(self, cause: BaseException) -> TidegraphError:
        if isinstance(cause, ApplicationError):
            return error_for(cause.type, cause.message, cause.details)
        if isinstance(cause, TerminatedError):
            reason = f" ({cause.message})" if cause.message else ""
            return Terminated(f"The run {self.id} was terminated{reason}. Whatever it had published stays.")
        if isinstance(cause, RPCError) and cause.status == RPCStatusCode.NOT_FOUND:
            return NotFound(f"There is no run {self.id!r}, or it has ended")
        if isinstance(cause, RPCError):
            return Unavailable(f"Temporal does not answer for the run {self.id}: {cause}")
        return TidegraphError(f"The run {self.id}: {cause}")


def _published(memo: Mapping[str, Any]) -> list[str] | None:
    found: list[str] | None = memo.get("stopped", {}).get("published")
    return found


def _outcome(result: Any) -> dict[str, Any]:
    try:
        common = Result.model_validate(result)
    except ValidationError:  # Another program's workflow in the same namespace.
        return {"status": "complete"}
    rejected = (result.get("build") or result).get("rejected", ())
    counts = {"warnings": len(common.warnings), "rejected": len(rejected)}
    stored = (result.get("season_report") or result).get("explanation_id")
    return {"status": common.status, "usage": common.usage, "result": result, "explanation_id": stored, **counts}
