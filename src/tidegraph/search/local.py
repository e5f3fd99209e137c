"""Local search: what the graph holds around a question's entities, within one token budget."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from uuid import UUID

from tidegraph.evidence.briefs import Brief, Paragraph, Statement, evidence_tokens, fit
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence, RetrievedPassage, SearchRequest, SourceType, Understanding
from tidegraph.schema.communities import Community, Partition
from tidegraph.schema.periods import quarter_label
from tidegraph.search.answer_types import topic_of
from tidegraph.search.entities import (
    GraphStatements,
    claim_line,
    entity_line,
    graph_statements,
    relationship_line,
    with_graph,
)
from tidegraph.search.passages.ranking import named_entities
from tidegraph.search.quoting.answer import either
from tidegraph.search.readings import NO_ANSWER, declined, reading, topic_words
from tidegraph.search.reports.tracing import traced_reports
from tidegraph.search.retrieval import Retrieval, Searcher, SearchResult
from tidegraph.search.topics import topic_terms
from tidegraph.store.communities import hierarchy
from tidegraph.store.graph import lookup
from tidegraph.store.search import surroundings
from tidegraph.store.search.passages import PassageIndex
from tidegraph.store.search.surroundings import RelationshipRow
from tidegraph.text.terms import terms

# The most of a budget that each kind may take. Passages get the rest.
_SHARES: dict[SourceType, float] = {"Entities": 0.08, "Relationships": 0.12, "Claims": 0.05, "Reports": 0.15}
# About as many of each as its share of the usual budget holds.
_ENTITIES, _RELATIONSHIPS, _CLAIMS, _REPORTS = 8, 20, 10, 3
# Holdings and trades that go ahead of the passages, few enough to leave those room.
_FILED_EDGES = 8
# The graph is entered from the best passages only: later ones bring in other subjects.
_SEED_PASSAGES = 5
# A question that names no entity starts from this many of its passages'.
_UNNAMED = 3
_ASKED_OF = {
    **dict.fromkeys(("issuer", "security"), ("Who held {}{}?", "Who sold {}{}?")),
    **dict.fromkeys(("manager", "fund", "etf"), ("What did {} hold{}?", "What did {} buy and sell{}?")),
}


@dataclass(frozen=True)
class OwnershipContext:
    """What the ownership graph says of the nodes that a question names."""

    brief: Brief
    nodes: list[UUID]
    period: date | None
    off_topic: list[str]
    """The question's words that holdings and trades don't speak of."""


def off_topic_words(question: str, names: Sequence[str | None] = ()) -> list[str]:
    """Return the words of a question that are not about ownership, a date or one of `names`."""
    known = set(terms(" ".join(filter(None, names))))
    plain = (word for word in re.findall(r"\b[^\W\d]+\b", question) if word.islower() or (names and word.isupper()))
    return [word for word in plain if set(topic_terms(word)).intersection(topic_of(word)) - known]


async def gather_local(
    searcher: Searcher, request: SearchRequest, filed: OwnershipContext | None, budget: int, counter: TokenCounter
) -> SearchResult:
    retrieval = await searcher.retrieve(request.question, request.top_k, by_graph=True)
    searched = "the documents and the graph around them" if searcher.index.size else "the graph"
    brief = Brief(
        question=request.question,
        method="local",
        options=request,
        understanding=Understanding(reading=reading(request, searched, topic_words(request.question))),
        draft=[],
        warnings=searcher.warnings,
        budget=budget,
    )
    if filed and not retrieval.relevant:
        return await _from_filings(searcher, request, filed, brief)
    if request.retrieve_only:
        return SearchResult(brief, retrieval.passages())
    around, said = await _surround(searcher, retrieval, request.community_level)
    quoted, evidence = await searcher.answer(retrieval, brief), retrieval.evidence + around
    if filed and (filed.off_topic or filed.brief.by_rule.outcome != "answered"):
        filed = None
    if quoted.refusal and not (said.direct or filed):
        brief, draft = quoted, quoted.draft
    else:
        draft = with_graph([] if quoted.refusal else quoted.draft, said)
    found: dict[str, object] = {"background": evidence + quoted.background}
    if filed:
        lead = filed.brief.draft[0].statements
        if quoted.refusal and not said.direct:
            draft = filed.brief.draft
        else:
            draft.append(Paragraph(heading="From the ownership filings", statements=lead))
        found = {"background": evidence + quoted.background + filed.brief.evidence, "notes": lead}
        evidence = [*[item for item in filed.brief.evidence if item.type != "Sources"][:_FILED_EDGES], *evidence]
    found |= {"evidence": _within_budget(evidence, budget, counter), "draft": draft}
    return SearchResult(brief.model_copy(update=found), retrieval.passages())


async def _from_filings(
    searcher: Searcher, request: SearchRequest, filed: OwnershipContext, empty: Brief
) -> SearchResult:
    """Answer from the edges of the named nodes, and from the reports on the communities that they are in."""
    index, own = searcher.index, filed.brief
    partitions = await hierarchy.partitions(index.pool, index.collection)
    basis = request.basis or "holdings"
    # A report rests on every filing that has been loaded, those after `known_on` too.
    found = [
        community
        for partition in partitions
        if (partition.basis, partition.period) == (basis, filed.period) and not request.known_on
        for community in await _communities_of(index, partition, filed.nodes, request.community_level)
        if community.report
    ][:_REPORTS]
    reports = await traced(searcher, found, request.question)
    said = [Statement(text=it.report.summary, cites=[str(it.community_id)]) for it in found if it.report]
    draft = own.draft
    if own.by_rule.outcome == "answered":
        at = len(draft) - (draft[-1].heading == "Limits")
        draft = [*draft[:at], Paragraph(heading="Community", statements=said), *draft[at:]]
    evidence = [*own.evidence[:_FILED_EDGES], *reports, *own.evidence[_FILED_EDGES:]]
    kept = empty.model_dump(include={"method", "budget"}) | {"options": request, "draft": draft, "evidence": evidence}
    if filed.off_topic or not own.understanding.reading:
        kept["understanding"] = own.understanding.model_copy(
            update={"reading": empty.understanding.reading, "plan": None}
        )
    brief = own.model_copy(update=kept)
    if filed.off_topic:
        text = f"{NO_ANSWER} Holdings and trades say nothing of {either(filed.off_topic)}."
        brief = declined(brief, text, await _about_holdings(index, filed))
    rows = enumerate(evidence[: request.top_k], 1)
    passages = [RetrievedPassage(id=it.id, title=it.title, text=it.text, score=round(1 / n, 4)) for n, it in rows]
    return SearchResult(brief, passages)


async def _about_holdings(index: PassageIndex, filed: OwnershipContext) -> list[str]:
    """Return what the filings can say of the nodes that a question names."""
    async with index.pool.acquire() as conn:
        nodes = await lookup.by_ids(conn, index.collection, filed.nodes)
    when = f" in {quarter_label(filed.period)}" if filed.period else ""
    return [
        wording.format(node.display_name, when) for node in nodes.values() for wording in _ASKED_OF.get(node.kind, ())
    ]


async def entities_near(searcher: Searcher, retrieval: Retrieval) -> tuple[list[str], list[str]]:
    """Return the entities that the question names, and those followed by the ones that its best passages mention."""
    named = [entity.entity_id for entity in await named_entities(searcher.lookup, retrieval.question.text)]
    seeds = [item.id for item in retrieval.evidence[:_SEED_PASSAGES]]
    return named, list(dict.fromkeys(named + await surroundings.entities_in(searcher.index, seeds, _ENTITIES)))


async def reports_near(searcher: Searcher, entities: Sequence[str], level: int) -> list[Community]:
    """Return the communities of `entities` that have a report. The first entities count most."""
    index = searcher.index
    partitions = [found for found in await hierarchy.partitions(index.pool, index.collection) if not found.period]
    # A report draws on every document, so it would bring in what a filter leaves out.
    if not partitions or index.documents is not None:
        return []
    scores: dict[UUID, float] = {}
    found = {}
    for rank, entity in enumerate(entities):
        for community in await _communities_of(index, partitions[0], [UUID(entity)], level):
            scores[community.community_id] = scores.get(community.community_id, 0) + 1 / (1 + rank)
            found[community.community_id] = community
    return [found[key] for key in sorted(scores, key=lambda key: -scores[key]) if found[key].report]


async def _communities_of(
    index: PassageIndex, partition: Partition, nodes: Sequence[UUID], level: int
) -> list[Community]:
    """Return the communities of `nodes` at `level`. Under a `community` filter, only that one or those inside it."""
    found = [community for community, _ in await hierarchy.communities_of(index.pool, partition, nodes, level)]
    if not index.community:
        return found
    every = {it.community_id: it for it, _ in await hierarchy.communities_of(index.pool, partition, nodes)}
    if not (chosen := every.get(index.community)):
        return []

    def is_inside(community: Community) -> bool:
        parent = every.get(community.parent_id) if community.parent_id else None
        return community.community_id == chosen.community_id or bool(parent and is_inside(parent))

    return [chosen] if chosen.level > level else list(filter(is_inside, found))


async def _surround(searcher: Searcher, retrieval: Retrieval, level: int) -> tuple[list[Evidence], GraphStatements]:
    """Return the entities, relationships, claims and reports around a question, and what they add to a draft."""
    if not retrieval.relevant:
        return [], GraphStatements([], [])
    index, question = searcher.index, retrieval.question
    named, near = await entities_near(searcher, retrieval)
    seeds = [item.id for item in retrieval.evidence[:_SEED_PASSAGES]]
    entities = await surroundings.entities(index, near[:_ENTITIES], seeds)

    def worth(row: RelationshipRow) -> float:
        """A relationship counts for the question's words above all, then for its ends, its passage and its weight."""
        ends = (row.src in named) + (row.dst in named)
        found = 1 / (1 + seeds.index(row.chunks[0])) if row.chunks[0] in seeds else 0
        return ends / 2 + found + 2 * question.share(row.notes[0]) + math.log(row.passages) / 4

    links = await surroundings.relationships(index, named or near[:_UNNAMED], seeds)
    links = sorted(links, key=worth, reverse=True)[:_RELATIONSHIPS]
    claims = await surroundings.claims(index, named, seeds)
    claims = sorted(claims, key=lambda row: -question.share(row.description))[:_CLAIMS]
    reports = (await reports_near(searcher, near, level))[:_REPORTS]

    behind = [chunk for rows in (entities, links) for row in rows for chunk in row.chunks]
    await searcher.lookup.load([*behind, *(claim.chunk for claim in claims)])
    passages = {key: passage.evidence() for key, passage in searcher.lookup.passages.items()}
    filtered = index.filtered
    evidence = [
        *(_with_passages(entity_line(row, filtered), row.chunks, passages) for row in entities),
        *(_with_passages(relationship_line(row, filtered), row.chunks, passages) for row in links),
        *(_with_passages(claim_line(row), [row.chunk], passages) for row in claims),
        *await traced(searcher, reports, question.text),
    ]
    subjects = [row for row in entities if row.id in named]
    return evidence, graph_statements(question, subjects, links, claims, filtered=filtered)


async def traced(searcher: Searcher, reports: Sequence[Community], question: str) -> list[Evidence]:
    return await traced_reports(searcher.index.pool, searcher.index.collection, [(it, question) for it in reports])


def _within_budget(evidence: Sequence[Evidence], budget: int, counter: TokenCounter) -> list[Evidence]:
    """Give each kind its share, and take turns among the kinds, so that a further cut still leaves some of each."""
    kinds = {kind: [item for item in evidence if item.type == kind] for kind in (*_SHARES, "Sources")}
    others = [fit(kinds[kind], int(budget * share), counter) for kind, share in _SHARES.items()]
    room = budget - sum(evidence_tokens(item, counter) for group in others for item in group)
    return [item for turn in zip_longest(fit(kinds["Sources"], room, counter), *others) for item in turn if item]


def _with_passages(item: Evidence, chunks: Sequence[str], passages: Mapping[str, Evidence]) -> Evidence:
    return item.model_copy(update={"passages": [passages[key] for key in dict.fromkeys(chunks) if key in passages]})
