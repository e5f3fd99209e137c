"""Parts a question into clauses."""

from collections.abc import Sequence

from tidegraph.questions.clauses.clause import (
    AFTERWARDS,
    JOINING,
    OBJECTS,
    VERBS,
    chooses_managers,
    counts_holders,
    role_of,
)
from tidegraph.questions.phrases.verbs import one_act
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, first, implied

_BEFORE_A_VERB = ("aux", "not", "mark", "pronoun", "top", "poss")


def split_into_clauses(tags: Sequence[Tag], target: str | None) -> list[list[Tag]]:
    clauses: list[list[Tag]] = [[]]
    for n, tag in enumerate(tags):
        current = clauses[-1]
        if (keep := _break_before(tag, current, tags[n + 1 :], target)) is not None and keep > 0:
            clauses[-1:] = [current[:keep], current[keep:]]
        clauses[-1].append(tag)
    return clauses


def _break_before(tag: Tag, current: Sequence[Tag], rest: Sequence[Tag], target: str | None) -> int | None:
    """Return how many of the current clause's tags it keeps, if `tag` belongs to a new one."""
    verb, holder = first(current, *VERBS), first(current, "holder")
    if tag.kind == "that" and not tag.text and first(current, "order:aum"):
        return len(current)
    if tag.is_(*JOINING):
        right = rest[: next((n for n, one in enumerate(rest) if one.is_(*JOINING) and n), len(rest))]
        if (
            tag.kind == "that"
            and target == "stock"
            and current
            and current[-1].is_("holders", "crowd", "pronoun", "prep:of")
        ):
            return len(current) - 1 if first(current, "stocks", "position", *VERBS) else None
        stands_alone = verb or first(current, "holder", *OBJECTS, "test", "instrument", "set")
        says_more: object = first(right, *VERBS) or matches(
            "not .* (holder|security|sector|date|crowd|holders|instrument)", right
        )
        says_more = says_more or (first(right, "mark:still", "not:longer") and verb)
        says_more = says_more or (
            verb
            and matches("^ (aux:have|prep:with|prep:in) .* (security|sector|instrument)", right)
            and first(current, *OBJECTS)
        )
        return len(current) if stands_alone and says_more else None
    if tag.kind == "not" and not verb and first(current, "test") and first(rest, *VERBS):
        # What describes the subject is not negated.
        return _back(current, "aux")
    if tag.kind == "not" and first(current, "date") and first(rest, "date"):
        return _back(current, "aux")
    if (
        tag.kind == "not"
        and verb
        and matches("^ (prep|aux)* (holder|security|sector|date)", rest)
        and first(current, "holder", *OBJECTS, "date")
    ):
        return len(current)
    if tag.is_(*VERBS) and verb:
        subject = "holder" if target == "stock" and first(current, "holder") is not current[-1] else "none"
        start = _back(current, *_BEFORE_A_VERB, subject, "instrument")
        return (
            start
            if tag.kind != "agent"
            else _back(current[:start], "security", "top")
            if first(current[: start - 1], *OBJECTS) or target == "stock"
            else start
        )
    others = (tag.is_("holders", "crowd", "who:anyone") and tag.text) or (
        tag.is_("test", "top") and tag.value.about == "holders"
    )
    if holder and (
        tag.kind == "holder" or (others and target == "stock" and first(current, "position", "stocks", *VERBS))
    ):
        passive = matches("act (prep:by|prep:in) (aux:any|mark|not)* $", current)
        return _back(current, "aux", "not", "mark", "prep", *(["act"] if passive else []))
    if (
        tag.kind == "holder"
        and target == "holder"
        and (verb or first(current, "aux:have"))
        and matches("^ poss? (top|mark|date|sector)* (position|stocks|act)", rest)
    ):
        return _back(current, "prep", "wh", "stocks", "mark:common")
    if tag.kind == "security" and target == "stock" and matches("^ poss? top? agent", rest):
        return _back(current, "top", "prep") if first(current, "stocks", "position", "act") else None
    if tag.kind == "position" and target == "stock" and verb and first(current, "security") and not holder:
        start = _back(current, "poss", "pronoun", "mark", "top")
        return start if start < len(current) else None
    return None


def _back(tags: Sequence[Tag], *kinds: str) -> int:
    n = len(tags)
    while n and tags[n - 1].is_(*kinds):
        n -= 1
    return n


def merged(clauses: list[list[Tag]], target: str | None) -> list[list[Tag]]:
    """Join clauses that say one thing: "Apple's holders | who sold", "bought Apple | for the first time"."""
    found = [clauses[0]]
    for clause in clauses[1:]:
        if together := _together(found[-1], clause, target):
            found[-1] = together
        else:
            found.append(clause)
    # "Which stocks did | Apple's sellers | buy?"
    if (
        len(found) > 2
        and not chooses_managers(found[0])
        and not first(found[0], *VERBS, "holder", *OBJECTS, "test", "set")
    ):
        opening = found.pop(0)
        next((one for one in found if role_of(one, target) == target), found[0])[:0] = opening
    return found


def _together(one: list[Tag], other: list[Tag], target: str | None) -> list[Tag] | None:
    both = [*one, *other]
    if first(both, "not", "mark:still", *AFTERWARDS) or other[0].kind == "or" or chooses_managers(one):
        return None
    if any(
        first(one, *kinds) and first(other, *kinds)
        for kinds in (("holder",), OBJECTS, ("date",), ("top",), ("instrument",))
    ):
        return None
    if role_of(one, target) != role_of(other, target) and target in ("holder", "stock"):
        return None
    for clause, rest in ((one, other), (other, one)):
        others = first(rest, "holders", "crowd", "mark:else", "who:anyone") or counts_holders(rest)
        if first(clause, "holder") and others and target == "stock" and first(rest, *VERBS, "test", "top", "mark:else"):
            return None
    verbs = [first(clause, *VERBS) for clause in (one, other)]
    senses = [verb.sense if verb and verb.kind != "acts" else "trade" if verb else "hold" for verb in verbs]
    sense = one_act(*senses)
    top = first(one, "top")
    chosen_first = senses[0] == "hold" != senses[1] and ((top and top.value.count) or first(one, "test", "limit"))
    if sense is None or (chosen_first and first(one, "holder", *OBJECTS)):
        return None
    kept = next((verb for verb, own in zip(verbs[::-1], senses[::-1], strict=True) if verb and own == sense), None)
    nouns = [implied("holders")] if any(verb and verb.kind == "agent" and verb is not kept for verb in verbs) else []
    return [*(tag for tag in both if tag is kept or tag not in verbs), *nouns]
