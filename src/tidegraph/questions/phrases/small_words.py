"""Words that have several senses, told apart by their neighbours."""

from dataclasses import replace

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, Test, Unread, implied

RULES = Rules()


RULES.becomes("(wh|who|when|amount|that|pronoun) [poss]", "aux:be")
RULES.becomes("not:nobody", "not", "crowd")
RULES.becomes("not:nothing", "not", "stocks:anything")
RULES.becomes("[put:on] (security|sector)", "instrument:puts")
RULES.becomes("[put:on] (sup|number|cmp|security|count)* measure", "act:buy")
RULES.becomes("put:on", "act:new")
RULES.becomes("^ [put] (holder|pronoun)")
RULES.becomes("(holder|pronoun|who|holders) [put] (sup|pronoun|book|prep:in|measure:value prep|number|cmp)", "act:buy")
RULES.becomes("holders that .* [put (book|pronoun? measure:value)] prep:in? (date|stop|$)", "act:buy", "mark:instead")
RULES.becomes("put", "instrument:puts")
RULES.becomes("aux:be (holder|pronoun|holders|who)? mark* [particle:out]", "act:exit")
RULES.becomes("stocks:anything [but]", "except")
RULES.becomes("[except] (act:hold|aux:have) (security|sector)", "but", "not:any")
RULES.becomes("sup:more or sup:less", "mark:compare")
RULES.becomes("amount [sup:more]")
RULES.becomes("measure:shares .* comma [not:any] instrument stop? $", "except")
RULES.becomes("^ aux:do [crowd]", "crowd", "mark:all")
RULES.becomes("act:sell [mark:all] prep:of? (pronoun|security|holder poss|position|measure)", "mark:whole")
RULES.becomes("wh [holders] (sup|number|cmp)+ (position|stocks)", "holders", "act:hold")
RULES.becomes("sector and [mark:else] sector")
RULES.becomes("aux:be [pronoun:it] or instrument", "instrument:shares")
RULES.becomes("act .* [when] date (stop|$)")
RULES.becomes("[sup:more] agent (or|vs) sup:more? agent")
RULES.becomes("agent (or|vs) [sup:more] agent")
RULES.becomes("^ [when] (holders|holder|crowd) act .* comma (wh|who)")
RULES.becomes("aux:be [act:exit prep:by] date", "not:longer", "act:hold")
RULES.becomes(
    "(act:sell|act:buy) .* [(except|not:any) mark:whole? act:exit mark:whole?] (date|stop|$)", "except", "act:exit"
)
RULES.becomes("[sup:more|sup:less] (measure:concentration|measure:diversification) .* (mark:series)")
RULES.becomes("mark:each quarters:quarter", "mark:every")
RULES.becomes("[contrary] .* security", "act:trade")
RULES.becomes("security .* [contrary]", "act:trade")
RULES.becomes(
    "(position|book|stocks|sup|number) comma? [not:any] (sector|instrument|security) (date|prep|comma|stop|$)", "except"
)
RULES.becomes("(holder|act:hold|aux:have|measure:shares) [mark:back] prep:in? date")
RULES.becomes("wh holders [count] security", "act:hold")
RULES.becomes("security [sup:popular] (?!.* (sup|or|vs|security))", "count", "holders")
RULES.becomes("sup:more sup:popular", "sup:popular")
RULES.becomes("sup:less sup:popular", "sup:unpopular")
RULES.becomes("[mark:both quarters:quarter] prep date (?!.* date)", "mark:every")
RULES.becomes("sector [sectors]")
RULES.becomes("security [mark:common] (date|comma|stop|prep|$)", "instrument:shares")
RULES.becomes("instrument [vs:any] security", "prep:on")
RULES.becomes("^ [quarters:quarter] (prep:with|that)", "when")
RULES.becomes("[mark:each] prep:of? holder poss book", "mark:every")
RULES.becomes("[act:exit] (pronoun|security|position|measure)+ act:keep")


@RULES.rule("[book] (holders|agent|position|act:new|instrument)")
def _the_form_as_an_adjective(tags: list[Tag]) -> list[Tag] | None:
    """ "13F holders" are holders."""
    return [] if tags[0].text.lower().startswith("13") and len(tags[0].text) < 5 else None


@RULES.rule("[instrument:shares] holder act")
def _only_of_the_holder(tags: list[Tag]) -> list[Tag] | None:
    """ "Stocks only Baupost owns"."""
    return [tags[0].but("stocks", "any"), implied("mark", "only")] if tags[0].text.lower().endswith(" only") else None


@RULES.rule("(sup|poss|pronoun) [act:buy]")
def _a_bet(tags: list[Tag]) -> list[Tag] | None:
    noun = replace(tags[0].but("position", "any"), text=tags[0].text.split()[0])
    return [noun, implied("prep", "in")] if noun.text.lower() in ("bet", "bets") else None


@RULES.rule("(measure|book|count holders) [act:exit]")
def _a_figure_drops(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but(sense="down")] if tags[0].text.lower().startswith("drop") else None


@RULES.rule("[pronoun:it act:hold] stocks")
def _its_own(tags: list[Tag]) -> None:
    if tags[0].text.lower() in ("his", "her", "its") and tags[1].text.lower() == "own":
        raise Unread("It does not say which company is the manager's own", tags)


@RULES.rule("act:trade (sup|measure)+ prep:in")
def _moved_into(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but(sense="buy"), *tags[1:]] if tags[-1].text.lower() == "into" else None


@RULES.rule("cmp:> (act:double|act:triple)")
def _more_than_a_multiple(tags: list[Tag]) -> list[Tag]:
    change = Test(((">", 1.0 if tags[1].sense == "double" else 2.0),))
    return [tags[1].but(sense="add"), tags[0].but("test", "percent", change)]


@RULES.rule("action:split mark:adjusted")
def _split_adjusted(tags: list[Tag]) -> list[Tag]:
    return [*([implied("measure", "shares")] if tags[0].text.lower().startswith("share") else []), tags[1]]


@RULES.rule("(sup|wh|aux:be) [act:buy] (count|holders|agent|measure|security (measure|agent))")
def _a_jump_in_a_figure(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but(sense="up"), implied("prep", "in")] if tags[0].text.lower() == "jump in" else None


@RULES.rule("[date] (agent:hold|position)")
def _the_newest(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but("act", "new")] if tags[0].text.lower() == "newest" else None


@RULES.rule("sup [instrument]")
def _one_option_position(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0], tags[0].but("position", "any")] if tags[0].text.lower().endswith(" position") else None


@RULES.rule(
    "(position|book|agent:hold|holders) .* prep:with (measure|and|comma|date)* [act:trade] (prep:on|date|stop|$)"
)
def _with_the_change(tags: list[Tag]) -> list[Tag] | None:
    """ "Its holders, with the change" are all its holders."""
    return [tags[0].but("shown", "change")] if tags[0].text.lower().startswith(("change", "chg", "delta")) else None


@RULES.rule("[cmp? number:plain quarters:quarter prep:of] date")
def _the_four_quarters(tags: list[Tag]) -> list[Tag] | None:
    """ "Over the four quarters of 2025" is that year."""
    return [] if tags[-3].value == 4 and (len(tags) == 3 or tags[0].text.lower() == "over") else None


@RULES.rule("act [bound]")
def _or_lower(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but("or", "any"), tags[0].but("act", "sell")] if tags[0].text.lower() == "or lower" else None


@RULES.rule("(holder|security|position|stocks|act) [when] (?!aux|stop|comma|$|pronoun|holder)")
def _when_as_a_conjunction(tags: list[Tag]) -> None:
    if tags[0].text.lower() == "when":
        raise Unread(words=tags)


RULES.becomes("[mark:common] (or|vs|and) instrument", "instrument:shares")
RULES.becomes("instrument (or|vs|and) [mark:common]", "instrument:shares")
RULES.becomes("[except|mark:after] pronoun? action")
RULES.becomes("mark:return", "act:buy", "mark:back")
RULES.becomes("^ [not:any] comma")
RULES.becomes("measure comma? [not:any measure]")
RULES.becomes("prep:by measure:percent [act:trade] (prep|date|stop|comma|$)", "changing")


@RULES.rule(
    "(?<!›) [mark:streak]", "(holder|pronoun|who|holders|aux|stocks|position|act) [mark:streak] (?!quarters|number)"
)
def _running_a_book(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but("act", "hold")] if tags[0].text.lower() == "running" else None


RULES.becomes("action:ratio action:split?|action:split action:ratio", "action:ratio")


@RULES.rule("(holders|who|aux|holder|crowd) mark? [position] mark? (security|sector|cmp|number|instrument)")
def _holding_as_a_verb(tags: list[Tag]) -> list[Tag] | None:
    return [tags[0].but("act", "hold")] if tags[0].text.lower() == "holding" else None


RULES.becomes("[holders] (poss? (sup|number)* (position|stocks)|poss (sup|number)* act)", "crowd")
RULES.becomes("^ aux [mark:all prep:of? holders]", "crowd", "mark:all")
RULES.becomes("[mark:all prep:of? holders]", "crowd")
RULES.becomes("(aux:have|act:hold) [mark:first] (prep:in|prep:of|sup)", "mark:first")
RULES.becomes("sup [mark:first] (?!number)")
RULES.becomes(
    "(wh|amount) (?!.* (act|agent|aux:have|vs) .*) .* (holder|pronoun|holders|crowd) mark? [aux:do] "
    "(prep|date|stop|comma|and|mark:else|$)",
    "act:trade",
)
RULES.becomes(
    "(wh|aux:do) aux? (holder|pronoun) mark? [aux:do] (?!act|not|mark|holder|security|pronoun|aux:any)", "act:trade"
)
RULES.becomes("(act:buy|act:add) sup:more (?!(security|sector|prep|measure|stocks|date)* vs:than)", "act:add")
RULES.becomes("holder [holders] (?!that)")
RULES.becomes("holder poss [holders]", "book")

RULES.becomes("security poss? sup? number? [holders] (?!that|who|act|aux:have)", "agent:hold")
RULES.becomes("sup number? [holders] prep:in security", "agent:hold")
