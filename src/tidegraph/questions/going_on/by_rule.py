"""Restate a follow-up with no model. It reads English, and asks back rather than guess."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tidegraph.questions.going_on.fragments import appended, of_company, overlaid, with_period
from tidegraph.questions.going_on.parts import AUXILIARY, COMMAND, Period, Question, proper_words
from tidegraph.questions.going_on.pronouns import deed_of, resolved
from tidegraph.questions.going_on.restated import Turn, Unclear
from tidegraph.store.documents.catalog import Company
from tidegraph.text.terms import STOP_WORDS, terms

_OPENING = re.compile(r"(?:(?:ok(?:ay)?|thanks|thank you|so|and|but|also|then|now|well)\b[\s,.!]*)*", re.IGNORECASE)
_ABOUT = re.compile(r"(?:(?:what|how) about|(?:the )?same (?:question |thing )?(?:for|with|but))\s+", re.IGNORECASE)
_CLOSING = re.compile(r"(?:,? (?:instead|then|too|as well|please))*[\s?.!]*\Z", re.IGNORECASE)
_ASKING = r"(?:why|when|where|how(?: \w+)?)"
_ONLY_ASKS = re.compile(rf"(?:by )?{_ASKING}(?: (?:is|was) that)?|who|what|which", re.IGNORECASE)
_WHOLE = re.compile(rf"\b(?:what|who|whom|whose|which|why|when|where|how|{AUXILIARY})\b|\A{COMMAND.pattern}", re.I)
_SAME_PERIOD = re.compile(
    r"\b(?:(?:in|for|during|at) )?(?:that|the same) (?:fiscal )?(?:year|quarter|period|time)\b"
    r"(?! (?:last|a |the|in|of))"
    r"|\b(?:back )?then(?=\W*\Z)",
    re.IGNORECASE,
)
_EDGE_OF = re.compile(r"\A.*\b(?:end|start|beginning) of ", re.IGNORECASE)
_THE_WHOLE_YEAR = re.compile(
    r"\b(?:the (?:full|whole|entire)[ -](?:fiscal )?year|all (?:of the )?year|the year as a whole)\b(?! before| after)",
    re.IGNORECASE,
)
_THE_YEAR_SO_FAR = re.compile(r"\bthe first (?:half|(?:six|nine) months)\b(?! of)", re.IGNORECASE)
_OF_ALL = re.compile(r"\b(?:compan(?:y|ies)|firms?|documents?|filings|themes?|anyone|collection)\b", re.IGNORECASE)
_A_TERM = re.compile(r"what (?:is|are) (?!the\b)[\w -]+\W*|what does .* mean\W*", re.IGNORECASE)
_TIMELESS = re.compile(r"\A(?:when|(?:in )?(?:what|which) year)\b|\b(?:ever|first|founded|will)\b", re.IGNORECASE)
_ANOTHER_TIME = re.compile(
    r"\b(?:(?P<earlier>previously|formerly|originally|earlier|before(?:hand| that| then)?|in the past)"
    r"|later|subsequently|after(?:wards?| that))(?=\W*\Z)",
    re.IGNORECASE,
)
_PRESENT = re.compile(r"\b(?:is|are|does|do|has|have)\b|\w['’]s (?:its|the|their)\b", re.IGNORECASE)
_HOW_MANY = re.compile(rf"how many (?:(?P<counted>(?:(?!{AUXILIARY}\b)[\w'’-]+ ){{1,3}}))?(?={AUXILIARY}\b)", re.I)
_PAST = re.compile(r"\b(?:was|were|did|had)\b", re.IGNORECASE)
_SIDES = {"for", "against"}
_LONGEST_FRAGMENT = 8


def restate(text: str, turn: Turn, companies: Sequence[Company] = ()) -> str:
    """Return the question as it stands by itself, which may be `text`. Raise Unclear if that can't be told."""
    before, said = Question(turn.question, companies, proper_words(turn.evidence)), " ".join(text.split())
    if len(before.periods) == 1 and (year := before.periods[0].dates[-1].year) and not re.search(r"\d\d", said):
        fiscal = "fiscal " * bool(re.search("(?i)fiscal|fy", before.periods[0].text))
        said = _THE_WHOLE_YEAR.sub(f"the full {fiscal}year {year}", said)
        said = _THE_YEAR_SO_FAR.sub(rf"\g<0> of {fiscal}{year}", said)
    rest = _OPENING.sub("", said, count=1)
    about = _ABOUT.match(rest)
    opened = bool(about) or rest != said
    fragment = replace(before, text=_CLOSING.sub("", rest[about.end() if about else 0 :]), opens_sentence=not opened)
    if _ONLY_ASKS.fullmatch(fragment.text):
        return _asked_anew(fragment.text, before)
    if about or (not _WHOLE.search(fragment.text) and _is_a_fragment(fragment, opened=opened)):
        asked = overlaid(before, fragment)
        if not fragment.names and before.distinct(companies=True) and _is_for_another(fragment, turn):
            raise Unclear(f"It is not clear whether “{fragment.text}” is of the same company", [asked])
        return asked
    question = replace(before, text=rest[:1].upper() + rest[1:])
    whole = _completed(question, before, turn)
    return text if whole == question.text and said == " ".join(text.split()) else whole


def _is_a_fragment(fragment: Question, *, opened: bool) -> bool:
    """With no "and" before them, a name and other words are a search of their own: "Boeing backlog"."""
    if opened:
        return True
    others = fragment.replacing(*((it, "") for it in (*fragment.names, *(it.phrase for it in fragment.periods))))
    has_more = bool(re.sub(r"\b(?:for|in|at|of|the|and|s)\b|\W", "", others, flags=re.IGNORECASE))
    return len(fragment.text.split()) <= _LONGEST_FRAGMENT and not (fragment.names and has_more)


def _asked_anew(asking: str, before: Question) -> str:
    """A lone "Why?" or "When?" asks that of what the earlier question spoke of."""
    asking = re.sub(r" (?:is|was) that", "", asking.lower()).replace("how come", "why").capitalize()
    clause = deed_of(before)
    if clause and asking not in ("Who", "What", "Which") and not before.text.lower().startswith(asking.lower()):
        return f"{asking} {'did' if _PAST.search(before.text) else 'does'} {clause}?"
    when = "".join(f" {it.phrase.text}" for it in before.periods[-1:])
    near = [f"What explains {before.asked_for.text}{when}?"] if before.asked_for and asking == "Why" else []
    raise Unclear(f"It is not clear what “{asking}?” asks about", near)


def _is_for_another(question: Question, turn: Turn) -> bool:
    """Tell whether it asks "for" something that the conversation has not had, which may be a company: "for shell"."""
    undated = question.replacing(*((it.phrase, "") for it in question.periods))
    known = set(terms(f"{turn.question} {turn.answer} {turn.evidence}"))
    asked_for = (word for word in re.findall(r"\b[Ff]or (\w+)", undated) if word.lower() not in STOP_WORDS)
    return any(not known.issuperset(terms(word)) for word in asked_for)


def _with_what_is_counted(question: Question, before: Question) -> Question:
    """Fill in "How many did it open?" with the earlier noun, and "How many were for?" with all but the other side."""
    now, earlier = _HOW_MANY.match(question.text), _HOW_MANY.match(before.text)
    if not (now and earlier and earlier["counted"]) or now["counted"]:
        return question
    at = now.end()
    if re.match(r"(?:do|does|did)\b", question.text[at:]):
        return replace(question, text=f"{question.text[:at]}{earlier['counted']}{question.text[at:]}")
    verb, _, side = question.text[at:].rstrip("?. ").partition(" ")
    old = re.compile(rf"{verb} (\w+) ").match(before.text, earlier.end())
    if not (old and {side, old[1]} <= _SIDES):
        return question
    return replace(question, text=before.replacing((before.span(*old.span(1)), side)))


def _completed(question: Question, before: Question, turn: Turn) -> str:
    """Fill in a whole question's pronouns, and the company and the period that it leaves unsaid."""
    companies = before.distinct(companies=True)
    text = resolved(_with_what_is_counted(question, before), before, turn)
    if (
        text == question.text
        and companies
        and not question.names
        and not _is_for_another(question, turn)
        and not (_OF_ALL.search(text) or _A_TERM.fullmatch(text))
    ):
        if len(companies) > 1:
            raise Unclear("It is not clear which company is meant", [of_company(question, it) for it in companies])
        text = of_company(question, companies[0])
    now = replace(question, text=text)
    period = before.periods[0] if len(before.periods) == 1 else None
    if same := _SAME_PERIOD.search(text):
        if period:
            is_a_span = re.search("(?i)year|quarter", same[0])
            when = _EDGE_OF.sub("in ", period.phrase.text) if is_a_span else period.phrase.text
            return now.replacing((now.span(*same.span()), when))
        if "then" not in same[0] and not now.periods:
            raise Unclear(f"The earlier question names no one period for “{same[0]}”")
    if not period or (text == question.text and question.names):
        return text
    if (
        len(now.periods) == 1
        and not (own := now.periods[0]).dates[0].year
        and (own.dates[0].shift or own.dates[0].quarters)
    ):
        moved = replace(before, text=with_period(before, own)).periods[0]
        return now.replacing((own.phrase, moved.phrase.text))
    return text if text == question.text else _in_period(now, before, period)


def _in_period(now: Question, before: Question, period: Period) -> str:
    """Give a question that goes on from another that one's period, unless it asks of another time."""
    text = now.text
    if not now.periods and (other := _ANOTHER_TIME.search(text)):
        years = [it.year + (-1 if other["earlier"] else 1) for it in period.dates[:1] if it.year]
        dated = [period.phrase.text.replace(str(period.dates[0].year), str(year)) for year in years]
        choices = [now.replacing((now.span(*other.span()), it)) for it in dated if it != period.phrase.text]
        raise Unclear(f"It is not clear which period “{other[0]}” means", choices)
    if now.periods and re.search(r"\b(?:compare\w*|than)\b", text):
        return re.sub(r" (?=compare|(?:higher|lower|more|less) than)", f" {period.phrase.text} ", text, count=1)
    # "That" is the figure of the earlier period, whatever the tense.
    if before.asked_for and (at := text.find(before.asked_for.text)) >= 0 and "compare" in text and not now.periods:
        at += len(before.asked_for.text)
        return f"{text[:at]} {period.phrase.text}{text[at:]}"
    in_force = _PAST.search(text) or not _PRESENT.search(text) or _PRESENT.search(before.text)
    return appended(text, period.phrase.text) if in_force and not (now.periods or _TIMELESS.search(text)) else text
