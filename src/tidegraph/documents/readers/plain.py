"""Plain text and Markdown. The text is kept as it is, but for what `markdown_edits` changes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import accumulate

from markdown_it import MarkdownIt

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import STATED, Block, Content, Document, Kind, PageStart, heading_text
from tidegraph.documents.readers.markdown_edits import MAY_NEED_EDITS, edited
from tidegraph.text.tables import cells_of, is_row, table_line

# Headings choose where passages are cut, so a change here cuts stored documents anew.
_HEADING = re.compile(
    r"^(?:(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?P<underlined>\w.{0,120})\n(?P<rule>={3,}|-{3,})[ \t]*$"
    r"|(?P<numbered>(?:CHAPTER|Chapter|STAVE|BOOK|PART|ARTICLE|ITEM|Item) [A-Z0-9]\w*\b.{0,80})\n[ \t]*$"
    r"|<h(?P<level>[1-6])\b[^<>\n]*>(?P<tagged>.{1,400}?)</h[1-6]>)",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n((?:.*\n){1,200}?)(?:\1|\.\.\.) *(?:\n|\Z)")
# Prose may stand between two rules too. Front matter has only fields, with what is indented or listed under them.
_FIELD_LINE = re.compile(r"""["']?[\w.-]+(?: [\w.-]+){0,2}["']? *(?::(?: .*)?|=.*)""")
_UNDER_A_FIELD = re.compile(r"|[ \t#\]].*|- .*|\[.*\]")
_FIELD = re.compile(r"^(title|date) *[:=][ \t]*[\"']?(.*[^\"'\s])", re.MULTILINE)
_STATED = re.compile(rf"^({'|'.join(STATED)}) *[:=](.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_KINDS: dict[str, Kind] = {"paragraph_open": "paragraph", "table_open": "table", "fence": "code", "code_block": "code"}
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_INLINE = MarkdownIt("commonmark", {"html": False})
# Characters. The parser takes many times their size in memory, so a long text is given to it in parts.
_WINDOW = 200_000
_ROWS = re.compile(r"(?:\n[^\n|]*\|[^\n]*)*")


def read_plain(text: str) -> Document:
    front, writer = _front_matter(text), ContentWriter()
    start = front.end() if front else 0
    if front:
        writer.leave_out("front matter")
    if MAY_NEED_EDITS.search(text, start):
        code = [one for one in _parsed(text, start) if one.kind == "code" and not _is_markup(text, one)]
        text = edited(text, [(0, start), *((one.start, one.end) for one in code)], writer)
    content = plain_content(text, start)
    if (barred := _with_outer_bars(content)) != text:
        content = plain_content(barred, start)
    fields = dict(_FIELD.findall(front[2])) if front else {}
    dated = None
    with suppress(ValueError):
        dated = date.fromisoformat(fields.get("date", "")[:10])
    opens_with_title = content.headings and text[start:].lstrip().startswith(("# ", "<h1"))
    opening = _without_markup(content.headings[0].title) if opens_with_title else ""
    stated = {
        name: re.sub(r"\n\s*- ", ", ", value).strip(" \t,\"'")
        for name, value in _STATED.findall(front[2] if front else "")
    }
    content = replace(content, left_out=writer.content().left_out)
    return Document(content, fields.get("title", opening), dated, stated=stated)


def plain_content(text: str, start: int = 0) -> Content:
    """What stands before `start` is hidden."""
    parsed = list(_parsed(text, start))
    starts = [block.start for block in parsed]
    headings, headed = [], set()
    for match in _HEADING.finditer(text, start):
        at = bisect_right(starts, match.start()) - 1
        inside = at >= 0 and match.start() < parsed[at].end
        if not (inside and parsed[at].kind in ("code", "table")):
            headings.append(_heading(match))
            headed.update([at] if inside else [])
    blocks = [*headings, *(block for n, block in enumerate(parsed) if n not in headed)]
    blocks += [Block("hidden", 0, start)] if start else []
    breaks = [match.end() for match in re.finditer(r"\f", text)]
    pages = [PageStart(at, n) for n, at in enumerate([0, *breaks], 1)] if breaks else []
    return Content(text, sorted(blocks, key=lambda block: block.start), pages)


def _without_markup(line: str) -> str:
    tokens = _INLINE.parseInline(re.sub(r"(?<=\d)\*(?=\d)", r"\\*", line))[0].children or []
    return "".join(token.content for token in tokens if token.type != "image").strip()


def _with_outer_bars(content: Content) -> str:
    """Markdown lets a table leave them out, and a passage is known to hold rows by them."""
    text, parts, done = content.text, [], 0
    for table in (block for block in content.blocks if block.kind == "table"):
        lines = text[table.start : table.end].split("\n")
        if not any(is_row(line) or line.startswith(">") for line in lines):
            parts += [text[done : table.start], "\n".join(table_line(cells_of(line)) for line in lines)]
            done = table.end
    return "".join(parts) + text[done:]


def _front_matter(text: str) -> re.Match[str] | None:
    if not (front := _FRONT_MATTER.match(text)):
        return None
    lines = [line.rstrip() for line in front[2].splitlines()]
    fields = [line for line in lines if not _UNDER_A_FIELD.fullmatch(line)]
    return front if fields and all(map(_FIELD_LINE.fullmatch, fields)) else None


def _is_markup(text: str, code: Block) -> bool:
    """Tell whether it is indented under a tag."""
    above = text[max(code.start - 500, 0) : code.start].rstrip().rpartition("\n")[2]
    return above.lstrip().startswith("<") and text[code.start : code.end].lstrip().startswith("<")


def _heading(match: re.Match[str]) -> Block:
    title = match["title"] or match["underlined"] or match["numbered"] or re.sub(r"<[^<>]*>", "", match["tagged"])
    level = len(match["hashes"] or "") or int(match["level"] or 1) + (match["rule"] or "").startswith("-")
    return Block("heading", *match.span(), level, heading_text(title.rstrip("# \t")))


def _parsed(text: str, start: int) -> Iterator[Block]:
    """Yield the paragraphs, items, tables and code."""
    while start < len(text):
        end = text.find("\n", start + _WINDOW) + 1 or len(text)
        blocks = list(_window(text, start, end))
        if end < len(text) and len(blocks) > 1:
            end = blocks.pop().start
        elif end < len(text) and blocks and blocks[0].kind == "table" and (rows := _ROWS.match(text, blocks[0].end)):
            blocks, end = [blocks[0]._replace(end=rows.end())], max(end, rows.end())
        yield from blocks
        start = end


def _window(text: str, start: int, end: int) -> Iterator[Block]:
    part = text[start:end].replace("\r", " ")
    lines = list(accumulate((len(line) + 1 for line in part.split("\n")), initial=start))
    depth = 0
    for token in _PARSER.parse(part):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.map and (kind := _KINDS.get(token.type)):
            first, last = token.map
            stop = lines[first] + len(text[lines[first] : min(lines[last], end)].rstrip())
            if kind == "table" and last > first + 2:
                yield Block(kind, lines[first], stop, body=lines[first + 2])
            elif kind == "code":
                yield Block(kind, lines[first], stop)
            elif stop > lines[first]:
                yield Block("item" if depth else "paragraph", lines[first], stop, depth)
