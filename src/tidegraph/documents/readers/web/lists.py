"""The numbers and bullets that a browser puts before the items of lists."""

from collections.abc import Mapping
from dataclasses import dataclass

from tidegraph.documents.readers.flow.counting import numeral, whole_number
from tidegraph.documents.readers.flow.nodes import Paragraph
from tidegraph.documents.readers.web.styles import Style

_LISTS = ("ol", "ul", "menu")
_STYLES = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerAlpha"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperAlpha"),
    **{"i": "lowerRoman", "lower-roman": "lowerRoman", "I": "upperRoman", "upper-roman": "upperRoman"},
    **{"1": "decimal", "decimal": "decimal", "decimal-leading-zero": "decimalZero", "none": "none"},
    **dict.fromkeys(("disc", "circle", "square"), "bullet"),
}


@dataclass
class _Item:
    style: str
    value: int | None
    paragraph: Paragraph | None = None


@dataclass
class _List:
    style: str
    first: int | None
    step: int
    items: list[_Item]


class ListItems:
    """Items are numbered when their list ends, since a reversed one counts down from its length."""

    def __init__(self) -> None:
        self._lists: list[_List] = []
        self._waiting: list[_Item] = []

    def start(self, tag: str, attributes: Mapping[str, str], style: Style) -> None:
        if tag not in _LISTS and (tag != "li" or not self._lists):
            return
        names = (*style.get("list-style-type", "").split(), attributes.get("type", ""))
        stated = next((_STYLES[name] for name in names if name in _STYLES), None)
        if tag == "li":
            value = whole_number(attributes["value"], 1) if "value" in attributes else None
            self._waiting.append(_Item(stated or self._lists[-1].style, value))
            self._lists[-1].items.append(self._waiting[-1])
        else:
            first = whole_number(attributes["start"], 1) if "start" in attributes else None
            step = -1 if "reversed" in attributes else 1
            self._lists.append(_List(stated or ("decimal" if tag == "ol" else "bullet"), first, step, []))

    def claim(self, paragraph: Paragraph) -> None:
        """Give an item's marker to its first paragraph."""
        for item in self._waiting:
            item.paragraph = paragraph
        if self._waiting and paragraph.kind == "paragraph":
            paragraph.kind, paragraph.level = "item", len(self._lists)
        self._waiting.clear()

    def end(self, tag: str) -> None:
        if tag == "li" and self._waiting:
            self._waiting.pop()
        elif tag in _LISTS and self._lists:
            ended = self._lists.pop()
            number = ended.first if ended.first is not None else len(ended.items) if ended.step < 0 else 1
            for item in ended.items:
                number = number if item.value is None else item.value
                if item.paragraph and item.style != "none":
                    marker = "•" if item.style == "bullet" else f"{numeral(number, item.style)}."
                    item.paragraph.marker = f"{marker} {item.paragraph.marker}".strip()
                number += ended.step
