"""Rank a question's excerpts: all by their words, then the likeliest by the cross-encoder and the span reader."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scipy.special import softmax

from tidegraph.llm.reranking import Reranker
from tidegraph.schema.answers import Evidence
from tidegraph.search.answer_types import asks_exactly, asks_to_compare, asks_yes_or_no, could_answer
from tidegraph.search.quoting import weights
from tidegraph.search.quoting.cells import columns_of_period
from tidegraph.search.quoting.excerpts import Excerpt
from tidegraph.search.quoting.features import Candidate, Features, Matching, context_of
from tidegraph.search.quoting.needs import Asked
from tidegraph.search.quoting.ruling_out import is_ruled_out
from tidegraph.search.quoting.weights import weighted
from tidegraph.text.dictionary import is_english

PASSAGES = 30
"""How many of the first search's passages are cut into excerpts."""
AS_GOOD = 0.02
"""An excerpt that suits the question better by a rule may lead, if it has this chance beside the best one's."""
# Excerpts past these have next to no chance.
_KEPT = 400
# Characters that the cross-encoder reads for one question, the question's own included: about 6,000 tokens.
_BUDGET = 26_000
# The reader costs three times as much a token. It gets the best few windows, widened to this many words.
_READ, _READ_WORDS = 4, 150
# Sentences of those windows that the cross-encoder scores again by themselves.
_ALONE = 12
# The models' logits lie within this, either way.
_LOGITS = 10
# Of a row, the cross-encoder reads the end of its caption and its first figures.
_CAPTION_WORDS, _FIGURES = 16, 2
# The language is told from this many of the best excerpts.
_SAMPLED = 10


@dataclass(frozen=True)
class Scored:
    matching: Matching
    candidates: list[Candidate]
    """Best first. With the reranker, only those that it read."""
    by_words: Mapping[str, float]
    """Each passage's chance before reranking."""
    reranked: bool

    @cached_property
    def chances(self) -> Mapping[str, float]:
        """Each passage's chance of holding the answer."""
        return _by_passage(self.candidates)

    @property
    def signs(self) -> Features:
        """What tells whether the best excerpt answers at all."""
        best, matching = self.candidates[0], self.matching
        passage, own = best.excerpt.passage, best.features
        names = [need for need in matching.asked.needs if need.is_name]
        in_view, is_figures = context_of(best), best.excerpt.is_figures
        unmet = sum(need.met(in_view) < 1 for need in matching.asked.needs)
        signs = {
            "bias": 1,
            "words not in view": 0 if is_figures else 1 - matching.share(in_view),
            "words not in the table": 1 - matching.share(in_view) if is_figures else 0,
            "a word is not in the table": is_figures and unmet > 0,
            "asks for a name or a number": not is_figures and asks_exactly(matching.asked.core),
            "words in the passage": matching.share(matching.said[passage.id]),
            "words in the document": matching.share(matching.in_document[passage.document]),
            "many words": math.log(1 + len(matching.asked.needs)) / 2,
            "yes or no": asks_yes_or_no(matching.asked.core),
            "compares": asks_to_compare(matching.asked.text),
            "meaning": own["meaning"],
            "a name is not in the passage": any(not need.met(matching.said[passage.id]) for need in names),
            "chance of the passage": self.chances[passage.id],
            "of a company": bool(passage.author),
            "figures": own.get("figures", 0),
            "label is asked": own.get("label is asked", 0),
            "a known line": max(own.get("label is the line", 0), own.get("label is an input", 0)),
            "kind of answer": own.get("kind of answer", 0),
            "chance of the excerpt": best.chance,
        }
        if self.reranked:
            margins = [it.features["answer's odds"] for it in self.candidates if "answer's odds" in it.features]
            signs |= {
                "window's score": own.get("window's score", 0),
                "row's score": own.get("row's score", 0),
                "best of the cross-encoder": max(it.features["passage's score"] for it in self.candidates),
                "answer's odds": own.get("answer's odds", 0),
                "best of the reader": 0 if best.excerpt.is_figures else max(margins, default=0),
            }
        return signs

    def ranked_by(self, fitted: Mapping[str, float]) -> "Scored":
        return replace(self, candidates=ranked(self.candidates, fitted))

    @property
    def answers(self) -> bool:
        fitted = weights.RERANKED if self.reranked else weights.BY_WORDS
        return bool(self.candidates) and weighted(self.signs, fitted.answers) >= 0


def score(
    asked: Asked, passages: Sequence[Evidence], reranker: Reranker | None, meaning: Mapping[str, float] | None = None
) -> Scored:
    matching = Matching(asked, passages[:PASSAGES], meaning)
    candidates = ranked(matching.candidates(), weights.BY_WORDS.excerpt)
    by_words = _by_passage(candidates)
    candidates = ranked([it for it in candidates[:_KEPT] if not is_ruled_out(asked, it)], weights.BY_WORDS.excerpt)
    # Both models know English only.
    sample = " ".join([asked.core, *(it.excerpt.text for it in candidates[:_SAMPLED])])
    if not (reranker and candidates and is_english(sample)):
        return Scored(matching, candidates, by_words, reranked=False)
    candidates = _cross_encoded(asked, candidates, reranker)
    _read(asked, candidates, reranker)
    return Scored(matching, ranked(candidates, weights.RERANKED.excerpt), by_words, reranked=True)


def ranked(candidates: Sequence[Candidate], by: Mapping[str, float]) -> list[Candidate]:
    chances = softmax([weighted(it.features, by) for it in candidates]) if candidates else []
    for candidate, chance in zip(candidates, chances, strict=True):
        candidate.chance = float(chance)
    return sorted(candidates, key=lambda it: -it.chance)


def _by_passage(candidates: Sequence[Candidate]) -> Mapping[str, float]:
    chances = defaultdict[str, float](float)
    for candidate in candidates:
        chances[candidate.excerpt.passage.id] += candidate.chance
    return dict(chances)


def _windows(candidates: Sequence[Candidate], size: int | None = None) -> Iterator[Sequence[Excerpt]]:
    """Yield the window around each candidate that no earlier window holds."""
    seen: set[Excerpt] = set()
    for candidate in candidates:
        if candidate.excerpt not in seen:
            yield (window := candidate.window(size) if size else candidate.window())
            seen.update(window)


def _cross_encoded(asked: Asked, candidates: Sequence[Candidate], reranker: Reranker) -> list[Candidate]:
    """Return the candidates in the windows that fit the budget, with those windows' scores."""
    windows: list[Sequence[Excerpt]] = []
    texts, room = [], _BUDGET
    for window in _windows(candidates):
        text = _shown(asked, window)
        if (room := room - len(text) - len(asked.spelled_out)) < 0 and windows:
            break
        windows.append(window)
        texts.append(text)
    of_excerpt: dict[Excerpt, float] = {}
    of_passage: dict[str, float] = {}
    for logit, window in sorted(
        zip(reranker.scores(asked.spelled_out, texts), windows, strict=True), key=lambda it: it[0]
    ):
        of_excerpt.update(dict.fromkeys(window, logit / _LOGITS))
        of_passage[window[0].passage.id] = logit / _LOGITS
    kept = [it for it in candidates if it.excerpt in of_excerpt]
    for candidate in kept:
        excerpt = candidate.excerpt
        candidate.features["row's score" if excerpt.is_figures else "window's score"] = of_excerpt[excerpt]
        candidate.features["passage's score"] = of_passage[excerpt.passage.id]
    return kept


def _read(asked: Asked, candidates: Sequence[Candidate], reranker: Reranker) -> None:
    """Give the sentences of the best windows their odds of holding the answer."""
    prose = [it for it in candidates if not it.excerpt.is_figures]
    prose.sort(key=lambda it: -(it.features["window's score"] + it.features["words around"] / 2))
    windows = [window for window, _ in zip(_windows(prose, _READ_WORDS), range(_READ), strict=False)]
    # A line's end is a space to the reader, which keeps the offsets.
    texts = [it[0].passage.text[it[0].start : it[-1].end].replace("\n", " ") for it in windows]
    by_excerpt, read = {it.excerpt: it for it in prose}, dict[Candidate, float]()
    for window, text, marked in zip(windows, texts, reranker.spans(asked.core, texts), strict=True):
        offset, spans = window[0].start, [it for it in marked if could_answer(asked.core, text[it.start : it.end])]
        for excerpt in filter(by_excerpt.__contains__, window):
            inside = (it for it in spans if excerpt.start <= offset + it.start < excerpt.end)
            span, candidate = next(inside, None), by_excerpt[excerpt]
            odds = max(span.margin / _LOGITS, -1) if span else -1
            if candidate not in read or odds > read[candidate]:
                read[candidate] = odds
                candidate.span = span and (offset + span.start, offset + span.end)
    for candidate, odds in read.items():
        candidate.features |= {"read": 1, "answer's odds": odds, "is marked": odds > 0}
    finalists = sorted(read, key=lambda it: -(read[it] + it.features["words"]))[:_ALONE]
    alone = reranker.scores(asked.spelled_out, [_shown(asked, [it.excerpt]) for it in finalists])
    for candidate, logit in zip(finalists, alone, strict=True):
        candidate.features["sentence's score"] = 1 + logit / _LOGITS


def _shown(asked: Asked, window: Sequence[Excerpt]) -> str:
    """Return a window as the cross-encoder reads it, under its heading. A row of figures is put as a sentence."""
    first, passage = window[0], window[0].passage
    if not (first.row and first.is_figures):
        heading = passage.section
        text = " ".join(it.row.statement([]).text if it.row else it.text for it in window)
        return f"{heading}: {text}" if heading and heading not in text else text
    fits = zip(first.row.figures, columns_of_period(asked, first.row, passage), strict=True)
    figures = [column for column, _ in sorted(fits, key=lambda it: not it[1])[:_FIGURES]]
    caption = " ".join(f"{passage.section or ''} {first.row.caption}".split()[-_CAPTION_WORDS:])
    return f"{caption}. {first.row.label} was " + " and ".join(f"{cell} for {name}" for name, cell in figures)
