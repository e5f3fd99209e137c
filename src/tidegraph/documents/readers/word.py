"""Word documents: paragraphs, tables and notes in reading order, with tracked changes accepted."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from lxml import etree

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document, one_line
from tidegraph.files.limits import MAX_PARSED_BYTES
from tidegraph.schema.errors import Unreadable

_SPACING = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"word/footnotes.xml": "Footnotes", "word/endnotes.xml": "Endnotes"}


def read_word(path: Path) -> Document:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist() if ".xml" in member.filename) > MAX_PARSED_BYTES:
                raise Unreadable(f"its text unpacks to more than {MAX_PARSED_BYTES >> 20} MB")
            return _read(archive)
    except (BadZipFile, ZlibError, EOFError, OSError, RuntimeError, ValueError, etree.XMLSyntaxError) as error:
        raise Unreadable(f"it is a damaged Word document: {error}") from error


def _read(archive: ZipFile) -> Document:
    # Style ids are translated, and their names are not.
    heading_styles = {
        _attribute(style, "styleId")
        for style in _part(archive, "word/styles.xml").iterfind("{*}style")
        if _attribute(style.find("{*}name"), "val").lower().startswith(("heading", "title"))
    }
    writer = ContentWriter()
    _write(_part(archive, "word/document.xml"), heading_styles, writer)
    for name, title in _NOTES.items():
        if _text(notes := _part(archive, name)).strip():
            writer.heading(title)
            _write(notes, set(), writer)
    return Document(writer.content(), title=_part(archive, "docProps/core.xml").findtext("{*}title") or "")


def _part(archive: ZipFile, name: str) -> etree._Element:
    if name not in archive.namelist():
        return etree.Element("absent")
    root = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))
    # A text box is stored twice, and moved text at both its places.
    etree.strip_elements(root, "{*}Fallback", "{*}moveFrom", "{*}tabs")
    return root


def _write(parent: etree._Element, heading_styles: set[str], writer: ContentWriter) -> None:
    for element in parent.iterchildren("{*}*"):
        match etree.QName(element).localname:
            case "p" if _attribute(element.find("{*}pPr/{*}pStyle"), "val") in heading_styles:
                writer.heading(_text(element))
            case "p":
                writer.paragraph(_text(element))
            case "tbl":
                rows = (row.iterfind("{*}tc") for row in element.iterfind("{*}tr"))
                writer.paragraph("\n".join(" | ".join(one_line(_text(cell)) for cell in row) for row in rows))
            case _:
                _write(element, heading_styles, writer)


def _text(element: etree._Element) -> str:
    pieces = []
    for part in element.iter("{*}*"):
        name = etree.QName(part).localname
        pieces.append(part.text or "" if name == "t" else "\n" if name == "p" else _SPACING.get(name, ""))
    return "".join(pieces)


def _attribute(element: etree._Element | None, name: str) -> str:
    return "" if element is None else element.get(f"{{{etree.QName(element).namespace}}}{name}", "")
