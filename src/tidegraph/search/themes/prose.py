"""The prose of passages, without tables, headings and repeats, and how much of it is boilerplate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tidegraph.text.key_phrases import is_prose
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import is_row
from tidegraph.text.terms import words

# Two companies that share a run of this many words have it from one form.
_RUN = 5
# Notices, disclaimers and cross-references speak of the document itself, and not of its subject.
_OF_THE_DOCUMENT = re.compile(
    r"""\b(?:[Tt]his\ (?:\w+\ ){0,2}?(?i:report|release|document|form|filing|presentation|section|notice|e-?book)
      | (?:Part|Item|Note|Section|Exhibit|Rule|Form)\ [\dIVX]+[A-Z]?)\b""",
    re.VERBOSE,
)
# Characters. Text with no full stops is no sentence.
_LONGEST_SENTENCE = 3000


@dataclass(frozen=True)
class Sentence:
    text: str
    boilerplate: float = 0
    """1 if it speaks of the document itself, or else the share of its words that another company has written too."""


@dataclass(frozen=True)
class Prose:
    passage: IndexedPassage
    sentences: list[Sentence]

    @property
    def boilerplate(self) -> float:
        return sum(len(it.text) * it.boilerplate for it in self.sentences) / sum(len(it.text) for it in self.sentences)


def source_of(passage: IndexedPassage) -> str:
    """Return whose it is: its company's, or else its document's."""
    return passage.author or passage.document or ""


def read_prose(passages: Sequence[IndexedPassage]) -> list[Prose]:
    """Return the passages that have prose. A sentence counts once in a document, and a copied passage once."""
    read = [(it, {text: _runs(text) if it.author else [] for text in _sentences(it.text)}) for it in passages]
    writers, shared = dict[int, str | None](), set[int]()
    for passage, found in read:
        for runs in found.values():
            shared.update(run for run in runs if writers.setdefault(run, passage.author) != passage.author)
    said, copied, prose = set[tuple[str | None, str]](), set[tuple[str | None, str]](), []
    for passage, found in read:
        new = [
            Sentence(text, 1 if _OF_THE_DOCUMENT.search(text) else sum(it in shared for it in runs) / (len(runs) or 1))
            for text, runs in found.items()
            if (passage.document, text) not in said
        ]
        if new and (passage.author, passage.text) not in copied:
            prose.append(Prose(passage, new))
        said.update((passage.document, text) for text in found)
        copied.add((passage.author, passage.text))
    return prose


def _sentences(text: str) -> Iterator[str]:
    text = "\n".join("" if is_row(line) else line for line in text.split("\n"))
    for start, end in sentences(text):
        if end - start <= _LONGEST_SENTENCE and is_prose(sentence := " ".join(text[start:end].split())):
            yield sentence


def _runs(sentence: str) -> list[int]:
    said = [word for word in words(sentence) if word.isalpha()]
    return [hash(tuple(said[start : start + _RUN])) for start in range(len(said) - _RUN + 1)]
