"""Citations as readers know them: (Author, Year, p. 4)."""

import re
from collections.abc import Callable, Mapping, Sequence

from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.briefs import Numbering
from tidegraph.evidence.citations import read_citation
from tidegraph.schema.answers import Evidence
from tidegraph.text.legal_forms import LEGAL_FORMS
from tidegraph.wording import pages

# A citation stands inside a sentence, so it is kept short. The answer's sources list everything.
_MOST_WORKS = 4
_LONGEST_NAME = 60
_CELL_END = re.compile(r" *\|")
# EDGAR tells namesakes apart by their state: BAUPOST GROUP LLC/MA.
_STATE = re.compile(r" ?/ ?[A-Z]{2}/?$")
_KINDS = {"Reports": "Report", "Entities": "Entity", "Relationships": "Relationship", "Claims": "Claim"}
# What tells two documents of one company and year apart, shortest first.
_DIFFERENCES: tuple[Callable[[Evidence], str | None], ...] = (
    lambda it: it.form,
    lambda it: " ".join(filter(None, [it.form, it.fiscal_period or str(it.dated or "")])),
    lambda it: " ".join(filter(None, [it.form, str(it.dated or "")])),
    lambda it: it.file or it.title,
    lambda it: (it.document or "")[-_LONGEST_NAME:],
)
_SUBHEADING = re.compile(r"^#{2,6} ", re.MULTILINE)


def readable(text: str, numbering: Numbering) -> str:
    """Replace each checked citation in `text` with its Harvard form, or in a cell of its own with a shorter one."""
    cited = [item for match in CITATION.finditer(text) for item in read_citation(match, numbering)[0]]
    one_filer = len({origin.author for item in cited for origin in _origins(item) if _is_filed(origin)}) == 1
    apart = told_apart(cited)

    def rewrite(match: re.Match[str]) -> str:
        found, more, _ = read_citation(match, numbering)
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        if before.startswith("|") and before.rstrip().endswith("|") and _CELL_END.match(text, match.end()):
            return f" {_in_row(found, before, apart, more=bool(more), one_filer=one_filer)}"
        return f"{' ' if before else ''}({harvard(found, apart, more=bool(more))})"

    return CITATION.sub(rewrite, text)


def told_apart(cited: Sequence[Evidence]) -> dict[str, str]:
    """Return what to add to the citations of documents that would read alike, by document."""
    alike: dict[str, dict[str, Evidence]] = {}
    for origin in (origin for item in cited for origin in _origins(item)):
        if origin.type == "Sources" and origin.author and origin.document:
            alike.setdefault(_work(origin), {})[origin.document] = origin
    added: dict[str, str] = {}
    for documents in (documents for documents in alike.values() if len(documents) > 1):
        ways = ({key: _plain(way(it) or "") for key, it in documents.items()} for way in _DIFFERENCES)
        added |= next((said for said in ways if len(set(said.values())) == len(said)), {})
    return added


def harvard(cited: Sequence[Evidence], apart: Mapping[str, str] | None = None, *, more: bool = False) -> str:
    """Name the works behind `cited`: for a report, entity or relationship, its passages or filings."""
    works: dict[str, list[Evidence]] = {}
    for item in cited:
        for origin in _origins(item):
            added = (apart or {}).get(origin.document or "")
            works.setdefault(_work(origin) + (f", {added}" if added else ""), []).append(origin)
    entries, last = [], ""
    for name, items in works.items():
        filer = _name(items[0]) if _is_filed(items[0]) else ""
        ocr = ", OCR" if any(item.scanned for item in items) else ""
        entries.append((name.removeprefix(f"{filer}, ") if filer and filer == last else name) + _place(items) + ocr)
        last = filer
    return "; ".join(entries[:_MOST_WORKS]) + ("; and others" if more or len(entries) > _MOST_WORKS else "")


def _in_row(cited: Sequence[Evidence], row: str, apart: Mapping[str, str], *, more: bool, one_filer: bool) -> str:
    """Give the date of a row's latest filing, and its filer unless that goes without saying."""
    origins = [origin for item in cited for origin in _origins(item)]
    if all(map(_is_unfiled, origins)):
        return "the graph"
    filed = [origin for origin in origins if origin.accessions and origin.type != "Reports"]
    days = [origin.dated for origin in filed if origin.dated]
    if not days or any(origin.type in ("Sources", "Reports") for origin in origins):
        return harvard(cited, apart, more=more)
    filers = list(dict.fromkeys(_name(origin) for origin in filed if origin.author))
    if len(filers) > 1:
        return f"filings to {max(days)}"
    named = one_filer or all(filer.rstrip("…").casefold() in row.casefold() for filer in filers)
    return f"filing of {max(days)}" if named else f"{filers[0]}, {max(days)}"


def _origins(item: Evidence) -> list[Evidence]:
    return [it for it in item.passages if it.type == "Sources" or it.author] or [item]


def _is_filed(item: Evidence) -> bool:
    """Is this a fact from a holder's filings, rather than a passage or a report?"""
    return item.type in ("Entities", "Relationships") and bool(item.author and item.accessions)


def _is_unfiled(item: Evidence) -> bool:
    """Is this a node or an edge with neither a filing nor a passage behind it?"""
    return item.type in ("Entities", "Relationships") and not (item.author or item.accessions)


def _name(item: Evidence) -> str:
    """A filer goes by its name without the legal form: Berkshire Hathaway."""
    is_firm = _is_filed(item) or (item.type == "Sources" and bool(item.author))
    if item.file and not is_firm:
        file = _plain(item.file[-_LONGEST_NAME:])
        return file if item.file.endswith(item.title) else f"{_plain(item.title)}, {file}"
    words = (_STATE.sub("", item.author or "") if is_firm else item.author or item.title).split()
    while is_firm and words[1:] and words[-2] not in ("&", "and") and _is_legal_form(words[-1]):
        words = [*words[:-2], words[-2].rstrip(",")]
    return _plain(" ".join(words)) or "Untitled"


def _is_legal_form(word: str) -> bool:
    return word.replace(".", "").casefold() in LEGAL_FORMS


def _work(item: Evidence) -> str:
    name = _name(item)
    if item.type != "Sources" and not item.author:
        return f"{_KINDS[item.type]}: {name}" + (f", {item.dated.year}" if item.dated else "")
    return f"{name}, {item.dated.year if item.dated else item.fiscal_period or 'n.d.'}"


def _place(items: Sequence[Evidence]) -> str:
    if spans := [(item.page, item.last_page) for item in items if item.page is not None]:
        return f", {pages(spans)}"
    # A passage goes by the section at its middle, which need not be the one that is quoted.
    if any(len(_SUBHEADING.findall(item.text)) > 1 for item in items):
        return ""
    if len(sections := {item.section for item in items if item.section and item.section != item.title}) == 1:
        return f", {_plain(sections.pop())}"
    return ""


def _plain(name: str) -> str:
    """Keep a name from breaking the table, the link or the line that it stands in."""
    name = " ".join(re.sub(r"[|\[\]<>`*]", " ", name).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME].rsplit(' ', 1)[0].rstrip(',;:')}…"
