"""What the searches over passages share."""

from collections.abc import Awaitable, Callable

from tidegraph.activities.steps.search import Gathered
from tidegraph.schema.answers import Answer, Method, SearchRequest
from tidegraph.schema.errors import BudgetReached
from tidegraph.workflows.answering import recall, write_answer
from tidegraph.workflows.flow import Flow


async def search(
    flow: Flow, method: Method, request: SearchRequest, gather: Callable[[], Awaitable[Gathered]]
) -> Answer:
    """Recall the answer, or gather the evidence and write one."""
    recalled = await recall(flow, method, request)
    if recalled.answer:
        return await flow.finish(recalled.answer)
    gathered = await gather()
    if gathered.brief is None:
        for warning in gathered.warnings:
            flow.warn(warning.code, warning.message, partial=warning.code == BudgetReached.code)
        return await flow.finish(Answer(method=method, passages=gathered.passages))
    return await flow.finish(await write_answer(flow, gathered.brief, recalled))
