"""Local search: what the graph holds around a question's entities, within one token budget."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from uuid import UUID

from tidegraph.answers.evidence import Brief, Paragraph, Statement, evidence_tokens, fit
from tidegraph.answers.ranking import named_entities
from tidegraph.answers.retrieval import Retrieval, Searcher
from tidegraph.answers.terms import terms
from tidegraph.answers.tracing import traced_reports
from tidegraph.documents.names import UNKNOWN
from tidegraph.documents.rules import NEAR
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence, RetrievedPassage, SearchRequest, SourceType
from tidegraph.schema.communities import Community
from tidegraph.store import communities, surroundings
from tidegraph.store.surroundings import ClaimRow, EntityRow, RelationshipRow
from tidegraph.wording import counted, listed

# The most of a budget that each kind may take. Passages get the rest.
_SHARES: dict[SourceType, float] = {"Entities": 0.08, "Relationships": 0.12, "Claims": 0.05, "Reports": 0.15}
_ENTITIES, _RELATIONSHIPS, _CLAIMS, _REPORTS = 8, 20, 10, 3
_SEED_PASSAGES = 5
_DRAFTED = 3


@dataclass(frozen=True)
class Local:
    """A local search's brief, and the passages that `retrieve_only` gives in its place."""

    brief: Brief
    passages: list[RetrievedPassage]


async def gather_local(
    searcher: Searcher, request: SearchRequest, filed: Brief | None, budget: int, counter: TokenCounter
) -> Local:
    """Search the documents. `filed` is what the ownership graph says of the question's nodes, if it names any."""
    retrieval = await searcher.retrieve(request.question, request.top_k, by_graph=True)
    brief = Brief(question=request.question, method="local", options=request, draft=[], warnings=searcher.warnings)
    if filed and not retrieval.bears:
        filed = filed.model_copy(update={"method": "local", "options": request, "budget": budget})
        rows = enumerate(filed.evidence[: request.top_k], 1)
        return Local(filed, [RetrievedPassage(id=e.id, title=e.title, text=e.text, score=1 / n) for n, e in rows])
    if request.retrieve_only:
        return Local(brief, retrieval.passages())
    evidence, draft = await _surround(searcher, retrieval, request.community_level)
    fitted = _within_budget(retrieval.evidence + evidence, budget, counter)
    found = {"evidence": fitted, "background": retrieval.evidence + evidence, "budget": budget}
    return Local(
        brief.model_copy(update=found | {"draft": await searcher.draft(retrieval) + draft}), retrieval.passages()
    )


async def entities_near(searcher: Searcher, retrieval: Retrieval) -> tuple[list[str], list[str]]:
    """Return the entities that the question names, and those followed by the ones that its best passages mention."""
    named = [entity.entity_id for entity in await named_entities(searcher.lookup, retrieval.question.text)]
    seeds = [item.id for item in retrieval.evidence[:_SEED_PASSAGES]]
    return named, list(dict.fromkeys(named + await surroundings.entities_in(searcher.index, seeds, _ENTITIES)))


async def reports_near(searcher: Searcher, entities: Sequence[str], level: int) -> list[Community]:
    """Return the communities of `entities` that have a report. The first entities count most."""
    index = searcher.index
    partitions = [found for found in await communities.partitions(index.pool, index.collection) if not found.period]
    # A report draws on every document, so it would bring in what a filter leaves out.
    if not partitions or index.documents is not None:
        return []
    scores: dict[UUID, float] = {}
    found = {}
    for rank, entity in enumerate(entities):
        for community, _ in await communities.communities_of(index.pool, partitions[0], [UUID(entity)], level):
            scores[community.community_id] = scores.get(community.community_id, 0) + 1 / (1 + rank)
            found[community.community_id] = community
    return [found[key] for key in sorted(scores, key=lambda key: -scores[key]) if found[key].report]


async def _surround(searcher: Searcher, retrieval: Retrieval, level: int) -> tuple[list[Evidence], list[Paragraph]]:
    """Return the entities, relationships, claims and reports around a question, and what they add to a draft."""
    if not retrieval.bears:
        return [], []
    index, weights = searcher.index, retrieval.question.weights
    named, near = await entities_near(searcher, retrieval)
    seeds = [item.id for item in retrieval.evidence[:_SEED_PASSAGES]]
    entities = await surroundings.entities(index, near[:_ENTITIES], seeds)

    def worth(row: RelationshipRow) -> float:
        ends = (row.src in named) + (row.dst in named)
        found = 1 / (1 + seeds.index(row.chunks[0])) if row.chunks[0] in seeds else 0
        return ends / 2 + found + 2 * _share(row.notes[0], weights) + math.log(row.passages) / 4

    links = await surroundings.relationships(index, named or near[:_DRAFTED], seeds)
    links = sorted(links, key=worth, reverse=True)[:_RELATIONSHIPS]
    claims = await surroundings.claims(index, named, seeds)
    claims = sorted(claims, key=lambda row: -_share(row.description, weights))[:_CLAIMS]
    reports = (await reports_near(searcher, near, level))[:_REPORTS]

    behind = [chunk for rows in (entities, links) for row in rows for chunk in row.chunks]
    await searcher.lookup.load([*behind, *(claim.chunk for claim in claims)])
    passages = {key: passage.evidence() for key, passage in searcher.lookup.passages.items()}
    filtered = index.documents is not None
    evidence = [
        *(_grounded(_entity(row, filtered), row.chunks, passages) for row in entities),
        *(_grounded(_relationship(row, filtered), row.chunks, passages) for row in links),
        *(_grounded(_claim(row), [row.chunk], passages) for row in claims),
        *await traced(searcher, reports, retrieval.question.text),
    ]
    subjects = [row for row in entities if row.id in named][:_DRAFTED]
    profiles = [statement for row in subjects if (statement := _profile(row, links, filtered))]
    stated = [
        Statement(text=f"{row.description} Status: {row.status}.", cites=[row.id])
        for row in claims[:_DRAFTED]
        if _share(row.description, weights) >= 0.5
    ]
    draft = [Paragraph(heading="From the graph", statements=profiles + stated, bullets=True)]
    return evidence, draft if profiles or stated else []


async def traced(searcher: Searcher, reports: Sequence[Community], question: str) -> list[Evidence]:
    return await traced_reports(searcher.index.pool, searcher.index.collection, [(it, question) for it in reports])


def _within_budget(evidence: Sequence[Evidence], budget: int, counter: TokenCounter) -> list[Evidence]:
    """Give each kind its share, and take turns among the kinds, so that a further cut still leaves some of each."""
    kinds = {kind: [item for item in evidence if item.type == kind] for kind in (*_SHARES, "Sources")}
    others = [fit(kinds[kind], int(budget * share), counter) for kind, share in _SHARES.items()]
    room = budget - sum(evidence_tokens(item, counter) for group in others for item in group)
    return [item for turn in zip_longest(fit(kinds["Sources"], room, counter), *others) for item in turn if item]


def _share(text: str, weights: Mapping[str, float]) -> float:
    held = set(terms(text))
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


def _grounded(item: Evidence, chunks: Sequence[str], passages: Mapping[str, Evidence]) -> Evidence:
    return item.model_copy(update={"passages": [passages[key] for key in dict.fromkeys(chunks) if key in passages]})


def _described(row: EntityRow | RelationshipRow, own_notes: bool) -> str:
    """Return the merged description, or else what the passages nearest the question say."""
    return " ".join(dict.fromkeys(row.notes)) if own_notes else row.description


def _entity(row: EntityRow, filtered: bool) -> Evidence:
    facts = [*([row.type] if row.type != UNKNOWN else []), *([] if filtered else row.aliases[:_DRAFTED])]
    text = f"({'; '.join(facts)}) " * bool(facts) + _described(row, filtered or row.by_rule)
    return Evidence(type="Entities", id=row.id, title=row.name, text=text)


def _relationship(row: RelationshipRow, filtered: bool) -> Evidence:
    title = f"{row.source} {row.relation.replace('_', ' ')} {row.target}"
    text = row.notes[0] if row.relation == NEAR else _described(row, filtered)
    return Evidence(type="Relationships", id=row.id, title=title, text=f"{text} ({counted(row.passages, 'passage')})")


def _claim(row: ClaimRow) -> Evidence:
    dates = (f"{word} {day}" for word, day in (("from", row.start_date), ("to", row.end_date)) if day)
    text = f"{row.description} ({', '.join([f'status: {row.status}', *dates])})"
    return Evidence(type="Claims", id=row.id, title=" and ".join(filter(None, [row.subject, row.object])), text=text)


def _profile(entity: EntityRow, links: Sequence[RelationshipRow], filtered: bool) -> Statement | None:
    """Say what an entity is, if a model has described it, and what it is most linked to."""
    own = sorted((row for row in links if entity.id in (row.src, row.dst)), key=lambda row: -row.passages)
    others = {row.target if row.src == entity.id else row.source: row.id for row in own[:_DRAFTED]}
    if not entity.by_rule and (description := TokenCounter().cut(_described(entity, filtered), 120)):
        ending = "" if description.endswith(".") else " …"
        return Statement(text=f"{entity.name}: {description}{ending}", cites=[entity.id])
    if not others:
        return None
    text = f"{entity.name} is named in {counted(entity.passages, 'passage')}, alongside {listed(list(others))}."
    return Statement(text=text, cites=list(others.values()))
