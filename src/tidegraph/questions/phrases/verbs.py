"""Verbs that stand together: one act said in two words, or a list of acts."""

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, first, implied, joined

RULES = Rules()

_REFINED = {
    "hold": (
        "buy",
        "add",
        "new",
        "sell",
        "trim",
        "exit",
        "trade",
        "keep",
        "up",
        "down",
        "double",
        "triple",
        "halve",
        "rotate",
    ),
    "trade": ("buy", "add", "new", "sell", "trim", "exit", "keep", "up", "down", "double", "triple", "halve"),
    "buy": ("add", "new", "double", "triple"),
    "up": ("buy", "new"),
    "add": ("new", "double", "triple", "up"),
    "sell": ("trim", "exit", "halve", "down"),
    "trim": ("halve",),
    "rotate": ("buy", "sell", "trade"),
}


def one_act(one: str, other: str) -> str | None:
    """Return what two verbs say together, if one only narrows the other: "newly bought", "holdings that changed"."""
    if one == other or other in _REFINED.get(one, ()):
        return other
    return one if one in _REFINED.get(other, ()) else None


@RULES.rule("act (act|mark:whole|mark:net)* (act|agent)", "agent act:new")
def _verbs_together(tags: list[Tag]) -> list[Tag] | None:
    verbs = [tag for tag in tags if tag.is_("act", "agent")]
    sense: str | None = verbs[0].sense
    for verb in verbs[1:]:
        sense = sense and one_act(sense, verb.sense)
    kind = "agent" if first(tags, "agent") else "act"
    return [*(tag for tag in tags if tag.kind == "mark"), joined(verbs, kind, sense)] if sense else None


@RULES.rule("(act|agent) position? ((comma? (and|or|vs)|comma) mark* (act|agent) position?)+", "act:buy act:sell")
def _verbs_listed(tags: list[Tag]) -> list[Tag] | None:
    verbs = [tag for tag in tags if tag.is_("act", "agent")]
    senses = [tag.sense for tag in verbs]
    if first(tags, "mark:back", "mark:later", "mark:still", "mark:also"):
        return None
    if first(tags, "mark:whole") and "sell" in senses:
        senses[senses.index("sell")] = "exit"
    either = first(tags, "or") is not None
    listed = joined(tags, "acts", "or" if either else "and", tuple(dict.fromkeys(senses)))
    return [listed, *([implied("holders")] if first(tags, "agent") else [])]


@RULES.rule("act security position? (or|vs) act (pronoun:it mark:back?)? (?!security|sector|prep:in security)")
def _verbs_around_a_name(tags: list[Tag]) -> list[Tag]:
    """ "Added to it or cut" is "added to or cut it"."""
    verbs = [tag for tag in tags if tag.kind == "act"]
    return [joined(verbs, "acts", "or" if first(tags, "or") else "and", tuple(verb.sense for verb in verbs)), tags[1]]
