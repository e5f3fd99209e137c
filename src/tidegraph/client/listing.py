"""Finding runs in Temporal."""

import json
from collections.abc import Iterable

from temporalio.client import Client, WorkflowExecution
from temporalio.service import RPCError, RPCStatusCode

from tidegraph.schema.errors import Unavailable
from tidegraph.schema.runs import COLLECTION_ATTRIBUTE, PAGE_VIEW

# Temporal cannot filter by a memo, so a listing reads this many runs at most to find one collection's.
_DEPTH = 5000


async def has_collection_attribute(client: Client) -> bool:
    """Ask by a search, since Temporal Cloud does not let a namespace's clients list its attributes."""
    try:
        await client.count_workflows(f"{COLLECTION_ATTRIBUTE} = ''")
    except RPCError as error:
        if error.status in (RPCStatusCode.INVALID_ARGUMENT, RPCStatusCode.PERMISSION_DENIED):
            return False
        raise Unavailable(f"Temporal does not answer: {error}") from None
    return True


async def find_runs(
    client: Client,
    task_queue: str,
    types: Iterable[str],
    collection: str | None,
    *,
    only_open: bool,
    limit: int,
    page_views: bool = False,
) -> list[WorkflowExecution]:
    """Return the runs that users and schedules started: open ones, then the latest."""
    terms = [f"WorkflowType IN ({', '.join(map(json.dumps, types))})", f"TaskQueue = {json.dumps(task_queue)}"]
    terms.append("ParentWorkflowId IS NULL")
    if not page_views:
        terms.append(f"WorkflowId NOT STARTS_WITH {json.dumps(PAGE_VIEW)}")
    if only_open:
        terms.append("ExecutionStatus = 'Running'")
    if collection and await has_collection_attribute(client):
        # A run from before the namespace had the attribute has only the memo.
        terms.append(f"({COLLECTION_ATTRIBUTE} = {json.dumps(collection)} OR {COLLECTION_ATTRIBUTE} IS NULL)")
    found: dict[str, WorkflowExecution] = {}
    try:
        async for execution in client.list_workflows(" AND ".join(terms), limit=_DEPTH, page_size=200):
            if collection is None or await _collection_of(client, execution) == collection:
                found.setdefault(execution.id, execution)
            if len(found) == limit:
                break
    except RPCError as error:
        raise Unavailable(f"Temporal did not list its runs: {error}") from None
    return list(found.values())


async def input_of(client: Client, execution: WorkflowExecution) -> dict[str, object]:
    """Return what a run was started with. It is read from the history, for a run whose memo does not say."""
    handle = client.get_workflow_handle(execution.id, run_id=execution.run_id)
    first = await anext(handle.fetch_history_events(page_size=1))
    payloads = first.workflow_execution_started_event_attributes.input.payloads
    try:
        given = json.loads(payloads[0].data) if payloads else {}
    except ValueError:
        return {}
    return given if isinstance(given, dict) else {}


async def _collection_of(client: Client, execution: WorkflowExecution) -> object:
    if (known := await execution.memo_value("collection", None)) or execution.close_time:
        return known
    return (await input_of(client, execution)).get("collection", "default")  # No worker has accepted it yet.
