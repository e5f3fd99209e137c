"""An answer without a model: the sentences that bear most on the question, quoted."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tidegraph.documents.blocks.leads import REPEATED_UNIT
from tidegraph.evidence.briefs import Statement
from tidegraph.schema.answers import Evidence
from tidegraph.schema.fiscal import parse_fiscal_period
from tidegraph.search.answer_types import answer_pattern, definition_of, name_to_define, topic_of
from tidegraph.search.clauses import clause_opened, clauses_asked
from tidegraph.search.table_rows import table_rows
from tidegraph.search.times import timeliness, years_named
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.sentences import sentences
from tidegraph.text.tables import is_row
from tidegraph.text.terms import STOP_WORDS, terms, words

# Characters: a quote is long enough to stand alone, and short enough to be read as an answer.
_SHORTEST, _LONGEST, _IN_CONTEXT = 110, 480, 420
# A sentence says "he" or "it" of what the characters around it name, so their words count for it in part.
_AROUND, _FROM_AROUND = 200, 0.5
# What counts of the company and the period, which a document need not repeat in each sentence.
_FROM_DOCUMENT = 0.8
# The usual top_k. Two quotes from each at most, so that an answer shows more than one place.
_PASSAGES, _FROM_ONE_PASSAGE = 10, 2
# A later quote has to be at least this good, beside the first.
_WORTH_ADDING = 0.25
# A statement that suits the question's time better leads, if it is at least this good.
_AS_GOOD = 0.55

# The factors below were set by reading answers, not fitted.
# A passage's rank counts only a little, since it was ranked as a whole. Its first sentence often sums it up.
_RANK_DECAY, _OPENING = 0.25, 1.1
# What is left to the shortest quote, to one without the name asked about, and to one with nothing but that name.
_SHORT, _WITHOUT_NAME, _NAME_ALONE = 0.3, 0.6, 0.5
# What is left to the sentence that introduces a table, since its rows are quoted with it.
_CAPTION = 0.5
# The first words on someone beat later ones, unless those fit the question much better.
_INTRODUCTION = 1.5
# The clause that is asked for by its number beats every sentence that mentions it.
_THE_CLAUSE = 3.0
# What is left to a term that an earlier quote has, so that the next quote says something else.
_REPEATED = 0.6
# Beside the share of the question's words: a floor that keeps the passages' order, and the weight of a cosine.
_FLOOR, _MEANING = 0.05, 1.5
# Having the kind of thing that is asked for, such as a date, counts as one more term, with this part of the others.
_ANSWER_TYPE, _ANSWER_TYPE_SHARE = "?", 0.7

_NAME = re.compile(r"(?<=\s)[A-Z][a-z]+(?:\.? [A-Z][a-z]+)*")
_NAMESAKE = re.compile(r"\b(?:Mrs|Miss|Lady)\.? [A-Z]\w+")
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:$|[.;:,](?=\s))|\S.{{0,{_LONGEST}}}(?=\s)|\S{{1,{_LONGEST}}}", re.DOTALL)
# A line of Markdown that stands alone, with what a quote leaves out of it: a heading, a table's row or a list's item.
_BLOCK = re.compile(
    r"^[ \t]*(?:(?:```|~~~).*|[-=|:+*_ \t]{3,}$|#{1,6}[ \t]+(?P<heading>.*)|(?P<row>\|.*)"
    r"|(?:[-*+•]|\d{1,2}[.)])[ \t]+(?P<item>.*(?:\n[ \t]*[^\W\dA-Z].*)*))",
    re.MULTILINE,
)
_BREAK = re.compile(r"\n[^\S\n]*\n|\f")
_QUOTATION_MARKS = "\"'“”‘’«»「」"


@dataclass(frozen=True)
class Excerpt:
    passage: Evidence
    start: int
    end: int
    shares: Mapping[str, float]
    """The question's terms that it has, each with its share of the question."""
    prior: float
    """What its passage and its form count for, before its words do."""

    @cached_property
    def text(self) -> str:
        """The quote, marked where it starts or stops inside a sentence."""
        whole = self.passage.text
        quote = " ".join(whole[self.start : self.end].split())
        opens = self.start and quote[0].islower()
        ends_block = any(last == self.end for _, last in _blocks(whole)) or _BREAK.search(whole, self.end - 2, self.end)
        stops = whole[self.end :].strip() and (quote[-1] in ",;:" or (quote[-1].isalnum() and not ends_block))
        return f"{'…' if opens else ''}{quote}{' …' if stops else ''}"

    def statement(self) -> Statement:
        if row := table_rows(self.passage.text).get(self.start):
            return row.statement([self.passage.id])
        return Statement(text=f"“{self.text}”", cites=[self.passage.id])

    def in_context(self) -> "Excerpt":
        """Add the sentence after it and the one before, as far as the quote stays short."""
        start, end = self.start, self.end
        parts = next(run for run in _runs(self.passage.text) if start < run[-1][1])
        after = next((stop for _, stop in parts if stop > end), end)
        end = after if after - start <= _IN_CONTEXT else end
        before = next((first for first, _ in reversed(parts) if first < start), start)
        return replace(self, start=before if end - before <= _IN_CONTEXT else start, end=end)

    def worth(self, meaning: float = 0.0, quoted: Mapping[str, int] | None = None) -> float:
        said = sum(share * _REPEATED ** (quoted or {}).get(term, 0) for term, share in self.shares.items())
        return self.prior * (_FLOOR + said + meaning)


def quotes(question: str, passages: Sequence[Evidence], limit: int = 3) -> list[Statement]:
    """Quote from `passages`, which are best first, by words alone."""
    return choose([excerpt for excerpt in excerpts(question, passages) if excerpt.shares], {}, limit)


def excerpts(question: str, passages: Sequence[Evidence]) -> list[Excerpt]:
    """Return what could be quoted from the best of `passages`, the most promising first."""
    asked, pattern = set(topic_of(question) or terms(question)), answer_pattern(question)
    best = enumerate(passages[:_PASSAGES])
    spans = [(rank, item, span) for rank, item in best for span in _spans(item.text, asked)]
    found = [asked.intersection(terms(item.text[start:end])) for _, item, (start, end) in spans]
    named = _NAME.findall(question)
    names = set(words(" ".join(named))) - STOP_WORDS
    counts = Counter(term for held in found for term in held)
    # What is asked about the commonest name: the "partner" of "Who was Ada's partner?"
    commonest = max(map(terms, named), key=lambda name: max((counts[term] for term in name), default=0), default=[])
    point = counts.keys() - commonest
    weights = {term: math.log(1 + len(spans) / count) for term, count in sorted(counts.items())}
    total = sum(weights.values())
    given = {item.id: _of_its_document(item, asked) for item in passages[:_PASSAGES]}
    candidates, clauses = [], clauses_asked(question)
    for (rank, item, (start, end)), held in zip(spans, found, strict=True):
        text = " ".join(item.text[start:end].split())
        row = table_rows(item.text).get(start)
        length = len(row.statement([]).text if row else text)
        prior = (1 + rank) ** -_RANK_DECAY * (_OPENING if start == 0 else 1) * min(1, _SHORT + length / _SHORTEST)
        if not row and text.endswith(":") and is_row(item.text[end:]):
            prior *= _CAPTION
        on_point = not point.isdisjoint(held - given[item.id])
        # A stem also finds the "bell" in Belle, and a neighbour's name says less than its own.
        # Nor is Mrs. Quill the Quill who is asked about.
        own = text if _NAMESAKE.search(question) else _NAMESAKE.sub("", text)
        if names and names.isdisjoint(words(f"{item.author or ''} {item.text}" if on_point else own)):
            prior *= _WITHOUT_NAME
        # A name alone brings a sentence near the question in meaning, whatever the sentence says.
        if (names or given[item.id]) and point and not on_point:
            prior *= _NAME_ALONE
        around = terms(item.text[max(start - _AROUND, 0) : end + _AROUND]) if held else []
        if held and row:
            around = terms(" ".join([row.caption, *row.columns, *row.cells]))
        shares = {
            term: weights[term] / total * (1 if term in held else _FROM_AROUND) for term in weights if term in around
        }
        if on_point:
            shares |= {
                term: weights[term] / total * _FROM_DOCUMENT for term in given[item.id] - held if term in weights
            }
        if held and pattern and pattern.search(text):
            shares[_ANSWER_TYPE] = _ANSWER_TYPE_SHARE * sum(shares.values())
        if clauses and clause_opened(item.text, start, end) in clauses:
            prior, shares = _THE_CLAUSE * (1 + rank) ** -_RANK_DECAY, shares | {_ANSWER_TYPE: 1.0}
        candidates.append(Excerpt(item, start, end, shares, prior))
    return sorted(candidates, key=lambda excerpt: -excerpt.worth())


def _of_its_document(passage: Evidence, asked: set[str]) -> set[str]:
    """Return the terms that only say which document is meant, unless nothing else is asked."""
    period = parse_fiscal_period(passage.fiscal_period) if passage.fiscal_period else None
    when = f"{period.in_words} year FY{period.year}" if period else ""
    found = asked.intersection(terms(f"{passage.author or ''} {passage.form or ''} {when}"))
    return found if found != asked else set()


def introduction_first(
    question: str, candidates: Sequence[Excerpt], passages: Sequence[IndexedPassage]
) -> list[Excerpt]:
    """For "Who is Ada?", favour the earliest words on her, unless the best ones define her."""
    asked = name_to_define(question)
    name = set(words(asked))
    naming = [it for it in candidates if name and name <= set(words(it.text))]
    if not naming or re.search(definition_of(asked), naming[0].text):
        return list(candidates)
    # A document about her comes first. Files in a series, such as chapters, sort in their order.
    places = {it.id: (name not in it.subject_words, it.document or "", it.position) for it in passages}
    first = min(naming, key=lambda it: (places[it.passage.id], it.start))
    favoured = replace(first, prior=_INTRODUCTION * max(it.prior for it in naming))
    return [favoured, *(it for it in candidates if it is not first)]


def choose(
    candidates: Sequence[Excerpt], meaning: Mapping[str, float], limit: int, *, question: str = ""
) -> list[Statement]:
    """Take the best excerpt, then those that add most to it. `meaning` gives a text's cosine to the question.

    With the `question`, the first is the statement in force, and comes with the sentences around it.
    """
    chosen: list[Excerpt] = []
    quoted = Counter[str]()
    floor = 0.0
    while len(chosen) < limit and (candidates := [excerpt for excerpt in candidates if _is_new(excerpt, chosen)]):
        worths = [excerpt.worth(_MEANING * max(meaning.get(excerpt.text, 0), 0), quoted) for excerpt in candidates]
        if (worth := max(worths)) < floor:
            break
        floor = floor or worth * _WORTH_ADDING
        best = candidates[worths.index(worth)]
        if question and not chosen:
            rivals = [it for it, own in zip(candidates, worths, strict=True) if own >= _AS_GOOD * worth]
            best = _in_force(question, best, rivals).in_context()
        chosen.append(best)
        quoted.update(list(chosen[-1].shares))
    return [excerpt.statement() for excerpt in chosen]


def _in_force(question: str, best: Excerpt, rivals: Sequence[Excerpt]) -> Excerpt:
    """Return the timeliest of those that speak of all that the best one does, and are its company's."""
    if not (own := timeliness(question, best.passage)):
        return best
    said = best.shares.keys() - {_ANSWER_TYPE} - set(map(str, years_named(question)))
    alike = [it for it in rivals if it.passage.author == best.passage.author and said <= it.shares.keys()]
    later = [it for it in alike if (timeliness(question, it.passage) or own) > own] if len(said) > 1 else []
    return max(later, key=lambda it: (timeliness(question, it.passage), it.worth()), default=best)


def _is_new(excerpt: Excerpt, chosen: Sequence[Excerpt]) -> bool:
    same = [other for other in chosen if other.passage.id == excerpt.passage.id]
    overlaps = any(excerpt.start < other.end and other.start < excerpt.end for other in same)
    return len(same) < _FROM_ONE_PASSAGE and not overlaps and all(excerpt.text not in other.text for other in chosen)


def _spans(text: str, asked: set[str]) -> Iterator[tuple[int, int]]:
    """Yield each sentence, with those after it while it is too short to stand alone. A long one comes in parts.

    One that has none of the terms `asked` does not lead up to one that has.
    """
    for run in _runs(text):
        on_topic = [not asked.isdisjoint(terms(text[start:end])) for start, end in run]
        for n, (start, end) in enumerate(run):
            for later in range(n + 1, len(run)):
                if end - start >= _SHORTEST or run[later][1] - start > _LONGEST or on_topic[later] > on_topic[n]:
                    break
                end = run[later][1]
            yield start, end


def _runs(text: str) -> list[list[tuple[int, int]]]:
    """Return the sentences in runs that one quote may span: a paragraph, a dialogue, a list's item, a table's row."""
    runs: list[list[tuple[int, int]]] = []
    for first, last in _blocks(text):
        if first < last and (row := table_rows(text).get(first)):
            runs += [] if row.is_heading else [[(first, last)]]
            continue
        block, stop = text[first:last], 0
        for start, end in (piece.span() for span in sentences(block) for piece in _PIECE.finditer(block, *span)):
            goes_on = stop and (
                not _BREAK.search(block, stop, start) or block[start] in _QUOTATION_MARKS or block[stop - 1] in ":,-"
            )
            if not goes_on:
                runs.append([])
            runs[-1].append((first + start, first + end))
            stop = start + len(block[start:end].rstrip())
    return runs


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    done = len(text.partition("\n")[0]) if text.startswith(REPEATED_UNIT) else 0
    for line in _BLOCK.finditer(text, done):
        yield done, line.start()
        if line.lastgroup:
            yield line.span(line.lastgroup)
        done = line.end()
    yield done, len(text)
