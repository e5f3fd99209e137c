"""Topics of prose, by factorising its passages and their noun phrases. The phrases that mark a topic name it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.fuzz import token_set_ratio
from scipy import sparse

from tidegraph.graph.factorisation import Matrix, factorise
from tidegraph.search.themes.prose import Prose, Sentence, source_of
from tidegraph.text.key_phrases import Phrase, Phrases
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import stem, terms

_MOST_TOPICS, _MOST_PHRASES = 28, 6000
# Fewer passages than this are cut into pieces of a few sentences, since a phrase has to recur to mark anything.
_FEW_PASSAGES, _SENTENCES_A_PIECE = 30, 4
# A passage is on a topic that has this share of its weight, and this share of what the topic's best passage has.
_OF_THE_PASSAGE, _OF_THE_BEST = 0.3, 0.2
# A topic or a sentence with this share of boilerplate is left out. With less, it loses rank in proportion.
_BOILERPLATE = 0.3
# Beside the weightiest topic, one with less than this is no theme.
_SLIGHTEST = 0.2
_FEW_DOCUMENTS = 10
# A name says who or where, and less of what, so it counts for this much in naming a topic.
_PROPER_NAME = 0.5
_LEAST_BURST, _FULL_BURST = 0.1, 0.7
# A name has up to three phrases, each with a quarter of the best one's score.
_NAMING, _WEAKEST_NAME = 3, 0.25
_QUOTED_FROM, _QUOTES = 25, 2
_SHORTEST_QUOTE, _LONGEST_QUOTE = 10, 48
_SAME_WORDS = 80


@dataclass(frozen=True)
class Quote:
    text: str
    passage: IndexedPassage


@dataclass(frozen=True)
class Topic:
    phrases: list[str]
    quotes: list[Quote]
    passages: list[IndexedPassage]
    weight: float


def find_topics(prose: Sequence[Prose], phrases: Phrases, subject: Collection[str], seed: int) -> list[Topic]:
    """Return the topics, the weightiest first. `subject` has the terms that all the prose was chosen for."""
    if not prose:
        return []
    if len(prose) < _FEW_PASSAGES:
        prose = [
            Prose(it.passage, it.sentences[start : start + _SENTENCES_A_PIECE])
            for it in prose
            for start in range(0, len(it.sentences), _SENTENCES_A_PIECE)
        ]
    table = _Table(prose, phrases, subject)
    count = min(round(1.2 * math.sqrt(len(prose))), _MOST_TOPICS, len(prose) // 3, len(table.columns) // 3)
    if not count:
        return []
    w, h = factorise(table.weighted(), count, seed)
    topics = []
    for strengths, marks in zip(w.T, h, strict=True):
        on = np.flatnonzero(
            (strengths > _OF_THE_PASSAGE * w.sum(axis=1)) & (strengths >= _OF_THE_BEST * strengths.max())
        )
        if len(on) > 1 and (topic := table.topic(on, strengths, marks)):
            topics.append(topic)
    named: dict[str, Topic] = {}
    for topic in sorted(topics, key=lambda it: -it.weight):
        if topic.weight >= _SLIGHTEST * max(it.weight for it in topics):
            named.setdefault(topic.phrases[0], topic)
    return list(named.values())


class _Table:
    """How often each passage has each phrase that recurs."""

    def __init__(self, prose: Sequence[Prose], phrases: Phrases, subject: Collection[str]) -> None:
        self.prose, self.subject = prose, set(subject)
        self.found = [[list(phrases.of(one.text)) for one in it.sentences] for it in prose]
        counts = [Counter(it.phrase for sentence in passage for it in sentence) for passage in self.found]
        # What was asked for, and the writers' own names, are in every topic.
        given = self.subject.union(*(terms(author) for author in {it.passage.author or "" for it in prose}))
        recurring = [
            phrase
            for phrase, having in Counter(phrase for passage in counts for phrase in passage).most_common()
            if 1 < having <= max(len(prose) / 2, 2) and not given.issuperset(map(stem, phrase))
        ]
        self.phrases = recurring[:_MOST_PHRASES]
        self.columns = {phrase: n for n, phrase in enumerate(self.phrases)}
        self.telling = np.array(
            [min(len(it), 2) * (_PROPER_NAME if phrases.names.issuperset(it) else 1) for it in self.phrases]
        )
        self.counts = _sparse(
            [{self.columns[it]: n for it, n in passage.items() if it in self.columns} for passage in counts],
            len(self.columns),
        )
        self.having, self.uses = (self.counts > 0).sum(axis=0), self.counts.sum(axis=0)
        self.spellings: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self.whole = np.zeros(len(self.columns))
        for it in (it for passage in self.found for one in passage for it in one if it.phrase in self.columns):
            self.spellings[it.phrase][it.written] += 1
            self.whole[self.columns[it.phrase]] += it.whole
        self.boilerplate = np.array([it.boilerplate for it in prose])
        self.sources = np.unique([source_of(it.passage) for it in prose], return_inverse=True)[1]
        # Residual IDF. A topic's words come in bursts: a passage that has one has it again. "Way" and "result" do not.
        by_chance = len(prose) * (1 - np.exp(-self.uses / len(prose)))
        self.burst = _LEAST_BURST + np.log(by_chance / self.having).clip(0, _FULL_BURST)

    def weighted(self) -> sparse.csr_array:
        """TF-IDF, favouring phrases that come in bursts and that several sources use. A short passage counts less."""
        # A few documents of no company may be the chapters of one work, in which a scene is a topic.
        are_apart = self.sources.max() >= _FEW_DOCUMENTS or any(it.passage.author for it in self.prose)
        of_source = _sparse([{source * are_apart: 1} for source in self.sources], self.sources.max() + 1)
        shares = (of_source.T @ (self.counts > 0)) / self.having
        spread = ((of_source.sum(axis=0) / len(self.prose)) ** 2).sum() / (shares * shares).sum(axis=0)
        worth = np.log(1 + len(self.prose) / self.having) * np.sqrt(self.burst * spread.clip(0, 1))
        matrix = self.counts.copy()
        matrix.data = (1 + np.log(matrix.data)) * worth[matrix.indices]
        lengths = np.sqrt((matrix * matrix).sum(axis=1))
        return sparse.diags_array(1 / np.maximum(lengths, np.median(lengths[lengths > 0]))) @ matrix

    def topic(self, on: NDArray[np.intp], strengths: Matrix, marks: Matrix) -> Topic | None:
        """Return nothing for a factor that is boilerplate, or that no phrase names and no sentence shows."""
        # Statutes and contracts refer to themselves throughout.
        most = max(_BOILERPLATE, 2 * self.boilerplate.mean())
        own = 1 - np.average(self.boilerplate[on], weights=strengths[on]) / most
        name = self._name(on, marks)
        quotes = _varied(sorted(self._quotes(on, strengths, marks, name), key=lambda scored: -scored[0]))
        if own <= 0 or not quotes:
            return None
        # A passage is counted for the reader only if it has a phrase of the name.
        naming = on[self.counts[on][:, [self.columns[phrase] for phrase in name]].sum(axis=1) > 0]
        # By square roots, what four sources say once outweighs what one says four times.
        reach = np.sqrt(np.bincount(self.sources[on], weights=strengths[on])).sum()
        return Topic(
            phrases=[self.spellings[phrase].most_common(1)[0][0] for phrase in name],
            quotes=quotes,
            passages=list({self.prose[row].passage.id: self.prose[row].passage for row in naming}.values()),
            weight=float(reach * own * math.sqrt(np.average(self.burst, weights=marks))),
        )

    def _name(self, on: NDArray[np.intp], marks: Matrix) -> list[Phrase]:
        """Prefer phrases of several words, that stand by themselves, and that other passages lack."""
        inside = (self.counts[on] > 0).sum(axis=0)
        scores = marks * self.telling * np.sqrt(self.whole / self.uses * inside / self.having) * (inside > 1)
        name: list[Phrase] = []
        for n in np.argsort(-scores.round(9), kind="stable"):
            if len(name) == _NAMING or scores[n] <= _WEAKEST_NAME * scores.max():
                break
            if all(set(self.phrases[n]).isdisjoint(phrase) for phrase in name):
                name.append(self.phrases[n])
        return name

    def _quotes(
        self, on: NDArray[np.intp], strengths: Matrix, marks: Matrix, name: Sequence[Phrase]
    ) -> Iterator[tuple[float, Quote]]:
        """Score the sentences of a topic's best passages that have a phrase of its name."""
        for row in on[np.argsort(-strengths[on], kind="stable")][:_QUOTED_FROM]:
            for sentence, found in zip(self.prose[row].sentences, self.found[row], strict=True):
                has = {it.phrase for it in found}
                named = sum(1 / rank for rank, phrase in enumerate(name, 1) if phrase in has)
                if named and is_quotable(sentence):
                    marked = sum(marks[self.columns[phrase]] for phrase in sorted(has) if phrase in self.columns)
                    asked = 1 + bool(self.subject.intersection(terms(sentence.text)))
                    fit = marked * (1 + named) * asked * math.sqrt(strengths[row]) * (1 - sentence.boilerplate)
                    yield fit / len(sentence.text) ** 0.3, Quote(sentence.text, self.prose[row].passage)


def is_quotable(sentence: Sentence) -> bool:
    """Tell whether it is short, whole, and its writer's own."""
    text = sentence.text
    is_whole = text.lstrip("\"'“‘•· ")[:1].isupper() and not text.endswith(";")
    return is_whole and _SHORTEST_QUOTE <= len(text.split()) <= _LONGEST_QUOTE and sentence.boilerplate < _BOILERPLATE


def _varied(scored: Sequence[tuple[float, Quote]]) -> list[Quote]:
    """Return the best quote, and one nearly as good that says something else: another source's, if there is one."""
    if not scored:
        return []
    best, first = scored[0]
    others = [it for score, it in scored if score > best / 3 and token_set_ratio(it.text, first.text) < _SAME_WORDS]
    others.sort(key=lambda it: source_of(it.passage) == source_of(first.passage))
    return [first, *others][:_QUOTES]


def _sparse(rows: Sequence[dict[int, int]], width: int) -> sparse.csr_array:
    values = np.array([value for row in rows for value in row.values()], dtype=float)
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    return sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), shape=(len(rows), width))
