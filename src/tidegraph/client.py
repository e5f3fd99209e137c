"""A typed async client. It needs Temporal's address and nothing else, and loads none of the heavy libraries."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, Self, TypeVar, overload
from uuid import uuid4

from pydantic import BaseModel
from temporalio import client as temporal
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, CancelledError, TerminatedError, WorkflowAlreadyStartedError
from temporalio.runtime import Runtime
from temporalio.service import RPCError, RPCStatusCode

from tidegraph.schema.endpoints import Endpoints, find_endpoints, given_endpoints
from tidegraph.schema.errors import Cancelled, NotFound, TidegraphError, Unavailable, error_for
from tidegraph.schema.jobs import Progress

_Result = TypeVar("_Result")
_Model = TypeVar("_Model", bound=BaseModel)
_QUERY_TIMEOUT = timedelta(seconds=5)
_REFUSALS = (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.INVALID_ARGUMENT)


async def connect_temporal(endpoints: Endpoints, *, runtime: Runtime | None = None) -> temporal.Client:
    """Connect. TLS and an API key come from the SDK's own variables, and never go to the embedded server."""
    address = endpoints.temporal()
    config = ClientConfig.load_client_connect_config() if given_endpoints().temporal_address else {}
    options: dict[str, Any] = {**config, "target_host": address, "namespace": endpoints.namespace}
    try:
        return await temporal.Client.connect(**options, data_converter=pydantic_data_converter, runtime=runtime)
    except (RuntimeError, ValueError) as error:
        raise Unavailable(f"Cannot connect to Temporal at {address}: {error}") from None


@dataclass(frozen=True)
class Run(Generic[_Result]):
    """A started workflow."""

    client: temporal.Client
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
                raise self._error(failure.cause) from None
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND or error.status in _REFUSALS:
                    raise self._error(error) from None
                await asyncio.sleep(1)

    async def progress(self) -> Progress:
        """Return what the run is doing. While a child is at work, that is the child's progress."""
        try:
            found: Progress = await self.handle.query("progress", result_type=Progress, rpc_timeout=_QUERY_TIMEOUT)
        except (RPCError, temporal.WorkflowQueryFailedError) as error:
            raise self._error(error) from None
        if found.child is None:
            return found
        inner = await Run(self.client, self.client.get_workflow_handle(found.child)).progress()
        return inner if inner.total or inner.paused or not found.total else found

    async def cancel(self) -> None:
        try:
            await self.handle.cancel()
        except RPCError as error:
            raise self._error(error) from None

    async def resume(self) -> None:
        """Let a run that paused for exhausted quota carry on."""
        try:
            await self.handle.signal("resume")
        except RPCError as error:
            raise self._error(error) from None

    def _error(self, cause: BaseException) -> TidegraphError:
        if isinstance(cause, ApplicationError):
            return error_for(cause.type, cause.message)
        if isinstance(cause, CancelledError | TerminatedError):
            return Cancelled(f"The run {self.id} was cancelled")
        if isinstance(cause, RPCError) and cause.status == RPCStatusCode.NOT_FOUND:
            return NotFound(f"There is no open run {self.id!r}")
        kind = Unavailable if isinstance(cause, RPCError) else TidegraphError
        return kind(f"The run {self.id}: {cause}")


@dataclass(frozen=True)
class Client:
    temporal: temporal.Client
    task_queue: str = "tidegraph"

    @classmethod
    async def connect(cls, endpoints: Endpoints | None = None) -> Self:
        """Connect to the servers that the environment names, else to the service that `tidegraph up` started."""
        endpoints = endpoints or find_endpoints()
        return cls(await connect_temporal(endpoints), endpoints.task_queue)

    @overload
    async def start(
        self, workflow_type: str, request: BaseModel | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Run[dict[str, Any]]: ...

    @overload
    async def start(
        self,
        workflow_type: str,
        request: BaseModel | Mapping[str, Any],
        result: type[_Model],
        *,
        idempotency_key: str | None = None,
    ) -> Run[_Model]: ...

    async def start(
        self,
        workflow_type: str,
        request: BaseModel | Mapping[str, Any],
        result: type[Any] = dict,
        *,
        idempotency_key: str | None = None,
    ) -> Run[Any]:
        """Start a workflow. Starting it again in one collection with the same key gives the first run."""
        given = request.model_dump(mode="json", exclude_unset=True) if isinstance(request, BaseModel) else dict(request)
        key = f"{given.get('collection', 'default')}\n{idempotency_key}" if idempotency_key else uuid4().hex
        run_id = f"{workflow_type}-{hashlib.sha256(key.encode()).hexdigest()[:20]}"
        try:
            handle = await self.temporal.start_workflow(
                workflow_type,
                given,
                id=run_id,
                task_queue=self.task_queue,
                result_type=result,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )
        except WorkflowAlreadyStartedError:
            handle = self.temporal.get_workflow_handle(run_id, result_type=result)
        except RPCError as error:
            raise Unavailable(f"Temporal did not start {workflow_type}: {error}") from None
        return Run(self.temporal, handle)

    def attach(self, run_id: str) -> Run[dict[str, Any]]:
        return Run(self.temporal, self.temporal.get_workflow_handle(run_id, result_type=dict))
