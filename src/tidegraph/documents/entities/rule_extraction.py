"""Extraction with no model: the names in a passage, linked to those that stand near them and to its subject."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from tidegraph.documents.content import ISSUER_MARKS, one_line
from tidegraph.documents.entities.aliases import UNKNOWN, best_guess, fold, name_key, without_legal_form
from tidegraph.documents.entities.extraction import Collector, Extraction
from tidegraph.documents.entities.spotting import ORGANIZATION, Spot, spot_names
from tidegraph.store.documents.document_rows import NEAR
from tidegraph.text.dictionary import is_ordinary
from tidegraph.text.names import name_words, short_name

# Stored with each extraction. Under a new name every document is extracted again at its next build, which changes its
# communities and takes down their reports, paid ones too. So it stays while earlier extractions remain usable.
RULES = "rules-2"

# Linking every pair in a long list of names would give edges by the square of its length.
_NEIGHBOURS = 3
# About two sentences describe a name.
_QUOTED_CHARACTERS = 280
# Names in adjoining sentences are linked only if one quote can show both.
_NEAR_CHARACTERS = 0.6 * _QUOTED_CHARACTERS
# A passage that is about its title says so in its first sentences.
_OPENING_CHARACTERS = 300
_ASIDE = re.compile(r"\s*\([^()]*\)")
_DEFINES = re.compile(r"[\"”]?\s*\(|[^.]{0,60}?\s(?:is|was|are|were)\s+(?:an?|the|one)\s")


def is_by_rule(extractor: str) -> bool:
    """Tell whether an extractor is the rules of any release."""
    return bool(re.fullmatch(r"rules-[0-9]+", extractor))


def extract_all(passages: Mapping[str, tuple[str, str]]) -> dict[str, Extraction]:
    return {key: extract_by_rule(text, subject) for key, (text, subject) in passages.items()}


def extract_by_rule(text: str, subject: str = "") -> Extraction:
    spots = spot_names(text, in_filing=subject.endswith(ISSUER_MARKS))
    topic = _topic(text, subject, spots)
    full_names = {spot.name: spot.name for spot in spots}
    if topic and subject.endswith(ISSUER_MARKS):
        own = {name_key(topic, ORGANIZATION), without_legal_form(fold(topic))}
        full_names |= {
            name: topic for name in full_names if name_key(name, ORGANIZATION) in own or _is_short_for(name, topic)
        }
    elif topic:
        own = set(fold(topic).split())
        # The opening name and a part of the title both stand for the subject.
        for spot in spots:
            words = set(fold(spot.name).split())
            if words == own or (spot.start <= 1 and words & own) or (len(words) == 1 and _opens_with(spot, own)):
                full_names[spot.name] = topic
    occurrences: defaultdict[str, list[Spot]] = defaultdict(list)
    for spot in spots:
        occurrences[full_names[spot.name]].append(spot)

    found = Collector("rules")
    if topic and topic not in occurrences:
        kind = ORGANIZATION if subject.endswith(ISSUER_MARKS) else UNKNOWN
        found.entity(topic, kind, _quote(text, (0, len(text)), 0), is_subject=True)
    for name, seen in occurrences.items():
        kind = best_guess(Counter(spot.kind for spot in seen))
        description = _quote(text, seen[0].sentence, seen[0].start)
        traits = [trait for spot in seen for trait in spot.traits]
        found.entity(name, kind, description, [spot.name for spot in seen], len(seen), name == topic, traits=traits)
    for n, spot in enumerate(spots):
        name = full_names[spot.name]
        for earlier in spots[max(n - _NEIGHBOURS, 0) : n]:
            if _are_near(text, earlier, spot):
                quote = _quote(text, (earlier.sentence[0], spot.sentence[1]), earlier.start)
                found.relationship(min(other := full_names[earlier.name], name), max(other, name), NEAR, quote)
        if topic:
            found.relationship(min(topic, name), max(topic, name), NEAR, _quote(text, spot.sentence, spot.start))
    return found.extraction()


def _topic(text: str, subject: str, spots: Sequence[Spot]) -> str | None:
    """Return what the passage is about: its title if the text bears that out, else a name that it opens by defining."""
    title = one_line(_ASIDE.sub("", subject))
    words = fold(title).split()
    borne_out = 2 * len(set(words) & set(fold(text[:_OPENING_CHARACTERS]).split())) >= len(set(words))
    if words and (borne_out or subject.endswith(ISSUER_MARKS)):
        return title
    if spots and spots[0].start <= len('"The ') and _DEFINES.match(text, spots[0].start + len(spots[0].name)):
        return spots[0].name
    return None


def _is_short_for(name: str, company: str) -> bool:
    """Tell whether a company's own document means itself by `name`: Boeing, Best Buy, Ulta."""
    said, whole = name_words(name), short_name(company)
    return said == whole or (said == whole[:1] and not is_ordinary(said[0]))


def _opens_with(spot: Spot, words: set[str]) -> bool:
    return spot.start == spot.sentence[0] and fold(spot.name) in words


def _are_near(text: str, earlier: Spot, later: Spot) -> bool:
    if earlier.sentence == later.sentence:
        return True
    close = later.start - earlier.start < _NEAR_CHARACTERS
    return close and earlier.sentence[1] == later.sentence[0] and "\n\n" not in text[earlier.start : later.start]


def _quote(text: str, span: tuple[int, int], at: int) -> str:
    """Return the words of `span`, or those around `at` if it is long."""
    start, end = span
    if end - start <= _QUOTED_CHARACTERS:
        return text[start:end]
    first = max(start, min(at - _QUOTED_CHARACTERS // 4, end - _QUOTED_CHARACTERS))
    last = first + _QUOTED_CHARACTERS
    words = text[first:last].split()
    words = words[first > start : len(words) - (last < end)]
    return f"{'…' * (first > start)}{' '.join(words)}{'…' * (last < end)}"
