"""An answer without a model: the sentences that bear most on the question, quoted."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tidegraph.answers.evidence import Statement
from tidegraph.answers.terms import terms
from tidegraph.documents.sentences import sentences
from tidegraph.schema.answers import Evidence

_SHORTEST, _LONGEST = 110, 480
_PASSAGES = 8
_FROM_ONE_PASSAGE = 2
# A later quote has to be at least this good, beside the first.
_WORTH_ADDING = 0.3
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:$|[.;:,](?=\s))|\S.{{0,{_LONGEST}}}(?=\s)|\S{{1,{_LONGEST}}}", re.DOTALL)


@dataclass(frozen=True)
class Excerpt:
    passage: str
    start: int
    end: int
    text: str
    shares: Mapping[str, float]
    """The question's terms that it has, each with its share of the question."""
    standing: float
    """What its passage and its form count for, before its words do."""

    def worth(self, meaning: float = 0.0, quoted: Mapping[str, int] | None = None) -> float:
        said = sum(share * 0.6 ** (quoted or {}).get(term, 0) for term, share in self.shares.items())
        return self.standing * (0.05 + said + meaning)


def quotes(question: str, passages: Sequence[Evidence], limit: int = 3) -> list[Statement]:
    """Quote from `passages`, which are best first, by words alone."""
    return choose([excerpt for excerpt in excerpts(question, passages) if excerpt.shares], {}, limit)


def excerpts(question: str, passages: Sequence[Evidence]) -> list[Excerpt]:
    """Return what could be quoted from the best of `passages`, the most promising first."""
    spans = [(rank, item, span) for rank, item in enumerate(passages[:_PASSAGES]) for span in _spans(item.text)]
    asked = set(terms(question))
    found = [asked.intersection(terms(item.text[start:end])) for _, item, (start, end) in spans]
    counts = Counter(term for held in found for term in held)
    weights = {term: math.log(1 + len(spans) / count) for term, count in sorted(counts.items())}
    total = sum(weights.values())
    candidates = []
    for (rank, item, (start, end)), held in zip(spans, found, strict=True):
        text = " ".join(item.text[start:end].split())
        standing = (1 + rank) ** -0.35 * (1.15 if start == 0 else 1) * min(1, 0.3 + len(text) / _SHORTEST)
        shares = {term: weights[term] / total for term in sorted(held)}
        candidates.append(Excerpt(item.id, start, end, _marked(text, item.text, start, end), shares, standing))
    return sorted(candidates, key=lambda excerpt: -excerpt.worth())


def choose(candidates: Sequence[Excerpt], meaning: Mapping[str, float], limit: int) -> list[Statement]:
    """Take the best excerpt, then those that add most to it. `meaning` gives a text's cosine to the question."""
    chosen: list[Excerpt] = []
    quoted = Counter[str]()
    floor = 0.0
    while len(chosen) < limit and (candidates := [excerpt for excerpt in candidates if _is_new(excerpt, chosen)]):
        worths = [excerpt.worth(1.5 * max(meaning.get(excerpt.text, 0), 0), quoted) for excerpt in candidates]
        if (worth := max(worths)) < floor:
            break
        floor = floor or worth * _WORTH_ADDING
        chosen.append(candidates[worths.index(worth)])
        quoted.update(list(chosen[-1].shares))
    return [Statement(text=f"“{excerpt.text}”", cites=[excerpt.passage]) for excerpt in chosen]


def _is_new(excerpt: Excerpt, chosen: Sequence[Excerpt]) -> bool:
    same = [other for other in chosen if other.passage == excerpt.passage]
    overlaps = any(excerpt.start < other.end and other.start < excerpt.end for other in same)
    return len(same) < _FROM_ONE_PASSAGE and not overlaps and all(other.text != excerpt.text for other in chosen)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence, with those after it while it is too short to stand alone. A long one comes in parts."""
    parts = [piece.span() for start, end in sentences(text) for piece in _PIECE.finditer(text, start, end)]
    for n, (start, end) in enumerate(parts):
        for _, further in parts[n + 1 :]:
            if end - start >= _SHORTEST or further - start > _LONGEST:
                break
            end = further
        yield start, end


def _marked(quote: str, text: str, start: int, end: int) -> str:
    """Show where a quote starts or stops inside a sentence."""
    opens = start and quote[0].islower()
    stops = text[end:].strip() and (quote[-1].isalnum() or quote[-1] in ",;:")
    return f"{'…' if opens else ''}{quote}{' …' if stops else ''}"
