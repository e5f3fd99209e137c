"""Which workers are taking tasks."""

from datetime import UTC, datetime, timedelta

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.service import RPCError

from tidegraph.schema.errors import Unavailable

# A live worker polls at least once a minute. Temporal goes on listing a dead one for five.
_RECENT = timedelta(seconds=75)


async def live_workers(client: Client, task_queue: str) -> list[str]:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=task_queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    try:
        found = await client.workflow_service.describe_task_queue(request)
    except RPCError as error:
        raise Unavailable(f"Temporal refuses the namespace {client.namespace!r}: {error}") from None
    since = datetime.now(UTC) - _RECENT
    return sorted(poller.identity for poller in found.pollers if poller.last_access_time.ToDatetime(UTC) > since)
