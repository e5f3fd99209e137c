"""Fit the weights that choose a quotation and decline a question, on the practice sets, and write weights.json.

python -m scripts.fit_quoting CORPORA

Which excerpt answers is a softmax over a question's excerpts. Whether the best one answers is a logistic regression.
The weights for words alone come first, since they choose what the reranker reads. Nothing is sampled.
"""

import argparse
import asyncio
import json
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, softmax

from scripts.bench_documents import index
from scripts.bench_retrieval import add_arguments
from scripts.document_sets import PRACTICE, DocumentQuestion
from scripts.fitting import Floats, logistic, minimum
from scripts.own_service import own_service
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.reranking import Reranker
from tidegraph.schema.endpoints import Endpoints
from tidegraph.search.quoting import weights
from tidegraph.search.quoting.features import Candidate, Matching
from tidegraph.search.quoting.scoring import Scored, score
from tidegraph.search.quoting.weights import Weights
from tidegraph.search.retrieval import Searcher
from tidegraph.store.database import connected
from tidegraph.store.search.passages import PassageIndex

Example = tuple[DocumentQuestion, Scored]

# L2 penalties, chosen by cross-validation on the practice sets.
_EXCERPT_PENALTY, _ANSWERS_PENALTY = 0.5, 0.5
# A question is declined if its best passage is less likely than this to give the answer. At even odds, a few more
# wrong answers go and as many right ones. Words alone tell so little that they need a lower bar.
_LEAST_CHANCE = {False: 0.15, True: 0.4}


def golds(question: DocumentQuestion, candidates: Sequence[Candidate]) -> list[NDArray[np.bool_]]:
    """Return which candidates are in a passage of the evidence, and which give the answer."""
    passages = {it.excerpt.passage.id: it.excerpt.passage for it in candidates}
    evidence = {key for key, passage in passages.items() if question.is_evidence(passage)}

    def gives_answer(candidate: Candidate) -> bool:
        """A figure is as right in another table of its document."""
        excerpt = candidate.excerpt
        is_own = excerpt.is_figures and (excerpt.passage.document or "").endswith(question.document or "")
        in_place = excerpt.passage.id in evidence or (is_own and question.kind == "table")
        return in_place and question.is_right(excerpt.text)

    return [
        np.array([it.excerpt.passage.id in evidence for it in candidates]),
        np.array([*map(gives_answer, candidates)]),
    ]


def fit_excerpts(examples: Sequence[Example]) -> dict[str, float]:
    names = sorted({name for _, scored in examples for it in scored.candidates for name in it.features})
    choices = [
        (features, gold)
        for question, scored in examples
        if question.document
        for features in [_matrix([it.features for it in scored.candidates], names)]
        for gold in golds(question, scored.candidates)
        if gold.any()
    ]

    def loss(fitted: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(fitted)
        for features, gold in choices:
            chances = softmax(features @ fitted)
            total -= np.log(right := chances[gold].sum())
            gradient += features.T @ (chances - chances * gold / right)
        return total, gradient

    return dict(zip(names, minimum(loss, len(names), _EXCERPT_PENALTY), strict=True))


def fit_answers(examples: Sequence[Example], least: float) -> dict[str, float]:
    """Learn whether the best passage gives the answer, and put odds of 0 at the chance `least`."""
    found = [(question, scored) for question, scored in examples if scored.candidates]
    taught = [(question, scored) for question, scored in found if question.quotable or not question.document]
    names = sorted(taught[0][1].signs)
    right = [question.is_right(scored.candidates[0].excerpt.passage.text) for question, scored in taught]
    signs = _matrix([scored.signs for _, scored in taught], names)
    fitted = dict(zip(names, logistic(signs, np.array(right, np.float64), _ANSWERS_PENALTY), strict=True))
    return fitted | {"bias": round(fitted["bias"] - float(logit(least)), 1)}


def fit(matchings: Sequence[tuple[DocumentQuestion, Matching]], reranker: Reranker | None, fitted: Weights) -> None:
    """Change `fitted` in place, so that the next round of scoring uses it."""
    examples = [(question, score(it.asked, it.passages, reranker, it.meaning)) for question, it in matchings]
    examples = [(question, scored) for question, scored in examples if scored.reranked == bool(reranker)]
    fitted.excerpt = fit_excerpts(examples)
    again = [(question, scored.ranked_by(fitted.excerpt)) for question, scored in examples]
    fitted.answers = fit_answers(again, _LEAST_CHANCE[bool(reranker)])


async def search(endpoints: Endpoints, arguments: argparse.Namespace) -> list[tuple[DocumentQuestion, Matching]]:
    embedders, found = Embedders(), []
    async with connected(endpoints.database()) as pool:
        for chosen in PRACTICE.values():
            await index(endpoints, chosen, arguments.corpora)
            for question in chosen.questions(arguments.corpora):
                searcher = await Searcher.over(PassageIndex(pool, chosen.collection), embedders)
                found.append((question, (await searcher.retrieve(question.text, 10, by_graph=True)).scored.matching))
    return found


def _matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, 0) for name in names] for row in rows], np.float64)


def write() -> None:
    fitted = {"by words": weights.BY_WORDS.model_dump(), "reranked": weights.RERANKED.model_dump()}
    weights.FILE.write_text(f"{json.dumps(fitted, indent=2)}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    arguments = parser.parse_args()
    with own_service({"TIDEGRAPH_EMBEDDING_MODEL": "local"}, home=arguments.home) as endpoints:
        matchings = asyncio.run(search(endpoints, arguments))
    fit(matchings, None, weights.BY_WORDS)
    fit(matchings, Reranker(None), weights.RERANKED)
    write()


if __name__ == "__main__":
    main()
