"""Which of the earlier search's filters a follow-up keeps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tidegraph.questions.going_on.parts import Question
from tidegraph.search.named_documents import companies_named

_OF_A_COMPANY = {"companies", "documents"}
_OF_A_PERIOD = {"fiscal_periods", "date_from", "date_to"}


def kept_filters(filters: Mapping[str, Any], earlier: str, restated: Question) -> dict[str, Any]:
    """Keep all but those that another company or period, which the follow-up brings, replaces."""
    had = [earlier, *filters.get("companies", ())]
    dropped = set()
    if _companies(restated).difference(*(_companies(replace(restated, text=text)) for text in had)):
        dropped |= _OF_A_COMPANY
    if {it.text for it in restated.periods} - {it.text for it in Question(earlier).periods}:
        dropped |= _OF_A_PERIOD
    return {name: value for name, value in filters.items() if name not in dropped}


def _companies(question: Question) -> set[str]:
    """Return those that it names, each of the collection's own under one name."""
    names = question.distinct(companies=True)
    return {it for name in names for it in companies_named(name, question.companies).authors or [name.casefold()]}
