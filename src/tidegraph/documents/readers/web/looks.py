"""How an element's text is shown, by its tag, its style and the elements round it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tidegraph.documents.readers.flow.runs import Position
from tidegraph.documents.readers.web.styles import Style, length

HIDDEN, STRUCK, NO_TEXT = "hidden text", "struck text", "-"

_UNSEEN = {
    **dict.fromkeys(("script", "style", "title", "rp", "rt", "datalist", "iframe"), NO_TEXT),
    **dict.fromkeys(("template", "noscript"), HIDDEN),
    **{"nav": "navigation", "svg": "text in drawings", "ix:header": "inline XBRL's hidden header"},
}
_MOVING = {"transition", "animation", "transform"}
_BOLD = re.compile(r"\b(?:bold(?:er)?|[6-9]00)\b")
_POSITIONS: dict[str, Position] = {"sup": "raised", "super": "raised", "sub": "lowered"}
_SMALL = re.compile(r"[\w-]*small(?:er)?|[1-8]\d(?:\.\d+)?%|0?\.\d+r?em|[1-7](?:\.\d+)?pt|(?:\d|10)(?:\.\d+)?px")
_SIGN_FONT = re.compile(r"(?:^|[\d%][a-z]* +)['\"]?(symbol|wingdings(?: 2)?)['\"]?(?:,|$)")


class Look(NamedTuple):
    absent: str = ""
    """Why it is not on the page at all, if it is not."""
    struck: bool = False
    invisible: bool = False
    sizeless: bool = False
    bold: bool = False
    position: Position = "normal"
    font: str = ""
    """Only a font of signs."""
    link: bool = False
    as_typed: bool = False

    @property
    def unread(self) -> str:
        return self.absent or (HIDDEN if self.invisible or self.sizeless else STRUCK if self.struck else "")


def look_of(tag: str, attributes: Mapping[str, str], style: Style, outer: Look, *, inline: bool) -> Look:
    # Pages that fade in start out unseen, as a whole or part by part.
    is_hidden = tag not in ("html", "body") and (
        style.get("display", "none" if "hidden" in attributes else "") == "none"
        or (length(style.get("opacity")) == 0 and _MOVING.isdisjoint(style))
        or (tag == "dialog" and "open" not in attributes)
    )
    decoration = style.get("text-decoration", "line-through" if tag in ("s", "strike", "del") else "")
    weight = style.get("font-weight") or style.get("font") or ("bold" if tag in ("b", "strong") else "")
    font = style.get("font-family") or style.get("font") or attributes.get("face", "").lower()
    size, visibility = style.get("font-size"), style.get("visibility")
    return Look(
        absent=_UNSEEN.get(tag) or outer.absent or (HIDDEN if is_hidden else ""),
        struck=outer.struck or "line-through" in decoration,
        invisible=visibility in ("hidden", "collapse") if visibility else outer.invisible,
        sizeless=length(size) == 0 if size else outer.sizeless,
        bold=bool(_BOLD.search(weight)) if weight and weight != "inherit" else outer.bold,
        position=(_position(tag, style) or outer.position) if inline else "normal",
        font=(match[1] if (match := _SIGN_FONT.search(font)) else "") if font else outer.font,
        link=outer.link or (tag == "a" and "#" in attributes.get("href", "")),
        as_typed=outer.as_typed or tag == "pre" or style.get("white-space") in ("pre", "pre-wrap", "pre-line"),
    )


def _position(tag: str, style: Style) -> Position | None:
    align = style.get("vertical-align", "")
    if stated := _POSITIONS.get(tag) or _POSITIONS.get(align):
        return stated
    lift = length(align) or 0
    if style.get("position") == "relative":
        lift += (length(style.get("bottom")) or 0) - (length(style.get("top")) or 0)
    is_small = bool(_SMALL.fullmatch(style.get("font-size", "")))
    # Pages also nudge text into line, by a pixel or two. A lift under 1 is in ems.
    if abs(lift) > 2 or 0.2 <= abs(lift) < 1 or (lift and is_small):
        return "raised" if lift > 0 else "lowered"
    return "raised" if is_small and align in ("top", "text-top") else None
