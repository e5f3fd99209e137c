"""A passage as a search sees it."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from tidegraph.schema.answers import Evidence, Provenance, RetrievedPassage
from tidegraph.text.terms import STOP_WORDS, heading, stem, subjects, terms, words

# Every passage of a company's document is equally about that company and period, however often it names them. Each
# of those terms counts as said this many times.
_OF_THE_DOCUMENT = 6


@dataclass(frozen=True)
class EntityName:
    """An entity of the graph, by the name that one passage gives it."""

    entity_id: str
    name: str


@dataclass(frozen=True)
class IndexedPassage:
    id: str
    text: str
    title: str = ""
    stated_title: str = ""
    section: str | None = None
    page: int | None = None
    last_page: int | None = None
    document: str | None = None
    dated: date | None = None
    cik: str | None = None
    accession: str | None = None
    position: int = 0
    """From 0, in its document."""
    about: str = ""
    author: str | None = None
    form: str | None = None
    fiscal_period: str | None = None
    period_end: date | None = None
    file: str | None = None
    scanned: bool = False

    @cached_property
    def words(self) -> list[str]:
        return words(f"{heading(self.stated_title, self.section, self.about)}\n{self.text}")

    @cached_property
    def counts(self) -> Counter[str]:
        counts = Counter(stem(word) for word in self.words if word not in STOP_WORDS)
        for term in terms(f"{self.author} {self.about}") if self.author else ():
            counts[term] = _OF_THE_DOCUMENT
        return counts

    @cached_property
    def subjects(self) -> list[tuple[str, ...]]:
        """The names of what it is about, each as its words."""
        return [name for subject in subjects(self.stated_title, self.text) if (name := tuple(words(subject)))]

    @cached_property
    def subject_words(self) -> list[set[str]]:
        return [set(subject) - STOP_WORDS for subject in self.subjects]

    def evidence(self) -> Evidence:
        return Evidence(
            type="Sources",
            id=self.id,
            title=self.title,
            text=self.text,
            page=self.page,
            last_page=self.last_page,
            section=self.section,
            document=self.document,
            accessions=[self.accession] if self.accession else [],
            **self._provenance,
        )

    def retrieved(self, score: float) -> RetrievedPassage:
        return RetrievedPassage(
            title=self.title,
            text=self.text,
            score=round(score, 4),
            id=self.id,
            document=self.document,
            page=self.page,
            last_page=self.last_page,
            section=self.section,
            **self._provenance,
        )

    @property
    def _provenance(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Provenance.model_fields}
