"""What every workflow's input and result share."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from tidegraph.schema import patterns

CollectionName = Annotated[str, StringConstraints(pattern=patterns.COLLECTION, max_length=63)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000, pattern=patterns.TEXT)]
# JSON users write a CIK as a number.
NodeName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=patterns.TEXT),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
]
NodeNames = Annotated[
    list[NodeName],
    Field(min_length=1, max_length=500),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
"""A name may be a saved watchlist's, and one name needs no list."""
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=patterns.ONE_LINE)]
Cik = Annotated[
    str,
    StringConstraints(pattern=patterns.CIK),
    BeforeValidator(lambda value: str(value).strip().zfill(10)),
]
Status = Literal["complete", "partial"]


class Frozen(BaseModel):
    """An immutable value that crosses a process boundary."""

    model_config = ConfigDict(frozen=True)


class Named(Frozen):
    name: str
    display_name: str = Field("", description="The name to show: a security's is spelled out, with its class or fund.")

    @model_validator(mode="before")
    @classmethod
    def _shown_as_named(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("display_name") and "name" in given:
            return given | {"display_name": given["name"]}
        return given


class Input(Frozen):
    """An object that users write: snake_case or camelCase, and no unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _accept_camel_case(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        snake = {to_camel(name): name for name in cls.model_fields}
        return {snake[key] if key in snake and snake[key] not in value else key: item for key, item in value.items()}


class Request(Input):
    collection: CollectionName = "default"


class SpendingRequest(Request):
    """The input of a workflow that can call a model."""

    dry_run: bool = Field(False, description="Estimate `usage`; call and write nothing.")
    max_tokens: int | None = Field(None, ge=0, le=10**15, description="A ceiling on prompt plus completion tokens.")
    max_cost_usd: float | None = Field(None, ge=0, description="A ceiling on dollars spent.")


class Notice(Frozen):
    """An entry of `warnings`."""

    code: str
    message: str


class Usage(Frozen):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = Field(0.0, description="Null when a model's price is not known.")

    def __add__(self, other: Self) -> Self:
        return type(self)(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cost_usd=None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


class Result(Frozen):
    status: Status = "complete"
    warnings: list[Notice] = []
    usage: Usage = Usage()
