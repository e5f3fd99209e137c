"""Turn what a model sent into a valid reply, or say why it is none."""

import json
import re
from typing import Any, cast

from pydantic import BaseModel, ValidationError

from tidegraph.llm.prompts import Call, Reply
from tidegraph.llm.requests import Completion, storable

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_WORDED_REFUSAL = re.compile(
    r"(?:I['’]m sorry|I am sorry|Sorry)?[,.\s]*(?:but )?I(?: can['’]?t| cannot| won['’]t|['’]m unable to| am unable to)"
    r" (?:help|assist|comply)\b.{0,120}",
    re.IGNORECASE,
)
_UNSTORABLE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])|[\x00\ud800-\udfff]")
_JSON = json.JSONDecoder(strict=False)


class Unusable(ValueError):
    """A reply that is not stored and is asked for again. The message completes "the reply ..."."""

    def __init__(self, problem: str, *, cut: bool = False) -> None:
        super().__init__(problem)
        self.cut = cut


class Misshapen(Unusable):
    """A whole reply that a server which enforced the schema could not have sent."""


def whole_text(completion: Completion) -> str:
    """Return the text of a reply that is neither cut, refused nor empty."""
    text = storable(_THINKING.sub("", completion.text)).strip()
    if completion.refusal or completion.finish_reason == "content_filter" or _WORDED_REFUSAL.fullmatch(text):
        raise Unusable("was a refusal")
    if completion.finish_reason == "length":
        hint = "" if text else " before it began (raise TIDEGRAPH_REASONING_TOKENS, or lower the effort)"
        raise Unusable(f"was cut off at the token limit{hint}", cut=True)
    if not text:
        raise Unusable("was empty")
    return text


def text_so_far(text: str) -> str:
    """Return the start of a reply without its thinking, or what may yet turn out to open that."""
    return "" if "<think>".startswith(text.lstrip()) else storable(_THINKING.sub("", text)).lstrip()


def parse_reply(call: Call[Reply], text: str) -> Reply:
    kind = call.prompt.reply
    reply = cast(Reply, _structured(kind, text) if issubclass(kind, BaseModel) else text)
    if call.check:
        try:
            call.check(reply)
        except ValueError as error:
            raise Unusable(f"failed a check ({error})") from error
    return reply


def first_json_object(text: str) -> dict[str, Any]:
    """Read the object in `text`, whatever fence or chatter is around it.

    Only the first brace is tried: a later one could start a whole object inside a broken one.
    """
    try:
        value, _ = _JSON.raw_decode(text, text.index("{"))
        return cast(dict[str, Any], _storable_json(value) if _UNSTORABLE.search(text) else value)
    except (ValueError, RecursionError) as error:
        raise Misshapen("was not a JSON object") from error


def _structured(kind: type[BaseModel], text: str) -> BaseModel:
    value = first_json_object(text)
    # Where every field has a default, any object would otherwise pass for an empty result.
    if not value.keys() & kind.model_fields.keys():
        raise Misshapen(f"had none of the fields {', '.join(kind.model_fields)}")
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise Misshapen(f"did not fit the schema ({'.'.join(map(str, first['loc']))}: {first['msg']})") from error


def _storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable_json(item) for item in value]
    return storable(value) if isinstance(value, str) else value
