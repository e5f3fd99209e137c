"""The phrases of `vocabulary.toml`, and the longest of them at a place in a question."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import product

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tidegraph.text.dictionary import is_word, lemma

Phrase = tuple[str, ...]
_LONGEST_PHRASE = 7
# Among shorter words, one wrong letter too often makes another word.
_SHORTEST_MISSPELLED = 5


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


def reason(sense: str) -> str:
    """Return why the filings cannot answer a question that has a word of `[beyond]`."""
    return _tables()["reasons"][sense]


def entries() -> Iterator[tuple[Phrase, str, str]]:
    """Yield each phrase with its kind and its sense."""
    for kind, senses in _tables().items():
        for sense, listed in senses.items() if kind != "reasons" else ():
            for written in listed.split(","):
                choices = [[*word.rstrip("?").split("/"), *[""] * word.endswith("?")] for word in written.split()]
                yield from ((tuple(filter(None, words)), kind, sense) for words in product(*choices))


@cache
def _phrases() -> tuple[dict[Phrase, tuple[str, str]], set[Phrase]]:
    phrases = {phrase: (kind, sense) for phrase, kind, sense in entries()}
    return phrases, {phrase[:n] for phrase in phrases for n in range(1, len(phrase) + 1)}


def longest_phrase(words: Sequence[str]) -> tuple[int, str, str] | None:
    """Return the length, kind and sense of the phrase that opens `words`, which are in lower case."""
    phrases, openings = _phrases()
    found, begun = None, [tuple[str, ...]()]
    for word in words[:_LONGEST_PHRASE]:
        forms = dict.fromkeys([word, lemma(word), word if is_word(word) else word.removesuffix("s"), _verb_of(word)])
        begun = [longer for phrase in begun for form in forms if (longer := (*phrase, form)) in openings]
        found = next(((len(phrase), *phrases[phrase]) for phrase in begun if phrase in phrases), found)
    return found


def _verb_of(word: str) -> str:
    """The dictionary lists "cutting" and "developed" as words of their own."""
    stem = re.sub("(?:ing|ed)$", "", word)
    return next((one for one in (stem, stem[:-1], f"{stem}e") if stem != word and one in _verbs()), word)


@cache
def _verbs() -> set[str]:
    return {phrase[0] for phrase, kind, _ in entries() if kind == "act"}


def corrected(word: str) -> str | None:
    """Return the word of the vocabulary that a slip of one letter made this of, if it is no English word itself."""
    if len(word) < _SHORTEST_MISSPELLED or is_word(word):
        return None
    known = {form for phrase in _phrases()[0] if len(phrase) == 1 for form in (phrase[0], f"{phrase[0]}s")}
    near = process.extract(word, sorted(known), scorer=OSA.distance, score_cutoff=1, limit=None)
    senses = {longest_phrase([hit[0]]) for hit in near}
    return (
        near[0][0]
        if len(senses) == 1 and _phrases()[0].get((near[0][0].removesuffix("s"),), ("",))[0] != "beyond"
        else None
    )
