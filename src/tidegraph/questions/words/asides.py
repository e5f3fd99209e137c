"""Sets aside what a person says around a question, and takes what looks like an unknown name for one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, first, implied, joined
from tidegraph.text.dictionary import is_word

_ASKING = ("wh", "who", "when", "count", "amount", "why", "whether")
_SUBJECT_MATTER = ("act", "agent", "position", "book", "holders", "stocks", "instrument", "measure", "sup", "sectors")
_NARROWING = ("except", "not", "mark:only", "cmp")
_NARROWED = ("name", "sector", "instrument", "holders", "stocks", "position", "number", "act", "agent")
# Without one of these, words say nothing that a query could use.
_TELLING = (
    *_SUBJECT_MATTER,
    *_NARROWED,
    "date",
    "except",
    "mark:only",
    "mark:series",
    "action",
    "basket",
    "kind",
    "ordinal",
)
_RESTRICTING = ("just", "only", "i mean", "i meant", "specifically", "ones")
_FIRST_PERSON = ("i", "im", "we", "my", "our")


def without_asides(tags: Sequence[Tag], *, boldly: bool = False) -> tuple[list[Tag], list[Tag]]:
    """Return the question, and the remarks around it that were not mere filler.

    A remark asks for nothing. Its names and its date serve a question that lacks them. `boldly` is for a message that
    could not be read whole: any sentence beside the one that asks is then a remark, unless it narrows the question.
    """
    pieces = list(_pieces(tags))
    asking = [
        piece for n, piece in enumerate(pieces) if not _is_remark(piece, _flat(pieces[:n]), _flat(pieces[n + 1 :]))
    ]
    if boldly:
        beside = _beside_the_question(pieces)
        asking = [piece for piece in asking if piece[0] not in beside]
    if not first(_flat(asking), *_TELLING):
        return list(tags), []
    kept: list[Tag] = []
    asides, context = [], []
    for piece in pieces:
        if piece in asking:
            end = _tail(piece)
            kept += [*piece[:end], *(tag for tag in piece[end:] if tag.is_("comma", "stop"))]
            piece = piece[end:]
        else:
            context += piece
        if first(piece, "unknown", "beyond", *_SUBJECT_MATTER):
            asides.append(joined([tag for tag in piece if not tag.is_("comma", "stop")], "aside"))
    kept = _with_the_asker(kept, context)
    return [*_carried_over(context, kept), *_with_its_threshold(kept, context)], asides


def _flat(pieces: Sequence[Sequence[Tag]]) -> list[Tag]:
    return [tag for piece in pieces for tag in piece]


def _beside_the_question(pieces: Sequence[list[Tag]]) -> list[Tag]:
    sentences: list[list[Tag]] = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        leads_in = before is not None and not before[-1].is_("comma", "stop")
        opens = before is None or before[-1].kind == "stop" or before[-1].text in (":", "-", "—", " - ") or leads_in
        if (
            opens
            or (_asks(piece) and (not _asks(sentences[-1]) or _sets_a_time(sentences[-1])))
            or piece[0].text.lower().startswith("includ")
        ):
            sentences.append([])
        sentences[-1] += piece
    found = [tag for n, piece in enumerate(pieces) if n and _is_parenthetical(piece, pieces[n - 1]) for tag in piece]
    for n, sentence in enumerate(sentences):
        strange = first(sentence, "unknown", "beyond", "affairs") or any(
            tag.text.lower() in _FIRST_PERSON for tag in sentence
        )
        narrows = first(sentence, "except", "mark:only") and first(sentence, *_NARROWED, "unknown", "beyond")
        leads = any(first(other, *_SUBJECT_MATTER, *_ASKING, "mark:common") for other in sentences[n + 1 :])
        adds = not leads and first(
            sentence, "name", "sector", "number", "holders", "instrument", "act", "agent", "beyond"
        )
        heading = sentence[-1].text == ":" and leads and not first(sentence, *_ASKING)
        # "Largest weight gain, in percentage points" is no remark, though a word of it is unknown.
        ranks = first(sentence, "sup", "count") and first(sentence, "act", "position", "measure", "holders", "stocks")
        ranks = None if first(sentence, "chat") else ranks
        if _narrows_afterwards(sentence, _flat(sentences[:n])):
            continue
        if (
            strange and not ((_asks(sentence) and not (leads and _sets_a_time(sentence))) or narrows or adds or ranks)
        ) or (heading and (strange or first(sentence, "chat")) and not narrows):
            found += sentence
    return found


def _narrows_afterwards(tags: Sequence[Tag], earlier: Sequence[Tag]) -> bool:
    """As in "Who holds it? Just activists." What follows a question and names a class of things is part of it."""
    restricts = any(
        tag.text.lower() in _RESTRICTING or tag.is_("filler:wish", "beyond:styles", "beyond:foreign") for tag in tags
    )
    return (
        restricts
        and bool(first(earlier, *_ASKING, *_SUBJECT_MATTER))
        and bool(first(tags, "unknown", "beyond"))
        and _has_asked(earlier)
    )


def _has_asked(tags: Sequence[Tag]) -> bool:
    return any(tag.text == "?" for tag in tags) or _asks(tags)


def _sets_a_time(tags: Sequence[Tag]) -> bool:
    """As in "When its shares collapsed,"."""
    return matches("^ when (?!aux) .* comma $", tags)


def _is_parenthetical(piece: Sequence[Tag], before: Sequence[Tag]) -> bool:
    """As in "Buffett, whose love of it is well known,". Between commas it narrows nothing."""
    relative = matches("name comma $", before) and matches("^ (who|wh:which) .* comma $", piece)
    return relative and first(piece, "unknown") is not None


def _asks(tags: Sequence[Tag]) -> bool:
    opening = next(
        (tag for tag in tags if not tag.is_("filler:any", "and", "but") and tag.text.lower() != "please"), tags[0]
    )
    return (
        opening.is_(*(kind for kind in _ASKING if kind != "whether"), "aux", "filler:request") or tags[-1].text == "?"
    )


def _carried_over(context: Sequence[Tag], question: Sequence[Tag]) -> list[Tag]:
    own = [tag.value for tag in question if tag.kind == "name"]
    the_same = any(tag.is_("holders") and not tag.is_plural for tag in question) or matches(
        "act measure:shares (date|stop|$)", question
    )
    needs_names = (
        not own
        or (len(own) == 1 and the_same)
        or (len(own) == 1 and first(question, "pronoun"))
        or (len(own) == 1 and first(context, "action"))
    )
    names = [tag for tag in context if tag.kind == "name" and tag.value not in own] if needs_names else []
    dates = [] if first(question, "date") else [tag for tag in context if tag.kind == "date"]
    quarters = [tag.but(value=replace(tag.value, inexact=False, opening=False)) for tag in dates]
    sectors = [] if first(question, "sector", "sectors") or names else [tag for tag in context if tag.kind == "sector"]
    carried = [*names, *(sectors if not own else []), *quarters]
    return [*carried, implied("comma")] if carried else []


def _with_the_asker(question: list[Tag], context: Sequence[Tag]) -> list[Tag]:
    """ "We're Lyft. Who holds us?" With no one name, "us" is a word that has no place."""
    names = [tag for tag in context if tag.kind == "name"]
    us = next((one for verb, one in pairwise(question) if verb.kind == "act" and one.text.lower() == "us"), None)
    return [(names[0] if len(names) == 1 else tag.but("own")) if tag is us else tag for tag in question]


def _with_its_threshold(question: list[Tag], context: Sequence[Tag]) -> list[Tag]:
    """ "Our limit is 10%. Which are over that?" """
    numbers = [tag for tag in context if tag.kind == "number"]
    that = next(
        (one for sign, one in pairwise(question) if sign.kind == "cmp" and one.text.lower() in ("that", "it", "this")),
        None,
    )
    return [numbers[0] if tag is that else tag for tag in question] if len(numbers) == 1 else question


def _pieces(tags: Sequence[Tag]) -> Iterator[list[Tag]]:
    """Part it at punctuation, and where "… and want to know" leads to a question."""
    piece: list[Tag] = []
    for tag in tags:
        if (
            tag.is_(*_ASKING)
            and first(piece, "filler:wish", "filler:request")
            and first(piece, "unknown", "beyond")
            and not first(piece, *_ASKING)
        ):
            yield piece
            piece = []
        piece.append(tag)
        if tag.is_("comma", "stop"):
            yield piece
            piece = []
    if piece:
        yield piece


def _is_remark(piece: Sequence[Tag], earlier: Sequence[Tag], later: Sequence[Tag]) -> bool:
    words = [tag for tag in piece if not tag.is_("comma", "stop")]
    if not words:
        return False
    is_sentence = (not earlier or earlier[-1].kind == "stop") and (
        piece[-1].kind == "stop" or piece[-1].text == ":" or not later
    )
    if _narrows_afterwards(piece, earlier):
        return False
    if not first(piece, *_TELLING, *_ASKING):
        return bool(first(piece, "chat")) or (
            is_sentence and len(words) > 1 and bool(first(piece, "unknown", "beyond"))
        )
    others = [*earlier, *later]
    asked_elsewhere = (
        first(others, *_ASKING, "aux", "sup", "filler:wish", "filler:request") or any(tag.text == "?" for tag in others)
    ) and first(others, *_SUBJECT_MATTER, "aux:have", "prep:in")
    if first(piece, *_ASKING, "filler:wish") or not asked_elsewhere or words[0].is_("aux", "filler:request"):
        return False
    if (
        first(piece, *_NARROWING)
        and first(piece, *_NARROWED)
        and not (later and first(piece, "chat") and piece[-1].text == ".")
    ):
        return False
    opening = next((tag for tag in words if not tag.is_("filler", "and", "but")), words[0])
    # "I'm new to Boeing.", "Prepping for a call with TCI,", "Fiserv blew up in October.", "It split 4-for-1."
    of_the_asker = opening.text.lower().split()[0] in _FIRST_PERSON and not opening.text.lower().startswith("i mean")
    doing = words[0].is_("unknown", "filler") and words[0].text.lower().split()[0].endswith("ing") and bool(later)
    states = is_sentence and piece[-1].text != "?" and len(words) > 2 and bool(later) and not first(piece, "instrument")
    strange = first(piece, "unknown", "beyond") is not None
    # "As part of our review, which …", and "Building a target list." after the question.
    in_passing = (
        piece[-1].kind == "comma"
        and bool(later)
        and _asks(later)
        and any(tag.text.lower() in ("my", "our") for tag in words)
        and not first(piece, "holders", "stocks", "name", "sup")
    )
    closing = (
        is_sentence and not later and strange and words[0].text.lower().endswith("ing") and not first(piece, "name")
    )
    return (
        (of_the_asker and (is_sentence or strange or bool(later)))
        or in_passing
        or closing
        or ((doing or states or opening.kind == "chat") and strange and not first(piece, "holders", "sup"))
        or (states and bool(first(piece, "action", "chat")) and not first(piece, "holders", "sup"))
    )


def _tail(piece: Sequence[Tag]) -> int:
    """Return where a closing "for my Monday meeting" begins."""
    for n, tag in enumerate(piece):
        rest = piece[n + 1 :]
        purpose = tag.is_("prep:for") and not first(rest, *_TELLING, *_ASKING)
        if purpose and any(one.kind == "chat" and one.text.lower() not in ("me", "us", "please") for one in rest):
            return n
    return len(piece)


def with_unknown_names(tags: Sequence[Tag]) -> list[Tag]:
    """Make one `name:unknown` of each run of words that are not English, or that have capitals inside a sentence."""
    found: list[Tag] = []
    for n, tag in enumerate(tags):
        capital = tag.text[:1].isupper() and n > 0 and tags[n - 1].kind != "stop"
        if tag.kind != "unknown" or not tag.text[-1].isalnum() or (is_word(tag.text.lower()) and not capital):
            found.append(tag)
        elif found and found[-1].is_("name:unknown"):
            both = joined([found[-1], tag], "name", "unknown")
            found[-1] = replace(both, value=both.text)
        else:
            found.append(replace(tag, kind="name", sense="unknown", value=tag.text))
    return found
