"""Which quarters: one, a range, or two side by side."""

from dataclasses import replace
from itertools import pairwise

from tidegraph.questions.sketching.measures import ACTS
from tidegraph.questions.sketching.sketch import Sketch
from tidegraph.questions.words.tags import Unread, first
from tidegraph.questions.words.vocabulary import reason
from tidegraph.schema.periods import previous_quarter, quarter_label
from tidegraph.text.timing import When


def read_dates(sketch: Sketch) -> None:
    words = sketch.words
    dates = sorted(dict.fromkeys(tag.value for tag in words.take_all("date")), key=lambda when: when.last)
    against = any(
        one.kind == "vs" and other.kind == "date" and other.start > one.start
        for one, other in pairwise(tag for tag in words.all if tag.kind != "prep")
    )
    against = against or (sketch.verb is not None and sketch.verb.text.lower().startswith("different"))
    if (season := words.take("beside_a_quarter")) and all(when.is_range for when in dates):
        raise Unread(words=[season])
    if words.has("action"):
        dates = [replace(when, inexact=False, opening=False) if not when.is_range else when for when in dates]
    if len(dates) == 1 and against and dates[0].last < sketch.known.latest:
        dates.append(When(sketch.known.latest, sketch.known.latest))
    if len(dates) > 2 or (len(dates) == 2 and dates[0].last == dates[1].last):
        raise Unread(words=[tag for tag in words.all if tag.kind == "date"])
    if len(dates) == 2:
        earlier = previous_quarter(dates[0].last) if dates[0].opening else dates[0].last
        sketch.when, sketch.compares = When(earlier, dates[1].last, earlier=earlier), True
        words.take("vs")
        if sketch.top_word and sketch.top_word.sense in ("more", "less") and sketch.top_word.value.about == "holders":
            sketch.top_word, sketch.top, sketch.ascending = None, None, False
        if sketch.top_word and sketch.top_word.sense in ("more", "less") and sketch.sense == "hold":
            sketch.sense = "up" if sketch.top_word.sense == "more" else "down"
            sketch.act, sketch.top_word, sketch.top, sketch.ascending = ACTS[sketch.sense], None, None, False
    elif dates and (sketch.inner or not dates[0].is_now or sketch.words.has("set")):
        sketch.when = dates[0]
    if len(dates) == 1 and dates[0].inexact and not dates[0].is_range:
        ends = [quarter_label(day) for day in (previous_quarter(dates[0].last), dates[0].last)]
        raise Unread(reason("days"), [tag for tag in words.all if tag.kind == "date"], why="beyond", choices=ends)
    if any(when.inexact for when in dates):
        sketch.assumptions.append("A 13F shows only a quarter's end, so a day or a month stands for its quarter")
    when = sketch.when
    if when and when.opening and not sketch.act.trades:
        sketch.when = When(*(previous_quarter(when.last),) * 2)
    lists = sum(bool(name and len(name.value) > 1) for name in (sketch.holder, sketch.security, sketch.sector))
    if words.has("mark:compare") and not lists and not (when and when.is_range and not when.earlier):
        sketch.compares = True
    sketch.compares |= bool(when and when.earlier and not when.since)
    if len(dates) == 2 and (ever := first(words, "mark:ever")):
        raise Unread(words=[ever])
    if (
        (more := sketch.top_word)
        and more.sense in ("more", "less")
        and not lists
        and not (sketch.act.trades and sketch.target in ("holder", "stock") and not words.has("vs"))
    ):
        raise Unread(words=[more])


def set_period(sketch: Sketch, *, whole: bool = False, inclusive: bool = False) -> None:
    """State the dates as a range or, for positions, as their end. An inner screen inherits none."""
    when, known = sketch.when, sketch.known
    if when is None:
        if sketch.inner:
            sketch.fields |= (
                {"period_start": known.earliest, "period_end": known.latest} if whole else {"period": known.latest}
            )
    elif when.earlier and not inclusive and (sketch.act.trades or sketch.compares):
        sketch.fields |= {"period": when.last, "compare_with": when.earlier}
    elif when.is_range and (
        inclusive or sketch.act.trades or sketch.act.flag == "unchanged" or "turnover" in sketch.columns
    ):
        sketch.fields |= {"period_start": when.first, "period_end": when.last}
    else:
        year_goes_on = when.first is not None and when.first <= known.latest < when.last
        sketch.fields["period"] = known.latest if year_goes_on else when.last
