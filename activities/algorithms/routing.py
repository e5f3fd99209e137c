"""Choose the kind of search for a question."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.search import ROUTE
from tidegraph.answers.lookup import Lookup
from tidegraph.answers.ranking import names_entity
from tidegraph.answers.routing import Situation, choose_route
from tidegraph.queries import questions
from tidegraph.schema.search import AskRequest, Route
from tidegraph.store import collections, communities
from tidegraph.store.passages import PassageIndex


@implements(ROUTE)
async def route(ctx: Context, request: AskRequest) -> Route:
    collection, question = request.collection, request.question
    await collections.require(ctx.pool, collection)
    index = PassageIndex(ctx.pool, collection)
    await index.count()
    found = Situation(
        kind=await questions.graph_kind(ctx.pool, collection, question),
        names_node=await questions.names_node(ctx.pool, collection, question),
        names_entity=await names_entity(Lookup(index), question, capitalised=not question.islower()),
        has_passages=index.size > 0,
        bases={partition.basis for partition in await communities.partitions(ctx.pool, collection)},
    )
    return choose_route(request, found)
