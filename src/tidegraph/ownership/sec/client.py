"""Requests to the SEC, under its rules: a User-Agent with a contact, and at most ten a second."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Self

import httpx
from pydantic import Field, model_validator

from tidegraph.files import limits
from tidegraph.schema import patterns
from tidegraph.schema.errors import InvalidInput, ItemFailed, NotFound, Passing, ShutOut
from tidegraph.schema.fetching import Contact
from tidegraph.settings import Environment

_SEC_RATE = 10
_LONGEST_PAUSE, _USUAL_PAUSE = 600, 10
_TIMEOUT = httpx.Timeout(60, connect=15)


class SecSettings(Environment):
    sec_contact: Contact | None = None
    sec_url: str = Field("https://www.sec.gov", pattern=patterns.URL)
    sec_data_url: str = Field("https://data.sec.gov", pattern=patterns.URL)
    sec_requests_per_second: float = Field(8, gt=0, description="Across all workers")

    @model_validator(mode="after")
    def _keeps_the_limit(self) -> Self:
        if self.sec_requests_per_second > _SEC_RATE and "sec.gov" in self.sec_url + self.sec_data_url:
            raise ValueError(f"TIDEGRAPH_SEC_REQUESTS_PER_SECOND is above the SEC's limit of {_SEC_RATE}")
        return self


@dataclass(frozen=True)
class Piece:
    """Part of a file. `version` lets the next request go on from it, and is None if the server cannot."""

    data: bytes
    offset: int
    version: str | None
    last: bool


@dataclass(frozen=True)
class SecClient:
    """Raises `NotFound` for what the SEC does not have, `ShutOut`, and `Passing` for what waiting may cure.

    A `Passing` with `retry_after` concerns every request. One without may concern that address alone.
    """

    http: httpx.AsyncClient
    settings: SecSettings
    contact: str
    take_turn: Callable[[], Awaitable[None]]

    def url(self, path: str) -> str:
        return self.settings.sec_url.rstrip("/") + path

    def data_url(self, path: str) -> str:
        return self.settings.sec_data_url.rstrip("/") + path

    async def get(self, url: str) -> bytes:
        data = bytearray()
        async with self._open(url, {}) as response:
            async for block in response.aiter_bytes():
                data += block
                _refuse_size(url, len(data))
        return bytes(data)

    async def get_json(self, url: str) -> Any:
        try:
            return json.loads(await self.get(url))
        except ValueError as error:
            raise Passing(f"{url} did not answer with JSON") from error

    async def get_piece(self, url: str, offset: int, version: str | None, size: int) -> Piece:
        """Return about `size` bytes from `offset`, or what came before the line dropped.

        The piece starts at 0 instead if the file has changed since `version`.
        """
        headers = {"Accept-Encoding": "identity"}
        if offset and version:
            headers |= {"Range": f"bytes={offset}-", "If-Range": version}
        data = bytearray()
        async with self._open(url, headers) as response:
            resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
            if resumed and not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
                raise Passing(f"{url} answered with another part than was asked for")
            start, version = offset if resumed else 0, version if resumed else _version(response)
            length = int(response.headers.get("Content-Length", -1))
            try:
                async for block in response.aiter_bytes():
                    data += block
                    _refuse_size(url, start + max(length, len(data)))
                    if version and size <= len(data) < length:
                        return Piece(bytes(data), start, version, last=False)
            except httpx.TransportError:
                if not (version and data):
                    raise
                return Piece(bytes(data), start, version, last=len(data) == length)
        return Piece(bytes(data), start, version, last=True)

    @asynccontextmanager
    async def _open(self, url: str, headers: dict[str, str]) -> AsyncIterator[httpx.Response]:
        await self.take_turn()
        headers = {"User-Agent": f"Tidegraph {self.contact}", **headers}
        try:
            async with self.http.stream("GET", url, headers=headers) as response:
                if not response.is_success:
                    raise _refusal(url, response, (await response.aread())[:10_000].decode(errors="replace"))
                yield response
        except httpx.RequestError as error:
            raise Passing(f"{url} cannot be reached: {str(error) or type(error).__name__}") from error


def new_connections() -> httpx.AsyncClient:
    return httpx.AsyncClient(timeout=_TIMEOUT, follow_redirects=True)


def require_contact(given: str | None, settings: SecSettings) -> str:
    if contact := given or settings.sec_contact:
        return contact
    raise InvalidInput(
        "`contact`: the SEC requires your company and e-mail address with each request. "
        'Give "contact": "Example Capital ops@example.com", or set TIDEGRAPH_SEC_CONTACT for the worker.'
    )


def _version(response: httpx.Response) -> str | None:
    if response.headers.get("Accept-Ranges") != "bytes" or "Content-Encoding" in response.headers:
        return None
    tag: str = response.headers.get("ETag", "")
    modified: str | None = response.headers.get("Last-Modified")
    return tag if tag.startswith('"') else modified


def _refuse_size(url: str, size: int) -> None:
    if size > limits.MAX_TABLE_BYTES:
        raise ItemFailed(f"{url} is larger than the limit of {limits.MAX_TABLE_BYTES // limits.GIB} GiB")


def _refusal(url: str, response: httpx.Response, body: str) -> Exception:
    status, asked = response.status_code, response.headers.get("Retry-After", "")
    wait = min(float(asked), _LONGEST_PAUSE) if re.fullmatch("[0-9]+", asked) else None
    if "Rate Threshold" in body:
        return ShutOut(f"{url} answered {status} with the SEC's rate-limit page")
    if status in (408, 429) or status >= 500:
        return Passing(f"{url} answered {status}", wait or (_USUAL_PAUSE if status == 429 else None))
    # The SEC's file store answers 403 with such a code for a file that is not there.
    if status in (404, 410) or re.search("<Code>(NoSuchKey|AccessDenied)", body):
        return NotFound(f"{url} does not exist")
    return InvalidInput(f"{url} answered {status}. The SEC refuses a `contact` that is not a real company and address.")
