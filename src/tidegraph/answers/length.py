"""Keeps an explanation by rule within its length, by shortening its lists."""

import re
from collections.abc import Mapping, Sequence

from tidegraph.answers.harvard import harvard
from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.llm.tokens import TokenCounter
from tidegraph.queries.drafts import OLDEST_FIRST
from tidegraph.schema.answers import Evidence

MOST_TOKENS = 2000
_COUNTED = re.compile(r"(.*) \([0-9]+ of ([0-9,]+)\)")
_RAW_CITATION, _PER_ID, _PER_LINE, _PER_CELL, _PER_HEADING = 7, 3, 4, 1, 14


def shortened(
    paragraphs: Sequence[Paragraph], evidence: Mapping[str, Evidence], counter: TokenCounter
) -> list[Paragraph]:
    """Take rows from whichever list is longest until the text fits, and say in its heading how many are left."""

    def cost(statement: Statement) -> int:
        cited = [evidence[key] for key in statement.cites if key in evidence]
        citation = max(counter.count(harvard(cited)), _RAW_CITATION + _PER_ID * len(cited)) if cited else 0
        row = counter.count(" | ".join(statement.cells)) + _PER_CELL * len(statement.cells)
        return max(counter.count(statement.text), row) + citation + _PER_LINE

    kept = [list(paragraph.statements) for paragraph in paragraphs]
    size = sum(counter.count(one.heading) + _PER_HEADING + sum(map(cost, one.statements)) for one in paragraphs)
    size += sum(counter.count(name) + _PER_LINE for one in paragraphs for name in one.columns)
    lists = [n for n, paragraph in enumerate(paragraphs) if paragraph.bullets or paragraph.columns]
    while size > MOST_TOKENS and (longer := [n for n in reversed(lists) if len(kept[n]) > 1]):
        longest = max(longer, key=lambda n: len(kept[n]))
        size -= cost(kept[longest].pop(0 if paragraphs[longest].heading == OLDEST_FIRST else -1))
    return [_with(paragraph, statements) for paragraph, statements in zip(paragraphs, kept, strict=True)]


def _with(paragraph: Paragraph, statements: list[Statement]) -> Paragraph:
    if len(statements) == len(paragraph.statements):
        return paragraph
    counted = _COUNTED.fullmatch(paragraph.heading)
    heading, count = counted.groups() if counted else (paragraph.heading, len(paragraph.statements))
    heading = f"{heading} ({len(statements)} of {count})".lstrip()
    return paragraph.model_copy(update={"statements": statements, "heading": heading})
