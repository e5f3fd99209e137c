"""Where the service is: the environment's servers, else those that `tidegraph up` recorded in its home."""

import os
from pathlib import Path

from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import Unavailable

ENDPOINTS_FILE = "endpoints.json"
_VARIABLES = {
    "database_url": "TIDEGRAPH_DATABASE_URL",
    "temporal_address": "TEMPORAL_ADDRESS",
    "namespace": "TEMPORAL_NAMESPACE",
    "task_queue": "TIDEGRAPH_TASK_QUEUE",
    "temporal_ui_url": "TIDEGRAPH_TEMPORAL_UI_URL",
}


class Endpoints(Frozen):
    database_url: str | None = None
    temporal_address: str | None = None
    namespace: str = "default"
    task_queue: str = "tidegraph"
    temporal_ui_url: str | None = None

    def database(self) -> str:
        if self.database_url is None:
            raise Unavailable("There is no database: run `tidegraph up`, or set TIDEGRAPH_DATABASE_URL")
        return self.database_url

    def temporal(self) -> str:
        if self.temporal_address is None:
            raise Unavailable("There is no Temporal server: run `tidegraph up`, or set TEMPORAL_ADDRESS")
        return self.temporal_address

    def environment(self) -> dict[str, str]:
        """Return the variables that lead another process to these servers."""
        return {_VARIABLES[field]: value for field, value in self.model_dump(exclude_none=True).items()}


def find_home() -> Path:
    if given := os.environ.get("TIDEGRAPH_HOME"):
        return Path(given).expanduser().resolve()
    if os.geteuid() == 0:  # Postgres runs as another account, which cannot enter root's home.
        return Path("/var/lib/tidegraph/home")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "tidegraph"


def given_endpoints() -> Endpoints:
    """Return what the environment names, directly or through a profile of Temporal's SDK."""
    given = {field: value for field, variable in _VARIABLES.items() if (value := os.environ.get(variable))}
    if os.environ.get("TEMPORAL_PROFILE") or os.environ.get("TEMPORAL_CONFIG_FILE"):
        from temporalio.envconfig import ClientConfigProfile

        profile = ClientConfigProfile.load()
        named = {"temporal_address": profile.address, "namespace": profile.namespace}
        given = {field: value for field, value in named.items() if value} | given
    return Endpoints(**given)


def find_endpoints(home: Path | None = None) -> Endpoints:
    given = given_endpoints()
    file = (home or find_home()) / ENDPOINTS_FILE
    if (given.database_url and given.temporal_address) or not file.exists():
        return given
    return Endpoints.model_validate_json(file.read_bytes()).model_copy(update=given.model_dump(exclude_unset=True))
