"""A streamed reply, put together again as the response that the server would have sent whole."""

from collections.abc import Callable
from typing import Any

Listener = Callable[[str], None]
"""Takes all of a reply's text so far. Each new try starts again from none."""


class Chunks:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._message: dict[str, str] = {}
        self._finish_reason: str | None = None
        self._rest: dict[str, Any] = {}
        listener("")

    @property
    def begun(self) -> bool:
        return bool(self._message)

    @property
    def ended(self) -> bool:
        return self._finish_reason is not None

    def add(self, chunk: dict[str, Any]) -> None:
        """The counts come last, in a chunk with no choice. Azure also opens with one."""
        self._rest |= {name: chunk[name] for name in ("usage", "system_fingerprint") if chunk.get(name)}
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            for name in ("content", "refusal", "reasoning", "reasoning_content"):
                if piece := text_of(delta.get(name)):
                    self._message[name] = self._message.get(name, "") + piece
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
            if choice.get("error"):
                self._rest["error"] = choice["error"]
            self._listener(self._message.get("content", ""))

    def body(self) -> dict[str, Any]:
        return {**self._rest, "choices": [{"message": self._message, "finish_reason": self._finish_reason}]}


def text_of(content: Any) -> str:
    """Some servers give content as a list of parts."""
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
