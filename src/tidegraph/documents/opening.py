"""A document with its original file, and the place in it of a passage that an answer cites."""

from pathlib import PureWindowsPath
from uuid import UUID

from pydantic import Field

from tidegraph.documents.browsing import ListedDocument, one_document
from tidegraph.documents.paging import PAGED_FORMATS
from tidegraph.ids import as_uuid
from tidegraph.ids import node_id as id_of
from tidegraph.schema.common import Frozen, Input
from tidegraph.schema.errors import NotFound
from tidegraph.store.database import Database
from tidegraph.store.documents import catalog, originals

_SUFFIXES = {"pdf": ".pdf", "docx": ".docx", "pptx": ".pptx"}
_OTHER_SUFFIXES = {"html": ".html", "spreadsheet": ".xlsx", "table": ".csv", "json": ".json", "image": ".png"}


class KeptFile(Frozen):
    name: str
    size: int
    sha256: str
    has_pictures: bool = Field(description="Its pages can be drawn.")


class OpenedDocument(ListedDocument):
    original: KeptFile | None = Field(description="Null if its file has several documents, or 0.1.0 loaded it.")
    documents_in_file: int


class Cited(Input):
    """A passage as an answer's source gives it."""

    id: str = Field(max_length=200)
    document: str | None = Field(None, max_length=4000, pattern=r"^[^\x00]*$")
    text: str = Field("", pattern=r"^[^\x00]*$")


class Place(Frozen):
    id: UUID
    start: int
    end: int
    page: int | None
    last_page: int | None


class Located(Frozen):
    document: OpenedDocument | None = Field(None, description="Null if it was removed.")
    passage: Place | None = Field(None, description="Null if the document no longer has it.")


async def open_document(db: Database, collection: str, node_id: UUID) -> OpenedDocument:
    document, original = await one_document(db, collection, node_id), None
    if kept := await originals.find(db, collection, node_id):
        name = file_name(document.source, kept.format)
        original = KeptFile(name=name, size=kept.size, sha256=kept.sha256, has_pictures=kept.format in PAGED_FORMATS)
    together = await catalog.count_of_file(db, collection, document.source)
    return OpenedDocument(**dict(document), original=original, documents_in_file=together)


def file_name(source: str, form: str) -> str:
    """Name a file to save. Its ending may be wrong, since a file of any format can take a document's place."""
    path = PureWindowsPath(source)
    suffix = path.suffix.lower()
    if suffix == _SUFFIXES.get(form) or not (form in _SUFFIXES or suffix in _SUFFIXES.values()):
        return path.name
    return path.stem + (_SUFFIXES | _OTHER_SUFFIXES).get(form, ".txt")


async def locate(db: Database, collection: str, cited: Cited) -> Located:
    """Find a passage by its id, or else by its text: correcting a document's company gives its passages new ids."""
    document = id_of(collection, "document", cited.document) if cited.document else None
    by_text = document and await catalog.passage_with_text(db, collection, document, cited.text)
    for passage in filter(None, (as_uuid(cited.id), by_text)):
        if place := await catalog.passage_place(db, collection, passage):
            opened = await open_document(db, collection, place.pop("document_id"))
            return Located(document=opened, passage=Place(id=passage, **place))
    try:
        return Located(document=await open_document(db, collection, document) if document else None)
    except NotFound:
        return Located()
