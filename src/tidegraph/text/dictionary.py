"""What an English dictionary says of a word. It is simplemma's, which lists proper nouns with their capital."""

from collections.abc import Mapping
from functools import cache

from simplemma.strategies import DefaultDictionaryFactory

from tidegraph.text.terms import STOP_WORDS, words

# Many short words of other languages are English ones too: "die", "hat", "pour".
_MOSTLY = 0.8


@cache
def _lemmas() -> Mapping[str, str]:
    return DefaultDictionaryFactory().get_dictionary("en")


def is_word(word: str) -> bool:
    """Tell whether English has this word in lower case: "smith" and "revenue", and not "taiwan"."""
    return all(part in STOP_WORDS or part in _lemmas() for part in word.split("-"))


def is_ordinary(word: str) -> bool:
    """Tell whether it is a word and no known name: "revenue", and not "smith"."""
    return word in STOP_WORDS or (is_word(word) and word.title() not in _lemmas())


def is_listed_name(word: str) -> bool:
    """Tell whether it is listed with a capital: "smith" and "taiwan"."""
    return word not in STOP_WORDS and word.title() in _lemmas()


def lemma(word: str) -> str:
    """Return the form under which it is listed: "sell" for "sold"."""
    return _lemmas().get(word, word).lower()


def is_english(text: str) -> bool:
    """Tell whether most of its words are. Those with a capital, which may be names, don't count."""
    plain = [word for token in text.split() if not token[0].isupper() for word in words(token) if word.isalpha()]
    return sum(map(is_word, plain)) >= _MOSTLY * len(plain)
