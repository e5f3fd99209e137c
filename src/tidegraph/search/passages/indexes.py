"""One question's look-ups in the word and vector indexes, each made once."""

import heapq
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from tidegraph.store.search.passages import PassageIndex
from tidegraph.text.passages import EntityName, IndexedPassage
from tidegraph.text.terms import term_group, words

Group = tuple[str, ...]


class Lookup:
    """Reads a bounded part of a collection: the passages that hold given terms, and those near a given text."""

    def __init__(self, index: PassageIndex) -> None:
        self.index = index
        self.passages: dict[str, IndexedPassage] = {}
        self._postings: dict[Group, frozenset[str]] = {}

    async def within(self, documents: Sequence[UUID]) -> "Lookup":
        """Return the look-ups of these documents. What either loads, both have."""
        narrower = Lookup(self.index.within(documents))
        narrower.passages = self.passages
        await narrower.index.count()
        return narrower

    async def fetch(self, groups: Iterable[Group]) -> None:
        """Find, for each group of terms, the passages that hold them all."""
        if missing := [group for group in dict.fromkeys(groups) if group and group not in self._postings]:
            self._postings.update(zip(missing, await self.index.holding(missing), strict=True))

    async def load(self, ids: Iterable[str]) -> list[IndexedPassage]:
        """Return the passages in a fixed order. One that was removed a moment ago is left out."""
        wanted = sorted(set(ids))
        if missing := [key for key in wanted if key not in self.passages]:
            self.passages.update((passage.id, passage) for passage in await self.index.load(missing))
        return [self.passages[key] for key in wanted if key in self.passages]

    def postings(self, *group: str) -> frozenset[str]:
        return self._postings.get(group, frozenset())

    def rarity(self, count: int) -> float:
        """Inverse document frequency, scaled so that it is 1 for what a single passage holds."""
        size = max(self.index.size, count, 1)
        return math.log((size + 1) / (max(count, 1) - 0.5)) / math.log(2 * (size + 1))

    async def mentioning(self, entities: Sequence[EntityName]) -> list[frozenset[str]]:
        """Return the passages that mention each entity: those that the graph knows of, and those with its name."""
        groups = [term_group(words(entity.name)) for entity in entities]
        await self.fetch(groups)
        known = await self.index.mentioning([entity.entity_id for entity in entities])
        return [held | self.postings(*group) for held, group in zip(known, groups, strict=True)]

    def coverage(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Return each passage's share of `weights`."""
        total, shares = sum(weights.values()), defaultdict[str, float](float)
        for term, weight in weights.items():
            for key in self.postings(term):
                shares[key] += weight / total
        return dict(shares)

    async def closeness(self, text: str, ids: Sequence[str], otherwise: Mapping[str, float]) -> dict[str, float]:
        """Return how near each passage is to `text` in meaning: 1 for the nearest, 0 for a middling one.

        Embedding models differ in the range of their cosines, so only the spread among `ids` is used. A passage
        without vectors is placed by `otherwise`.
        """
        cosines = await self.index.cosines(text, ids)
        return spread({key: otherwise.get(key, 0.0) for key in ids}) | spread(cosines)


def best(scores: Mapping[str, float], limit: int) -> list[str]:
    return heapq.nsmallest(limit, scores, key=lambda key: (-scores[key], key))


def spread(scores: Mapping[str, float]) -> dict[str, float]:
    if not scores:
        return {}
    top, middle = max(scores.values()), statistics.median_low(scores.values())
    return {key: max(-1.0, 1 - (top - score) / (top - middle or 1)) for key, score in scores.items()}
