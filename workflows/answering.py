"""The first and the last step of every workflow that answers a question."""

from tidegraph.activities.steps.answers import RECALL_ANSWER, WRITE_ANSWER
from tidegraph.schema.answers import FILTERS, Answer, AnswerOrder, Asked, Method, Recalled
from tidegraph.schema.common import SpendingRequest
from tidegraph.schema.jobs import Work
from tidegraph.workflows.flow import Flow

_LIMITS = {"dry_run", "max_tokens", "max_cost_usd"}


async def recall(flow: Flow, method: Method, request: SpendingRequest) -> Recalled:
    """Look for the answer to the same request on the same data. Fails if the collection is empty."""
    return await flow.step(
        RECALL_ANSWER, Asked(method=method, request=request.model_dump(mode="json", exclude=_LIMITS))
    )


async def write_answer(flow: Flow, brief: Work, key: str) -> Answer:
    """Write, check and store the answer. Only a complete one is kept under `key`: the next run tries again."""
    filters = flow.request.model_dump(mode="json", include=set(FILTERS), exclude_defaults=True)
    return await flow.step(WRITE_ANSWER, AnswerOrder(brief=brief, key=key, filters=filters), stage="Writing the answer")
