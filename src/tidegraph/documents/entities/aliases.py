"""Decide which names stand for one entity. The result depends only on the names in the collection, not their order."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tidegraph.store.documents.document_rows import NameUsage, Variant
from tidegraph.text.dictionary import is_listed_name
from tidegraph.text.legal_forms import LEGAL_FORMS_IN_PROSE, SHORT_FORMS

UNKNOWN = "unknown"
PERSON = "person"
# Two guesses of the rules that are no types: a name that stands before a verb, and one that stands after "the".
ACTOR, THING = "actor", "thing"

# "Mr. Fezziwig" is Fezziwig. "Mrs. Fezziwig" is someone else, and "King George" is not any George.
PLAIN_TITLES = frozenset({"mr", "mister", "master", "sir", "dr", "doctor", "prof", "professor", "uncle", "agent"})
RANKS = frozenset({"king", "queen", "prince", "princess", "emperor", "president", "senator", "captain", "pope", "lord"})
WOMENS_TITLES = frozenset({"mrs", "miss", "ms", "lady", "aunt", "madame"})
DESCRIBING = frozenset({"old", "older", "elder", "young", "younger", "little", "poor", "late", "former"})
# These begin the name of a place that is not the one named after them: New Spain, West Virginia.
QUARTERS = frozenset({"new", "great", "north", "south", "east", "west", "northern", "southern", "eastern", "western"})
_JOINING = frozenset({"of", "and", "the", "s"})
# Words. A longer name is that of a work or an institution.
LONGEST_PERSONAL_NAME = 4
# No folded name has it.
_SCOPE_MARK = " @"
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[^\s!-\"$%'-*,-/:-@\[-`{-~\u2010-\u2027]+")


class Identity(NamedTuple):
    """The name and type that an entity is known by. Its type is unknown unless a model or an import gave one."""

    name_key: str
    type: str

    @property
    def key(self) -> str:
        return f"{self.name_key}|{self.type}"


@dataclass
class _Name:
    passages: int = 0
    aliases: set[str] = field(default_factory=set)
    guessed_aliases: set[str] = field(default_factory=set)
    guessed_types: Counter[str] = field(default_factory=Counter)
    series: set[str] = field(default_factory=set)
    imported: bool = False


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Return a name without case, accents, punctuation or a leading article."""
    return fold_text(name)[:300]


def fold_text(text: str) -> str:
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    words = _WORD.findall(text.replace("l.p.", "lp").replace("l.l.c.", "llc").replace("&", " and "))
    return " ".join(words[1:] if len(words) > 1 and words[0] == "the" else words)


def name_key(name: str, kind: str) -> str:
    first, _, rest = (folded := fold(name)).partition(" ")
    titled = first in PLAIN_TITLES or (first in RANKS and " " in rest and not rest.startswith("of "))
    if kind == PERSON and rest and titled:
        return rest
    stem, _, last = folded.rpartition(" ")
    return f"{stem} {SHORT_FORMS.get(last, last)}" if stem and last in LEGAL_FORMS_IN_PROSE else folded


def without_legal_form(key: str) -> str:
    stem, _, last = key.rpartition(" ")
    return stem if stem and last in LEGAL_FORMS_IN_PROSE else key


def scoped(key: str, scope: str) -> str:
    """Return the key of a name that means someone only within `scope`: a document, a series or a split."""
    return f"{key}{_SCOPE_MARK}{scope}"


def unscoped(key: str) -> tuple[str, str]:
    name, _, scope = key.partition(_SCOPE_MARK)
    return name, scope


def variants(usages: Iterable[NameUsage]) -> set[tuple[str, str]]:
    """Pair each name with itself and with every name that `resolve` might join to it, whatever else is named."""
    pairs: set[tuple[str, str]] = set()
    for usage in usages:
        key, aliases = usage.name_key, (name_key(alias, usage.type) for alias in usage.aliases)
        pairs.add((key, key))
        if not unscoped(key)[1]:
            pairs.update((key, form) for form in (without_legal_form(key), *_surname_forms(key.split()), *aliases))
            if usage.series:
                pairs.update((key, scoped(word, usage.series)) for word in (key.split()[0], key.split()[-1]))
    return pairs


def resolve(usages: Iterable[NameUsage]) -> dict[Variant, Identity]:
    """Return the entity for each variant.

    A name joins another of its type when that is the only one to claim it: as an alias, as its surname, or as
    itself without a legal form. So Scrooge joins Ebenezer Scrooge, and Cratchit joins neither Bob nor Peter.
    """
    usages = list(usages)
    identities = _identities(usages)
    names: defaultdict[Identity, _Name] = defaultdict(_Name)
    for usage in usages:
        name = names[identities[usage.variant]]
        name.series.update(filter(None, [usage.series]))
        name.passages += usage.passages
        name.imported |= usage.origin == "import"
        aliases = {name_key(alias, usage.type) for alias in usage.aliases}
        (name.guessed_aliases if usage.origin == "rules" else name.aliases).update(aliases)
        if usage.origin == "rules":
            name.guessed_types[usage.type] += usage.passages
    known_by = {member: _best_known(group, names) for group in _groups(names) for member in group}
    return {variant: known_by.get(identity, identity) for variant, identity in identities.items()}


def _identities(usages: list[NameUsage]) -> dict[Variant, Identity]:
    """A name with no type, or only a guessed one, takes the type that it is most often given."""
    given: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for usage in usages:
        if _is_typed(usage):
            given[usage.name_key][usage.type] += usage.passages
    keys, identities = {usage.name_key for usage in usages}, {}
    for usage in usages:
        # The Fred who is a character of one chapter is the Fred whom the next names in passing.
        key = own if usage.series and (own := scoped(usage.name_key, usage.series)) in keys else usage.name_key
        keeps_type = _is_typed(usage) and (usage.origin == "import" or not unscoped(key)[1])
        identities[usage.variant] = Identity(key, usage.type if keeps_type else commonest(given.get(key)))
    return identities


def _is_typed(usage: NameUsage) -> bool:
    return usage.origin != "rules" and usage.type != UNKNOWN


def commonest(counts: Counter[str] | None) -> str:
    return min(counts, key=lambda value: (-counts[value], value)) if counts else UNKNOWN


def _groups(names: dict[Identity, _Name]) -> Iterable[list[Identity]]:
    stated: defaultdict[Identity, list[Identity]] = defaultdict(list)
    implied: defaultdict[Identity, list[Identity]] = defaultdict(list)
    for identity, name in names.items():
        if unscoped(identity.name_key)[1]:
            continue
        for claims, keys in ((stated, name.aliases), (implied, _short_forms(identity, names))):
            for key in keys:
                for other in {Identity(key, identity.type), Identity(key, UNKNOWN)} - {identity}:
                    if other in names and not names[other].imported:
                        claims[other].append(identity)
    groups: dict[Identity, list[Identity]] = {}
    # Longest first, so that two spellings of a full name count as one claim to the short one.
    for claimed in sorted({*stated, *implied}, key=lambda it: (-len(unscoped(it.name_key)[0]), it)):
        own = groups.setdefault(claimed, [claimed])
        claimants = [groups.setdefault(claimant, [claimant]) for claimant in stated.get(claimed) or implied[claimed]]
        if claimants[0] is not own and all(group is claimants[0] for group in claimants):
            claimants[0].extend(own)
            groups.update(dict.fromkeys(own, claimants[0]))
    return {id(group): group for group in groups.values() if len(group) > 1}.values()


def _short_forms(identity: Identity, names: dict[Identity, _Name]) -> Iterator[str]:
    words, name = identity.name_key.split(), names[identity]
    yield from (alias for alias in name.guessed_aliases if _abbreviates(alias, words))
    if (stem := without_legal_form(identity.name_key)) != identity.name_key:
        yield stem
    elif words[0] not in WOMENS_TITLES | DESCRIBING:
        forms = name.guessed_aliases | _surname_forms(words)
        if identity.type == PERSON:
            yield from forms
        if is_personal(words):
            own = forms.intersection([words[0], words[-1]])
            forms |= {scoped(word, series) for word in own for series in name.series}
        for form in forms:
            short = names.get(Identity(form, UNKNOWN)) if identity.type == UNKNOWN else None
            if short and _may_shorten(name, short, form, words[0]):
                yield form


def _may_shorten(full: _Name, short: _Name, form: str, first_name: str) -> bool:
    """By rule, a name that many bear, such as Jones, is short for a full one only within their series."""
    is_common = " " not in form and is_listed_name(form)
    if is_common and full.series.isdisjoint(short.series):
        return False
    # One chapter has shown that Jacob is Jacob Marley.
    is_attested = unscoped(form)[0] == first_name and not full.series.isdisjoint(short.series)
    return is_attested or may_be_one_person(best_guess(full.guessed_types), best_guess(short.guessed_types))


def _abbreviates(alias: str, words: list[str]) -> bool:
    letters = "".join(word[0] for word in words if word not in _JOINING)
    return len(letters) > 1 and alias in (letters, " ".join(letters))


def is_personal(words: list[str]) -> bool:
    """Tell whether these words have the shape of a person's full name."""
    is_plain = _JOINING.isdisjoint(words) and words[0] not in QUARTERS
    return 2 <= len(words) <= LONGEST_PERSONAL_NAME and len(words[-1]) > 2 and is_plain


def _surname_forms(words: list[str]) -> set[str]:
    return {words[-1], f"{words[0]} {words[-1]}"} if is_personal(words) else set()


def best_guess(guesses: Counter[str]) -> str:
    """Return the commonest guess at a type. A weak guess counts only where there is no other."""
    firm = Counter({kind: count for kind, count in guesses.items() if kind not in (ACTOR, UNKNOWN)})
    return commonest(firm) if firm else ACTOR if guesses[ACTOR] else UNKNOWN


def may_be_one_person(full: str, short: str) -> bool:
    """Tell from the guesses at two names whether the short one can be a part of the full one, as Kent seldom is."""
    return {full, short} <= {PERSON, ACTOR, UNKNOWN} and (full == PERSON or short != UNKNOWN)


def _best_known(group: list[Identity], names: dict[Identity, _Name]) -> Identity:
    """Return the most used name, or the most used of those that spell it out further."""

    def rank(identity: Identity) -> tuple[bool, bool, bool, int, Identity]:
        name = names[identity]
        is_letters = identity.type == UNKNOWN and any(
            _abbreviates(identity.name_key, it.name_key.split()) for it in group
        )
        return not name.imported, identity.type == UNKNOWN, is_letters, -name.passages, identity

    usual = min(group, key=rank)
    words = set(unscoped(usual.name_key)[0].split())
    fuller = [other for other in group if words < set(unscoped(other.name_key)[0].split()) and other.type == usual.type]
    return min(fuller, key=rank) if fuller else usual
