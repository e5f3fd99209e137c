"""The floor under any query: a workflow that does nothing, on a worker of its own."""

import asyncio

from temporalio import workflow

TASK_QUEUE = "empty"


@workflow.defn(name="empty")
class Empty:
    @workflow.run
    async def run(self, given: dict[str, str]) -> dict[str, str]:
        return given


def serve() -> None:
    """Take tasks until this process is ended."""
    from temporalio.worker import Worker

    from tidegraph.client import Client
    from tidegraph.worker.registry import sandbox

    async def work() -> None:
        client = await Client.connect()
        await Worker(client.temporal, task_queue=TASK_QUEUE, workflows=[Empty], workflow_runner=sandbox()).run()

    asyncio.run(work())
