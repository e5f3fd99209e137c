"""How one document uses its names, and how it writes their words elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from tidegraph.documents.entities.aliases import PLAIN_TITLES, best_guess, fold, fold_text
from tidegraph.store.documents.document_rows import Candidate
from tidegraph.text.terms import STOP_WORDS

_WORD = re.compile(r"[^\W\d_]+")
# A web or e-mail address writes names in lower case.
_ADDRESS = re.compile(r"(?<!\S)\S{0,100}?\w[.@][a-z]{2}\S*")
# As in: restricted stock units (“RSUs”); the Food and Drug Administration, or FDA.
_ABBREVIATED = re.compile(r"(?:\((?:[a-z]+,? ){0,2}|, or (?:the )?)[\"“]?([A-Z][A-Z&.]{1,7})s?[\"”]?[),.;]")
_DEFINED = re.compile(r"[\"“]([A-Z][^\"“”\n]{1,60})[\"”](?:\)| means| shall mean)")
_TITLED = re.compile(
    rf"\b((?i:{'|'.join(sorted(PLAIN_TITLES))}))\.?\s+(?=((?:[A-Z]\.\s*|[^\W\d_a-z][\w-]*[^\S\n]?){{1,4}}))"
)
# Characters before an abbreviation in which it may be spelled out.
_SPELLED_WITHIN = 120


@dataclass
class Name:
    """All that the passages of one document show of a name."""

    key: str
    spelling: str
    first_passage: int
    occurrences: int = 0
    is_subject: bool = False
    traits: Counter[str] = field(default_factory=Counter)
    guesses: Counter[str] = field(default_factory=Counter)

    @cached_property
    def words(self) -> list[str]:
        return self.key.split()

    @cached_property
    def kind(self) -> str:
        return best_guess(self.guesses)

    @cached_property
    def letters(self) -> str:
        """Those of an abbreviation such as SEC, U.S. or GPUs, in lower case. Empty for any other name."""
        found = re.fullmatch(r"([A-Z][A-Z&.]{1,7})s?", self.spelling)
        return re.sub(r"[&.]", "", found[1]).lower() if found else ""

    def mostly(self, *traits: str) -> bool:
        return 2 * sum(self.traits[trait] for trait in traits) > self.occurrences


def gather(passages: Iterable[Sequence[Candidate]]) -> dict[str, Name]:
    names: dict[str, Name] = {}
    for position, candidates in enumerate(passages):
        for found in candidates:
            name = names.setdefault(found.name_key, Name(found.name_key, found.name, position))
            name.spelling = min(name.spelling, found.name, key=str.isupper)
            name.occurrences += found.occurrences
            name.is_subject |= found.is_subject
            name.traits.update(found.traits)
            name.guesses[found.type] += 1
    return names


class Writing:
    """What a document's text says of words, apart from the names that were found in it."""

    def __init__(self, text: str, names: Iterable[Name]) -> None:
        self._text = text
        words = _WORD.findall(_ADDRESS.sub(" ", text))
        self.lower = Counter(filter(str.islower, words))
        """How often it writes each word in lower case, and each of the names."""
        self.plurals = {word[:-1].lower() for word in words if word[-1] == "s" and word[:-1].isupper() and word[2:]}
        """The abbreviations that it counts, as in GPUs."""
        lengths = defaultdict(set)
        for name in names:
            if len(name.words) > 1:
                lengths[name.words[0], name.words[1]].add(len(name.words))
        for start, pair in enumerate(pairwise(words)):
            for length in lengths.get(pair, ()):
                self.lower[" ".join(words[start : start + length])] += 1

    @cached_property
    def defined(self) -> set[str]:
        """The terms that it defines in quotation marks."""
        return {" ".join(term.lower().split()) for term in _DEFINED.findall(self._text)}

    @cached_property
    def titles(self) -> defaultdict[str, Counter[str]]:
        """How often it puts each title, such as Mr., before each name."""
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for title, name in _TITLED.findall(self._text):
            found[fold(name)][title.lower()] += 1
        return found

    def introduces(self, full: str, titled: str) -> bool:
        """Tell whether a paragraph gives a full name and then the titled one. Both are folded."""
        paragraphs = (it for it in self._text.split("\n\n") if titled.split()[-1] in it.casefold())
        return any(re.search(rf"\b{re.escape(full)}\b.*\b{re.escape(titled)}\b", fold_text(it)) for it in paragraphs)

    @cached_property
    def spelled_out(self) -> dict[str, str]:
        """The words for which it says that each abbreviation stands, by its letters."""
        found: dict[str, str] = {}
        for match in _ABBREVIATED.finditer(self._text):
            letters = re.sub(r"[&.]", "", match[1]).lower()
            before = self._text[max(match.start() - _SPELLED_WITHIN, 0) : match.start()]
            words = re.findall(r"[^\W\d_]+(?:['’]s)?", before)
            for start in reversed(range(len(words))):
                if letters in initials([word.lower() for word in words[start:]]):
                    found.setdefault(letters, " ".join(words[start:]))
                    break
        return found


def initials(words: Sequence[str]) -> set[str]:
    """Return the ways to abbreviate a phrase: with its small words, as in DOJ, and without."""
    return {"".join(word[0] for word in words if word not in skipped) for skipped in ((), STOP_WORDS | {"per"})}
