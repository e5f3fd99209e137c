"""Superlatives and “by …”: the order of the rows, and how many are wanted."""

from dataclasses import replace

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.phrases.thresholds import SCALED, with_its_measure
from tidegraph.questions.words.tags import Tag, Test, Top, Unread, first, implied, joined
from tidegraph.schema.screens import Operator

RULES = Rules()


RULES.becomes("[sup:most mark:common]", "sup:popular")
RULES.becomes("[count] (?!measure|holder|security)", "tally:any")


@RULES.rule("[ordinal] number:plain? (mark|aux)* act (?!security)")
def _a_row_of_the_last_answer(tags: list[Tag]) -> None:
    """ "What did the second one sell?" """
    if not tags[0].text[0].isdigit():
        raise Unread("It points at a row of an earlier answer: give that name", tags)


@RULES.rule("first", "ordinal sup?", "sup number:plain", "number:plain sup", "mark:first number:plain", "sup")
def _top(tags: list[Tag]) -> list[Tag]:
    word, number, place = first(tags, "sup"), first(tags, "number"), first(tags, "ordinal")
    sense = word.sense if word else "top"
    if number and not (number.value >= 1 and number.value % 1 == 0):
        raise Unread(words=[number])
    top = Top(
        count=int(number.value) if number else 1 if tags[0].kind == "first" else None,
        nth=place.value if place else None,
        about="holders" if sense in ("popular", "unpopular") else "",
        ascending=sense in ("least", "smallest", "less", "unpopular"),
    )
    return [joined(tags, "top", sense, top)]


@RULES.rule("top:top top", "top:most top:popular")
def _two_words_of_one_order(tags: list[Tag]) -> list[Tag]:
    return [
        joined(tags, "top", tags[1].sense, replace(tags[1].value, count=tags[0].value.count or tags[1].value.count))
    ]


@RULES.rule("[number:plain] (act|sector|security|mark|instrument)* (holders|agent|stocks|position|sectors|act)")
def _so_many(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but("limit")] if 1 < tags[0].value < SCALED and tags[0].value % 1 == 0 else None


@RULES.rule(
    "(top:most|top:least|top:more|top:less) (act:new|instrument)? (holders|crowd|agent|position|stocks|act|tally)"
)
def _most_of(tags: list[Tag]) -> list[Tag] | None:
    """ "The most holders" and "the most exits" are counts. "The most bought stocks" is not."""
    noun = tags[-1]
    if noun.kind != "tally" and not noun.is_plural:
        return None
    about = noun.sense if noun.kind == "tally" else "holders" if noun.is_("holders", "crowd", "agent") else "stocks"
    verb = [noun.but("act")] if noun.is_("act") or (noun.kind == "agent" and noun.sense != "hold") else []
    return [joined([tags[0], noun], "top", tags[0].sense, replace(tags[0].value, about=about)), *tags[1:-1], *verb]


@RULES.rule(
    "security (prep:as|prep:among|aux:be|prep:in|that|aux:have|pronoun|poss|holder|who:anyone|mark:still|mark:single"
    "|not|date)+ "
    "[top "
    "position?] (?!agent|holders|measure)",
    "[top position] aux:be security",
    "(aux:be security|pronoun:it aux:be) [top position]",
    "top:popular [top position]",
    "[top position] (prep:for|prep:of|prep:at|prep:in) (test|top:most)",
    "(sector|action|top) (stocks|aux|prep:in|act:hold)* holder poss? [top position?] (date|prep|stop|$)",
)
def _place_in_a_book(tags: list[Tag]) -> list[Tag] | None:
    """ "Apple is its largest position" tests a rank, where "the largest position in Apple" orders holders."""
    top = tags[0].value
    if tags[0].sense not in ("top", "largest") or not (tags[1:] or top.count):
        return None
    bound: tuple[Operator, float] = (
        ("=", top.nth) if top.nth else ("<=", top.count or (10 if tags[-1].is_plural else 1))
    )
    return [joined(tags, "test", "plain", Test((bound,), "rank"))]


@RULES.rule("(who:whose|that|prep:by|prep:with|top) [top aux:be? (measure:weight|test)]", "top measure:concentration")
def _weight_of_the_largest(tags: list[Tag]) -> list[Tag] | None:
    """As in "whose top-ten weight is above 90%"."""
    word, size = tags[-1], tags[0].value.count
    of_weight = (
        word.kind != "test"
        or word.value.about in ("weight", "concentration")
        or (len(tags) > 2 and word.sense == "percent")
    )
    if not (size and of_weight and tags[0].sense == "top"):
        return None
    if size not in (5, 10):
        return [tags[0], implied("position")] if word.is_("measure:concentration") else None
    return [
        with_its_measure(word, f"top{size}", tags) if word.kind == "test" else joined(tags, "measure", f"top{size}")
    ]


@RULES.rule("(prep:of|prep:among|aux:do|aux:have) [top holders] (?!that|prep|position|agent|$)")
def _the_largest_managers(tags: list[Tag]) -> list[Tag] | None:
    """ "Which of the ten largest managers …" chooses them first."""
    return [tags[0], tags[1], implied("order", "aum"), implied("that")] if tags[0].value.count else None


@RULES.rule(
    "(top:largest|top:smallest|top:top) (mark:single|mark:net|measure:value|sector|act|instrument)* (position|act)"
)
def _of_one_position(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but(value=replace(tags[0].value, about="position")), *tags[1:]]


@RULES.rule(
    "prep:by mark:total? (mark:average|mark:net)? (measure|tally|agent)",
    "top mark:total? (mark:average|mark:net)? (measure|tally)",
)
def _order(tags: list[Tag]) -> list[Tag] | None:
    word, marks = tags[-1], [tag for tag in tags if tag.is_("mark", "top")]
    if word.kind == "agent":
        return [word.but("order", "holders"), word.but("act")] if word.is_plural else None
    return [*marks, word.but("order")]


RULES.becomes("(and|prep:with) pronoun? [measure:shares] (?!act)", "shown:shares")
RULES.becomes("(and|prep:with) pronoun? [measure:value] (?!act)", "shown:value")
RULES.becomes("(and|prep:with) pronoun? [measure:weight|measure:percent] (?!act)", "shown:weight")
RULES.becomes("top (act|measure|order|mark)* [quarters:quarter]", "when")
RULES.becomes("prep:by book measure:value?", "order:aum")
RULES.becomes("top [book] (?!poss|position|test|order|measure:weight)", "book", "order:aum")
RULES.becomes("order:stocks [stocks|position]")
RULES.becomes(
    "^ (?!.* (act|agent|security|sector)) .* top [order:activity] (?=.* (holders|who)|(date|prep|stop)* $)",
    "order:turnover",
)
# "Which of its top ten did it add to?" chooses the ten first.
RULES.becomes(
    "prep:of holder poss top position? [aux] (pronoun|holder)? (act:add|act:buy|act:sell|act:trim|act:trade|acts)",
    "act:hold",
    "that",
)
RULES.becomes("[top] position aux top order:weight")
RULES.becomes("(prep:by|mark:each) [sectors:sector]", "sectors:sector", "mark:breakdown")
