"""Take page numbers and running heads off the pages of a document that has page breaks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.flow.nodes import Node, PageBreak, Table, paragraphs_in
from tidegraph.text.units import UNIT

_CONTENTS = re.compile(r"(?:(?:back|return) to )?(?:table of contents|contents|index|top)", re.IGNORECASE)
_NUMBER_ALONE = re.compile(r"(?:page )?[-–— ]*(?:[a-z]{1,2}[-–])?(\d{1,4}|[ivx]{1,5})[-–—. ]*(?:(?:of|/) ?\d+)?", re.I)
_NUMBER_AT_AN_END = (re.compile(r"(?<![\d.,$])\d{1,4}(?=(?: of \d+)?$)"), re.compile(r"^\d{1,4}(?= )"))
_SET_OFF = re.compile(r"[|•·–—]|\bpage\b|\b(?:report|10-[kq])\b", re.IGNORECASE)
# A line with an amount, a unit, a label or a sentence says something of its own page.
_SAYS_SOMETHING = re.compile(r"[:$€£%]|\d[,.]\d| [a-z]+[.!?]$")
_LONGEST_LINE, _LINES_AT_AN_EDGE = 120, 4
# A running head is on at least this many pages, and on this share of them.
_FEWEST_PAGES, _LEAST_SHARE = 3, 0.2
# A printed number keeps step with one on a page at most this far away.
_NEAR = (-2, -1, 1, 2)

Place = tuple[int, int]
"""A page, and a node's position on it."""


def without_furniture(nodes: Sequence[Node], writer: ContentWriter) -> list[Node]:
    pages: list[list[Node]] = [[]]
    for node in nodes:
        if not isinstance(node, PageBreak):
            pages[-1].append(node)
        elif pages[-1]:
            pages.append([])
    if len(pages) == 1:
        return pages[0]
    lines = {(n, at): line for n, page in enumerate(pages) for at in _edges(page) if (line := _line(page[at]))}
    numbers, heads = set(_page_numbers(lines, pages)), set(_running_heads(lines, pages))
    kept: list[Node] = []
    seen: set[str] = set()
    for n, page in enumerate(pages):
        dropped = set()
        for edge in (range(len(page)), reversed(range(len(page)))):
            for at in edge:
                if (n, at) not in numbers and (n, at) not in heads:
                    break
                # A running head stays where it begins, since it may be all that names the company or the part.
                if (n, at) in numbers or lines[n, at] in seen or _CONTENTS.match(lines[n, at]):
                    dropped.add(at)
        seen = {lines[n, at] for at in _edges(page) if (n, at) in heads}
        for _ in dropped:
            writer.leave_out("page numbers or running heads")
        kept += [*(node for at, node in enumerate(page) if at not in dropped), PageBreak()]
    return kept[:-1]


def _edges(page: Sequence[Node]) -> set[int]:
    return {*range(len(page))[:_LINES_AT_AN_EDGE], *range(len(page))[-_LINES_AT_AN_EDGE:]}


def _line(node: Node) -> str:
    if isinstance(node, Table) and sum(any(cell.nodes for cell in row) for row in node.rows) > 1:
        return ""
    line = " ".join(one.words for one in paragraphs_in([node]))
    return line if len(line) <= _LONGEST_LINE else ""


def _page_numbers(lines: dict[Place, str], pages: Sequence[Sequence[Node]]) -> Iterator[Place]:
    """A page's number goes up with the pages, in a line that is otherwise the same."""
    counted: defaultdict[tuple[str, int], list[Place]] = defaultdict(list)
    for (n, at), line in lines.items():
        is_last = at == len(pages[n]) - 1
        if alone := _NUMBER_ALONE.fullmatch(line):
            if alone[1].isdigit():
                counted["", int(alone[1]) - n].append((n, at))
            if is_last and (alone[1] == str(n + 1) or not line.isdigit()) and not line.endswith("."):
                yield n, at
        elif _SET_OFF.search(line):
            for match in filter(None, (pattern.search(line) for pattern in _NUMBER_AT_AN_END)):
                counted[line[: match.start()] + line[match.end() :], int(match[0]) - n].append((n, at))
    for (_, ahead), places in counted.items():
        numbered = {n for n, _ in places}
        # Years go up by one too.
        if ahead < 1000:
            yield from ((n, at) for n, at in places if any(n + step in numbered for step in _NEAR))


def _running_heads(lines: dict[Place, str], pages: Sequence[Sequence[Node]]) -> Iterator[Place]:
    def key(place: Place) -> tuple[str, bool]:
        return lines[place], 2 * place[1] < len(pages[place[0]])

    counts = Counter(found for _, found in {(place[0], key(place)) for place in lines})
    for place, line in lines.items():
        count, is_top = counts[key(place)], key(place)[1]
        is_link = all(one.link for one in paragraphs_in([pages[place[0]][place[1]]]))
        # What ends many pages may be each record's answer, as "Approved" is. A footer ends nearly all.
        enough = max(_FEWEST_PAGES, len(pages) * (_LEAST_SHARE if is_top else 1 - _LEAST_SHARE))
        is_head = (
            count >= enough and len(pages[place[0]]) > 1 and not _SAYS_SOMETHING.search(line) and not UNIT.search(line)
        )
        if is_head or (_CONTENTS.fullmatch(line) and (is_link or count >= _FEWEST_PAGES)):
            yield place
