"""Embed the passages that have no vectors yet."""

from uuid import UUID

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.embedding import CHECK_EMBEDDING, EMBED, PLAN_EMBEDDING, PUBLISH_VECTORS, EmbeddingPlan
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.tokens import pack
from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import TidegraphError
from tidegraph.schema.jobs import Item, Nothing
from tidegraph.store.documents import vectors
from tidegraph.store.runs import work

_BATCH_TOKENS = 4000
# Servers limit the number of texts in a request too.
_LEAST_TOKENS = 50


class PassageBatch(Frozen):
    digests: list[UUID]


@implements(CHECK_EMBEDDING)
async def check_model(ctx: Context, _: Nothing) -> Nothing:
    collection = ctx.job.collection
    ctx.shared(Embedders).refuse_mixing(collection, await vectors.stored_model(ctx.pool, collection))
    return Nothing()


@implements(PLAN_EMBEDDING)
async def plan(ctx: Context, _: Nothing) -> EmbeddingPlan:
    embedders = ctx.shared(Embedders)
    if not embedders.name or not (waiting := await vectors.unembedded(ctx.pool, ctx.job.collection)):
        return EmbeddingPlan()
    try:
        await embedders.load()
    except TidegraphError as error:
        return EmbeddingPlan(problem=str(error))
    groups = pack(waiting, lambda content: max(content[1], _LEAST_TOKENS), _BATCH_TOKENS)
    batches = [PassageBatch(digests=[digest for digest, _ in group]) for group in groups]
    return EmbeddingPlan(work=await work.put(ctx.pool, ctx.job, "embedding", batches))


@implements(EMBED)
async def embed(ctx: Context, item: Item) -> Nothing:
    embedders, collection = ctx.shared(Embedders), ctx.job.collection
    batch = await work.get(ctx.pool, item, PassageBatch)
    if embedders.name and (texts := await vectors.texts(ctx.pool, collection, batch.digests)):
        found = await embedders.passages(ctx.pool, ctx.job, list(texts.values()))
        # Claimed only now, so that a misspelled model's name is never recorded.
        embedders.refuse_mixing(collection, await vectors.claim_model(ctx.pool, collection, embedders.name))
        await vectors.save(ctx.pool, collection, dict(zip(texts, found, strict=True)))
    return Nothing()


@implements(PUBLISH_VECTORS)
async def publish(ctx: Context, _: Nothing) -> Nothing:
    await vectors.publish(ctx.pool, ctx.job.collection)
    return Nothing()
