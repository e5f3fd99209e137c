"""The formats of an answer: what a model is told, and how the draft is laid out without one."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field

from tidegraph.answers.tables import literal, table
from tidegraph.evidence.brackets import defused
from tidegraph.evidence.briefs import Numbering, Paragraph
from tidegraph.llm.replies import first_json_object
from tidegraph.schema.answers import AnswerOptions
from tidegraph.schema.common import Notice

Content = str | dict[str, Any]
"""An answer's text, or the object of a JSON format."""

_PLACEHOLDER = re.compile(r"\{\{?\s*(\w[\w ]*?)\s*\}?\}")
# Words. Anything shorter is more likely a format's name, misspelled.
_SHORTEST_INSTRUCTION = 4


class Headlined(BaseModel):
    headline: str = Field(min_length=1)
    paragraph: str = Field(min_length=1)


class Detail(BaseModel):
    topic: str
    text: str


class Detailed(BaseModel):
    summary: str = Field(min_length=1)
    details: list[Detail]


@dataclass(frozen=True)
class Section:
    """A paragraph of the draft, with its citations written out."""

    heading: str
    sentences: list[str]
    bullets: bool
    table: str = ""
    """The same sentences as a table, if the paragraph has columns."""

    @property
    def body(self) -> str:
        if self.table:
            return self.table
        return "\n".join(f"- {line}" for line in self.sentences) if self.bullets else " ".join(self.sentences)


@dataclass(frozen=True)
class Format:
    instruction: str
    lay_out: Callable[[str, Sequence[Section]], Content]
    reply: type[BaseModel] | type[str] = str
    template: Content | None = None
    """A user's own layout."""

    def read(self, reply: BaseModel | str) -> Content:
        """Return a model's reply as content, or raise ValueError if it is not the JSON that a template asks for."""
        if not isinstance(reply, str):
            return reply.model_dump()
        if not (self.template and isinstance(self.template, dict)):
            return reply
        if missing := self.template.keys() - (found := first_json_object(reply)).keys():
            raise ValueError(f"it lacks the fields {', '.join(sorted(missing))}")
        return found

    def for_refusal(self) -> "Format":
        """A template's placeholders ask for an answer. A refusal keeps only its fields, if it is JSON."""
        if self.template is None:
            return self
        return Format("", partial(_fill_with_refusal, self.template) if isinstance(self.template, dict) else _prose)


def _prose(_: str, draft: Sequence[Section]) -> str:
    return "\n\n".join(f"**{it.heading}**\n\n{it.body}" if it.heading else it.body for it in draft)


def _essay(_: str, draft: Sequence[Section]) -> str:
    return "\n\n".join(" ".join(it.sentences) for it in draft)


def _markdown(question: str, draft: Sequence[Section]) -> str:
    return "\n\n".join([f"# {question}", *(f"## {it.heading}\n\n{it.body}" if it.heading else it.body for it in draft)])


def _list(_: str, draft: Sequence[Section]) -> str:
    return "\n".join(f"- {sentence}" for it in draft for sentence in it.sentences)


def _table(question: str, draft: Sequence[Section]) -> str:
    """A paragraph that has columns keeps them. The sentences before and after it are rows of findings."""
    runs = groupby(draft, lambda it: bool(it.table))
    return "\n\n".join(_prose(question, list(run)) if tabled else _findings(list(run)) for tabled, run in runs)


def _findings(draft: Sequence[Section]) -> str:
    rows = [(it.heading or "Answer", sentence) for it in draft for sentence in it.sentences]
    cells = [("Topic", "Finding"), ("---", "---"), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells)


def _paragraph(_: str, draft: Sequence[Section]) -> str:
    return " ".join(sentence for it in draft for sentence in it.sentences)


def _sentence(_: str, draft: Sequence[Section]) -> str:
    return draft[0].sentences[0] if draft else ""


def _headlined(question: str, draft: Sequence[Section]) -> Content:
    return {"headline": question, "paragraph": _paragraph(question, draft)}


def _detailed(question: str, draft: Sequence[Section]) -> Content:
    details = [{"topic": it.heading, "text": sentence} for it in draft[1:] for sentence in it.sentences]
    return {"summary": _paragraph(question, draft[:1]), "details": details}


FORMATS = {
    "default": Format("", _prose),
    "single_paragraph": Format(
        "Give a `headline` of a few words, and one `paragraph` with its citations in the text.", _headlined, Headlined
    ),
    "table": Format("Write one Markdown table and nothing else, with the citations in its cells.", _table),
    "list": Format("Write a Markdown list and nothing else, one point an item, the most important first.", _list),
    "json": Format(
        "Give a short `summary`, then `details`, each with a `topic` and a `text`. Citations go in the text.",
        _detailed,
        Detailed,
    ),
    "essay": Format("Write an essay in running prose: an opening, the argument, a conclusion. Use no lists.", _essay),
    "markdown": Format(
        "Write a Markdown document, with a title, headed sections, and lists where they help.", _markdown
    ),
}
# Without a model, these words in `response_type` can still be followed.
_SHAPES = (
    (r"\btable", _table),
    (r"\b(list|bullet)", _list),
    (r"\b(single|one|a|1) sentence", _sentence),
    (r"\b(single|one|a|1) paragraph", _paragraph),
)
_FILLS = {"answer": _prose, "summary": _sentence, "headline": _sentence, "list": _list, "table": _table}


def choose_format(options: AnswerOptions, *, by_model: bool) -> tuple[Format, list[Notice]]:
    """Return the format that was asked for, or the default and a warning."""
    given = options.answer_format or "default"
    name = re.sub(r"[\s-]", "_", given.lower())
    shape = next((fn for words, fn in _SHAPES if re.search(words, options.response_type, re.IGNORECASE)), _prose)
    default = Format("", shape)
    if name in FORMATS:
        return default if name == "default" else FORMATS[name], []
    placeholders = {found.lower() for found in _PLACEHOLDER.findall(given)}
    if not placeholders and len(given.split()) < _SHORTEST_INSTRUCTION and not given.startswith("{"):
        problem = f"{given[:60]!r} is no answer_format ({', '.join(FORMATS)}, or a template with {{placeholders}})"
    elif by_model or (placeholders & _FILLS.keys() and placeholders <= {"question", *_FILLS}):
        instruction = f"Follow this layout exactly, replacing each placeholder with what it names:\n{given}"
        template = _as_content(given)
        return Format(instruction, partial(_fill, template), template=template), []
    else:
        problem = f"Without a model, a template can have only these placeholders: question, {', '.join(_FILLS)}"
    return default, [Notice(code="unknown_format", message=f"{problem}. The default format was used.")]


def lay_out(form: Format, question: str, draft: Sequence[Paragraph], numbering: Numbering) -> Content:
    sections = [section for paragraph in draft for section in _sections(paragraph, numbering)]
    return form.lay_out(" ".join(defused(question).split()), sections)


def _sections(paragraph: Paragraph, numbering: Numbering) -> Iterator[Section]:
    """A paragraph is cut where it quotes rows of a document's table, which stand under their own headings."""
    heading = " ".join(defused(paragraph.heading).split())
    for (caption, columns), run in groupby(paragraph.statements, lambda it: (it.caption, it.columns)):
        rows, tabled = list(run), ""
        if names := [f" {name}" for name in columns] or paragraph.columns:
            tabled = table(names, [row.cells for row in rows], [numbering.citation(row.cites) for row in rows])
        if caption:
            tabled = f"{literal(caption)}\n\n{tabled}"
        yield Section(heading, [" ".join(numbering.cited(row).split()) for row in rows], paragraph.bullets, tabled)
        heading = ""


def each_text(content: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to the text, or to every string of a JSON object, which therefore stays valid."""
    if isinstance(content, dict):
        return {key: each_text(value, change) for key, value in content.items()}
    if isinstance(content, list):
        return [each_text(value, change) for value in content]
    return change(content) if isinstance(content, str) else content


def texts_of(content: Content) -> list[str]:
    """Return the strings that `each_text` visits, in its order."""
    texts: list[str] = []

    def keep(text: str) -> str:
        texts.append(text)
        return text

    each_text(content, keep)
    return texts


def as_text(content: Content) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _as_content(template: str) -> Content:
    """Read a template that is a JSON object as one, so that what is filled in is escaped."""
    with suppress(ValueError):
        if isinstance(parsed := json.loads(template), dict):
            return parsed
    return template


def _fill(template: Content, question: str, draft: Sequence[Section]) -> Content:
    fills = {name: fill(question, draft) for name, fill in _FILLS.items()} | {"question": question}
    filled: Content = each_text(
        template, lambda text: _PLACEHOLDER.sub(lambda match: fills.get(match[1].lower(), match[0]), text)
    )
    return filled


def _fill_with_refusal(template: dict[str, Any], question: str, draft: Sequence[Section]) -> Content:
    """Put the reason in the first field that would have held an answer, and leave the others empty."""
    reason = [_prose(question, draft)]
    has_placeholders = any(map(_PLACEHOLDER.search, texts_of(template)))

    def fill(text: str) -> str:
        names = {name.lower() for name in _PLACEHOLDER.findall(text)}
        if has_placeholders and names <= {"question"}:
            return _PLACEHOLDER.sub(lambda _: question, text)
        return reason.pop() if reason else ""

    filled: dict[str, Any] = each_text(template, fill)
    return filled | {next(iter(filled), "answer"): reason[0]} if reason else filled
