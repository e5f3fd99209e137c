"""The numbers that Word puts before paragraphs. A file stores only the rules by which it counts."""

import re
from collections import defaultdict

from tidegraph.documents.readers.flow.counting import numeral, whole_number
from tidegraph.documents.readers.office.package import is_on, value_of
from tidegraph.documents.readers.office.word_styles import Styles
from tidegraph.files.markup import Element

_LEVELS, _LONGEST_PATTERN = 9, 100


class _List:
    """One `num`: the levels of its definition, with its own overrides."""

    def __init__(self, num: Element, definition: Element) -> None:
        self.definition = definition.get("abstractNumId")
        self.levels = {whole_number(level.get("ilvl")): level for level in definition.iterfind("lvl")}
        self.starts: dict[int, int] = {}
        for override in num.iterfind("lvlOverride"):
            depth = whole_number(override.get("ilvl"))
            if (level := override.find("lvl")) is not None:
                self.levels[depth] = level
            if (start := value_of(override, "startOverride")) is not None:
                self.starts[depth] = whole_number(start)
        self.restarts = set(self.starts)

    def start(self, depth: int) -> int:
        return self.starts.get(depth, whole_number(value_of(self.levels.get(depth), "start")))

    def restarts_after(self, depth: int, above: int) -> bool:
        return above < whole_number(value_of(self.levels.get(depth), "lvlRestart"), depth)


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        definitions = {one.get("abstractNumId"): one for one in root.iterfind("abstractNum")}
        by_style = {value_of(one, "styleLink"): one for one in definitions.values()}
        self._lists: dict[str | None, _List] = {}
        for num in root.iterfind("num"):
            if (definition := definitions.get(value_of(num, "abstractNumId"))) is not None:
                linked = by_style.get(value_of(definition, "numStyleLink") or "", definition)
                self._lists[num.get("numId", "")] = _List(num, linked)
        # Lists of one definition count on from each other, unless one says where it starts.
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """Count a paragraph, and return its number and level. Both are empty if it is in no list."""
        if (own := self._lists.get(self._styles.stated(paragraph, "numPr/numId"))) is None:
            return "", 0
        depth = self._depth(paragraph, own)
        if not 0 <= depth < _LEVELS or (level := own.levels.get(depth)) is None:
            return "", 0
        counts = self._counts[own.definition]
        for above in range(depth):
            counts.setdefault(above, own.start(above))
        counts[depth] = counts[depth] + 1 if depth in counts and depth not in own.restarts else own.start(depth)
        own.restarts.discard(depth)
        for below in [below for below in counts if below > depth and own.restarts_after(below, depth)]:
            del counts[below]
        if value_of(level, "numFmt") == "bullet":
            return "•", depth + 1

        def shown(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            style = value_of(own.levels.get(at), ".//numFmt") or "decimal"
            if style == "custom" and (value_of(own.levels.get(at), ".//numFmt", "format") or "").startswith("0"):
                width = (value_of(own.levels.get(at), ".//numFmt", "format") or "").find(",")
                return str(counts.get(at, own.start(at))).zfill(min(width, _LEVELS))
            if is_on(level.find("isLgl")) and style != "decimalZero":
                style = "decimal"
            return "" if style in ("none", "bullet") else numeral(counts.get(at, own.start(at)), style)

        return re.sub(r"%([1-9])", shown, (value_of(level, "lvlText") or "")[:_LONGEST_PATTERN]).strip(), depth + 1

    def _depth(self, paragraph: Element, own: _List) -> int:
        if (stated := value_of(paragraph, "pPr/numPr/ilvl")) is not None:
            return whole_number(stated)
        for style in self._styles.chain(self._styles.of_paragraph(paragraph)):
            for depth in range(_LEVELS):
                if value_of(own.levels.get(depth), "pStyle") == style.get("styleId"):
                    return depth
            if (stated := value_of(style, "pPr/numPr/ilvl")) is not None:
                return whole_number(stated)
        return 0
