"""What a question leaves out."""

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, first, joined

RULES = Rules()


@RULES.rule("prep:with? (holder|security|sector|instrument) mark:excluded")
def _excluded_afterwards(tags: list[Tag]) -> list[Tag]:
    return [tags[-1].but("except", "any"), tags[-2]]


RULES.becomes("except [mark:whole act:sell]", "act:exit")


@RULES.rule("(except|not:any) (prep|pronoun)* (instrument|act:new) ((and|or|comma) (instrument|sector))* position?")
def _without_a_kind(tags: list[Tag]) -> list[Tag] | None:
    return (
        [tag.but("without", tag.kind, tag.value or tag.sense) for tag in tags if tag.is_("instrument", "act", "sector")]
        if tags[0].kind == "except" or (len(tags) > 2 and tags[-1].kind == "instrument")
        else None
    )


@RULES.rule(
    "except (prep|pronoun)* (holder|security|sector) ((and|or) (security|sector|instrument) (?!poss|act|agent))* "
    "(stocks|position)?"
)
def _without(tags: list[Tag]) -> list[Tag]:
    named = [tag for tag in tags if tag.is_("holder", "security", "sector", "instrument")]
    return [joined([tags[0], tag], "without", tag.kind, tag.value or tag.sense) for tag in named]


@RULES.rule("[except act:exit] position? (prep|date|comma|stop|$)")
def _without_exits(tags: list[Tag]) -> list[Tag]:
    return [joined(tags, "without", "act", "exit")]


@RULES.rule("(that aux:be?)? not:any sector (stocks|position)?")
def _outside_a_sector(tags: list[Tag]) -> list[Tag] | None:
    sector = first(tags, "sector")
    outside = tags[0].kind == "that" or tags[0].text.lower() == "non"
    return (
        [joined(tags, "without", "sector", sector.value), *tags[tags.index(sector) + 1 :]]
        if sector and outside
        else None
    )
