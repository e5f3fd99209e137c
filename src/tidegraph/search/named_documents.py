"""The company and the years that a question names choose among companies' documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from tidegraph.ownership.well_known_companies import company_named
from tidegraph.search.answer_types import topic_of
from tidegraph.search.periods import fiscal_years_dated
from tidegraph.search.times import years_named, years_of
from tidegraph.store.documents.catalog import Company
from tidegraph.text.dictionary import is_ordinary, is_word
from tidegraph.text.months import month_number
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import is_row, is_rule
from tidegraph.text.terms import STOP_WORDS, terms, words
from tidegraph.wording import listed

THE_COMPANY = "the company"
_NAME = re.compile(r"(?<![\w'’])([A-Z][\w&.-]*(?: (?:& )?[A-Z][\w&.-]*)*)(['’]s\b)?")
_TOKEN = re.compile(r"\w+(?:&\w+)*")
# Letters. "Pepsi" is short for PepsiCo.
_SHORTEST_PREFIX = 5


@dataclass(frozen=True)
class Chosen:
    passages: list[IndexedPassage]
    lacking: str = ""
    """What the question names and the documents are not of, as a sentence."""


@dataclass(frozen=True)
class Named:
    """The companies of a collection that a question names."""

    authors: list[str]
    documents: list[UUID]
    spans: list[tuple[int, int]]
    """Where they stand in it."""
    namesakes: list[str]
    """Longer names that only begin or end as a company's does: Johnson Controls, beside Johnson & Johnson."""
    rest: str
    """The question, with "the company" for each of them."""


def companies_named(question: str, companies: Sequence[Company]) -> Named:
    spans: dict[str, list[tuple[int, int]]] = {}
    for company in companies:
        if author := company.company or company.issuer:
            spans[author] = spans.get(author) or _naming(question, author, company.ticker)
    if not any(spans.values()):
        spans = {author: _by_another_name(question, author) for author in spans}
    namesakes: list[str] = []
    for author, found in spans.items():
        longer = {span: _longer_name(question, span, author) for span in found}
        namesakes += filter(None, longer.values())
        spans[author] = [span for span in found if not longer[span]]
    # "General Mills" does not also name General Motors.
    every = {span for found in spans.values() for span in found}
    outer = {it for it in every if not any(it != other and other[0] <= it[0] and it[1] <= other[1] for other in every)}
    authors = [author for author, found in spans.items() if outer.intersection(found)]
    rest = question
    for start, end in sorted(outer, reverse=True) if authors else ():
        rest = re.sub(r"(?i)\bthe $", "", rest[:start]) + THE_COMPANY + rest[end:]
    own = [key for it in companies if (it.company or it.issuer) in authors for key in it.documents]
    return Named(authors, own, sorted(outer), [] if authors else namesakes, rest)


def choose_documents(question: str, companies: Named, passages: Sequence[IndexedPassage]) -> Chosen:
    """A passage bears on another company only if it says of that what is asked, and on another year if it names it."""
    if not any(passage.author for passage in passages):
        return Chosen(list(passages))
    named = companies.authors
    strangers = [] if named else [(name, True) for name in companies.namesakes] or _other_names(question)
    kept, lacking = list(passages), ""
    names = named or [name for name, _ in strangers]
    whose_and_when = " ".join([*names, "company fiscal year FY"])
    topic = {term for term in topic_of(companies.rest) if term.isalpha()} - set(terms(whose_and_when))
    if names:
        kept = [
            it
            for it in kept
            if it.author in named
            or any(_speaks_of(it, name, topic) if it.author else _mentions(it, name) for name in names)
        ]
        if absent := [name for name, is_company in strangers if is_company or not kept]:
            lacking = f"None of the documents is {listed(absent, 3)}’s own."
    if (years := years_named(question)) and kept:
        of_years = [it for it in kept if _may_cover(it, years)]
        if not of_years:
            whose = f" of {listed(named, 3)}" if named else ""
            lacking = f"No passage{whose} on this is of {listed([str(year) for year in sorted(years)], 4)}."
        kept = of_years
    return Chosen(kept, lacking)


def _naming(question: str, author: str, ticker: str | None) -> list[tuple[int, int]]:
    """Return where it is named: in full, by a first word that is no common one, by its initials or by its ticker."""
    if not (own := words(author)):
        return []
    initials = "&".join(word[0] for word in own).upper() if "&" in author else None
    tokens, found = list(_TOKEN.finditer(question)), []
    for n, token in enumerate(tokens):
        if token[0] == initials or (token[0].upper() == ticker and _is_ticker(token[0], question)):
            found.append(token.span())
        if not (first := "".join(words(token[0]))) or not "".join(own).startswith(first):
            continue
        if len(own) == 1 and is_ordinary(own[0]) and token[0].islower() and not question.islower():
            continue
        runs = ((last, words(question[token.start() : last.end()])) for last in tokens[n : n + len(own)])
        ends = [last.end() for last, run in runs if run == own[: len(run)] and len(run) >= len(_short(own))]
        is_prefix = len(first) >= _SHORTEST_PREFIX and token[0].istitle() and not is_word(first)
        if ends or first == "".join(own) or (is_prefix and own[0].startswith(first)):
            found.append((token.start(), max(ends, default=token.end())))
    return found


def _longer_name(question: str, span: tuple[int, int], author: str) -> str:
    """Return the name that these words are only a part of. After a company's whole name may come its segment's."""
    said = question[slice(*span)]
    before = re.search(r"\b(?:[A-Z]\.? ?){2}\s*$", question[: span[0]])
    after = re.match(r"(?:[ -][A-Z][a-z]+)+", question[span[1] :])
    whole = f"{before[0] if before else ''}{said}{after[0] if after else ''}"
    if whole == said or said.isupper() or (after and month_number(after[0].split()[0]) and not before):
        return ""
    known = company_named(whole)
    return whole if (known and known != company_named(author)) or len(words(said)) < len(words(author)) else ""


def _by_another_name(question: str, author: str) -> list[tuple[int, int]]:
    """Return where its best-known other name stands: Google for Alphabet. A later one, YouTube, is only a part."""
    if not ((known := company_named(author)) and known[0].called):
        return []
    return [match.span() for match in re.finditer(rf"\b{re.escape(known[0].called[0])}\b(?! [A-Z][a-z])", question)]


def _is_ticker(token: str, question: str) -> bool:
    """In lower case, "all" and "now" are words."""
    return (token.isupper() and len(token) > 1) or (question.islower() and not is_word(token))


def _short(name: list[str]) -> list[str]:
    return name[:1] if name and not is_ordinary(name[0]) and (len(name[0]) > 2 or len(name) == 1) else name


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
    return name.casefold() in " ".join(passage.text.casefold().split()) and any(
        _holds(words(one), own) for one in _sentences_on(topic, passage)
    )


def _mentions(passage: IndexedPassage, name: str) -> bool:
    return _holds(passage.words + words(passage.title), _short(words(name)))


def _holds(text: list[str], name: list[str]) -> bool:
    return bool(name) and any(text[n : n + len(name)] == name for n, word in enumerate(text) if word == name[0])


def _may_cover(passage: IndexedPassage, years: set[int]) -> bool:
    own = years_of(passage)
    if not (passage.author and own):
        return True
    return bool(years & (own | years_named(passage.text)) or years & fiscal_years_dated(passage))
