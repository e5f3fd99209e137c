import pytest

from tests.queries.screens.made_up import write_market
from tests.queries.screens.plain import World
from tidegraph.queries.query import Memo, Query
from tidegraph.queries.running import run
from tidegraph.schema.queries import QueryRequest
from tidegraph.store.database import snapshot


@pytest.fixture(scope="session")
async def world(service, pool, tmp_path_factory):
    """The made-up market, which is built as the collection `screened`."""
    built = await service.run("graphBuild", collection="screened", sources=write_market(tmp_path_factory.mktemp("m")))
    assert not built["rejected"]
    return await World.read(pool, "screened")


@pytest.fixture(scope="session")
def screened(pool, world):
    """`await screened({…})` gives a screen's data from the made-up market, without the way through Temporal."""
    memo = Memo()

    async def screen(given, **fields):
        request = QueryRequest(kind="screen", collection="screened", screen=given, **fields)
        async with snapshot(pool) as conn:
            return await run(Query(conn, request, 0, memo, None))

    return screen
