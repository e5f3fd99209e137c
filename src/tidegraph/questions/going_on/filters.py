"""Which of the earlier search's filters a follow-up keeps."""

from collections.abc import Mapping
from typing import Any

from tidegraph.questions.going_on.parts import Question

_OF_A_COMPANY = {"companies", "documents"}
_OF_A_PERIOD = {"fiscal_periods", "date_from", "date_to"}


def kept_filters(filters: Mapping[str, Any], asked: Question, restated: str) -> dict[str, Any]:
    """Keep all but those that the follow-up's own company or period overrides. A new subject keeps none."""
    if restated == asked.text and asked.names:
        return {}
    dropped = (_OF_A_COMPANY if asked.distinct(companies=True) else set()) | (_OF_A_PERIOD if asked.periods else set())
    return {name: value for name, value in filters.items() if name not in dropped}
