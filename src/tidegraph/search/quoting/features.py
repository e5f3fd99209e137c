"""How an excerpt matches a question by its words, its place and its period. Each feature is about 1 at most."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise

from tidegraph.schema.answers import Evidence
from tidegraph.search.answer_types import (
    CAUSE,
    answer_pattern,
    asks_for_cause,
    asks_to_compare,
    definition_of,
    name_to_define,
)
from tidegraph.search.periods import agrees, is_of_period, period_of
from tidegraph.search.quoting.cells import columns_of_period
from tidegraph.search.quoting.excerpts import Excerpt, around, excerpts_of
from tidegraph.search.quoting.glossary import bare, entries, line_labelled, roots, statement_titled
from tidegraph.search.quoting.needs import Asked, Need, form_named
from tidegraph.search.quoting.segments import Segment
from tidegraph.search.quoting.table_rows import TableRow

Features = dict[str, float]

WINDOW = 90
"""Words: about what the cross-encoder's training passages have."""
# Words. A shorter excerpt is more often a heading or an exclamation than an answer.
_FULL_SENTENCE = 12
# A figure of fewer digits recurs by chance.
_TELLING_DIGITS = 3
# What may happen fills a filing's risk factors, and has the words of every question.
_HEDGED = re.compile(r"\b(?:could|may|might)\b")
# A row of "non-votes" counts no votes.
_NEGATED = re.compile(r"(?<=\bnon)-\w+", re.IGNORECASE)


@dataclass(eq=False)
class Candidate:
    excerpt: Excerpt
    neighbours: Sequence[Excerpt]
    """All of its passage's excerpts, among which it stands at `place`."""
    place: int
    features: Features = field(default_factory=dict)
    chance: float = 0.0
    """That it is the one that answers, if any does."""
    span: tuple[int, int] | None = None
    """The words of its passage that the reader marked as the answer."""
    segment: Segment | None = None

    def window(self, size: int = WINDOW) -> Sequence[Excerpt]:
        places = around(self.neighbours, self.place, size)
        return self.neighbours[places.start : places.stop]


class Matching:
    """One question among the passages that were found for it, best first."""

    def __init__(self, asked: Asked, passages: Sequence[Evidence], meaning: Mapping[str, float] | None = None) -> None:
        self.asked = asked
        self.meaning = meaning or {}
        """How near each passage is to the question: 1 for the nearest, 0 for a middling one."""
        self.passages = passages
        self.excerpts = {passage.id: excerpts_of(passage) for passage in passages}
        every = [excerpt for own in self.excerpts.values() for excerpt in own]
        # What most of these excerpts say, such as the hero's name, tells little about any.
        self._rarity = {
            need: math.log(1 + len(every) / (1 + sum(need.met(excerpt.said) == 1 for excerpt in every)))
            for need in (*asked.needs, *asked.hints)
        }
        self.said = {it.id: _said(self.excerpts[it.id]) | self._above(it) for it in passages}
        self.in_document: defaultdict[str | None, set[str]] = defaultdict(set)
        for passage in passages:
            self.in_document[passage.document] |= self.said[passage.id]
        self.anywhere: set[str] = set().union(*self.said.values())
        # A word that no passage has says nothing of which one answers, and a chatty question has many.
        self._usable = [need for need in asked.needs if need.met(self.anywhere)]
        self._usable_hints = [need for need in asked.hints if need.met(self.anywhere)]
        self._compares = asks_to_compare(asked.text)
        self._printed = Counter(
            figure
            for own in self.excerpts.values()
            for figure in {_digits(cell) for it in own if it.row for _, cell in it.row.figures}
        )
        self._asked_roots = {root for need in asked.needs for wording in need.wordings for root in wording}
        self._pairs = set(pairwise(roots(asked.core)))
        self._answer_type, self._cause = answer_pattern(asked.core), asks_for_cause(asked.core)
        self._defined = name_to_define(asked.core)

    def _above(self, passage: Evidence) -> set[str]:
        headings = {name for it in self.excerpts[passage.id] if it.row for name in (it.row.group, *it.row.columns)}
        return {root for text in (_heading(passage), *headings) for root in roots(text)}

    def in_tables(self, document: str | None) -> set[str]:
        """Return the roots of the labels and column headings of a document's figures."""
        every = (it for own in self.excerpts.values() for it in own if it.passage.document == document)
        rows = [it.row for it in every if it.row and it.is_figures]
        return {root for row in rows for text in (row.label, *row.columns) for root in roots(_NEGATED.sub("", text))}

    def share(self, said: Set[str], needs: Sequence[Need] | None = None) -> float:
        """Return how much of the question these roots meet, from 0 to 1."""
        needs = self.asked.needs if needs is None else needs
        total = sum(self._rarity[need] for need in needs)
        return sum(self._rarity[need] * need.met(said) for need in needs) / total if total else 0.0

    def _match(self, said: Set[str]) -> float:
        return self.share(said, self._usable)

    def candidates(self) -> list[Candidate]:
        found = []
        for rank, passage in enumerate(self.passages):
            own, shared = self.excerpts[passage.id], self._of_passage(passage, rank)
            for place, excerpt in enumerate(own):
                candidate = Candidate(excerpt, own, place)
                row = excerpt.row if excerpt.is_figures else None
                candidate.features = shared | (self._of_figures(excerpt, row) if row else self._of_sentence(candidate))
                found.append(candidate)
        return found

    def _of_passage(self, passage: Evidence, rank: int) -> Features:
        of_period = agrees(self.asked.period, period_of(passage))
        return {
            "rank": -math.log(1 + rank) / 3,
            "meaning": self.meaning.get(passage.id, 0),
            "passage words": self._match(self.said[passage.id]),
            "document words": self._match(self.in_document[passage.document]),
            "section words": self._match(set(roots(passage.section or ""))),
            "hinted words": self.share(self.said[passage.id], self._usable_hints),
            "document of the period": of_period is True,
            "document of the form": self.asked.form is not None and self.asked.form == form_named(passage.form or ""),
            "document is a report": (passage.form or "").startswith(("10-", "20-")),
            "document of another period": of_period is False,
        }

    def _of_sentence(self, candidate: Candidate) -> Features:
        excerpt, place = candidate.excerpt, candidate.place
        before = _said(candidate.neighbours[max(place - 1, 0) : place])
        own = self._match(excerpt.said)
        of_period = is_of_period(self.asked.period, excerpt.text, excerpt.passage)
        has_figure = bool(re.search(r"[$€£¥]\s?\d|\d\s?%", excerpt.text))
        return {
            "words": own,
            "hinted words here": self.share(excerpt.said, self._usable_hints),
            "in a filing": bool(excerpt.passage.author),
            "an amount in a filing": bool(excerpt.passage.author) and has_figure,
            "a cause in a filing": bool(excerpt.passage.author and CAUSE.search(excerpt.text)),
            "hedged in a filing": bool(excerpt.passage.author and _HEDGED.search(excerpt.text)),
            "words before": self._match(excerpt.said | before) - own,
            "words around": self._match(_said(candidate.window())),
            "pairs of words": len(self._pairs.intersection(pairwise(roots(excerpt.text)))) / (len(self._pairs) or 1),
            "new words": min(len(excerpt.said - self._asked_roots) / _FULL_SENTENCE, 1),
            "short": 1 - min(excerpt.size / _FULL_SENTENCE, 1),
            "unfinished": excerpt.text[-1].isalnum() or excerpt.text[-1] in ":?",
            "kind of answer": bool(own and self._answer_type and self._answer_type.search(excerpt.text)),
            "defines": bool(self._defined and re.search(definition_of(self._defined), excerpt.text)),
            "figure for a line": has_figure and bool(self.asked.entries("line") or self.asked.inputs),
            "sentence of the period": of_period is True,
            "sentence of another period": of_period is False,
        }

    def _of_figures(self, excerpt: Excerpt, row: TableRow) -> Features:
        asked, passage = self.asked, excerpt.passage
        label, line = bare(row.label), line_labelled(row.label)
        periods = columns_of_period(asked, row, passage)
        fitting = [cell for (_, cell), fits in zip(row.figures, periods, strict=True) if fits is not False]
        statement = next(filter(None, map(statement_titled, (*row.titles, passage.section or ""))), None)
        own_statement = entries()[line].statement if line else None
        beside = {line_labelled(it.row.label) for it in self.excerpts[passage.id] if it.row and line in asked.inputs}
        above = set(roots(" ".join([row.caption, *row.columns, _heading(passage)])))
        telling = [digits for digits in map(_digits, fitting) if len(digits) >= _TELLING_DIGITS]
        return {
            "figures": 1,
            "figures for a cause": self._cause,
            "figures to compare": self._compares,
            "hinted label": self.share(set(roots(row.label)), self._usable_hints),
            "a standard line": bool(line),
            "label words": self._match({*roots(row.label or row.caption), *roots(row.group)}),
            "table words": self._match(excerpt.said | above),
            "label is asked": sum(root in self._asked_roots for root in label) / (len(label) or 1),
            "label is the line": bool(line) and any(it.entry and it.entry.key == line for it in asked.needs),
            "label is an input": line in asked.inputs,
            "inputs beside": (line in asked.inputs) * len(beside.intersection(asked.inputs)) / (len(asked.inputs) or 1),
            "in its statement": bool(statement) and statement == own_statement and not row.is_again,
            "in another statement": bool(statement and own_statement) and statement != own_statement,
            "in the named statement": any(it.entry and it.entry.key == statement for it in asked.hints),
            "is a change": (statement, own_statement) == ("cash_flows", "position") and line != "cash",
            "printed again": math.log(max((self._printed[digits] for digits in telling), default=1)) / 2,
            "column of the period": True in periods,
            "columns of other periods": False in periods and True not in periods,
        }


def context_of(candidate: Candidate) -> set[str]:
    """Return the roots that a reader of the excerpt has in view."""
    excerpt = candidate.excerpt
    above = [excerpt.row.caption, *excerpt.row.columns] if excerpt.row else []
    above += ["percent percentage"] if excerpt.row and "%" in excerpt.text else []
    return _said(candidate.window()) | set(roots(" ".join([*above, _heading(excerpt.passage)])))


def _heading(passage: Evidence) -> str:
    return " ".join(filter(None, [passage.form or passage.title, passage.section]))


def _said(excerpts: Iterable[Excerpt]) -> set[str]:
    return {root for excerpt in excerpts for root in excerpt.said}


def _digits(cell: str) -> str:
    return "".join(filter(str.isdigit, cell))
