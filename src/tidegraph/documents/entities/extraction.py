"""What one passage states: its entities, relationships and claims. The model, the rules and an import all give this."""

import re
from calendar import monthrange
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from tidegraph.documents.content import one_line
from tidegraph.documents.entities.aliases import UNKNOWN, fold, name_key
from tidegraph.store.documents.document_rows import Origin

Status = Literal["true", "false", "suspected"]

# Characters. A name is part of a key in a Postgres index.
_LONGEST_NAME = 200
_NOBODY = frozenset({"", "none", "null", "unknown", "n a"})
# A story's "bought" must not be read as a trade.
_RESERVED = {"holds", "bought", "sold", "filed", "mentions", "rebalanced", "issued", "manages", "beneficially_owns"}


@dataclass(frozen=True)
class ExtractedEntity:
    name_key: str
    name: str
    type: str
    origin: Origin
    description: str = ""
    aliases: list[str] = field(default_factory=list)
    occurrences: int = 1
    is_subject: bool = False
    traits: dict[str, int] = field(default_factory=dict)
    """From the rules: how many of its occurrences have each `spotting.Trait`."""


@dataclass(frozen=True)
class ExtractedRelationship:
    source_key: str
    target_key: str
    relation: str
    description: str


@dataclass(frozen=True)
class Claim:
    subject: str
    object: str | None
    type: str
    status: Status
    start_date: date | None
    end_date: date | None
    description: str
    source_text: str
    subject_key: str | None = None
    object_key: str | None = None


@dataclass(frozen=True)
class Extraction:
    """Every key in a statement is one of the mentions', so no edge can dangle."""

    mentions: list[ExtractedEntity]
    statements: list[ExtractedRelationship]
    claims: list[Claim]


class Collector:
    """Builds an `Extraction` from things given by name, in any spelling and any number of times."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._mentions: dict[str, ExtractedEntity] = {}
        self._by_alias: dict[str, str] = {}
        self._by_name: dict[str, str] = {}
        self._statements: dict[tuple[str, str, str], ExtractedRelationship] = {}
        self._claims: list[Claim] = []

    def entity(
        self,
        name: str,
        kind: str = UNKNOWN,
        description: str = "",
        aliases: Iterable[str] = (),
        occurrences: int = 1,
        is_subject: bool = False,
        namesake: bool = False,
        traits: Iterable[str] = (),
    ) -> str | None:
        """Note an entity and return its key, or None if the name holds no word.

        A passage has one entity for each key, so the key of another's `namesake` has its type too.
        """
        name, kind = one_line(name)[:_LONGEST_NAME], one_line(kind).casefold()[:40] or UNKNOWN
        if not (key := name.casefold() if self._origin == "import" else name_key(name, kind)):
            return None
        key += f" ({kind})" * namesake
        known = self._mentions.get(key) or ExtractedEntity(key, name, kind, self._origin, occurrences=0)
        spellings = [one_line(alias)[:_LONGEST_NAME] for alias in (name, *aliases)]
        self._mentions[key] = replace(
            known,
            type=kind if known.type == UNKNOWN else known.type,
            description=known.description or one_line(description),
            aliases=sorted(
                {*known.aliases, *(alias for alias in spellings if fold(alias) not in ("", key) and not namesake)}
            ),
            occurrences=known.occurrences + occurrences,
            is_subject=known.is_subject or is_subject,
            traits=dict(Counter(known.traits) + Counter(traits)),
        )
        self._by_name[name.casefold()] = key
        self._by_alias |= {fold(alias): key for alias in spellings}
        return key

    def relationship(self, source: str, target: str, relation: str, description: str) -> str | None:
        """Note a relationship and return its label. An end that was not listed becomes an entity of unknown type."""
        source_key, target_key = (self._listed(name) or self.entity(name) for name in (source, target))
        label = "_".join(re.findall(r"\w+", one_line(relation).casefold()))[:60] or "related_to"
        label = f"stated_{label}" if label in _RESERVED else label
        if source_key and target_key and source_key != target_key:
            statement = ExtractedRelationship(source_key, target_key, label, one_line(description))
            self._statements.setdefault((source_key, target_key, label), statement)
            return label
        return None

    def claim(self, claim: Claim) -> None:
        """Note a claim, linked to its subject and object if they are listed entities."""
        other = None if fold(claim.object or "") in _NOBODY else one_line(claim.object or "")
        texts = {name: one_line(getattr(claim, name)) for name in ("subject", "type", "description", "source_text")}
        keys = {"subject_key": self._listed(claim.subject), "object_key": other and self._listed(other)}
        self._claims.append(replace(claim, object=other, **texts, **keys))  # type: ignore[arg-type]

    def extraction(self) -> Extraction:
        # What this passage lists as an entity of its own is no other's alias.
        mentions = [
            replace(mention, aliases=[a for a in mention.aliases if self._by_name.get(a.casefold(), key) == key])
            for key, mention in self._mentions.items()
        ]
        return Extraction(mentions, list(self._statements.values()), self._claims)

    def _listed(self, name: str) -> str | None:
        listed = self._by_name.get(one_line(name).casefold())
        if not listed and self._origin != "import":
            listed = self._by_alias.get(fold(name))
        return listed


def stated_day(text: str | None, *, last: bool = False) -> date | None:
    """Read `2024-03-31`, `2024-03` or `2024`. A month or a year gives its first day, or its last."""
    if not (match := re.match(r"\s*([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?(?![0-9])", text or "")):
        return None
    try:
        year, month = int(match[1]), int(match[2] or (12 if last else 1))
        return date(year, month, int(match[3] or (monthrange(year, month)[1] if last else 1)))
    except ValueError:
        return None
