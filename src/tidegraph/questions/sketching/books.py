"""The measures of whole books: their value, positions, concentration and turnover."""

from tidegraph.questions.sketching import measures
from tidegraph.questions.sketching.measures import OF_BOOKS
from tidegraph.questions.sketching.sketch import Sketch, order_word
from tidegraph.questions.words.tags import Unread
from tidegraph.schema.screens import Condition

_BOOK_COLUMNS = {"concentration": ("top_weight", "top5_weight", "top10_weight"), "turnover": ("bought_usd", "sold_usd")}


def read_books(sketch: Sketch) -> None:
    said = [tag.sense for tag in sketch.words if tag.is_("measure", "order") and tag.sense in OF_BOOKS]
    counts = (
        sketch.words.take("tally:stocks")
        or order_word(sketch) == "stocks"
        or any(tag.kind == "test" and tag.value.about == "stocks" for tag in sketch.words)
    )
    lead = OF_BOOKS[said[0]] if said else "book_positions" if counts else "book_value_usd"
    if sketch.sense != "hold" or sketch.compares:
        if lead not in ("book_value_usd", "book_positions") and sketch.target != "quarter":
            if lead != "turnover":
                raise Unread(words=[tag for tag in sketch.words.all if tag.is_("act", "measure", "order")])
        elif sketch.target != "quarter" or (sketch.top and sketch.sense != "hold"):
            _changed_books(sketch, lead)
    sketch.columns += [lead, *_BOOK_COLUMNS.get(lead, ()), "book_value_usd", "book_positions"]
    sketch.order = sketch.order or lead
    sketch.ascending ^= bool(said) and said[0] == "diversification"
    sketch.is_ranked |= sketch.target == "holder" and bool(said)


def _changed_books(sketch: Sketch, lead: str) -> None:
    before = "book_value_before_usd" if lead == "book_value_usd" else "book_positions_before"
    if lead == "book_positions" and sketch.target == "holder" and sketch.sense != "hold":
        raise Unread(words=[tag for tag in sketch.words.all if tag.is_("act", "tally")])
    if lead == "book_value_usd":
        sketch.order = "book_growth" if order_word(sketch) == "percent" else "book_change_usd"
        sketch.columns += ["book_change_usd", "book_growth"]
        if sketch.act.way and not sketch.holder:
            sketch.where.append([Condition(measure="book_change_usd", op=">" if sketch.act.way > 0 else "<")])
    for (one,) in measures.multiple(sketch.sense):
        sketch.where.append([one.model_copy(update={"measure": "book_growth"})])
    sketch.columns += [before, lead]
