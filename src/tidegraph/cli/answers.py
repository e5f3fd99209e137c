"""How an answer prints: the text, then what it cites, then what failed a check."""

import re
from textwrap import shorten

from tidegraph.cli.output import say, show
from tidegraph.schema.answers import Answer, RetrievedPassage, Source
from tidegraph.schema.queries import QueryResult
from tidegraph.wording import counted, pages

_LISTED_SOURCES = 12
_QUOTED_CHARACTERS = 160
_QUOTE = re.compile(r"“…?([^”…]{12,60})")


def print_answer(result: Answer | QueryResult) -> None:
    if isinstance(result, Answer):
        for rank, passage in enumerate(result.passages, 1):
            _print_passage(rank, passage)
    if not result.answer:
        return
    _print_text(result.answer)
    if result.sources:
        show("\nSources", "bold")
        lines = list(dict.fromkeys(_source_line(source, result.answer) for source in result.sources))
        for line in lines[:_LISTED_SOURCES]:
            show(f"- {line}")
        if len(lines) > _LISTED_SOURCES:
            show(f"- and {len(lines) - _LISTED_SOURCES} more, which --json lists")
    if result.unverified:
        show("\nUnverified", "bold yellow")
        for failed in result.unverified:
            show(f"- {_short(failed.text)}: {failed.reason}")
    by_rule = result.generated_by == "template"
    writer = "Built from the evidence by rule, with no model" if by_rule else f"Written by {result.generated_by}"
    stored = ", and recalled from the store" if getattr(result, "from_store", False) else ""
    say(f"\n{writer}{stored}; {counted(len(result.sources), 'source')} cited.")


def _print_text(text: str) -> None:
    """Print the text as it is written. Rendering it as Markdown would let a document's text hide words or add links."""
    for line in text.splitlines():
        show(line, "bold" if line.startswith("#") or (line.startswith("**") and line.endswith("**")) else "")


def _print_passage(rank: int, passage: RetrievedPassage) -> None:
    place = [passage.title, passage.section if passage.section != passage.title else None]
    page = f", {pages([(passage.page, passage.last_page)])}" if passage.page else ""
    show(f"{rank}. {': '.join(filter(None, place))}{page} ({passage.score:.2f})", "bold")
    show(f"{' '.join(passage.text.split())}\n")


def _source_line(source: Source, answer: str) -> str:
    numbers = [key for key in source.accessions[:3] if key not in source.citation and not key.startswith("content:")]
    about = f"“{_short(_from_quote(source.text, answer))}”" if source.type == "Sources" else _short(source.title)
    details = " ".join(filter(None, ["" if about in source.citation else about, source.url or ", ".join(numbers)]))
    return f"{source.citation}: {details}" if details else source.citation


def _from_quote(text: str, answer: str) -> str:
    """Skip to the first part of a passage that the answer quotes, since its opening may be about something else."""
    flat = " ".join(text.split())
    start = next((at for quote in _QUOTE.findall(answer) if (at := flat.find(quote)) >= 0), 0)
    return f"…{flat[start:]}" if start else flat


def _short(text: str) -> str:
    flat = " ".join(text.split())
    cut = shorten(flat, _QUOTED_CHARACTERS, placeholder=" …")
    return cut if len(cut) > _QUOTED_CHARACTERS // 2 else flat[:_QUOTED_CHARACTERS]
