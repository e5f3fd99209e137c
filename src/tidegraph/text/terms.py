"""Text as word search sees it: folded words, stems, and the subject of a passage."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

import Stemmer

from tidegraph.ids import stable_id

# Part of a document's fingerprint. Raise it when a search needs keys that `search_keys` did not store before, so that
# loading a file again renews them.
TERMS_VERSION = "terms-1"
SUBJECT_MARK = "^"

# NLTK's English stop words, without those that can be a name or carry meaning (don, won, down), and with five more
# function words. No stored index has these words, so a list that lacked one would search for it in vain.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between both but by can
    could d did do does doing during each for from had has have having he her here hers him his how i if in into is it
    its just ll m me more most much my no nor not of off on once only or other our out over own re s same she should
    so some such t than that the their them then there these they this those through to too under until up ve very was
    we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a run of these is not one word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
# Characters. A longer run is a hash or encoded data, and would swell the index.
_LONGEST_WORD = 60
_ASCII_WORD = re.compile(rf"([a-z0-9]{{1,{_LONGEST_WORD}}})[a-z0-9]*")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ASIDE = re.compile(r"\s*\([^()]*\)")
# The subject of a sentence that defines it ends at an aside, at another name for it, or at the verb.
_SUBJECT_END = re.compile(r"[(\[;\n]|,\s[a-z]|\s(?:is|was|are|were|has|had|or)\s")
# Words, and the characters that are read for them. A longer opening is a clause and no name.
_LONGEST_SUBJECT, _OPENING = 12, 200


def words(text: str) -> list[str]:
    """Return the words of `text` without case or accents. Scripts that use no spaces give overlapping pairs."""
    folded = text.casefold()
    if not folded.isascii():
        bare = _NOT_ASCII.sub(_without_marks, unicodedata.normalize("NFKD", folded))
        folded = unicodedata.normalize("NFC", bare).casefold().translate(_PLAIN_LETTERS)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    found = []
    for match in _WORD.finditer(folded):
        if run := match[1]:
            found += [run[n : n + 2] for n in range(max(1, len(run) - 1))]
        else:
            found.append(match[0][:_LONGEST_WORD])
    return found


def _without_marks(character: re.Match[str]) -> str:
    return "" if unicodedata.category(character[0])[0] == "M" else character[0]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    # A stemmer holds state, so threads can't share one.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning, in order."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def term_group(name: Sequence[str]) -> tuple[str, ...]:
    """Return the terms that a passage has if it mentions `name`, which is given as words."""
    return tuple(sorted({stem(word) for word in name if word not in STOP_WORDS}))


def subjects(title: str, text: str) -> list[str]:
    """Return the names of what a passage is about: its title, and the name that its text opens with."""
    opening = _SUBJECT_END.split(text.lstrip()[:_OPENING], maxsplit=1)[0].strip(' ,"“”')
    parts = opening.split()
    is_name = 0 < len(parts) <= _LONGEST_SUBJECT and 2 * sum(part[0].islower() for part in parts) <= len(parts)
    names = [_ASIDE.sub("", title), opening if is_name else ""]
    names += [short for name in names if " " in (short := name.partition(",")[0].strip())]
    return list(dict.fromkeys(name for name in names if name))


def heading(title: str, section: str | None, about: str = "") -> str:
    """Return what a passage is read with: its document's subject, `about` its form and period, and its section."""
    return ": ".join(dict.fromkeys(part for part in (title, about, section) if part))


def search_keys(title: str, section: str | None, text: str, about: str = "") -> tuple[UUID, list[str]]:
    """Return a passage's `digest`, under which its vectors are stored, and its `terms`, for the word index.

    `title` is the one that the document states, and empty if it states none.
    """
    lead = heading(title, section, about)
    named = {SUBJECT_MARK + word for name in subjects(title, text) for word in words(name)}
    return stable_id(lead, text), sorted({*terms(f"{lead}\n{text}"), *named})
