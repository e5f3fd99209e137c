"""Inputs that are too deep or too large to parse or to send, and so would never reach validation."""

import json
import re
from collections.abc import Mapping

from tidegraph.schema.errors import InvalidInput

# No valid input is half as deep, and pydantic parses JSON to a depth of 200.
_MOST_DEPTH = 64
_MOST_BYTES = 2 * 1024 * 1024
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]|\\.?)*+"?|[\[\]{}]')


def check_size(given: Mapping[str, object]) -> None:
    for field, value in given.items():
        level = [value]
        for _ in range(_MOST_DEPTH):
            inside = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
            level = [item for items in inside for item in items]
        if level:
            raise InvalidInput(f"`{field}` is nested too deep")
        if len(json.dumps(value, default=str)) > _MOST_BYTES:
            raise InvalidInput(f"`{field}` is too large: an input can have {_MOST_BYTES // 1024**2} MiB")


def pruned(text: bytes) -> bytes:
    """Return JSON that can be parsed, and is still too deep to be valid: whatever lies deeper has become null."""
    kept, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in b"[{":
            depth += 1
            if depth == 2 * _MOST_DEPTH:
                kept.append(text[start : token.start()] + b"null")
        elif token[0] in b"]}":
            if depth == 2 * _MOST_DEPTH:
                start = token.end()
            depth -= 1
    return b"".join([*kept, text[start:] if depth < 2 * _MOST_DEPTH else b""])
