"""Takes a clause through each step, and gives the screen."""

from collections.abc import Sequence

from pydantic import ValidationError

from tidegraph.questions.clauses.clause import Subset
from tidegraph.questions.clauses.linking import link
from tidegraph.questions.sketching.deeds import read_deed
from tidegraph.questions.sketching.histories import read_history
from tidegraph.questions.sketching.members import read_members
from tidegraph.questions.sketching.ordering import read_limit, read_order
from tidegraph.questions.sketching.periods import read_dates
from tidegraph.questions.sketching.rows import read_rows
from tidegraph.questions.sketching.sketch import Chosen, Sketch
from tidegraph.questions.sketching.thresholds import read_thresholds
from tidegraph.questions.words.known import Known
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.schema.screens import Screen
from tidegraph.text.timing import When


def sketch_of(tags: Sequence[Tag], target: str | None, known: Known, *, inner: bool = False) -> Sketch:
    sketch = Sketch(tags, target, known, inner=inner)
    for step in (read_members, read_dates, read_history, read_rows, read_deed, read_thresholds, read_order, read_limit):
        step(sketch)
    sketch.words.close()
    return sketch


def screen_of(sketch: Sketch) -> Screen:
    ordered_by = [sketch.order] if sketch.order and sketch.order != "quarter" else []
    columns = list(dict.fromkeys([*ordered_by, *sketch.columns]))
    tested = [one.measure for either in sketch.whether for one in either if one.measure not in columns]
    given = {
        "holders": _with_screens(sketch.holders, "holder", sketch.known),
        "securities": _with_screens(sketch.securities, "stock", sketch.known),
        "where": sketch.where,
        "having": sketch.having,
        "measures": columns[:1] if sketch.inner else [*columns, *tested],
        "order_by": sketch.order,
        "ascending": sketch.ascending,
        "totals": not sketch.inner,
        **sketch.fields,
    }
    try:
        return Screen.model_validate(
            {"group_by": sketch.groups} | {name: value for name, value in given.items() if value}
        )
    except ValidationError as error:
        raise Unread(f"Its parts make no screen: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def _with_screens(members: Chosen, role: str, known: Known) -> dict[str, list[str | Screen]]:
    def inner(subset: Subset) -> Screen:
        tags = link(subset.tags, role, When(known.latest, known.latest))
        return screen_of(sketch_of(tags, role, known, inner=True))

    return {
        name: [inner(one) if isinstance(one, Subset) else one for one in own]
        for name, own in vars(members).items()
        if own
    }
