"""How one model at one server must be asked: a first guess, put right by what the server refuses and replies."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from tidegraph.llm.faults import Misconfigured
from tidegraph.llm.requests import ModelRequest
from tidegraph.llm.schemas import BOUNDS, with_schema, without_bounds
from tidegraph.llm.settings import ModelSettings

_ABOUT_FORMAT = re.compile(r"response[_ ]format|json[_ ](?:schema|object|mode)|structured output|grammar", re.I)
_ABOUT_BOUNDS = re.compile(rf"(?=.*\b(?:{'|'.join(BOUNDS)})\b).*(?:not |un)(?:supported|permitted|allowed)")
_ABOUT_EFFORT = re.compile(r"reasoning[_. ]?effort|not support thinking", re.I)
# Families that think unless told not to. Any other model that does is found out by its first reply.
_THINKERS = re.compile(
    r"\b(?:o[1-9]\b|gpt-(?:[5-9]|oss)|gemini-(?:2\.5|[3-9])|grok-[4-9]|deepseek-r|qwen3|qwq)|thinking|reason", re.I
)


@dataclass(frozen=True)
class Dialect:
    structure: Literal["json_schema", "json_object", "words"] = "json_schema"
    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    temperature: bool = True
    effort: bool = True
    bounds: bool = True
    enforces: bool = True
    """Whether `json_schema` has any effect. If not, the schema goes in the prompt too."""
    thinks: bool = False
    streams: bool = True
    stream_options: bool = True
    """Whether it may be asked to end a stream with its counts."""

    @classmethod
    def guess(cls, settings: ModelSettings, model: str) -> Self:
        """Say what is known beforehand, since some lessons cost a call, and in a batch all of its calls."""
        host, claude = urlsplit(settings.base_url).hostname or "", "claude" in model.lower()
        return cls(
            # Anthropic's compatible endpoint ignores `response_format`, and a gateway may lead to it.
            structure="words" if host == "api.anthropic.com" else "json_schema",
            enforces=not claude,
            bounds=not claude,
            # OpenAI's newer models refuse `max_tokens`, and some other servers ignore its successor without a word.
            limit="max_completion_tokens" if host.endswith(("openai.com", "openai.azure.com")) else "max_tokens",
            thinks=settings.reasoning_effort != "none" and bool(settings.reasoning_effort or _THINKERS.search(model)),
        )

    @property
    def repeats_schema(self) -> bool:
        return self.structure == "json_schema" and not self.enforces

    def body(self, request: ModelRequest) -> dict[str, Any]:
        body: dict[str, Any] = {"model": request.model, self.limit: request.max_reply_tokens}
        if self.temperature:
            body["temperature"] = request.temperature
        if self.effort and request.reasoning_effort:
            body["reasoning_effort"] = request.reasoning_effort
        system = request.system
        if schema := request.reply_schema:
            if self.structure == "json_schema":
                sent = json.loads(schema if self.bounds else without_bounds(schema))
                named = {"name": request.step, "strict": True, "schema": sent}
                body["response_format"] = {"type": "json_schema", "json_schema": named}
            elif self.structure == "json_object":
                body["response_format"] = {"type": "json_object"}
            if self.structure != "json_schema" or not self.enforces:
                system = with_schema(system, schema)
        body["messages"] = [{"role": "system", "content": system}, {"role": "user", "content": request.user}]
        return body

    def streamed_body(self, request: ModelRequest) -> dict[str, Any]:
        options = {"stream_options": {"include_usage": True}} if self.stream_options else {}
        return self.body(request) | {"stream": True} | options

    def stream_lesson(self, complaint: str) -> dict[str, Any]:
        """Mistral refuses the options, and OpenAI streams some models only to a verified organisation."""
        if self.stream_options and re.search("stream_options|include_usage", complaint):
            return {"stream_options": False}
        return {"streams": False} if re.search(r"\bstream(?:ing)?\b", complaint, re.I) else {}

    def lesson(self, request: ModelRequest, complaint: str) -> dict[str, Any]:
        """Return the changes that do without what the server complained of. There may be none left to try."""
        if self.limit == "max_tokens" and "max_completion_tokens" in complaint:
            return {"limit": "max_completion_tokens"}
        if self.temperature and "temperature" in complaint:
            return {"temperature": False, "thinks": True}  # It is reasoning models that take no temperature.
        if self.effort and request.reasoning_effort and _ABOUT_EFFORT.search(complaint):
            if re.search(rf"\b{request.reasoning_effort}\b", complaint):  # Its default may cost far more.
                raise Misconfigured(f"{complaint} Check TIDEGRAPH_REASONING_EFFORT.")
            return {"effort": False, "thinks": False}
        if self.structure == "json_schema" and self.bounds and _ABOUT_BOUNDS.match(complaint):
            return {"bounds": False}
        if self.structure != "words" and _ABOUT_FORMAT.search(complaint):
            return {"structure": "json_object" if self.structure == "json_schema" else "words"}
        return {}
