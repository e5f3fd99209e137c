"""An embedded service that a script has to itself."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tidegraph.local import service
from tidegraph.schema.endpoints import Endpoints, find_endpoints

_KEPT = ("TIDEGRAPH_CACHE", "TIDEGRAPH_CONDA_CHANNEL")
_DEFAULTS = {"TIDEGRAPH_EMBEDDING_MODEL": "none", "TIDEGRAPH_TOKENIZER": "estimate"}


@contextmanager
def own_service(settings: Mapping[str, str]) -> Iterator[Endpoints]:
    """Run Postgres, Temporal and a worker with these settings and none of the shell's, in a home that is not kept."""
    ours = ("TIDEGRAPH_", "OPENAI_", "TEMPORAL_")
    others = {name: value for name, value in os.environ.items() if name in _KEPT or not name.startswith(ours)}
    with TemporaryDirectory() as folder, patch.dict(os.environ, {**others, **_DEFAULTS, **settings}, clear=True):
        Path(folder).chmod(0o711)  # Under root, Postgres runs as another account.
        home = Path(folder, "home")
        os.environ["TIDEGRAPH_HOME"] = str(home)
        try:
            change_settings({})
            yield find_endpoints(home)
        finally:
            service.down(home)


def change_settings(settings: Mapping[str, str]) -> None:
    """Inside `own_service`, restart the worker with these settings added."""
    os.environ.update(settings)
    service.up(Path(os.environ["TIDEGRAPH_HOME"]), lambda _: None, (*service.SERVERS, "worker"))
