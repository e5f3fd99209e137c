"""Citations as readers know them: (Author, Year, p. 4)."""

import re
from collections.abc import Sequence

from tidegraph.answers.brackets import CITATION
from tidegraph.answers.citations import read_citation
from tidegraph.answers.evidence import Numbering
from tidegraph.schema.answers import Evidence
from tidegraph.wording import pages

_MOST_WORKS = 4
_MOST_ACCESSIONS = 3
_LONGEST_NAME = 60
_KINDS = {"Reports": "Report", "Entities": "Entity", "Relationships": "Relationship", "Claims": "Claim"}


def readable(text: str, numbering: Numbering) -> str:
    """Replace each checked citation in `text` with its Harvard form."""

    def rewrite(match: re.Match[str]) -> str:
        found, more, _ = read_citation(match, numbering)
        space = " " if match.start() and text[match.start() - 1] != "\n" else ""
        return f"{space}({harvard(found, more=bool(more))})"

    return CITATION.sub(rewrite, text)


def harvard(cited: Sequence[Evidence], *, more: bool = False) -> str:
    """Name the works behind `cited`: for a report, entity or relationship, its passages or filings."""
    works: dict[str, list[Evidence]] = {}
    for item in cited:
        for origin in [it for it in item.passages if it.type == "Sources" or it.author] or [item]:
            works.setdefault(_work(origin), []).append(origin)
    # Accession numbers are long, so a citation of many filings leaves them to `sources`.
    entries = [name + _place(items, accessions=len(works) <= 2) for name, items in works.items()]
    return "; ".join(entries[:_MOST_WORKS]) + ("; and others" if more or len(entries) > _MOST_WORKS else "")


def _work(item: Evidence) -> str:
    name = _plain(item.author or item.title) or "Untitled"
    if item.type != "Sources" and not item.author:
        return f"{_KINDS[item.type]}: {name}" + (f", {item.dated.year}" if item.dated else "")
    return f"{name}, {item.dated.year if item.dated else 'n.d.'}"


def _place(items: Sequence[Evidence], *, accessions: bool) -> str:
    if spans := [(item.page, item.last_page) for item in items if item.page is not None]:
        return f", {pages(spans)}"
    if len(sections := {item.section for item in items if item.section and item.section != item.title}) == 1:
        return f", {_plain(sections.pop())}"
    filings = list(dict.fromkeys(number for item in items if item.type != "Reports" for number in item.accessions))
    return f", {', '.join(filings)}" if accessions and 0 < len(filings) <= _MOST_ACCESSIONS else ""


def _plain(name: str) -> str:
    """Keep a name from breaking the table, the link or the line that it stands in."""
    name = " ".join(re.sub(r"[|\[\]<>`*]", " ", name).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME].rsplit(' ', 1)[0].rstrip(',;:')}…"
