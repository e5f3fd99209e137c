"""The few CSS properties that change what a page says, from `style` attributes and simple rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import tinycss2

Style = Mapping[str, str]

_PROPERTIES = {
    *("display", "visibility", "opacity", "font-size", "font-weight", "font-family", "font", "white-space"),
    *("text-decoration", "vertical-align", "position", "top", "bottom", "list-style-type", "break-before"),
    *(
        "break-after",
        "padding-left",
        "margin-left",
        "padding-right",
        "margin-right",
        "transition",
        "animation",
        "transform",
    ),
}
_OTHER_NAMES = {
    "text-decoration-line": "text-decoration",
    "list-style": "list-style-type",
    "page-break-before": "break-before",
    "page-break-after": "break-after",
}
_COMPOUND = re.compile(r"(?:[\w-]+|\*)?(?:[.#][\w-]+)*")
_KEY = re.compile(r"[.#]?[\w-]+")
# These bound what a hostile style sheet can cost.
_MOST_RULES_FOR_A_NAME, _LONGEST_SELECTOR, _LONGEST_SHEET = 50, 200, 2_000_000


class _Rule(NamedTuple):
    rank: tuple[int, int, int, int]
    own: frozenset[str]
    parent: frozenset[str]
    above: frozenset[str]
    style: Style


class StyleSheet:
    """Rules that select by tag, class and id, of an element and those round it. Others, and `@media`, are ignored."""

    def __init__(self) -> None:
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        self._count = 0
        self._open: list[frozenset[str]] = [frozenset()]
        self._above = Counter[str]()

    def add(self, css: str) -> None:
        for rule in tinycss2.parse_stylesheet(css[:_LONGEST_SHEET], skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule" and (style := declared(_source(rule.content))):
                for selector in _source(rule.prelude).split(","):
                    self._add(selector.strip(), style)

    def enter(self, tag: str, attributes: Mapping[str, str]) -> Style:
        """Return the style of the element that opens. Call `leave` when it closes."""
        own = declared(attributes["style"]) if "style" in attributes else {}
        if not self._rules:
            return own
        classes = (f".{name}" for name in attributes.get("class", "").split())
        keys = frozenset((tag, f"#{attributes.get('id', '')}", *classes))
        style: dict[str, str] = {}
        for given in (*(rule.style for rule in sorted(self._matching(keys), key=lambda rule: rule.rank)), own):
            style |= {name: value for name, value in given.items() if f"!{name}" not in style or f"!{name}" in given}
        self._open.append(keys)
        self._above.update(keys)
        return style

    def leave(self) -> None:
        if len(self._open) > 1:
            self._above.subtract(self._open.pop())

    def _matching(self, keys: frozenset[str]) -> Iterator[_Rule]:
        for rule in (rule for key in keys for rule in self._rules.get(key, ())[-_MOST_RULES_FOR_A_NAME:]):
            if rule.own <= keys and rule.parent <= self._open[-1] and all(self._above[key] for key in rule.above):
                yield rule

    def _add(self, selector: str, style: Style) -> None:
        parts = selector.replace(">", " > ").split()
        if len(selector) > _LONGEST_SELECTOR or not all(part == ">" or _COMPOUND.fullmatch(part) for part in parts):
            return
        keys = [[key if key[0] in ".#" else key.lower() for key in _KEY.findall(part)] for part in parts]
        if not keys or not keys[-1]:
            return
        every = [key for part in keys for key in part]
        ids, classes = (sum(key[0] == sign for key in every) for sign in "#.")
        self._count += 1
        parent = keys[-3] if len(parts) > 2 and parts[-2] == ">" else []
        rank = (ids, classes, len(every), self._count)
        above = frozenset(key for part in keys[:-1] for key in part)
        self._rules[keys[-1][-1]].append(_Rule(rank, frozenset(keys[-1]), frozenset(parent), above, style))


@lru_cache(maxsize=2048)
def declared(css: str) -> Style:
    """Return each property's value. An important one has a second key, which begins with "!"."""
    style = {}
    for one in tinycss2.parse_blocks_contents(css[:_LONGEST_SHEET], skip_comments=True, skip_whitespace=True):
        if one.type == "declaration" and (name := _OTHER_NAMES.get(one.lower_name, one.lower_name)) in _PROPERTIES:
            style[name] = _source(one.value).strip().lower()
            style |= {f"!{name}": ""} if one.important else {}
    return style


def length(value: str | None) -> float | None:
    """Return a length's number, whatever its unit."""
    match = re.match(r"[-+]?\d*\.?\d+", value) if value else None
    return float(match[0]) if match else None


def _source(tokens: object) -> str:
    try:
        return str(tinycss2.serialize(tokens))
    except (RecursionError, TypeError):
        return ""
