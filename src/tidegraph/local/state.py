"""What a home remembers of its service between commands."""

import hashlib
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from tidegraph.local.daemons import Daemon
from tidegraph.schema.errors import Unavailable

Part = Literal["postgres", "temporal", "worker", "web"]
_FILE = "service.json"
_SETTINGS = ("TIDEGRAPH_", "OPENAI_", "TEMPORAL_")


class State(BaseModel):
    password: str = Field(default_factory=lambda: secrets.token_hex(24))
    ports: dict[str, int] = {}
    daemons: dict[Part, Daemon] = {}
    settings: dict[str, str] = Field({}, description="Digests of the variables that the worker was started with.")
    model: str | None = None

    @classmethod
    def load(cls, home: Path) -> Self:
        try:
            return cls.model_validate_json((home / _FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError) as error:
            raise Unavailable(f"{home / _FILE} cannot be read, and holds the database's password: {error}") from None

    def save(self, home: Path) -> None:
        write_private(home / _FILE, self.model_dump_json(indent=2))

    def runs(self, part: Part) -> bool:
        return part in self.daemons and self.daemons[part].process() is not None

    def digests(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return enough of the settings to notice a change, and too little to recover a key."""
        return {
            name: hashlib.sha256(os.fsencode(self.password + value)).hexdigest()[:16]
            for name, value in env.items()
            if name.startswith(_SETTINGS) and name != "TIDEGRAPH_HOME" and value
        }


def write_private(path: Path, text: str) -> None:
    """Replace the file whole, readable by its owner alone."""
    aside = path.with_suffix(".new")
    with os.fdopen(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    aside.replace(path)
