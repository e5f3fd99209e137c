"""A screen while a clause's words fill it in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tidegraph.questions.clauses.clause import Subset
from tidegraph.questions.sketching.measures import ACTS
from tidegraph.questions.words.known import Known
from tidegraph.questions.words.tags import Tag, Top, first
from tidegraph.questions.words.words_left import WordsLeft
from tidegraph.schema.screens import Condition
from tidegraph.text.timing import When


@dataclass
class Chosen:
    any_of: list[str] = field(default_factory=list)
    all_of: list[Subset] = field(default_factory=list)
    none_of: list[str | Subset] = field(default_factory=list)


class Sketch:
    """A clause as a screen. `target` is what its rows are, and `inner` that they are another screen's input."""

    def __init__(self, tags: Sequence[Tag], target: str | None, known: Known, *, inner: bool = False) -> None:
        self.words, self.target, self.known, self.inner = WordsLeft(tags), target, known, inner
        self.holder, self.security, self.sector = (self.words.take(kind) for kind in ("holder", "security", "sector"))
        self.verb = self.words.take("act", "agent")
        changing = self.words.take("changing")
        self.sense = self.verb.sense if self.verb else "trade" if changing else "hold"
        if self.sense in ("sell", "down") and self.words.has("mark:whole") and not self.words.has("test"):
            self.sense = "exit"
        if self.words.take("mark:existing") and self.sense == "buy":
            self.sense = "add"
        if target == "sector":
            # A sector is added to by new stocks as well.
            self.sense = {"add": "buy", "trim": "sell"}.get(self.sense, self.sense)
        self.act = ACTS[self.sense]
        self.top_word = self.words.take("top")
        self.top: Top | None = self.top_word.value if self.top_word else None
        self.instrument = (found := self.words.take("instrument")) and found.sense
        self.holders, self.securities = Chosen(), Chosen()
        self.fields: dict[str, Any] = {}
        self.where: list[list[Condition]] = []
        self.having: list[list[Condition]] = []
        self.whether: list[list[Condition]] = []
        self.columns: list[str] = []
        self.groups: list[str] = []
        self.order: str | None = None
        self.ascending = bool(self.top and self.top.ascending) or bool(self.words.take("sort:ascending"))
        self.when: When | None = None
        self.compares = self.by_quarter = self.of_history = self.of_books = self.is_ranked = False
        self.only_for_events = False
        self.assumptions: list[str] = []

    @property
    def is_pair(self) -> bool:
        """One holder, in one security."""
        return all(name and len(name.value) == 1 for name in (self.holder, self.security)) and not self.inner

    @property
    def of_positions(self) -> bool:
        return "holder" in self.groups and bool({"security", "stock"} & set(self.groups))

    @property
    def narrows_securities(self) -> bool:
        return bool(
            self.security
            or self.sector
            or self.securities.all_of
            or self.securities.none_of
            or self.fields.get("not_sectors")
        )


def order_word(sketch: Sketch) -> str | None:
    words = sketch.words
    if said := first(words.all, "order"):
        return said.sense
    if sketch.top and sketch.top.about in ("holders", "stocks"):
        return sketch.top.about
    tally = first(words.all, "tally")
    counts_others = tally and {"holders": "holder", "stocks": "stock"}.get(tally.sense) not in (sketch.target, None)
    if tally and (counts_others or (tally.text.lower() != "how many" and words.has("top", "sort"))):
        return tally.sense
    spoken = [tag.sense for tag in words.all if tag.kind == "measure"]
    return (
        spoken[0]
        if len(set(spoken)) == 1 and (sketch.top or words.has("sort", "mark:average") or sketch.target == "quarter")
        else None
    )
