"""The parts of a question that a later one can replace or point to: its names, its period and the thing asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from tidegraph.ownership.well_known_companies import company_named
from tidegraph.search.named_documents import companies_named
from tidegraph.store.documents.catalog import Company
from tidegraph.text.dates import Mention, NoSuchQuarter, find_dates
from tidegraph.text.dictionary import is_ordinary, is_word
from tidegraph.text.terms import STOP_WORDS, words

AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|will|would|can|could|should)"
COMMAND = re.compile(
    r"(?:please )?(?:tell|describe|summari[sz]e|list|give|show|explain|compare|quote|name|find|make|calculate)\b", re.I
)
_CAPITALISED = r"(?:(?:Mrs?|Ms|Dr|St)\. )?[A-Z][\w&-]*"
_NAME = re.compile(rf"(?<![\w'’-]){_CAPITALISED}(?: (?:& |of (?:the )?(?=[A-Z]\w* [A-Z]))?{_CAPITALISED})*")
# A name that is typed in lower case still shows by its place: "for airbus", "airbus's".
_OWNER = re.compile(r"(?<=\b[Ff]or )[a-z]{3,}\b(?![-'’])|(?<![\w'’-])[a-z]{3,}(?=['’]s\b)")
_DAYS = ("today", "yesterday", "tomorrow")
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’]s?(?!\w)")
_BETWEEN_DATES = re.compile(r",? (?:and|or|to|through|versus|vs\.?|compared (?:to|with)|against) (?:in |the )*|[-–]|, ")
_PREPOSITION = re.compile(r"\b(?:in|for|during|at|as of|on|by|from|between|over|since|of) (?:the )?\Z", re.IGNORECASE)
_ASKS_FOR = re.compile(
    r"(?:(?:what|who|where|when|how \w+)(?: (?:is|are|was|were)|['’]s)|tell me about|describe|summari[sz]e|list|give) ",
    re.IGNORECASE,
)
# With one of these, what follows "what was" is a clause, and no longer the name of a thing.
_CLAUSE = re.compile(r"\b(?:and|but|when|while|if|that|which|who|why|how|to|with)\b|\b\w{3,}(?:ed|ing)\W*\Z|[,;?]")
_ALL = r"(?:full|whole|entire|calendar)[ -]"
_ALL_OF = re.compile(rf"\b(?:all (?:of )?(?:the )?)?(?:(?:{_ALL})*year (?:of )?|{_ALL}(?:of )?)?\Z", re.IGNORECASE)
_AS_A_WHOLE = re.compile(rf" (?:as a whole|in total|in full|overall|(?:{_ALL})+year)\b", re.IGNORECASE)
_FIRST_DAY, _LAST_DAY = date(1900, 3, 31), date(2099, 12, 31)
_A_YEAR_AWAY = re.compile(r"(?:(previous|prior)|next|following) (?:calendar )?(?:year|yr)", re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Name(Span):
    is_company: bool


@dataclass(frozen=True)
class Period(Span):
    """A date, or several that are joined, as in "2021 and 2022"."""

    dates: tuple[Mention, ...]
    phrase: Span
    """The same with its preposition."""


@dataclass(frozen=True)
class Question:
    text: str
    companies: Sequence[Company] = ()
    """The companies whose documents the collection holds."""
    proper: frozenset[str] = frozenset()
    """Words that the conversation's passages use as names, in lower case."""
    opens_sentence: bool = True

    def span(self, start: int, end: int) -> Span:
        return Span(start, end, self.text[start:end])

    def replacing(self, *changes: tuple[Span, str]) -> str:
        text = self.text
        for span, new in sorted(changes, key=lambda change: -change[0].start):
            text = f"{text[: span.start]}{new}{text[span.end :]}"
        return re.sub(r" +(?=[ ?,.])", "", text).strip()

    @cached_property
    def periods(self) -> list[Period]:
        try:
            found = [self._as_written(it) for it in find_dates(self.text, _FIRST_DAY, _LAST_DAY) if self._is_a_date(it)]
        except NoSuchQuarter:
            return []
        runs: list[list[Mention]] = []
        for mention in found:
            if runs and _BETWEEN_DATES.fullmatch(self.text, runs[-1][-1].end, mention.start):
                runs[-1].append(mention)
            else:
                runs.append([mention])
        periods = []
        for run in runs:
            start, end = run[0].start, run[-1].end
            if run[0].year and is_whole_year(run[0]):
                start = whole.start() if (whole := _ALL_OF.search(self.text, 0, start)) else start
                end = whole.end() if (whole := _AS_A_WHOLE.match(self.text, end)) else end
            before = _PREPOSITION.search(self.text, 0, start)
            phrase = self.span(before.start() if before else start, end)
            periods.append(Period(start, end, self.text[start:end], tuple(run), phrase))
        return periods

    @cached_property
    def names(self) -> list[Name]:
        """Return the collection's companies, however they are typed, and whatever else has capitals."""
        found = self._companies_named()
        rest = self.text
        for span in (*found, *self.periods):
            rest = f"{rest[: span.start]}{'.' * (span.end - span.start)}{rest[span.end :]}"
        for match in _NAME.finditer(rest):
            start = match.start()
            first = match[0].partition(" ")[0].lower()
            opens = rest[:start].rstrip()[-1] in "?!:" if rest[:start].strip() else self.opens_sentence
            if first in STOP_WORDS or (opens and first not in self.proper and _is_no_name(match[0], rest[start:])):
                start += len(first) + 1
            # Capitals throughout are more often a measure, such as EPS.
            if (name := rest[start : match.end()]) and not name.isupper():
                found.append(Name(start, match.end(), name, _is_well_known(name, rest[match.end() :])))
        if self.text[1:].islower() and not self.companies:
            unknown = (it for it in _WORD.finditer(rest) if it[0].islower() and self._may_be_a_name(it[0]))
            found += [Name(*it.span(), it[0], False) for it in unknown]
        else:
            owners = (it for it in _OWNER.finditer(rest) if it[0] not in STOP_WORDS)
            found += [Name(*it.span(), it[0], bool(company_named(it[0]))) for it in owners if _is_an_owner(it)]
        return sorted(found, key=lambda name: name.start)

    def distinct(self, *, companies: bool) -> list[str]:
        return list(dict.fromkeys(name.text for name in self.names if name.is_company == companies))

    @cached_property
    def asked_for(self) -> Span | None:
        """Return "Boeing's revenue" of "What was Boeing's revenue in 2022?", if the question has that shape."""
        if not (opening := _ASKS_FOR.match(self.text)):
            return None
        start, end = opening.end(), len(self.text.rstrip("?.! "))
        if self.periods and self.periods[-1].end == end:
            end = len(self.text[: self.periods[-1].phrase.start].rstrip())
        return self.span(start, end) if start < end and not _CLAUSE.search(self.text[start:end]) else None

    @cached_property
    def thing(self) -> Span | None:
        """Return "revenue" of the same: what is asked for, without whose it is."""
        if not (whole := self.asked_for):
            return None
        start, end = whole.start, whole.end
        for name in self.names:
            if name.start >= start and (owns := _POSSESSIVE.match(self.text, name.end)):
                start = owns.end() + 1
            elif name.end == whole.end and (before := _PREPOSITION.search(self.text, start, name.start)):
                end = before.start() - 1
            elif name.start == start and name.is_company:
                start = name.end + 1
        if self.periods and self.periods[0].start == start:
            start = self.periods[0].end + 1
        return self.span(start, end) if start < end else None

    def _may_be_a_name(self, word: str) -> bool:
        return word in self.proper or (word.isalpha() and not is_word(word))

    def _as_written(self, mention: Mention) -> Mention:
        """A query counts "the previous year" from its latest quarter. Here it counts from the earlier question's."""
        text = self.text[mention.start : mention.end]
        if away := _A_YEAR_AWAY.fullmatch(text):
            return Mention(mention.start, mention.end, shift=-4 if away[1] else 4)
        return Mention(mention.start, mention.end) if mention.year and not re.search(r"\d\d", text) else mention

    def _is_a_date(self, mention: Mention) -> bool:
        """A month with no year may be a name, and "recent" or "year over year" dates nothing."""
        text = self.text[mention.start : mention.end]
        if mention.edge or mention.compares:
            return bool(re.search("now|today|quarter", text, re.IGNORECASE)) and not mention.compares
        return not text.isalpha()

    def _companies_named(self) -> list[Name]:
        spans = companies_named(self.text, self.companies).spans
        return [Name(start, end, self.text[start:end], True) for start, end in spans]


def is_whole_year(mention: Mention) -> bool:
    return mention.quarters in (None, (1, 4))


def possessive(name: str) -> str:
    return f"{name}'" if name.endswith("s") else f"{name}'s"


def possessive_after(text: str, span: Span) -> Span | None:
    """Return `span` with the possessive ending that follows it, if one does."""
    ending = _POSSESSIVE.match(text, span.end)
    return ending and Span(span.start, ending.end(), text[span.start : ending.end()])


def proper_words(text: str) -> frozenset[str]:
    """Return the words that have a capital inside a sentence, and are never without one."""
    capitalised = {word.lower() for word in re.findall(r"(?<=[a-z,;] )[A-Z][a-z]+", text)}
    return frozenset(capitalised - set(re.findall(r"\b[a-z]+", text)) - STOP_WORDS)


def _is_no_name(capitalised: str, sentence: str) -> bool:
    """Tell a sentence's capital from a name's: "Describe Marley", but "Bob?" and "Global Services?"."""
    first, _, more = capitalised.lower().partition(" ")
    return bool(COMMAND.match(sentence)) or (not more and is_ordinary(first))


def _is_an_owner(word: re.Match[str]) -> bool:
    """A common noun that owns something has a word such as "the" or "last" before it, and not the question's verb."""
    follows_verb = re.search(rf"\b{AUXILIARY} \Z", word.string[: word.start()])
    return not is_word(word[0]) or bool(company_named(word[0]) or (follows_verb and word[0] not in _DAYS))


def _is_well_known(name: str, after: str) -> bool:
    return bool(company_named(name)) and (bool(_POSSESSIVE.match(after)) or not all(map(is_ordinary, words(name))))
