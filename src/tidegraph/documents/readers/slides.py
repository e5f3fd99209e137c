"""PowerPoint files. A slide is a page and its title a heading, and the speaker's notes follow it."""

from collections.abc import Iterator
from pathlib import Path

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document
from tidegraph.documents.readers.flow.counting import whole_number
from tidegraph.documents.readers.flow.layout import laid_out
from tidegraph.documents.readers.flow.nodes import Node, Paragraph
from tidegraph.documents.readers.flow.writing import write_nodes
from tidegraph.documents.readers.office.drawings import Drawings
from tidegraph.documents.readers.office.package import Package, is_set, opened, parts_of, value_of
from tidegraph.documents.readers.office.reading_order import Box, in_reading_order
from tidegraph.files.markup import Element

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "AlternateContent")
_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "ftr", "hdr", "dt")


def read_slides(path: Path) -> Document:
    with opened(path, "PowerPoint file") as package:
        main, writer = package.main("ppt/presentation.xml"), ContentWriter()
        root, relations = package.required(main), package.relations(main)
        size = Box(0, 0, *(whole_number(value_of(root, "sldSz", side), 10**10) for side in ("cx", "cy")))
        patterns: dict[str, list[Element]] = {}
        for number, listed in enumerate(root.iterfind("sldIdLst/sldId"), 1):
            writer.turn_to(number)
            relation = relations.get(listed.get("r-id", ""))
            slide = _Slide(package, relation.part if relation else "", patterns, writer)
            write_nodes(laid_out(slide.nodes(number, size)), writer)
        content = writer.content()
        opening = content.blocks[0].title if content.blocks and content.pages[0].page == 1 else ""
        return Document(content, title=package.title() or opening)


class _Slide:
    def __init__(self, package: Package, name: str, patterns: dict[str, list[Element]], writer: ContentWriter) -> None:
        """`patterns` keeps each layout with its master, from which a placeholder takes its place and bullets."""
        self._package, self._writer = package, writer
        self._root, self._relations = package.required(name), package.relations(name)
        self._drawings = Drawings(package, self._relations, writer)
        layout = next(iter(parts_of(self._relations, "slideLayout")), "")
        if layout and layout not in patterns:
            masters = parts_of(package.relations(layout), "slideMaster")[:1]
            for master in (master for master in masters if master not in patterns):
                patterns[master] = [package.part(master)]
            patterns[layout] = [package.part(layout), *(patterns[master][0] for master in masters)]
            shapes = (shape for pattern in patterns[layout] for shape in pattern.iter("sp"))
            if any(_placeholder(shape) is None and shape.findtext(".//t") for shape in shapes):
                writer.leave_out("text that a layout puts on its slides")
        self._patterns = patterns.get(layout, [])

    def nodes(self, number: int, size: Box) -> Iterator[Node]:
        if self._root.get("show") in ("0", "false"):
            self._writer.leave_out(f"hidden slide {number}")
            return
        nodes = [node for tree in self._root.iterfind("cSld/spTree") for node in self._group(tree, size)]
        titles = [node for node in nodes if isinstance(node, Paragraph) and node.kind == "heading"]
        # Without a heading of its own it would be taken for a part of the slide before.
        yield from titles or ([Paragraph(f"Slide {number}", "heading", 1)] if nodes and number > 1 else [])
        yield from (node for node in nodes if not (isinstance(node, Paragraph) and node.kind == "heading"))
        for part in parts_of(self._relations, "notesSlide"):
            shapes = [one for one in self._package.part(part).iter("sp") if _kind(one) in ("body", "")]
            if said := [one.shown for shape in shapes for one in self._drawings.text(shape.find("txBody"))]:
                yield Paragraph("Speaker's notes: " + "\n".join(said), "note")
        if parts_of(self._relations, "comments"):
            self._writer.leave_out("comments")

    def _group(self, group: Element, slide: Box | None) -> Iterator[Node]:
        """The shapes of a group have places of its own, so only those of the slide can be off the slide."""
        placed = []
        for shape in group.iterchildren(*_SHAPES):
            box = self._box(shape)
            if is_set(shape.find("*/cNvPr"), "hidden"):
                self._writer.leave_out("hidden text")
            elif slide and box and not slide.touches(box):
                self._writer.leave_out("what lies beside a slide")
            elif nodes := list(self._shape(shape)):
                placed.append((box or Box(0, 0, 0, 0), nodes))
        return (node for nodes in in_reading_order(placed) for node in nodes)

    def _shape(self, shape: Element) -> Iterator[Node]:
        if shape.tag == "pic":
            self._writer.leave_out("pictures")
        elif shape.tag == "graphicFrame":
            yield from (node for data in shape.iterfind("graphic/graphicData") for node in self._drawings.graphic(data))
        elif shape.tag != "sp":
            for group in [shape] if shape.tag == "grpSp" else shape.findall("Choice")[:1]:
                yield from self._group(group, None)
        elif paragraphs := self._drawings.text(shape.find("txBody"), self._list_styles(shape)):
            if _kind(shape) in _FURNITURE:
                self._writer.leave_out("slide numbers or footers")
            elif _kind(shape) in _TITLES:
                yield Paragraph(" ".join(one.text for one in paragraphs), "heading", 1)
            else:
                yield from paragraphs

    def _models(self, shape: Element) -> Iterator[Element]:
        """Yield the layout's placeholder of the same number, and the master's of the same kind."""
        if (own := _placeholder(shape)) is None:
            return
        kind = {"ctrTitle": "title", "subTitle": "body", "obj": "body"}.get(_kind(shape), _kind(shape))
        for pattern in self._patterns:
            for model in pattern.iter("sp"):
                if (other := _placeholder(model)) is not None and (
                    _kind(model) == kind if pattern.tag == "sldMaster" else other.get("idx", "0") == own.get("idx", "0")
                ):
                    yield model
                    break

    def _list_styles(self, shape: Element) -> list[Element]:
        styles = [style for model in self._models(shape) for style in model.iterfind("txBody/lstStyle")]
        is_body = _kind(shape) in ("body", "obj")
        return styles + [style for one in self._patterns for style in one.iterfind("txStyles/bodyStyle") if is_body]

    def _box(self, shape: Element) -> Box | None:
        for source in (shape, *self._models(shape)):
            for frame in (*source.iterfind("xfrm"), *source.iterfind("*/xfrm")):
                left, top = (whole_number(value_of(frame, "off", axis)) for axis in "xy")
                width, height = (whole_number(value_of(frame, "ext", side)) for side in ("cx", "cy"))
                return Box(left, top, left + width, top + height)
        return None


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/nvPr/ph")


def _kind(shape: Element) -> str:
    placeholder = _placeholder(shape)
    return "" if placeholder is None else placeholder.get("type", "obj")
