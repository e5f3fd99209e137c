"""The stand-in's Batch API."""

import json
import threading
from email import message_from_bytes
from typing import Any

from scripts.stand_in.model import Response, StandIn


class BatchApi:
    """A batch ends when it has been looked at `polls` times."""

    def __init__(self, model: StandIn) -> None:
        self.polls = 2
        self.batches: dict[str, dict[str, Any]] = {}
        self._model = model
        self._files: list[bytes] = []
        self._lock = threading.Lock()

    def upload(self, content_type: str, body: bytes) -> Response:
        parts = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).walk()
        content = next(part.get_payload(decode=True) for part in parts if part.get_filename())
        assert isinstance(content, bytes)
        with self._lock:
            return Response(200, {"id": self._keep(content), "object": "file", "purpose": "batch"})

    def content(self, file_id: str) -> Response:
        return Response(200, self._read(file_id))

    def create(self, body: dict[str, Any]) -> Response:
        with self._lock:
            batch_id = f"batch-{len(self.batches)}"
            self.batches[batch_id] = {**body, "id": batch_id, "object": "batch", "status": "in_progress", "seen": 0}
        return Response(200, self.batches[batch_id])

    def newest(self) -> Response:
        return Response(200, {"object": "list", "data": list(self.batches.values())[::-1], "has_more": False})

    def retrieve(self, batch_id: str) -> Response:
        with self._lock:
            batch = self.batches[batch_id]
            batch["seen"] += 1
            if batch["status"] == "in_progress" and batch["seen"] >= self.polls:
                results = [self._result(json.loads(line)) for line in self._read(batch["input_file_id"]).splitlines()]
                batch.update(status="completed", output_file_id=self._keep(b"".join(reversed(results))))
        return Response(200, batch)

    def cancel(self, batch_id: str) -> Response:
        self.batches[batch_id]["status"] = "cancelled"
        return Response(200, self.batches[batch_id])

    def _result(self, request: dict[str, Any]) -> bytes:
        response = self._model.chat(request["body"], batched=True)
        if response is None or response.status != 200:
            return b""
        result = {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": response.body}}
        return json.dumps(result).encode() + b"\n"

    def _keep(self, content: bytes) -> str:
        self._files.append(content)
        return f"file-{len(self._files) - 1}"

    def _read(self, file_id: str) -> bytes:
        return self._files[int(file_id.removeprefix("file-"))]
