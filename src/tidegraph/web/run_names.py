"""What a list of runs says of one that HTTP started: the files and names, where its input has only their ids."""

import re
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import to_json

from tidegraph.schema.run_words import asked
from tidegraph.store.database import Pool, snapshot
from tidegraph.store.graph import lookup
from tidegraph.store.runs import sources

UPLOAD_LABELS = "the labels of the upload"
"""The name of the file in which an upload's labels are staged."""
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class RunName(NamedTuple):
    summary: str
    edit: str | None
    """Only where the input does not show it."""


async def name_of(pool: Pool, given: dict[str, Any]) -> RunName:
    batches = [source.removeprefix(sources.STAGED) for source in given.get("sources") or ()]
    staged = [file.name for batch in batches for file in await sources.staged_files(pool, batch)]
    staged = [name for name in staged if name != UPLOAD_LABELS]
    sent_as = await sources.sent_names(pool, given["sources"]) if batches else {}
    files = [f"{sent_as[name]} in the place of {name}" if name in sent_as else name for name in staged]
    names = {}
    if ids := set(map(UUID, _ID.findall(to_json(given).decode()))):
        async with snapshot(pool) as connection:
            names = {
                str(id): node.name for id, node in (await lookup.by_ids(connection, given["collection"], ids)).items()
            }
    only_replaces = bool(sent_as) and sent_as.keys() >= set(staged)
    return RunName(asked(given | {"sources": files}, names), "Replacement" if only_replaces else None)
