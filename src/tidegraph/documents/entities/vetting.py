"""Tell a document's names from the words that it capitalises for another reason."""

import re

from tidegraph.documents.entities.aliases import ACTOR, PERSON, PLAIN_TITLES, QUARTERS, RANKS, WOMENS_TITLES
from tidegraph.documents.entities.spotting import LONGEST_BRAND_WORD, is_organization, is_place
from tidegraph.documents.entities.usage import Name, Writing
from tidegraph.text.dictionary import is_listed_name, is_word
from tidegraph.text.legal_forms import LEGAL_FORMS
from tidegraph.text.months import MONTHS
from tidegraph.text.terms import STOP_WORDS

# Occurrences. A story comes back to its characters.
RECURRING = 3
# Letters. A shorter word that only a table has is cut short to fit: Intl, WW.
_SHORTEST_IN_LABELS = 5
_AFFIXES = re.compile(r"^(?:un|non|re|pre|sub|inter)(?=\w{5})|(?<=\w{4})(?:s|ed|ing|ish|ness)$")
_ADJECTIVE = re.compile(r"(?:an|ish|ese|ch|sh|ic)$")
_PARTICIPLE = re.compile(r"\w-[a-z]+(?:ed|ing)\b|^Non-")
_NUMBERING = re.compile(r"[ivx]+|[a-z]|no|(?:fy|q)?\d+[a-z]?")
_MONTHS = frozenset(month[:length] for month in MONTHS for length in (3, 4, None))
_TITLES = PLAIN_TITLES | RANKS | WOMENS_TITLES


def is_name(name: Name, writing: Writing, *, is_filing: bool, is_long: bool) -> bool:
    """A document of one passage is too short to repeat a name, so only a long one is expected to."""
    words = name.words
    if name.is_subject or (is_role(name) and not is_filing):
        return True
    if is_filing and _is_post_or_paper(name, writing):
        return False
    if words[-1] in LEGAL_FORMS and len(words) > 1:
        # "The Surviving Corporation" and "a Delaware Corporation" name none.
        is_term = name.mostly("counted") or (name.mostly("determined") and writing.lower[words[0]])
        return not (len(words) == 2 and is_term)
    if _is_reference(name) or _PARTICIPLE.search(name.spelling):
        return False
    if name.letters:
        return _is_named_by_letters(name, writing)
    if writing.lower[name.key] > name.traits["prose"]:
        return False
    if len(words) == 1:
        return _is_name_alone(name, writing, is_long)
    if is_long and not name.traits["prose"]:
        return _is_name_in_labels(name, writing)
    return not (_is_term(name, writing) if is_filing else is_long and _is_emphasis(name, writing))


def is_role(name: Name) -> bool:
    """Tell "the King" and "the Old Woman": a character who is called by what they are."""
    acts = name.traits["speaks"] or name.words[-1] in RANKS
    is_common = all(map(is_word, name.words)) and "of" not in name.words and not name.letters
    return bool(acts) and is_common and name.traits["determined"] >= RECURRING


def _is_post_or_paper(name: Name, writing: Writing) -> bool:
    """Tell "Chief Financial Officer of Acme Inc." and "Consent of KPMG LLP" from "Bank of America"."""
    before = name.words[: name.words.index("of")] if "of" in name.words else []
    is_body = is_organization(name.words) or is_place(name.words)
    return bool(before) and not is_body and all(writing.lower[word] or _is_common(word) for word in before)


def _is_reference(name: Name) -> bool:
    """Tell Part II, Class C, B-1, "See Note 4" and "Year Ended Jan 28"."""
    words = [word for word in name.words if not _NUMBERING.fullmatch(word)]
    if not words:
        return not name.letters
    if (name.mostly("numbered", "label") and words[-1] in _MONTHS) or name.words[-1] == "no":
        return name.words[0] not in _TITLES
    if not all(map(_is_common, words)):
        return False
    return name.mostly("numbered") if words == name.words else len(words) == 1 and name.words[0] == words[0]


def _is_named_by_letters(name: Name, writing: Writing) -> bool:
    if name.spelling.endswith("s") or name.letters in LEGAL_FORMS - writing.spelled_out.keys():
        return False
    if spelled := writing.spelled_out.get(name.letters):
        return all(word[0].isupper() or word in STOP_WORDS for word in spelled.split())
    is_shouted = len(name.key) > 2 and writing.lower[name.key] > name.traits["prose"]
    if name.letters in writing.plurals or is_shouted:
        return False
    if not name.traits["prose"] and (name.traits["label"] or len(name.letters) == 2):
        return "." in name.spelling or _is_coined(name.key, writing)
    # R&D and SG&A join two activities. A firm such as AT&T acts.
    is_activity = name.traits["counted"] or name.traits["label"] or name.mostly("modifier", "determined")
    return not ("&" in name.spelling and is_activity)


def _is_name_alone(name: Name, writing: Writing, is_long: bool) -> bool:
    word, prose = name.key, name.traits["prose"]
    if word in RANKS:
        return False
    if _ADJECTIVE.search(word) and name.mostly("modifier", "counted") and is_listed_name(word):
        return False
    if not _is_inflected_word(word):
        return bool(prose) or not name.traits["label"] or is_listed_name(word) or _is_coined(word, writing)
    if not is_long:
        return bool(prose) or not name.traits["label"] or is_listed_name(word)
    if name.traits["speaks"] and prose and not name.traits["determined"]:
        return True
    if writing.lower[word] or name.mostly("counted", "numbered") or word in writing.defined:
        return is_listed_name(word) and prose > RECURRING * writing.lower[word] and not _has_article(name)
    if is_listed_name(word):
        return bool(prose) and not (_has_article(name) and is_word(word))
    # Scrooge is never "the Scrooge", and the Palace often is.
    determined = name.traits["determined"]
    return prose > 1 and determined < RECURRING and RECURRING * determined < name.occurrences


def _has_article(name: Name) -> bool:
    return name.mostly("determined", "counted") and not name.mostly("modifier")


def _is_name_in_labels(name: Name, writing: Writing) -> bool:
    """In a heading or a cell capitals mean nothing, so the words have to: most are no English, or it is a person's."""
    words = [word for word in name.words if word not in STOP_WORDS or len(word) == 1]
    if name.words[0] in _TITLES or re.fullmatch(r"\w+(?: [A-Z]\.)+ [\w'’-]+", name.spelling):
        return True
    words = words[1:] if words[:1] and words[0] in QUARTERS else words
    rare = [word for word in words if not writing.lower[word] and (is_listed_name(word) or _is_coined(word, writing))]
    return len(rare) + (is_organization(name.words) or is_place(name.words)) >= max(len(words), 1) and bool(rare)


def _is_term(name: Name, writing: Writing) -> bool:
    """Tell what a filing capitalises as a term or a heading: Plan Year, Adjusted EBIT, Articles of Association."""
    said = [word for word in re.findall(r"[\w&]+", name.spelling) if word.lower() not in STOP_WORDS]
    if name.words[0] in _TITLES or any(name.spelling.endswith(it) for it in writing.spelled_out.values()):
        return False
    if re.match(r"(?:[A-Z]\.){2,} ", name.spelling) and all(map(_is_common, name.words[-1:])):
        # The full stop of "U.S. Additionally" ends a sentence too.
        return len(name.spelling.split()) == 2 and not (is_organization(name.words) or is_place(name.words))
    letters = [word for word in said if Name("", word, 0).letters]
    words = [word.lower() for word in said if word not in letters]
    common = [word for word in words if writing.lower[word] or _is_common(word)]
    if len(common) < len(words):
        return False
    if letters:
        # NVIDIA Research begins with whose it is.
        owner = Name(said[0].lower(), said[0], 0, traits=name.traits)
        return not (owner.letters and words and _is_named_by_letters(owner, writing))
    if is_place(name.words) or (is_organization(name.words) and len(words) > 2):
        return name.key in writing.defined
    is_formal = any(len(word) > LONGEST_BRAND_WORD for word in words)
    # App Store is made of plain words too, but its owner keeps to it, and never writes it in lower case.
    is_brand = name.traits["determined"] >= RECURRING and not writing.lower[name.key] and not name.mostly("label")
    return is_formal or name.key in writing.defined or (all(writing.lower[word] for word in words) and not is_brand)


def _is_emphasis(name: Name, writing: Writing) -> bool:
    """Tell "Cold Roast" and "Every One": plain words with capitals, once, for effect."""
    if name.occurrences > 1 or name.kind in (PERSON, ACTOR) or is_place(name.words) or is_organization(name.words):
        return False
    return all(writing.lower[word] or _is_common(word) for word in name.words)


def _is_common(word: str) -> bool:
    return _is_inflected_word(word) and not is_listed_name(word)


def _is_inflected_word(word: str) -> bool:
    """The dictionary lacks many a word such as "unaudited" that is made of one that it has."""
    return is_word(word) or (not is_listed_name(word) and is_word(_AFFIXES.sub("", word, count=1)))


def _is_coined(word: str, writing: Writing) -> bool:
    return len(word) >= _SHORTEST_IN_LABELS and word.isalpha() and not (writing.lower[word] or _is_inflected_word(word))
