"""An answer without a model: the sentences that bear most on the question, quoted."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tidegraph.answers.evidence import Statement
from tidegraph.answers.wanted import topic_of, wanted_pattern
from tidegraph.schema.answers import Evidence
from tidegraph.text.sentences import sentences
from tidegraph.text.terms import terms, words

_SHORTEST, _LONGEST = 110, 480
_AROUND, _IN_CONTEXT = 200, 420
_WANTED = "?"
_PASSAGES = 8
_FROM_ONE_PASSAGE = 2
# A later quote has to be at least this good, beside the first.
_WORTH_ADDING = 0.25
_WITHOUT_NAME = 0.6
_NAME = re.compile(r"(?<=\s)[A-Z][a-z]+")
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:$|[.;:,](?=\s))|\S.{{0,{_LONGEST}}}(?=\s)|\S{{1,{_LONGEST}}}", re.DOTALL)


@dataclass(frozen=True)
class Excerpt:
    passage: Evidence
    start: int
    end: int
    shares: Mapping[str, float]
    """The question's terms that it has, each with its share of the question."""
    standing: float
    """What its passage and its form count for, before its words do."""

    @cached_property
    def text(self) -> str:
        """The quote, marked where it starts or stops inside a sentence."""
        whole = self.passage.text
        quote = " ".join(whole[self.start : self.end].split())
        opens = self.start and quote[0].islower()
        stops = whole[self.end :].strip() and (quote[-1].isalnum() or quote[-1] in ",;:")
        return f"{'…' if opens else ''}{quote}{' …' if stops else ''}"

    def in_context(self) -> "Excerpt":
        """Add the sentence after it and the one before, as far as the quote stays short."""
        start, end, parts = self.start, self.end, _parts(self.passage.text)
        after = next((stop for _, stop in parts if stop > end), end)
        end = after if after - start <= _IN_CONTEXT else end
        before = next((first for first, _ in reversed(parts) if first < start), start)
        return replace(self, start=before if end - before <= _IN_CONTEXT else start, end=end)

    def worth(self, meaning: float = 0.0, quoted: Mapping[str, int] | None = None) -> float:
        said = sum(share * 0.6 ** (quoted or {}).get(term, 0) for term, share in self.shares.items())
        return self.standing * (0.05 + said + meaning)


def quotes(question: str, passages: Sequence[Evidence], limit: int = 3) -> list[Statement]:
    """Quote from `passages`, which are best first, by words alone."""
    return choose([excerpt for excerpt in excerpts(question, passages) if excerpt.shares], {}, limit)


def excerpts(question: str, passages: Sequence[Evidence]) -> list[Excerpt]:
    """Return what could be quoted from the best of `passages`, the most promising first."""
    asked, pattern = set(topic_of(question) or terms(question)), wanted_pattern(question)
    spans = [(rank, item, span) for rank, item in enumerate(passages[:_PASSAGES]) for span in _spans(item.text)]
    found = [asked.intersection(terms(item.text[start:end])) for _, item, (start, end) in spans]
    names = set(words(" ".join(_NAME.findall(question))))
    counts = Counter(term for held in found for term in held)
    weights = {term: math.log(1 + len(spans) / count) for term, count in sorted(counts.items())}
    total = sum(weights.values())
    candidates = []
    for (rank, item, (start, end)), held in zip(spans, found, strict=True):
        text = " ".join(item.text[start:end].split())
        standing = (1 + rank) ** -0.25 * (1.1 if start == 0 else 1) * min(1, 0.3 + len(text) / _SHORTEST)
        # A stem also finds the "bell" in Belle, and a neighbour's name says less than its own.
        if names and names.isdisjoint(words(text)):
            standing *= _WITHOUT_NAME
        # A sentence says "he" or "it" of what those around it name.
        around = terms(item.text[max(start - _AROUND, 0) : end + _AROUND]) if held else []
        shares = {term: weights[term] / total * (1 if term in held else 0.5) for term in weights if term in around}
        if held and pattern and pattern.search(text):
            shares[_WANTED] = 0.7 * sum(shares.values())
        candidates.append(Excerpt(item, start, end, shares, standing))
    return sorted(candidates, key=lambda excerpt: -excerpt.worth())


def choose(
    candidates: Sequence[Excerpt], meaning: Mapping[str, float], limit: int, *, widen_first: bool = False
) -> list[Statement]:
    """Take the best excerpt, then those that add most to it. `meaning` gives a text's cosine to the question."""
    chosen: list[Excerpt] = []
    quoted = Counter[str]()
    floor = 0.0
    while len(chosen) < limit and (candidates := [excerpt for excerpt in candidates if _is_new(excerpt, chosen)]):
        worths = [excerpt.worth(1.5 * max(meaning.get(excerpt.text, 0), 0), quoted) for excerpt in candidates]
        if (worth := max(worths)) < floor:
            break
        floor = floor or worth * _WORTH_ADDING
        best = candidates[worths.index(worth)]
        chosen.append(best.in_context() if widen_first and not chosen else best)
        quoted.update(list(chosen[-1].shares))
    return [Statement(text=f"“{excerpt.text}”", cites=[excerpt.passage.id]) for excerpt in chosen]


def _is_new(excerpt: Excerpt, chosen: Sequence[Excerpt]) -> bool:
    same = [other for other in chosen if other.passage.id == excerpt.passage.id]
    overlaps = any(excerpt.start < other.end and other.start < excerpt.end for other in same)
    return len(same) < _FROM_ONE_PASSAGE and not overlaps and all(excerpt.text not in other.text for other in chosen)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence, with those after it while it is too short to stand alone. A long one comes in parts."""
    parts = _parts(text)
    for n, (start, end) in enumerate(parts):
        for _, further in parts[n + 1 :]:
            if end - start >= _SHORTEST or further - start > _LONGEST:
                break
            end = further
        yield start, end


def _parts(text: str) -> list[tuple[int, int]]:
    return [piece.span() for start, end in sentences(text) for piece in _PIECE.finditer(text, start, end)]
