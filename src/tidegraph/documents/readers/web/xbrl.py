"""The facts that a filing tags in inline XBRL, gathered as its page is parsed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from tidegraph.documents.blocks.marks import anchor
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Content, Fact, one_line
from tidegraph.documents.readers.flow.counting import whole_number
from tidegraph.text.number_words import spelled_number

_FACTS = ("nonfraction", "nonnumeric")
_CONTEXT_FIELDS = ("startdate", "enddate", "instant", "explicitmember", "typedmember", "measure")
# Characters. A longer text is a whole note or policy, which the document's text has already.
_LONGEST_TEXT = 500
# Facts nest a few deep, and no scale is past trillions.
_DEEPEST, _LARGEST_SCALE = 20, 30


@dataclass
class _Context:
    start: date | None = None
    end: date | None = None
    dimensions: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class _Element:
    tag: str
    attributes: Mapping[str, str]
    page: int
    text: str = ""


class TaggedFacts:
    """One serves all the pages of a submission. Each has its own contexts and units."""

    def __init__(self) -> None:
        self._page = 0
        self._facts: list[_Element] = []
        self._open: list[_Element] = []
        self._unplaced: dict[int, int] = {}
        self._excluded = 0
        self._contexts: dict[tuple[int, str], _Context] = {}
        self._units: dict[tuple[int, str], str] = {}
        self._context, self._unit = _Context(), (0, "")

    def next_page(self) -> None:
        self._page += 1

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "context":
            self._context = self._contexts[self._page, attributes.get("id", "")] = _Context()
        elif name == "unit":
            self._unit = self._page, attributes.get("id", "")
            self._units[self._unit] = ""
        elif name == "unitdenominator":
            self._units[self._unit] = self._units.get(self._unit, "") + "/"
        elif name == "exclude":
            self._excluded += 1
        elif name in _FACTS or name in _CONTEXT_FIELDS:
            self._open.append(_Element(name, dict(attributes), self._page))
            if name in _FACTS and "textblock" not in attributes.get("name", "").lower():
                self._unplaced[len(self._open)] = len(self._facts)
                self._facts.append(self._open[-1])

    def data(self, text: str) -> None:
        for element in () if self._excluded else self._open[-_DEEPEST:]:
            if len(element.text) <= _LONGEST_TEXT:
                element.text = re.sub(r"\s+", " ", element.text + text)

    def anchors(self) -> str:
        """Return the marks of the facts that begin with the text that is shown next."""
        marks = "".join(map(anchor, self._unplaced.values())) if self._unplaced else ""
        self._unplaced.clear()
        return marks

    def end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        if name == "exclude":
            self._excluded -= 1
        if not self._open or self._open[-1].tag != name:
            return
        self._unplaced.pop(len(self._open), None)
        element = self._open.pop()
        text = one_line(element.text)
        if name == "startdate":
            self._context.start = _day(text)
        elif name in ("enddate", "instant"):
            self._context.end = _day(text)
        elif name.endswith("member"):
            self._context.dimensions.append((element.attributes.get("dimension", ""), text))
        elif name == "measure":
            unit = self._units.get(self._unit, "")
            self._units[self._unit] = unit + ("*" if unit[-1:] not in ("", "/") else "") + text.rpartition(":")[2]

    def cover(self) -> dict[str, str]:
        """Return what the `dei:` facts say. Where several companies file together, the first is the parent."""
        found: dict[str, str] = {}
        for fact in sorted(self._facts, key=lambda fact: bool(self._context_of(fact).dimensions)):
            if (name := fact.attributes.get("name", "")).startswith("dei:"):
                found.setdefault(name.removeprefix("dei:"), one_line(fact.text))
        return found

    def facts(self, writer: ContentWriter) -> tuple[Content, list[Fact]]:
        """Finish the document, and return it with its facts."""
        values = dict(self._values(writer))
        content = writer.content()
        starts = [start.offset for start in content.pages]
        found = []
        for number, value in values.items():
            element, offset = self._facts[number], writer.anchors.get(number)
            given, context = element.attributes, self._context_of(element)
            decimals = given.get("decimals", "")
            fact = Fact(
                concept=one_line(given["name"])[:_LONGEST_TEXT],
                value=value,
                text=one_line(element.text),
                unit=self._units.get((element.page, given.get("unitref", ""))),
                scale=whole_number(given.get("scale")),
                decimals=int(decimals) if re.fullmatch(r"-?[0-9]{1,2}", decimals) else None,
                period_start=context.start,
                period_end=context.end,
                dimensions=tuple(sorted(context.dimensions)),
                page=content.pages[bisect_right(starts, offset) - 1].page if starts and offset is not None else None,
                offset=offset,
            )
            found.append(fact)
        return content, found

    def _context_of(self, fact: _Element) -> _Context:
        return self._contexts.get((fact.page, fact.attributes.get("contextref", ""))) or _Context()

    def _values(self, writer: ContentWriter) -> Iterator[tuple[int, Decimal | None]]:
        for number, fact in enumerate(self._facts):
            given = fact.attributes
            if not given.get("name") or len(fact.text) > _LONGEST_TEXT:
                continue
            if fact.tag == "nonnumeric":
                if "continuedat" not in given:
                    yield number, None
            elif given.get("xsi:nil") in ("true", "1"):
                yield number, None
            elif (value := _value(one_line(fact.text), given)) is not None and self._context_of(fact).end:
                yield number, value
            else:
                writer.leave_out("the tag of a figure whose value or period can't be read")


def _value(text: str, given: Mapping[str, str]) -> Decimal | None:
    """Read a number by its stated format. One of an unknown format is not guessed at."""
    match given.get("format", "").rpartition(":")[2].replace("-", "").removesuffix("apos"):
        case "fixedzero" | "zerodash" | "numdash":
            digits = "0"
        case "numdotdecimal" | "numcommadot" | "numspacedot":
            digits = re.sub(r"[, '’]", "", text)
        case "numcommadecimal" | "numdotcomma" | "numspacecomma" | "numcomma":
            digits = re.sub(r"[. '’]", "", text).replace(",", ".")
        case "numwordsen":
            digits = "0" if text.lower() in ("no", "none", "nil") else str(spelled_number(text))
        case "":
            digits = text
        case _:
            return None
    scale = whole_number(given.get("scale", "0"), _LARGEST_SCALE + 1)
    if not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", digits) or abs(scale) > _LARGEST_SCALE:
        return None
    value = Decimal(f"{Decimal(f'{digits}E{scale}'):f}")
    return value.copy_negate() if given.get("sign") == "-" and value else value


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text[:10])
    return None
