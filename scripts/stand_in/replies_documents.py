"""Extraction replies, made from the passage by rule, at about the density of a real model's."""

import re
from collections import Counter
from itertools import islice

from scripts.stand_in.replies import Asked, replies_to
from tidegraph.documents.entities.aliases import fold
from tidegraph.documents.entities.model_extraction import (
    DESCRIBE,
    EXTRACT,
    EXTRACT_MISSED,
    Assertion,
    Entity,
    Found,
    Relationship,
)
from tidegraph.documents.entities.spotting import spot_names
from tidegraph.documents.entities.type_fitting import FIT_TYPES, Fitted
from tidegraph.text.legal_forms import LEGAL_FORMS_IN_PROSE
from tidegraph.text.sentences import sentences

_THING = re.compile(r"\b[Tt]he\s+([a-z]{6,})(?=[,.;:!?]|\s+(?:of|and|was|were|is|in|to|with|had)\b)")
_THINGS_A_PASSAGE = 6
_WORDS_AROUND = 12


@replies_to(EXTRACT)
def extract(asked: Asked) -> Found:
    text = asked.sections["passage"]
    things = list(islice(_THING.finditer(text), _THINGS_A_PASSAGE))
    names = [(spot.start, spot.name, _kind(spot.name)) for spot in spot_names(text)]
    return _found(text, sorted([*names, *((match.start(1), match[1].title(), "concept") for match in things)]))


@replies_to(EXTRACT_MISSED)
def extract_missed(asked: Asked) -> Found:
    text = asked.sections["passage"]
    things = islice(_THING.finditer(text), _THINGS_A_PASSAGE, None)
    return _found(text, [(match.start(1), match[1].title(), "concept") for match in things])


@replies_to(DESCRIBE)
def describe(asked: Asked) -> str:
    return f"{asked.sections['subject']}: {' '.join(asked.sections['notes'].split()[:80])}"


@replies_to(FIT_TYPES)
def fit_types(asked: Asked) -> Fitted:
    things = Counter(_THING.findall(asked.sections["passages"]))
    return Fitted(entity_types=["person", "organization", "concept", *(thing for thing, _ in things.most_common(2))])


def _kind(name: str) -> str:
    """Go by the name alone, so that it has one type in every passage."""
    return "organization" if LEGAL_FORMS_IN_PROSE & set(fold(name).split()) else "person"


def _found(text: str, seen: list[tuple[int, str, str]]) -> Found:
    spans = list(sentences(text))

    def around(at: int) -> str:
        start, end = next(span for span in spans if span[1] > at)
        return " ".join([*text[start:at].split()[-_WORDS_AROUND:], *text[at:end].split()[:_WORDS_AROUND]])

    entities: dict[str, Entity] = {}
    links: dict[frozenset[str], Relationship] = {}
    for n, (at, name, kind) in enumerate(seen):
        entities.setdefault(name, Entity(name=name, type=kind, aliases=[], description=around(at)))
        if n and (other := seen[n - 1][1]) != name:
            source, target = sorted((other, name))
            link = Relationship(source=source, relation="related to", target=target, description=around(at))
            links.setdefault(frozenset((other, name)), link)
    claims = [
        Assertion(
            subject=name,
            object=None,
            type="statement",
            status="true",
            start_date=year[0] if (year := re.search(r"\b(?:1[6-9]|20)\d\d\b", around(at))) else None,
            end_date=None,
            description=f"The passage says of {name}: {around(at)}",
            source_text=around(at),
        )
        for at, name, _ in seen[-1:]
    ]
    return Found(entities=list(entities.values()), relationships=list(links.values()), claims=claims)
