"""Price the reports that a dry run cannot write out, because their communities do not exist yet."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.llm.calling import chat_model
from tidegraph.activities.steps.refresh import FORESEE_REPORTS, Foresight
from tidegraph.communities.asking import ON_ENTITIES, ON_HOLDERS
from tidegraph.communities.forecast import EVIDENCE_TOKENS
from tidegraph.schema.jobs import Nothing


@implements(FORESEE_REPORTS)
async def foresee_reports(ctx: Context, foresight: Foresight) -> Nothing:
    if model := chat_model(ctx):
        for grouping in foresight.groupings:
            await model.estimate_unseen(
                ON_ENTITIES if grouping.basis == "entities" else ON_HOLDERS,
                calls=grouping.foreseen,
                input_tokens=grouping.foreseen * EVIDENCE_TOKENS[grouping.basis],
                key=f"{grouping.basis} {grouping.period}",
                batch=foresight.batch,
            )
    return Nothing()
