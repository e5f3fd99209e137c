"""What a search says that it looked for, and what it says when it found nothing."""

from collections.abc import Sequence

from tidegraph.evidence.briefs import Brief, Paragraph, Statement
from tidegraph.schema.answers import Outcome, SearchRequest
from tidegraph.search.answer_types import topic_of
from tidegraph.wording import listed

NO_ANSWER = "The search found no answer to this question."
OVERVIEWS = {
    "entities": "What are the main themes here?",
    "holdings": "Which groups of institutions hold similar portfolios?",
    "trades": "Which groups of institutions move together?",
}
"""A question that the reports of each basis answer."""
_WORDS, _LONGEST_WORD = 12, 60


def topic_words(text: str) -> list[str]:
    """Return the words that a search looks for, as they were written."""
    spellings = dict.fromkeys(token.strip("?!.,;:\"'“”‘’()") for token in text.split())
    return [word for word in spellings if topic_of(word)]


def reading(request: SearchRequest, searched: str, words: Sequence[str]) -> str:
    """Say in one sentence what was searched, for which words, and within which filters."""
    quoted = listed([f"“{word[:_LONGEST_WORD]}”" for word in words], _WORDS)
    parts = [
        f"A search of {searched} for {quoted}" if words else f"An overview of {searched}",
        request.documents and f"within {listed([f'“{it[-_LONGEST_WORD:]}”' for it in request.documents], 3)}",
        request.companies and f"of {listed(request.companies, 5)}",
        request.forms and f"of the form {' or '.join(request.forms)}",
        request.fiscal_periods and f"for {listed(request.fiscal_periods, 5)}",
        request.tags and f"tagged {listed([f'“{tag}”' for tag in request.tags], 5)}",
        request.community and f"within the community “{request.community[:_LONGEST_WORD]}”",
        request.date_from and f"dated {request.date_from} or later",
        request.date_to and f"dated {request.date_to} or earlier",
        request.known_on and f"as public on {request.known_on}",
    ]
    return ", ".join(str(part) for part in parts if part) + "."


def declined(brief: Brief, text: str, suggestions: Sequence[str] = (), outcome: Outcome = "declined") -> Brief:
    """Return the brief with `text` as all that the rules have to say. A model may still read its evidence."""
    refusal = brief.understanding.model_copy(update={"outcome": outcome, "suggestions": [*suggestions], "plan": None})
    return brief.model_copy(update={"draft": [Paragraph(statements=[Statement(text=text)])], "refusal": refusal})
