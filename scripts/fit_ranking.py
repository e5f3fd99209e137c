"""Fit the weights of local search on the development half of the retrieval benchmark, and write weights.json.

python -m scripts.fit_ranking CORPORA

The first hop is a logistic regression: is this passage gold? A later hop is a softmax over the passages that could
follow a chain of gold ones. Both losses are convex and nothing is sampled, so there is no seed to choose.
"""

import argparse
import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from scripts.bench_retrieval import add_arguments, index
from scripts.fitting import Floats, logistic, minimum
from scripts.own_service import own_service
from scripts.retrieval_sets import SETS, Question
from tidegraph.llm.embeddings import Embedders
from tidegraph.schema.endpoints import Endpoints
from tidegraph.search.passages.hops import BEAMS, hop_features
from tidegraph.search.passages.indexes import Lookup, best
from tidegraph.search.passages.ranking import WeightedQuestion, match_passages, read_question
from tidegraph.search.passages.weights import FILE, HopFeatures, MatchFeatures, weighted
from tidegraph.search.retrieval import Searcher
from tidegraph.store.database import connected
from tidegraph.store.search.passages import PassageIndex

# The other sets repeat the questions of these.
FITTED_ON = ("2wiki", "2wiki-untitled", "musique")
_TOP_K = 10
# A weak L2 penalty. It only keeps a weight finite where its feature alone would separate the examples.
_PENALTY = 0.1


@dataclass(frozen=True)
class Candidates:
    """The passages that one hop chooses among: a row of features for each, and how much it counts as gold."""

    features: Floats
    gold: Floats


@dataclass(frozen=True)
class _Search:
    lookup: Lookup
    question: WeightedQuestion
    gold: frozenset[str]
    matches: Mapping[str, MatchFeatures]

    def is_gold(self, key: str) -> bool:
        return self.lookup.passages[key].document in self.gold

    def candidates(self, found: Mapping[str, Sequence[float]]) -> Candidates:
        return Candidates(np.array(list(found.values())), np.array(list(map(self.is_gold, found)), np.float64))

    async def later_hops(self, weights: Sequence[float]) -> list[Candidates]:
        """Follow the gold passages that the first hop would keep. Together, a question's hops count as one."""
        scores = {key: weighted(match, weights) for key, match in self.matches.items()}
        chains: list[tuple[str, ...]] = [(key,) for key in best(scores, BEAMS[0]) if self.is_gold(key)]
        hops = []
        for _ in BEAMS:
            found = {
                it: await hop_features(self.lookup, self.question, it) for it in chains if len(it) < len(self.gold)
            }
            hops += [hop for hop in map(self.candidates, found.values()) if hop.gold.any()]
            chains = [(*chain, key) for chain, following in found.items() for key in following if self.is_gold(key)]
        return [Candidates(hop.features, hop.gold / hop.gold.sum() / len(hops)) for hop in hops]


def fit_first_hop(examples: Sequence[Candidates]) -> list[float]:
    features, gold = np.vstack([it.features for it in examples]), np.concatenate([it.gold for it in examples])
    return logistic(features, gold, _PENALTY)


def fit_later_hops(examples: Sequence[Candidates]) -> list[float]:
    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(weights)
        for hop in examples:
            log_shares = log_softmax(hop.features @ weights)
            total -= hop.gold @ log_shares
            gradient += hop.features.T @ (hop.gold.sum() * np.exp(log_shares) - hop.gold)
        return total, gradient

    return minimum(loss, examples[0].features.shape[1], _PENALTY)


async def fit(endpoints: Endpoints, questions: Sequence[tuple[str, Question]]) -> dict[str, dict[str, float]]:
    """Fit on `questions`, each given with its collection."""
    embedders, searches = Embedders(), []
    async with connected(endpoints.database()) as pool:
        for collection, asked in questions:
            lookup = (await Searcher.over(PassageIndex(pool, collection), embedders)).lookup
            question = await read_question(lookup, asked.text)
            searches.append(_Search(lookup, question, asked.gold, await match_passages(lookup, question, _TOP_K)))
        match = fit_first_hop([search.candidates(search.matches) for search in searches])
        hop = fit_later_hops([hop for search in searches for hop in await search.later_hops(match)])
    return {"match": MatchFeatures(*match)._asdict(), "hop": HopFeatures(*hop)._asdict()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    arguments = parser.parse_args()
    sets = {name: SETS[name](arguments.corpora) for name in FITTED_ON}
    development = [(name, it) for name, chosen in sets.items() for it in chosen.questions if not it.held_out]
    with own_service({"TIDEGRAPH_EMBEDDING_MODEL": "local"}, home=arguments.home) as endpoints:
        for name, chosen in sets.items():
            asyncio.run(index(endpoints, name, chosen))
        text = json.dumps(asyncio.run(fit(endpoints, development)), indent=2)
    FILE.write_text(f"{text}\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
