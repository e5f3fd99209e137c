"""A request to a model, whatever the server's dialect, and what came back."""

import json
import math
from collections.abc import Hashable
from functools import cache, lru_cache
from hashlib import sha256
from typing import Any, Self, cast

import openai
from pydantic import BaseModel

from tidegraph.llm.prompts import Call
from tidegraph.llm.settings import ModelSettings
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.common import Frozen

_FRAMING_TOKENS = 12
# Another tokenizer, a chat template or a schema spelled out in the prompt can each make the bill exceed our count.
_RESERVE_FACTOR, _RESERVE_TOKENS = 1.25, 100


class ModelRequest(Frozen):
    model: str
    step: str
    system: str
    user: str
    reply_schema: str | None
    max_reply_tokens: int
    typical_reply_tokens: int
    temperature: float = 0

    @classmethod
    def of(cls, call: Call[Any], model: str, settings: ModelSettings) -> Self:
        prompt, reasoning = call.prompt, settings.reasoning_tokens
        room = prompt.max_reply_tokens + reasoning
        room = min(room, settings.max_reply_tokens or room)
        return cls(
            model=model,
            step=prompt.name,
            system=call.system,
            user=storable(call.user),
            reply_schema=None if prompt.reply is str else _strict_schema(cast(Hashable, prompt.reply)),
            max_reply_tokens=room,
            typical_reply_tokens=min(prompt.typical_reply_tokens + reasoning // 2, room),
        )

    def hash(self) -> bytes:
        """Hash all that shapes a complete reply. The token limit doesn't, since a cut reply is never stored."""
        return sha256(json.dumps([self.model, self.system, self.user, self.reply_schema]).encode()).digest()

    def prompt_tokens(self, counter: TokenCounter) -> int:
        return _FRAMING_TOKENS + _fixed_tokens(counter, self.system, self.reply_schema) + counter.count(self.user)


class Completion(Frozen):
    """A reply before it is checked. The counts are None when the server gave none."""

    text: str
    finish_reason: str | None = None
    refusal: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


def reserved_prompt_tokens(counted: int) -> int:
    return math.ceil(counted * _RESERVE_FACTOR) + _RESERVE_TOKENS


def storable(text: str) -> str:
    """Drop NUL bytes and replace lone surrogates, which neither Postgres nor UTF-8 can hold."""
    return text.replace("\x00", "").encode(errors="replace").decode()


@lru_cache(maxsize=256)
def _fixed_tokens(counter: TokenCounter, system: str, schema: str | None) -> int:
    return counter.count(system) + counter.count(schema or "")


@cache
def _strict_schema(reply: type[BaseModel]) -> str:
    return json.dumps(_bare(openai.pydantic_function_tool(reply)["function"]["parameters"]), separators=(",", ":"))


def _bare(schema: Any, names: bool = False) -> Any:
    """Drop titles, which are billed with every call and say nothing, and defaults, which strict mode refuses."""
    if isinstance(schema, list):
        return [_bare(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _bare(value, not names and key in ("properties", "$defs"))
        for key, value in schema.items()
        if names or key not in ("title", "default")
    }
