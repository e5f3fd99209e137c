"""The questions that no screen answers: who is alike, who coordinates, what is connected, and why a stock was sold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tidegraph.questions.sketching.forms import asks_whether
from tidegraph.questions.sketching.measures import ACTS
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread, first
from tidegraph.questions.words.words_left import WordsLeft
from tidegraph.schema.periods import next_quarter
from tidegraph.schema.queries import Side
from tidegraph.schema.query_data import Kind
from tidegraph.text.timing import When

_NAMES = ("holder", "security", "node")
# In these questions, such words only say in other ways what the kind does.
_RESTATING = (
    "kind",
    "act",
    "acts",
    "agent",
    "mark:common",
    "mark:both",
    "mark:series",
    "cmp",
    "or",
    "vs",
    "community",
    "why",
)
_MOST_HOPS = 6


@dataclass(frozen=True)
class OtherKind:
    kind: Kind
    fields: dict[str, Any]
    premise: Side | None = None
    assumes: bool = False


def other_kind(tags: Sequence[Tag]) -> OtherKind | None:
    names = [name for tag in tags if tag.is_(*_NAMES) for name in tag.value]
    said = {tag.sense for tag in tags if tag.kind == "kind"}
    holder = first(tags, "holder")
    if first(tags, "mark:common") and first(tags, "measure:percent") and len(names) == 2:
        said, tags = {"similar"}, [tag for tag in tags if not tag.is_("measure:percent")]
    with_whom = first(tags, "mark:common") and holder and len(names) == 1 and first(tags, "who", "holders")
    if said & {"paths", "connected"} and len(names) == 2:
        return _of_the_graph("paths", tags, node=names[0], target=names[1])
    if said & {"neighborhood", "connected", "paths"} and len(names) == 1:
        return _of_the_graph("neighborhood", tags, node=names[0])
    if "central" in said and not names:
        return _of_the_graph("central", tags)
    if "coordination" in said or (not names and matches("acts mark:common stocks", tags)):
        whose = {} if not holder else {"node": names[0]} if len(names) == 1 else {"holders": names}
        return _of_the_graph("coordination", tags, **whose) if not first(tags, "security", "node") else None
    if (
        ("similar" in said or with_whom)
        and holder
        and names
        == list(holder.value)
        + [name for tag in tags if tag.kind == "holder" and tag is not holder for name in tag.value]
    ):
        return _of_the_graph("similar", tags, node=names[0], **({"holders": names[1:]} if names[1:] else {}))
    return _rotation(tags)


def _dates(date: Tag | None, *, of_trades: bool, takes_range: bool = True) -> dict[str, Any]:
    if date is None:
        return {}
    when: When = date.value
    start = next_quarter(when.earlier) if when.earlier and of_trades else when.first
    return (
        {"period": when.last}
        if start == when.last or not takes_range
        else {"period_start": start, "period_end": when.last}
    )


def _of_the_graph(kind: Kind, tags: Sequence[Tag], **fields: Any) -> OtherKind:
    words = WordsLeft(tags)
    words.take_all(*_NAMES)
    date, top = words.take("date"), words.take("top")
    if top and top.value.ascending:
        raise Unread(words=[top])
    if kind == "similar" and (verb := first(tags, "act", "acts")) and verb.sense != "hold":
        raise Unread(words=[verb])
    number = words.take("number:plain", "limit")
    if kind == "neighborhood" and number and matches("(number|limit) kind", tags):
        fields["hops"] = max(1, min(int(number.value), _MOST_HOPS))
    elif kind == "central" and number and matches("community (number|limit)", tags):
        fields["community"] = str(int(number.value))
    elif count := (top and top.value.count) or (number and int(number.value)):
        fields["top_k" if kind in ("paths", "central") else "limit"] = count
    words.close(*_RESTATING)
    dates = _dates(date, of_trades=kind == "coordination", takes_range=kind not in ("similar", "central"))
    return OtherKind(kind, fields | dates)


def _rotation(tags: Sequence[Tag]) -> OtherKind | None:
    """ "Why are funds selling Apple?" and "Are they?" ask how broad the selling is, which `rotation` tests."""
    verb, security = first(tags, "act", "agent"), first(tags, "security")
    if not (verb and security) or len(security.value) > 1 or first(tags, "holder", "set", "who"):
        return None
    broadly = asks_whether(tags) and first(tags, "holders", "crowd") and not first(tags, "aux:any")
    if not (first(tags, "why") or verb.sense == "rotate" or (broadly and verb.sense in ("buy", "sell", "exit"))):
        return None
    words = WordsLeft(tags)
    words.drop(verb, security)
    date = words.take("date")
    try:
        words.close("why")
    except Unread:
        return None
    if not ACTS[verb.sense].trades:
        return None
    sides: dict[int | None, Side] = {1: "buying", -1: "selling"}
    fields = {"node": security.value[0], **_dates(date, of_trades=True)}
    return OtherKind("rotation", fields, sides.get(ACTS[verb.sense].way), assumes=True)
