"""The grammar of phrases: every rule, in the order in which they apply."""

from collections.abc import Sequence

from tidegraph.questions.phrases import counts, exclusions, lists, orders, remainder, small_words, thresholds, verbs
from tidegraph.questions.words.tags import Tag

_IN_ORDER = (small_words, lists, verbs, thresholds, counts, orders, exclusions, remainder)


def phrases(tags: Sequence[Tag]) -> list[Tag]:
    found = list(tags)
    for subject in _IN_ORDER:
        found = subject.RULES.apply(found)
    return found
