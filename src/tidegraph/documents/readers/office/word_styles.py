"""What a Word paragraph or run takes from its styles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tidegraph.documents.readers.flow.counting import whole_number
from tidegraph.documents.readers.flow.runs import Position
from tidegraph.documents.readers.office.package import is_on, is_set, value_of
from tidegraph.files.markup import Element

POSITIONS: dict[str | None, Position] = {"superscript": "raised", "subscript": "lowered"}
# Half-points. Text that is moved this far is off its line.
_OFF_THE_LINE = 4
_LONGEST_CHAIN, _BODY_TEXT = 20, 9


class RunLook(NamedTuple):
    unread: str
    bold: bool
    position: Position
    font: str


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId"): style for style in root.iterfind("style")}
        usual = (key for key, one in self._styles.items() if one.get("type") == "paragraph" and is_set(one, "default"))
        self._usual = next(usual, None)
        self._inherited: dict[str | None, dict[str, Element]] = {}

    def of_paragraph(self, paragraph: Element) -> str | None:
        return value_of(paragraph, "pPr/pStyle") or self._usual

    def chain(self, style_id: str | None) -> Iterator[Element]:
        """Yield a style and those it is based on."""
        for _ in range(_LONGEST_CHAIN):
            if style_id is None or (style := self._styles.get(style_id)) is None:
                return
            yield style
            style_id = value_of(style, "basedOn")

    def stated(self, paragraph: Element, path: str) -> str | None:
        sources = (paragraph, *self.chain(self.of_paragraph(paragraph)))
        return next((value for source in sources if (value := value_of(source, f"pPr/{path}")) is not None), None)

    def heading_level(self, paragraph: Element) -> int:
        # Style ids are translated, and their names are not.
        own = next(self.chain(self.of_paragraph(paragraph)), None)
        if named := re.match(r"heading ?(\d)?|title", (value_of(own, "name") or "").lower()):
            return int(named[1] or 1) or 1
        outline = whole_number(self.stated(paragraph, "outlineLvl"), _BODY_TEXT)
        return outline + 1 if 0 <= outline < _BODY_TEXT else 0

    def look(self, properties: Element | None, paragraph_style: str | None) -> RunLook:
        found = self._run_properties(paragraph_style) | self._run_properties(value_of(properties, "rStyle"))
        found |= {one.tag: one for one in (() if properties is None else properties)}
        struck = is_on(found.get("strike")) or is_on(found.get("dstrike"))
        lift = whole_number(value_of(found.get("position"), "."))
        moved: Position = "normal" if abs(lift) < _OFF_THE_LINE else "raised" if lift > 0 else "lowered"
        return RunLook(
            "hidden text" if is_on(found.get("vanish")) else "struck text" if struck else "",
            is_on(found.get("b")),
            POSITIONS.get(value_of(found.get("vertAlign"), "."), moved),
            value_of(found.get("rFonts"), ".", "ascii") or "",
        )

    def _run_properties(self, style_id: str | None) -> dict[str, Element]:
        if style_id not in self._inherited:
            styles = reversed(list(self.chain(style_id)))
            self._inherited[style_id] = {one.tag: one for style in styles for one in style.iterfind("rPr/*")}
        return self._inherited[style_id]
