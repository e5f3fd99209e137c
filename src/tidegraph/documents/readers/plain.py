"""Plain text and Markdown. The text is kept as it is, so offsets point into the file."""

import re
from contextlib import suppress
from datetime import date

from tidegraph.documents.content import Block, Content, Document, PageStart, heading_text

_HEADING = re.compile(
    r"^(?:(?P<fence>```|~~~)"
    r"|#{1,6}[ \t]+(?P<hashes>\S.*)"
    r"|(?P<underlined>\w.{0,120})\n(?:={3,}|-{3,})[ \t]*$"
    r"|(?P<numbered>(?:CHAPTER|Chapter|STAVE|BOOK|PART|ARTICLE|ITEM|Item) [A-Z0-9]\w*\b.{0,80})\n[ \t]*$)",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\s*--- *\n((?:.*\n){1,60}?)--- *\n")
_FIELD = re.compile(r"^(title|date):[ \t]*[\"']?(.*[^\"'\s])", re.MULTILINE)


def read_plain(text: str) -> Document:
    front = _FRONT_MATTER.match(text)
    fields = dict(_FIELD.findall(front[1])) if front else {}
    content = plain_content(text, start=front.end() if front else 0)
    dated = None
    with suppress(ValueError):
        dated = date.fromisoformat(fields.get("date", "")[:10])
    opens_with_title = content.headings and text[front.end() if front else 0 :].lstrip().startswith("# ")
    opening = content.headings[0].title if opens_with_title else ""
    return Document(content, title=fields.get("title", opening), dated=dated)


def plain_content(text: str, start: int = 0) -> Content:
    headings = []
    in_code = False
    for match in _HEADING.finditer(text, start):
        if match["fence"]:
            in_code = not in_code
        elif not in_code:
            title = match["hashes"] or match["underlined"] or match["numbered"]
            headings.append(Block("heading", *match.span(), 1, heading_text(title.rstrip("# \t"))))
    breaks = [match.end() for match in re.finditer(r"\f", text)]
    return Content(text, headings, [PageStart(at, n) for n, at in enumerate([0, *breaks], 1)] if breaks else [])
