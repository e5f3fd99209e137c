"""For a dry run, guess at the calls whose prompts depend on replies that have not been paid for yet."""

from collections import Counter
from collections.abc import Sequence

from tidegraph.documents.merging import DESCRIPTION_TOKENS, NOTES_TOKENS
from tidegraph.documents.names import fold
from tidegraph.documents.spotting import spot_names

_NOTE_TOKENS = 35


def expected_summaries(passages: Sequence[str]) -> tuple[int, int]:
    """Return how many descriptions are likely to outgrow their budget, and the tokens of their notes."""
    names = Counter(name for text in passages for name in {fold(spot.name) for spot in spot_names(text)})
    notes = [min(n * _NOTE_TOKENS, NOTES_TOKENS) for n in names.values() if n * _NOTE_TOKENS > DESCRIPTION_TOKENS]
    return len(notes), sum(notes)
