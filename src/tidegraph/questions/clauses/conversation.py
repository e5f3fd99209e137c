"""Several questions in a message, and a question that goes on from an earlier one: each is made to stand alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tidegraph.questions.clauses.clause import OBJECTS, VERBS, Subset
from tidegraph.questions.clauses.follow_ups import ASKING, asks, gone_on
from tidegraph.questions.clauses.targets import target_of
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread, first, implied, joined

_NOUNS = ("holders", "crowd", "agent", "stocks", "position", "who:anyone", "pronoun:those")
_OF_ITS_FORM = ("tally", "amount", "whether", "why", "when")


@dataclass(frozen=True)
class Question:
    tags: tuple[Tag, ...]
    sets_the_scene: bool = False
    """It only says what the next is about: "Of the funds that sold Apple, …"."""


def questions_in(tags: Sequence[Tag], earlier: Sequence[Tag] | None = None) -> list[Question]:
    found: list[Question] = []
    pieces = list(_split(tags))
    for piece, following in zip(pieces[-2::-1], pieces[:0:-1], strict=True):
        # "Who bought and who sold Apple in Q1?" names it once, at the end.
        if (
            not _has_names(piece)
            and not first(following, "pronoun")
            and ((first(piece, "top") and first(following, "top")) or not first(piece, "top", "test", "instrument"))
        ):
            piece += [
                tag
                for tag in following
                if tag.is_("holder", *OBJECTS) or (tag.kind == "date" and not first(piece, "date"))
            ]
        # So does a date, within a sentence.
        apart = any(tag.kind == "stop" and piece[0].start < tag.start < following[0].start for tag in tags)
        if (
            not (apart or first(piece, "date", "when"))
            and first(piece, *VERBS)
            and matches("(act|agent) .* date $", following)
        ):
            piece.append(following[-1])
    for own in pieces:
        before = found[-1].tags if found else earlier
        own = _as_meant(own) if before else own
        if before is None:
            found.append(Question(tuple(own)))
            continue
        is_scene = (
            bool(found)
            and not asks(before)
            and not (first(before, "top") and first(own, "top") and not asks(own) and not first(own, "pronoun"))
        )
        if found and own[0].kind == "top" and first(before, "top") and first(own, *VERBS, "position"):
            lacking = [tag for tag in before if tag.is_("holder", *OBJECTS, "date") and not first(own, tag.kind)]
            found.append(Question((*own, *lacking)))
            continue
        turns_to_books = (
            first(own, "position", "stocks")
            and (first(own, "top", "mark:else") or matches("^ wh stocks", own))
            and target_of(before) == "holder"
            and not first(before, "holder")
        )
        if (
            not (turns_to_books and (is_scene or first(own, "pronoun", "wh")))
            and not first(own, *VERBS, "kind", "action", "affairs", "sectors")
            and not (asks(own) and _has_names(own) and not first(own, "mark:about", "pronoun"))
        ):
            if found and (is_scene or not asks(own)):
                found.pop()
            found.append(Question(tuple(gone_on(before, own))))
        elif (first(own, "mark:about", "mark:only") and not asks(own)) or not (
            asks(own) or first(own, "pronoun", "who") or (_has_names(own) and not found)
        ):
            found[-1:] = [Question(tuple(gone_on(before, own)))]
        else:
            going_on = _going_on(before, own, is_scene=is_scene, same_message=bool(found))
            if is_scene:
                # A remark that describes no set only lends its names.
                found[-1:] = (
                    [replace(found[-1], sets_the_scene=True)]
                    if first(going_on, "set") or first(before, "holder")
                    else []
                )
            found.append(Question(tuple(going_on)))
    return found


def _as_meant(tags: list[Tag]) -> list[Tag]:
    """After a question, "drop Apple" and "add Viking" speak of the answer, and "still in it" has its verb unsaid."""
    if matches("^ and? act:exit (holder|security|sector|instrument) (stocks|prep|pronoun)* $", tags) and tags[
        -2
    ].text.lower() in ("drop", "ditch"):
        return [tags[-1].but("without", tags[-1].kind, tags[-1].value or tags[-1].sense)]
    if matches("^ and? act:buy (holder|security|sector) $", tags) and tags[-2].text.lower() == "add":
        return [tags[-1], implied("mark", "also")]
    if first(tags, "mark:still") and not first(tags, *VERBS):
        return [*tags, implied("act", "hold")]
    return tags


def _has_names(tags: Sequence[Tag]) -> bool:
    return first(tags, "holder", *OBJECTS) is not None


def _split(tags: Sequence[Tag]) -> Iterator[list[Tag]]:
    """A question begins after a full stop, or with a word of asking after "and" or a comma."""
    current: list[Tag] = []
    for n, tag in enumerate(tags):
        previous = current[-1] if current else None
        opens = (tag.is_(*ASKING) and not tag.is_("who:anyone")) or (
            tag.is_("tally", "count") and tag.text.lower() == "how many"
        )
        opens = opens or (tag.kind == "aux" and matches("^ (pronoun|who:anyone|aux:any)", tags[n + 1 :]))
        # "The biggest buys and the biggest sales" are two lists, not what is in both.
        opens = opens or (
            tag.kind == "top"
            and first(current, "top") is not None
            and matches("^ (mark|sector)* (act|agent|position)", tags[n + 1 :])
        )
        joined_on = previous is not None and previous.is_("comma", "and", "but", "or")
        if tag.kind == "stop":
            if _says_something(current):
                yield current
                current = []
            continue
        if (
            opens
            and joined_on
            and first(current, *VERBS, "kind", "sectors", "top", "position", "mark:still", *ASKING)
            and _says_something(current)
        ):
            yield current[:-1]
            current = []
        elif _opens_unannounced(tag, current, tags[n + 1 :]):
            yield current
            current = []
        elif (
            tag.is_("who:any", "who:whose", "wh:any")
            and first(tags[n + 1 :], *VERBS, "aux", "position", "test", "top", "book", "holder", *OBJECTS)
            and previous
            and not joined_on
            and (first(current, *_NOUNS) or previous.kind == "act")
        ):
            tag = tag.but("that", "any")
        current.append(tag)
    if any(not tag.is_("comma", "and", "prep") for tag in current):
        yield current


def _opens_unannounced(tag: Tag, current: Sequence[Tag], rest: Sequence[Tag]) -> bool:
    """As in "who added who cut" and "funds that sold it what did they buy"."""
    if tag.is_("who:any"):
        return matches("who:any .* act $", current)
    return tag.kind == "wh" and bool(first(current, *VERBS)) and matches("^ aux? pronoun:they", rest)


def _says_something(tags: Sequence[Tag]) -> bool:
    return first(
        tags,
        *VERBS,
        "kind",
        "position",
        "book",
        "stocks",
        "holders",
        "top",
        "instrument",
        "action",
        "sectors",
        "measure",
        "tally",
    ) is not None or (asks(tags) and _has_names(tags))


def _going_on(before: Sequence[Tag], own: list[Tag], *, is_scene: bool, same_message: bool) -> list[Tag]:
    """Put in what "they", "those" and "it" stand for, and the names and the date that go without saying."""
    was, holder, objects = target_of(before), first(before, "holder"), first(before, *OBJECTS)
    pronoun = first(own, "pronoun")
    plural = pronoun is not None and pronoun.sense != "it"
    picks_one = first(before, "top") is not None and not plural and pronoun is not None
    asks_who = first(own, "who:any") is not None and pronoun is not None and pronoun.sense == "they"
    if (
        was == "holder"
        and not holder
        and (
            (plural and not asks_who)
            or (is_scene and first(before, "holders", "crowd", "agent", "who", "pronoun:those"))
            or matches("^ wh stocks $|^ aux aux:any", own)
            or (picks_one and not matches("act pronoun", own))
        )
    ):
        as_set = "holder"
    elif (
        was == "stock"
        and not asks_who
        and (
            (pronoun and pronoun.sense == "those") or (plural and not holder) or is_scene or (picks_one and not objects)
        )
    ):
        as_set = "stock"
    else:
        as_set = None
    added: list[Tag] = []
    if as_set:
        kept = [tag for tag in before if not tag.is_(*_OF_ITS_FORM, "aux", "wh", "who")]
        if picks_one and not is_scene:
            kept = [tag.but(value=replace(tag.value, count=1)) if tag.kind == "top" else tag for tag in kept]
        added.append(joined(before, "set", as_set, Subset(tuple(kept))))
        own = [
            implied("holders" if as_set == "holder" else "stocks") if tag is pronoun and tag.sense == "those" else tag
            for tag in own
        ]
    of_the_market = first(own, "crowd", "top:popular") and not same_message
    refers = pronoun is not None or is_scene or (not _has_names(own) and not of_the_market)
    if same_message and holder and not first(own, "holder", "who", "holders", "agent", "crowd", "tally:holders"):
        refers = True
    if not refers:
        return [*own, *([date] if same_message and (date := first(before, "date")) and not first(own, "date") else [])]
    wants_stocks = (
        matches("^ (and|prep|date)* wh (mark|aux|stocks|position|sectors|top|pronoun)", own)
        and not first(own, "holders")
    ) or (as_set == "holder" and _of_their_books(own))
    wants_stocks = wants_stocks and not (
        objects
        and as_set is None
        and pronoun is None
        and first(own, "act:trade", "aux:be")
        and not first(own, "stocks", "mark:else")
    )
    wants_stocks = wants_stocks or (as_set == "holder" and matches("^ wh act:buy $", own))
    wants_holders = first(own, "who", "holders", "agent", "tally:holders") is not None
    if first(before, "sectors") and not first(own, "sectors", "stocks", "position", "who") and not _has_names(own):
        added += [tag for tag in before if tag.kind == "sectors"]
    if holder and not first(own, "holder"):
        if not wants_holders and as_set != "holder":
            added.append(holder)
        elif first(own, "mark:else"):
            added.append(holder.but("without", "holder"))
            own = [tag for tag in own if not tag.is_("mark:else")]
    if (
        objects
        and not first(own, *OBJECTS)
        and as_set != "stock"
        and not (as_set and wants_stocks and not first(own, "mark:else", "pronoun:it") and objects.kind == "security")
    ):
        if (
            not wants_stocks
            or (objects.kind == "sector" and not first(own, *VERBS))
            or (as_set is None and first(own, "pronoun:it") and matches("act pronoun", own))
        ):
            added.append(objects)
        elif first(own, "mark:else") and objects.kind == "security":
            added.append(objects.but("without", "security"))
            own = [tag for tag in own if not tag.is_("mark:else")]
    if not objects and asks_who and (inherited := _inside_sets(before, "security")):
        added.append(inherited)
    if as_set == "holder" and wants_stocks and not first(own, "stocks", "position", "sectors"):
        added.append(implied("stocks"))
    elif as_set == "holder" and not wants_stocks and not wants_holders:
        own = [*own, implied("holders")]
    if first(own, "mark:back", "mark:later") or (first(own, "act:exit") and first(before, "act:new") and as_set):
        own = _afterwards(before, own)
    elif not first(own, "date", "mark:still", "when", "mark:ever", "mark:duration") and (date := first(before, "date")):
        added.append(date)
    return [*own, *added]


def _of_their_books(tags: Sequence[Tag]) -> bool:
    """As in "their other positions" and "their latest trades"."""
    nouns = first(tags, "top", "mark:else") or any(tag.is_plural for tag in tags if tag.is_("act", "position"))
    return bool(nouns) and matches(
        "(mark:else|top|pronoun:they date?) (act|position) (?!pronoun|security|prep:in)", tags
    )


def _inside_sets(tags: Sequence[Tag], kind: str) -> Tag | None:
    inner = (_inside_sets(tag.value.tags, kind) for tag in tags if tag.kind == "set")
    return first(tags, kind) or next(filter(None, inner), None)


def _afterwards(before: Sequence[Tag], own: list[Tag]) -> list[Tag]:
    if first(own, "date"):
        return [tag for tag in own if not tag.is_("mark:back", "mark:later")]
    if not (date := first(before, "date")):
        raise Unread("It asks what came later, after no date")
    since = implied("afterwards", value=date.value)
    return [*(tag for tag in own if not tag.is_("mark:back", "mark:later")), since]
