"""One worker's connection to an OpenAI-compatible server, and what it has learned of that server's dialect."""

import asyncio
from collections import defaultdict
from dataclasses import replace
from typing import Any

import structlog
from pydantic import ValidationError

from tidegraph.llm.chunks import Listener, text_of
from tidegraph.llm.connection import Connections
from tidegraph.llm.cutting import Counts
from tidegraph.llm.dialects import Dialect
from tidegraph.llm.faults import Declined, OutOfRoom, Unanswered, server_error
from tidegraph.llm.requests import PROBE, Completion, ModelRequest
from tidegraph.llm.settings import ModelSettings
from tidegraph.llm.tokens import TokenCounter, load_counter
from tidegraph.schema.errors import Passing

_CHAT = "/chat/completions"

log = structlog.get_logger()


class DialectLearned(Exception):
    """The server refused part of the request, and the next one will do without it."""


class Slots:
    """Bounds one kind of call. A few more are admitted than sent, so a freed slot never waits for the database."""

    def __init__(self, size: int) -> None:
        self.admitting = asyncio.Semaphore(size + size // 2)
        self.sending = asyncio.Semaphore(size)


class ModelServer:
    def __init__(self, settings: ModelSettings, counter: TokenCounter) -> None:
        self.settings = settings
        self.counter = counter
        self.connections = Connections(settings)
        # Apart, so that a question never queues behind an index job.
        self.bulk_slots = Slots(settings.model_concurrency)
        self.question_slots = Slots(settings.model_concurrency)
        self.counts: defaultdict[str, Counts] = defaultdict(Counts)
        self._dialects: dict[str, Dialect] = {}

    async def aclose(self) -> None:
        await self.connections.close()

    def dialect(self, model: str) -> Dialect:
        if model not in self._dialects:
            self._dialects[model] = Dialect.guess(self.settings, model)
        return self._dialects[model]

    def learn(self, model: str, **changes: Any) -> None:
        if (learned := replace(self.dialect(model), **changes)) != self.dialect(model):
            log.info("learned how to ask a model", model=model, **changes)
            self._dialects[model] = learned

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Completion:
        """Send one request, once. It is streamed only for a `listener`."""
        model, dialect = request.model, self.dialect(request.model)
        seconds = self.settings.timeout_for(thinking=request.thinking_tokens > 0)
        listener = listener if dialect.streams else None
        try:
            if listener:
                body = await self.connections.stream(_CHAT, model, dialect.streamed_body(request), seconds, listener)
            else:
                body = await self.connections.post(_CHAT, model, dialect.body(request), seconds)
            completion = self.read(model, body)
        except OutOfRoom:
            completion = Completion(text="", finish_reason="length", completion_tokens=request.max_reply_tokens)
        except (Declined, Passing) as error:
            of_streams = dialect.stream_lesson(str(error)) if listener and isinstance(error, Declined) else {}
            if not (changes := of_streams or dialect.lesson(request, str(error))):
                raise
            if self.dialect(model) == dialect:
                self.learn(model, **changes)
            raise DialectLearned from None
        unbegun = completion.finish_reason == "length" and not completion.text.strip() and request.step != PROBE
        if completion.thought or unbegun:
            self.learn(model, thinks=True)
        return completion

    def read(self, model: str, body: Any) -> Completion:
        """Read a response. Some servers and gateways report an error with status 200, even after part of a reply."""
        try:
            if error := body.get("error") or body["choices"][0].get("error"):
                code = error.get("code") if isinstance(error, dict) else None
                raise server_error(self.settings, model, code if isinstance(code, int) else 500, error, {})
            return _completion(body)
        except (AttributeError, LookupError, TypeError, ValidationError):
            raise Unanswered("The model server's response held no completion.") from None


def connect() -> ModelServer | None:
    """Return the server that the environment names, or None if it names no model."""
    settings = ModelSettings()
    return ModelServer(settings, load_counter()) if settings.model else None


def _completion(body: dict[str, Any]) -> Completion:
    choice, usage = body["choices"][0], body.get("usage") or {}
    message, prompt, shown = choice["message"], usage.get("prompt_tokens"), usage.get("completion_tokens") or 0
    text = text_of(message.get("content"))
    # Gemini bills thinking as output, and counts it only in the total.
    billed = max(shown, (usage.get("total_tokens") or 0) - prompt) if prompt else shown
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    thoughts = message.get("reasoning") or message.get("reasoning_content") or text.lstrip().startswith("<think>")
    return Completion(
        text=text,
        finish_reason=choice.get("finish_reason"),
        refusal=message.get("refusal"),
        prompt_tokens=prompt,
        completion_tokens=billed or None,
        thought=bool(billed > shown or reasoning or thoughts),
        by_ollama=body.get("system_fingerprint") == "fp_ollama",
    )
