"""What a list of runs says of one that HTTP started: the files and names, where its input has only their ids."""

import re
from typing import Any
from uuid import UUID

from pydantic_core import to_json

from tidegraph.schema.runs import asked
from tidegraph.store.database import Pool, snapshot
from tidegraph.store.graph import lookup
from tidegraph.store.runs import sources

UPLOAD_LABELS = "the labels of the upload"
"""The name of the file in which an upload's labels are staged."""
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


async def summary_of(pool: Pool, given: dict[str, Any]) -> str:
    batches = [source.removeprefix(sources.STAGED) for source in given.get("sources") or ()]
    files = [file.name for batch in batches for file in await sources.staged_files(pool, batch)]
    names = {}
    if ids := set(map(UUID, _ID.findall(to_json(given).decode()))):
        async with snapshot(pool) as connection:
            names = {
                str(id): node.name for id, node in (await lookup.by_ids(connection, given["collection"], ids)).items()
            }
    return asked(given | {"sources": [name for name in files if name != UPLOAD_LABELS]}, names)
