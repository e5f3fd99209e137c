"""Lays a fragment over the question before it: “and in Q2?”, “only the new ones”."""

from collections.abc import Sequence
from dataclasses import replace

from tidegraph.questions.clauses.clause import OBJECTS, VERBS
from tidegraph.questions.clauses.targets import target_of
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread, first

# A fragment's tag takes the place of the earlier question's tags of the same row.
_ALIKE = (("date",), ("holder",), OBJECTS, VERBS, ("order", "measure"), ("instrument",), ("test",), ("top", "limit"))
_OF_MANY_HOLDERS = ("who", "wh:which", "holders", "crowd", "tally:holders", "top", "limit")
ASKING = ("wh", "who", "when", "amount", "why", "whether")


def asks(tags: Sequence[Tag]) -> bool:
    counts = any((tag.kind == "tally" and tag.text.lower() == "how many") or tag.kind == "count" for tag in tags)
    opens = matches("^ (and|but|comma|prep|date)* aux", tags)
    return counts or opens or any(tag.is_(*ASKING) for tag in tags)


def gone_on(before: Sequence[Tag], fragment: Sequence[Tag]) -> list[Tag]:
    """After "Who sold Apple?", one manager's name leaves nothing to list, count or rank: it asks what that one did."""
    holder = first(fragment, "holder")
    narrows = (
        holder
        and len(holder.value) == 1
        and not first(fragment, "mark:also")
        and target_of(before) == "holder"
        and first(before, *OBJECTS)
        and sum(tag.is_(*VERBS) for tag in before) == 1
        and not first(before, "holder", "set", "not", "kind", "without:holder")
    )
    if not (holder and narrows):
        return overlaid(before, fragment)
    kept = [tag for tag in before if not tag.is_(*_OF_MANY_HOLDERS)]
    return overlaid([holder, *kept], fragment)


def overlaid(before: Sequence[Tag], fragment: Sequence[Tag]) -> list[Tag]:
    """Return the earlier question with a fragment's words in place of their like: "and in Q2?", "only the new ones"."""
    own = [
        tag
        for tag in fragment
        if not tag.is_(
            "wh", "who", "aux", "pronoun", "and", "comma", "mark:about", "mark:only", "mark:instead", "mark:common"
        )
    ]
    own += [tag for tag in fragment if tag.is_("mark:common") and "same" not in tag.text.lower()]
    found = [
        tag
        for tag in before
        if not (
            tag.is_("tally", "amount")
            and (asks(fragment) or first(fragment, "pronoun"))
            and not first(fragment, "mark:about")
        )
    ]
    if first(fragment, "amount", "tally") and not first(fragment, "mark:about") and not first(fragment, "pronoun:it"):
        found = [tag for tag in found if not tag.is_("when", "mark:peak", "mark:first", "mark:last")]
    if len(own) == 1 and own[0].kind == "number":
        test = first(found, f"test:{own[0].sense}")
        if test and len(test.value.bounds) == 1:
            own = [test.but(value=replace(test.value, bounds=((test.value.bounds[0][0], own[0].value),)))]
        elif own[0].sense == "plain":
            own = [own[0].but("limit")]
    if asks(fragment) and not first(fragment, "mark:about"):
        found = [
            tag for n, tag in enumerate(found) if not (tag.is_("whether", "why") or (tag.kind == "aux" and n == 0))
        ]
    if (count := first(own, "tally:any")) and (target := target_of(found)) in ("holder", "stock"):
        own = [count.but(sense=f"{target}s") if tag is count else tag for tag in own]
    for kinds in _ALIKE:
        new = [tag for tag in own if tag.is_(*kinds)]
        keeps_both = (kinds == ("date",) and first(fragment, "vs", "mark:compare")) or (
            kinds == OBJECTS and first(new, "sector") and not first(before, *OBJECTS)
        )
        if (
            new
            and not keeps_both
            and (replaced := _replaced(found, kinds, new, adds=first(fragment, "mark:also") is not None))
        ):
            found, own = (
                replaced,
                [tag for tag in own if tag not in new and not (tag.kind == "prep" and kinds == ("date",))],
            )
    return [*found, *own]


def _replaced(tags: list[Tag], kinds: tuple[str, ...], new: list[Tag], *, adds: bool) -> list[Tag] | None:
    old = [tag for tag in tags if tag.is_(*kinds)]
    inside = [
        tag
        for tag in tags
        if tag.kind == "set"
        and kinds in (("date",), ("holder",), OBJECTS)
        and any(one.is_(*kinds) for one in tag.value.tags)
    ]
    if not old and not inside:
        return None
    if kinds in (("date",), ("holder",), OBJECTS) and len({tag.value for tag in old}) > 1 and len(new) == 1:
        choices = [f"{new[0].text} in place of {tag.text}" for tag in old]
        raise Unread(f"It could mean {' or '.join(choices)}", why="ambiguous")
    if adds and old and new[0].kind == old[0].kind and isinstance(new[0].value, tuple):
        new = [new[0].but(value=(*old[0].value, *new[0].value))]
    if old and old[0].kind == "top" and new[0].is_("top", "limit"):
        count = int(new[0].value) if new[0].kind == "limit" else new[0].value.count
        own = old[0] if new[0].is_("limit", "top:top") else new[0]
        new = [
            own.but(
                value=replace(own.value, count=count or old[0].value.count, about=own.value.about or old[0].value.about)
            )
        ]
    if old and old[-1].kind == "agent" and new[0].kind == "act":
        new = [new[0].but("agent"), *new[1:]]
    found = []
    for tag in tags:
        if tag in inside:
            tag = tag.but(
                value=replace(tag.value, tags=tuple(_replaced(list(tag.value.tags), kinds, new, adds=adds) or ()))
            )
        if tag not in old or (kinds == VERBS and tag is not old[-1]):
            found.append(tag)
        elif tag is old[-1] or kinds == ("date",):
            found += new
    return found
