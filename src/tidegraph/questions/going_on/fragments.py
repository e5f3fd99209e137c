"""Lays a fragment over the question before it: "And in 2021?", "What about Best Buy?", "And net income?"."""

import re
from dataclasses import replace

from tidegraph.questions.going_on.parts import Name, Period, Question, Span, is_whole_year, possessive, possessive_after
from tidegraph.questions.going_on.restated import Unclear
from tidegraph.questions.going_on.same_noun import with_same_noun
from tidegraph.text.dates import Mention
from tidegraph.text.terms import STOP_WORDS, words

_PLACES = re.compile(r"(?:in|at|for|from|outside|within|across|excluding|without|before|after|during|by|per) ", re.I)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_FISCAL_YEAR = re.compile(r"(?:fiscal|fy) ?\d+", re.IGNORECASE)
_TAKES_THE = re.compile(
    r"(?:first|second|third|fourth|last|full|whole|entire|year|quarter|end|start|beginning)\b", re.IGNORECASE
)
_OTHER = re.compile(r"\b(?:others?|rest|ones?|former|latter|else|more|that|this|those|these)\b", re.IGNORECASE)
_OWN = re.compile(r"\A(?:its|his|her|their) ", re.IGNORECASE)


def overlaid(before: Question, fragment: Question) -> str:
    """Return the earlier question with the fragment's period, name and thing in place of its own."""
    # Whose it is replaces a name. Any other name in a longer phrase is part of the thing that is asked for.
    bare = _rest(fragment, fragment.names)
    names = [it for it in fragment.names if not bare or it.is_company or possessive_after(fragment.text, it)]
    # "In Europe" narrows the question. "For Zorblax" may as well be another company.
    is_place = _PLACES.match(fragment.text) and not fragment.text.lower().startswith("for ")
    if not bare and is_place and before.distinct(companies=True):
        names = [it for it in names if it.is_company or before.distinct(companies=False)]
    rest, question = _rest(fragment, names), before
    if not (names or rest or fragment.periods) or _OTHER.search(rest):
        raise Unclear(f"It is not clear what “{fragment.text}” asks" if fragment.text else "This asks nothing new")
    if len(names) > 1 and not rest and len({name.is_company for name in names}) == 1:
        joined = fragment.text[names[0].start : names[-1].end]
        names = [replace(names[0], text=joined)]
    for name in names:
        question = replace(question, text=_with_name(question, name))
    if rest:
        question = replace(question, text=_with_thing(question, rest))
    for period in fragment.periods[:1]:
        question = replace(question, text=with_period(question, period))
    if fragment.periods[1:]:
        raise Unclear(f"It is not clear which period “{fragment.text}” asks of")
    return question.text


def with_period(before: Question, period: Period) -> str:
    if not before.periods:
        if period.dates[0].shift is not None:
            raise Unclear(f"The earlier question names no period to count “{period.text}” from")
        return appended(before.text, _with_preposition(period))
    old = before.periods[0]
    if len(before.periods) > 1 or len(old.dates) > len(period.dates):
        dates = [date for each in before.periods for date in each.dates]
        choices = [before.replacing((before.span(it.start, it.end), period.text)) for it in dates]
        raise Unclear(f"It is not clear which date “{period.text}” replaces", choices * (not period.dates[0].shift))
    new = period.dates[0]
    if period.dates[1:] or not (new.year or new.quarters or new.shift):
        return before.replacing((old.phrase, _with_preposition(period)))
    text, preposition = _completed(period, old), old.phrase.text.removesuffix(old.text).removesuffix("the ")
    return before.replacing((old.phrase, f"{preposition}{'the ' * bool(preposition and _TAKES_THE.match(text))}{text}"))


def appended(question: str, phrase: str) -> str:
    stem = question.rstrip("?.! ")
    return f"{stem} {phrase}{question[len(stem) :].strip()}"


def _rest(fragment: Question, names: list[Name]) -> str:
    """Return what the fragment has besides these names and its periods."""
    taken = [*(possessive_after(fragment.text, it) or it for it in names), *(it.phrase for it in fragment.periods)]
    rest = fragment.replacing(*((span, "") for span in taken))
    rest = re.sub(r" (?:of|for|at|in)\Z", "", rest.strip(" ,"))
    if not set(words(rest)) - STOP_WORDS:
        return rest if _OTHER.search(rest) else ""
    return (
        rest[0].lower() + rest[1:]
        if rest[1:2].islower() and not any(rest.startswith(it.text) for it in fragment.names)
        else rest
    )


def _with_name(before: Question, name: Name) -> str:
    def swapped(old: str) -> str:
        places = [(possessive_after(before.text, it), it) for it in before.names if it.text == old]
        return before.replacing(*((owns, possessive(name.text)) if owns else (it, name.text) for owns, it in places))

    alike, unlike = before.distinct(companies=name.is_company), before.distinct(companies=not name.is_company)
    if len(alike) == 1:
        return swapped(alike[0])
    if alike:
        others = [old for old in alike if old != name.text]
        raise Unclear(f"It is not clear whose place “{name.text}” takes", [swapped(old) for old in others])
    if name.is_company and not unlike:
        return of_company(before, name.text)
    narrowed = of_company(before, name.text) if name.is_company else appended(before.text, f"for {name.text}")
    choices = [*map(swapped, unlike), narrowed] if unlike else [f"Tell me about {name.text}"]
    raise Unclear(f"It is not clear how “{name.text}” changes the earlier question", choices)


def of_company(question: Question, company: str) -> str:
    if (thing := question.thing) and thing == question.asked_for and not re.match("an? ", thing.text):
        return question.replacing((thing, f"{possessive(company)} {thing.text.removeprefix('the ')}"))
    return appended(question.text, f"for {company}")


def _with_thing(before: Question, said: str) -> str:
    if replaced := with_same_noun(before, said):
        return replaced
    if _PLACES.match(said):
        preposition = said.partition(" ")[0]
        dated = {it.phrase.start for it in before.periods}
        if any(it.start() not in dated for it in re.finditer(rf"\b{preposition} ", before.text)):
            raise Unclear(f"It is not clear what “{said}” replaces", [appended(before.text, said)])
        at = before.periods[-1].phrase.start if before.periods else 0
        return before.replacing((Span(at, at, ""), f"{said} ")) if at else appended(before.text, said)
    thing, whole = before.thing, before.asked_for
    if thing and whole and not (thing == whole and before.names and _OWN.match(said)):
        bare = _OWN.sub("", said)
        return before.replacing((thing, re.sub(r"\A[Tt]he ", "", bare) if thing.start > whole.start else bare))
    owners = before.distinct(companies=True) or before.distinct(companies=False) * bool(_OWN.match(said))
    about = [f"{possessive(it)} {_OWN.sub('', said).removeprefix('the ')}" for it in owners] or [said]
    when = f" {before.periods[0].phrase.text}" if len(before.periods) == 1 else ""
    raise Unclear(f"It is not clear what “{said}” replaces", [f"Tell me about {it}{when}" for it in about])


def _completed(period: Period, old: Period) -> str:
    """Keep the earlier quarter for a new year, and the earlier year for a new quarter."""
    new, was = period.dates[0], old.dates[0]
    year = _YEAR.search(old.text)
    if new.shift is not None:
        return _shifted(old, was, new.shift, period)
    # A bare year replaces only the year. "The year 2022", "all of 2022" and "FY2022" are periods of their own.
    both_fiscal = (
        _FISCAL_YEAR.fullmatch(period.text) and re.search("(?i)fiscal|fy", old.text) and not is_whole_year(was)
    )
    if new.year and year and (period.text.isdigit() or both_fiscal):
        return _YEAR.sub(str(new.year), old.text)
    if not new.year and was.year:
        return f"{period.text} of {'fiscal ' * bool(re.search('(?i)fiscal|fy', old.text))}{was.year}"
    return period.text


def _shifted(old: Period, was: Mention, quarters: int, period: Period) -> str:
    if was.year and quarters % 4 == 0:
        year = was.year + quarters // 4
        return re.sub(rf"{was.year}|(?<!\d){was.year % 100:02}(?!\d)\Z", lambda it: str(year)[-len(it[0]) :], old.text)
    if was.year and was.quarters and was.quarters[0] == was.quarters[1] and re.search("(?i)q", old.text):
        year, quarter = divmod(was.year * 4 + was.quarters[0] - 1 + quarters, 4)
        fiscal = "fiscal " * bool(re.search("(?i)fiscal|fy", old.text))
        return f"{('first', 'second', 'third', 'fourth')[quarter]} quarter of {fiscal}{year}"
    raise Unclear(f"“{period.text}” cannot be counted from “{old.text}”")


def _with_preposition(period: Period) -> str:
    phrase = period.phrase.text
    if phrase == period.text:
        return f"in {phrase}" if re.search(r"\d", phrase) else phrase
    return phrase[0].lower() + phrase[1:]
