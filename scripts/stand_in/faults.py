"""The ways in which real model servers fail."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal[
    "rate_limit", "outage", "error", "quota", "bad_key", "forbidden", "bad_model", "overflow",
    "no_json_schema", "reasoning", "hang", "drop", "truncated", "fenced", "prose", "refusal", "bad_citation",
    "bad_figure", "no_stream", "no_stream_options", "stream_hang", "stream_drop", "stream_error",
]  # fmt: skip

ERRORS: dict[Kind, tuple[int, str, str]] = {
    "rate_limit": (429, "rate_limit_exceeded", "Rate limit reached."),
    "outage": (503, "unavailable", "The server is overloaded."),
    "error": (500, "server_error", "The server had an error."),
    "quota": (429, "insufficient_quota", "You exceeded your current quota."),
    "bad_key": (401, "invalid_api_key", "Incorrect API key provided."),
    "forbidden": (403, "permission_denied", "The request was blocked."),
    "bad_model": (404, "model_not_found", "The model does not exist."),
    "overflow": (400, "context_length_exceeded", "This model's maximum context length was exceeded."),
    "no_json_schema": (400, "invalid_request_error", "This response_format type is unavailable."),
    "reasoning": (400, "unsupported_parameter", "Use 'max_completion_tokens', and leave out 'temperature'."),
    "no_stream": (400, "unsupported_value", "Your organization must be verified to stream this model."),
    "no_stream_options": (422, "invalid_request_error", "body.stream_options: Extra inputs are not permitted."),
}


class Fault(BaseModel):
    """What goes wrong, and for which requests. With no limit given, it strikes every request until it is cleared."""

    model_config = ConfigDict(extra="forbid")

    kind: Kind
    times: int | None = None
    """Strike this many requests in all."""
    after: int = 0
    """Spare this many requests first."""
    times_each: int | None = None
    """Strike each distinct request this many times."""
    seconds: float | None = None
    """Last this long, from the first request struck."""
    share: float = 1
    """Strike this share of the distinct requests, always the same ones."""
    prompt: str | None = None
    containing: str = ""
    over_tokens: int = 0
    retry_after: float | None = None
    message: str | None = None
    """What an error says."""
    hang_seconds: float = 3600


@dataclass
class Injected:
    fault: Fault
    struck: Counter[str] = field(default_factory=Counter)
    since: float | None = None
    spared: int = 0

    def strikes(self, prompt: str, key: str, tokens: int, body: dict[str, Any]) -> bool:
        fault = self.fault
        applies = {
            "no_json_schema": "response_format" in body,
            "reasoning": "max_tokens" in body or "temperature" in body,
            "no_stream_options": "stream_options" in body,
            **dict.fromkeys(("no_stream", "stream_hang", "stream_drop", "stream_error"), "stream" in body),
        }
        if not (
            applies.get(fault.kind, True)
            and fault.prompt in (None, prompt)
            and fault.containing in body["messages"][-1]["content"]
            and tokens > fault.over_tokens
            and random.Random(key).random() < fault.share
            and (fault.times is None or self.struck.total() < fault.times)
            and (fault.times_each is None or self.struck[key] < fault.times_each)
        ):
            return False
        if self.spared < fault.after:
            self.spared += 1
            return False
        self.since = self.since or time.monotonic()
        if fault.seconds is not None and time.monotonic() - self.since > fault.seconds:
            return False
        self.struck[key] += 1
        return True


def spoiled(kind: Kind | None, text: str) -> dict[str, Any]:
    """Return the choice that carries `text`, as the fault leaves it."""
    content = {
        "truncated": text[: len(text) // 2],
        "fenced": f"Here it is:\n```json\n{text}\n```" if text.startswith("{") else text,
        "prose": "Certainly! There are several interesting things to say about this." if text[:1] == "{" else text,
        "refusal": None,
        "bad_citation": text.replace("[Data: ", "[Data: Reports (9999), ", 1),
        "bad_figure": text.replace(" [Data: ", ", or 987,654,321 shares worth $43.21 trillion [Data: ", 1),
    }.get(kind or "", text)
    message = {
        "role": "assistant",
        "content": content,
        "refusal": "I can't help with that." if content is None else None,
    }
    return {"index": 0, "message": message, "finish_reason": "length" if kind == "truncated" else "stop"}
