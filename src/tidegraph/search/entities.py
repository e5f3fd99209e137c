"""Entities, relationships and claims in words: as evidence, and as sentences of an answer by rule."""

from collections.abc import Sequence
from typing import NamedTuple

from tidegraph.documents.entities.aliases import UNKNOWN
from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.schema.answers import Evidence
from tidegraph.search.answer_types import topic_of
from tidegraph.search.passages.ranking import WeightedQuestion
from tidegraph.store.documents.document_rows import NEAR
from tidegraph.store.search.surroundings import ClaimRow, EntityRow, RelationshipRow
from tidegraph.text.sentences import sentences
from tidegraph.text.terms import terms
from tidegraph.wording import counted, listed

# An answer by rule lists a few things of each kind, and describes each in a short paragraph.
_DRAFTED = 3
_DESCRIPTION_CHARACTERS = 500
# A claim is stated as a fact, so it must have most of the question's words.
_CLAIM_SHARE = 0.6
# Characters: room for an article or a title.
_BEFORE_NAME = 20


class GraphStatements(NamedTuple):
    """What the graph adds to the quotes."""

    direct: list[Statement]
    """Descriptions that answer the question as it stands: "Who is X?", "How is X related to Y?"."""
    further: list[Statement]


def graph_statements(
    question: WeightedQuestion,
    named: Sequence[EntityRow],
    links: Sequence[RelationshipRow],
    claims: Sequence[ClaimRow],
    *,
    filtered: bool,
) -> GraphStatements:
    ids = {entity.id for entity in named}
    between = [row for row in links if {row.src, row.dst} <= ids][:_DRAFTED]
    stated = [_stated(row, filtered) for row in between if row.relation != NEAR]
    described = [_description(entity, filtered) for entity in named[:_DRAFTED] if not entity.by_rule]
    names = {term for entity in named for name in (entity.name, *entity.aliases) for term in terms(name)}
    asked = set(topic_of(question.text)) - names
    # "Who is X's partner?" is answered by a relationship of X whose description has the word.
    fitting = [
        _stated(row, filtered)
        for row in links
        if row.relation != NEAR
        and ids & {row.src, row.dst}
        and asked
        and asked <= set(terms(f"{row.relation} {_described(row, filtered)}"))
    ]
    direct = fitting[:1] if asked else stated[:1] or described
    further = [
        *(statement for statement in (*stated, *described) if statement not in direct),
        *(
            Statement(
                text=f"{row.source} and {row.target} are named together in {counted(row.passages, 'passage')}.",
                cites=[row.id],
            )
            for row in between
            if row.relation == NEAR and not asked
        ),
        *(
            said
            for entity in named[:1]
            if entity.by_rule and not (asked or between)
            for said in _neighbours(entity, links)
        ),
        *(
            Statement(text=f"{row.description} Status: {row.status}.", cites=[row.id])
            for row in claims[:2]
            if question.share(row.description) >= _CLAIM_SHARE
        ),
    ]
    return GraphStatements(direct, further)


def with_graph(quoted: Sequence[Paragraph], said: GraphStatements) -> list[Paragraph]:
    """Lead with a description if one answers the question, and else with the best quote."""
    if said.direct:
        quotes = [statement for paragraph in quoted for statement in paragraph.statements if statement.cites]
        quoted = [
            Paragraph(statements=said.direct),
            Paragraph(heading="In the sources", statements=quotes, bullets=True),
        ]
    return [*quoted, Paragraph(heading="From the graph", statements=said.further, bullets=True)]


def _described(row: EntityRow | RelationshipRow, own_notes: bool) -> str:
    """Return the merged description, or else what the passages nearest the question say."""
    return " ".join(dict.fromkeys(row.notes)) if own_notes else row.description


def entity_line(row: EntityRow, filtered: bool) -> Evidence:
    facts = [*([row.type] if row.type != UNKNOWN else []), *([] if filtered else row.aliases[:_DRAFTED])]
    text = f"({'; '.join(facts)}) " * bool(facts) + _described(row, filtered or row.by_rule)
    return Evidence(type="Entities", id=row.id, title=row.name, text=text)


def relationship_line(row: RelationshipRow, filtered: bool) -> Evidence:
    title = f"{row.source} {row.relation.replace('_', ' ')} {row.target}"
    text = row.notes[0] if row.relation == NEAR else _described(row, filtered)
    return Evidence(type="Relationships", id=row.id, title=title, text=f"{text} ({counted(row.passages, 'passage')})")


def claim_line(row: ClaimRow) -> Evidence:
    dates = (f"{word} {day}" for word, day in (("from", row.start_date), ("to", row.end_date)) if day)
    text = f"{row.description} ({', '.join([f'status: {row.status}', *dates])})"
    return Evidence(type="Claims", id=row.id, title=" and ".join(filter(None, [row.subject, row.object])), text=text)


def _stated(row: RelationshipRow, filtered: bool) -> Statement:
    text = _opening(_described(row, filtered)) or f"{row.relation.replace('_', ' ')}."
    return Statement(text=f"{row.source} and {row.target}: {text}", cites=[row.id])


def _description(entity: EntityRow, filtered: bool) -> Statement:
    text = _opening(_described(entity, filtered)) or f"named in {counted(entity.passages, 'passage')}."
    opens_with_name = entity.name.casefold() in text[: len(entity.name) + _BEFORE_NAME].casefold()
    return Statement(text=text if opens_with_name else f"{entity.name}: {text}", cites=[entity.id])


def _neighbours(entity: EntityRow, links: Sequence[RelationshipRow]) -> list[Statement]:
    own = sorted((row for row in links if entity.id in (row.src, row.dst)), key=lambda row: -row.passages)
    others = {row.target if row.src == entity.id else row.source: row.id for row in own[:_DRAFTED]}
    text = f"{entity.name} is named in {counted(entity.passages, 'passage')}, most often with {listed(list(others))}."
    return [Statement(text=text, cites=list(others.values()))] if others else []


def _opening(description: str) -> str:
    """Return the whole sentences that fit, or the start of a first one that is too long."""
    text = " ".join(description.split())
    end = max((end for _, end in sentences(text) if end <= _DESCRIPTION_CHARACTERS), default=0)
    opening = text[:end].strip() if end or not text else f"{text[:_DESCRIPTION_CHARACTERS].rsplit(' ', 1)[0]} …"
    return f"{opening}." if opening[-1:].isalnum() else opening
