"""What “how many” counts."""

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag

RULES = Rules()


RULES.becomes("(act:trade|act:up|act:down) prep:in [agent:hold|holders] (?!that|act|poss)", "count", "agent:hold")


@RULES.rule("count (mark:total|mark:else)? measure:shares")
def _how_many_shares(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but("amount"), tags[-1]]


RULES.becomes("[count] (security poss?|instrument) measure:shares", "amount")
RULES.becomes("[count] security? instrument (?!agent)", "amount")


@RULES.rule(
    "count (prep:of|pronoun|mark|act|acts|sector|instrument|security|poss|holder poss?)* "
    "(holders|crowd|agent|stocks|position|quarters)",
    "(holders|agent|stocks|position) count",
    "count mark? act",
)
def _count(tags: list[Tag]) -> list[Tag] | None:
    word, noun = (tags[0], tags[-1]) if tags[0].kind == "count" else (tags[-1], tags[0])
    if noun.kind == "act" and not noun.is_plural:
        return None
    about = "holders" if noun.is_("holders", "crowd", "agent") else "quarters" if noun.kind == "quarters" else "stocks"
    kept = [tag for tag in tags if tag is not word and not tag.is_("quarters", "holders", "crowd")]
    return [word.but("tally", about), *kept]
