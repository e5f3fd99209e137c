"""A build's labels, which are applied before its extraction is planned and again when it is published."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from tidegraph.activities.context import Context
from tidegraph.activities.steps.documents import Indexing, Read
from tidegraph.documents.labelling import label_drafts
from tidegraph.schema.build import Rejected
from tidegraph.schema.documents import LabelRow
from tidegraph.store.database import Connection


async def apply_labels(
    ctx: Context, conn: Connection, request: Indexing, reads: Iterable[Read], removing: Sequence[UUID]
) -> list[Rejected]:
    rows = [row for read in reads for row in read.labels]
    rows += [LabelRow(labels=labels, place=f"`labels` {n}") for n, labels in enumerate(request.options.labels, 1)]
    return await label_drafts(conn, ctx.job, request.files, rows, removing, ctx.cpu)
