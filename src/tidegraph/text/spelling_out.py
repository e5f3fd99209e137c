"""A name as filers write it, in capitals and abbreviated, turned into one that reads well."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_WORD = re.compile(r"[^\W_]+(?:['’&][^\W_]+)*")
_INITIALS = 3


@dataclass(frozen=True)
class _Words:
    short: frozenset[str]
    small: frozenset[str]
    spellings: dict[str, str]
    abbreviations: dict[str, str]
    of_funds: dict[str, str]
    phrases: dict[str, str]
    phrase: re.Pattern[str]


@cache
def _words() -> _Words:
    listed = tomllib.loads(files("tidegraph.text.well_known").joinpath("words.toml").read_text(encoding="utf-8"))
    abbreviations, of_funds = (
        dict(pair.split("=") for pair in listed[name].split()) for name in ("abbreviations", "of_funds")
    )
    return _Words(
        frozenset(listed["short_words"].split()),
        frozenset(listed["small_words"].split()),
        {word.upper(): word for word in listed["spellings"].split()},
        abbreviations,
        abbreviations | of_funds,
        listed["phrases"],
        re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, listed['phrases']))})(?!\S)", re.IGNORECASE),
    )


def spelled_out(text: str, *, of_fund: bool = False) -> str:
    """Return "Global Payments Inc" for GLOBAL PMTS INC. What has small letters already keeps its own."""
    known, in_capitals = _words(), text.isupper()
    table = known.of_funds if of_fund else known.abbreviations

    def word(match: re.Match[str]) -> str:
        capitals = match[0].upper()
        if capitals in table and (match.start() or of_fund) and (in_capitals or not match[0].isupper()):
            return table[capitals]
        if not in_capitals:
            return known.spellings.get(capitals, _with_prefix(match[0])) if match[0].istitle() else match[0]
        if capitals in known.small and match.start():
            return capitals.lower()
        return known.spellings.get(capitals) or _cased(capitals)

    def phrase(match: re.Match[str]) -> str:
        whole = known.phrases[match[0].upper()]
        return whole if in_capitals else spelled_out(whole)

    return _WORD.sub(word, known.phrase.sub(phrase, re.sub(r"(?<=\w{3})&(?=\w{3})", " & ", text)))


def _cased(word: str) -> str:
    is_initials = len(word) <= _INITIALS or not re.search("[AEIOUY]", word) or re.search(r"[0-9&]", word)
    if is_initials and word not in _words().short:
        return word
    return _with_prefix(word.capitalize())


def _with_prefix(word: str) -> str:
    return re.sub(r"^(Mc|O['’])(\w)", lambda match: match[1] + match[2].upper(), word)
