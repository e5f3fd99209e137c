"""Have the model plan a question that the grammar could not place."""

from contextlib import suppress

from tidegraph.activities.algorithms.queries import opened
from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.queries import PLAN_BY_MODEL
from tidegraph.queries.screening.scopes import Unknowable, resolve_screen
from tidegraph.questions import modelling, planning
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import BudgetReached, ItemFailed
from tidegraph.schema.queries import Plan
from tidegraph.store import database


@implements(PLAN_BY_MODEL)
async def plan_by_model(ctx: Context, refused: Plan) -> Plan:
    if (model := chat_model(ctx)) is None:
        return refused
    async with database.snapshot(ctx.pool) as conn:
        asked = await planning.gather(conn, refused.request)

    async def check(plan: Plan) -> None:
        async with opened(ctx, plan.request) as query:
            for part in plan.parts:
                with suppress(Unknowable):
                    await resolve_screen(query, part.screen)

    try:
        return await modelling.plan_by_model(asked, refused, model, check)
    except (ItemFailed, BudgetReached) as error:
        message = f"The model did not plan the question. {error}"
        return refused.model_copy(update={"gaps": [Notice(code=error.code, message=message)]})
