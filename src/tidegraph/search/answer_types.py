"""The kind of thing that a question asks for, as a pattern that a sentence with the answer is likely to hold."""

import re

from tidegraph.search.topics import FRAMING
from tidegraph.text.months import MONTHS
from tidegraph.text.number_words import NUMBER_WORDS
from tidegraph.text.terms import terms

_MONTHS = "|".join(map(str.title, MONTHS))
# "One" is more often a pronoun.
_COUNTS = "|".join(word for word in NUMBER_WORDS if word != "one")
_ASKS_FOR_A_RELATION = re.compile(r"\b(?:related|relationship|relation|connected|connection)\b", re.IGNORECASE)
_PLAYS_A_ROLE = re.compile(r"(\b(?:role|part)\b.{0,200}?)\bplay(?:s|ed)?\b", re.IGNORECASE)
CAUSE = re.compile(r"\b(?:because|due|since|so that|in order|reason|result of|driven by)\b", re.I)
_WHY = r"\bwhy\b|\bwhat (?:drove|caused|led|explains)\b"
_NAME = r"\bname of\b|['’]s name\b|\b(?:called|named)\W*$"
_AMOUNT = r"\bhow (?:many|much|old|large|big)\b"
_NUMBER = re.compile(rf"\d|\b(?:{_COUNTS}|\w+teen|dozen|hundred|thousand|half)\b", re.I)
_ONE = re.compile(r"(?:an? |one\b|no )[\w -]{0,20}|none", re.I)
_YES_OR_NO = re.compile(r"(?:^|[,.] )(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b", re.I)
_COMPARES = re.compile(
    r"\b(?:which|rank|compared?|versus|vs|than|between|most|least|percent(?:age)?|ratio"
    r"|\w{3,}est(?<!interest)(?<!invest))\b",
    re.I,
)
_BY_WORDING = (
    (
        r"\bwhen\b|\b(?:what|which) (?:year|date|day)\b|\bhow long\b",
        re.compile(rf"\b(?:\d{{3,4}}|{_MONTHS}|(?:years?|months?|days?) (?:ago|later|before|after))\b"),
    ),
    (_AMOUNT, _NUMBER),
    (_WHY, CAUSE),
)
_DEFINITION = re.compile(r"(?:(?:who|what) (?:is|was|are|were)|[Tt]ell me about|[Dd]escribe) (?:the )?", re.I)


def topic_of(question: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(_PLAYS_A_ROLE.sub(r"\1", question))) if term not in FRAMING]


def asks_for_cause(question: str) -> bool:
    return bool(re.search(_WHY, question, re.IGNORECASE))


def could_answer(question: str, span: str) -> bool:
    """Tell whether these words add to the question, and are a name or a number if it asks for one."""
    asked = set(terms(question))
    new = [word for word in span.split() if not asked.issuperset(terms(word))]
    if re.search(_NAME, question, re.IGNORECASE):
        return any(word.lstrip("'\"“‘")[:1].isupper() for word in new)
    if re.search(_AMOUNT, question, re.IGNORECASE):
        return bool(_NUMBER.search(span) or _ONE.fullmatch(span))
    # "The clerk in the office" does not say who the clerk is.
    opening = terms(span)[:1] if asks_who(question) else []
    return bool(new) and asked.isdisjoint(opening)


def asks_who(question: str) -> bool:
    return bool(re.match(r"who\b", question, re.IGNORECASE))


def asks_yes_or_no(question: str) -> bool:
    return bool(_YES_OR_NO.search(question))


def asks_to_compare(question: str) -> bool:
    return bool(_COMPARES.search(question))


def asks_exactly(question: str) -> bool:
    """Tell whether only a name or a number answers it."""
    return bool(re.search(f"{_NAME}|{_AMOUNT}", question, re.IGNORECASE))


def name_to_define(question: str) -> str:
    """Return the name in "Who is Ada Quill?", and nothing for another kind of question."""
    opening = _DEFINITION.match(question)
    return name if opening and (name := question[opening.end() :].strip(" ?.!")).istitle() else ""


def definition_of(name: str) -> str:
    """Return the pattern of "Ada Quill, the keeper" and "Ada Quill was a keeper"."""
    last = re.escape(name.split()[-1])
    return rf"{last}(?: \([^()]*\))?(?:,| is| was| are| were) (?:an?|the|his|her|their|one) "


def answer_pattern(question: str) -> re.Pattern[str] | None:
    """Return what marks a likely answer: a date, a number, a cause, or a definition of someone who is named."""
    if _ASKS_FOR_A_RELATION.search(question):
        # "Ada, his partner" says how she is related to him.
        names = [word for word in re.findall(r"\w+", question) if word.istitle() and topic_of(word)]
        return re.compile("|".join(map(definition_of, names))) if names else None
    for wording, pattern in _BY_WORDING:
        if re.search(wording, question, re.IGNORECASE):
            return pattern
    return re.compile(definition_of(name)) if (name := name_to_define(question)) else None
