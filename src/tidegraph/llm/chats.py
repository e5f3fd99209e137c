"""Sending a chat request. The SDK takes a third of a worker's time for a call, so this one request goes around it."""

import json
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import openai
from pydantic_core import to_json

from tidegraph.llm.faults import Misconfigured, Unanswered, dropped, server_error, timed_out, unreachable, unsendable
from tidegraph.llm.settings import ModelSettings

_CONNECT_SECONDS = 10
# Less than servers wait before they close an idle connection, so that no request is sent down a closing one.
_IDLE_SECONDS = 4


class Chats:
    """Requests go to the address, and with the headers, that the SDK's client has."""

    def __init__(self, settings: ModelSettings, client: openai.AsyncOpenAI) -> None:
        self._settings = settings
        self._url = str(client.base_url.copy_with(path=f"{client.base_url.path.rstrip('/')}/chat/completions"))
        headers = {**client.default_headers, **client.auth_headers}
        if client.base_url.userinfo:  # A password in the address takes the key's place.
            headers.pop("Authorization", None)
        self._headers = {name: value for name, value in headers.items() if isinstance(value, str)}
        self._proxy = _proxy_for(client.base_url.scheme, client.base_url.host)
        self._session: aiohttp.ClientSession | None = None

    async def post(self, model: str, body: dict[str, Any]) -> Any:
        """Return the response's JSON."""
        try:
            async with self._open().post(self._url, data=to_json(body), proxy=self._proxy) as response:
                text = await response.text("utf-8", "replace")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise unreachable(self._settings, error) from None
        except TimeoutError:
            raise timed_out(self._settings) from None
        except (aiohttp.NonHttpUrlClientError, ValueError):
            raise unsendable() from None
        except aiohttp.ClientError:
            raise dropped(self._settings) from None
        if response.status >= 300:
            raise server_error(self._settings, model, response.status, _complaint(text), response.headers)
        return _parsed(text)

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            headers=self._headers,
            timeout=aiohttp.ClientTimeout(total=self._settings.model_timeout, sock_connect=_CONNECT_SECONDS),
        )
        return self._session


def _proxy_for(scheme: str, host: str) -> str | None:
    """aiohttp would look this up on a thread for every request."""
    proxies = getproxies()
    return None if proxy_bypass(host) else proxies.get(scheme) or proxies.get("all")


def _complaint(text: str) -> object:
    try:
        body = json.loads(text)
    except ValueError:
        return text
    return body.get("error", body) if isinstance(body, dict) else body


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if text.lstrip().startswith("<"):
            raise Misconfigured("OPENAI_BASE_URL leads to a web page, not an API. It usually ends in /v1.") from None
        raise Unanswered("The model server's response was not whole.") from None
