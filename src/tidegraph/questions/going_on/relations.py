"""People whom a question names by their tie to another: "Scrooge's clerk" is not Scrooge."""

import re
from dataclasses import dataclass

from tidegraph.questions.going_on.parts import Question
from tidegraph.text.terms import STOP_WORDS

_MEN = "father|son|brother|husband|uncle|nephew|grandfather|grandson|stepfather|stepson|boyfriend|widower|master"
_WOMEN = "mother|daughter|sister|wife|aunt|niece|grandmother|granddaughter|stepmother|girlfriend|widow|mistress|maid"
_EITHER = (
    "child|cousin|spouse|parent|friend|neighbou?r|clerk|partner|boss|employer|employee|assistant|secretary|servant"
    "|apprentice|colleague|manager|director|president|chair|chairman|founder|owner|successor|predecessor|deputy|heir"
    "|lawyer|doctor|teacher|student|landlord|tenant|guest|rival|enemy|captain|officer|executive|ceo|cfo"
)
_PERSON = re.compile(rf"(?P<he>{_MEN})|(?P<she>{_WOMEN})|{_EITHER}", re.IGNORECASE)
# A "housekeeper" is a person and a "letter" is not.
_MAYBE_A_PERSON = re.compile(r"\w{3,}(?:er|or|ist|ant|ent|ian|man|ee)")
_OWNED = re.compile(r"['’]s? ([\w-]+)(?: ([\w-]+))?")


@dataclass(frozen=True)
class Relation:
    owner: str
    text: str
    is_sure: bool
    """Whether it is known to be a person."""
    gender: str | None = None


def relations(question: Question) -> list[Relation]:
    """Return the last person of each chain, such as "Scrooge's clerk's son"."""
    found = []
    for name in question.names:
        at, last = name.end, None
        while owned := _OWNED.match(question.text, at):
            # One word may describe the person: "Scrooge's old clerk".
            noun = 2 if owned[2] and owned[1] not in STOP_WORDS and _PERSON.fullmatch(owned[2]) else 1
            at = owned.end(noun)
            text = question.text[name.start : at]
            if person := _PERSON.fullmatch(owned[noun]):
                last = Relation(name.text, text, True, person.lastgroup)
            elif not last and not name.is_company and _may_be_a_person(question, owned[noun], at):
                last = Relation(name.text, text, False)
        if last:
            found.append(last)
    return found


def _may_be_a_person(question: Question, noun: str, end: int) -> bool:
    """The noun looks like one, or something is asked of it: "How much was Scrooge's cook paid?"."""
    is_asked_for = question.asked_for and re.match(r"what\b", question.text, re.IGNORECASE)
    return not is_asked_for and bool(_MAYBE_A_PERSON.fullmatch(noun) or question.text[end:].strip("?. "))
