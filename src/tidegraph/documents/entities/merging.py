"""One node from all mentions of an entity, and one edge from all statements of a relationship."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID
from zlib import crc32

from tidegraph.documents.cuts import count_tokens
from tidegraph.documents.entities.aliases import ACTOR, THING, UNKNOWN, best_guess, fold, unscoped
from tidegraph.llm.tokens import take_within
from tidegraph.store.documents.document_rows import MentionRow, StatementRow, Summary
from tidegraph.store.graph.writes import NewEdge, NewNode

# A longer description is summarised, so that a prompt has room for many entities.
DESCRIPTION_TOKENS = 300
NOTES_TOKENS = 1500
"""The most that a model is shown for one summary."""
# An entity that is in every passage must not cost more to merge than its description can show.
_MOST_ALIASES = 20
_MOST_NOTES = 150


@dataclass
class Merged:
    nodes: dict[UUID, NewNode] = field(default_factory=dict)
    edges: dict[UUID, NewEdge] = field(default_factory=dict)
    overlong: dict[UUID, list[str]] = field(default_factory=dict)
    """For each description that is over its budget, the notes that a model should summarise."""


def merge_mentions(rows: Iterable[MentionRow], summaries: Mapping[UUID, Summary], given: Mapping[UUID, str]) -> Merged:
    """`given` has the names that the user gave."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.entity_id].append(row)
    merged = Merged()
    for entity_id, group in groups.items():
        key = group[0].entity_key
        own_key, _, kind = key.rpartition("|")
        name = given.get(entity_id) or _name(own_key, group)
        others = Counter(alias for row in group for alias in (row.name, *row.aliases))
        aliases = {fold(alias): alias for alias in sorted(others, key=lambda alias: (others[alias], alias))}
        aliases.pop(fold(name), None)
        if kind == UNKNOWN and (guess := best_guess(Counter(row.type for row in group))) not in (ACTOR, THING):
            kind = guess
        defining = {row.description for row in group if row.is_subject}
        meta = {
            "type": kind,
            "description": _describe(entity_id, group, defining, summaries, merged),
            "aliases": sorted(aliases.values(), key=lambda alias: (-others[alias], alias))[:_MOST_ALIASES],
            "passages": len({row.chunk_id for row in group}),
        }
        merged.nodes[entity_id] = NewNode("entity", key, name, meta)
    return merged


def _name(key: str, rows: Sequence[MentionRow]) -> str:
    key, scope = (key, "") if any(row.name_key == key for row in rows) else unscoped(key)
    spellings = Counter(row.name for row in rows if row.name_key == key) or Counter(row.name for row in rows)
    name = min(spellings, key=lambda name: (fold(name) != key, name.isupper(), -spellings[name], name))
    # Many a story has a King, so its file says which.
    label = scope.rpartition(" ")[0]
    return f"{name} ({label})" if label and " " not in key else name


def merge_statements(rows: Iterable[StatementRow], summaries: Mapping[UUID, Summary]) -> Merged:
    groups = defaultdict(list)
    for row in rows:
        groups[row.edge_id].append(row)
    merged = Merged()
    for edge_id, group in groups.items():
        attrs = {"description": _describe(edge_id, group, set(), summaries, merged)}
        weight = len({row.chunk_id for row in group})
        merged.edges[edge_id] = NewEdge(group[0].src, group[0].dst, group[0].relation, None, weight, attrs)
    return merged


def _describe(
    owner: UUID,
    rows: Sequence[MentionRow] | Sequence[StatementRow],
    defining: set[str],
    summaries: Mapping[UUID, Summary],
    merged: Merged,
) -> str:
    """Join the distinct descriptions while they fit. Past that, use a model's summary, or as many as fit.

    They are ordered by their hash: the order of loading then changes nothing, and an edit seldom changes which of a
    much-mentioned entity's notes are used, so its summary and its community's report stay as they are.
    """
    distinct = {row.description for row in rows} - {""}
    if len(distinct) <= 1:
        return "".join(distinct)
    parts = sorted(distinct, key=lambda part: (part not in defining, crc32(part.encode()), part))[:_MOST_NOTES]
    fitting = take_within(parts, count_tokens, DESCRIPTION_TOKENS) or parts[:1]
    if len(fitting) < len(parts) and any(row.origin == "model" for row in rows):
        notes = merged.overlong[owner] = take_within(parts, count_tokens, NOTES_TOKENS) or fitting
        if (summary := summaries.get(owner)) and summary.parts == notes and summary.text:
            return summary.text
    return " ".join(fitting)
