"""Checks a finished plan against its question. Words that a step took must have left their mark on some screen."""

from collections.abc import Callable, Iterator, Sequence

from tidegraph.queries.screening.scopes import families_of
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.schema.queries import Part
from tidegraph.schema.screens import Screen

_WAYS = {"bought": 1, "new": 1, "added": 1, "sold": -1, "exited": -1, "trimmed": -1}


def _looks_back(screen: Screen) -> bool:
    spans = screen.compare_with or screen.period_start or screen.period_end or "quarter" in screen.group_by
    return bool(spans) or "history" in families_of(screen)


def _has(*starts: str) -> Callable[[Screen], bool]:
    return lambda screen: any(name.startswith(starts) for name in screen.all_measures)


def _names(role: str, name: str) -> Callable[[Screen], bool]:
    return lambda screen: name in (*getattr(screen, role).any_of, *getattr(screen, role).none_of)


def _marks(tag: Tag) -> Iterator[Callable[[Screen], bool]]:
    """Yield the tests of which the tag needs each to hold of some screen."""
    if tag.kind == "date" and tag.value.is_range and not tag.value.is_one_year:
        yield _looks_back
    if tag.is_("mark:series", "mark:streak", "mark:ever", "mark:peak", "mark:duration"):
        yield _looks_back
    if tag.is_("instrument:puts", "instrument:calls"):
        yield _has(tag.sense)
    if tag.is_("wh:where"):
        yield lambda screen: bool({"stock", "security", "sector", "industry"} & set(screen.group_by))
    if tag.is_("act", "agent") and tag.sense not in ("hold", "keep"):
        yield lambda screen: families_of(screen) != {"stake"} or _looks_back(screen)
    if tag.is_("act:exit", "act:new"):
        yield lambda screen: families_of(screen) != {"book"}
    if tag.is_("holder", "without:holder"):
        yield from (_names("holders", name) for name in tag.value)
    if tag.is_("security", "without:security"):
        yield from (_names("securities", name) for name in tag.value)
    if tag.is_("sector", "without:sector"):
        yield lambda screen: bool(set(tag.value) & {*screen.sectors, *screen.not_sectors})


def _denies(screen: Screen, inner: Screen) -> bool:
    def ways(one: Screen) -> set[int]:
        return {_WAYS[either[0].measure] for either in one.where if either[0].measure in _WAYS}

    same = {"securities", "period_start", "period_end", "compare_with"}
    alike = screen.model_dump(include=same) == inner.model_dump(include=same) and screen.period in (None, inner.period)
    return alike and len(screen.securities.names) == 1 and ways(screen) | ways(inner) == {1, -1}


def audit(tags: Sequence[Tag], parts: Sequence[Part]) -> None:
    screens = [screen for part in parts for screen in part.screen.with_inner]
    if lost := [tag for tag in tags if not all(any(map(shows, screens)) for shows in _marks(tag))]:
        raise Unread(words=lost)
    if any(_denies(screen, inner) for screen in screens for inner in screen.holders.all_of):
        raise Unread("It asks for those that bought a stock among those that sold it, in one period")
