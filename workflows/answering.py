"""The first and the last step of every workflow that answers a question."""

from tidegraph.activities.steps.answers import RECALL_ANSWER, WRITE_ANSWER
from tidegraph.schema.answers import FILTERS, Answer, AnswerOrder, Asked, Method, Recalled
from tidegraph.schema.common import SpendingRequest
from tidegraph.schema.jobs import Work
from tidegraph.workflows.flow import Flow

_LIMITS = {"dry_run", "max_tokens", "max_cost_usd"}
_NOT_ASKED_WITH = {"collection", "question", "follows", "dry_run"}


async def recall(flow: Flow, method: Method, request: SpendingRequest) -> Recalled:
    """Look for the answer to the same request on the same data. Fails if the collection is empty."""
    return await flow.step(
        RECALL_ANSWER, Asked(method=method, request=request.model_dump(mode="json", exclude=_LIMITS))
    )


async def write_answer(flow: Flow, brief: Work, recalled: Recalled) -> Answer:
    """Write, check and store the answer. Only a complete one is kept to be recalled: the next run tries again."""
    filters = flow.request.model_dump(mode="json", include=set(FILTERS), exclude_defaults=True)
    asked_with = flow.request.model_dump(mode="json", exclude=_NOT_ASKED_WITH, exclude_defaults=True)
    order = AnswerOrder(brief=brief, key=recalled.key, filters=filters, state=recalled.state, asked_with=asked_with)
    return await flow.step(WRITE_ANSWER, order, stage="Writing the answer")
