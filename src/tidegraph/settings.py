"""Settings come from the environment. Each area declares its own, as a subclass of `Environment`."""

from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.validation import in_words

_PREFIX = "TIDEGRAPH_"


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, extra="ignore")

    def __init__(self, **values: Any) -> None:
        """Read the environment. A wrong value is named, never shown: it may be a key."""
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = (f"{_variable(problem['loc'])}: {in_words(problem)}" for problem in error.errors())
            raise InvalidInput("; ".join(problems)) from None
        except SettingsError as error:
            raise InvalidInput(f"A {_PREFIX} variable is not valid JSON: {error}") from None


def variables(kind: type[Environment] = Environment) -> set[str]:
    """Return the variables of every area that has been imported."""
    own = {str(field.validation_alias or _PREFIX + name.upper()) for name, field in kind.model_fields.items()}
    return own.union(*map(variables, kind.__subclasses__()))


def _variable(location: tuple[int | str, ...]) -> str:
    name = str(location[0]) if location else "settings"
    return name if name.isupper() else _PREFIX + name.upper()


class Settings(Environment):
    """How a worker runs."""

    model_concurrency: int = Field(25, ge=1, le=500, description="Model calls at once, for indexing and questions each")
    step_concurrency: int = Field(8, ge=1, le=64, description="Steps at once that call no model")
    page_seconds: float = Field(300, gt=0, le=3600, description="The time after which a page is given up")
    database_connections: int = Field(30, ge=5, le=500)
    metrics_address: str | None = Field(None, description="host:port at which to serve Prometheus metrics")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"
