"""What an excerpt needs to say to answer a question, apart from whose it is and of when."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

from tidegraph.ownership.well_known_companies import is_well_known_ticker
from tidegraph.search.answer_types import topic_of
from tidegraph.search.periods import Period, period_asked, period_in, without_period
from tidegraph.search.quoting.glossary import OTHER, Entry, Phrase, entries, is_reporting, phrases_in, roots
from tidegraph.search.times import PRESENT
from tidegraph.text.dictionary import is_english, is_word
from tidegraph.text.sentences import sentences
from tidegraph.text.terms import words
from tidegraph.text.units import UNIT

# These bound the work, should a page of text be pasted as a question.
_LONGEST_QUESTION, _MOST_NEEDS = 2000, 40
# Of an entry's names, the first few are those that filings print.
_OTHER_NAMES = 3
_FORM = re.compile(
    r"\b(?:(?P<annual>10-?K|annual report)|(?P<quarterly>10-?Q|quarterly report)|(?P<current>8-?K)"
    r"|(?P<release>(?:earnings|press) release))\b(?: filing)?",
    re.IGNORECASE,
)
# These say what to do with the figures. Their stem is also that of "comparable sales".
_COMPARE = re.compile(r"\bcompar(?:e[sd]?|ison)\b", re.IGNORECASE)
_WORD = re.compile(r"[\w&.'’-]*\w")


@dataclass(frozen=True, eq=False)
class Need:
    """A word of the question, or a phrase that the glossary has other words for."""

    phrase: Phrase
    entry: Entry | None
    written: str
    is_name: bool

    @cached_property
    def wordings(self) -> list[frozenset[str]]:
        return [frozenset(it) for it in (self.entry.phrases if self.entry else [self.phrase])]

    @cached_property
    def _roots(self) -> frozenset[str]:
        return frozenset().union(*self.wordings)

    def met(self, said: Set[str]) -> float:
        """Return 1 if these roots have it in any wording. A part of the question's own wording counts for little."""
        if self._roots.isdisjoint(said):
            return 0.0
        if any(wording <= said for wording in self.wordings):
            return 1.0
        return (sum(root in said for root in self.phrase) / len(self.phrase)) ** 2


@dataclass(frozen=True)
class Asked:
    text: str
    """The question, with "the company" for a company whose documents are searched."""
    core: str
    """The sentences that ask, without those that say how to answer."""
    needs: list[Need]
    hints: list[Need]
    """The words of those other sentences."""
    period: Period
    form: str | None

    def entries(self, kind: str) -> list[Entry]:
        return [need.entry for need in self.needs if need.entry and need.entry.kind == kind]

    def met_by(self, said: Set[str]) -> list[Need]:
        """Return the needs that these roots have in full."""
        return [need for need in self.needs if need.met(said) == 1]

    @cached_property
    def inputs(self) -> list[str]:
        """The lines that its measures are worked out from, and those that it names if it names several."""
        found = [need.entry for need in self.needs + self.hints if need.entry]
        named = [entry.key for entry in found if entry.kind == "line"]
        parts = [line for entry in found for line in entry.lines]
        return list(dict.fromkeys(parts + named)) if parts or len(named) > 1 else []

    def narrowing(self, said: Set[str]) -> list[Need]:
        """Return the words that these roots lack and that narrow one they have: "deferred" revenue, "per employee"."""
        written = [need.written for need in self.met_by(said)]
        met = "|".join(map(re.escape, written))

        def narrows(word: str) -> bool:
            before, after = rf"\b{word}[ -](?:{met})\b", rf"\b(?:{met}) (?:per|from|for|in|of|on) (?:the )?{word}\b"
            return bool(re.search(f"(?<!^){before}|{after}", self.core))

        unmet = (need for need in self.needs if need.met(said) < 1)
        # "Non-current" is written once, for two needs.
        return [
            it
            for it in unmet
            if met and (narrows(re.escape(it.written)) or any(it.written in own.split() for own in written))
        ]

    @property
    def other_words(self) -> str:
        """How a filing may print what is asked."""
        found = [need.entry for need in self.needs + self.hints if need.entry]
        found += [entries()[key] for key in self.inputs]
        found += [entries()[entry.statement] for entry in found if entry.statement]
        return ", ".join(dict.fromkeys(name for entry in found for name in entry.names[:_OTHER_NAMES]))

    @property
    def spelled_out(self) -> str:
        """The question for a model that knows no analysts' shorthand."""
        printed = [
            need.entry.names[0]
            for need in self.needs
            if need.entry and need.entry.kind == "line" and need.phrase != need.entry.phrases[0]
        ]
        return f"{self.core} ({', '.join(dict.fromkeys(printed))})" if printed else self.core


def read_needs(question: str, *, of_filings: bool, dated: Set[int] = frozenset()) -> Asked:
    """Only companies' documents have fiscal periods and the glossary's words. Elsewhere a year is a word like any.

    The years in `dated` are not: they choose among documents by their dates.
    """
    text = " ".join(question[:_LONGEST_QUESTION].split())
    parts = [text[start:end].strip() for start, end in sentences(text)]
    asking = [part for part in parts if part.endswith("?")]
    first, last = (parts.index(asking[0]), parts.index(asking[-1]) + 1) if asking else (0, 1)
    # "What drove it?" has its subject in the sentences before.
    first = first if len(_needs(" ".join(parts[first:last]), of_filings)) > 1 else 0
    core, rest = " ".join(parts[first:last]), " ".join(parts[:first] + parts[last:])
    needs = _needs(core, of_filings, dated)
    hints = [need for need in _needs(rest, of_filings) if need.phrase not in {it.phrase for it in needs}]
    hints += [need for need in needs if need.entry and need.entry.kind == "statement"]
    needs = [need for need in needs if need not in hints]
    # "I mean in Europe" narrows the question.
    needs += [need for need in hints if need.is_name and need.written in " ".join(parts[last:])]
    period = period_asked(core if period_in(core).years else text)
    return Asked(
        text, core, needs or hints, hints if needs else [], period if of_filings else Period(), form_named(text)
    )


def form_named(text: str) -> str | None:
    return found.lastgroup if (found := _FORM.search(text)) else None


def _is_name(token: str, *, opens: bool) -> bool:
    """An abbreviation is no name, since a text may spell it out, unless it is a well-known ticker."""
    if token.islower() or not any(map(str.isalpha, token)):
        return False
    own = token.removesuffix("'s").removesuffix("’s")
    if sum(map(str.isupper, own)) > len(own) / 2:
        return is_well_known_ticker(own)
    return not (opens and is_word(own.lower())) and not own.partition("-")[0].islower()


def _needs(text: str, of_filings: bool, dated: Set[int] = frozenset()) -> list[Need]:
    if of_filings:
        text = re.sub(r"(?i)\bthe company(?:['’]s)?|\bUSD\b", " ", UNIT.sub(" ", without_period(_FORM.sub(" ", text))))
        text = _COMPARE.sub("with", text)
    tokens = _WORD.findall(text)
    written = {root: token for token in reversed(tokens) for root in roots(token)}
    # Other languages give capitals to other words.
    capitals = tokens if is_english(text) and not (text.istitle() or text.isupper()) else []
    openings = {text[start:end].split()[0].strip(",") for start, end in sentences(text) if text[start:end].strip()}
    names = {root for token in capitals if _is_name(token, opens=token in openings) for root in roots(token)}
    topic = {root for word in words(PRESENT.sub("", text)) if topic_of(word) for root in roots(word)} | names
    topic |= {OTHER} if of_filings else set()
    said, of_documents = roots(text), set(map(str, dated))
    found = phrases_in(said) if of_filings else (((root,), None) for root in said)
    needs = {
        entry.key if entry else phrase: Need(
            phrase,
            entry,
            " ".join(dict.fromkeys(written.get(root, root) for root in phrase)),
            not entry and phrase[0] in names,
        )
        for phrase, entry in found
        if entry or (phrase[0] in topic - of_documents and not (of_filings and is_reporting(phrase[0])))
    }
    return list(needs.values())[:_MOST_NEEDS]
