"""Which watchlists have a holder or a security, under whatever name it was added."""

from tidegraph.queries.query import Query, screening_query
from tidegraph.queries.resolve import resolve
from tidegraph.queries.screening import lineage
from tidegraph.queries.watchlists import present
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.screens import Screen
from tidegraph.schema.watchlists import Member, Role, Watching
from tidegraph.store import watchlists
from tidegraph.store.database import Pool, snapshot


async def watching(pool: Pool, collection: str, name: str, role: Role) -> list[Watching]:
    async with snapshot(pool) as conn:
        query = screening_query(conn, QueryRequest(collection=collection, kind="screen", screen=Screen()))
        lists = await watchlists.states(conn, collection)
        members = list(dict.fromkeys(member for one in lists for member in one.members(role)))
        found = await (_same_holder if role == "holder" else _covering)(query, name, members)
    return [
        Watching(
            name=one.name,
            has_webhook=bool(one.webhooks),
            members=[member for member in one.members(role) if member in found],
        )
        for one in lists
    ]


async def _same_holder(query: Query, name: str, members: list[Member]) -> set[Member]:
    first = (await query.successions()).first_of((await query.subject(name, "holder", whole=True)).node.node_id)
    nodes = await present(query, members)
    return {member for member in members if any(node.node_id == first for node in nodes[member])}


async def _covering(query: Query, name: str, members: list[Member]) -> set[Member]:
    """An issuer covers each of its classes, and one class does not cover its issuer."""
    wanted = {*(await resolve(query.conn, query.collection, name, "security")).security_ids}
    actions, found = await lineage.all_actions(query), set()
    for member, nodes in (await present(query, members)).items():
        ids = {node.node_id for node in nodes}
        for issuer in (node for node in nodes if node.kind == "issuer"):
            ids.update((await resolve(query.conn, query.collection, issuer.handle, "security")).security_ids)
        if wanted and wanted <= lineage.with_other_cusips(ids, actions):
            found.add(member)
    return found
