"""The answer by rule: the span, sentence or cell that answers, and then only what adds to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.schema.answers import Evidence
from tidegraph.search.answer_types import asks_yes_or_no
from tidegraph.search.periods import without_period
from tidegraph.search.quoting.by_segment import with_other_segments
from tidegraph.search.quoting.cells import in_words, years_lacking
from tidegraph.search.quoting.clauses import clause_opened
from tidegraph.search.quoting.excerpts import Excerpt, quotation
from tidegraph.search.quoting.features import Candidate, context_of
from tidegraph.search.quoting.glossary import entries, line_labelled, roots
from tidegraph.search.quoting.leads import later_word, lead_of
from tidegraph.search.quoting.needs import read_needs
from tidegraph.search.quoting.scoring import Scored, score
from tidegraph.text.passages import IndexedPassage
from tidegraph.wording import counted, listed

# Words. A sentence is quoted with its neighbours up to this size, and one that opens a list with more.
_QUOTED, _LISTED = 55, 110
# Once a quote has this many words, a neighbour needs this chance beside the best sentence's.
_ENOUGH, _NEIGHBOUR = 20, 0.05
# A span leads its sentence from these odds and this chance. Below them it was often wrong on the practice sets.
_SPAN_ODDS, _SPAN_CHANCE = 0.3, 0.8
# And only if the quote has this much of the question.
_SPAN_WORDS = 0.7
# A table with more rows than this is left to its citation.
_COMPARED = 15
# Another quotation has at least this chance beside the first's, and this share of words that the first lacks.
_WORTH_ADDING, _NEW = 0.25, 0.5
_WHICH = re.compile(r"(?:^|[,.] )(?:\w+ )?which\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:[,.]\d+)*")
_HEADING = re.compile(r"^(?:#+ )?([^\W\d].{0,80}[\w)])$", re.MULTILINE)
_CLAUSE = re.compile(r"[,;]\s+(?=[a-z])")


def draft(scored: Scored, companies: Sequence[str] = (), passages: Sequence[IndexedPassage] = ()) -> list[Paragraph]:
    """Return nothing if no excerpt answers. Each of the `companies` that the question names is answered for."""
    if not (lead := lead_of(scored, passages)):
        return []
    leads = with_other_segments(scored, lead)
    paragraphs = [paragraph for it in leads for paragraph in _answering(scored, it)]
    others = [name for name in companies if name != lead.excerpt.passage.author]
    for name in others:
        own = (it for it in scored.candidates if it.excerpt.passage.author == name)
        found = next((it for it in own if _met(scored, lead) <= _met(scored, it)), None)
        nothing = Paragraph(statements=[Statement(text=f"No passage of {name} was found to say this.")])
        paragraphs += _answering(scored, found) if found else [nothing]
    is_open = leads == scored.candidates[:1] and not (others or lead.excerpt.is_figures or _introduced(lead))
    if later := later_word(scored, lead):
        heading = f"A later document, of {later.excerpt.passage.dated}, may change this"
        paragraphs.append(Paragraph(heading=heading, statements=[quotation(_in_context(scored, later))]))
    elif is_open and (more := next(_additions(scored, lead), None)):
        also = [_in_segment(more, quotation(_in_context(scored, more))), *_its_heading(more)]
        paragraphs.append(Paragraph(heading="Also in the sources", statements=also))
    return paragraphs


def best_quotation(question: str, passages: Sequence[Evidence]) -> Statement | None:
    """Quote the excerpt that is nearest by its words, if one has any of them."""
    scored = score(read_needs(question, of_filings=True), passages, None)
    found = next((it for it in scored.candidates if scored.matching.share(it.excerpt.said)), None)
    return quotation([found.excerpt]) if found else None


def what_is_missing(scored: Scored) -> str:
    """Say why the question is declined, and where to look."""
    if not scored.candidates:
        return "No passage on this is of that period." if scored.by_words else ""
    best, anywhere = scored.candidates[0], scored.matching.anywhere
    needs, passage = scored.matching.asked.needs, best.excerpt.passage
    where = f"{passage.title}, p. {passage.page}" if passage.page else passage.title
    nearest = f"The nearest passage ({where}) was not found to answer it"
    if absent := [need.written for need in needs if not need.met(anywhere)]:
        return f"{nearest}, and none that was read mentions {either(absent)}."
    apart = [need.written for need in needs if not need.met(context_of(best))]
    return f"{nearest}, and does not say {either(apart)} there." if apart else f"{nearest}."


def either(words: Sequence[str]) -> str:
    return listed([f"“{word}”" for word in words], 5).replace("” and ", "” or ")


def _answering(scored: Scored, lead: Candidate) -> list[Paragraph]:
    asked, excerpt = scored.matching.asked, lead.excerpt
    if not (excerpt.row and excerpt.is_figures):
        quoted = [_in_segment(lead, _with_span(scored, lead)), *_its_heading(lead)], _introduced(lead)
        return [Paragraph(statements=part) for part in quoted if part]
    rows, said, caveat = [excerpt], [in_words(asked, excerpt.row, excerpt.passage)], ""
    if _WHICH.search(asked.core):
        rows, rest = (every := _beside(lead))[:_COMPARED], len(every) - _COMPARED
        caveat = f"The table has {counted(rest, 'more row')}, where the answer may be." if rest > 0 else ""
        said = [Statement(text="Without a language model, rows are not compared. This is the nearest table.")]
    elif lead.features["label is an input"]:
        rows = _inputs(scored, lead)
        said = [in_words(asked, it.row, it.passage) for it in rows if it.row]
        found = {line_labelled(it.row.label) for it in rows if it.row}
        lacking = [entries()[line].names[0] for line in asked.inputs if line not in found]
        said.insert(0, Statement(text="Without a language model nothing is worked out. These are the figures."))
        caveat = f"No row was found for {either(lacking)}." if lacking else ""
    # A first word that is missing is a command: "Compare", "Give".
    elif unmet := [it.written for it in asked.needs if it.met(context_of(lead)) < 1 and asked.core.find(it.written)]:
        caveat = f"The table does not say {either(unmet)}, and nothing was worked out: check the row."
    said = [_in_segment(lead, it) if it.cites else it for it in said]
    if years := years_lacking(asked, excerpt.row, excerpt.passage):
        said.append(Statement(text=f"The table has no column for {listed(list(map(str, years)))}."))
    if asked.period.is_open:
        said.insert(0, Statement(text="The question names no one year or quarter, so every column is given."))
    parts = said, [quotation([it]) for it in rows], [Statement(text=caveat)] if caveat else []
    return [Paragraph(statements=part) for part in parts if part]


def _in_segment(candidate: Candidate, said: Statement) -> Statement:
    """It is in the sentence itself, since a short format keeps no heading."""
    segment = candidate.segment
    return said.model_copy(update={"text": f"{segment.heading} only — {said.text}"}) if segment else said


def _its_heading(candidate: Candidate) -> list[Statement]:
    """It may be a segment's that was not told as one. A section is named only if no other can have begun."""
    excerpt, passage = candidate.excerpt, candidate.excerpt.passage
    above = _HEADING.findall(passage.text, 0, passage.text.rfind("\n", 0, excerpt.start) + 1)
    if excerpt.row or candidate.segment or not (passage.author and above and above[-1] == passage.section):
        return []
    return [Statement(text=f"That stands under the heading {passage.section}.")]


def _introduced(lead: Candidate) -> list[Statement]:
    """Return the rows of the table that a sentence such as "The company plans to:" opens, if it is short."""
    after = lead.neighbours[lead.place + 1 :]
    if lead.excerpt.row or not (lead.excerpt.text.endswith(":") and after and (first := after[0].row)):
        return []
    rows = [it for it in after if it.row and it.row.table == first.table]
    return [quotation([it]).model_copy(update={"caption": first.unit}) for it in rows] * (len(rows) <= _COMPARED)


def _beside(lead: Candidate) -> list[Excerpt]:
    """Return the rows of the lead's table."""
    own = lead.excerpt.row
    return [it for it in lead.neighbours if it.row and own and it.row.table == own.table and it.is_figures]


def _inputs(scored: Scored, lead: Candidate) -> list[Excerpt]:
    """Return the best row of the lead's document for each line that a measure needs: from its table, if it has one."""
    first, found = lead.excerpt, dict[str | None, Excerpt]()
    # A segment's income goes with that segment's sales, and with no other.
    beside = [it for it in _beside(lead) if it.row and first.row and it.row.group == first.row.group]
    is_whole = lead.features["in its statement"]
    elsewhere = [it.excerpt for it in scored.candidates if is_whole and it.features.get("in its statement")]
    for excerpt in (first, *beside, *elsewhere):
        if excerpt.row and excerpt.is_figures and excerpt.passage.document == first.passage.document:
            found.setdefault(line_labelled(excerpt.row.label), excerpt)
    return [found[line] for line in scored.matching.asked.inputs if line in found]


def _with_span(scored: Scored, lead: Candidate) -> Statement:
    quoted, own = quotation(_from_near_the_span(lead, _in_context(scored, lead))), _span_roots(lead)
    # "Marley" in one sentence and "Jacob Marley" in another are one answer.
    agreeing = (it for it in scored.candidates if (other := _span_roots(it)) and (own <= other or other <= own))
    is_sure = lead.features.get("answer's odds", 0) >= _SPAN_ODDS and sum(it.chance for it in agreeing) >= _SPAN_CHANCE
    if not (lead.span and is_sure) or lead.excerpt.row or asks_yes_or_no(scored.matching.asked.core):
        return quoted
    span = " ".join(lead.excerpt.passage.text[slice(*lead.span)].split()).strip(" ,;:.'\"“”‘’_")
    if not span or span not in quoted.text or 2 * len(span) > len(quoted.text):
        return quoted
    # It marks why she sold the watch, if it is asked why she sold the boat.
    names = {root for need in scored.matching.asked.needs if need.is_name for root in need.phrase}
    if scored.matching.share(set(roots(quoted.text)) | (names & context_of(lead))) < _SPAN_WORDS:
        return quoted
    # The reader can't pair "$8, $9 and $7" with "2023, 2022 and 2021, respectively", nor tell one amount from another.
    marked, every = (set(_NUMBER.findall(without_period(it))) for it in (span, lead.excerpt.text))
    if marked and every - marked - set(_NUMBER.findall(scored.matching.asked.text)):
        return quoted
    return quoted.model_copy(update={"text": f"{span[0].upper()}{span[1:]}: {quoted.text}"})


def _span_roots(candidate: Candidate) -> set[str]:
    return set(roots(candidate.excerpt.passage.text[slice(*candidate.span)])) if candidate.span else set()


def _from_near_the_span(lead: Candidate, quoted: Sequence[Excerpt]) -> Sequence[Excerpt]:
    """Start a long sentence at a later clause. Not a filing's: its first clause may be a condition."""
    excerpt = lead.excerpt
    if not lead.span or excerpt.row or excerpt.passage.author or excerpt.size <= _QUOTED:
        return quoted
    text = excerpt.passage.text
    starts = [excerpt.start, *(it.end() for it in _CLAUSE.finditer(text, excerpt.start, lead.span[0]))]
    start = next((at for at in starts if len(text[at : lead.span[1]].split()) <= _QUOTED), starts[-1])
    return [replace(excerpt, start=start)]


def _in_context(scored: Scored, candidate: Candidate) -> Sequence[Excerpt]:
    """Add the neighbours that are likeliest to answer too, as far as the quote stays short and in its clause."""
    own, first, last = candidate.neighbours, candidate.place, candidate.place
    text = candidate.excerpt.passage.text
    chances = {it.excerpt: it.chance for it in scored.candidates}
    if not candidate.excerpt.row and candidate.excerpt.text.endswith(":"):
        while last + 1 < len(own) and not own[last + 1].row and _size(own[first : last + 2]) <= _LISTED:
            last += 1
    while sides := [
        n
        for n in (last + 1, first - 1)
        if 0 <= n < len(own)
        and own[n].run == candidate.excerpt.run
        and not clause_opened(text, own[max(n, first)].start, own[max(n, first)].end)
        and _size(own[first : last + 1]) + own[n].size <= _QUOTED
    ]:
        added = max(sides, key=lambda n: chances.get(own[n], 0))
        if _size(own[first : last + 1]) >= _ENOUGH and chances.get(own[added], 0) < _NEIGHBOUR * candidate.chance:
            break
        first, last = min(first, added), max(last, added)
    return own[first : last + 1]


def _size(excerpts: Sequence[Excerpt]) -> int:
    return sum(it.size for it in excerpts)


def _additions(scored: Scored, lead: Candidate) -> Iterator[Candidate]:
    quoted = _in_context(scored, lead)
    said = {root for it in quoted for root in it.said}
    for other in scored.candidates:
        if other.chance < _WORTH_ADDING * lead.chance:
            return
        is_apart = not set(quoted).intersection(_in_context(scored, other))
        new = other.excerpt.said - said
        # If it has all that is asked, one new word will do: it may contradict the first.
        is_new = bool(new) and (
            len(new) >= _NEW * len(other.excerpt.said) or scored.matching.share(other.excerpt.said) == 1
        )
        if is_apart and is_new and _met(scored, other) and other.excerpt.passage.author == lead.excerpt.passage.author:
            yield other


def _met(scored: Scored, candidate: Candidate) -> set[str]:
    return {need.written for need in scored.matching.asked.met_by(context_of(candidate))}
