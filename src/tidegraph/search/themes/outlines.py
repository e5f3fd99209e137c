"""What each document is about by its own title and headings, where there is too little text for topics."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tidegraph.evidence.briefs import Statement
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.tables import cells_of, is_row
from tidegraph.wording import listed

_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
_MOST_HEADINGS, _OPENING_WORDS = 6, 15


def outlines(read: Sequence[IndexedPassage]) -> list[Statement]:
    """Return a line for each document, which cites its first passage."""
    documents = defaultdict[str | None, list[IndexedPassage]](list)
    for passage in read:
        documents[passage.document].append(passage)
    return [Statement(text=_outline(passages), cites=[passages[0].id]) for passages in documents.values()]


def _outline(passages: Sequence[IndexedPassage]) -> str:
    title = passages[0].title
    said = (heading.strip() for it in passages for heading in _HEADING.findall(it.text) or [it.section or ""])
    if headings := [f"“{heading}”" for heading in dict.fromkeys(said) if heading not in title]:
        return f"{title}: {listed(headings, _MOST_HEADINGS)}."
    line = passages[0].text.strip().partition("\n")[0].lstrip("# ")
    if is_row(line):
        return f"{title}: a table of {listed([f'“{cell}”' for cell in cells_of(line) if cell], _MOST_HEADINGS)}."
    if line in title:
        return f"{title}."
    opening = line.split()
    return f"{title} begins “{' '.join(opening[:_OPENING_WORDS])}{'…' * (len(opening) > _OPENING_WORDS)}”"
