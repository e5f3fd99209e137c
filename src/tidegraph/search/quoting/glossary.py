"""The words of financial statements, as `glossary.toml` lists them."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal

from tidegraph.text.dictionary import lemma
from tidegraph.text.terms import STOP_WORDS, stem, words

Phrase = tuple[str, ...]

# "Other current assets" are not current assets.
OTHER = "other"
_MEANINGLESS = STOP_WORDS - {OTHER}
_INITIALS = re.compile(r"\b([A-Z]{1,2})[&.]([A-Z])\b\.?")
# A label gives its other sign in brackets, as in "Net income/(loss)", and a note's number, and may end in ", net".
_ASIDE = re.compile(r"/?\s*\([^()]*\)\s*/?|\[[^][]*\]|,\s*net\b.*")


@dataclass(frozen=True)
class Entry:
    kind: Literal["line", "measure", "statement", "synonym"]
    key: str
    names: tuple[str, ...]
    tags: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    """The keys of the lines that a measure is worked out from."""
    statement: str | None = None

    @property
    def phrases(self) -> list[Phrase]:
        return list(map(roots, self.names))


@lru_cache(maxsize=20_000)
def roots(text: str) -> Phrase:
    """Return the words that carry meaning, in a form that "sold" and "sells" share. "SG&A" is one word."""
    return tuple(_root(word) for word in words(_INITIALS.sub(r"\1\2 ", text)) if word not in _MEANINGLESS)


@lru_cache(maxsize=100_000)
def _root(word: str) -> str:
    # Stems do join plurals, where the dictionary takes "skies" for "ski".
    return stem(word if word.endswith("s") else lemma(word))


@cache
def _listed() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("glossary.toml").read_text(encoding="utf-8"))


def is_reporting(root: str) -> bool:
    return root in roots(_listed()["reporting"])


@cache
def entries() -> dict[str, Entry]:
    listed = _listed()
    found = [
        *(
            Entry("line", key, tuple(it["names"]), tuple(it.get("tags", ())), statement=statement)
            for statement, lines in listed["lines"].items()
            for key, it in lines.items()
        ),
        *(Entry("measure", it["names"][0], tuple(it["names"]), lines=tuple(it["lines"])) for it in listed["measures"]),
        *(Entry("statement", key, tuple(names)) for key, names in listed["statements"].items()),
        *(Entry("synonym", names[0], tuple(names)) for names in listed["synonyms"]),
    ]
    return {entry.key: entry for entry in found}


@cache
def _by_phrase() -> dict[Phrase, Entry]:
    return {phrase: entry for entry in entries().values() for phrase in entry.phrases}


def phrases_in(said: Sequence[str]) -> Iterator[tuple[Phrase, Entry | None]]:
    """Cut roots into the longest phrases that the glossary has, and single words that it has not."""
    known, start = _by_phrase(), 0
    longest = max(map(len, known))
    while start < len(said):
        runs = (tuple(said[start:end]) for end in range(min(start + longest, len(said)), start, -1))
        phrase = next((run for run in runs if run in known), (said[start],))
        yield phrase, known.get(phrase)
        start += len(phrase)


@lru_cache(maxsize=20_000)
def bare(label: str) -> Phrase:
    """Return the roots of a row's label, without its asides."""
    return roots(_ASIDE.sub(" ", label)) or roots(label)


def line_labelled(label: str) -> str | None:
    """Return the key of the line or the measure that a row's label names, and names no more narrowly."""
    entry = _by_phrase().get(bare(label))
    return entry.key if entry and entry.kind in ("line", "measure") else None


@lru_cache(maxsize=2000)
def statement_titled(heading: str) -> str | None:
    return next((entry.key for _, entry in phrases_in(roots(heading)) if entry and entry.kind == "statement"), None)
