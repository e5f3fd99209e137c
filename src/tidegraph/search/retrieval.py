"""From a request to ranked passages, and to a verdict on whether they bear on the question at all."""

import asyncio
from dataclasses import dataclass, replace

from tidegraph.documents.selecting import select_documents
from tidegraph.evidence.briefs import Brief, Paragraph, Statement
from tidegraph.llm.embeddings import Embedders
from tidegraph.llm.reranking import NOT_RERANKED, Reranker, Rerankers
from tidegraph.schema.answers import Evidence, RetrievedPassage, SearchRequest
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import TidegraphError
from tidegraph.search.finding import find_passages
from tidegraph.search.passages.indexes import Lookup, best
from tidegraph.search.passages.ranking import (
    WeightedQuestion,
    named_entities,
    names_entity,
)
from tidegraph.search.quoting.answer import draft, what_is_missing
from tidegraph.search.quoting.by_segment import mark_segments
from tidegraph.search.quoting.leads import lead_of, rival_companies
from tidegraph.search.quoting.scoring import PASSAGES, Scored, score
from tidegraph.search.quoting.steps import draft_of_steps, takes_steps
from tidegraph.search.quoting.tagged import find_tagged
from tidegraph.search.readings import NO_ANSWER, OVERVIEWS, declined
from tidegraph.search.topics import FRAMING
from tidegraph.store.communities import hierarchy
from tidegraph.store.database import Pool
from tidegraph.store.documents import vectors
from tidegraph.store.search.passages import PassageIndex
from tidegraph.store.search.surroundings import entities
from tidegraph.text.passages import IndexedPassage
from tidegraph.wording import counted, listed

# If none of the first few passages is relevant, later ones are not either.
_JUDGED = 3
# A passage is relevant if its share of the question's words, plus its cosine twice, comes to this.
_RELEVANT = 1.0
# With no vectors, the share alone decides. It is under a half, since a passage may answer one part of a question.
_RELEVANT_BY_WORDS = 0.4
_SUGGESTED = 3
# What is left to a passage that the reranker did not read: enough to keep those in order.
_UNREAD = 0.01
# What the walk's chance counts for beside the reranker's: the best of four values on the development questions.
_WALKED = 0.3
# A question takes the passages that the walk is this sure of, up to this many.
_NEEDED, _STEPS = 0.5, 4


@dataclass(frozen=True)
class SearchResult:
    """A search's brief, and the passages that `retrieve_only` gives in its place."""

    brief: Brief
    passages: list[RetrievedPassage]


@dataclass(frozen=True)
class Retrieval:
    question: WeightedQuestion
    ranked: list[tuple[IndexedPassage, float]]
    relevant: bool
    """False if not even the best passages have to do with the question."""
    scored: Scored
    answer: list[Paragraph]
    """By rule. It is empty if nothing that was found answers."""
    rivals: list[str]
    """The companies whose figure it could mean, if it names none."""
    lacking: str = ""
    """The company or the year that the question names and the documents are not of, as a sentence."""

    @property
    def evidence(self) -> list[Evidence]:
        return [passage.evidence() for passage, _ in self.ranked] if self.relevant else []

    def passages(self) -> list[RetrievedPassage]:
        return [passage.retrieved(score) for passage, score in self.ranked]


@dataclass(frozen=True)
class Searcher:
    """The passages that one request may search."""

    lookup: Lookup
    embedders: Embedders | None
    reranker: Reranker | None = None
    not_reranked: str = ""
    """Why there is no reranker, if one was wanted."""

    @classmethod
    async def open(cls, pool: Pool, embedders: Embedders, request: SearchRequest) -> "Searcher":
        documents = await select_documents(pool, request.collection, request, request.known_on)
        index = PassageIndex(pool, request.collection, documents=documents)
        if request.community:
            where = request.collection, request.community, request.basis, request.period
            index.community = (await hierarchy.find_community(pool, *where))[1].community_id
        return await cls.over(index, embedders, dry_run=request.dry_run)

    @classmethod
    async def over(cls, index: PassageIndex, embedders: Embedders | None, *, dry_run: bool = False) -> "Searcher":
        """Use `embedders` only if the collection has vectors to compare with, and in a dry run only a local one."""
        await index.count()
        stored = index.size and await vectors.stored_model(index.pool, index.collection)
        if not (stored and embedders and embedders.name) or (dry_run and not embedders.is_local):
            return cls(Lookup(index), None)
        embedders.refuse_mixing(index.collection, stored)
        index.embed = embedders.short_texts
        await index.count_unembedded()
        return cls(Lookup(index), embedders)

    async def reranking(self, rerankers: Rerankers) -> "Searcher":
        try:
            return replace(self, reranker=await rerankers.load() if self.index.size else None)
        except TidegraphError as error:
            return replace(self, not_reranked=str(error))

    @property
    def index(self) -> PassageIndex:
        return self.lookup.index

    @property
    def warnings(self) -> list[Notice]:
        found = []
        if self.embedders and (count := self.index.unembedded):
            message = f"{counted(count, 'passage')} may be found by words alone until a build embeds them."
            found.append(Notice(code="not_embedded", message=message))
        if self.not_reranked:
            message = f"The reranker could not be used, so quotations were chosen by their words. {self.not_reranked}"
            found.append(Notice(code=NOT_RERANKED, message=message))
        return found

    async def retrieve(self, text: str, limit: int, *, by_graph: bool) -> Retrieval:
        found = await find_passages(self.lookup, text, limit, by_graph=by_graph)
        passages, walked = self.lookup.passages, found.walked
        shown = [it.evidence() for it in found.passages[:PASSAGES]]
        scored = await asyncio.to_thread(score, found.asked, shown, self.reranker, found.meaning)
        chances = {it.id: _chance(scored, it.id, walked.get(it.id, 0), n) for n, it in enumerate(found.passages)}
        needed = [passages[key].evidence() for key in best(walked, _STEPS) if walked[key] >= _NEEDED]
        if tagged := await find_tagged(self.lookup, found.named, found.asked):
            answer, chances[tagged.passage.id] = tagged.draft(), 1
        elif takes_steps(scored, needed):
            answer = await asyncio.to_thread(draft_of_steps, scored, needed, self.reranker)
        else:
            await mark_segments(self.index, scored.candidates)
            answer = draft(scored, found.named.authors, found.passages)
        is_unnamed = answer and scored.candidates and not found.named.authors
        rivals = rival_companies(scored, lead_of(scored, found.passages) or scored.candidates[0]) if is_unnamed else []
        top = best(chances, limit)
        # Words alone take "boiled" for an answer about boiling points, unless the passage is on the topic too.
        is_read = scored.reranked or bool(found.asked.other_words)
        relevant = (is_read and bool(answer)) or await self._on_topic(found.question, top[:_JUDGED])
        ranked = [(passages[key], chances[key]) for key in top]
        return Retrieval(found.question, ranked, relevant, scored, answer if relevant else [], rivals, found.lacking)

    async def _on_topic(self, question: WeightedQuestion, top: list[str]) -> bool:
        """Tell whether the best passages are worth showing to a model, which may see an answer where rules don't."""
        topic = {term: weight for term, weight in question.weights.items() if term not in FRAMING}
        covered = self.lookup.coverage(topic or question.weights)
        cosines = await self.index.cosines(question.text, top)
        return any(
            covered.get(key, 0) + 2 * cosines[key] >= _RELEVANT
            if key in cosines
            else covered.get(key, 0) >= _RELEVANT_BY_WORDS
            for key in top
        ) or (
            # "How does Scrooge's redemption unfold?" has few of the text's words, and is still about it.
            bool(top) and await names_entity(self.lookup, question.text, capitalised=True)
        )

    async def answer(self, retrieval: Retrieval, brief: Brief) -> Brief:
        """Answer by rule, or decline and say what is missing."""
        if retrieval.rivals:
            text = f"Several companies state this: {listed(retrieval.rivals, 10)}. Name one."
            asked = retrieval.question.text
            return declined(brief, text, [f"{name}: {asked}" for name in retrieval.rivals[:_SUGGESTED]], "ambiguous")
        if retrieval.answer:
            caveats = [Paragraph(statements=[Statement(text=retrieval.lacking)])] if retrieval.lacking else []
            # The answer may come from a passage that `top_k` leaves out.
            cited = {key for paragraph in retrieval.answer for it in paragraph.statements for key in it.cites}
            background = [*brief.background, *(self.lookup.passages[key].evidence() for key in sorted(cited))]
            return brief.model_copy(update={"draft": retrieval.answer + caveats, "background": background})
        missing = retrieval.lacking or what_is_missing(retrieval.scored)
        if not self.index.size:
            missing = (
                "No passage is within the filter." if self.index.filtered else "The collection holds no documents."
            )
        return declined(brief, f"{NO_ANSWER} {missing}".strip(), await self._suggestions(retrieval))

    async def _suggestions(self, retrieval: Retrieval) -> list[str]:
        """Offer what the documents say of the question's names, or else an overview of what there is."""
        named = [it.entity_id for it in await named_entities(self.lookup, retrieval.question.text)]
        seeds = [item.id for item in retrieval.evidence]
        if named and seeds and (rows := await entities(self.index, named[:_SUGGESTED], seeds)):
            return [f"Tell me about {row.name}" for row in rows]
        partitions = [] if self.index.filtered else await hierarchy.partitions(self.index.pool, self.index.collection)
        return list(dict.fromkeys(OVERVIEWS[partition.basis] for partition in partitions))


def _chance(scored: Scored, key: str, walked: float, rank: int) -> float:
    """A passage is needed if it holds the answer, or if the walk says that the answer depends on it."""
    holds = max(scored.chances.get(key, 0), _UNREAD * scored.by_words.get(key, 0), _UNREAD**2 / (1 + rank))
    return 1 - (1 - holds) * (1 - _WALKED * walked)
