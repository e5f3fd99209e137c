"""A model's text as sentences and table rows, each with the citations that it rests on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.quotations import quotations
from tidegraph.text.legal_forms import LEGAL_FORMS
from tidegraph.text.months import MONTHS
from tidegraph.text.sentences import SENTENCE_END
from tidegraph.text.tables import is_row, is_rule

_HIDDEN = "\x01"
_LINE = re.compile(r"[^\n]+")
_MARKER = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,3}[.)])\s+)*")
# A citation ends a sentence even without a full stop, and one that follows the full stop still belongs to it.
_END = re.compile(
    rf"{_HIDDEN}[.!?]*[*_]*\s+(?=[^a-z\s(\d$,;{_HIDDEN}])|[.!?][*_]+\s+(?![a-z(])|{SENTENCE_END.pattern}",
)
_SHORTENED = {*LEGAL_FORMS - {"company", "corporation", "limited"}, *(it[:3] for it in MONTHS), "sept", "approx", "pp"}
_LAST_WORD = re.compile(r"\w*\Z")
_ONLY_CITES = re.compile(rf"[\W_]*(?:(?:sources?|data|see|citations?)\b[\W_]*)?{_HIDDEN}[\W_]*", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    text: str
    citations: tuple[str, ...]
    """Its own, or else those of the nearest text that it belongs with."""
    heads: str = ""
    """For a row, the line of its table's column headings."""
    states: bool = True
    """Not so for column headings, or for a line that only cites."""

    @property
    def borrows(self) -> bool:
        return not CITATION.search(self.text)


def without_citations(text: str, filler: str = " ") -> str:
    """Blank out the citations, so that all else keeps its place."""
    return CITATION.sub(lambda match: filler * len(match[0]), text)


def claims(text: str) -> list[Claim]:
    """Split `text`. A sentence that cites nothing takes its paragraph's next citation, or else the one before.

    A row or a list's item that cites nothing takes what is cited in the headings, underneath and above.
    """
    blocks = list(_blocks(text))
    found = []
    for n, block in enumerate(blocks):
        shared = [it for claim in block if not claim.states for it in claim.citations]
        above = blocks[n - 1][-1] if n and _is_prose(text, blocks[n - 1]) else None
        below = blocks[n + 1] if n + 1 < len(blocks) and _is_prose(text, blocks[n + 1]) else []
        if not _is_prose(text, block):
            shared += next((claim.citations for claim in below if claim.citations), ())
            shared += above.citations if above else ()
        elif below and not below[0].states:
            shared += below[0].citations
        elif above and above.text.endswith(":"):
            shared += above.citations
        for place, claim in enumerate(block):
            near = [claim, *block[place + 1 :], *reversed(block[:place])]
            lent = (it.citations for it in near if it.citations and _on_one_line(text, claim, it))
            found.append(replace(claim, citations=next(lent, tuple(dict.fromkeys(shared)))))
    return found


def _on_one_line(text: str, one: Claim, other: Claim) -> bool:
    return text.find("\n", min(one.end, other.end), max(one.start, other.start)) < 0


def _is_prose(text: str, block: list[Claim]) -> bool:
    start = block[0].start
    return not is_row(block[0].text) and not text[text.rfind("\n", 0, start) + 1 : start].strip(" #>")


def _blocks(text: str) -> Iterator[list[Claim]]:
    """Yield each table, each list, and each line of prose."""
    hidden = without_citations(text, _HIDDEN)
    lines = [line for line in _LINE.finditer(hidden) if line[0].strip()]
    block: list[Claim] = []
    last, heads = "", ""
    for n, line in enumerate(lines):
        start = line.start() + len(_MARKER.match(line[0])[0])  # type: ignore[index]
        kind = "row" if is_row(line[0]) else "item" if hidden[line.start() : start].strip(" #>") else ""
        is_heads = kind == "row" and n + 1 < len(lines) and is_rule(lines[n + 1][0])
        if block and (is_heads or not kind or kind != last):
            yield block
            block, heads = [], ""
        last = kind
        for begin, end in [(start, line.end())] if kind == "row" else _sentences(hidden, start, line.end()):
            piece = text[begin:end]
            if any(map(str.isalnum, piece)):
                begin += len(piece) - len(piece := piece.lstrip())
                piece = piece.rstrip()
                cited = tuple(match[0].strip() for match in CITATION.finditer(piece))
                states = not (is_heads or _ONLY_CITES.fullmatch(hidden, begin, end))
                block.append(Claim(begin, begin + len(piece), piece, cited, heads, states))
        if is_heads:
            heads = " ".join(line[0].replace(_HIDDEN, "").split())
    if block:
        yield block


def _sentences(hidden: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    line = hidden[start:end]
    quoted = quotations(line)
    cuts = [
        match.end()
        for match in _END.finditer(line)
        if not line.startswith(_HIDDEN, match.end())
        and not any(it.start < match.end() < it.end for it in quoted)
        and not (match[0][0] == "." and _is_shortened(line[max(0, match.start() - 12) : match.start()]))
    ]
    return pairwise(start + cut for cut in [0, *cuts, len(line)])


def _is_shortened(before: str) -> bool:
    return any(word.casefold() in _SHORTENED for word in _LAST_WORD.findall(before))
