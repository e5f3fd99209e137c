"""Have a model choose the types of entity that suit a collection, from a sample of its passages."""

from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter

from tidegraph.documents.content import one_line
from tidegraph.documents.cuts import count_tokens
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.tokens import take_within
from tidegraph.schema.documents import AUTO, EntityType

SAMPLED_PASSAGES = 24
# The openings of many passages show more of a collection than a few whole ones, and fit a small model's context.
_PASSAGE_CHARACTERS, _SAMPLE_TOKENS = 600, 3000
_FEWEST, _MOST = 4, 12
_TYPES = TypeAdapter(list[EntityType])


class Fitted(BaseModel):
    entity_types: list[str]


FIT_TYPES = Prompt(__package__, "fit_types", Fitted, max_reply_tokens=400, typical_reply_tokens=50)


def fitting(passages: Sequence[str]) -> Call[Fitted]:
    sample = take_within([text[:_PASSAGE_CHARACTERS] for text in passages], count_tokens, _SAMPLE_TOKENS)
    return FIT_TYPES.call({"passages": "\n\n---\n\n".join(sample)}, check=fitted_types, fewest=_FEWEST, most=_MOST)


def fitted_types(reply: Fitted) -> list[str]:
    """Raises ValueError if the reply has no type that a user could have given."""
    types = _TYPES.validate_python([kind for kind in map(one_line, reply.entity_types) if kind])
    if not types or set(types) == set(AUTO):
        raise ValueError("entity_types lists no type")
    return list(dict.fromkeys(types))[:_MOST]
