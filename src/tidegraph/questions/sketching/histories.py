"""Words about more quarters than one: a row for each, or a measure of a position's history."""

from datetime import date

from tidegraph.questions.sketching.measures import ACTS, conditions, flag
from tidegraph.questions.sketching.periods import set_period
from tidegraph.questions.sketching.sketch import Sketch
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Top, Unread, first
from tidegraph.schema.periods import next_quarter, quarters_between
from tidegraph.schema.screens import Condition
from tidegraph.text.timing import When


def _quarters(sketch: Sketch) -> list[date]:
    assert sketch.when
    first = sketch.when.first or sketch.known.earliest
    quarters = quarters_between(first, min(sketch.when.last, sketch.known.latest))
    return quarters[1:] if sketch.when.earlier == first and sketch.act.trades else quarters


def read_history(sketch: Sketch) -> None:
    """Read the words about more quarters than one: as a row for each, or as a measure of a position's history."""
    words, ranged = sketch.words, bool(sketch.when and sketch.when.is_range)
    length = next((tag for tag in words if tag.kind == "test" and tag.value.about == "quarters"), None)
    streak = words.take_all("mark:streak")
    counted = words.take("tally:quarters") or words.take("order:quarters")
    longest = words.take("mark:longest")
    since = (
        sketch.when
        and sketch.when.since
        and not sketch.act.trades
        and sketch.verb
        and sketch.verb.kind == "act"
        and not sketch.is_pair
    )
    every = first(words, "mark:every")
    per_quarter = words.has("tally", "amount", "top", "measure", "order") or not sketch.verb or sketch.is_pair
    # "How many held it every quarter" is one count, and "its holders each quarter" are several.
    counts_the_constant = words.has("tally:holders") and words.has("act") and every and "each" not in every.text.lower()
    since = since and not every
    of_runs = length or counted or longest or streak or words.has("mark:duration")
    if (sketch.instrument not in (None, "shares") or (words.has("action") and not sketch.is_pair)) and not of_runs:
        _series(sketch)
        return
    if sketch.instrument not in (None, "shares") or (
        sketch.sense in ("up", "down")
        and (of_runs or (every and words.has("agent")))
        and not words.has("position", "measure:shares")
    ):
        raise Unread(words=[tag for tag in words.all if tag.is_("instrument", "act", "test", "mark")])
    if (every and per_quarter and not counts_the_constant) or words.has("mark:series") or (every and not sketch.verb):
        every = None
    if every and sketch.act.way and not ranged:
        streak = [every]
    if length or counted or longest or words.has("mark:duration") or (streak and not ranged):
        words.take_all("mark:duration", "mark:every", "mark:series", "when", "mark:common")
        _run(
            sketch,
            length,
            bool(streak),
            bool(counted),
            bool(longest or words.take("mark:ever") or (ranged and sketch.when and sketch.when.first)),
        )
    elif every or streak or (since and not words.has("mark:series", "when", "mark:peak", "mark:ever")):
        words.take_all("mark:every")
        _throughout(sketch, every or next(iter(streak), sketch.verb))
    elif (
        (
            sketch.target != "quarter"
            and not sketch.act.trades
            and words.has("mark:ever", "mark:first", "mark:last")
            and not (sketch.top and not sketch.security)
        )
        or (
            sketch.target == "quarter"
            and sketch.is_pair
            and (words.has("mark:first") or (words.has("mark:last") and not sketch.act.trades))
            and (sketch.act.way or 1) > 0
        )
        or (sketch.target == "stock" and words.has("when") and (sketch.act.way or 1) > 0)
    ):
        _held_at_all(sketch)
    else:
        _series(sketch)


def _run(sketch: Sketch, length: Tag | None, streak: bool, counted: bool, anywhere: bool) -> None:
    if sketch.act.way == 0 or sketch.act.flag in ("new", "exited", "unchanged"):
        raise Unread(words=[tag for tag in (sketch.verb, length) if tag])
    if not sketch.security and sketch.words.has("mark:net"):
        raise Unread("It asks for a run of a whole book's net trades: ask for its net buying in each quarter")
    if sketch.act.trades:
        way = sketch.act.by_way("", "buying", "selling", "")
        times = sketch.act.by_way("", "quarters_bought", "quarters_sold", "")
        of_times = (counted or length) and not streak and not (length and matches("prep:for test", sketch.words.all))
        measure = times if of_times else f"longest_{way}_streak" if anywhere else f"{way}_streak"
        sketch.columns += [measure, f"{way}_streak", f"longest_{way}_streak", times, "shares"]
    else:
        measure = "quarters_held" if counted and not streak else "held_streak"
        sketch.columns += [
            measure,
            "held_since",
            "first_held",
            "last_held",
            "quarters_held",
            "first_book",
            "shares",
            "value_usd",
        ]
    sketch.words.drop(*filter(None, [length]))
    tests = conditions(length, measure, ACTS["hold"]) if length else [flag(measure)]
    (sketch.whether if sketch.is_pair else sketch.where).extend(tests if length or not sketch.is_pair else [])
    sketch.order, sketch.of_history, sketch.is_ranked = measure, True, length is None
    ends_only = sketch.when is None or sketch.when.first is None
    sketch.when = sketch.when and When(sketch.when.last, sketch.when.last) if ends_only else sketch.when
    set_period(sketch, inclusive=True)


def _throughout(sketch: Sketch, word: Tag | None) -> None:
    if (
        sketch.act.way == 0
        or sketch.act.flag in ("new", "exited", "unchanged")
        or (sketch.act.trades and not (sketch.when and sketch.when.is_range))
    ):
        raise Unread(words=filter(None, [word]))
    measure = sketch.act.by_way("quarters_held", "quarters_bought", "quarters_sold", "")
    if sketch.when and sketch.when.is_range:
        quarters = _quarters(sketch)
        if sketch.holder and not sketch.act.trades:
            # Its books may begin after the first of these quarters.
            sketch.where += [[Condition(measure="books_without", op="=")], flag("held")]
        else:
            sketch.where.append([Condition(measure=measure, op=">=", value=len(quarters))])
        sketch.fields |= {"period_start": quarters[0], "period_end": quarters[-1]}
    else:
        sketch.where += [[Condition(measure="books_without", op="=")], flag("held")]
        set_period(sketch)
    sketch.columns += [sketch.act.dollars, measure, *(["change"] if sketch.act.trades else []), "shares", "weight"]
    sketch.order, sketch.of_history = sketch.act.dollars, True


def _held_at_all(sketch: Sketch) -> None:
    sketch.words.take_all("mark:ever", "when")
    edge = sketch.words.take("mark:first", "mark:last")
    sketch.order = f"{edge.sense}_held" if edge else "peak_value_usd"
    sketch.ascending, sketch.is_ranked = bool(edge and edge.sense == "first"), edge is not None
    (sketch.whether if sketch.is_pair else sketch.where).append(flag("quarters_held"))
    sketch.columns += ["first_held", "last_held", "quarters_held", "peak_shares", "shares", "first_book"]
    sketch.of_history, sketch.act = True, ACTS["hold"]
    set_period(sketch, inclusive=True)


def _series(sketch: Sketch) -> None:
    words, ranged = sketch.words, bool(sketch.when and sketch.when.is_range)
    marked = words.take_all("mark:series", "mark:every", "when")
    peak, ever = words.take("mark:peak"), words.take("mark:ever")
    if (
        edge := words.take("mark:first", "mark:last")
        if sketch.target == "quarter" or sketch.security or sketch.act.flag in ("new", "exited")
        else None
    ):
        sketch.order, sketch.ascending, sketch.is_ranked = "quarter", edge.sense == "first", True
    # A position that was opened in spring and closed in autumn is at neither end of the year.
    if (
        (when := sketch.when)
        and when.since
        and when.earlier
        and sketch.act.flag in ("new", "exited")
        and not sketch.inner
    ):
        sketch.when = When(next_quarter(when.earlier), when.last)
    events = ranged and sketch.act.flag in ("new", "exited") and not (sketch.when and sketch.when.earlier)
    sketch.by_quarter = bool(marked or peak or ever or edge or events or sketch.target == "quarter")
    sketch.only_for_events = bool(events) and not (marked or peak or edge)
    if peak:
        sketch.top = sketch.top or Top()
    if peak and sketch.target in ("holder", "stock") and not (sketch.holder and sketch.security):
        sketch.target = "quarter" if sketch.holder or sketch.security else sketch.target
    of_the_book = words.has("book") and sketch.sense in ("up", "down") and not sketch.security
    listed = (
        (sketch.top and not of_the_book)
        or (sketch.act.flag in ("new", "exited") and not words.has("tally"))
        or (words.has("position", "stocks") and sketch.instrument and not sketch.security)
    )
    if marked and not sketch.inner and not listed and (sketch.holder or sketch.security or sketch.sector):
        sketch.target = "quarter" if sketch.target != "sector" else sketch.target
    if sketch.by_quarter:
        sketch.compares = False
        if sketch.when and not ranged and sketch.target == "quarter":
            sketch.when = When(None, sketch.when.last) if marked and marked[0].kind != "when" else sketch.when
    if not sketch.by_quarter and first(words, "measure:turnover", "order:turnover"):
        sketch.columns.append("turnover")
    set_period(sketch, whole=sketch.by_quarter, inclusive=sketch.by_quarter)
