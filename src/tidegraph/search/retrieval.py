"""From a request to ranked passages, and to a verdict on whether they bear on the question at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tidegraph.documents.selecting import select_documents
from tidegraph.evidence.briefs import Brief, Paragraph, Statement
from tidegraph.llm.embeddings import Embedders
from tidegraph.schema.answers import Evidence, RetrievedPassage, SearchRequest
from tidegraph.schema.common import Notice
from tidegraph.search.answer_types import topic_of
from tidegraph.search.named_documents import choose_documents
from tidegraph.search.passages.hops import walk
from tidegraph.search.passages.indexes import Lookup, best
from tidegraph.search.passages.ranking import (
    WeightedQuestion,
    named_entities,
    names_entity,
    rank_plainly,
    read_question,
)
from tidegraph.search.quotations import choose, excerpts, introduction_first
from tidegraph.search.readings import NO_ANSWER, OVERVIEWS, declined, topic_words
from tidegraph.search.times import PRESENT, years_named
from tidegraph.search.topics import FRAMING
from tidegraph.store.communities import hierarchy
from tidegraph.store.database import Pool
from tidegraph.store.documents import vectors
from tidegraph.store.search.passages import PassageIndex
from tidegraph.store.search.surroundings import entities
from tidegraph.text.dictionary import lemma
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import words
from tidegraph.wording import counted, listed

# If none of the first few passages is relevant, later ones are not either.
_JUDGED = 3
# A passage is relevant if its share of the question's words, plus its cosine twice, comes to this.
_RELEVANT = 1.0
# With no vectors, the share alone decides. It is under a half, since a passage may answer one part of a question.
_RELEVANT_BY_WORDS = 0.4
# Each is embedded while the user waits.
_COMPARED_EXCERPTS = 24
# An answer by rule is the best quote and a short list of others.
_QUOTES = 4
_SUGGESTED = 3
# "How long" asks for a measure, which an answer gives without the word.
_MEASURE = re.compile(r"\bhow (?:long|many|old|far|often|soon|big|large)\b", re.IGNORECASE)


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
    absent: list[str]
    """The question's words that no passage has."""
    lacking: str = ""
    """The company or the year that the question names and the documents are not of, as a sentence."""

    @property
    def evidence(self) -> list[Evidence]:
        return [passage.evidence() for passage, _ in self.ranked] if self.relevant else []

    @property
    def names_only(self) -> bool:
        """The passages have the question's names, and none of what it asks about them."""
        tokens = _MEASURE.sub("", self.question.text).split()
        asked = {term for token in tokens if token.islower() for term in topic_of(token)}
        return bool(asked) and asked <= set(topic_of(" ".join(self.absent)))

    def passages(self) -> list[RetrievedPassage]:
        return [passage.retrieved(score) for passage, score in self.ranked]


@dataclass(frozen=True)
class Searcher:
    """The passages that one request may search."""

    lookup: Lookup
    embedders: Embedders | None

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

    @property
    def index(self) -> PassageIndex:
        return self.lookup.index

    @property
    def warnings(self) -> list[Notice]:
        if not (self.embedders and self.index.unembedded):
            return []
        message = f"{counted(self.index.unembedded, 'passage')} may be found by words alone until a build embeds them."
        return [Notice(code="not_embedded", message=message)]

    async def retrieve(self, text: str, limit: int, *, by_graph: bool) -> Retrieval:
        question = await read_question(self.lookup, text)
        scores = await (walk if by_graph else rank_plainly)(self.lookup, question, limit) if self.index.size else {}
        found = choose_documents(text, [self.lookup.passages[key] for key in best(scores, len(scores))])
        top = [passage.id for passage in _without_copies(found.passages)[:limit]]
        topic = {term: weight for term, weight in question.weights.items() if term not in FRAMING}
        covered = self.lookup.coverage(topic or question.weights)
        cosines = await self.index.cosines(text, top[:_JUDGED])
        relevant = any(
            covered.get(key, 0) + 2 * cosines[key] >= _RELEVANT
            if key in cosines
            else covered.get(key, 0) >= _RELEVANT_BY_WORDS
            for key in top[:_JUDGED]
        )
        if top and not relevant:
            # "How does Scrooge's redemption unfold?" has few of the text's words, and is still about it.
            relevant = await names_entity(self.lookup, text, capitalised=True)
        asked = _MEASURE.sub("", text)
        if top and any(self.lookup.passages[key].dated for key in top):
            asked = " ".join(word for word in PRESENT.sub("", asked).split() if not years_named(word))
        unused = {term for term in question.weights if not self.lookup.postings(term)}
        absent = [word for word in topic_words(asked) if unused.issuperset(topic_of(word))]
        if absent:
            # The index has stems, and "met" has not that of "meet".
            # Stems do join plurals, where the dictionary takes "skies" for "ski".
            written = {word for key in top[:_JUDGED] for word in words(self.lookup.passages[key].text)}
            used = {lemma(word) for word in written if not word.endswith("s")}
            absent = [word for word in absent if lemma(word.lower()) not in used]
        return Retrieval(
            question, [(self.lookup.passages[key], scores[key]) for key in top], relevant, absent, found.lacking
        )

    async def quote(self, retrieval: Retrieval) -> list[Statement]:
        """Quote the sentences nearest the question: by meaning too, where that costs nothing."""
        text = retrieval.question.text
        passages = [passage for passage, _ in retrieval.ranked]
        candidates = introduction_first(text, excerpts(text, retrieval.evidence), passages)[:_COMPARED_EXCERPTS]
        meaning = {}
        if candidates and self.embedders and self.embedders.is_local:
            texts = [excerpt.text for excerpt in candidates]
            found = await self.embedders.short_texts([text, *texts])
            meaning = dict(zip(texts, (found[1:] @ found[0]).tolist(), strict=True))
        return choose(candidates, meaning, _QUOTES, question=text)

    async def answer(self, retrieval: Retrieval, brief: Brief) -> Brief:
        """Answer by rule: the best quote first, then the others, then what the passages don't speak of."""
        caveat = f"No passage mentions {either(retrieval.absent)}." if retrieval.absent else ""
        caveat = retrieval.lacking or caveat
        if not self.index.size:
            caveat = "No passage is within the filter." if self.index.filtered else "The collection holds no documents."
        if retrieval.names_only or not (found := await self.quote(retrieval)):
            return declined(brief, f"{NO_ANSWER} {caveat}".strip(), await self._suggestions(retrieval))
        paragraphs = [
            Paragraph(statements=found[:1]),
            Paragraph(heading="Also in the sources", statements=found[1:], bullets=True),
            Paragraph(statements=[Statement(text=caveat)] if caveat else []),
        ]
        return brief.model_copy(update={"draft": [paragraph for paragraph in paragraphs if paragraph.statements]})

    async def _suggestions(self, retrieval: Retrieval) -> list[str]:
        """Offer what the documents say of the question's names, or else an overview of what there is."""
        named = [it.entity_id for it in await named_entities(self.lookup, retrieval.question.text)]
        seeds = [item.id for item in retrieval.evidence]
        if named and seeds and (rows := await entities(self.index, named[:_SUGGESTED], seeds)):
            return [f"Tell me about {row.name}" for row in rows]
        partitions = [] if self.index.filtered else await hierarchy.partitions(self.index.pool, self.index.collection)
        return list(dict.fromkeys(OVERVIEWS[partition.basis] for partition in partitions))


def _without_copies(passages: Sequence[IndexedPassage]) -> list[IndexedPassage]:
    """Keep, in the first one's place, the newest of those that say the same under one company and title."""
    kept: dict[tuple[str | None, str, str], IndexedPassage] = {}
    for passage in passages:
        same = (passage.author, f"{passage.fiscal_period} {passage.stated_title}", " ".join(passage.text.split()))
        if (passage.dated or date.min) > (kept.setdefault(same, passage).dated or date.min):
            kept[same] = passage
    return list(kept.values())


def either(words: list[str]) -> str:
    return listed([f"“{word}”" for word in words], 5).replace("” and ", "” or ")
