"""Lists of names, and swaps of one for another."""

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, first, implied, joined

RULES = Rules()


@RULES.rule("basket")
def _basket(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but("security", "basket", tuple(tags[0].sense.split(", ")))]


def _lists_joined_by(preposition: str) -> list[str]:
    join = f"comma? (and|or|vs|not:any) {preposition} pronoun:it?|comma"
    return [f"{kind} ((poss? ({join})?|position or pronoun:it?) {kind})+" for kind in ("holder", "security", "sector")]


@RULES.rule(*_lists_joined_by(""))
def _list(tags: list[Tag]) -> list[Tag] | None:
    """The sense of a list is what joins it. "Neither A nor B" is "not A or B"."""
    if (negation := first(tags, "not")) and negation.text.lower() != "nor":
        return None
    join = "or" if negation else next((tag.kind for tag in tags if tag.is_("or", "vs")), "and")
    names = dict.fromkeys(name for tag in tags if tag.kind == tags[0].kind for name in tag.value)
    return [joined(tags, tags[0].kind, join, tuple(names))]


# "Sold Apple for Microsoft", "rotated from tech to energy".
@RULES.rule(
    "(act:swap|act:rotate|act:trade|act:sell|act:exit) prep:from? (security|sector) poss? (stocks|position)? and? "
    "(prep:for|prep:to|prep:in|prep:with) (security|sector)"
)
def _swap(tags: list[Tag]) -> list[Tag] | None:
    sold, bought = (tag for tag in tags if tag.is_("security", "sector"))
    if sold.kind != bought.kind and tags[-2].is_("prep:in"):
        return None
    return [tags[0].but(sense="sell"), sold, implied("and"), implied("act", "buy"), bought]


@RULES.rule(
    "wh:where [(measure:value|prep|aux)* (security|sector) poss? "
    "(act:buy|act:sell|act:exit|measure:value|mark:instead)*] (prep|date|stop)* $",
    "^ [security (act:sell|act:exit) act:buy] (wh|that|prep|date|stop)* $",
    "^ [(act:sell|act:exit) security prep:in] (wh|that|stop)* $",
)
def _where_the_money_went(tags: list[Tag]) -> list[Tag] | None:
    sold, verb = first(tags, "security", "sector"), first(tags, "act:sell", "act:exit")
    if not sold or not (first(tags, "measure", "mark") or verb or any("money" in tag.text.lower() for tag in tags)):
        return None
    sellers = [implied("holders"), implied("that"), verb or implied("act", "sell"), sold]
    return [*sellers, implied("act", "buy"), implied("mark", "instead")]


RULES.becomes("wh:where [measure:value|mark:instead] (prep|date|stop)* $", "pronoun:they", "act:buy", "mark:instead")
RULES.becomes("[prep:in] (security|sector) and act:exit", "act:buy")
RULES.becomes("(act:exit|act:sell) (security|sector)? and [prep:in]", "act:buy")
RULES.becomes("(act:buy) (security|sector)? and [act:exit prep:of?] (sector)", "act:sell")
RULES.becomes("[act:exit] sector", "act:sell")
RULES.becomes("act:swap", "swap")
# Only now, since "out of tech and into energy" is no list.
RULES.rule(*_lists_joined_by("prep?"))(_list)
