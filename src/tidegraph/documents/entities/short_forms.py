"""Within one document, find the name that a shorter one stands for. Where two could be meant, it stands for neither."""

from collections import defaultdict
from collections.abc import Mapping

from tidegraph.documents.entities.aliases import (
    ACTOR,
    DESCRIBING,
    PERSON,
    RANKS,
    UNKNOWN,
    WOMENS_TITLES,
    commonest,
    is_personal,
    may_be_one_person,
    name_key,
)
from tidegraph.documents.entities.spotting import is_organization, is_place
from tidegraph.documents.entities.usage import Name, Writing, initials
from tidegraph.text.dictionary import is_ordinary, is_word

# These say how the speaker feels of someone. "Young" and "Little" tell two people apart.
_FAMILIAR = frozenset({"old", "poor"})
# These go before a first name too. "Mrs." goes before a husband's.
_WITH_FIRST_NAME = frozenset({"miss", "aunt", "lady"})


def full_names(names: Mapping[str, Name], writing: Writing) -> dict[str, str]:
    """Return the key of the name that each short form stands for."""
    found = _familiar(names) | _with_epithets(names)
    found |= _of_people({key: name for key, name in names.items() if key not in found})
    found |= _of_letters(names, writing)
    return {short: found.get(full, full) for short, full in found.items() if not names[short].is_subject}


def family_names(names: Mapping[str, Name]) -> set[str]:
    """Return the surnames that stand alone for someone, where several bear them. Mr. Bennet is not Jane Bennet."""
    bearers = defaultdict(set)
    for name in names.values():
        if is_personal(name.words) and name.words[0] not in DESCRIBING and not name.mostly("determined", "counted"):
            bearers[name.words[-1]].add(name.words[0])
    return {
        surname
        for surname, firsts in bearers.items()
        if len(firsts) > 1 and firsts - WOMENS_TITLES and surname in names and names[surname].kind in (PERSON, ACTOR)
    }


def titled_apart(
    names: Mapping[str, Name], full: Mapping[str, str], writing: Writing, *, is_filing: bool
) -> dict[str, str]:
    """Return, with its title, each name that mostly has one and that the text ties to no full name.

    Mr. Bennet may be the father of the only other Bennet. He is Tom Bennet where that name has the same title, or where
    a filing introduces Tom Bennet and goes on with him in that paragraph, as filings do.
    """
    apart = {}
    for key, name in names.items():
        titles = writing.titles[key]
        if len(name.words) > 1 or name.is_subject or 2 * titles.total() < name.occurrences or not titles:
            continue
        titled, whole = f"{commonest(titles)} {key}", full.get(key)
        is_tied = whole and (
            whole.startswith(f"{key} ")  # Sir Walter is no surname.
            or titles.keys() & writing.titles[whole].keys()
            or (is_filing and writing.introduces(whole, titled))
        )
        if not is_tied:
            apart[key] = titled
    return apart


def _familiar(names: Mapping[str, Name]) -> dict[str, str]:
    """Old Marley is Marley, unless there is a Young Marley. Old Bailey is no Bailey: that needs a Bailey who acts."""
    described = defaultdict(list)
    for name in names.values():
        if name.words[0] in DESCRIBING and (rest := " ".join(name.words[1:])) in names:
            described[rest].append(name)
    return {
        name.key: rest
        for rest, forms in described.items()
        if all(name.words[0] in _FAMILIAR and not name.mostly("determined") for name in forms)
        for name in forms
        if names[rest].kind in (PERSON, ACTOR)
        or any(other.endswith(f" {rest}") for other in names if other != name.key)
    }


def _with_epithets(names: Mapping[str, Name]) -> dict[str, str]:
    """Snorro the Dwarf is Snorro, unless another Snorro has an epithet. The King of the Eagles is not the King."""
    bearers = defaultdict(list)
    for key in names:
        bare = names.get(key.partition(" the ")[0].removesuffix(" of"))
        if bare and bare.key != key and bare.traits["speaks"] and (len(bare.words) > 1 or not is_word(bare.key)):
            bearers[bare.key].append(key)
    return {keys[0]: bare for bare, keys in bearers.items() if len(keys) == 1}


def _of_people(names: Mapping[str, Name]) -> dict[str, str]:
    found: dict[str, str] = {}
    bearers: defaultdict[str, list[Name]] = defaultdict(list)
    # Longest first, so that David L. Calhoun and David Calhoun are one bearer of their surname.
    for name in sorted(names.values(), key=lambda name: (-len(name.words), name.key)):
        words = name.words
        fitting = bearers[words[1] if len(words) == 2 and words[0] in _WITH_FIRST_NAME else name.key]
        if len(fitting) == 1 and _is_short_for(name, fitting[0], names):
            found[name.key] = fitting[0].key
        elif is_personal(words) and words[0] not in WOMENS_TITLES and not name.mostly("determined", "counted"):
            for form in {words[0], words[-1], f"{words[0]} {words[-1]}"} - {name.key}:
                bearers[form].append(name)
    return found


def _is_short_for(short: Name, full: Name, names: Mapping[str, Name]) -> bool:
    if short.mostly("determined", "counted") or short.letters or full.words[0] in DESCRIBING:
        return False
    if short.words[0] in _WITH_FIRST_NAME:
        return short.words[1] == full.words[0]
    if len(short.words) > 1:
        return len(full.words[1]) == 1 or may_be_one_person(full.kind, short.kind)
    if short.key == full.words[-1]:
        return may_be_one_person(full.kind, short.kind)
    # Apple is not short for Apple Watch, so a first name needs more than a verb after it.
    surname = names.get(full.words[-1])
    surname_acts = bool(surname and surname.kind in (PERSON, ACTOR) and not is_ordinary(surname.key))
    is_person = PERSON in (short.kind, full.kind) or surname_acts
    # A Joe Miller who is named once, after all that Joe did, is someone else.
    is_introduced = full.first_passage <= short.first_passage or full.occurrences > 1 or surname_acts
    agree = {short.kind, full.kind} <= {PERSON, ACTOR, UNKNOWN}
    return is_person and is_introduced and agree and short.key not in RANKS


def _of_letters(names: Mapping[str, Name], writing: Writing) -> dict[str, str]:
    """An abbreviation stands for the name that it is defined as, or else for the one body or place that it fits."""
    spelling: defaultdict[str, set[str]] = defaultdict(set)
    for name in names.values():
        if len(name.words) > 1 and not name.letters and (is_organization(name.words) or is_place(name.words)):
            for letters in initials(name.words):
                spelling[letters].add(name.key)
    found = {}
    for name in names.values():
        fitting = spelling[name.letters] if name.letters and "&" not in name.spelling else set()
        if spelled := writing.spelled_out.get(name.letters):
            stated = name_key(spelled, UNKNOWN)
            fitting = {stated} & names.keys() or {key for key in names if key.endswith(f" {stated}")}
        if len(fitting) == 1:
            found[name.key] = min(fitting)
    return found
