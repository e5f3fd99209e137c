import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import httpx
import pytest
import uvicorn

from tidegraph.web.app import create_app
from tidegraph.web.backend import Backend, WebSettings


@pytest.fixture(scope="session")
def serve_http(service, pool):
    """`async with serve_http(**settings) as http` gives a client of a real server on loopback."""

    @asynccontextmanager
    async def serve(client=service.client, pool=pool, **settings):
        app = create_app(Backend(client, pool, WebSettings(**settings)))
        # The client gives up an idle connection after 5 s. A server that closes it then too can reset a request.
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1, timeout_keep_alive=60)
        server = uvicorn.Server(config)
        server.capture_signals = nullcontext
        with socket.create_server(("127.0.0.1", 0)) as listener:
            serving = asyncio.create_task(server.serve([listener]))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            try:
                async with httpx.AsyncClient(base_url=f"{url}/api/v2", timeout=300, trust_env=False) as http:
                    http.origin = url
                    yield http
            finally:
                server.should_exit = True
                await serving

    return serve


@pytest.fixture(scope="session")
async def http(serve_http):
    async with serve_http() as client:
        yield client


@pytest.fixture
async def created(http, collection):
    """The path of a new, empty collection."""
    (await http.post("/collections", json={"id": collection})).raise_for_status()
    return f"/collections/{collection}"


@pytest.fixture(scope="session")
def load(http, service):
    """`await load(collection, {name: bytes})` uploads files and refreshes, and returns the run's id."""

    async def upload(collection, files):
        parts = [("files", item) for item in files.items()]
        source = (await http.post(f"/collections/{collection}/uploads", files=parts)).json()["data"]["source"]
        started = await http.post(f"/collections/{collection}/workflows/graphRefresh", json={"sources": [source]})
        run_id = started.raise_for_status().json()["data"]["id"]
        await service.client.attach(run_id).wait()
        return run_id

    return upload


@pytest.fixture(scope="session")
async def harbour(load):
    """The name of a collection of one made-up story. Tests only ask it questions."""
    story = (
        "Mara Quill keeps the lighthouse at Port Selwyn. Every night Mara Quill lights the lamp for Tobias Venn, "
        "who sails the ferry. Tobias Venn pays Mara Quill in smoked herring. The Harbour Board of Port Selwyn "
        "wants to close the lighthouse, and Tobias Venn has sworn to stop the Harbour Board."
    )
    await load("harbour", {"lighthouse.txt": story.encode()})
    return "harbour"
