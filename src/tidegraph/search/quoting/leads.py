"""Which excerpt leads an answer: the best one, unless the question asks for a clause or another one is in force."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tidegraph.search.answer_types import asks_for_cause, asks_to_compare, asks_who, name_to_define
from tidegraph.search.quoting.by_segment import of_what_is_asked
from tidegraph.search.quoting.clauses import clause_opened, clauses_asked
from tidegraph.search.quoting.features import Candidate, context_of
from tidegraph.search.quoting.glossary import roots
from tidegraph.search.quoting.scoring import AS_GOOD, Scored
from tidegraph.search.times import timeliness, years_named
from tidegraph.text.passages import IndexedPassage
from tidegraph.text.terms import words

# From these odds, the reader has found who someone is.
_TELLS = 0.5
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
# A later document is quoted too if it has this much of the question.
_ON_THE_SUBJECT = 0.5


def lead_of(scored: Scored, passages: Sequence[IndexedPassage]) -> Candidate | None:
    """Return None if the question is to be declined."""
    if not scored.candidates:
        return None
    if exact := _clause(scored) or _introduction(scored, passages):
        return exact
    if own := _of_a_statement(scored):
        return _in_force(replace(scored, candidates=own))
    if _is_another_figure(scored) or _lacks_a_name(scored) or _has_only_names(scored):
        return None
    if _lacks_the_figure(scored):
        return None
    if _needs_working_out(scored):
        stating = (it for it in scored.candidates if _states_a_measure(it) and it.features["table words"] == 1)
        inputs = (it for it in scored.candidates if it.features.get("label is an input"))
        return next(stating, None) or next(inputs, None)
    if not (scored.answers or _is_looked_up(scored)):
        return None
    return _by_a_small_word(scored, of_what_is_asked(scored, _in_force(_naming_someone(scored))))


def _by_a_small_word(scored: Scored, lead: Candidate) -> Candidate:
    """Matching drops words such as "for". Its row answers "How many votes were for it?", and "Non-votes" does not."""
    own = lead.excerpt.row
    if not (own and lead.excerpt.is_figures) or lead.features["label is asked"] == 1:
        return lead
    asked = set(words(scored.matching.asked.core))
    for place, other in enumerate(lead.neighbours):
        if other.row and other.is_figures and (other.row.table, other.row.group) == (own.table, own.group):
            label = set(words(other.row.label))
            if label and label <= asked and not roots(other.row.label):
                return replace(lead, excerpt=other, place=place)
    return lead


def _of_a_statement(scored: Scored) -> list[Candidate]:
    """A line that is asked for by itself is the financial statement's, whatever note or segment has it too."""
    asked = scored.matching.asked
    if len(asked.needs) != 1 or asked.inputs or asks_for_cause(asked.core):
        return []
    return [it for it in scored.candidates if it.features.get("label is the line") and it.features["in its statement"]]


def _states_a_measure(candidate: Candidate) -> bool:
    return bool(candidate.features.get("label is the line") and not candidate.features["label is an input"])


def _is_another_figure(scored: Scored) -> bool:
    """Tell whether the best row lacks a word that narrows it, or that other rows have: stores "closed"."""
    best, asked = scored.candidates[0], scored.matching.asked
    if not best.excerpt.is_figures or asked.inputs:
        return False
    in_view, elsewhere = context_of(best), scored.matching.in_tables(best.excerpt.passage.document)
    is_elsewhere = any(not need.met(in_view) and need.met(elsewhere) == 1 for need in asked.needs)
    return bool(asked.narrowing(in_view)) or (is_elsewhere and not asks_to_compare(asked.core))


def _lacks_the_figure(scored: Scored) -> bool:
    """Tell whether only a line of a statement is asked for, and the best excerpt speaks of it with no amount."""
    best, asked = scored.candidates[0], scored.matching.asked
    is_only_a_line = len(asked.needs) == len(asked.entries("line")) == 1 and not asks_for_cause(asked.core)
    has_figure = best.excerpt.is_figures or best.features["figure for a line"]
    return is_only_a_line and bool(asked.period.years) and not has_figure


def _lacks_a_name(scored: Scored) -> bool:
    """Tell whether the question has a name that the best excerpt's document has not, or for a row, its passage."""
    best, matching = scored.candidates[0].excerpt, scored.matching
    said = matching.said[best.passage.id] if best.is_figures else matching.in_document[best.passage.document]
    return any(need.is_name and not need.met(said) for need in scored.matching.asked.needs)


def _has_only_names(scored: Scored) -> bool:
    """Tell whether nothing around the best excerpt has what is asked of the names, and the reader saw no answer."""
    best, asked = scored.candidates[0], scored.matching.asked
    others = [it for it in asked.needs if not it.is_name]
    is_vouched_for = scored.reranked and len(others) < len(asked.needs)
    said = scored.matching.said[best.excerpt.passage.id] if is_vouched_for else context_of(best)
    is_found = best.features.get("is marked") or best.features.get("label is an input")
    return bool(others) and not is_found and not any(need.met(said) for need in others)


def _needs_working_out(scored: Scored) -> bool:
    """Tell whether the question asks for a ratio of the whole company that the best excerpt does not state."""
    best, needs = scored.candidates[0], scored.matching.asked.needs
    measures = [need for need in needs if need.entry and need.entry.lines]
    said = best.excerpt.said | set(roots(best.excerpt.row.group)) if best.excerpt.row else context_of(best)
    is_stated = any(need.met(said) == 1 for need in measures)
    is_plain = not asks_for_cause(scored.matching.asked.core) and not any(need.is_name for need in needs)
    return bool(measures) and is_plain and not is_stated


def rival_companies(scored: Scored, lead: Candidate) -> list[str]:
    """Return the companies whose tables have the row that leads, if more than one has."""
    if not (lead.excerpt.is_figures and lead.excerpt.passage.author):
        return []
    own = scored.matching.share(context_of(lead))
    rows = (it for it in scored.candidates if it.features.get("label words", 0) >= lead.features["label words"] > 0)
    found = [it.excerpt.passage.author for it in rows if scored.matching.share(context_of(it)) >= own]
    return names if len(names := list(dict.fromkeys(filter(None, found)))) > 1 else []


def later_word(scored: Scored, lead: Candidate) -> Candidate | None:
    """Return what a later document of no company says on the subject: "postponed" need not repeat the question."""
    question, passage = scored.matching.asked.text, lead.excerpt.passage
    if passage.author or not (own := timeliness(question, passage)):
        return None
    later = (it for it in scored.candidates if (timeliness(question, it.excerpt.passage) or own) > own)
    return next((it for it in later if scored.matching.share(context_of(it)) >= _ON_THE_SUBJECT), None)


def _naming_someone(scored: Scored) -> Scored:
    """For "Who is Ada's partner?", "Ada and he were partners" gives way to a sentence that says as much with a name."""
    best, asked = scored.candidates[0], scored.matching.asked
    if scored.reranked or best.excerpt.row or not asks_who(asked.core):
        return scored
    said, known = asked.met_by(best.excerpt.said), set(words(asked.text))

    def names_someone(candidate: Candidate) -> bool:
        is_alike = all(need.met(candidate.excerpt.said) == 1 for need in said if not need.is_name)
        names = set(words(" ".join(_CAPITALISED.findall(candidate.excerpt.text))))
        return candidate.chance >= AS_GOOD * best.chance and is_alike and bool(names - known)

    return replace(scored, candidates=list(filter(names_someone, scored.candidates)) or scored.candidates)


def _clause(scored: Scored) -> Candidate | None:
    if not (numbers := clauses_asked(scored.matching.asked.text)):
        return None
    every = scored.matching.candidates()
    return next(
        (it for it in every if clause_opened(it.excerpt.passage.text, it.excerpt.start, it.excerpt.end) in numbers),
        None,
    )


def _introduction(scored: Scored, passages: Sequence[IndexedPassage]) -> Candidate | None:
    """For "Who is Ada?", take a sentence that says so, or else the earliest with her name and not only its stem."""
    name = set(words(name_to_define(scored.matching.asked.core)))
    naming = [it for it in scored.candidates if name and name <= set(words(it.excerpt.text))]
    if telling := [it for it in naming if it.features.get("defines") or it.features.get("answer's odds", 0) > _TELLS]:
        return telling[0]
    # A document about her comes first. Files in a series, such as chapters, sort in their order.
    places = {it.id: (name not in it.subject_words, it.document or "", it.position) for it in passages}
    prose = [it for it in naming if not it.excerpt.is_figures] or naming
    return min(prose, key=lambda it: (places.get(it.excerpt.passage.id, (True, "", 0)), it.place), default=None)


def _is_looked_up(scored: Scored) -> bool:
    """Words that ask nothing, such as "the prize turkey", are answered by what has them all. So is a row's label."""
    best = scored.candidates[0]
    has_all = scored.matching.share(best.excerpt.said) == 1
    return has_all and ("?" not in scored.matching.asked.text or best.excerpt.is_figures)


def _in_force(scored: Scored) -> Candidate:
    """Return the timeliest of those that speak of all that the best one does, and are its company's."""
    best, asked = scored.candidates[0], scored.matching.asked
    years = set(map(str, years_named(asked.text)))
    said = [need for need in asked.met_by(best.excerpt.said) if need.written not in years]
    if not (said and (own := timeliness(asked.text, best.excerpt.passage))):
        return best

    def is_alike(other: Candidate) -> bool:
        return (
            other.chance >= AS_GOOD * best.chance
            and other.excerpt.passage.author == best.excerpt.passage.author
            and other.excerpt.label == best.excerpt.label
            and other.features.get("is marked", 0) >= best.features.get("is marked", 0)
            and all(need.met(other.excerpt.said) == 1 for need in said)
        )

    return max(filter(is_alike, scored.candidates), key=lambda it: timeliness(asked.text, it.excerpt.passage) or own)
