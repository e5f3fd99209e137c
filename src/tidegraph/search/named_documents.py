"""The company and the years that a question names choose among companies' documents. Other documents all stay."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tidegraph.ownership.well_known_companies import company_named
from tidegraph.search.answer_types import topic_of
from tidegraph.search.times import years_named, years_of
from tidegraph.text.dictionary import is_ordinary
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import is_row, is_rule
from tidegraph.text.terms import STOP_WORDS, terms, words
from tidegraph.wording import listed

_NAME = re.compile(r"(?<![\w'’])([A-Z][\w&.-]*(?: (?:& )?[A-Z][\w&.-]*)*)(['’]s\b)?")
_SHORTEST_TICKER = 3


@dataclass(frozen=True)
class Chosen:
    passages: list[IndexedPassage]
    lacking: str = ""
    """What the question names and the documents are not of, as a sentence."""


def choose_documents(question: str, passages: Sequence[IndexedPassage]) -> Chosen:
    """A company's passage bears on another company, or on another year, only if it says of that what is asked."""
    if not any(passage.author for passage in passages):
        return Chosen(list(passages))
    authors: dict[str, str] = {}
    for author, about in dict.fromkeys((it.author, it.about) for it in passages if it.author):
        authors[author] = f"{authors.get(author, '')} {about}"
    named = [author for author, about in authors.items() if _is_named(question, author, about)]
    strangers = [] if named else _other_names(question)
    kept, lacking = list(passages), ""
    names = named or [name for name, _ in strangers]
    whose_and_when = " ".join([*names, *(authors[author] for author in named), "fiscal year FY"])
    topic = {term for term in topic_of(question) if term.isalpha()} - set(terms(whose_and_when))
    if names:
        kept = [
            it
            for it in kept
            if not it.author or it.author in named or any(_speaks_of(it, name, topic) for name in names)
        ]
        if companies := [name for name, is_company in strangers if is_company or not kept]:
            lacking = f"None of the documents is {listed(companies, 3)}’s own."
    if (years := years_named(question)) and kept:
        of_years = [it for it in kept if _may_cover(it, years, topic)]
        if not of_years:
            whose = f" of {listed(named, 3)}" if named else ""
            lacking = f"No passage{whose} on this is of {listed([str(year) for year in sorted(years)], 4)}."
        kept = of_years
    return Chosen(kept, lacking)


def _is_named(question: str, author: str, about: str) -> bool:
    """By its name, by the first word of that if it is no common one, or by its ticker."""
    own = words(author)
    shortest = own[:1] if own and not is_ordinary(own[0]) and len(own[0]) > _SHORTEST_TICKER else own
    said = words(question)
    if len(own) == 1 and is_ordinary(own[0]) and not question.islower():
        said = words(" ".join(word for word in question.split() if not word.islower()))
    tickers = set(re.findall(rf"(?<![(\w])[A-Z]{{{_SHORTEST_TICKER},5}}\b", about))
    by_ticker = any(word.upper() in tickers and not word[1:].islower() for word in re.findall(r"\w+", question))
    return by_ticker or _holds(said, shortest) or "".join(own) in said


def _other_names(question: str) -> list[tuple[str, bool]]:
    """Return the well-known companies, and other names that something is asked of, and which are the former."""
    found = []
    for match in _NAME.finditer(question):
        parts = match[1].rstrip(".").split()
        while parts and parts[0].lower() in STOP_WORDS:
            parts.pop(0)
        if not (name := " ".join(parts)):
            continue
        is_common = all(map(is_ordinary, words(name)))
        is_company = bool(company_named(name)) and (bool(match[2]) or not is_common)
        if is_company or (match[2] and not is_common and not name.isupper()):
            found.append((name, is_company))
    return found


def _sentences_on(topic: set[str], passage: IndexedPassage) -> list[str]:
    """Return the sentences that have most of the topic's terms. A table's column headings stand for all its rows."""
    lines = passage.text.splitlines()
    prose = "\n".join(line for line in lines if not is_row(line))
    found = [prose[start:end] for start, end in sentences(prose)] + list(filter(is_row, lines))
    headings = [line for line, below in pairwise(lines) if is_rule(below)]
    return headings + [one for one in found if not topic or 2 * len(topic.intersection(terms(one))) > len(topic)]


def _speaks_of(passage: IndexedPassage, name: str, topic: set[str]) -> bool:
    own = words(name)
    return _holds(passage.words, own) and any(_holds(words(one), own) for one in _sentences_on(topic, passage))


def _holds(text: list[str], name: list[str]) -> bool:
    return bool(name) and any(text[n : n + len(name)] == name for n, word in enumerate(text) if word == name[0])


def _may_cover(passage: IndexedPassage, years: set[int], topic: set[str]) -> bool:
    own = years_of(passage)
    if not (passage.author and own) or years & own:
        return True
    return bool(years & years_named(passage.text)) and any(
        years & years_named(one) for one in _sentences_on(topic, passage)
    )
