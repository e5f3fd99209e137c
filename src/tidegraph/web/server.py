"""Serve HTTP until a signal ends it."""

import uvicorn

from tidegraph.client import Client
from tidegraph.schema.endpoints import Endpoints
from tidegraph.schema.errors import InvalidInput
from tidegraph.store.database import connected
from tidegraph.web.app import create_app
from tidegraph.web.backend import Backend, WebSettings
from tidegraph.web.guards import is_loopback

# A stream of progress never ends by itself, so a shutdown does not wait for it.
_SHUTDOWN_SECONDS = 2


def check_exposure(host: str, settings: WebSettings) -> None:
    if not is_loopback(host) and not (settings.api_token and settings.api_token.get_secret_value().strip()):
        raise InvalidInput(
            f"On {host or 'every address'}, other machines could read and change every collection. "
            "Set TIDEGRAPH_API_TOKEN to a long random string, or serve on 127.0.0.1."
        )


async def serve(host: str, port: int, endpoints: Endpoints, settings: WebSettings) -> None:
    check_exposure(host, settings)
    async with connected(endpoints.database()) as pool:
        app = create_app(Backend(await Client.connect(endpoints), pool, settings))
        config = uvicorn.Config(app, host, port, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
        await uvicorn.Server(config).serve()
