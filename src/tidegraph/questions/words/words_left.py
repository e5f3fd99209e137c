"""A clause's tags while a plan takes them. If one that may matter is left over, the plan is not the question's."""

from collections.abc import Iterable, Iterator

from tidegraph.questions.words.tags import Tag, Unread, first

# They hold a sentence together, or ask for what every answer gives.
_IDLE = (
    *(
        "prep",
        "aux",
        "and",
        "but",
        "comma",
        "shown",
        "poss",
        "stop",
        "that",
        "pronoun",
        "wh",
        "who",
        "whether",
        "amount",
    ),
    *("holders", "crowd", "stocks", "position", "book", "sort:any", "sort:descending", "quarters:quarter"),
    *(f"mark:{sense}" for sense in ("also", "adjusted", "all", "instead", "about", "total", "still", "net", "whole")),
    *(f"mark:{sense}" for sense in ("single", "breakdown", "each", "compare")),
)


class WordsLeft:
    def __init__(self, tags: Iterable[Tag]) -> None:
        self.all = list(tags)
        self._left = list(self.all)

    def __iter__(self) -> Iterator[Tag]:
        return iter(self._left)

    def has(self, *patterns: str) -> bool:
        """Taken or not."""
        return first(self.all, *patterns) is not None

    def take(self, *patterns: str) -> Tag | None:
        if found := first(self._left, *patterns):
            self.drop(found)
        return found

    def take_all(self, *patterns: str) -> list[Tag]:
        found = [tag for tag in self._left if tag.is_(*patterns)]
        self.drop(*found)
        return found

    def drop(self, *tags: Tag) -> None:
        self._left = [tag for tag in self._left if not any(tag is other for other in tags)]

    def close(self, *also_idle: str) -> None:
        if left := [tag for tag in self._left if not tag.is_(*_IDLE, *also_idle)]:
            raise Unread(words=left)
