"""Each threshold as a condition on positions, or on rows."""

from tidegraph.questions.sketching import measures
from tidegraph.questions.sketching.measures import conditions
from tidegraph.questions.sketching.sketch import Sketch
from tidegraph.questions.words.patterns import matches
from tidegraph.questions.words.tags import Tag, Unread
from tidegraph.schema.measures import MEASURES


def read_thresholds(sketch: Sketch) -> None:
    words = sketch.words
    for test in words.take_all("test"):
        about = test.value.about
        if about in ("holders", "stocks"):
            _count_test(sketch, test)
            continue
        of_weight = words.has("measure:weight") or (bool(sketch.sector) and not sketch.act.trades)
        now = (
            matches("(date|mark:still) test", words.all)
            and sketch.act.trades
            and sketch.when is not None
            and sketch.when.last == sketch.known.latest
        )
        now = now or (sketch.sense in ("double", "triple", "halve"))
        measure = measures.tested(test, sketch.act, of_weight=of_weight, now=now)
        if sketch.instrument in ("puts", "calls", "options") and measure in ("value_usd", "shares"):
            measure = (
                f"{sketch.instrument}_usd" if measure == "value_usd" else sketch.instrument.replace("options", "puts")
            )
        if sketch.of_books and measure == "value_usd":
            measure = "book_value_usd"
        elif sketch.of_books and measure == "relative_change":
            measure = "book_growth"
        of_row = (
            not sketch.of_positions
            and MEASURES[measure].family != "book"
            and not _tests_each_position(sketch, test, measure)
        )
        (
            sketch.whether
            if sketch.is_pair or (sketch.of_books and sketch.holder)
            else sketch.having
            if of_row
            else sketch.where
        ).extend(conditions(test, measure, sketch.act))
        if sketch.of_positions or of_row or sketch.of_books:
            sketch.columns.append(measure)
            orders = measure not in ("rank", "relative_change") and (
                MEASURES[measure].family != "book" or sketch.of_books
            )
            sketch.order = sketch.order or (measure if orders and not sketch.top else None)


def _tests_each_position(sketch: Sketch, test: Tag, measure: str) -> bool:
    """A stock has no weight, but each holder's position in it does."""
    return (sketch.target == "stock" and test.sense != "usd" and measure != "shares") or measure in (
        "rank",
        "relative_change",
    )


def _count_test(sketch: Sketch, test: Tag) -> None:
    of_holders = test.value.about == "holders"
    if of_holders and "stock" in sketch.groups and "holder" not in sketch.groups:
        measure = "reported" if sketch.instrument in ("puts", "calls", "options") else sketch.act.managers
        measure = "holders_change" if sketch.order == "holders_change" else measure
    elif not of_holders and sketch.groups == ["holder"] and not sketch.of_books:
        measure = sketch.act.flag
    elif not of_holders and (
        sketch.of_books or matches("(holders|who) (that|aux|prep:with|act:hold)* test", sketch.words.all)
    ):
        measure = "book_positions"
    else:
        raise Unread(words=[test])
    (sketch.where if measure == "book_positions" else sketch.having).extend(conditions(test, measure, sketch.act))
    if measure != "book_positions" or "holder" in sketch.groups:
        sketch.columns.append(measure)
