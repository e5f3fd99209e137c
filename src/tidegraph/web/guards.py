"""Who may call the server, and what a browser may do with its replies."""

import re
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tidegraph.web.errors import problem

JSON_MEGABYTES = 1
_UPLOADS = re.compile(r"/collections/[^/]+/uploads$")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'"
)
_REPLY_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """With a token, the API needs it. Without one, only this machine's programs and the server's own page get in.

    The page's files hold no data, so they need no token: the page asks for it.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_REPLY_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        is_api = scope["path"].removeprefix(scope.get("root_path", "")).startswith("/api/")
        refusal = _check_token(headers, self.token, is_api) if self.token else _check_site(headers, is_api)
        return await (refusal or self.app)(scope, receive, send_with_headers)


def _check_token(headers: Headers, token: str, is_api: bool) -> Response | None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if not is_api or (scheme.lower() == "bearer" and compare_digest(given.strip().encode("latin-1"), token.encode())):
        return None
    message = "Send the server's TIDEGRAPH_API_TOKEN in the header 'Authorization: Bearer TOKEN'."
    return problem(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})


def _check_site(headers: Headers, is_api: bool) -> Response | None:
    host = headers.get("host", "")
    # Another site can point its own name at 127.0.0.1, and would then count as the same origin.
    if not is_loopback(_host_name(host)):
        message = "With no token this server answers only as localhost. Set TIDEGRAPH_API_TOKEN to use another name."
        return problem(403, "forbidden", message)
    own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if is_api and not (own_origin and own_site):
        return problem(403, "forbidden", "Another site's page may not call this server.")
    return None


def _host_name(header: str) -> str:
    try:
        return "" if "@" in header else urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


class BodyLimit:
    """Refuse a body that is over its limit, and say what that is. A declared length is refused unread."""

    def __init__(self, app: ASGIApp, upload_megabytes: int) -> None:
        self.app = app
        self.upload_megabytes = upload_megabytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit, refusal = JSON_MEGABYTES, f"A body may hold {JSON_MEGABYTES} MiB at most."
        if _UPLOADS.search(scope["path"]):
            limit = self.upload_megabytes
            refusal = f"An upload may hold {limit:,} MiB at most. Send fewer files, or set TIDEGRAPH_UPLOAD_MEGABYTES."
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if declared <= limit * 2**20:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit * 2**20:
                    return message
            raise HTTPException(413, refusal)

        return await self.app(scope, receive_within_limit, send)
