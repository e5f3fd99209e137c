"""What a clause is made of, and what it describes."""

from collections.abc import Sequence
from dataclasses import dataclass

from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, first

VERBS = ("act", "acts", "agent")
OBJECTS = ("security", "sector")
JOINING = ("and", "but", "or", "that", "comma")
AFTERWARDS = ("mark:back", "mark:later")


@dataclass(frozen=True)
class Subset:
    """The holders or stocks that other words describe. Its tag's sense is `holder` or `stock`."""

    tags: tuple[Tag, ...]
    negated: bool = False


def chooses_managers(clause: Sequence[Tag]) -> bool:
    return any(tag.is_("order:aum") and not tag.text for tag in clause)


def counts_holders(clause: Sequence[Tag]) -> bool:
    return any(tag.is_("test", "top") and tag.value.about == "holders" for tag in clause)


def role_of(clause: Sequence[Tag], target: str | None) -> str | None:
    """Return what a clause describes, which is the target unless it leaves only the other end open."""
    holder = first(clause, "holder")
    if target == "holder":
        return (
            "stock"
            if holder
            and len(holder.value) == 1
            and not first(clause, *OBJECTS)
            and first(clause, *VERBS, "position", "stocks")
            else target
        )
    describes_holders = first(clause, "agent") or matches(
        "(holders|crowd|pronoun|prep:of) (that|act|prep:with)", clause
    )
    of_books = any(tag.kind == "test" and tag.value.about in ("aum", "stocks") for tag in clause)
    return (
        "holder"
        if chooses_managers(clause) or (describes_holders and not holder and (first(clause, *OBJECTS) or of_books))
        else target
    )
