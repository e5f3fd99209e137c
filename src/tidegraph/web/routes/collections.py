"""Collections, and files on their way into one."""

import posixpath
from io import BytesIO
from itertools import count
from pathlib import PureWindowsPath
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field

from tidegraph.documents.browsing import one_document
from tidegraph.documents.identity.label_tables import write_label_table
from tidegraph.documents.identity.labels import split_tags
from tidegraph.files.system_files import is_system_file
from tidegraph.schema.common import CollectionName, Frozen, Input
from tidegraph.schema.documents import LABELS, DocumentLabels
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.validation import validated
from tidegraph.store import collections
from tidegraph.store.contents import Contents, Listed, contents, listing
from tidegraph.store.documents import catalog, originals
from tidegraph.store.ownership import facts
from tidegraph.store.runs import sources
from tidegraph.web.backend import AnyCollection, BegunCollection, Reply, Served
from tidegraph.web.run_names import UPLOAD_LABELS

router = APIRouter(prefix="/collections", tags=["Collections"])

_LONGEST_NAME = 500
_Label = Annotated[str | None, Form()]


class NewCollection(Input):
    id: CollectionName


class Upload(Frozen):
    source: str = Field(description="Give this in the `sources` of `graphRefresh` or `graphBuild`.")
    files: list[sources.StagedFile]
    replaces: list[str] = Field([], description="The files whose loaded documents a build from this will replace.")
    updates: list[str] = Field([], description="The files whose names a loaded filing or table has.")
    copies: list[str] = Field([], description="The files that are already loaded under another name.")
    passed_over: list[str] = Field([], description="What a desktop leaves in a folder, such as Thumbs.db.")


@router.get("")
async def list_collections(backend: Served) -> Reply[list[Listed]]:
    return Reply(data=await listing(backend.pool))


@router.post("", status_code=201)
async def create_a_collection(backend: Served, body: NewCollection) -> Reply[Contents]:
    """One that exists is left as it is. An upload creates its collection too."""
    await collections.ensure(backend.pool, body.id)
    return Reply(data=await contents(backend.pool, body.id))


@router.get("/{id}")
async def describe_a_collection(backend: Served, collection: AnyCollection) -> Reply[Contents]:
    return Reply(data=await contents(backend.pool, collection))


@router.delete("/{id}", status_code=204)
async def drop_a_collection(backend: Served, collection: BegunCollection) -> None:
    """Stops its open runs, and deletes its graph, documents, reports, stored answers and uploads."""
    await backend.client.stop_runs(collection)
    await collections.drop(backend.pool, collection)


@router.post("/{id}/uploads", status_code=201)
async def upload_files(
    backend: Served,
    collection: AnyCollection,
    files: list[UploadFile],
    company: _Label = None,
    ticker: _Label = None,
    cik: _Label = None,
    form: _Label = None,
    fiscal_period: _Label = None,
    period_end: _Label = None,
    date: _Label = None,
    title: _Label = None,
    tags: Annotated[list[str] | None, Form()] = None,
    replace: Annotated[UUID | None, Form(description="A document's node id. The one file takes its name.")] = None,
) -> Reply[Upload]:
    """Stages up to 1,000 files for a build. A document replaces an earlier one that was uploaded under its name.

    The other fields label every document among the files.
    """
    given = {name: value for name, value in locals().items() if name in LABELS and value}
    if tags:
        given["tags"] = [tag for cell in tags for tag in split_tags(cell)] or None
    labels = validated(DocumentLabels, given) if any(given.values()) else None
    litter = [file for file in files if any(map(is_system_file, PureWindowsPath(file.filename or "").parts))]
    # With nothing else to load they are staged all the same, so that the build says what they are.
    litter = litter if len(litter) < len(files) else []
    files = [file for file in files if file not in litter]
    if replace and len(files) > 1:
        raise InvalidInput("A document is replaced by one file, and this upload has several.")
    names, sent_as = _told_apart([_relative(file.filename or "") for file in files]), None
    if replace:
        sent_as = {(await one_document(backend.pool, collection, replace)).source: names[0]}
        names = list(sent_as)
    staged = [
        await sources.put_stream(backend.pool, name, file.file, collection)
        for name, file in zip(names, files, strict=True)
    ]
    beside = []
    if labels:
        table = BytesIO(write_label_table(names, labels))
        beside.append(await sources.put_stream(backend.pool, UPLOAD_LABELS, table, collection))
    batch = await sources.put_batch(backend.pool, [*staged, *beside], collection=collection, sent_as=sent_as)
    await collections.ensure(backend.pool, collection)
    loaded = set((await facts.sources(backend.pool, collection)).values())
    upload = Upload(
        source=sources.STAGED + batch,
        files=staged,
        replaces=await catalog.files_among(backend.pool, collection, names),
        updates=sorted(loaded.intersection(names)),
        copies=await originals.copies_among(backend.pool, collection, {file.name: file.sha256 for file in staged}),
        passed_over=[file.filename or "" for file in litter],
    )
    return Reply(data=upload)


def _told_apart(names: list[str]) -> list[str]:
    """Number the later files of one name, as "note (2).txt"."""
    taken, found = set(names), dict[str, None]()
    for name in names:
        stem, suffix = posixpath.splitext(name)
        numbered = (f"{stem} ({n}){suffix}" for n in count(2))
        found[next(one for one in numbered if one not in taken and one not in found) if name in found else name] = None
    return list(found)


def _relative(filename: str) -> str:
    """Keep a name's folders, which pair a cover with its table, but never let it pass for a path on the server."""
    path = PureWindowsPath(filename)  # It splits at both kinds of slash.
    name = "/".join(part for part in path.parts if part not in (path.anchor, ".."))
    if not name.strip() or len(name) > _LONGEST_NAME or any(character < " " for character in name):
        raise InvalidInput(f"`files`: {filename[:80]!r} is no file name: use 1 to {_LONGEST_NAME} printable characters")
    return name
