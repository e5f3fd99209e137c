"""Give a build's drafts the user's labels: those that it brings, over those that the documents had."""

import posixpath
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from tidegraph.documents.drafts import relabelled
from tidegraph.documents.identity.labels import merged
from tidegraph.schema.build import Rejected
from tidegraph.schema.documents import DocumentLabels, LabelRow
from tidegraph.schema.jobs import Job, Work
from tidegraph.store.database import Connection
from tidegraph.store.documents import labelled_drafts
from tidegraph.store.documents.labelled_drafts import Place
from tidegraph.wording import listed

# Documents whose passages are in memory together.
_PAGE = 50


async def label_drafts(
    conn: Connection,
    job: Job,
    files: Work,
    rows: Sequence[LabelRow],
    removing: Sequence[UUID],
    cpu: Callable[..., Awaitable[Any]],
) -> list[Rejected]:
    """Return the rows that name no document. Call it in a transaction; calling it again takes in what changed since."""
    given: dict[UUID, list[DocumentLabels]] = {}
    rejected: list[Rejected] = []
    if rows:
        await labelled_drafts.begin(conn, job, files)
        places = await labelled_drafts.places(conn, job.collection, files, removing)
        given, rejected = await cpu(assign, rows, places)
        published = given.keys() - {place.document_id for place in places if place.in_build}
        await labelled_drafts.copy(conn, job.collection, files, list(published))
    due = [
        ((item, document), wanted)
        for item, document, own, earlier in await labelled_drafts.labels(conn, files, list(given))
        if (wanted := merged(earlier, given.get(document, ()))) != own
    ]
    for start in range(0, len(due), _PAGE):
        page = dict(due[start : start + _PAGE])
        drafts = await labelled_drafts.take(conn, files, list(page))
        drafts = [draft._replace(labels=page[draft.item, draft.header.document_id]) for draft in drafts]
        await labelled_drafts.put_back(conn, job.collection, files, await cpu(relabelled, drafts))
    return rejected


def assign(
    rows: Sequence[LabelRow], places: Sequence[Place]
) -> tuple[dict[UUID, list[DocumentLabels]], list[Rejected]]:
    """Return each document's labels, weakest first: a table's before a request's, and a folder's before a file's."""
    names = _Names(places)
    matched, rejected = [], []
    for row in rows:
        found, problem = names.find(row)
        if problem:
            rejected.append(Rejected(source=row.place, reason=problem))
        else:
            matched.append((row, found))
    given = defaultdict(list)
    for row, found in sorted(matched, key=lambda it: (not it[0].table, bool(it[0].labels.document), -len(it[1]))):
        for document in {place.document_id for place in found}:
            given[document].append(row.labels)
    return dict(given), rejected


class _Names:
    def __init__(self, places: Sequence[Place]) -> None:
        self._in_build = [place for place in places if place.in_build]
        self._exact: dict[str, list[Place]] = defaultdict(list)
        self._endings: dict[str, list[Place]] = defaultdict(list)
        for place in places:
            path = PurePosixPath(_slashed(place.source))
            names = {place.key, str(place.document_id), place.accession or place.key, str(path)}
            for name in names | set(map(str, path.parents)):
                self._exact[name].append(place)
            endings = {"/".join(path.parts[n:]) for n in range(len(path.parts))}
            for ending in endings | {ending.removesuffix(path.suffix) for ending in endings}:
                self._endings[ending].append(place)

    def find(self, row: LabelRow) -> tuple[list[Place], str]:
        """Return the documents that the row names, or what is wrong with it."""
        if not (name := row.labels.document):
            return self._in_build, "" if self._in_build else "it names no `document`, and the build loaded none"
        path = posixpath.normpath(_slashed(name))
        beside = [posixpath.normpath(posixpath.join(posixpath.dirname(_slashed(row.table)), path))] if row.table else []
        if found := next(filter(None, map(self._exact.get, (*beside, name, path))), None):
            return found, ""
        found = self._endings.get(path, [])
        found = [place for place in found if place.in_build] or found
        if len(sources := sorted({place.source for place in found})) > 1:
            return [], f"{name[:200]!r} could be {listed(sources, 3)}: give more of its path"
        return found, "" if found else f"there is no document {name[:200]!r} to label: give its path or its id"


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
