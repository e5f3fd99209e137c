"""Wait, on a durable timer, for queued model calls to come back from the Batch API."""

import asyncio

from temporalio import workflow
from temporalio.exceptions import is_cancelled_exception

from tidegraph.activities.steps.batching import ADVANCE_BATCHES, CANCEL_BATCHES
from tidegraph.schema.jobs import Nothing
from tidegraph.wording import counted
from tidegraph.workflows.flow import Flow

# Polls slow down to this multiple of the first pause, so that a day's wait adds little to the history.
_SLOWEST = 15


async def send_batches(flow: Flow) -> None:
    """Send what a step gave to `ChatModel.queue`. Afterwards `ChatModel.ask` finds the replies stored.

    It also collects what the batches of a stopped run have answered, so call it even with nothing queued.
    """
    if flow.job.dry_run:
        return
    slowdown = 1.0
    try:
        while True:
            state = await flow.step(ADVANCE_BATCHES, Nothing())
            for problem in state.problems:
                flow.warn("batch_incomplete", f"{problem} What is missing is asked for directly, at the full price.")
            if not state.waiting:
                return
            flow.report(f"Waiting for the Batch API to answer {counted(state.waiting, 'request')}")
            await workflow.sleep(state.poll_seconds * slowdown)
            slowdown = min(slowdown * 1.2, _SLOWEST)
    except (Exception, asyncio.CancelledError) as error:
        if is_cancelled_exception(error):
            await flow.step(CANCEL_BATCHES, Nothing())
        raise
