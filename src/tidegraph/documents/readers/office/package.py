"""An Office file's parts, read within limits. Tags and attributes lose their namespaces, so Strict files read alike."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from lxml import etree

from tidegraph.files.markup import Element
from tidegraph.schema.errors import Unreadable

# A part is parsed whole, at some 300 bytes of memory for each element. One that is read again counts again.
MAX_XML_BYTES, MAX_ELEMENTS = 128 * 2**20, 3_000_000
_DAMAGE = (BadZipFile, ZlibError, EOFError, OSError, RuntimeError, ValueError, etree.XMLSyntaxError)


class Relation(NamedTuple):
    kind: str
    part: str


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {member.filename.lower(): member for member in archive.infolist()}
        self._left, self._elements = MAX_XML_BYTES, 0

    def part(self, name: str | None) -> Element:
        """Return a part's root, or an empty element if there is no such part."""
        if not name or (member := self._members.get(name.lower())) is None:
            return etree.Element("absent")
        self._left -= member.file_size
        if self._left < 0:
            raise Unreadable(f"its text unpacks to more than {MAX_XML_BYTES >> 20} MiB: split it")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
        with self._archive.open(member) as file:
            data = file.read(member.file_size + 1)
        self._elements += data.count(b"<") - data.count(b"</")
        if self._elements > MAX_ELEMENTS:
            raise Unreadable(f"its text is in more than {MAX_ELEMENTS:,} XML elements: split it")
        root = etree.fromstring(data, parser)
        if root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
            raise Unreadable("it may declare XML entities, which are never expanded; save it again from Office")
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            for key, value in element.items():
                if key[0] == "{":
                    # A slide has both an `id` and an `r:id`.
                    space, _, local = str(key).rpartition("}")
                    del element.attrib[key]
                    element.set(f"r-{local}" if space.endswith("relationships") else local, value)
        # A text box or a formula is stored twice, the second time for older programs.
        etree.strip_elements(root, "Fallback")
        return root

    def required(self, name: str | None) -> Element:
        if (root := self.part(name)).tag == "absent":
            raise ValueError(f"it lacks its part {name or 'that it lists'}")
        return root

    def relations(self, name: str) -> dict[str, Relation]:
        """Return the parts that one refers to, by id."""
        folder, base = posixpath.split(name)
        return {
            one.get("Id", ""): Relation(
                one.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(one.get("Target", "")))).lstrip("/"),
            )
            for one in self.part(posixpath.join(folder, "_rels", f"{base}.rels"))
            if one.get("TargetMode") != "External"
        }

    def main(self, usual: str) -> str:
        return next(iter(parts_of(self.relations(""), "officeDocument")), usual)

    def title(self) -> str:
        title = (self.part("docProps/core.xml").findtext("title") or "").strip()
        return "" if title in ("PowerPoint Presentation", "Word Document") else title


def parts_of(relations: dict[str, Relation], *kinds: str) -> list[str]:
    return [relation.part for relation in relations.values() if relation.kind in kinds]


def value_of(element: Element | None, path: str, attribute: str = "val") -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute)


def is_on(element: Element | None) -> bool:
    """A property that is there is on, unless it says otherwise."""
    return element is not None and element.get("val") not in ("0", "false", "off")


def is_set(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true", "on")


@contextmanager
def opened(path: Path, what: str) -> Iterator[Package]:
    try:
        with ZipFile(path) as archive:
            yield Package(archive)
    except _DAMAGE as error:
        raise Unreadable(f"it is a damaged {what}: {error}") from error
