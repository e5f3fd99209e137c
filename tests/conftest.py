import asyncio
import os
from contextlib import asynccontextmanager
from functools import partial
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from scripts.own_service import own_environment, temporary_home
from tests import harness
from tests.databases import own_database
from tidegraph.activities.processes import Processes
from tidegraph.interpreter import collect_garbage_seldom
from tidegraph.local import service as embedded
from tidegraph.schema.endpoints import find_endpoints
from tidegraph.store.database import connected

collect_garbage_seldom()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_environment = own_environment({})
os.environ.clear()
os.environ.update(_environment)


def _group(item):
    area = "queries" if "queries" in item.path.parts[-3:-1] else item.path.parent.name
    reads_filings = "market" in item.fixturenames or item.path.stem == "test_ask"
    if reads_filings or area in ("ownership", "queries", "questions", "web"):
        return "filings"
    return item.path.stem if area in ("durability", "local", "workflows", "tests") else area


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each process has its own servers, so tests that read the same collections go to one. Long groups start first."""
    longest = ("filings", "page", "test_faults", "test_manual", "test_embedded_service", "test_deployment")
    items.sort(key=lambda item: longest.index(group) if (group := _group(item)) in longest else len(longest))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which FORBID_SKIPS forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def home():
    with temporary_home() as folder:
        os.environ["TIDEGRAPH_HOME"] = str(folder)
        yield folder


@pytest.fixture(scope="session")
def shared():
    """The real filings and corpora, which lie beside the checkout."""
    folder = harness.ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip(f"{folder} is absent")
    return folder.resolve()


@pytest.fixture(scope="session")
def endpoints(home):
    embedded.up(home, lambda _: None, embedded.SERVERS)
    return find_endpoints(home)


@pytest.fixture(scope="session")
async def pool(endpoints):
    async with connected(endpoints.database(), size=40) as opened:
        # Tests that kill a server have their own.
        await opened.execute("ALTER SYSTEM SET fsync = off")
        await opened.execute("SELECT pg_reload_conf()")
        yield opened


@pytest.fixture
async def new_database(endpoints, pool):
    """The URL of a database that nothing has opened."""
    async with own_database(endpoints.database()) as url:
        yield url


@pytest.fixture
def collection():
    return f"test-{uuid4().hex[:12]}"


@pytest.fixture(scope="session")
async def serving(endpoints, pool):
    """`async with serving({"TIDEGRAPH_…": …}) as service` gives a worker with those settings."""
    processes = Processes()
    yield partial(harness.serve, endpoints, pool, processes)
    processes.close()


@pytest.fixture(scope="session")
def serving_at(serving):
    """`async with serving_at(url) as service` gives a worker on another database."""
    endpoints, _, processes = serving.args

    @asynccontextmanager
    async def serve(url, env=None):
        there = endpoints.model_copy(update={"database_url": url})
        async with connected(url) as pool, harness.serve(there, pool, processes, env or {}) as service:
            yield service

    return serve


async def _held_open(manager):
    """Yield what `manager` gives. pytest sets up and tears down in different tasks, and a worker needs one."""
    entered, leave = asyncio.Future(), asyncio.Event()

    async def hold():
        async with manager as value:
            entered.set_result(value)
            await leave.wait()

    holder = asyncio.create_task(hold())
    await asyncio.wait([entered, holder], return_when=asyncio.FIRST_COMPLETED)
    yield entered.result() if entered.done() else holder.result()
    leave.set()
    await holder


@pytest.fixture(scope="session")
async def service(serving):
    """A worker with no model."""
    async for value in _held_open(serving({})):
        yield value


@pytest.fixture(scope="session")
def model_server():
    from scripts.stand_in.server import running

    with running() as server:
        yield server


@pytest.fixture
async def stand_in(model_server, pool):
    """The stand-in model with an empty log and no faults, and nothing of it in the store of paid replies."""
    model_server.reset()
    await pool.execute("DELETE FROM model_replies")
    yield model_server
    model_server.clear_faults()


@pytest.fixture(scope="session")
async def model_service(serving, model_server):
    """A worker whose model is the stand-in."""
    async for value in _held_open(serving(model_server.environment)):
        yield value


@pytest.fixture(scope="session")
async def market(service, shared):
    """The name of a collection of real 13F filings. Tests only read it."""
    sec = shared / "data/sec"
    sources = [*sorted((sec / "13f-main").glob("*.zip")), sec / "reference/cusip-ticker-cik-sic.csv"]
    await service.run("graphBuild", collection="market", sources=sources)
    return "market"


@pytest.fixture(scope="session")
async def sample(service):
    """The name of the made-up sample's collection, with its communities and reports. Tests only read it."""
    from tidegraph.sample import FOLDER

    await service.run("graphRefresh", collection="sample", sources=[FOLDER])
    return "sample"


@pytest.fixture
def cli(service):
    """`await cli("ask", "…", check=0)` runs the command against `service`, and returns the finished process."""

    async def run(*arguments, env=None, **options):
        env = service.endpoints.environment() | (env or {})
        return await asyncio.to_thread(harness.command, *arguments, env=env, **options)

    return run
