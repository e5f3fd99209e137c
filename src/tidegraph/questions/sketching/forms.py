"""A clause as one part of an answer: its screen, what its rows are, and the form of its first sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tidegraph.questions.clauses.clause import OBJECTS
from tidegraph.questions.sketching.screens import screen_of, sketch_of
from tidegraph.questions.sketching.sketch import Sketch
from tidegraph.questions.words.known import Known
from tidegraph.questions.words.tags import Tag, Unread, first, implied
from tidegraph.schema.queries import Part

_ASKING = ("wh", "who:any", "who:whose", "when", "tally", "amount", "why")


@dataclass
class Parts:
    parts: list[Part] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)

    def __add__(self, other: "Parts") -> "Parts":
        return Parts(self.parts + other.parts, self.assumptions + other.assumptions)

    def but(self, **changes: Any) -> "Parts":
        """An aside stays one: it is told only if it has rows."""
        parts = [part if part.shown == "aside" else part.model_copy(update=changes) for part in self.parts]
        return Parts(parts, self.assumptions)


def asks_whether(tags: Sequence[Tag]) -> bool:
    opening = first(
        tags, "aux", "whether", "who", "act", "agent", *_ASKING, "holder", "security", "holders", "stocks", "position"
    )
    is_first = opening is not None and opening.is_("aux", "whether", "who:anyone") and not first(tags, *_ASKING)
    return (
        is_first
        and not first(tags, "top", "vs", "mark:compare", "acts")
        and not (first(tags, "or") and first(tags, "action"))
    )


def swapped(tags: Sequence[Tag], old: Tag | None, *new: Tag) -> list[Tag]:
    return [one for tag in tags for one in (new if tag is old else (tag,))]


def without(tags: Sequence[Tag], *patterns: str) -> list[Tag]:
    return [tag for tag in tags if not tag.is_(*patterns)]


_LAST_PLACE = 100
_NO_ROW_PROVES = ("mark:all", "mark:net", "mark:each", "mark:every", "mark:total", "mark:average", "mark:single")
"""A yes means that some row was found. With these words that proves nothing, so only the facts are given."""


def one_part(tags: list[Tag], target: str | None, known: Known) -> Parts:
    if (
        first(tags, "sector")
        and target == "holder"
        and asks_whether(tags)
        and not first(tags, "who", "aux:any", "set")
        and (verb := first(tags, "act:buy", "act:sell"))
    ):
        # Whether managers are leaving a sector is told by both sides.
        tags = [*swapped(tags, verb, verb.but(sense="trade")), implied("mark", "net")]
    sketch = sketch_of(tags, target, known)
    screen = screen_of(sketch)
    if sketch.is_pair and not sketch.by_quarter:
        about = "position"
    else:
        about = sketch.target or (
            "book"
            if sketch.of_books or (sketch.groups == ["holder"] and first(tags, "mark:average"))
            else "stock"
            if len(screen.holders.names) == 1
            else "holder"
        )
    _refuse_if_empty(sketch, tags)
    counted = first(tags, "tally")
    several = (
        any(name and len(name.value) > 1 for name in (sketch.holder, sketch.security))
        and sketch.holder
        and sketch.security
    )
    broadly = sketch.sector and sketch.act.trades and about == "holder" and not first(tags, "who", "aux:any")
    if (
        asks_whether(tags)
        and not several
        and not broadly
        and about not in ("book", "sector")
        and not first(tags, "action:ratio", *_NO_ROW_PROVES)
        and not (first(tags, "mark:whole") and sketch.sense != "exit")
        and (sketch.whether or about != "position")
    ):
        form = "whether"
    elif sketch.is_ranked:
        form = "rank"
    elif counted and {"holders": "holder", "stocks": "stock"}.get(counted.sense) == about:
        form = "count"
    else:
        form = (
            "total"
            if first(tags, "amount", "mark:total")
            or (first(tags, "mark:net") and sketch.act.way == 0)
            or (first(tags, "measure", "position:exposure") and sketch.sector)
            or (first(tags, "measure:weight") and sketch.sense == "new")
            else "list"
        )
    whole = first(tags, "mark:all", "mark:whole", "stocks:anything") is not None
    nth = sketch.top.nth if sketch.top else None
    if nth is not None and not 1 <= nth <= _LAST_PLACE:
        raise Unread(words=filter(None, [sketch.top_word]))
    part = Part(screen=screen, about=about, form=form, whether=sketch.whether, nth=nth, every_row=whole)
    return Parts([part], sketch.assumptions)


def _refuse_if_empty(sketch: Sketch, tags: Sequence[Tag]) -> None:
    """ "Who owns?" has lost its object, and "the managers" asks nothing."""
    named = first(
        tags,
        "holder",
        *OBJECTS,
        "set",
        "test",
        "top",
        "instrument",
        "action",
        "tally",
        "order",
        "measure",
        "sectors",
        "without",
        "mark:total",
        "mark:series",
    )
    if not named and not (
        sketch.target == "stock"
        and sketch.verb
        and (first(tags, "wh", "date", "crowd", "holders") or not first(tags, "aux"))
    ):
        raise Unread("It names no manager, no security and nothing to rank by")
