"""Markdown as its reader sees it: without struck and hidden text, with superscripts apart and HTML tables as rows.

A Markdown parser does not say where in a line a span stands, so they are looked for here, outside code.
"""

import re
from collections.abc import Iterator, Sequence

from tidegraph.documents.blocks.marks import raised, settle_marks
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.html import write_html
from tidegraph.documents.readers.web.looks import HIDDEN, Look, look_of
from tidegraph.documents.readers.web.styles import declared

Span = tuple[int, int]

# Characters. More is small print, which stays as it is.
_LONGEST_MARK = 12
# Each kind of tag that is never closed costs a search to the end.
_MOST_UNCLOSED = 20
_NO_BLANK_LINE = r"(?!\n[ \t]*\n)"
_ATTRIBUTE = re.compile(r"""([\w:-]+)(?:\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s"'<>]+)))?""")
_OPENING = re.compile(
    rf"\\.|(?<!`)(?P<ticks>`{{1,9}})(?!`)(?:{_NO_BLANK_LINE}.){{1,1000}}?(?<!`)(?P=ticks)(?!`)|\bhttps?://[^\s<]*?(?=~~(?!\w)|[\s<]|$)"
    rf"|(?<!~)~~(?P<struck>[^\s~](?:{_NO_BLANK_LINE}(?!~~).)*+)(?<=\S)~~(?!~)"
    r"|(?P<comment><!--)|(?P<aside>^\[(?://|comment|_)\]: *(?:#|<>) [^\n]*)"
    r"|<(?P<tag>[a-zA-Z][a-zA-Z0-9]*)(?P<attributes>\s[^<>]{0,500})?>",
    re.DOTALL | re.MULTILINE,
)
MAY_NEED_EDITS = re.compile(r"~~|<!--|</[a-zA-Z]|^\[(?://|comment|_)\]:", re.MULTILINE)


def edited(text: str, kept: Sequence[Span], writer: ContentWriter) -> str:
    """Return `text` as it is read. The `kept` stretches are not touched, and what goes is named to `writer`."""
    pieces, start = [], 0
    for end, after in (*kept, (len(text), len(text))):
        pieces += [*_Stretch(text[start:end], writer).pieces(), text[end:after]]
        start = after
    return "\n".join(settle_marks("".join(pieces).split("\n")))


class _Stretch:
    def __init__(self, text: str, writer: ContentWriter) -> None:
        self._text, self._writer = text, writer
        # What is never closed from one place on is not looked for again.
        self._unclosed: set[str] = set()

    def pieces(self) -> Iterator[str]:
        text, done, at = self._text, 0, 0
        while match := _OPENING.search(text, at):
            at = match.end()
            if (found := self._replacement(match)) is None:
                continue
            yield text[done : match.start()]
            at, shown = found
            # Of the spaces on both sides of what is gone, one stays.
            if not shown and text[match.start() - 1 : match.start()] in ("", " ", "\n") and text[at : at + 1] == " ":
                at += text[at + 1 : at + 2] != "|"
            yield shown
            done = at
        yield text[done:]

    def _replacement(self, match: re.Match[str]) -> tuple[int, str] | None:
        """Return where the span that opens here ends, and what stands in its place."""
        if match["struck"]:
            return self._gone(match.end(), "struck text")
        if match["aside"]:
            return self._gone(match.end(), "comments")
        if match["comment"]:
            end = -1 if "<!--" in self._unclosed else self._text.find("-->", match.end())
            self._unclosed.update(["<!--"] if end < 0 else [])
            return None if end < 0 else self._gone(end + len("-->"), "comments")
        if not (tag := (match["tag"] or "").lower()):
            return None
        attributes = {name.lower(): "".join(value) for name, *value in _ATTRIBUTE.findall(match["attributes"] or "")}
        look = look_of(tag, attributes, declared(attributes.get("style", "")), Look(), inline=True)
        # Text about HTML or XML names tags such as <title> and <script> too, and keeps them.
        unread = "" if look_of(tag, {}, {}, Look(), inline=True).absent else look.unread
        if tag in ("script", "style") and self._text[match.start() - 1 : match.start()] in ("", "\n"):
            unread = HIDDEN
        if not (unread or look.position == "raised" or tag == "table") or not (closing := self._closing(tag, match)):
            return None
        if unread:
            return self._gone(closing.end(), unread)
        if tag == "table":
            return closing.end(), self._table(self._text[match.start() : closing.end()])
        return closing.end(), self._raised(match, closing)

    def _raised(self, opening: re.Match[str], closing: re.Match[str]) -> str:
        inner = self._text[opening.end() : closing.start()]
        mark = re.sub(r"\]\([^()]*\)|<[^<>]*>|\[|\]", "", inner)
        if mark.isdigit() and self._text[closing.end() : closing.end() + 1] in ("/", "⁄"):
            return f" {mark}"
        return raised(mark) if len(mark) <= _LONGEST_MARK else self._text[opening.start() : closing.end()]

    def _gone(self, end: int, what: str) -> tuple[int, str]:
        self._writer.leave_out(what)
        return end, ""

    def _closing(self, tag: str, opening: re.Match[str]) -> re.Match[str] | None:
        depth = 1
        if tag not in self._unclosed and len(self._unclosed) < _MOST_UNCLOSED:
            for match in re.compile(rf"<(/?){tag}(?:\s[^<>]*)?>", re.IGNORECASE).finditer(self._text, opening.end()):
                depth += -1 if match[1] else 1
                if not depth:
                    return match
        self._unclosed.add(tag)
        return None

    def _table(self, markup: str) -> str:
        writer = ContentWriter()
        write_html(markup, writer)
        content = writer.content()
        for what in content.left_out:
            self._writer.leave_out(what.partition(" (")[0])
        return f"\n{content.text}\n"
