"""Thresholds: a comparison, its number and unit, and the measure that it is of."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, Test, Unread, first, implied, joined
from tidegraph.schema.screens import Operator

RULES = Rules()


SCALED = 1e5
"""A bare number this large is dollars, unless shares are named."""


@RULES.rule("cmp:between number (and|prep:to) number", "prep:from? number prep:to number")
def _between(tags: list[Tag]) -> list[Tag] | None:
    low, high = (tag for tag in tags if tag.kind == "number")
    # In "2 to 5%" and "$1 to 5 billion", the unit and the scale are said once.
    scale = 1.0 if low.sense != "plain" and low.value >= SCALED else _scale_of(high, low)
    if tags[0].is_("prep:from") or low.value * scale > high.value:
        return None
    unit = high.sense if high.sense != "plain" else low.sense
    return [joined(tags, "test", unit, Test(((">=", low.value * scale), ("<=", high.value))))]


def _scale_of(high: Tag, low: Tag) -> float:
    if high.sense in ("percent", "points"):
        return 1 if low.sense == high.sense else 0.01
    scaled = high.text[-1].isalpha() and not low.text[-1].isalpha()
    return next((scale for scale in (1e12, 1e9, 1e6, 1e3) if scaled and high.value >= scale), 1)


@RULES.rule("sup:more vs:than number", "sup:less vs:than number")
def _comparative(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but("cmp", ">" if tags[0].sense == "more" else "<"), tags[2]]


RULES.becomes("[sup:most|sup:least] prep:of number")
RULES.becomes("[cmp:>|cmp:between] (date|mark|quarters)", "prep:in")
RULES.becomes("[cmp:between] (holder|security)", "prep:of")
RULES.becomes("[cmp:>] (crowd|holders|mark:all|holder poss)", "prep:of")
RULES.becomes("[cmp:<] stocks security", "prep:in")
RULES.becomes("mark:compare holder poss (book|position) [prep:with|prep:to] holder", "vs")
RULES.becomes("[cmp:>] pronoun? (holder|security)", "sup:more", "vs:than")
RULES.becomes("[cmp:<] pronoun? (holder|security)", "sup:less", "vs:than")


@RULES.rule(
    *(
        f"{kind} (poss|position|book|sup|act|aux|prep|measure|stocks|date|{other})+ vs (pronoun|prep|aux)* {kind} "
        "poss? (position|book|aux)?"
        for kind, other in (("holder", "security|sector"), ("security", "holder"))
    )
)
def _compared_apart(tags: list[Tag]) -> list[Tag]:
    """ "Does A own more of it than B?" lists A and B."""
    sign = next(n for n, tag in enumerate(tags) if tag.kind == "vs")
    other = next(tag for tag in tags[sign:] if tag.kind == tags[0].kind)
    return [tags[0].but(sense="vs", value=(*tags[0].value, *other.value)), *tags[1:sign]]


@RULES.rule("cmp mark:only? number", "number (measure|stocks|position|holders|quarters)? bound")
def _threshold(tags: list[Tag]) -> list[Tag] | None:
    number, sign = first(tags, "number"), first(tags, "cmp", "bound")
    if not (number and sign) or sign.sense == "between":
        return None
    noun = [tag for tag in tags if not tag.is_("number", "cmp", "bound", "mark")]
    return [
        joined(
            [tag for tag in tags if tag not in noun],
            "test",
            number.sense,
            Test(((cast(Operator, sign.sense), number.value),)),
        ),
        *noun,
    ]


@RULES.rule(
    "(prep:by|prep:at|prep:with|act|aux:have) [number:percent|number:points|number:usd]",
    "[number:percent|number:points|number:usd] (position|measure:weight|act|agent|holders|book)",
    "[number] (measure:shares|mark:streak? quarters)",
)
def _at_least(tags: list[Tag]) -> list[Tag] | None:
    """ "Cut by half" and "a 5% position" include what is more."""
    return (
        [tags[0].but("test", value=Test(((">=", tags[0].value),)))]
        if (tags[0].sense, tags[0].value) != ("plain", 1)
        else None
    )


@RULES.rule("(prep:by|prep:with|act:hold|aux:have) [mark:only? number:plain] (holders|agent|stocks|position)")
def _exactly(tags: list[Tag]) -> list[Tag]:
    return [joined(tags, "test", "plain", Test((("=", tags[-1].value),)))]


def with_its_measure(test: Tag, about: str, tags: Sequence[Tag]) -> Tag:
    return joined(tags, "test", test.sense, replace(test.value, about=about))


@RULES.rule(
    "test:percent prep:of pronoun? (book|measure:aum)",
    "(measure:percent|measure:weight) prep:of pronoun? mark:total? (book|measure:aum)",
)
def _of_the_book(tags: list[Tag]) -> list[Tag]:
    return [with_its_measure(tags[0], "weight", tags) if tags[0].kind == "test" else joined(tags, "measure", "weight")]


RULES.becomes("[measure:percent] prep:of holder", "measure:weight")


@RULES.rule(
    "[(measure:percent|measure:weight|test:percent) prep:of? security] "
    "(?!poss? (position|measure|agent|book|sup|date)|prep:in|aux:be)"
)
def _of_a_company(tags: list[Tag]) -> list[Tag] | None:
    of = tags[1].kind == "prep" or tags[0].text.lower().endswith(" of")
    return [tags[0], implied("of_company"), tags[-1]] if of and "weigh" not in tags[0].text.lower() else None


@RULES.rule("test:plain mark:streak? quarters")
def _of_quarters(tags: list[Tag]) -> list[Tag]:
    length = 4 if tags[-1].sense == "year" else 1
    bounds = tuple((op, value * length) for op, value in tags[0].value.bounds)
    return [joined(tags, "test", "plain", Test(bounds, "quarters")), *tags[1:-1]]


@RULES.rule(
    "test:plain prep:of? mark:else? (act|sector)? (holders|agent|stocks|position)", "test:plain act (?!security)"
)
def _of_a_count(tags: list[Tag]) -> list[Tag] | None:
    noun, kept = tags[-1], [tag for tag in tags[1:-1] if tag.kind != "prep"]
    if tags[0].value.bounds[0][1] >= SCALED or (noun.kind == "act" and not noun.is_plural):
        return None
    about = "holders" if noun.is_("holders", "agent") else "stocks"
    verb = [noun.but("act")] if noun.is_("act") or (noun.kind == "agent" and noun.sense != "hold") else []
    return [with_its_measure(tags[0], about, [tags[0], noun]), *kept, *verb]


@RULES.rule(
    "test (prep:in|prep:of|measure:value)* security? "
    "(measure:shares|measure:weight|measure:aum|measure:turnover|instrument|book)"
)
def _before_its_measure(tags: list[Tag]) -> list[Tag] | None:
    noun = tags[-1]
    if (
        tags[0].value.about
        or noun.is_("instrument:shares")
        or (noun.is_("measure:shares") and tags[0].sense != "plain")
    ):
        return None
    kept = [tag for tag in tags if tag.is_("security", "instrument")]
    about = "aum" if noun.kind == "book" else noun.sense
    return [with_its_measure(tags[0], about, [tag for tag in tags if tag not in kept]), *kept]


@RULES.rule("(measure|book) (aux|prep:of|prep:at|measure:value|that)* test")
def _after_its_measure(tags: list[Tag]) -> list[Tag] | None:
    test, about = tags[-1], "aum" if tags[0].kind == "book" else tags[0].sense
    if test.value.about or test.sense == "points" or (about in ("aum", "value") and test.sense == "percent"):
        return None
    return [with_its_measure(test, "" if about in ("value", "percent") else about, tags)]


@RULES.rule(
    "(holders|who) (that|aux|prep:with|act:hold)* [test:usd|test:plain] "
    "(?!prep:in|prep:of|security|position|sector|instrument)"
)
def _of_a_holder(tags: list[Tag]) -> list[Tag] | None:
    return (
        None if tags[0].value.about or tags[0].value.bounds[0][1] < SCALED else [with_its_measure(tags[0], "aum", tags)]
    )


@RULES.rule("[test:usd prep:in position] (?!prep:in|prep:of|security|sector)")
def _in_all_its_holdings(tags: list[Tag]) -> list[Tag] | None:
    return [with_its_measure(tags[0], "aum", tags)] if tags[-1].is_plural else None


@RULES.rule("[prep:from test] prep:to test")
def _an_earlier_level(tags: list[Tag]) -> list[Tag] | None:
    return [with_its_measure(tags[1], "weight_before", tags)] if tags[1].sense == "percent" else None


@RULES.rule("measure:weight (act:trade|act:up|act:down) (prep|aux)* [test:percent]")
def _of_a_change_in_weight(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but(sense="points")]


@RULES.rule(
    "except (who|holders|stocks|position|pronoun) (prep|that|aux|act:hold)* test",
    "(stop|comma) [not:any stocks:anything test]",
)
def _without_those_past_a_threshold(tags: list[Tag]) -> list[Tag] | None:
    test = tags[-1].value
    opposite = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!="}
    return (
        [tags[-1].but(value=replace(test, bounds=((opposite[test.bounds[0][0]], test.bounds[0][1]),)))]
        if len(test.bounds) == 1
        else None
    )


@RULES.rule(
    "(measure:percent|measure:weight) prep:of? (holder poss|security poss? date?)? (holders|agent|stocks|position)"
)
def _a_share_of_a_count(tags: list[Tag]) -> None:
    if (
        tags[-1].is_plural
        and (first(tags, "prep:of") or tags[0].text.lower().endswith(" of"))
        and "weigh" not in tags[0].text.lower()
    ):
        raise Unread("It asks for a share of a count: ask how many, and of how many")


@RULES.rule("prep:to test")
def _a_level(tags: list[Tag]) -> list[Tag]:
    """ "Cut to under 5%" is of what is left."""
    return [with_its_measure(tags[1], tags[1].value.about or {"percent": "weight"}.get(tags[1].sense, "level"), tags)]
