"""The stand-in's HTTP server."""

import json
import ssl
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scripts.stand_in.batches import BatchApi
from scripts.stand_in.model import Response, StandIn, error


class Served(StandIn):
    def __init__(self, delay: float) -> None:
        super().__init__(delay)
        self.batch_api = BatchApi(self)
        self.authorizations: set[str | None] = set()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point a worker here."""
        return {"TIDEGRAPH_MODEL": "stand-in", "OPENAI_BASE_URL": self.base_url, "OPENAI_API_KEY": "stand-in-key"}

    def route(self, method: str, path: str, content_type: str, body: bytes) -> Response | None:
        match [method, *path.partition("?")[0].strip("/").split("/")]:
            case ["POST", "v1", "chat", "completions"]:
                return self.chat(json.loads(body))
            case ["POST", "v1", "embeddings"]:
                return self.embed(json.loads(body))
            case ["GET", "v1", "models"]:
                return Response(200, {"object": "list", "data": [{"id": "stand-in", "object": "model"}]})
            case ["POST", "v1", "files"]:
                return self.batch_api.upload(content_type, body)
            case ["GET", "v1", "files", file_id, "content"]:
                return self.batch_api.content(file_id)
            case ["POST", "v1", "batches"]:
                return self.batch_api.create(json.loads(body))
            case ["GET", "v1", "batches"]:
                return self.batch_api.newest()
            case ["GET", "v1", "batches", batch_id]:
                return self.batch_api.retrieve(batch_id)
            case ["POST", "v1", "batches", batch_id, "cancel"]:
                return self.batch_api.cancel(batch_id)
            case ["GET", "control", "log"]:
                return Response(200, [{k: v for k, v in vars(it).items() if k != "body"} for it in list(self.log)])
            case ["DELETE", "control", "log"]:
                self.log.clear()
            case ["POST", "control", "faults"]:
                self.inject(**json.loads(body))
            case ["DELETE", "control", "faults"]:
                self.clear_faults()
            case _:
                return error(404, "not_found", f"There is no {method} {path}.")
        return Response(200, {})


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    stand_in: Served


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # Tests kill workers in the middle of a call.
            super().handle()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.stand_in.authorizations.add(self.headers.get("Authorization"))
        try:
            response = self.server.stand_in.route(self.command, self.path, self.headers.get("Content-Type", ""), body)
        except Exception as failure:
            traceback.print_exc()
            response = error(400, "invalid_request_error", f"The stand-in could not reply: {failure!r}")
        if response is None:
            self.close_connection = True
            return
        if response.events:
            self._send_events(response.events)
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_DELETE = do_POST

    def _send_events(self, events: Iterator[str]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            data = f"data: {event}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: `/control/log` has the requests."""


@contextmanager
def running(port: int = 0, delay: float = 0, tls: ssl.SSLContext | None = None) -> Iterator[Served]:
    """Serve on a thread, on loopback. Port 0 picks a free one."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.stand_in = Served(delay)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.stand_in.base_url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.stand_in.clear_faults()
            server.shutdown()
