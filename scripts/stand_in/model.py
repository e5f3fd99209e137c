"""What the stand-in replies, and its record of what it was asked."""

import json
import re
import threading
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any

from scripts.stand_in.faults import ERRORS, Fault, Injected, Kind, spoiled
from scripts.stand_in.providers import Provider
from scripts.stand_in.replies import Asked, find_repliers
from tidegraph.llm.tokens import load_counter

_DIMENSIONS = 256


@dataclass
class Received:
    """One chat request. `key` is the same when it is asked again; `billed` says whether it got a completion."""

    prompt: str
    model: str
    key: str
    body: dict[str, Any]
    prompt_tokens: int
    fault: Kind | None
    batched: bool
    started: float
    ended: float | None = None
    completion_tokens: int = 0
    billed: bool = False


@dataclass(frozen=True)
class Response:
    status: int
    body: Mapping[str, Any] | list[Any] | bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    events: Iterator[str] | None = None
    """Server-sent events, in place of the body."""


class StandIn:
    def __init__(self, delay: float = 0) -> None:
        self.base_url = ""
        self.delay = delay
        self.provider = Provider()
        self.log: list[Received] = []
        self._faults: list[Injected] = []
        self._lock = threading.Lock()
        self._cleared = threading.Event()
        self.repliers = find_repliers()
        self._counter = load_counter()
        self.count: Callable[[str], int] = lru_cache(maxsize=256)(self._counter.count)

    def inject(self, kind: Kind, **limits: Any) -> None:
        """Add a fault. `limits` are the fields of `Fault`."""
        self._faults.append(Injected(Fault(kind=kind, **limits)))

    def clear_faults(self) -> None:
        """End every fault, and drop the requests that hang."""
        self._faults = []
        self._cleared.set()
        self._cleared = threading.Event()

    def reset(self) -> None:
        self.clear_faults()
        self.log.clear()
        self.provider = Provider()

    def billed(self, prompt: str | None = None) -> list[Received]:
        return [entry for entry in self.log if entry.billed and prompt in (None, entry.prompt)]

    def repeated(self) -> int:
        """Return how many good replies were to a request that already had one."""
        good = Counter(entry.key for entry in self.billed() if not entry.fault and entry.prompt != "other")
        return good.total() - len(good)

    def chat(self, body: dict[str, Any], *, batched: bool = False) -> Response | None:
        """Answer a chat request, or return None to drop the connection."""
        messages = body["messages"]
        asked = Asked(messages[0]["content"], messages[-1]["content"])
        replier = next((replier for replier in self.repliers if replier.fits(asked)), None)
        prompt = replier.prompt.name if replier else "other"
        key = sha256(f"{prompt}\n{asked.user}".encode(errors="replace")).hexdigest()[:16]
        schema = json.dumps(body["response_format"], separators=(",", ":")) if "response_format" in body else ""
        written = sum(self.count(message["content"]) + 4 for message in messages)
        with self._lock:
            tokens = self.provider.tokens_read(body, written, self.count(schema))
            fault = next((it.fault for it in self._faults if it.strikes(prompt, key, tokens, body)), None)
        entry = Received(prompt, body["model"], key, body, tokens, fault.kind if fault else None, batched, time.time())
        self.log.append(entry)
        try:
            if fault and fault.kind in ERRORS:
                status, code, message = ERRORS[fault.kind]
                return error(status, code, fault.message or message, fault.retry_after)
            if fault and fault.kind in ("hang", "drop"):
                self._cleared.wait(fault.hang_seconds if fault.kind == "hang" else 0)
                return None
            if refusal := self.provider.refusal(body):
                return Response(*refusal)
            reply = replier(asked) if replier else "Ready."
            response = self._completion(entry, reply if isinstance(reply, str) else reply.model_dump_json())
            if body.get("stream") and response.status == 200 and isinstance(response.body, dict):
                return Response(200, {}, events=self._events(response.body, body, fault))
            time.sleep(0 if batched else max(entry.started + self.delay - time.time(), 0))
            return response
        finally:
            entry.ended = time.time()

    def embed(self, body: dict[str, Any]) -> Response:
        """Hash each word to a dimension, so that texts which share words are near each other."""
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        data = []
        for index, text in enumerate(texts):
            counts = Counter(zlib.crc32(word.encode()) % _DIMENSIONS for word in re.findall(r"\w+|^", text.lower()))
            length = sum(count * count for count in counts.values()) ** 0.5
            vector = [counts[dimension] / length for dimension in range(_DIMENSIONS)]
            data.append({"object": "embedding", "index": index, "embedding": vector})
        usage = dict.fromkeys(("prompt_tokens", "total_tokens"), sum(map(self._counter.count, texts)))
        return Response(200, {"object": "list", "model": body["model"], "data": data, "usage": usage})

    def _events(self, completion: dict[str, Any], body: dict[str, Any], fault: Fault | None) -> Iterator[str]:
        """Stream a word at a time, over the delay. A fault of streams strikes halfway."""
        chunks = as_chunks(completion, with_usage=body.get("stream_options", {}).get("include_usage", False))
        cleared = self._cleared
        for n, chunk in enumerate(chunks):
            if fault and n == len(chunks) // 2:
                if fault.kind == "stream_hang":
                    cleared.wait(fault.hang_seconds)
                elif fault.kind in ("stream_drop", "stream_error"):
                    yield from [json.dumps(error(*ERRORS["error"]).body)] * (fault.kind == "stream_error")
                    return
            time.sleep(self.delay / len(chunks))
            yield json.dumps(chunk)
        yield "[DONE]"

    def _completion(self, entry: Received, text: str) -> Response:
        choice = spoiled(entry.fault or (None if self.provider.knows_schema(entry.body) else "prose"), text)
        limit = entry.body.get("max_tokens") or entry.body.get("max_completion_tokens")
        content = choice["message"]["content"] or ""
        thought = min(self.provider.thinking, limit or self.provider.thinking)
        if limit and self.count(content) > limit - thought:
            content = self._counter.cut(content, limit - thought) if limit > thought else ""
            choice["message"]["content"], choice["finish_reason"] = content, "length"
        entry.completion_tokens, entry.billed = max(self.count(content) + thought, 1), True
        usage = {"prompt_tokens": entry.prompt_tokens, "completion_tokens": entry.completion_tokens}
        head = {"id": f"chatcmpl-{entry.key}", "object": "chat.completion", "created": 0, "model": entry.model}
        completion = {**head, "choices": [choice], "usage": {**usage, "total_tokens": sum(usage.values())}}
        return Response(*self.provider.report(completion, thought) or (200, completion))


def as_chunks(completion: dict[str, Any], *, with_usage: bool) -> list[dict[str, Any]]:
    head = {name: value for name, value in completion.items() if name not in ("choices", "usage")}
    head["object"] = "chat.completion.chunk"
    [choice] = completion["choices"]
    message = choice["message"]
    deltas = [
        {"role": "assistant", "content": "", "refusal": message["refusal"]},
        *({"content": word} for word in re.findall(r"\s*\S+|\s+", message["content"] or "")),
    ]
    choices = [
        *({"delta": it, "finish_reason": None} for it in deltas),
        {"delta": {}, "finish_reason": choice["finish_reason"]},
    ]
    chunks = [head | {"choices": [{"index": 0, **it}]} for it in choices]
    return chunks + [head | {"choices": [], "usage": completion["usage"]}] * with_usage


def error(status: int, code: str, message: str, retry_after: float | None = None) -> Response:
    headers = {"Retry-After": f"{retry_after:g}"} if retry_after else {}
    return Response(status, {"error": {"message": message, "type": code, "code": code}}, headers)
