"""Excerpts that cannot answer, however well their words match: those of another period, or of another figure."""

import re
from itertools import pairwise

from tidegraph.documents.identity.periods import named_quarters
from tidegraph.search.answer_types import asks_for_cause
from tidegraph.search.periods import is_after, period_in, period_of
from tidegraph.search.quoting.excerpts import Excerpt
from tidegraph.search.quoting.features import Candidate
from tidegraph.search.quoting.glossary import entries, phrases_in, roots
from tidegraph.search.quoting.needs import Asked
from tidegraph.search.times import asks_what_happened, years_named, years_of

_FORECASTS = re.compile(r"\b(?:expects?|anticipates?|will)\b")


def is_ruled_out(asked: Asked, candidate: Candidate) -> bool:
    """A statement of cash flows gives the change in inventories under the label of the inventories themselves."""
    own = candidate.features
    is_a_change = bool(own.get("is a change") and not own["in the named statement"])
    is_another_figure = _is_only_adjusted(asked, candidate.excerpt) or _is_only_forecast(asked, candidate.excerpt)
    return is_a_change or is_another_figure or _is_out_of_period(asked, candidate)


def _is_only_forecast(asked: Asked, excerpt: Excerpt) -> bool:
    """Tell whether it is asked what a figure was, and a sentence comes to it only in saying what it will be."""
    figures = [need for need in asked.needs if need.entry and need.entry.kind in ("line", "measure")]
    if excerpt.row or not (figures and asks_what_happened(asked.text) and (ahead := _FORECASTS.search(excerpt.text))):
        return False
    before = set(roots(excerpt.text[: ahead.start()]))
    return not any(need.met(before) == 1 for need in figures)


def _is_only_adjusted(asked: Asked, excerpt: Excerpt) -> bool:
    """Tell whether a sentence speaks of the figure that is asked only in its adjusted form, which is not asked."""
    adjusted, figures = entries()["adjusted"], asked.entries("line") + asked.entries("measure")
    if excerpt.row or not figures or adjusted in asked.entries("synonym"):
        return False
    said = [None, *(entry for _, entry in phrases_in(roots(excerpt.text)))]
    return {before for before, entry in pairwise(said) if entry in figures} == {adjusted}


def _is_out_of_period(asked: Asked, candidate: Candidate) -> bool:
    """Tell whether it cannot be of the period: neither its document nor its own words are."""
    passage, period = candidate.excerpt.passage, asked.period
    if candidate.features.get("columns of other periods") or _is_a_part_of_the_year(asked, candidate):
        return True
    if candidate.features.get("column of the period") or not (period.years and (own := period_of(passage)).years):
        return False
    if asks_what_happened(asked.text) and is_after(period, passage):
        return True
    in_view = " ".join([passage.section or "", *(it.text for it in candidate.window())])
    if period.years.isdisjoint(years_named(in_view) | years_of(passage)):
        return True
    is_its_own = period.quarter == own.quarter and min(period.years) <= max(own.years)
    is_named = period.quarter in named_quarters(in_view) or candidate.features.get("sentence of the period")
    return period.length == 1 and bool(period.quarter) and not (is_its_own or is_named)


def _is_a_part_of_the_year(asked: Asked, candidate: Candidate) -> bool:
    """A quarter's income is not the year's, though what happened in a quarter did happen in the year."""
    is_an_amount = len(asked.needs) == 1 and any(it.statement != "position" for it in asked.entries("line"))
    length = period_in(candidate.excerpt.text).length
    is_of_another_length = candidate.features.get("sentence of another period") and length != asked.period.length
    return bool(is_an_amount and is_of_another_length and length not in (None, 4) and not asks_for_cause(asked.core))
