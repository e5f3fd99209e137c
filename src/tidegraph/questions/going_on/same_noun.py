"""A fragment replaces the phrase that ends in the same noun: "part-time employees" for "full-time employees"."""

import re

from tidegraph.questions.going_on.parts import AUXILIARY, Question
from tidegraph.questions.going_on.restated import Unclear
from tidegraph.text.terms import STOP_WORDS, stem

_WORD = re.compile(r"[\w'’-]+")
_OPENING = re.compile(r"\A(?:for )?(?:(?:the|an?) )?", re.IGNORECASE)
_PREPOSITION = r"(?:for|of|in|on|at|by|from|with|about|per)"
# No verb follows one of these directly.
_BEFORE_A_PHRASE = re.compile(rf"{AUXILIARY}|{_PREPOSITION}|the|an?|many|much|each|any|all|its|their|.*['’]s?", re.I)
_TAIL = re.compile(rf" (?:{_PREPOSITION}|to|that|which|regarding) [^?.!,]*[^?.!, ]", re.IGNORECASE)
_MOST_CHOICES = 3


def with_same_noun(before: Question, said: str) -> str | None:
    """Return None if no phrase has the noun. Raise Unclear if several do, or it is not sure where the one begins."""
    new = _OPENING.sub("", said)
    parts, found = new.lower().split(), list(_WORD.finditer(before.text))
    if len(parts) < 2 or STOP_WORDS.intersection(parts):
        return None
    heads = [n for n, word in enumerate(found) if stem(word[0].lower()) == stem(parts[-1])]
    choices, is_sure = [], len(heads) == 1
    if thing := before.thing:
        # "Operating income" replaces all of "net income". "Total revenue" may replace all of "cost of revenue".
        joints = {n: re.findall(rf"\b({_PREPOSITION}) ", before.text[thing.start : found[n].start()]) for n in heads}
        heads = [n for n in heads if joints[n]]
        if any(joints[n][-1] != "for" for n in heads) and not said.lower().startswith("for "):
            choices, is_sure = [before.replacing((thing, new))], False
    if not heads:
        return None
    undated = before.text[: before.periods[-1].phrase.start] if before.periods else before.text
    for head in heads:
        first = head
        while first and not _ends_the_phrase(found[first - 1][0]):
            first -= 1
        describing = [word[0] for word in found[first:head]]
        is_whole = (
            (not describing or (first > 0 and bool(_BEFORE_A_PHRASE.fullmatch(found[first - 1][0]))))
            and len(describing) < len(parts)
            and not any(word.endswith("s") for word in describing[:-1])
        )
        is_sure = is_sure and is_whole
        # In doubt, the first of the words may be the verb, and stays.
        starts = [first] if is_whole else range(head, first, -1)
        ends = [found[head].end()]
        # In "the proposal for a new chair" the words after the noun tell which one, so the fragment may replace them.
        if not describing and (tail := _TAIL.match(undated, ends[0])):
            ends, is_sure = [tail.end(), *ends], False
        choices += [before.replacing((before.span(found[n].start(), end), new)) for n in starts for end in ends]
    if not is_sure:
        raise Unclear(f"It is not clear what “{said}” replaces", choices[:_MOST_CHOICES])
    return choices[0]


def _ends_the_phrase(word: str) -> bool:
    return word.lower() in STOP_WORDS or bool(_BEFORE_A_PHRASE.fullmatch(word))
