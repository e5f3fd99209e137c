"""Price the reports that a dry run cannot write out, because their communities do not exist yet."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.refresh import FORESEE_REPORTS, Foresight
from tidegraph.communities.asking import ON_ENTITIES, ON_HOLDERS
from tidegraph.communities.forecast import ENTITY_TOKENS, HOLDING_TOKENS, TRADING_TOKENS
from tidegraph.schema.jobs import Nothing


@implements(FORESEE_REPORTS)
async def foresee_reports(ctx: Context, foresight: Foresight) -> Nothing:
    if model := chat_model(ctx):
        traded = {grouping.period for grouping in foresight.groupings if grouping.basis == "trades"}
        for grouping in foresight.groupings:
            on_holders = ON_HOLDERS, TRADING_TOKENS if grouping.period in traded else HOLDING_TOKENS
            prompt, tokens = (ON_ENTITIES, ENTITY_TOKENS) if grouping.basis == "entities" else on_holders
            await model.estimate_unseen(
                prompt,
                calls=grouping.foreseen,
                input_tokens=grouping.foreseen * tokens,
                key=f"{grouping.basis} {grouping.period}",
                batch=foresight.batch,
            )
    return Nothing()
