"""The way to an OpenAI-compatible server. Every request goes through the SDK, which keeps the key from a proxy."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any, cast

import httpx2
import openai
from pydantic_core import to_json

from tidegraph.llm.chunks import Chunks, Listener
from tidegraph.llm.faults import Misconfigured, Unanswered, classified, timed_out
from tidegraph.llm.settings import ModelSettings

_CONNECT_SECONDS = 10
# Less than servers wait before they close an idle connection, so that no request is sent down a closing one.
_IDLE_SECONDS = 4


class Connections:
    """`client` is for the odd request. `post` is for the many, and spares them the SDK's typed layer."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._client: openai.AsyncOpenAI | None = None
        self._made: list[openai.AsyncOpenAI] = []
        # A client looks over all its connections twice for each request, so each request in flight has its own.
        self._idle: list[openai.AsyncOpenAI] = []

    @property
    def client(self) -> openai.AsyncOpenAI:
        self._client = self._client or self._make(self._settings.model_timeout)
        return self._client

    async def post(self, path: str, model: str, body: dict[str, Any], seconds: float) -> Any:
        """Return the response's JSON."""
        async with self._lent(model, seconds) as client:
            response = await client.post(path, cast_to=httpx2.Response, content=to_json(body))
        return _parsed(response.content.decode(errors="replace"))

    async def stream(self, path: str, model: str, body: dict[str, Any], seconds: float, listener: Listener) -> Any:
        """Like `post`, for a request that asks for a stream. A server may still reply all at once."""
        chunks = Chunks(listener)
        async with self._lent(model, seconds) as client:
            events = await client.post(
                path, cast_to=object, content=to_json(body), stream=True, stream_cls=openai.AsyncStream[object]
            )
            try:
                async with events:
                    if "event-stream" not in events.response.headers.get("content-type", ""):
                        return _parsed((await events.response.aread()).decode(errors="replace"))
                    async for chunk in events:
                        chunks.add(cast(dict[str, Any], chunk))
            except (openai.APIConnectionError, httpx2.RequestError, ValueError, AttributeError, TypeError):
                pass  # What came may be all of it.
            except openai.APIError as error:
                if not chunks.begun:
                    return {"error": error.body}
        # Part of a reply may have been billed, whatever ended it.
        if not chunks.ended or (chunks.begun and "error" in chunks.body()):
            raise Unanswered("The model server's stream broke off before the reply was whole.")
        return chunks.body()

    @asynccontextmanager
    async def _lent(self, model: str, seconds: float) -> AsyncIterator[openai.AsyncOpenAI]:
        """The timeout is for all of a request, since a gateway may drip spaces while it waits."""
        client = self._idle.pop() if self._idle else self._make(None)
        try:
            with classified(self._settings, model):
                async with asyncio.timeout(seconds):
                    yield client
        except TimeoutError:
            raise timed_out(self._settings, seconds) from None
        finally:
            if not client.is_closed():
                self._idle.append(client)

    async def close(self) -> None:
        """Close the open connections. A later request opens new ones."""
        made, self._made, self._idle, self._client = self._made, [], [], None
        for client in made:
            await client.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()

    def _make(self, timeout: float | None) -> openai.AsyncOpenAI:
        """Make a client that never retries, since Temporal does. Local servers need no key, but the SDK wants one."""
        key, limits = self._settings.api_key, httpx2.Limits(keepalive_expiry=_IDLE_SECONDS)
        try:
            client = openai.AsyncOpenAI(
                base_url=self._settings.base_url,
                api_key=key.get_secret_value().strip() if key else "none",
                max_retries=0,
                timeout=openai.Timeout(timeout, connect=_CONNECT_SECONDS),
                http_client=openai.DefaultAsyncHttpxClient(verify=self._tls, limits=limits),
            )
        except (httpx2.InvalidURL, ImportError, ValueError):  # Their words may hold a password.
            raise Misconfigured(
                "OPENAI_BASE_URL, or the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, is not an http(s) address."
            ) from None
        self._made.append(client)
        return client


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if text.lstrip().startswith("<"):
            raise Misconfigured("OPENAI_BASE_URL leads to a web page, not an API. It usually ends in /v1.") from None
        raise Unanswered("The model server's response was not whole.") from None
