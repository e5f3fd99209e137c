"""Rules that rewrite the tags that match a pattern."""

import re
from collections.abc import Callable, Sequence

from tidegraph.questions.words.patterns import compiled, spans
from tidegraph.questions.words.tags import Tag, joined

Rewrite = Callable[[list[Tag]], Sequence[Tag] | None]
"""From the tags that match to those that replace them; None leaves them."""


class Rules:
    """They apply once each, in the order in which they were added."""

    def __init__(self) -> None:
        self._rules: list[tuple[re.Pattern[str], Rewrite]] = []

    def rule(self, *patterns: str) -> Callable[[Rewrite], Rewrite]:
        def add(rewrite: Rewrite) -> Rewrite:
            self._rules += [(compiled(pattern), rewrite) for pattern in patterns]
            return rewrite

        return add

    def becomes(self, pattern: str, *symbols: str) -> None:
        """Add a rule whose match becomes these tags, each `kind` or `kind:sense`. With none, it is dropped."""
        made = [symbol.partition(":") for symbol in symbols]
        self.rule(pattern)(lambda tags: [joined(tags, kind, sense or "any") for kind, _, sense in made])

    def apply(self, tags: list[Tag]) -> list[Tag]:
        for pattern, rewrite in self._rules:
            found: list[Tag] = []
            done = 0
            for start, end in spans(pattern, tags):
                if (new := rewrite(tags[start:end])) is not None:
                    found += [*tags[done:start], *new]
                    done = end
            tags = [*found, *tags[done:]]
        return tags
