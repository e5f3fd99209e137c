"""What is dropped, or refused, once no other rule has used it."""

from tidegraph.questions.phrases.rules import Rules
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.questions.words.vocabulary import reason

RULES = Rules()


@RULES.rule("number:plain")
def _the_word_one(tags: list[Tag]) -> list[Tag] | None:
    return [] if tags[0].text.lower() == "one" else None


RULES.becomes("date prep* [event+]")
RULES.becomes("[event+] (prep|security)* date")


@RULES.rule("[season] .* date", "date .* [season]")
def _a_season(tags: list[Tag]) -> list[Tag]:
    return [tags[0].but("beside_a_quarter")]


@RULES.rule("beyond")
def _beyond(tags: list[Tag]) -> None:
    raise Unread(reason(tags[0].sense), tags, why="beyond")
