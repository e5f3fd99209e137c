import pytest

from tests.queries.screens.made_up import write_market
from tests.queries.screens.plain import World
from tidegraph.queries.query import Memo, Query
from tidegraph.queries.running import run
from tidegraph.schema.queries import QueryRequest
from tidegraph.store.database import snapshot


@pytest.fixture(scope="session")
async def worlds(service, pool, tmp_path_factory):
    """The made-up market as the collection `screened`, and without its stated trades as `filed`."""
    paths = write_market(tmp_path_factory.mktemp("market"))
    found = {}
    for name, sources in {"screened": paths, "filed": [path for path in paths if path.stem != "stated"]}.items():
        assert not (await service.run("graphBuild", collection=name, sources=sources))["rejected"]
        found[name] = await World.read(pool, name)
    return found


@pytest.fixture(scope="session")
def world(worlds):
    return worlds["screened"]


@pytest.fixture(scope="session")
def screened(pool, worlds):
    """`await screened({…})` gives a screen's data from the made-up market, without the way through Temporal."""
    memo = Memo()

    async def screen(given, collection="screened", **fields):
        request = QueryRequest(kind="screen", collection=collection, screen=given, **fields)
        async with snapshot(pool) as conn:
            return await run(Query(conn, request, 0, memo, None))

    return screen
