"""Turn what a user wrote into a request, or into an error that names the field."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tidegraph.schema import patterns
from tidegraph.schema.common import Input
from tidegraph.schema.errors import Details, Internal, InvalidInput, WrongField

_Model = TypeVar("_Model", bound=BaseModel)
_LISTED_PROBLEMS = 5
_PYDANTIC_OPENING = re.compile(r"^(?:Input|String|List|Tuple|Dictionary|Value) should")
_IN_WORDS = {
    "missing": "it is required",
    "extra_forbidden": "it is not a field",
    "int_parsing": "it must be a whole number",
    "int_from_float": "it must be a whole number",
    "float_parsing": "it must be a number",
    "uuid_parsing": "it is no id of this collection",
    "date_parsing": "it must be a date, as in 2024-03-31",
    "date_from_datetime_parsing": "it must be a date, as in 2024-03-31",
}


def validated(model: type[_Model], given: object) -> _Model:
    if given is None:
        given = {}
    if not isinstance(given, dict | model):
        raise InvalidInput(f"The input must be one JSON object, with fields from: {', '.join(model.model_fields)}")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise refusal(error.errors(), list(model.model_fields)) from None


def describe(error: ValidationError, model: type[BaseModel] | None = None) -> str:
    return describe_problems(error.errors(), list(model.model_fields) if model else [])


def is_of_input(error: ValidationError, kind: type[Input] = Input) -> bool:
    """Say whether the model that refused a value is one that users write."""
    return error.title == kind.__name__ or any(is_of_input(error, subclass) for subclass in kind.__subclasses__())


def our_fault(error: ValidationError) -> Internal:
    return Internal(f"A fault in Tidegraph, not in your input: it made a wrong {error.title}: {describe(error)}")


def describe_problems(problems: Sequence[ErrorDetails], fields: Sequence[str] = ()) -> str:
    return "; ".join(_problem(details, fields) for details in problems[:_LISTED_PROBLEMS])


def refusal(problems: Sequence[ErrorDetails], fields: Sequence[str] = ()) -> InvalidInput:
    wrong = [
        WrongField(name=encodable(_path(details)), message=encodable(in_words(details)))
        for details in problems[:_LISTED_PROBLEMS]
        if details["loc"]
    ]
    return InvalidInput(describe_problems(problems, fields), details=Details(fields=wrong))


def encodable(text: str) -> str:
    """It may quote a lone surrogate from the request, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()


def _path(details: ErrorDetails) -> str:
    return ".".join(str(part)[:80] for part in details["loc"])


def _problem(details: ErrorDetails, fields: Sequence[str]) -> str:
    field = _path(details)
    if details["type"] == "missing":
        return f"`{field}` is required"
    if details["type"] == "extra_forbidden":
        if close := get_close_matches(field, fields, n=1):
            return f"`{field}` is not a field: did you mean `{close[0]}`?"
        return f"`{field}` is not a field" + (f". The fields are: {', '.join(fields)}" if fields else "")
    return f"`{field}`: {in_words(details)}" if field else in_words(details)


def in_words(details: ErrorDetails) -> str:
    """People read these too, who know neither Python's types nor regular expressions."""
    context = details.get("ctx", {})
    if details["type"] == "string_pattern_mismatch":
        return patterns.IN_WORDS.get(context["pattern"], "it has a character that it may not have")
    if details["type"] in ("string_too_short", "too_short") and context["min_length"] == 1:
        return "it can't be empty"
    message = details["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return _IN_WORDS.get(details["type"]) or _PYDANTIC_OPENING.sub("it must", message)
