"""Read one file into documents, and cut them into passages."""

import re
from collections.abc import Iterable
from pathlib import Path

from tidegraph.documents.chunking import cut_passages
from tidegraph.documents.content import Document, storable
from tidegraph.documents.drafts import FileRows
from tidegraph.documents.identity.label_tables import read_label_table
from tidegraph.documents.paging import PAGED_FORMATS, paged_documents
from tidegraph.documents.readers.edgar import read_page, read_schedule, read_submission
from tidegraph.documents.readers.formats import sniff_text
from tidegraph.documents.readers.mail import is_mail, read_mail
from tidegraph.documents.readers.plain import read_plain
from tidegraph.documents.readers.records import (
    Record,
    json_records,
    read_record,
    spared_by,
    stated_dates,
    table_records,
    unwrapped_json,
)
from tidegraph.documents.readers.slides import read_slides
from tidegraph.documents.readers.spreadsheet import read_spreadsheet
from tidegraph.documents.readers.word import read_word
from tidegraph.files.decoding import HEAD_BYTES, decode
from tidegraph.files.limits import MAX_PARSED_BYTES
from tidegraph.schema.build import Rejected
from tidegraph.schema.errors import Unreadable
from tidegraph.wording import listed

# A document's text is one value in Postgres, which takes 1 GB.
MAX_CHARACTERS = 100_000_000
# A path is a key, and an entry of a Postgres index takes 2,704 bytes.
_LONGEST_PATH_BYTES = 2000
_PERIODIC_REPORT = re.compile(r"SECURITIES AND EXCHANGE COMMISSION.{0,200}?FORM\s+(?:10-[KQ]|8-K)", re.I | re.DOTALL)


def read_documents(
    collection: str,
    name: str,
    path: Path,
    form: str,
    chunk_tokens: int,
    date_order: str | None = None,
    pages: Path | None = None,
) -> FileRows:
    """Raises Unreadable if the file as a whole is. A bad record is listed in the draft, and the others load.

    `pages` holds what `read_batch` gave of a PDF or an image, one a line.
    """
    refuse_file(name, path)
    draft = FileRows(collection, name)
    if form == "labels":
        draft.labels, draft.rejected, unread = read_label_table(name, path, date_order)
        if unread:
            draft.warn("columns_unread", f"no label is called {listed(unread, 10)}, so that was passed over.")
        return draft
    for document in _documents(draft, path, form, date_order, pages):
        text = document.content.text
        if not text.strip():
            named = listed(document.content.left_out, 10) if document.content.left_out else ""
            raise Unreadable(f"it holds no text but what is left out: {named}" if named else "it holds no text")
        _refuse_length(text)
        if left_out := document.content.left_out:
            draft.warn("left_out", f"left out {listed(left_out, 10)}.")
        draft.add(document, cut_passages(document.content, chunk_tokens))
        if not draft.documents[-1].issuer and _PERIODIC_REPORT.search(text[:2000]):
            draft.warn("issuer_unknown", "this filing's cover names no issuer. Give it its company as a label.")
    return draft


def refuse_file(name: str, path: Path) -> None:
    if path.stat().st_size > MAX_PARSED_BYTES:
        raise Unreadable(f"it is larger than {MAX_PARSED_BYTES >> 20} MB: split it")
    if len(name.encode()) > _LONGEST_PATH_BYTES:
        raise Unreadable(f"its path is longer than {_LONGEST_PATH_BYTES:,} bytes")


def _documents(
    draft: FileRows, path: Path, form: str, date_order: str | None, pages: Path | None
) -> Iterable[Document]:
    if form in PAGED_FORMATS:
        return paged_documents(draft, path, form, pages)
    if form == "docx":
        return [read_word(path)]
    if form == "pptx":
        return [read_slides(path)]
    if form == "spreadsheet":
        return [read_spreadsheet(path)]
    if form == "table":
        return _records(draft, table_records(path), date_order)
    text = storable(decode(path.read_bytes()))
    if is_mail(text[:HEAD_BYTES]):
        # Bytes, since each part names its own encoding. A byte-order mark means that an editor saved it again.
        data = path.read_bytes()
        document, attached = read_mail(data if data[:2].isascii() and data[1] else text.encode())
        if attached:
            draft.warn("attachments_unread", f"its attachments were not read: {listed(attached, 5)}.")
        return [document]
    match sniff_text(text[:HEAD_BYTES], draft.source):
        case "json":
            return _records(draft, json_records(text), date_order)
        case "html":
            return [read_page(text, draft.source)]
        case "edgar":
            return [read_submission(text, draft.source)]
        case "schedule":
            return [read_schedule(text, draft.source)]
    if records := unwrapped_json(text):
        return _records(draft, json_records(records), date_order)
    _refuse_length(text)
    return [read_plain(text)]


def _refuse_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"it holds a document of more than {MAX_CHARACTERS:,} characters: split it")


def _records(draft: FileRows, records: Iterable[Record], date_order: str | None) -> Iterable[Document]:
    records = list(records)
    dates = stated_dates(records, date_order)
    if unread := sorted(repr(text[:40]) for text, day in dates.items() if not day):
        message = (
            f"records dated {listed(unread, 5)} were loaded with no date. Write YYYY-MM-DD, or give the date order."
        )
        draft.warn("date_unread", message)
    documents: dict[str, Document] = {}
    failed = []
    for place, record in records:
        try:
            document = read_record(record, draft.source, dates)
            if documents.setdefault(document.key, document).content != document.content:
                raise Unreadable(f"an earlier record has the same id, {document.key!r}")
        except Unreadable as error:
            draft.rejected.append(Rejected(source=f"{draft.source}, {place}", reason=str(error)))
            failed.append(record)
    draft.spared = spared_by(failed)
    if not documents:
        raise Unreadable("none of its records has a `text`")
    return documents.values()
