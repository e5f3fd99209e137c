"""A typed async client. It needs Temporal's address and nothing else.

It imports only `schema`, so it loads none of the heavy libraries.
"""

import asyncio
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, overload
from uuid import uuid4

from pydantic import BaseModel
from temporalio import client as temporal
from temporalio.common import (
    SearchAttributeKey,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
    WorkflowIDReusePolicy,
)
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.runtime import Runtime
from temporalio.service import GrpcCompression, RPCError

from tidegraph.client.listing import find_runs, has_collection_attribute
from tidegraph.client.payloads import DATA_CONVERTER
from tidegraph.client.run import Run
from tidegraph.client.workers import live_workers
from tidegraph.schema.answers import Answer, GlobalSearchRequest, SearchRequest
from tidegraph.schema.build import BuildRequest, BuildResult
from tidegraph.schema.catalog import WORKFLOWS
from tidegraph.schema.common import Notice as Notice
from tidegraph.schema.common import Result as Result
from tidegraph.schema.communities import DetectRequest, DetectResult, SummarizeRequest, SummarizeResult
from tidegraph.schema.endpoints import Endpoints, find_endpoints, temporal_variables
from tidegraph.schema.errors import Cancelled as Cancelled
from tidegraph.schema.errors import NotFound, TidegraphError, Unavailable
from tidegraph.schema.input_size import check_size
from tidegraph.schema.jobs import Progress as Progress
from tidegraph.schema.queries import QueryRequest, QueryResult
from tidegraph.schema.refresh import RefreshRequest, RefreshResult
from tidegraph.schema.run_words import asked, edit_of
from tidegraph.schema.runs import COLLECTION_ATTRIBUTE, PAGE_VIEW, RunSummary, cut_summary
from tidegraph.schema.runs import RunState as RunState
from tidegraph.schema.search import AskRequest, AskResult, DriftRequest
from tidegraph.schema.season import SeasonRequest, SeasonResult

__all__ = ["Client", "Run", "connect_temporal"]

_Model = TypeVar("_Model", bound=BaseModel)
_STOP_SECONDS = 30
_MOST_OPEN_RUNS = 1000


async def connect_temporal(endpoints: Endpoints, *, runtime: Runtime | None = None) -> temporal.Client:
    """Connect. TLS and an API key come from the SDK's own variables, and never go to the embedded server."""
    address = endpoints.temporal()
    env = temporal_variables(address)
    config = ClientConfig.load_client_connect_config(override_env_vars=env) if env else {}
    options: dict[str, Any] = {**config, "target_host": address, "namespace": endpoints.namespace}
    if address.rpartition(":")[0] in ("127.0.0.1", "localhost", "[::1]"):
        # Within one machine, gzip takes longer than sending a large result does.
        options["grpc_compression"] = GrpcCompression.NONE
    try:
        return await temporal.Client.connect(**options, data_converter=DATA_CONVERTER, runtime=runtime)
    except (RuntimeError, ValueError) as error:
        raise Unavailable(f"Cannot connect to Temporal at {address}: {error}") from None


@dataclass(frozen=True)
class Client:
    temporal: temporal.Client
    task_queue: str = "tidegraph"
    ui_url: str | None = None
    _known: dict[str, bool] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    async def connect(cls, endpoints: Endpoints | None = None) -> Self:
        """Connect to the servers that the environment names, else to the service that `tidegraph up` started."""
        endpoints = endpoints or find_endpoints()
        return cls(await connect_temporal(endpoints), endpoints.task_queue, endpoints.temporal_ui_url)

    @overload
    async def start(
        self,
        workflow_type: str,
        request: BaseModel | Mapping[str, Any],
        *,
        idempotency_key: str | None = None,
        summary: str | None = None,
        edit: str | None = None,
        listed: bool = True,
    ) -> Run[dict[str, Any]]: ...

    @overload
    async def start(
        self,
        workflow_type: str,
        request: BaseModel | Mapping[str, Any],
        result: type[_Model],
        *,
        idempotency_key: str | None = None,
        summary: str | None = None,
        edit: str | None = None,
        listed: bool = True,
    ) -> Run[_Model]: ...

    async def start(
        self,
        workflow_type: str,
        request: BaseModel | Mapping[str, Any],
        result: type[Any] = dict,
        *,
        idempotency_key: str | None = None,
        summary: str | None = None,
        edit: str | None = None,
        listed: bool = True,
    ) -> Run[Any]:
        """Start a workflow. Starting it again in one collection with the same key gives the first run.

        Lists of runs show `summary` as what it was asked, in place of its input, and call a build that only edits by
        `edit`, if its input does not tell. They have only those `listed`.
        """
        given = request.model_dump(mode="json", exclude_unset=True) if isinstance(request, BaseModel) else dict(request)
        check_size(given)
        collection, summary = str(given.get("collection", "default")), summary or asked(given)
        edit = edit or edit_of(given)
        key = f"{collection}\n{idempotency_key}" if idempotency_key else uuid4().hex
        run_id = f"{'' if listed else PAGE_VIEW}{workflow_type}-{hashlib.sha256(key.encode()).hexdigest()[:20]}"
        try:
            handle = await self.temporal.start_workflow(
                workflow_type,
                given,
                id=run_id,
                task_queue=self.task_queue,
                result_type=result,
                memo={"collection": collection, "asked": summary} | ({"edit": edit} if edit else {}),
                static_summary=cut_summary(summary) or None,
                search_attributes=await self._attributes(collection),
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )
        except WorkflowAlreadyStartedError:
            handle = self.temporal.get_workflow_handle(run_id, result_type=result)
        except RPCError as error:
            raise Unavailable(f"Temporal did not start {workflow_type}: {error}") from None
        return Run(self, handle)

    def attach(self, run_id: str) -> Run[dict[str, Any]]:
        return Run(self, self.temporal.get_workflow_handle(run_id, result_type=dict))

    async def runs(
        self,
        collection: str | None = "default",
        *,
        questions: bool = False,
        limit: int = 30,
        offset: int = 0,
        only_open: bool = False,
    ) -> list[RunSummary]:
        """Return the runs that change the collection, or with `questions` all: open ones, then the latest.

        With None for `collection`, return those of every collection.
        """
        types = [name for name, kind in WORKFLOWS.items() if questions or kind.changes_graph]
        found = await find_runs(
            self.temporal, self.task_queue, types, collection, only_open=only_open, limit=offset + limit
        )
        states = await asyncio.gather(*(self.attach(execution.id).describe() for execution in found[offset:]))
        return [RunSummary.model_validate(state.model_dump(exclude={"result"})) for state in states]

    async def stop_runs(self, collection: str) -> list[str]:
        """End the collection's open runs, and return their ids. One that no worker cancels in time is terminated."""
        found = await find_runs(
            self.temporal,
            self.task_queue,
            WORKFLOWS,
            collection,
            only_open=True,
            limit=_MOST_OPEN_RUNS,
            page_views=True,
        )
        patience = _STOP_SECONDS if found and await live_workers(self.temporal, self.task_queue) else 0

        async def stop(run: Run[Any]) -> None:
            with suppress(TimeoutError, TidegraphError):
                async with asyncio.timeout(patience):
                    await run.cancel()
                    await run.wait()
            with suppress(NotFound):
                await run.terminate(f"its collection, {collection}, was dropped")

        await asyncio.gather(*(stop(self.attach(execution.id)) for execution in found))
        return [execution.id for execution in found]

    async def _attributes(self, collection: str) -> TypedSearchAttributes | None:
        if COLLECTION_ATTRIBUTE not in self._known:
            with suppress(Unavailable):  # Searches have their own rate limit, and the worker sets it if we don't.
                self._known[COLLECTION_ATTRIBUTE] = await has_collection_attribute(self.temporal)
        # A name that is too long is for the workflow to refuse, which says why.
        pair = SearchAttributePair(SearchAttributeKey.for_keyword(COLLECTION_ATTRIBUTE), cut_summary(collection))
        return TypedSearchAttributes([pair]) if self._known.get(COLLECTION_ATTRIBUTE) else None

    async def refresh(self, request: RefreshRequest, *, idempotency_key: str | None = None) -> Run[RefreshResult]:
        return await self.start("graphRefresh", request, RefreshResult, idempotency_key=idempotency_key)

    async def build(self, request: BuildRequest, *, idempotency_key: str | None = None) -> Run[BuildResult]:
        return await self.start("graphBuild", request, BuildResult, idempotency_key=idempotency_key)

    async def detect(self, request: DetectRequest, *, idempotency_key: str | None = None) -> Run[DetectResult]:
        return await self.start("communityDetect", request, DetectResult, idempotency_key=idempotency_key)

    async def summarize(self, request: SummarizeRequest, *, idempotency_key: str | None = None) -> Run[SummarizeResult]:
        return await self.start("communitySummarize", request, SummarizeResult, idempotency_key=idempotency_key)

    async def query(self, request: QueryRequest, *, idempotency_key: str | None = None) -> Run[QueryResult]:
        return await self.start("graphQuery", request, QueryResult, idempotency_key=idempotency_key)

    async def season_report(self, request: SeasonRequest, *, idempotency_key: str | None = None) -> Run[SeasonResult]:
        return await self.start("seasonReport", request, SeasonResult, idempotency_key=idempotency_key)

    async def ask(self, request: AskRequest, *, idempotency_key: str | None = None) -> Run[AskResult]:
        return await self.start("ask", request, AskResult, idempotency_key=idempotency_key)

    async def global_search(self, request: GlobalSearchRequest, *, idempotency_key: str | None = None) -> Run[Answer]:
        return await self.start("globalSearch", request, Answer, idempotency_key=idempotency_key)

    async def local_search(self, request: SearchRequest, *, idempotency_key: str | None = None) -> Run[Answer]:
        return await self.start("localSearch", request, Answer, idempotency_key=idempotency_key)

    async def drift_search(self, request: DriftRequest, *, idempotency_key: str | None = None) -> Run[Answer]:
        return await self.start("driftSearch", request, Answer, idempotency_key=idempotency_key)

    async def basic_search(self, request: SearchRequest, *, idempotency_key: str | None = None) -> Run[Answer]:
        return await self.start("basicSearch", request, Answer, idempotency_key=idempotency_key)
