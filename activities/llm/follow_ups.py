"""Make a question that goes on from a search stand by itself, or ask what it means."""

from collections.abc import Sequence

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.search import RESTATE_QUESTION, Standalone
from tidegraph.answers.refusals import unclear_follow_up
from tidegraph.questions.going_on.by_model import read_restated, restate_call
from tidegraph.questions.going_on.by_rule import restate
from tidegraph.questions.going_on.filters import kept_filters
from tidegraph.questions.going_on.parts import Question
from tidegraph.questions.going_on.restated import Turn, Unclear
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import BudgetReached, ItemFailed
from tidegraph.schema.search import AskRequest
from tidegraph.store import explanations
from tidegraph.store.documents import catalog
from tidegraph.store.explanations import Explanation
from tidegraph.store.graph import editions


@implements(RESTATE_QUESTION)
async def restate_question(ctx: Context, request: AskRequest) -> Standalone:
    conversation = await explanations.conversation(ctx.pool, request.collection, request.follows)
    # A follow-up that was not understood ran no search, and the next goes on from the one before it.
    if not (earlier := [one for one in conversation if one.answer.method]):
        return Standalone(question=request.question)
    companies = await catalog.companies(ctx.pool, request.collection)
    warnings: list[Notice] = []
    try:
        question = await _restated(ctx, request.question, list(map(_turn, earlier)), companies, warnings)
    except Unclear as unclear:
        answer = await unclear_follow_up(request, earlier[-1].question, unclear)
        if not ctx.job.dry_run:
            state = await editions.state(ctx.pool, request.collection)
            answer = await explanations.save(ctx.pool, request.collection, request.question, answer, None, state)
        return Standalone(question=request.question, refusal=answer, warnings=warnings)
    before = earlier[-1].answer.filters
    filters = kept_filters(before, earlier[-1].question, Question(question, companies))
    if request.method == "graph":  # A query reads no documents.
        filters = {name: value for name, value in filters.items() if name == "known_on"}
    dropped = sorted(name for name in before if name not in filters and not getattr(request, name, None))
    return Standalone(question=question, filters=filters, dropped=dropped, warnings=warnings)


async def _restated(
    ctx: Context, text: str, turns: list[Turn], companies: Sequence[catalog.Company], warnings: list[Notice]
) -> str:
    if model := chat_model(ctx):
        try:
            if reply := await model.ask_or_estimate(restate_call(text, turns)):
                return read_restated(reply)
        except (ItemFailed, BudgetReached) as error:
            warnings.append(
                Notice(code=error.code, message=f"The follow-up was read by rule, not by the model. {error}")
            )
    return restate(text, turns[-1], companies)


def _turn(earlier: Explanation) -> Turn:
    answer = earlier.answer
    passages = (item.text for source in answer.sources for item in (source, *source.passages) if item.type == "Sources")
    return Turn(earlier.question, answer.answer if answer.outcome == "answered" else "", "\n".join(passages))
