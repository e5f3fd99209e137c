"""The noun phrases of English prose. With no tagger, the text itself shows which of its words are nouns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from tidegraph.text.dictionary import is_word, lemma
from tidegraph.text.months import MONTHS
from tidegraph.text.number_words import NUMBER_WORDS
from tidegraph.text.sentences import ABBREVIATIONS
from tidegraph.text.terms import STOP_WORDS

Phrase = tuple[str, ...]
"""Its words in lower case, with plurals as singulars."""

LONGEST_PHRASE = 4
_TOKEN = re.compile(r"\w+(?:[-&'’.]\w+)*|\S")
_POSSESSIVE = re.compile(r"['’]s$")
_WORD = re.compile(r"[^\W\d_]{2,}(?:[-&][^\W\d_]+)*|[^\W\d_][-&][^\W\d_]+")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _set("the a an his her its our their my your thy no any every each 's")
_BEFORE_NOUNS = _DETERMINERS | _set("of in for on with from by")
_BEFORE_VERBS = _set("i we he she they you it who to not will would shall should can could may might must had has have")
# These are nouns, so "the full year" shows no noun in "full", but they are no topic.
_PERIODS = _set("day days week weeks month months quarter quarters year years time times")
# The rest of English's closed classes, which the word index keeps: pronouns, prepositions, quantifiers, and the
# words for numbers, dates and legal forms.
_FUNCTION_WORDS = (
    STOP_WORDS
    | _BEFORE_NOUNS
    | _BEFORE_VERBS
    | {word.lower() for word in (*NUMBER_WORDS, *MONTHS, *ABBREVIATIONS)}
    | _set(
        """us thee thou ye mine ours yours theirs myself yourself himself herself itself ourselves themselves cannot
        anything something nothing everything anyone someone everyone anybody somebody nobody everybody none another
        others either neither many few several less least enough various certain above below across against along
        among around away back behind beside besides beyond despite down except inside like near onto outside per since
        throughout till toward towards upon versus via within without although though unless whether yet however
        therefore thus also ever never always often still even now here soon well quite rather almost yes oh sir
        first second third fourth last next hundred thousand million millions billion billions percent including
        inc ltd llc plc corp"""
    )
    | _PERIODS
)
# A word is a noun if it stands alone after a determiner or preposition in this share of its uses.
_AS_NOUN = 0.03
_FEWEST_WORDS, _LEAST_FUNCTION_WORDS, _MOST_CAPITALISED = 5, 0.1, 0.5


@dataclass(frozen=True)
class Found:
    phrase: Phrase
    written: str
    whole: bool
    """It is no part of a longer phrase."""


class Phrases:
    """Learns from `sentences` which words are nouns, names and verbs, and then finds the phrases of any of them."""

    def __init__(self, sentences: Iterable[str]) -> None:
        uses, nouns, verbs, inside, capitals = (Counter[str]() for _ in range(5))
        for sentence in sentences:
            tokens = ["", *_tokens(sentence), ""]
            for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
                if word := _content(token):
                    uses[word] += 1
                    # "By using the" and "of legal, tax and" show no noun.
                    marks = _DETERMINERS if word.endswith("ing") or after in (",", "and", "or") else _BEFORE_NOUNS
                    nouns[word] += before.lower() in marks and not (_content(after) or after.lower() in _PERIODS)
                    verbs[word] += before.lower() in _BEFORE_VERBS
                    inside[word] += before.isalpha()
                    capitals[word] += before.isalpha() and token[0].isupper()
        self.names = {word for word in uses if capitals[word] > 0.8 * inside[word]}
        self._nouns = self.names | {
            word
            for word, count in uses.items()
            if nouns[word] >= max(_AS_NOUN * count, verbs[word] / 2) and not _is_inflected(word)
        }
        self._verbs = {word for word in uses if verbs[word] > nouns[word] and verbs[word] > uses[word] / 10}

    def of(self, sentence: str) -> Iterator[Found]:
        """Yield each run of up to four words that ends in a noun and holds no verb."""
        run: list[tuple[str, str]] = []
        for token in [*_tokens(sentence), ""]:
            word = _content(token)
            if word and (word in self._nouns or not (word in self._verbs or _is_past_or_adverb(word, run))):
                run.append((word, token))
                continue
            ends = [end for end, (word, _) in enumerate(run, 1) if word in self._nouns]
            for end in ends:
                for start in range(max(end - LONGEST_PHRASE, 0), end):
                    words, written = zip(*run[start:end], strict=True)
                    yield Found(words, " ".join(written), whole=not start and end == len(run))
            run = []


def is_prose(sentence: str) -> bool:
    """Tell a sentence from a heading, a list or a row of figures, which have few function words or many capitals."""
    tokens = sentence.split()
    if len(tokens) < _FEWEST_WORDS or not sentence.rstrip("\"'”’) ").endswith((".", "!", "?", ";")):
        return False
    function_words = sum(token.lower() in _FUNCTION_WORDS for token in tokens)
    capitalised = sum(not token.lstrip("\"'“‘(")[:1].islower() for token in tokens[1:])
    return function_words >= _LEAST_FUNCTION_WORDS * len(tokens) and capitalised <= _MOST_CAPITALISED * len(tokens)


def _tokens(sentence: str) -> list[str]:
    tokens = []
    for token in _TOKEN.findall(sentence):
        tokens += [token[:-2], "'s"] if token[-1] == "s" and _POSSESSIVE.search(token) else [token]
    return tokens


@lru_cache(maxsize=100_000)
def _content(token: str) -> str:
    """Return a word in lower case and in the singular, or nothing for a function word, a figure or a mark."""
    word = token.lower()
    if word in _FUNCTION_WORDS or not _WORD.fullmatch(word):
        return ""
    is_plural = word.endswith(("s", "men", "ren")) and not word.endswith("ings")
    return lemma(word) if is_plural and is_word(word) else word


def _is_inflected(word: str) -> bool:
    """Tell a past tense or a comparative. A form in -ing is often a noun: "advertising"."""
    return not word.endswith(("ing", "ings", "a")) and lemma(word) != word


def _is_past_or_adverb(word: str, run: list[tuple[str, str]]) -> bool:
    """A participle may open a phrase ("deferred taxes"). After a word, it is that word's verb."""
    return word.endswith("ly") or (_is_inflected(word) and (bool(run) or not word.endswith("ed")))
