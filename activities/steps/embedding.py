"""The steps that give passages their vectors."""

from tidegraph.activities.steps import Step
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Item, Nothing, Work


class EmbeddingPlan(Frozen):
    """The batches to embed, or the reason why there is no model to embed them with."""

    work: Work | None = None
    problem: str | None = None


CHECK_EMBEDDING = Step("check_embedding_model", Nothing, Nothing, lane="quick")
PLAN_EMBEDDING = Step("plan_embedding", Nothing, EmbeddingPlan)
EMBED = Step("embed_passages", Item, Nothing, lane="bulk")
PUBLISH_VECTORS = Step("publish_vectors", Nothing, Nothing)
