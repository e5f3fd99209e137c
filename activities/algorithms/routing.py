"""Choose the kind of search for a question."""

from tidegraph.activities.context import Context, implements
from tidegraph.activities.steps.search import ROUTE
from tidegraph.questions import planning
from tidegraph.questions.routing import Situation, choose_route, wording_of
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.search import AskRequest, Route
from tidegraph.search.passages.indexes import Lookup
from tidegraph.search.passages.ranking import names_entity
from tidegraph.store import collections, database
from tidegraph.store.communities import hierarchy
from tidegraph.store.search.passages import PassageIndex


@implements(ROUTE)
async def route(ctx: Context, request: AskRequest) -> Route:
    collection, question = request.collection, request.question
    await collections.require(ctx.pool, collection)
    index = PassageIndex(ctx.pool, collection)
    await index.count()
    async with database.snapshot(ctx.pool) as conn:
        given = request.model_dump(include={"collection", "question", "follows", "known_on"})
        asked = await planning.gather(conn, QueryRequest(**given))
        names_node = await planning.names_node(conn, asked)
    found = Situation(
        wording=wording_of(asked),
        has_ownership=asked.has_ownership,
        names_node=names_node,
        names_entity=await names_entity(Lookup(index), question, capitalised=not question.islower()),
        has_passages=index.size > 0,
        bases={partition.basis for partition in await hierarchy.partitions(ctx.pool, collection)},
    )
    chosen = choose_route(request, found)
    read_by_a_query = chosen.method == "graph" and bool(asked.earlier)
    return chosen.model_copy(update={"restate": bool(request.follows) and not read_by_a_query})
