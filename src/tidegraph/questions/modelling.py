"""Has a model plan a question that the grammar could not place. It fills the same typed plan, which we then check."""

import json
from collections.abc import Awaitable, Callable

from pydantic import Field

from tidegraph.llm.model import ChatModel
from tidegraph.llm.prompts import Call, Prompt
from tidegraph.llm.replies import first_json_object
from tidegraph.questions.planning import Asked, with_fields
from tidegraph.schema.common import Input
from tidegraph.schema.errors import Ambiguous, InvalidInput, NotFound
from tidegraph.schema.measures import MEASURES
from tidegraph.schema.periods import quarter_label
from tidegraph.schema.queries import MOST_FURTHER, Part, Plan
from tidegraph.schema.screens import MOST_DEPTH
from tidegraph.schema.validation import validated

# The reply is text: a schema that refers to itself is more than several servers take.
PLAN: Prompt[str] = Prompt(__package__, "plan", str, "strong", 2000, typical_reply_tokens=250)
_TRIES = 2
_LONGEST_REASON = 300
_BY_A_MODEL = "A model turned the question into a query: check that the reading is what was meant"


class Planned(Input):
    parts: list[Part] = Field([], max_length=MOST_FURTHER + 1)
    cannot: str | None = None


def plan_call(asked: Asked, failed: str = "") -> Call[str]:
    known = asked.known
    sectors = sorted({one.label for one in known.sectors if one.field == "sector"})
    earlier = [{"question": one.question, "reading": one.answer.reading} for one in asked.earlier[-1:]]
    sections = {
        "data": (
            f"Quarters: {quarter_label(known.earliest)} to {quarter_label(known.latest)}, which is the "
            f"latest.\nSectors: {', '.join(sectors) or 'none are known'}."
        ),
        "earlier": json.dumps(earlier[0], ensure_ascii=False) if earlier else "",
        "question": asked.text,
        "failed": failed,
    }
    measures = "\n".join(f"{name} ({one.unit}, {one.family}): {one.meaning}" for name, one in MEASURES.items())
    return PLAN.call(sections, measures=measures, most_parts=MOST_FURTHER + 1, most_depth=MOST_DEPTH)


async def plan_by_model(
    asked: Asked, refused: Plan, model: ChatModel, check: Callable[[Plan], Awaitable[None]]
) -> Plan:
    """Return the model's plan, or the refusal with its reason. `check` raises if a name or a quarter is not there."""
    assert refused.refusal
    failed = reason = ""
    for _ in range(_TRIES):
        if (reply := await model.ask_or_estimate(plan_call(asked, failed))) is None:
            return refused
        try:
            planned = validated(Planned, first_json_object(reply))
            if not planned.parts:
                reason = f"A model could not plan it either: {(planned.cannot or 'it gave no plan')[:_LONGEST_REASON]}"
                break
            parts = [_completed(part) for part in planned.parts]
            plan = Plan(request=with_fields(asked.request, None, parts), parts=parts, assumptions=[_BY_A_MODEL])
            await check(plan)
            return plan
        except (ValueError, InvalidInput, NotFound, Ambiguous) as error:
            failed, reason = f"{reply}\nError: {error}", f"A model's plan for it failed: {error}"
    refusal = refused.refusal.model_copy(
        update={"text": f"{refused.refusal.text} {reason.rstrip('.')}.", "unplaced": False}
    )
    return refused.model_copy(update={"refusal": refusal})


def _completed(part: Part) -> Part:
    """Add what the answer's sentences read, and refuse a part that they could not tell truly."""
    screen, groups = part.screen, set(part.screen.group_by)
    has = {
        "holder": "holder" in groups,
        "stock": groups & {"stock", "security"},
        "sector": groups & {"sector", "industry"},
    }
    has |= {"quarter": "quarter" in groups, "book": groups == {"holder"} and bool(screen.holders.names)}
    has["position"] = len(screen.holders.names) == len(screen.securities.names) == 1 and has["holder"] and has["stock"]
    if not has[part.about]:
        raise ValueError(f"`about` is {part.about}, which its screen's names and `group_by` do not give")
    if part.about == "position" and (screen.where or screen.having or (part.form == "whether" and not part.whether)):
        raise ValueError("for a position, conditions go in `whether`, not in `where` or `having`")
    if part.whether and part.about not in ("position", "quarter"):
        raise ValueError("`whether` is for a position: put the conditions in `where`")
    needed = [one.measure for either in part.whether for one in either]
    if has["holder"] and has["stock"]:
        families = {MEASURES[name].family for name in screen.all_measures}
        needed += ["shares", *(["change", "net_usd", "new", "exited"] if "trade" in families else [])]
        needed += (
            ["first_held", "last_held", "held_since", "first_book"]
            if "history" in families and part.about == "position"
            else []
        )
    given = screen.model_dump(exclude_unset=True) | {
        "measures": list(dict.fromkeys([*screen.row_measures, *needed])),
        "totals": True,
    }
    return part.model_copy(update={"screen": validated(type(screen), given), "shown": "both"})
