"""The drafts that a user's labels bear on. A published document that gets new ones becomes a draft again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from tidegraph.schema.jobs import Job, Work
from tidegraph.store.database import Connection
from tidegraph.store.documents.document_rows import DocumentHeader, DocumentRow, PassageRow
from tidegraph.store.documents.drafts import LOADED_FILES

_COPIES = -1
_PASSAGE = ", ".join(PassageRow._fields)


class Place(NamedTuple):
    """What a document can be named by."""

    document_id: UUID
    key: str
    source: str
    accession: str | None
    in_build: bool


class Draft(NamedTuple):
    """A draft without its text."""

    item: int
    header: DocumentHeader
    fingerprint: str
    stated: dict[str, Any] | None
    labels: dict[str, Any]
    passages: list[PassageRow]


async def begin(conn: Connection, job: Job, files: Work) -> None:
    """Take the turn at a run's labels, and drop the copies that an earlier attempt made. Call it in a transaction."""
    await conn.execute(
        """INSERT INTO work_items AS old (work_id, index, job_id, collection, item) VALUES ($1, $2, $3, $4, '')
           ON CONFLICT (work_id, index) DO UPDATE SET item = old.item""",
        *(files.id, _COPIES, job.id, job.collection),
    )
    for table in ("document_drafts", "passage_drafts"):
        await conn.execute(f"DELETE FROM {table} WHERE work_id = $1 AND index = $2", files.id, _COPIES)


async def places(conn: Connection, collection: str, files: Work, removing: Sequence[UUID]) -> list[Place]:
    """Return the documents that there will be after the build."""
    rows = await conn.fetch(
        f"""
        SELECT document_id, key, source, accession, true FROM document_drafts WHERE work_id = $1
        UNION ALL SELECT document_id, key, source, accession, false FROM documents
        WHERE collection = $2 AND document_id <> ALL($3::uuid[]) AND source NOT IN ({LOADED_FILES})
        """,
        *(files.id, collection, removing),
    )
    return [Place(*row) for row in rows]


async def copy(conn: Connection, collection: str, files: Work, documents: Sequence[UUID]) -> None:
    for source, target, columns in (
        ("documents", "document_drafts", ", ".join(DocumentRow.stored_columns())),
        ("filing_chunks", "passage_drafts", _PASSAGE),
    ):
        await conn.execute(
            f"""INSERT INTO {target} (work_id, index, collection, {columns})
                SELECT $1, $2, collection, {columns} FROM {source} WHERE collection = $3 AND document_id = ANY($4)""",
            *(files.id, _COPIES, collection, documents),
        )


async def labels(
    conn: Connection, files: Work, named: Sequence[UUID]
) -> list[tuple[int, UUID, dict[str, Any], dict[str, Any]]]:
    """Return the drafts that are `named` or have labels: each one's item, id, own labels and published labels."""
    rows = await conn.fetch(
        """
        SELECT * FROM (
            SELECT index, document_id, labels, coalesce((
                SELECT labels FROM documents WHERE (collection, document_id) = (d.collection, d.document_id)
            ), '{}') AS published FROM document_drafts d WHERE work_id = $1
        ) drafts WHERE labels <> published OR document_id IN (SELECT unnest($2::uuid[])) ORDER BY 1, 2
        """,
        *(files.id, named),
    )
    return [tuple(row) for row in rows]


async def take(conn: Connection, files: Work, which: Sequence[tuple[int, UUID]]) -> list[Draft]:
    """Return these drafts, and delete their passages until `put_back`."""
    wanted = "work_id = $1 AND (index, document_id) IN (SELECT * FROM unnest($2::int[], $3::uuid[]))"
    arguments = files.id, [item for item, _ in which], [document for _, document in which]
    passages = defaultdict(list)
    for item, *row in await conn.fetch(
        f"DELETE FROM passage_drafts WHERE {wanted} RETURNING index, {_PASSAGE}", *arguments
    ):
        passage = PassageRow(*row)
        passages[item, passage.document_id].append(passage)
    header = ", ".join(DocumentHeader.columns())
    rows = await conn.fetch(
        f"SELECT index, fingerprint, stated, labels, {header} FROM document_drafts WHERE {wanted}", *arguments
    )
    return [
        Draft(
            item,
            DocumentHeader(*row),
            fingerprint,
            stated,
            own,
            sorted(passages[item, row[0]], key=lambda p: p.position),
        )
        for item, fingerprint, stated, own, *row in rows
    ]


async def put_back(conn: Connection, collection: str, files: Work, drafts: Sequence[Draft]) -> None:
    columns = [*DocumentHeader.columns(), "fingerprint", "stated", "labels"]
    values = ", ".join(f"${n}" for n in range(3, len(columns) + 3))
    await conn.executemany(
        f"UPDATE document_drafts SET ({', '.join(columns)}) = ({values}) "
        "WHERE work_id = $1 AND index = $2 AND document_id = $3",
        [(files.id, it.item, *it.header.values(), it.fingerprint, it.stated, it.labels) for it in drafts],
    )
    await conn.copy_records_to_table(
        "passage_drafts",
        columns=["work_id", "index", "collection", *PassageRow._fields],
        records=((files.id, it.item, collection, *row) for it in drafts for row in it.passages),
    )
