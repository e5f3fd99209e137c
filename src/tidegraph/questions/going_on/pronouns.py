"""Puts what a pronoun points to in its place: "its net income", "Why did he do that?"."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tidegraph.questions.going_on.parts import AUXILIARY, Question, possessive
from tidegraph.questions.going_on.relations import relations
from tidegraph.questions.going_on.restated import Turn, Unclear
from tidegraph.text.dictionary import lemma
from tidegraph.text.terms import STOP_WORDS, words

_HE, _SHE = ("he", "him", "his"), ("she", "her")
_PRONOUN = re.compile(
    r"\b(?:he|him|his|she|her|it|its|they|them|their|(?:the|that|this) (?:company|firm)(?:['’]s)?)\b", re.IGNORECASE
)
_OWNS = re.compile(r"\A(?:his|its|their|.*['’]s)\Z", re.IGNORECASE)
# What a figure does, and a company does not without an object.
_OF_A_FIGURE = (
    r"(?:so |much )?(?:f[ae]ll|r[io]se|gr[eo]w|increased?|decreased?|changed?|drop(?:ped)?|declined?|go up|go down"
    r"|up|down|compared?|higher|lower|high|low|more|less|made up|consist|include|mean|calculated|measured|defined)"
    r"(?=\s*[?.,]|\s*\Z| (?:in|by|from|to|with|than|of|since|over|between|so|during|year)\b)"
)
_FIGURE_FOLLOWS = re.compile(rf" {_OF_A_FIGURE}", re.IGNORECASE)
_CAUSE_BEFORE = re.compile(r"\b(?:cause|drove|driv|explain|affect|made up|makes up)\w* \Z", re.IGNORECASE)
_DEMONSTRATIVE = re.compile(
    rf"\b(?:that|this|those|these)\b(?=\s*[?.,]|\s*\Z| {_OF_A_FIGURE}| happen)|(?<=\bwas )that\b|(?<=\bis )that\b"
    r"|(?<=\bmuch of )that\b(?= (?:c[ao]me|was|is)\b)",
    re.I,
)
_UNTOLD = re.compile(
    r"\bthe (?:former|latter|other(?: one)?|others|two)\b(?=\s*[?.,]|\s*\Z| (?:do|say|have)\b)|\bwh(?:at|o|ere) else\b"
    r"|\Awhich(?: one| of (?:them|the two))? (?:is|was) \w+\W*\Z|\b(?:happened|happens) (?:next|then|after\w*)\W*\Z"
    rf"|\Ahow many {AUXILIARY}\b|\A(?:tell me|say) more\W*\Z"
    r"|\b(?:that|those) (?:one|figure|amount|number|increase|decrease|change|decline|deal|loss|man|woman|person)s?\b",
    re.IGNORECASE,
)
_SECOND_CLAUSE = re.compile(r" (?:when|after|before|if|that|who|and|because) ")
_A_SUBJECT, _OF = re.compile(r"\b(?:the|an?|which|each|any) \w+ \w+", re.IGNORECASE), re.compile(r"\b(?:of|for) \Z")
_EMPTY_IT = re.compile(
    r"it (?:take|true|possible)\b|(?:(?<=is )|(?<=was ))it \w+ (?:that(?! year)|to)\b", re.IGNORECASE
)
# A company may be "known for" or "worth" something, but only a figure just is, at some time.
_WHAT_WAS_IT = re.compile(
    r"(?:what|how \w+) (?:is|are|was|were) (?:it|they)"
    r"(?:\W*\Z| (?:in|for|at|the|a|last) | (?:\w+ly|before|earlier|now)\W*\Z)",
    re.I,
)
_WHAT_MOVED = re.compile(rf"(?:why|how(?: much)?) (?:did|has|have) (?P<figure>.+?) {_OF_A_FIGURE}", re.IGNORECASE)
_ITS_MOVE = re.compile(
    r"\b(?:the|that|this) (?P<move>increase|decrease|change|decline|drop|rise|fall|growth)(?=\W*\Z)", re.IGNORECASE
)
_ACTS = re.compile(r"\b(?:did|does|do|has|have|had|will) \Z", re.IGNORECASE)
_FOR_AN_OBJECT = re.compile(r"(?:what|which)\b.*\b(?:did|does|do|has)\b", re.IGNORECASE)
_THING = re.compile(r"\b(?:the|its|his|her) [a-z]+")
_DO_THAT = re.compile(r"\bdo (?:that|this|it|so)\b", re.IGNORECASE)
_DEED = re.compile(r"(?:.*? )??(?:did|does|do|would|will) (?P<clause>[^?,]+?)\W*\Z", re.IGNORECASE)
_WHO_DID = re.compile(rf"who (?!{AUXILIARY}\b)(?P<verb>\w+)(?P<rest>[^?,]*?)\W*\Z", re.IGNORECASE)
_ANSWER_CHARACTERS, _WORDS_AFTER_A_NAME, _MOST_CHOICES = 300, 12, 3


def resolved(question: Question, before: Question, turn: Turn) -> str:
    """Return the question with nothing left that points back. Raise Unclear if there are several ways, or none."""
    if (move := _ITS_MOVE.search(question.text)) and not (question.names or any(_pronouns(question))):
        if not (figure := _figure_of(before)):
            raise Unclear(f"It is not clear what “{move[0]}” refers to")
        return question.replacing((question.span(*move.span()), f"the {move['move']} in {figure}"))
    if untold := _UNTOLD.search(question.text):
        raise Unclear(f"It is not clear what “{untold[0].rstrip('?. ')}” refers to")
    if deed := _DO_THAT.search(question.text):
        return _with_deed(question, deed, before, turn)
    pointers = sorted([*_pronouns(question), *_DEMONSTRATIVE.finditer(question.text)], key=lambda it: it.start())
    if not pointers:
        return question.text
    first = pointers[0]
    choices = [_put(question, first, referent) for referent in _referents(question, first, before, turn)]
    if len(choices) != 1:
        raise Unclear(f"It is not clear who or what “{first[0]}” is", choices[:_MOST_CHOICES])
    # A later pronoun of another kind points to someone else.
    if other := next((it for it in pointers[1:] if _kind(it[0]) != _kind(first[0]) and it.re is _PRONOUN), None):
        raise Unclear(f"It is not clear who or what “{other[0]}” is", choices)
    return choices[0]


def deed_of(before: Question) -> str | None:
    """Return "Scrooge send the turkey" of "When did Scrooge send the turkey?"."""
    return found["clause"] if (found := _DEED.fullmatch(before.text)) else None


def _figure_of(before: Question) -> str | None:
    moved = _WHAT_MOVED.match(before.text)
    return before.asked_for.text if before.asked_for else moved["figure"] if moved else None


def _pronouns(question: Question) -> Iterator[re.Match[str]]:
    """Leave out those that the question explains itself, as in "Why did the clerk lose his job?"."""
    for match in _PRONOUN.finditer(question.text):
        pronoun, earlier = match[0].lower(), question.text[: match.start()]
        named = [name for name in question.names if name.start < match.start()]
        if pronoun in ("him", "them") or (pronoun == "her" and not _owns(question, match)):
            # An object is not its own clause's subject.
            explained = len(named) > 1 or bool(_SECOND_CLAUSE.search(earlier))
        else:
            of_its_company = _kind(pronoun) == "it" and question.distinct(companies=True)
            explained = bool(named or of_its_company or (_A_SUBJECT.search(earlier) and not _OF.search(earlier)))
        if not (explained or match[0] == "IT" or _EMPTY_IT.match(question.text, match.start())):
            yield match


def _kind(pronoun: str) -> str:
    return "he" if pronoun.lower() in _HE else "she" if pronoun.lower() in _SHE else "it"


def _owns(question: Question, pronoun: re.Match[str]) -> bool:
    after = words(question.text[pronoun.end() :])[:1]
    return bool(_OWNS.match(pronoun[0]) or (pronoun[0].lower() == "her" and after and after[0] not in STOP_WORDS))


def _put(question: Question, pronoun: re.Match[str], referent: str) -> str:
    return question.replacing(
        (question.span(*pronoun.span()), possessive(referent) if _owns(question, pronoun) else referent)
    )


def _referents(question: Question, pronoun: re.Match[str], before: Question, turn: Turn) -> list[str]:
    word, text = pronoun[0].lower(), question.text
    companies, others = before.distinct(companies=True), before.distinct(companies=False)
    asked_for = [figure] if (figure := _figure_of(before)) else []
    if _kind(word) != "it":
        return [name for name in _people(before, turn, word) if name not in question.distinct(companies=False)]
    of_a_figure = _FIGURE_FOLLOWS.match(text, pronoun.end()) or _CAUSE_BEFORE.search(text, 0, pronoun.start())
    of_a_figure = of_a_figure or (_WHAT_WAS_IT.match(text) if asked_for else None)
    if word in ("they", "them") and re.search(r"\b(?:are|were)\b", before.text) and asked_for and not of_a_figure:
        return companies * bool(_ACTS.search(text, 0, pronoun.start())) or [*asked_for, *companies]
    if pronoun.re is _DEMONSTRATIVE or (of_a_figure and word in ("it", "they", "them")):
        return asked_for
    if word.startswith("the") and " " not in word and len(several := companies or others) > 1:
        together = companies or re.search(rf"{re.escape(several[0])},? (?:and|or) ", before.text)
        return [" and ".join(several)] if together else several
    if " " in word or (_asks_which(before) and not before.names and _owns(question, pronoun)):
        return companies or others or _named_in_answer(before, turn, companies=True)
    bodies = companies or [name for name in others if not _genders(name, turn.evidence)]
    if bodies and (_owns(question, pronoun) or _ACTS.search(text, 0, pronoun.start())):
        return bodies
    if asked_for:
        return companies or asked_for
    # "What did Boeing recall?" has a thing for its answer, and "it" may be that.
    if _FOR_AN_OBJECT.match(before.text):
        raise Unclear(f"It is not clear what “{pronoun[0]}” is", [_put(question, pronoun, name) for name in bodies])
    return [*bodies, *_THING.findall(before.replacing(*((it.phrase, "") for it in before.periods)))]


def _people(before: Question, turn: Turn, pronoun: str) -> list[str]:
    """After "Who was Scrooge's clerk?" it is the clerk. After "Who visited Scrooge?" it may be either."""
    every = relations(before)
    related = [it for it in every if it.gender in (None, _kind(pronoun))]
    if re.match(r"who\b", before.text, re.IGNORECASE) and before.asked_for and related == every:
        return [before.asked_for.text]
    # A name that only tells whose clerk is meant is not who the question was about.
    named = Counter(it.text for it in before.names if not it.is_company)
    names = [*(it.text for it in related), *(named - Counter(it.owner for it in related if it.is_sure))]
    if (clause := deed_of(before)) and (subject := re.match(r"the \w+", clause)):
        names = [subject[0], *names]
    if _asks_which(before):
        names += _named_in_answer(before, turn, companies=False) or ["that person"]
    return [name for name in dict.fromkeys(names) if not _is_of_other_gender(name, pronoun, turn.evidence)]


def _asks_which(before: Question) -> bool:
    return bool(re.match(r"(?:who|whom|whose|which)\b", before.text, re.IGNORECASE))


def _named_in_answer(before: Question, turn: Turn, *, companies: bool) -> list[str]:
    lead = re.sub(r"\([^()]*\)|[“”\"*]", "", turn.answer.partition("\n")[0])[:_ANSWER_CHARACTERS]
    return replace(before, text=lead).distinct(companies=companies)


def _genders(name: str, evidence: str) -> set[str]:
    """Return "he" or "she" by a title, or by the pronouns that follow the name in the passages. Both if they differ."""
    if title := re.match(r"Mrs?\b|Ms\b|Miss\b", name):
        return {"he" if title[0] == "Mr" else "she"}
    votes = Counter[str]()
    for match in re.finditer(rf"\b{re.escape(name)}\b(?!['’])", evidence):
        after = words(evidence[match.end() : match.end() + 200])[:_WORDS_AFTER_A_NAME]
        votes.update([_kind(word) for word in after if word in _HE + _SHE][:1])
    return {kind for kind, count in votes.items() if votes.total() > 1 and count * 4 > votes.total()}


def _is_of_other_gender(name: str, pronoun: str, evidence: str) -> bool:
    return _kind(pronoun) not in (_genders(name, evidence) or {"he", "she"})


def _with_deed(question: Question, deed: re.Match[str], before: Question, turn: Turn) -> str:
    """Whoever is said to "do that" is the one who did it in the earlier question."""
    subject = re.search(rf"\b{AUXILIARY} (.+) \Z", question.text[: deed.start()])
    points_back = subject and _PRONOUN.fullmatch(subject[1])
    clause, by_whom = deed_of(before), _WHO_DID.fullmatch(before.text)
    if subject and points_back and clause and not re.search(r"\bdo\b", clause):
        doer = next((name.text for name in before.names if clause.startswith(f"{name.text} ")), "")
        if not (doer and _kind(subject[1]) != "it" and _is_of_other_gender(doer, subject[1], turn.evidence)):
            return question.replacing((question.span(subject.start(1), deed.end()), clause))
    if subject and by_whom:
        doing = f"{lemma(by_whom['verb'].lower())}{by_whom['rest']}"
        found = [it for it in _named_in_answer(before, turn, companies=False) if it not in before.text]
        span = question.span(subject.start(1), deed.end())
        choices = [question.replacing((span, f"{name} {doing}")) for name in (found if points_back else [subject[1]])]
        if len(choices) == 1:
            return choices[0]
        raise Unclear(f"It is not clear who “{subject[1]}” is", choices[:_MOST_CHOICES])
    raise Unclear(f"It is not clear what “{deed[0]}” refers to")
