"""What a question asks for: holders, stocks, sectors or quarters."""

from collections.abc import Sequence

from tidegraph.questions.clauses.clause import VERBS, counts_holders
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, first

_NOUNS = {"holders": "holder", "agent": "holder", "stocks": "stock", "position": "stock", "sectors": "sector"}


def target_of(tags: Sequence[Tag]) -> str | None:
    """Return what the rows of the answer are: `holder`, `stock`, `sector` or `quarter`; None if the names are all."""
    holder, security = first(tags, "holder"), first(tags, "security")
    if first(tags, "when"):
        return "stock" if first(tags, "set:stock") and first(tags, "mark:first") else "quarter"
    dates = [tag.value for tag in tags if tag.kind == "date"]
    if first(tags, "sector") and holder and matches("position:exposure .* mark:series", tags):
        return "quarter"
    if (
        security
        and not holder
        and matches("position:exposure .* act:trade", tags)
        and len(dates) == 1
        and dates[0].is_range
        and not first(tags, "who", "holders")
    ):
        return "quarter"
    if first(tags, "sectors") and not (first(tags, "sector") and not first(tags, "mark:breakdown")):
        return "sector"
    if (
        not security
        and not holder
        and (
            first(tags, "order:holders", "top:popular")
            or (matches("act:up|act:down", tags) and matches("prep:in (tally:holders|holders tally)", tags))
        )
        and not first(tags, "sectors")
    ):
        return "stock"
    if _asks_for_the_other_side(tags):
        return "stock"
    if counted := _counted_holders(tags):
        return counted
    if holder and len(holder.value) > 1 and not security and first(tags, "mark:common", "mark:both"):
        return "stock"
    opening = first(tags, "who", "wh", "tally", *_NOUNS)
    if opening and opening.kind == "who" and not (opening.sense == "anyone" and _stocks_come_first(tags)):
        return "holder"
    if (
        opening
        and opening.kind == "tally"
        and opening.sense in ("holders", "stocks")
        and opening.text.lower() == "how many"
    ):
        named = holder if opening.sense == "holders" else security
        return _NOUNS[opening.sense] if not named or len(named.value) > 1 or _verbs(tags) > 1 else None
    noun = first(tags, *_NOUNS)
    wanted = _NOUNS[noun.kind] if noun else None
    if matches("prep:by holders (prep|date|stop|$)", tags) and not holder and not first(tags, "top", "act", "stocks"):
        return "holder"
    if _leaves_stocks_open(tags):
        return "stock"
    if wanted == "stock" and security and len(security.value) == 1 and _verbs(tags) < 2:
        wanted = None
    if (
        wanted == "holder"
        and holder
        and security
        and noun
        and (noun.kind == "agent" or not noun.text)
        and not first(tags, "top")
    ):
        wanted = None
    if (
        wanted == "holder"
        and holder
        and len(holder.value) == 1
        and not security
        and not first(tags, "top")
        and _verbs(tags) < 2
    ):
        wanted = None
    if wanted:
        return wanted
    if (
        first(tags, "sector")
        and not holder
        and not security
        and first(tags, "act")
        and not first(tags, "top", "wh", "mark:series")
    ):
        return "holder"
    if holder and security:
        return None
    if (
        security
        and len(security.value) > 1
        and (security.sense == "vs" or first(tags, "top", "order", "sort", "mark:compare"))
    ):
        return "stock"
    if (
        security
        or first(tags, "order:aum", "measure:aum")
        or (not holder and first(tags, "book") and first(tags, "top", "test"))
    ):
        return "holder" if not holder else None
    if holder and len(holder.value) > 1 and first(tags, "top:more", "top:less", "top:most"):
        return "holder"
    return (
        "stock" if not holder or first(tags, *VERBS, "wh", "top", "instrument", "test", "sector", "without") else None
    )


def _counted_holders(tags: Sequence[Tag]) -> str | None:
    """A count of a named stock's holders is the figure asked for, if it is followed over time or compared."""
    security, dates = first(tags, "security"), [tag.value for tag in tags if tag.kind == "date"]
    tally = first(tags, "tally:holders", "order:holders")
    if not (security and (tally or counts_holders(tags))) or first(
        tags, "holder", "not", "set", "mark:both", "mark:all", "test", "mark:still", "mark:back"
    ):
        return None
    verbs = {sense for tag in tags if tag.is_(*VERBS) for sense in (tag.value if tag.kind == "acts" else [tag.sense])}
    if len(security.value) > 1:
        return (
            "stock"
            if security.sense in ("vs", "basket")
            or (tally and tally.text.lower() != "how many")
            or first(tags, "top", "order", "sort", "mark:compare", "mark:each")
            else None
        )
    if not verbs <= {"hold", "trade", "up", "down", "add", "rotate"} or (
        verbs & {"trade", "add"} and tally and tally.text.lower() == "how many" and len(verbs) == 1
    ):
        return None
    if len(dates) == 2 or any(when.earlier and not when.since for when in dates):
        return "stock"
    return "quarter" if verbs - {"hold"} or first(tags, "mark:series", "mark:peak") else None


def _asks_for_the_other_side(tags: Sequence[Tag]) -> bool:
    """One stock is sold and the buying that follows has no object, or the reverse."""
    between = "(prep|date|poss|top|mark:else|mark:instead|position|aux|comma|wh|pronoun:they)*"
    no_object = "(?!.* (security|sector|pronoun:it|mark:back|mark:later))"
    for agent, did, then in (
        ("agent:sell", "act:sell|act:exit", "act:buy|act:new"),
        ("agent:buy", "act:buy|act:new", "act:sell|act:exit"),
    ):
        who = (
            f"security poss? date? top? {agent}|{agent} prep:of security"
            f"|(holders|crowd|pronoun) that? aux* ({did}) (prep|pronoun)* (security|sector)"
        )
        if matches(f"({who}) {between} ({then}) {no_object}", tags):
            return not matches("^ (who|tally|wh:which (holders|prep:of))", tags)
    return False


def _verbs(tags: Sequence[Tag]) -> int:
    return sum(tag.is_(*VERBS) for tag in tags)


def _stocks_come_first(tags: Sequence[Tag]) -> bool:
    return matches("^ (wh|aux|top|act|mark)* (stocks|position)", tags)


def _leaves_stocks_open(tags: Sequence[Tag]) -> bool:
    """As in "What are funds buying?", "What did Apple's sellers buy?" and "Apple's holders' other positions"."""
    bare_what = matches(
        "wh mark:else? aux (?!top|mark|test|tally|measure|order)|(wh:any|wh:where) "
        "(security poss? top? agent|pronoun|crowd)",
        tags,
    ) and not first(tags, "wh:how")
    if matches(
        "(position|stocks|act|top:popular) (prep:of|prep:by|prep:from|prep:at|prep:among) "
        "((holders|crowd|pronoun|who) that? act (position|prep)* (security|sector)|security poss? date? agent|agent "
        "prep:of security)",
        tags,
    ) and not first(
        tags[: next(n for n, tag in enumerate(tags) if tag.is_("position", "stocks", "act", "top:popular"))],
        "holders",
        "who",
        "agent",
        "security",
    ):
        return not first(tags, "who:whose") and (tags[0].kind != "who")
    last_verb = max((n for n, tag in enumerate(tags) if tag.is_("act", "acts")), default=None)
    if (
        bare_what
        and last_verb is not None
        and not first(tags[last_verb:], "security")
        and not matches("holder poss? security", tags)
    ):
        subject = first(tags[:last_verb], "holders", "agent", "crowd", "holder", "pronoun", "set")
        return subject is not None and not (first(tags, "security") and not first(tags, "agent", "that", "who"))
    return (
        matches(
            "(agent|that act) .* (poss|pronoun:they|mark:else) (mark:else|top|act:new)* (position|act:buy|act:sell) "
            "(?!prep:in|security)",
            tags,
        )
        and any(tag.is_plural for tag in tags if tag.is_("position", "act"))
        and bool(first(tags, "mark:else", "top"))
    )
